"""Steps that prepare the modern language: its text, lexicon, candidates and language models.

Words are made as the benchmark's are: by Moses's tokenizer, then the benchmark's preprocessing.

A Wikipedia dump is the folder `<wiki>/<date>/xml/bzip2/` of Wikimedia's content file exports. Its
parts are listed in `SHA256SUMS`, which appears only once the dump is complete.
"""

import bz2
import csv
import hashlib
import json
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from respell.errors import RespellError
from respell.experiment import store
from respell.experiment.config import OVERLAP_WORDS
from respell.experiment.sheets import ModernSource, Source, read_sheet
from respell.experiment.step import IMPLIED, Step
from respell.experiment.steps.data import PrepareCorpus, Retrieve
from respell.experiment.store import NotOnServerError, read_url, stream
from respell.files import atomic_write, decode, read_lines
from respell.models.noisy_channel.settings import CandidateSettings
from respell.modern.archive import checkpoints_in
from respell.modern.collection import collect, drop_overlap, drop_rare_characters, write_sentences
from respell.modern.counts import BAND_LIMITS, ModernCounts
from respell.modern.lstm_settings import LstmSettings
from respell.modern.wikipedia import read_paragraphs
from respell.text.benchmark import is_word, lower, zero_digits

_LISTED_PART = re.compile(r"([0-9a-f]{64}) [ *]([\w.-]+\.xml(?:\.bz2)?)")
_LISTING = re.compile(
    r"(?P<wiki>.+/(?P<language>[^/]+)wiki)/(?P<date>\d{4}-\d\d-\d\d)/xml/bzip2/SHA256SUMS"
)
_LINKED_DATE = re.compile(r'href="(?:[^"]*/)?(\d{4}-\d\d-\d\d)/?"')

if TYPE_CHECKING:
    from respell.models.noisy_channel.candidates import Candidates
    from respell.modern.lstm import LstmModel

_LMPLZ_MEMORY_MB = 1000
_SENTENCE_ENDS = frozenset(".!?")
# Moses splits this punctuation off any word. Most chunks look like this, and skip its fifty rules.
_LATIN_WORD = re.compile(r"""[("„“«»¿¡]*([A-Za-zÀ-ÖØ-öø-ž]+)([,;:)"“”«»!?]*)(\.?)""")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\ufeff"))


@dataclass(frozen=True)
class ExtractWikipedia(Step):
    """Take the paragraphs of a dump, downloading only as much of it as the budget needs."""

    method = "wikipedia"
    product_name = "paragraphs.txt"
    listing: Source
    """The dump's SHA256SUMS."""
    max_tokens: int

    def run(self) -> None:
        """Write a paragraph a line, until there are `max_tokens` chunks between spaces."""
        try:
            self._extract()
        except NotOnServerError as error:
            raise _offer_newest(self.listing, error) from None

    def _extract(self) -> None:
        listing = store.retrieve(self.listing)
        budget, used, text = self.max_tokens, [], hashlib.sha256()
        with atomic_write(self.product, binary=True) as file:
            for part in self._parts(listing):
                used.append(part)
                with closing(_paragraphs(part)) as paragraphs:
                    while budget > 0 and (paragraph := next(paragraphs, None)):
                        line = f"{paragraph}\n".encode()
                        file.write(line)
                        text.update(line)
                        budget -= paragraph.count(" ") + 1
                if budget <= 0:
                    break
            origin = {
                "format": 1,
                "listing": {"path": self.listing.path, "sha256": store.checksum(listing)},
                "parts": [part._asdict() | {"verified": _is_here(part)} for part in used],
                "paragraphs_sha256": text.hexdigest(),
            }
            with atomic_write(self.folder / "origin.json") as note:
                note.write(json.dumps(origin, indent=1) + "\n")

    def _parts(self, listing: Path) -> Iterator[Source]:
        """Yield the parts by the number of their first page."""
        entries = [*filter(None, map(_LISTED_PART.fullmatch, read_lines(listing)))]
        if not entries:
            fix = "If it was downloaded, delete it so that it is fetched again."
            raise RespellError("this lists no .xml or .xml.bz2 file", path=listing, fix=fix)
        entries.sort(key=lambda entry: [int(digits) for digits in re.findall(r"\d+", entry[2])])
        folder = PurePosixPath(self.listing.path).parent
        return (Source(str(folder / entry[2]), entry[1]) for entry in entries)


