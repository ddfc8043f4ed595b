"""The adaptive model's settings. One set serves every language."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from respell.settings import Settings, implied


class RankerSettings(Settings):
    """How the ranker's general weights are learned."""

    units: PositiveInt
    steps: PositiveInt
    decay: float = Field(ge=0)
    rate: float = implied(0.01, gt=0)
    batch: int = implied(256, gt=0)


class AdaptationSettings(Settings):
    """How labels move the ranker from its general weights. The defaults are the package's."""

    steps: PositiveInt = 400
    prior_strength: PositiveFloat = 80.0
    rate: float = implied(0.003, gt=0)
    batch: int = implied(256, gt=0)


_Share = Annotated[float, Field(gt=0, lt=1)]
_BySource = tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]


class LexiconSettings(Settings):
    """The modern words and their language models."""

    shares: _BySource = implied((0.6, 0.1, 0.01, 0.3))
    """Of running text, frequency lists, word lists and wordfreq in the unigram mixture."""
    half_sizes: _BySource = implied((3e5, 3e5, 1e3, 0.0))
    """The size at which each source has earned half of its share."""
    alphabet_words: int = implied(100_000, gt=0)
    """The letters of the language are counted in so many of its commonest words."""
    rarest_letter: float = implied(2e-5, ge=0)
    most_letters: int = implied(200, gt=0)
    unknown_scale: float = implied(5.0, gt=0)
    """The character LM wastes most of its mass on known words, so unknown ones need more."""
    unknown_range: tuple[_Share, _Share] = implied((0.03, 0.6))
    common_word: float = implied(2e-4, gt=0)
    """A word this common is a suffix class of its own: it is mostly a function word."""
    suffix_smoothing: float = implied(5.0, gt=0)
    look_ahead: float = implied(0.6, gt=0)
    """The exponent of a word's probability while it is searched for."""
    frequent_words: int = implied(3000, gt=0)
    """How many words an abbreviation may stand for."""
    bigram_discount: float = implied(0.8, ge=0, lt=1)
    unigram_share: float = implied(0.2, gt=0, le=1)
    """Old text is about other things than the modern text, whose pairs are trusted only so far."""
    sentence_length: float = implied(20.0, gt=1)
    """In words, before any sentence is counted."""
    char_lm_words: int = implied(300_000, gt=0)
    history: int = implied(5, ge=1, le=6)
    """How many letters the character LM looks back. The next two smooth it."""
    concentration: float = implied(1.0, gt=0)
    discount: float = implied(0.85, ge=0, lt=1)
    letter_count: float = implied(0.1, gt=0)
    """Is added to the count of each letter."""
    split: float = implied(0.01, gt=0, lt=1)
    """The probability that a token stands for one more word."""


class EditPriorSettings(Settings):
    """The odds of edits against copying a letter, before anything is counted."""

    related: tuple[str, ...] = implied(
        (
            *("aeiouyæœø", "uvw", "ijy", "ckq", "cszßʒȝ", "dtðþ"),
            *("fv", "bp", "bv", "mn", "gj", "gk", "rꝛ"),
            *("еѣєэ", "иіѵйы", "оѡ", "уѹꙋѫю", "яѧꙗ", "фѳ", "зѕꙁ", "ъь"),
        ),
        min_length=1,
    )
    """Letters that scribes and printers exchanged, whatever their language."""
    same_letter: float = implied(0.1, gt=0)
    related_letter: float = implied(0.015, gt=0)
    other_letter: float = implied(0.001, gt=0)
    delete: float = implied(0.02, gt=0)
    delete_mark: float = implied(0.3, gt=0)
    insert: float = implied(0.002, gt=0)
    insert_mark: float = implied(0.02, gt=0)
    foreign_letter: float = implied(1e-4, gt=0)
    """A factor for writing a letter that the other side does not have."""


_Width = Annotated[int, Field(ge=1, le=200)]
_Beam = tuple[_Width, _Share, _Width]


class SearchSettings(Settings):
    """The search for candidates, beyond its `beam` in the lexicon."""

    lexicon_margin: float = implied(1e-6, gt=0, lt=1)
    """No hypothesis stays that has less than this share of the best score."""
    in_all_strings: _Beam = implied((6, 1e-3, 4))
    """Width, margin and number of results."""
    in_labels: _Beam = implied((20, 1e-4, 3))
    expansions: int = implied(4, ge=0)
    longest_abbreviation: int = implied(6, ge=0)
    surplus: float = implied(1.5, ge=1)
    """The lexicon offers this many times the candidates that are kept."""
    insertion_room: int = implied(3, ge=1, le=10)
    """Insertions may widen a beam by this factor before the next letter is read."""
    bisections: int = implied(7, gt=0)
    """In so many steps a beam finds the score that lets its width through."""
    most_prefixes: int = implied(100_000, ge=1000)
    """Of one word's search in all strings."""
    slack: int = implied(1, ge=0)
    """An alignment takes at most so many edits more than the fewest possible."""
    shortest_part: int = implied(3, gt=0)
    """Of a compound. A word that is none gets the next probability."""
    no_compound: float = implied(1e-16, gt=0)


