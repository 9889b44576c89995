"""Creating a private folder on Windows.

`mkdir(mode=0o700)` gives the folder to its owner. After an elevated run the owner is the
administrators' group, and the same user's ordinary programs would be locked out.
"""

import sys
from typing import Any

assert sys.platform == "win32"

import pywintypes  # noqa: E402
import win32api  # noqa: E402
import win32file  # noqa: E402
import win32security  # noqa: E402


def make_folder_for_user(path: str) -> None:
    """Create a folder that the user, the system and administrators can open, elevated or not."""
    security: Any = win32security
    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    user, _ = security.GetTokenInformation(token, security.TokenUser)
    # Protected (P) from the parent's entries. Each gives full access (FA) and is inherited (OICI).
    rules = "D:P"
    for trustee in (security.ConvertSidToStringSid(user), "SY", "BA"):
        rules += f"(A;OICI;FA;;;{trustee})"
    access = security.SECURITY_ATTRIBUTES()
    access.SECURITY_DESCRIPTOR = security.ConvertStringSecurityDescriptorToSecurityDescriptor(
        rules, security.SDDL_REVISION_1
    )
    try:
        win32file.CreateDirectoryW(path, access)
    except pywintypes.error as error:
        raise OSError(None, error.strerror, path, error.winerror) from None
