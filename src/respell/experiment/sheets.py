"""The sheets that name the data: corpora, modern sources and released predictions."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from respell.errors import RespellError
from respell.files import read_lines

Row = TypeVar("Row", bound=BaseModel)


def read_sheet(path: Path, row_type: type[Row]) -> list[Row]:
    """Read a tab-separated sheet with a header. An empty cell takes the column's default."""
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    header = lines[0][1].split("\t") if lines else []
    if not header or set(header) - set(row_type.model_fields):
        fix = f"The columns are: {', '.join(row_type.model_fields)}."
        raise RespellError(f"unknown columns in the header {header}", path=path, line=1, fix=fix)
    rows = []
    for number, line in lines[1:]:
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        if len(cells) > len(header):
            cause = f"{len(cells)} cells under {len(header)} columns"
            raise RespellError(cause, path=path, line=number)
        try:
            named = zip(header, cells, strict=False)
            rows.append(row_type.model_validate({name: cell for name, cell in named if cell}))
        except ValidationError as error:
            problem = error.errors()[0]
            cause = ": ".join([*map(str, problem["loc"][:1]), problem["msg"]])
            raise RespellError(cause, path=path, line=number) from None
    return rows
