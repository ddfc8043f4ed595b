"""Old spellings from two kinds of source: labelled text, and rules that describe an orthography."""

import random
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from respell.documents.pairs import Pair
from respell.errors import RespellError, counted
from respell.files import read_lines
from respell.languages.pack import BUILD, BuildSettings, Spelling
from respell.text.casing import lower
from respell.text.folding import skeleton
from respell.text.letters import modern_letters, plain_letters
from respell.text.tokens import Tokenizer, is_spelled, plain_form

RULES = Path(__file__).with_name("spellings")

_HEADER = ["modern", "old", "rate"]
_KEPT = "kept"
_DOUBLED = regex.compile(r"(.)\1")


class Rule(NamedTuple):
    """How a piece of a modern word was once written."""

    modern: regex.Pattern[str]
    old: list[str]
    rate: float | None
    """How often a match was so written. None if that is an archaic ending, which is to stay."""


def read_rules(path: Path) -> list[Rule]:
    """Read a table of `modern` patterns, their `old` spellings between `|`, and a `rate`."""
    rules = []
    for number, line in enumerate(read_lines(path), 1):
        cells = unicodedata.normalize("NFC", line.rstrip()).split("\t")
        if cells == [""] or [cell.lower() for cell in cells] == _HEADER:
            continue
        try:
            rules.append(_rule(cells))
        except (ValueError, regex.error) as error:
            fix = "A row has a pattern, its old spellings and a rate from 0 to 1, between tabs."
            raise RespellError(
                f"this is no rule: {error}", path=path, line=number, fix=fix
            ) from None
    return rules


def _rule(cells: Sequence[str]) -> Rule:
    if len(cells) != len(_HEADER):
        raise ValueError(f"it has {counted(len(cells), 'column')}, not {len(_HEADER)}")
    modern, old, rate = cells
    if not modern:
        raise ValueError("it has no pattern")
    try:
        share = None if rate == _KEPT else float(rate)
    except ValueError:
        raise ValueError(f"its rate is {rate!r}, not a number such as 0.5") from None
    if not 0 <= (share or 0) <= 1:
        raise ValueError(f"its rate is {rate}")
    rule = Rule(regex.compile(modern), old.split("|"), share)
    # A spelling is parsed only when it is used, so each is tried on an empty match.
    for spelling in rule.old:
        try:
            regex.match(f"|{modern}", "").expand(spelling)
        except IndexError:
            raise ValueError("it names a group that its pattern lacks") from None
    return rule


def own_rules(language: str) -> list[Rule]:
    """Return the rules that come with respell for a language, if there are any."""
    path = RULES / f"{language}.tsv"
    return read_rules(path) if path.is_file() else []


def shared_rules(words: Sequence[str]) -> list[Rule]:
    """Return the rules that hold for all languages in the script of these words."""
    names = Counter(unicodedata.name(word[0], "?").split()[0] for word in words[:200])
    return [rule for script, _ in names.most_common(1) for rule in own_rules(script.lower())]


def archaic_forms(words: Iterable[str], rules: Sequence[Rule]) -> set[str]:
    """Inflect modern words with the endings that have died out, as `growing` gives `groweth`."""
    endings = [rule for rule in rules if rule.rate is None]
    return {
        rule.modern.sub(old, word)
        for word in (words if endings else ())
        for rule in endings
        if rule.modern.search(word)
        for old in rule.old
    }


def respelled(
    words: Sequence[str], rules: Sequence[Rule], settings: BuildSettings = BUILD
) -> list[Spelling]:
    """Spell the first of `words` as the rules say that they might have been, each at every age."""
    rng, weights = random.Random(0), Counter[tuple[str, str]]()
    for word in words[: settings.rule_words]:
        places = [(m, rule) for rule in rules if rule.rate for m in rule.modern.finditer(word)]
        for age in settings.ages:
            rng.shuffle(places)
            chosen = [(m, rule) for m, rule in places if rng.random() < age * (rule.rate or 0)]
            pieces, done = [], 0
            for match, rule in sorted(chosen, key=lambda place: place[0].start()):
                if match.start() >= done:
                    pieces += [word[done : match.start()], match.expand(rng.choice(rule.old))]
                    done = match.end()
            if old := unicodedata.normalize("NFC", "".join([*pieces, word[done:]])):
                weights[old, word] += 1
    weight = settings.rule_weight
    return [Spelling(*pair, round(weight * n, 3)) for pair, n in sorted(weights.items())]


