"""Fixed weights for a graph with too few facts to fit any on.

They read only the rules and the nearness of the two entities. So the order of the guesses comes
from the evidence in the graph, and depends on no seed and no name.
"""

import numpy as np

from approxsparql.model import evidence as feature
from approxsparql.model.evidence import Evidence
from approxsparql.model.facts import FactModel
from approxsparql.scoring.arrays import Floats

_OFFSET = -9.3
_WEIGHTS = {
    **dict.fromkeys((feature.BEST_PATH, feature.BEST_PATH + 1), 0.3),
    **dict.fromkeys((feature.ALL_PATHS, feature.ALL_PATHS + 1), 0.3),
    **dict.fromkeys((feature.ALL_CONSTANTS, feature.ALL_CONSTANTS + 1), 0.1),
    **dict.fromkeys((feature.NEAR + 1, feature.NEAR + 2), 0.25),
    feature.MIRROR: 0.6,
    feature.SAME: -3.0,
}
COSINE_LINE = np.array([5.0, -6.0], np.float32)


def rough_fact_model(evidence: Evidence) -> FactModel:
    ends = evidence.of_ends(np.zeros(1, np.int64), 0).shape[1]
    relations = evidence.adjacency.relation_count
    pair = np.zeros(feature.PAIR_FEATURES, np.float32)
    pair[list(_WEIGHTS)] = list(_WEIGHTS.values())
    sizes = {"subject": ends, "object": ends, "predicate": len(evidence.of_predicate(0))}
    classifier = _linear(pair, _OFFSET, relations // 2, pair=len(pair), **sizes)
    gap_estimator = _linear(np.zeros(ends, np.float32), 0.0, relations, source=ends)
    return FactModel(evidence, classifier, gap_estimator)


def _linear(direct: Floats, offset: float, contexts: int, **sizes: int) -> dict[str, Floats]:
    """A network whose hidden layers are one idle unit each."""
    shapes = {
        name: (size, 1) for name, size in (sizes | {"contexts": contexts, "hidden": 1}).items()
    }
    weights: dict[str, Floats] = {
        name: np.zeros(shape, np.float32) for name, shape in shapes.items()
    }
    weights |= {name: np.zeros(1, np.float32) for name in ("bias", "hidden_bias", "output")}
    weights["levels"] = np.zeros(contexts, np.float32)
    return weights | {"direct": direct, "offset": np.array(offset, np.float32)}
