"""From numbers to the cells of a table."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from respell.arrays import Bools
from respell.evaluation.significance import mcnemar

Values = Mapping[str, float | None]
"""A figure for each corpus: None if it was not run, and no entry if there is nothing to run."""

NOT_RUN = "not run"
SIGNIFICANCE = 0.05


def number(value: float | None, style: str = ".2f") -> str:
    """Format a number, or leave the cell blank."""
    return "" if value is None else format(value, style)


def cell(values: Values, corpus: str, style: str = ".2f") -> str:
    """Format one corpus's figure."""
    if corpus in values and values[corpus] is None:
        return NOT_RUN
    return number(values.get(corpus), style)


def mean(values: Values, corpora: Sequence[str]) -> float | None:
    """Return the mean over the corpora, if none of them lacks a figure."""
    known = [value for value in map(values.get, corpora) if value is not None]
    return fmean(known) if known and len(known) == len(corpora) else None


def with_mean(values: Values, corpora: Sequence[str], style: str = ".2f") -> list[str]:
    """Return a cell for each corpus, and one for their mean."""
    cells = [cell(values, corpus, style) for corpus in corpora]
    return [*cells, number(mean(values, corpora), style)]


def p_value(first: Bools, second: Bools) -> str:
    """Format the p of McNemar's test."""
    p = mcnemar(first, second).p
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def highest(texts: Iterable[str]) -> str | None:
    """Return the highest figure of a column, so that all that look the same can be bold."""
    return max((text for text in texts if text[:1].isdigit()), key=float, default=None)


def significance_mark(first: Bools, second: Bools, marks: str) -> str:
    """Return the first of two marks for a significant win, the second for such a loss, or none."""
    test = mcnemar(first, second)
    if test.p >= SIGNIFICANCE:
        return ""
    return marks[0] if test.only_first > test.only_second else marks[1]
