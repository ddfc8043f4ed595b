"""The trained adaptive model."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from respell.arrays import Bools, starts_of
from respell.models.adaptive.cache import Cache
from respell.models.adaptive.caution import Caution, CautionCaches, Changes
from respell.models.adaptive.em import NoisyChannel
from respell.models.adaptive.lexicon import Frequencies
from respell.models.adaptive.ranker import Network, Ranker
from respell.models.adaptive.ranking import Ranking, TextRanker
from respell.models.adaptive.segmentation import Lattice, Phrases, resegment
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.adaptive.splits_and_merges import SegmentationLabels, SpanReader
from respell.models.adaptive.storage import read_folder, read_prepared, write_folder, write_prepared
from respell.models.adaptive.text import Alphabet
from respell.models.adaptive.truecasing import (
    Capitals,
    CaseCaches,
    CaseHabits,
    Truecaser,
    weigh_sources,
)
from respell.models.base import Alternative, Prediction
from respell.models.predictions import Predictions
from respell.search.count_table import joined
from respell.search.strings import keys_of, pack
from respell.text.casing import lower
from respell.text.letters import plain_letters
from respell.text.table import Flag, TokenTable

_BATCH_TOKENS = 64_000


class Conventions(NamedTuple):
    """What `read` knows of spaces and capitals, beyond the noisy channel."""

    segmentation: SegmentationLabels
    capitals: Capitals
    habits: CaseHabits

    @classmethod
    def plain(cls) -> "Conventions":
        """Return those that need no data: the lexicon decides on spaces, and the source on case."""
        return cls(
            SegmentationLabels.empty(), Capitals.empty(), CaseHabits(*weigh_sources([]), {}, {})
        )


class AdaptiveModel:
    """Normalizes tokens of any case; numbers and punctuation are copied."""

    def __init__(
        self,
        language: str,
        alphabet: Alphabet,
        channel: NoisyChannel,
        ranker: Ranker,
        fixed: Mapping[str, tuple[str, float]],
        settings: AdaptiveSettings,
    ) -> None:
        self.language = language
        self.threads = 1
        """How many threads may search for the candidates of new words."""
        self.alphabet, self._conventions = alphabet, Conventions.plain()
        self._caution: Caution | None = None
        self.settings, self._channel, self._ranker = settings, channel, ranker
        self._fixed = {word: Prediction(*entry) for word, entry in fixed.items()}
        self._phrases = Phrases(self._fixed, language)
        self._make_caches()

    def _make_caches(self) -> None:
        self._frequencies = Frequencies(self._channel.generator.lexicon)
        parts = self.language, self.alphabet, self._channel, self._ranker, self.settings
        self._text_ranker, self._fixed_tokens = TextRanker(*parts), Cache[Bools](_BATCH_TOKENS)
        self.conventions, self.caution = self._conventions, self._caution

    @property
    def conventions(self) -> Conventions:
        """What is known of spaces and capitals. New ones void what was worked out with the old."""
        return self._conventions

    @conventions.setter
    def conventions(self, conventions: Conventions) -> None:
        self._conventions, self._case_caches = conventions, CaseCaches()
        parts = self.alphabet, self._channel, self._text_ranker.finder
        self._spans = SpanReader(
            *parts, conventions.segmentation, conventions.capitals, self.settings
        )

    @property
    def caution(self) -> Caution | None:
        """A model with a language pack takes a second look at its changes."""
        return self._caution

    @caution.setter
    def caution(self, caution: Caution | None) -> None:
        self._caution, self.caution_caches = caution, CautionCaches()

    def __copy__(self) -> "AdaptiveModel":
        model = object.__new__(type(self))
        vars(model).update(vars(self))  # With the caches, which a pickle leaves behind.
        return model

    def __getstate__(self) -> dict[str, Any]:
        caches = (
            "_frequencies",
            "_text_ranker",
            "_fixed_tokens",
            "_spans",
            "_case_caches",
            "caution_caches",
        )
        return {name: value for name, value in vars(self).items() if name not in caches}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: _writable(value) for name, value in state.items()})
        self._make_caches()

    def normalize(self, sentences: Sequence[Sequence[str]]) -> list[list[Prediction]]:
        """Return a lower-case form for each token. A sentence's result depends on no other."""
        table = TokenTable.of(sentences)
        return table.by_sentence(list(self.normalize_table(table)))

    def normalize_table(self, table: TokenTable) -> Predictions:
        """Do what `normalize` does, on columns."""
        return _in_batches(lambda batch: self._one_to_one(batch, self.rank(batch))[0], table)

    def read(
        self, sentences: Sequence[Sequence[str]], joinable: Sequence[Sequence[bool]]
    ) -> list[list[Prediction]]:
        """Like `normalize`, but in the final case, and with words split and merged in context.

        `joinable` tells for each token whether it may be merged with the one before. The first
        token of a merge gets the whole word, and the others an empty one. An alternative stands
        for the same tokens as its word.
        """
        table = TokenTable.of(sentences, joinable)
        return table.by_sentence(list(self._read_table(table)))

    def read_table(self, table: TokenTable) -> Predictions:
        """Do what `read` does, on columns, and with the caution of a pack."""
        if self.caution is None:
            return self._read_table(table)
        return self.caution.read(self, table, self._read_table)

    def learn_age(self, table: TokenTable) -> None:
        """Let the caution of a pack expect sentences that are as old as these."""
        if self.caution is not None:
            self.caution = self.caution.after(self, table, self._read_table)

    def changes(self, table: TokenTable) -> tuple[Changes, Predictions]:
        """Return what the caution of a pack learns from."""
        assert self.caution is not None
        return self.caution.changes(self, table, self._read_table)

    def _read_table(self, table: TokenTable) -> Predictions:
        # Unlike ſ, the round r has no decomposition to fall back on.
        if "ꝛ" not in self.alphabet.characters and "ꝛ" in "".join(table.strings):
            table = table.respelled(lambda token: token.replace("ꝛ", "r"))
        return _in_batches(self._read_batch, table)

    @property
    def channel(self) -> NoisyChannel:
        """All that the model knows but its ranker and its conventions."""
        return self._channel

    def _as_seen(self, token: str) -> str:
        return lower(plain_letters(token, self.language) if self.caution else token, self.language)

    def frequency(self, word: str) -> float:
        """Return the share of modern running words that are `word` in any case; 0 if unknown."""
        symbols = self.alphabet.encode(self._as_seen(word))
        return self._frequencies.of(symbols) if symbols else 0.0

    def has_label(self, token: str, word: str) -> bool:
        """Tell whether a label gave `word` for `token`, in whatever case."""
        return bool(self.have_labels([token], [word])[0])

    def have_labels(self, tokens: Sequence[str], words: Sequence[str]) -> Bools:
        """Do what `has_label` does, for many tokens."""
        olds, news = list(map(self._as_seen, tokens)), [lower(x, self.language) for x in words]
        keys = (keys_of(pack([self.alphabet.encode(x) or b"" for x in xs])) for xs in (olds, news))
        found = self._channel.labels.pairs.of(joined(*keys)) > 0
        for number, old in enumerate(olds):
            if old in self._fixed:
                found[number] = self._fixed[old].word == news[number]
        return found

    def has_entry(self, text: str) -> bool:
        """Tell whether `text` has one form wherever it stands, as in a dictionary."""
        entry = self._fixed.get(self._as_seen(text))
        return entry is not None and entry.confidence == 1

    @property
    def truecaser(self) -> Truecaser:
        """What gives predictions their final case."""
        _, capitals, habits = self.conventions
        lexicon = self._channel.generator.lexicon
        known = lexicon, capitals, habits, self.has_entry
        return Truecaser(
            self.language, self.alphabet, *known, self.settings.case, self._case_caches
        )

    def rank(self, tokens: TokenTable) -> Ranking | None:
        """Rank the candidates of a batch's words, if it has any."""
        return self._text_ranker.rank(tokens, self.threads)

    def propose(self, ranking: Ranking, is_free: Bools, joinable: Bools) -> Lattice:
        """Lay out the ways to merge and split. The flags are for all the batch's tokens."""
        is_free, follows = is_free[ranking.places], ranking.follows_a_word()
        joinable = joinable[ranking.places] & follows & is_free & np.roll(is_free, 1)
        tokens, settings = ranking.shortlist(), self.settings.segmentation
        proposed = self._spans.propose(tokens, is_free, joinable, self.threads)
        return Lattice(self._channel.bigram, tokens, ranking.text.starts, proposed, settings)

    def _one_to_one(self, tokens: TokenTable, ranking: Ranking | None) -> tuple[Predictions, Bools]:
        """Return each token's prediction, and whether it is free of a fixed label."""
        is_fixed = self._fixed_tokens.of_texts(tokens, self._find_fixed)
        fixed = {
            n: self._fixed[lower(tokens.strings[n], self.language)]
            for n in np.flatnonzero(is_fixed).tolist()
        }
        strings, confidences = list(tokens.strings), np.ones(len(tokens.strings))
        is_free = np.ones(len(strings), np.bool_)
        for number, (word, confidence, _) in fixed.items():
            strings[number], confidences[number], is_free[number] = word, confidence, False
        is_free, confidences = is_free[tokens.types], confidences[tokens.types]
        if ranking is None:
            return Predictions(strings, tokens.types, confidences), is_free

        ranked, words = (
            self._text_ranker.predictions(ranking),
            np.flatnonzero(is_free[ranking.places]),
        )
        forms, word_at = tokens.types.copy(), np.full(len(tokens), -1)
        places = ranking.places[words]
        forms[places], word_at[places] = len(strings) + ranked.forms[words], words
        confidences[places] = ranked.confidences[words]

        def alternatives(token: int) -> tuple[Alternative, ...]:
            return () if word_at[token] < 0 else ranked.alternatives(word_at[token])

        return Predictions([*strings, *ranked.strings], forms, confidences, alternatives), is_free

    def _find_fixed(self, tokens: Sequence[str]) -> Bools:
        return np.array([lower(token, self.language) in self._fixed for token in tokens], np.bool_)

    def _read_batch(self, tokens: TokenTable) -> Predictions:
        ranking = self.rank(tokens)
        predictions, is_free = self._one_to_one(tokens, ranking)
        gaps, phrases = tokens.has(Flag.JOINABLE) & ~tokens.opens_sentence(), {}
        for start, fixed in self._phrases.find(tokens, gaps):
            phrases.update(dict(enumerate(fixed, start)))
        predictions, is_free[list(phrases)] = predictions.replaced(phrases), False
        if ranking:
            weighed, settings = (
                self.propose(ranking, is_free, gaps).weigh(),
                self.settings.segmentation,
            )
            predictions = resegment(predictions, ranking.places, self.alphabet, weighed, settings)
        return self.truecaser.truecase(tokens, predictions)

    def save(self, folder: Path, *, prepared: bool = False) -> None:
        """Write the model as a folder of JSON and arrays. Prepared, it is for a cache."""
        description = {
            "language": self.language,
            "alphabet": self.alphabet.characters,
            "settings": self.settings.model_dump(mode="json"),
            "features": self._ranker.features,
            "fixed": {word: fixed[:2] for word, fixed in self._fixed.items()},
            "case_habits": self.conventions.habits._asdict(),
            "caution": self.caution.describe() if self.caution else None,
        }
        segmentation, capitals, _ = self.conventions
        trees: dict[str, Any] = {"channel": self._channel, "ranker": self._ranker.network}
        trees |= {"segmentation": segmentation, "capitals": capitals}
        (write_prepared if prepared else write_folder)(folder, description, trees)

    @classmethod
    def load(cls, folder: Path, *, prepared: bool = False) -> "AdaptiveModel":
        """Read a saved model."""
        stored = (read_prepared if prepared else read_folder)(folder)
        description = stored.description
        model = cls(
            description["language"],
            Alphabet(description["alphabet"]),
            stored.tree(NoisyChannel, "channel"),
            Ranker(tuple(description["features"]), stored.tree(Network, "ranker")),
            description["fixed"],
            AdaptiveSettings(**description["settings"]),
        )
        if caution := description.get("caution"):
            model.caution = Caution.of(caution)
        if "case_habits" in description:  # Format 1 has no conventions.
            model.conventions = Conventions(
                stored.tree(SegmentationLabels, "segmentation"),
                stored.tree(Capitals, "capitals"),
                CaseHabits(**description["case_habits"]),
            )
        return model