def _is_here(part: Source) -> bool:
    return store.find(part.path) is not None or store.download_place(part).exists()


def _paragraphs(part: Source) -> Generator[str, None, None]:
    """Yield a part's paragraphs while it downloads. A part that is read to its end is verified."""
    url, place = store.url_of(part.path), store.download_place(part)
    # Only bzip2 has checksums of its own, which vouch for the start of a file.
    if url and part.path.endswith(".bz2") and not _is_here(part):
        with store.downloading(place) as partial:
            if not place.exists():
                with closing(stream(url, partial)) as blocks:
                    xml = decode(_unpack(blocks, partial, part.sha256), partial)
                    yield from read_paragraphs(partial, xml)
                return
    yield from read_paragraphs(store.retrieve(part))


def _unpack(blocks: Iterable[bytes], partial: Path, sha256: str | None) -> Iterator[bytes]:
    """Decompress a download, and at its end give the file its final name.

    `bz2.open` would hand out the start of a bzip2 block before it has checked the block's CRC.
    """

    def refusal(cause: str) -> RespellError:
        partial.unlink()
        return RespellError(cause, path=partial, fix="The download was deleted. Try again.")

    digest, unpacker = hashlib.sha256(), bz2.BZ2Decompressor()
    for block in blocks:
        digest.update(block)
        pieces: list[bytes] = []
        waiting = block
        try:
            # Output can be left over when the input ends, and the CRC comes after it.
            while waiting or (pieces and pieces[-1] and not unpacker.eof):
                if unpacker.eof:  # A part may be several streams, one after another.
                    unpacker = bz2.BZ2Decompressor()
                pieces.append(unpacker.decompress(waiting))
                waiting = unpacker.unused_data
        except OSError:
            raise refusal("the compressed file is damaged") from None
        yield from filter(None, pieces)
    if digest.hexdigest() != sha256:
        raise refusal(f"wrong checksum: expected {sha256}, found {digest.hexdigest()}")
    partial.rename(partial.with_name(partial.name.removeprefix("partial.")))


def one_dump_a_wiki(listings: list[Source]) -> list[Source]:
    """Let a dump that has a checksum take the place of the same wiki's dumps that have none."""
    dumps = [(listing, _LISTING.fullmatch(listing.path)) for listing in listings]
    pinned = {dump["wiki"] for listing, dump in dumps if dump and listing.sha256}
    return [one for one, dump in dumps if one.sha256 or not dump or dump["wiki"] not in pinned]


def pin_newest_dump(language: str) -> Source:
    """Give a language its newest complete dump in the sheet, in each collection that has one."""
    rows, listing = read_sheet(ModernSource), None
    others, pinned = [], {}
    for row in rows:
        dump = _LISTING.fullmatch(row.path.replace("{language}", language))
        is_dump = dump and row.language in (language, "*") and store.url_of(row.path)
        if dump and is_dump:
            listing = _newest_complete(dump["wiki"])
            pinned[row.collection, dump["wiki"]] = row.model_copy(
                update={"language": language, **listing._asdict()}
            )
        if not is_dump or row.language == "*":
            others.append(row)
    if listing is None:
        fix = "Add a row for a dump's SHA256SUMS, like those that the sheet came with."
        cause = f"no row names a Wikipedia dump for the language {language}"
        raise RespellError(cause, path=ModernSource.sheet, fix=fix)
    with atomic_write(ModernSource.sheet) as file:
        sheet = csv.writer(file, delimiter="\t", lineterminator="\n")
        sheet.writerow(ModernSource.model_fields)
        for row in (*others, *pinned.values()):
            cells = list(row.model_dump().values())
            while cells[-1] is None:
                cells.pop()
            sheet.writerow(cells)
    return listing


