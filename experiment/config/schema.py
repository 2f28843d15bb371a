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
    """The keys under `tuning` say how parameters are chosen."""

    bits: _Bits | None = 32
    """The code length at which the parameters are chosen. That choice serves every length. With `each`, every
    length is tuned separately."""
    rows: int = Field(3000, ge=50)
    """The size of the sample of training examples that tuning uses."""
    folds: int = Field(5, ge=2, le=20)
    """The number of folds in the cross-validation."""

    @field_validator("bits", mode="before")
    @classmethod
    def _read_each_as_none(cls, given: Any) -> Any:
        return None if str(given).lower() == "each" else given


class Slurm(Options):
    """The keys under `slurm` say what `hashbench run --slurm` asks a cluster for."""

    partition: _SingleLine | None = None
    """The partition that the jobs go to. By default, the cluster chooses."""
    cpu_partition: _SingleLine | None = None
    """A partition for the two jobs that need no GPU. One of them finds the neighbours, and the other writes
    the report. If you set this key, hashbench submits these two jobs without any of the GPU options that you
    give under `options` or `setup`. It also leaves out the `sbatch` options `constraint`, `prefer`,
    `nodelist`, `qos` and `reservation`. Do not then ask for GPUs with an environment variable such as
    `SBATCH_GRES`, because that request would apply to these two jobs as well."""
    account: _SingleLine | None = None
    """The account to charge."""
    time: str = "4:00:00"
    """The time limit of each task, as minutes, `H:MM:SS` or `D-H:MM:SS`."""
    memory: str | None = None
    """The memory of each task, with its unit, as in `4G`. `--dry-run` estimates what one worker needs."""
    cpus: int = Field(1, ge=1)
    """The number of CPUs for each task. hashbench submits the runs as a SLURM job array, and a task is one
    job of that array. A task with enough CPUs can do several runs at once, each in its own worker process.
    For example, with `cpus: 8` and `threads: 2`, a task does up to four runs at once."""
    array_size: int = Field(1000, ge=1)
    """The largest number of tasks. Several runs share a task if there are more runs than this, or than the
    cluster's `MaxArraySize`."""
    setup: Annotated[list[str], BeforeValidator(listed)] = Field([])
    """Shell lines that each job runs first, such as `module load python`."""
    options: dict[Annotated[str, Field(pattern=r"^[a-z][a-z_-]*$")], StrictBool | _SingleLine] = Field({})
    """Further options of `sbatch`, as in `{constraint: zen4, exclusive: true}`. If you give a `dependency`,
    hashbench's jobs wait for it, and still wait for each other as usual.

    A method with `device: cuda` needs a request for a GPU. The simplest is `gpus: 1`. The options
    `gpus-per-node`, `gpus-per-task` and `gpus-per-socket` count too, and so does `ntasks-per-gpu` together
    with `ntasks`. The options `gres` and `tres-per-task` count if they name `gpu`, `mps` or `shard`. The
    request may also be an `#SBATCH` line at the start of `setup`, or a variable such as `SBATCH_GRES`."""
    retries: int = Field(3, ge=0, le=100)
    """How many times the unfinished runs are submitted again, after tasks met their time limit, were
    pre-empted or lost their node. Retrying stops once a retry finishes no run. The nodes must be allowed to
    call `sbatch`."""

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
    """The data sets. Each is a name such as `mfeat`, or an entry with options, such as
    `{loader: mfeat, name: Small digits, train: 500}`."""
    methods: Many[dict[Any, Any]]
    """The methods. Each is a name such as `pm2h`, your own class as `./mine.py:MyHash`, or an entry with
    parameters, such as `{method: pm2h, alpha: 2}`. A list of values, as in `alpha: [2, 10]`, is a sweep: each
    value gets a row of its own.

    An entry may also have these keys:

    - `name` is what the tables call it. No two entries may have the same name.
    - `tune: true` tunes the method over its built-in grid, but keeps any parameter that the entry sets. You
      can give your own grid instead, as in `tune: {alpha: [2, 10], gamma: [0.1, 1]}`, and every combination
      is then tried. `tune: false` turns tuning off for this entry.
    - `tune: once` is for a sweep, whose rows would otherwise be tuned separately. The method is tuned only
      once, and all the rows use the result. They then differ only in the swept parameter.
    - `only` runs the entry at some settings only, as in `{bits: 32, pdr: 0}`.
    - `per_dataset` gives it other parameters, or another `tune`, on some data sets, as in
      `{wiki: {alpha: 2}}`. These values cannot be sweeps."""
    bits: Many[_Bits] = Field([32])
    """The code lengths, up to 4,096."""
    pdr: Many[_Share] = Field([0.0])
    """The partial data ratios. Each is the share of the complete training examples that lose a view."""
    seeds: Many[Annotated[int, Field(ge=0, lt=2**32)]] = Field(list(range(10)))
    """The random seeds. `seeds: 3` means the seeds 0, 1 and 2. Each seed repeats every run with another
    split."""
    missing: Many[Any] = Field(["even"])
    """Which view a partial example loses. Under `even`, each of two views is lost by half of the partial
    examples. With more views, each partial example keeps a random subset of them.

    You can also name one modality, as in `T`, or give shares, as in `{I: 0.3, T: 0.7}`. With three
    modalities, `{I+T: 0.5, S: 0.5}` makes half of the partial examples lose both I and T."""
    query_pdr: Many[_ShareOrSame] = Field([0.0])
    """The share of the joint queries, such as `I+T`, that lose a view. Such a query is hashed from the views
    that it has left. With `same`, this share equals each run's `pdr`."""
    database_pdr: Many[_ShareOrSame] = Field([0.0])
    """The share of the database's items that lose a view. If an item loses every view that the queries
    search, it is removed from the database, and the chance score is computed without it. With `same`, this
    share equals each run's `pdr`, and the views that were hidden for training stay hidden in the database.

    This key has no effect on the database `heldout`. In the database `unified`, it affects only the items
    that were not used for training."""
    label_noise: Many[_Share] = Field([0.0])
    """The share of the labelled training examples that get a wrong label, which is drawn evenly from the
    other classes. Where examples have several labels, they get the labels of another example."""
    pair_noise: Many[_Share] = Field([0.0])
    """The share of the complete training examples that are wrongly paired. Each of these examples gets the
    last modality of another one of them. With the modalities `I` and `T`, each such image gets a wrong
    text."""
    hidden_labels: Many[_Share] = Field([0.0])
    """The share of the labelled training examples whose labels no method sees."""
    query: Many[_Modalities] | None = None
    """The modalities that queries are hashed from, by name or by number from 1. `I+T` is a joint query, which
    uses both. By default, each modality is a query of its own."""
    database: Many[_Modalities] = Field(["heldout"])
    """What the queries search.

    - `heldout` is the test set, on which no method was trained.
    - `cross` is all the other examples, hashed from the modalities that the query does not use.
    - `unified` is the same examples as `cross`, but each training example keeps the code learned for it.
    - You can also name the modalities to search, as in `database: T` or `database: I+T`. The database then
      has the same examples as `cross`, but they are hashed from the modalities that you name."""
    relevance: Literal["labels", "pairs"] | None = None
    """What a query must find. With `labels`, it must find the items that share a label with it. With `pairs`,
    it must find its own partner. The default is `labels` for a data set that has any. An entry of `datasets`
    may state its own."""
    metrics: Many[str] | None = None
    """The metrics. The default is `[precision@100, map]`, or `[hit@1, hit@10, median_rank]` where each query
    must find its own partner. A default metric is left out if the database is too small for it."""
    curves: Annotated[list[Literal["pr", "topn", "radius"]], BeforeValidator(listed)] = Field([])
    """The curves to compute and draw: any of `pr`, `topn` and `radius`."""
    neighbours: Literal["auto", "exact", "approximate"] = "auto"
    """How the methods' nearest neighbours are found: `exact` or `approximate`. With `auto`, the search is
    exact for up to 300,000 training examples."""
    timing: bool = False
    """Runs usually share the work that they have in common. With `true`, each run does all its own work, so
    that the runs' times can be compared. A table or a figure of times turns this on."""
    section: bool = False
    """With `true`, hashbench also writes a paper's experimental section, in the folder `section`."""
    keep: Annotated[list[Literal["codes", "models"]], BeforeValidator(listed)] = Field(["codes"])
    """What is stored beside the scores: `codes`, `models`, both, or `[]`. An experiment on photographs keeps
    both by default."""
    threads: int = Field(1, ge=1, le=1024)
    """The number of threads that each run uses. This number can affect the last digits of a score, so the
    runs are done again if you change it."""
    tune: bool | None = None
    """With `true`, every method's parameters are tuned on the training set. With `false`, none is tuned. If
    the key is absent, each entry of `methods` decides."""
    tuning: Tuning = Tuning()
    """How tuning is done, as in `{folds: 3}`."""
    tables: Annotated[list[TableLayout], BeforeValidator(listed)] | None = None
    """The tables to write. By default, hashbench lays them out to suit the settings that vary."""
    figures: Annotated[list[FigureLayout], BeforeValidator(listed)] | None = None
    """The figures to draw. By default there is a figure for each numeric setting that has several values,
    such as `pdr: [0, 0.5]`. There is also one for each swept numeric parameter, and one for each of the
    `curves`."""
    rename: Renames = Field({})
    """Your own headings for the values of settings, as in `{dataset: {mirflickr25k: MIRFlickr}}`. Text
    between two `$` is mathematics. The CSV files keep the values themselves."""
    bibliography: str | None = None
    """The path of your BibTeX file. An entry of `methods` can name one of its papers with the key `cite`."""
    published: bool = False
    """With `true`, the report compares the scores with those in the PM2H paper, if the data is the
    paper's."""
    slurm: Slurm = Slurm()
    """What `hashbench run --slurm` asks a cluster for, as in `{partition: cpu, memory: 4G}`."""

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
