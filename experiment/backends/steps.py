"""The steps that a worker process is sent, with their logs and their ways to fail."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hashbench.core.anonymous import anonymous_text
from hashbench.core.errors import Damaged, InputError, StorageError
from hashbench.core.files import cannot_write, write_text
from hashbench.experiment.executor import Executor
from hashbench.experiment.planning.recipes import Data, Recipe
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.storage.records import Failure, Fit, Scoring
from hashbench.experiment.storage.store import Store, read_json
from hashbench.experiment.storage.survey import unkept

_EXECUTOR = Executor()


@dataclass(frozen=True)
class FindNeighbours:
    """Fills the cache with one view's deep list. If this fails, the runs that need it report why."""

    data: Data
    split: Setting | None
    """Whose visible training rows the list is of. Without it, it is of all rows."""
    view: int
    threads: int = 1

    def __call__(self) -> None:
        try:
            dataset = _EXECUTOR.dataset(self.data)
            indexes = self.split.trial(dataset, "split").indexes if self.split else dataset.indexes
            indexes[self.view].deep_list(self.threads)
        except StorageError:
            raise
        except (InputError, MemoryError):
            pass

    def died(self, how: str) -> None:
        pass


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    store: Store

    def __call__(self) -> None:
        if self.is_stored():  # Another command has done it meanwhile.
            return
        with _logged(self.store.log(self.recipe.key)):
            try:
                _EXECUTOR.run(self.recipe, self.store)
            except StorageError:
                raise
            except (Exception, SystemExit) as error:
                with suppress(OSError):
                    traceback.print_exc()
                self._fail(
                    str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                )
            else:
                self.store.forget_failure(self.recipe.key)

    def died(self, how: str) -> None:
        _tidy(self.store.log(self.recipe.key))
        if not self.is_stored():
            self._fail(f"its worker {how}")

    def is_stored(self) -> bool:
        recipe, fit = self.recipe, self.store.find(Fit, self.recipe.key)
        if fit is None or unkept(self.store, recipe.keep, fit, recipe.names):
            return False
        path = self.store.scoring_path(
            recipe.key, fit.outcome, recipe.wanted.scoring_code, recipe.tasks, recipe.wanted.measures
        )
        with suppress(Damaged):
            return read_json(path, Scoring.model_validate) is not None
        return False

    def _fail(self, cause: str) -> None:
        cause = anonymous_text(cause[:2000].encode(errors="replace").decode())
        self.store.save(Failure(key=self.recipe.key, cause=cause))


@contextmanager
def _logged(path: Path) -> Iterator[None]:
    """Send all output, that of C libraries too, to a file that is kept only if it has content."""
    try:
        path.parent.mkdir(exist_ok=True)
        log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    except OSError as error:
        raise cannot_write(path, error) from error
    originals = {stream: os.dup(stream) for stream in (1, 2)}
    for stream in originals:
        os.dup2(log, stream)
    try:
        yield
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        for stream, original in originals.items():
            os.dup2(original, stream)
            os.close(original)
        os.close(log)
        _tidy(path)


def _tidy(log: Path) -> None:
    """Remove a log that is empty, and take the folders and the host's name out of any other."""
    with suppress(OSError, StorageError):
        if text := log.read_text("utf-8", "backslashreplace"):
            write_text(log, anonymous_text(text))
        else:
            log.unlink()
