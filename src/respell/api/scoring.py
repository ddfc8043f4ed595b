"""`respell.evaluate`."""

from dataclasses import dataclass
from itertools import zip_longest

from respell.documents.labels import Label, read_labels
from respell.documents.registry import Options
from respell.documents.tables import warn_of_rows
from respell.errors import RespellError
from respell.evaluation.metrics import Scores, mcnemar
from respell.files import StrPath
from respell.text.tokens import is_word, plain_form


@dataclass(frozen=True)
class Comparison:
    """Other predictions for the same words, and the exact McNemar test of the difference."""

    accuracy: float
    cer: float
    only_predicted_right: int
    only_other_right: int
    p: float


@dataclass(frozen=True)
class Evaluation:
    """Scores in percent, over words in lower case. Punctuation is not scored."""

    tokens: int
    accuracy: float
    cer: float
    """All character edits over all characters of the gold words."""
    identity_accuracy: float
    """The accuracy of leaving every word as it is."""
    changed_accuracy: float | None
    """The accuracy on the words that the gold changes, if there are any."""
    unchanged_accuracy: float | None
    """The accuracy on the words that the gold leaves as they are, if there are any."""
    against: Comparison | None


def evaluate(
    gold: StrPath,
    predicted: StrPath,
    *,
    against: StrPath | None = None,
    encoding: str | None = None,
) -> Evaluation:
    """Score a table of tokens and their predictions against one with their right modern forms.

    Raises:
        RespellError: A file cannot be read, or the files do not have the same tokens.

    """
    rows = _rows(gold, Options(encoding).encoding)
    warn_of_rows(
        str(gold), "no modern form, so not scored", [row for row in rows if not row.modern]
    )
    scored = [i for i, row in enumerate(rows) if is_word(row.modern)]
    if not scored:
        raise RespellError("no word has a modern form", path=gold, fix="Fill in both columns.")
    truth = [_comparable(rows[i].modern) for i in scored]

    def score(words: list[str]) -> Scores:
        return Scores.of(truth, [_comparable(words[i]) for i in scored])

    scores = score(_predictions(predicted, rows, gold, encoding))
    identity = score([row.historical for row in rows])
    comparison = None
    if against is not None:
        other = score(_predictions(against, rows, gold, encoding))
        test = mcnemar(scores.correct, other.correct)
        comparison = Comparison(other.accuracy or 0.0, other.cer or 0.0, *test)
    return Evaluation(
        tokens=scores.tokens,
        accuracy=scores.accuracy or 0.0,
        cer=scores.cer or 0.0,
        identity_accuracy=identity.accuracy or 0.0,
        changed_accuracy=scores.among(~identity.correct).accuracy,
        unchanged_accuracy=scores.among(identity.correct).accuracy,
        against=comparison,
    )


def _rows(path: StrPath, encoding: str | None) -> list[Label]:
    return [
        row for table in read_labels(path, encoding) for row in table.labels() if row.historical
    ]


def _comparable(word: str) -> str:
    return plain_form(word).replace("İ", "i").lower()


def _predictions(
    path: StrPath, gold: list[Label], gold_path: StrPath, encoding: str | None
) -> list[str]:
    """Read a prediction for each gold row, and make sure that it is for that row's token."""
    rows = _rows(path, encoding)
    # `respell normalize` keeps every line, so also the title and header of a gold file.
    above_gold = sum(row.line < gold[0].line for row in rows)
    if len(rows) - above_gold == len(gold):
        rows = rows[above_gold:]
    fix = "Both files must have the same tokens in the same order, a token a row."
    for ours, theirs in zip_longest(rows, gold):
        if ours is None or theirs is None:
            cause = f"there are {len(rows):,} tokens, but {gold_path} has {len(gold):,}"
            raise RespellError(cause, path=path, fix=fix)
        if _comparable(ours.historical) != _comparable(theirs.historical):
            raise RespellError(
                f"the token is {ours.historical!r}, but line {theirs.line} of {gold_path} "
                f"has {theirs.historical!r}",
                path=path,
                line=ours.line,
                fix=fix,
            )
    return [row.modern for row in rows]
