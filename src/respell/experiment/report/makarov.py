"""The tables of Makarov & Clematide (2020), and the evidence on the claims of their section 6."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas import DataFrame, Series

from respell.evaluation.metrics import percent
from respell.experiment.report import frames
from respell.experiment.report.frames import (
    MCNEMAR,
    MEAN,
    NOT_RUN,
    numbers,
    select,
    shown,
    spread,
    stack,
    tabulate,
)
from respell.experiment.report.layout import Table
from respell.experiment.report.overview import PAPERS_BEST, PRINTED, PROTOCOL, THEIRS
from respell.experiment.report.results import (
    AUTHORS,
    CSMTISER,
    OURS,
    PUBLISHED,
    SUPERVISED,
    Results,
    modern_notes,
)
from respell.experiment.steps.scoring import COVERAGE_AT
from respell.experiment.systems.registry import BEST_RELEASED, SYSTEMS

_STATISTICS = {"unchanged": "I", "oracle accuracy": "NC", "entropy": "H"}
_STATISTICS |= {f"coverage at {size}": f"C@{size}" for size in COVERAGE_AT}
_ORDER = (
    *("norma", CSMTISER, "hmm", "hmm+rerank", "hmm+direct+rerank"),
    *("rnn", "rnn+rerank", "rnn+direct+rerank", "direct", BEST_RELEASED),
)
_WITH_AND_WITHOUT_CONTEXT = (
    ("rnn+direct+rerank", "direct"),
    ("rnn+direct+rerank", CSMTISER),
    ("hmm+direct+rerank", CSMTISER),
    ("adaptive", CSMTISER),
)
_CANDIDATES = {"hmm": 150, "rnn": 50}
"""How many searched candidates each base model has in the paper."""
_FEWEST_TO_CORRELATE = 3
_COMPARISON = ["n", "system", "compared with", "source"]
_ENTRY = ["types", "system", "source"]
_AMBIGUOUS = (
    "A token is ambiguous if its historical form has several modern forms in the official "
    "training set. All others count as unambiguous, those that it lacks included."
)


def table_2(results: Results) -> Table:
    """Show the size of each part of each corpus."""
    facts, styles, headings = select(results.facts, corpus=_described(results)), {}, {}
    for part in ("train", "dev", "test"):
        styles[f"{part} tokens"], headings[f"{part} tokens"] = ",.0f", part
        if (thousands := f"thousands of {part} tokens") in set(facts.measure):
            styles[thousands], headings[thousands] = ".1f", f"{PUBLISHED} {part} (k)"
    facts["name"] = [results.sheet[corpus].name for corpus in facts.corpus]
    facts["period"] = facts.corpus.map(results.published("period")).astype(object).fillna("")
    lines = frames.by_measure(facts, ["corpus", "name", "period"], styles).rename(columns=headings)
    notes = ["The official splits, without punctuation."]
    if any(PUBLISHED in heading for heading in lines.columns):
        notes.append(f"{PRINTED} k: thousands. The periods are theirs too.")
    title = "Table 2 of Makarov & Clematide: the size of the corpora (tokens)"
    return tabulate(title, lines, notes)


def table_3(results: Results) -> Table:
    """Show how ambiguous each corpus is, and how well its candidates cover it."""
    moderns = list(dict.fromkeys(record.modern for record in results.coverage)) or [None]
    described, printed = (select(results.facts, origin=one) for one in (OURS, PUBLISHED))
    in_sentences = {name: row.segments == "sentences" for name, row in results.sheet.items()}
    ours = stack(
        *(stack(described, _coverage(results, m)).assign(source=results.source(m)) for m in moderns)
    )
    ours["Seg"] = np.where(ours.corpus.map(in_sentences), "yes", "no")
    printed["Seg"] = printed.corpus.map(results.published("segmented"))
    facts = select(stack(ours, printed), corpus=_described(results))
    facts = facts[facts.measure.isin(list(_STATISTICS))].astype({"value": float, "Seg": object})
    notes = [
        "All on the official training set.",
        "Seg: whether the corpus comes in sentences. The others are split at punctuation.",
        "I: the percentage of tokens that are their own modern form.",
        "NC: the accuracy of giving each historical word its most frequent modern form (%).",
        "H: the entropy of a token's modern form given its historical one, in bits.",
        "C@k: the percentage of tokens whose modern form is among their first k candidates.",
    ]
    if len(results.corpora) > 1:
        facts = frames.with_mean(facts, ["source", "measure"], results.corpora)
        notes.append(results.mean_note)
    if PUBLISHED in set(facts.source):
        notes.append(f"{PRINTED} Their candidates come from Wikipedia.")
    styles = dict.fromkeys(_STATISTICS, ".1f") | {"entropy": ".3f"}
    lines = frames.by_measure(facts.fillna({"Seg": ""}), ["corpus", "source", "Seg"], styles)
    title = "Table 3 of Makarov & Clematide: ambiguity and candidate coverage"
    notes += modern_notes(moderns)
    return tabulate(title, lines.rename(columns=_STATISTICS), notes, ["corpus"])


def _described(results: Results) -> list[str]:
    """Return the corpora, and any other that the paper describes: its English."""
    return sorted({*results.corpora, *results.published("period").index})


def _coverage(results: Results, modern: str | None) -> DataFrame:
    """Return our coverage as facts. It is blank above the study's number of candidates."""
    found = {one.corpus: one.coverage for one in results.coverage if one.modern == modern}
    facts = [
        (name, f"coverage at {k}", found.get(name, {}).get(k), "" if name in found else NOT_RUN)
        for name in results.covered
        for k in COVERAGE_AT
    ]
    return DataFrame(facts, columns=["corpus", "measure", "value", "status"])


