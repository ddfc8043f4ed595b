"""A language pack, and its file: a zip archive of JSON, word lists and columns of numbers."""

import json
import lzma
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from respell.arrays import Doubles, Longs
from respell.errors import RespellError
from respell.files import atomic_write, read_lines
from respell.modern.counts import ModernCounts, summed_pairs
from respell.settings import Settings, implied

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("packs")

_LARGEST_MEMBER = 1 << 28
# The effects of neighbours on case are stored in steps of one part in this many.
_EFFECT_STEPS = 64
_DAMAGE = (zipfile.BadZipFile, lzma.LZMAError, EOFError, LookupError, TypeError, ValueError)


class BuildSettings(Settings):
    """How a pack is counted."""

    most_words: PositiveInt = implied(700_000)
    """This and the next keep a pack small. Words seen once matter more than pairs seen twice."""
    most_pairs: PositiveInt = implied(900_000)
    least_count: PositiveInt = implied(3)
    """A word of the modern text is common from this count on."""
    surely_modern: NonNegativeInt = implied(500)
    """So many of the commonest words are modern, whether or not a list of forms has them."""
    rule_words: PositiveInt = implied(4000)
    """So many of the commonest words are respelled by the rules."""
    ages: tuple[PositiveFloat, ...] = implied((0.2, 0.6, 1.0))
    """Texts differ in how old they are, so each is respelled at these shares of the rates."""
    rule_weight: PositiveFloat = implied(0.1)
    """What such a spelling counts for, where an attested old word counts 1."""
    attested_words: PositiveInt = implied(15_000)
    """The edit models start from so many of the commonest old words."""
    least_form_share: float = implied(0.01, ge=0, le=1)
    """They leave out a modern form that has less of its old word's tokens."""
    least_similarity: float = implied(0.5, ge=0, le=1)
    recurring: PositiveInt = implied(4)
    """An unlike pair that comes this often is an abbreviation, and no slip of an aligner."""
    longest_abbreviation: NonNegativeInt = implied(3)
    least_fixed_share: float = implied(0.7, gt=0, le=1)
    """A merge or a sign is fixed if this share of its tokens has one form."""


BUILD = BuildSettings()


class About(NamedTuple):
    """What a pack says of itself."""

    language: str
    period: str = ""
    """When the spellings that it knows were in use."""
    sources: tuple[tuple[str, str], ...] = ()
    """The credit and the licence of each source."""
    key: str = ""
    """That of the pipeline's step that built it."""


class Spelling(NamedTuple):
    """An old and a modern form in lower case, and how much their pair counts."""

    historical: str
    modern: str
    weight: float


class CaseCounts(NamedTuple):
    """For each word of a pack, how it is written inside a sentence."""

    small: Longs
    capital: Longs
    following: Doubles
    """What a word does to the next one's log-odds for a capital. Three more entries stand for no
    word, any other small word and any other capitalized word."""
    preceding: Doubles


