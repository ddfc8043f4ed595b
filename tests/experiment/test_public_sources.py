import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain
from pathlib import Path

import pytest

from respell.errors import RespellError
from respell.experiment import repositories, store
from respell.experiment.catalog import Catalog
from respell.experiment.config import parse_studies
from respell.experiment.sheets import PackSource, PublicSource, SpellingReform, read_sheet
from respell.experiment.step import with_ancestors
from respell.experiment.steps.data import Retrieve
from respell.experiment.steps.packs import plan_shipped
from respell.experiment.steps.public import FetchSource

NOVEL = "<TEI><teiHeader>{}</teiHeader><text><body><p>{}</p></body></text></TEI>"
FILES = {
    "news/ä b.txt": "the tide was high and the boat was near the shore\n" * 3,
    "novels/good.xml": NOVEL.format("CC0", "The tyde was hygh."),
    "novels/dialect.xml": NOVEL.format("CC0", "Zee tyde wuz heigh."),
    "novels/closed.xml": NOVEL.format("All rights reserved", "The boat was near."),
}
BALLAST = 1 << 20


def git(folder, *arguments):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    command = ["git", "-C", folder, *author, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A repository, and a commit of it that is no longer the newest."""
    folder = tmp_path_factory.mktemp("clones") / "owner/texts"
    for path, text in FILES.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    (folder / "ballast.bin").write_bytes(os.urandom(BALLAST))
    git(folder, "init")
    # As GitHub has them.
    git(folder, "config", "uploadpack.allowFilter", "true")
    git(folder, "config", "uploadpack.allowAnySHA1InWant", "true")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "First")
    commit = git(folder, "rev-parse", "HEAD")
    (folder / "novels/good.xml").write_text("changed")
    git(folder, "commit", "-am", "Second")
    return folder, commit


@pytest.fixture
def server(origin, monkeypatch):
    """Serve it over git's HTTP protocol, and count the bytes that are sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            request = {
                "GIT_PROJECT_ROOT": str(origin[0].parents[1]),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = subprocess.run(
                ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True
            ).stdout
            self.server.sent += len(reply)
            status = b"404 Not Found" if reply.startswith(b"Status: 404") else b"200 OK"
            self.wfile.write(b"HTTP/1.0 " + status + b"\r\n" + reply)

        def do_POST(self):
            self.do_GET()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.sent, httpd.url = 0, f"http://127.0.0.1:{httpd.server_port}/owner/texts"
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture
def clones(origin, monkeypatch):
    monkeypatch.setenv(repositories.CLONES_VARIABLE, str(origin[0].parents[1]))


def test_a_download_takes_only_the_chosen_files_of_the_pinned_commit(server, origin):
    files = repositories.read_files(server.url, origin[1], ["n*", "!*/closed.xml"])
    assert files == {path: text.encode() for path, text in FILES.items() if "closed" not in path}
    assert 0 < server.sent < BALLAST / 10


def test_a_clone_gives_the_same_files_without_a_download(server, origin, request):
    downloaded = repositories.read_files(server.url, origin[1], ["n*"])
    request.getfixturevalue("clones")
    server.sent = 0
    assert repositories.read_files(server.url, origin[1], ["n*"]) == downloaded
    assert server.sent == 0


def test_a_download_from_a_git_hook_leaves_that_repository_alone(
    server, origin, tmp_path, monkeypatch
):
    git(tmp_path, "init")
    before = (tmp_path / ".git/config").read_text()
    monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))
    assert list(repositories.read_files(server.url, origin[1], ["news/*"])) == ["news/ä b.txt"]
    assert (tmp_path / ".git/config").read_text() == before


def test_the_checksum_is_that_of_sha256sum(origin):
    paths = ["novels/dialect.xml", "novels/closed.xml"]
    command = f"sha256sum {' '.join(sorted(paths))} | sha256sum"
    printed = subprocess.check_output(command, shell=True, cwd=origin[0], text=True)
    assert repositories.checksum({path: FILES[path].encode() for path in paths}) == printed[:64]


def test_what_cannot_be_had_is_named(server, origin, dead_url):
    for address, commit, pattern, message in [
        (f"{dead_url}/owner/texts", origin[1], "*", "cannot read http.*Connect to the network"),
        (f"{server.url}-gone", origin[1], "*", "texts-gone"),
        (server.url, "1" * 40, "*", "the commit is gone"),
        (server.url, origin[1], "*.pdf", "no file of .* matches"),
    ]:
        with pytest.raises(RespellError, match=f"(?s){message}"):
            repositories.read_files(address, commit, [pattern])