def table_4(results: Results) -> Table | None:
    """Show every system at the sizes up to 1,000 tokens."""
    sizes = [n for n in results.counted_sizes if int(n) <= 1000]
    title = "Table 4 of Makarov & Clematide: word accuracy with up to 1,000 labels (%)"
    return _contest(results, title, sizes, {MEAN: results.corpora})


def table_5(results: Results) -> Table | None:
    """Show the larger sizes, with a second mean that leaves Hungarian out."""
    sizes, means = [n for n in results.counted_sizes if int(n) > 1000], {MEAN: results.corpora}
    if "hu" in results.corpora and len(results.corpora) > 1:
        means["without hu"] = [corpus for corpus in results.corpora if corpus != "hu"]
    title = "Table 5 of Makarov & Clematide: word accuracy with over 1,000 labels (%)"
    return _contest(results, title, sizes, means)


def _contest(
    results: Results, title: str, sizes: list[str], means: Mapping[str, list[str]]
) -> Table | None:
    """Put each of our runs just above its released counterpart, all under the two bounds."""
    runs = frames.without_variants(select(results.runs, n=sizes, against=_ORDER))
    if runs.empty:
        return None
    csmt = frames.paired(runs, select(runs, system=CSMTISER), ["n", "corpus"], "left")
    rival = frames.paired(runs, results.rivals, ["n", "against", "corpus"], "left")
    marks = frames.significance(csmt) + frames.significance(rival, "△▽")
    identity = select(results.ours, system="identity").drop_duplicates("corpus").assign(n="")
    supervised = select(results.runs, system=SUPERVISED)
    bounds = stack(identity, supervised, select(results.runs, n="all", against=_ORDER))
    rows = stack(bounds.assign(group=""), runs.assign(group=runs.n, marks=marks))
    keys = ["group", "n", "system", "source"]
    for name, corpora in means.items():
        rows = frames.with_mean(rows, keys, corpora, name)
    bold = frames.is_best(rows, ["group", "corpus"]) & (rows.group != "")
    cells = frames.marked(shown(rows), bold=bold, marks=rows.marks)
    notes = [PROTOCOL, results.mean_note, "Bold: the best of its column at that n."]
    if len(results.theirs):
        notes += [
            f"↑ ↓: above or below cSMTiser at the same n, with {MCNEMAR}. There is no cSMTiser at "
            "n = 0.",
            "△ ▽: above or below the authors' run of the same system, by the same test. For "
            "adaptive, that is their best system on that corpus at that n.",
            "Means are not tested, and no test is corrected for the number of tests.",
        ]
    if len(supervised):
        notes += [f"{SUPERVISED}: Bollmann's (2019) best, as Makarov & Clematide (2020) print it."]
    lines = spread(rows, cells, keys, [*results.corpora, *means])
    return tabulate(title, lines, notes + _source_notes(runs), ["group"])


