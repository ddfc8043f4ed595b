"""Text as the arrays that the model reads: symbols, types, and counts of how words are used."""

import random
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex

from respell.arrays import Bools, Bytes, Doubles, Longs, code_points, gather_rows, starts_of
from respell.documents.pairs import Pair, historical_side
from respell.kernels import kernel
from respell.models.adaptive.settings import AdaptiveSettings
from respell.models.base import TrainingData
from respell.search.count_table import CountTable, count_keys, joined
from respell.search.strings import BOUNDARY, LONGEST_WORD, Strings, concatenate, keys_of, pack
from respell.text.casing import lower
from respell.text.table import TokenTable

_RESERVED = "\0 -"
_MOST_SYMBOLS = _OTHER = 255
_LINE_FEED = ord("\n")
_BLOCK = 1 << 15
_LETTER = regex.compile(r"[\p{L}\p{Co}]")
_DIGIT_OR_CONTROL = regex.compile(r"[\p{Nd}\p{Cc}]")

NOT_A_WORD = -1
EDGE = 0
"""The key of what lies before and after a sentence."""

_UNSPELLABLE = 1
"""The key of a modern form that no candidate can be, such as a number."""


def taken_apart(text: str) -> str:
    """Write diacritics as symbols of their own.

    What is learned of the tilde in `ẽ` then holds for `õ`, and Hangul needs few symbols.
    """
    return unicodedata.normalize("NFD", text)


def is_word(token: str) -> bool:
    """Tell words from punctuation, numbers and strings too long to be words."""
    return len(token) <= LONGEST_WORD and (
        token.isalpha() or (bool(_LETTER.search(token)) and not _DIGIT_OR_CONTROL.search(token))
    )


def as_lines(words: Sequence[str]) -> list[bytes]:
    """Write a word a line, in blocks of UTF-8. That takes a fraction of the memory."""
    blocks = []
    for first in range(0, max(len(words), 1), _BLOCK):
        lines = [*words[first : first + _BLOCK], ""]
        if (block := "\n".join(lines)).count("\n") >= len(lines):
            block = "\n".join("" if "\n" in line else line for line in lines)
        blocks.append(block.encode(errors="surrogatepass"))
    return blocks


