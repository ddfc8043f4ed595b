"""What TEI's elements, attributes and header mean for reading a text, and for adding to it."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from respell.documents.xml.scanner import Edit, Node, Start, insertion
from respell.version import __version__

NAMESPACE = "http://www.tei-c.org/ns/1.0"
_MENOTA = "http://www.menota.org/ns/"

_OLDER_STAGES = {
    "de": "gmh gml goh gsw nds",
    "el": "grc",
    "en": "ang enm sco",
    "es": "osp",
    "fr": "frm fro xno",
    "hu": "ohu",
    "is": "non",
    "nb": "no nn",
    "nl": "dum odt",
    "ru": "orv",
    "sh": "bs hr sr",
    "sv": "non",
}
_UNSPECIFIC = (None, "mis", "mul")
_WHOLE_TEXTS = frozenset({"teiCorpus", "teiCorpus.2", "TEI", "TEI.2", "text", "body"})

RESPELL, USER = "#respell", "#respell-user"
"""The `resp` of a form that respell chose, and of one that its user did."""

# TEI's pattern for a version has no room for `.dev1` or `+local`.
_RELEASE = re.compile(r"\d+(?:\.\d+){0,3}")


class Role(Enum):
    """How an element is read."""

    INLINE = auto()
    """Words run through its tags. So they do for any element that is not listed."""
    PHRASE = auto()
    """A word starts with it, even if no white space stands before it."""
    LINE = auto()
    BLOCK = auto()
    MILESTONE = auto()
    SPACE = auto()
    ASIDE = auto()
    UNREAD = auto()
    LACUNA = auto()
    WORD = auto()
    CHOICE = auto()
    REGULARIZED = auto()
    """A `reg` in a `choice`."""


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_NAMES = {
    Role.PHRASE: """
        addName author bibl docAuthor docDate editor forename genName nameLink pubPlace publisher q
        quote ref roleDesc roleName s said surname title
    """,
    Role.LINE: "addrLine l line",
    Role.BLOCK: """
        TEI TEI.2 ab address argument back body byline castGroup castItem castList cell closer
        dateline def div div0 div1 div2 div3 div4 div5 div6 div7 docEdition docImprint docTitle
        entry entryFree epigraph floatingText front group head imprimatur item label lg list
        listBibl opener p postscript row salute sense signed sourceDoc sp speaker stage surface
        table text titlePage titlePart trailer u zone
    """,
    Role.MILESTONE: "cb gb lb milestone pb",
    Role.SPACE: "space",
    Role.ASIDE: "figure note",
    Role.UNREAD: """
        binaryObject certainty del desc egXML facsimile figDesc fs fsdDecl fw graphic incident index
        interp interpGrp kinesic listApp listChange listEvent listOrg listPerson listPlace listWit
        media metamark msDesc notatedMusic precision respons rt span spanGrp standOff svg teiHeader
        vocal wit witDetail xenoData
    """,
    Role.LACUNA: "formula gap math",
    Role.WORD: "w",
    Role.CHOICE: "choice",
}
ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}

ENCLOSABLE = _names("""
    abbr add am c choice corr damage del ex expan g hi lb m metamark mod orig pc reg restore retrace
    seg sic subst supplied surplus unclear
""")
"""These may stand in both `w` and `orig`. Around any other element, a word is marked in parts."""

CLOSED = _names("""
    altIdent am app att authority c choice classCode code collection depth dim ex funder g geo gi
    height ident idno institution locus m measureGrp meeting msName oRef oVar pRef pVar pc postBox
    postCode principal rdgGrp repository resp series sponsor subst tag val width
""")
"""These may not hold both `w` and `choice`."""

WITHOUT_TEXT = _names("app choice rdgGrp subst")
"""White space in these only sets out the source."""

TOKENS = _names("pc w")
"""What a tokenized edition is made of."""

LINE_END_HYPHENS = _names("char:EOLhyphen char:EOLunhyphen")
"""The `g/@ref` of the Text Creation Partnership."""

NAMES = _names("""
    addName country forename geogName name orgName persName placeName region settlement surname
""")

READ_FROM = {"abbr": "expan", "sic": "corr"}
"""P4 has the editor's version in these attributes."""

_RAISED = re.compile(r"\b(sup|super|superscript|superior|raised|hochgestellt|exposant)\b", re.I)
_HYPHEN = re.compile(r"hyph|\bshy\b|trenn", re.IGNORECASE)
_ROOTS = _names("TEI TEI.2 teiCorpus teiCorpus.2")


