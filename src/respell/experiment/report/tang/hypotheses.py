"""The evidence on the four hypotheses of the paper's section 3.1."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from respell.experiment.report.cells import (
    NOT_RUN,
    SIGNIFICANCE,
    cell,
    number,
    p_value,
    significance_mark,
)
from respell.experiment.report.layout import Line, Table
from respell.experiment.report.results import Results
from respell.experiment.report.runs import Run
from respell.experiment.report.tang.paper import label, printed, table_notes
from respell.experiment.report.tang.runs import (
    BPE_NOTE,
    BPE_SOFT,
    PUBLISHED_BPE_NOTE,
    REFERENCE,
    run_of,
)
from respell.models.nmt.settings import CELLS

_SMALL_GAP = 1.0
"""In points. The paper names no bound; it calls a gap of 0.86 small, and one of 1.77 clear."""


def _is_close(difference: float, significant: bool) -> str:
    if abs(difference) < _SMALL_GAP:
        return "yes"
    return "no" if significant else "unclear"


def _is_better(difference: float, significant: bool) -> str:
    if not significant:
        return "unclear"
    return "yes" if difference > 0 else "no"


class Hypothesis(NamedTuple):
    """A claim about pairs of models, and how one comparison is judged."""

    claim: str
    pairs: Sequence[tuple[str, str]]
    verdict: Callable[[float, bool], str]


HYPOTHESES = {
    1: Hypothesis(
        "vanilla RNNs are close to GRUs and LSTMs",
        [(f"{a}-rnn", f"{a}-{gated}") for a in ("noatt", "att") for gated in ("gru", "lstm")],
        _is_close,
    ),
    2: Hypothesis(
        "models without attention are close to those with it",
        [(f"noatt-{kind}", f"att-{kind}") for kind in CELLS],
        _is_close,
    ),
    3: Hypothesis(
        "the Transformer is better than soft attention",
        [("transformer", f"att-{kind}") for kind in CELLS],
        _is_better,
    ),
    4: Hypothesis("subwords are better than characters", [(BPE_SOFT, REFERENCE)], _is_better),
}
_RULES: dict[Callable[[float, bool], str], str] = {
    _is_close: f"borne out: yes if the gap is under {_SMALL_GAP:g} point, a bound of ours; no if "
    f"it is not, with p < {SIGNIFICANCE}.",
    _is_better: f"borne out: yes for a gain and no for a loss, each with p < {SIGNIFICANCE}.",
}
_TEST = (
    "p: the exact two-sided McNemar test on tokens, uncorrected. It compares two trained models, "
    "and does not cover the variation between seeds."
)
_HEADER = (
    *("corpus", "n", "first", "second", "borne out"),
    *("first (%)", "second (%)", "difference", "p", "published difference"),
)


def evidence(which: int, results: Results) -> Table:
    """Show each comparison that bears on a hypothesis, on each corpus and at each size."""
    hypothesis = HYPOTHESES[which]
    pairs = [
        (first, second)
        for n in results.sizes
        for one, other in hypothesis.pairs
        if (first := run_of(results, one, n)) and (second := run_of(results, other, n))
    ]
    groups = [
        [
            _line(results, hypothesis, corpus, first, second)
            for first, second in pairs
            if corpus in first.outcomes and corpus in second.outcomes
        ]
        for corpus in results.corpora
    ]
    has_bpe = any(BPE_SOFT in pair for pair in hypothesis.pairs)
    remarks = table_notes(
        results,
        [_RULES[hypothesis.verdict], _TEST, *([BPE_NOTE] if has_bpe else [])],
        on_paper=[PUBLISHED_BPE_NOTE] if has_bpe else [],
    )
    title = f"Hypothesis {which} of Tang et al.: {hypothesis.claim}"
    return Table(title, _HEADER, groups, remarks, text_columns=5)


def _line(results: Results, hypothesis: Hypothesis, corpus: str, first: Run, second: Run) -> Line:
    runs = first, second
    names = [(run.outcomes[corpus] or run).system for run in runs]
    accuracies = [cell(run.accuracies(), corpus) for run in runs]
    theirs = [printed(results, f"{run.system} accuracy", run.n) for run in runs]
    published = theirs[0][corpus] - theirs[1][corpus] if all(corpus in t for t in theirs) else None
    one, other = first.correct(corpus), second.correct(corpus)
    verdict, test = NOT_RUN, ["", ""]
    if one is not None and other is not None:
        difference = 100 * (int(one.sum()) - int(other.sum())) / len(one)
        verdict = hypothesis.verdict(difference, bool(significance_mark(one, other, "↑↓")))
        test = [number(difference, "+.2f"), p_value(one, other)]
    return [label(corpus), first.n, *names, verdict, *accuracies, *test, number(published, "+.2f")]