class Alphabet:
    """The characters that a model knows, in the order of their symbols."""

    def __init__(self, characters: str) -> None:
        self.characters = characters
        self._known = frozenset(characters)
        self._points = code_points(characters)
        self._symbols = {ord(character): symbol for symbol, character in enumerate(characters)}
        padded = characters.ljust(_OTHER + 1)
        self._kinds = np.array([(is_word(x), unicodedata.combining(x)) for x in padded], np.uint8)

    @classmethod
    def of(cls, modern: Iterable[str], historical: Mapping[str, int]) -> "Alphabet":
        """Take the modern letters, then as many historical ones as fit, the commonest first."""
        others = (character for character, _ in Counter(historical).most_common())
        letters = (letter for letter in [*modern, *others] if not _DIGIT_OR_CONTROL.match(letter))
        return cls("".join(dict.fromkeys([*_RESERVED, *letters]))[:_MOST_SYMBOLS])

    def __len__(self) -> int:
        return len(self.characters)

    def encode(self, word: str) -> bytes | None:
        """Return the word's symbols, or None if it has characters that the alphabet lacks."""
        word, is_alphabetic = taken_apart(word), word.isalpha()
        # Taking letters apart leaves a word, which is slow to see once it has marks in it.
        is_spellable = self._known.issuperset(word) and (
            len(word) <= LONGEST_WORD if is_alphabetic else is_word(word)
        )
        return word.translate(self._symbols).encode("latin-1") if is_spellable else None

    def encode_all(self, words: Sequence[str]) -> tuple[Strings, Longs]:
        """Encode those of a million words that `encode` would, and return which they are."""
        return self.encode_lines(as_lines(words))

    def encode_lines(self, blocks: Iterable[bytes]) -> tuple[Strings, Longs]:
        """Do the same for what `as_lines` gave."""
        parts, is_kept = zip(*map(self._encode_block, blocks), strict=True)
        return concatenate(parts), np.flatnonzero(np.concatenate(is_kept))

    def _encode_block(self, block: bytes) -> tuple[Strings, Bools]:
        """Take each distinct character apart only once."""
        points = code_points(block.decode(errors="surrogatepass")).astype(np.int64)
        sizes = np.bincount(points, minlength=_LINE_FEED + 1)
        present, lines = np.flatnonzero(sizes), sizes[_LINE_FEED]
        symbols = [
            bytes(self._symbols.get(ord(part)) or _OTHER for part in taken_apart(chr(point)))
            for point in present.tolist()
        ]
        room = int(sizes[present] @ np.array(list(map(len, symbols)), np.int64))
        sizes[present] = list(map(len, symbols))
        of_points = Strings(pack(symbols).symbols, starts_of(sizes))
        out = Strings(np.empty(room, np.uint8), np.zeros(lines + 1, np.int64))
        is_kept = np.zeros(lines, np.bool_)
        kinds = self._kinds.copy()  # joblib may have made it read-only, which is another type.
        count = _encode(points, of_points, kinds, out, is_kept)
        return Strings(out.symbols[: out.starts[count]], out.starts[: count + 1]), is_kept

    def encode_nearest(self, word: str) -> bytes | None:
        """Encode a historical word, dropping unknown marks and reading an unknown `ſ` as `s`."""
        return self.encode(word) or self.encode("".join(map(self._nearest, taken_apart(word))))

    def _nearest(self, character: str) -> str:
        if character in self._known:
            return character
        is_mark = unicodedata.category(character) in ("Mn", "Cf")
        return "" if is_mark else unicodedata.normalize("NFKD", character)

    def decode(self, strings: Strings, row: int) -> str:
        """Return one word as text."""
        symbols = strings.symbols[strings.starts[row] : strings.starts[row + 1]]
        text = symbols.tobytes().decode("latin-1").translate(self.characters)
        return unicodedata.normalize("NFC", text)

    def decode_all(self, strings: Strings) -> list[str]:
        """Return all the words as text."""
        points = self._points[np.insert(strings.symbols, strings.starts[1:], BOUNDARY)]
        words = points.tobytes().decode("utf-32-le", "surrogatepass").split("\0")[:-1]
        return [unicodedata.normalize("NFC", word) for word in words]


@kernel
def _encode(points: Longs, of_points: Strings, kinds: Bytes, out: Strings, is_kept: Bools) -> int:
    """Write the symbols of those lines that are words, note which they are, and count them.

    `kinds` has for each symbol whether it is a letter, and its combining class.
    """
    count = line = start = end = letters = 0
    is_spellable = True
    for point in points:
        if point == _LINE_FEED:
            if is_spellable and letters:
                is_kept[line], out.starts[count + 1] = True, end
                count, start = count + 1, end
            line, end, letters, is_spellable = line + 1, start, 0, True
        elif is_spellable:
            for part in range(of_points.starts[point], of_points.starts[point + 1]):
                symbol, at = of_points.symbols[part], end
                # The marks on one letter go into Unicode's canonical order.
                while at > start and 0 < kinds[symbol, 1] < kinds[out.symbols[at - 1], 1]:
                    out.symbols[at], at = out.symbols[at - 1], at - 1
                out.symbols[at], end, letters = symbol, end + 1, letters + kinds[symbol, 0]
                is_spellable = is_spellable and symbol != _OTHER and end - start <= LONGEST_WORD
    return count


