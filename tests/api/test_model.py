import io
import json

import pytest

import respell
from respell import Alternative, Prediction, RespellError


class Table:
    """A stand-in for a trained system, which remembers what it was shown."""

    language = "de"
    answers = {  # noqa: RUF012
        "vnd": Prediction("und", 0.9, (Alternative("vnd", 0.06), Alternative("uns", 0.04))),
        "th": Prediction("the", 0.9),
        "tis": Prediction("'tis", 0.9),
        "καὶ": Prediction("in", 0.1),
        "ἀμήν": Prediction("amen", 0.9),
        "vff": Prediction("auf", 0.1),
        "theil": Prediction("teil", 0.6, (Alternative("heil", 0.3), Alternative("theil", 0.1))),
    }

    def __init__(self):
        self.shown = []

    def normalize(self, sentences):
        self.shown += sentences
        return [
            [self.answers.get(token.lower(), Prediction(token.lower(), 0.5)) for token in tokens]
            for tokens in sentences
        ]

    def save(self, folder):
        folder.mkdir(exist_ok=True)
        (folder / "model.json").write_text("{}")
        (folder / "arrays.npz").touch()


@pytest.fixture
def model():
    return respell.Model(Table())


def test_text_keeps_case_punctuation_and_layout(model):
    text = "  VND ein Theil/vnd\r\n\r\nGOtt, Thei-\nl.\n"
    assert model.normalize(text) == "  UND ein Teil/und\r\n\r\nGOtt, Tei-\nl.\n"
    assert model.normalize("") == ""


def test_elisions_keep_their_one_apostrophe(model):
    assert model.normalize("th' th 'th 'tis tis 'vnd'") == "th' the 'th 'tis 'tis 'und'"


def test_alternatives_have_the_case_of_the_token(model):
    assert model.normalize_tokens([["Vnd"], []]) == [
        [Prediction("Und", 0.9, (Alternative("Vnd", 0.06), Alternative("Uns", 0.04)))],
        [],
    ]


def test_a_doubtful_word_stays_and_its_change_becomes_an_alternative(model):
    assert model.normalize("vnd Theil", min_confidence=0.9) == "und Theil"
    assert model.normalize_tokens([["Theil"]], min_confidence=0.9) == [
        [Prediction("Theil", 0.1, (Alternative("Teil", 0.6), Alternative("Heil", 0.3)))]
    ]


def test_what_is_no_word_is_copied_unseen_and_long_sentences_are_cut():
    system, tokens = Table(), ["", "x" * 101, *["vnd"] * 201]
    (predictions,) = respell.Model(system).normalize_tokens([tokens])
    assert [prediction.word for prediction in predictions] == [*tokens[:2], *["und"] * 201]
    assert list(map(len, system.shown)) == [200, 1]


def test_only_a_likely_word_replaces_one_in_another_script(model):
    assert model.normalize("vff καὶ ἀμήν") == "auf καὶ amen"


def test_a_sentence_may_be_an_iterator(model):
    assert model.normalize_tokens([iter(["vnd"])]) == model.normalize_tokens([["vnd"]])


def test_wrong_arguments_are_refused(model):
    for sentences in (["vnd", "ſo"], [["vnd", float("nan")]]):
        with pytest.raises(TypeError, match="sentences of tokens"):
            model.normalize_tokens(sentences)
    with pytest.raises(RespellError, match="from 0 to 1"):
        model.normalize("vnd", min_confidence=80)


def test_json_lines_point_into_a_long_text(model, tmp_path):
    text = "Ein ſo\r\nguter Theil.\r\n" * 14_000
    (tmp_path / "old.txt").write_bytes(text.encode())
    model.normalize_file(tmp_path / "old.txt", output := io.StringIO(), to="jsonl")
    records = list(map(json.loads, output.getvalue().splitlines()))
    assert [text[record["start"] : record["end"]] for record in records] == [
        *["Ein", "ſo", "guter", "Theil", "."] * 14_000
    ]
    assert records[-2] == {
        "file": str(tmp_path / "old.txt"),
        "line": 28_000,
        "start": len(text) - 8,
        "end": len(text) - 3,
        "token": "Theil",
        "word": "Teil",
        "confidence": 0.6,
        "alternatives": [
            {"word": "Heil", "probability": 0.3},
            {"word": "Theil", "probability": 0.1},
        ],
    }


def test_a_long_token_list_keeps_its_lines(model, tmp_path):
    (tmp_path / "old.tsv").write_text("Vnd\nein\n\n" * 10_000)
    model.normalize_file(tmp_path / "old.tsv", tmp_path / "new.tsv")
    assert (tmp_path / "new.tsv").read_text() == "Vnd\tUnd\nein\tein\n\n" * 10_000
    model.normalize_file(tmp_path / "old.tsv", output := io.StringIO(), to="jsonl")
    assert json.loads(output.getvalue().splitlines()[-1])["line"] == 29_999


def test_an_input_is_not_overwritten_under_another_name(model, tmp_path):
    (tmp_path / "old.txt").write_text("vnd")
    (tmp_path / "link.txt").symlink_to("old.txt")
    with pytest.raises(RespellError, match="is an input"):
        model.normalize_file(tmp_path / "old.txt", tmp_path / "link.txt")


def test_damage_late_in_a_file_leaves_no_output(model, tmp_path):
    (tmp_path / "old.txt").write_bytes(("ſo " + "x" * 600_000).encode() + b"\xff\n")
    with pytest.raises(RespellError, match="0xFF"):
        model.normalize_file(tmp_path / "old.txt", tmp_path / "new.txt")
    assert [path.name for path in tmp_path.iterdir()] == ["old.txt"]


def test_only_a_model_is_saved_over(model, tmp_path):
    model.save(tmp_path / "model")
    model.save(tmp_path / "model")
    (tmp_path / "model" / "labels.tsv").touch()
    with pytest.raises(RespellError, match=r"holds labels\.tsv"):
        model.save(tmp_path / "model")
    with pytest.raises(RespellError, match="holds model"):
        model.save(tmp_path)
    with pytest.raises(RespellError, match="is a file"):
        model.save(tmp_path / "model" / "labels.tsv")


@pytest.mark.parametrize("names", [["model.json"], ["model.json", "arrays.npz", "notes.json"]])
def test_files_that_only_resemble_a_model_are_not_saved_over(model, tmp_path, names):
    for name in names:
        (tmp_path / name).write_text("mine")
    with pytest.raises(RespellError, match=f"holds {names[-1]}"):
        model.save(tmp_path)
    assert [(tmp_path / name).read_text() for name in names] == ["mine"] * len(names)


def test_every_public_name_exists():
    assert [getattr(respell, name).__name__ for name in respell.__all__] == respell.__all__
