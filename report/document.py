"""A report as plain text and pictures, before it becomes LaTeX, Markdown, HTML or terminal output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TypeVar

GAP = "\N{EN DASH}"
Width = TypeVar("Width", int, float)


@dataclass(frozen=True)
class Study:
    """What a table or a figure is about."""

    title: str
    """A heading, such as "Effect of the code length"."""
    action: str
    """Words that follow "Table 1", such as "compares the methods by mAP"."""
    condition: str = ""
    """Words that end the sentence, such as " as the code length varies"."""
    setting: dict[str, str] = field(default_factory=dict)
    """The label of each axis that has only one value in it."""

    @property
    def purpose(self) -> str:
        return self.action + self.condition


@dataclass(frozen=True)
class Protocol:
    """The sentences that say how scores were made. Each field is a paragraph of a paper's section."""

    data: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    meaning: list[str] = field(default_factory=list)
    """What a score measures. A reader needs these sentences first."""
    evaluation: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Note:
    """The sentences below a table or a figure."""

    opening: str
    """The generated caption, if the user's own caption took its place."""
    protocol: Protocol
    remarks: list[str]
    """What its marks, gaps and special rows mean."""
    star: str = ""
    """What a star means, if it has any."""

    @property
    def whole(self) -> str:
        parts = self.protocol
        return _text(
            self.opening,
            *parts.meaning,
            *parts.data,
            *parts.evaluation,
            *parts.methods,
            *self.remarks,
            self.star,
        )

    @property
    def brief(self) -> str:
        """The sentences without which the numbers cannot be read."""
        return _text(self.opening, *self.protocol.meaning, *self.remarks, self.star)

    def in_section(self) -> "Note":
        """Return the note without the sentences that a paper's section states once for all its tables."""
        return Note(self.opening, Protocol(), self.remarks)


def _text(*sentences: str) -> str:
    return " ".join(sentence for sentence in sentences if sentence)


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    underlined: bool = False
    mark: str = ""
    """Set as a superscript."""

    @property
    def has_score(self) -> bool:
        return self.text not in ("", GAP)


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
    group: str = ""
    """This is "supervised" or "unsupervised", in a table that has supervised methods."""


@dataclass(frozen=True)
class Table:
    name: str
    study: Study
    caption: str
    note: Note
    columns: Sequence[tuple[str, ...]]
    """For each column, its heading at each level."""
    blocks: list[Block]
    corner: str = ""
    leaders: str = ""
    """Sentences that say which methods score best."""
    score_range: str = ""
    """A sentence that says how high the best method scores."""

    @property
    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block.rows]

    def full_note(self) -> str:
        return _text(self.note.whole, self.about_emphasis())

    def about_emphasis(self) -> str:
        """Return the sentence that explains bold and underlined cells, if there are any."""
        compared = [
            block for block in self.blocks if any(cell.bold for row in block.rows for cell in row.cells)
        ]
        if not compared:
            return ""
        sentence = "The best score in each column is in bold"
        if len(compared) > 1 or any(block.group for block in self.blocks):
            sentence = "Within each group of rows, the best score in each column is in bold"
        if any(cell.underlined for row in self.rows for cell in row.cells):
            sentence += ", and the second best is underlined"
        return f"{sentence}."

    def with_columns(self, columns: slice) -> "Table":
        """Return the part of the table that has only these columns."""
        blocks = []
        for block in self.blocks:
            rows = [replace(row, cells=row.cells[columns]) for row in block.rows]
            blocks.append(replace(block, rows=rows))
        return replace(self, columns=self.columns[columns], blocks=blocks)

    def halves(self) -> tuple["Table", "Table"]:
        """Split the columns in two. Those under one top heading stay together, unless all are under one."""
        top_headings = [column[0] for column in self.columns]
        spans = [len(list(group)) for _, group in groupby(top_headings)]
        if len(spans) == 1:
            spans = [1] * len(self.columns)
        middle = sum(spans[: len(spans) // 2])
        return self.with_columns(slice(middle)), self.with_columns(slice(middle, None))

    def widened_for_headings(self, widths: Sequence[Width], width_of: Callable[[str], Width]) -> list[Width]:
        """Return the columns' widths, where a heading that is wider than its columns widens the last one."""
        widened = list(widths)
        for level in reversed(self.header()):
            start = 0
            for heading, span in level:
                end = start + span
                shortfall = width_of(heading) - sum(widened[start:end])
                widened[end - 1] += max(0, shortfall)
                start = end
        return widened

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
    study: Study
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
    summary: list[str]
    """Paragraphs that say what was run and what came out."""
    warnings: list[str]
    tables: list[Table]
    pictures: list[Picture]
    sections: list[Section]
    config: str
    metrics: list[str]
    """What the metrics that were computed are called."""
    protocol: Protocol
    """The protocol of all the scores, which a paper's section states."""
