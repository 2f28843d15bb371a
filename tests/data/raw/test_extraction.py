import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from albums import album, entry, needs_extra
from helpers import cli, config, write
from PIL import Image

from hashbench.data.loaders.manifest import Manifest
from hashbench.data.raw import extraction

pytestmark = pytest.mark.usefixtures("home")


def features(**options):
    return Manifest(**{key: value for key, value in options.items() if key != "loader"}).load()


@needs_extra
def test_only_what_changed_is_extracted_again(models, monkeypatch):
    album(), config(datasets=entry(models, text=models["bert"]))
    for shard, counts in ("0/2", "0 stored, 23 to do"), ("1/2", "0 stored, 22 to do"):
        assert counts in cli("extract", "c.yaml", "--shard", shard).stderr
    before = features(**entry(models, text=models["bert"]))
    shutil.copytree("photos", "copy"), shutil.rmtree("photos"), shutil.move("copy", "photos")
    with monkeypatch.context() as patch:
        patch.setattr(extraction, "load_encoder", None)
        assert cli("extract", "c.yaml").stderr.count("45 stored, 0 to do") == 2
    Image.new("RGB", (9, 9)).save("photos/7.png")
    assert "44 stored, 1 to do" in cli("extract", "c.yaml").stderr
    after = features(**entry(models, text=models["bert"]))
    assert np.flatnonzero((before.views[0] != after.views[0]).any(axis=1)).tolist() == [7]


@needs_extra
def test_absent_items_are_missing_views_and_an_unreadable_one_is_named(models):
    lines = Path(album()).read_text().splitlines()
    write(
        "items.csv",
        "\n".join([*lines, ";only red words;red", "photos/0.png;a second caption;shiny", "x.png;;red|blue"]),
    )
    shutil.copy("photos/0.png", "x.png"), os.remove("photos/3.png")
    Path("photos/5.png").write_bytes(Path("photos/5.png").read_bytes()[:300])
    config(datasets=entry(models, absent="missing"))
    assert (
        "cannot read the image" in (message := cli("extract", "c.yaml", status=2).stderr)
        and "5.png" in message
    )
    assert "delete" not in message
    os.remove("photos/5.png")
    assert "44 stored, 0 to do" in cli("extract", "c.yaml").stderr
    data = features(**entry(models, absent="missing"))
    assert np.argwhere(~data.observed).tolist() == [[3, 0], [5, 0], [45, 0], [46, 1]]
    assert np.flatnonzero(data.labels.sum(axis=1) == 2).tolist() == [0, 46]


@needs_extra
def test_progress_in_a_log_is_a_few_plain_lines(models):
    album(), config(datasets=entry(models, text=models["bert"]))
    log = cli("extract", "c.yaml").stderr
    assert "45/45 images after" in log and "45/45 texts after" in log
    assert "\r" not in log and len(log.splitlines()) < 10


@needs_extra
def test_a_text_encoder_is_tried_before_any_image_is_extracted(models, home):
    album(3), config(datasets=entry(models, text=models["vit"]))
    assert "does not encode texts" in cli("extract", "c.yaml", status=2).stderr
    assert not list(home.rglob("*.h5"))


@needs_extra
def test_a_heic_file_is_named_with_its_type(models):
    write("items.csv", Path(album(3)).read_text() + "\nphone.heic;a phone;red")
    Path("phone.heic").write_bytes(b"\0\0\0\x1cftypheic")
    message = cli("extract", config(datasets=entry(models)), status=2).stderr
    assert "does not read HEIC" in message and "Convert" in message
