"""Hashing new photographs and texts with a trained model."""

import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from albums import album, needs_extra
from helpers import cli, config, rows, said, write

from hashbench.core.errors import InputError
from hashbench.evaluation import nearest
from hashbench.experiment import load

pytestmark = [pytest.mark.usefixtures("home"), needs_extra]


def trained(image, text, **keys):
    """Run on two captions for each image and no labels. Return the lines of the manifest."""
    lines = [line.split(";")[:2] for line in Path(album(30)).read_text().splitlines()[1:]]
    lines = [[path, caption] for path, first in lines for caption in (first, f"{first} Again")]
    write("items.csv", "\n".join(map(",".join, [["image", "text"], *lines])))
    entry = {"loader": "manifest", "path": "items.csv", "image": image, "text": text, "normalize": "l2"}
    config(datasets=entry, **{"methods": ["cca-itq", "unhashed"], "bits": [8, 64]} | keys)
    cli("extract", "c.yaml")
    cli("run", "c.yaml", "--out", "o")
    return lines


@pytest.mark.parametrize("has_prompt", [True, False])
def test_an_item_gets_the_code_that_it_had_in_the_run(models, home, has_prompt):
    lines = trained(models["vit"], {"model": models["bert"], "prompt": "red "} if has_prompt else {"bow": 9})
    with h5py.File(f"o/codes/{rows('o/codes/index.csv', method='CCA-ITQ', bits=64)[0]['file']}") as file:
        paths, captions = np.array(lines)[file["is_query"][()] > 0].T
        image_codes, text_codes = file["query_codes_1"][()], file["query_codes_2"][()]
    Path("o").rename("moved")
    shutil.rmtree("cache")
    for features in home.glob("features/[!.]*"):
        shutil.rmtree(features)

    cli("encode", "moved", "--method", "cca-itq", "--images", "photos", "--out", "i.npy", "--packed")
    files = [row["file"] for row in rows("i.files.csv")]
    assert np.array_equal(np.load("i.npy")[list(map(files.index, paths))], image_codes)
    write("t.txt", "\n\n".join(captions))
    cli("encode", "moved", "--method", "CCA-ITQ", "--texts", "t.txt", "--out", "t.npy", "--packed")
    assert np.array_equal(np.load("t.npy"), text_codes)
    hasher = load("moved", method="cca-itq")
    assert np.array_equal(hasher.encode_images(paths).packed(), image_codes)
    assert np.array_equal(hasher.encode_texts(captions).packed(), text_codes)
    assert load("moved", "cca-itq", bits=8).bits == 8


def test_searching_new_photographs_and_texts(models):
    trained(
        models["vit"],
        {"bow": 7},
        figures={"kind": "examples", "queries": 1, "top": 2, "only": {"bits": 8, "query": "T"}},
    )
    assert "own paired item" in Path("o/report.md").read_text() and list(Path("o").glob("figure*.pdf"))
    for method in "cca-itq", "unhashed":
        found = cli(
            "search", "o", "--method", method, "--text", "green", "--among", "photos", "--top", 4
        ).stdout
        assert [int(Path(line.split("\t")[0]).stem) % 3 for line in found.splitlines()] == [1] * 4
    own = cli("search", "o", "--method", "cca-itq", "--text", "green").stdout.splitlines()
    assert len({line.split("\t")[0] for line in own}) == 10

    write("t.csv", "words,other\na red hat,1\nzebra,2\na blue hat,3")
    result = cli("search", "o", "--method", "cca-itq", "--image", "photos/2.png", "--among", "t.csv:words")
    assert result.stdout.startswith("3\t") and "1 of the texts have no word" in result.stderr
    hasher = load("o", method="cca-itq")
    (best,), _ = nearest(
        hasher.encode_texts("blue"), hasher.encode_images(["photos/0.png", "photos/2.png"]), k=1
    )
    assert best == 1

    write("t.jsonl", '{"text": ["a red hat", "a green hat"]}\n{"text": []}\n{"text": ["a blue hat"]}')
    cli("encode", "o", "--method", "cca-itq", "--texts", "t.jsonl:text", "--out", "t.npy")
    assert [row["row"] for row in rows("t.rows.csv")] == ["1", "1", "3"]
    assert np.array_equal(np.load("t.npy"), hasher.encode_texts(["a red hat", "a green hat", "a blue hat"]))
    with pytest.raises(InputError, match="a single column"):
        hasher.encode_texts({"text": ["a red hat"]})

    write("t.json", '["a red hat", "a blue hat"]')
    write("tokens.txt", "1.jpg#0\tA dog")
    write("i.files.csv", "mine")
    for arguments, words in [
        (["--texts", "t.csv"], "Name one of them"),
        (["--method", "unhashed", "--texts", "t.csv"], "makes no codes"),
        (["--method", "cca-itq", "--texts", "t.csv"], "Name its column"),
        (["--method", "cca-itq", "--texts", "tokens.txt"], "begin with the names of images"),
        (["--method", "cca-itq", "--texts", "t.json"], "is JSON"),
        (["--method", "cca-itq", "--texts", "photos"], "is a folder"),
        (["--method", "cca-itq", "--images", "absent"], "does not exist"),
        (["--method", "cca-itq", "--images", "t.csv"], "cannot read the image"),
        (["--method", "cca-itq", "--images", "photos"], "would be lost"),
    ]:
        assert words in said(cli("encode", "o", *arguments, "--out", "i.npy", status=2))
    assert not Path("i.npy").exists()


def test_another_encoder_or_preprocessing_is_never_used(models):
    shutil.copytree(models["vit"], "nets/vit")
    trained("nets/vit", {"bow": 7}, methods="cca-itq", bits=8)
    hasher = load("o")
    encoders = [hasher.encoder_of(0) | {"preprocessing": "upside down"}]
    with pytest.raises(InputError, match="In training: upside down"):
        replace(hasher, about={"encoders": encoders}).encode_images("photos/0.png")

    shutil.copytree("nets/vit", "elsewhere")
    write("nets/vit/preprocessor_config.json", "{}")
    with pytest.raises(InputError, match="moved or changed"):
        hasher.encode_images("photos/0.png")
    Path("elsewhere").rename("vit")
    assert len(hasher.encode_images("photos/0.png")) == 1
