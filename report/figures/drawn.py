"""A figure's files. Drawing takes most of a report's time, so an unchanged figure is not drawn again."""

import os
import sys
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hashbench.core.digests import files_digest
from hashbench.core.notes import noted
from hashbench.core.sourcecode import source_digest
from hashbench.report.figures.shapes import COLUMN_INCHES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Drawn(NamedTuple):
    is_wide: bool
    pdf: bytes
    png: bytes


def drawn(figure: Callable[[], "Figure"], stamps: Sequence[str]) -> Drawn:
    from hashbench.report.figures.drawing import paper_style, saved  # Matplotlib is slow to import.

    with paper_style():
        made = figure()
        return Drawn(made.get_figwidth() > COLUMN_INCHES, *saved(made, stamps))


def drawn_once(place: Path, shown: object, figure: Callable[[], "Figure"], stamps: Sequence[str]) -> Drawn:
    """As `drawn`, for the figure at this place. The `repr` of `shown` holds all that it depends on."""

    def draw() -> list[object]:
        is_wide, *files = drawn(figure, stamps)
        return [bool(is_wide), *(b64encode(content).decode() for content in files)]

    with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
        content = repr(shown)
    is_wide, pdf, png = noted(["figure", str(place)], [content, list(stamps), _style()], draw)
    return Drawn(is_wide, b64decode(pdf), b64decode(png))


@cache
def _style() -> list[str]:
    """The drawing code, and the user's own settings for matplotlib."""
    chosen = os.environ.get("MATPLOTLIBRC", "")
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "matplotlib")
    folders = ".", chosen, os.environ.get("MPLCONFIGDIR", ""), usual, Path.home() / ".matplotlib"
    settings = files_digest([Path(chosen), *(Path(folder, "matplotlibrc") for folder in folders)])
    return [source_digest(__name__, "hashbench.report.figures.heatmap"), version("matplotlib"), settings]
