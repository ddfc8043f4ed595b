"""Steps that build the language packs, and learn when a model with one should refuse a change.

That network learns from dev sets with an open licence, and from modern text that no pack has
counted. No feature names a word or a letter, so the same weights serve every language.
"""

import hashlib
import random
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from respell.documents.pairs import Pair, historical_side, read_pairs, write_pairs
from respell.errors import RespellError
from respell.experiment.catalog import Catalog
from respell.experiment.config import CHANGE_WEIGHTS, ChangeWeights
from respell.experiment.sheets import PackSource, PublicSource, read_sheet
from respell.experiment.step import IMPLIED, Step
from respell.experiment.steps.data import PrepareRawCorpus
from respell.experiment.steps.public import (
    CheckOverlap,
    FetchSource,
    ListWordForms,
    WriteText,
    plan_public,
)
from respell.files import atomic_write, read_lines
from respell.languages.pack import BUILD, About, BuildSettings
from respell.models.adaptive.settings import RankerSettings
from respell.modern.archive import load_archive, save_archive
from respell.text.tokens import Tokenizer, elided_parts, is_spelled, plain_form

COLLECTION = "public"
_RULES = Path(__file__).parents[2] / "languages" / "spellings"
# The Folio abbreviates its speakers, and an edition's `ROMEO` is no spelling of `Rom`.
_SPEAKER = re.compile(rb"^ {2,4}(?:\d\. ?)?[A-Z][a-z]*\.", re.MULTILINE)

if TYPE_CHECKING:
    from respell.models.adaptive.model import AdaptiveModel
    from respell.models.adaptive.ranker import Examples

HELD_OUT = "held-out"
"""The collection of modern text that stays out of the packs."""

_FORMAT = "changes 1"
_Sentences = Sequence[Sequence[Pair]]


@dataclass(frozen=True)
class CollectPairs(Step):
    """Write the sentences of a source of old text with their modern forms."""

    method = "pairs"
    product_name = "pairs.tsv"
    language: str
    sources: tuple[FetchSource, ...]
    """An old edition and a modern one to align, or one source of CoNLL-U Plus."""
    forms: ListWordForms | None
    """For labels in a spelling that a later reform has changed."""

    @property
    def current_text(self) -> tuple[WriteText, ...]:
        """What `forms` tells today's spellings by."""
        return self.forms.today if self.forms else ()

    def run(self) -> None:
        """Write a table of pairs."""
        if self.forms is None:
            self._align()
            return
        speller = self.forms.speller()
        sentences = [s for _, content in self.sources[0].files() for s in _orthcorr(content)]
        today = {form: speller.today(form.lower()) for _, form in set(chain(*sentences))}
        write_pairs(self.product, ([Pair(old, today[new]) for old, new in s] for s in sentences))

    def _align(self) -> None:
        from respell import align

        with tempfile.TemporaryDirectory() as folder:
            old, modern = Path(folder, "old.txt"), Path(folder, "modern.txt")
            for path, source in zip((old, modern), self.sources, strict=True):
                text = b"\n\n".join(content for _, content in source.files())
                path.write_bytes(_SPEAKER.sub(b"", text))
            align(old, modern, output=self.product, lang=self.language)


def _orthcorr(content: bytes) -> Iterator[list[Pair]]:
    """Read CoNLL-U Plus whose column OrthCorr has the modern form, or `_` for an unchanged one."""
    header, _, body = content.decode().replace("\r\n", "\n").partition("\n")
    columns = header.partition("=")[2].split()
    form, modern = columns.index("FORM"), columns.index("OrthCorr")
    for block in body.split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n") if "\t" in line]
        yield [Pair(row[form], row[form if row[modern] == "_" else modern]) for row in rows]


