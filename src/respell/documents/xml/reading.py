"""Make a passage of some text and of what its markup says, and modern phrases of its words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Generic, NamedTuple

from rapidfuzz.distance import Levenshtein

from respell.documents.passages import Passage, Word
from respell.documents.xml.flow import Context, Places, Span, Stretch, is_hyphen
from respell.documents.xml.scanner import Kind
from respell.text.abbreviations import expansion
from respell.text.folding import skeleton
from respell.text.marks import LINE_BREAK
from respell.text.sentences import split_sentences
from respell.text.tokens import Token, Tokenizer, is_word, unbroken

_BLOCK_END = re.compile("\n\n")
_START, _END = attrgetter("start"), attrgetter("end")

# So many old tokens may stand for so many modern ones, at this cost besides their edits.
_STEPS = (
    (1, 1, 0.0),
    (1, 0, 1.5),
    *((1, many, 0.3 * many) for many in range(2, 6)),
    *((many, 1, 0.3 * many) for many in range(2, 5)),
)
_BEAM = 6


class Given(NamedTuple):
    """The modern form that a document has for `text[start:end]`."""

    start: int
    end: int
    modern: str
    is_whole: bool
    """Whether it is the form of the whole tokens there, and not only of these letters."""


@dataclass
class Marks:
    """What markup says about a text, in the order of the text."""

    boundaries: list[int] = field(default_factory=list)
    """Where a token ends, unless it is broken over lines there."""
    walls: list[int] = field(default_factory=list)
    """Words are not merged over one of these."""
    kept: list[Span] = field(default_factory=list)
    """A token that reaches into one of these stays as it is."""
    editorial: list[Span] = field(default_factory=list)
    """These start a block, and are kept too if they fill it."""
    given: list[Given] = field(default_factory=list)
    modern: list[Span] = field(default_factory=list)
    """An editor has modernized the tokens that lie in one of these."""
    names: list[Span] = field(default_factory=list)
    """A token that reaches into one of these keeps its spelling."""
    abbreviations: list[Span] = field(default_factory=list)
    """So does one that lies in one of these."""
    raised: list[Span] = field(default_factory=list)


@dataclass(frozen=True)
class Reading(Generic[Context]):
    """A passage, and its ties to the source."""

    passage: Passage
    stretch: Stretch[Context]
    kept: frozenset[int]
    """The starts of the tokens that are foreign, incomplete or an editor's."""


def read(
    stretch: Stretch[Context], marks: Marks, tokenizer: Tokenizer, *, is_aside: bool
) -> Reading[Context]:
    """Tokenize a text as its markup allows."""
    text = stretch.text
    lacunae = [(x.start, x.end) for x in stretch.pieces if x.kind is Kind.UNREADABLE]
    tokens = _split(tokenizer.tokens(_blanked(text, lacunae)), marks.boundaries, tokenizer)
    if lacunae:
        unread = _starts_in(tokens, lacunae)
        tokens = [token for token in tokens if token.start not in unread]
    headings = [span for span in marks.editorial if text.startswith("\n\n", span[1])]
    given, emptied = _given_forms(text, tokens, marks.given, tokenizer)
    kept = _starts_in(tokens, [*marks.kept, *headings, *_fragments(text, lacunae), *emptied])
    kept |= _lying_in(tokens, marks.modern)
    sentences = split_sentences(text, tokens)
    passage = Passage(
        text,
        sentences,
        line=stretch.pieces[0].line if stretch.pieces else 1,
        start=None,
        protected=kept | tokenizer.stubs(text),
        joinable=_joinable(sentences, tokens, marks),
        given=given,
        located=Places(stretch, tokens),
        is_aside=is_aside,
        names=_starts_in(tokens, marks.names) | _lying_in(tokens, marks.abbreviations),
        raised=frozenset(_abbreviated(tokens, marks.raised, tokenizer.language)),
    )
    return Reading(passage, stretch, kept)


def _overlapping(tokens: Sequence[Token], start: int, end: int) -> tuple[int, int]:
    return bisect_right(tokens, start, key=_END), bisect_left(tokens, end, key=_START)


def _starts_in(tokens: Sequence[Token], spans: Iterable[Span]) -> frozenset[int]:
    return frozenset(tokens[i].start for span in spans for i in range(*_overlapping(tokens, *span)))


