"""What one system gains over another, as evidence on the claims of the paper's section 6."""

from collections.abc import Iterator, Sequence
from statistics import StatisticsError, correlation
from typing import NamedTuple

from respell.experiment.report import notes
from respell.experiment.report.cells import (
    Values,
    cell,
    mean,
    number,
    significance_mark,
    with_mean,
)
from respell.experiment.report.layout import Line, Marked, Table
from respell.experiment.report.makarov.ambiguity import DEFINITION, figure_1_sizes, selections
from respell.experiment.report.makarov.corpora import coverage
from respell.experiment.report.makarov.runs import (
    CSMTISER,
    both,
    counted_sizes,
    counterpart,
    source_notes,
)
from respell.experiment.report.results import Results
from respell.experiment.report.runs import AUTHORS, PUBLISHED, Run, Selection

_WITH_AND_WITHOUT_CONTEXT = (
    ("rnn+direct+rerank", "direct"),
    ("rnn+direct+rerank", CSMTISER),
    ("hmm+direct+rerank", CSMTISER),
    ("adaptive", CSMTISER),
)
_CANDIDATES = {"hmm": 150, "rnn": 50}
"""How many searched candidates each base model has in the paper."""
_FEWEST_TO_CORRELATE = 3
_GAINS = [
    f"A figure is the gain in word accuracy, in points. ↑ ↓: {notes.MCNEMAR}.",
    "fewer errors: the mean gain, in percent of the mean error rate of the system compared with.",
]


class Comparison(NamedTuple):
    """A run, and the one that it should improve on."""

    run: Run
    baseline: Run

    @property
    def names(self) -> list[str]:
        """The first cells of its line."""
        return [self.run.n, self.run.system, self.baseline.system, self.run.source]

    def gains(self, among: Selection | None = None) -> Values:
        """Return the difference in accuracy on each corpus that both are meant for."""
        after, before = self.run.accuracies(among), self.baseline.accuracies(among)
        pairs = {corpus: (after[corpus], before[corpus]) for corpus in after if corpus in before}
        return {
            corpus: None if new is None or old is None else new - old
            for corpus, (new, old) in pairs.items()
        }

    def cells(self, corpora: Sequence[str], among: Selection | None = None) -> Line:
        """Return each gain with its significance, the mean gain, and the reduction in errors."""
        gains = self.gains(among)
        cells = [Marked(cell(gains, c, "+.2f"), marks=self._mark(c, among)) for c in corpora]
        gain, before = mean(gains, corpora), mean(self.baseline.accuracies(among), corpora)
        fewer = None
        if gain is not None and before is not None and before < 100:
            fewer = 100 * gain / (100 - before)
        return [*cells, number(gain, "+.2f"), number(fewer, ".1f")]

    def _mark(self, corpus: str, among: Selection | None) -> str:
        after, before = self.run.correct(corpus, among), self.baseline.correct(corpus, among)
        return "" if after is None or before is None else significance_mark(after, before, "↑↓")


def context(results: Results) -> Table:
    """Split the gains of contextual systems over those without context by ambiguity."""
    blocks = [
        list(_comparisons(results, [n], system, baseline))
        for system, baseline in _WITH_AND_WITHOUT_CONTEXT
        for n in figure_1_sizes(results)
    ]
    groups = [
        [
            [*comparison.names, kind, *comparison.cells(results.corpora, among)]
            for comparison in block
            for kind, among in selections(results).items()
        ]
        for block in blocks
    ]
    remarks = [DEFINITION, "direct and csmt give a word the same form in every sentence."]
    title = "Does context help most on ambiguous tokens?"
    return _table(results, title, blocks, groups, remarks, words=["tokens"])


def reranking(results: Results) -> Table:
    """Show what the sentence reranker adds to each base model."""
    sizes = counted_sizes(results)
    blocks = [list(_comparisons(results, sizes, f"{base}+rerank", base)) for base in _CANDIDATES]
    groups = [[[*one.names, *one.cells(results.corpora)] for one in block] for block in blocks]
    return _table(results, "Does reranking help?", blocks, groups, [])


def direct_candidates(results: Results) -> Table:
    """Show what the direct model's candidates add, under the coverage of those they replace."""
    blocks, groups, corpora = [], [], results.corpora
    for base, size in _CANDIDATES.items():
        by_source: dict[str, list[Comparison]] = {}
        systems = (f"{base}+direct+rerank", f"{base}+rerank")
        for comparison in _comparisons(results, counted_sizes(results), *systems):
            by_source.setdefault(comparison.run.source, []).append(comparison)
        for source, block in by_source.items():
            covered = coverage(results, block[0].run.modern, size)
            if source == AUTHORS:
                covered = results.published(f"coverage at {size}")
            start = ["", f"C@{size}", "", PUBLISHED if source == AUTHORS else source]
            group: list[Line] = [[*start, *with_mean(covered, corpora, ".1f"), "", ""]]
            for one in block:
                r = _correlation(covered, one.gains(), corpora)
                group.append([*one.names, *one.cells(corpora), number(r, "+.2f")])
            blocks.append(block)
            groups.append(group)
    remarks = [
        "C@k: the percentage of training tokens whose gold form is among k searched candidates.",
        "r: Pearson's correlation of gain and coverage over the corpora. The claim is that it is "
        "negative.",
        *([notes.PUBLISHED] if results.released else []),
    ]
    title = "Do direct candidates help where coverage is poor?"
    return _table(results, title, blocks, groups, remarks, numbers=["r"])


def _comparisons(
    results: Results, sizes: Sequence[str], system: str, baseline: str
) -> Iterator[Comparison]:
    for n in sizes:
        for run in both(results, n, system):
            if other := counterpart(results, run, n, baseline):
                yield Comparison(run, other)


def _correlation(first: Values, second: Values, corpora: Sequence[str]) -> float | None:
    x, y = ([v for v in map(side.get, corpora) if v is not None] for side in (first, second))
    if not len(x) == len(y) == len(corpora) >= _FEWEST_TO_CORRELATE:
        return None
    try:
        return correlation(x, y)
    except StatisticsError:  # One side is constant.
        return None


def _table(
    results: Results,
    title: str,
    blocks: Sequence[Sequence[Comparison]],
    groups: Sequence[Sequence[Line]],
    remarks: Sequence[str],
    words: Sequence[str] = (),
    numbers: Sequence[str] = (),
) -> Table:
    """Lay out comparisons, with any further columns of words before the gains or numbers after."""
    start = ["n", "system", "compared with", "source", *words]
    header = [*start, *results.corpora, "mean", "fewer errors", *numbers]
    sources = source_notes(run for block in blocks for comparison in block for run in comparison)
    all_notes = [notes.PROTOCOL, *_GAINS, *remarks, *sources]
    return Table(title, header, groups, all_notes, text_columns=len(start))
