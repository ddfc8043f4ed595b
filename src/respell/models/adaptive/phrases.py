"""Fixed labels of several tokens, such as a dictionary's `to morrow`."""

from collections.abc import Iterator, Mapping, Sequence

from respell.models.base import Prediction
from respell.text.casing import lower


class Phrases:
    """Finds the runs of tokens that have a fixed label."""

    def __init__(self, fixed: Mapping[str, Prediction], language: str) -> None:
        self._language = language
        self._entries = {tuple(old.split()): new for old, new in fixed.items() if " " in old}
        self._first_words = {words[0] for words in self._entries if words}
        self._longest = max(map(len, self._entries), default=0)

    def find(
        self, tokens: Sequence[str], joinable: Sequence[bool]
    ) -> Iterator[tuple[int, list[Prediction]]]:
        """Yield each run's start and its predictions: the leftmost run, then the longest."""
        words = [lower(token, self._language) for token in tokens] if self._entries else []
        done = 0
        for start, word in enumerate(words):
            if start >= done and word in self._first_words:
                for end in range(min(start + self._longest, len(words)), start + 1, -1):
                    entry = self._entries.get(tuple(words[start:end]))
                    if entry and all(joinable[start + 1 : end]):
                        yield start, _shared_out(entry, end - start)
                        done = end
                        break


def _shared_out(entry: Prediction, tokens: int) -> list[Prediction]:
    """Give each token a word if there are as many, and else all to the first."""
    words = entry.word.split()
    if len(words) != tokens:
        words = [entry.word, *[""] * (tokens - 1)]
    return [Prediction(word, entry.confidence) for word in words]
