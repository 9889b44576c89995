"""What a call gives back."""

import base64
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
    output: str = ""  # What the program printed, as far as it is shown, without the server's words.
    note_lines: int = 0  # How many lines of the first block come before the output.

    @classmethod
    def of_text(cls, *texts: str) -> "Result":
        return cls([text_block(text) for text in texts])

    @property
    def text(self) -> str:
        return "\n".join(block["text"] for block in self.content if block["type"] == "text")

    @property
    def notes(self) -> str:
        """The text that is not `output`, in a result that is no error."""
        if not self.note_lines and self.content[0]["type"] == "text" and len(self.content) == 1:
            return ""
        lines = self.text.split("\n")
        notes = "\n".join(lines[: self.note_lines or None])
        return notes.removesuffix("\n[stdout]").removesuffix("\n[file]")

    @property
    def attachment(self) -> bytes | None:
        """The image, sound or resource that stands for the output."""
        for block in self.content:
            holder = block.get("resource", block)
            if block["type"] != "text":
                encoded = holder.get("data") or holder.get("blob")
                return base64.b64decode(encoded) if encoded else holder.get("text", "").encode()
        return None

    def as_json(self) -> dict[str, Any]:
        """Return the result in the form that MCP carries."""
        run: dict[str, object] = {
            "code": self.code and self.code.value,
            "exitCode": self.exit_code,
            "signal": self.signal,
            "durationMs": self.duration_ms,
            "truncated": self.truncated,
            "jobId": self.job_id,
        }
        if self.note_lines:
            run["noteLines"] = self.note_lines
        result: dict[str, Any] = {
            "content": self.content,
            "isError": self.is_error,
            "_meta": {"customtools/run": run},
        }
        if self.structured is not None:
            result["structuredContent"] = self.structured
        return result


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}
