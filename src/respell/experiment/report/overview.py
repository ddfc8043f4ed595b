"""The tables that sum a study up, and those of one measure for every system."""

from functools import partial

from pandas import DataFrame

from respell.experiment.report import frames
from respell.experiment.report.frames import MEAN, numbers, select, shown, spread, stack, tabulate
from respell.experiment.report.layout import Table
from respell.experiment.report.results import (
    CSMTISER,
    LINE,
    OURS,
    PUBLISHED,
    SUPERVISED,
    Builders,
    Results,
    modern_notes,
    size_order,
)
from respell.experiment.systems.registry import BEST_RELEASED

PROTOCOL = "Test sets, lower-cased and without punctuation. n is the number of labelled tokens."
THEIRS = (
    "authors': predictions that Makarov & Clematide (2020) released, scored here. They used "
    "Wikipedia, and their own labelled samples."
)
PRINTED = "published: as printed by Makarov & Clematide (2020)."
BEST_PUBLISHED = "best published, picked per corpus"
TOOLS = {CSMTISER: "cSMTiser (authors' run)", "norma": "Norma (authors' run)"}
PAPERS_BEST = "hmm+direct+rerank"
"""Of the released systems, it has the highest mean at every n."""
_BEST = (
    "best published: the best of the authors' released predictions; for n = all, the best "
    "supervised result of Bollmann (2019), as they print it."
)
_RERUN = (
    f"The paper's best system is {PAPERS_BEST}: its released predictions have the highest mean at "
    "every n. reruns: our implementations of all the released systems, with our labelled samples "
    "and our modern corpus. Both picks per corpus are made on the test set."
)
_FREEM = "FreEMnorm's measure"
_MEASURES = {
    "cer": "Character error rate: all edits over all gold characters (%)",
    "seen": "Accuracy on words that had a label (%)",
    "unseen": "Accuracy on words without a label (%)",
    "calibration": "Expected calibration error over ten bins (%)",
    "cpu_seconds": "CPU seconds, without shared steps",
}


def learning_curves(results: Results) -> DataFrame:
    """Return our runs, the best published and the established tools, labelled and with means."""
    best = select(results.rivals, against=BEST_RELEASED), select(results.runs, system=SUPERVISED)
    tools = select(results.theirs, system=TOOLS)
    points = stack(
        results.ours.dropna(subset="accuracy"),
        stack(*best).assign(label=BEST_PUBLISHED, origin=PUBLISHED, system="", against=""),
        tools.assign(label=tools.system.map(TOOLS)),
    )
    keys = ["label", "origin", "system", "against", "n"]
    return frames.with_mean(points[points.n.isin(results.token_sizes)], keys, results.corpora)


def summary(results: Results) -> Table:
    """Show each learning curve's mean over the corpora."""
    curves, reruns = learning_curves(results), _reruns(results)
    means = stack(select(curves, origin=OURS), reruns, curves[curves.origin != OURS])
    means = select(means, corpus=MEAN)
    lines = spread(means, means.accuracy, ["label"], results.token_sizes, "n").dropna(how="all")
    notes = [THEIRS, _BEST] if len(results.theirs) else []
    notes += [_RERUN] if reruns.accuracy.count() else []
    return tabulate(
        f"Mean word accuracy over {', '.join(results.corpora)} (%)",
        lines.apply(numbers).add_prefix("n = ").rename_axis("system"),
        [PROTOCOL, *notes, *modern_notes(results.ours.modern)],
    )


def _reruns(results: Results) -> DataFrame:
    """Return our runs of the released systems, which tell better text from a better model."""
    runs = select(results.planned, origin=OURS, against=results.theirs.system.unique())
    runs = frames.without_variants(runs)
    papers = select(runs, system=PAPERS_BEST).assign(label="the paper's best system, our run")
    picked = frames.best(runs, "accuracy", ["n", "modern", "corpus"])
    picked = picked.merge(papers[["n", "modern", "corpus"]])
    both = stack(papers, picked.assign(label="best of our reruns, picked per corpus"))
    labels = both.label + " (" + both.modern + ")"
    return frames.with_mean(both.assign(label=labels), ["label", "n"], results.corpora)


def against_authors(results: Results) -> Table:
    """Test each of our cells against its released counterpart."""
    ours = results.ours.dropna(subset="accuracy")
    pairs = frames.paired(ours, results.rivals, ["n", "against", "corpus"])
    lines = pairs.groupby(LINE, sort=False)
    means = lines[["accuracy", "accuracy_rival", "gain"]].mean()
    means = means.assign(corpus="mean of " + lines.size().astype(str), system_rival="")
    rows = stack(pairs, means[lines.size() > 1].reset_index())
    rows = rows.assign(against=rows.system_rival).set_index([*LINE, "corpus", "against"])
    columns = {"ours": numbers(rows.accuracy), "authors'": numbers(rows.accuracy_rival)}
    columns |= {"difference": numbers(rows.gain, "+.2f"), "p": frames.p_values(rows.p)}
    notes = [PROTOCOL, THEIRS, "p: the exact two-sided McNemar test on tokens."]
    notes += ["mean: over the corpora listed above it.", *modern_notes(results.ours.modern)]
    return tabulate("Word accuracy beside the authors' (%)", DataFrame(columns), notes, LINE)