@dataclass(frozen=True)
class BuildPack(Step):
    """Count a language's modern text and its old spellings."""

    method = "pack"
    product_name = "language.pack"
    language: str
    texts: tuple[WriteText, ...]
    forms: ListWordForms
    overlap: tuple[CheckOverlap, ...]
    corpora: tuple[PrepareRawCorpus, ...]
    pairs: tuple[CollectPairs, ...]
    endings: tuple[str | None, ...]
    """For each corpus, then for each other source of pairs."""
    rules: str
    """A checksum of the package's rules for the language and for the scripts."""
    period: str
    credits: tuple[tuple[str, str], ...]
    settings: BuildSettings = field(default=BUILD, metadata=IMPLIED)

    def run(self) -> None:
        """Write the pack. Of a corpus it reads the training part alone."""
        from respell.api.packs import count_pack
        from respell.languages.built_in import word_forms
        from respell.languages.spellings import Labelled, own_rules

        by_people = [corpus.load("train") for corpus in self.corpora]
        by_people += [read_pairs(step.product) for step in self.pairs if step.forms is None]
        by_program = [read_pairs(step.product) for step in self.pairs if step.forms is not None]
        labelled = map(Labelled, [*by_people, *by_program], self.endings)
        outdated = set(word_forms(self.language)).difference(read_lines(self.forms.product))
        with tempfile.TemporaryDirectory() as folder:
            # Archaic words in today's spelling are all but missing from modern text.
            editions = Path(folder, "editions.txt")
            lines = (" ".join(new for _, new in pairs) + "\n" for pairs in chain(*by_people))
            editions.write_text("".join(lines), encoding="utf-8")
            modern = [text.product for text in self.texts] + [editions] * bool(by_people)
            about = About(self.language, self.period, self.credits, self.key)
            rules = own_rules(self.language)
            pack = count_pack(about, modern, list(labelled), rules, outdated, self.settings)
        pack.save(self.product)


def pack_languages() -> list[str]:
    """Return the languages that the sheet has a pack for."""
    return list(dict.fromkeys(row.language for row in read_sheet(PackSource)))


def plan_pack(catalog: Catalog, language: str, *, without: str | None = None) -> BuildPack:
    """Return the step that builds a language's pack, if asked without one corpus."""
    rows = [row for row in read_sheet(PackSource) if row.language == language]
    public = [
        row
        for row in read_sheet(PublicSource)
        # A pack holds our own counts, and no one's list.
        if (row.collection, row.language) == (COLLECTION, language) and row.format != "frequencies"
    ]
    if not rows or not public:
        fix = f"Add a row for it here, and its modern text to {PublicSource.sheet}."
        raise RespellError(f"there is no pack for {language}", path=PackSource.sheet, fix=fix)
    rows = [row for row in rows if (row.format, row.name) != ("corpus", without)]
    texts, (forms,) = plan_public(language, public)
    assert isinstance(forms, ListWordForms)
    named = [row for row in rows if row.format == "corpus"]
    others = [row for kind in ("old-edition", "orthcorr") for row in rows if row.format == kind]
    corpora = [catalog.corpora[row.name] for row in named]
    credited = [(row.credit, row.licence) for row in public]
    credited += [(row.credit, row.licence) for row in corpora]
    credited += [(row.credit, row.licence) for row in others]
    scored = [
        name
        for name in dict.fromkeys(cell.corpus for cell in catalog.study.under("default").cells())
        if catalog.corpora[name].language == language
    ]
    return BuildPack(
        language,
        language,
        texts,
        forms,
        tuple(CheckOverlap(name, texts, catalog.corpus(name)) for name in scored),
        tuple(catalog.raw_corpus(row.name, "all") for row in named),
        tuple(_plan_pairs(row, rows, forms) for row in others),
        tuple(row.endings for row in (*named, *others)),
        _checksum_of_rules(language),
        f"{min(row.first_year for row in rows)} to {max(row.last_year for row in rows)}",
        tuple(dict.fromkeys(credited)),
        catalog.study.packs,
    )


