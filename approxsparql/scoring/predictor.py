"""The ComplEx link predictor (Trouillon et al., 2016), with inverses as relations of their own.

A vector holds its real parts, then its imaginary parts. The score of (source, relation, target)
is `ask(source, relation) @ target`.
"""

from approxsparql.scoring.arrays import ArrayModule, Tensor


def ask(xp: ArrayModule, source: Tensor, relation: Tensor) -> Tensor:
    """The query vector of (source, relation, ?): their complex product. [..., d] throughout."""
    (a, b), (c, d) = _parts(source), _parts(relation)
    return xp.concatenate([a * c - b * d, a * d + b * c], axis=-1)


def ask_back(xp: ArrayModule, target: Tensor, relation: Tensor) -> Tensor:
    """The vector whose product with a source scores (source, relation, target)."""
    (a, b), (c, d) = _parts(target), _parts(relation)
    return xp.concatenate([a * c + b * d, b * c - a * d], axis=-1)


def _parts(vectors: Tensor) -> tuple[Tensor, Tensor]:
    half = vectors.shape[-1] // 2
    return vectors[..., :half], vectors[..., half:]
