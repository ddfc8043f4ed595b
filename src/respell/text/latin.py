"""Find runs of Latin in vernacular text.

Each word gets the log odds of being Latin. The runs are those of the best path through a chain of
two states, in which a change of language costs less at punctuation than between two words.
"""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import compress
from pathlib import Path

import numpy as np

from respell.arrays import Bools
from respell.text.folding import round_letters, strip_marks
from respell.text.numerals import is_plain_numeral
from respell.text.table import Memo, TokenTable
from respell.text.tokens import is_spelled, plain_form
from respell.text.word_lists import Frequency, word_list

ENDING_COUNTS = Path(__file__).with_name("latin_endings.json")
"""`count_endings` for each language of wordfreq. Counting would slow down every start."""

# What Latin looks like. The shares are rough estimates, and u and i stand for v and j too.
_TIERS = {
    6e-3: """
        ab ad autem cum enim esse est et etiam ex in me non per qui quae quam quia quod se sed si
        sunt te ut uel
    """,
    1.5e-3: """
        ac an ante apud at atque aut contra cui cuius dei deo deum deus dicit dixit domine domini
        domino dominum dominus dum ea eam eas ego ei eis eius eo eorum eos erat ergo erit eum fuit
        haec hic his hoc iam id idem igitur illa ille illi illud inter ipse is ita item mea mei meo
        meum meus mihi nam ne nec neque nihil nisi nobis nos nunc omnes omnia omnibus omnium post
        potest pro propter qua quem quibus quid quidem quis quo quoniam quoque quos res secundum
        sibi sic sicut sine sit siue sua suae suam sub sui suis sum suo super suum tam tamen tibi tu
        tua tuam tum tuum uero uobis uos
    """,
    3e-4: """
        absque adeo adhuc aliis alia alii aliquid aliter aliud alius alter amor anima animo anni
        anno annis antequam aqua ars aue bene bona boni bono bonum breuis caeli caelis caelo caelum
        caput causa christe christi circa coeli coelis coelo coelum cor coram corde corpore corpus
        cuncta cur da dat debet deinde dicere dicitur dicta dictum dico dicunt die diebus diem dies
        donec eadem eandem earum ecce ecclesia ecclesiae eodem erant eris es esset estis etc etsi
        extra fac facere facit facta facto factum factus fecit fiat fide fidei fidem fides fieri
        filii filio filium filius finis fit fuerit fuerunt gloria gratia gratiam gratias habent
        habere habet hac hanc has haud hi hinc homine hominem homines homini hominibus hominis
        hominum homo horum hos huic huius hunc ibi ibidem ideo illam illis illo illos illum immo imo
        inde infra inquit intra ipsa ipsi ipsis ipso ipsum ista iste istud itaque iterum iure iuris
        ius iuxta laus lege legem legis lex libera licet loco locum locus longa lux magis magna
        magno magnum magnus male malo malum manu manus mater maxime meae meam mecum meis memento
        mens michi minus modo mori mors morte mortem mortis multa multi multis multo multum mundi
        mundo mundum mundus natura naturae nemo nichil nil noli nomen nomine nondum noster nostra
        nostrae nostram nostri nostris nostro nostrorum nostrum nulla nullo nullum nullus numquam
        nunquam ob olim omne omnem omni omnis opera opus ora orbis parte pater patrem patri patris
        pax peccata plena plus populi populo populus posse possunt postea postquam potius prae
        praeter prima primo primum prius quaedam qualis quamuis quando quantum quare quarum quas
        quasi quicquid quicumque quidam quidquid quin quisque quomodo quorum quot quum ratio ratione
        re rebus rege regem regis regnum rei rem rerum rex saecula saeculorum saepe salus sancta
        sancte sancti sancto sanctorum sanctum sanctus satis scilicet secula seculorum semper seu
        simul sint sola solum solus spes spiritu spiritui spiritum spiritus statim sumus suos supra
        suus talis tandem tantum tecum tempore tempus terra terrae terram tot tota totum totus tuae
        tui tuis tunc tuo tuus ubi ubique ultra una unde uno unum unus usque uti utrum ualde uale
        uelut uenit uerba uerbo uerbum uere ueritas ueritatem uerum uester uestra uestri uestrum uia
        uide uidelicet uidetur uir uiri uirtus uirtute uis uita uitae uitam uoce uoluntas uox uult
    """,
}

WORDS = {word: share for share, words in _TIERS.items() for word in words.split()}
"""Common words, and the share of running words that each has."""

EVERYWHERE = frozenset({"a", "amen", "christo", "christus", "de", "e", "iesus", "⁊"})
"""Latin words that are as much at home in old vernacular text."""

