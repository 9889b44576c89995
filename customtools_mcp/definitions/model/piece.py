"""An item of `args`."""

from typing import Annotated, Literal

from customtools_mcp.definitions.model.base import (
    Elements,
    Guard,
    Model,
    Variable,
    Word,
    Words,
    key,
)


class Piece(Model):
    """One step of the command line. Plain text stands for `{literal: text}`."""

    shorthand = "literal"

    literal: Word | None = key(None, "Fixed text, as one argv element.")
    arg: str | None = key(None, "The parameter whose value goes here. Nothing is added when it is absent.")
    flag: str | None = key(None, "A boolean parameter; when it is true, `as` is added.")
    concat: "tuple[Piece, ...] | None" = key(None, "Literals and scalar values, joined into one element.")
    file: "tuple[Piece, ...] | None" = key(
        None, "Literals, values and credentials, written to a private file whose path is the element."
    )
    credential: Annotated[Variable | None, Guard.CREDENTIALS] = key(
        None, "Inside `file`: the secret of this name, as a credential's `ref`."
    )
    as_: Words = key((), "For a flag: the element, or list of elements, to add.", alias="as")
    else_: Words = key((), "For a flag: what to add when it is false.", alias="else")
    map: dict[Word, Elements] | None = key(None, "The elements to add for each value. No other value is allowed.")
    option: Word | None = key(None, "An element to put before the value, such as `--limit`.")
    prefix: Word = key("", "Text before the value, in the same element.")
    suffix: Word = key("", "Text after the value, in the same element.")
    repeat: bool | None = key(None, "For an array: one element, or option pair, per item. The default for paths.")
    join: Word | None = key(None, "For an array: one element, with this between the items.")
    as_json: bool = key(False, "Write the value as compact JSON.", alias="json")
    encode: Literal["url"] | None = key(None, "`url` percent-encodes the value, `/` and dot segments included.")
    env: Variable | None = key(None, "Put the value in this environment variable instead of argv.")
    stdin: Literal["raw", "json"] | None = key(
        None, "`raw` feeds this piece's value to stdin; `{stdin: json}` feeds all values as one JSON object."
    )
    omit_if_empty: bool = key(False, "Add nothing for an empty string.")
    allow_leading_dash: bool = key(False, "Let the value start with `-`, which a program may read as an option.")
    allow_response_file: bool = key(False, "Let the value start with `@`, which a program may read as a file to load.")

    @property
    def separator(self) -> str:
        """What stands between an array's items where they make one text."""
        if self.join is not None:
            return self.join
        return "\n" if self.stdin else " "