class Text(NamedTuple):
    """The words of some sentences, without their punctuation and numbers."""

    types: Longs
    starts: Longs

    @property
    def type_count(self) -> int:
        """How many types there are up to the highest in this text."""
        return int(self.types.max(initial=-1)) + 1

    def select(self, sentences: Longs) -> tuple["Text", Longs]:
        """Return the chosen sentences, and where their tokens stand in this text."""
        tokens, starts = gather_rows(self.starts, sentences)
        return Text(self.types[tokens], starts), tokens

    def neighbours(self, keys: Longs) -> tuple[Longs, Longs]:
        """Given a key for each token, return the keys before and after each token."""
        before, after = np.roll(keys, 1), np.roll(keys, -1)
        filled = np.diff(self.starts) > 0
        before[self.starts[:-1][filled]] = after[self.starts[1:][filled] - 1] = EDGE
        return before, after


class Types:
    """Numbers tokens, whatever their case."""

    def __init__(self, alphabet: Alphabet, language: str) -> None:
        self._alphabet, self._language = alphabet, language
        self._of_token: dict[str, int] = {}
        self._of_word: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self._of_word)

    def number(self, token: str) -> int:
        """Return the token's type, or `NOT_A_WORD`."""
        number = self._of_token.get(token)
        if number is None:
            word = self._alphabet.encode_nearest(lower(token, self._language))
            number = self._of_word.setdefault(word, len(self)) if word else NOT_A_WORD
            self._of_token[token] = number
        return number

    def encode_modern(self, form: str) -> bytes | None:
        """Return the symbols of a label, or None if no candidate can be that."""
        return self._alphabet.encode(lower(form, self._language))

    def read(self, tokens: TokenTable) -> tuple[Text, Longs]:
        """Return the table's words, and where they stand among all the tokens."""
        types = np.fromiter(map(self.number, tokens.strings), np.int64)[tokens.types]
        words = np.flatnonzero(types != NOT_A_WORD)
        return Text(types[words], np.searchsorted(words, tokens.sentence_starts)), words

    def strings(self) -> Strings:
        """Return the types so far."""
        return pack(list(self._of_word))


class Usage(NamedTuple):
    """Counts over tokens whose modern forms are labelled, or guessed. All are by key."""

    historical: CountTable
    modern: CountTable
    pairs: CountTable
    bigrams: CountTable
    """Of modern forms."""
    with_before: CountTable
    """Of a pair, after a modern form."""
    with_after: CountTable
    tokens: int


def count_usage(text: Text, historical: Longs, modern: Longs) -> Usage:
    """Count a text, given the keys of each token's historical and modern form."""
    before, after = text.neighbours(modern)
    pairs, last = joined(historical, modern), after == EDGE
    return Usage(
        historical=count_keys(historical),
        modern=count_keys(np.append(modern, after[last])),
        pairs=count_keys(pairs),
        bigrams=count_keys(np.append(joined(before, modern), joined(modern, after)[last])),
        with_before=count_keys(joined(before, pairs)),
        with_after=count_keys(joined(after, pairs)),
        tokens=len(modern),
    )


class WeightedPairs(NamedTuple):
    """Historical types with modern forms to learn edits from."""

    types: Longs
    forms: Strings
    weights: Doubles


class Labels(NamedTuple):
    """The modern forms that each historical word is labelled with."""

    forms: Strings
    starts: Longs


class GoldText(NamedTuple):
    """A text with the key of each token's modern form."""

    text: Text
    modern: Longs

    def select(self, sentences: Longs) -> "GoldText":
        """Return the chosen sentences."""
        text, tokens = self.text.select(sentences)
        return GoldText(text, self.modern[tokens])


def read_gold(types: Types, sentences: Sequence[Sequence[Pair]]) -> GoldText:
    """Read labelled sentences."""
    text, words = types.read(TokenTable.of(historical_side(sentences)))
    forms = [pair.modern for sentence in sentences for pair in sentence]
    encoded = [types.encode_modern(forms[word]) for word in words.tolist()]
    keys = keys_of(pack([form or b"" for form in encoded]))
    return GoldText(text, np.where([form is None for form in encoded], _UNSPELLABLE, keys))