_OLD_ROMANCE = """
    ad anno ante apud causa circa contra cum et etiam extra facta facto gratia homo infra intra
    ipsa ipso item natura ne nec non quam quando quasi sancta sancte sancti sancto sic sub sum tam
    tamen ultra unde
"""
OLD_ROMANCE = frozenset(_OLD_ROMANCE.split())
"""Those that the Romance languages kept for centuries, though a modern lexicon may lack them."""

ENDINGS = {
    ending: share
    for share, endings in {
        0.09: "a is um",
        0.06: "e i o us",
        0.035: "ae am em es it",
        0.015: "as at et ibus io ia ium or orum os tur re",
        0.008: "ant arum atis atus bat ens ent er ere ii iis ione ionem ionis ius mus ntur que unt",
        0.004: "ans ari bant isse itas itate ndi ndum ret sset ur x",
        0.002: "al ar c d en im ir l est nt s u ut",
    }.items()
    for ending in endings.split()
}
"""The share of the other words that have each as their longest ending. All have one."""

_SWITCH_AT_PUNCTUATION, _SWITCH_BETWEEN_WORDS = 2.25, 3.25
_MOST_FOR_A_WORD, _MOST_FOR_AN_ENDING, _LEAST = 4.0, 2.5, -5.0
_MOST_IF_SHARED = 0.5
_LONGEST_WORD = 100
_ROUNDING = 1e-3
_UNLISTED_LATIN_WORD = 1e-5
# Old spelling makes words that no modern lexicon has, and by chance a short one is Latin.
_UNLISTED_SHORT_WORD, _UNLISTED_LONG_WORD = 1e-4, 5e-6
_LARGE_ROMANCE = ("es", "fr", "it", "pt")
_ROMANCE = frozenset(
    {*_LARGE_ROMANCE, "an", "ast", "ca", "co", "gl", "oc", "ro", "sc", "scn", "vec"}
)

_LETTERS = str.maketrans({"v": "u", "j": "i", "æ": "ae", "œ": "oe"})
_E_CAUDATA = "e\u0328"
_FINAL_NASAL = re.compile("(?<=[aeu])[\u0303\u0304]$")
_FINAL_M = re.compile("(?<=[aeu])(?<!me)[\u0303\u0304]$")
# Grave, acute and circumflex accents, bars for a nasal, and the diaeresis of aër.
_LATIN_MARKS = re.compile("[\u0300-\u0304]|(?<=[ei])\u0308")
_NOT_LATIN = re.compile(r"[^a-il-ux-z]|sh|[stc]z|cht|ou(?![aeiou])|a[ao]|gh|[aeo]y|^ll|nh[ao]|lh")
_PRIVATE_USE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010fffd]")
_LONGEST_ENDING = max(map(len, ENDINGS))
_VOWEL = re.compile("[aeiou]")
_RESPELLINGS = [
    (re.compile(old), new)
    for old, new in {
        "[yj]": "i",
        "i$": "y",
        "^i(?=[aeou])": "j",
        "^v(?![aeiouy])": "u",
        "(?<![qgcdnpst])u(?=[aeio])": "v",
        r"(.)\1": r"\1",
        "^h": "",
        "qua": "cua",
        "am$": "ão",
        "[dt]$": "ð",
    }.items()
]


