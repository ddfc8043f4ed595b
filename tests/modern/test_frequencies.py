import pytest

from respell.modern.counts import restore_sharp_s, word_frequencies

SHARP = "straße groß größte heißt weiß außer außen fußball schließlich maßnahme regelmäßig saß süß"
DOUBLE = "dass muss wasser fluss aussehen aussenden kreisstadt diesseits klasse schlüssel weissagen"


@pytest.mark.parametrize("word", [*SHARP.split(), *DOUBLE.split()])
def test_sharp_s_by_rule(word):
    assert restore_sharp_s(word.casefold()) == word


def test_the_users_own_spelling_beats_the_rule():
    words, frequencies = word_frequencies("de", [("strasse", 9), ("straße", 1), ("floß", 1)])
    assert {"strasse", "floß", "groß"} <= set(words)
    assert not {"straße", "floss", "gross"} & set(words)
    assert frequencies.sum() == pytest.approx(1, abs=0.05)


def test_greek_gets_its_final_sigma():
    assert "λόγος" in word_frequencies("el", [])[0]


def test_a_related_language_is_no_substitute():
    assert word_frequencies("nn", [])[0] == []
