"""The text that `hashbench data info` prints about a data set's files and labels."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import issparse

from hashbench.core.errors import InputError, abridged
from hashbench.data.dataset import Dataset
from hashbench.data.files.formats.arrays import is_file_name, split_reference
from hashbench.data.files.formats.variables import Variable
from hashbench.data.files.starter import describe_file
from hashbench.data.loaders.catalog import LOADERS, loader_named
from hashbench.data.loaders.downloads import Download, Folder
from hashbench.data.loaders.loader import Loader
from hashbench.data.loaders.proposals import describe_folder, describe_manifest, manifest_columns
from hashbench.data.split import query_count
from hashbench.data.view import blocks


def describe(name: str | Variable) -> Iterator[str]:
    """Yield lines about the data set of this name, or about a file or a folder."""
    if isinstance(name, Variable):
        yield from _describe_path(name)
        return
    path, variable = split_reference(name)
    if name.lower() not in LOADERS and Path(path).exists():
        yield from _describe_path(
            Variable(path=path, sheet=variable if path.lower().endswith(".xlsx") else None)
        )
        return
    if is_file_name(name):
        raise InputError(f"{name} does not exist. Check the path.")
    if name.lower() == "file":
        raise InputError(
            "`file` reads your own data. To see what a file holds, give its path, as in `hashbench data "
            "info mine.mat`."
        )
    kind = loader_named(name)
    summary, _, _ = (kind.__doc__ or "").partition("\n")
    yield summary
    if name.lower() in ("coco", "flickr8k", "manifest", "folder"):
        yield (
            "To make the features, name an `image` and a `text` encoder in a config, and run `hashbench "
            f"extract`. `hashbench list {name.lower()}` says which files are needed."
        )
        return
    if kind.downloads:
        folder = Folder(name.lower())
        yield f"Folder: {folder.path}"
        for download in kind.downloads:
            yield from _found_files(folder, download)
        folder.require(kind.downloads)
    loader = kind.model_validate({})
    yield from _describe_dataset(loader, loader.load())


def _describe_path(how: Variable) -> Iterator[str]:
    if not how.path:
        raise InputError(
            "the options in braces name no file. Add the file's `path`, as in {path: y.csv, header: true}."
        )
    path = Path(how.path)
    if path.is_dir():
        yield from describe_folder(path)
    elif columns := manifest_columns(path, how):
        yield from describe_manifest(path, how, columns)
    else:
        yield from describe_file(path, how)


def _found_files(folder: Folder, download: Download) -> Iterator[str]:
    names = [name for pattern in download.holds for name in folder.matching(pattern)]
    paths = sorted({folder.copies(name)[0].path for name in names})
    if paths:
        where = abridged([str(path.relative_to(folder.path)) for path in paths])
        megabytes = sum(path.stat().st_size for path in paths) / 1e6
        yield f"Found: {where} ({megabytes:,.2f} MB)"


def _describe_dataset(loader: Loader, dataset: Dataset) -> Iterator[str]:
    labels = dataset.labels
    yield f"Examples: {len(dataset):,}, of which {query_count(dataset, loader.query_size):,} are queries"
    for modality, view in zip(loader.modality_names(), dataset.views, strict=True):
        storage = (
            f"sparse, with {view.nnz / len(dataset):.1f} nonzero values in an average example"
            if issparse(view)
            else "dense"
        )
        yield f"Modality {modality}: {view.shape[1]:,} features, {storage}"
    sizes = labels.sum(axis=0)
    yield (
        f"Labels: {labels.shape[1]}, given {sizes.sum():,} times in all ({labels.sum() / len(labels):.2f} "
        f"per example). The rarest label has {sizes.min():,} examples, and the commonest has {sizes.max():,}."
    )
    yield (
        f"Chance precision: {chance_precision(labels):.3f} (the probability that two random examples share a "
        "label)"
    )
    yield from (f"{caveat[0].upper()}{caveat[1:]}." for caveat in dataset.facts.caveats)
    yield from dataset.facts.warnings
    yield from dataset.facts.notes
    if dataset.facts.synthetic:
        yield (
            "These files hold synthetic data in place of the real data set, so scores on them say nothing "
            "about a method."
        )


def chance_precision(labels: np.ndarray) -> float:
    """Return the share of all pairs of examples that share a label."""
    # Many examples have the same set of labels, so each distinct set is compared only once.
    _, first, counts = np.unique(np.packbits(labels, axis=1), axis=0, return_index=True, return_counts=True)
    label_sets = labels[first].astype(np.float32)
    pairs = 0
    for rows in blocks(len(label_sets), 512):
        share_a_label = label_sets[rows] @ label_sets.T > 0
        pairs += int(counts[rows] @ (share_a_label @ counts))
    return float(pairs / len(labels) ** 2)
