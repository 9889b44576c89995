"""The file that a program was to write, for `output.file`.

The server reads it with its own rights, so it must be that very file, and the program's own work.
"""

import codecs
import os
import stat
import sys
import time
from typing import BinaryIO, NamedTuple

import anyio

from customtools_mcp.definitions.model import Output, Tool
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.plan import Plan
from customtools_mcp.results import media
from customtools_mcp.results.capture import Capture
from customtools_mcp.results.redaction.redactor import Secrets
from customtools_mcp.results.result import Block
from customtools_mcp.state.stamps import Stamp

_SNIFFED_BYTES = 8192
_CHUNK_BYTES = 1 << 16
_CLOCK_TICK_SECONDS = 0.02  # Two writes within one tick of a file system's clock get one time.


class OutputFile(NamedTuple):
    path: str  # It had no symlink in it when the call was planned.
    is_confined: bool
    before: Stamp | None

    @classmethod
    async def watch(cls, plan: Plan) -> "OutputFile":
        """Note what is there, just before the program starts."""
        assert plan.output_file
        try:
            status = os.lstat(plan.output_file)
        except OSError:
            return cls(plan.output_file, plan.policy is not None, None)
        if abs(time.time() - max(status.st_mtime, status.st_ctime)) < _CLOCK_TICK_SECONDS:
            await anyio.sleep(_CLOCK_TICK_SECONDS)
        return cls(plan.output_file, plan.policy is not None, Stamp.of(status))

    def size(self) -> int:
        try:
            return os.lstat(self.path).st_size
        except OSError:
            return 0

    def take(self, tool: Tool, capture: Capture, secrets: Secrets, notices: list[str]) -> Block | None:
        """Return the block that carries the file. Text replaces the captured stdout instead."""
        with self._open() as file:
            size = os.fstat(file.fileno()).st_size
            encoding = _text_encoding(file.read(_SNIFFED_BYTES), tool.output)
            file.seek(0)
            key, limit = _limit(tool, is_text=encoding is not None)
            if size > limit:
                message = f"{self.path} was written, but at {size} bytes is past `{key}` ({limit} bytes)"
                raise Failure(Code.OUTPUT_LIMIT, message)
            if encoding is None:
                return self._block(secrets.hide_bytes(file.read(size)), tool, notices)
            chunks = (file.read(_CHUNK_BYTES) for _ in range(0, size, _CHUNK_BYTES))
            capture.replace_stdout("file", chunks, encoding, cleaned=tool.output.parse == "terminal")
            if tool.output.is_json and capture.stdout.store.size > limit:
                message = f"{self.path} is past `{key}` ({limit} bytes) once it is decoded"
                raise Failure(Code.OUTPUT_LIMIT, message)
            return None

    def _block(self, data: bytes, tool: Tool, notices: list[str]) -> Block:
        import mimetypes

        if tool.output.mime_type:
            block = media.declared_block(data, tool.output.mime_type, tool.name)
        else:
            mime_type = media.image_type(data) or mimetypes.guess_type(self.path)[0]
            block = media.block_for(data, mime_type or media.UNKNOWN_TYPE, tool.name)
        if block["type"] == "resource":
            notices.append(f"[wrote {self.path}]")
        return block

    def _open(self) -> BinaryIO:
        try:
            # Check first, since opening a pipe or a device would wake what is behind it.
            self._check(os.lstat(self.path))
            file = os.fdopen(_open_without_links(self.path), "rb")
        except FileNotFoundError:
            raise self._unusable("was not written") from None
        except OSError as error:
            raise self._unusable(f"can't be read without following a link: {error.strerror}") from None
        try:
            self._check(os.fstat(file.fileno()))
        except Failure:
            file.close()
            raise
        return file

    def _check(self, status: os.stat_result) -> None:
        if stat.S_ISLNK(status.st_mode):
            raise self._unusable("is now a symlink, which is not followed")
        if not stat.S_ISREG(status.st_mode):
            raise self._unusable("is not a regular file")
        if self.is_confined and status.st_nlink > 1:
            raise self._unusable("is a hard link, which could lead to a hidden file")
        if Stamp.of(status) == self.before:
            raise self._unusable("was not written: the file there is from before this call")

    def _unusable(self, why: str) -> Failure:
        return Failure(Code.INVALID_OUTPUT, f"the output file {self.path} {why}")


def _text_encoding(start: bytes, output: Output) -> str | None:
    """Return the encoding of a file that starts so, or None if it isn't text."""
    if output.parse == "binary" or start.startswith(b"%PDF-"):
        return None
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if start.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    text = start.decode(output.encoding, "replace")
    is_text = "\0" not in text and not media.is_binary(text)
    return output.encoding if is_text or output.is_json else None


def _limit(tool: Tool, *, is_text: bool) -> tuple[str, int]:
    """Return the key that bounds the file's size, and its value."""
    if is_text and not tool.output.is_json and tool.max_spill_bytes > tool.output_limit:
        return "maxSpillBytes", tool.max_spill_bytes
    if is_text or "max_output_bytes" in tool.model_fields_set:
        return "maxOutputBytes", tool.output_limit
    return "maxOutputBytes", media.MAX_IMAGE_BYTES


if sys.platform == "win32":

    def _open_without_links(path: str) -> int:
        descriptor = os.open(path, os.O_RDONLY | os.O_BINARY)  # While it is open, it can't be moved.
        is_direct = os.path.normcase(os.path.realpath(path)) == os.path.normcase(path)
        if not (is_direct and os.path.samestat(os.fstat(descriptor), os.lstat(path))):
            os.close(descriptor)
            raise OSError(0, "it leads elsewhere")
        return descriptor

elif sys.platform == "darwin":

    def _open_without_links(path: str) -> int:
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW_ANY)

else:

    def _open_without_links(path: str) -> int:
        *folders, name = path.split("/")[1:]
        parent = os.open("/", os.O_PATH)
        try:
            for folder in folders:
                inner = os.open(folder, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
                os.close(parent)
                parent = inner
            return os.open(name, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW, dir_fd=parent)
        finally:
            os.close(parent)
