"""Downloads that resume and retry."""

import http.client
import logging
import platform
import time
import urllib.error
import urllib.request
from http import HTTPStatus
from pathlib import Path

from respell.errors import RespellError
from respell.files import NO_SPACE

log = logging.getLogger(__name__)

# Wikimedia blocks requests whose User-Agent is missing or generic.
USER_AGENT = (
    "respell/0.1 (research pipeline for historical spelling normalization) "
    f"Python-urllib/{platform.python_version()}"
)
RETRY_PAUSES = (1.0, 4.0, 15.0, 60.0)
_CONNECT_SECONDS = 10
_REPORT_SECONDS = 10
_BLOCK_BYTES = 1 << 16
_OFFLINE_ADVICE = (
    "Connect to the network, or point RESPELL_MIRROR at a copy of the data.\n"
    "`./run demo` and `./run snakemake tables` need neither."
)


def download(url: str, partial: Path) -> None:
    """Fetch `url` into `partial`, going on from whatever an earlier try left there.

    A server that has never answered is not tried again, so being offline is reported at once.
    """
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    failures, answered, most_bytes = 0, False, partial.stat().st_size
    while True:
        try:
            _transfer(url, partial)
            return
        except urllib.error.HTTPError as error:
            if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # Nothing is left to fetch; the checksum will tell whether it is whole.
            if error.code < 500 and error.code != HTTPStatus.TOO_MANY_REQUESTS:
                fix = "Check its address in the sheets under workflow/. Old dumps are taken down."
                raise RespellError(f"cannot download {url}: {error}", fix=fix) from None
            reason = str(error)
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, OSError) and error.errno in NO_SPACE:
                raise
            reason = str(getattr(error, "reason", error))
            if isinstance(error, urllib.error.URLError) and not answered:
                raise RespellError(f"cannot reach {url}: {reason}", fix=_OFFLINE_ADVICE) from None
        answered = True
        if (size := partial.stat().st_size) > most_bytes:
            failures, most_bytes = 0, size
        if failures == len(RETRY_PAUSES):
            fix = "Run again later: the download resumes where it stopped."
            raise RespellError(f"cannot download {url}: {reason}", fix=fix)
        log.info("%s: %s; trying again in %g s", url, reason, RETRY_PAUSES[failures])
        time.sleep(RETRY_PAUSES[failures])
        failures += 1


def _transfer(url: str, partial: Path) -> None:
    done = partial.stat().st_size
    headers = {"User-Agent": USER_AGENT} | ({"Range": f"bytes={done}-"} if done else {})
    request = urllib.request.Request(url, headers=headers)
    with urllib.request.urlopen(request, timeout=_CONNECT_SECONDS) as response:
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            done = 0
        total = done + int(response.headers.get("Content-Length", 0))
        next_report = 0.0
        with partial.open("ab" if done else "wb") as file:
            while block := response.read1(_BLOCK_BYTES):
                done += file.write(block)
                if time.monotonic() >= next_report:
                    log.info("%s: %.1f of %.1f MB", url, done / 1e6, max(done, total) / 1e6)
                    next_report = time.monotonic() + _REPORT_SECONDS
    if done < total:
        raise ConnectionError(f"the connection closed after {done} of {total} bytes")