def _newest_complete(wiki: str) -> Source:
    index = f"{store.url_of(wiki)}/"
    dates = _LINKED_DATE.findall(read_url(index).decode(errors="replace"))
    for date in sorted(set(dates), reverse=True):
        with suppress(NotOnServerError):
            listing = read_url(f"{index}{date}/xml/bzip2/SHA256SUMS")
            if _LISTED_PART.search(listing.decode(errors="replace")):
                path = f"{wiki}/{date}/xml/bzip2/SHA256SUMS"
                return Source(path, hashlib.sha256(listing).hexdigest())
    raise RespellError(f"{index} lists no complete dump", fix="Try again in a few days.")


def _offer_newest(listing: Source, error: NotOnServerError) -> RespellError:
    """Explain a missing file. Another dump gives other numbers, so it is never taken unasked."""
    dump = _LISTING.fullmatch(listing.path)
    if dump is None:
        return error
    cause = (
        f"the dump of {dump['language']}wiki from {dump['date']} is not on the server. "
        "Wikimedia removes a dump after some months."
    )
    try:
        newest = _newest_complete(dump["wiki"])
    except RespellError as other:
        fix = f"No other dump was found: {other}"
    else:
        if newest.path == listing.path:
            return error
        fix = (
            f"The newest complete dump is {newest.path}, with the checksum {newest.sha256}.\n"
            "To write both into the sheet, and so have the cells that use it computed anew:\n"
            f"  ./run python -m respell.experiment pin-wikipedia {dump['language']}"
        )
    return RespellError(cause, path=ModernSource.sheet, fix=fix)


class MosesWords(dict[str, tuple[str, ...]]):
    """A tokenizer that works on each distinct chunk between spaces once, and remembers it."""

    def __init__(self, language: str) -> None:
        from sacremoses import MosesTokenizer  # Slow, and every job imports this module.

        self._moses = MosesTokenizer(language)
        self._abbreviations = frozenset(self._moses.NONBREAKING_PREFIXES)

    def __call__(self, line: str) -> list[str]:
        """Return the words of a line, with an empty string after each sentence."""
        return list(chain.from_iterable(map(self.__getitem__, line.split())))

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        plain = _LATIN_WORD.fullmatch(chunk)
        if plain and not (plain[3] and plain[1] in self._abbreviations):
            ends = [mark for mark in plain[2] + plain[3] if mark in _SENTENCE_ENDS]
            words = (plain[1].lower(), *[""] * len(ends))
        else:
            words = self.by_moses(chunk)
        self[chunk] = words
        return words

    def by_moses(self, chunk: str) -> tuple[str, ...]:
        """Tokenize a chunk with sacremoses itself."""
        tokens = self._moses.tokenize(chunk.translate(_INVISIBLE), escape=False)
        return tuple(
            "" if token in _SENTENCE_ENDS else zero_digits(lower(token))
            for token in tokens
            if token in _SENTENCE_ENDS or is_word(token)
        )


def prepare_modern(
    paths: Sequence[Path],
    language: str,
    held_out: Iterable[Sequence[str]],
    folder: Path,
    *,
    max_tokens: int,
    rare_character: float,
    overlap_words: int,
) -> None:
    """Write `text.txt`, `counts.npz` and `report.json`. Lines that overlap `held_out` go."""
    collection = collect(paths, MosesWords(language), max_tokens)
    collection, overlapping_lines = drop_overlap(collection, held_out, overlap_words)
    collection, rare = drop_rare_characters(collection, rare_character)
    counts = ModernCounts.of(collection)
    if not counts.in_text.any():
        raise RespellError(
            f"the modern corpus for {language} has no running text: {', '.join(map(str, paths))}",
            fix="Language models need sentences. Add a text file or a Wikipedia dump.",
        )
    write_sentences(folder / "text.txt", collection)
    counts.save(folder / "counts.npz")
    report = {
        "tokens": int(counts.in_text.sum()),
        "types": len(counts.words),
        "overlapping_lines": overlapping_lines,
        "rare_characters": rare,
    }
    with atomic_write(folder / "report.json") as file:
        json.dump(report, file, ensure_ascii=False)


