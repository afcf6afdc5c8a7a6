"""Reading and writing YAML, within limits."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import Node

from sensor_sim.errors import InputError

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 20


class _TooLargeError(Exception):
    pass


class _LimitedComposer(Composer):
    """Counts levels and values as they are read, before any alias or merge is expanded."""

    def __init__(self, loader: YAML) -> None:
        super().__init__(loader)
        self._levels = self._values = 0
        self._values_in: dict[Node, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Node:
        if self._levels > MAX_DEPTH:
            raise _TooLargeError
        is_alias, values_before = self.parser.check_event(AliasEvent), self._values
        self._levels += 1
        node = super().compose_node(parent, index)
        self._levels -= 1
        if is_alias:
            self._values += self._values_in.get(node, MAX_VALUES)  # a collection that holds itself never ends
        else:
            self._values += 1
            self._values_in[node] = self._values - values_before
        if self._values > MAX_VALUES:
            raise _TooLargeError
        return node


def _fault(error: MarkedYAMLError) -> str:
    """What is wrong, with the lines that it is on."""
    lines = error.problem_mark.buffer.rstrip("\0").split("\n")
    numbers = sorted({mark.line for mark in (error.context_mark, error.problem_mark) if mark})
    notes = [
        f"line {number + 1}: {lines[number].rstrip()!r:.100}" for number in numbers if number < len(lines)
    ]
    # Pasted from a web page, it looks like a space and breaks a later line.
    pasted = [number for number, line in enumerate(lines) if "\N{NO-BREAK SPACE}" in line]
    notes += [f"line {number + 1} holds a no-break space; type a plain one" for number in pasted[:1]]
    return "\n  ".join([", ".join(filter(None, [error.context, error.problem])), *notes])


def parse_yaml(text: str | bytes, name: str) -> Any:
    """`name` is what messages call the text."""
    reader: Any = YAML(typ="safe", pure=True)
    reader.Composer = _LimitedComposer
    try:
        return reader.load(text)
    except _TooLargeError:
        raise InputError(
            f"{name} is too large: the limits are {MAX_VALUES:,} values, with aliases expanded, "
            f"and {MAX_DEPTH} levels."
        ) from None
    except MarkedYAMLError as error:
        raise InputError(f"{name} is not valid YAML: {_fault(error)}") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise InputError(f"{name} is not valid YAML: {error}") from None


def read_mapping(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is not a scenario: it is over the limit of {MAX_BYTES:,} bytes.")
    tree = parse_yaml(path.read_bytes(), str(path))
    if not isinstance(tree, dict):
        raise InputError(f"{path} must hold settings as `key: value`, such as `source: {{path: clip.mp4}}`.")
    return tree


def to_yaml(tree: dict[str, Any]) -> str:
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style = False
    writer.width = 4096
    writer.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    writer.dump(tree, text)
    return text.getvalue()
