from pathlib import Path

import pytest

from respell.errors import RespellError
from respell.experiment.catalog import Catalog
from respell.experiment.plan import Pipeline
from respell.experiment.step import with_ancestors
from respell.experiment.steps.packs import plan_caution
from respell.experiment.versions import METHOD_VERSIONS
from respell.models.registry import SystemSettings


@pytest.fixture
def changed(params, plan):
    """Return the systems whose keys have changed since the test began."""
    params["demo"]["grid"] = [{"systems": ["lookup", "hmm"], "corpora": ["demo"], "n": [200]}]
    before = [step.key for step in plan().cells]
    return lambda: [step.cell.system for step in plan().cells if step.key not in before]


def append(path, text):
    with Path(path).open("a") as file:
        file.write(text)


def test_param_changes_only_the_cells_that_depend_on_it(params, changed):
    params["benchmark"]["hmm"]["iterations"] += 1
    params["demo"]["coverage"] = []
    assert changed() == []
    params["demo"]["hmm"]["iterations"] += 1
    assert changed() == ["hmm"]


@pytest.mark.parametrize(
    ("section", "name", "default", "other", "systems"),
    [
        ("hmm", "edit_prior", {"same": 0.8}, {"same": 0.7}, ["hmm"]),
        ("modern", "overlap_words", 8, 6, ["hmm"]),
        ("candidates", "band_limits", [1, 2, 5, *(10**n for n in range(1, 7))], [5], ["hmm"]),
        (None, "longest_segments", [100, 50], [100, 5], ["lookup", "hmm"]),
        (None, "dev_sample", [500, 2000], [100, 2000], ["lookup", "hmm"]),
    ],
)
def test_an_implied_setting_is_in_a_key_only_with_another_value(
    params, changed, section, name, default, other, systems
):
    settings = params["demo"][section] if section else params["demo"]
    settings[name] = default
    assert changed() == []
    settings[name] = other
    assert changed() == systems


@pytest.mark.parametrize(
    ("name", "default", "other", "method"),
    [
        ("sheet_words", 2000, 3000, "survey"),
        ("reviewed_tokens", 50_000, 100, "default"),
        ("packs", {"ages": [0.2, 0.6, 1]}, {"ages": [1]}, "pack"),
        ("change_weights", {"miss": 0.1}, {"miss": 1}, "changes"),
    ],
)
def test_the_settings_of_sheets_and_packs_reach_their_steps(params, name, default, other, method):
    study = params["benchmark"]
    study["grid"] = [
        {"protocol": "review", "systems": ["review"], "corpora": ["de"], "n": [100]},
        {"protocol": "default", "systems": ["review"], "corpora": ["de"], "n": [100]},
    ]

    def keys():
        pipeline = Pipeline({"benchmark": study})
        caution = plan_caution(Catalog(pipeline.studies["benchmark"]))
        steps = with_ancestors([*pipeline.plans["benchmark"].cells, caution])
        return {step.key for step in steps if step.method == method}

    before, study[name] = keys(), default
    assert keys() == before
    study[name] = other
    assert keys().isdisjoint(before)


def test_a_setting_that_would_change_nothing_is_refused(params):
    params["demo"]["adaptive"]["model"]["caution"] = {"least_acceptance": 0.01}
    with pytest.raises(RespellError, match="caution would change no cell"):
        Pipeline(params)


def test_a_section_that_is_left_out_is_the_benchmarks(params, plan):
    keys = [step.key for step in plan("benchmark").cells]
    for name in SystemSettings.model_fields.keys() - {"modern", "adaptive"}:
        del params["benchmark"][name]
    assert [step.key for step in plan("benchmark").cells] == keys


def test_spelling_of_a_number_does_not_matter(params, changed):
    params["demo"]["grid"][0]["n"] = ["200"]
    params["demo"]["modern"]["max_tokens"] = float(params["demo"]["modern"]["max_tokens"])
    assert changed() == []


@pytest.mark.parametrize(("method", "systems"), [("bands", ["hmm"]), ("split", ["lookup", "hmm"])])
def test_method_version(changed, monkeypatch, method, systems):
    monkeypatch.setitem(METHOD_VERSIONS, method, 1000)
    assert changed() == systems


def test_content_of_inputs(changed):
    Path("workflow/demo/train.tsv").touch()
    assert changed() == []
    append("workflow/demo/words.txt", "zebra\n")
    assert changed() == ["hmm"]
    append("workflow/demo/train.tsv", "a\ta\n")
    assert changed() == ["lookup", "hmm"]


def test_modern_text_is_the_first_collection_that_can_be_had(params, plan, tmp_path, monkeypatch):
    def collections():
        return {step.label: step.collection for step in plan("benchmark").coverage}

    params["benchmark"]["modern"]["collections"] = ["open-text", "public", "wikipedia"]
    assert set(collections().values()) == {"public"}
    params["benchmark"]["modern"]["collections"] = ["open-text", "wikipedia"]
    assert set(collections().values()) == {"wikipedia"}
    (tmp_path / "mirror/modern/de").mkdir(parents=True)
    (tmp_path / "mirror/modern/de/klexikon.txt.xz").touch()
    monkeypatch.setenv("RESPELL_MIRROR", str(tmp_path / "mirror"))
    assert (collections()["de"], collections()["sv"]) == ("open-text", "wikipedia")


def test_studies_share_their_work_and_each_writes_its_own_records(params):
    pipeline = Pipeline({"first": params["demo"], "second": params["demo"]})
    first, second = (plan.cells[0] for plan in pipeline.plans.values())
    assert first.predictions.product == second.predictions.product
    assert first.product != second.product
    assert {first.product, second.product} <= pipeline.by_product.keys()
