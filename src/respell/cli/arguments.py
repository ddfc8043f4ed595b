"""The command line's grammar.

argparse, unlike click, lets an option take several values, so `--text letters/*.txt` works.
"""

import argparse
from contextlib import suppress

from respell import __version__

_EXAMPLES = """examples:
  respell normalize letter.txt --lang de
  respell train --lang de --text letters/ -o model
  respell review letters/ -m model -o sheet.xlsx
  respell train --lang de --text letters/ --labels sheet.xlsx -o model
  respell normalize letters/ -m model -o modern
  respell normalize edition.xml -m model --to html -o edition.html
  respell edit letters/ -m model
  respell variants letters/ -m model --word have --to regex
  respell normalize letters.xlsx -m model --column text -o modern.xlsx
  respell align old.txt modern.txt -o pairs.tsv
  respell evaluate gold.tsv predicted.tsv
"""
_DOCUMENTS = (
    "plain text, Word, TEI, PAGE, ALTO, hOCR, CorA-XML or CoNLL-U files, tables, or folders"
)
_MODEL = "a folder that `respell train` wrote"
_CORRECTIONS = "corrections that `respell edit` saved, which overrule the model and the rules"
_DETAILS = {
    "train": "Include the text that you want to normalize.",
    "changes": "The risk of a change is its count times one minus its mean confidence.",
    "evaluate": "Words are compared in lower case, and punctuation is not scored.",
}


def build_parser() -> argparse.ArgumentParser:
    """Return the parser. The chosen command's name goes into `command`."""
    parser = argparse.ArgumentParser(
        prog="respell",
        description="Turn historical spelling into modern spelling, with few labels or none.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"respell {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        description = f"{summary.capitalize()}. {_DETAILS.get(name, '')}".rstrip()
        return commands.add_parser(name, help=summary, description=description, allow_abbrev=False)

    _train(command("train", "learn a model from historical text, labels or both"))
    _normalize(command("normalize", "write files again in modern spelling"))
    _edit(command("edit", "read and correct files in the browser"))
    _variants(command("variants", "list the old spellings of modern words"))
    _changes(command("changes", "list each change, the riskiest first"))
    _review(command("review", "write a spreadsheet of the words most worth checking"))
    _align(command("align", "turn an old text and its modern edition into labels"))
    _evaluate(command("evaluate", "score predictions against the right modern forms"))
    _languages(command("languages", "list what respell knows of each language"))
    _pack(command("pack", "build a language pack from modern text, labels and rules"))
    return parser


def _train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lang", required=True, metavar="CODE", help="the modern language, such as de or pt-BR"
    )
    parser.add_argument(
        "--model",
        default="adaptive",
        metavar="NAME",
        help="adaptive (default), or one of the papers' systems, such as lookup, csmt-style, hmm, "
        "rnn+rerank, att-lstm, transformer or bpe-200+hybrid; an unknown name lists them all",
    )
    _several(parser, "--text", "FILE", f"historical text: {_DOCUMENTS}")
    _several(
        parser,
        "--labels",
        "FILE",
        "historical words and their modern forms: a TSV, CSV or xlsx table, a corrected review "
        "sheet, or TEI, CorA-XML or CoNLL-U that has modern forms",
    )
    parser.add_argument(
        "--dev", metavar="FILE", help="more labels, which only tune the model and tell when to stop"
    )
    _several(
        parser, "--modern", "PATH", "modern text, word lists, Wikipedia dumps, or folders of them"
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="MODEL", help="a new folder, or a model to replace"
    )
    _reading_options(parser)
    _training_options(parser)


def _normalizing_options(parser: argparse.ArgumentParser, corrections: str = _CORRECTIONS) -> None:
    """Add what says which documents are normalized, and how."""
    parser.add_argument("files", nargs="+", metavar="FILE", help=_DOCUMENTS)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("-m", "--model", help=_MODEL)
    source.add_argument(
        "--lang",
        metavar="CODE",
        help="the modern language, such as de: start from its pack, and learn from the files",
    )
    parser.add_argument(
        "--min-confidence",
        type=_probability,
        default=0.0,
        metavar="P",
        help="leave a word as it is unless its modern form is this likely, from 0 to 1 "
        "(adaptive model only)",
    )
    _reading_options(parser)
    _rule_options(parser)
    parser.add_argument("--corrections", metavar="FILE", help=corrections)
    _training_options(parser)


def _markup_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tei",
        choices=["norm", "choice"],
        default="norm",
        help="how TEI gets its modern forms: as w/@norm (default), or as choice/orig/reg",
    )
    parser.add_argument(
        "--page",
        choices=["add", "replace"],
        default="add",
        help="how PAGE gets its modern text: beside the old (default), or in its place, "
        "to be imported into eScriptorium or Transkribus",
    )
    parser.add_argument(
        "--track-changes",
        action="store_true",
        help="in a Word file, write each change as a revision to accept or reject",
    )


def _normalize(parser: argparse.ArgumentParser) -> None:
    _normalizing_options(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        help="the file to write; it is a folder if there are several inputs or if it ends in / "
        "(default: print the result)",
    )
    parser.add_argument(
        "--to",
        choices=["same", "text", "jsonl", "html"],
        default="same",
        help="the input's own format (default), the modern reading text, JSON Lines with "
        "confidences and alternatives, or a page with old and new side by side",
    )
    _markup_options(parser)


