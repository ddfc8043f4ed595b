"""Train n-gram models with KenLM's `lmplz` and `build_binary`."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import BinaryIO

from respell.errors import RespellError
from respell.files import StrPath, atomic_write, read_lines

ORDERS = range(2, 11)
"""KenLM trains a model of order 1 but cannot load it, and our build stops at 10."""
LEAST_MEMORY_MB = 50

# lmplz aborts on these words.
_RESERVED = frozenset({"<s>", "</s>", "<unk>"})
# lmplz and KenLM's Python module disagree on which control characters separate words.
_WORD = re.compile(r"[^\x00-\x20]+")


def train_ngram_model(text: StrPath, arpa: StrPath, *, order: int, memory_mb: int = 1000) -> None:
    """Write an unpruned, interpolated Kneser-Ney model of a text that has a sentence a line."""
    if order not in ORDERS:
        raise RespellError(f"the order is {order}, but must be from {ORDERS[0]} to {ORDERS[-1]}")
    with tempfile.TemporaryDirectory() as scratch:
        sentences = Path(scratch, "sentences.txt")
        _write_sentences(text, sentences)
        # Without -S lmplz takes 80% of all memory, and without the fallback small texts abort it.
        options = ["-o", str(order), "-S", f"{max(memory_mb, LEAST_MEMORY_MB)}M", "-T", scratch]
        options += ["--discount_fallback", "--text", str(sentences)]
        with atomic_write(arpa, binary=True) as output:
            _run("lmplz", options, text, output)


def build_binary(arpa: StrPath, binary: StrPath) -> None:
    """Convert an ARPA file to KenLM's probing format, which loads and answers fastest."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "model.bin")
        _run("build_binary", ["probing", str(Path(arpa).absolute()), str(draft)], arpa)
        with draft.open("rb") as model, atomic_write(binary, binary=True) as output:
            shutil.copyfileobj(model, output)


def _write_sentences(text: StrPath, destination: Path) -> None:
    """Copy the text as lmplz needs it: plain UTF-8, with a newline after the last line too."""
    with destination.open("w", encoding="utf-8") as file:
        for line in read_lines(text):
            if words := [word for word in _WORD.findall(line) if word not in _RESERVED]:
                file.write(" ".join(words) + "\n")
    if destination.stat().st_size == 0:
        # lmplz would succeed, and write a model that does not load.
        raise RespellError(
            "the modern text has no words",
            path=text,
            fix="A language model needs running text; word lists alone are not enough.",
        )


def _run(
    program: str, arguments: list[str], source: StrPath, output: BinaryIO | None = None
) -> None:
    if shutil.which(program) is None:
        raise RespellError(
            f"KenLM's {program} is not installed", fix="Start the command with ./run."
        )
    result = subprocess.run(
        [program, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=output or subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=False,
    )
    if result.returncode != 0:
        complaint = "\n".join(result.stderr.decode(errors="replace").strip().splitlines()[-5:])
        raise RespellError(
            f"{program} failed with status {result.returncode}:\n{complaint}", path=source
        )
