"""The probability that a fact is true, if it is as likely to be one with an end swapped."""

import numpy as np

from approxsparql.model.circumstances import Circumstances, Features, as_rows
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.scoring.network import logit
from approxsparql.scoring.probability import sigmoid

# For a model without a classifier: its graph is too small to fit one on, or it predates them.
# They are a logistic regression over six graphs of all sizes, rounded.
_ROUGH_OFFSET = -2.4
_ROUGH_WEIGHTS = {
    **dict.fromkeys(("all paths from the subject", "all paths from the object"), 0.2),
    **dict.fromkeys(("subject: mean lift", "object: mean lift"), 2.3),
    **dict.fromkeys(("subject: mean hint", "object: mean hint"), 0.3),
    **dict.fromkeys(("subject: no answer", "object: no answer"), 2.1),
    **dict.fromkeys(("subject: surplus answers", "object: surplus answers"), 0.3),
    "same": -3.0,
}


def plausibility(
    circumstances: Circumstances, classifier: dict[str, Floats], facts: Ints
) -> Floats:
    logits = np.empty(len(facts))
    for places, features in circumstances.of(facts):
        if classifier:
            logits[places] = logit(classifier, facts[places, 1], fact=as_rows(features))
        else:
            logits[places] = _rough_logit(features)
    return sigmoid(logits)


def _rough_logit(features: Features) -> Floats:
    terms = [weight * features[name] for name, weight in _ROUGH_WEIGHTS.items()]
    return np.asarray(_ROUGH_OFFSET + np.sum(terms, axis=0))
