"""The options of sbatch that ask for GPUs, and those that only make sense beside such a request."""

import os
import re
from collections.abc import Iterator

from hashbench.experiment.config.schema import Slurm

_GPU_COUNT = re.compile(r"G|gpus(-per-(node|socket|task))?")
"""These options take `[type:]count`."""
_RESOURCE_LIST = re.compile(r"gres|tres-per-(job|node|socket|task)")
"""These options take a list such as `gpu:a100:1,tmpfs:10G` or `cpu=4,gres/gpu=1`."""
_GPU_RESOURCE = re.compile(r"(gres[/:])?(gpu|mps|shard)([:=].*)?")
"""`mps` and `shard` are parts of a GPU."""
_GPU_DETAIL = re.compile(r"gres-flags|tres-bind|.*gpu.*")
_CHOICE_OF_NODES = re.compile(r"partition|constraint|prefer|nodelist|qos|reservation|[pCwq]")
_DIRECTIVE_OPTION = re.compile(r"""(?<!\S)(?:--([\w-]+)[= ]?|-([A-Za-z]) ?)["']?(?!-)([^\s"']*)""")


def asks_for_gpu(settings: Slurm) -> bool:
    """Return whether the runs will ask for a GPU, in any of the ways that sbatch takes."""
    options = dict(_given_options(settings))
    # From these two, sbatch works out the number of GPUs itself.
    if "ntasks-per-gpu" in options and "ntasks" in options:
        return True
    return any(_is_request(name, value) for name, value in options.items())


def for_cpu_partition(settings: Slurm) -> Slurm:
    """Return the settings of a job that goes to `cpu_partition`, without those that need the runs' nodes."""
    options = {}
    for key, value in settings.options.items():
        name = key.replace("_", "-")
        if _RESOURCE_LIST.fullmatch(name) and isinstance(value, str):
            others = [item for item in value.split(",") if not _GPU_RESOURCE.fullmatch(item.strip())]
            options[key] = ",".join(others) or False
        elif not _is_for_runs_alone(name):
            options[key] = value
    setup = [
        line
        for line in _setup_lines(settings)
        if not any(_is_for_runs_alone(name) or _is_request(name, value) for name, value in _directives(line))
    ]
    changes = {"partition": settings.cpu_partition, "options": options, "setup": setup}
    return settings.model_copy(update=changes)


def _given_options(settings: Slurm) -> Iterator[tuple[str, str]]:
    """Yield the options that sbatch will see. A later one overrides an earlier one of the same name."""
    for key, value in settings.options.items():
        if value is not False:
            yield key.replace("_", "-"), str(value)
    for line in _setup_lines(settings):
        if line.strip() and not line.lstrip().startswith("#"):
            break  # sbatch reads no directive after the first command.
        yield from _directives(line)
    for variable, value in os.environ.items():
        if variable.startswith("SBATCH_") and value:
            yield variable.removeprefix("SBATCH_").lower().replace("_", "-"), value


def _setup_lines(settings: Slurm) -> list[str]:
    return "\n".join(settings.setup).splitlines()


def _directives(line: str) -> list[tuple[str, str]]:
    """Return the options of a line such as `#SBATCH --gpus=1`. Any other line has none."""
    if not line.startswith("#SBATCH"):
        return []
    return [(long or short, value) for long, short, value in _DIRECTIVE_OPTION.findall(line)]


def _is_request(name: str, value: str) -> bool:
    items = [item.strip() for item in value.split(",")]
    if _RESOURCE_LIST.fullmatch(name):
        items = [item for item in items if _GPU_RESOURCE.fullmatch(item)]
    elif not _GPU_COUNT.fullmatch(name):
        return False
    counts = [re.split("[:=]", item)[-1] for item in items]
    return any(count != "0" for count in counts)


def _is_for_runs_alone(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_GPU_COUNT, _GPU_DETAIL, _CHOICE_OF_NODES))