def _lying_in(tokens: Sequence[Token], spans: Iterable[Span]) -> frozenset[int]:
    return frozenset(
        token.start
        for start, end in spans
        for token in tokens[slice(*_overlapping(tokens, start, end))]
        if start <= token.start and token.end <= end
    )


def _abbreviated(tokens: Sequence[Token], raised: Iterable[Span], language: str) -> Iterator[int]:
    for start, end in raised:
        for token in tokens[slice(*_overlapping(tokens, start, start + 1))]:
            is_short = token.end <= end or expansion(token.text, language)
            if token.start < start and is_short and token.text.isalpha():
                yield token.start


def _blanked(text: str, lacunae: Iterable[Span]) -> str:
    """Hide the signs for gaps, which would be taken for a transcriber's illegible letters."""
    parts, position = [], 0
    for start, end in lacunae:
        parts += [text[position:start], "\0" * (end - start)]
        position = end
    return "".join([*parts, text[position:]])


def _split(tokens: list[Token], boundaries: Sequence[int], tokenizer: Tokenizer) -> list[Token]:
    if not boundaries:
        return tokens
    parts = []
    for token in tokens:
        text, start, end = token
        inside = boundaries[bisect_right(boundaries, start) : bisect_left(boundaries, end)]
        cuts = [at - start for at in inside if "\n" not in text[at - start - 1 : at - start + 2]]
        if not cuts:
            parts.append(token)
            continue
        for left, right in pairwise([0, *cuts, len(text)]):
            found, shift = tokenizer.tokens(text[left:right]), start + left
            parts += [Token(x.text, x.start + shift, x.end + shift) for x in found]
    return parts


def _fragments(text: str, lacunae: Iterable[Span]) -> Iterator[Span]:
    """Yield spans that reach into the words of which a part is missing."""
    for start, end in lacunae:
        is_after_break = start > 2 and LINE_BREAK.fullmatch(text, start - 2, start)
        line_break = LINE_BREAK.match(text, end)
        yield start - (3 if is_after_break else 1), (line_break.end() if line_break else end) + 1
    for match in _BLOCK_END.finditer(text):
        if is_hyphen(text[match.start() - 1]):
            yield match.start() - 2, match.start() - 1


def _joinable(
    sentences: Sequence[Sequence[Token]], tokens: Sequence[Token], marks: Marks
) -> frozenset[int]:
    # Tokens that abut are enclosed as any word is that has markup in it: `w<hi>ch</hi>.`
    abutting = {b.start for each in sentences for a, b in pairwise(each) if a.end == b.start}
    spaced = set(_after_words(sentences)).difference(_behind(marks.walls, tokens))
    return frozenset(abutting.difference(marks.boundaries) | spaced)


def _after_words(sentences: Iterable[Sequence[Token]]) -> Iterator[int]:
    for sentence in sentences:
        end = None
        for text, start, stop in sentence:
            has_letters = text.isalpha() or is_word(text)
            if has_letters and end == start - 1:
                yield start
            end = stop if has_letters else None


def _behind(walls: Iterable[int], tokens: Sequence[Token]) -> Iterator[int]:
    """Yield the starts of the tokens that a wall keeps from the token before."""
    for wall in walls:
        first, last = _overlapping(tokens, wall, wall + 1)
        is_inside = first < last and tokens[first].start < wall
        yield from (token.start for token in tokens[first : last + is_inside])


def _given_forms(
    text: str, tokens: Sequence[Token], spans: Sequence[Given], tokenizer: Tokenizer
) -> tuple[dict[int, str], list[Span]]:
    """Return the forms by the starts of their tokens, and the spans that were given none."""
    given: dict[int, str] = {}
    emptied = []
    for first, last, cluster in _clusters(tokens, spans):
        covered = tokens[first:last]
        start, end = covered[0].start, covered[-1].end
        if not (phrase := _phrase(text, start, end, cluster)):
            emptied.append((start, end))
            continue
        forms, is_merged = forms_in(phrase, covered, tokenizer), False
        # An empty form says "merged", which is not true of a lone mark that was left out.
        for i, token in reversed(list(enumerate(covered))):
            is_part = is_word(token.text) or covered[i - 1].end == token.start
            is_merged = not forms[i] and (is_merged or is_part)
            if forms[i] or (is_merged and i > 0):
                given[token.start] = forms[i]
    return given, emptied