class EmSettings(Settings):
    """Posteriors, and the examples that labels give the ranker."""

    edit_strength: float = implied(0.3, gt=0)
    """How many labelled tokens of a word the edit models' opinion is worth."""
    tolerated_ratio: float = implied(10.0, gt=0)
    """A word may be this much commoner in the historical text before that counts against it."""
    ratio_count: float = implied(0.1, gt=0)
    """Is added to both counts of that ratio."""
    least_log_posterior: float = implied(-60.0, lt=0)
    least_posterior: float = implied(0.1, gt=0, le=1)
    """Of a guess whose edits are counted."""
    right_to_left_concentration: float = implied(3.0, gt=0)
    common_word: float = implied(1e-4, gt=0)
    """Words this common show how modern the text is."""
    most_evidence: float = implied(4.0, gt=0)
    prior_contexts: float = implied(3.0, gt=0)
    """How many contexts of a word the edit models' posterior is worth."""
    share_steps: int = implied(8, gt=0)
    """Of EM for the mixture of a word's candidates. Each starts with the next share or more."""
    first_share: float = implied(0.05, ge=0)
    folds: int = implied(10, ge=2)
    held_out_tokens: int = implied(15_000, gt=0)
    damping: float = implied(0.3, ge=0)
    """Without it, a few function words would decide the ranker's weights."""


class PackSettings(Settings):
    """How a language pack's spellings count beside a user's text and labels."""

    edit_strength: float = implied(3.0, gt=0)
    """How many of a pack's tokens the edit models are worth, for a word that the pack has."""
    weight: float = implied(300.0, gt=0)
    """In EM its pairs count as this many labels in all, or they would outvote the text itself."""
    extra_weight: float = implied(0.8, ge=0)
    """Guesses weigh this much more to be heard beside them, but must not drown out labels."""
    labels_that_halve_it: float = implied(1000.0, gt=0)
    least_types: int = implied(400, ge=0)
    """Of fewer distinct words than this, EM learns less than it costs."""
    age_tokens: int = implied(5000, gt=0)
    """How many are read to tell the age of a text."""
    missing_capitals: int = implied(2, ge=0)
    """Until a text shows its habits, it is taken to have lacked so many of today's capitals."""


class SegmentationSettings(Settings):
    """Which splits and merges are proposed, and which are taken."""

    beam: _Width = implied(10)
    """Few merges and splits are right, and those are near a word, so a narrow search will do."""
    candidates: int = implied(4, ge=2, le=40)
    most_cuts: int = implied(2, ge=0)
    least_split_gain: float = implied(0.5)
    """ln of how much likelier than the whole token its pieces must seem at first sight."""
    function_word: float = implied(5e-4, gt=0)
    """One piece must be this common: two rarer words make a compound, which is to stay whole."""
    shortest_unknown: int = implied(4, gt=0)
    """A piece of so many letters may be an unknown spelling of a word, of the next probability."""
    unknown: float = implied(1e-7, gt=0)
    short_text: int = implied(10_000, gt=0)
    """In a text shorter than this, a few repeats do not make a word common."""
    least_merge_gain: float = implied(0.5)
    """ln of how much commoner than its parts in a row a word must be; or else the labels' lift."""
    least_lift: float = implied(2.0)
    most_edits: float = implied(0.45, ge=0)
    """For each letter of a merge."""
    context_weight: float = implied(0.5, ge=0)
    """The exponent of the bigram model."""
    merge_worth: float = implied(1.1, gt=0)
    """A merged word that is right counts for more than one word, and for less than two."""
    unknown_form: float = implied(0.25, ge=0, le=1)
    """A searched form that is no known word, against the forms of its tokens run together."""
    labelled_tokens: int = implied(100_000, gt=0)
    """How many are read for their merges."""
    least_clitic_words: int = implied(2, gt=0)
    usual_rate: float = implied(0.003, gt=0, lt=1)
    """Of merges and of splits without labels. It is worth the next number of labelled tokens."""
    rate_strength: float = implied(1000.0, gt=0)
    rate_smoothing: float = implied(0.5, gt=0)
    frequency_bands: tuple[PositiveFloat, ...] = implied((1e-5, 1e-4, 1e-3))
    """The labels' merges are also counted by how common the two words are."""
    rare_piece: float = implied(3.0)
    """The other weights are fitted without a pack, so this one was set on dev text."""
    least_form: float = implied(0.01, gt=0, lt=1 / 9)
    """A form with a smaller share of its token or proposal is left out of the lattice."""
    negligible: float = implied(1e-3, ge=0)
    """A merge or a split that is no likelier than this takes nothing from its tokens."""


