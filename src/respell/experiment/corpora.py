"""Historical corpora: their makers' formats, their rows in the sheet, and their segments.

The four open corpora keep `&`, which is to become `and` or `et`. In en-kjv, nl and pl, as in the
benchmark, old words that make one modern word are one token, so the gold tells where to merge.

en-kjv is 14 whole books, which `workflow/corpus-files.tsv` lists. To keep cells cheap, train has at
most 150,000 tokens, and dev and test 15,000 to 25,000 each. Every part has narrative, poetry or
wisdom, prophecy and an epistle, and no book retells one of another part. The editors' changes, such
as `ye` for `you`, stay in the gold. The test set loses 20 words that have no counterpart.

fr has the corpus's own parts. `lors que` for `lorsque` is two tokens that stay as they are, so
token accuracy does not see the missing merge. The test set has 332 such runs, and 15 tokens with no
counterpart, which are labelled as themselves.

nl is tested on the three texts that its authors test on. Of the other two, the longer is train, and
shares its author, Nescio, with a part of the test set. The corpus's makers had already respelled
some words of Multatuli and Nescio on the old side.

pl has the corpus's own parts, into which its makers shuffled the sentences.
"""

import html
import json
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

import regex
from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from respell.documents.pairs import Pair, read_pairs
from respell.errors import RespellError
from respell.experiment.sheets import Checksum, SheetRow, Source, read_sheet
from respell.files import read_lines
from respell.text import benchmark
from respell.text.alignment import Side, align_words, comparable
from respell.text.benchmark import lower, zero_digits
from respell.text.folding import round_letters
from respell.text.tokens import is_word
from respell.text.typography import corresponding_position, set_like

Format = Literal["pairs", "freem", "verses", "alpino", "translit"]
Sentences = Iterator[list[Pair]]

_LETTERS = r"[\p{L}\p{M}\p{Nd}&]+"
# As in the modern text, which Moses tokenizes: a hyphen joins, and `l'` is a word.
_FRENCH_TOKEN = regex.compile(rf"{_LETTERS}(?:-{_LETTERS})*'?|\S")
_ENGLISH_TOKEN = regex.compile(rf"{_LETTERS}(?:['-]{_LETTERS})*'?|\S")
_SHORTEST_REPEAT = 4
_ALPINO_ITEM = re.compile(
    r"\[ @phantom (?P<phantom>\S+) \]"
    # OpenBoek has an @alt whose bracket is not closed.
    r"|\[ @alt (?P<modern>\S+) (?P<old>[^\s\]]+)(?: \])?"
    r"|\[ @mwu_alt (?P<merged>\S+) (?P<words>[^][]+) \]"
    r"|\[ @mwu (?P<unit>[^][]+) \]"
    r"|(?P<unknown>\[ @\S*)"
    r"|\S+"
)

Part = Literal["train", "dev", "test"]
PARTS: tuple[Part, ...] = ("train", "dev", "test")
Segments = list[list[Pair]]
_LineOfPart = Annotated[str, StringConstraints(pattern=r"^(train|dev|test):\d+$")]
_SPACED = BeforeValidator(lambda cell: cell.split() if isinstance(cell, str) else cell)

_SEGMENT_ENDS = frozenset(".!?;:")
LONGEST_SEGMENTS = 100, 50


def is_scored(token: str) -> bool:
    """Tell whether a token of these corpora is kept: a word of the benchmark, or `&`."""
    return token == "&" or benchmark.is_word(token)


def read_freem_sentences(paths: Iterable[Path]) -> list[Pair]:
    """Read `old<TAB>modern` sentences, with quotes and spaces as Bawden et al. set them."""
    return [
        Pair(*map(_plain_typography, sentence))
        for path in paths
        for block in read_pairs(path)
        for sentence in block
        if all(map(str.strip, sentence))
    ]


def read_freem(paths: Sequence[Path], held_out: Sequence[Path] = ()) -> Sentences:
    """Read FreEMnorm, whose tokens depend on the old sentence alone.

    As Bawden et al. do, leave out a sentence of four words or more that `held_out` has too.
    """
    repeats = {
        side
        for sentence in read_freem_sentences(held_out)
        for side in sentence
        if len(side.split()) >= _SHORTEST_REPEAT
    }
    for sentence in read_freem_sentences(paths):
        if repeats.isdisjoint(sentence):
            yield list(_label_each_token(sentence))


def put_back(sentences: Iterable[str], words: Iterable[str]) -> list[str]:
    """Write a lower-case form for each scored token into FreEMnorm's old sentences.

    Case, spaces, punctuation and numbers are those of the old sentence.
    """
    remaining = iter(words)

    def modern(token: regex.Match[str]) -> str:
        old: str = token[0]
        word = next(remaining) if is_scored(old) else old
        return old if any(map(str.isdigit, old)) else set_like(word, old, "fr")

    return [_FRENCH_TOKEN.sub(modern, sentence) for sentence in sentences]


