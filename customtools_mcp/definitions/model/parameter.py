"""An entry of `parameters`."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import ValidationInfo
from pydantic.functional_validators import field_validator

from customtools_mcp.definitions.model.base import (
    Count,
    Guard,
    JsonSchema,
    Model,
    Pattern,
    Words,
    key,
)
from customtools_mcp.definitions.values import from_json_text, items_of, read_scalar, read_value

ScalarType: TypeAlias = Literal["string", "integer", "number", "boolean", "path"]


class Parameter(Model):
    """A value that the model supplies."""

    type: Literal[ScalarType, "array", "object"] = key(
        ..., "What kind of value it is. A `path` is confined to the tool's folder."
    )
    items: ScalarType = key("string", "For an array: the type of each item.")
    required: bool = key(False, "Whether the model must give it.")
    default: Any = key(None, "The value to use when the model gives none.")
    description: str | None = key(None, "What the model reads about it.")
    enum: tuple[Any, ...] = key((), "The only values allowed.")
    pattern: Pattern | None = key(None, "A regular expression, in Rust's dialect, that the whole value must match.")
    not_pattern: Pattern | None = key(None, "A regular expression that must not be found in the value.")
    pattern_hint: str | None = key(None, "What the patterns ask for, in words. The model reads this in their place.")
    min: Any = key(None, "The smallest number allowed.", json_schema_extra={"type": "number"})
    max: Any = key(None, "The largest number allowed.", json_schema_extra={"type": "number"})
    min_length: Count | None = key(None, "The fewest characters allowed.")
    max_length: Count | None = key(None, "The most characters allowed.")
    min_items: Count | None = key(None, "For an array: the fewest items allowed.")
    max_items: Count | None = key(None, "For an array: the most items allowed.")
    json_schema: JsonSchema = key(None, "For an object: a JSON Schema that it must satisfy.", alias="schema")
    requires: Words = key((), "Parameters that must be given with this one.")
    conflicts: Words = key((), "Parameters that must not be given with this one.")
    roots: Annotated[Words, Guard.CONFINEMENT] = key(
        (), "For a path: more folders that it may lie in, relative to the workspace."
    )
    must_exist: bool = key(False, "For a path: refuse one that doesn't exist.")
    must_not_exist: bool = key(False, "For a path: refuse one that exists, so that nothing is overwritten.")
    create_parents: bool = key(False, "For a path: make its missing parent folders before the program starts.")
    kind: Literal["file", "directory"] | None = key(None, "For a path that exists: what it must be.")
    extensions: Words = key((), "For a path: the endings that a file may have, such as `.py`. Any folder passes.")
    absolute: bool = key(False, "For a path: hand it over as an absolute path.")

    @property
    def scalar_type(self) -> Literal[ScalarType, "object"]:
        return self.items if self.type == "array" else self.type

    @property
    def must_be_given(self) -> bool:
        return self.required and self.default is None

    @property
    def is_free_text(self) -> bool:
        return self.scalar_type in ("string", "path", "object") and not self.enum and self.pattern is None

    def limited_to(self, texts: Iterable[str]) -> Self:
        """A copy with these values as its `enum`, which doesn't count as written."""
        choices = tuple(read_scalar(text, self.scalar_type) for text in texts)
        limited = self.model_copy(update={"enum": choices})
        limited.model_fields_set.remove("enum")
        return limited

    @field_validator("default")
    @classmethod
    def _typed_default(cls, value: object, info: ValidationInfo) -> object:
        if "type" not in info.data or "items" not in info.data:
            return None
        if isinstance(value, str) and value.startswith('"'):
            value = from_json_text(value)
        return read_value(value, info.data["type"], info.data["items"])

    @field_validator("enum")
    @classmethod
    def _typed_choices(cls, values: tuple[object, ...], info: ValidationInfo) -> object:
        if "type" not in info.data or "items" not in info.data:
            return ()
        kind = info.data["items" if info.data["type"] == "array" else "type"]
        return tuple(items_of(read_value(list(values), "array", kind)))

    @field_validator("min", "max")
    @classmethod
    def _typed_bound(cls, value: object) -> object:
        return read_value(value, "number")
