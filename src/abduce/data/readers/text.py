"""Bytes and text from a file or standard input."""

import gzip
import re
import sys
import zlib
from pathlib import Path

from abduce import limits
from abduce.errors import InputError

STDIN = "-"


def read_bytes(path: Path) -> bytes:
    try:
        if str(path) != STDIN and path.stat().st_size > limits.TEXT_BYTES:
            raise InputError(
                f"{path} is larger than 2 GiB, the limit for text. Save it as Parquet."
            )
        with sys.stdin.buffer if str(path) == STDIN else path.open("rb") as file:
            stream = gzip.open(file) if file.peek(2)[:2] == b"\x1f\x8b" else file  # type: ignore[union-attr]  # noqa: SIM115
            parts, size = [], 0
            while size <= limits.TEXT_BYTES and (part := stream.read(2**26)):
                parts.append(part)
                size += len(part)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from error
    if size > limits.TEXT_BYTES:
        raise InputError(f"{path} holds more than 2 GiB, the limit for text. Save it as Parquet.")
    return b"".join(parts)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text, with plain line ends."""
    from charset_normalizer import from_bytes

    raw = read_bytes(path)
    # The library takes a byte order mark off by itself, and has no name for UTF-8 with one.
    codecs = [re.sub(r"(?i)[-_]sig$", "", encoding)] if encoding else ["utf_8", "utf_16", "cp1252"]
    readings = from_bytes(raw, cp_isolation=codecs, threshold=1e9, preemptive_behaviour=False)
    # Its own favourite is the one that looks most like language, which a table does not.
    found = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
    text = "\0" if found is None else str(found)
    if "\0" in text:
        known = f"in the encoding {encoding!r}" if encoding else "in UTF-8, UTF-16 or Windows-1252"
        raise InputError(f"{path} is not text {known}. If it is text, name its --encoding.")
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