class TrainingText:
    """The unlabelled sentences in a random order, then the labelled ones.

    Types are numbered in that order, so a first part of the text has a first part of the types.
    """

    def __init__(
        self,
        data: TrainingData,
        language: str,
        modern_letters: Sequence[str],
        settings: AdaptiveSettings,
        seed: int,
        old_letters: Iterable[str] = (),
    ) -> None:
        """`old_letters` are those of other old text, such as a pack has seen."""
        unlabelled = _sample(data.unlabelled, settings, seed)
        labelled = [*data.labelled, *([pair] for pair in data.dictionary)]
        pairs = Counter(chain.from_iterable(labelled))
        tokens = {*chain.from_iterable(unlabelled), *(pair.historical for pair in pairs)}
        modern = [*modern_letters, *_letters({pair.modern for pair in pairs}, language)]
        historical = dict.fromkeys(old_letters, 1) | _letters(tokens, language)
        self.language, self.alphabet = language, Alphabet.of(modern, historical)
        self.letters = frozenset(historical), frozenset(modern)

        types = Types(self.alphabet, language)
        self.text = types.read(TokenTable.of([*unlabelled, *historical_side(data.labelled)]))[0]
        self.unlabelled = self.text.select(np.arange(len(unlabelled)))[0]
        self.gold = read_gold(types, labelled)
        """The labelled sentences, then each entry of the dictionary."""
        self.labelled_sentences = len(data.labelled)
        self.sources = types.strings()
        self.counts = np.bincount(self.text.types, minlength=len(types)).astype(np.float64)
        self.tokens = len(self.text.types)
        self.labels = self.usage(self.gold)
        self.pairs = _weighted(pairs, types)
        starts = starts_of(np.bincount(self.pairs.types, minlength=len(types)))
        self.forms = Labels(self.pairs.forms, starts)

    def usage(self, gold: GoldText) -> Usage:
        """Count labelled sentences."""
        return count_usage(gold.text, keys_of(self.sources)[gold.text.types], gold.modern)

    def sample(self, types: int) -> Text:
        """Return the first unlabelled sentences that have this many types between them."""
        seen = np.maximum.accumulate(self.unlabelled.types)
        sentences = np.searchsorted(self.unlabelled.starts[:-1], np.searchsorted(seen, types))
        return self.unlabelled.select(np.arange(sentences))[0]


def _sample(
    sentences: Sequence[Sequence[str]], settings: AdaptiveSettings, seed: int
) -> list[Sequence[str]]:
    shuffled = random.Random(seed).sample(sentences, len(sentences))
    seen: set[str] = set()
    tokens = 0
    for count, sentence in enumerate(shuffled):
        if len(seen) >= settings.most_types or tokens >= settings.most_tokens:
            return shuffled[:count]
        seen.update(sentence)
        tokens += len(sentence)
    return shuffled


def _letters(tokens: Iterable[str], language: str) -> dict[str, int]:
    """Count the characters of the words, in an order that does not depend on the tokens' own."""
    text = "".join(lower(token, language) for token in tokens if is_word(token))
    return dict(sorted(Counter(taken_apart(text)).items()))


def _weighted(pairs: Counter[Pair], types: Types) -> WeightedPairs:
    """Share a weight of one among each labelled type's forms: edits are a matter of types."""
    counts: Counter[tuple[int, bytes]] = Counter()
    for pair, count in pairs.items():
        number, form = types.number(pair.historical), types.encode_modern(pair.modern)
        if number != NOT_A_WORD and form:
            counts[number, form] += count
    entries = sorted(counts)
    numbers = np.array([number for number, _ in entries], np.int64)
    weights = np.array([counts[entry] for entry in entries], np.float64)
    weights /= np.bincount(numbers, weights)[numbers]
    return WeightedPairs(numbers, pack([form for _, form in entries]), weights)
