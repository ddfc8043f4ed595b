"""The editor's web server. It answers only its own page, on this machine."""

import secrets
import socket
import tempfile
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import quote

from flask import Blueprint, Flask, Response, abort, jsonify, request
from pydantic import BaseModel, Field, ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from respell.api.outputs import SUFFIXES, OutputFormat, TeiStyle
from respell.editor.edition import Json
from respell.editor.session import Session
from respell.errors import RespellError
from respell.files import uncompressed_name

_LOOPBACK = "127.0.0.1"
_NAMES = (_LOOPBACK, "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NO_ENTRY = "Open the whole address that `respell edit` printed. It is new at each start."
_MAX_REQUEST_BYTES = 1 << 20

_Number = Annotated[int, Field(ge=0, lt=2**31)]
_Query = TypeVar("_Query", bound=BaseModel)


class _Place(BaseModel):
    file: _Number = 0
    token: Annotated[int, Field(ge=-1, lt=2**31)] = 0


class _Step(_Place):
    direction: Literal["next", "previous"]


class _Span(_Place):
    size: Annotated[int, Field(ge=1, le=20)] = 1
    old: str = ""
    limit: _Number = 100


class _Correction(_Span):
    modern: str
    everywhere: bool = False
    spared: list[tuple[_Number, _Number]] = []


class _Text(BaseModel):
    text: Annotated[str, Field(max_length=10_000)] = ""
    limit: _Number = 100


class _Export(BaseModel):
    file: _Number
    to: OutputFormat = "same"
    tei: TeiStyle | None = None


class _Nothing(BaseModel):
    pass


def listen(port: int) -> socket.socket:
    """Take a port on the loopback interface, or with 0 any that is free."""
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        raise RespellError(
            f"cannot listen on port {port}: {cause}", fix="Choose another --port, or leave it out."
        ) from None


def serve(session: Session, listener: socket.socket) -> tuple[BaseWSGIServer, str]:
    """Return a server that is ready to `serve_forever`, and the address of its page."""
    port, key = listener.getsockname()[1], secrets.token_urlsafe(18)
    app = create_app(session, port, key)
    server = make_server(
        _LOOPBACK, port, app, threaded=True, request_handler=_QuietHandler, fd=listener.fileno()
    )
    return server, f"http://{_LOOPBACK}:{port}/{key}/"


class _QuietHandler(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """Keep the terminal free of requests, which have the key and the user's words in them."""


def create_app(session: Session, port: int, key: str) -> Flask:
    """Return the application, all of which lies under `/key/`."""
    app = Flask(__name__, static_url_path=f"/{key}")
    app.config["MAX_CONTENT_LENGTH"] = _MAX_REQUEST_BYTES
    app.register_blueprint(_api(session), url_prefix=f"/{key}/api")
    app.add_url_rule(f"/{key}/", "page", lambda: app.send_static_file("index.html"))

    @app.before_request
    def admit() -> None:
        # Another site can make a browser send requests here, and can give its own name our address.
        host = request.headers.get("Host", "")
        is_ours = request.host in (f"{name}:{port}".removesuffix(":80") for name in _NAMES)
        has_key = secrets.compare_digest(request.path.split("/")[1].encode(), key.encode())
        if not (host and is_ours and has_key) or request.origin not in (None, f"http://{host}"):
            abort(Response(_NO_ENTRY, 403, mimetype="text/plain"))

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        # Windows takes a script's type from its registry, where it is often text/plain.
        if request.path.endswith(".js") and response.status_code == 200:
            response.mimetype = "text/javascript"
        return response

    @app.errorhandler(RespellError)
    def refuse(error: RespellError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 409

    @app.errorhandler(ValidationError)
    def misunderstand(error: ValidationError) -> tuple[Response, int]:
        fault = error.errors()[0]
        return jsonify(error=": ".join([*map(str, fault["loc"]), fault["msg"]])), 400

    @app.errorhandler(OSError)
    def fail(error: OSError) -> tuple[Response, int]:
        return jsonify(error=str(RespellError(error.strerror or "", path=error.filename))), 507

    @app.errorhandler(HTTPException)
    def decline(error: HTTPException) -> tuple[Response, int]:
        return jsonify(error=error.description), error.code or 500

    return app


def _api(session: Session) -> Blueprint:
    api = Blueprint("api", __name__)

    def route(method: str, query: type[_Query]) -> Callable[[Callable[[_Query], Any]], None]:
        """Serve a function under its name, one request at a time, with the state in the answer."""

        def register(view: Callable[[_Query], Any]) -> None:
            @wraps(view)
            def answer() -> Response:
                given = request.get_json() if method == "POST" else request.args.to_dict()
                with session.lock:
                    return jsonify(result=view(query.model_validate(given)), state=session.state())

            api.add_url_rule(f"/{view.__name__}", view_func=answer, methods=[method])

        return register

    def shown(file: int, token: int) -> Json:
        return session.edition(file).page(token) | {"file": file, "token": token}

    @route("GET", _Nothing)
    def state(_: _Nothing) -> None:
        """Say nothing besides the state."""

    @route("GET", _Place)
    def page(at: _Place) -> Json:
        return shown(at.file, at.token)

    @route("GET", _Step)
    def doubt(at: _Step) -> Json | None:
        return session.next_doubt(at.file, at.token, 1 if at.direction == "next" else -1)

    @route("GET", _Span)
    def occurrences(at: _Span) -> Json:
        return session.occurrences(at.file, at.token, at.token + at.size, at.limit)

    @route("GET", _Text)
    def search(query: _Text) -> Json:
        return session.search(query.text, query.limit)

    @route("GET", _Nothing)
    def queue(_: _Nothing) -> list[Json]:
        return session.queue()

    @route("GET", _Nothing)
    def lost(_: _Nothing) -> list[Json]:
        return session.lost()

    @route("GET", _Nothing)
    def learned(_: _Nothing) -> list[Json] | None:
        return session.learned()

    @route("POST", _Correction)
    def correct(x: _Correction) -> Json:
        span = x.file, x.token, x.token + x.size
        session.correct(*span, x.old, x.modern, everywhere=x.everywhere, spared=x.spared)
        return shown(x.file, x.token)

    @route("POST", _Span)
    def forget(at: _Span) -> Json:
        session.forget(at.file, at.token, at.token + at.size, at.old)
        return shown(at.file, at.token)

    @route("POST", _Text)
    def dismiss(line: _Text) -> None:
        session.dismiss(line.text)

    @route("POST", _Nothing)
    def undo(_: _Nothing) -> Json | None:
        return shown(*place) if (place := session.step(back=True)) else None

    @route("POST", _Nothing)
    def redo(_: _Nothing) -> Json | None:
        return shown(*place) if (place := session.step(back=False)) else None

    @route("POST", _Nothing)
    def learn(_: _Nothing) -> None:
        session.learn()

    @route("POST", _Nothing)
    def unlearn(_: _Nothing) -> None:
        session.unlearn()

    @api.get("/export")
    def export() -> Response:
        query = _Export.model_validate(request.args.to_dict())
        choice = session.options.choice if query.tei is None else query.tei == "choice"
        with session.lock:
            write = session.exporter(query.file, query.to, choice=choice)
            name = uncompressed_name(session.sources[query.file].name)
        with tempfile.TemporaryDirectory() as folder:
            write(output := Path(folder, "export"))
            content = output.read_bytes()
        # Saved beside its source, the download must not offer to replace it.
        download = quote(f"{name.stem}-modern{SUFFIXES[query.to] or name.suffix}")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{download}"}
        return Response(content, headers=headers, mimetype="application/octet-stream")

    return api
