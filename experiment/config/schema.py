"""The keys that a config may have, with their defaults and the checks of their values."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, field_validator

from hashbench.core.options import Many, Name, Options, explaining, listed
from hashbench.evaluation.curves import CURVES
from hashbench.evaluation.metrics import Metric
from hashbench.experiment.axes import SAME
from hashbench.experiment.config.layout import FigureLayout, Renames, TableLayout
from hashbench.experiment.config.reading import locate, read
from hashbench.hashing.fitting import MAX_BITS

MAX_RUNS = 100_000

_Bits = Annotated[int, Field(ge=1, le=MAX_BITS)]
_Modalities = Annotated[Name, AfterValidator(str.lower)]
_SingleLine = Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$")]
"""This text has no line break or other control character, so it is safe on one line of a script."""


def _check_share(given: float) -> float:
    if not 0 <= given <= 1:
        raise ValueError(f"{given:g} is outside 0..1. Give a share, as in 0.4 for 40%.")
    return round(abs(given), 9)  # Taking the absolute value turns -0.0 into 0.0.


def _check_share_or_same(given: Any) -> Any:
    if type(given) in (int, float):  # Unlike isinstance, this leaves out True and False.
        return _check_share(float(given))
    if str(given).lower() != SAME:
        raise ValueError(f"{given!r} is not a share. Write a number from 0 to 1, or `same` to follow `pdr`.")
    return SAME


_Share = Annotated[float, AfterValidator(_check_share)]
_ShareOrSame = Annotated[float | str, BeforeValidator(_check_share_or_same)]


class Tuning(Options):
    """The `tuning:` block of a config, which says how the search for parameters is run."""

    bits: _Bits | None = 32
    """The code length to tune at. With None, written `each`, every length is tuned separately."""
    rows: int = Field(3000, ge=50)
    folds: int = Field(5, ge=2, le=20)

    @field_validator("bits", mode="before")
    @classmethod
    def _read_each_as_none(cls, given: Any) -> Any:
        return None if str(given).lower() == "each" else given


class Slurm(Options):
    """The `slurm:` block of a config, which says what to request from a cluster."""

    partition: _SingleLine | None = None
    cpu_partition: _SingleLine | None = None
    """The jobs that find neighbours and write the report go here, and then ask for no GPU."""
    account: _SingleLine | None = None
    time: str = "4:00:00"
    memory: str | None = None
    cpus: int = Field(1, ge=1)
    array_size: int = Field(1000, ge=1)
    setup: Annotated[list[str], BeforeValidator(listed)] = Field([])
    options: dict[Annotated[str, Field(pattern=r"^[a-z][a-z_-]*$")], StrictBool | _SingleLine] = Field({})
    """These are further options of sbatch. `true` gives a flag with no value."""
    retries: int = Field(3, ge=0, le=100)
    """The runs that a time limit cut off are submitted again, at most this many times."""

    @field_validator("options")
    @classmethod
    def _refuse_array(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "array" in given:
            raise ValueError("hashbench makes the array itself. Remove `array`, and set `array_size`.")
        return given

    @field_validator("time")
    @classmethod
    def _check_time(cls, given: str) -> str:
        if re.fullmatch(r"\d+:\d+", given):
            raise ValueError(f"SLURM reads '{given}' as minutes and seconds. For hours, write {given}:00.")
        if not re.fullmatch(r"(\d+-)?\d+(:\d+){0,2}", given):
            raise ValueError(f"'{given}' is not a time. Write minutes, H:MM:SS or D-H:MM:SS.")
        return given

    @field_validator("memory")
    @classmethod
    def _check_memory(cls, given: str | None) -> str | None:
        if given is None:
            return None
        size = re.fullmatch(r"(\d+) ?([KMGT])I?B?", given.upper())
        if not size:
            raise ValueError(f"'{given}' is not a size. Write a whole number and its unit, as in 8G or 500M.")
        number, unit = size.groups()
        return number + unit


class Config(Options):
    """A whole config. The entries of `datasets` and `methods` are checked later, during planning."""

    datasets: Many[dict[str, Any]]
    methods: Many[dict[Any, Any]]
    bits: Many[_Bits] = Field([32])
    pdr: Many[_Share] = Field([0.0])
    seeds: Many[Annotated[int, Field(ge=0, lt=2**32)]] = Field(list(range(10)))
    missing: Many[Any] = Field(["even"])
    query_pdr: Many[_ShareOrSame] = Field([0.0])
    database_pdr: Many[_ShareOrSame] = Field([0.0])
    label_noise: Many[_Share] = Field([0.0])
    pair_noise: Many[_Share] = Field([0.0])
    hidden_labels: Many[_Share] = Field([0.0])
    query: Many[_Modalities] | None = None
    database: Many[_Modalities] = Field(["heldout"])
    relevance: Literal["labels", "pairs"] | None = None
    """This is the `relevance` of each data set that does not state its own."""
    metrics: Many[str] | None = None
    """The default depends on each data set's relevance."""
    curves: Annotated[list[Literal["pr", "topn", "radius"]], BeforeValidator(listed)] = Field([])
    neighbours: Literal["auto", "exact", "approximate"] = "auto"
    timing: bool = False
    section: bool = False
    keep: Annotated[list[Literal["codes", "models"]], BeforeValidator(listed)] = Field(["codes"])
    threads: int = Field(1, ge=1, le=1024)
    tune: bool | None = None
    tuning: Tuning = Tuning()
    tables: Annotated[list[TableLayout], BeforeValidator(listed)] | None = None
    figures: Annotated[list[FigureLayout], BeforeValidator(listed)] | None = None
    rename: Renames = Field({})
    bibliography: str | None = None
    published: bool = False
    slurm: Slurm = Slurm()

    @property
    def all_curves(self) -> list[str]:
        """Return the curves that the key `curves` names, and the curves that a figure draws."""
        wanted: set[str] = set(self.curves)
        for figure in self.figures or []:
            wanted.add(figure.kind)
        return [name for name in CURVES if name in wanted]

    @property
    def is_timed(self) -> bool:
        """Return whether runs are timed, which a table or a figure of times also asks for.

        Timed runs share no work, since their times could not otherwise be compared.
        """
        tables = self.tables or []
        figures = self.figures or []
        layouts = [*tables, *figures]
        return self.timing or any(layout.kind == "time" for layout in layouts)

    @field_validator("seeds", mode="before")
    @classmethod
    def _expand_seed_count(cls, given: Any) -> Any:
        """Turn a count into a list, so that `seeds: 3` means the seeds 0, 1 and 2."""
        if isinstance(given, list):
            return given
        is_whole_number = re.fullmatch(r"\d{1,9}(\.0)?", str(given))
        if not is_whole_number or not 1 <= float(given) <= MAX_RUNS:
            raise ValueError(
                f"{given!r} is not a count from 1 to {MAX_RUNS:,} or a list such as [0, 1]. Change it."
            )
        count = int(float(given))
        return list(range(count))

    @field_validator("bits", "pdr", "seeds", "label_noise", "pair_noise", "hidden_labels")
    @classmethod
    def _sort_without_repeats(cls, given: list[Any]) -> list[Any]:
        return sorted(set(given))

    @field_validator("metrics")
    @classmethod
    def _check_metrics(cls, given: list[str] | None) -> list[str] | None:
        return given and list(dict.fromkeys(str(Metric.parse(name)) for name in given))

    @field_validator("keep")
    @classmethod
    def _drop_repeats(cls, given: list[Any]) -> list[Any]:
        return list(dict.fromkeys(given))


def load_config(name: str, overrides: Sequence[str] = ()) -> tuple[str, Config]:
    """Find, read and check a config. Return the name of its file, without the suffix, and the config."""
    path = locate(name)
    raw = read(path, overrides)
    with explaining():
        config = Config.model_validate(raw)
    return path.stem, config
