"""A figure's files. Drawing takes most of a report's time, so an unchanged figure is not drawn again."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hashbench.core.digests import digest
from hashbench.core.files import slug
from hashbench.core.sourcecode import source_digest
from hashbench.experiment.storage.report_folder import Listing
from hashbench.report.figures.shapes import COLUMN_INCHES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Drawn(NamedTuple):
    is_wide: bool
    pdf: bytes
    png: bytes


def draw(make_figure: Callable[[], "Figure"], stamps: Sequence[str] = ()) -> Drawn:
    """`stamps` are warnings that are written across the figure."""
    from hashbench.report.figures.drawing import paper_style, saved  # Matplotlib is slow to import.

    with paper_style():
        figure = make_figure()
        pdf, png = saved(figure, stamps)
        return Drawn(bool(figure.get_figwidth() > COLUMN_INCHES), pdf, png)


def drawn_from(content: str, drawn: Drawn) -> str:
    """Return what the listing records of a figure: its width, and a digest of its content and files."""
    source = source_digest("hashbench.report.figures.drawing", "hashbench.report.figures.heatmap")
    files = [hashlib.sha256(file).hexdigest() for file in (drawn.pdf, drawn.png)]
    width = "wide" if drawn.is_wide else "narrow"
    return f"{width} {digest([content, source, version('matplotlib'), files])[:32]}"


@dataclass(frozen=True)
class EarlierFigures:
    """The figures that the last report left in a folder."""

    folder: Path
    listing: Listing

    def files(self, name: str) -> tuple[bytes, bytes]:
        """Return a figure's PDF and PNG. A file that cannot be read is empty."""
        contents = {"pdf": b"", "png": b""}
        for suffix in contents:
            with suppress(OSError):
                contents[suffix] = (self.folder / f"{slug(name)}.{suffix}").read_bytes()
        return contents["pdf"], contents["png"]

    def unchanged(self, name: str, content: str) -> Drawn | None:
        """Return the figure of this name, if it was drawn from this content and its files are intact."""
        recorded = self.listing.get(f"{slug(name)}.pdf", "")
        drawn = Drawn(recorded.startswith("wide"), *self.files(name))
        return drawn if recorded == drawn_from(content, drawn) else None
