"""What a call gives back."""

from dataclasses import dataclass
from typing import Any

from customtools_mcp.failures import Code

Block = dict[str, Any]


@dataclass(slots=True)
class Result:
    content: list[Block]
    code: Code | None = None
    structured: dict[str, Any] | None = None
    exit_code: int | None = None
    signal: str | None = None
    duration_ms: int = 0
    truncated: bool = False
    job_id: str | None = None
    is_error: bool = False  # Reading a job that failed gives its code, but is no error itself.

    @classmethod
    def of_text(cls, *texts: str) -> "Result":
        return cls([text_block(text) for text in texts])

    @property
    def text(self) -> str:
        return "\n".join(block["text"] for block in self.content if block["type"] == "text")

    def as_json(self) -> dict[str, Any]:
        """As MCP carries it."""
        run = {
            "code": self.code and self.code.value,
            "exitCode": self.exit_code,
            "signal": self.signal,
            "durationMs": self.duration_ms,
            "truncated": self.truncated,
            "jobId": self.job_id,
        }
        result = {"content": self.content, "isError": self.is_error, "_meta": {"customtools/run": run}}
        return result if self.structured is None else {**result, "structuredContent": self.structured}


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}
