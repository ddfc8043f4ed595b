"""`params.yaml`, with a study under each name: its shape, and reading it."""

import difflib
import io
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    field_validator,
)
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from respell.errors import RespellError
from respell.experiment.corpora import LONGEST_SEGMENTS
from respell.files import read_text
from respell.languages.pack import BUILD, BuildSettings
from respell.models.adaptive.settings import AdaptiveSections, AdaptiveSettings, RankerSettings
from respell.models.registry import ModernSettings, SystemSettings
from respell.settings import Settings, implied

_OTHER_TARGETS = ("all", "records", "tables", "normalize", "default_ranker", "packs")
PARAMS_FILE = "params.yaml"
OVERLAP_WORDS = 8
DEV_SAMPLE = 500, 2000
SHEET_WORDS, REVIEWED_TOKENS = 2000, 50_000
Size = Annotated[str, Field(pattern=r"^(0|all|(dict|all\+)?[1-9]\d*)$", coerce_numbers_to_str=True)]
Protocol = Literal["makarov", "tang", "review", "default"]
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)


class Cell(NamedTuple):
    """One system trained once on one corpus."""

    protocol: str
    corpus: str
    n: str
    system: str
    seed: int

    @property
    def label(self) -> str:
        """What the names of its files start with."""
        return f"{self.corpus}-{self.system}-n{self.n}-s{self.seed}"


class Block(Settings):
    """A part of the grid: a cell for each combination."""

    protocol: Protocol = "makarov"
    systems: list[str]
    corpora: list[str]
    n: list[Size]
    seeds: list[NonNegativeInt] = Field(default=[0])

    def cells(self) -> Iterator[Cell]:
        """Yield the combinations."""
        for system, corpus, n, seed in product(self.systems, self.corpora, self.n, self.seeds):
            yield Cell(self.protocol, corpus, n, system, seed)


class Resplit(Settings):
    """A further size of a corpus under `tang`, made as in Table 10 of Tang et al. (2018)."""

    corpus: str
    train: NonNegativeInt
    """So many tokens move from the start of the test set to the training set."""
    dev: NonNegativeInt
    """So many of the next ones move to the dev set."""

    @property
    def n(self) -> str:
        """What a grid calls it."""
        return f"all+{self.train + self.dev}"


class ModernSources(ModernSettings):
    """Which modern text is used, and how it is prepared."""

    collections: list[str] = Field(min_length=1)
    """Names from the sheet of modern sources. The first that can be had is used."""
    overlap_words: PositiveInt = implied(OVERLAP_WORDS)
    """A line that shares so many words in a row with the dev or the test set is dropped."""


class TrainingCondition(Settings):
    """A condition under which users train, and so the general ranker must have seen."""

    modern: Literal["all", "wordfreq", "text"]
    """The modern corpus with wordfreq, wordfreq alone, or the modern corpus alone."""
    labels: NonNegativeInt
    text: NonNegativeInt
    """Tokens of unlabelled text."""
    unchanged: float | None = Field(default=None, gt=0, le=1)
    """Old spellings are replaced by their gold forms until this share of the text is modern."""
    archaic: float = Field(default=0, ge=0, lt=0.5)
    """The share of tokens that become words like `thy`: common, rare today, and rightly spelled."""
    common_words: PositiveInt = implied(200)
    """They take the place of some of the so many commonest words."""
    rare_count: PositiveInt = implied(4)
    """Each has at most this count in the corpus."""
    largest_share: float = implied(0.006, gt=0, le=1)
    """None takes a larger share of the tokens."""


class TrainingConditions(Settings):
    """What the general ranker learns from: each corpus under each condition."""

    corpora: list[str]
    examples: PositiveInt
    """Held-out tokens in each run."""
    conditions: list[TrainingCondition]


class Adaptive(AdaptiveSections):
    """The adaptive model, and how its ranker is made."""

    model_config = ConfigDict(serialize_by_alias=True)

    ranker: RankerSettings
    conditions: TrainingConditions = Field(alias="drills")

    @field_validator("model")
    @classmethod
    def _check_model(cls, model: AdaptiveSettings) -> AdaptiveSettings:
        for name in ("pack", "caution"):
            if getattr(model, name) != getattr(AdaptiveSettings(), name):
                raise ValueError(
                    f"{name} would change no cell: only the default protocol uses a pack, and it "
                    "runs with the package's settings"
                )
        return model


class ChangeWeights(Settings):
    """What each change counts for when the caution of a pack is learned."""

    miss: float = implied(0.1, ge=0)
    """A change to a wrong form of an old word does less harm than one to a right word."""
    modern: float = implied(8.0, ge=0)
    """For a change in modern text."""
    damping: float = implied(0.3, ge=0)
    """Each is divided by this power of how often its word is changed."""


CHANGE_WEIGHTS = ChangeWeights()


