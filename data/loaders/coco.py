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

_USED_KEYS = {"images", "annotations", "categories", "id", "file_name", "image_id", "category_id", "caption"}


class Coco(PhotoLoader):
    """MS COCO has photographs with captions and 80 labels.

    Each photograph has about five captions, and its labels are the kinds of object that it shows. The
    modality `I` is the photograph, and the modality `T` is its captions. By default, 20% of the labelled
    photographs are drawn as queries for each seed. Some papers use a subset of 122,218 images. To apply their
    filter, set `drop_unlabelled: true`.

    Download the images and the annotations from cocodataset.org, and unpack them so that
    `$HASHBENCH_DATA/coco/` holds `annotations/`, `train2017/` and `val2017/`. Either folder of images is
    enough, and an image whose file is absent counts as a missing modality. Name an `image` and a `text`
    encoder, as the shipped config `coco` does, and run `hashbench extract` to make the features.

    The data set is by Lin et al. (ECCV 2014).
    """

    title = "MS COCO"
    citation = """@inproceedings{lin2014microsoft, author={Tsung-Yi Lin and Michael Maire and Serge Belongie
        and James Hays and Pietro Perona and Deva Ramanan and Piotr Doll{\\'a}r and C. Lawrence Zitnick},
        title={Microsoft {COCO}: Common Objects in Context}, booktitle={European Conference on Computer Vision
        (ECCV)}, year={2014}}"""

    path: str | None = None
    """This is the folder that holds `annotations/`, `train2017/` and `val2017/`, relative to the config. By
    default it is `$HASHBENCH_DATA/coco/`."""
    year: Literal[2014, 2017] | None = None
    """This chooses the release, `2014` or `2017`, and so the folders that are read, such as `train2014/` and
    `val2014/`. The two releases have the same photographs. By default the latest release in the folder is
    read."""

    def _folder(self) -> Path:
        return Path(self.path or data_folder().absolute() / "coco")

    def item_sources(self) -> dict[str, Source]:
        """Return the annotations of the training and the validation part. Either part may be absent."""
        folder = self._folder()
        years = [self.year] if self.year else [2017, 2014]
        for year in years:
            parts = [part for part in (f"train{year}", f"val{year}") if (folder / part).is_dir()]
            if not parts:
                continue
            sources = {}
            for part in parts:
                for name in f"instances_{part}", f"captions_{part}":
                    path = folder / f"annotations/{name}.json"
                    if not path.is_file():
                        raise InputError(
                            f"{path} does not exist. Unpack annotations_trainval{year}.zip "
                            f"beside {parts[0]}/."
                        )
                    sources[name] = Source(path)
            return sources
        raise InputError(
            f"{folder} has no folder train{years[0]}/ or val{years[0]}/. Unpack "
            "the images and annotations of cocodataset.org there, or correct `path`."
        )

    def parse_items(self, sources: dict[str, Source]) -> PhotoItems:
        # All of these go by COCO's own ids.
        images: dict[int, str] = {}
        captions: dict[int, list[str]] = defaultdict(list)
        categories: set[int] = set()
        objects: set[tuple[int, int]] = set()
        for name, source in sources.items():
            kind, _, part = name.partition("_")
            try:
                content = _read_json(source)
                images |= {image["id"]: f"{part}/{image['file_name']}" for image in content["images"]}
                if kind == "captions":
                    for caption in content["annotations"]:
                        captions[caption["image_id"]].append(caption["caption"])
                else:
                    categories |= {category["id"] for category in content["categories"]}
                    objects |= {(found["image_id"], found["category_id"]) for found in content["annotations"]}
            except (ValueError, LookupError, TypeError) as error:
                raise InputError(
                    f"{source} is cut short, or is not a file of COCO's annotations ({error!r:.80}). "
                    "Download the file again."
                ) from None

        image_ids = sorted(images)
        row_of = {image: row for row, image in enumerate(image_ids)}
        column_of = {category: column for column, category in enumerate(sorted(categories))}
        labels = np.zeros((len(row_of), len(column_of)), bool)
        for image, category in objects:
            if image in row_of and category in column_of:
                labels[row_of[image], column_of[category]] = True
        return PhotoItems(
            folder=str(self._folder()),
            images=[images[image] for image in image_ids],
            texts=[captions[image] for image in image_ids],
            labels=labels,
        )


def _read_json(source: Source) -> Any:
    """Read a file of annotations. Unused keys are dropped at once, as objects' outlines take gigabytes."""

    def with_used_keys(record: dict[str, Any]) -> dict[str, Any]:
        return {key: record[key] for key in _USED_KEYS & record.keys()}

    with source.text() as text:
        return json.load(text, object_hook=with_used_keys)
