"""Train on from the current model. What learns the graph is renewed, and what weighs the evidence
stays: the classifiers, and the path rules whose confidences they have learned to read."""

from dataclasses import replace

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.drift import Drift
from approxsparql.model.model import Model
from approxsparql.model.ranker import Ranker
from approxsparql.scoring.arrays import Floats
from approxsparql.training.encoder import EncoderTrainer
from approxsparql.training.evidence import collect_evidence
from approxsparql.training.hardware import Hardware
from approxsparql.training.options import Options
from approxsparql.training.predictor import PredictorTrainer
from approxsparql.training.progress import Progress
from approxsparql.training.recipe import CONTINUED, Recipe
from approxsparql.training.survey import Survey

MOST_CHANGE = 0.5  # in all, since the classifiers were fitted
_PREDICTOR, _ENCODER, _COUNTING = 0.5, 0.3, 0.2  # shares of the time


def obstacle(survey: Survey, model: Model, drift: Drift) -> str | None:
    """Why training has to start afresh."""
    if model.report.rough:
        return "the model's graph was too small to calibrate on"
    if survey.vocabulary.predicates != model.vocabulary.predicates:
        return "the graph has gained or lost a predicate"
    if model.report.changed_share + drift.share > MOST_CHANGE:
        return f"the graph has changed by more than {MOST_CHANGE:.0%} since the last full training"
    return None


def continue_training(
    survey: Survey, model: Model, drift: Drift, options: Options, hardware: Hardware
) -> Model:
    """`model` has caught up with the graph, so its new entities have vectors to start from."""
    rng = np.random.default_rng(options.seed)
    progress = Progress(options.progress, options.time_budget, 1, hardware.team, survey.seconds)
    vocabulary, before = survey.vocabulary, model.facts.evidence
    graph = Adjacency.of(survey.facts, len(vocabulary.entities), len(vocabulary.predicates))
    recipe = Recipe.of(
        graph, 0, options.time_budget and options.time_budget / CONTINUED, hardware.is_quick
    )
    rows = model.vocabulary.numbers(vocabulary.entities)

    def carried_over(vectors: Floats) -> Floats:
        """Only a new category has no vector yet."""
        fresh = 1e-3 * rng.standard_normal((np.count_nonzero(rows < 0), vectors.shape[1]))
        (carried := vectors[rows])[rows < 0] = fresh
        return carried

    start = carried_over(before.predictor.entities), before.predictor.relations
    predictor = PredictorTrainer(graph, recipe.predictor, rng, hardware, start)
    progress.run_on_time("Learning links", _PREDICTOR, predictor.go_on(graph))
    encoder = EncoderTrainer(predictor, recipe, rng, (carried_over(model.vectors), model.encoder))
    steps = max(20, int(CONTINUED * recipe.encoder_steps))
    progress.run_on_time("Learning patterns", _ENCODER, encoder.fit(graph, steps, pace=0.25))

    evidence = collect_evidence(graph, survey, predictor.result(graph), before.path_rules)
    vectors, weights = encoder.result()
    ranker = Ranker.of(vectors, graph.degrees, options.seed)
    progress.passed("Counting", _COUNTING)
    report = replace(
        model.report,
        **survey.for_report(),
        seed=options.seed,
        device=hardware.device.type,
        seconds=progress.seconds,
        remarks=progress.notices,
        changed_share=model.report.changed_share + drift.share,
    )
    # The vectors still remember the deleted facts.
    renumbered, deleted = np.full(len(model.vectors), -1), model.facts.deleted.copy()
    renumbered[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    deleted[:, ::2] = renumbered[deleted[:, ::2]]
    facts = replace(model.facts, evidence=evidence, deleted=deleted[(deleted >= 0).all(axis=1)])
    return replace(
        model,
        report=report,
        vocabulary=vocabulary,
        facts=facts,
        vectors=vectors,
        encoder=weights,
        ranker=ranker,
    )
