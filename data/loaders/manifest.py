"""A user's own photographs and texts, listed in a table."""

import json
import posixpath
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import StrictBool

from hashbench.core.errors import InputError, abridged
from hashbench.core.options import Many, Options, matching
from hashbench.data.dataset import no_labels
from hashbench.data.files.formats.cells import is_absent, is_word, parse_number
from hashbench.data.files.formats.sources import Source
from hashbench.data.files.formats.table import Table
from hashbench.data.files.formats.tables import read_table
from hashbench.data.files.formats.variables import Column, Encoding, Variable, column_places
from hashbench.data.files.table_columns import label_texts
from hashbench.data.files.text_columns import captions_in, legible_texts
from hashbench.data.files.unread_labels import columns_like_labels
from hashbench.data.labels import label_matrices
from hashbench.data.lists import is_list
from hashbench.data.loaders.manifest_guesses import as_yaml, folders_of_images, guess_columns, lacks_a_header
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.items import PhotoItems


class Headings(Options):
    """A manifest's columns may have other headings.

    Write the headings under `columns`, as in `columns: {image: file_name, text: caption, labels: category}`.
    """

    image: str = "image"
    """This is the heading of the column that holds the path of each image."""
    text: Many[str] = ["text"]  # noqa: RUF012
    """This is the heading of the column that holds the captions. If the captions stand in several columns,
    list their headings, as in `[caption_1, caption_2]`."""
    labels: Many[str] | None = None
    """This is the heading of the column that holds the labels. If each label has its own column of 0s and 1s,
    list those headings, as in `[cat, dog]`. By default the column called `labels` is read, if the table has
    one."""


