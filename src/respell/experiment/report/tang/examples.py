"""Table 9: wrong normalizations. It holds corpus text, so it is written under `work/`."""

from collections import Counter
from itertools import chain
from pathlib import Path

from respell.errors import RespellError
from respell.evaluation.error_kinds import KINDS, kind_of_error
from respell.experiment.report.layout import Line, Table
from respell.experiment.report.results import Results
from respell.experiment.report.tang.errors import BEST_NOTE, DEFINITIONS
from respell.experiment.report.tang.paper import label, table_notes
from respell.experiment.report.tang.runs import best_on_dev, record_of
from respell.experiment.steps.predict import PredictWithNetwork
from respell.files import atomic_write

_OF_EACH_KIND = 2


def write_examples(results: Results) -> str:
    """Write the table as Markdown and as LaTeX. Return what to say."""
    table, stem = table_9(results), Path("work/tables", results.folder.name, "tang-table-9")
    for suffix, text in {".md": table.markdown(), ".tex": table.latex()}.items():
        with atomic_write(stem.with_suffix(suffix)) as file:
            file.write(text)
    return f"{table.markdown()}\nWrote {stem}.md and {stem}.tex"


def table_9(results: Results) -> Table:
    """Show the best model's most frequent dev errors of each kind, from its local predictions."""
    best, steps = best_on_dev(results), {step.key: step.predictions for step in results.steps}
    groups = []
    for record in filter(None, (record_of(best, corpus) for corpus in results.corpora)):
        if isinstance(step := steps[record.key], PredictWithNetwork):
            groups.append([[label(record.corpus), record.system, *line] for line in _errors(step)])
    if not groups:
        raise RespellError(
            "no corpus has a record for each of its NMT models",
            path=results.folder,
            fix=f"Name some in the grid, and run: ./run snakemake {results.folder.name}",
        )
    header = ["corpus", "system", "kind", "historical", "normalized", "modern", "tokens"]
    remarks = table_notes(results, [*DEFINITIONS, BEST_NOTE], on_paper=None)
    title = "Table 9 of Tang et al.: the most frequent errors on the dev set"
    return Table(title, header, groups, remarks, text_columns=6)


def _errors(step: PredictWithNetwork) -> list[Line]:
    for path in (step.dev_predictions, step.split.corpus.product):
        if not path.exists():
            raise RespellError(
                "this file was not computed on this machine, and records hold no text",
                path=path,
                fix=f"Compute it with: ./run snakemake {path}",
            )
    gold = chain.from_iterable(step.split.corpus.load("dev"))
    counts = Counter(zip(gold, (pair.modern for pair in step.load_dev()), strict=True))
    lines: dict[str | None, list[Line]] = {kind: [] for kind in KINDS}
    for (pair, word), count in counts.most_common():
        if kind := kind_of_error(pair, word):
            lines[kind].append([kind, pair.historical, word, pair.modern, str(count)])
    return [line for kind in KINDS for line in lines[kind][:_OF_EACH_KIND]]
