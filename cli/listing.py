"""`hashbench list`."""

import json
import textwrap
from collections.abc import Iterator

from hashbench.core.errors import InputError
from hashbench.core.options import Options
from hashbench.data.loaders.catalog import LOADERS
from hashbench.evaluation.metrics import METRICS
from hashbench.experiment.config.reading import shipped
from hashbench.experiment.planning.registry import METHODS, installed, method_named


def listing() -> Iterator[str]:
    yield "Methods, with their defaults and the grid of `tune: true`"
    for name in [*METHODS, *installed()]:
        try:
            kind = method_named(name).kind
        except InputError as error:
            yield _entry(name, str(error))
            continue
        grid = [f"{key}={json.dumps(values, separators=(',', ':'))}" for key, values in kind.grid.items()]
        yield _entry(name, _summary(kind), _defaults(kind), f"tune: {' '.join(grid)}" if grid else "")
    yield "\nData sets, with their options"
    yield from (_entry(name, _summary(kind), _defaults(kind)) for name, kind in LOADERS.items())
    yield "\nMetrics, each the expected value over tied ranks"
    yield from (_entry(name, _summary(function)) for name, function in METRICS.items())
    yield "\nShipped configs"
    for name, path in shipped().items():
        yield _entry(name, path.read_text("utf-8").splitlines()[0].lstrip("# "))


def _summary(thing: object) -> str:
    return (thing.__doc__ or "").strip().partition("\n")[0]


def _defaults(kind: type[Options]) -> str:
    words = []
    for name, field in kind.model_fields.items():
        unset = field.is_required() or field.default_factory or field.default is None
        words.append(
            (field.alias or name)
            + ("" if unset else "=" + json.dumps(field.default, default=str).replace('"', ""))
        )
    return " ".join(words)


def _entry(name: str, *paragraphs: str) -> str:
    lines = [line for text in paragraphs for line in textwrap.wrap(text, 84, break_on_hyphens=False)]
    return f"  {name:<13} " + f"\n{'':16}".join(lines)