class Manifest(PhotoLoader):
    """A manifest is a table of your own photographs and texts.

    The table needs a header with the columns `image` and `text`, and may have a column `labels`. A row of a
    CSV file might be `photos/1.png,A red car beside a tree,car|tree`. Rows that name the same image are one
    example, with all their captions and labels, and a cell may hold a list of captions. An image or a text
    that is empty, or is a mark such as `NA`, counts as a missing modality.

    The modality `I` is the photograph, and the modality `T` is its text. By default, 20% of the examples are
    drawn as queries for each seed. Without labels, each caption must find its own photograph, and each
    photograph its own captions.

    The files may lie anywhere, and `hashbench data info TABLE` proposes an entry for your config. Name an
    `image` and a `text` encoder, and run `hashbench extract` to make the features.
    """

    title = "Manifest"
    how_to_name_labels = "To use those labels, write `columns: {labels: HEADING}` beside `path`."

    path: str
    """This is the path of the table, relative to the config. The table may be a `.csv`, `.tsv`, `.txt`,
    `.jsonl`, `.xlsx` or `.parquet` file."""
    columns: Headings = Headings()
    """This gives the headings of the columns to read, as in
    `{image: file_name, text: caption, labels: category}`. `text` may list several columns of captions, and
    `labels` may list several columns of 0s and 1s. By default the headings are `image`, `text` and, if the
    table has such a column, `labels`."""
    images: str | None = None
    """The image paths in the table are relative to this folder. Like every path in a config, the folder is
    relative to the config. By default it is the folder that holds the table."""
    absent: Literal["missing"] | None = None
    """With `missing`, an image that the table names but whose file does not exist counts as a missing
    modality. By default such a table is refused, because the path may be a mistake."""
    split: Literal[False] | str | None = None
    """This is the text that separates several labels in one cell, or `false` if every cell holds one label.
    By default `|` separates labels, as in `cat|dog`, and a list such as `['cat', 'dog']` is understood too. A
    cell such as `cat, dog` is refused until you write `split: ","` or `split: false`."""
    unlabelled: StrictBool | Column | None = None
    """This is the value in the column of labels that means "no label", such as `-1` or `unknown`. By default
    an empty cell or a mark such as `NA` means no label, and a `-1` among the classes is refused until you set
    this option. With `false`, even `NA` and `-1` are classes."""
    sheet: str | None = None
    """This names the sheet to read from an Excel workbook. By default the workbook must have only one sheet
    that is not empty."""
    encoding: Encoding | None = None
    """This is the text encoding of the table, such as `cp1252` or `utf-16`. By default the table is read as
    UTF-8."""

    def item_sources(self) -> dict[str, Source]:
        if Path(self.path).is_dir():
            raise InputError(
                f"{self.path} is a folder, and a manifest is a table. For a folder of photographs, write "
                "`loader: folder`."
            )
        source = Source(Path(self.path))
        source.check_is_file()
        return {"manifest": source}

    def reads_groups(self) -> bool:
        """Return whether `groups` names a column, as any name does that is not a modality's."""
        return isinstance(self.groups, str) and self.grouping_view() is None

    def check_absent_images(self, items: PhotoItems, absent: list[str]) -> None:
        count = sum(map(bool, items.images))
        if self.absent and len(absent) < count:
            return
        message = (
            f"{len(absent):,} of the manifest's {count:,} images are absent from {items.folder}: "
            f"{abridged(absent)}."
        )
        if len(absent) < count:
            raise InputError(
                f"{message} Correct their paths in {self.path}. If those items really have no image, write "
                "`absent: missing` beside `path`."
            )
        elsewhere = " or ".join(map(str, folders_of_images(Path(self.path), absent)))
        if elsewhere:
            remedy = f"The images seem to be in {elsewhere}. Name that folder with `images`, beside `path`."
        elif absent[0].startswith(("http:", "https:")):
            remedy = "hashbench downloads no images. Save them in a folder, and list their paths."
        elif not Path(absent[0]).suffix:
            remedy = "Give each file's whole name, with its suffix."
        else:
            remedy = "Unpack any archive, and name the images' folder with `images`, beside `path`."
        raise InputError(f"{message} {remedy}")

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        """Return the items. All rows that name one image are one item, so no split can separate them."""
        source = sources["manifest"]
        how = Variable(sheet=self.sheet, encoding=self.encoding, split=self.split, unlabelled=self.unlabelled)
        table = self._table(source, how)

        def column(heading: str) -> list[str]:
            (place,) = column_places([heading], table.columns.names, table.name)
            return legible_texts(source, table, how, place)

        images = [tidy_path(name) for name in column(self.columns.image)]
        captions: list[list[str]] = [[] for _ in images]
        for heading in self.columns.text:
            for own, cell in zip(captions, column(heading), strict=True):
                own += captions_in(cell)
        # An item's key is the path of its image or, if it has no image, the number of its row.
        rows_by_item: dict[str | int, list[int]] = {}
        for row, image in enumerate(images):
            if image or captions[row]:
                rows_by_item.setdefault(image or row, []).append(row)
        if not rows_by_item:
            raise InputError(f"{table.name} lists no item. Add a line for each, below the header.")

        items = list(rows_by_item.values())
        label_headings = self.columns.labels or list(filter(None, [matching("labels", _headings(table))]))
        labels = self._labels(source, table, how, label_headings)
        labels = np.array([labels[rows].any(axis=0) for rows in items])
        return PhotoItems(
            folder=self.images or str(Path(self.path).parent),
            images=[images[rows[0]] for rows in items],
            texts=[[caption for row in rows for caption in captions[row]] for rows in items],
            labels=labels[:, labels.any(axis=0)],
            groups=self._groups(table, column(str(self.groups)), items) if self.reads_groups() else [],
            unread_labels=[] if label_headings else self._unread_labels(table, items),
        )

    def _unread_labels(self, table: Table, items: list[list[int]]) -> list[str]:
        """Return the columns that are not used and may hold labels. Each item is judged by its first row."""
        used = [self.columns.image, *self.columns.text, *([self.groups] if self.reads_groups() else [])]
        places = table.cells.keys() - set(column_places(used, table.columns.names, table.name))
        headings = columns_like_labels(table, sorted(places), [rows[0] for rows in items])
        return [f"the column {heading} of {Path(self.path).name}" for heading in headings]

    def _table(self, source: Source, how: Variable) -> Table:
        """Read the table, and refuse it if it lacks one of the columns."""
        wanted = [self.columns.image, *self.columns.text, *(self.columns.labels or [])]
        table = read_table(source, how, headed=wanted if self.columns.labels else [*wanted, "labels"])
        found = _headings(table)
        lacking = [heading for heading in wanted if not matching(heading, found)]
        if lacking and lacks_a_header(table):
            raise InputError(
                f"{table.name} has no header. Add a first row that names its columns, such as "
                "image,text,labels."
            )
        if lacking:
            example = {"image": "HEADING", "text": "HEADING"} | guess_columns(table)
            raise InputError(
                f"{table.name} has no column called {' or '.join(lacking)}. Its header has "
                f"{abridged(found, 20)}. Say which columns to use beside `path`, as in "
                f"`columns: {as_yaml(example)}`."
            )
        return table

    def _labels(self, source: Source, table: Table, how: Variable, headings: list[str]) -> np.ndarray:
        """Return the labels of each row of the table, from the columns with these headings."""
        if not headings:
            return no_labels(len(table.lines))
        places = column_places(headings, table.columns.names, table.name)
        name = f"the column `{'`, `'.join(headings)}` of {table.name}"
        if len(places) > 1:
            values = np.array([_flags(table, place) for place in places]).T
        else:
            cells = label_texts(source, table, how, places[0])
            values = np.array(cells if self.split is not None else list(map(_with_bars_as_list, cells)))
        (labels,) = label_matrices((name, values), split=self.split, unlabelled=self.unlabelled)
        return labels

    def _groups(self, table: Table, cells: list[str], items: list[list[int]]) -> list[str]:
        """Return the group that the rows of each item name, or an empty string if they name none."""
        groups = []
        for rows in items:
            names = sorted({cells[row] for row in rows} - {""})
            if len(names) > 1:
                raise table.error(
                    rows[0],
                    f"this image is in the groups {names[0]} and {names[1]}. Give all its rows one value in "
                    f"the column `{self.groups}`.",
                )
            groups.append(names[0] if names else "")
        return groups


def _headings(table: Table) -> list[str]:
    return [heading for heading in table.columns.names.values() if heading]


def tidy_path(name: str) -> str:
    """Return a path with forward slashes, and with no needless part such as ./ at its start."""
    return posixpath.normpath(name.replace("\\", "/")) if name else ""


def _with_bars_as_list(cell: str) -> str:
    """Write a cell such as cat|dog as a list. Other cells may still be refused as lists of another kind."""
    return json.dumps(cell.split("|")) if "|" in cell and not is_list(cell) else cell


def _flags(table: Table, place: int) -> list[float]:
    cells = table.texts(place)
    for row, cell in enumerate(cells):
        if is_word(cell) or not (is_absent(cell) or parse_number(cell) in (0, 1)):
            raise table.error(
                row,
                f"{cell[:60]!r} is not 0 or 1. When the labels take several columns, each column must hold "
                "only 0s and 1s. Correct the cell, or name other columns.",
            )
    return list(map(parse_number, cells))
