"""YAML as people mean it: 1e-3 is a number, 1:00:00 and 010 are not base 60 or 8, and keys are unique."""

import re
from functools import cache
from typing import Any, ClassVar

import yaml

from hashbench.core.errors import InputError

MOST_BYTES = 256_000
MOST_VALUES = 100_000
MOST_BRACKETS = 20
_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def fetch_flow_collection_start(self, token_class: Any) -> None:
        # The scanner revisits every open bracket at each token, so depth must be refused as it is read.
        if self.flow_level >= MOST_BRACKETS:
            raise InputError(f"it nests too deeply: over {MOST_BRACKETS} brackets are open. Flatten it.")
        super().fetch_flow_collection_start(token_class)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


for _kind, _pattern in {
    "null": r"~|null|",
    "bool": r"true|false",
    "int": r"[-+]?\d+(_\d+)*",
    "float": r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|\.inf)|\.nan",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"(?:{_pattern})$", re.I), None)
_Loader.add_constructor(_TAG + "int", lambda loader, node: int(node.value))


def _expanded_size(root: yaml.Node, is_config: bool) -> int:
    """The number of values, counted without expanding an alias. Refuses a repeated key on the way."""

    @cache
    def size(node: yaml.Node, case_counts: bool) -> int:
        if isinstance(node, yaml.SequenceNode):
            return 1 + sum(size(item, case_counts) for item in node.value)
        if not isinstance(node, yaml.MappingNode):
            return 1
        total, lines = 1, dict[str, int]()
        for key, value in node.value:
            name, line = key.value if isinstance(key, yaml.ScalarNode) else "", key.start_mark.line + 1
            name = name if case_counts else name.lower()
            if name and name in lines:
                raise InputError(f"'{name}' is given twice, on lines {lines[name]} and {line}. Remove one.")
            lines[name] = line
            # Below the top, the keys may be a method's parameters, and a method may have both k and K.
            total += size(key, True) + size(value, True)
        return total

    return size(root, not is_config)


def parse(content: bytes | str, is_config: bool = True) -> Any:
    """A whole config or one value of it, with all keys as text."""
    if len(content) > MOST_BYTES:
        raise InputError(f"it is larger than {MOST_BYTES:,} bytes, the limit for a config. Is it one?")
    try:
        loader = _Loader(content)
        if (root := loader.get_single_node()) is None:
            return None
        if _expanded_size(root, is_config) > MOST_VALUES:
            raise InputError(f"it holds over {MOST_VALUES:,} values once aliases are expanded. Use fewer.")
        return loader.construct_document(root)
    except InputError:
        raise
    except RecursionError:
        raise InputError("it nests too deeply, or an alias contains itself. Flatten it.") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"it is not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"broken YAML{line}: {error.problem}. Indent with spaces, put a space after each colon, close "
            "brackets, and quote text that holds any of : # & [ {."
        ) from None
    except (
        ValueError,
        LookupError,
        AttributeError,
        TypeError,
    ) as error:  # A tag on a value that does not suit it.
        raise InputError(f"broken YAML: {str(error)[:200]}. Correct the value.") from None
