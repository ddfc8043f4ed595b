"""N-gram models in ARPA format: train them with KenLM's programs, and read them."""

import math
import re
import shutil
import subprocess
import tempfile
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

import numpy as np

from respell.arrays import Doubles, Floats, Ints, starts_of
from respell.errors import RespellError
from respell.files import StrPath, atomic_write, read_lines
from respell.modern.archive import load_archive, save_archive
from respell.search.lattice import BigramModel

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


class Ngrams(NamedTuple):
    """The n-grams of one order. Values are log10, as in the file."""

    ids: Ints
    """Shape (n-grams, order): positions in the vocabulary."""
    probabilities: Doubles
    backoffs: Doubles
    """Empty at the highest order."""


def read_arpa(path: StrPath) -> tuple[list[str], list[Ngrams]]:
    """Return a model's vocabulary, and its n-grams from order 1 on."""
    lines = filter(None, read_lines(path))
    vocabulary: dict[str, int] = {}
    unigrams: list[str] = []
    sizes: list[int] = []
    orders = []
    try:
        _expect(next(lines), "\\data\\")
        while (heading := next(lines)).startswith("ngram "):
            sizes.append(int(heading.removeprefix(f"ngram {len(sizes) + 1}=")))
        for order, size in enumerate(sizes, 1):
            _expect(heading, f"\\{order}-grams:")
            ids, probabilities, backoffs = array("i"), array("d"), array("d")
            for line in islice(lines, size):
                probability, words, *backoff = line.split("\t")
                if order == 1:
                    ids.append(len(unigrams))
                    vocabulary[words] = len(unigrams)
                    unigrams.append(words)
                else:
                    ids.extend(map(vocabulary.__getitem__, words.split(" ")))
                probabilities.append(float(probability))
                if order < len(sizes):
                    backoffs.append(float(backoff[0]) if backoff else 0.0)
            rows = np.asarray(ids).reshape(size, order)
            orders.append(Ngrams(rows, np.asarray(probabilities), np.asarray(backoffs)))
            heading = next(lines)
        _expect(heading, "\\end\\")
    except (ValueError, LookupError, StopIteration):
        cause = "this is not a complete model in ARPA format"
        raise RespellError(cause, path=path, fix="Train it again with lmplz.") from None
    return unigrams, orders


def _expect(line: str, heading: str) -> None:
    if line != heading:
        raise ValueError(heading)


_KIND = "word bigrams 1"
_SYMBOLS = ("<s>", "</s>", "<unk>")


@dataclass(frozen=True)
class WordBigrams:
    """A bigram model with the words that its ids stand for."""

    words: list[str]
    model: BigramModel

    def ids_of(self, words: Iterable[str]) -> Ints:
        """Return each word's id, or the unknown word's."""
        ids, unknown = self._ids, self.model.unknown
        return np.array([ids.get(word, unknown) for word in words], np.int32)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words) if word not in _SYMBOLS}

    def save(self, path: StrPath) -> None:
        """Write the model in a form that loads at once."""
        arrays = {name: np.asarray(value) for name, value in self.model._asdict().items()}
        save_archive(path, _KIND, {"words": self.words}, arrays)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote."""
        header, arrays = load_archive(path, _KIND)
        fields = {name: value if value.ndim else value.item() for name, value in arrays.items()}
        return cls(header["words"], BigramModel._make(fields[name] for name in BigramModel._fields))


def read_bigrams(path: StrPath) -> WordBigrams:
    """Read a bigram model that `lmplz` wrote, and turn its log10 values into natural logarithms."""
    words, orders = read_arpa(path)
    if len(orders) != 2 or not set(_SYMBOLS).issubset(words):
        fix = "Train it again with lmplz, at order 2."
        raise RespellError("this is no bigram model of sentences", path=path, fix=fix)
    unigrams, bigrams = orders
    firsts, seconds = bigrams.ids.T
    order = np.lexsort((seconds, firsts))
    start, end, unknown = map(words.index, _SYMBOLS)
    model = BigramModel(
        unigram=_natural(unigrams.probabilities),
        backoff=_natural(unigrams.backoffs),
        starts=starts_of(np.bincount(firsts, minlength=len(words))),
        successors=seconds[order],
        bigram=_natural(bigrams.probabilities)[order],
        sentence_start=start,
        sentence_end=end,
        unknown=unknown,
    )
    return WordBigrams(words, model)


def _natural(log10_values: Doubles) -> Floats:
    return np.asarray(log10_values * math.log(10), np.float32)