def _clusters(
    tokens: Sequence[Token], spans: Sequence[Given]
) -> Iterator[tuple[int, int, list[Given]]]:
    """Yield the outermost spans that share tokens, with the range of those tokens."""
    cluster: list[Given] = []
    first = last = 0
    # Of two with the same text, the outer one was noted last.
    for span in sorted(spans, key=lambda span: (-span.start, span.end))[::-1]:
        low, high = _overlapping(tokens, span.start, span.end)
        if low >= high or (cluster and span.start < cluster[-1].end):
            continue
        if cluster and low >= last:
            yield first, last, cluster
            cluster = []
        first, last = first if cluster else low, high
        cluster.append(span)
    if cluster:
        yield first, last, cluster


def _phrase(text: str, start: int, end: int, cluster: Sequence[Given]) -> str:
    if wholes := [span.modern for span in cluster if span.is_whole]:
        # The parts of a word have its form between them, or each has all of it.
        return " ".join("".join(form for form, _ in groupby(wholes)).split())
    parts = []
    for span in cluster:
        parts += [text[start : span.start], span.modern]
        start = span.end
    return unbroken("".join([*parts, text[start:end]])).replace("\n", "").strip()


class _Path(NamedTuple):
    cost: float
    old: int
    new: int
    before: "_Path | None"


def modern_form(word: Word, text: str) -> str:
    """Return a word of `text` in modern spelling, and in one piece."""
    if word.form.isalpha() or not is_word(word.form):
        return word.form
    return unbroken(word.fitted(text))


def phrase_of(words: Sequence[Word], text: str) -> str:
    """Return neighbouring words of `text` in modern spelling, on one line."""
    parts, position = [], words[0].start if words else 0
    for word in words:
        parts += [text[position : word.start].replace("\n", " "), modern_form(word, text)]
        position = word.end
    return "".join(parts)


def forms_in(phrase: str, tokens: Sequence[Token], tokenizer: Tokenizer) -> list[str]:
    """Share a modern phrase out among the tokens that it stands for, with the fewest edits."""
    whole = [unbroken(token.text) for token in tokens]
    forms = [phrase]
    if len(tokens) > 1:
        modern = tokenizer.tokens(phrase)
        starts = [*(token.start for token in modern), len(phrase)]
        forms, end = [""] * len(tokens), len(phrase)
        path = _align([skeleton(token) for token in whole], [skeleton(x.text) for x in modern])
        while path.before:
            path = path.before
            index, start = path.old, starts[path.new]
            abuts = index > 0 and tokens[index - 1].end == tokens[index].start
            is_spaced = start == 0 or (phrase[start - 1] == " " and is_word(phrase[start]))
            # With no space in the source to keep two forms apart, `'tis` is `it is` as a whole.
            if not (abuts and is_spaced):
                forms[index], end = phrase[start:end].rstrip(), start
    return [
        token.text if form and form == plain else form
        for token, plain, form in zip(tokens, whole, forms, strict=True)
    ]


def _align(old: Sequence[str], new: Sequence[str]) -> _Path:
    """Return the cheapest path that a beam finds. Its last step takes what is left of `new`."""
    paths: list[dict[int, _Path]] = [{0: _Path(0.0, 0, 0, None)}, *({} for _ in old)]
    for i in range(len(old)):
        for path in nsmallest(_BEAM, paths[i].values(), key=lambda path: path.cost):
            for olds, news, penalty in _STEPS:
                if i + olds > len(old) or path.new + news > len(new):
                    continue
                j = len(new) if i + olds == len(old) else path.new + news
                edits = Levenshtein.distance("".join(old[i : i + olds]), "".join(new[path.new : j]))
                cost, rival = path.cost + penalty + edits, paths[i + olds].get(j)
                cost += j - path.new - news
                if rival is None or cost < rival.cost:
                    paths[i + olds][j] = _Path(cost, i + olds, j, path)
        paths[i].clear()
    return paths[-1][len(new)]
