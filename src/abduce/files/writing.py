"""Files that are written whole or not at all."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from abduce.errors import InputError


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _beside(final: Path) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(dir=final.parent, prefix=".abduce-")


def check_output(path: Path, inputs: Iterable[str | Path], ending: str) -> None:
    """Refuse a path that could not or must not be written, before any work is spent on it."""
    with _explained(path):
        if not path.parent.is_dir() or path.is_dir():
            reason = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
            raise InputError(f"Cannot write {path}: {reason}.")
        if path.exists() and any(os.path.exists(one) and path.samefile(one) for one in inputs):
            raise InputError(f"{path} is an input of this run, and is never overwritten.")
        if path.suffix.lower() not in ("", ending):
            raise InputError(f"{path} would hold {ending[1:].upper()}. End its name in {ending}.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only.")
        # Only trying tells whether the folder takes a file of this name.
        final = Path(os.path.realpath(path))
        with _beside(final) as folder:
            Path(folder, final.name).touch()


@contextmanager
def whole_file(path: Path, inputs: Iterable[str | Path], ending: str) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if all goes well."""
    check_output(path, inputs, ending)
    final = Path(os.path.realpath(path))
    with _explained(path), _beside(final) as folder:
        draft = Path(folder, "draft" + path.suffix.lower())
        yield draft
        # Some file systems report a full disk only now.
        with draft.open("ab") as written:
            os.fsync(written.fileno())
        if final.exists():
            draft.chmod(final.stat().st_mode)
        os.replace(draft, final)
