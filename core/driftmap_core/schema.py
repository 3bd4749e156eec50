"""Checking a YAML file against pydantic models, with errors that give file, line and cause."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PrivateAttr,
    Tag,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    create_model,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from driftmap_core.countries import countries, find_country
from driftmap_core.errors import ConfigError
from driftmap_core.yamlfile import Bare, Block, Items, Unset, read_yaml

T = TypeVar("T")
S = TypeVar("S", bound="Section")


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message: the nearest valid choice or, failing that, all of them."""
    by_fold = {choice.casefold(): choice for choice in choices}
    if close := difflib.get_close_matches(word.casefold(), by_fold, 1):
        return f"; did you mean `{by_fold[close[0]]}`?"
    return f"; choose from {', '.join(by_fold.values())}" if 0 < len(by_fold) <= 30 else ""


@dataclass
class _Source:
    """Where a section was written, which is left out when two sections are compared."""

    block: Block = field(default_factory=lambda: Block("config"), compare=False)
    unset: dict[str, Unset] = field(default_factory=dict, compare=False)
    folder: Path | None = field(default=None, compare=False)
    path: str = field(default="", compare=False)
    """Dotted, from the top of the file. Only an extensible section has one."""
    extra: dict[str, Any] = field(default_factory=dict)
    """An extensible section's other keys, with their values as typed."""


class Section(BaseModel):
    """A mapping in a user's file. Keys may come in any letter case; an unknown one is an error.

    A value that names an unset environment variable is an error only once it is read, so each
    process needs just the variables that it uses.
    """

    # `use_attribute_docstrings` would parse each section's source at every start.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    extensible: ClassVar[bool] = False
    """Whether other keys are kept, for a plug-in to check with `subsection` or `extension`."""
    _source: _Source = PrivateAttr(default_factory=_Source)

    @classmethod
    def shorthand(cls, value: Any) -> dict[str, Any]:
        """The keys that a lone value stands for, in a section that may be written as one."""
        raise ValueError(f"expected keys such as `{next(iter(cls.field_names()))}:` here")

    @classmethod
    def field_names(cls) -> dict[str, str]:
        """Each key as users write it, with the name of its field."""
        return {spec.alias or name: name for name, spec in cls.model_fields.items()}

    def check(self) -> None:
        """Rules that span several keys; raise `self.error(...)`."""

    def given(self, name: str) -> bool:
        """Whether the file sets this key, even to a variable that this process lacks."""
        return name in self.model_fields_set or name in self._source.extra

    @property
    def extra_keys(self) -> list[str]:
        return list(self._source.extra)

    def subsection(self, key: str, model: type[S]) -> S:
        """The section under one of the `extra_keys`, or its defaults. Raises `ConfigError`."""
        found: S = self.extension(_holder(key, model)).__dict__["section"]
        return found

    def extension(self, model: type[S]) -> S:
        """Those of the `extra_keys` that are fields of `model`. Raises `ConfigError`."""
        source = self._source
        block = Block(source.block.where)
        block.places = source.block.places
        block.update({key: v for key, v in source.extra.items() if key in model.field_names()})
        return _validated(model, block, source.folder, source.path)

    def require_known(self, others: Iterable[str]) -> None:
        """Raises `ConfigError` for an extra key that is not among `others`."""
        known = [*self.field_names(), *others]
        for key in self._source.extra:
            if key not in known:
                raise self.error(key, f"unknown key `{key}`{suggest(key, known)}")

    def require_variables(self, *keys: str) -> None:
        """Raises `ConfigError` if anything under these keys names a variable that is not set."""
        for key in keys:
            value = getattr(self, key)
            for each in value.values() if isinstance(value, dict) else [value]:
                if isinstance(each, Section):
                    each.require_variables(*type(each).model_fields)

    def locate(self, path: str) -> None:
        """Records the dotted path that errors in the extra keys name."""
        self._source.path = path

    def shown(self, name: str) -> Any:
        """The key's value, or `${NAME}` where this process lacks the variable."""
        unset = self._source.unset.get(name)
        return f"${{{unset.variable}}}" if unset else getattr(self, name)

    def error(self, key: str, message: str) -> ConfigError:
        """An error at this key's line."""
        block = self._source.block
        return ConfigError(f"{block.places.get(key, block.where)}: {message}")

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, data: Any, handler: Callable[[Any], Self], info: ValidationInfo) -> Self:
        if isinstance(data, cls):
            return data
        if not isinstance(data, dict):
            data = {} if data is None else cls.shorthand(data)
        source = _Source(_fold_keys(data, cls.field_names(), cls.extensible))
        source.folder = (info.context or {}).get("folder")
        values = {}
        for key, value in source.block.items():
            if (name := cls.field_names().get(key)) is None:
                source.extra[key] = value
            elif _holds_sections(cls.model_fields[name].annotation) and not isinstance(
                value, Unset
            ):
                if value is not None or not _is_collection(cls.model_fields[name].annotation):
                    values[key] = {} if value is None else value
            elif unset := _first_unset(value):
                source.unset[name] = values[key] = unset
            elif value is not None:
                values[key] = value
        section = handler(values)
        section._source = source
        for name in source.unset:
            del section.__dict__[name]
        section.check()
        return section

    @field_validator("*", mode="wrap")
    @classmethod
    def _unless_unset(cls, value: Any, handler: Callable[[Any], Any]) -> Any:
        return value if isinstance(value, Unset) else handler(value)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if not name.startswith("_") and (unset := self._source.unset.get(name)):
                raise ConfigError(_not_set(unset))
            return super().__getattr__(name)


