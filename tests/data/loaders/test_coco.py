import json

import pytest
from albums import BOTH
from helpers import write

from hashbench.data.loaders.coco import Coco

pytestmark = pytest.mark.usefixtures("home")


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
