"""Beam search over sentences of candidates, under a language model with unbounded history."""

from typing import Protocol, TypeVar

import numpy as np

from respell.arrays import Doubles, Ints, Longs
from respell.search.hypotheses import Hypotheses, Layout

State = TypeVar("State")

_SENTENCES_AT_ONCE = 512


class RecurrentModel(Protocol[State]):
    """A language model whose state holds many histories, one in each row."""

    @property
    def boundary(self) -> int:
        """The id that ends a sentence."""
        ...

    def start(self) -> State:
        """Return a state of one row: the start of a sentence."""
        ...

    def advance(self, state: State, rows: Longs, words: Ints) -> State:
        """Return a state whose row `i` is history `rows[i]` followed by `words[i]`."""
        ...

    def next_scores(self, state: State, rows: Longs, words: Ints) -> Doubles:
        """Return ln p(`words[i]` | history `rows[i]`)."""
        ...


def beam_search(
    model: RecurrentModel[State], layout: Layout, log_emissions: Doubles, weight: float, width: int
) -> Hypotheses:
    """Return each sentence's final beam. A path scores `weight` · ln p(words) + its emissions."""
    lengths = np.diff(layout.sentence_starts)
    found = Hypotheses(
        np.zeros((len(layout.token_columns), width), np.int32), np.empty((len(lengths), width))
    )
    longest_first = np.argsort(-lengths, kind="stable")
    for start in range(0, len(lengths), _SENTENCES_AT_ONCE):
        batch = longest_first[start : start + _SENTENCES_AT_ONCE]
        _search_batch(model, layout, log_emissions, weight, batch, found)
    return found


def _search_batch(
    model: RecurrentModel[State],
    layout: Layout,
    log_emissions: Doubles,
    weight: float,
    sentences: Longs,
    found: Hypotheses,
) -> None:
    """Search sentences of falling length together, so that the unfinished are always the first."""
    firsts = layout.sentence_starts[sentences]
    lengths = layout.sentence_starts[sentences + 1] - firsts
    width = found.scores.shape[1]
    scores = np.full((len(sentences), width), -np.inf)
    scores[:, 0] = 0.0
    state, rows = model.start(), np.zeros(scores.shape, np.int64)
    steps = []
    for position in range(lengths[0] + 1):
        going = int((lengths > position).sum())
        ended = rows[going:]
        ends = np.full(ended.size, model.boundary, np.int32)
        closing = model.next_scores(state, ended.ravel(), ends).reshape(ended.shape)
        scores[going : len(rows)] += weight * closing
        if going == 0:
            break

        columns = layout.token_columns[firsts[:going] + position]
        starts = layout.column_starts[columns]
        sizes = layout.column_starts[columns + 1] - starts
        offered = np.arange(sizes.max()) < sizes[:, None, None]
        possible = offered & (scores[:going, :, None] > -np.inf)
        sentence, slot, choice = np.nonzero(possible)
        candidates = starts[sentence] + choice
        prior = model.next_scores(state, rows[sentence, slot], layout.words[candidates])
        extended = np.full(possible.shape, -np.inf)
        extended[possible] = scores[sentence, slot] + weight * prior + log_emissions[candidates]

        flat = extended.reshape(going, -1)
        kept = np.argsort(-flat, axis=1, kind="stable")[:, :width]
        scores[:going] = np.take_along_axis(flat, kept, axis=1)
        parents, choices = np.divmod(np.where(scores[:going] > -np.inf, kept, 0), sizes.max())
        steps.append((parents, choices))
        histories = np.take_along_axis(rows[:going], parents, axis=1)
        words = layout.words[starts[:, None] + choices]
        state = model.advance(state, histories.ravel(), words.ravel())
        rows = np.arange(going * width).reshape(going, width)

    slots = np.argsort(-scores, axis=1, kind="stable")
    found.scores[sentences] = np.take_along_axis(scores, slots, axis=1)
    for position, (parents, choices) in reversed(list(enumerate(steps))):
        going = len(parents)
        found.choices[firsts[:going] + position] = np.take_along_axis(choices, slots[:going], 1)
        slots[:going] = np.take_along_axis(parents, slots[:going], axis=1)
