"""What the editor does to texts and to the disk, and that `normalize` then does the same."""

import json
import random
import shutil
import time
from pathlib import Path

import pytest

import respell
from respell.api.sources import read_training_data
from respell.documents.registry import documents_under

CORRECTIONS = Path("respell-corrections.jsonl")


def words(session, file=0):
    edition = session.edition(file)
    pages = map(edition.page, edition.page(0)["starts"])
    return [word for page in pages for row in page["rows"] for word in row["words"]]


def shown(session, file=0):
    return " ".join(word["modern"] for word in words(session, file))


def correct(session, old, modern, nth=0, file=0, **scope):
    start = int(session.edition(file).index.occurrences(old)[nth])
    end = start + len(old.split())
    session.correct(file, start, end, session.edition(file).old(start, end), modern, **scope)


def exported(session, file=0, to="same", choice=False):
    session.exporter(file, to, choice=choice)(Path("exported"))
    return Path("exported").read_text()


def normalized(model, name="letter.txt", **options):
    model.with_rules(corrections=CORRECTIONS).normalize_file(name, "normalized", **options)
    return Path("normalized").read_text()


def edit_source(old, new, name="letter.txt"):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def finished(session):
    while True:
        with session.lock:
            if not (state := session.state())["job"]:
                return state
        time.sleep(0.01)


def test_a_correction_is_for_one_place_and_the_source_stays(start, guesser):
    source, session = Path("letter.txt").read_bytes(), start()
    correct(session, "then", "than")
    assert "more than I need , and then some" in shown(session)
    assert "more than I need, and then some" in normalized(guesser())
    assert Path("letter.txt").read_bytes() == source
    header, entry = map(json.loads, CORRECTIONS.read_text().splitlines())
    assert header == {"format": "respell corrections", "version": 1}
    assert [entry[key] for key in ("old", "modern", "file", "line")] == [
        "then",
        "than",
        "letter.txt",
        3,
    ]


def test_everywhere_follows_the_case_and_spares_what_was_unticked_or_decided(start, guesser):
    Path("other.txt").write_text("SONNE and sonne and sonne.")
    session = start("letter.txt", "other.txt")
    correct(session, "sonne", "sun", 1)
    correct(session, "sonne", "Son", 2, everywhere=True, spared=[(1, 4)])
    assert [x["modern"] for x in words(session) if x["old"].lower() == "sonne"] == [
        "son",
        "sun",
        "Son",
    ]
    assert shown(session, 1) == "SON and son and sonne ."
    assert guesser().with_rules(corrections=CORRECTIONS).normalize("A sonne") == "A son"


def test_everywhere_keeps_a_capital_that_the_model_gave(start):
    Path("days.txt").write_text("Munday and munday.")
    correct(session := start("days.txt"), "Munday", "Moonday", everywhere=True)
    assert shown(session) == "Moonday and Moonday ."


@pytest.mark.parametrize(
    ("old", "modern", "written"),
    [
        ("to morrow", "tomorrow", "Come tomorrow, when"),
        ("my selfe", "my selfe", "for my selfe and"),
        ("my selfe", "my self", "for my self and"),
        ("haue", "have it", "I have it more"),
        ("need", "ne ed", "I ne ed, and"),
        ("neighbours", "neighbours", "our neigh-\nbours. Come"),
    ],
)
@pytest.mark.parametrize("everywhere", [False, True])
def test_words_are_joined_split_and_kept(start, guesser, old, modern, written, everywhere):
    correct(session := start(), old, modern, everywhere=everywhere)
    assert written in exported(session)
    assert exported(session) == normalized(guesser())


def test_a_change_for_everywhere_leaves_the_longer_words_that_have_it(start, guesser):
    Path("a.txt").write_text("The selfe, my selfe, my selfe.")
    session = start("a.txt")
    assert session.occurrences(0, 1, 2, limit=9)["count"] == 1
    correct(session, "selfe", "soul", everywhere=True)
    correct(session, "my", "mine", 1)
    assert exported(session) == normalized(guesser(), "a.txt") == "The soul, myself, mine soul."


