"""A table of plain strings, written as Markdown and as LaTeX."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_LATEX_COMMANDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


class Table(NamedTuple):
    """Rows under a header. A rule separates one group of rows from the next."""

    title: str
    header: Sequence[str]
    groups: Sequence[Sequence[Sequence[str]]]
    notes: Sequence[str]
    text_columns: int
    """How many columns on the left hold words. The others are aligned right."""

    def markdown(self) -> str:
        """Return the table with its title and notes, its columns lined up."""
        rows = [self.header, *(row for group in self.groups for row in group)]
        cells = [[_escape_markdown(cell) for cell in row] for row in rows]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        sides = self._alignments("<", ">")
        cells.insert(
            1, [f"{':':-{side}{width}}" for side, width in zip(sides, widths, strict=True)]
        )
        template = "".join(f"| {{:{s}{width}}} " for s, width in zip(sides, widths, strict=True))
        lines = [template.format(*row) + "|" for row in cells]
        notes = [f"- {_escape_markdown(note)}" for note in self.notes]
        return "\n".join([f"# {_escape_markdown(self.title)}", "", *lines, "", *notes, ""])

    def latex(self) -> str:
        """Return a `table` environment for the booktabs package."""
        lines = [
            r"\begin{table}",
            r"\centering\small",
            rf"\begin{{tabular}}{{{''.join(self._alignments('l', 'r'))}}}",
            r"\toprule",
            _latex_row(self.header),
        ]
        for group in filter(None, self.groups):
            lines += [r"\midrule", *map(_latex_row, group)]
        caption = _escape_latex(" ".join([f"{self.title}.", *self.notes]))
        lines += [r"\bottomrule", r"\end{tabular}", rf"\caption{{{caption}}}", r"\end{table}", ""]
        return "\n".join(lines)

    def _alignments(self, left: str, right: str) -> list[str]:
        return [left if index < self.text_columns else right for index in range(len(self.header))]


def _latex_row(row: Sequence[str]) -> str:
    return " & ".join(map(_escape_latex, row)) + r" \\"


def _escape_latex(text: str) -> str:
    return re.sub(r"[\\~^<>|±&%$#_{}]", lambda m: _LATEX_COMMANDS.get(m[0], f"\\{m[0]}"), text)


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\|*_`\[]|<(?! )", r"\\\g<0>", text)
