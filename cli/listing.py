"""`hashbench list`."""

import json
import textwrap
from collections.abc import Container, Iterator

from hashbench.core.errors import InputError
from hashbench.core.options import Options, explanation
from hashbench.data.loaders.catalog import LOADERS
from hashbench.data.loaders.loader import Loader
from hashbench.evaluation.curves import CURVES
from hashbench.evaluation.metrics import METRICS
from hashbench.experiment.config.reading import shipped
from hashbench.experiment.methods.registry import BUILT_IN, installed, method_class
from hashbench.hashing.method import OneAtATime
from hashbench.report.quoted import Quoted


def listing() -> Iterator[str]:
    yield "Methods, with their defaults and the grid of `tune: true`"
    for name in [*BUILT_IN, *installed()]:
        try:
            kind = method_class(name)
        except InputError as error:
            yield _entry(name, str(error))
            continue
        grid = [f"{key}={json.dumps(values, separators=(',', ':'))}" for key, values in kind.grid.items()]
        search = "tune, one at a time" if isinstance(kind.grid, OneAtATime) else "tune"
        yield _entry(name, _summary(kind), *_options(kind), f"{search}: {' '.join(grid)}" if grid else "")
    yield _entry("quoted", _summary(Quoted), *_options(Quoted))
    yield "\nData sets, with their options"
    yield _entry("(all)", *_options(Loader))
    for name, loader in LOADERS.items():
        yield _entry(name, _summary(loader), *_options(loader, without=Loader.model_fields))
    yield "\nMetrics, each the expected value over tied ranks"
    yield from (_entry(name, _summary(function)) for name, function in METRICS.items())
    yield "\nCurves"
    yield from (_entry(name, text) for name, text in CURVES.items())
    yield "\nShipped configs"
    for name, path in shipped().items():
        yield _entry(name, path.read_text("utf-8").splitlines()[0].lstrip("# "))


def _summary(thing: object) -> str:
    return (thing.__doc__ or "").strip().partition("\n")[0]


def _options(kind: type[Options], without: Container[str] = ()) -> Iterator[str]:
    """Each option with its default and its explanation."""
    for name, field in kind.model_fields.items():
        if name not in without:
            default = ""
            if not (field.is_required() or field.default_factory or field.default is None):
                default = "=" + json.dumps(field.default, default=str).replace('"', "")
            yield f"  {field.alias or name}{default}  {explanation(field)}"


def _entry(name: str, *paragraphs: str) -> str:
    wrapper = textwrap.TextWrapper(84, subsequent_indent="      ", break_on_hyphens=False)
    lines = [line for text in paragraphs for line in wrapper.wrap(text)]
    return f"  {name:<13} " + f"\n{'':16}".join(lines)
