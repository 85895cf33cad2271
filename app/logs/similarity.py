"""The default rule for where a session ends."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from queryzoo.logs.columnar import Mask


def breaks(queries: pa.Array, gap: NDArray[np.float64]) -> Mask:
    return gap > 1800
