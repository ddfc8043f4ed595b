"""Bring the benchmark's results up to date within a time budget, and say what changed.

This is all the logic of the GitHub Actions workflow, so that it also runs on any machine.
"""

import csv
import json
import os
import shutil
import signal
import subprocess
from ast import literal_eval
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from respell.errors import RespellError
from respell.experiment.config import PARAMS_FILE
from respell.experiment.costs import Costs
from respell.experiment.plan import RESULTS, Pipeline
from respell.experiment.report.layout import Table
from respell.experiment.step import Step
from respell.files import atomic_folder

STUDY = "benchmark"
"""The one that `dvc.yaml` builds."""
OUTPUT = Path("work/regenerated")
Ending = Literal["done", "out of time", "failed"]

_CELL = ("protocol", "corpus", "n", "system", "seed")
# GitHub refuses a summary of over 1 MiB.
_LONGEST_SECTION = 200_000


def regenerate(params: Mapping[str, Any], base: str, minutes: float) -> str:
    """Run `dvc repro`, write `OUTPUT`, and return the summary of the changes since `base`.

    Raises:
        RespellError: A job failed, which the summary then says too, or git or DVC did.

    """
    shutil.rmtree(OUTPUT, ignore_errors=True)
    commit = _commit(base)
    pipeline = Pipeline(params)
    costs = Costs(pipeline.records(STUDY))
    stale = costs.cheapest_first(pipeline.missing(STUDY, keep_other_modern=True))
    estimates = list(map(costs.seconds_left, stale))
    ending = _reproduce(minutes)
    if ending != "done":
        # The tables then show what is left as not run, and dvc.lock still calls for the records.
        _ask("dvc", "repro", "--single-item", "--force", "keys", "tables")
    sections = {
        "params": _changed_params(commit),
        "metrics": _ask("dvc", "metrics", "diff", "--md", "--no-path", "--precision", "2", commit),
        "scores": _changed_scores(commit),
        "cells": _cells(stale, estimates),
        "tables": "\n".join(map(_as_section, _changed_tables(commit))),
    }
    summary = _summary(_headline(stale, ending, minutes), commit, sections)
    with atomic_folder(OUTPUT) as draft:
        (draft / "summary.md").write_text(summary, encoding="utf-8")
        for name, text in sections.items():
            (draft / f"{name}.md").write_text(text, encoding="utf-8")
        for folder in filter(Path.exists, (RESULTS / STUDY, RESULTS / "released")):
            shutil.copytree(folder, draft / folder, ignore=shutil.ignore_patterns(".*.partial"))
        for file in ("dvc.lock", RESULTS / f"{STUDY}.keys"):
            shutil.copy(file, draft / file)
    if ending == "failed":
        fix = f"Its message is above. What was finished is kept: see {OUTPUT / 'summary.md'}."
        raise RespellError("a job failed", fix=fix)
    return summary


def _reproduce(minutes: float) -> Ending:
    """Snakemake takes the cheapest cells first. What it is at when time is up is ended."""
    if minutes <= 0:
        return "out of time"
    with subprocess.Popen(["dvc", "repro"], start_new_session=True) as run:
        try:
            return "failed" if run.wait(60 * minutes) else "done"
        except subprocess.TimeoutExpired:
            return "out of time"
        finally:
            # Only unfinished work is lost by this, since all files are written atomically.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(run.pid, signal.SIGKILL)


def _commit(revision: str) -> str:
    command = ["git", "rev-parse", "--verify", "--quiet", "--short", "--end-of-options"]
    found = subprocess.run([*command, f"{revision}^{{commit}}"], capture_output=True, text=True)
    if found.returncode:
        fix = "Name a commit of this repository with --base. A shallow clone may lack it."
        raise RespellError(f"there is no commit {revision!r} to compare with", fix=fix)
    return found.stdout.strip()


