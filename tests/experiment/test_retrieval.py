import bz2
import hashlib
import json
import lzma
import random
import re
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from respell.errors import RespellError
from respell.experiment import store
from respell.experiment.sheets import Source, Upstream, read_sheet
from respell.experiment.step import with_ancestors
from respell.experiment.steps.data import Retrieve
from respell.experiment.steps.modern import ExtractWikipedia, pin_newest_dump
from respell.experiment.store import retrieve
from respell.modern import wikipedia

CONTENT = bytes(range(256)) * 1000


def sha256(content):
    return hashlib.sha256(content).hexdigest()


SOURCE = Source("remote/file", sha256(CONTENT))


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files`, after misbehaving in each way listed in `server.faults`."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        fault = self.server.faults.pop(0) if self.server.faults else None
        content = self.server.files.get(self.path)
        if isinstance(fault, tuple):
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            return self.end_headers()
        if content is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        start = 0 if fault == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        with suppress(ConnectionError):  # The client may have read enough.
            self.wfile.write(content[start : start + 1000 if fault == "cut" else None])
        return None

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(project, monkeypatch):
    monkeypatch.setattr(store, "RETRY_PAUSES", (0, 0))
    monkeypatch.delenv("RESPELL_CONTACT", raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {"/file": CONTENT}, [], []
        with Path("workflow/upstreams.tsv").open("a") as sheet:
            sheet.write(f"remote\thttp://127.0.0.1:{server.server_port}\n")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_downloads_once_and_says_who_asks(server, caplog):
    caplog.set_level("INFO")
    assert retrieve(SOURCE).read_bytes() == retrieve(SOURCE).read_bytes() == CONTENT
    [(_, headers)] = server.requests
    assert headers["User-Agent"].startswith("respell/")
    assert "of 0.3 MB" in caplog.text


def test_a_host_that_wants_a_contact_is_not_asked_without_one(server, monkeypatch):
    monkeypatch.setattr(store, "HOSTS_THAT_NEED_A_CONTACT", ("127.0.0.1",))
    for unfit in ("", " ", "two\nlines", "žiga@example.org"):
        monkeypatch.setenv("RESPELL_CONTACT", unfit)
        with pytest.raises(RespellError, match="Set RESPELL_CONTACT to"):
            retrieve(SOURCE)
    monkeypatch.setenv("RESPELL_CONTACT", "me@example.org")
    retrieve(SOURCE)
    [(_, headers)] = server.requests
    assert re.fullmatch(r"respell/\S+ \(me@example\.org\) Python-urllib/\S+", headers["User-Agent"])


def test_wikimedia_is_such_a_host(root):
    [url] = (row.url for row in read_sheet(Upstream, root) if row.folder == "wikipedia")
    assert url.split("/")[2] in store.HOSTS_THAT_NEED_A_CONTACT


@pytest.fixture
def pauses(monkeypatch):
    """Stop the downloader's clock a minute before RFC 9110's example date, and note its pauses."""
    taken = []
    clock = SimpleNamespace(time=lambda: 784111777 - 60, monotonic=lambda: 0, sleep=taken.append)
    monkeypatch.setattr(store, "time", clock)
    return taken


@pytest.mark.parametrize(
    ("status", "retry_after", "seconds"),
    [
        (429, "120", 120),
        (503, "Sun, 06 Nov 1994 08:49:37 GMT", 60),
        (429, "Sunday, 06-Nov-94 08:49:37 GMT", 60),
        (429, "Sun Nov  6 08:49:37 1994", 60),
        (429, "Sat, 05 Nov 1994 08:49:37 GMT", 0),
        (429, "soon", 0),
        (429, "-5", 0),
    ],
)
def test_retry_after_is_obeyed(server, pauses, status, retry_after, seconds):
    server.faults = [(status, retry_after)]
    assert retrieve(SOURCE).read_bytes() == CONTENT
    assert pauses == [seconds]


def test_a_long_pause_ends_the_job_and_is_not_cut_short(server, pauses):
    server.faults = [(429, "3600")]
    with pytest.raises(RespellError, match="asks for a pause of 3,600 s"):
        retrieve(SOURCE)
    assert (pauses, len(server.requests)) == ([], 1)


def test_resumes_for_as_long_as_it_gets_further(server):
    server.faults = ["cut", 503, "cut", "cut", 429]
    assert retrieve(SOURCE).read_bytes() == CONTENT
    assert server.requests[-1][1]["Range"] == "bytes=3000-"


def test_server_that_ignores_ranges(server):
    server.faults = ["cut", "no ranges"]
    assert retrieve(SOURCE).read_bytes() == CONTENT


def test_gives_up_and_resumes_in_the_next_run(server):
    server.faults = ["cut", 500, 500]
    with pytest.raises(RespellError, match="resumes where it stopped"):
        retrieve(SOURCE)
    assert retrieve(SOURCE).read_bytes() == CONTENT
    assert server.requests[-1][1]["Range"] == "bytes=1000-"


def test_missing_file_is_not_retried(server):
    with pytest.raises(RespellError, match="/gone: HTTP Error 404"):
        retrieve(Source("remote/gone", None))
    assert len(server.requests) == 1


def test_wrong_download_is_not_kept(server):
    server.files["/file"] = b"<html>Please log in</html>"
    with pytest.raises(RespellError, match=f"wrong checksum: expected {SOURCE.sha256}"):
        retrieve(SOURCE)
    server.files["/file"] = CONTENT
    assert retrieve(SOURCE).read_bytes() == CONTENT


def test_mirror_is_read_in_place_and_verified(server, tmp_path, monkeypatch):
    packed = tmp_path / "mirror/remote/file.xz"
    packed.parent.mkdir(parents=True)
    packed.write_bytes(lzma.compress(CONTENT))
    monkeypatch.setenv("RESPELL_MIRROR", str(tmp_path / "mirror"))
    assert retrieve(SOURCE) == packed
    packed.write_bytes(lzma.compress(CONTENT[:-1]))
    with pytest.raises(RespellError, match=r"file\.xz: wrong checksum"):
        retrieve(SOURCE)
    assert server.requests == []


def test_file_edited_after_it_was_verified_is_refused(project):
    Path("file").write_bytes(CONTENT)
    step = Retrieve("mine", (Source("file", SOURCE.sha256),))
    step.run()
    Path("file").write_bytes(CONTENT[:-1])
    with pytest.raises(RespellError, match="file: wrong checksum"):
        step.paths()


def test_address_without_a_scheme(project):
    with Path("workflow/upstreams.tsv").open("a") as sheet:
        sheet.write("remote\t127.0.0.1/files\n")
    with pytest.raises(RespellError, match=r"upstreams\.tsv, line \d+: url: "):
        retrieve(SOURCE)


def dump_part(*texts, streams=1):
    page = "<page><title>T</title><ns>0</ns><revision><text>{}</text></revision></page>"
    xml = f"<mediawiki>{''.join(map(page.format, texts))}</mediawiki>".encode()
    size = -(-len(xml) // streams)
    return b"".join(bz2.compress(xml[at : at + size], 1) for at in range(0, len(xml), size))


def publish(server, parts, date="2026-12-01", wiki="xxwiki"):
    """Serve a dump as Wikimedia lays it out, with nginx's index of the dates. Return its list."""
    folder, listing = f"/{wiki}/{date}/xml/bzip2", ""
    for pages, part in parts.items():
        server.files[f"{folder}/{wiki}-{date}-{pages}.xml.bz2"] = part
        listing += f"{sha256(part)}  {wiki}-{date}-{pages}.xml.bz2\n"
    if parts:
        server.files[f"{folder}/SHA256SUMS"] = listing.encode()
    index = server.files.get(f"/{wiki}/", b'<a href="../">../</a>\n')
    server.files[f"/{wiki}/"] = index + f'<a href="{date}/">{date}/</a>  -\n'.encode()
    return Source(f"remote{folder}/SHA256SUMS", sha256(listing.encode()))


def extract(listing, max_tokens):
    step = ExtractWikipedia("xx", listing, max_tokens)
    step.run()
    origin = json.loads((step.folder / "origin.json").read_text())
    assert origin["paragraphs_sha256"] == sha256(step.product.read_bytes())
    return step.product.read_text().splitlines(), [part["verified"] for part in origin["parts"]]


@pytest.fixture(scope="module")
def articles():
    """A megabyte of words that hardly compress, a hundred to an article."""
    draw = random.Random(0)
    return [" ".join(f"ö{draw.getrandbits(32):x}" for _ in range(100)) for _ in range(1000)]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(wikipedia, "_FIRST_BATCH", 20_000)


def test_only_the_parts_of_a_dump_that_the_budget_needs_are_fetched(server):
    names = ("p1000p2000", "p1p9", "p10p999")
    listing = publish(server, {pages: dump_part(f"Words of {pages}.") for pages in names})
    assert extract(listing, 5) == (["Words of p1p9.", "Words of p10p999."], [True, True])
    assert extract(listing, 4) == (["Words of p1p9.", "Words of p10p999."], [True, True])
    assert len(server.requests) == 3


@pytest.mark.parametrize("streams", [1, 7])
def test_a_download_stops_at_the_budget_and_a_larger_budget_resumes_it(
    server, articles, small_batches, streams
):
    part = dump_part(*articles, streams=streams)
    listing = publish(server, {"p1p9": part})
    assert extract(listing, 250) == (articles[:3], [False])
    [partial] = Path("work/downloads").rglob("partial.*")
    size = partial.stat().st_size
    assert size < len(part) / 2

    assert extract(listing, 300) == (articles[:3], [False])
    assert len(server.requests) == 2

    server.faults = ["cut", 503, "no ranges"]
    assert extract(listing, 10**6) == (articles, [True])
    assert server.requests[2][1]["Range"] == f"bytes={size}-"
    [whole] = Path("work/downloads").rglob("*.bz2")
    assert whole.read_bytes() == part


@pytest.mark.parametrize("place", [10, 20_000], ids=["in a block's CRC", "in its data"])
def test_damage_at_the_start_of_a_part_is_found_without_its_checksum(
    server, articles, small_batches, place
):
    part = dump_part(*articles)
    listing = publish(server, {"p1p9": part})
    [path] = (path for path in server.files if path.endswith(".bz2"))
    server.files[path] = part[:place] + bytes([part[place] ^ 1]) + part[place + 1 :]
    with pytest.raises(RespellError, match="damaged"):
        extract(listing, 100)
    server.files[path] = part
    assert extract(listing, 100) == (articles[:1], [False])


def test_a_whole_part_must_have_its_checksum(server):
    listing = publish(server, {"p1p9": dump_part("The listed text.")})
    [path] = (path for path in server.files if path.endswith(".bz2"))
    server.files[path] = dump_part("Another text.")
    with pytest.raises(RespellError, match="wrong checksum"):
        extract(listing, 1)
    assert not list(Path("work").rglob("*.bz2")) + list(Path("work").rglob("paragraphs.txt"))


@pytest.fixture
def sheet(server):
    """The project's sheet, with its Wikipedia on our server."""
    path = Path("workflow/modern.tsv")
    row = re.compile(r"\twikipedia/\{language\}wiki/[\d-]+/")
    path.write_text(row.sub("\tremote/{language}wiki/2026-01-01/", path.read_text()))
    return path


@pytest.mark.parametrize("listing_was_fetched", [False, True])
def test_a_removed_dump_is_an_error_that_offers_the_newest_complete_one(
    server, listing_was_fetched
):
    old = publish(server, {"p1p9": dump_part("January.")}, "2026-01-01")
    if listing_was_fetched:
        retrieve(old)
    server.files.clear()
    newest = publish(server, {"p1p9": dump_part("November.")}, "2026-11-01")
    publish(server, {"p1p9": dump_part("October.")}, "2026-10-01")
    publish(server, {}, "2026-12-01")
    with pytest.raises(RespellError, match="xxwiki from 2026-01-01 is not on the server") as error:
        extract(old, 1)
    assert f"{newest.path}, with the checksum {newest.sha256}" in str(error.value)
    assert str(error.value).endswith("python -m respell.experiment pin-wikipedia xx")


def test_a_language_without_a_wikipedia(server):
    with pytest.raises(RespellError, match=r"No other dump was found: .*/xxwiki/: HTTP Error 404"):
        extract(Source("remote/xxwiki/2026-01-01/xml/bzip2/SHA256SUMS", None), 1)


def test_pinning_adds_one_row_and_moves_one_language(server, sheet, plan):
    def dumps():
        steps = with_ancestors(plan("paper").records)
        return {(one.label, one.listing) for one in steps if isinstance(one, ExtractWikipedia)}

    text, before = sheet.read_text(), dumps()
    for date in ("2026-10-01", "2026-11-01"):
        newest = publish(server, {"p1p9": dump_part(date)}, date, "slwiki")
        command = [sys.executable, "-m", "respell.experiment", "pin-wikipedia", "sl"]
        assert date in subprocess.check_output(command, text=True)
    credit = "CC BY-SA 4.0\tWikipedia contributors"
    assert sheet.read_text() == f"{text}wikipedia\tsl\t{newest.path}\t{credit}\t{newest.sha256}\n"
    assert dumps() == {one for one in before if one[0] != "sl"} | {("sl", newest)}
    assert extract(newest, 1) == (["2026-11-01"], [True])


def test_pinning_without_a_complete_dump_changes_nothing(server, sheet):
    text = sheet.read_text()
    publish(server, {}, "2026-12-01")
    with pytest.raises(RespellError, match="lists no complete dump"):
        pin_newest_dump("xx")
    assert sheet.read_text() == text
