"""What each part of the method adds, by the judge's measures on a random split.

The graph is trained on once. Then each row refits the classifier, or changes the search, without
one part.

PYTHONPATH=JUDGE_FOLDER python benchmarks/ablation.py DATASET
"""

import argparse
import contextlib
import io
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import judge
import numpy as np

import approxsparql
from approxsparql.inference import calibration, retrieval
from approxsparql.model import archive
from approxsparql.model import evidence as feature
from approxsparql.model.model import Model
from approxsparql.training import classifier, trainer
from approxsparql.training.examples import Examples
from approxsparql.training.holdout import Labelling, Trial
from approxsparql.training.progress import Progress

PREDICTOR = [feature.SCORE, feature.SCORE + 1, feature.LIKENESS]
RULES = [
    *range(feature.BEST_PATH, feature.NEAR),
    *range(feature.ASSOCIATION, feature.PAIR_FEATURES),
]
NO_CORRECTION = Labelling(share=1 - 1e-6, shift=0.0)


def refitted(
    model: Model, examples: Examples, trial: Trial, pair: list[int], end: list[int]
) -> Model:
    """With a classifier that is blind to these features of a pair, and of its ends."""
    blind = {"pair_features": pair, "source_features": end, "target_features": end}
    examples = replace(examples, **{name: getattr(examples, name).copy() for name in blind})
    for name, columns in blind.items():
        getattr(examples, name)[:, columns] = 0
    predicates, rng = len(model.vocabulary.predicates), np.random.default_rng(0)
    fitting = classifier.fit_facts(examples, predicates, trial, rng)
    weights = Progress(None, None, total=1).run("Calibrating", 1, fitting)
    for name, rows in {"pair": pair, "direct": pair, "subject": end, "object": end}.items():
        weights[name][rows] = 0
    return replace(model, facts=replace(model.facts, classifier=weights))


def variants(model: Model, examples: Examples, trial: Trial) -> Iterator[tuple[str, Model]]:
    yield "nothing", model
    yield "the predictor", refitted(model, examples, trial, PREDICTOR, [feature.LEVEL])
    yield "rules and associations", refitted(model, examples, trial, RULES, [])
    uncorrected = replace(trial, labelling=NO_CORRECTION, labelling_if_linked=NO_CORRECTION)
    yield "the corrected loss", refitted(model, examples, uncorrected, [], [])
    yield "row calibration", replace(model, row_weights=0 * model.row_weights)
    deaf = model.row_weights.copy()
    deaf[[calibration.ENCODED, calibration.COSINE]] = 0
    yield "MPQE's score", replace(model, row_weights=deaf)
    nothing = np.empty(0, np.int64)
    with patch.multiple(retrieval, candidates=lambda *_: nothing, looked_up=lambda *_: []):
        yield "MPQE's score and candidates", replace(model, row_weights=deaf)


def figures(referee: judge.Judge, work: Path, count: int) -> list[str]:
    ask = judge.connect(work, "")
    link = referee.accuracy(referee.links(10 * count), ask)["mrr"]
    shapes = [referee.accuracy(referee.sampled(shape, count), ask) for shape in judge.POSITIVE]
    positive = np.mean([shape["mrr"] for shape in shapes])
    deep = np.mean([shape["deep_mrr"] for shape in shapes if shape["deep_mrr"] is not None])
    with contextlib.redirect_stdout(io.StringIO()):
        fit = judge.reliability(referee.calibration(count, ask))
    ranking = (f"{mrr:.1f}" for mrr in (link, positive, deep))
    return [*ranking, f"{fit['calibration_gap']:.3f}", f"{fit['brier_skill']:.2f}"]


def main(dataset: Path, seed: int, count: int, work: Path) -> None:
    split = judge.random_split(dataset, seed)
    judge.write_ntriples(split.known, work / "known.nt")
    database = approxsparql.open(work / "db", write=True)
    database.load(work / "known.nt")
    with (
        patch.object(trainer, "fit_facts", wraps=classifier.fit_facts) as fitting,
        patch.object(archive, "save", wraps=archive.save) as saving,
    ):
        database.train()
    (model, _), (examples, _, trial, _) = saving.call_args.args, fitting.call_args.args
    referee = judge.Judge(split, seed)
    print("| without | link | positive | deep | gap | Brier skill |")
    for name, variant in variants(model, examples, trial):
        with patch.object(archive, "load", return_value=variant):
            print("|", " | ".join([name, *figures(referee, work, count)]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=300, help="questions per shape")
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), work=Path(folder))
