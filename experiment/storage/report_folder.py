"""Which plan a folder shows, and the files of its report.

The tables beside plan.json are always that plan's. When the same config is edited, its old tables go.
When another config takes the folder, they move with their plan to a folder under earlier/.
"""

import os
from contextlib import suppress
from pathlib import Path

from hashbench.core.digests import digest
from hashbench.core.files import EARLIER, FileInUse, ResultsFolder, move, slug, write_text, writing
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.store import Store, as_text

Listing = dict[str, str]
"""The names of a report's files. Beside a figure's name stands what it was drawn from."""

_LISTING = ".report-files"
_PROGRESS = ".report-progress"
"""This file holds the identity of the plan that the report is of, and how many runs were done."""
_SUFFIXES = {".csv", ".tex", ".pdf", ".png", ".md", ".html", ".bib"}
_IN_FOLDERS = (
    "codes/index.csv",
    "models/index.csv",
    "logs/index.csv",
    "section/section.tex",
    "section/main.tex",
)


def switch_plan(store: Store, plan: Plan) -> Path | None:
    """Make this the folder's plan. Return where the tables of another config went, if there were any."""
    folder = store.folder
    results = ResultsFolder(folder)
    earlier = store.stored_plan()
    earlier_bytes = (folder / "plan.json").read_bytes() if earlier else b""
    moved_to = None
    # The new plan is written first, so that a full disk takes nothing away.
    with writing(folder / "plan.json", results) as temporary:
        temporary.write_bytes(as_text(plan).encode())
        if earlier and earlier.identity == plan.identity:
            return None
        listing = read_listing(folder, earlier)
        if earlier and not _is_an_edit(earlier, plan):
            moved_to = _folder_under_earlier(store, earlier)
            _replace_listing(results, moved_to, listing)
            results.write(moved_to / "plan.json", earlier_bytes)
            for name in listing:
                _move(results, folder / name, moved_to / name)
        else:
            for name in listing:
                results.remove(folder / name)
        (folder / _LISTING).unlink(missing_ok=True)
        forget_progress(store)
    return moved_to


def put_config(store: Store, text: str) -> bool:
    """Write config.yaml, and return whether that was done. A user's own file of that name stays."""
    path = store.folder / "config.yaml"
    results = ResultsFolder(store.folder)
    if os.path.lexists(path) and not results.wrote(path):
        return False
    results.write(path, text)
    return True


def _is_an_edit(earlier: Plan, plan: Plan) -> bool:
    """An earlier release had other defaults, so its tables are kept even if the config is the same."""
    if earlier.migrated_from or not (earlier.origin and plan.origin):
        return False
    return earlier.origin.same_as(plan.origin)


def _move(results: ResultsFolder, source: Path, target: Path) -> None:
    with suppress(FileNotFoundError):  # Another shard is doing the same.
        results.rescue(target)
        target.parent.mkdir(exist_ok=True)
        move(source, target)


def report_folder(store: Store, plan: Plan) -> Path:
    """Return where a plan's report belongs: in the folder itself, unless another plan has taken that."""
    current = store.stored_plan()
    if current and current.identity != plan.identity:
        return _folder_under_earlier(store, plan)
    return store.folder


def _folder_under_earlier(store: Store, plan: Plan) -> Path:
    """Return the folder under earlier/ that holds this plan. If there is none, make one."""
    name = slug(plan.name)
    for folder in sorted((store.folder / EARLIER).glob(f"{name}-*")):
        found = Store(folder).stored_plan()
        if found and found.identity == plan.identity:
            return folder
    origin = [plan.origin.relative_path, plan.origin.overrides] if plan.origin else plan.identity
    stored_format = plan.migrated_from or plan.format_version
    folder = store.folder / EARLIER / f"{name}-{digest([origin, stored_format])[:8]}"
    results = ResultsFolder(store.folder)
    _replace_listing(results, folder, {})
    results.write(folder / "plan.json", as_text(plan))
    return folder


def forget_progress(store: Store) -> None:
    """Let the next report replace the last one, even if it has fewer finished runs."""
    (store.folder / _PROGRESS).unlink(missing_ok=True)


def shows_more(folder: Path, plan: Plan, done: int) -> bool:
    """Return whether the folder's report is of this plan, and has more finished runs than `done`."""
    with suppress(OSError, ValueError):
        identity, shown = (folder / _PROGRESS).read_text().split()
        is_intact = all((folder / name).exists() for name in read_listing(folder, plan))
        return is_intact and identity == plan.identity and int(shown) > done
    return False


def put_report(
    store: Store, folder: Path, plan: Plan, done: int, files: dict[str, str | bytes], drawn_from: Listing
) -> None:
    """Write a report's files. A file that is in use is reported once all the others have been written."""
    results = ResultsFolder(store.folder)
    listing = {name: drawn_from.get(name, "") for name in files}
    in_use = []
    for name in sorted(read_listing(folder).keys() - files.keys()):
        try:
            results.remove(folder / name)
        except FileInUse as error:
            in_use.append(str(error))
            listing[name] = ""  # It stays listed, so that the next report removes it.
    _replace_listing(results, folder, listing)
    write_text(folder / _PROGRESS, f"{plan.identity} {done}\n")
    for name, content in files.items():
        try:
            results.write(folder / name, content)
        except FileInUse as error:
            in_use.append(str(error))
    if in_use:
        raise FileInUse("\n".join([*in_use, "The report's other files were written."]))


def read_listing(folder: Path, plan: Plan | None = None) -> Listing:
    """Return the files that the last report wrote. Nothing else in the folder is ever touched.

    If the folder was copied without its hidden files, those of the `plan` are recognised instead.
    """
    try:
        lines = (folder / _LISTING).read_text().splitlines()
    except (OSError, ValueError):
        return dict.fromkeys(_recognised_files(folder, plan), "") if plan else {}
    listing = {}
    for line in lines:
        name, _, drawn_from = line.partition(" ")
        if name in _IN_FOLDERS or (Path(name).name == name and Path(name).suffix in _SUFFIXES):
            listing[name] = drawn_from
    return listing


def _replace_listing(results: ResultsFolder, folder: Path, listing: Listing) -> None:
    """List the files of a new report, and remove the last report's files that it lacks."""
    for name in read_listing(folder).keys() - listing.keys():
        results.remove(folder / name)
    lines = [f"{name} {drawn_from}".strip() for name, drawn_from in listing.items()]
    write_text(folder / _LISTING, "".join(f"{line}\n" for line in lines))


def _recognised_files(folder: Path, plan: Plan) -> list[str]:
    label = f"\\label{{tab:{slug(plan.name)}-".encode()
    tables = [path.name for path in folder.glob("*.tex") if label in path.read_bytes()]
    others = ["runs.csv", "summary.csv", "tuning.csv", "comparison.csv", "report.md"]
    return tables + [name for name in others if (folder / name).exists()]
