"""From a tidy frame, with a row for each figure, to the lines of a table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas import DataFrame, Series

from respell.evaluation.metrics import mcnemar
from respell.experiment.report.layout import Marked, Table

MEAN = "mean"
NOT_RUN = "not run"
"""The `status` of a cell of the grid that has no record. That of any other row is empty."""
SIGNIFICANCE = 0.05
MCNEMAR = f"p < {SIGNIFICANCE} in the exact two-sided McNemar test on tokens"
_Join = Literal["inner", "left"]


def select(rows: DataFrame, **wanted: Iterable[str]) -> DataFrame:
    """Keep the rows that have the wanted values in these columns, and sort them in that order."""
    for column, values in reversed(wanted.items()):
        order = pd.Index([values] if isinstance(values, str) else list(values))
        ranks = order.get_indexer(pd.Index(rows[column]))
        rows = rows[ranks >= 0].iloc[np.argsort(ranks[ranks >= 0], kind="stable")]
    return rows.reset_index(drop=True)


def without_variants(runs: DataFrame) -> DataFrame:
    """Leave out the runs of systems that are named `system@variant`."""
    return runs.loc[["@" not in system for system in runs.system]].reset_index(drop=True)


def stack(*frames: DataFrame) -> DataFrame:
    """Put frames one under the other."""
    return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)


def best(runs: DataFrame, measure: str, among: list[str]) -> DataFrame:
    """Pick the run of each group. Ties go to the first, and one that is not run holds them up."""
    ranked = runs.sort_values(measure, ascending=False, na_position="first", kind="stable")
    return ranked.drop_duplicates(among)


def with_mean(rows: DataFrame, keys: list[str], corpora: list[str], name: str = MEAN) -> DataFrame:
    """Add a row of means for each line. A mean is missing if any of the corpora lacks a figure."""
    lines = rows[rows.corpus.isin(corpora)].groupby(keys, sort=False)
    figures = lines[list(rows.select_dtypes(float))]
    means = figures.mean().where(figures.count() == len(corpora)).reset_index()
    return stack(rows, means.assign(corpus=name, status=""))


def paired(rows: DataFrame, rivals: DataFrame, on: list[str], how: _Join = "inner") -> DataFrame:
    """Add a rival's columns, which end in `_rival`, the `gain` in accuracy, and McNemar's `p`."""
    pairs = rows.merge(rivals, on=on, how=how, suffixes=("", "_rival"))
    tested = pairs.dropna(subset=["correct", "correct_rival"])
    tests = map(mcnemar, tested.correct, tested.correct_rival)
    return pairs.assign(
        gain=pairs.accuracy - pairs.accuracy_rival,
        p=Series([test.p for test in tests], tested.index, float),
        status=pairs.status.mask(pairs.status_rival == NOT_RUN, NOT_RUN),
    )


def significance(pairs: DataFrame, marks: str = "↑↓") -> Series:
    """Return the first mark for each significant gain, and the second for each such loss."""
    signs = Series(np.where(pairs.gain > 0, marks[0], marks[1]), pairs.index, object)
    return signs.where(pairs.p < SIGNIFICANCE, "")


def number(value: Any, style: str = ".2f") -> str:
    """Format a figure, or leave its cell blank."""
    return "" if pd.isna(value) else format(value, style)


def numbers(values: Series, style: str = ".2f") -> Series:
    """Format a column."""
    return Series([number(value, style) for value in values], values.index, object)


def p_values(values: Series) -> Series:
    """Format the results of a test."""
    return numbers(values, ".3f").mask(values < 0.001, "< 0.001")


def shown(rows: DataFrame, column: str = "accuracy", style: str = ".2f") -> Series:
    """Format a column, and say which of its figures were not run."""
    return numbers(rows[column], style).mask(rows.status == NOT_RUN, NOT_RUN)


def is_best(rows: DataFrame, among: list[str]) -> Series:
    """Tell which accuracies are the highest of their group. All that look the same are."""
    rounded = pd.to_numeric(numbers(rows.accuracy), errors="coerce")
    return rounded == rounded.groupby([rows[key] for key in among]).transform("max")


def marked(text: Series, *, bold: Series | bool = False, marks: Series | str = "") -> Series:
    """Give cells their emphasis."""
    parts = DataFrame({"text": text, "bold": bold, "marks": marks}).fillna({"marks": ""})
    return Series(map(Marked, parts.text, parts.bold, parts.marks), text.index, object)


def spread(
    rows: DataFrame, cells: Series, keys: list[str], columns: Iterable[str], across: str = "corpus"
) -> DataFrame:
    """Pivot: a line for each value of the keys, in the order in which they first appear."""
    places = rows.assign(cell=cells, line=rows.groupby(keys, sort=False).ngroup())
    lines = places.pivot(index="line", columns=across, values="cell").reindex(columns=list(columns))
    return lines.set_axis(rows.drop_duplicates(keys).set_index(keys).index)


def by_corpus(
    rows: DataFrame, keys: list[str], corpora: list[str], column: str, style: str = ".2f"
) -> DataFrame:
    """Spread one measure over the corpora and their mean."""
    rows = with_mean(rows, keys, corpora)
    return spread(rows, shown(rows, column, style), keys, [*corpora, MEAN])


def by_measure(facts: DataFrame, keys: list[str], styles: Mapping[str, str]) -> DataFrame:
    """Spread facts over some measures, each in its own format."""
    facts = facts[facts.measure.isin(list(styles))]
    cells = Series(map(number, facts.value, facts.measure.map(styles)), facts.index, object)
    return spread(facts, cells.mask(facts.status == NOT_RUN, NOT_RUN), keys, styles, "measure")


def side_by_side(first: DataFrame, second: DataFrame, heading: str) -> DataFrame:
    """Follow each column of one frame with the same column of another, if it has that."""
    columns = []
    for name in first:
        columns += [first[name], second[name].rename(heading)] if name in second else [first[name]]
    return pd.concat(columns, axis=1)


def tabulate(title: str, lines: DataFrame, notes: Sequence[str], by: Sequence[str] = ()) -> Table:
    """Lay lines out after the words of their index, in groups `by` some of its levels.

    A level called `group` is not shown.
    """
    groups = [group for _, group in lines.groupby(level=list(by), sort=False)] if by else [lines]
    words = [str(level) for level in lines.index.names if level != "group"]
    flat = (pd.concat([group.index.to_frame()[words], group], axis=1) for group in groups)
    cells = [group.astype(object).fillna("").to_numpy().tolist() for group in flat]
    return Table(title, [*words, *lines.columns], cells, notes, text_columns=len(words))
