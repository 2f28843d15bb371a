import os
from pathlib import Path

import numpy as np
import pytest
from albums import album, entry, needs_extra
from helpers import cli, config, means, rows, said, write

from hashbench.data.loaders.manifest import Manifest
from hashbench.experiment import load

pytestmark = pytest.mark.usefixtures("home")


@needs_extra
def test_from_a_manifest_to_a_table_a_figure_and_a_search(models):
    album()
    config(
        datasets=entry(models),
        methods="cca-itq",
        metrics="map",
        figures={"kind": "examples", "top": 3, "queries": 1},
    )
    assert "Run `hashbench extract`" in cli("run", "c.yaml", status=2).stderr
    cli("extract", "c.yaml")
    assert "image features from vit at revision" in said(cli("run", "c.yaml", "--out", "o"))
    assert (means("o", method="CCA-ITQ") > 0.8).all() and len(list(Path("o").glob("figure-*.pdf"))) == 2
    assert load(f"o/models/{rows('o/models/index.csv')[0]['file']}").about["encoders"][0]["name"] == "vit"
    for query in ("--text", "a GREEN thing!"), ("--image", "photos/1.png"):
        result = cli("search", "o", "--method", "cca-itq", *query, "--top", 5)
        found = [line.split("\t") for line in result.stdout.splitlines()]
        assert len(found) == 5 and all("green" in caption for _, _, caption in found)
        assert sorted(int(line[1]) for line in found) == [int(line[1]) for line in found]
        assert "8 bits, PDR 0, seed 0" in result.stderr
    assert "none of these" in cli("search", "o", "--method", "cca-itq", "--text", "zebra", status=2).stderr
    assert (
        "Choose from: CCA-ITQ" in cli("search", "o", "--method", "ccaitq", "--text", "red", status=2).stderr
    )
    assert not any(os.getcwd().encode() in path.read_bytes() for path in Path("o").rglob("*.json"))

    figures = {path: path.read_bytes() for path in Path("o").glob("figure-*")}
    Path("photos/1.png").unlink()
    assert "is kept as it was" in cli("report", "o").stderr
    assert {path: path.read_bytes() for path in Path("o").glob("figure-*")} == figures
    assert Path("o/report.html").read_text().count("data:image/png") == 2


def test_a_manifest_can_state_its_groups():
    album()
    lines = Path("items.csv").read_text().splitlines()
    write(
        "items.csv",
        "\n".join([f"{lines[0]};Shoot", *(f"{line};s{n // 3}" for n, line in enumerate(lines[1:]))]),
    )
    items = Manifest(path="items.csv", image="any", text={"bow": 5}, groups="shoot").items()
    assert items.groups[:4] == ["s0", "s0", "s0", "s1"] and len(items.groups) == len(items.labels)


@needs_extra
def test_from_a_manifest_to_a_figure_a_search_and_new_codes(models):
    datasets = {"loader": "manifest", "path": album(), "image": models["clip"], "text": models["clip"]}
    figures = {"name": "examples", "kind": "examples", "only": {"query": "T"}}
    config(datasets=datasets, methods=["shared-itq", "pm2h"], bits=32, figures=figures)
    cli("extract", "c.yaml")
    cli("run", "c.yaml", "--out", "o")
    assert Path("o/examples.pdf").exists()
    found = cli("search", "o", "--method", "pm2h", "--image", "photos/1.png", "--top", 3).stdout
    assert len(found.splitlines()) == 3

    texts = write("captions.txt", "a red car\na blue hat")
    cli("encode", "o", "--method", "pm2h", "--texts", texts, "--out", "codes.npy")
    hasher = load("o", method="pm2h")
    assert np.array_equal(np.load("codes.npy"), hasher.encode_texts(["a red car", "a blue hat"]))
