"""Train a model: learn from most of the facts, calibrate on the rest, then learn those too."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from pyoxigraph import Quad

from approxsparql.errors import TrainingError
from approxsparql.model.adjacency import Adjacency
from approxsparql.model.evidence import Evidence
from approxsparql.model.facts import FactModel
from approxsparql.model.model import Model
from approxsparql.model.ranker import Ranker
from approxsparql.model.report import TrainingReport
from approxsparql.model.vocabulary import local_name
from approxsparql.scoring.arrays import Ints
from approxsparql.training import rough
from approxsparql.training.calibration import fit_cosine
from approxsparql.training.classifier import fit_facts, fit_gaps
from approxsparql.training.constant_rules import mine_constant_rules
from approxsparql.training.encoder import EncoderTrainer
from approxsparql.training.examples import sample_examples
from approxsparql.training.holdout import set_aside
from approxsparql.training.options import Options
from approxsparql.training.path_rules import mine_path_rules
from approxsparql.training.predictor import PredictorTrainer
from approxsparql.training.progress import Progress
from approxsparql.training.recipe import Recipe
from approxsparql.training.survey import Survey
from approxsparql.training.traits import collect_traits


def train(survey: Survey, validation: list[Quad] | None, options: Options) -> Model:
    device, rng = _device(options.device), np.random.default_rng(options.seed)
    progress = Progress(options.progress, options.time_budget)
    holdout, remarks = set_aside(survey, validation, options.missing_rate, rng)

    def graph_of(facts: Ints) -> Adjacency:
        return Adjacency.of(
            facts, len(survey.vocabulary.entities), len(survey.vocabulary.predicates)
        )

    kept, refits = graph_of(holdout.kept), len(holdout.kept) < len(survey.facts)
    recipe = Recipe.of(kept, options.time_budget)
    scale = 1.0 if refits else 1 / 0.88
    with _reproducible():
        predictor = PredictorTrainer(kept, recipe.predictor_width, recipe.penalty, rng, device)
        progress.run_while_on_time(
            "Learning links", 0.33 * scale, predictor.fit(kept, holdout.held, recipe.most_epochs)
        )
        encoder = EncoderTrainer(
            predictor.entities.vectors, kept.relation_count, recipe.encoder_width, rng
        )
        progress.run_while_on_time(
            "Learning patterns",
            0.2 * scale,
            encoder.fit(kept, recipe.encoder_steps, recipe.encoder_batch),
        )
        path_rules = progress.run(
            "Mining rules", 0.08 * scale, mine_path_rules(kept, rng, recipe.rule_effort)
        )

        def evidence_of(graph: Adjacency) -> Evidence:
            traits, constants = collect_traits(graph, survey), mine_constant_rules(graph)
            return Evidence(graph, traits, predictor.result(graph), path_rules, constants)

        evidence = evidence_of(kept)
        if len(holdout.held):
            held = graph_of(holdout.held)
            examples = progress.run(
                "Weighing evidence",
                0.18 * scale,
                sample_examples(evidence, held, recipe.questions, rng),
            )
            classifier = progress.run(
                "Calibrating",
                0.07 * scale,
                fit_facts(examples, kept.relation_count // 2, holdout, rng),
            )
            gaps = progress.run(
                "Calibrating", 0.01 * scale, fit_gaps(examples, kept.relation_count, rng)
            )
            facts = FactModel(evidence, classifier, gaps)
            whole = graph_of(np.concatenate([holdout.kept, holdout.held]))
            cosine = fit_cosine(*encoder.result(), kept, whole, holdout.labelling, rng)
        else:
            facts, cosine = rough.rough_fact_model(evidence), rough.COSINE

        if refits:
            stage = "Learning the held-out facts"
            progress.run_while_on_time(
                stage, 0.08, predictor.cool(whole, max(1, predictor.epochs // 3))
            )
            progress.run_while_on_time(
                stage,
                0.04,
                encoder.fit(whole, recipe.encoder_steps // 5, recipe.encoder_batch, pace=0.5),
            )
            facts = replace(facts, evidence=evidence_of(whole))

    vectors, weights = encoder.result()
    ranker = Ranker.of(vectors, options.seed)
    report = TrainingReport(
        survey.revision,
        len(vectors),
        links=_by_short_name(survey.links),
        categories=_by_short_name(survey.categories),
        plain_values=_by_short_name(survey.plain),
        held_out=len(holdout.held),
        missing_rate=options.missing_rate,
        seed=options.seed,
        device=device.type,
        seconds=progress.seconds,
        remarks=remarks,
    )
    return Model(report, survey.vocabulary, facts, vectors, weights, ranker, {"cosine": cosine})


def _device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise TrainingError("CUDA is not available: this torch has no GPU to use. Try --device cpu")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def _reproducible() -> Iterator[None]:
    """Sums in a fixed order. The setting is the process's, so the caller's is put back."""
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("warn")
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_deterministic_debug_mode(before)


def _by_short_name(counts: dict[str, int]) -> dict[str, int]:
    names = [local_name(predicate[1:-1]) for predicate in counts]
    uses = Counter(names)
    return {
        name if uses[name] == 1 else p: counts[p] for name, p in zip(names, counts, strict=True)
    }
