"""YAML 1.2, in which 1e-3 is a number, 1:00:00 and 010 are not base 60 or 8, and keys are unique."""

from functools import cache
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, SequenceNode
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from hashbench.core.errors import InputError

MOST_BYTES = 256_000
MOST_VALUES = 100_000
MOST_DEPTH = 20


def parse(content: bytes | str) -> Any:
    """A whole config, or one value of it."""
    if len(content) > MOST_BYTES:
        raise InputError(f"it is larger than {MOST_BYTES:,} bytes, the limit for a config. Is it one?")
    reader = YAML(typ="safe", pure=True)
    reader.max_depth = MOST_DEPTH
    try:
        if (root := reader.compose(content)) is not None and _expanded_size(root) > MOST_VALUES:
            raise InputError(f"it holds over {MOST_VALUES:,} values once aliases are expanded. Use fewer.")
        return root and reader.constructor.construct_document(root)
    except InputError:
        raise
    except (RecursionError, MaxDepthExceededError):
        raise InputError(
            f"it nests over {MOST_DEPTH} deep, or an alias contains itself. Flatten it."
        ) from None
    except ReaderError as error:
        raise InputError(f"it is not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = (
            "Indent with spaces, put a space after each colon, close brackets, and quote text that "
            "holds any of : # & [ {."
        )
        if isinstance(error, DuplicateKeyError):
            remedy = "It is given twice. Remove one."
        raise InputError(f"broken YAML{line}: {str(error.problem)[:200]}. {remedy}") from None
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        # A tag does not suit its value.
        raise InputError(f"broken YAML: {str(error)[:200]}. Correct the value.") from None


def _expanded_size(root: Node) -> int:
    """The number of values, counted without expanding an alias."""

    @cache
    def size(node: Node) -> int:
        if isinstance(node, MappingNode):
            return 1 + sum(size(key) + size(value) for key, value in node.value)
        return 1 + (sum(map(size, node.value)) if isinstance(node, SequenceNode) else 0)

    return size(root)
