"""The steps that the cells of a study share."""

from dataclasses import replace

from respell.errors import RespellError
from respell.experiment import store
from respell.experiment.config import Study
from respell.experiment.corpora import read_corpora
from respell.experiment.sheets import ModernSource, PublicSource, Source, read_sheet
from respell.experiment.steps.data import (
    PrepareCorpus,
    PrepareRawCorpus,
    Split,
    plan_corpus,
    plan_retrieval,
)
from respell.experiment.steps.modern import (
    BuildBands,
    ExtractWikipedia,
    PrepareModern,
    SearchCandidates,
    TrainLstm,
    TrainNgrams,
    one_dump_a_wiki,
)
from respell.experiment.steps.public import CheckOverlap, PreparePublic, plan_public


class Catalog:
    """Names each shared step of a study by its corpus. Nothing is run."""

    def __init__(self, study: Study, collection: str | None = None) -> None:
        """Take modern text from `collection` if given, whether or not its files can be had."""
        self.study = study
        self.corpora = read_corpora()
        self._collection = collection
        self._modern_sources = read_sheet(ModernSource)
        self._public_sources = read_sheet(PublicSource)
        self.collections = sorted(
            {row.collection for row in self._modern_sources}
            | {row.collection for row in self._public_sources}
        )
        self._prepared: dict[str, PrepareCorpus] = {}
        self._modern: dict[str, PrepareModern] = {}

    def corpus(self, name: str) -> PrepareCorpus:
        """Return the step that preprocesses a corpus."""
        if name not in self._prepared:
            step = plan_corpus(self.corpora[name])
            self._prepared[name] = replace(step, limits=self.study.longest_segments)
        return self._prepared[name]

    def split(self, corpus: str, n: str, seed: int) -> Split:
        """Return the step that draws training data."""
        label, sizes = f"{corpus}/n{n}-s{seed}", self.study.dev_sample
        return Split(label, self.corpus(corpus), n, seed, dev_sample=sizes)

    def raw_corpus(self, name: str, n: str) -> PrepareRawCorpus:
        """Return the step that keeps a corpus as it is written, at `all` or at a resplit."""
        resplits = {one.n: one for one in self.study.resplits if one.corpus == name}
        source, resplit = self.corpus(name), None if n == "all" else resplits[n]
        arguments = source.arguments()
        arguments["label"] = f"{name}/n{n}"
        return PrepareRawCorpus(**arguments, resplit=resplit)

    def raw_split(self, corpus: str, n: str, seed: int) -> Split:
        """Return the step that takes all of such a corpus as training data."""
        return Split(f"{corpus}/n{n}-s{seed}", self.raw_corpus(corpus, n), "all", seed)

    def modern(self, corpus: str) -> PrepareModern:
        """Return the step that prepares modern text for a corpus."""
        if corpus not in self._modern:
            self._modern[corpus] = self._plan_modern(corpus)
        return self._modern[corpus]

    def candidates(self, corpus: str) -> SearchCandidates:
        """Return the step that searches the lexicon."""
        bands = BuildBands(corpus, self.modern(corpus), self.study.candidates.band_limits)
        return SearchCandidates(corpus, bands, self.corpus(corpus), self.study.candidates)

    def ngrams(self, corpus: str, order: int) -> TrainNgrams:
        """Return the step that trains an n-gram model."""
        return TrainNgrams(f"{corpus}/order{order}", self.modern(corpus), order)

    def word_lstm(self, corpus: str) -> TrainLstm:
        """Return the step that trains the word-level LSTM."""
        return TrainLstm(f"{corpus}/words", self.modern(corpus), self.study.word_lstm)

    def character_lstm(self, corpus: str) -> TrainLstm:
        """Return the step that trains the character-level LSTM."""
        return TrainLstm(f"{corpus}/characters", self.modern(corpus), self.study.character_lstm)

    def _plan_modern(self, corpus: str) -> PrepareModern:
        language, settings = self.corpora[corpus].language, self.study.modern
        collection, sources = self._choose_collection(language)
        listings = [source for source in sources if source.path.endswith("/SHA256SUMS")]
        arguments = (
            corpus,
            collection,
            language,
            plan_retrieval(f"modern-{language}", (s for s in sources if s not in listings)),
            tuple(
                ExtractWikipedia(language, store.pin(listing), settings.max_tokens)
                for listing in one_dump_a_wiki(listings)
            ),
            self.corpus(corpus),
            settings.max_tokens,
            settings.rare_character,
        )
        if not (rows := self._public_rows(collection, language)):
            return PrepareModern(*arguments, overlap_words=settings.overlap_words)
        texts, lists = plan_public(language, rows)
        check = CheckOverlap(corpus, texts, self.corpus(corpus))
        return PreparePublic(*arguments, texts, lists, check, overlap_words=settings.overlap_words)

    def _public_rows(self, collection: str, language: str) -> list[PublicSource]:
        rows = self._public_sources
        return [row for row in rows if (row.collection, row.language) == (collection, language)]

    def _choose_collection(self, language: str) -> tuple[str, list[Source]]:
        choices: dict[str, list[Source]] = {name: [] for name in self.study.modern.collections}
        for row in self._modern_sources:
            if row.collection in choices and row.language in (language, "*"):
                path = row.path.replace("{language}", language)
                choices[row.collection].append(Source(path, row.sha256))
        public = [name for name in choices if self._public_rows(name, language)]
        listed = [name for name, sources in choices.items() if sources or name in public]
        if not listed:
            raise RespellError(
                f"no row is for the language {language} in: {', '.join(choices)}",
                path=ModernSource.sheet,
                fix="Add a row for each file of modern text, or name another collection.",
            )
        if self._collection is not None:
            name = self._collection if self._collection in listed else listed[0]
        else:
            usable = (name for name in listed if name in public or _can_be_had(choices[name]))
            name = next(usable, listed[0])
        return name, choices[name]


def _can_be_had(sources: list[Source]) -> bool:
    """One missing file must be an error, not a silent switch to another collection."""
    own = [source for source in sources if not store.url_of(source.path)]
    return not own or any(store.find(source.path) for source in own)
