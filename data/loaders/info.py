"""What a data set's folder and labels hold, in words."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError, abridged
from hashbench.data.files.formats.arrays import is_file_name
from hashbench.data.files.formats.sources import Folder
from hashbench.data.files.starter import describe_file
from hashbench.data.loaders.catalog import LOADERS, loader_named
from hashbench.data.split import query_count
from hashbench.data.view import blocks


def describe(name: str) -> Iterator[str]:
    """Lines about a loader's data set, or about the variables of the file at this path."""
    if name.lower() not in LOADERS and Path(name).is_file():
        yield from describe_file(Path(name))
        return
    if is_file_name(name):
        raise InputError(f"{name} does not exist. Check the path.")
    if name.lower() == "file":
        raise InputError("give the file's path to see its variables: hashbench data info mine.mat")
    if name.lower() in ("coco", "manifest"):
        yield f"{LOADERS[name.lower()].__doc__} Name its encoders in a config, and run `hashbench extract`."
        return
    loader = loader_named(name)()
    yield f"{loader.title}: {loader.__doc__}"
    if loader.downloads:
        folder = Folder(name.lower())
        yield f"Folder: {folder.path}"
        for item in loader.downloads:
            if missing := folder.missing(item):
                yield f"  missing  {abridged(missing)}: {item.url or item.steps}"
            found = [
                folder.copies(file)[0].path for pattern in item.holds for file in folder.matching(pattern)
            ]
            if paths := sorted(set(found)):
                where = abridged([str(path.relative_to(folder.path)) for path in paths])
                yield f"  found    {where} ({sum(path.stat().st_size for path in paths) / 1e6:,.2f} MB)"
        folder.require(loader.downloads)
    dataset = loader.load()
    labels = dataset.labels
    yield f"Examples: {len(dataset):,}, of which {query_count(dataset, loader.query_size):,} are queries"
    for modality, view in zip(loader.modality_names(), dataset.views, strict=True):
        storage = f"sparse, {view.nnz / len(dataset):.1f} set a row" if issparse(view) else "dense"
        yield f"Modality {modality}: {view.shape[1]:,} features, {storage}"
    sizes = labels.sum(axis=0)
    yield (
        f"Labels: {labels.shape[1]}, with {sizes.sum():,} positives ({sizes.min():,} to {sizes.max():,} a "
        f"label, {labels.sum() / len(labels):.2f} an example)"
    )
    yield f"Chance precision: {chance_precision(labels):.3f} (the share of all pairs that share a label)"
    yield from (f"{caveat}." for caveat in dataset.facts.caveats)
    yield from dataset.facts.warnings
    yield from dataset.facts.notes
    if dataset.facts.synthetic:
        yield "These are synthetic stand-ins: scores on them say nothing about a method."


def chance_precision(labels: np.ndarray) -> float:
    _, first, counts = np.unique(np.packbits(labels, axis=1), axis=0, return_index=True, return_counts=True)
    kinds = labels[first].astype(np.float32)
    pairs = sum(counts[rows] @ ((kinds[rows] @ kinds.T > 0) @ counts) for rows in blocks(len(kinds), 512))
    return float(pairs / len(labels) ** 2)
