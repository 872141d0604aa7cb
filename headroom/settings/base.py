"""The base class and the value types of all settings. They take a value as people type it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    model_serializer,
    model_validator,
)
from pydantic_core import PydanticCustomError, core_schema

from headroom.io.errors import InputError

T = TypeVar("T")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,' ]\d{3})+(?:\.\d+)?")
_DECIMAL = re.compile(r"([+-]?\d{0,18}[.,]?\d{1,18}(?:e[+-]?\d\d?)?) ?(%?)")
# In an error's path, pydantic also names the member of a union that it tried.
_UNION_MEMBER = re.compile(r"str|int|float|bool|constrained-\w+|[\w-]+\[.*\]")


def did_you_mean(word: object, valid: list[str]) -> str:
    guesses = get_close_matches(str(word).lower(), valid, 1, 0.5)
    return f"Did you mean `{guesses[0]}`? " if guesses else ""


def nearest(word: object, valid: list[str]) -> str:
    """The fix for a word that is not among the valid ones."""
    return f"{did_you_mean(word, valid)}Valid here: {', '.join(valid)}"


def spelt(word: Any, valid: Iterable[Any]) -> Any:
    """The valid word that differs from this one only in case, hyphens or spaces; else the word."""

    def plain(text: Any) -> str:
        return re.sub(r"[\s-]+", "_", str(text).strip().lower())

    alike = [choice for choice in valid if plain(choice) == plain(word)]
    return alike[0] if len(alike) == 1 else word


def mistake(problem: str, fix: str) -> PydanticCustomError:
    """For a validator to raise. `Settings.parse` adds the file and the key."""
    return PydanticCustomError("mistake", "{problem}. {fix}", {"problem": problem, "fix": fix})


def refuse_repeats(names: Iterable[str], what: str, location: str | None = None) -> None:
    """A validator leaves out `location`."""
    for name, count in Counter(names).items():
        if count > 1:
            words = f"two {what} are called {name}", "Rename one of them"
            raise InputError(location, *words) if location else mistake(*words)


def _number(is_share: bool = False) -> WrapValidator:
    """Also takes `0,25`, and for a share `25 %`. A whole number stays an int."""

    def check(value: Any, validate: Callable[[Any], Any]) -> Any:
        text = str(value).strip().lower()
        if isinstance(value, str) and _GROUPED.fullmatch(text):
            fix = "Write it with a decimal point, or digits alone"
            raise mistake(f"{value} may have decimals or thousands", fix)
        if re.fullmatch(r"[+-]?\d{1,18}", text):
            value = int(text)
        elif (match := _DECIMAL.fullmatch(text)) and (is_share or not match[2]):
            value = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
        elif not isinstance(value, float):
            raise mistake(f"`{value}` is not a number", "Write it in digits, without a unit")
        checked = validate(value)
        return value if isinstance(value, int) else checked

    return WrapValidator(check)


@dataclass(frozen=True)
class OneOf:
    """Marks a choice, in any letter case: among a Literal's values, or those of `choices()`."""

    choices: Callable[[], Iterable[str]] | None = None

    def __get_pydantic_core_schema__(self, source: Any, _: Any) -> core_schema.CoreSchema:
        valid = list(self.choices() if self.choices else get_args(source))

        def check(value: Any) -> Any:
            if (choice := spelt(value, valid)) not in valid:
                raise mistake(f"`{value}` is not a choice", nearest(value, list(map(str, valid))))
            return choice

        return core_schema.no_info_before_validator_function(
            check, core_schema.literal_schema(valid)
        )