@dataclass(frozen=True)
class PrepareModern(Step):
    """Tokenize, filter and count the modern sources, leaving out what overlaps dev or test."""

    method = "modern"
    product_name = "counts.npz"
    collection: str
    language: str
    files: Retrieve
    dumps: tuple[ExtractWikipedia, ...]
    corpus: PrepareCorpus
    max_tokens: int
    rare_character: float
    overlap_words: int = field(default=OVERLAP_WORDS, kw_only=True, metadata=IMPLIED)

    def run(self) -> None:
        """Write the text, the counts, and a report of what was dropped."""
        held_out = [
            [word for pair in chain.from_iterable(segments) for word in pair.modern.split()]
            for segments in (self.corpus.load("dev"), self.corpus.load("test"))
        ]
        prepare_modern(
            self.paths(),
            self.language,
            held_out,
            self.folder,
            max_tokens=self.max_tokens,
            rare_character=self.rare_character,
            overlap_words=self.overlap_words,
        )

    def paths(self) -> list[Path]:
        """Return the files to read."""
        return [*self.files.paths(), *(dump.product for dump in self.dumps)]

    @property
    def text(self) -> Path:
        """The running text, a sentence a line."""
        return self.folder / "text.txt"

    def load(self) -> ModernCounts:
        """Read the counts."""
        return ModernCounts.load(self.product)


@dataclass(frozen=True)
class BuildBands(Step):
    """Build a minimal acceptor for each frequency band of the lexicon."""

    method = "bands"
    product_name = "bands.npz"
    modern: PrepareModern
    limits: tuple[int, ...] = field(default=BAND_LIMITS, metadata=IMPLIED)

    def run(self) -> None:
        """Write the acceptors as arrays."""
        from respell.modern.bands import build_bands

        build_bands(self.modern.load(), self.limits).save(self.product)


@dataclass(frozen=True)
class SearchCandidates(Step):
    """Find the candidates of the historical words of train and dev, for every n and seed."""

    method = "candidates"
    product_name = "candidates.npz"
    bands: BuildBands
    corpus: PrepareCorpus
    settings: CandidateSettings

    def run(self) -> None:
        """Write the candidate lists."""
        from respell.models.noisy_channel.candidates import Candidates
        from respell.modern.bands import Bands

        pairs = chain(*self.corpus.load("train"), *self.corpus.load("dev"))
        words = Counter(pair.historical for pair in pairs)
        Candidates.search(Bands.load(self.bands.product), words, self.settings).save(self.product)

    def load(self) -> "Candidates":
        """Read the candidate lists."""
        from respell.models.noisy_channel.candidates import Candidates
        from respell.modern.bands import Bands

        return Candidates.load(self.product, Bands.load(self.bands.product))


@dataclass(frozen=True)
class TrainNgrams(Step):
    """Estimate a KenLM model with lmplz."""

    method = "ngrams"
    product_name = "model.bin"
    modern: PrepareModern
    order: int

    def run(self) -> None:
        """Write KenLM's binary and, for a bigram model, the arrays that lattice search reads."""
        from respell.modern.arpa import build_binary, read_bigrams, train_ngram_model

        arpa = self.folder / "model.arpa"
        train_ngram_model(self.modern.text, arpa, order=self.order, memory_mb=_LMPLZ_MEMORY_MB)
        if self.order == 2:
            read_bigrams(arpa).save(self.bigram_arrays)
        build_binary(arpa, self.product)
        arpa.unlink()

    @property
    def bigram_arrays(self) -> Path:
        """The file that `WordBigrams.load` reads."""
        return self.folder / "bigram.npz"


@dataclass(frozen=True)
class TrainLstm(Step):
    """Train an LSTM language model on the running text."""

    method = "lstm"
    product_name = "model.npz"
    modern: PrepareModern
    settings: LstmSettings

    def run(self) -> None:
        """Write the model. A job that was killed goes on from its last checkpoint."""
        from respell.modern.lstm import train_lstm

        with checkpoints_in(self.folder) as checkpoints:
            lines = read_lines(self.modern.text)
            train_lstm(lines, self.settings, checkpoints=checkpoints).save(self.product)

    def load(self) -> "LstmModel":
        """Read the model."""
        from respell.modern.lstm import LstmModel

        return LstmModel.load(self.product)
