"""Compiling every kernel now, so that no later run has to."""

import numpy as np
import pandas as pd

from abduce.api.analyses import compare
from abduce.api.solving import solve
from abduce.packed.layout import pack_problem
from abduce.problem.linear import INFINITY
from abduce.problem.problem import Problem
from abduce.solvers.control import Control
from abduce.solvers.search.explorer import LONG_ROOM, Explorer


def compile_kernels() -> None:
    """Run each kernel once, in each of its forms, on a small generated table."""
    rows = np.arange(48)
    frame = pd.DataFrame({"x": rows % 7, "label": rows % 5, "y": (rows % 7 > 2) & (rows % 5 > 1)})
    problem = Problem.from_table(frame, target="y", nominal="label", threads=1)
    for sets in (False, True):
        solve(problem, sets=sets).to_dict()
    compare(problem, attempts=100)
    # Only a long search grows the second tree.
    packed = pack_problem(problem.linear)
    Explorer(packed, LONG_ROOM).run([(INFINITY, packed.root())], None, -INFINITY, 1, Control())
