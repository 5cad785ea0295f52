"""Names for the kinds of array in use."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Codes = NDArray[np.int32]
Bits = NDArray[np.uint64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Kernels are compiled for their annotations, which therefore say if an array has two axes.
IntTable = Annotated[Ints, 2]
CodeTable = Annotated[Codes, 2]
BitTable = Annotated[Bits, 2]
