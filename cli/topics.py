"""The explanations in docstrings, gathered for `hashbench list` and for the manual's reference."""

import inspect
import json
from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic.fields import FieldInfo

from hashbench.core.errors import InputError
from hashbench.core.options import Options
from hashbench.data.files.formats.variables import Variable
from hashbench.data.loaders.catalog import LOADERS
from hashbench.data.loaders.loader import Loader
from hashbench.evaluation.curves import CURVES
from hashbench.evaluation.metrics import METRICS
from hashbench.experiment.config.layout import FigureLayout, Shown, TableLayout
from hashbench.experiment.config.reading import shipped
from hashbench.experiment.config.schema import Config, Slurm, Tuning
from hashbench.experiment.methods.registry import BUILT_IN, installed, method_class
from hashbench.hashing.method import OneAtATime
from hashbench.report.quoted import Quoted


@dataclass(frozen=True)
class Option:
    name: str
    default: str
    """The default as a config writes it. It is empty if there is none, or if the text explains it."""
    text: str


@dataclass(frozen=True)
class Topic:
    name: str
    text: str
    """Paragraphs and lists in Markdown. The first paragraph is a summary."""
    options: list[Option] = field(default_factory=list)
    ending: str = ""
    """A paragraph that follows the options."""
    source: str = ""
    """The whole file, if the topic is a config."""

    @property
    def summary(self) -> str:
        first_paragraph, _, _ = self.text.partition("\n\n")
        return " ".join(first_paragraph.split())


def methods() -> list[Topic]:
    topics = []
    for name in [*sorted(BUILT_IN), *installed()]:
        try:
            kind = method_class(name)
        except InputError as error:
            topics.append(Topic(name, f"It cannot be loaded: {error}"))
        else:
            topics.append(Topic(name, docstring(kind), options_of(kind), _about_tuning(kind.grid)))
    return [*topics, Topic("quoted", docstring(Quoted), options_of(Quoted, without=Shown.model_fields))]


def datasets() -> list[Topic]:
    """Each has only the options that it adds or changes. `common_options` has the others."""
    common = common_options().options
    topics = []
    for name, loader in LOADERS.items():
        own = [option for option in options_of(loader) if option not in common]
        topics.append(Topic(name, docstring(loader), own))
    return topics


def common_options() -> Topic:
    name = Option("name", "", "What the tables and the CSV files call the data set.")
    return Topic(
        "options", "Every entry under `datasets` can have these options.", [name, *options_of(Loader)]
    )


def array_options() -> Topic:
    return Topic("arrays", docstring(Variable), options_of(Variable))


def metrics() -> list[Topic]:
    return [Topic(name, docstring(function)) for name, function in METRICS.items()]


def curves() -> list[Topic]:
    return [Topic(name, text) for name, text in CURVES.items()]


def configs() -> list[Topic]:
    """A shipped config's first line is a comment that sums it up."""
    topics = []
    for name, path in shipped().items():
        source = path.read_text("utf-8")
        topics.append(Topic(name, source.splitlines()[0].lstrip("# "), source=source))
    return topics


def config_keys() -> list[Topic]:
    """Return the keys of a config. A key that holds further keys has those as its options."""
    inner_keys: dict[str, type[Options]] = {
        "methods": Shown,
        "tuning": Tuning,
        "tables": TableLayout,
        "figures": FigureLayout,
        "slurm": Slurm,
    }
    topics = []
    for key in options_of(Config):
        topic = Topic(key.name, key.text)
        if key.default:
            topic = replace(topic, ending=f"The default is `{key.default}`.")
        if key.name in inner_keys:
            topic = replace(topic, options=options_of(inner_keys[key.name]))
        topics.append(topic)
    extends = (
        "Another config, whose keys this one takes over. The keys of this config replace those of the other, "
        "except that `slurm` and `tuning` are merged."
    )
    return [*topics, Topic("extends", extends)]


def docstring(thing: object) -> str:
    """Return a function's or a class's own docstring. A method's `__doc__` would add its parameters."""
    text = vars(thing).get("__doc__") if isinstance(thing, type) else thing.__doc__
    return inspect.cleandoc(text or "")


def options_of(kind: type[Options], without: Container[str] = ()) -> list[Option]:
    options = []
    for name, info in kind.model_fields.items():
        if name not in without:
            options.append(Option(info.alias or name, _default(info), info.description or ""))
    return options


def _default(info: FieldInfo) -> str:
    if info.is_required() or info.default_factory or isinstance(info.default, Options):
        return ""
    if info.default is None or info.default in ([], {}):
        return ""
    return _as_in_config(info.default)


def _as_in_config(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_in_config, value))}]"
    if isinstance(value, float):
        return f"{value:g}"
    return json.dumps(value, default=str).replace('"', "")


def _about_tuning(grid: dict[str, list[Any]]) -> str:
    if not grid:
        return ""
    how = (
        "varies one parameter at a time, over"
        if isinstance(grid, OneAtATime)
        else "tries every combination of"
    )
    lines = [f"With `tune: true`, hashbench {how} these values:", ""]
    lines += [f"- `{name}: {_as_in_config(values)}`" for name, values in grid.items()]
    if any(None in values for values in grid.values()):
        lines += ["", "The value `null` stands for the parameter's default."]
    return "\n".join(lines)
