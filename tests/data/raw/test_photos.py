import numpy as np
import pytest
from PIL import Image

from hashbench.data.raw.photos import photo


@pytest.mark.parametrize("kind", ["L", "I;16", "CMYK", "P", "transparent", "rotated"])
def test_a_photograph_is_read_as_a_person_sees_it(kind):
    seen = np.full((8, 6), 255, np.uint8)
    seen[:4, :2] = 100
    image, options = Image.fromarray(seen), {}
    if kind == "I;16":
        image = Image.fromarray(seen.astype(np.uint16) * 257)
    elif kind == "transparent":
        image = Image.fromarray(np.dstack([seen * (seen < 255)] * 3 + [np.uint8(255) * (seen < 255)]))
    elif kind == "rotated":
        image, options = Image.fromarray(np.rot90(seen)), {"exif": (exif := Image.Exif())}
        exif[0x0112] = 6
    else:
        image = image.convert(kind)
    image.save(name := "x.tiff" if kind == "CMYK" else "x.png", **options)
    assert np.array_equal(photo(name), np.dstack([seen] * 3))
