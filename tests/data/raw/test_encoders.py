import json
import shutil
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from albums import album, entry, needs_extra, sentence_model
from helpers import ROOT, cli, config, real, slow, write
from packaging.requirements import Requirement
from PIL import Image

from hashbench.core.errors import InputError
from hashbench.data.loaders.coco import Coco
from hashbench.data.raw import encoders
from hashbench.data.raw.model_files import ModelFiles
from hashbench.data.raw.photos import photo
from hashbench.data.raw.vectors import Vectors

pytestmark = pytest.mark.usefixtures("home")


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
    first, second = (encoders.load_encoder(Vectors(models[name], kind)) for _ in range(2))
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


TEXTS = ["red", "A Blue hat", "a long green text " * 20]


def encoded(model, items, kind="text", prompt=None):
    encoder = encoders.load_encoder(Vectors(str(Path(model).absolute()), kind, prompt))
    return encoder.vectors(encoder.prepared(items))


@needs_extra
@pytest.mark.parametrize("pooling", ["mean", "cls", "lasttoken"])
@pytest.mark.parametrize(
    ("default", "prompt"), [(None, None), (None, "b "), ("q ", None), ("q ", "b "), ("q ", "")]
)
def test_text_vectors_are_those_of_sentence_transformers(models, pooling, default, prompt):
    import torch
    import transformers

    theirs = sentence_model(models["bert"], "model", pooling, default)
    ours = encoded("model", TEXTS, prompt=prompt)
    assert ours == pytest.approx(theirs.encode(TEXTS, prompt=prompt, normalize_embeddings=True), abs=1e-5)

    text = ((default or "") if prompt is None else prompt) + TEXTS[1]
    inputs = transformers.AutoTokenizer.from_pretrained("model")(text, return_tensors="pt")
    with torch.no_grad():
        (tokens,) = transformers.AutoModel.from_pretrained("model")(**inputs).last_hidden_state.numpy()
    by_hand = {"mean": tokens.mean(axis=0), "cls": tokens[0], "lasttoken": tokens[-1]}[pooling]
    assert ours[1] == pytest.approx(by_hand / np.linalg.norm(by_hand), abs=1e-5)


@needs_extra
def test_siglip_gets_its_texts_in_lower_case(models):
    capitals, lower_case, other = encoded(models["siglip2"], ["Red Car", "red car", "red cat"])
    assert np.array_equal(capitals, lower_case) and not np.allclose(lower_case, other)


@needs_extra
def test_a_model_with_no_class_token_gives_the_mean_of_its_patches(models):
    import transformers

    album(1)
    image = photo("photos/0.png")
    inputs = transformers.AutoImageProcessor.from_pretrained(models["ijepa"])(
        images=image, return_tensors="pt"
    )
    patches = transformers.AutoModel.from_pretrained(models["ijepa"])(**inputs).last_hidden_state.detach()
    assert encoded(models["ijepa"], [image], "image") == pytest.approx(patches.mean(dim=1).numpy(), abs=1e-5)


@needs_extra
@pytest.mark.parametrize("size", [(40, 1), (40, 3), (1, 1), (3, 40)])
def test_a_strip_of_one_colour_is_like_a_square_of_it(models, size):
    strip, square = encoded(models["vit"], [Image.new("RGB", s, "orange") for s in (size, (40, 40))], "image")
    assert strip == pytest.approx(square, abs=1e-5)


@needs_extra
@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("mae", "image", "two different vectors"),
        ("segformer", "image", "does not give one vector"),
        ("gpt2", "text", "cannot encode a trial text"),
    ],
)
def test_an_unsuitable_encoder_is_refused(models, name, kind, words):
    with pytest.raises(InputError, match=words):
        encoders.try_encoder(Vectors(models[name], kind), "cpu")


@needs_extra
def test_a_text_encoder_that_lacks_weights_is_refused(models):
    settings = shutil.copytree(models["bert"], Path("model").absolute()) / "config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"num_hidden_layers": 2}))
    with pytest.raises(InputError, match="lacks some of its weights"):
        encoders.try_encoder(Vectors(str(settings.parent), "text"), "cpu")


@needs_extra
@pytest.mark.parametrize("file", ["modules.json", "config.json"])
def test_no_code_from_a_models_folder_is_run(models, file):
    sentence_model(models["bert"], "model", "mean")
    write("model/mine.py", f"open({str(Path('ran').absolute())!r}, 'w')\nclass Mine: pass")
    settings = json.loads(Path("model", file).read_text())
    if file == "modules.json":
        settings[1]["type"] = "mine.Mine"
    else:
        settings |= {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Mine", "AutoModel": "mine.Mine"}}
    write(f"model/{file}", json.dumps(settings))
    with pytest.raises(InputError, match="code from its own repository"):
        encoded("model", TEXTS)
    assert not Path("ran").exists()


@needs_extra
def test_offline_a_file_that_was_never_fetched_is_not_taken_for_absent(models, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("hub").absolute()))
    revision = "a" * 40
    shutil.copytree(models["bert"], f"hub/models--me--encoder/snapshots/{revision}")
    write("hub/models--me--encoder/refs/main", revision)
    with pytest.raises(InputError, match="settings of the encoder me/encoder are unknown"):
        encoders.load_encoder(Vectors("me/encoder", "text"))
    write(f"hub/models--me--encoder/.no_exist/{revision}/modules.json", "")
    assert encoders.load_encoder(Vectors("me/encoder", "text")).about["revision"] == revision


@needs_extra
@pytest.mark.parametrize(("status", "is_unknown"), [(404, False), (503, True)])
def test_only_a_mirrors_404_shows_that_a_file_does_not_exist(monkeypatch, status, is_unknown):
    from huggingface_hub.errors import LocalEntryNotFoundError

    def fail(*arguments, **options):
        cause = OSError()
        cause.response = SimpleNamespace(status_code=status)
        raise LocalEntryNotFoundError("not here") from cause

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fail)
    assert ModelFiles("me/encoder", None, download=True).is_unknown("modules.json") == is_unknown


def test_the_extra_admits_no_version_that_is_known_to_fail():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = {
        need.name: need.specifier for need in map(Requirement, project["optional-dependencies"]["extract"])
    }
    assert "5.17.0" not in needs["transformers"] and "2.5.1" not in needs["torch"]
