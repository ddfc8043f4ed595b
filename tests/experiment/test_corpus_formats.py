import json
from itertools import chain
from pathlib import Path

import pytest

from respell.documents.pairs import historical_side
from respell.errors import RespellError
from respell.experiment import store
from respell.experiment.corpora import (
    READERS,
    is_scored,
    preprocess,
    put_back,
    read_alpino,
    read_corpora,
    read_freem,
    read_translit,
    read_verses,
)
from respell.experiment.records import Record
from respell.experiment.steps.data import PrepareRawCorpus, plan_corpus
from respell.experiment.steps.scoring import score_freem

# The number of test tokens, and the accuracy of leaving them as they are.
OPEN_CORPORA = {
    "en-kjv": (21460, 83.03),
    "fr": (75792, 69.84),
    "nl": (27053, 94.92),
    "pl": (8145, 68.03),
}


@pytest.fixture
def write(tmp_path):
    def to_file(text, name="file"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return to_file


def shown(sentences):
    """Write each sentence as `same|old>modern|...`."""
    return [
        "|".join(old if old == new else f"{old}>{new}" for old, new in sentence)
        for sentence in sentences
        if sentence
    ]


def book(*verses, number=int):
    verses = [{"verse": number(n), "text": text} for n, text in enumerate(verses, 1)]
    return json.dumps({"chapters": [{"chapter": number(1), "verses": verses}]})


def conllu(*rows):
    cells = (row.split(" ", 2) for row in rows)
    return "".join("\t".join([n, form, *"_" * 7, misc]) + "\n" for n, form, misc in cells)


@pytest.mark.parametrize(
    ("old", "modern", "pairs"),
    [
        ("I’ay vn chat & vn rat.", "J’ai un chat et un rat.", None),
        ("Il eſt tres-content", "Il est très content", "Il|eſt>est|tres-content>très content"),
        ("Il vient en ſuite", "Il vient ensuite", "Il|vient|en|ſuite>suite"),
        ("Dort il peut- eſtre", "Dort-il peut-être", "Dort|il|peut|-|eſtre>être"),
        ("Mange-t'il d'auantage", "Mange-t-il davantage", None),
        ("Marie chante donc, hier", "Marie chante hier", "Marie|chante|donc|,|hier"),
        ("«Marie  chante»", "Marie chante ici", '"|Marie|chante|"'),
    ],
)
def test_freem_tokens_are_those_of_the_old_sentence_alone(write, old, modern, pairs):
    labelled = list(read_freem([write(f"{old}\t{modern}\r\n")]))
    unrelated = read_freem([write(f"{old}\tRien, rien.\n")])
    assert historical_side(labelled) == historical_side(unrelated)
    if pairs:
        assert shown(labelled) == [pairs]
    else:
        words = [pair.modern.lower() for pair in labelled[0] if pair.modern != "."]
        assert put_back([old.replace("’", "'")], words) == [modern.replace("’", "'")]


def test_freem_leaves_out_long_repeats_of_test_sentences_and_half_lines(write):
    test = write("Le Roy dort encore\tLe Roi dort encore\nOuy\tOui\n", "test")
    train = write("Le Roi dort encor\tLe Roi dort encore\nOuy\tOui\n\t\n\tNon\nIcy\tIci\n")
    assert shown(read_freem([train], [test])) == ["Ouy>Oui", "Icy>Ici"]


def test_put_back_keeps_case_spaces_marks_and_numbers():
    words = ["le", "roi", "et", "j'", "ai", "0000", "très bon"]
    sentences = ["LE Roy ; & I'ay", "...", "(1650) Tres-bon"]
    assert put_back(sentences, words) == ["LE Roi ; et J'ai", "...", "(1650) Très bon"]


def test_verses(write):
    old = book(
        "¶ Hee shalbe him selfe, & &thorn; Kings cat fr&#333; Beth-el.",
        "You sleepe now.Written at home",
    )
    modern = book(
        "He shall be himself and the king’s cat from Bethel.", "Ye sleep now.", number=str
    )
    assert shown(read_verses([write(old, "old"), write(modern, "modern")])) == [
        "¶|Hee>He|shalbe>shall be|him selfe>himself|,|&>and|þ>the|Kings>king's|cat|frō>from"
        "|Beth-el>Bethel|.",
        "You>Ye|sleepe>sleep|now|.",
    ]


@pytest.mark.parametrize(
    ("books", "message"),
    [
        ([book("a", "b"), book("a")], "0: only one of this and .*1 has verse 1:2"),
        ([book("a"), "[1]"], "1: this is no book"),
        ([book("a")[:-3], book("a")], "0: this is no book"),
        ([book("a")], "no counterpart"),
    ],
)
def test_books_that_do_not_match(write, books, message):
    with pytest.raises(RespellError, match=message):
        list(read_verses([write(text, str(n)) for n, text in enumerate(books)]))


@pytest.mark.parametrize(
    ("tokens", "pairs"),
    [
        ("Een [ @alt vis  visch ] [ 3 ] |", "Een|visch>vis|[|3|]||"),
        ("[ @phantom uit ] [ @phantom te ] [ @alt gaan uittegaan ]", "uittegaan>uit te gaan"),
        ("[ @phantom van ] [ @alt wie wier ] [ @phantom de ] kat", "wier>van wie de|kat"),
        ("[ @mwu_alt zomaar zoo maar ] [ @mwu van daag ]", "zoo maar>zomaar|van|daag"),
        ("[ @alt rode roode kat [ @alt zo zoo ]", "roode>rode|kat|zoo>zo"),
    ],
)
def test_alpino(write, tokens, pairs):
    assert shown(read_alpino([write(f"1-1|{tokens}\n\n")])) == [pairs]


@pytest.mark.parametrize("line", ["geen id", "1-2|[ @skip kat ]", "1-2|[ @alt kat ]"])
def test_bad_alpino_line_is_named(write, line):
    with pytest.raises(RespellError, match="file, line 2: "):
        list(read_alpino([write(f"1-1|kat\n{line}\n")]))


def test_translit(write):
    first = conllu(
        "1-2 Miałem Translit=Miáłem",
        "1 Miał Translit=Miáł",
        "2 em Translit=em",
        "2.1 go _",
        "3 dlatego Case=Gen|Translit=dla tego",
        "4 kota SpaceAfter=No|Translit=kotá",
        "5 . SpaceAfter=No|Translit=.",
    )
    second = conllu("1 Nie SpaceAfter=No|Translit=Nie", "2 ma Translit=má")
    assert shown(read_translit([write(f"# sent_id = 1\n{first}\n{second}")])) == [
        "Miáłem>Miałem|dla tego>dlatego|kotá>kota|.",
        "Niemá>Nie ma",
    ]


@pytest.mark.parametrize("text", [conllu("1 kot _"), "1\tkot\tTranslit=kot\n"])
def test_bad_translit_line_is_named(write, text):
    with pytest.raises(RespellError, match="file, line 1: this is no token"):
        list(read_translit([write(text)]))


@pytest.fixture
def tiny_french(project, params, write):
    """Make `fr` a corpus of four files, and ask for two cells of it and one of another."""
    files = {
        "train-1": "Le Roy & moy\tLe Roi et moi\n",
        "train-2": "Il eſt icy\tIl est ici\n",
        "dev-1": "Ouy\tOui\n",
        "test-1": "Le Roy & luy, par tout.\tLe roi et lui, partout.\n",
    }
    rows = [f"fr\t{name[:-2]}\t{write(text, name).name}\n" for name, text in files.items()]
    write("".join(["corpus\tpart\tpath\n", *rows]), "workflow/corpus-files.tsv")
    params["demo"]["grid"] = [
        {"systems": ["identity", "lookup"], "corpora": ["fr"], "n": ["all"]},
        {"systems": ["identity"], "corpora": ["demo"], "n": ["all"]},
    ]


def test_only_french_records_have_its_measure(tiny_french, plan, build):
    paths = {step.cell.corpus + step.cell.system: build(step).product for step in plan().cells}
    identity, lookup = Record.load(paths["fridentity"]), Record.load(paths["frlookup"])
    assert (identity.test.tokens, identity.test.right, lookup.test.right) == (6, 3, 5)
    # `Roi` has the wrong case and `par tout` a space, though their tokens are right.
    assert (lookup.freem.reference_words, lookup.freem.reference_right) == (7, 4)
    assert identity.freem.reference_right == 3
    assert "freem" not in paths["demoidentity"].read_text()
    assert Record.load(paths["demoidentity"]).freem is None


def test_raw_corpus_is_read_in_its_format_too(tiny_french, build):
    corpus = plan_corpus(read_corpora()["fr"])
    raw = build(PrepareRawCorpus("fr", corpus.files, corpus.segments, corpus.skip_lines, None))
    assert shown(raw.load("test")) == ["Le|Roy>roi|&>et|luy>lui|,|par|tout|."]


def test_key_covers_the_reader_and_the_parts(tiny_french, monkeypatch):
    keys = {plan_corpus(read_corpora()["fr"]).key}
    monkeypatch.setitem(READERS, "freem", READERS["freem"]._replace(version=1000))
    keys.add(plan_corpus(read_corpora()["fr"]).key)
    sheet = Path("workflow/corpus-files.tsv")
    sheet.write_text(sheet.read_text().replace("train\ttrain-2", "dev\ttrain-2"))
    keys.add(plan_corpus(read_corpora()["fr"]).key)
    assert len(keys) == 3


def test_part_without_files(tiny_french):
    with pytest.raises(RespellError, match="no row is for the train set of nl"):
        plan_corpus(read_corpora()["nl"])


@pytest.mark.parametrize("name", OPEN_CORPORA)
def test_every_file_has_an_address_and_a_checksum_and_one_part(project, name):
    sources = plan_corpus(read_corpora()[name]).files.sources
    assert all(source.sha256 and store.url_of(source.path) for source in sources)
    assert len({source.path for source in sources}) == len(sources)


@pytest.mark.parametrize("name", OPEN_CORPORA)
def test_real_test_set(with_mirror, name):
    corpus = plan_corpus(read_corpora()[name])
    sentences = READERS[corpus.format].read(corpus.paths()["test"], [])
    test = preprocess(chain.from_iterable(sentences), is_scored)
    identity = round(100 * sum(old == new for old, new in test) / len(test), 2)
    assert (len(test), identity) == OPEN_CORPORA[name]
    if name == "fr":
        # Bawden et al. (2022) publish 72.73 and 72.72 for leaving the text as it is.
        score = score_freem(corpus, [pair.historical for pair in test])
        assert (round(score.by_reference, 2), round(score.symmetrised, 2)) == (72.73, 72.72)
        assert round(score_freem(corpus, [pair.modern for pair in test]).symmetrised, 1) == 98.9
