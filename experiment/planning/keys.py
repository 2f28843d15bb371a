"""The keys of fits and of tuning's searches. A key names the stored files, so equal keys share their work.

A key covers all that can change a fit's codes. It is three digests, joined by hyphens: of the settings, of
the data and of the source. The tasks and metrics that a fit is scored on are no part of its key, except for
the tasks by which tuning chooses its parameters.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from hashbench.core.digests import digest
from hashbench.core.files import slug
from hashbench.core.sourcecode import source_digest
from hashbench.data.files.formats.sources import Source
from hashbench.data.missingness import NOTHING_HIDDEN
from hashbench.experiment.axes import FIT_AXES, Coordinates, spelled
from hashbench.experiment.methods.registry import method_digest
from hashbench.experiment.planning.variant import Variant
from hashbench.experiment.protocol import tuning
from hashbench.experiment.protocol.external import External
from hashbench.experiment.protocol.tasks import HELDOUT, Task
from hashbench.experiment.protocol.trial import Setting
from hashbench.experiment.storage.plans import Plan

KEY_PARTS = ("settings", "data", "code")
"""What messages call the three parts of a key."""


def fit_key(plan: Plan, variant: Variant, setting: Setting, at: Coordinates) -> str:
    """Return the key of a variant's fit at these coordinates."""
    search = search_of(plan, variant, setting, at)
    details = {
        "bits": None if variant.is_unhashed else at["bits"],
        "search": search.key.split("-")[0] if search else None,
        "after_tuning": variant.swept if variant.after_tuning else {},
    }
    return _key(plan, variant, setting, at, details)


def search_of(plan: Plan, variant: Variant, setting: Setting, at: Coordinates) -> tuning.Search | None:
    """Return the search that chooses a tuned variant's parameters. Fits of several lengths may share it."""
    if not variant.grid:
        return None
    data = plan.data[at["dataset"]]
    tasks = [task for _, task in data.tasks(at)]
    search = tuning.Search(
        key="",
        grid=variant.grid,
        bits=0 if variant.is_unhashed else plan.tuning.bits or at["bits"],
        rows=plan.tuning.rows,
        folds=plan.tuning.folds,
        tasks=_validated_tasks(tasks, variant.method.separate_codes),
        one_at_a_time=variant.one_at_a_time,
        full_size=variant.method.tunes_at_full_size and data.rows_in(at["train"]) > plan.tuning.rows,
    )
    details = asdict(search) | {"grid": variant.grid_values}
    return replace(search, key=_key(plan, variant, setting, at, details))


def _key(plan: Plan, variant: Variant, setting: Setting, at: Coordinates, details: dict[str, Any]) -> str:
    if isinstance(variant.method, External):
        parameters: Any = external_file(variant.method, at, setting.seed).content_digest()
    else:
        parameters = variant.fixed_values
    settings = digest([parameters, asdict(setting), plan.threads, plan.timing, details])
    data = plan.data[at["dataset"]].identity
    return f"{settings[:20]}-{data[:12]}-{source_part(variant)}"


def source_part(variant: Variant) -> str:
    """Return the last part of a variant's keys, from the source as this process finds it."""
    source = method_digest(variant.reference)
    if variant.grid:
        source = digest([source, source_digest(tuning.__name__)])
    return source[:12]


def external_file(method: External, at: Coordinates, seed: int) -> Source:
    """Return the file that holds one run's external codes."""
    words = {axis: spelled(at[axis]) for axis in FIT_AXES}
    return method.source({"dataset": slug(at["dataset"]), "seed": str(seed)} | words)


def _validated_tasks(tasks: Sequence[Task], separate: bool) -> list[Task]:
    """Tuning scores the config's queries on its first database. It hides nothing more from either."""
    tasks = [replace(task, query_hiding=NOTHING_HIDDEN, database_hiding=NOTHING_HIDDEN) for task in tasks]
    unhidden = [task for task in tasks if task.items(separate)]
    if not unhidden:
        unhidden = [replace(task, database=HELDOUT) for task in tasks]
    return sorted({task for task in unhidden if task.database == unhidden[0].database})
