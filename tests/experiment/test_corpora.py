import csv
import shutil
import unicodedata

import pytest

from respell.documents.pairs import Pair, historical_side
from respell.errors import RespellError
from respell.experiment.corpora import load_part, preprocess, read_corpora
from respell.experiment.records import Record, ReleasedRecord
from respell.files import read_lines

TEST_SETS = {
    "de": (9590, 44.38),
    "es": (12479, 73.40),
    "hu": (16779, 17.53),
    "is": (6037, 47.62),
    "pt": (27078, 65.19),
    "sl": (5970, 40.75),
    "sv": (29217, 58.63),
}


def test_preprocessing():
    raw = [("Vnd", "Und"), (",", ","), ("x", "…"), ("", "a"), ("1650", "1650"), ("2", "zwei")]
    raw += [("u\u0308ber", "über"), ("muſtu", "musst du"), ("&", "und"), ("+", "+")]
    assert preprocess(map(Pair._make, raw)) == [
        ("vnd", "und"),
        ("0000", "0000"),
        ("2", "zwei"),
        ("über", "über"),
        ("muſtu", "musst du"),
        ("+", "+"),
    ]


@pytest.mark.parametrize(
    ("segments", "lengths"), [("sentences", [100, 23, 1]), ("punctuation", [3, 50, 50, 20, 1])]
)
def test_segments(tmp_path, segments, lengths):
    path = tmp_path / "corpus"
    path.write_text("a\ta\n" * 3 + "/\t;\n" + "b\tb\n" * 120 + "\t\n" + "c\tc\n")
    assert [len(segment) for segment in load_part([path], segments)] == lengths
    assert max(map(len, load_part([path], segments, limits=(7, 7)))) == 7


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encoding_and_line_ending_do_not_matter(tmp_path, encoding):
    text = unicodedata.normalize("NFD", 'vͤber\tüber\r\n"a\t"a\r\n\r\nnull\tNA')
    (tmp_path / "corpus").write_bytes(text.encode(encoding))
    expected = [[("vͤber", "über"), ('"a', '"a')], [("null", "na")]]
    assert load_part([tmp_path / "corpus"], "sentences") == expected


@pytest.mark.parametrize("line", ["vnd und", "a\tb\tc"])
def test_malformed_line_is_named_unless_the_sheet_skips_it(tmp_path, line):
    path = tmp_path / "corpus"
    path.write_text(f"a\ta\n{line}\n")
    with pytest.raises(RespellError, match="corpus, line 2: expected 2 columns"):
        load_part([path], "sentences")
    assert load_part([path], "sentences", {2}) == [[("a", "a")]]


def test_corpus_without_words(tmp_path):
    (tmp_path / "corpus").write_text(".\t.\n")
    with pytest.raises(RespellError, match="no words"):
        load_part([tmp_path / "corpus"], "sentences")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x\tde\tX\tone.txt\t\t\tMIT\tme", r"line \d+: .*needs \{part\}"),
        ("x\tde\tX\t{part}\tlines\t\tMIT\tme", "segments: Input should be 'sentences' or"),
        ("x\tde\tX\t{part}\t\t\tMIT\tme\t" + "0" * 64, "give 3 checksums, or none"),
        ("x\tde", "name: Field required"),
        ("x de X {part} MIT me", "with a tab between them: corpus, language"),
        ("de\tde\tX\t{part}\t\t\tMIT\tme", "two rows are called de"),
    ],
)
def test_bad_row_in_the_sheet(project, row, message):
    with (project / "workflow/corpora.tsv").open("a") as sheet:
        sheet.write(f"{row}\n")
    with pytest.raises(RespellError, match=message):
        read_corpora()


@pytest.mark.parametrize("name", TEST_SETS)
def test_tokens_and_segments_are_the_authors(with_mirror, plan, build, name):
    step = next(step for step in plan("benchmark").released if step.label == name)
    test = build(step.corpus).load("test")
    pairs = [pair for segment in test for pair in segment]
    identity = 100 * sum(historical == modern for historical, modern in pairs) / len(pairs)
    assert (len(pairs), round(identity, 2)) == TEST_SETS[name]

    theirs = [[]]
    for line in read_lines(build(step.files).paths()[step.runs.index(("hmm", "0"))]):
        if line.strip():
            theirs[-1].append(line.split("\t")[0].replace("÷", " "))
        else:
            theirs.append([])
    assert historical_side(test) == list(filter(None, theirs))


def test_every_released_accuracy_is_reproduced(with_mirror, plan, build, root):
    with (with_mirror / "acl2020/INDEX.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        expected = {(row["corpus"], row["n"], row["system"]): row["accuracy"] for row in rows}
    found = {}
    for step in plan("benchmark").released:
        record = ReleasedRecord.load(build(step).product)
        committed = ReleasedRecord.load(root / step.product)
        for ours, kept in zip(record.outcomes, committed.outcomes, strict=True):
            found[record.corpus, ours.n, ours.system] = f"{ours.test.accuracy:.2f}"
            assert (ours.correct == kept.correct).all()
    assert found == expected


@pytest.mark.parametrize(("corpus", "folder"), [("en", "icamet"), ("de-germanc", "germanc")])
def test_row_runs_once_the_user_supplies_its_files(
    with_mirror, project, params, plan, build, corpus, folder
):
    params["benchmark"]["grid"] = [{"systems": ["lookup"], "corpora": [corpus], "n": ["all"]}]
    with pytest.raises(RespellError, match=f"(?s)data/{folder}/train.txt: .*Put it at this path"):
        build(plan("benchmark").cells[0])

    (project / "data" / folder).mkdir(parents=True)
    for part in ("train", "dev", "test"):
        shutil.copy(with_mirror / f"english-shakespeare/{part}.tsv", f"data/{folder}/{part}.txt")
    record = Record.load(build(plan("benchmark").cells[0]).product)
    # The figures of the corpus's own README, less 15 ampersands: the benchmark drops them.
    assert record.test.tokens == 15728 - 15
    assert record.test.accuracy == pytest.approx(90.56, abs=0.05)
