import json

import pytest

from respell.experiment.catalog import Catalog
from respell.experiment.config import parse_studies, read_params
from respell.experiment.plan import Plan
from respell.experiment.records import DefaultRecord, Record
from respell.experiment.step import with_ancestors
from respell.experiment.steps.packs import plan_shipped
from respell.languages.pack import SHIPPED, read_about, shipped_packs
from respell.models.adaptive.caution import DEFAULT_WEIGHTS


@pytest.fixture
def study(root, monkeypatch):
    monkeypatch.chdir(root)
    return parse_studies(read_params())["benchmark"]


@pytest.fixture
def cells(study):
    return {step.cell: step for step in Plan("benchmark", study).cells}


def test_the_shipped_packs_and_weights_are_those_that_the_rules_build(study):
    steps = plan_shipped(Catalog(study))
    keys = {language: read_about(path).key for language, path in shipped_packs().items()}
    assert keys == {step.label: step.key for step in steps["packs"]}
    assert json.loads(DEFAULT_WEIGHTS.read_text())["key"] == steps["caution"][0].key


def test_no_held_out_pack_counts_its_corpus_and_no_other_protocol_has_a_pack(cells):
    for cell, step in cells.items():
        packs = [one for one in with_ancestors([step]) if one.method == "pack"]
        counted = {corpus.label.partition("/")[0] for pack in packs for corpus in pack.corpora}
        assert bool(packs) == (cell.protocol == "default" and "no-pack" not in cell.system)
        assert (cell.corpus in counted) == (cell.system == "adaptive@shipped")
        assert counted.isdisjoint({"es", "hu", "pt", "sv"})


def test_the_default_protocol_scores_the_benchmarks_tokens(cells):
    for cell, step in cells.items():
        if cell.protocol == "default" and cell.n == "0":
            identity = cells[cell._replace(protocol="makarov", system="identity")]
            ours, theirs = DefaultRecord.load(step.product), Record.load(identity.product)
            assert ours.test.tokens == theirs.test.tokens
            assert ours.already_right.tokens == theirs.test.right


def test_the_accuracy_that_languages_lists_is_that_of_the_records(cells):
    best = {}
    for cell, step in cells.items():
        if cell.protocol == "default" and cell.n == "0" and "no-pack" not in cell.system:
            best[cell.corpus] = f"{DefaultRecord.load(step.product).test.accuracy:.1f}"
    _, *rows = (line.split("\t") for line in (SHIPPED / "accuracy.tsv").read_text().splitlines())
    assert {corpus: accuracy for _, corpus, accuracy, _ in rows} == best
