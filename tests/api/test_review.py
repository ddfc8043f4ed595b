import csv
import random
from collections import Counter

import pytest

from respell import RespellError
from respell.api.inference.predictor import Predictor
from respell.api.review import write_review
from respell.api.sources import read_training_data
from respell.documents.plain_text import PlainText
from respell.models import selection
from respell.models.base import Alternative, Prediction
from respell.text.tokens import Tokenizer

GUESSES = {
    "vnd": Prediction("und", 0.9, (Alternative("uns", 0.08), Alternative("um", 0.001))),
    "thun": Prediction("thun", 0.3, (Alternative("tun", 0.25),)),
    "das": Prediction("das", 0.99),
    "der": Prediction("der", 0.9999),
}


class Guesser:
    def normalize(self, sentences):
        return [
            [self._guess(before, token.lower()) for before, token in zip(["", *s], s, strict=False)]
            for s in sentences
        ]

    def _guess(self, before, token):
        if (before, token) == (",", "das"):
            return Prediction("dass", 0.99)
        return GUESSES.get(token, Prediction(token, 1 - 0.001 * token.startswith("w")))


@pytest.fixture
def review(tmp_path):
    """Review the given texts, and return the rows by their words."""

    def run(*texts, **options):
        (tmp_path / "texts").mkdir()
        for number, text in enumerate(texts):
            (tmp_path / f"texts/{number}.txt").write_text(text, "utf-8")
        sheet = tmp_path / "sheet.tsv"
        count = write_review(Predictor(Guesser(), "de"), [tmp_path / "texts"], sheet, **options)
        with sheet.open(encoding="utf-8-sig", newline="") as file:
            rows = {row["word"]: row for row in csv.DictReader(file, delimiter="\t")}
        assert count == len(rows)
        return rows

    return run


def test_words_come_by_their_expected_errors(review):
    rows = review("der " * 50 + "Vnd\nvnd 12 , Hans", "Thun das.\n\nVnd der", words=3)
    assert list(rows) == ["Thun", "vnd", "das"]
    columns = ("suggestion", "alternatives", "frequency", "confidence")
    assert [rows["vnd"][name] for name in columns] == ["und", "uns", "3", "90%"]
    assert {rows["vnd"][f"context {number}"] for number in (1, 2, 3)} == {
        "… der der der der der der der [Vnd] vnd 12 , Hans (0.txt:1)",
        "… der der der der der der Vnd [vnd] 12 , Hans (0.txt:2)",
        "Thun das. [Vnd] der (1.txt:3)",
    }


@pytest.mark.parametrize(("times", "suggestion"), [(2, "das"), (10, "das / dass")])
def test_a_second_form_is_shown_before_it_can_be_ruled_out(review, times, suggestion):
    row = review("".join(f"{n} das " for n in range(50)), "sagt, das er. " * times)["das"]
    assert (row["suggestion"], row["context 3"].count(", [das] er")) == (suggestion, 1)


def test_merged_tokens_are_asked_as_one_word():
    (passage,) = PlainText(["kam zu\n samen"], Tokenizer("de")).passages()
    survey = selection.Survey("de")
    survey.read(passage, [Prediction("kam", 1), Prediction("zusammen", 0.6), Prediction("")], "a")
    (question,) = survey.questions(10)
    assert question[:2] == ("zu samen", ("zusammen",))


def test_a_capital_is_suggested_only_if_the_model_always_gives_it():
    (passage,) = PlainText(["leben leben leben sonne"], Tokenizer("de")).passages()
    survey = selection.Survey("de")
    survey.read(passage, [Prediction(x, 0.9) for x in ("Leben", "Leben", "leben", "Sonne")], "a")
    assert [question.suggestions for question in survey.questions(2)] == [("leben",), ("Sonne",)]


def test_words_with_labels_are_not_asked_again(review, tmp_path):
    (tmp_path / "words.tsv").write_text("VND\tund\n")
    assert list(review("vnd thun", labels=[tmp_path / "words.tsv"])) == ["thun"]


def test_words_that_a_document_settles_are_not_asked(review):
    rows = ["1\tvnd\t_\t_\t_\t_\t_\t_\t_\tNorm=und", "2\tthun\t_\t_\t_\t_\t_\t_\t_\t_"]
    assert list(review("\n".join(rows))) == ["thun"]


def test_a_file_that_fails_halfway_contributes_nothing(review):
    errors = []
    rows = review(f"thun {'1' * 200}\n\n" * 3000 + "\0", "vnd", on_error=errors.append)
    assert (list(rows), len(errors)) == (["vnd"], 1)


def test_a_survey_forgets_the_least_doubtful_words(review, monkeypatch):
    monkeypatch.setattr(selection, "MAX_WORDS", 20)
    rng = random.Random(0)
    words = ["w" + "".join(rng.choices("abcdefg", k=5)) for _ in range(300)] + ["vnd"] * 10
    rng.shuffle(words)
    rows = review(*(" ".join(words[start : start + 31]) for start in range(0, 310, 31)))
    assert len(rows) <= 20
    assert rows["vnd"]["frequency"] == "10"


@pytest.mark.parametrize(("text", "words", "message"), [("1, 2", 5, "no word"), ("vnd", 0, "is 0")])
def test_no_empty_sheet_is_written(review, tmp_path, text, words, message):
    with pytest.raises(RespellError, match=message):
        review(text, words=words)
    assert not (tmp_path / "sheet.tsv").exists()


def test_answers_become_a_dictionary_and_a_later_sheet_holds(tmp_path):
    header = "word\tsuggestion\tchecked\tcorrection\n"
    (tmp_path / "1.tsv").write_text(f"{header}das\tdas\tok\nvnd\tund\tok\nwann\twenn / wann\tok\n")
    (tmp_path / "2.tsv").write_text(f"{header}Das\tDas\t\tdas / dass\nwann\t\t\twenn\nvm\tum\n")
    data = read_training_data("de", [], [tmp_path], None)
    assert not data.labelled
    assert Counter(data.dictionary) == Counter(
        [("Das", "das"), ("Das", "dass"), ("vnd", "und"), ("wann", "wenn")]
    )
