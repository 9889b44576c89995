"""The format. A key is declared here once; the JSON Schema, the reference and the page's help derive from it.

These models check shape only. pydantic skips cross-field validators once a field fails, so those rules are in `rules`.
"""

import codecs
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo
from pydantic.alias_generators import to_camel
from pydantic.functional_validators import field_validator, model_validator

from customtools_mcp.definitions import patterns
from customtools_mcp.definitions.tree import NULLS, Text, is_null, to_json
from customtools_mcp.definitions.values import from_json_text, items_of, read_object, read_scalar, read_value
from customtools_mcp.failures import Code

Mode: TypeAlias = Literal["executable", "script", "bash", "powershell", "cmd"]
SandboxMode: TypeAlias = Literal["read-only", "workspace-write", "workspace-write-partial", "danger-full-access"]
SandboxSetting: TypeAlias = Literal[SandboxMode, "inherit"]
ScalarType: TypeAlias = Literal["string", "integer", "number", "boolean", "path"]

SANDBOX_MODES: tuple[SandboxMode, ...] = ("read-only", "workspace-write", "danger-full-access")  # Narrowest first.
TOOL_NAME = r"^[a-z][a-z0-9_]{0,40}$"
PARAMETER_NAME = r"^[A-Za-z_][A-Za-z0-9_.-]{0,63}$"
LOCK_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
VARIABLE_NAME = r"^[^=\x00]+$"
WITHOUT_NUL = r"^[^\x00]*$"

# Where a lone ~ is the home folder or a tilde, and not YAML's null.
_TILDE_IS_TEXT = {
    *("cwd", "scriptDir", "roots", "writableRoots", "hide", "reveal"),
    *("default", "literal", "prefix", "suffix", "join", "as", "else"),
}


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _none_or_many(value: object) -> object:
    return [] if is_null(value) and value != "~" else _one_or_many(value)


def _schema(value: object) -> object:
    return None if value in (None, "", "null") else read_object(value)


def _arguments(value: object) -> object:
    return from_json_text(value or "{}") if isinstance(value, str) else to_json(value, keep_spelling=True)


def _known_encoding(name: str) -> str:
    try:
        b"\xff\xfe\0\0".decode(name, "replace")
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise ValueError("is not a text encoding that Python knows, such as utf-8, cp1252 or gbk") from None


Word: TypeAlias = Annotated[str, Field(pattern=WITHOUT_NUL)]
Words: TypeAlias = Annotated[tuple[Word, ...], BeforeValidator(_one_or_many)]
Elements: TypeAlias = Annotated[tuple[Word, ...], BeforeValidator(_none_or_many)]
Variable: TypeAlias = Annotated[str, Field(pattern=VARIABLE_NAME)]
Variables: TypeAlias = Annotated[tuple[Variable, ...], BeforeValidator(_one_or_many)]
Pattern: TypeAlias = Annotated[str, AfterValidator(patterns.checked)]
JsonSchema: TypeAlias = Annotated[dict[str, Any] | None, BeforeValidator(_schema)]
Count: TypeAlias = Annotated[int, Field(ge=0)]
Timeout: TypeAlias = Annotated[int, Field(ge=1000, le=600_000)]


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

    def departures(self) -> dict[str, Any]:
        """The keys that are not at their default. One that is can't be out of place."""
        fields = type(self).__pydantic_fields__
        given = ((fields[name], getattr(self, name)) for name in self.model_fields_set)
        return {str(field.alias): value for field, value in given if value != field.default}

    def written(self) -> dict[str, Any]:
        """What the author wrote, as JSON data."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _or_mapping(model: type[Model]) -> BeforeValidator:
    """For a key that takes text or a mapping, so that a faulty mapping is not also reported as faulty text."""
    return BeforeValidator(lambda value: model.model_validate(value) if isinstance(value, dict) else value)


def _without_default(schema: dict[str, Any]) -> None:
    del schema["default"]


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
    roots: Words = key((), "For a path: more folders that it may lie in, relative to the workspace.")
    must_exist: bool = key(False, "For a path: refuse one that doesn't exist.")
    must_not_exist: bool = key(False, "For a path: refuse one that exists, so that nothing is overwritten.")
    create_parents: bool = key(False, "For a path: make its missing parent folders before the program starts.")
    kind: Literal["file", "directory"] | None = key(None, "For a path that exists: what it must be.")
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
    credential: Variable | None = key(None, "Inside `file`: the secret of this name, as a credential's `ref`.")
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


class Credential(Model):
    """A secret that the program gets and the model never sees."""

    env: Variable = key(..., "The variable that the program gets it in.")
    ref: Variable = key(..., "Its name in the server's environment, the `credentialsFile` or the system keyring.")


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


class Expectation(Model):
    """What an example's result must be. Without `code`, it must also succeed."""

    contains: Words = key((), "Text, or a list of texts, that the result contains.")
    equals: str | None = key(None, "The whole of stdout. A final newline doesn't matter.")
    matches: Pattern | None = key(None, "A regular expression to find in the result.")
    as_json: Annotated[Any, BeforeValidator(to_json)] = key(None, "The JSON value that stdout holds.", alias="json")
    code: Code | None = key(None, "The failure code that the call ends with.")


