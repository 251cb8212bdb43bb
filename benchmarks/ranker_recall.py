"""How much of a scan's top 100 the HNSW index finds, for the query vectors of sampled questions.

python benchmarks/ranker_recall.py DATABASE
"""

import argparse
from pathlib import Path

import numpy as np

from approxsparql.model import archive
from approxsparql.model.model import Model
from approxsparql.storage import Storage
from approxsparql.training.questions import QuestionSampler, random_tree

TOP = 100


def recalls(model: Model, shapes: int = 100, per_shape: int = 10) -> list[float]:
    rng, found = np.random.default_rng(0), []
    sampler = QuestionSampler(model.facts.evidence.adjacency, rng)
    for _ in range(shapes):
        questions = sampler.sample(random_tree(rng), per_shape)
        for vector in questions.encoded(model.encoder, model.vectors):
            scanned = np.argsort(-(model.vectors @ vector))[:TOP]
            found.append(float(np.isin(scanned, model.ranker.nearest(vector, TOP)).mean()))
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    with Storage(parser.parse_args().database).reading() as snapshot:
        if snapshot.model_folder is None:
            parser.error("the database has no model")
        found = recalls(archive.load(snapshot.model_folder))
    print(
        f"{np.mean(found):.1%} on average over {len(found):,} questions; at worst {min(found):.0%}"
    )