def _writable(value: Any) -> Any:
    """Copy the arrays that joblib or Dask made read-only: to a kernel they are another type."""
    if isinstance(value, np.ndarray):
        return np.require(value, requirements=["WRITEABLE", "ALIGNED", "ENSUREARRAY"])
    return value._make(map(_writable, value)) if hasattr(value, "_make") else value


def _in_batches(read: Callable[[TokenTable], Predictions], table: TokenTable) -> Predictions:
    """Read whole sentences, a bounded number of tokens at a time."""
    if not len(table):
        return Predictions.of([])
    bounds, count = table.sentence_starts, ceil(len(table) / _BATCH_TOKENS)
    if count == 1:
        return read(table)
    cuts = np.unique(bounds[np.searchsorted(bounds, np.arange(count + 1) * len(table) // count)])
    parts = []
    for start, end in pairwise(cuts.tolist()):
        own = bounds[np.searchsorted(bounds, start) : np.searchsorted(bounds, end, "right")] - start
        columns = table.types[start:end], own, table.flags[start:end], table.starts[start:end]
        batch = TokenTable(table.strings, *columns)
        parts.append(read(batch.without_unused_types()))
    firsts, offsets = cuts.tolist(), starts_of([len(part.strings) for part in parts])

    def alternatives(token: int) -> tuple[Alternative, ...]:
        part = bisect_right(firsts, token) - 1
        return parts[part].alternatives(token - firsts[part])

    return Predictions(
        [string for part in parts for string in part.strings],
        np.concatenate([part.forms + first for part, first in zip(parts, offsets, strict=False)]),
        np.concatenate([part.confidences for part in parts]),
        alternatives,
    )
