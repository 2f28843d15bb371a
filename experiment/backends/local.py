"""Running on this machine's worker processes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from hashbench.experiment.backends.schedule import bundles
from hashbench.experiment.backends.steps import FindNeighbours, Run
from hashbench.experiment.backends.workers import Errand, run_phases
from hashbench.experiment.planning.recipes import Recipe
from hashbench.experiment.storage.store import Store


def preparation(recipes: Sequence[Recipe]) -> list[FindNeighbours]:
    """The work that many runs need, and that is done once before them."""
    needed = {
        (
            recipe.data.summary.identity,
            recipe.setting if recipe.neighbour_lists == "split" else None,
        ): recipe.data
        for recipe in recipes
        if recipe.needs_neighbours and recipe.neighbour_lists != "none"
    }
    return [
        FindNeighbours(data, setting, view)
        for (_, setting), data in needed.items()
        for view in range(len(data.summary.features))
    ]


def run_here(
    prepare: Sequence[FindNeighbours],
    recipes: Sequence[Recipe],
    store: Store,
    workers: int,
    advance: Callable[[], None] = lambda: None,
    inform: Callable[[str], None] = lambda news: None,
) -> None:
    """`advance` is called after each run, and `inform` with the progress of a long step."""

    def heard(event: Errand | str) -> None:
        if isinstance(event, str):
            inform(event)
        elif isinstance(event, Run):
            advance()

    batches = [[Run(recipe, store) for recipe in bundle] for bundle in bundles(recipes)]
    threads = max((recipe.wanted.threads for recipe in recipes), default=1)
    # One view often takes far longer than the others, so each may use all the workers' cores.
    searches = [[replace(step, threads=workers)] for step in prepare]
    run_phases([searches, batches], workers, heard, threads)
