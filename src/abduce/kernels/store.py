"""Where compiled kernels are kept between runs.

The files hold pickles and machine code, so whoever can write one can run code as its reader. They
therefore lie where the user chose, beside the source, or in a folder that is the user's alone.
"""

import hashlib
import os
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def _private(folder: Path, create: bool) -> bool:
    try:
        if create:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return False
    if os.name == "nt":  # where both fallbacks lie in the user's profile
        return True
    own_folder = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    return own_folder and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def _fallbacks() -> Iterator[Path]:
    home_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    if home_cache.is_absolute():
        yield home_cache / "abduce"
    with suppress(FileNotFoundError):  # there may be no usable temporary folder either
        yield Path(tempfile.gettempdir(), "abduce" if os.name == "nt" else f"abduce-{os.getuid()}")


def _folders(source: Path, create: bool) -> Iterator[Path]:
    """The folders for the kernels of a source file, best first."""
    # Two installs that share a folder must not overwrite each other's files.
    install = hashlib.sha256(os.fsencode(source.parent)).hexdigest()[:16]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, install)
    yield source.parent / "__pycache__"
    yield from (folder / install for folder in _fallbacks() if _private(folder, create))


def read(source: Path, name: str) -> Iterator[bytes]:
    """Every stored file of this name. Its folder need not be writable."""
    for folder in _folders(source, create=False):
        with suppress(OSError):
            yield (folder / name).read_bytes()


def write(source: Path, name: str, content: bytes) -> None:
    """Store a file whole in the first folder that takes it. If none does, the next run compiles."""
    for folder in _folders(source, create=True):
        draft = folder / f"{name}.{uuid.uuid4().hex}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(content)
            draft.replace(folder / name)
            return
        except OSError:
            with suppress(OSError):
                draft.unlink()
