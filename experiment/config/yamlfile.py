"""Reading and writing YAML by the rules of version 1.2, with limits on a config's size.

PyYAML follows version 1.1, which has surprises for someone who writes a config. There `1e-3` is text,
`010` is eight, `4:00` is 240, `no` is false, and a repeated key silently replaces the first. The classes
here change those rules.
"""

import re
from functools import cache
from typing import Any

import yaml
from yaml.constructor import ConstructorError
from yaml.reader import ReaderError

from hashbench.core.errors import InputError

MAX_BYTES = 256_000
MAX_VALUES = 100_000
MAX_DEPTH = 20
_MAX_PROBLEM_LENGTH = 200
"""An error from PyYAML may quote a long value, so a message repeats only this many characters of it."""

_BOOL_TAG = "tag:yaml.org,2002:bool"
_INT_TAG = "tag:yaml.org,2002:int"
_FLOAT_TAG = "tag:yaml.org,2002:float"
_STR_TAG = "tag:yaml.org,2002:str"
_MERGE_TAG = "tag:yaml.org,2002:merge"
_EQUALS_TAG = "tag:yaml.org,2002:value"

_BOOL = re.compile("true|True|TRUE|false|False|FALSE")
_INT = re.compile(
    r"""(?!_) [-+]? (
        [0-9_]+             # 10, 010 or 1_000
        | 0b[01_]+
        | 0o[0-7_]+
        | 0x[0-9a-fA-F_]+
    )""",
    re.VERBOSE,
)
_FLOAT = re.compile(
    r"""[-+]? (
        [0-9][0-9_]* \. [0-9_]* ([eE][-+]?[0-9]+)?  # 1.5 or 1.5e3
        | [0-9][0-9_]* [eE][-+]?[0-9]+              # 1e-3
        | \. [0-9_]+ ([eE][-+][0-9]+)?              # .5 or .5e+3
        | \. (inf|Inf|INF)
    )
    | \. (nan|NaN|NAN)""",
    re.VERBOSE,
)
_PATTERN_BY_TAG = {_BOOL_TAG: _BOOL, _INT_TAG: _INT, _FLOAT_TAG: _FLOAT}

_BLANKS = "\0 \t\r\n\x85\u2028\u2029"
"""These are the spaces and the line breaks. PyYAML marks the end of the text with a zero character."""
_ANCHOR_NAME = re.compile(rf"[^{_BLANKS},\[\]{{}}]+")
_WORD_IN_BRACKETS = re.compile(rf"(?:[^{_BLANKS},\[\]{{}}:]|:(?![{_BLANKS}]))+")
"""An unquoted word ends at a blank, a comma, a bracket, or a colon that has a blank after it."""


