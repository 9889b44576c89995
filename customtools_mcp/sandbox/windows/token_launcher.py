"""A script that runs a command which can write only in the given folders.

    token_launcher.py SCRATCH COMMAND_LINE [FOLDER…] -- [FROZEN…]

With a write-restricted token, a write must also be allowed to one of the token's restricting SIDs.
Each writable folder gets an access entry for a SID derived from its path, which no account has.
Each frozen path gets an entry that denies another. The entries stay, and do no more.
"""

import ctypes
import hashlib
import os
import struct
import sys
from typing import Any

assert sys.platform == "win32"

import ntsecuritycon  # noqa: E402
import pywintypes  # noqa: E402
import win32api  # noqa: E402
import win32con  # noqa: E402
import win32event  # noqa: E402
import win32process  # noqa: E402
import win32security  # noqa: E402

security: Any = win32security  # Its stubs are incomplete.

_DISABLE_MAX_PRIVILEGE = 0x1
_LUA_TOKEN = 0x4
_WRITE_RESTRICTED = 0x8
_GROUP_LOGON_ID = 0xC0000000
_GROUP_INTEGRITY = 0x20
_LABEL_INFORMATION = 0x10
_LOW_INTEGRITY = "S-1-16-4096"
_MODIFY = ntsecuritycon.FILE_GENERIC_READ | ntsecuritycon.FILE_GENERIC_WRITE | ntsecuritycon.DELETE
# Not FILE_GENERIC_WRITE: it shares rights with reading.
_CHANGE = (
    ntsecuritycon.FILE_WRITE_DATA
    | ntsecuritycon.FILE_APPEND_DATA
    | ntsecuritycon.FILE_WRITE_ATTRIBUTES
    | ntsecuritycon.WRITE_DAC
    | ntsecuritycon.DELETE
)
_INHERITED_BY_ALL = security.OBJECT_INHERIT_ACE | security.CONTAINER_INHERIT_ACE


def _mark(path: str, *, is_frozen: bool = False) -> Any:
    """Give the path its access entry, and return the SID that the entry allows or denies."""
    name = os.path.normcase(path) + ("|frozen" if is_frozen else "")
    digest = hashlib.sha256(os.fsencode(name)).digest()
    numbers = struct.unpack("<4I", digest[:16])
    sid = security.ConvertStringSidToSid("S-1-5-21-{}-{}-{}-{}".format(*numbers))
    kind, part = security.SE_FILE_OBJECT, security.DACL_SECURITY_INFORMATION
    entries = security.GetNamedSecurityInfo(path, kind, part).GetSecurityDescriptorDacl()
    if entries is None:
        return sid
    if all(entries.GetAce(index)[-1] != sid for index in range(entries.GetAceCount())):
        if is_frozen:  # pywin32 puts it before the entries that allow.
            entries.AddAccessDeniedAceEx(security.ACL_REVISION_DS, _INHERITED_BY_ALL, _CHANGE, sid)
        else:
            entries.AddAccessAllowedAceEx(security.ACL_REVISION_DS, _INHERITED_BY_ALL, _MODIFY, sid)
        security.SetNamedSecurityInfo(path, kind, part, None, None, entries, None)
    return sid


def _restricted_token(folders: list[str], frozen: tuple[str, ...]) -> Any:
    own = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_ALL_ACCESS)
    groups = security.GetTokenInformation(own, security.TokenGroups)
    sids = [_mark(folder) for folder in folders]
    sids += [_mark(path, is_frozen=True) for path in frozen]
    # A process must write to its desktop and console, so it needs the logon session and Everyone.
    for sid, attributes in groups:
        if attributes & _GROUP_LOGON_ID == _GROUP_LOGON_ID:
            sids.append(sid)
    everyone = security.CreateWellKnownSid(security.WinWorldSid)
    restricting = [(sid, 0) for sid in [*sids, everyone]]
    flags = _DISABLE_MAX_PRIVILEGE | _LUA_TOKEN | _WRITE_RESTRICTED
    token = security.CreateRestrictedToken(own, flags, None, None, restricting)

    # These let the program write to the unnamed pipes and the events that it makes itself.
    default_entries = security.ACL()
    user = security.GetTokenInformation(own, security.TokenUser)[0]
    for sid in [user, *sids]:
        default_entries.AddAccessAllowedAce(security.ACL_REVISION, win32con.GENERIC_ALL, sid)
    security.SetTokenInformation(token, security.TokenDefaultDacl, default_entries)
    return token


def _lower_integrity(token: Any, scratch: str) -> None:
    """Lower the token to low integrity, which also stops deleting, and open the scratch folder.

    This can't serve for a folder of the user's. That would need the low label too, and a program
    stored under the label runs at low integrity for everyone.
    """
    text = "S:(ML;OICI;NW;;;LW)"
    described = security.ConvertStringSecurityDescriptorToSecurityDescriptor(text, 1)
    label = described.GetSecurityDescriptorSacl()
    kind = security.SE_FILE_OBJECT
    security.SetNamedSecurityInfo(scratch, kind, _LABEL_INFORMATION, None, None, None, label)
    level = (security.ConvertStringSidToSid(_LOW_INTEGRITY), _GROUP_INTEGRITY)
    security.SetTokenInformation(token, security.TokenIntegrityLevel, level)


def _run(scratch: str, command_line: str, *paths: str) -> int:
    divide = paths.index("--")
    folders, frozen = paths[:divide], paths[divide + 1 :]
    token = _restricted_token([scratch, *folders], frozen)
    if not folders:
        _lower_integrity(token, scratch)
    startup: Any = win32process.STARTUPINFO()
    startup.dwFlags = win32process.STARTF_USESTDHANDLES
    startup.lpDesktop = r"Winsta0\Default"
    kinds = (win32api.STD_INPUT_HANDLE, win32api.STD_OUTPUT_HANDLE, win32api.STD_ERROR_HANDLE)
    startup.hStdInput, startup.hStdOutput, startup.hStdError = map(win32api.GetStdHandle, kinds)
    create: Any = win32process.CreateProcessAsUser
    # No creation flags: such a token can inherit this hidden console, but can't make its own.
    process = create(token, None, command_line, None, None, True, 0, None, None, startup)[0]
    win32event.WaitForSingleObject(process, win32event.INFINITE)
    # sys.exit takes a crash's code only as a signed number.
    return ctypes.c_int32(win32process.GetExitCodeProcess(process)).value


if __name__ == "__main__":
    try:
        sys.exit(_run(*sys.argv[1:]))
    except pywintypes.error as error:
        sys.exit(f"the sandbox could not start the program: {error}")
