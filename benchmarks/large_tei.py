"""Time and memory of reading and writing large TEI files, beside lxml's parse and serialize.

No model runs: a few letters are replaced, so that the figures are those of the format alone.
"""

# With `--megabytes 1 5`, on one thread of a busy two-core AMD EPYC:
#
#   TEI   respell, CPU s  Peak memory  lxml, CPU s  Peak memory
#   1 MB  2.3             107 MB       0.1          27 MB
#   5 MB  9.0             106 MB       0.1          51 MB

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAX_GROWTH = 1.5
"""Of the time for each megabyte, and of the memory, from the smallest file to the largest."""

SYLLABLES = ["vn", "ſey", "theil", "ge", "auff", "lich", "keit", "moͤ", "er", "ſchafft", "zuͦ", "en"]


def paragraph(rng):
    """Return ten printed lines, with markup about as dense as in a diplomatic edition."""
    lines = []
    for _ in range(10):
        words = ["".join(rng.choices(SYLLABLES, k=rng.randint(1, 3))) for _ in range(9)]
        words[1] = rng.choice(["{}", "{},", '<hi rendition="#aq">{}</hi>', "{}."]).format(words[1])
        if rng.random() < 0.02:
            words[4] += f'<note place="foot">{words[5]} {words[6]}.</note>'
        lines.append(" ".join(words) + rng.choice(["", "", "", "-"]))
    return "<p>" + "<lb/>\n          ".join(lines) + ".</p>\n"


def generate(path, megabytes):
    rng = random.Random(0)
    paragraphs = [paragraph(rng).encode() for _ in range(1000)]
    with path.open("wb") as file:
        file.write(b'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body>\n')
        while file.tell() < megabytes * 1e6:
            file.write(rng.choice(paragraphs))
        file.write(b"</body></text></TEI>\n")


def with_respell(source, output):
    from respell.documents.registry import open_document
    from respell.text.tokens import Tokenizer

    document = open_document(source, Tokenizer("de"))
    with output.open("w", encoding="utf-8", newline="") as file:
        for passage in document.passages():
            forms = [token.text.replace("ſ", "s") for token in passage.tokens()]
            file.write(document.render(passage, forms))


def with_lxml(source, output):
    from lxml import etree

    etree.parse(source).write(output, encoding="utf-8")


def measure(system, source):
    """Return the CPU seconds and the peak megabytes of a process of its own."""
    command = [sys.executable, __file__, "--run", system, str(source)]
    seconds, peak = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), float(peak)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[5, 50])
    parser.add_argument("--run", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.run:
        system, source = arguments.run[0], Path(arguments.run[1])
        {"respell": with_respell, "lxml": with_lxml}[system](source, source.with_suffix(".out"))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(time.process_time(), peak / (1e6 if sys.platform == "darwin" else 1e3))
        return 0
    rates, peaks = [], []
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "edition.xml")
        for size in sorted(arguments.megabytes):
            generate(source, size)
            for system in ("lxml", "respell"):
                seconds, peak = measure(system, source)
                written = source.with_suffix(".out").stat().st_size / 1e6
                print(
                    f"{size:g} MB, {system}: {seconds:.1f} s, {peak:.0f} MB; wrote {written:.0f} MB"
                )
            rates.append(seconds / size)
            peaks.append(peak)
    growth = rates[-1] / rates[0], peaks[-1] / peaks[0]
    print("time for each MB grows {:.2f} times, and memory {:.2f} times".format(*growth))
    return max(growth) > MAX_GROWTH


if __name__ == "__main__":
    raise SystemExit(main())
