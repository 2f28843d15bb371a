"""A report as plain text and pictures, before it becomes LaTeX, Markdown, HTML or terminal output."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

GAP = "\N{EN DASH}"


@dataclass(frozen=True)
class Note:
    """The text below a table or a figure."""

    whole: str
    in_section: str
    """The text without the protocol and the meaning of a star, which a paper's section states once."""


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    underlined: bool = False
    mark: str = ""
    """Set as a superscript."""


@dataclass(frozen=True)
class Row:
    name: str
    cells: list[Cell]
    mark: str = ""
    latex: str | None = None
    """The name as the user wrote it for LaTeX. This is the only text that is not escaped."""
    details: str = ""
    """What follows the name, such as its swept values."""
    cite: str | None = None
    is_ceiling: bool = False
    """Whether it holds the best possible scores."""

    @property
    def label(self) -> str:
        citation = f" [{self.cite}]" if self.cite else ""
        return f"{self.name}{self.details}{self.mark}{citation}"


@dataclass(frozen=True)
class Block:
    title: str
    rows: list[Row]
    continues: bool = False
    """Whether it is a further group of the block above."""


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    note: Note
    columns: Sequence[tuple[str, ...]]
    """For each column, its heading at each level."""
    blocks: list[Block]
    corner: str = ""

    @property
    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block.rows]

    def full_note(self, bold: str = "Best in bold.", underlined: str = "Second best underlined.") -> str:
        """Return the note, with the words by which one form of the table explains its best cells."""
        cells = [cell for row in self.rows for cell in row.cells]
        sentences = [self.note.whole]
        if any(cell.bold for cell in cells):
            sentences.append(bold)
        if any(cell.underlined for cell in cells):
            sentences.append(underlined)
        return " ".join(sentences).strip()

    def header(self) -> list[list[tuple[str, int]]]:
        """For each level, the headings and how many columns each one spans."""
        levels = []
        for depth in range(1, len(self.columns[0]) + 1):
            groups = groupby(column[:depth] for column in self.columns)
            levels.append([(path[-1], len(list(group))) for path, group in groups])
        return levels


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    note: Note
    wide: bool
    """Whether it spans both columns of a paper."""
    pdf: bytes
    png: bytes
    drawn_from: str = ""
    """What the report's listing records, so that the next report need not draw it again."""


@dataclass(frozen=True)
class Section:
    """Part of the appendix: a plain table, then paragraphs."""

    title: str
    paragraphs: list[str]
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class Document:
    """The names of tables and pictures are their files' stems."""

    title: str
    warnings: list[str]
    tables: list[Table]
    pictures: list[Picture]
    sections: list[Section]
    config: str
    protocol: str
    """The protocol of all the scores, as a paper's section states it."""
