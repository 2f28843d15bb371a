"""From photographs and words to features, tables and searches. The encoders here are tiny and random."""

import json
import os
import shutil
import string
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import trees
from helpers import ROOT, cli, config, example, means, real, rows, said, separated, slow, write
from PIL import Image

from hashbench.baselines import SharedITQ
from hashbench.data.loaders.coco import Coco
from hashbench.data.loaders.manifest import Manifest
from hashbench.data.loaders.mirflickr import MirFlickrPhotos
from hashbench.data.loaders.nuswide import NusWidePhotos
from hashbench.data.raw import encoders, extraction
from hashbench.data.raw.photos import photo
from hashbench.evaluation import evaluate
from hashbench.experiment import fit, load

needs_extra = pytest.mark.skipif(not find_spec("transformers"), reason="needs the extra `extract`")
COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220)}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(tmp_path / "data"))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    import torch
    import transformers as tf

    folder, letters = tmp_path_factory.mktemp("models"), string.ascii_lowercase
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *COLOURS, *letters, *(f"##{c}" for c in letters)]
    tokenizer = tf.BertTokenizer(vocab={word: place for place, word in enumerate(words)})
    processor = tf.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size=16)
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text, vision = (
        tower | {"vocab_size": len(words), "max_position_embeddings": 24},
        tower | {"image_size": 16, "patch_size": 8},
    )
    made = {
        "clip": [
            tf.CLIPModel(
                tf.CLIPConfig(text_config=text | {"eos_token_id": 3}, vision_config=vision, projection_dim=12)
            ),
            tokenizer,
            processor,
        ],
        "vit": [tf.ViTForImageClassification(tf.ViTConfig(**vision)), processor],
        "bert": [tf.BertModel(tf.BertConfig(**text)), tokenizer],
    }
    for name, parts in made.items():
        for part in parts:
            part.save_pretrained(folder / name)
    return {name: str(folder / name) for name in made}


def album(count=45):
    """A manifest of noisy patches of three colours."""
    rng, lines = np.random.default_rng(0), ["Image;Text;Labels"]
    Path("photos").mkdir()
    for i in range(count):
        name, colour = list(COLOURS.items())[i % 3]
        Image.fromarray(rng.normal(colour, 20, (20, 24, 3)).clip(0, 255).astype(np.uint8)).save(
            f"photos/{i}.png"
        )
        lines.append(f"photos/{i}.png;The {name} {rng.choice(['car', 'box', 'wall', 'hat'])} no{i};{name}")
    return write("items.csv", "\n".join(lines))


def entry(models, **options):
    return {"loader": "manifest", "path": "items.csv", "image": models["vit"], "text": {"bow": 7}} | options


def features(**options):
    return Manifest(**{key: value for key, value in options.items() if key != "loader"}).load()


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
    assert "images by vit at" in said(cli("run", "c.yaml", "--out", "o"))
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
def test_only_what_changed_is_extracted_again(models, monkeypatch):
    album(), config(datasets=entry(models, text=models["bert"]))
    for shard, counts in ("0/2", "0 stored, 23 to do"), ("1/2", "0 stored, 22 to do"):
        assert counts in cli("extract", "c.yaml", "--shard", shard).stderr
    before = features(**entry(models, text=models["bert"]))
    shutil.copytree("photos", "copy"), shutil.rmtree("photos"), shutil.move("copy", "photos")
    with monkeypatch.context() as patch:
        patch.setattr(extraction, "Encoder", None)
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
    config(datasets=entry(models))
    assert (
        "cannot read the image" in (message := cli("extract", "c.yaml", status=2).stderr)
        and "5.png" in message
    )
    os.remove("photos/5.png")
    assert "44 stored, 0 to do" in cli("extract", "c.yaml").stderr
    data = features(**entry(models))
    assert np.argwhere(~data.observed).tolist() == [[3, 0], [5, 0], [45, 0], [46, 1]]
    assert np.flatnonzero(data.labels.sum(axis=1) == 2).tolist() == [0, 46]


