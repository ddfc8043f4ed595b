"""Table 6: supervision by a dictionary of the most frequent words, and its worth in tokens."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from respell.experiment.report import notes
from respell.experiment.report.cells import Values, cell, number
from respell.experiment.report.layout import Table
from respell.experiment.report.makarov.runs import counted_sizes, counterpart, theirs
from respell.experiment.report.results import Results
from respell.experiment.report.runs import PUBLISHED, ours
from respell.experiment.systems.registry import SYSTEMS

_DICTIONARY = (
    "Test sets. A dictionary gives each of the most frequent historical words (types) its most "
    "frequent modern form, and comes with a dev sample of 500 tokens. n labelled tokens come "
    "with n + 500, and at most 2,000."
)
_THEIRS = (
    "published: dictionary results as printed by Makarov & Clematide (2020), beside our scoring "
    "of the predictions that they released for n tokens. They used Wikipedia."
)


class Supervised(NamedTuple):
    """A system with a dictionary, and the same system with labelled tokens."""

    types: int
    system: str
    source: str
    modern: str | None
    accuracies: Values
    by_tokens: Mapping[int, Values]


def table_6(results: Results) -> Table:
    """Show each dictionary beside the n that is nearest to twice its size."""
    entries = list(_entries(results))
    corpora = [name for name in results.corpora if any(name in one.accuracies for one in entries)]
    groups: dict[int, list[list[str]]] = {}
    for entry in entries:
        n = min(
            (n for n in entry.by_tokens if n), key=lambda n: abs(n - 2 * entry.types), default=0
        )
        tokens = entry.by_tokens[n] if n else {}
        line = [str(entry.types), entry.system, entry.source]
        line += [cell(entry.accuracies, corpus) for corpus in corpora]
        line.append(str(n or ""))
        line += [cell(tokens, corpus) if corpus in entry.accuracies else "" for corpus in corpora]
        groups.setdefault(entry.types, []).append(line)
    header = ["types", "system", "source", *corpora, "n", *(f"{c} at n" for c in corpora)]
    nearest = "n: the number of labelled tokens in the grid that is nearest to twice the types."
    title = "Table 6 of Makarov & Clematide: word accuracy with a dictionary (%)"
    return Table(title, header, list(groups.values()), _notes(entries, nearest), text_columns=3)


def worth_in_tokens(results: Results) -> Table:
    """Place each dictionary on its system's learning curve."""
    entries, sizes = list(_entries(results)), list(map(int, counted_sizes(results)))
    groups: dict[tuple[int, str], list[list[str]]] = {}
    for entry in entries:
        for corpus in entry.accuracies:
            line = [str(entry.types), corpus, entry.system, entry.source]
            line.append(cell(entry.accuracies, corpus))
            line += [cell(entry.by_tokens.get(n, {}), corpus) for n in sizes]
            groups.setdefault((entry.types, corpus), []).append(line + _worth(entry, corpus))
    header = ["types", "corpus", "system", "source", "dictionary", *(f"n = {n}" for n in sizes)]
    worth = (
        "Figures are word accuracy (%). worth: the n at which straight lines between the sizes "
        "first reach the dictionary's accuracy. Each point is one run, so this is rough where "
        "the curve is flat."
    )
    return Table(
        "Is a dictionary worth twice its size in tokens?",
        [*header, "worth", "per type"],
        [groups[place] for place in sorted(groups)],
        _notes(entries, worth),
        text_columns=4,
    )


def tokens_to_reach(accuracy: float, curve: Mapping[int, float]) -> float | None:
    """Return the first n at which the interpolated curve is as accurate, if it ever is."""
    points = sorted(curve.items())
    if points[0][1] >= accuracy:
        return points[0][0]
    for (fewer, lower), (more, higher) in pairwise(points):
        if higher >= accuracy:
            return fewer + (more - fewer) * (accuracy - lower) / (higher - lower)
    return None


def _entries(results: Results) -> Iterator[Supervised]:
    sizes = counted_sizes(results)
    for size in (n for n in results.sizes if n not in results.token_sizes):
        types = int(size.removeprefix("dict"))
        for system in SYSTEMS:
            for run in ours(results, size, system):
                others = filter(None, (counterpart(results, run, n, system) for n in sizes))
                curve = {int(other.n): other.accuracies() for other in others}
                yield Supervised(types, system, run.source, run.modern, run.accuracies(), curve)
            if printed := results.published(f"{system} at {size}"):
                curve = {int(n): r.accuracies() for n in sizes for r in theirs(results, n, system)}
                yield Supervised(types, system, PUBLISHED, None, printed, curve)


def _worth(entry: Supervised, corpus: str) -> list[str]:
    """Return the worth in tokens and in tokens per type, once the whole curve has been run."""
    accuracy = entry.accuracies[corpus]
    planned = {n: values[corpus] for n, values in entry.by_tokens.items() if corpus in values}
    curve = {n: value for n, value in planned.items() if value is not None}
    if accuracy is None or not curve or len(curve) < len(planned):
        return ["", ""]
    tokens, bound = tokens_to_reach(accuracy, curve), ""
    if tokens is None:
        tokens, bound = max(curve), "> "
    elif tokens > 0 and accuracy < curve[min(curve)]:
        bound = "< "
    return [bound + number(round(tokens, -1), ".0f"), bound + number(tokens / entry.types, ".1f")]


def _notes(entries: list[Supervised], own: str) -> list[str]:
    published = [_THEIRS] if any(entry.source == PUBLISHED for entry in entries) else []
    return [_DICTIONARY, own, *published, *notes.modern_corpora(entry.modern for entry in entries)]
