"""Names for the kinds of array in use."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Codes = NDArray[np.int32]
Bits = NDArray[np.uint64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
