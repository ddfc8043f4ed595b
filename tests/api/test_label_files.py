import pytest

from respell import RespellError
from respell.api.sources import read_training_data


def conllu(*sentences):
    """Make a treebank of sentences such as `vnd>und der`, where > gives a Norm."""
    lines = []
    for sentence in sentences:
        for number, token in enumerate(sentence.split(), 1):
            form, _, norm = token.partition(">")
            lines.append("\t".join([str(number), form, *"_" * 7, f"Norm={norm}" if norm else "_"]))
        lines.append("")
    return "\n".join(lines)


def tei(body):
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><p>{body}</p></body></text></TEI>'


def shown(pairs):
    return " ".join(old if old == new else f"{old}>{new}" for old, new in pairs)


@pytest.fixture
def read(tmp_path):
    """Return the sentences and the dictionary that a file gives."""

    def run(text, language="de"):
        (tmp_path / "labels").write_text(text, "utf-8")
        data = read_training_data(language, [], [tmp_path / "labels"], None)
        return list(map(shown, data.labelled)), shown(data.dictionary)

    return run


def test_a_treebank_gives_its_marked_sentences(read):
    assert read(conllu("Er>Er kam>kam vnd>und 3 .", "vnd gieng")) == (["Er kam vnd>und 3 ."], "")


def test_unmarked_words_are_modern_in_an_edition_that_marks_all_changes(read):
    text = conllu("Er kam vnd>und gieng>ging mit vns>uns .", "noch nicht gethan")
    assert read(text) == (["Er kam vnd>und gieng>ging mit vns>uns ."], "")


def test_unmarked_old_spellings_are_no_labels(read):
    text = conllu("Er gieng vnd>und thaͤt ſeyn Werck", "Wir wolten bey>bei jhm &>und jhr , ſeyn")
    assert read(text) == ([], "vnd>und bey>bei &>und")


def test_unmarked_words_are_no_labels_where_unchanged_ones_are_marked(read):
    text = conllu("Er>Er kam>kam vnd>und gieng>ging mit dem Mann>Mann")
    assert read(text) == (["Er kam vnd>und gieng>ging"], "Mann")


def test_a_word_that_is_marked_only_here_and_there_is_no_rule(read):
    assert read(conllu("ſaget das>dass jhm das Werck")) == (["das>dass"], "")


def test_tei_gives_norm_and_reg_and_merged_words(read):
    text = tei(
        '<w norm="I">I</w> <w norm="myself">my selfe</w> <foreign xml:lang="la">qui</foreign> '
        '<choice><orig>shalbe</orig><reg>shall be</reg></choice> <w norm="here">heere</w>.'
    )
    assert read(text, "en") == (["I my selfe>myself shalbe>shall be heere>here ."], "")


def test_foreign_words_are_not_learned_from(tmp_path):
    (tmp_path / "a.xml").write_text(tei('vnd <foreign xml:lang="la">qui</foreign> vns'))
    assert read_training_data("de", [tmp_path], [], None).unlabelled == [["vnd", "vns"]]


def test_a_named_document_must_have_labels(read):
    with pytest.raises(RespellError, match="no labels"):
        read(conllu("vnd gieng"))


def test_folders_of_labels_and_of_dev_labels(tmp_path):
    (tmp_path / "bare.conllu").write_text(conllu("vnd gieng"))
    with pytest.raises(RespellError, match="no file in this folder has labels"):
        read_training_data("de", [], [tmp_path], None)
    (tmp_path / "done.conllu").write_text(conllu("vnd>und gieng>ging"))
    (tmp_path / "scan.pdf").write_text("%PDF-1.4")
    errors = []
    data = read_training_data("de", [], [tmp_path], tmp_path, on_error=errors.append)
    assert data.labelled == data.dev == [[("vnd", "und"), ("gieng", "ging")]]
    assert {error.path.name for error in errors} == {"scan.pdf"}
    with pytest.raises(RespellError, match="PDF"):
        read_training_data("de", [], [tmp_path / "scan.pdf"], None, on_error=errors.append)


WORDS = [("vnnd", "und"), ("jhm", "ihm"), ("gethan", "getan"), ("wolte", "wollte"), ("ſo", "so")]


@pytest.mark.parametrize("step", [1, -1])
def test_swapped_columns_are_noticed(read, caplog, step):
    read("".join("\t".join(row[::step]) + "\n" for row in WORDS))
    assert ("look swapped" in caplog.text) == (step == -1)


def test_headings_are_not_taken_for_labels_in_silence(read, caplog):
    assert read("Words of the second letter\t1731\nvnd\tund\n")[1] == "vnd>und"
    assert "line 1: read as a title" in caplog.text
    read("gammal\tnutida\nvnd\tund\n")
    assert "line 1: read as the label gammal -> nutida" in caplog.text
