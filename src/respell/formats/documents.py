"""Recognize the format of a document."""

import re
from collections.abc import Iterator
from itertools import chain

from respell.errors import RespellError
from respell.files import StrPath, read_text, uncompressed_name
from respell.formats.passages import Document
from respell.formats.plain_text import PlainText
from respell.formats.tables import parse_rows
from respell.formats.token_list import TokenList
from respell.text.tokens import Tokenizer

# Transcriptions use angle brackets too (`<Item>`), so an unknown tag alone is no evidence.
_MARKUP = re.compile(
    r"\s*<(\?xml|!DOCTYPE|!--|(TEI|teiCorpus|text|PcGts|alto|html)[\s>]|[^<>]*\sxmlns[:=])",
    re.IGNORECASE,
)
_CONLLU_ROW = re.compile(r"^1\t([^\t\n]+\t){8}[^\t\n]+$", re.MULTILINE)
_TOKEN_PAIR = re.compile(r"\S*\t\S*")


def open_document(path: StrPath, tokenizer: Tokenizer) -> Document:
    """Open a token TSV or a plain text."""
    head, pieces = peek_text(path)
    if uncompressed_name(path).suffix.lower() == ".tsv" or _holds_token_pairs(head):
        return TokenList(parse_rows(pieces, path))
    return PlainText(pieces, tokenizer)


def peek_text(path: StrPath) -> tuple[str, Iterator[str]]:
    """Return the start of a file, and all its text in pieces. Refuse what we cannot read."""
    pieces = read_text(path)
    head = next(pieces, "")
    if not head.strip():
        head += next(pieces, "")
    if not head.strip():
        raise RespellError("the file is empty", path=path, fix="Check that it was saved whole.")
    if _MARKUP.match(head):
        kind = "XML or HTML"
    elif _CONLLU_ROW.search(head, 0, 10_000) and "\t_\t" in head:
        kind = "CoNLL-U"
    else:
        return head, chain([head], pieces)
    raise RespellError(
        f"this is {kind}, which respell does not read",
        path=path,
        fix="Export its words as plain text, or as a .tsv file with a token a line.",
    )


def _holds_token_pairs(head: str) -> bool:
    """Tell two columns of tokens, as corpora come in `.txt` files, from text with tabs in it."""
    lines = [line for line in head.splitlines()[:200] if line.strip()]
    pairs = [line for line in lines if _TOKEN_PAIR.fullmatch(line)]
    words = sum(line[0].isalpha() for line in pairs)
    return len(pairs) >= 0.8 * len(lines) and words >= max(3, len(lines) / 2)