def _edit(parser: argparse.ArgumentParser) -> None:
    where = "where corrections are kept (default: respell-corrections.jsonl beside the documents)"
    _normalizing_options(parser, where)
    _markup_options(parser)
    parser.add_argument(
        "--port", type=_port, default=0, metavar="N", help="the port (default: any that is free)"
    )
    parser.add_argument(
        "--no-browser", action="store_true", help="print the address, and open no browser"
    )


def _variants(parser: argparse.ArgumentParser) -> None:
    _changes(parser)
    _several(parser, "--word", "WORD", "modern words, in any case (default: all)")
    parser.add_argument(
        "--to",
        choices=["tsv", "regex", "cql", "context", "solr"],
        default="tsv",
        help="a table of spellings (default), a regular expression, a CQL query, a table of each "
        "hit in context, or a synonym file for Solr and Elasticsearch",
    )


def _changes(parser: argparse.ArgumentParser) -> None:
    _normalizing_options(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="the file to write (default: print the result)"
    )


def _review(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=_DOCUMENTS)
    parser.add_argument("-m", "--model", required=True, help=_MODEL)
    parser.add_argument(
        "-o", "--output", required=True, metavar="SHEET", help="a new .xlsx, .tsv or .csv file"
    )
    parser.add_argument(
        "--words",
        type=_count,
        default=500,
        metavar="N",
        help="the most words to ask about (default: 500)",
    )
    _several(parser, "--labels", "FILE", "earlier sheets or labels, whose words are left out")
    _reading_options(parser)
    _rule_options(parser)
    _threads_option(parser)


def _align(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old",
        metavar="OLD",
        help="the old text; without MODERN, a table of old and modern sentences",
    )
    parser.add_argument("modern", nargs="?", metavar="MODERN", help="its modern edition")
    parser.add_argument(
        "-o", "--output", required=True, metavar="PAIRS", help="the table of labels to write"
    )
    parser.add_argument(
        "--lang", metavar="CODE", help="the language, so that words are cut as `train` cuts them"
    )
    _encoding_option(parser)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="tokens and their right modern forms")
    parser.add_argument("predicted", metavar="PREDICTED", help="the same tokens with predictions")
    parser.add_argument(
        "--against", metavar="OTHER", help="other predictions, to compare with by McNemar's test"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    _encoding_option(parser)


def _languages(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lang", nargs="?", metavar="CODE", help="show one language, with its pack's sources"
    )


def _pack(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lang", required=True, metavar="CODE", help="the modern language")
    parser.add_argument(
        "--modern",
        required=True,
        nargs="+",
        action="extend",
        metavar="PATH",
        help="modern text, word lists, Wikipedia dumps, or folders of them",
    )
    _several(parser, "--labels", "FILE", "historical words and their modern forms, as for train")
    _several(parser, "--rules", "FILE", "tables of modern patterns, old spellings and rates")
    parser.add_argument("-o", "--output", required=True, metavar="PACK", help="the file to write")


def _several(parser: argparse.ArgumentParser, option: str, metavar: str, summary: str) -> None:
    parser.add_argument(
        option, nargs="+", action="extend", default=[], metavar=metavar, help=summary
    )


def _reading_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        dest="columns",
        metavar="NAME",
        help="the column that holds the text in a CSV, TSV, xlsx or JSON Lines file: its "
        "heading, or its number if there is no header; may be repeated",
    )
    _encoding_option(parser)


def _encoding_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding",
        metavar="NAME",
        help="the encoding of documents and tables that are not UTF-8, such as cp850 "
        "(default: detected)",
    )


def _rule_options(parser: argparse.ArgumentParser) -> None:
    for option, summary in (
        ("--overrides", "a table of historical words and the modern forms that they always get"),
        ("--protect", "a list of words that are never changed"),
    ):
        parser.add_argument(
            option, action="append", default=[], metavar="FILE", help=f"{summary}; may be repeated"
        )
    parser.add_argument(
        "--normalize-names",
        action="store_true",
        help="also respell what XML marks as names and abbreviations",
    )


def _training_options(parser: argparse.ArgumentParser) -> None:
    pack = parser.add_mutually_exclusive_group()
    pack.add_argument(
        "--pack",
        default=True,
        metavar="FILE",
        help="a language pack that `respell pack` wrote (default: respell's own)",
    )
    pack.add_argument(
        "--no-pack",
        action="store_false",
        dest="pack",
        help="use no pack, only the language's word list",
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="the same seed gives the same model (default: 0)",
    )
    _threads_option(parser)


def _threads_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads",
        type=int,
        metavar="N",
        help="how many processor cores to use (default: all that are allowed)",
    )


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1, such as 0.8")


def _port(text: str) -> int:
    with suppress(ValueError):
        if 0 <= int(text) <= 65535:
            return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535, such as 8765")


def _count(text: str) -> int:
    with suppress(ValueError):
        if int(text) > 0:
            return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0, such as 250")
