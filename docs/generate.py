"""Write the pages under docs/reference/, and the table in docs/methods.md, from the code's docstrings."""

import inspect
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from hashbench import baselines, evaluation, experiment, hashing
from hashbench.cli import topics
from hashbench.cli.main import main
from hashbench.cli.topics import Option, Topic
from hashbench.experiment.methods.registry import BUILT_IN, METHODS
from hashbench.report.words import joined

_NOTICE = "<!-- docs/generate.py writes this part. -->"
_END_NOTICE = "<!-- The generated part ends here. -->"


def commands() -> Iterator[str]:
    yield "# Commands"
    yield "Each section is what the command prints with `--help`."
    yield from _help_of(
        click.Context(main, info_name="hashbench", terminal_width=80, **main.context_settings)
    )


def _help_of(context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}"
    yield f"```text\n{context.get_help()}\n```"
    if isinstance(context.command, click.Group):
        for name, command in context.command.commands.items():
            yield from _help_of(click.Context(command, context, name))


def config() -> Iterator[str]:
    yield "# Config keys"
    yield "A config is a YAML file, in which only `datasets` and `methods` are required."
    yield (
        "- A single value can stand for a list, so `bits: 32` means `bits: [32]`.\n"
        "- Keys and names ignore letter case.\n"
        "- Paths are relative to the config. They may hold `~` and variables such as `$HOME`.\n"
        "- On the command line, `--set KEY=VALUE` changes a key. Join nested keys with dots, and pick an "
        "entry of a list by its name or by its number from 0, as in `--set methods.pm2h.alpha=2`.\n"
        "- An experiment can have at most 100,000 runs and 16 modalities, and a grid at most 10,000 sets of "
        "parameters. A config file can have at most 256,000 bytes."
    )
    for topic in topics.config_keys():
        yield from _topic(topic.name, topic)


def datasets() -> Iterator[str]:
    yield "# Data sets"
    yield "Each entry under `datasets` names one of these loaders, as in `{loader: wiki, queries: 0.25}`."
    yield from _topic("Options of every data set", topics.common_options())
    earlier: dict[Option, str] = {}
    for topic in topics.datasets():
        # Several loaders share the options for encoders, which are explained at the first of them.
        repeated = [option for option in topic.options if option in earlier]
        new = [option for option in topic.options if option not in earlier]
        yield from _topic(topic.name, Topic(topic.name, topic.text, new))
        if repeated:
            links = [f"[`{option.name}`](#{earlier[option]})" for option in repeated]
            yield f"It also has these options, which are explained above: {joined(links)}."
        earlier |= dict.fromkeys(new, topic.name)
    yield from _topic("The options of an array", topics.array_options())


def methods() -> Iterator[str]:
    yield "# Methods and their parameters"
    yield (
        "A config sets a parameter as in `{method: pm2h, alpha: 2}`. [The methods](../methods.md) says which "
        "method to try."
    )
    filling = topics.options_of(baselines.FilledMethod)
    introduction = "Each method that needs [missing views filled in](../methods.md#missing-views) has these."
    yield from _topic("Filling in", Topic("", introduction, filling))
    for topic in topics.methods():
        if topic.name in (*BUILT_IN, "quoted"):
            own = [option for option in topic.options if option not in filling]
            yield from _topic(topic.name, Topic(topic.name, topic.text, own, topic.ending))
            if own != topic.options:
                yield "It also has the parameters [`fill` and `fill_neighbours`](#filling-in)."


def metrics() -> Iterator[str]:
    yield "# Metrics and curves"
    yield (
        "In a config, write a number in place of K, R or T, as in `metrics: [map@50, precision@r2]`. "
        "[The protocol](../protocol.md#metrics) has the rules that the metrics share."
    )
    for topic in topics.metrics():
        yield from _topic(topic.name, topic)
    yield "## Curves"
    yield "\n".join(_option(Option(curve.name, "", curve.text)) for curve in topics.curves())


