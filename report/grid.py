"""A table as cells of plain text, before it takes the form of LaTeX, Markdown or terminal output."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    mark: str = ""
    """Set as a superscript."""


@dataclass(frozen=True)
class Block:
    title: str
    rows: list[tuple[str, list[Cell]]]


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    columns: Sequence[tuple[str, ...]]
    """For each column, its heading at each level."""
    blocks: list[Block]
    corner: str = ""

    def header(self) -> list[list[tuple[str, int]]]:
        """For each level, the headings and how many columns each one spans."""
        return [
            [
                (path[-1], len(list(group)))
                for path, group in groupby(self.columns, key=lambda column: column[:level])
            ]
            for level in range(1, len(self.columns[0]) + 1)
        ]
