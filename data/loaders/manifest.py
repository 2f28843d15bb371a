"""A user's own photographs and texts, listed in a CSV file."""

from pathlib import Path

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.files.formats.cells import named_rows
from hashbench.data.files.formats.sources import Source
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.items import PhotoItems


class Manifest(PhotoLoader):
    """Your own photographs: a CSV file with the columns image, text and labels."""

    title = "Manifest"

    path: str
    """The CSV file. Its images' paths are relative to it, and | stands between an item's labels."""

    def item_sources(self) -> dict[str, Source]:
        if not Path(self.path).is_file():
            raise InputError(f"{self.path} does not exist. Paths in a config are relative to that config.")
        return {"manifest": Source(Path(self.path))}

    def reads_groups(self) -> bool:
        """Return whether `groups` names a column, as any name does that is not a modality's."""
        return isinstance(self.groups, str) and self.grouping_view() is None

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        """Return the items. All rows that name one image are one item, so no split can separate them."""
        columns = ["image", "text", "labels"]
        if self.reads_groups():
            columns.append(str(self.groups).lower())
        # An item's key is the path of its image or, if it has no image, the number of its line.
        rows_by_item: dict[str | int, list[dict[str, str]]] = {}
        for line, row in named_rows(sources["manifest"], columns):
            if row["image"] or row["text"]:
                key = row["image"].replace("\\", "/") or line
                rows_by_item.setdefault(key, []).append(row)
        if not rows_by_item:
            raise InputError(f"{self.path} lists no item. Add a line for each, below the header.")

        texts = []
        label_cells = []
        for rows in rows_by_item.values():
            texts.append([row["text"] for row in rows])
            # The closing | keeps classes that are called 0 and 1 from being read as a row of flags.
            label_cells.append("|".join(row["labels"] for row in rows) + "|")
        (labels,) = label_matrices((f"the column `labels` of {self.path}", np.array(label_cells)), split="|")
        return PhotoItems(
            folder=str(Path(self.path).parent),
            images=[key if isinstance(key, str) else "" for key in rows_by_item],
            texts=texts,
            labels=labels,
            groups=[self._group_of(rows) for rows in rows_by_item.values()] if self.reads_groups() else [],
        )

    def _group_of(self, rows: list[dict[str, str]]) -> str:
        """Return the group that the rows of one item name, or an empty string if they name none."""
        names = sorted({row[str(self.groups).lower()] for row in rows} - {""})
        if len(names) > 1:
            raise InputError(
                f"{self.path} puts {rows[0]['image']} in the groups {names[0]} and {names[1]}. Give all its "
                f"lines one value in the column `{self.groups}`."
            )
        return names[0] if names else ""
