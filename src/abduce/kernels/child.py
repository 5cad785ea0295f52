"""Compilation that Ctrl-C can end.

LLVM cannot be stopped, and a thread that is left to finish would hold numba's lock on every other
kernel. So such a compilation runs in a child process, which can be killed.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

_POLL_SECONDS = 0.1
_interrupt: ContextVar[threading.Event | None] = ContextVar("interrupt", default=None)


class _AbandonedError(Exception):
    pass


@contextmanager
def abandon_compiling_on(interrupt: threading.Event | None) -> Iterator[None]:
    """Leave the block if `interrupt` is set while a kernel that it calls is being compiled."""
    token = _interrupt.set(interrupt)
    try:
        with suppress(_AbandonedError):
            yield
    finally:
        _interrupt.reset(token)


def wanted() -> bool:
    return _interrupt.get() is not None and bool(sys.executable)


def output_of(module: str, request: bytes) -> bytes:
    """What a module writes when it is run on `request`; nothing if it cannot be run."""
    interrupt, output = _interrupt.get(), None
    assert interrupt is not None
    try:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", module, request.hex()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
    except OSError:
        return b""
    with child:
        try:
            while output is None and not interrupt.is_set():
                with suppress(subprocess.TimeoutExpired):
                    output, _ = child.communicate(timeout=_POLL_SECONDS)
        finally:
            child.kill()
    # A terminal sends Ctrl-C to the child as well, whose end may be noticed first.
    if not output and interrupt.wait(_POLL_SECONDS):
        raise _AbandonedError
    return output or b""