def python() -> Iterator[str]:
    yield "# Python"
    yield (
        "These names are hashbench's public interface, and any other name may change. "
        "[The guide](../guides/python.md) has an example."
    )
    yield "## The built-in methods"
    yield "Each class takes [its parameters](methods.md) as keywords. Write `lambda_` for `lambda`."
    for package in hashing, baselines:
        names = [f"`{name}`" for name, kind in vars(package).items() if kind in list(METHODS.values())]
        yield f"`{package.__name__}` has {joined(names)}."
    yield "## Training and scoring"
    yield from _python_names(experiment, "fit", "load", "Hasher")
    yield from _python_names(evaluation, "evaluate", "nearest", "Bits", "Codesets")
    yield "## Writing a method"
    yield from _python_names(hashing, "Method", "TorchMethod", "Model", "linear_model", "SeparateCodes")
    yield from _python_names(hashing, "Fused", "Pace", "Cost")
    yield from _python_names(baselines, "FilledMethod")


_PUBLIC_MEMBERS = {
    "Hasher": ["codes_for", "encode", "encode_images", "encode_texts", "save"],
    "Bits": ["packed"],
    "Method": [
        "fit",
        "adapt_preprocessing",
        "check_installed",
        "check_bits",
        "check_widths",
        "check_machine",
        "cost",
        "neighbours_needed",
    ],
    "TorchMethod": ["build_network", "outputs", "model_of"],
}


def _python_names(package: Any, *names: str) -> Iterator[str]:
    for name in names:
        thing = getattr(package, name)
        yield f"### {name}"
        yield f"```text\n{package.__name__}.{name}{_signature(thing)}\n```"
        yield topics.docstring(thing)
        for member_name in _PUBLIC_MEMBERS.get(name, []):
            member = getattr(thing, member_name)
            yield _option(Option(member_name + _signature(member), "", topics.docstring(member)))


def _signature(thing: Any) -> str:
    """Return a function's arguments without their types, as in "(queries, items, k=10)"."""
    if not inspect.isfunction(thing):
        return ""
    parameters = inspect.signature(thing).parameters.values()
    untyped = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return str(inspect.Signature([parameter for parameter in untyped if parameter.name != "self"]))


def _topic(heading: str, topic: Topic) -> Iterator[str]:
    yield f"## {heading}"
    yield topic.text
    if topic.options:
        yield "\n".join(_option(option) for option in topic.options)
    if topic.ending:
        yield topic.ending


def _option(option: Option) -> str:
    default = f" (default `{option.default}`)" if option.default else ""
    text = re.sub(r"\n(?=.)", "\n  ", option.text)
    return f"- **`{option.name}`**{default}. {text}"


def table_of_methods() -> Iterator[str]:
    groups = {"Unsupervised methods": False, "Supervised methods": True}
    for heading, is_supervised in groups.items():
        rows = ["| Name | Full name | What it does | Views filled in |", "|---|---|---|---|"]
        for name, kind in sorted(METHODS.items()):
            if bool(kind().supervised) != is_supervised:
                continue
            full_name, action, *_ = (" ".join(text.split()) for text in topics.docstring(kind).split("\n\n"))
            is_filled = "Yes" if issubclass(kind, baselines.FilledMethod) else "No"
            link = f"[`{name}`](reference/methods.md#{name})"
            rows.append(f"| {link} | {full_name.removesuffix('.')} | {action} | {is_filled} |")
        yield f"### {heading}"
        yield "\n".join(rows)
    neural = _titles(lambda method: "device" in type(method).model_fields)
    without_pairs = _titles(lambda method: not method.needs_pairs)
    many_modalities = _titles(lambda method: method.many_modalities)
    yield (
        f"- The neural methods are {neural}.\n"
        f"- {without_pairs} can train with no complete example.\n"
        f"- {many_modalities} take more than two modalities."
    )


def _titles(is_wanted: Callable[[hashing.Method], bool]) -> str:
    return joined([kind.title for _, kind in sorted(METHODS.items()) if is_wanted(kind())])


def write_pages(docs: Path) -> None:
    for page in commands, config, datasets, methods, metrics, python:
        text = "\n\n".join([_NOTICE, *page()])
        (docs / "reference" / f"{page.__name__}.md").write_text(f"{text}\n", "utf-8")
    path = docs / "methods.md"
    before, _, rest = path.read_text("utf-8").partition(_NOTICE)
    _, _, after = rest.partition(_END_NOTICE)
    path.write_text(before + "\n\n".join([_NOTICE, *table_of_methods(), _END_NOTICE]) + after, "utf-8")


if __name__ == "__main__":
    write_pages(Path(__file__).parent)
