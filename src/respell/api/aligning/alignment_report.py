"""What `respell.align` wrote, and what it dropped."""

import textwrap
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from respell.text.plurals import counted

_SHOWN_CHARACTERS = 50


class Excerpt(NamedTuple):
    """Some words of one version. If there are none, the lines say where they would stand."""

    first_line: int
    last_line: int
    words: int
    text: str

    def __str__(self) -> str:
        first, last = self.first_line, self.last_line
        lines = f"line {first}" if first == last else f"lines {first}-{last}"
        if not self.words:
            return lines
        text = "".join(filter(str.isprintable, self.text[: 4 * _SHOWN_CHARACTERS]))
        if len(text) <= _SHOWN_CHARACTERS:
            return f'{lines} "{text}"'
        start = textwrap.shorten(text, _SHOWN_CHARACTERS, placeholder="")
        return f'{lines} "{start} ..." ({counted(self.words, "word")})'


class Dropped(NamedTuple):
    """A stretch that gave no labels."""

    reason: str
    old: Excerpt
    modern: Excerpt


@dataclass(frozen=True)
class Alignment:
    """The counts of an alignment. As a string, it is the report."""

    pairs: int
    """The labels that were written, without punctuation."""
    changed: int
    """Those whose two forms differ in more than case."""
    splits: int
    merges: int
    old_words: int
    modern_words: int
    dropped: tuple[Dropped, ...]

    @property
    def dropped_old_words(self) -> int:
        """How many words of the old text got no label."""
        return sum(stretch.old.words for stretch in self.dropped)

    @property
    def dropped_modern_words(self) -> int:
        """How many words of the modern text were not used."""
        return sum(stretch.modern.words for stretch in self.dropped)

    def __str__(self) -> str:
        # The list may be long, so the totals come last, where a terminal still shows them.
        lines = [f"old {x.old}, modern {x.modern}: {x.reason}" for x in self.dropped]
        lines.append(
            f"Wrote {counted(self.pairs, 'pair')} of words: {self.changed:,} changed, "
            f"{counted(self.splits, 'split')}, {counted(self.merges, 'merge')}"
        )
        lines.append(
            f"Dropped {self.dropped_old_words:,} of {counted(self.old_words, 'old word')} and "
            f"{self.dropped_modern_words:,} of {counted(self.modern_words, 'modern word')}"
        )
        reasons = Counter(stretch.reason for stretch in self.dropped).most_common()
        lines += [f"  {reason}: {counted(places, 'place')}" for reason, places in reasons]
        return "\n".join(lines)
