"""What is worth keeping of `work/`, gathered in one folder for `dvc add`."""

import shutil
from pathlib import Path

from respell.experiment.plan import Plan
from respell.experiment.step import with_ancestors
from respell.experiment.steps.modern import PrepareModern, TrainLstm
from respell.experiment.steps.predict import Train


def gather_artifacts(plan: Plan) -> Path:
    """Copy the predictions, models and modern text of a study that are in `work/`."""
    destination = Path("artifacts", plan.folder.name)
    destination.mkdir(parents=True, exist_ok=True)
    _hide_from_git(destination)
    for step in with_ancestors(plan.records):
        if isinstance(step, Train | TrainLstm | PrepareModern) and step.product.exists():
            shutil.copytree(step.folder, destination / step.method / step.job, dirs_exist_ok=True)
    return destination


def _hide_from_git(folder: Path) -> None:
    """Keep corpus text out of git. One pattern for all studies would hide .dvc files from DVC."""
    ignored, entry = folder.with_name(".gitignore"), f"/{folder.name}"
    if not ignored.exists() or entry not in ignored.read_text().splitlines():
        with ignored.open("a") as file:
            file.write(f"{entry}\n")
