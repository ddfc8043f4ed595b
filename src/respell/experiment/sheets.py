"""The sheets under `workflow/` that name the data, and the reader for them."""

import re
from pathlib import Path
from typing import Annotated, ClassVar, Literal, NamedTuple, Self, TypeVar

from pydantic import (
    BaseModel,
    Field,
    PositiveInt,
    StringConstraints,
    ValidationError,
    model_validator,
)

from respell.documents.tables import tsv_rows
from respell.errors import RespellError
from respell.files import read_lines
from respell.modern.public import Format

Checksum = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
_MEASURES_IN_WORDS = ("period", "segmented")


class Source(NamedTuple):
    """A file of the project, of the mirror or of an upstream."""

    path: str
    sha256: str | None


class SheetRow(BaseModel, frozen=True, extra="forbid"):
    """A row of a tab-separated sheet with a header."""

    sheet: ClassVar[Path]
    optional: ClassVar[bool] = False
    """Whether a project may do without the sheet."""


class Upstream(SheetRow, frozen=True):
    """The address that stands for the first folder of a path."""

    sheet = Path("workflow/upstreams.tsv")
    folder: str
    url: Annotated[str, StringConstraints(pattern=r"^https?://\S+$")]


class ModernSource(SheetRow, frozen=True):
    """A file of modern language, or the SHA256SUMS that lists the parts of a Wikipedia dump."""

    sheet = Path("workflow/modern.tsv")
    collection: str
    language: str
    """A code, or `*` for a row whose path has `{language}` in it."""
    path: str
    licence: str
    credit: str
    sha256: Checksum | None = None


class PublicSource(SheetRow, frozen=True):
    """Files of modern language in a git repository.

    Each source is in the public domain or under CC0, CC BY or CC BY-SA, so that counts made from
    it may be passed on. What a historical corpus draws on is left out: three sagas, the Slovene
    novels of the IMP library, and for English any Bible and histnorm's word list.
    """

    sheet = Path("workflow/public.tsv")
    optional = True
    collection: str
    language: str = Field(pattern=r"^[a-z]{2,3}$")
    name: str = Field(pattern=r"^[a-z][a-z0-9-]*$")
    format: Format
    spelling: Literal["today", "older"] = "today"
    """Older text is respelled by the language's reforms."""
    max_tokens: PositiveInt | None = None
    """Whole documents are taken, in a fixed random order, until there are this many words."""
    licence: str
    credit: str
    repository: Annotated[str, StringConstraints(pattern=r"^https?://\S+$")]
    commit: str = Field(pattern=r"^[0-9a-f]{40}$")
    paths: str
    """Patterns with spaces between them. A `*` also matches `/`, and `!` leaves files out."""
    marked: str | None = None
    """What a file must contain or, after a `!`, must not: a licence, say, or an origin."""
    sha256: Checksum | None = None
    """Of what `sha256sum` prints for the chosen files, by path. `fetch_source` logs it."""


class SpellingReform(SheetRow, frozen=True):
    """A change that a language's spelling has undergone since about 1850."""

    sheet = Path("workflow/reforms.tsv")
    optional = True
    language: str
    old: re.Pattern[str]
    new: str = ""
    example: str
    """An old word and today's, with a space between them."""

    @model_validator(mode="after")
    def _check_example(self) -> Self:
        before, _, after = self.example.partition(" ")
        try:
            results = {
                before[: match.start()] + match.expand(self.new) + before[match.end() :]
                for match in self.old.finditer(before)
            }
        except (re.error, IndexError) as error:
            raise ValueError(f"{self.new} is no replacement for it: {error}") from None
        if after not in results:
            raise ValueError(f"the rule does not turn {before!r} into {after!r}")
        return self


class PackSource(SheetRow, frozen=True):
    """Where a language's pack gets old spellings from."""

    sheet = Path("workflow/packs.tsv")
    optional = True
    language: str = Field(pattern=r"^[a-z]{2,3}$")
    name: str = Field(pattern=r"^[a-z][a-z0-9-]*$")
    format: Literal["rules", "corpus", "orthcorr", "old-edition", "modern-edition"]
    """The language's rules, the training part of the corpus of this name, or files in a git
    repository: CoNLL-U Plus with that column, or one of two editions that share a name."""
    first_year: int
    last_year: int
    endings: str | None = None
    """If its labels also modernize inflection: a pattern for the endings that they change."""
    licence: str = ""
    credit: str = ""
    repository: Annotated[str, StringConstraints(pattern=r"^https?://\S+$")] | None = None
    commit: str = Field(default="", pattern=r"^[0-9a-f]{40}$")
    paths: str = ""
    sha256: Checksum | None = None

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        is_pinned = self.repository and self.commit and self.paths and self.licence
        if self.format not in ("rules", "corpus") and not is_pinned:
            raise ValueError("give a repository, a commit, paths and a licence")
        return self


class ReleasedFile(SheetRow, frozen=True):
    """Test predictions that Makarov & Clematide released."""

    sheet = Path("workflow/released.tsv")
    corpus: str
    n: str
    system: str
    path: str
    sha256: Checksum


class PublishedFigure(SheetRow, frozen=True):
    """A cell of a paper's table."""

    sheet = Path("workflow/published.tsv")
    measure: str
    corpus: str
    value: float | str = Field(union_mode="left_to_right")
    source: str

    @model_validator(mode="after")
    def _check_value(self) -> Self:
        if isinstance(self.value, str) and self.measure not in _MEASURES_IN_WORDS:
            raise ValueError(f"{self.value!r} is not a number")
        return self


Row = TypeVar("Row", bound=SheetRow)


def read_sheet(row_type: type[Row], project: Path = Path()) -> list[Row]:
    """Read the sheet of a kind of row. An empty cell takes its column's default."""
    path = project / row_type.sheet
    if row_type.optional and not path.exists():
        return []
    # A spreadsheet quotes some cells, and fills short rows up with empty ones.
    every_line = tsv_rows((line.rstrip() for line in read_lines(path)), quoted=True)
    lines = [line for line in every_line if any(line.cells)]
    header = lines[0].cells if lines else []
    if not header or set(header) - set(row_type.model_fields):
        fix = f"The columns are: {', '.join(row_type.model_fields)}."
        raise RespellError(f"unknown columns in the header {header}", path=path, line=1, fix=fix)
    rows = []
    for number, cells in lines[1:]:
        if len(cells) > len(header):
            cause = f"{len(cells)} cells under {len(header)} columns"
            raise RespellError(cause, path=path, line=number)
        try:
            named = zip(header, cells, strict=False)
            rows.append(row_type.model_validate({name: cell for name, cell in named if cell}))
        except ValidationError as error:
            problem = error.errors()[0]
            cause = ": ".join([*map(str, problem["loc"][:1]), problem["msg"]])
            fix = f"A row has these cells, with a tab between them: {', '.join(header)}."
            raise RespellError(cause, path=path, line=number, fix=fix) from None
    return rows
