"""`extract` beside a plain batched loop over ResNet-50, and the memory of reading COCO's annotations."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.command import hashbench
from benchmarks.common import agree, show, timed
from hashbench.data.raw.extraction import extract
from hashbench.data.raw.vectors import Vectors

MODEL = "microsoft/resnet-50"


def run(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rng = np.random.default_rng(0)
        os.environ["HASHBENCH_DATA"] = name
        paths = [f"{name}/{i}.jpg" for i in range(256)]
        for path in paths:
            Image.fromarray(rng.integers(256, size=(12, 16, 3), dtype=np.uint8)).resize((640, 480)).save(path)
        for count in 32, 256:
            (folder / "items.csv").write_text(
                "image,text,labels\n" + "".join(f"{path},a,b\n" for path in paths[:count])
            )
            data = {"loader": "manifest", "path": "items.csv", "image": MODEL, "text": {"bow": 1}}
            (folder / "c.json").write_text(json.dumps({"datasets": data, "methods": "cvh"}))
            cost = hashbench(folder, "extract", "c.json", HASHBENCH_DATA=f"{name}/{count}")
            print(f"{count} photographs: {cost.gigabytes:.2f} GB", flush=True)
        _annotations(folder)
        # Last, since a command's peak memory is at least that of what starts it.
        _plain(paths[:8])  # Imports, and downloads the model.
        theirs, expected = timed(lambda: _plain(paths[:64]))
        ours, _ = timed(lambda: extract(Vectors(MODEL, "image"), paths[:64], "cpu", lambda count: None))
        check = agree("a feature", np.abs(Vectors(MODEL, "image").read(paths[:64]) - expected).max(), 1e-3)
        show("Extracting 64 photographs", ours, "a loop in batches of 32", theirs, check)


def _plain(paths: list[str]) -> np.ndarray:
    import torch
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(MODEL)
    model = AutoModel.from_pretrained(MODEL)
    parts = []
    with torch.no_grad():
        for start in range(0, len(paths), 32):
            images = [Image.open(path).convert("RGB") for path in paths[start : start + 32]]
            parts.append(model(**processor(images=images, return_tensors="pt")).pooler_output.flatten(1))
    return np.vstack(parts)


def _annotations(folder: Path) -> None:
    """At the size of train2017: 118,287 images with five captions each, and 860,001 outlined objects."""
    (folder / "train2017").mkdir(), (folder / "annotations").mkdir()
    images = json.dumps([{"id": i, "file_name": f"{i:012}.jpg"} for i in range(118_287)])
    categories = json.dumps([{"id": i} for i in range(80)])
    outline = json.dumps([[round(100 + 7.31 * i, 2) for i in range(56)]])
    lines = {
        "instances": (
            f'{{"segmentation": {outline}, "image_id": {i % 118_287}, "category_id": {i % 80}, "id": {i}}}'
            for i in range(860_001)
        ),
        "captions": (
            f'{{"image_id": {i // 5}, "id": {i}, "caption": "A caption of a usual length, number {i}."}}'
            for i in range(591_435)
        ),
    }
    for kind, annotations in lines.items():
        with (folder / f"annotations/{kind}_train2017.json").open("w") as file:
            file.write(f'{{"images": {images}, "categories": {categories}, "annotations": [')
            file.writelines("," * bool(place) + line for place, line in enumerate(annotations))
            file.write("]}")
    script = f"""
import resource
from hashbench.data.loaders.coco import Coco
loader = Coco(path={str(folder)!r}, image="any", text="any")
count = len(loader.parse_items(loader.item_sources()).images)
print(f"COCO's annotations, {{count:,}} images: {{resource.getrusage(0).ru_maxrss / 1e6:.1f}} GB")"""
    subprocess.run([sys.executable, "-c", script], check=True)
