"""The first run compiles on two cores: the longest kernel here, and the rest in a child process.

numba compiles one function at a time in a process. The child leaves its kernels in the cache. If it
fails, this process finds none there, and compiles each one when it is needed.
"""

import atexit
import gc
import os
import pkgutil
import subprocess
import sys
from contextlib import suppress
from typing import Any

from numba.core import event

from abduce.kernels.signatures import declared

KERNELS: list[Any] = []  # abduce's own, as far as their modules are imported
LONGEST: list[Any] = []  # the one that takes as long as all others, until a kernel is missing
_children: dict[Any, "subprocess.Popen[bytes]"] = {}  # by the kernel that they leave out


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return count or 1


def ready(kernel: Any) -> None:
    """Compile a kernel for its annotations, or load it."""
    kernel.compile(declared(kernel.py_func))


def start_without(longest: Any) -> None:
    names = [f"{own.__module__}:{own.__name__}" for own in KERNELS if own is not longest]
    code = f"from {__name__} import compile_named; compile_named({names!r})"
    if cores() > 1 and sys.executable:
        with suppress(OSError):
            child = _children[longest] = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                start_new_session=True,  # a first Ctrl-C still wants a result
            )
            atexit.register(child.kill)


def wait_for(kernel: Any) -> bool:
    """If a child has this kernel, compile the longest meanwhile. Returns whether one had."""
    if not _children or kernel in _children:
        return False
    longest, child = _children.popitem()
    with event.trigger_event("numba:compile", data={"dispatcher": kernel}):
        ready(longest)
        child.wait()
    return True


def compile_named(names: list[str]) -> None:
    """The child's work."""
    gc.disable()
    kernels = [pkgutil.resolve_name(name) for name in names]
    LONGEST.clear()  # or it would start a child of its own
    for kernel in kernels:
        ready(kernel)