def modern_text(results: Results) -> Table:
    """Show the size of each prepared modern corpus, and how well it predicts the dev gold."""
    lines = [
        [
            *(record.corpus, record.modern or ""),
            *(f"{count:,}" for count in (record.tokens, record.types, record.overlapping_lines)),
            *(f"{record.perplexity[order]:.0f}" for order in (2, 3)),
        ]
        for record in results.coverage
    ]
    header = ["corpus", "modern", "tokens", "types", "lines dropped"]
    header += ["bigram perplexity", "trigram perplexity"]
    notes = [
        "A modern line is dropped if it shares eight words in a row with the dev or test gold.",
        "Perplexity is of the modern side of the dev set.",
        *modern_notes(record.modern for record in results.coverage),
    ]
    return Table("Modern text", header, [lines], notes, text_columns=2)


def accuracy(results: Results) -> Table:
    """Show every cell of the grid, and all that the authors released for its sizes."""
    runs = stack(results.ours, results.theirs, select(results.runs, system=SUPERVISED))
    runs = _credited(select(runs, n=results.sizes))
    lines = frames.by_corpus(runs, LINE, results.corpora, "accuracy")
    notes = _notes(results, *([THEIRS, PRINTED] if len(results.theirs) else []))
    return tabulate("Word accuracy (%)", lines, notes, ["n"])


def measure(column: str, results: Results) -> Table:
    """Show another measure, for the systems that have it."""
    runs = results.ours[results.ours.groupby(LINE)[column].transform("count") > 0]
    lines = frames.by_corpus(runs, LINE, results.corpora, column)
    return tabulate(_MEASURES[column], lines, _notes(results), ["n"])


def seeds(results: Results) -> Table:
    """Show the spread of the cells that were run with several seeds."""
    runs = frames.with_mean(results.cells, [*LINE, "seed"], results.corpora)
    places = runs[~runs.corpus.isin(results.other_corpora)].groupby([*LINE, "corpus"], sort=False)
    rows = places.accuracy.agg(["mean", "std", "count"]).query("count > 1").reset_index()
    cells = numbers(rows["mean"]) + " ± " + numbers(rows["std"])
    cells += " (" + numbers(rows["count"], "d") + ")"
    note = "Mean ± standard deviation (number of seeds). A seed also draws the labelled sample."
    lines = spread(rows, cells, LINE, [*results.corpora, MEAN])
    return tabulate("Word accuracy over seeds (%)", lines, _notes(results, note))


def other_corpora(results: Results) -> Table:
    """Show the corpora that enter no mean, and FreEMnorm's own measure where there is one."""
    runs = results.others
    runs = _credited(select(runs, n=sorted(set(runs.n), key=size_order)))
    lines = spread(runs, shown(runs), LINE, results.other_corpora)
    freem = sorted(set(runs.corpus[runs.freem.notna()]))
    lines = lines.join(spread(runs, shown(runs, "freem"), LINE, freem).add_suffix(f", {_FREEM}"))
    notes = [PROTOCOL if results.protocol != "tang" else "Test sets, with case and punctuation."]
    notes += [f"{corpus}: {results.sheet[corpus].name}." for corpus in results.other_corpora]
    if freem:
        notes.append(
            f"{_FREEM}: the symmetrised word accuracy of Bawden et al. (2022), on whole sentences "
            "with their case and punctuation."
        )
    printed = select(
        results.facts, measure=(SUPERVISED, "best freem"), corpus=results.other_corpora
    )
    notes += [f"published, {row.corpus}: {row.cited}." for row in printed.itertuples()]
    notes += modern_notes(runs.modern)
    return tabulate("Word accuracy on the other corpora (%)", lines, notes, ["n"])


def _credited(runs: DataFrame) -> DataFrame:
    """Say whose a system is, unless it is ours."""
    credited = runs.system + " (" + runs.origin + ")"
    return runs.assign(system=runs.system.where(runs.origin == OURS, credited))


def _notes(results: Results, *own: str) -> list[str]:
    return [PROTOCOL, results.mean_note, *own, *modern_notes(results.ours.modern)]


TABLES: Builders = {
    "summary": summary,
    "against-authors": against_authors,
    "modern-text": modern_text,
    "accuracy": accuracy,
    **{column.replace("_", "-"): partial(measure, column) for column in _MEASURES},
    "seeds": seeds,
    "other-corpora": other_corpora,
}
