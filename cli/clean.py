"""`hashbench clean`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hashbench.cli.messages import say
from hashbench.core import presence
from hashbench.core.cache import cached_files
from hashbench.core.errors import InputError
from hashbench.core.files import cache_folder, delete
from hashbench.experiment.running import slurm
from hashbench.experiment.storage.store import Store, open_experiment
from hashbench.experiment.storage.unused_files import unused_files
from hashbench.report.words import counted


def clean_results(folder: Path, is_confirmed: bool) -> None:
    """List, or delete, the stored runs that no plan in the folder uses."""
    open_experiment(folder)  # This refuses any other folder before a file is written to it.
    with presence.using(folder, "clean"):
        if presence.is_in_use(folder):
            raise InputError(f"another command is using {folder}. Wait until it has ended.")
        if slurm.may_be_queued(slurm.slurm_folder(Store(folder))):
            raise InputError(f"SLURM jobs for {folder} may still be queued. Wait for them, or cancel them.")
        unused = unused_files(folder)
        if not unused:
            say(
                f"Nothing to clean: every run in {folder} belongs to its present config, or to a config "
                "under earlier/."
            )
            return
        paths = [path for own in unused.values() for path in own]
        runs = sum(any(path.parent.name != "tuning" for path in own) for own in unused.values())
        say(f"Stored runs that no config in {folder} uses: {runs:,}. Their files are:")
        _list_or_delete(folder, paths, is_confirmed)
        if is_confirmed:
            for sign in presence.dead_signs(folder):
                sign.unlink(missing_ok=True)


def clean_cache(is_confirmed: bool) -> None:
    """List, or delete, hashbench's own files in the cache."""
    folder = cache_folder().resolve()
    finished, left = slurm.scripts_and_logs()
    paths = [*cached_files(), *finished]
    if paths:
        say(f"These files in {folder} can all be made again:")
        _list_or_delete(folder, paths, is_confirmed)
    else:
        say(f"Nothing to clean in {folder}.")
    if left:
        say(f"{len(left):,} files under slurm/ stay, since their jobs may still be queued.")


def _list_or_delete(top: Path, paths: Sequence[Path], is_confirmed: bool) -> None:
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for path in paths:
        first, *below = path.relative_to(top).parts
        place = f"{first}/" if below else f"{first.partition('-')[0]}-*"
        counts[place] += 1
        with suppress(OSError):
            sizes[place] += path.stat().st_size
    for place in sorted(counts):
        say(f"  {place:<14}{_amount(counts[place], sizes[place])}")
    total = _amount(len(paths), sizes.total())
    if not is_confirmed:
        say(f"Nothing was deleted. To delete {total}, add --yes.")
        return
    for path in paths:
        try:
            delete(path)
        except OSError as error:
            raise InputError(f"cannot delete {path}: {error.strerror}. Check its permissions.") from None
    say(f"Deleted {total}.")


def _amount(files: int, size: int) -> str:
    return f"{counted(files, 'file')} ({size / 1e6:,.1f} MB)"
