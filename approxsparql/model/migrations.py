"""Read the arrays of an older model as those of today's format."""

from typing import Any

import numpy as np

from approxsparql.model.cells import Cells

Arrays = dict[str, Any]


def upgraded(arrays: Arrays, format: int) -> Arrays:
    for migration in (_from_1_to_2, _from_2_to_3, _from_3_to_4, _from_4_to_5)[format - 1 :]:
        arrays = arrays | migration(arrays)
    return arrays


def _from_1_to_2(arrays: Arrays) -> Arrays:
    """There are no associations, and the features that format 2 added weigh nothing."""
    new_features = {
        "classifier": {"pair": 7, "direct": 7, "subject": 2, "object": 2},
        "gap_estimator": {"source": 2, "direct": 2},
    }
    changed: Arrays = {
        "row_weights": np.zeros(4, np.float32),
        "facts.evidence.associations.popular.keys": np.array([np.iinfo(np.int64).max]),
        "facts.evidence.associations.popular.starts": np.zeros(2, np.int64),
        "facts.evidence.associations.offsets": np.arange(len(arrays["vectors"]) + 1),
        "facts.evidence.associations.answered": np.zeros(len(arrays["vectors"]), np.int64),
        "facts.evidence.associations.effects": np.zeros((0, 1), np.float32),
    }
    for network, counts in new_features.items():
        contexts = len(arrays[f"facts.{network}.contexts"])
        changed[f"facts.{network}.levels"] = np.zeros(contexts, np.float32)
        for group, count in counts.items():
            weights = arrays[name := f"facts.{network}.{group}"]
            changed[name] = np.insert(weights, [len(weights)] * count, 0, axis=0)
    return changed


def _from_2_to_3(arrays: Arrays) -> Arrays:
    """There is no classifier for plausibility, which is therefore rough."""
    return {"plausibility_classifier": {}}


def _from_3_to_4(arrays: Arrays) -> Arrays:
    """The model's recall was not measured, so a deleted fact keeps what training gave it."""
    return {
        "facts.recall": np.zeros((), np.float32),
        "facts.deleted": np.zeros((0, 3), np.int64),
        "facts.evidence.newcomers": 0,
    }


def _from_4_to_5(arrays: Arrays) -> Arrays:
    """The index holds every entity, so each is a cell of its own."""
    return {"cells": Cells.single(len(arrays["vectors"]))}
