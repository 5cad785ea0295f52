"""Files that are written whole or not at all."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from abduce.errors import InputError


def check_output(path: Path, inputs: Iterable[str | Path], ending: str) -> None:
    if not path.parent.is_dir() or path.is_dir():
        reason = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise InputError(f"Cannot write {path}: {reason}.")
    if path.exists() and any(Path(other).exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is an input of this run, and is never overwritten.")
    if path.suffix.lower() not in ("", ending):
        raise InputError(f"{path} would hold {ending[1:].upper()}. End its name in {ending}.")


@contextmanager
def whole_file(path: Path, inputs: Iterable[str | Path], ending: str) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if all goes well."""
    check_output(path, inputs, ending)
    try:
        final = path.resolve()
        if final.exists() and not final.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file.")
        with tempfile.TemporaryDirectory(dir=final.parent, prefix=".abduce-") as folder:
            draft = Path(folder, "draft" + path.suffix.lower())
            yield draft
            if final.exists():
                draft.chmod(final.stat().st_mode)
            os.replace(draft, final)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
