"""Compiling every kernel now, so that no later run has to."""

import abduce.api.analyses  # noqa: F401  (it imports every module that has a kernel)
from abduce.kernels.ahead import KERNELS, ready


def compile_kernels() -> None:
    for kernel in KERNELS:
        ready(kernel)