class _OneOrMore:
    """Marks a list for which a single item may stand."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_before_validator_function(
            lambda value: value if isinstance(value, list) else [value], handler(source)
        )

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        array = handler(schema)
        return {"anyOf": [array, array["items"]]}


def _distinct(values: list[T], validate: Callable[[Any], list[T]]) -> list[T]:
    values = validate(values)
    if not values or len(set(values)) < len(values):
        raise mistake("is empty, or has a value twice", "List each value once")
    return values


Choice = Annotated[T, OneOf()]
Many = Annotated[list[T], _OneOrMore()]
AtLeastOne = Annotated[list[T], Field(min_length=1), _OneOrMore()]
Distinct = Annotated[list[T], _OneOrMore(), WrapValidator(_distinct)]
Text = Annotated[str, Field(min_length=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
Value = str | StrictInt | StrictFloat
Filter = dict[str, Value | list[Any]]
Share = Annotated[float, Field(ge=0, le=1), _number(is_share=True)]
PositiveShare = Annotated[float, Field(gt=0, le=1), _number(is_share=True)]
Amount = Annotated[float, Field(ge=0), _number()]
Positive = Annotated[float, Field(gt=0), _number()]
Factor = Annotated[float, Field(ge=1), _number()]
Whole = Annotated[int, Field(ge=0), _number()]
Count = Annotated[int, Field(ge=1), _number()]
Days = Annotated[int, Field(ge=1, le=3650), _number()]
AtLeastTwo = Annotated[int, Field(ge=2), _number()]
AtLeastTen = Annotated[int, Field(ge=10), _number()]


def inherited(default: Any) -> Any:
    """A field that is no key, but is handed down from the data set."""
    return Field(default, json_schema_extra={"inherited": True})


class Settings(BaseModel):
    """A mapping of the config.

    The reference page has a part for each class with a `title`, which opens with its docstring.
    The docstring under a field describes that key.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def keys_of_config(cls) -> list[str]:
        return [key for key, field in cls.model_fields.items() if not field.json_schema_extra]

    @model_validator(mode="before")
    @classmethod
    def _our_keys(cls, given: Any, info: ValidationInfo) -> Any:
        """A file's keys in our spelling. An empty key stands for the default list or mapping."""
        if not info.context or not isinstance(given, dict):
            return given
        valid, ours = cls.keys_of_config(), {}
        for written, value in given.items():
            if (key := spelt(written, valid)) in ours:
                raise mistake(f"`{key}` is set twice", "Keep one of them")
            if key.isdigit():
                fix = "Write numbers with a decimal point and no commas"
                raise mistake(f"the comma before {key} ends the value", fix)
            if key not in valid:
                raise mistake(f"`{key}` is not a setting", nearest(key, valid))
            default = cls.model_fields[key].default
            is_collection = isinstance(default, list | dict | Settings)
            if value is None and default is None:
                raise mistake(f"`{key}` has no value", "Give it one, or remove the line")
            ours[key] = default if value is None and is_collection else value
        return ours

    @model_serializer(mode="wrap")
    def _without_unset(self, dump: Callable[[Any], Any]) -> Any:
        fields = type(self).model_fields
        return {
            key: value
            for key, value in dump(self).items()
            if value or not (value is fields[key].default is None or fields[key].json_schema_extra)
        }

    @classmethod
    def parse(cls, given: Any, location: str) -> Self:
        """The checked settings with their defaults. `location` names the file in messages."""
        try:
            return cls.model_validate(as_json(given, location), context={"location": location})
        except ValidationError as failure:
            # Of a union's errors, the one from the member with the right type says the most.
            error = min(failure.errors(), key=lambda error: error["type"].endswith("_type"))
            raise _worded(error, location) from None

    def replace(self, **changes: Any) -> Self:
        """A copy with other values, which are not checked."""
        return self.model_copy(update=changes)

    def with_only(self, *keys: str) -> Self:
        """A copy with just these keys, such as `waste` or `diagnosis.seed`. Reading another fails.

        A rule gets such a copy, so that a change to any other setting does not rerun it.
        """
        copy = self.model_copy()
        for name, value in self:
            inner = [key.partition(".")[2] for key in keys if key.startswith(f"{name}.")]
            if inner:
                vars(copy)[name] = value.with_only(*inner)
            elif name not in keys:
                del vars(copy)[name]
        return copy


def as_json(given: Any, location: str) -> Any:
    """The settings with YAML's dates, and keys that are numbers, as text."""
    try:
        return json.loads(json.dumps(given, default=str))
    except (TypeError, ValueError, RecursionError) as error:
        fix = "Put keys that look like dates in quotes, and let no alias hold itself"
        raise InputError(location, f"is not plain settings ({error})", fix) from None


def _worded(error: Any, location: str) -> InputError:
    steps = [step for step in error["loc"] if not _UNION_MEMBER.fullmatch(str(step))]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    location += f", at {path.removeprefix('.')}" if path else ""
    value, kind, fix = (
        error["input"],
        error["type"],
        "docs/config.md describes every setting",
    )
    if kind == "mistake":
        return InputError(location, **error["ctx"])
    if value is None or kind == "missing":
        return InputError(
            location, "has no value", "Give it one" if value else "Give it one, or remove the line"
        )
    if kind == "string_type" and not isinstance(value, list | dict):
        return InputError(location, f"YAML reads it as {value}", "Put it in quotes")
    if kind == "model_type":
        return InputError(location, f"{value!r} should be keys with values", fix)
    return InputError(
        location, re.sub(r"^(Input|String|List)", lambda _: repr(value), error["msg"]), fix
    )
