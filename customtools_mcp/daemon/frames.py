"""The messages between a front and the daemon, as bytes.

They use marshal, which costs no import. That is safe because both ends are the same user's.
"""

import marshal

TYPE_CHECKING = False  # Importing `typing` would add a third to a launch.
if TYPE_CHECKING:
    from typing import Any

Message = dict[str, "Any"]

READ_BYTES = 1 << 16
_HEADER_BYTES = 4
_MARSHAL_VERSION = 4


class NoGreeting(TimeoutError):
    """A daemon is there, but it is suspended or stuck. `pid` is 0 if the system doesn't tell."""

    def __init__(self, pid: int) -> None:
        super().__init__("the daemon does not answer")
        self.pid = pid


def framed(message: Message) -> bytes:
    body = marshal.dumps(message, _MARSHAL_VERSION)
    return len(body).to_bytes(_HEADER_BYTES) + body


def is_whole(frame: bytes) -> bool:
    return len(frame) >= _HEADER_BYTES + int.from_bytes(frame[:_HEADER_BYTES])


def unframed(frame: bytes) -> Message:
    message: Message = marshal.loads(frame[_HEADER_BYTES:])
    return message
