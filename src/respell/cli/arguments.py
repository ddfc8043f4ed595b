"""The command line's grammar.

argparse, unlike click, lets an option take several values, so `--text letters/*.txt` works.
"""

import argparse
from contextlib import suppress

from respell import __version__

_EXAMPLES = """examples:
  respell normalize letter.txt --lang de
  respell train --lang de --text letters/*.txt --labels labels.tsv -o model
  respell train --lang de --model att-lstm --labels labels.tsv --dev dev.tsv -o lstm
  respell normalize letters/*.txt -m model -o modern
  respell evaluate gold.tsv predicted.tsv
"""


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
        description = f"{summary.capitalize()}."
        return commands.add_parser(name, help=summary, description=description, allow_abbrev=False)

    _train(command("train", "learn a model from historical text, labels or both"))
    _normalize(command("normalize", "write files again in modern spelling"))
    _evaluate(command("evaluate", "score predictions against the right modern forms"))
    return parser


def _train(parser: argparse.ArgumentParser) -> None:
    def several(option: str, metavar: str, summary: str) -> None:
        parser.add_argument(
            option, nargs="+", action="extend", default=[], metavar=metavar, help=summary
        )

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
    several("--text", "FILE", "historical text: plain text, or .tsv with a token a line")
    several(
        "--labels",
        "FILE",
        "historical words and their modern forms, in context or as a dictionary: TSV, CSV or xlsx",
    )
    parser.add_argument(
        "--dev", metavar="FILE", help="more labels, which only tune the ranking and stop training"
    )
    several("--modern", "PATH", "modern text, word lists, Wikipedia dumps, or folders of them")
    parser.add_argument(
        "-o", "--output", required=True, metavar="MODEL", help="the folder to write the model to"
    )
    _training_options(parser)


def _normalize(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="plain text, or .tsv with a token a line"
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("-m", "--model", help="a folder that `respell train` wrote")
    source.add_argument(
        "--lang", metavar="CODE", help="learn from these files first, with no labels"
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        help="the file to write, or a folder for several (default: standard output)",
    )
    parser.add_argument(
        "--min-confidence",
        type=_probability,
        default=0.0,
        metavar="P",
        help="leave a word as it is unless its modern form is this likely, from 0 to 1 "
        "(adaptive model only)",
    )
    parser.add_argument(
        "--to",
        choices=["same", "jsonl"],
        default="same",
        help="the input's format (default), or JSON Lines with confidences and alternatives",
    )
    _training_options(parser)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="tokens and their right modern forms")
    parser.add_argument("predicted", metavar="PREDICTED", help="the same tokens with predictions")
    parser.add_argument(
        "--against", metavar="OTHER", help="other predictions, to compare with by McNemar's test"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")


def _training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the seed of training (default: 0)"
    )
    parser.add_argument(
        "--threads",
        type=int,
        metavar="N",
        help="threads to use (default: every core that is allowed)",
    )


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1, such as 0.8")
