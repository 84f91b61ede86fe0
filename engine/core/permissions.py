"""Keeping a private file private when another takes its place."""

import ctypes
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

_ACCESS_LIST = 4  # DACL_SECURITY_INFORMATION


def create_like(new: Path, original: Path) -> None:
    """An empty file with the original's permissions, as far as its drive has any."""
    new.touch(0o600)
    if sys.platform == "win32":
        security, size = ctypes.windll.advapi32, ctypes.c_ulong()
        security.GetFileSecurityW(str(original), _ACCESS_LIST, None, 0, ctypes.byref(size))
        descriptor = ctypes.create_string_buffer(size.value)
        if security.GetFileSecurityW(str(original), _ACCESS_LIST, descriptor, size, ctypes.byref(size)):
            security.SetFileSecurityW(str(new), _ACCESS_LIST, descriptor)
    else:
        # Without the original's group its permissions would admit other people, so the file then stays private.
        with suppress(OSError):
            os.chown(new, -1, original.stat().st_gid)
            shutil.copystat(original, new)