def _plan_pairs(row: PackSource, rows: Sequence[PackSource], forms: ListWordForms) -> CollectPairs:
    label = f"{row.language}-{row.name}"
    editions = [one for one in rows if (one.name, one.format) == (row.name, "modern-edition")]
    if row.format == "old-edition" and len(editions) != 1:
        fix = "Give it one row with the format modern-edition and the same name."
        raise RespellError(f"{label} has no counterpart", path=PackSource.sheet, fix=fix)
    sources = tuple(
        FetchSource(label, one.repository or "", one.commit, (*one.paths.split(),), one.sha256)
        for one in (row, *editions)
    )
    return CollectPairs(label, row.language, sources, None if editions else forms)


def _checksum_of_rules(language: str) -> str:
    paths = (_RULES / f"{name}.tsv" for name in (language, "latin", "cyrillic"))
    lines = chain.from_iterable(read_lines(path) for path in paths if path.exists())
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


@dataclass(frozen=True)
class DescribeChanges(Step):
    """Describe the changes that a pack proposes for a text, as it comes and once it has read it."""

    method = "changes"
    product_name = "examples.npz"
    pack: BuildPack
    corpus: PrepareRawCorpus | None
    text: WriteText | None
    """In place of a corpus: modern text, of which the second half is left for measuring."""
    weights: ChangeWeights = field(default=CHANGE_WEIGHTS, metadata=IMPLIED)
    tokens: int = 9000
    still_old: float = 0.1
    """A corpus is also read with only this share of its old spellings left."""

    def run(self) -> None:
        """Write the features of each change, and whether it is right."""
        from respell.api.packs import ready
        from respell.models.adaptive.packs import train_on
        from respell.models.adaptive.ranker import combine
        from respell.models.base import TrainingData

        known, parts = ready(self.pack.language, self.pack.product), []
        for sentences in self._texts():
            trained = train_on(known, TrainingData(unlabelled=historical_side(sentences)))
            parts += [_examples(model, sentences, self.weights) for model in (known, trained)]
        arrays = combine(parts)._asdict()
        arrays["weights"] *= 1.0 if self.corpus else self.weights.modern
        save_archive(self.product, _FORMAT, {"names": arrays.pop("names")}, arrays)

    def _texts(self) -> Iterator[_Sentences]:
        from respell.models.adaptive.training import thinned

        language = self.pack.language
        if self.text is not None:
            tokens = map(Tokenizer(language).tokens, halves(self.text)[0])
            yield [[Pair(*[plain_form(x.text)] * 2) for x in sentence] for sentence in tokens]
        if self.corpus is not None:
            dev = thinned(self.corpus.load("dev"), self.tokens)
            sentences = [list(_as_running_text(pairs, language)) for pairs in dev]
            yield sentences
            rng = random.Random(0)
            kept = {pair for pair in sorted(set(chain(*dev))) if rng.random() < self.still_old}
            modernized = ([x if x in kept else Pair(x.modern, x.modern) for x in s] for s in dev)
            yield [list(_as_running_text(pairs, language)) for pairs in modernized]


