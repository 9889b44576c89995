"""What all the models share: how a key is declared, and the kinds of value that keys take."""

from enum import Enum
from functools import cache
from typing import Annotated, Any, ClassVar, TypeAlias

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic.functional_validators import model_validator

from customtools_mcp.definitions import patterns
from customtools_mcp.definitions.tree import NULLS, Text, is_null
from customtools_mcp.definitions.values import read_object

VARIABLE_NAME = r"^[^=\x00]+$"
WITHOUT_NUL = r"^[^\x00]*$"

# Where a lone ~ is the home folder or a tilde, and not YAML's null.
_TILDE_IS_TEXT = {
    *("cwd", "scriptDir", "roots", "writableRoots", "hide", "reveal"),
    *("default", "literal", "prefix", "suffix", "join", "as", "else"),
}


def one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _none_or_many(value: object) -> object:
    return [] if is_null(value) and value != "~" else one_or_many(value)


def _schema(value: object) -> object:
    return None if value in (None, "", "null") else read_object(value)


Word: TypeAlias = Annotated[str, Field(pattern=WITHOUT_NUL)]
Words: TypeAlias = Annotated[tuple[Word, ...], BeforeValidator(one_or_many)]
Elements: TypeAlias = Annotated[tuple[Word, ...], BeforeValidator(_none_or_many)]
Variable: TypeAlias = Annotated[str, Field(pattern=VARIABLE_NAME)]
Variables: TypeAlias = Annotated[tuple[Variable, ...], BeforeValidator(one_or_many)]
Pattern: TypeAlias = Annotated[str, AfterValidator(patterns.checked)]
JsonSchema: TypeAlias = Annotated[dict[str, Any] | None, BeforeValidator(_schema)]
Count: TypeAlias = Annotated[int, Field(ge=0)]
Timeout: TypeAlias = Annotated[int, Field(ge=1000, le=600_000)]


class Guard(Enum):
    """Marks a guard key with what it decides. Reloading, accepting and the page all go by this."""

    APPROVAL = "approval"
    CONFINEMENT = "confinement"
    CREDENTIALS = "credentials"
    ENABLED = "enabled"


def key(default: Any, description: str, **options: Any) -> Any:
    return Field(default, description=description, **options)


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=to_camel, defer_build=True)

    # The key that plain text in place of the mapping stands for.
    shorthand: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: object) -> object:
        if not isinstance(data, dict):
            if cls.shorthand and isinstance(data, str):
                return {cls.shorthand: data}
            return {} if is_null(data) else data
        return {
            name: value
            for name, value in data.items()
            if type(value) is not Text
            or value not in NULLS
            or value.style
            or (value == "~" and name in _TILDE_IS_TEXT)
            or name not in cls.attributes()  # An unknown key is reported, whatever its value.
        }

    @classmethod
    @cache
    def attributes(cls) -> dict[str, str]:
        """The attribute behind each key of the file."""
        return {field.alias or to_camel(name): name for name, field in cls.model_fields.items()}

    @classmethod
    @cache
    def guard_keys(cls) -> dict[str, Guard]:
        """Return the marked keys. One that a subclass declares again keeps its mark."""
        marked = {}
        for base in cls.__mro__:
            for name, field in getattr(base, "model_fields", {}).items():
                for mark in field.metadata:
                    if isinstance(mark, Guard):
                        marked[field.alias or to_camel(name)] = mark
        return marked

    def departures(self) -> dict[str, Any]:
        """The keys that are not at their default. One that is can't be out of place."""
        fields = type(self).__pydantic_fields__
        departures = {}
        for name in self.model_fields_set:
            value = getattr(self, name)
            if value != fields[name].default:
                departures[str(fields[name].alias)] = value
        return departures

    def written(self) -> dict[str, Any]:
        """What the author wrote, as JSON data."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


def or_mapping(model: type[Model]) -> BeforeValidator:
    """For a key that takes text or a mapping, so that a faulty mapping is not also reported as faulty text."""
    return BeforeValidator(lambda value: model.model_validate(value) if isinstance(value, dict) else value)