def parse(content: bytes | str) -> Any:
    """Return the value that some YAML stands for. The YAML may be a whole config or a single value."""
    if len(content) > MAX_BYTES:
        raise InputError(
            f"the file is larger than {MAX_BYTES:,} bytes, which is the limit for a config. Check that you "
            "named the right file."
        )
    try:
        return _load(content)
    except InputError:
        raise
    except RecursionError:
        raise _too_deep() from None
    except ReaderError as error:
        raise InputError(f"the config is not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        raise _broken_yaml(error) from None
    except (ValueError, OverflowError, LookupError, AttributeError, TypeError) as error:
        # PyYAML raises these when a value does not suit its type, as in `!!bool maybe`.
        problem = str(error)[:_MAX_PROBLEM_LENGTH]
        raise InputError(f"broken YAML: {problem}. Correct the value.") from None


def dump(value: Any) -> str:
    """Return YAML that `parse` reads back as the same value. Keys keep their order."""
    return yaml.dump(value, Dumper=_Dumper, default_flow_style=None, sort_keys=False, allow_unicode=True)


def _load(content: bytes | str) -> Any:
    loader = _Loader(content)
    root = loader.get_single_node()
    if root is None:
        return None
    if _count_values(root) > MAX_VALUES:
        raise InputError(
            f"the config holds over {MAX_VALUES:,} values once its YAML aliases are expanded. Use fewer "
            "values or fewer aliases."
        )
    return loader.construct_document(root)


def _count_values(root: yaml.Node) -> int:
    """Return how many values a document would hold if its aliases were expanded.

    A few lines of aliases can stand for billions of values, so each node is counted once and remembered.
    """

    @cache
    def count(node: yaml.Node) -> int:
        if isinstance(node, yaml.MappingNode):
            return 1 + sum(count(key) + count(value) for key, value in node.value)
        if isinstance(node, yaml.SequenceNode):
            return 1 + sum(count(item) for item in node.value)
        return 1

    return count(root)


def _too_deep() -> InputError:
    return InputError(
        f"the config nests over {MAX_DEPTH} levels deep, or a YAML alias contains itself. Use fewer levels, "
        "or remove that alias."
    )


def _broken_yaml(error: yaml.MarkedYAMLError) -> InputError:
    where = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
    problem = str(error.problem)[:_MAX_PROBLEM_LENGTH]
    if isinstance(error, _DuplicateKeyError):
        remedy = "The key is given twice. Remove one."
    else:
        remedy = (
            "Indent with spaces, put a space after each colon, close brackets, and quote text that "
            "holds any of : # & % @ * ! [ {."
        )
    return InputError(f"broken YAML{where}: {problem}. {remedy}")


class _DuplicateKeyError(ConstructorError):
    """A mapping has the same key twice."""


class _Resolver(yaml.resolver.Resolver):
    """This decides which type an unquoted value has. Reading and writing share it, so that they agree."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        is_unquoted = kind is yaml.ScalarNode and implicit[0]
        if is_unquoted:
            for tag, pattern in _PATTERN_BY_TAG.items():
                if pattern.fullmatch(value):
                    return tag
        old_tag = super().resolve(kind, value, implicit)
        # Whatever only YAML 1.1 takes for a number or a truth value is text.
        return _STR_TAG if old_tag in _PATTERN_BY_TAG else old_tag


class _SyntaxLoader(yaml.SafeLoader):
    """This accepts the syntax that YAML 1.2 allows and PyYAML refuses.

    Most of that syntax is inside brackets. PyYAML's `flow_level` is the number of brackets that are open.
    """

    def scan_to_next_token(self) -> None:
        """Skip spaces and comments. Inside brackets, skip tabs too."""
        super().scan_to_next_token()
        while self.flow_level and self.peek() == "\t":
            self.forward()
            super().scan_to_next_token()

    def check_value(self) -> bool:
        """Return whether the next character, a colon, ends a key. In `[:5]` it begins some text instead."""
        if self.peek(1) in _BLANKS:
            return True
        return self.flow_level > 0 and self.flow_level in self.possible_simple_keys

    def check_plain(self) -> bool:
        """Return whether unquoted text begins here. A colon that ends a key has been ruled out before."""
        return self.peek() == ":" or super().check_plain()

    def scan_plain(self) -> yaml.ScalarToken:
        """Read unquoted text. Inside brackets it may hold a question mark, as in `{caption: Why?}`."""
        if not self.flow_level:
            return super().scan_plain()
        start = self.get_mark()
        end = start
        pieces: list[str] = []
        spaces: list[str] = []
        while word := _WORD_IN_BRACKETS.match(self.buffer, self.pointer):
            pieces += [*spaces, word[0]]
            self.forward(len(word[0]))
            end = self.get_mark()
            self.allow_simple_key = False
            spaces = self.scan_plain_spaces(self.indent + 1, start) or []
            if not spaces or self.peek() == "#":
                break
        return yaml.ScalarToken("".join(pieces), plain=True, start_mark=start, end_mark=end)

    def scan_anchor(self, token_class: Any) -> Any:
        """Read an anchor or an alias. Its name may hold punctuation, as in `&pm2h.grid`."""
        name = _ANCHOR_NAME.match(self.buffer, self.pointer + 1)
        if not name:
            return super().scan_anchor(token_class)  # This raises PyYAML's own error.
        start = self.get_mark()
        self.forward(1 + len(name[0]))
        return token_class(name[0], start, self.get_mark())

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Read one value. An anchor may be defined again, and later aliases then mean the new value."""
        if not self.check_event(yaml.AliasEvent):
            self.anchors.pop(self.peek_event().anchor, None)
        return super().compose_node(parent, index)


class _Loader(_Resolver, _SyntaxLoader):
    """This reads YAML 1.2, and refuses deep nesting and repeated keys."""

    def __init__(self, content: bytes | str):
        super().__init__(content)
        self._depth = 0
        self._checked_mappings: set[yaml.Node] = set()

    def fetch_flow_collection_start(self, token_class: Any) -> None:
        # PyYAML looks far ahead, and revisits every open bracket at each step. Stopping here saves that time.
        if self.flow_level >= MAX_DEPTH:
            raise _too_deep()
        super().fetch_flow_collection_start(token_class)

    def compose_document(self) -> Any:
        if self.yaml_version == (1, 1):
            raise InputError(
                "the file asks for YAML 1.1, but a config is YAML 1.2. Remove the line `%YAML 1.1`, and "
                "write true or false in place of yes or no."
            )
        return super().compose_document()

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self._depth >= MAX_DEPTH and not self.check_event(yaml.AliasEvent):
            raise _too_deep()
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Copy in the keys that `<<` asks for. Those may repeat the mapping's own, so the check is first."""
        if node not in self._checked_mappings:
            self._checked_mappings.add(node)
            self._check_keys_are_unique(node)
        super().flatten_mapping(node)

    def _check_keys_are_unique(self, mapping: yaml.MappingNode) -> None:
        value_nodes: dict[object, yaml.Node] = {}
        for key_node, value_node in mapping.value:
            if not isinstance(key_node, yaml.ScalarNode):
                continue  # PyYAML itself refuses a list or a mapping as a key.
            # PyYAML cannot construct the keys `<<` and `=` by themselves, so their tags stand for them.
            is_symbol = key_node.tag in (_MERGE_TAG, _EQUALS_TAG)
            key = key_node.tag if is_symbol else self.construct_object(key_node)
            if key in value_nodes:
                problem = (
                    f'found duplicate key "{key_node.value}" with value "{_short_text(value_node)}" '
                    f'(original value: "{_short_text(value_nodes[key])}")'
                )
                raise _DuplicateKeyError(problem=problem, problem_mark=key_node.start_mark)
            value_nodes[key] = value_node


def _short_text(node: yaml.Node) -> str:
    """Return a single value as it was typed, and three dots for a list or a mapping."""
    return node.value if isinstance(node, yaml.ScalarNode) else "..."


def _construct_int(loader: _Loader, node: yaml.ScalarNode) -> int:
    digits = loader.construct_scalar(node).replace("_", "")
    if digits.lstrip("+-").startswith(("0b", "0o", "0x")):
        return int(digits, base=0)  # Python then takes the base from the prefix.
    return int(digits)


class _Dumper(_Resolver, yaml.SafeDumper):
    """This quotes any text that `_Loader` would take for another type, such as "1e-3" and "010"."""


def _represent_float(dumper: _Dumper, number: float) -> yaml.ScalarNode:
    """Write 1e-05 as Python does. PyYAML writes 1.0e-05, since YAML 1.1 needs the point."""
    if _FLOAT.fullmatch(repr(number)):
        return dumper.represent_scalar(_FLOAT_TAG, repr(number))
    return dumper.represent_float(number)


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    """Write text. A "next line" character would read back as a space, except inside double quotes."""
    style = '"' if "\x85" in text else None
    return dumper.represent_scalar(_STR_TAG, text, style)


_Loader.add_constructor(_INT_TAG, _construct_int)
_Dumper.add_representer(float, _represent_float)
_Dumper.add_representer(str, _represent_text)
