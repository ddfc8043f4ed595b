"""A user's documents, from a row of the sheet."""

import gzip
import re
from pathlib import Path

import pytest

import respell
from respell.errors import RespellError
from respell.experiment import documents
from respell.experiment.documents import deal, plan_collections, sum_up
from respell.experiment.jobs import Jobs


def add_row(**cells):
    sheet = Path("workflow/corpora.tsv")
    header = sheet.read_text().partition("\n")[0].split("\t")
    cells = {"corpus": "mine", "language": "en", "name": "My letters"} | cells
    with sheet.open("a") as file:
        file.write("\t".join(cells.get(column, "") for column in header) + "\n")


@pytest.fixture
def letters(project):
    folder = Path("data/my letters")
    (folder / "1602").mkdir(parents=True)
    words = re.findall(r"(?m)^[^\t\n]+", Path("workflow/demo/train.tsv").read_text())
    (folder / "first.txt").write_text(" ".join(words[:400]))
    (folder / "1602/second.txt.gz").write_bytes(gzip.compress(" ".join(words[400:]).encode()))
    (folder / "third.txt").write_text("I haue the zwug.\n")
    return folder


def test_documents_without_labels_come_back_and_a_bad_one_is_named(call, project, letters):
    (letters / "scan.pdf").write_bytes(b"%PDF-1.7\n\0\0")
    (letters / "huge.txt").write_text(f"I haue it.{' ' * 50_000}\n" * 81)
    add_row(documents=str(letters))
    output = call(project, "snakemake", "normalize", "--retries", "1", check=False)
    folder = Path(re.search(r"mine: 4 of 5 documents are in (\S+)", output)[1])
    assert re.search(r"data/my letters/scan.pdf: .*PDF", output)
    assert "scan.pdf" in Path("work/logs/normalize.log").read_text()
    assert (folder / "third.txt").read_text().startswith("I have the ")
    assert (folder / "1602/second.txt").is_file()
    assert (folder / "huge.txt").read_text().split() == ["I", "have", "it."] * 81
    assert len(list(Path("work/slice").rglob("modern.txt"))) == 3
    assert not list(folder.glob(".shards/mine-1-*")), "the next run must try the bad file again"


def test_shards_with_labels_give_what_one_command_gives(letters, build, params, monkeypatch):
    monkeypatch.setattr(documents, "SHARD_BYTES", 100)
    monkeypatch.setattr(documents, "can_be_cut", lambda path: False)
    labels = letters / "labels.tsv"
    labels.write_text("zwug\tletter\n")
    add_row(documents=str(letters), labels=str(labels), files="workflow/demo/{part}.tsv")
    [collection] = plan_collections()
    assert len(Jobs(params).shards(only_missing=True)) == len(collection.shards) == 3
    *_, shard = map(build, collection.shards)
    assert sum_up([collection])[1] == []
    assert Jobs(params).shards(only_missing=True) == []
    assert (collection.destination / "third.txt").read_text() == "I have the letter.\n"

    respell.load(collection.shards[0].model.product.parent).normalize_files(letters, "at-once")
    assert not (collection.destination / labels.name).exists()
    for name in ("first.txt", "1602/second.txt", "third.txt"):
        assert (collection.destination / name).read_text() == Path("at-once", name).read_text()

    # As under --forceall, where Snakemake removes each job's product first.
    (collection.destination / "third.txt").write_text("Corrected.\n")
    for step in (shard.model, shard):
        step.product.unlink()
        step.run()
    assert (collection.destination / "third.txt").read_text() == "Corrected.\n"


class Lettering:
    language = "en"

    def normalize(self, sentences):
        return [[respell.Prediction(token.replace("v", "u")) for token in x] for x in sentences]


def test_a_huge_file_is_cut_and_gives_what_one_command_gives(project, build, monkeypatch):
    (folder := Path("data/huge")).mkdir(parents=True)
    # Passages are cut by their characters, so padding makes many of few tokens.
    verse = "".join(f"Vnto {n} vs,\r\nAnd vp-\r\non.{' ' * 900}\r\n" for n in range(400))
    (folder / "verse.txt").write_bytes(verse.encode("utf-16"))
    (folder / "list.tsv").write_text("".join(f"vs{'e' * n}\t{'x' * 900}\n\n" for n in range(300)))
    (folder / "torn.txt.gz").write_bytes(gzip.compress(verse.encode() * 3, 0)[:-9])
    (folder / "small.txt").write_text("vp")
    add_row(documents=str(folder))
    model = respell.Model(Lettering())
    monkeypatch.setattr(documents, "SHARD_BYTES", 120_000)
    monkeypatch.setattr(respell, "load", lambda *_, **__: model, raising=False)
    [collection] = plan_collections()
    (product := collection.shards[0].model.product).parent.mkdir(parents=True)
    product.touch()
    assert [len(getattr(shard, "slices", ())) for shard in collection.shards] == [0, 3, 10, 7]
    for shard in collection.shards:
        build(shard)
    for name in ("verse.txt", "list.tsv", "small.txt"):
        model.normalize_file(folder / name, name)
        assert (collection.destination / name).read_bytes() == Path(name).read_bytes()
    (error,) = sum_up([collection])[1]
    assert "torn.txt.gz: the compressed file is truncated" in error
    assert not (collection.destination / "torn.txt").exists()


def test_an_edited_document_gets_a_new_folder(letters):
    add_row(documents=str(letters))
    before = plan_collections()[0].destination
    assert plan_collections()[0].destination == before
    (letters / "third.txt").write_text("More.\n")
    assert plan_collections()[0].destination != before


def test_shards_keep_the_order_and_are_few():
    sizes = {f"page {number}": 700_000 + number for number in range(5000)}
    shards = list(deal(sizes))
    assert [name for shard in shards for name in shard] == list(sizes)
    assert 400 < len(shards) <= documents.MOST_SHARDS


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"files": "workflow/demo/{part}.tsv"}, "no row has documents"),
        ({"documents": "data/nowhere"}, "data/nowhere: there is no such file or folder"),
        ({"documents": "."}, "the pipeline's own output"),
        ({"labels": "data/labels.tsv"}, r"line \d+: .*name the `documents`"),
    ],
)
def test_a_wrong_row(params, row, message):
    add_row(**row)
    with pytest.raises(RespellError, match=message):
        Jobs({"demo": params["demo"]}).shards(only_missing=True)


def test_a_row_as_a_spreadsheet_saves_it_and_a_folder_as_macos_names_it(letters):
    letters.rename("data/Briefe, Mu\u0308ller")
    add_row(documents='"data/Briefe, M\u00fcller"', modern="\t\t")
    assert [len(shard.names) for shard in plan_collections()[0].shards] == [3]


def test_a_study_cannot_score_documents(letters, params, plan):
    add_row(documents=str(letters))
    params["demo"]["grid"][0]["corpora"] = ["mine"]
    with pytest.raises(RespellError, match="no labelled `files`"):
        plan()
