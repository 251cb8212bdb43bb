"""A ridge regression of every column on all the others at once, in closed form (Steck, 2019)."""

import numpy as np
import torch
from scipy import sparse

from approxsparql.scoring.arrays import Floats


def mutual_effects(amounts: sparse.csr_array, ridge: float) -> Floats:
    """[columns, columns]: a row has the weights that predict its column, and 0 for that itself."""
    identity = np.eye(amounts.shape[1])
    gram = torch.from_numpy((amounts.T @ amounts).toarray() + ridge * identity)
    precision = torch.cholesky_inverse(torch.linalg.cholesky(gram)).numpy()
    return (identity - precision / precision.diagonal()[:, None]).astype(np.float32, order="C")
