"""A data set of 40 examples, and ways to save it in a file and load it again."""

import numpy as np
from helpers import cli, clusters, dataset, loaded

from hashbench.data.files.file_loader import File
from hashbench.data.missingness import Missingness
from hashbench.data.split import draw_split
from hashbench.experiment.config import yamlfile

(A, B), Y = clusters(size=40)
EXPECTED = dataset([A, B], Y).digest


def read(first=A, labels=Y, view=None, how=None, **options):
    np.savez("d.npz", A=first, B=B, Y=labels)
    views = [{"variable": "A"} | (view or {}), "B"]
    return loaded(path="d.npz", views=views, labels={"variable": "Y"} | (how or {}), **options)


def proposed(path):
    said = cli("data", "info", path).stdout
    if "An entry to paste" not in said:
        return None
    (entry,) = yamlfile.parse(said[said.index("datasets:") :])["datasets"]
    return loaded(**entry)


def split_of(data):
    split = draw_split(data, 0.2, 0, Missingness())
    return [sorted(data.views[0][part, 0]) for part in (split.queries, split.database, split.train)]


def load(path, views=("A", "B"), labels="Y", **options):
    return File(path=str(path), views=views and list(views), labels=labels, **options).load()
