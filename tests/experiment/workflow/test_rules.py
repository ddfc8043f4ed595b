"""What Snakemake draws and plans in a fresh clone, and what a trial leaves alone."""

import csv
import html
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from respell.errors import RespellError
from respell.experiment.config import parse_studies
from respell.experiment.jobs import Jobs, Selection, find_step
from respell.experiment.plan import find_trials, stale_records


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "trials" not in path.parts}


@pytest.fixture
def clone(root, project):
    ignore = shutil.ignore_patterns("demo", "trials")
    shutil.copytree(root / "results", project / "results", ignore=ignore)
    return project


@pytest.fixture
def small(params, plan, build):
    """The only study is a `benchmark` of two cheap cells, which have records."""
    study = params["demo"] | {"coverage": []}
    study["grid"] = [{"systems": ["identity", "lookup"], "corpora": ["demo"], "n": [200]}]
    params.clear()
    params["benchmark"] = study
    Path("params.yaml").write_text(yaml.safe_dump(params))
    return list(map(build, plan("benchmark").records))


def test_the_picture_in_the_docs_is_the_rule_graph(call, root, clone):
    graph = call(clone, "snakemake", "all", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[one], names[other]) for one, other in re.findall(r"(\d+) -> (\d+)", graph)}
    assert ("search_candidates", "train_hmm") in edges
    picture = html.unescape((root / "docs/research/rules.svg").read_text())
    drawn = dict(re.findall(r"(?s)<title>(\d+)</title>.*?>(\w+)</text>", picture))
    arrows = re.findall(r"<title>(\d+)->(\d+)</title>", picture)
    advice = "./run snakemake all --rulegraph | ./run dot -Tsvg > docs/research/rules.svg"
    assert {(drawn[one], drawn[other]) for one, other in arrows} == edges, advice


def test_a_forced_cell_runs_only_what_it_needs(call, clone):
    cell = ("--config", "corpus=sl", "system=hmm", "labels=1000")
    output = call(clone, "snakemake", "records", "--dry-run", "--forceall", *cell)
    once = ("prepare_corpus", "split_corpus", "prepare_modern", "train_ngrams", "train_hmm")
    assert [output.jobs[rule] for rule in (*once, "score_cell")] == [1] * 6
    assert not {"train_lstm", "train_under_condition", "score_released", "measure_coverage"} & set(
        output.jobs
    )
    assert set(re.findall(r"\b(?:corpus|language)=([\w-]+)", output)) == {"sl"}


def test_selecting_a_cell_a_language_or_a_system(params):
    records = Jobs({"benchmark": params["benchmark"]}).pipeline.records("benchmark")

    def labels(**config):
        return [record.label for record in Selection(config).among(records)]

    assert labels(corpus="sl", system="hmm", labels=1000) == ["sl-hmm-n1000-s0"]
    assert labels(corpus="de,sl", system=["rnn"], labels=0) == ["de-rnn-n0-s0", "sl-rnn-n0-s0"]
    assert labels(language="sv") == [one for one in labels() if one.split("-")[0] == "sv"]
    assert labels(system="direct") == [one for one in labels() if "-direct-" in one]
    with pytest.raises(RespellError, match=r"no such cell with labels=7\nValid here: 0, 500"):
        labels(corpus="sl", system="hmm", labels=7)


def test_a_trial_goes_beside_the_results_and_reuses_their_records(call, project, small):
    call(project, sys.executable, "-m", "respell.experiment", "report")
    before = contents("results")
    grid = [{"systems": ["lookup"], "corpora": ["demo"], "n": [0, 200]}]
    Path("trial.yaml").write_text(yaml.safe_dump({"benchmark": {"grid": grid}}))
    output = call(project, "snakemake", "all", "--configfile", "trial.yaml")
    assert output.jobs == {"split_corpus": 1, "apply_baseline": 1, "score_cell": 1, "all": 1}
    folder = Path(re.search(r"Its results go to (results/trials/\w+/benchmark)\.", output)[1])
    with (folder / "scores.csv").open() as file:
        rows = {(row["system"], row["n"]) for row in csv.DictReader(file)}
    assert rows == {("lookup", "0"), ("lookup", "200")}

    again = ("--configfile", folder.parent / "params.yaml")
    forced = call(project, "snakemake", "records", "--dry-run", "--forceall", *again)
    written = re.findall(r"output: (results/\S+)", forced)
    assert len(written) == 3
    assert all(Path(path).is_relative_to(folder) for path in written)
    assert contents("results") == before


def test_any_changed_setting_makes_a_trial_and_another_spelling_does_not(params):
    def trials(**changes):
        return find_trials(params | {"demo": params["demo"] | changes}, params)

    assert trials(hmm=params["demo"]["hmm"] | {"iterations": 3}) == ["demo"]
    assert trials(hmm=params["demo"]["hmm"] | {"iterations": "2"}) == []
    assert find_trials(params | {"mine": params["demo"]}, params) == ["mine"]


def test_only_prune_removes_a_record(call, project, params, small):
    identity, lookup, description = (step.product for step in small)
    assert stale_records(parse_studies(params)) == []
    params["benchmark"]["grid"][0]["systems"] = ["lookup"]
    Path("params.yaml").write_text(yaml.safe_dump(params))
    call(project, "snakemake", "all", "--delete-all-output")
    prune = (sys.executable, "-m", "respell.experiment", "prune")
    assert str(identity) in call(project, *prune)
    assert identity.exists()
    call(project, *prune, "--delete")
    assert [path.exists() for path in (identity, lookup, description)] == [False, True, True]


def test_finished_work_is_not_redone_and_downloads_stay_capped(call, project, small):
    """The predictions lie where release 63bcdaa put them, and what they came from is gone."""
    cell, predictions = small[1], small[1].predictions
    predictions.folder.rename(f"work/baseline/demo-lookup-n200-s0-{predictions.key}")
    cell.product.unlink()
    for folder in ("work/files", "work/split"):
        shutil.rmtree(folder)
    output = call(project, "snakemake", "records", "--resources", "gpu=1")
    assert output.jobs == {"split_corpus": 1, "score_cell": 1, "records": 1}
    assert re.search(r"Provided resources: gpu=.*downloads=\D*3\b", output)


def test_a_job_finds_its_step_whatever_its_path_says(params, plan):
    [cell] = (step for step in plan().cells if step.cell[2:4] == ("0", "adaptive"))
    for step in (cell, cell.predictions.ranker, cell.predictions.modern.files):
        assert find_step({"demo": params["demo"]}, step.product).product == step.product
    with pytest.raises(RespellError, match="no step writes"):
        find_step({"demo": params["demo"]}, Path("work/hmm/demo/n0-s0/000000000000/model.npz"))