class CaseSettings(Settings):
    """Truecasing. Odds and margins are natural logarithms."""

    least_words: int = implied(5, gt=0)
    """How many words an ending needs."""
    ending_strength: float = implied(3.0, gt=0)
    """How many words the ending one letter shorter is worth."""
    common_neighbour: int = implied(50, gt=0)
    neighbour_strength: float = implied(3.0, gt=0)
    odds_strength: float = implied(10.0, gt=0)
    """How many tokens the odds of a word are worth against further counts."""
    undecided: float = implied(3.0, gt=0)
    """A word is written both ways if its odds are within this."""
    label_weight: float = implied(5.0, gt=0)
    """How many tokens of modern text a label is worth."""
    doubt: float = implied(0.002, gt=0, lt=1)
    """Before the training text is seen, a source's case is wrong this often, in so many tokens."""
    doubt_tokens: float = implied(20.0, gt=0)
    habit_tokens: int = implied(10_000, gt=0)
    sure: float = implied(0.9, ge=0, le=1)
    """A token shows the text's habits if its form is this likely, and its case not undecided."""
    name_weight: float = implied(0.35, ge=0)
    """How much likelier a name is to get one more capital than a noun that is often given one."""
    neighbour_weight: float = implied(0.8, ge=0)
    margin: float = implied(0.5, ge=0)
    """The source's case stays unless the odds against it pass this."""
    margin_by_ending: float = implied(1.5, ge=0)
    """Or this, if only an ending speaks."""
    function_word: float = implied(5e-4, gt=0)
    """A word this common gets no capital for emphasis: it starts a verse, or a sentence."""
    least_title_words: int = implied(2, gt=0)
    """A heading has so many words that are longer than particles, and each has a capital."""
    longest_particle: int = implied(3, ge=0)


class CautionSettings(Settings):
    """The second look that a model with a language pack takes at its changes."""

    least_acceptance: _Share = implied(0.35)
    """A change must be this likely in an old sentence, and as likely as the next in a modern."""
    least_if_modern: _Share = implied(0.9)
    least_promotion: _Share = implied(0.5)
    """Or this likely, if the ranker would keep the word."""
    labels_of_half_trust: int = implied(1000, gt=0)
    sure: _Share = implied(0.7)
    """A change that is this likely shows the age of its sentence."""
    beyond_doubt: _Share = implied(0.97)
    """Of a word that stays and is less likely, the runner-up is weighed too, if it has the next."""
    least_runner_up: _Share = implied(0.03)
    respacing_power: int = implied(3, gt=0)
    most_misfit: float = implied(4.0, ge=0)
    """In the dev sets, one change in six is right where today's word fits its neighbours this much
    better, as in `a bee`. They are too few for the network to learn that."""
    acceptance_of_a_misfit: _Share = implied(1 / 6)
    many_usual_forms: int = implied(5000, gt=0)
    least_count: int = implied(3, gt=0)
    """A word is one of today's if a list has it, or the modern text this often."""
    other_sentences: float = implied(0.2, ge=0)
    """How many sentences of any text go with the training text, so that no age is ruled out."""
    least_age: _Share = implied(0.002)


class AdaptiveSettings(Settings):
    """The noisy channel and its EM. The defaults are the package's."""

    schedule: tuple[PositiveInt, ...] = (1500, 1500, 2000, 3000, 6000, 12000)
    """For each EM iteration, how many distinct historical words it reads."""
    most_types: PositiveInt = 80_000
    """Unlabelled text is sampled down to about this many distinct words."""
    most_tokens: PositiveInt = 500_000
    beam: int = Field(default=60, ge=1, le=200)
    """The width of the search through the lexicon."""
    candidates: int = Field(default=12, ge=2, le=40)
    """How many candidates a word keeps, besides its labels and expansions."""
    concentration: PositiveFloat = 5.0
    """This and the next are the Pitman-Yor smoothing of the edit models."""
    discount: float = Field(default=0.5, ge=0, lt=1)
    unlabelled_weight: float = Field(default=0.2, gt=0, le=1)
    """What a word's guessed form counts for in the edit models, where a label counts 1."""
    direct_weight: float = Field(default=0.2, ge=0)
    """The exponent of the direct model q(modern | old) in a candidate's score."""
    frequency_penalty: float = Field(default=0.5, ge=0)
    """How hard a candidate is penalized for being far rarer than the old word."""
    lexicon: LexiconSettings = implied(LexiconSettings())
    edit_prior: EditPriorSettings = implied(EditPriorSettings())
    search: SearchSettings = implied(SearchSettings())
    em: EmSettings = implied(EmSettings())
    pack: PackSettings = implied(PackSettings())
    segmentation: SegmentationSettings = implied(SegmentationSettings())
    case: CaseSettings = implied(CaseSettings())
    caution: CautionSettings = implied(CautionSettings())
    collocation_smoothing: float = implied(0.3, gt=0)


DEFAULTS = AdaptiveSettings()


class AdaptiveSections(Settings):
    """The family's sections."""

    model: AdaptiveSettings = Field(default_factory=AdaptiveSettings)
    adaptation: AdaptationSettings = Field(default_factory=AdaptationSettings)