def table_6(results: Results) -> Table:
    """Show each dictionary beside the n that is nearest to twice its size."""
    entries, points = _dictionaries(results)
    corpora = sorted(set(entries.corpus))
    points["distance"] = (points.n.astype(int) - 2 * points.types.astype(int)).abs()
    points = points[points.n != "0"].sort_values("distance", kind="stable")
    nearest = points[points.n == points.groupby(_ENTRY).n.transform("first")]
    at_n = spread(nearest, shown(nearest), [*_ENTRY, "n"], corpora).add_suffix(" at n")
    lines = spread(entries, shown(entries), _ENTRY, corpora).join(at_n.reset_index("n"))
    note = "n: the number of labelled tokens in the grid that is nearest to twice the types."
    title = "Table 6 of Makarov & Clematide: word accuracy with a dictionary (%)"
    return tabulate(title, lines, _dictionary_notes(entries, note), ["types"])


def worth_in_tokens(results: Results) -> Table:
    """Place each dictionary on its system's learning curve."""
    entries, points = _dictionaries(results)
    keys = ["types", "corpus", "system", "source"]
    entries = select(entries, types=entries.types.unique(), corpus=results.corpora).set_index(keys)
    curves = spread(points, shown(points), keys, results.counted_sizes, "n").add_prefix("n = ")
    by_entry = points.groupby(keys)
    worths = [_worth(curve) for _, curve in by_entry]
    worth = DataFrame(worths, by_entry.size().index, ["worth", "per type"])
    lines = shown(entries).to_frame("dictionary").join(curves).join(worth)
    note = (
        "Figures are word accuracy (%). worth: the n at which straight lines between the sizes "
        "first reach the dictionary's accuracy. Each point is one run, so this is rough where "
        "the curve is flat."
    )
    title = "Is a dictionary worth twice its size in tokens?"
    return tabulate(title, lines, _dictionary_notes(entries, note), ["types", "corpus"])


def tokens_to_reach(accuracy: float, curve: Mapping[int, float]) -> float | None:
    """Return the first n at which the interpolated curve is as accurate, if it ever is."""
    points = sorted(curve.items())
    if points[0][1] >= accuracy:
        return points[0][0]
    for (fewer, lower), (more, higher) in pairwise(points):
        if higher >= accuracy:
            return fewer + (more - fewer) * (accuracy - lower) / (higher - lower)
    return None


def _worth(points: DataFrame) -> list[str]:
    """Return the worth in tokens and in tokens per type, once the whole curve has been run."""
    if points.accuracy.hasnans or points.dictionary.hasnans:
        return ["", ""]
    accuracy, types = points.dictionary.iloc[0], int(points.types.iloc[0])
    curve = dict(zip(map(int, points.n), points.accuracy, strict=True))
    tokens, bound = tokens_to_reach(accuracy, curve), ""
    if tokens is None:
        tokens, bound = max(curve), "> "
    elif tokens > 0 and accuracy < curve[min(curve)]:
        bound = "< "
    return [f"{bound}{round(tokens, -1):.0f}", f"{bound}{tokens / types:.1f}"]


def _dictionaries(results: Results) -> tuple[DataFrame, DataFrame]:
    """Return the runs with a dictionary, and for each the same system's runs with tokens."""
    sizes = [n for n in results.sizes if n not in results.token_sizes]
    entries = select(results.runs, n=sizes, system=SYSTEMS)
    entries = entries.assign(types=entries.n.str.removeprefix("dict"), dictionary=entries.accuracy)
    # The authors printed their results with a dictionary, and released those with tokens.
    curves = select(results.planned, n=results.counted_sizes)
    curves["origin"] = curves.origin.replace(AUTHORS, PUBLISHED)
    on = ["origin", "system", "modern", "corpus"]
    points = curves[[*on, "n", "accuracy", "status"]]
    return entries, entries[[*on, "types", "source", "dictionary"]].merge(points, on=on)


