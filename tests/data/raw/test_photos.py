import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from hashbench.core.errors import InputError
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


RAMP = np.tile(np.arange(256), (8, 1))


@pytest.mark.parametrize(
    "values",
    [
        (RAMP / 255).astype("f4"),
        RAMP.astype("f4"),
        RAMP.astype("i4"),
        (RAMP * 4).astype("u2"),
        (RAMP * 16).astype("u2"),
        (RAMP * 257).astype("u2"),
        (RAMP + 30_000).astype("u2"),
        (RAMP * 2**20).astype("i4"),
        (RAMP / 100 - 1).astype("f4"),
        (RAMP * 1e-6).astype("f4"),
    ],
    ids=lambda values: f"{values.dtype} from {values.min():g} to {values.max():g}",
)
def test_a_deep_image_looks_like_its_eight_bit_form(values):
    Image.fromarray(values).save("x.tif")
    assert np.asarray(photo("x.tif"))[:, :, 0] == pytest.approx(RAMP, abs=1)


def test_values_that_are_not_finite_spoil_only_their_own_pixels():
    values = (RAMP / 255).astype("f4")
    values[0, :2] = np.nan, np.inf
    Image.fromarray(values).save("x.tif")
    assert np.array_equal(np.asarray(photo("x.tif"))[1:, :, 0], RAMP[1:])


@pytest.mark.parametrize(
    ("values", "outlier"), [((RAMP / 255).astype("f4"), -9999), ((RAMP * 16).astype("u2"), 65535)]
)
def test_one_outlying_pixel_does_not_flatten_the_rest(values, outlier):
    values[0, 100] = outlier
    Image.fromarray(values).save("x.tif")
    assert np.asarray(photo("x.tif"))[1:, :, 0] == pytest.approx(RAMP[1:], abs=1)


def write_deep_colour(name, values):
    """Write a PNG file with 16 bits for each colour, which Pillow cannot do."""

    def chunk(kind, content):
        return (
            struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
        )

    rows = b"".join(b"\0" + np.repeat(row, 3).astype(">u2").tobytes() for row in values)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", values.shape[1], len(values), 16, 2, 0, 0, 0))
    Path(name).write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    )


def test_narrow_16_bit_colour_is_refused_and_does_not_turn_black():
    write_deep_colour("full.png", RAMP * 257), write_deep_colour("narrow.png", RAMP * 16)
    assert np.array_equal(np.asarray(photo("full.png"))[:, :, 1], RAMP)
    with pytest.raises(InputError, match="lowest of their 16 bits"):
        photo("narrow.png")


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg", "webp"])
@pytest.mark.parametrize("orientation", range(10))
def test_every_orientation_is_turned_as_pillow_turns_it(orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RAMP[:6, :40].astype("u1") * np.arange(6, dtype="u1")[:, None]).save(
        f"x.{suffix}", exif=exif
    )
    with Image.open(f"x.{suffix}") as image:
        assert np.array_equal(photo(f"x.{suffix}"), ImageOps.exif_transpose(image).convert("RGB"))


def test_odd_exif_data_does_not_make_a_photograph_unreadable():
    turned = struct.pack("<HHIHH", 0x112, 3, 1, 6, 0)
    resolution_as_text = struct.pack("<HHI4s", 0x11A, 2, 3, b"72")
    odd = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + turned + resolution_as_text + bytes(4)
    for exif, size in (odd, (16, 32)), (b"Exif\0\0nonsense", (32, 16)):
        Image.new("RGB", (32, 16), "red").save("x.jpg", exif=exif)
        assert photo("x.jpg").size == size


@pytest.mark.parametrize(
    ("size", "expected"), [((1, 20_000), (1, 50)), ((9000, 3), (150, 3)), ((400, 10), (400, 10))]
)
def test_a_very_thin_image_is_cut_to_its_middle(size, expected):
    Image.new("RGB", size, "red").save("x.png")
    assert photo("x.png").size == expected
