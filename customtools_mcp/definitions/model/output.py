"""The `output` key."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator

from customtools_mcp.definitions.model.base import (
    JsonSchema,
    Model,
    key,
)


def _known_encoding(name: str) -> str:
    try:
        b"\xff\xfe\0\0".decode(name, "replace")
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise ValueError("is not a text encoding that Python knows, such as utf-8, cp1252 or gbk") from None


class Output(Model):
    """The form of a program's output."""

    parse: Literal["text", "terminal", "json", "jsonl", "binary"] = key(
        "text",
        "`terminal` drops colours and redraws; `json` also gives structured content; "
        "`jsonl` gives an array, one value a line; `binary` gives a file.",
    )
    file: str | None = key(None, "A `path` parameter. The result is the file that the program wrote there.")
    json_schema: JsonSchema = key(
        None, "For `json` and `jsonl`: a JSON Schema that the whole output must satisfy.", alias="schema"
    )
    mime_type: str | None = key(None, "For `binary`: the media type, such as `image/png`.")
    encoding: Annotated[str, AfterValidator(_known_encoding)] = key("utf-8", "The encoding that the program prints in.")

    @property
    def is_json(self) -> bool:
        return self.parse in ("json", "jsonl")

    @property
    def must_be_whole(self) -> bool:
        return self.is_json or self.parse == "binary"
