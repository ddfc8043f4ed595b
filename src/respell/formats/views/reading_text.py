"""The modern reading text."""

from collections.abc import Iterable, Iterator

from respell.formats.passages import count_line_ends
from respell.formats.views.readings import Normalized
from respell.formats.views.rows import rows_of


def reading_text(document: Iterable[Normalized]) -> Iterator[str]:
    """Yield the modern words on their lines. A broken word is whole, and the last line is ended."""
    for row in rows_of(document):
        if row.words:
            yield row.before + "".join(gap + reading.new for gap, reading in row.words)
        else:
            yield row.before if count_line_ends(row.before) else "\n"
