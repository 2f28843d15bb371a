"""Finding photographs, and reading one as a person sees it."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.files.formats.sources import Source

_UNREAD_SUFFIXES = (".heic", ".heif", ".jxl", ".dng", ".cr2", ".nef", ".arw")
"""Photographs of these types are found, so that they are refused and not passed over."""
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".jp2"),
    *(".ppm", ".pgm", ".pbm", *_UNREAD_SUFFIXES),
)
MAX_ASPECT_RATIO = 50
"""A thinner image is cut to its middle. A processor enlarges the short side, which could take gigabytes."""
_EXIF_ORIENTATION = 0x0112
_TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}
"""For each value of the EXIF orientation, this is Pillow's name for the step that sets the image upright."""
_MIN_USED_SHARE = 1 / 8
"""An image of over 8 bits is stretched if it uses less than this share of its range."""


def photo(path: str) -> Any:
    """Return the image at this path, upright and in RGB, with white under whatever is transparent."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as opened:
            has_deep_colour = _has_deep_colour(opened)
            opened.load()
            image = _upright(opened)
    except Exception as error:  # Each of Pillow's decoders has its own ways to fail.
        suffix = Path(path).suffix.lower()
        cause = f"hashbench does not read {suffix[1:].upper()}" if suffix in _UNREAD_SUFFIXES else error
        raise InputError(f"cannot read the image {path} ({cause})") from None
    if _has_deep_grey(image):
        image = Image.fromarray(_in_eight_bits(np.asarray(image, np.float64)))
    if has_deep_colour and np.asarray(image.convert("RGB")).max() < _MIN_USED_SHARE * 256:
        # Pillow keeps only the upper 8 bits of each colour, so the picture cannot be stretched afterwards.
        raise InputError(
            f"cannot read the image {path} (its colours use only the lowest of their 16 bits, so it would "
            "look black)"
        )
    if _is_thin(image):
        image = _middle_of(image)
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image.convert("RGB")


def is_plain(path: str) -> bool:
    """Return whether an image has 8 bits and an ordinary shape. Only its header is read."""
    from PIL import Image

    with suppress(Exception), warnings.catch_warnings(action="ignore"), Image.open(path) as image:
        return not (_is_thin(image) or _has_deep_grey(image) or _has_deep_colour(image))
    return False


def _has_deep_grey(image: Any) -> bool:
    return bool(image.mode.startswith(("I", "F")))


def _has_deep_colour(image: Any) -> bool:
    """Return whether the file of an image that is not loaded yet has 16 bits for each colour."""
    return not _has_deep_grey(image) and ";16" in str(image.tile[:1])


def _upright(image: Any) -> Any:
    """Turn the image as its EXIF data says. Pillow's own function fails if any other tag there is odd."""
    from PIL import Image

    with suppress(Exception):  # An image whose EXIF data cannot be parsed is taken as it is.
        orientation = image.getexif().get(_EXIF_ORIENTATION)
        if orientation in _TURNS:
            return image.transpose(Image.Transpose[_TURNS[orientation]])
    return image


def _in_eight_bits(values: np.ndarray) -> np.ndarray:
    """Scale floats, or integers of over 8 bits, to the grey levels 0 to 255.

    White is 1, or else the lowest power of two from 256 that lies above every value. An image with negative
    values, or with little contrast on that scale, is stretched from its lowest value to its highest.
    """
    lowest, highest = _range_of(values[np.isfinite(values)])
    black = 0.0
    white = 1 if highest <= 1 else max(256, 2 ** np.ceil(np.log2(highest + 1)))
    if lowest < highest and (lowest < 0 or highest - lowest < _MIN_USED_SHARE * white):
        black = lowest
        white = highest
    levels = np.nan_to_num(256 * (values - black) / (white - black))
    return np.asarray(levels.clip(0, 255).astype(np.uint8))


def _range_of(values: np.ndarray) -> tuple[float, float]:
    """Return the lowest and the highest value, apart from a few that lie far out, as a dead pixel does."""
    if not values.size:
        return 0, 0
    low, high = np.percentile(values, [0.5, 99.5])
    if 0 < high - low < _MIN_USED_SHARE * np.ptp(values):
        return low, high
    return values.min(), values.max()


def _is_thin(image: Any) -> bool:
    return bool(max(image.size) > MAX_ASPECT_RATIO * min(image.size))


def _middle_of(image: Any) -> Any:
    longest = MAX_ASPECT_RATIO * min(image.size)
    width = min(image.width, longest)
    height = min(image.height, longest)
    left = (image.width - width) // 2
    top = (image.height - height) // 2
    return image.crop((left, top, left + width, top + height))


def files_below(top: Path, also: str | None = None) -> list[str]:
    """Return the sorted paths, inside a folder, of its photographs and of the files that end in `also`.

    Hidden files and folders are passed over.
    """
    suffixes = (*SUFFIXES, also) if also else SUFFIXES
    found = []
    seen = set()
    for folder, subfolders, files in os.walk(top, onerror=_refuse_folder, followlinks=True):
        real_folder = os.path.realpath(folder)
        # A link may lead back to a folder that was listed already, and a results folder holds figures.
        if real_folder in seen or "plan.json" in files:
            subfolders.clear()
            continue
        seen.add(real_folder)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__MACOSX")))
        for name in files:
            path = Path(folder, name)
            if name.lower().endswith(suffixes) and not name.startswith("."):
                Source(path).check_is_file()
                found.append(path.relative_to(top).as_posix())
    return sorted(found)


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"cannot list {error.filename}: {error.strerror}. Check its permissions.")