def test_a_wrong_checksum_writes_nothing(project, clones, origin, dead_url):
    step = FetchSource("x", f"{dead_url}/owner/texts", origin[1], ("n*",), "0" * 64)
    with pytest.raises(RespellError, match="wrong checksum"):
        step.run()
    assert not step.product.exists()


@pytest.fixture
def modern(params, clones, origin, dead_url):
    """Plan the demo's modern text from the repository, with two rows that a test may change."""

    def planned(**novels):
        shared = {"collection": "mine", "language": "qaa", "licence": "CC0", "credit": "Us"}
        shared |= {"repository": f"{dead_url}/owner/texts", "commit": origin[1]}
        older = {"spelling": "older", "max_tokens": 4, "marked": "!reserved"} | novels
        rows = [
            shared | {"name": "news", "format": "text", "paths": "news/*"},
            shared | {"name": "novels", "format": "tei", "paths": "novels/*"} | older,
        ]
        lines = [rows[1], *([row.get(column, "") for column in rows[1]] for row in rows)]
        PublicSource.sheet.write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))
        SpellingReform.sheet.write_text("language\told\tnew\texample\nqaa\ty\ti\tmyne mine\n")
        params["demo"]["modern"]["collections"] = ["mine"]
        return Catalog(parse_studies(params)["demo"]).modern("demo-drill")

    return planned


def test_older_text_is_mended_and_what_stays_old_or_is_not_open_is_left_out(modern, build):
    step = build(modern())
    assert step.text.read_text() == FILES["news/ä b.txt"] + "the tide was high\n"
    assert json.loads(step.overlap.product.read_bytes())["qaa-news"] == {"dev": 0, "test": 0}


@pytest.mark.parametrize(
    ("part", "pair"), [("test", "x\t{}\n"), ("dev", "{}\tx\n")], ids=["modern", "historical"]
)
def test_a_source_that_has_a_held_out_text_is_refused(modern, build, part, pair):
    words = FILES["news/ä b.txt"].split()[:11]
    with Path(f"workflow/demo/{part}.tsv").open("a") as file:
        file.write("\n" + "".join(map(pair.format, words)))
    with pytest.raises(RespellError, match=f"qaa-news overlaps the {part} set.*has 4 of"):
        build(modern())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"paths": "ballast.bin"}, "cannot read ballast.bin as tei"),
        ({"format": "sword"}, "cannot read novels/.* as sword"),
        ({"format": "mediawiki", "paths": "news/*"}, "cannot read news/.* as mediawiki"),
        ({"marked": "GPL"}, "no text"),
        ({"language": "QAA"}, "line 3.*language"),
    ],
)
def test_a_row_that_does_not_fit_its_files(modern, build, change, message):
    with pytest.raises(RespellError, match=message):
        build(modern(**change))


@pytest.mark.parametrize(
    ("row", "message"),
    [("y\ti\tmyne mane", "does not turn"), ("(y\ti\tmyne mine", "old"), ("y\t\\2\ty i", "replac")],
)
def test_a_reform_must_do_what_its_example_says(project, row, message):
    SpellingReform.sheet.write_text(f"language\told\tnew\texample\nen\t{row}\n")
    with pytest.raises(RespellError, match=f"line 2.*{message}"):
        read_sheet(SpellingReform)


def test_every_input_of_the_benchmark_is_public_and_pinned(plan, params):
    shipped = plan_shipped(Catalog(parse_studies(params)["benchmark"]))
    steps = list(with_ancestors([*plan("benchmark").records, *chain(*shipped.values())]))
    files = [source for step in steps if isinstance(step, Retrieve) for source in step.sources]
    sources = [step for step in steps if isinstance(step, FetchSource)]
    rows = [*read_sheet(PublicSource), *(row for row in read_sheet(PackSource) if row.repository)]
    assert {one.sha256 for one in sources} == {row.sha256 for row in rows}
    assert all(one.sha256 for one in files + sources)
    assert all(store.url_of(source.path) for source in files)
    for row in read_sheet(PublicSource):
        assert row.licence.startswith(("public domain", "CC0", "CC BY ", "CC BY-SA"))


def test_a_cell_needs_only_the_sources_of_its_language(plan):
    [cell] = [step for step in plan("benchmark").cells if step.label == "sl-hmm-n0-s0"]
    sources = [step for step in with_ancestors([cell]) if isinstance(step, FetchSource)]
    assert {step.label[:3] for step in sources} == {"sl-"}


def test_a_project_without_public_sources_needs_no_sheets_for_them(plan):
    before = [step.key for step in plan().records]
    PublicSource.sheet.unlink()
    SpellingReform.sheet.unlink()
    assert [step.key for step in plan().records] == before
