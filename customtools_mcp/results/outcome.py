"""How a call ended, before it is worded."""

from dataclasses import dataclass, field

from customtools_mcp.failures import Code, Failure
from customtools_mcp.results.capture import Capture
from customtools_mcp.results.output_file import OutputFile
from customtools_mcp.results.redaction.redactor import NO_SECRETS, Secrets


@dataclass
class Outcome:
    job_id: str  # What its output is kept under, if that turns out to be needed.
    failure: Failure | None = None
    capture: Capture | None = None
    exit_code: int | None = None
    signal: str | None = None
    duration_ms: int = 0
    notices: list[str] = field(default_factory=list)
    secrets: Secrets = NO_SECRETS
    file: OutputFile | None = None  # For `output.file`.

    @property
    def code(self) -> Code | None:
        return self.failure.code if self.failure else None