def read_verses(paths: Sequence[Path]) -> Sentences:
    """Align books of the Bible verse by verse. Each old book is followed by its modern edition."""
    if len(paths) % 2:
        fix = "List each old book, and after it the same book in modern spelling."
        raise RespellError("a book has no counterpart", path=paths[-1], fix=fix)
    for old_path, modern_path in zip(paths[::2], paths[1::2], strict=True):
        old, modern = _verses(old_path), _verses(modern_path)
        if unmatched := old.keys() ^ modern.keys():
            chapter, verse = min(unmatched)
            cause = f"only one of this and {modern_path} has verse {chapter}:{verse}"
            raise RespellError(cause, path=old_path, fix="Give two editions of the same book.")
        for number, text in old.items():
            links = _links(Pair(text, modern[number]), _ENGLISH_TOKEN, ampersand="and")
            yield [Pair(_spanned(tokens), form) for tokens, form in links if form]


def read_alpino(paths: Sequence[Path]) -> Sentences:
    """Read `id|tokens` with the brackets of the Alpino parser, as OpenBoek has them.

    A `@phantom` is a modern word that is part of an old one: of the next if that is respelled,
    as in `op te merken` for `optemerken`, and else of the one before.
    """
    for path in paths:
        for number, line in enumerate(read_lines(path), 1):
            try:
                yield _alpino_pairs(line) if line.strip() else []
            except ValueError as error:
                fix = "A line is `id|tokens`, with @alt, @mwu, @mwu_alt and @phantom in brackets."
                raise RespellError(str(error), path=path, line=number, fix=fix) from None


def read_translit(paths: Sequence[Path]) -> Sentences:
    """Read CoNLL-U whose FORM is modern, with the old spelling as `Translit=` under MISC.

    A multiword token counts, and not the words that it is analysed into. Nor do empty nodes.
    Words that were written as one, such as `niemasz` for `nie masz`, are one token.
    """
    for path in paths:
        sentence: list[Pair] = []
        covered, abuts = 0, False
        for number, line in enumerate([*read_lines(path), ""], 1):
            if not line.strip():
                yield sentence
                sentence, covered, abuts = [], 0, False
            elif not line.startswith("#") and not re.match(r"\d+\.", line):
                row = re.fullmatch(r"(?:\d+-)?(\d+)\t([^\t]+)(?:\t[^\t]*){7}\t([^\t]*)\s*", line)
                old = row and re.search(r"(?:^|\|)Translit=([^|]+)", row[3])
                if not row or not old:
                    fix = "A token has an ID, ten columns, and Translit= in the last."
                    raise RespellError("this is no token", path=path, line=number, fix=fix)
                if int(row[1]) <= covered:
                    continue
                pair = Pair(old[1].strip(), row[2])
                if abuts and (sentence[-1].historical[-1] + pair.historical[:1]).isalpha():
                    first = sentence.pop()
                    pair = Pair(first.historical + pair.historical, f"{first.modern} {pair.modern}")
                sentence.append(pair)
                covered, abuts = int(row[1]), "SpaceAfter=No" in row[3]


class Reader(NamedTuple):
    """How a format is read."""

    read: Callable[[Sequence[Path], Sequence[Path]], Sentences]
    """Takes the files of a part, and the test files unless that is the part."""
    version: int
    """Keys cover it. Raise it when a change alters the pairs, or the sentences put back."""


READERS: dict[Format, Reader] = {
    "freem": Reader(read_freem, 1),
    "verses": Reader(lambda paths, _: read_verses(paths), 1),
    "alpino": Reader(lambda paths, _: read_alpino(paths), 1),
    "translit": Reader(lambda paths, _: read_translit(paths), 1),
}


def _plain_typography(sentence: str) -> str:
    sentence = re.sub("[‘’']+", "'", re.sub('[«»“”"]+', '"', sentence))
    return re.sub(" +", " ", sentence).strip(" ")


def _links(
    sentence: Pair, token: regex.Pattern[str], ampersand: str
) -> Iterator[tuple[list[regex.Match[str]], str]]:
    """Yield all old tokens, alone or in runs that are one modern word, with their modern text.

    Punctuation stands for itself, and a word that the modern side lacks has no text. However
    unlike two words in the same place are, they are a pair: a filter would remove the hard ones.
    """
    old, modern = (list(token.finditer(side)) for side in sentence)
    old_words, modern_words = (
        [one for one in side if "&" in one[0] or is_word(one[0])] for side in (old, modern)
    )
    done = 0
    for step in align_words(_side(old_words, ampersand), _side(modern_words, ampersand)):
        if step.old:
            first, last = (old.index(old_words[at], done) for at in (step.old[0], step.old[-1]))
            yield from (([mark], mark[0]) for mark in old[done:first])
            form = _spanned([modern_words[at] for at in step.modern]) if step.modern else ""
            yield old[first : last + 1], form
            done = last + 1
    yield from (([mark], mark[0]) for mark in old[done:])