@needs_extra
@pytest.mark.parametrize(
    ("name", "kind"), [("clip", "image"), ("clip", "text"), ("vit", "image"), ("bert", "text")]
)
def test_a_vector_depends_on_neither_its_batch_nor_the_loading(models, name, kind):
    album(3)
    items = (
        [photo(f"photos/{i}.png") for i in range(3)]
        if kind == "image"
        else ["red", "a long " * 50, "blue hat"]
    )
    first, second = (encoders.Encoder(models[name], kind) for _ in range(2))
    alone = np.vstack([second.vectors(second.prepared([item])) for item in items])
    assert (
        first.vectors(first.prepared(items)) == pytest.approx(alone, abs=1e-5)
        and np.ptp(alone, axis=0).max() > 1e-3
    )


@needs_extra
@pytest.mark.parametrize(
    ("change", "arguments", "words"),
    [
        ({"image": "bert"}, [], "does not encode images"),
        (
            {"image": "nobody/nothing"},
            [],
            "Check the name on the Hugging Face hub, and this machine's network",
        ),
        ({}, ["--device", "cuda:99"], "no device 'cuda:99'"),
    ],
)
def test_an_encoder_that_cannot_be_had_exits_2(models, monkeypatch, change, arguments, words):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    album(3), config(datasets=entry(models) | {key: models.get(name, name) for key, name in change.items()})
    assert words in cli("extract", "c.yaml", *arguments, status=2).stderr


BOTH = {"image": "some/model", "text": {"bow": 5}}


@pytest.mark.parametrize(
    ("datasets", "words"),
    [
        ({"loader": "manifest", "path": "items.csv"} | BOTH, "pip install '.[extract]'"),
        ({"loader": "manifest", "path": "elsewhere/items.csv"} | BOTH, "3 of its 3 images are absent"),
        (
            {"loader": "manifest", "path": "c.yaml"} | BOTH,
            "no header line with the columns image, text, labels",
        ),
        ({"loader": "coco", "path": "photos"} | BOTH, "has no folder train2017/"),
        ({"loader": "coco", "image": "some/model"}, "name both encoders"),
        ({"loader": "mirflickr25k"} | BOTH, "lacks files"),
        ("mfeat", "nothing to extract"),
    ],
)
def test_a_wrong_setup_exits_2_with_the_remedy(monkeypatch, datasets, words):
    monkeypatch.setattr(encoders, "find_spec", lambda name: None)
    write("elsewhere/items.csv", Path(album(3)).read_text())
    assert words in cli("extract", config(datasets=datasets), status=2).stderr


@pytest.mark.parametrize("year", [2014, 2017])
def test_coco_pools_its_parts_and_joins_by_id(year):
    for part, ids in ("train", [9, 2]), ("val", [5]):
        images = [{"id": id, "file_name": f"{id}.jpg"} for id in ids]
        captions = [{"image_id": id, "caption": f" {word} {id}\n"} for word in ("one", "two") for id in ids]
        objects = [
            {"image_id": id, "category_id": 90 if id == 9 else 1, "segmentation": [[1.5]]}
            for id in ids
            if id != 5
        ]
        categories = [{"id": 90}, {"id": 1}]
        for kind, annotations in ("captions", captions), ("instances", objects):
            content = {"images": images, "annotations": annotations, "categories": categories}
            write(f"c/annotations/{kind}_{part}{year}.json", json.dumps(content))
        for id in ids:
            write(f"c/{part}{year}/{id}.jpg", "")
    items = Coco(path="c", **BOTH).items()
    assert items.images == [f"train{year}/2.jpg", f"val{year}/5.jpg", f"train{year}/9.jpg"]
    assert items.labels.tolist() == [[1, 0], [0, 0], [0, 1]] and items.texts[1] == ["one 5", "two 5"]
    assert Coco(path="c", drop_unlabelled=True, captions="first", **BOTH).items().texts == [
        ["one 2"],
        ["one 9"],
    ]


