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
        """Any name but a modality's is that of a column."""
        return isinstance(self.groups, str) and self.grouping_view() is None

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        """Lines that name one image are one item, so that no image is on both sides of a split."""
        lines: dict[str | int, list[dict[str, str]]] = {}
        columns = ["image", "text", "labels"]
        if self.reads_groups():
            columns.append(str(self.groups).lower())
        for line, row in named_rows(sources["manifest"], columns):
            if row["image"] or row["text"]:
                lines.setdefault(row["image"].replace("\\", "/") or line, []).append(row)
        if not lines:
            raise InputError(f"{self.path} lists no item. Add a line for each, below the header.")
        cells = np.array(["|".join([*(row["labels"] for row in rows), ""]) for rows in lines.values()])
        return PhotoItems(
            folder=str(Path(self.path).parent),
            images=[name if isinstance(name, str) else "" for name in lines],
            texts=[[row["text"] for row in rows] for rows in lines.values()],
            labels=label_matrices((f"the column `labels` of {self.path}", cells), split="|")[0],
            groups=[self._group_of(rows) for rows in lines.values()] if self.reads_groups() else [],
        )

    def _group_of(self, rows: list[dict[str, str]]) -> str:
        """The group that the lines of one item name."""
        names = sorted({row[str(self.groups).lower()] for row in rows} - {""})
        if len(names) > 1:
            raise InputError(
                f"{self.path} puts {rows[0]['image']} in the groups {names[0]} and {names[1]}. Give all its "
                f"lines one value in the column `{self.groups}`."
            )
        return names[0] if names else ""
