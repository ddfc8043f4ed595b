"""The NMT models of Tang et al. (2018), each with or without `+hybrid`."""

import logging
from pathlib import Path

import torch

from respell.api.papers.job import Job
from respell.api.papers.labels import load_labels, save_labels
from respell.models.base import Normalizer
from respell.models.nmt.hybrid import Hybrid, mostly_unchanged
from respell.models.nmt.model import NmtModel
from respell.models.nmt.training import train_nmt

_HYBRID = "+hybrid"
_FEW_PAIRS = 5000

_log = logging.getLogger(__name__)


def train(name: str, job: Job) -> None:
    """Write the parts of a system into `job.folder`."""
    pairs = len(set(job.data.labels()))
    if pairs < _FEW_PAIRS:
        _log.warning(
            "an NMT model garbles words unless it has thousands of different labels, "
            "and there are %d: the adaptive model needs far fewer",
            pairs,
        )
    design = job.settings.nmt.design(name.removesuffix(_HYBRID))
    with job.stage("Training the network", train_nmt):
        model = train_nmt(
            job.data, design, seed=job.seed, checkpoints=job.scratch, threads=job.threads
        )
    model.save(job.folder / "network.npz")
    if name.endswith(_HYBRID):
        save_labels(job.folder, job.data)


def load(name: str, folder: Path, threads: int) -> Normalizer:
    """Put the parts together."""
    torch.set_num_threads(threads)
    model = NmtModel.load(folder / "network.npz")
    if name.endswith(_HYBRID):
        return Hybrid(model, mostly_unchanged(load_labels(folder).elements()))
    return model