class Example(Model):
    """A sample call. `customtools-mcp test` runs those that have `expect`."""

    name: str = key(..., "What the example shows.")
    args: Annotated[dict[str, Any], BeforeValidator(_arguments)] = key({}, "The call's arguments.")
    expect: Expectation | None = key(None, "What the result must be.")


class Choice(Model):
    """A setting that the model picks."""

    arg: str = key(..., "The `path` parameter that names it.")


class Condition(Model):
    """The calls that need approval."""

    when: dict[str, Words] = key(
        ..., "A value, or a list of values, by parameter. A call that matches any one asks.", min_length=1
    )


class Execution(Model):
    """What a declared tool and a free-form shell have in common."""

    executable: Word | None = key(None, "The program: a name on PATH, or a path. In the shell modes it pins the shell.")
    cwd: Word = key(".", "The folder to run in: the workspace, a folder relative to it, or an absolute path.")
    approval: Literal["inherit", "always"] = key(
        "inherit", "`always` asks a person before each run; `inherit` leaves that to the client."
    )
    timeout_ms: Timeout = key(120_000, "How long it may run, counted from the spawn.")
    grace_ms: int = key(2000, "The wait between asking it to stop and killing it.", ge=0, le=60_000)
    max_output_bytes: int = key(
        30_000,
        "The most output that a result shows; the rest is kept for `job_output`. 1000000 for JSON and binary output.",
        ge=1,
        le=10_000_000,
    )
    max_spill_bytes: Count = key(64_000_000, "The most output kept from one stream; 0 keeps only what a result shows.")
    # Leaving it out is not the same as stating any one mode: see `stated_sandbox`.
    sandbox: SandboxSetting = key(
        "danger-full-access",
        "Where it may write: nowhere, in the workspace, anywhere, or where this server's shell may (`inherit`). "
        "If not stated, `inherit` when it is interactive or that shell could rewrite its program, else anywhere.",
        json_schema_extra=_without_default,
    )
    network: bool = key(True, "`false` cuts it off from the network.")
    writable_roots: Words = key((), "With `workspace-write`: more folders that it may write in.")
    hide: Words = key((), "In a sandbox: more paths that it can't read.")
    reveal: Words = key((), "In a sandbox: hidden paths that it may read after all.")
    interactive: bool = key(False, "Run it as a job on a terminal, which the model types into with `job_input`.")

    @property
    def stated_sandbox(self) -> SandboxSetting | None:
        return self.sandbox if "sandbox" in self.model_fields_set else None


class Identity(Model):
    name: str = key(..., "What the model calls it: lower-case letters, digits and `_`.", pattern=TOOL_NAME)
    description: str = key(..., "What it does. The model reads this.", min_length=1)
    when_to_use: str | None = key(None, "When the model should choose it.")
    title: str | None = key(None, "A name for people.")
    enabled: bool = key(True, "`false` hides it from clients; `preview` and `test` still work.")
    mode: Mode = key("executable", "What kind of thing runs.")


