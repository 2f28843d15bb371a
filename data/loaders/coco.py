"""MS COCO (Lin et al., ECCV 2014), from the layout of its official download."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hashbench.core.errors import InputError
from hashbench.core.files import data_folder
from hashbench.data.files.formats.sources import Source
from hashbench.data.loaders.photo_loader import PhotoLoader
from hashbench.data.raw.items import PhotoItems

_KEPT = {"images", "annotations", "categories", "id", "file_name", "image_id", "category_id", "caption"}


class Coco(PhotoLoader):
    """Photographs with about five captions each, and 80 kinds of object as labels."""

    title = "MS COCO"
    citation = """@inproceedings{lin2014microsoft, author={Tsung-Yi Lin and Michael Maire and Serge Belongie
        and James Hays and Pietro Perona and Deva Ramanan and Piotr Doll{\\'a}r and C. Lawrence Zitnick},
        title={Microsoft {COCO}: Common Objects in Context}, booktitle={European Conference on Computer Vision
        (ECCV)}, year={2014}}"""

    path: str | None = None
    """The folder of annotations/, train2017/ and val2017/. By default, coco/ under HASHBENCH_DATA."""
    year: Literal[2014, 2017] | None = None
    """By default, the latest that is there. The two have the same photographs."""

    def _folder(self) -> Path:
        return Path(self.path or data_folder().absolute() / "coco")

    def item_sources(self) -> dict[str, Source]:
        """The training and validation parts are pooled. Either may be absent."""
        for year in [self.year] if self.year else [2017, 2014]:
            parts = [
                f"{part}{year}" for part in ("train", "val") if (self._folder() / f"{part}{year}").is_dir()
            ]
            files = {
                f"{kind}_{part}": self._folder() / f"annotations/{kind}_{part}.json"
                for part in parts
                for kind in ("instances", "captions")
            }
            if absent := [path for path in files.values() if not path.is_file()]:
                raise InputError(
                    f"{absent[0]} does not exist. Unpack annotations_trainval{year}.zip beside {parts[0]}/."
                )
            if files:
                return {name: Source(path) for name, path in files.items()}
        raise InputError(
            f"{self._folder()} has no folder train{self.year or 2017}/ or val{self.year or 2017}/. Unpack "
            "the images and annotations of cocodataset.org there, or correct `path`."
        )

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        images: dict[int, str] = {}
        captions, objects, categories = defaultdict(list), set(), set()
        for name, source in sources.items():
            try:
                content = _read(source)
                images |= {
                    image["id"]: f"{name.partition('_')[2]}/{image['file_name']}"
                    for image in content["images"]
                }
                if name.startswith("captions"):
                    for caption in content["annotations"]:
                        captions[caption["image_id"]].append(caption["caption"])
                else:
                    categories |= {category["id"] for category in content["categories"]}
                    objects |= {(found["image_id"], found["category_id"]) for found in content["annotations"]}
            except (ValueError, LookupError, TypeError) as error:
                raise InputError(
                    f"{source} is cut short or not COCO's ({error!r:.80}). Download it again."
                ) from None
        row, column = ({id: place for place, id in enumerate(sorted(ids))} for ids in (images, categories))
        labels = np.zeros((len(row), len(column)), bool)
        for image, category in objects:
            if image in row and category in column:
                labels[row[image], column[category]] = True
        return PhotoItems(
            str(self._folder()), [images[id] for id in row], [captions[id] for id in row], labels
        )


def _read(source: Source) -> Any:
    """Each record is cut down as it is read, since the outlines of objects would take gigabytes."""
    with source.text() as text:
        return json.load(text, object_hook=lambda record: {key: record[key] for key in _KEPT & record.keys()})
