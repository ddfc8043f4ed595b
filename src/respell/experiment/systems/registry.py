"""Every system that a grid may name, in the order of the tables' rows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from respell.experiment.catalog import Catalog
from respell.experiment.config import Cell
from respell.experiment.steps.predict import Predict
from respell.experiment.systems.adaptive import plan_adaptive, plan_cased_adaptive
from respell.experiment.systems.default import plan_default
from respell.experiment.systems.papers import (
    plan_baseline,
    plan_cased_csmt,
    plan_csmt,
    plan_direct,
    plan_direct_rerank,
    plan_hmm,
    plan_hybrid,
    plan_nmt,
    plan_norma,
    plan_rerank,
    plan_rnn,
)
from respell.experiment.systems.review import plan_answers, plan_random_tokens
from respell.models.nmt.settings import ARCHITECTURES, STRICT_VARIANTS

BEST_RELEASED = "best"


class System(NamedTuple):
    """How a system's cells are computed, and what they are compared with."""

    plan: Callable[[Catalog, Cell], Predict]
    against: str | None = None
    """One of the authors' released systems, or BEST_RELEASED for the best one in each cell."""


# A variant is a system of its own, named `system@variant`, so nothing takes it for the main one.
SYSTEMS = {
    "identity": System(partial(plan_baseline, use_labels=False)),
    "lookup": System(partial(plan_baseline, use_labels=True)),
    "norma-style": System(plan_norma, against="norma"),
    "csmt-style": System(plan_csmt, against="csmt"),
    "hmm": System(plan_hmm, against="hmm"),
    "hmm+rerank": System(partial(plan_rerank, plan_hmm), against="hmm+rerank"),
    "hmm+direct+rerank": System(partial(plan_direct_rerank, plan_hmm), against="hmm+direct+rerank"),
    "rnn": System(plan_rnn, against="rnn"),
    "rnn+rerank": System(partial(plan_rerank, plan_rnn), against="rnn+rerank"),
    "rnn+direct+rerank": System(partial(plan_direct_rerank, plan_rnn), against="rnn+direct+rerank"),
    "direct": System(partial(plan_direct, plan_rnn), against="direct"),
    "direct@joint": System(partial(plan_direct, plan_rnn), against="direct"),
    "adaptive": System(plan_adaptive, against=BEST_RELEASED),
    "adaptive@no-dev": System(partial(plan_adaptive, use_dev=False)),
    "adaptive@wordfreq": System(partial(plan_adaptive, wordfreq_alone=True)),
    "adaptive@wordfreq-no-dev": System(partial(plan_adaptive, wordfreq_alone=True, use_dev=False)),
}
TANG_SYSTEMS = {
    **{name: System(partial(plan_nmt, name)) for name in (*ARCHITECTURES, *STRICT_VARIANTS)},
    **{f"{name}+hybrid": System(partial(plan_hybrid, name)) for name in ARCHITECTURES},
    "csmt-style": System(plan_cased_csmt),
    "adaptive": System(plan_cased_adaptive),
}
# All of these are the adaptive model. They differ in what was labelled for it.
REVIEW_SYSTEMS = {
    "review": System(partial(plan_answers, "expected errors")),
    "review@one-form": System(partial(plan_answers, "expected errors", one_form=True)),
    "frequent": System(partial(plan_answers, "frequency")),
    "random": System(plan_random_tokens),
}
DEFAULT_SYSTEMS = {
    "adaptive": System(plan_default),
    "adaptive@shipped": System(partial(plan_default, pack="shipped")),
    "adaptive@no-pack": System(partial(plan_default, pack="none")),
    "review": System(partial(plan_default, review=True)),
    "review@no-pack": System(partial(plan_default, pack="none", review=True)),
}
SYSTEMS_UNDER: dict[str, dict[str, System]] = {
    "makarov": SYSTEMS,
    "tang": TANG_SYSTEMS,
    "review": REVIEW_SYSTEMS,
    "default": DEFAULT_SYSTEMS,
}