class Tool(Execution, Identity):
    """One program, with declared arguments, in one directory."""

    cwd: Annotated[Word | Choice, _or_mapping(Choice)] = key(  # type: ignore[assignment]
        ".", "The folder to run in, relative to the workspace. With `{arg: NAME}` the model picks it."
    )
    approval: Annotated[Literal["inherit", "always"] | Condition, _or_mapping(Condition)] = key(  # type: ignore[assignment]
        "inherit",
        "`always` asks a person before each run, and `{when: {NAME: VALUES}}` for those values; "
        "`inherit` leaves asking to the client.",
    )
    approval_preview: Words = key((), "A fixed program and its arguments, whose output is shown in the question.")
    needs: Words = key((), "Programs that must be installed for the tool to be listed.")
    interpreter: Word | None = key(None, "In mode `script`: the program that runs the script.")
    script: Word | None = key(None, "In mode `script`: the script, relative to the definitions file.")
    command: Word | None = key(None, "In the shell modes: the fixed source to run. Values never become part of it.")
    parameters: dict[Annotated[str, Field(pattern=PARAMETER_NAME)], Parameter] = key(
        {}, "The values that the model supplies, by name."
    )
    args: tuple[Piece, ...] = key((), "The pieces of the command line, in order.")
    env: dict[Variable, Word] = key({}, "Fixed environment variables.")
    pass_env: Variables = key((), "Variables to inherit even though they look secret.")
    credentials: tuple[Credential, ...] = key((), "Secrets to hand to the program and redact from its output.")
    concurrency: Literal["exclusive", "parallel"] = key("exclusive", "Whether its calls queue up or run side by side.")
    lock: Annotated[str, Field(pattern=LOCK_NAME)] | None = key(
        None, "A name. Calls of all the tools that share it run one at a time."
    )
    success_codes: Annotated[tuple[int, ...], BeforeValidator(_one_or_many)] = key(
        (0,), "The exit codes that mean success.", min_length=1
    )
    output: Output = Field(default_factory=Output.model_construct, description="How stdout becomes the result.")
    encoding_defaults: bool = key(True, "Make Python and Java programs use UTF-8, unless you set otherwise.")
    read_only: bool | None = key(None, "Tells clients that it changes nothing. Only `sandbox` enforces that.")
    destructive: bool | None = key(None, "Tells clients that it may destroy data.")
    idempotent: bool | None = key(None, "Tells clients that repeating a call has no further effect.")
    open_world: bool | None = key(None, "Tells clients that it reaches outside systems.")
    background: bool | Literal["always"] = key(False, "`true` lets the model run it as a job; `always` makes it one.")
    detach_after_ms: Count | None = key(None, "A call still running by then returns a job id and runs on.")
    ready_when: Pattern | None = key(None, "A regular expression. Starting the job returns once its output matches.")
    keep_children: bool = key(False, "Leave what it started running when it exits normally.")
    examples: tuple[Example, ...] = key((), "Sample calls, which double as smoke tests.")

    @model_validator(mode="after")
    def _take_choices_from_maps(self) -> Self:
        for piece in self.args:
            parameter = self.parameters.get(str(piece.arg)) if piece.map else None
            if piece.map and parameter and not parameter.enum:
                with suppress(ValueError):  # A rule reports the key, with its place.
                    choices = tuple(read_scalar(text, parameter.scalar_type) for text in piece.map)
                    parameter = parameter.model_copy(update={"enum": choices})
                    parameter.model_fields_set.remove("enum")  # The author didn't write it.
                    self.parameters[str(piece.arg)] = parameter
        return self

    @property
    def folder(self) -> str:
        """The fixed `cwd`, or the workspace if the model picks a folder in it."""
        return self.cwd if isinstance(self.cwd, str) else "."

    @property
    def credential_refs(self) -> tuple[str, ...]:
        """Each secret that a call needs, for a variable or for a `file` piece."""
        refs = [credential.ref for credential in self.credentials]
        for piece in self.args:
            if piece.file:
                refs += [part.credential for part in piece.file if part.credential]
        return tuple(dict.fromkeys(refs))

    @property
    def is_always_job(self) -> bool:
        """`readyWhen` makes a job by itself, unless `background: true` leaves that to the model."""
        if self.background == "always" or self.interactive:
            return True
        return self.ready_when is not None and not self.background

    @property
    def can_become_job(self) -> bool:
        return bool(self.background) or self.is_always_job or self.detach_after_ms is not None

    @property
    def defaults_to_utf8(self) -> bool:
        return self.encoding_defaults and self.output.encoding == "utf-8"

    @property
    def output_limit(self) -> int:
        is_default = "max_output_bytes" not in self.model_fields_set
        return 1_000_000 if is_default and self.output.must_be_whole else self.max_output_bytes


class Toolkit(Model):
    """How a bundled toolkit is used."""

    only: Words | None = key(None, "The tools to serve. All of them by default.")
    tools: dict[str, dict[str, Any]] = key({}, "Keys to set on its tools, by the tool's name.")


class FileSettings(Model):
    """Settings for the tools of one file."""

    env: dict[Variable, Word] = key({}, "Fixed environment variables for this file's tools.")
    pass_env: Variables = key((), "Variables that this file's tools inherit even though they look secret.")
    path: Words = key((), "Folders to put in front of PATH, relative to the workspace.")
    credentials_file: Word | None = key(None, "A dotenv file of credentials, relative to this file.")
    instructions: str | None = key(None, "What the model should know about this file's tools.")


class ServerSettings(Model):
    """Settings for the whole server. Each may stand in one file only."""

    max_concurrent: int = key(32, "The most calls that run at once.", ge=1, le=1024)
    approval_via: Literal["client", "terminal"] = key(
        "client", "`terminal` always uses `customtools-mcp approve`, for clients that decline without asking."
    )
    authoring: bool = key(True, "Offer the tools with which the model drafts definitions for you to add.")
    defer_loading: bool = key(False, "List a search tool and a call tool in place of the declared ones.")
    history: bool = key(True, "Record each call's tool, arguments, code and duration.")