def test_learning_merges_no_decided_word_away_and_keeps_the_progress(start, guesser, monkeypatch):
    monkeypatch.setattr("respell.editor.learning.train", lambda *_, **__: guesser())
    Path("a.txt").write_text("It is my selfe.")
    opened = guesser(selfe=[("self", 0.3)])
    read = opened._system.read
    opened._system.read = lambda rows, _: read(rows, [[False] * len(row) for row in rows])
    correct(session := start("a.txt", model=opened), "selfe", "soul", everywhere=True)
    session.learn()
    (file,) = finished(session)["files"]
    assert shown(session) == "It is my soul ."
    assert file["doubtful"] - file["left"] == 1


def test_what_is_left_of_a_merge_becomes_doubtful(start):
    correct(session := start(), "my", "mine", 1)
    assert next(x for x in words(session) if x["old"] == "selfe")["doubtful"]


@pytest.mark.parametrize("form", ["", " ", "a\tb", "a\nb", "a\x00", "\ud800", "x" * 101])
def test_a_form_that_no_file_can_hold_is_refused(start, form):
    with pytest.raises(respell.RespellError, match="a form"):
        correct(start(), "then", form)
    assert not CORRECTIONS.exists()


def test_words_that_the_document_keeps_apart_or_settles_are_refused(start):
    tei = '<p>then <w norm="dear">deere</w></p><p>sonne</p><p>then</p>'
    Path("a.xml").write_text(f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text>{tei}</text></TEI>')
    session = start("a.xml")
    with pytest.raises(respell.RespellError, match="itself gives"):
        session.correct(0, 1, 2, "deere", "deer")
    with pytest.raises(respell.RespellError, match="cannot be joined"):
        session.correct(0, 2, 4, "sonne then", "x")
    with pytest.raises(respell.RespellError, match="has changed"):
        session.correct(0, 0, 1, "sonne", "son")


@pytest.mark.parametrize("seed", range(3))
def test_after_any_actions_the_page_the_export_and_normalize_agree(start, guesser, seed):
    rng, vocabulary = (
        random.Random(seed),
        ["my", "selfe", "my", "selfe", "then", "Then", "sonne", "haue", ",", ".", "\n"],
    )
    Path("long.txt").write_text(" ".join(rng.choices(vocabulary, k=1100)))
    session = start("long.txt")
    history = [shown(session)]
    for _ in range(20):
        edition = session.edition(0)
        first = rng.randrange(len(edition.text) - 3)
        if edition.index.is_open(first, last := first + rng.choice([1, 1, 2, 3])):
            form = rng.choice(["x", "y z", edition.old(first, last)])
            is_general = rng.random() < 0.3 and edition.old(first, last)[0].isalpha()
            session.correct(0, first, last, edition.old(first, last), form, everywhere=is_general)
            history.append(shown(session))
    assert len(set(history)) > 5
    assert "".join(history[-1].split()) == "".join(exported(session).split())
    for to in ("same", "jsonl"):
        assert exported(session, to=to) == normalized(guesser(), "long.txt", to=to)
    assert shown(start("long.txt")) == history[-1]
    for earlier in history[-2::-1]:
        session.step(back=True)
        assert shown(session) == earlier
    while session.step(back=False):
        pass
    assert shown(session) == history[-1]


@pytest.mark.parametrize(("to", "tei"), [("same", "norm"), ("same", "choice"), ("html", "norm")])
def test_an_edition_is_exported_as_normalize_writes_it(start, guesser, root, to, tei):
    shutil.copy(root / "examples/letter.xml", ".")
    correct(session := start("letter.xml"), "Phisition", "<Physician> & co")
    result = exported(session, to=to, choice=tei == "choice")
    assert "&lt;Physician&gt; &amp; co" in result
    assert result.count('resp="#respell-user"') == (to == "same")
    assert result == normalized(guesser(), "letter.xml", to=to, tei=tei)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("My deere", "A new heading, and then a line.\n\nMy deere"),
        ("My deere sonne,\n\n", ""),
        ("more then I need", "far more\nthen we need"),
        ("\n", "\r\n"),
    ],
)
def test_a_correction_finds_its_word_after_an_edit(start, guesser, old, new):
    correct(start(), "then", "than")
    edit_source(old, new)
    for text in (shown(start()), " ".join(normalized(guesser()).split())):
        assert text.count("than") == text.count("more than") == 1


