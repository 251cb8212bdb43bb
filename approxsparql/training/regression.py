"""A ridge regression of every column on all the others at once, in closed form (Steck, 2019)."""

import numpy as np
import torch
from scipy import sparse

from approxsparql.scoring.arrays import Floats

# Single precision takes half the time, and keeps three digits up to this condition number.
WORST_CONDITION = 10_000


def mutual_effects(amounts: sparse.csr_array, ridge: float) -> Floats:
    """[columns, columns]: a row has the weights that predict its column, and 0 for that itself."""
    gram = amounts.T @ amounts + ridge * sparse.eye_array(amounts.shape[1])
    mild = gram.trace() - ridge * amounts.shape[1] <= ridge * WORST_CONDITION
    dense = torch.from_numpy(gram.astype(np.float32 if mild else np.float64).toarray())
    precision = torch.cholesky_inverse(torch.linalg.cholesky(dense)).numpy().T  # symmetric
    effects = np.asarray(precision / -precision.diagonal()[:, None], np.float32, order="C")
    np.fill_diagonal(effects, 0)
    return effects