@cache
def _holder(key: str, model: type[Section]) -> type[Section]:
    """A section whose only key holds a `model`."""
    section = model, Field({}, alias=key, validate_default=True)
    return create_model("Holder", __base__=Section, section=section)


def _not_set(unset: Unset) -> str:
    return f"{unset.where}: the environment variable {unset.variable} is not set, or is empty"


def _fold_keys(data: dict[str, Any], known: Iterable[str], extensible: bool) -> Block:
    folded = Block(getattr(data, "where", "config"))
    for typed, value in data.items():
        where = getattr(data, "places", {}).get(typed, folded.where)
        key = typed.strip().lower()
        if key not in known and not extensible:
            raise ConfigError(f"{where}: unknown key `{typed}`{suggest(key, known)}")
        if key in folded:
            raise ConfigError(f"{where}: `{typed}` is repeated; it is at {folded.places[key]} too")
        folded[key], folded.places[key] = value, where
    return folded


def _holds_sections(annotation: Any) -> bool:
    if isinstance(annotation, type) and not get_args(annotation):
        return issubclass(annotation, Section)
    return any(_holds_sections(argument) for argument in get_args(annotation))


def _is_collection(annotation: Any) -> bool:
    return getattr(annotation, "__origin__", None) in (list, dict)


def _first_unset(value: Any) -> Unset | None:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return next(filter(None, map(_first_unset, value)), None)
    return value if isinstance(value, Unset) else None


def load(model: type[S], path: Path, *, environment: bool = False) -> S:
    """Read and check a file. Raises `ConfigError`."""
    return _validated(model, read_yaml(path, environment=environment), path.absolute().parent)


def _validated(model: type[S], data: Block, folder: Path | None, path: str = "") -> S:
    try:
        return model.model_validate(data, context={"folder": folder} if folder else None)
    except ValidationError as error:
        messages = dict.fromkeys(_describe(data, problem, path) for problem in error.errors()[:10])
        raise ConfigError("\n".join(messages)) from None


def _describe(data: Block, problem: ErrorDetails, path: str) -> str:
    """pydantic's complaint at the line it concerns. It never repeats a value: it may be a key."""
    if isinstance(problem["input"], Unset):
        return _not_set(problem["input"])
    where, names = data.where, [path] if path else []
    node: Any = data
    for step in problem["loc"]:
        if isinstance(node, Items) and isinstance(step, int):
            where, node = node.places[step], node[step]
        elif isinstance(node, Block):
            typed = step if step in node else next((k for k in node if k.lower() == step), None)
            if typed is not None:
                where, node = node.places[str(typed)], node[str(typed)]
                names.append(str(typed))
    if problem["type"] == "missing":
        cause = f"`{problem['loc'][-1]}` is required"
    else:
        cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return f"{where}: {'.'.join(names)}: {cause}" if names else f"{where}: {cause}"


def country_code(text: str) -> str:
    if country := find_country(text):
        return country.code
    names = (country.name for country in countries().values())
    raise ValueError(f"`{text}` is not a country's code or English name{suggest(text, names)}")


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


def lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def listed(value: Any) -> Any:
    """Takes `a` or `a, b` where `[a, b]` is expected."""
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return value.typed() if isinstance(value, Bare) else value


def _each_country_once(value: Any, handler: Callable[[Any], dict[str, T]]) -> dict[str, T]:
    by_code = handler(value)
    if len(by_code) < len(value):
        codes = [country_code(key) for key in value]
        raise ValueError(f"{max(codes, key=codes.count)} is given twice")
    return by_code


CountryCode = Annotated[str, AfterValidator(country_code)]
ByCountry = Annotated[dict[CountryCode, T], WrapValidator(_each_country_once)]
OneOrByCountry = Annotated[
    Annotated[T, Tag("one")] | Annotated[ByCountry[T], Tag("by country")],
    Discriminator(lambda value: "by country" if isinstance(value, dict) else "one"),
]
FilePath = Annotated[Path, AfterValidator(_beside_file)]
AnyCase = Annotated[T, BeforeValidator(lowered)]
OneOrMore = Annotated[
    list[T], BeforeValidator(listed), AfterValidator(lambda v: [*dict.fromkeys(v)])
]
JsonObject = Annotated[dict[str, Any], BeforeValidator(_typed)]
