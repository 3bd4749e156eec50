"""Reads YAML into dicts, lists and strings, and records the line of each key and item.

Every scalar stays the text that was typed, and the model that receives it decides its type. So
`NO` is Norway, and `model: 3.10` keeps its zero.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from driftmap_core.errors import ConfigError
from driftmap_core.files import read_bytes

MAX_MB = 1
MAX_DEPTH = 40
MAX_VALUES = 100_000  # counted with aliases expanded

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_][A-Za-z0-9_]*)\}")
_WITH_DEFAULT = re.compile(r"(?<!\$)\$\{([A-Za-z_][A-Za-z0-9_]*):?[-?]")
_UNBRACED = re.compile(r"(?:Bearer )?\$[A-Z][A-Z0-9]*_[A-Z0-9_]+")
_NO_BREAK = re.compile(rb"(?m)^ *(?:- ?)?(?:\w+:)?\xc2\xa0")  # as pasted from a web page
_NULLS = {"", "~", "null", "Null", "NULL"}


class Bare(str):
    """A scalar written without quotes, which a free-form field may take as a number or a flag."""

    def typed(self) -> Any:
        if self.lower() in ("true", "false"):
            return self.lower() == "true"
        if re.fullmatch(r"-?(0|[1-9][0-9]{0,99})", self):
            return int(self)
        if re.fullmatch(r"-?[0-9]{0,99}\.[0-9]+|-?[0-9]{1,99}(\.[0-9]+)?[eE][-+]?[0-9]{1,2}", self):
            return float(self)
        return str(self)


@dataclass(frozen=True)
class Unset:
    """A placeholder for a value that names an environment variable which this process lacks."""

    variable: str
    where: str


class Block(dict[str, Any]):
    """A mapping, with "file:line" for itself and for each key."""

    def __init__(self, where: str) -> None:
        super().__init__()
        self.where = where
        self.places: dict[str, str] = {}


class Items(list[Any]):
    """A sequence, with "file:line" for each item."""

    places: list[str]


def read_yaml(path: Path, *, environment: bool = False) -> Block:
    """The file's top mapping. With `environment`, `${NAME}` is replaced, and `$${NAME}` is not."""
    content = read_bytes(path, MAX_MB)
    try:
        root = YAML(typ="safe", pure=True).compose(content)
    except MarkedYAMLError as error:
        raise ConfigError(_syntax_error_message(path, error, content)) from None
    except YAMLError as error:
        line = content.count(b"\n", 0, getattr(error, "position", 0)) + 1
        raise ConfigError(f"{path}:{line}: is not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise ConfigError(f"{path}: is nested deeper than {MAX_DEPTH} levels") from None
    if root is None:
        raise ConfigError(f"{path}:1: the file is empty")
    data = _NodeConverter(path, environment).build(root, 0)
    if not isinstance(data, Block):
        raise ConfigError(f"{path}:{root.start_mark.line + 1}: expected lines of `key: value`")
    return data


def variable_values(path: Path) -> list[str]:
    """The values of the environment variables that a file names, since any may be a secret."""
    names = _VARIABLE.findall(read_bytes(path, MAX_MB).decode(errors="replace"))
    return [value for escaped, name in names if not escaped and (value := os.environ.get(name))]


def _syntax_error_message(path: Path, error: MarkedYAMLError, content: bytes) -> str:
    mark = error.problem_mark or error.context_mark
    message = f"{path}:{mark.line + 1}: not valid YAML: {error.problem}"
    if error.context and error.context_mark and error.context_mark.line != mark.line:
        message += f" ({error.context} on line {error.context_mark.line + 1})"
    if "\\t" in str(error.problem):
        return f"{message}; indent with spaces, not tabs"
    if match := _NO_BREAK.search(content):
        line = content.count(b"\n", 0, match.start()) + 1
        return f"{message}; line {line} has a no-break space where YAML needs a plain one"
    return f"{message}; check the indentation, and quote any value that holds : {{ }} # or *"


class _NodeConverter:
    def __init__(self, path: Path, environment: bool) -> None:
        self.path = path
        self.environment = environment
        self.values = 0

    def where(self, node: Node) -> str:
        return f"{self.path}:{node.start_mark.line + 1}"

    def build(self, node: Node, depth: int) -> Any:
        self.values += 1
        if depth > MAX_DEPTH:
            raise ConfigError(f"{self.where(node)}: is nested deeper than {MAX_DEPTH} levels")
        if self.values > MAX_VALUES:
            raise ConfigError(f"{self.where(node)}: holds more than {MAX_VALUES:,} values")
        if isinstance(node, ScalarNode):
            return self.scalar(node)
        if isinstance(node, MappingNode):
            return self.block(node, depth)
        items = Items(self.build(item, depth + 1) for item in node.value)
        items.places = [self.where(item) for item in node.value]
        return items

    def scalar(self, node: ScalarNode) -> str | Unset | None:
        text: str = node.value
        if not node.style and text in _NULLS:
            return None
        if self.environment:
            self.refuse_shell_forms(node)
            for escaped, name in _VARIABLE.findall(text):
                if not escaped and not os.environ.get(name):
                    return Unset(name, self.where(node))
            text = _VARIABLE.sub(lambda m: m[0][1:] if m[1] else os.environ[m[2]], text)
        return text if node.style else Bare(text)

    def refuse_shell_forms(self, node: ScalarNode) -> None:
        """Rejects `$NAME` and `${NAME:-default}`, which would otherwise be used as literal keys."""
        if _UNBRACED.fullmatch(node.value):
            raise ConfigError(f"{self.where(node)}: a variable needs braces, as in ${{NAME}}")
        if match := _WITH_DEFAULT.search(node.value):
            raise ConfigError(
                f"{self.where(node)}: a variable takes no default; write ${{{match[1]}}} and set it"
            )

    def block(self, node: MappingNode, depth: int) -> Block:
        block = Block(self.where(node))
        merged: list[Any] = []
        for key_node, value_node in node.value:
            key, where = key_node.value, self.where(key_node)
            if not isinstance(key_node, ScalarNode):
                raise ConfigError(f"{where}: a key must be plain text; put it in quotes")
            if key in block:
                raise ConfigError(f"{where}: `{key}` is repeated; it is at {block.places[key]} too")
            value = self.build(value_node, depth + 1)
            if key == "<<":
                merged += value if isinstance(value, Items) else [value]
            else:
                block[key], block.places[key] = value, where
        for base in merged:
            if not isinstance(base, Block):
                raise ConfigError(f"{block.where}: `<<` must name a mapping")
            for key in [key for key in base if key not in block]:
                block[key], block.places[key] = base[key], base.places[key]
        return block
