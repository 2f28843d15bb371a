"""`hashbench list`."""

import re
import shutil
import textwrap
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from typing import NamedTuple

from hashbench.cli import topics
from hashbench.cli.topics import Option, Topic
from hashbench.core.errors import InputError

_MAX_WIDTH = 100
_EXPLAINED_UNDER = {"digits": "mfeat", "heldout": "database", "cross": "database", "unified": "database"}


class _Group(NamedTuple):
    heading: str
    noun: str
    """What one member is called."""
    members: Callable[[], list[Topic]]


_GROUPS = {
    "methods": _Group("Methods", "method", topics.methods),
    "datasets": _Group("Data sets", "data set", topics.datasets),
    "metrics": _Group("Metrics", "metric", topics.metrics),
    "curves": _Group("Curves", "curve", topics.curves),
    "configs": _Group("Configs that come with hashbench", "config", topics.configs),
    "keys": _Group("Keys of a config", "key", topics.config_keys),
}
"""The groups of topics, by the word that `hashbench list` takes for each."""


def overview() -> str:
    """Return every name, in about one screen."""
    lines = []
    for group in _GROUPS.values():
        lines.append(f"{group.heading}:")
        lines.append(_filled(", ".join(topic.name for topic in group.members()), indent=2))
    advice = (
        "For one line on each method, run `hashbench list methods`. The same works for datasets, metrics, "
        "configs and keys. To read about one thing in full, give its name, as in `hashbench list pm2h`."
    )
    return "\n".join([*lines, "", _filled(advice)])


def explanation_of(name: str) -> str:
    """Explain everything that has this name. For example, `pdr` is both a config and a key."""
    wanted = _plain_name(name)
    sections = []
    if wanted in _GROUPS:
        sections.append(_group(_GROUPS[wanted]))
    for word, group in _GROUPS.items():
        for topic in group.members():
            if _plain_name(topic.name) == wanted:
                sections.append(_in_full(word, topic))
    if wanted == "arrays":
        sections.append(_topic("The options of an array", topics.array_options()))
    if not sections:
        sections = _options_named(wanted)
    if not sections:
        names = [topic.name for group in _GROUPS.values() for topic in group.members()]
        closest = get_close_matches(wanted, [*names, *_GROUPS], n=1)
        hint = f"Did you mean '{closest[0]}'? " if closest else ""
        raise InputError(f"nothing is called '{name}'. {hint}Run `hashbench list` to see all the names.")
    return "\n\n".join(sections)


def _plain_name(name: str) -> str:
    """Return one spelling for mAP@50 and map@K, and one for "Data sets" and "datasets"."""
    name = name.lower().replace(" ", "")
    name = _EXPLAINED_UNDER.get(name, name)
    name = re.sub(r"@r([\d.]+|r)$", "@r", name)
    return re.sub(r"@([\d.]+|k|t)$", "@", name)


def _group(group: _Group) -> str:
    found = group.members()
    name_width = max(len(topic.name) for topic in found)
    lines = [f"{group.heading}:"]
    for topic in found:
        first_sentence, _, _ = topic.summary.partition(". ")
        start = f"  {topic.name:<{name_width}}  "
        lines.append(_filled(f"{first_sentence.removesuffix('.')}.", len(start), first_indent=start))
    return "\n".join(lines)


def _in_full(word: str, topic: Topic) -> str:
    """`word` names the topic's group."""
    heading = f"The {_GROUPS[word].noun} {topic.name}"
    if word == "configs":
        return f"{heading}:\n\n{topic.source.strip()}"
    if word == "datasets":
        own_names = {option.name for option in topic.options}
        common = [option for option in topics.common_options().options if option.name not in own_names]
        topic = replace(topic, options=[*topic.options, *common])
    if topic.name == "file":
        topic = replace(topic, ending="`hashbench list arrays` has the options of a single file or variable.")
    return _topic(heading, topic)


def _topic(heading: str, topic: Topic) -> str:
    parts = [f"{heading}:", _paragraphs(topic.text)]
    if topic.options:
        parts.append("\n".join(_option(option) for option in topic.options))
    if topic.ending:
        parts.append(_paragraphs(topic.ending))
    return "\n\n".join(parts)


def _options_named(name: str) -> list[str]:
    """Explain an option or a parameter, once for each meaning that it has."""
    owners = {"every data set": topics.common_options(), "an array": topics.array_options()}
    for topic in [*topics.datasets(), *topics.config_keys(), *topics.methods()]:
        owners[topic.name] = topic
    owners_by_option: dict[Option, list[str]] = {}
    for owner, topic in owners.items():
        for option in topic.options:
            if option.name.lower() == name:
                owners_by_option.setdefault(option, []).append(owner)
    sections = []
    for option, names in owners_by_option.items():
        heading = _filled(f"An option of {', '.join(names)}:")
        sections.append(f"{heading}\n{_option(option)}")
    return sections


def _option(option: Option) -> str:
    default = f" (default: {option.default})" if option.default else ""
    return f"  {option.name}{default}\n{_paragraphs(option.text, indent=6)}".rstrip()


def _paragraphs(text: str, indent: int = 0) -> str:
    """Fit Markdown paragraphs and lists to the terminal."""
    paragraphs = []
    for paragraph in text.split("\n\n"):
        pieces = []
        for piece in re.split(r"\n(?=- )", paragraph):
            hanging = 2 if piece.startswith("- ") else 0
            pieces.append(_filled(piece, indent + hanging, first_indent=" " * indent))
        paragraphs.append("\n".join(pieces))
    return "\n\n".join(paragraphs)


def _filled(text: str, indent: int = 0, first_indent: str | None = None) -> str:
    return textwrap.fill(
        " ".join(text.split()),
        min(shutil.get_terminal_size().columns, _MAX_WIDTH),
        initial_indent=" " * indent if first_indent is None else first_indent,
        subsequent_indent=" " * indent,
        break_on_hyphens=False,
    )
