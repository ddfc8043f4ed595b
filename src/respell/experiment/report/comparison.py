"""McNemar's test between any two systems of a study."""

from respell.errors import RespellError
from respell.evaluation.significance import mcnemar
from respell.experiment.records import Outcome
from respell.experiment.report.layout import Table
from respell.experiment.report.results import Results
from respell.experiment.report.tang.paper import corpus_notes, label


def compare(results: Results, n: str, first: str, second: str) -> Table:
    """Compare two systems on each corpus that both were run on. Theirs are `authors/NAME`."""
    systems: dict[str, dict[str, Outcome]] = {}
    for row in results.rows:
        if row.n == n:
            name = f"{row.system}/{row.modern}" if row.system in systems else row.system
            systems[name] = {run.corpus: run for run in filter(None, map(row.first, row.cells))}
    for (size, system), outcomes in results.released.items():
        if size == n:
            systems[f"authors/{system}"] = outcomes
    for name in (first, second):
        if not systems.get(name):
            known = ", ".join(system for system, outcomes in systems.items() if outcomes)
            raise RespellError(
                f"{name} has no record at n = {n} under the {results.protocol} protocol",
                fix=f"These have: {known or 'none'}. --protocol chooses another protocol.",
            )
    is_tang = results.protocol == "tang"
    corpora = sorted(systems[first].keys() & systems[second].keys())
    lines = []
    for corpus in corpora:
        one, other = systems[first][corpus], systems[second][corpus]
        test = mcnemar(one.correct, other.correct)
        accuracies = [f"{outcome.test.accuracy:.2f}" for outcome in (one, other)]
        name = label(corpus) if is_tang else corpus
        lines.append([name, *accuracies, *map(str, test[:2]), f"{test.p:.3g}"])
    header = ["corpus", first, second, "only the first right", "only the second right", "p"]
    title = f"Exact McNemar test at n = {n}, under the {results.protocol} protocol"
    return Table(title, header, [lines], corpus_notes(corpora) if is_tang else [], text_columns=1)