def _side(words: Sequence[regex.Match[str]], ampersand: str) -> Side:
    forms = [comparable(word[0].replace("&", ampersand).replace("-", "")) for word in words]
    gaps = (first.string[first.end() : second.start()] for first, second in pairwise(words))
    return Side(forms, [False, *(gap.strip() in ("", "-") for gap in gaps)])


def _spanned(tokens: Sequence[regex.Match[str]]) -> str:
    return " ".join(tokens[0].string[tokens[0].start() : tokens[-1].end()].split())


def _label_each_token(sentence: Pair) -> Iterator[Pair]:
    """Give each old token its own piece of the modern sentence, or itself if there is none."""
    for tokens, form in _links(sentence, _FRENCH_TOKEN, ampersand="et"):
        whole = round_letters("".join(token[0] for token in tokens))
        ends = accumulate(len(token[0]) for token in tokens[:-1])
        cuts = [0, *(corresponding_position(end, whole, form) for end in ends), len(form)]
        for token, (start, end) in zip(tokens, pairwise(cuts), strict=True):
            # `a-t'` and `il` make `a-t-il`, but a space stays between `dit` and `il`.
            piece = form[start:end] if token[0].endswith("'") else form[start:end].rstrip("-")
            yield Pair(token[0], piece if is_scored(token[0]) and is_scored(piece) else token[0])


def _verses(path: Path) -> dict[tuple[int, int], str]:
    try:
        return {
            (int(chapter["chapter"]), int(verse["verse"])): _plain_typography(
                html.unescape(verse["text"])
            )
            for chapter in json.loads("\n".join(read_lines(path)))["chapters"]
            for verse in chapter["verses"]
        }
    except (KeyError, TypeError, ValueError):
        fix = "A book is JSON: `chapters`, each with `chapter` and `verses` of `verse` and `text`."
        raise RespellError("this is no book of verses", path=path, fix=fix) from None


def _alpino_pairs(line: str) -> list[Pair]:
    _, bar, text = " ".join(line.split()).partition("|")
    if not bar:
        raise ValueError("the sentence has no id")
    pairs: list[Pair] = []
    phantoms: list[str] = []

    def join_the_word_before() -> None:
        if phantoms and pairs:
            pairs[-1] = Pair(pairs[-1].historical, " ".join([pairs[-1].modern, *phantoms]))
            phantoms.clear()

    for item in _ALPINO_ITEM.finditer(text):
        if item["unknown"]:
            raise ValueError(f"cannot read the bracket {text[item.start() :][:40]!r}")
        if item["phantom"]:
            phantoms.append(item["phantom"])
        elif modern := item["modern"] or item["merged"]:
            pairs.append(Pair(item["old"] or item["words"], " ".join([*phantoms, modern])))
            phantoms.clear()
        else:
            join_the_word_before()
            pairs += [Pair(word, word) for word in (item["unit"] or item[0]).split()]
    join_the_word_before()
    return pairs


class CorpusFile(SheetRow, frozen=True):
    """A file of a corpus whose parts are too many files, or too unlike, for a pattern."""

    sheet = Path("workflow/corpus-files.tsv")
    corpus: str
    part: Part
    path: str
    sha256: Checksum | None = None