def test_a_correction_whose_sentence_is_gone_is_listed_and_comes_back(start, guesser, caplog):
    sentence = "And the Lord spake vnto the sonne of {}, and said these words.\n"
    verses = "".join(map(sentence.format, ["Amram", "Nun", "Leui"]))
    text = f"Here begins the book.\n{verses}It ends."
    Path("letter.txt").write_text(text)
    correct(start(), "sonne", "son")
    edit_source(sentence.format("Amram"), "")
    correct(session := start(), "ends", "endeth")
    assert "sonne of Nun" in shown(session)
    assert [(x["old"], x["modern"]) for x in session.lost()] == [("sonne", "son")]
    assert "sonne of Nun" in normalized(guesser())
    assert "sonne -> son, made on line 2, no longer finds its word" in caplog.text
    Path("letter.txt").write_text(text)
    assert "son of Amram" in shown(start())


def test_among_equal_lines_a_correction_keeps_its_own(start):
    Path("letter.txt").write_text("then and then.\n" * 60)
    correct(start(), "then", "than", 61)
    Path("letter.txt").write_text("A title\n" + "then and then.\n" * 60)
    assert [x["modern"] for x in words(start()) if x["old"] == "then"].index("than") == 61


def test_corrections_follow_a_renamed_file_but_not_into_another_text(start, guesser):
    correct(start(), "then", "than")
    Path("letter.txt").rename("brief.txt")
    Path("other.txt").write_text("Better late then never.")
    assert "than" not in normalized(guesser(), "other.txt")
    assert "more than" in normalized(guesser(), "brief.txt")
    assert len(start("other.txt").lost()) == 1
    session = start("other.txt", "brief.txt")
    assert "more than" in shown(session, 1)
    assert not session.lost()


def test_a_source_that_changes_while_it_is_open_is_read_again(start):
    correct(session := start(), "then", "than")
    edit_source("My deere", "To vs.\nMy deere")
    with pytest.raises(respell.RespellError, match="has changed"):
        exported(session)
    finished(session)
    assert exported(session).startswith("To us.\nMy deer sonne,\n\nI have more than")
    Path("letter.txt").unlink()
    assert "gone" in finished(session)["files"][0]["error"]


def test_two_editors_share_one_file(start):
    one, two = start(), start()
    correct(one, "then", "than")
    correct(two, "deere", "dear")
    one.step(back=True)
    correct(one, "sonne", "son")
    assert shown(start()).startswith("My dear son , I have more then")


def test_a_correction_that_cannot_be_written_is_not_shown(start, monkeypatch):
    correct(session := start(), "deere", "dear")
    saved = CORRECTIONS.read_bytes()

    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="No space"):
        correct(session, "then", "than")
    assert "than" not in shown(session)
    assert CORRECTIONS.read_bytes() == saved


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "respell corrections", "version": 1}\n{"old": "a"', "line 2: this is no"),
        ('{"format": "respell corrections", "version": 1}\n{"old": "a"}', "modern: Field required"),
        ('{"format": "respell corrections", "version": 2}\n', "Upgrade"),
        ("haue\thave\n", "not a corrections file"),
    ],
)
def test_a_bad_corrections_file_is_named_and_never_overwritten(start, content, message):
    session = start()
    CORRECTIONS.write_text(content)
    for action in (start, lambda: correct(session, "then", "than")):
        with pytest.raises(respell.RespellError, match=message):
            action()
    assert CORRECTIONS.read_text() == content


def test_a_file_of_format_1_is_read_however_it_was_saved(guesser):
    lines = (Path(__file__).parent / "corrections-format-1.jsonl").read_text()
    CORRECTIONS.write_text(lines, encoding="utf-8-sig", newline="\r\n")
    assert normalized(guesser()).startswith("My dear sonne,\n\nI have more than I need, and then")


def test_the_corrections_are_no_document_of_their_folder(start):
    correct(start(), "then", "than")
    assert documents_under(["."]) == [Path("letter.txt")]


