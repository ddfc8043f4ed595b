"""Time `respell edit` on a book, in Chromium: opening it once it is normalized, and a correction.

    python benchmarks/editor_speed.py book.txt model

Each figure is given by the clock, and as CPU time, which a busy machine does not stretch. That is
the server's process plus the thread of the page that runs scripts and lays out the text.
"""

# On an idle two-core Xeon, with the first 500,000 words of the King James Bible of 1611 as one text
# file, the English pack and 2,000 corrections: the first start takes 11 CPU seconds. By the clock,
# a later start takes 1.4 s to the text on the page, and a correction 46 ms to the frame that shows
# it (the median of 30).

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from respell.api.corrections import TokenIndex
from respell.documents.corrections import FILE_NAME, Correction, file_text
from respell.documents.registry import open_document
from respell.text.tokens import Tokenizer

OPENING_SECONDS, CORRECTION_SECONDS = 3.0, 0.1

# From the key to the frame in which the word is marked as decided.
KEEP = """() => new Promise((resolve) => {
  const start = performance.now();
  new MutationObserver((_, observer) => {
    if (!document.querySelector("#text .open.decided")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - start) / 1000)));
  }).observe(document.getElementById("text"), { childList: true, subtree: true });
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "k", bubbles: true }));
})"""


@contextmanager
def editor(book, model):
    command = [sys.executable, "-m", "respell", "edit", book, "-m", model, "--no-browser"]
    command += ["--threads", "1"]
    environment = os.environ | {"XDG_CACHE_HOME": str(book.parent / "cache")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process.stdout.readline().strip(), psutil.Process(process.pid)
        finally:
            process.terminate()


def cpu_seconds(server, tools=None):
    metrics = tools.send("Performance.getMetrics")["metrics"] if tools else []
    page = sum(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")
    return sum(server.cpu_times()[:2]) + page


def write_corrections(book, count):
    """Keep some random tokens as they are, as if an editor had worked on the book for days."""
    tokenizer = Tokenizer("en")
    index = TokenIndex.of(open_document(book, tokenizer).passages(), tokenizer)
    words = [at for at, key in enumerate(index.types.tolist()) if len(index.keys[key]) > 5]
    anchors = [index.anchor(at, at + 1) for at in random.Random(0).sample(words, count)]
    lines = (Correction(file=book.name, modern=x["old"], **x).to_line() for x in anchors)
    book.with_name(FILE_NAME).write_text(file_text(lines), "utf-8")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_selector("body[aria-busy=false]")


def measure(page, tools, server, keys, repeats):
    """Return the clock and the CPU seconds of corrections, each after `keys`."""
    rows = []
    for _ in range(repeats):
        press(page, *keys)
        while page.locator("#text .open.decided").count():
            press(page, *keys)
        before = cpu_seconds(server, tools)
        seconds = page.evaluate(KEEP)
        rows.append((seconds, cpu_seconds(server, tools) - before))
    return zip(*rows, strict=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument("model")
    parser.add_argument("--corrections", type=int, default=2000, help="made before the timing")
    parser.add_argument("--repeats", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        book = Path(shutil.copy(arguments.book, folder))
        with editor(book, arguments.model) as (_, server):
            print(f"The first start, which normalizes: {cpu_seconds(server):.1f} s of CPU")
        write_corrections(book, arguments.corrections)
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        start = time.perf_counter()
        with editor(book, arguments.model) as (address, server):
            page.goto(address)
            page.wait_for_selector("#text .word")
            opening = time.perf_counter() - start, cpu_seconds(server, tools)
            print("Opening: {:.2f} s by the clock, {:.2f} s of CPU".format(*opening))
            print(f"The server holds {server.memory_info().rss / 1e6:.0f} MB")
            worst = 0
            for name, keys in {
                "a doubtful word": ["n"],
                "any word": ["ArrowRight"],
                "everywhere": ["n", "a"],
            }.items():
                clock, cpu = measure(page, tools, server, keys, arguments.repeats)
                clock, longest, cpu = statistics.median(clock), max(clock), statistics.mean(cpu)
                worst = max(worst, min(clock, cpu))
                print(
                    f"A correction, {name}: {clock * 1e3:.0f} ms by the clock (median; at most "
                    f"{longest * 1e3:.0f}), {cpu * 1e3:.0f} ms of CPU (mean)"
                )
    return min(opening) > OPENING_SECONDS or worst > CORRECTION_SECONDS


if __name__ == "__main__":
    raise SystemExit(main())
