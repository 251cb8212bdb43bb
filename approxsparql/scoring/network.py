"""The small network behind every probability."""

from approxsparql.scoring.arrays import Tensor, Weights


def logit(weights: Weights, context: Tensor, **features: Tensor) -> Tensor:
    """Two hidden layers over named groups of features, [..., n] each, which broadcast together.

    The first group has the full shape, and also reaches the output directly. That keeps the order
    of strong candidates where the hidden layers level off. `context` picks learned biases.
    """
    (name, main), *others = features.items()
    shared = weights["bias"] + weights["contexts"][context]
    for other, values in others:
        shared = shared + values @ weights[other]
    hidden = main @ weights[name]
    hidden += shared
    hidden = hidden.clip(min=0) @ weights["hidden"] + weights["hidden_bias"]
    offset = weights["offset"] + weights["levels"][context]
    return hidden.clip(min=0) @ weights["output"] + main @ weights["direct"] + offset