def test_a_text_is_normalized_once_unless_something_changes(start, guesser):
    expected = words(start())
    assert words(start(model=guesser(haue=[("hove", 1.0)]))) == expected
    assert "hove" in shown(start(model=guesser(haue=[("hove", 1.0)]), model_key="another"))
    assert "deere" in shown(start(min_confidence=0.6))
    for cached in Path(".cache").rglob("*.zip"):
        cached.write_bytes(cached.read_bytes()[:200])
    assert "deere" in shown(start(min_confidence=0.6))


def test_the_queue_is_that_of_review(start, guesser):
    guesser().review("letter.txt", "sheet.tsv", words=6)
    asked = [line.split("\t")[0] for line in Path("sheet.tsv").read_text().splitlines()[1:]]
    session = start()
    assert [entry["old"] for entry in session.queue()[:6]] == asked
    correct(session, "sonne", "son", everywhere=True)
    assert [entry["old"] for entry in session.queue()[:5]] == asked[1:]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("HAVE", ["haue"]),
        ("haue", ["haue"]),
        ("myself", ["my selfe"]),
        ("more than", ["more then"]),
        ("have more then", ["haue more then"]),
        ("ne*d", ["need"]),
        ("ighbo", ["neighbours"]),
        ("[a-z]", []),
        (" ", []),
    ],
)
def test_both_spellings_are_searched(start, query, found):
    correct(session := start(), "then", "than")
    assert [hit["old"] for hit in session.search(query, 10)["hits"]] == found


def test_corrections_are_labels_in_context(start):
    session = start()
    correct(session, "then", "than")
    correct(session, "to morrow", "tomorrow")
    correct(session, "come", "Came", everywhere=True)
    data = read_training_data("en", [], [CORRECTIONS], None)
    assert data.labelled == [
        [("more", "more"), ("then", "than"), ("I", "I")],
        [("to morrow", "tomorrow"), (",", ",")],
    ]
    assert data.dictionary == [("Come", "Came")]


def test_learning_spares_decided_words_and_what_the_opened_model_knew(start, guesser, monkeypatch):
    learned = guesser(sonne=[("son", 0.9)], haue=[("hue", 0.6)], then=[("thin", 0.3)])
    monkeypatch.setattr("respell.editor.learning.train", lambda *_, **__: learned)
    session = start()
    correct(session, "sonne", "sonne", 1)
    correct(session, "then", "than")
    session.learn()
    assert finished(session)["hasLearned"]
    expected = "My deer son , I have more than I need , and thin some"
    assert shown(session).startswith(expected)
    assert shown(session).endswith("the sonne is vp . Son , be good .")
    changed = {(x["old"], x["was"], x["modern"]) for x in session.learned()}
    assert changed == {
        ("sonne", "sonne", "son"),
        ("Sonne", "Sonne", "Son"),
        ("then", "then", "thin"),
    }
    assert shown(start()).startswith(expected)
    session.unlearn()
    assert shown(session) == shown(start()) != expected
    assert "thin" not in shown(session)


def test_what_was_learned_holds_when_a_source_is_edited(start, guesser, monkeypatch):
    learned = guesser(sonne=[("son", 0.9)])
    monkeypatch.setattr("respell.editor.learning.train", lambda *_, **__: learned)
    correct(session := start(), "sonne", "son", 1)
    session.learn()
    finished(session)
    edit_source("My deere", "O sonne!\nMy deere")
    finished(session)
    assert shown(session).startswith("O son ! My deer son ,")
    assert shown(start()) == shown(session)
    session.unlearn()
    edit_source("O sonne", "Ah sonne")
    finished(session)
    assert shown(session).startswith("Ah sonne ! My deer sonne ,")


def test_a_real_model_is_learned_even_without_a_word_list(start, guesser, monkeypatch):
    model = guesser(deere=[("deere", 0.1)])
    monkeypatch.setattr(model._system, "language", "qaa")
    Path("letter.txt").write_text("My deere friend is here. " * 4 + "We haue a dear friend.")
    session = start(model=model, threads=1)
    for nth in range(3):
        correct(session, "deere", "dear", nth)
    session.learn()
    assert finished(session)["trouble"] is None
    assert shown(session) == "My dear friend is here . " * 4 + "We have a dear friend ."