def halves(text: WriteText) -> tuple[list[str], list[str]]:
    """Return the lines of a held-out text that are learned from, and those that are measured on."""
    lines = list(chain.from_iterable(text.documents()))
    return lines[: len(lines) // 2], lines[len(lines) // 2 :]


def _as_running_text(pairs: Iterable[Pair], language: str) -> Iterator[Pair]:
    """Cut a corpus's tokens as the tokenizer would. All but the first of a merge get no form."""
    for pair in pairs:
        old, new = map(plain_form, pair)
        olds, news = (elided_parts(side, language) for side in (old, new))
        if len(olds) == len(news) > 1:
            yield from map(Pair, olds, news)
        elif old.count(" ") == new.count(" "):
            yield from map(Pair, old.split(), new.split())
        else:
            yield from (Pair(token, "" if n else new) for n, token in enumerate(old.split()))


def _examples(model: "AdaptiveModel", sentences: _Sentences, by: ChangeWeights) -> "Examples":
    from respell.models.adaptive.ranker import Examples
    from respell.text.table import Flag, TokenTable

    table = TokenTable.of(historical_side(sentences))
    is_word = table.where(is_spelled)
    table = table.with_flag(Flag.JOINABLE, is_word & np.roll(is_word, 1) & ~table.opens_sentence())
    changes, proposed = model.changes(table)
    gold = [pair.modern.lower() for pair in chain(*sentences)]
    old, new = (
        [word.lower().replace("ſ", "s") for word in words]
        for words in (table.texts(), proposed.words())
    )
    spans = list(map(slice, changes.places.tolist(), changes.ends.tolist()))
    right = np.array([new[span] == gold[span] for span in spans], np.bool_)
    harms = np.array([old[span] == gold[span] for span in spans], np.bool_)
    types = table.types[changes.places]
    weights = np.bincount(types)[types] ** -by.damping * np.where(right | harms, 1, by.miss)
    values = np.stack(list(changes.features.values()), axis=1, dtype=np.float32)
    kept = np.flatnonzero(~changes.is_respaced)
    starts = np.arange(len(kept) + 1)
    return Examples(tuple(changes.features), values[kept], starts, right[kept], weights[kept])


@dataclass(frozen=True)
class LearnCaution(Step):
    """Fit the network to the changes in all the texts."""

    method = "caution"
    product_name = "caution.json"
    runs: tuple[DescribeChanges, ...]
    settings: RankerSettings

    def run(self) -> None:
        """Write the weights, marked with this step's key."""
        from respell.models.adaptive.ranker import Examples, combine, learn_ranker

        stored = (load_archive(run.product, _FORMAT) for run in self.runs)
        examples = combine([Examples(tuple(head["names"]), **arrays) for head, arrays in stored])
        learn_ranker(examples, self.settings).save(self.product, self.key)


def held_out_texts() -> dict[str, WriteText]:
    """Return the modern text that no pack has counted, by language."""
    rows = [row for row in read_sheet(PublicSource) if row.collection == HELD_OUT]
    return {row.language: plan_public(row.language, [row])[0][0] for row in rows}


def plan_caution(catalog: Catalog) -> LearnCaution:
    """Return the step that learns the weights which the package ships."""
    runs, weights = [], catalog.study.change_weights
    for name in (row.name for row in read_sheet(PackSource) if row.format == "corpus"):
        language, corpus = catalog.corpora[name].language, catalog.raw_corpus(name, "all")
        packs = (plan_pack(catalog, language, without=one) for one in (None, name))
        for pack in {pack.key: pack for pack in packs}.values():
            runs.append(DescribeChanges(f"{language}-{name}", pack, corpus, None, weights))
    for language, text in held_out_texts().items():
        runs.append(DescribeChanges(text.label, plan_pack(catalog, language), None, text, weights))
    return LearnCaution("all", tuple(runs), RankerSettings(units=24, steps=6000, decay=1e-3))


def plan_shipped(catalog: Catalog) -> dict[str, list[Step]]:
    """Return the steps of the `packs` that the package ships, and that of their `caution`."""
    packs: list[Step] = [plan_pack(catalog, language) for language in pack_languages()]
    return {"packs": packs, "caution": [plan_caution(catalog)]}


def ship(catalog: Catalog, package: Path) -> Iterator[Path]:
    """Copy those steps' products into the package's source, and yield where each went."""
    steps = plan_shipped(catalog)
    places = [(one, package / f"languages/packs/{one.label}.pack") for one in steps["packs"]]
    places += [(one, package / "models/adaptive/caution.json") for one in steps["caution"]]
    for step, place in places:
        with atomic_write(place, binary=True) as file:
            file.write(step.product.read_bytes())
        yield place