class Labelled(NamedTuple):
    """Old text with its modern forms."""

    sentences: Iterable[Sequence[Pair]]
    endings: str | None = None
    """If its labels also modernize inflection: a pattern for the endings that they change."""


class Attested:
    """The pairs of labelled text that are a matter of spelling alone."""

    def __init__(
        self,
        language: str,
        sources: Iterable[Labelled],
        known: Container[str],
        settings: BuildSettings = BUILD,
    ) -> None:
        """`known` has today's words. A label that makes another word of one is set aside."""
        self._language, self._known, self._tokenizer = language, known, Tokenizer(language)
        self._words, self._others = Counter[Pair](), Counter[Pair]()
        self._neighbours, self._settings = Counter[str](), settings
        for sentences, endings in sources:
            counts = Counter[Pair]()
            for sentence in sentences:
                counts.update(sentence)
                self._neighbours.update(f"{a} {b}".lower() for (a, _), (b, _) in pairwise(sentence))
            self._add(counts, None if endings is None else regex.compile(f"(?:{endings})$"))

    def usual(self) -> list[Spelling]:
        """Return each pair of words with its count."""
        return [Spelling(*pair, count) for pair, count in sorted(self._words.items())]

    def edits(self) -> list[Spelling]:
        """Share a weight of one among the forms of each of the commoner old words."""
        totals = _totals(self._words)
        types = random.Random(0).sample(sorted(totals), len(totals))
        chosen = set(sorted(types, key=lambda old: -totals[old])[: self._settings.attested_words])
        return [
            Spelling(old, new, round(count / totals[old], 3))
            for old, new, count in self.usual()
            if old in chosen and count >= self._settings.least_form_share * totals[old]
        ]

    def fixed(self) -> list[Spelling]:
        """Return the merges and the signs that nearly always get one form, with its share."""
        totals = _totals(self._others)
        shares = (
            Spelling(old, new, round(count / (totals[old] + self._neighbours[old] + 0.5), 3))
            for (old, new), count in sorted(self._others.items())
            if new != old and new in self._known
        )
        return [one for one in shares if one.weight >= self._settings.least_fixed_share]

    def _add(self, counts: Counter[Pair], endings: regex.Pattern[str] | None) -> None:
        words = Counter[Pair]()
        for pair, count in counts.items():
            old, new = (lower(plain_form(side), self._language) for side in pair)
            old, new = plain_letters(old, self._language), plain_letters(new, self._language)
            if old == "&" or (" " in old and " " not in new):
                self._others[Pair(old, new)] += count
            else:
                for word in self._split(old, new):
                    words[word] += count
        for (old, new), count in words.items():
            if self._is_spelling(old, new, count, endings):
                self._words[Pair(old, new)] += count
            elif old in self._known:
                self._words[Pair(old, old)] += count

    def _split(self, old: str, new: str) -> Iterator[Pair]:
        """Cut a pair as running text is cut: `dit-il` is two words, and `l'` has a mark."""
        olds, news = (
            [side] if side.isalpha() else self._tokenizer.modern_words(side) for side in (old, new)
        )
        if len(olds) == len(news):
            yield from (Pair(*words) for words in zip(olds, news, strict=True) if _are_words(words))
        elif olds == [old] and len(news) == 2 and _are_words([old, *news]):
            yield Pair(old, new)

    def _is_spelling(
        self, old: str, new: str, count: int, endings: regex.Pattern[str] | None
    ) -> bool:
        if old == new:
            return True
        first, second = (
            _DOUBLED.sub(r"\1", skeleton(modern_letters(side, self._language)))
            for side in (old, new)
        )
        is_known = modern_letters(old, self._language) in self._known
        distance = Levenshtein.distance(first, second)
        # `kommen` is not a spelling of `gekommen`, nor `feucht` one of `Feuchtigkeit`.
        has_affix = len(first) > self._settings.longest_abbreviation and first in second
        is_other_word = distance > 1 and (is_known or has_affix)
        if endings and (is_other_word or endings.findall(first) != endings.findall(second)):
            return False
        if count >= self._settings.recurring:
            return True
        is_alike = distance <= (1 - self._settings.least_similarity) * max(len(first), len(second))
        # An editor's one emendation of a right word says nothing of how it was spelled.
        return is_alike and not (is_known and distance and count == 1)


def _are_words(words: Iterable[str]) -> bool:
    return all(map(is_spelled, words))


def _totals(counts: Counter[Pair]) -> Counter[str]:
    totals = Counter[str]()
    for (old, _), count in counts.items():
        totals[old] += count
    return totals
