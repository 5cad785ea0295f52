"""A cached kernel loads without numba's registries, unless it needs a symbol of theirs."""

import subprocess
import sys

KERNEL = """
import math
from abduce.kernels.jit import kernel

@kernel
def grown(x):
    return math.lgamma(x)
"""
SCRIPT = """
import sys
import numba
from llvmlite import binding
from own import grown

if "lacking" in sys.argv:
    binding.address_of_symbol = lambda name: None
assert grown(2.0) == 0
print("numba.np.arraymath" in sys.modules)
if "user" in sys.argv:
    import numpy as np
    assert numba.njit(lambda n: np.arange(n).cumsum()[-1] + grown(1.0))(4) == 6
"""


def test_registries_are_loaded_only_when_needed(tmp_path):
    (tmp_path / "own.py").write_text(KERNEL)
    (tmp_path / "script.py").write_text(SCRIPT)

    def loaded(*words):
        command = [sys.executable, tmp_path / "script.py", *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    loaded()
    assert (loaded("user"), loaded("lacking")) == ("False", "True")
