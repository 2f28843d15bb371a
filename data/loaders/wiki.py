"""The Wikipedia image-text set (Rasiwasia et al., ACM MM 2010)."""

import numpy as np

from hashbench.core.errors import InputError
from hashbench.data.dataset import Dataset, assemble
from hashbench.data.files.formats.arrays import ArrayFile
from hashbench.data.files.formats.lines import bad_line, fields
from hashbench.data.files.formats.sources import Source
from hashbench.data.labels import label_matrices
from hashbench.data.loaders.downloads import Download, Folder
from hashbench.data.loaders.loader import Loader

_URL = (
    "https://raw.githubusercontent.com/2012013382/JFSSL-Cross-Modal-Retrieval/"
    "6779ff11f033c22d5dbb5a1743a3b5ad1f766ccc/wikipedia_info/"
)
_SHA256_OF_FILE = {
    "raw_features.mat": "ca628f765a69575e168ab29eb97f5ade12fadf47b31de1328c7ff631c7f225ae",
    "trainset_txt_img_cat.list": "30c1ba8afbe90da5986de9b12496b6dd2e4680d3876b79ab7aae2e437d5819a3",
    "testset_txt_img_cat.list": "ec3123ee31cc89dd95fbeb23eb73b2ecfd1d8909bba863723471aad99408c1eb",
}


class Wiki(Loader):
    """Wiki pairs 2,866 Wikipedia texts with their images.

    Each example belongs to one of 10 classes. The modality `I` says how often each of 128 small patterns
    occurs in the image. Such patterns are known as SIFT visual words. The modality `T` describes the text by
    10 topics. By default, the queries are the 693 test examples of the published split.

    `hashbench data fetch wiki` downloads the files `raw_features.mat`, `trainset_txt_img_cat.list` and
    `testset_txt_img_cat.list`. They may lie anywhere under `$HASHBENCH_DATA/wiki/`, unpacked or in a zip
    archive.

    The data set is by Rasiwasia et al. (ACM Multimedia 2010).
    """

    title = "Wiki"
    citation = """@inproceedings{rasiwasia2010new, author={Nikhil Rasiwasia and Costa Pereira, Jose and
        Emanuele Coviello and Gabriel Doyle and Gert R. G. Lanckriet and Roger Levy and Nuno Vasconcelos},
        title={A New Approach to Cross-Modal Multimedia Retrieval}, booktitle={ACM International Conference on
        Multimedia}, year={2010}}"""
    downloads = tuple(
        Download(name, (name,), _URL + name, sha256) for name, sha256 in _SHA256_OF_FILE.items()
    )

    def sources(self) -> dict[str, Source]:
        folder = Folder("wiki")
        folder.require(self.downloads)
        return {
            "features": folder.find("raw_features.mat"),
            "tr": folder.find("trainset_txt_img_cat.list"),
            "te": folder.find("testset_txt_img_cat.list"),
        }

    def parse(self, sources: dict[str, Source]) -> Dataset:
        file = ArrayFile(sources["features"])
        classes = {part: _read_classes(sources[part]) for part in ("tr", "te")}
        for part in classes:
            for name in f"I_{part}", f"T_{part}":
                if len(file[name]) != len(classes[part]):
                    raise InputError(
                        f"{sources[part]} lists {len(classes[part]):,} articles, but "
                        f"{file.describe(name)} has {len(file[name]):,} rows. A file may be cut short: "
                        "download it again."
                    )
        views = []
        for modality in "I", "T":
            name = file.describe(f"{modality}_tr/{modality}_te")
            matrix = np.vstack([file[f"{modality}_tr"], file[f"{modality}_te"]])
            views.append((name, matrix))
        (labels,) = label_matrices(("the classes", classes["tr"] + classes["te"]))
        return assemble(views, labels, last=len(classes["te"]))


def _read_classes(source: Source) -> list[int]:
    classes = []
    for number, line in source.lines():
        values = fields(line)
        if len(values) != 3 or not values[2].isdecimal():
            raise bad_line(source, number, "a text id, an image id and a class number", line)
        classes.append(int(values[2]))
    return classes
