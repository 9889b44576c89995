"""Landlock and seccomp, as the gate uses them. The numbers are from Linux's own headers."""

import ctypes
import errno
import fcntl
import os
import struct
import sys

assert sys.platform == "linux"

libc = ctypes.CDLL(None, use_errno=True)

# For each system call: the method of `TrappedCall` that makes it, and that method's arguments.
# A digit is the call's own argument of that number, and `c` is the working directory.
_X86_64_CALLS = {
    2: ("open", "c012"),
    49: ("bind", "012"),
    76: ("truncate", "c01"),
    82: ("rename", "c0c1"),
    83: ("mkdir", "c01"),
    84: ("rmdir", "c0"),
    85: ("creat", "c01"),
    86: ("link", "c0c1"),
    87: ("unlink", "c0"),
    88: ("symlink", "0c1"),
    133: ("mknod", "c012"),
    257: ("open", "0123"),
    258: ("mkdir", "012"),
    259: ("mknod", "0123"),
    263: ("unlink", "012"),
    264: ("rename", "0123"),
    265: ("link", "01234"),
    266: ("symlink", "012"),
    316: ("rename", "01234"),
}
_AARCH64_CALLS = {
    33: ("mknod", "0123"),
    34: ("mkdir", "012"),
    35: ("unlink", "012"),
    36: ("symlink", "012"),
    37: ("link", "01234"),
    38: ("rename", "0123"),
    45: ("truncate", "c01"),
    56: ("open", "0123"),
    200: ("bind", "012"),
    276: ("rename", "01234"),
}
# By machine: seccomp's name for it, the number of the `seccomp` call, and the calls to trap.
_MACHINES = {
    "x86_64": (0xC000003E, 317, _X86_64_CALLS),
    "aarch64": (0xC00000B7, 277, _AARCH64_CALLS),
}
_ARCHITECTURE, _SECCOMP, TRAPPED = _MACHINES.get(os.uname().machine, (0, 0, {}))

_IO_URING_SETUP, _OPENAT2, _PIDFD_GETFD = 425, 437, 438
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

_WRITE_FILE = 1 << 1
_MAKE_REMOVE_AND_MOVE = 0b11_1111_1111_0000
_TRUNCATE = 1 << 14  # Since Landlock's third version.

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x50000
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NEW_LISTENER, _WAIT_KILLABLE = 8, 32

_RECEIVE, _SEND, _ADD_DESCRIPTOR, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40182103, 0x40082104
_REQUEST = struct.Struct("QIIiIQ6Q")
_RESPONSE = struct.Struct("QqiI")


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def allow_writes_only_in(folders: list[str]) -> None:
    """Bind this process and its descendants. Bubblewrap has set no_new_privs already."""
    version = checked(libc.syscall(_CREATE_RULESET, None, 0, 1))
    on_files = _WRITE_FILE | _TRUNCATE if version >= 3 else _WRITE_FILE
    rights = on_files | _MAKE_REMOVE_AND_MOVE
    ruleset = checked(libc.syscall(_CREATE_RULESET, struct.pack("Q", rights), 8, 0))
    for folder in filter(os.path.isdir, folders):
        rule = struct.pack("=Qi", rights, os.open(folder, os.O_PATH))
        checked(libc.syscall(_ADD_RULE, ruleset, 1, rule, 0))
    for output in (1, 2):  # For /dev/stdout on a terminal. A pipe needs no rule, and takes none.
        libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", on_files, output), 0)
    checked(libc.syscall(_RESTRICT_SELF, ruleset, 0))


def trap_writes() -> int:
    """Have the writes of this process and its descendants wait for the listener that is returned."""
    if not TRAPPED:
        raise OSError(errno.ENOSYS, f"the system calls of {os.uname().machine} are not known")
    instructions = _filter()
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    return checked(libc.syscall(_SECCOMP, 1, _NEW_LISTENER | _WAIT_KILLABLE, program))


def _filter() -> list[tuple[int, int, int, int]]:
    """Each instruction is an operation, how many to skip if true, how many if false, and a value."""
    allow, notify = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NOTIFY)
    code = [(_LOAD, 0, 0, _ARCHITECTURE_AT), (_IF_EQUAL, 1, 0, _ARCHITECTURE), allow]
    code.append((_LOAD, 0, 0, _NUMBER_AT))
    # Landlock would refuse their writes. Told that they are missing, programs use the plain calls.
    for number in (_IO_URING_SETUP, _OPENAT2):
        code += [(_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, _FAIL | errno.ENOSYS)]
    for number, (method, arguments) in TRAPPED.items():
        body = [notify]
        if method == "open":
            flags_at = _ARGUMENTS_AT + 8 * int(arguments[2])
            body = [(_LOAD, 0, 0, flags_at), (_IF_ANY_BIT, 0, 1, _WRITING), notify, allow]
        code += [(_IF_EQUAL, 0, len(body), number), *body]
    return [*code, allow]


def copy_descriptor(process: int, descriptor: int) -> int:
    handle = os.pidfd_open(process)
    try:
        return checked(libc.syscall(_PIDFD_GETFD, handle, descriptor, 0))
    finally:
        os.close(handle)


class SeccompListener:
    """The gate's end of the seccomp filter. A `key` names one waiting call."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        # Wake on the caller's processor, which Linux can do since 6.6.
        libc.ioctl(descriptor, ctypes.c_ulong(_SET_FLAGS), ctypes.c_ulong(1))

    def receive(self) -> tuple[int, int, int, list[int]]:
        """Wait for a call, and return its key, thread, number and arguments."""
        while True:
            request = bytearray(_REQUEST.size)
            try:
                fcntl.ioctl(self._descriptor, _RECEIVE, request)
            except (FileNotFoundError, InterruptedError):  # The caller was killed meanwhile.
                continue
            key, thread, _, number, _, _, *arguments = _REQUEST.unpack(request)
            return key, thread, number, arguments

    def hand_over(self, key: int, descriptor: int, flags: int) -> int:
        """Give the caller a copy of a descriptor, and return its number there."""
        request = bytearray(struct.pack("QIIII", key, 0, descriptor, 0, flags & os.O_CLOEXEC))
        number: int = fcntl.ioctl(self._descriptor, _ADD_DESCRIPTOR, request)
        return number

    def answer(self, key: int, result: int | None) -> None:
        """A negative result is an error number. With None, the kernel makes the call itself."""
        if result is None:
            response = _RESPONSE.pack(key, 0, 0, 1)
        else:
            response = _RESPONSE.pack(key, max(result, 0), min(result, 0), 0)
        libc.ioctl(self._descriptor, ctypes.c_ulong(_SEND), response)