def _dictionary_notes(entries: DataFrame, own: str) -> list[str]:
    notes = [
        "Test sets. A dictionary gives each of the most frequent historical words (types) its most "
        "frequent modern form, and comes with a dev sample of 500 tokens. n labelled tokens come "
        "with n + 500, and at most 2,000.",
        own,
    ]
    if PUBLISHED in set(entries.origin):
        notes.append(
            "published: dictionary results as printed by Makarov & Clematide (2020), beside our "
            "scoring of the predictions that they released for n tokens. They used Wikipedia."
        )
    return notes + modern_notes(entries.modern)


def by_ambiguity(results: Results, runs: DataFrame) -> DataFrame:
    """Score runs on each kind of `tokens`, at the paper's two sizes or else at the largest."""
    sizes = [n for n in results.counted_sizes if n in ("1000", "5000")] or results.counted_sizes[
        -1:
    ]
    kinds = DataFrame({"tokens": ["ambiguous", "unambiguous"]})
    rows = select(runs, n=sizes).merge(kinds, how="cross")
    ambiguous = {record.corpus: record.ambiguous for record in results.descriptions}
    known = rows[rows.correct.notna() & rows.corpus.isin(list(ambiguous))]
    parts = [
        correct[ambiguous[corpus] == (kind == "ambiguous")]
        for correct, corpus, kind in zip(known.correct, known.corpus, known.tokens, strict=True)
    ]
    return rows.assign(
        correct=Series(parts, known.index, object),
        accuracy=Series([percent(part.sum(), len(part)) for part in parts], known.index, float),
        status=rows.status.where(rows.index.isin(known.index), NOT_RUN),
    )


def figure_1_runs(results: Results) -> DataFrame:
    """Return what the figure shows, with means."""
    runs = by_ambiguity(results, select(results.runs, system=(CSMTISER, PAPERS_BEST, "adaptive")))
    runs = select(runs, n=results.sizes, tokens=runs.tokens.unique())
    return frames.with_mean(runs, ["n", "tokens", "system", "source", "origin"], results.corpora)


def figure_1(results: Results) -> Table | None:
    """Show the figure's numbers, under the share of tokens that are ambiguous."""
    runs, keys = figure_1_runs(results), ["n", "tokens", "system", "source"]
    if runs.empty:
        return None
    shares = select(results.facts, origin=OURS, measure="ambiguous tokens", corpus=results.corpora)
    sizes = select(results.facts, origin=OURS, measure="test tokens", corpus=results.corpora)
    shares = shares.assign(n="", tokens="ambiguous", system="share of all tokens", source="")
    shares["accuracy"] = 100 * shares.value.astype(float) / sizes.value.astype(float)
    runs = runs[runs.corpus != MEAN]
    lines = frames.by_corpus(stack(shares, runs), keys, results.corpora, "accuracy")
    notes = [PROTOCOL, results.mean_note, _AMBIGUOUS, *_source_notes(runs)]
    title = "Figure 1 of Makarov & Clematide: word accuracy by ambiguity (%)"
    return tabulate(title, lines, notes, ["n", "tokens"])


def context(results: Results) -> Table:
    """Split the gains of contextual systems over those without context by ambiguity."""
    runs = by_ambiguity(results, results.planned)
    pairs = stack(*(_gains(runs, *systems, "tokens") for systems in _WITH_AND_WITHOUT_CONTEXT))
    notes = [_AMBIGUOUS, "direct and csmt give a word the same form in every sentence."]
    return tabulate(
        "Does context help most on ambiguous tokens?",
        _gain_lines(results, pairs, [*_COMPARISON, "tokens"]),
        _gain_notes(results, pairs, notes),
        ["n", "system", "compared with"],
    )


def reranking(results: Results) -> Table:
    """Show what the sentence reranker adds to each base model."""
    runs = select(results.planned, n=results.counted_sizes)
    pairs = stack(*(_gains(runs, f"{base}+rerank", base) for base in _CANDIDATES))
    lines = _gain_lines(results, pairs, _COMPARISON)
    return tabulate("Does reranking help?", lines, _gain_notes(results, pairs, []), ["system"])


