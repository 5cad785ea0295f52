"""The first run compiles on two cores: the longest kernel in a child process, the rest here.

numba compiles one function at a time in a process. The child leaves its kernel in the cache. If it
fails, this process finds none there, and compiles that kernel itself.
"""

import atexit
import importlib
import os
import subprocess
import sys
from contextlib import suppress
from typing import Any

from numba.core import event

from abduce.kernels.signatures import declared

KERNELS: list[Any] = []  # abduce's own, as far as their modules are imported
ASIDE: list[Any] = []  # those to compile in a child, until one is started
_children: dict[Any, "subprocess.Popen[bytes]"] = {}


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return count or 1


def ready(kernel: Any) -> None:
    """Compile a kernel for its annotations, or load it."""
    kernel.compile(declared(kernel.py_func))


def start(kernel: Any) -> None:
    if cores() > 1 and sys.executable:
        with suppress(OSError):
            child = _children[kernel] = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, kernel.__module__, kernel.__name__],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                start_new_session=True,  # a first Ctrl-C still wants a result
            )
            atexit.register(child.kill)


def wait_for(kernel: Any) -> bool:
    """If a child has this kernel, compile all others meanwhile. Returns whether one had."""
    if (child := _children.pop(kernel, None)) is None:
        return False
    with event.trigger_event("numba:compile", data={"dispatcher": kernel}):
        for other in KERNELS:
            if other is not kernel:
                ready(other)
        child.wait()
    return True


if __name__ == "__main__":
    import gc

    gc.disable()
    ready(getattr(importlib.import_module(sys.argv[1]), sys.argv[2]))
