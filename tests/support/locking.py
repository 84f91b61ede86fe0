"""What Windows does to a file that another program has open. Permissions would not stop a test that runs as root."""

import errno
from pathlib import Path


def _refuse():
    raise PermissionError(errno.EACCES, "The file is being used by another process")


def lock(locked, monkeypatch):
    """It cannot be opened."""
    real = Path.open
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: _refuse() if path == locked else real(path, *a, **k))


def hold(held, monkeypatch, tries=float("inf")):
    """It cannot be moved or replaced, at the first so many tries."""
    real, refused = Path.replace, []

    def replace(source, destination):
        if held in (source, destination) and len(refused) < tries:
            refused.append(source)
            _refuse()
        return real(source, destination)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("time.sleep", lambda _: None)