class LatinFinder:
    """Weighs words against the modern lexicon of one language."""

    def __init__(self, language: str, frequency: Frequency) -> None:
        self._language, self._frequency = language, frequency
        self._odds = Memo(partial(self._log_odds, is_bound=False)).__getitem__
        self._bound = Memo(partial(self._log_odds, is_bound=True)).__getitem__

    def find(self, table: TokenTable) -> Bools:
        """Tell for each token whether it stands in a run of Latin."""
        found = np.zeros(len(table), np.bool_)
        for start, tokens in table.sentences_with(self._may_end_a_run(table)):
            found[[start + at for at in self.runs(tokens)]] = True
        return found

    def _may_end_a_run(self, table: TokenTable) -> Bools:
        """Find the words that end a stretch whose bounds outweigh the switches at both its ends."""
        bounds = np.fromiter(map(self._bound, table.strings), np.float64)[table.types]
        is_word = ~np.isnan(bounds)
        follows = is_word & np.roll(is_word, 1) & ~table.opens_sentence()
        switches = np.where(follows, _SWITCH_BETWEEN_WORDS, _SWITCH_AT_PUNCTUATION)
        odds = np.where(is_word, bounds, 0.0)
        sums = np.cumsum(odds)
        leads = sums - np.minimum.accumulate(sums - odds + switches)
        return np.asarray(is_word & (leads > np.roll(switches, -1) - _ROUNDING))

    def runs(self, tokens: Sequence[str]) -> Iterator[int]:
        """Yield the places of the words of a sentence that stand in a run of Latin."""
        if self._language == "la":
            return
        bounds = {at: x for at, x in enumerate(map(self._bound, tokens)) if not math.isnan(x)}
        if max(bounds.values(), default=0) <= 0:
            return
        switches = [
            _SWITCH_BETWEEN_WORDS if at - 1 in bounds else _SWITCH_AT_PUNCTUATION for at in bounds
        ]
        # Lower odds never make a run, and most sentences have none even at their bounds.
        if any(_best_path(list(bounds.values()), switches)):
            odds = [x if x <= _LEAST else self._odds(tokens[at]) for at, x in bounds.items()]
            yield from compress(bounds, _best_path(odds, switches))

    def _log_odds(self, token: str, *, is_bound: bool) -> float:
        """Return a word's odds, or a bound that spares the lexicon. What is no word has NaN."""
        if not is_spelled(token) or len(token) > _LONGEST_WORD or is_plain_numeral(token):
            return math.nan
        written = round_letters(plain_form(token).lower())
        word = _latin_spelling(written)
        # Private-use characters are ligatures and abbreviations, in whatever language.
        if word in EVERYWHERE or _PRIVATE_USE.search(written):
            return 0.0
        if len(written) == 1:
            return -1.0
        if word in WORDS:
            unlisted = _UNLISTED_SHORT_WORD if len(word) < 4 else _UNLISTED_LONG_WORD
            odds = math.log(WORDS[word] / (self._vernacular(written) + unlisted))
            is_shared = self._language in _ROMANCE and word in OLD_ROMANCE
            return max(_LEAST, min(odds, _MOST_IF_SHARED if is_shared else _MOST_FOR_A_WORD))
        if _NOT_LATIN.search(word) or not (ending := _ending(word)):
            return _LEAST
        odds = math.log(ENDINGS[ending] / _ending_shares(self._language)[ending])
        odds = min(odds, _MOST_FOR_AN_ENDING if len(word) > 3 else -1.0)
        if not is_bound and (frequency := self._vernacular(written)):
            odds = min(odds, math.log(_UNLISTED_LATIN_WORD / frequency))
        return max(_LEAST, odds)

    def _vernacular(self, word: str) -> float:
        """Return the frequency of the likeliest modern word that this is an old spelling of."""
        forms = {word, strip_marks(word), *(old.sub(new, word) for old, new in _RESPELLINGS)}
        accented = (f"{word[: v.end()]}\u0301{word[v.end() :]}" for v in _VOWEL.finditer(word))
        forms |= {unicodedata.normalize("NFC", form) for form in accented}
        return max(map(self._frequency, forms))


def with_final_m(word: str) -> str:
    """Write out the bar at the end of a Latin word, which mostly stands for an m, as in `quā`."""
    letters = unicodedata.normalize("NFD", word)
    return unicodedata.normalize("NFC", _FINAL_M.sub("m", letters))


def _latin_spelling(word: str) -> str:
    if word.isascii():
        return word.translate(_LETTERS)
    letters = unicodedata.normalize("NFD", word).replace(_E_CAUDATA, "ae")
    return _LATIN_MARKS.sub("", _FINAL_NASAL.sub("m", letters)).translate(_LETTERS)


def _ending(word: str) -> str:
    for start in range(max(len(word) - _LONGEST_ENDING, 1), len(word)):
        if word[start:] in ENDINGS:
            return word[start:]
    return ""


def count_endings(language: str) -> dict[str, int]:
    """Count the common words of a language by their longest Latin ending, which may be empty."""
    return dict(Counter(_ending(strip_marks(word)) for word in word_list(language, "small")))


@cache
def _ending_shares(language: str) -> Mapping[str, float]:
    """Return how many of a language's words have each ending. With no list, assume the worst."""
    if not (counts := json.loads(ENDING_COUNTS.read_bytes()).get(language)):
        return {
            ending: max(_ending_shares(x)[ending] for x in _LARGE_ROMANCE) for ending in ENDINGS
        }
    return {ending: (counts.get(ending, 0) + 1) / sum(counts.values()) for ending in ENDINGS}


def _best_path(odds: Sequence[float], switches: Sequence[float]) -> list[bool]:
    """Return whether each word is Latin. `switches` are the costs of a change before each."""
    # With two states, Viterbi needs only how far the best Latin path is ahead of the other.
    leads, lead = [], -math.inf
    for value, switch in zip(odds, switches, strict=True):
        lead = max(-switch, min(lead, switch)) + value
        leads.append(lead)
    path, is_latin = [], False
    for lead, switch in zip(leads[::-1], [_SWITCH_AT_PUNCTUATION, *switches[:0:-1]], strict=True):
        is_latin = lead > (-switch if is_latin else switch)
        path.append(is_latin)
    return path[::-1]
