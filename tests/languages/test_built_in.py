import pytest
import wordfreq

from respell import RespellError
from respell.languages.built_in import built_in_languages, common_words, resolve_language


@pytest.mark.parametrize(
    ("code", "language"),
    [("pt-BR", "pt"), ("DE_at", "de"), ("deu", "de"), ("ger", "de"), ("hr", "sh"), ("la", "la")],
)
def test_language_codes(code, language):
    assert resolve_language(code) == language


def test_built_in_codes_resolve_to_themselves():
    assert list(map(resolve_language, built_in_languages())) == built_in_languages()


@pytest.mark.parametrize("code", ["zh-TW", "cmn", "jpn", "th"])
def test_languages_without_spaces_are_refused(code):
    with pytest.raises(RespellError, match="without spaces"):
        resolve_language(code)


def test_wordfreqs_files_are_read_as_wordfreq_reads_them():
    assert built_in_languages() == sorted(set(wordfreq.available_languages()) - {"ja", "zh"})
    for language in ("en", "el", "sh", "vi"):
        assert common_words(language) == set(wordfreq.top_n_list(language, 500, "small"))
