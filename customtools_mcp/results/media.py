"""Telling what kind of bytes a program gave, and making the block that carries them."""

import base64
import re

from customtools_mcp.failures import Code, Failure
from customtools_mcp.results.result import Block, text_block

# Providers refuse an image of more than 5 MB in base64, and with it the whole conversation.
MAX_IMAGE_BYTES = 3_750_000

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
UNKNOWN_TYPE = "application/octet-stream"

_SAMPLE_LENGTH = 4096
_SHORTEST_BINARY = 32
_CONTROLS = re.compile(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")


def image_type(data: bytes) -> str | None:
    """Return the type of a whole picture that every model takes, or None for anything else."""
    if data.startswith(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR") and b"IEND\xaeB`\x82" in data:
        return "image/png"
    if data.startswith(b"\xff\xd8\xff") and data.rfind(b"\xff\xd9") > data.find(b"\xff\xda") > 0:
        return "image/jpeg"
    if data.startswith((b"GIF87a", b"GIF89a")) and data.rstrip(b"\r\n").endswith(b"\0;"):
        return "image/gif"
    is_webp = data.startswith(b"RIFF") and data[8:15] == b"WEBPVP8"
    if is_webp and int.from_bytes(data[4:8], "little") + 8 <= len(data):
        return "image/webp"
    return None


def is_binary(text: str) -> bool:
    """Say whether decoded bytes are plainly not text. NUL-separated names and Latin-1 are text."""
    if len(text) < _SHORTEST_BINARY or not ("\0" in text or "\ufffd" in text):
        return False
    sample = text if len(text) <= _SAMPLE_LENGTH else text[:: len(text) // _SAMPLE_LENGTH | 1]
    undecoded = sample.count("\ufffd")
    controls = len(_CONTROLS.findall(sample))
    return controls > 0.02 * len(sample) and controls + undecoded > 0.3 * len(sample)


def declared_block(data: bytes, mime_type: str, name: str) -> Block:
    """Make the block for bytes that a definition says are of `mime_type`."""
    if mime_type.lower() in IMAGE_TYPES and (not data or _is_text(data)):
        instead = "text" if data else "empty"
        raise Failure(Code.INVALID_OUTPUT, f"the output should be {mime_type}, but is {instead}")
    return block_for(data, mime_type, name) if data else text_block("(no output)")


def block_for(data: bytes, mime_type: str, name: str) -> Block:
    kind = mime_type.lower()
    true_type = None
    if kind.startswith("image/") and b"[redacted:" not in data:  # Redacting breaks a picture.
        true_type = image_type(data)
    if true_type and len(data) <= MAX_IMAGE_BYTES:
        return {"type": "image", "data": _base64(data), "mimeType": true_type}
    if kind.startswith("audio/"):
        return {"type": "audio", "data": _base64(data), "mimeType": mime_type}
    resource = {"uri": f"customtools://output/{name}", "mimeType": mime_type}
    if kind.startswith("image/svg") and _is_text(data):
        return {"type": "resource", "resource": resource | {"text": data.decode()}}
    if kind in IMAGE_TYPES:  # Under that type, some clients would make an image of it after all.
        resource["mimeType"] = UNKNOWN_TYPE
    return {"type": "resource", "resource": resource | {"blob": _base64(data)}}


def describe(block: Block) -> str:
    resource = block["resource"]
    size = len(resource["blob"].rstrip("=")) * 3 // 4
    return f"[attached: {resource['mimeType']}, {size} bytes]"


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