def is_tei(root: Start) -> bool:
    """Tell whether a document is TEI, be it P4, P5, or a part of an edition."""
    is_bare_text = root.name == "text" and not root.namespace
    return root.namespace == NAMESPACE or root.name in _ROOTS or is_bare_text


def is_level(tag: Start) -> bool:
    """Tell whether an element is one of the levels on which Menota transcribes a word."""
    return tag.namespace.startswith(_MENOTA) and tag.name in ("facs", "dipl", "norm", "pal")


def is_raised(tag: Start) -> bool:
    """Tell whether an element's text is set above the line."""
    return any(_RAISED.search(tag.get(name) or "") for name in ("rend", "rendition", "style"))


def names_a_hyphen(glyph: Start) -> bool:
    """Tell whether the attributes of a `g` call it a hyphen."""
    return _HYPHEN.search(glyph.source) is not None


class KeptText:
    """Judges the elements of one edition, in their order."""

    def __init__(self, language: str, namespace: str) -> None:
        self._language, self._namespace = language, namespace
        self._declared_language = ""

    def includes(self, tag: Start, *, inherited: bool) -> bool:
        """Tell whether an element's words are kept. If it does not say, that is `inherited`."""
        if tag.name == "foreign" or (tag.namespace != self._namespace and not is_level(tag)):
            return True
        if tag.name == "note" and (tag.get("type") or "").lower().startswith("editor"):
            return True
        language = tag.get("xml:lang") or tag.get("lang")
        if not language:
            return inherited
        if tag.name in _WHOLE_TEXTS:
            self._declared_language = language
        return _is_foreign(language, self._language, self._declared_language)


@lru_cache(maxsize=256)
def _is_foreign(tag: str, language: str, declared: str) -> bool:
    """Tell whether text tagged `tag` is neither in `language`, nor in the one of its document.

    Latin is foreign even where the document says that it is in Latin.
    """
    code = _code(tag)
    if code in (*_UNSPECIFIC, language, *_OLDER_STAGES.get(language, "").split()):
        return False
    return code == "la" or code != _code(declared)


def _code(tag: str) -> str | None:
    from langcodes import Language  # Its tables would slow down the start of every command.

    try:
        return Language.get(tag.strip()).language
    except ValueError:
        return None


@dataclass(frozen=True)
class Header:
    """A `teiHeader`."""

    node: Node

    def glyphs(self) -> dict[str, str]:
        """Return the text that `charDecl` gives for a `g`, by its `ref`."""
        found = {}
        for char in (node for node in self.node.walk() if node.tag.name in ("char", "glyph")):
            mappings = [text for mapping in char.named("mapping") if (text := mapping.text())]
            # Others give a code point, an entity's name or a letter of a private font.
            if letters := [text for text in mappings if text.isalpha() or len(text) == 1]:
                found[f"#{char.get('xml:id')}"] = min(letters, key=lambda x: not x.isprintable())
        return found

    def declaration(self) -> list[Edit]:
        """Return the edit that gives `RESPELL` and `USER` something to point at, if they lack it.

        It is made before the text is read, so it names the user whether or not they corrected any.
        """
        taken = {f"#{node.get('xml:id')}" for node in self.node.walk()}
        if {RESPELL, USER} <= taken:
            return []
        tool, user = ("" if x in taken else f' xml:id="{x[1:]}"' for x in (RESPELL, USER))
        release = _RELEASE.findall(__version__)[0]
        markup = (
            f'<appInfo><application{tool} ident="respell" version="{release}">'
            "<label>respell</label><p>It added the modern spellings, with their probabilities as "
            f"cert. Some may be corrections by <name{user}>its user</name>.</p>"
            "</application></appInfo>"
        )
        if described := self.node.named("encodingDesc"):
            return [self._added(markup, described[-1], described[-1].children)]
        earlier = [x for x in self.node.children if x.tag.name != "revisionDesc"]
        markup = f"<encodingDesc>{markup}</encodingDesc>"
        return [self._added(markup, self.node, self.node.named("fileDesc") or earlier)]

    def _added(self, markup: str, parent: Node, earlier: list[Node]) -> Edit:
        tag = parent.tag
        markup = re.sub("</?", lambda bracket: bracket[0] + tag.prefix, markup)
        if earlier:
            return insertion(earlier[-1].end, earlier[-1].indentation + markup)
        if parent.end == tag.end:
            return tag.end - len("/>"), tag.end, f">{markup}</{tag.prefix}{tag.name}>"
        return insertion(tag.end, markup)
