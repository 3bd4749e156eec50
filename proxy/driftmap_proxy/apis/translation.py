"""Checks a request against `translation.toml` before litellm gets it."""

import json
import tomllib
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Annotated, Any
from urllib.parse import quote

import jmespath
from pydantic import BaseModel, BeforeValidator, ConfigDict

from driftmap_core.providers.apis import Api
from driftmap_policies.errors import BodyError
from driftmap_policies.formats import Fields

MAX_QUOTED = 60  # characters of a client's field or value in an error
MAX_NAMED = 20  # unknown fields in a header
# litellm would run these itself: on a server that the tool names, or at OpenAI with our key.
_RUN_BY_LITELLM = ("mcp", "file_search")
_TOOL_TYPES = "[tools, input[].tools[]][].type"  # an input item can add tools too


class Rule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    path: str
    allow: list[Any] = []
    to: list[Api] = list(Api)
    hint: str | None = None

    def lost_values(self, fields: Fields) -> list[Any]:
        found = jmespath.search(self.path, fields)
        values = found if isinstance(found, list) else [found]
        return [value for value in values if value is not None and value not in self.allow]


class Translation(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    function: str
    fields: Annotated[frozenset[str], BeforeValidator(str.split)]
    refused: Annotated[frozenset[str], BeforeValidator(str.split)]
    defaults: dict[str, Any] = {}
    rules: list[Rule]

    def arguments(self, fields: Fields) -> dict[str, Any]:
        """The fields that litellm may get. Raises `BodyError` for any other that is set."""
        for kind in jmespath.search(_TOOL_TYPES, fields):
            if kind in _RUN_BY_LITELLM:
                raise untranslatable(f"A tool of type `{kind}`", "tools")
        given = {name: value for name, value in fields.items() if value is not None}
        for name, value in given.items():
            says_nothing = value in ([], {}, self.defaults.get(name))
            if name not in self.fields and name != "model" and not says_nothing:
                raise untranslatable(f"`{name[:MAX_QUOTED]}`", name[:MAX_QUOTED])
        return {name: value for name, value in given.items() if name in self.fields}

    def without_unknown(self, fields: Fields) -> tuple[dict[str, Any], list[str]]:
        """Leaves out what is neither passed on nor `refused`, and names that for a header."""
        known = {"model", *self.fields, *self.refused}
        unknown = (name for name in fields if name not in known and fields[name] is not None)
        names = [
            quote(n[:MAX_QUOTED], safe="", errors="replace") for n in islice(unknown, MAX_NAMED)
        ]
        kept = {
            name: value
            for name, value in fields.items()
            if name in known and (value or name not in self.refused)
        }
        return kept, names

    def ignored_hints(self, fields: Fields, target: Api) -> list[str]:
        """The hints that would not reach this API. Raises `BodyError` for any other loss."""
        hints = []
        for rule in self.rules:
            if target in rule.to and (lost := rule.lost_values(fields)):
                if not rule.hint:
                    raise _lost(rule, lost[0])
                hints.append(rule.hint)
        return hints


@cache
def translation_from(api: Api) -> Translation:
    table = tomllib.loads(files(__package__).joinpath("translation.toml").read_text("utf-8"))
    return Translation(**table[api])


def untranslatable(what: str, param: str | None = None) -> BodyError:
    return BodyError(f"{what} cannot be translated for the upstream of this route.", param)


def _lost(rule: Rule, value: Any) -> BodyError:
    """Names the value only where it is one of a few words, and so holds no text of a user's."""
    name, param = rule.path.removesuffix("[]"), rule.path.replace("[", ".").partition(".")[0]
    word = (value if isinstance(value, str) else json.dumps(value))[:MAX_QUOTED]
    return untranslatable(f"`{word}` in `{name}`" if rule.allow else f"`{name}`", param)