class Study(SystemSettings):
    """A grid of cells, and the settings of all steps on the way to them."""

    grid: list[Block]
    coverage: list[str] = Field(default_factory=list)
    """The corpora on which the modern corpus and the candidates are measured."""
    resplits: list[Resplit] = Field(default_factory=list)
    dev_sample: tuple[NonNegativeInt, NonNegativeInt] = implied(DEV_SAMPLE)
    """Under `makarov` it has the first number of tokens more than n, and at most the second."""
    longest_segments: tuple[PositiveInt, PositiveInt] = implied(LONGEST_SEGMENTS)
    """In tokens: of a corpus that has sentences, and of one that is cut at its punctuation."""
    sheet_words: PositiveInt = implied(SHEET_WORDS)
    """The rows of a sheet under `review`."""
    reviewed_tokens: PositiveInt = implied(REVIEWED_TOKENS)
    """Under `default`, a sheet is made from so many tokens of the training set."""
    packs: BuildSettings = implied(BUILD)
    change_weights: ChangeWeights = implied(CHANGE_WEIGHTS)
    modern: ModernSources
    adaptive: Adaptive

    @field_validator("resplits")
    @classmethod
    def _check_resplits(cls, resplits: list[Resplit]) -> list[Resplit]:
        if len({(resplit.corpus, resplit.n) for resplit in resplits}) < len(resplits):
            raise ValueError("two of a corpus move as many tokens, so they would have one name")
        return resplits

    def tang_sizes(self, corpus: str) -> list[str]:
        """Return each n that the `tang` protocol has for a corpus."""
        return ["all", *(one.n for one in self.resplits if one.corpus == corpus)]

    def under(self, protocol: Protocol) -> Self:
        """Return the part of the study that follows one protocol."""
        grid = [block for block in self.grid if block.protocol == protocol]
        coverage = self.coverage if protocol == "makarov" else []
        return self.model_copy(update={"grid": grid, "coverage": coverage})

    def cells(self) -> list[Cell]:
        """Return each cell once, in the order of the grid."""
        return list(dict.fromkeys(cell for block in self.grid for cell in block.cells()))


def parse_studies(params: Mapping[str, Any]) -> dict[str, Study]:
    """Validate the content of `params.yaml`."""
    studies = {}
    for name, section in params.items():
        if not str(name).isidentifier() or not isinstance(section, Mapping):
            raise RespellError(
                f"{name} is not a study",
                path=PARAMS_FILE,
                fix="Every setting belongs under a study, whose name has letters, digits and _.",
            )
        if name in _OTHER_TARGETS:
            cause = f"a study cannot be called {name}, which is another target of Snakemake"
            raise RespellError(cause, path=PARAMS_FILE, fix="Give it another name.")
        try:
            studies[name] = Study.model_validate(section)
        except ValidationError as error:
            # A mistyped key is also a missing one; the typo is the news.
            problem = min(error.errors(), key=lambda entry: entry["type"] != "extra_forbidden")
            raise _explain(name, problem) from None
    return studies


def check_names(place: str, used: Iterable[str], valid: Collection[str]) -> None:
    """Refuse the first name that is not among the valid ones."""
    for name in used:
        if name not in valid:
            raise _unknown_name(place, name, valid)


def _unknown_name(place: str, name: str, valid: Iterable[str]) -> RespellError:
    names = list(valid)
    guess = "".join(f"Did you mean {near}? " for near in difflib.get_close_matches(name, names, 1))
    fix = f"{guess}Valid here: {', '.join(names)}."
    return RespellError(f"{place}: unknown name {name!r}", path=PARAMS_FILE, fix=fix)


def _explain(study: str, problem: ErrorDetails) -> RespellError:
    path = [study, *map(str, problem["loc"])]
    if problem["type"] == "extra_forbidden":
        section: Any = Study
        for key in problem["loc"][:-1]:
            if key in (fields := _as_written(section)):
                section = _section_in(fields[key].annotation)
        return _unknown_name(".".join(path[:-1]), path[-1], _as_written(section))
    found = "" if problem["type"] == "missing" else f" (found {problem['input']!r})"
    return RespellError(f"{'.'.join(path)}: {problem['msg']}{found}", path=PARAMS_FILE)


def _as_written(section: type[BaseModel]) -> dict[Any, FieldInfo]:
    return {field.alias or name: field for name, field in section.model_fields.items()}


def _section_in(annotation: Any) -> Any:
    """Return the model inside a type such as `list[Block]` or `Pruning | None`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


class _Loader(yaml.SafeLoader):
    """Refuses a key that is given twice, where PyYAML would silently keep the second."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:
                raise RespellError(
                    f"{key.value} is set twice",
                    path=PARAMS_FILE,
                    line=key.start_mark.line + 1,
                    fix="Remove one of them.",
                )
        return node


def read_params() -> dict[str, Any]:
    """Return the studies' settings, not yet validated."""
    stream = io.StringIO("".join(read_text(PARAMS_FILE)))
    stream.name = PARAMS_FILE
    try:
        params = yaml.load(stream, _Loader)
    except yaml.YAMLError as error:
        raise RespellError(f"this is not valid YAML: {error}", path=PARAMS_FILE) from None
    if not isinstance(params, dict):
        fix = "See docs/research/params.md."
        raise RespellError("there is no study in it", path=PARAMS_FILE, fix=fix)
    return params