@dataclass(frozen=True)
class Pack:
    """Counts of a modern language and of its old spellings. No sentence of a source is in it."""

    about: About
    modern: ModernCounts
    """Its words are sorted, and its rare pairs are left out. Those in a list are archaic forms."""
    cases: CaseCounts
    outdated: list[str]
    """The spellings that simplemma lists, but that a reform has replaced."""
    usual: list[Spelling]
    """How often the sources have each old word with each modern form."""
    edits: list[Spelling]
    """What the edit models start from: attested pairs, and pairs that rules made."""
    fixed: list[Spelling]
    """What no edit reaches, such as `als bald` and `&`, with the share of its modern form."""

    def save(self, path: Path) -> None:
        """Write the pack whole or not at all. The same pack gives the same bytes."""
        modern = self.modern
        ranks = np.argsort(_by_frequency(modern.in_text))[modern.pairs]
        order = np.lexsort(ranks.T[::-1])
        left, right = ranks[order].T
        is_first = np.diff(left, prepend=-1) != 0
        columns = {
            "in_text": modern.in_text,
            "in_lists": modern.in_lists,
            "successors": np.bincount(left, minlength=len(modern.words) + 1),
            "gaps": np.where(is_first, right, np.diff(right, prepend=0)),
            "pair_counts": modern.pair_counts[order],
            "small": modern.in_text - self.cases.small,
            "capital": self.cases.capital,
            "following": np.round(self.cases.following * _EFFECT_STEPS),
            "preceding": np.round(self.cases.preceding * _EFFECT_STEPS),
        }
        members = {
            "about.json": _json({"format": FORMAT_VERSION, **self.about._asdict()}),
            "words.txt": _front_coded(modern.words).encode(),
            "outdated.json": _json(self.outdated),
            **{f"{name}.json": _json(getattr(self, name)) for name in ("usual", "edits", "fixed")},
            # Most numbers are small, so their bytes compress best in planes.
            **{name: _planes(column) for name, column in columns.items()},
        }
        with atomic_write(path, binary=True) as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_LZMA)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        about = read_about(path)
        with _opened(path) as archive:

            def column(name: str) -> Longs:
                planes = np.frombuffer(archive.read(name), np.uint8).reshape(4, -1)
                return planes.T.copy().view("<i4")[:, 0].astype(np.int64)

            def spellings(name: str) -> list[Spelling]:
                rows = json.loads(archive.read(f"{name}.json"))
                return [Spelling(str(old), str(new), float(weight)) for old, new, weight in rows]

            words = _front_decoded(archive.read("words.txt").decode())
            in_text, successors, sums = column("in_text"), column("successors"), column("gaps")
            sums = np.cumsum(sums)
            before = np.append(0, sums)[np.cumsum(successors) - successors]
            left = np.repeat(np.arange(len(words) + 1), successors)
            pairs = _by_frequency(in_text)[np.c_[left, sums - before[left]]]
            base = len(words) + 1
            modern = ModernCounts(
                words,
                in_text.reshape(len(words)),
                np.zeros(len(words)),
                column("in_lists").reshape(len(words)).astype(np.int32),
                *summed_pairs(pairs[:, 0] * base + pairs[:, 1], column("pair_counts"), base),
                is_pruned=True,
            )
            effects = (column(name) / _EFFECT_STEPS for name in ("following", "preceding"))
            cases = CaseCounts(in_text - column("small"), column("capital"), *effects)
            outdated = list(map(str, json.loads(archive.read("outdated.json"))))
            return cls(about, modern, cases, outdated, *map(spellings, ("usual", "edits", "fixed")))


def read_about(path: Path) -> About:
    """Read what a pack says of itself, and nothing else."""
    with _opened(path) as archive:
        about = json.loads(archive.read("about.json"))
        if (version := about["format"]) != FORMAT_VERSION:
            fix = f"Upgrade respell: this release reads packs of format {FORMAT_VERSION}."
            raise RespellError(f"this pack has format {version}", path=path, fix=fix)
        sources = tuple((credit, licence) for credit, licence in about["sources"])
        return About(about["language"], about["period"], sources, about["key"])


def shipped_packs() -> dict[str, Path]:
    """Return the packs that come with respell, by language."""
    return {path.stem: path for path in sorted(SHIPPED.glob("*.pack"))}


def measured_accuracy() -> dict[str, str]:
    """Return what the `default` protocol measured for each language that has a test corpus."""
    _, *rows = (line.rstrip("\n").split("\t") for line in read_lines(SHIPPED / "accuracy.tsv"))
    return {language: f"{accuracy}% on {name}" for language, _, accuracy, name in rows}


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.file_size > _LARGEST_MEMBER for member in archive.infolist()):
                raise ValueError("no pack is this large")
            yield archive
    except _DAMAGE:
        fix = "Give a file that `respell pack` wrote, or build it again."
        raise RespellError("this is no pack, or it is damaged", path=path, fix=fix) from None
    except OSError as error:
        fix = "Name a file that `respell pack` wrote. respell's own packs need only --lang."
        raise RespellError(f"cannot read it: {error.strerror}", path=path, fix=fix) from None


def _by_frequency(in_text: Longs) -> Longs:
    """Return the sentence boundary's number, then those of the words from the commonest down."""
    return np.append(len(in_text), np.argsort(-in_text, kind="stable"))


def _planes(column: Any) -> bytes:
    return np.asarray(column).astype("<i4").view(np.uint8).reshape(-1, 4).T.tobytes()


def _json(value: Mapping[str, object] | list[Any]) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _front_coded(words: list[str]) -> str:
    """Write for each word how many letters of the one before it drops, and those that it adds."""
    lines, before = [], ""
    for word in words:
        shared = min(len(before), len(word))
        while before[:shared] != word[:shared]:
            shared -= 1
        lines.append(chr(ord("0") + len(before) - shared) + word[shared:])
        before = word
    return "\n".join(lines)


def _front_decoded(text: str) -> list[str]:
    words, word = [], ""
    for line in filter(None, text.split("\n")):
        word = word[: len(word) + ord("0") - ord(line[0])] + line[1:]
        words.append(word)
    return words
