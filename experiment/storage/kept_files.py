"""Whether the codes and the model that `keep` asks for are in the folder, intact."""

from contextlib import suppress
from pathlib import Path

from hashbench.core.archive import Header, read_archive, read_header
from hashbench.core.digests import files_digest
from hashbench.core.errors import Damaged
from hashbench.experiment.storage.codes import FIT_DIGEST
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.records import FORMAT_VERSION, Fit
from hashbench.experiment.storage.store import Store
from hashbench.hashing.model_file import MODEL_FORMAT


def missing_files(store: Store, plan: Plan, fit: Fit, codes_digest: str = "") -> list[Path]:
    """Return the kept files of a fit that have to be written.

    A file of codes with the digest `codes_digest` is known to be intact, and is not opened.
    """
    if plan.is_external(fit.key):
        return []
    missing = []
    if "codes" in plan.keep:
        path = store.kept_path("codes", fit.key)
        if files_digest([path]) != codes_digest and not _intact_header(path, FORMAT_VERSION, fit):
            missing.append(path)
    if model_needs_saving(store, plan, fit):
        missing.append(store.kept_path("models", fit.key))
    return missing


def has_model(store: Store, fit: Fit) -> bool:
    return bool(_intact_header(store.kept_path("models", fit.key), MODEL_FORMAT, fit))


def model_needs_saving(store: Store, plan: Plan, fit: Fit) -> bool:
    """Return whether `keep` asks for a model that is not there, or a kept model has outdated names."""
    if fit.unsaveable:
        return False
    header = _intact_header(store.kept_path("models", fit.key), MODEL_FORMAT, fit)
    if not header:
        return "models" in plan.keep
    return any(header.get(kind) != names for kind, names in plan.model_names(fit.key).items())


def _intact_header(path: Path, newest_format: int, fit: Fit) -> Header:
    """Return a file's header, which is empty unless the file is intact and belongs to this fit."""
    with suppress(Damaged):
        if path.exists() and read_header(path, newest_format).get("about", {}).get(FIT_DIGEST) == fit.digest:
            header, _ = read_archive(path)
            return header
    return {}