def direct_candidates(results: Results) -> Table | None:
    """Show what the direct model's candidates add, under the coverage of those they replace."""
    runs, corpora = select(results.planned, n=results.counted_sizes), results.corpora
    pairs = stack(*(_gains(runs, f"{x}+direct+rerank", f"{x}+rerank") for x in _CANDIDATES))
    groups: list[DataFrame] = []
    for _, block in pairs.groupby(["system", "source"], sort=False):
        run, keys = block.iloc[0], ["group", *_COMPARISON]
        size, group = _CANDIDATES[run.system.partition("+")[0]], len(groups)
        facts = _coverage(results, run.modern).assign(source=run.source)
        if run.origin == AUTHORS:
            facts = select(results.facts, origin=PUBLISHED)
        facts = select(facts, measure=f"coverage at {size}", corpus=corpora)
        facts["value"] = facts.value.astype(float)
        facts = facts.assign(group=group, n="", system=f"C@{size}", **{"compared with": ""})
        lines = _gain_lines(results, block.assign(group=group), keys)
        gains = block.pivot(index="corpus", columns="n", values="gain")[block.n.unique()]
        both = gains.assign(coverage=facts.set_index("corpus").value)
        r = both.corr(min_periods=max(len(corpora), _FEWEST_TO_CORRELATE)).coverage.iloc[:-1]
        groups.append(frames.by_corpus(facts, keys, corpora, "value", ".1f"))
        groups.append(lines.assign(r=list(numbers(r, "+.2f"))))
    notes = [
        "C@k: the percentage of training tokens whose gold form is among k searched candidates.",
        "r: Pearson's correlation of gain and coverage over the corpora. The claim is that it is "
        "negative.",
        *([PRINTED] if len(results.theirs) else []),
    ]
    title = "Do direct candidates help where coverage is poor?"
    notes = _gain_notes(results, pairs, notes)
    return tabulate(title, pd.concat(groups), notes, ["group"]) if groups else None


def _gains(runs: DataFrame, system: str, baseline: str, *on: str) -> DataFrame:
    """Pair a system with its baseline of the same origin and modern corpus, or with cSMTiser."""
    same = [] if baseline == CSMTISER else ["origin", "modern"]
    after, before = select(runs[runs.shown], system=system), select(runs, system=baseline)
    pairs = frames.paired(after, before, ["n", "corpus", *same, *on])
    return pairs.assign(marks=frames.significance(pairs), **{"compared with": baseline})


def _gain_lines(results: Results, pairs: DataFrame, keys: list[str]) -> DataFrame:
    rows = frames.with_mean(pairs, keys, results.corpora)
    cells = frames.marked(shown(rows, "gain", "+.2f"), marks=rows.marks)
    means = select(rows, corpus=MEAN).set_index(keys).query("accuracy_rival < 100")
    fewer = numbers(100 * means.gain / (100 - means.accuracy_rival), ".1f")
    return spread(rows, cells, keys, [*results.corpora, MEAN]).join(fewer.rename("fewer errors"))


def _gain_notes(results: Results, pairs: DataFrame, own: list[str]) -> list[str]:
    return [
        *(PROTOCOL, results.mean_note),
        f"A figure is the gain in word accuracy, in points. ↑ ↓: {MCNEMAR}.",
        "fewer errors: the mean gain, in percent of the mean error rate of the system compared "
        "with.",
        *own,
        *_source_notes(stack(pairs, pairs.assign(system=pairs.system_rival))),
    ]


def _source_notes(runs: DataFrame) -> list[str]:
    has_tools = runs.system.isin([CSMTISER, "norma"]).any()
    notes = [THEIRS] if has_tools or AUTHORS in set(runs.origin) else []
    if has_tools:
        notes.append("csmt and norma are cSMTiser and Norma, as the authors ran them.")
    if runs.system.str.endswith("-style").any():
        notes.append("The -style systems are our reimplementations, not the tools themselves.")
    return notes + modern_notes(runs.modern)


TABLES = {
    "makarov-table-2": table_2,
    "makarov-table-3": table_3,
    "makarov-table-4": table_4,
    "makarov-table-5": table_5,
    "makarov-table-6": table_6,
    "makarov-figure-1": figure_1,
    "makarov-claim-context": context,
    "makarov-claim-reranking": reranking,
    "makarov-claim-direct": direct_candidates,
    "makarov-claim-dictionary": worth_in_tokens,
}
