"""Reading a photograph as a person sees it."""

from typing import Any

import numpy as np

from hashbench.core.errors import InputError


def photo(path: str) -> Any:
    """Return the image at this path, upright and in RGB, with white under whatever is transparent."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as opened:
            image = ImageOps.exif_transpose(opened)
    except Exception as error:  # Each of Pillow's decoders has its own ways to fail.
        raise InputError(f"cannot read the image {path} ({error})") from None
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
        high_bytes = np.asarray(image).clip(0, 65535) >> 8
        image = Image.fromarray(high_bytes.astype(np.uint8))
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image.convert("RGB")
