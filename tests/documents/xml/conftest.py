from dataclasses import dataclass

import pytest

from respell.documents.registry import Options, open_xml
from respell.text.tokens import Tokenizer, unbroken

MODERN = {
    "vnd": "und",
    "Vnd": "Und",
    "seyn": "sein",
    "Theil": "Teil",
    "Vrtheil": "Urteil",
    "Vorthor": "Vortor",
    "shalbe": "shall be",
    "selfe": "self",
    "Kauffhaus": "Kauf-Haus",
    "ſo": "so",
    "&": "und",
}
MERGED = {("my", "selfe"): "myself", ("aller", "Hand"): "allerhand"}


def modernize(passage):
    """Stand in for a predictor."""
    forms, before = [], None
    for token in passage.tokens():
        word = unbroken(token.text)
        if token.start in passage.given or token.start in passage.protected:
            forms.append(passage.given.get(token.start, token.text))
            word = None
        elif token.start in passage.joinable and (before, word) in MERGED:
            forms[-1:] = [MERGED[before, word], ""]
        else:
            forms.append(MODERN.get(word, token.text))
        before = word
    return forms


@dataclass
class Run:
    output: str
    passages: list
    forms: list

    @property
    def tokens(self):
        return [token.text for passage in self.passages for token in passage.tokens()]

    @property
    def text(self):
        return "".join(x.text for x in self.passages if not x.is_aside).strip()

    @property
    def asides(self):
        return "".join(x.text for x in self.passages if x.is_aside).strip()

    @property
    def given(self):
        """Each token's form in the document, or None."""
        return [x.given.get(token.start) for x in self.passages for token in x.tokens()]

    @property
    def held(self):
        """Each token's form in the document, or the token."""
        return [x.given.get(token.start, token.text) for x in self.passages for token in x.tokens()]

    @property
    def protected(self):
        return [t.text for x in self.passages for t in x.tokens() if t.start in x.protected]

    @property
    def places(self):
        return [place for passage in self.passages for place in passage.places()]


@pytest.fixture(scope="session")
def run():
    def run(source, *, choice=False, language="de", size=1 << 18, forms_of=modernize):
        pieces = (source[start : start + size] for start in range(0, len(source), size))
        document = open_xml("a.xml", pieces, Tokenizer(language), Options(choice=choice))
        result = Run("", [], [])
        for passage in document.passages():
            forms = forms_of(passage)
            result.output += document.render(passage, forms)
            result.passages.append(passage)
            result.forms += forms
        return result

    return run


@pytest.fixture(scope="session")
def real_documents(root):
    folder = root.parent / "shared" / "documents"
    if not folder.is_dir():
        pytest.skip("needs the real documents in ../shared/documents")
    return folder
