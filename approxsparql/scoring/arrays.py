"""The types that formulas are written over."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]

# A formula that takes `xp` is written once for both libraries: training passes torch and its
# tensors, querying numpy and its arrays.
ArrayModule: TypeAlias = Any
Tensor: TypeAlias = Any
Weights: TypeAlias = Mapping[str, Tensor]
