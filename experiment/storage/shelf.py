"""Which plan a folder shows, and the files of its report.

The tables beside plan.json are always that plan's. When the same config is edited, its old tables go.
When another config takes the folder, they move with their plan to a folder under earlier/.
"""

from contextlib import suppress
from pathlib import Path

from hashbench.core.digests import digest
from hashbench.core.files import EARLIER, FileInUse, ResultsFolder, move, slug, write_text, writing
from hashbench.experiment.storage.plans import Plan
from hashbench.experiment.storage.store import Store, as_text

_LISTING = ".report-files"
_PROGRESS = ".report-progress"
_SUFFIXES = {".csv", ".tex", ".pdf", ".png", ".md", ".html", ".bib"}
_IN_FOLDERS = ("codes/index.csv", "models/index.csv", "section/section.tex", "section/main.tex")


def adopt(store: Store, plan: Plan) -> Path | None:
    """Make this the folder's plan. Returns where the tables of another config went, if there were any."""
    folder, results, moved_to = store.folder, ResultsFolder(store.folder), None
    earlier = store.stored_plan()
    earlier_file = (folder / "plan.json").read_bytes() if earlier else b""
    # The new plan is written first, so that a full disk takes nothing away.
    with writing(folder / "plan.json", results) as temporary:
        temporary.write_bytes(as_text(plan).encode())
        if earlier and earlier.identity == plan.identity:
            return None
        files = _report_files(folder, earlier)
        if earlier and not _is_an_edit(earlier, plan):
            moved_to = _set_aside(store, earlier)
            _replace_listed(results, moved_to, files)
            results.write(moved_to / "plan.json", earlier_file)
            for name in files:
                _move(results, folder / name, moved_to / name)
        else:
            for name in files:
                results.remove(folder / name)
        for name in _LISTING, _PROGRESS:
            (folder / name).unlink(missing_ok=True)
    return moved_to


def _is_an_edit(earlier: Plan, plan: Plan) -> bool:
    """An earlier format's defaults were others, so its tables are kept even if the config is the same."""
    same_config = earlier.origin and plan.origin and earlier.origin.same_as(plan.origin)
    return bool(same_config) and earlier.format_version == plan.format_version


def _move(results: ResultsFolder, source: Path, target: Path) -> None:
    with suppress(FileNotFoundError):  # Another shard is doing the same.
        results.rescue(target)
        target.parent.mkdir(exist_ok=True)
        move(source, target)


def report_folder(store: Store, plan: Plan) -> Path:
    """Where a plan's report belongs: in the folder itself, unless another plan has taken that meanwhile."""
    current = store.stored_plan()
    return _set_aside(store, plan) if current and current.identity != plan.identity else store.folder


def _set_aside(store: Store, plan: Plan) -> Path:
    origin = [plan.origin.relative_path, plan.origin.overrides] if plan.origin else plan.identity
    shelf = Store(store.folder / EARLIER / f"{slug(plan.name)}-{digest([origin, plan.format_version])[:8]}")
    before = shelf.stored_plan()
    if before is None or before.identity != plan.identity:
        results = ResultsFolder(store.folder)
        _replace_listed(results, shelf.folder, [])
        results.write(shelf.folder / "plan.json", as_text(plan))
    return shelf.folder


def forget_progress(store: Store) -> None:
    """The next report replaces the last one, even if it has fewer finished runs."""
    (store.folder / _PROGRESS).unlink(missing_ok=True)


def shows_more(folder: Path, plan: Plan, done: int) -> bool:
    """Whether the folder's report is of this plan, and has more finished runs than `done`."""
    with suppress(OSError, ValueError):
        identity, shown = (folder / _PROGRESS).read_text().split()
        intact = all((folder / name).exists() for name in _report_files(folder, plan))
        return intact and identity == plan.identity and int(shown) > done
    return False


def put_report(store: Store, folder: Path, plan: Plan, done: int, files: dict[str, str | bytes]) -> None:
    """Write a report's files. A file that is in use is reported once all the others have been written."""
    results = ResultsFolder(store.folder)
    names = list(files)
    in_use = []
    for name in sorted(set(_report_files(folder, None)) - set(files)):
        try:
            results.remove(folder / name)
        except FileInUse as error:
            in_use.append(str(error))
            names.append(name)  # It stays listed, so that the next report removes it.
    _replace_listed(results, folder, names)
    write_text(folder / _PROGRESS, f"{plan.identity} {done}\n")
    for name, content in files.items():
        try:
            results.write(folder / name, content)
        except FileInUse as error:
            in_use.append(str(error))
    if in_use:
        raise FileInUse("\n".join([*in_use, "The report's other files were written."]))


def _replace_listed(results: ResultsFolder, folder: Path, names: list[str]) -> None:
    """List the files of a new report, and remove those of the last one that it lacks."""
    for name in set(_report_files(folder, None)) - set(names):
        results.remove(folder / name)
    write_text(folder / _LISTING, "".join(f"{name}\n" for name in names))


def _report_files(folder: Path, plan: Plan | None) -> list[str]:
    """The names of the files that the last report wrote. Nothing else in the folder is ever touched."""
    try:
        names = (folder / _LISTING).read_text().split()
    except (OSError, ValueError):
        return _recognised(folder, plan) if plan else []
    return [
        name
        for name in names
        if name in _IN_FOLDERS or (Path(name).name == name and Path(name).suffix in _SUFFIXES)
    ]


def _recognised(folder: Path, plan: Plan) -> list[str]:
    """For a folder that was copied without its hidden files."""
    label = f"\\label{{tab:{slug(plan.name)}-".encode()
    tables = [path.name for path in folder.glob("*.tex") if label in path.read_bytes()]
    sheets = ["runs.csv", "summary.csv", "tuning.csv", "comparison.csv", "report.md"]
    return tables + [name for name in sheets if (folder / name).exists()]