class Corpus(SheetRow, frozen=True):
    """A row of the corpus sheet."""

    sheet = Path("workflow/corpora.tsv")
    corpus: str = Field(pattern=r"^[a-z][a-z0-9-]*$")
    language: str = Field(pattern=r"^[a-z]{2,3}$")
    name: str
    files: Annotated[tuple[str, ...], _SPACED] = ()
    """Paths in which `{part}` stands for train, dev or test. Several are joined in order.

    Or the path of the sheet of `CorpusFile`s, which then has them and their checksums.
    """
    segments: Literal["sentences", "punctuation"] = "sentences"
    """The file's sentences, cut every 100 tokens; or cut also at `. ! ? ; :`, and every 50."""
    skip_lines: Annotated[tuple[_LineOfPart, ...], _SPACED] = ()
    """Lines known to be malformed, as `part:number`."""
    licence: str = ""
    credit: str = ""
    sha256: Annotated[tuple[Checksum, ...], _SPACED] = ()
    """One for each training file, then each dev file, then each test file.

    Without them every job hashes the files, and keys follow their present content.
    """
    documents: str | None = None
    """A file or a folder to normalize. It, `labels` and `modern` are as for `respell train`."""
    labels: str | None = None
    modern: str | None = None
    format: Format = "pairs"
    """How the `files` are read."""

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if not self.documents and (self.labels or self.modern or not self.files):
            raise ValueError("name the `documents` to normalize, or only the labelled `files`")
        if self._is_listed and (self.sha256 or self.skip_lines):
            raise ValueError(f"a corpus in {CorpusFile.sheet} takes no sha256 or skip_lines here")
        if self.skip_lines and self.format != "pairs":
            raise ValueError("skip_lines needs the format pairs")
        if not self._is_listed and not all("{part}" in pattern for pattern in self.files):
            raise ValueError("each of the files needs {part} in place of train, dev or test")
        if len(self.sha256) not in (0, len(PARTS) * len(self.files)):
            raise ValueError(f"give {len(PARTS) * len(self.files)} checksums, or none")
        if self.skip_lines and len(self.files) > 1:
            raise ValueError("skip_lines needs a corpus with one file for each part")
        return self

    @property
    def _is_listed(self) -> bool:
        return self.files == (CorpusFile.sheet.as_posix(),)

    def sources(self, part: Part) -> list[Source]:
        """Return the files of one part."""
        if self._is_listed:
            rows = [x for x in read_sheet(CorpusFile) if (x.corpus, x.part) == (self.corpus, part)]
            if not rows:
                cause = f"no row is for the {part} set of {self.corpus}"
                raise RespellError(cause, path=CorpusFile.sheet, fix="Add one for each file.")
            return [Source(row.path, row.sha256) for row in rows]
        first = PARTS.index(part) * len(self.files)
        return [
            Source(pattern.replace("{part}", part), self.sha256[index] if self.sha256 else None)
            for index, pattern in enumerate(self.files, first)
        ]

    def skipped(self, part: Part) -> tuple[int, ...]:
        """Return the numbers of the lines to skip in one part."""
        return tuple(int(line.split(":")[1]) for line in self.skip_lines if line.startswith(part))


def read_corpora(project: Path = Path()) -> dict[str, Corpus]:
    """Read the corpus sheet."""
    corpora: dict[str, Corpus] = {}
    for row in read_sheet(Corpus, project):
        if corpora.setdefault(row.corpus, row) is not row:
            raise RespellError(f"two rows are called {row.corpus}", path=row.sheet)
    return corpora


def load_part(
    paths: Sequence[Path],
    segments: str,
    skip_lines: Container[int] = (),
    *,
    raw: bool = False,
    limits: tuple[int, int] = LONGEST_SEGMENTS,
) -> Segments:
    """Read one part, segmented and, unless `raw`, preprocessed as Makarov & Clematide did."""
    sentences = [sentence for path in paths for sentence in read_pairs(path, skip_lines)]
    return segment(sentences, segments, paths[0], raw=raw, limits=limits)


def segment(
    sentences: Segments,
    segments: str,
    origin: Path,
    *,
    raw: bool,
    limits: tuple[int, int] = LONGEST_SEGMENTS,
    is_kept: Callable[[str], bool] = benchmark.is_word,
) -> Segments:
    """Cut the sentences of `origin` into segments and, unless `raw`, preprocess them."""
    if segments == "punctuation":
        sentences = list(_split_at_punctuation(sentences))
    longest = limits[1] if segments == "punctuation" else limits[0]
    cleaned = (_complete_pairs(one) if raw else preprocess(one, is_kept) for one in sentences)
    pieces = [
        words[start : start + longest]
        for words in cleaned
        for start in range(0, len(words), longest)
    ]
    if not pieces:
        raise RespellError("there are no words in this file", path=origin)
    return pieces


def preprocess(
    sentence: Iterable[Pair], is_kept: Callable[[str], bool] = benchmark.is_word
) -> list[Pair]:
    """Drop punctuation, lower-case, and mask the digits of unchanged tokens.

    The benchmark also writes inner spaces as ÷, which changes no score. Here they stay spaces.
    """
    pairs = []
    for pair in sentence:
        if is_kept(pair.historical) and is_kept(pair.modern):
            historical, modern = lower(pair.historical), lower(pair.modern)
            if historical == modern:
                historical = modern = zero_digits(historical)
            pairs.append(Pair(historical, modern))
    return pairs


def _complete_pairs(sentence: Iterable[Pair]) -> list[Pair]:
    pairs = (Pair(pair.historical.strip(), pair.modern.strip()) for pair in sentence)
    return list(filter(all, pairs))


def _split_at_punctuation(sentences: Segments) -> Iterator[list[Pair]]:
    for sentence in sentences:
        start = 0
        for end, pair in enumerate(sentence, 1):
            if pair.modern in _SEGMENT_ENDS or end == len(sentence):
                yield sentence[start:end]
                start = end