def test_mirflickrs_photographs_with_a_label_and_a_common_tag():
    top = Path("data/mirflickr25k")
    _, labels = trees.mirflickr(top)
    tags = [{f"t{i % 7}", f"rare{i}"} if i % 5 else set() for i in range(60)]
    for i, own in enumerate(tags):
        (
            write(top / f"mirflickr/meta/tags/tags{i + 1}.txt", "\r\n".join(own)),
            write(top / f"mirflickr/im{i + 1}.jpg", ""),
        )
    items = MirFlickrPhotos(labels=24, common_tags=7, drop_unlabelled=True, **BOTH).items()
    kept = [i for i in range(60) if tags[i] and labels[i, :24].any()]
    assert items.images == [f"im{i + 1}.jpg" for i in kept] and items.texts == [[f"t{i % 7}"] for i in kept]
    assert np.array_equal(items.labels, labels[kept, :24]) and Path(items.path(0)).exists()


def test_nuswides_photographs_with_a_concept_and_an_official_tag():
    top = Path("data/nuswide")
    _, tags, labels = trees.nuswide(top)
    write(top / "ImageList/Imagelist.txt", "".join(f"f{i % 4}\\{i}.jpg\n" for i in range(60)))
    (
        write(top / "TagList1k.txt", "sky\nsea\n"),
        write(top / "AllTags1k.txt", "".join(f"{i % 2}\t{int(i % 3 == 0)}\t\n" for i in range(60))),
    )
    for i in range(60):
        write(top / f"Flickr/f{i % 4}/{i}.jpg", "")
    assert [set(text.split()) for (text,) in NusWidePhotos(min_tags=0, **BOTH).items().texts] == tags
    items = NusWidePhotos(min_tags=0, concepts=5, common_tags=1000, **BOTH).items()
    commonest = [concept for concept, _ in Counter(dict(enumerate(labels.sum(axis=0)))).most_common(5)]
    kept = [i for i in range(60) if labels[i, commonest].any() and (i % 2 or i % 3 == 0)]
    assert items.images == [f"f{i % 4}/{i}.jpg" for i in kept]
    assert items.texts == [[" ".join(["sky"] * (i % 2) + ["sea"] * (i % 3 == 0))] for i in kept]


def test_shared_itq_closes_the_gap_between_views_with_no_pair():
    (X,), classes = separated(300, 5, [16], 1.5)
    views, observed = (
        [X, 3 * X + np.random.default_rng(1).normal(size=X.shape) + 20],
        np.eye(2, dtype=bool)[np.arange(300) % 2],
    )
    hasher = fit(SharedITQ(), views, 16, observed=observed)
    assert (
        evaluate(hasher.encode(views[0], 0), hasher.encode(views[1], 1), classes, classes, "map")["map"]
        > 0.85
    )
    assert "76 and 64 features" in cli("run", config(methods="shared-itq"), status=2).stderr


@needs_extra
@slow
@pytest.mark.parametrize(
    ("reference", "options"),
    [
        (
            "coco_resnet_minilm",
            {"image": "microsoft/resnet-50", "text": "sentence-transformers/all-MiniLM-L6-v2"},
        ),
        (
            "coco_siglip",
            dict.fromkeys(["image", "text"], "google/siglip-base-patch16-224") | {"captions": "first"},
        ),
    ],
)
def test_real_encoders_give_the_reference_features(reference, options):
    options, theirs = (
        options | {"path": str(real("coco")), "drop_unlabelled": True},
        np.load(real(f"small/{reference}.npz")),
    )
    cli("extract", config(datasets={"loader": "coco"} | options))
    names = [Path(name).name for name in theirs["files"]]
    places = [names.index(Path(name).name) for name in Coco(**options).items().images]
    for ours, key in zip(Coco(**options).load().views, ["image", "text"], strict=True):
        expected = theirs[key][places].astype(float)
        assert (
            (ours * expected).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(expected, axis=1)
        ).min() > 0.999


@needs_extra
def test_the_commands_of_the_tutorial(models):
    album()
    text = Path(example("photos.md", "photos.yaml")).read_text()
    write("photos.yaml", text.replace("google/siglip-base-patch16-224", models["clip"]))
    page = (ROOT / "docs/photos.md").read_text("utf-8")
    for command in [line for line in page.splitlines() if line.startswith("hashbench ")]:
        cli(*[word.strip('"') for word in command.replace("a red car", "red").split()[1:]])
    assert list(Path("results/photos").glob("examples*.pdf"))
