"""The ways a call or a command can fail, and how each is worded."""

from enum import StrEnum


class Code(StrEnum):
    """A failure's stable code. Each comes with the hint to give when nothing more particular is known."""

    hint: str

    def __new__(cls, name: str, hint: str = "") -> "Code":
        member = str.__new__(cls, name)
        member._value_ = name
        member.hint = hint
        return member

    INVALID_CONFIG = "INVALID_CONFIG", "A person must fix the definition; `customtools-mcp check` shows where."
    INVALID_ARGUMENT = "INVALID_ARGUMENT", "Correct the arguments and call again."
    TOOL_RELOADING = "TOOL_RELOADING", "List the tools again, then repeat the call if it is still wanted."
    CREDENTIAL_UNAVAILABLE = "CREDENTIAL_UNAVAILABLE", "Ask the user to run `customtools-mcp credential set REF`."
    APPROVAL_REJECTED = "APPROVAL_REJECTED", "Nothing ran. Ask the user what they want before trying again."
    APPROVAL_UNAVAILABLE = "APPROVAL_UNAVAILABLE", "Ask the user to run `customtools-mcp approve` in a terminal."
    CWD_UNAVAILABLE = "CWD_UNAVAILABLE", "Create the folder, or correct its name or the server's --workspace."
    SCRIPT_UNAVAILABLE = "SCRIPT_UNAVAILABLE", "`script` is relative to the definitions file; a person must correct it."
    EXECUTABLE_NOT_FOUND = "EXECUTABLE_NOT_FOUND", "Install it, give its full path, or add its folder to `path`."
    SPAWN_FAILED = "SPAWN_FAILED", "Check that the program is built for this system, or starts with a valid #! line."
    ABORTED = "ABORTED", "The program was stopped before it finished, so its work may be incomplete."
    TIMED_OUT = "TIMED_OUT", "Ask for less work, or have the user raise `timeoutMs` or set `background`."
    PROCESS_EXIT = "PROCESS_EXIT", "The program ran and reported failure; its output says why."
    PROCESS_SIGNALED = "PROCESS_SIGNALED", "The program crashed, or something outside this server killed it."
    OUTPUT_LIMIT = "OUTPUT_LIMIT", "Ask for less output, or have the user raise the limit."
    INVALID_JSON_OUTPUT = (
        "INVALID_JSON_OUTPUT",
        "stdout must hold one JSON value and nothing else, or for `jsonl` one a line.",
    )
    INVALID_OUTPUT = "INVALID_OUTPUT", "The program reported success, but did not give what its definition promises."
    OUTPUT_SCHEMA_MISMATCH = "OUTPUT_SCHEMA_MISMATCH", "A person must bring the program and `output.schema` in line."
    SANDBOX_UNAVAILABLE = "SANDBOX_UNAVAILABLE", "Nothing ran. `customtools-mcp doctor` shows what the sandbox needs."
    BUSY = "BUSY", "Nothing ran. Call again when the other work has finished."
    CUSTOM_TOOL_INTERNAL = "CUSTOM_TOOL_INTERNAL", "This is a fault in customtools-mcp; the server's log has details."


class Failure(Exception):
    """A call failed. The model reads this."""

    def __init__(self, code: Code, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint or code.hint

    def __str__(self) -> str:
        return f"[{self.code}] {self.message}\nhint: {self.hint}"


def failure_from(error: Exception) -> Failure:
    """Any other error is a fault of ours, and is logged."""
    if isinstance(error, Failure):
        return error
    import logging

    logging.getLogger(__name__).error("a call failed unexpectedly", exc_info=error)
    return Failure(Code.CUSTOM_TOOL_INTERNAL, f"{type(error).__name__}: {error}")


class Refusal(Exception):
    """A command or an edit can't go ahead. A person reads this, so the message names the cause and the way out."""


def visible(text: str, keep: str = "") -> str:
    """Spell out the characters that could hide text or drive a terminal, other than those in `keep`."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in keep else ascii(char)[1:-1] for char in text)