def _ask(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RespellError(f"`{' '.join(command)}` failed:\n{done.stderr.strip()}")
    return done.stdout


def _changed_params(commit: str) -> str:
    """List what DVC finds. To DVC the grid is one value, so its unchanged blocks are left out."""
    changes = json.loads(_ask("dvc", "params", "diff", "--json", commit)).get(PARAMS_FILE, {})
    lines = []
    for name, change in sorted(changes.items()):
        old, new = change["old"], change["new"]
        if all(str(value).startswith("[{") for value in (old, new)):
            old, new = literal_eval(str(old)), literal_eval(str(new))
            old, new = [x for x in old if x not in new], [x for x in new if x not in old]
        if old != new:
            lines.append([name, _as_yaml(old), _as_yaml(new)])
    return _table(["param", "before", "now"], lines, text_columns=3)


def _as_yaml(value: object) -> str:
    return "-" if value is None else str(value).replace("'", "")


def _changed_scores(commit: str) -> str:
    """Name each cell whose accuracy moved, came or went, since the metrics are only means."""

    def accuracies(text: str) -> dict[tuple[str, ...], str]:
        rows = csv.DictReader(text.splitlines())
        return {tuple(row[column] for column in _CELL): row["accuracy"] for row in rows}

    path = RESULTS / STUDY / "scores.csv"
    was_there = _ask("git", "ls-tree", commit, "--", str(path))
    old = accuracies(_ask("git", "show", f"{commit}:./{path}") if was_there else "")
    new = accuracies(path.read_text(encoding="utf-8"))
    lines = []
    for cell in old | new:
        before, now = old.get(cell), new.get(cell)
        if before != now:
            change = f"{float(now) - float(before):+.2f}" if before and now else "-"
            lines.append([*cell, before or "-", now or "-", change])
    return _table([*_CELL, "before", "now", "change"], lines, text_columns=len(_CELL))


def _table(header: list[str], lines: list[list[str]], text_columns: int) -> str:
    """Return a table without a title, or nothing if it has no lines."""
    table = Table("", header, [lines], [], text_columns=text_columns)
    return table.markdown().partition("\n")[2].lstrip() if lines else ""


def _changed_tables(commit: str) -> list[Path]:
    """Return the new and the changed ones, the shortest first."""
    pattern = str(RESULTS / STUDY / "tables" / "*.md")
    changed = _ask(
        "git", "diff", "--name-only", "--relative", "--diff-filter=d", commit, "--", pattern
    )
    new = _ask("git", "ls-files", "--others", "--", pattern)
    return sorted(map(Path, {*changed.split(), *new.split()}), key=lambda x: (x.stat().st_size, x))


def _as_section(table: Path) -> str:
    return "##" + table.read_text(encoding="utf-8")


def _cells(stale: list[Step], seconds: list[float]) -> str:
    lines = [
        [
            *(step.product.parent.name, step.label),
            *("recomputed" if step.product.exists() else "left", f"{estimate:,.0f}"),
        ]
        for step, estimate in zip(stale, seconds, strict=True)
    ]
    header = ["kind", "record", "state", "estimated CPU seconds"]
    note = "An estimate includes the shared steps that the record waited for."
    table = Table("Cheapest first", header, [lines], [note], text_columns=3)
    return "##" + table.markdown() if stale else ""


def _headline(stale: list[Step], ending: Ending, minutes: float) -> str:
    left = sum(not step.product.exists() for step in stale)
    counts = f"Stale records: {len(stale)}. Recomputed: {len(stale) - left}. Left: {left}."
    why = {
        "done": "",
        "out of time": f" The budget of {minutes:g} minutes is spent; another run goes on.",
        "failed": " A job failed.",
    }
    return counts + why[ending]


def _summary(headline: str, commit: str, sections: Mapping[str, str]) -> str:
    parts = [f"# Results against {commit}", headline]
    for name, text in sections.items():
        if len(text) > _LONGEST_SECTION:
            text = text[:_LONGEST_SECTION].rpartition("\n")[0] + f"\n\nThe rest is in {name}.md."
        parts += [f"## {name.capitalize()}", text.strip() or "No change."]
    return "\n\n".join(parts) + "\n"
