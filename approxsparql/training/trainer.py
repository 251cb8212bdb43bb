"""Train a model: learn from most of the facts, calibrate on the rest, then learn those too."""

from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version

import numpy as np
from pyoxigraph import Quad

from approxsparql.errors import TrainingError
from approxsparql.inference.calibration import ROW_FEATURES
from approxsparql.inference.threads import one_thread
from approxsparql.model.adjacency import Adjacency
from approxsparql.model.drift import Drift
from approxsparql.model.evidence import Evidence
from approxsparql.model.facts import FactModel
from approxsparql.model.model import Model
from approxsparql.model.ranker import Ranker
from approxsparql.model.report import TrainingReport
from approxsparql.model.rules import PathRules
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.training import rough
from approxsparql.training.classifier import fit_facts, fit_gaps
from approxsparql.training.continuing import continue_training, obstacle
from approxsparql.training.cosine import fit_cosine
from approxsparql.training.encoder import EncoderTrainer
from approxsparql.training.evidence import collect_evidence
from approxsparql.training.examples import Examples, sample_examples
from approxsparql.training.hardware import Hardware, one_torch_thread, reproducible
from approxsparql.training.holdout import Holdout, Trial, set_aside
from approxsparql.training.options import Options
from approxsparql.training.path_rules import mine_path_rules
from approxsparql.training.plausibility import fit_plausibility
from approxsparql.training.predictor import PredictorTrainer
from approxsparql.training.progress import Progress
from approxsparql.training.ranks import is_leader
from approxsparql.training.recall import measure_recall
from approxsparql.training.recipe import (
    CLASSIFIER,
    ENCODER,
    EXAMPLES,
    PLAUSIBILITY,
    PREDICTOR,
    REFIT,
    ROWS,
    Recipe,
)
from approxsparql.training.rows import fit_rows
from approxsparql.training.survey import Survey
from approxsparql.training.swaps import sample_claims

Network = dict[str, Floats]


def train(
    survey: Survey,
    validation: list[Quad] | None,
    options: Options,
    current: tuple[Model, Drift] | None,
    keep: Callable[[Model], None],
) -> TrainingReport:
    """From the `current` model, if one is given and nothing stands in the way."""
    model = _trained(survey, validation, options, current)
    if is_leader():
        keep(model)
    return model.report


def _trained(
    survey: Survey,
    validation: list[Quad] | None,
    options: Options,
    current: tuple[Model, Drift] | None,
) -> Model:
    hardware = Hardware.chosen(options.device)
    if hardware.team.size > 1:
        hardware.team.require_same(_premises(survey, validation, options, current, hardware))
    reason = current and obstacle(survey, *current)
    with reproducible():
        if current and not reason:
            return continue_training(survey, *current, options, hardware)
        training = _Training(survey, validation, options, hardware)
        if reason:
            training.notices.append(f"training started afresh, because {reason}")
        return training.run()


def _premises(
    survey: Survey,
    validation: list[Quad] | None,
    options: Options,
    current: tuple[Model, Drift] | None,
    hardware: Hardware,
) -> dict[str, object]:
    """All that the steps of training follow from."""
    return {
        "graphs": survey.digest(),
        "validation facts": validation and sorted(survey.vocabulary.facts(validation).tolist()),
        "options": replace(options, progress=None),
        "models to continue from": current and (current[0].report, current[1]),
        "kinds of processor": hardware.kind,
        "versions": [version(package) for package in ("approxsparql", "numpy", "torch")],
    }


class _Training:
    def __init__(
        self, survey: Survey, validation: list[Quad] | None, options: Options, hardware: Hardware
    ) -> None:
        self.survey, self.options, self.hardware = survey, options, hardware
        self.rng, self.team = np.random.default_rng(options.seed), hardware.team
        self.progress = Progress(
            options.progress, options.time_budget, team=self.team, spent=survey.seconds
        )
        self.holdout, self.notices = set_aside(survey, validation, options)
        self.kept = self._graph(self.holdout.whole.kept)
        self.calibrates = len(self.holdout.whole.held) > 0
        drawn = len(survey.facts) - len(self.holdout.whole.kept)
        self.refits = drawn > 0
        self.recipe = Recipe.of(self.kept, drawn, options.time_budget, hardware.is_quick)
        if not self.recipe.in_parts:
            self.holdout = Holdout(self.holdout.whole, [self.holdout.whole])
        calibration = EXAMPLES + CLASSIFIER + ROWS + PLAUSIBILITY
        skipped = calibration * (not self.calibrates) + REFIT * (not self.refits)
        self.progress.plan(1 - skipped + self.recipe.rule_share + self.recipe.bookkeeping_share)

    def run(self) -> Model:
        trial, recipe, progress = self.holdout.whole, self.recipe, self.progress
        predictor, rules = self._learn_links(self.kept, trial.held)
        encoder = EncoderTrainer(predictor, recipe, self.rng)
        fitting = encoder.fit(self.kept, recipe.encoder_steps)
        progress.run_on_time("Learning patterns", ENCODER, fitting)

        evidence = self._evidence(self.kept, predictor, rules)
        progress.passed("Counting", recipe.bookkeeping_share / 3)
        if not self.calibrates:
            model = self._model(rough.rough_fact_model(evidence), encoder)
            progress.passed("Indexing", recipe.bookkeeping_share * 2 / 3)
            return model
        facts = FactModel(evidence, *self._classifiers(predictor, evidence))
        whole = self._graph(np.concatenate([trial.kept, trial.held]))
        vectors, weights = encoder.result()

        if self.refits:
            # Path rules keep their confidences, which are what the classifier has learned to read.
            stage, steps = "Learning the held-out facts", recipe.encoder_steps // 5
            progress.run_on_time(stage, 0.7 * REFIT, predictor.refit(whole))
            progress.run_on_time(stage, 0.3 * REFIT, encoder.fit(whole, steps, pace=0.5))
            evidence = self._evidence(whole, predictor, rules)
        model = self._model(replace(facts, evidence=evidence), encoder)
        progress.passed("Indexing", recipe.bookkeeping_share * 2 / 3)
        del predictor, encoder  # their optimizers take more memory than the model does

        # Rows are calibrated on the model from before the refit, which borrows only the index.
        ranker, labelling = replace(model.ranker, vectors=vectors), trial.labelling
        with one_thread(), one_torch_thread():
            cosine_line = fit_cosine(ranker, weights, self.kept, whole, labelling, self.rng)
            recall = measure_recall(model, facts, trial.held, self.rng)
        model = replace(model, cosine_line=cosine_line)
        unspoilt = replace(model, facts=facts, vectors=vectors, encoder=weights, ranker=ranker)
        asking = fit_rows(unspoilt, whole, labelling, recipe.patterns, self.rng, self.team)
        return replace(
            model,
            facts=replace(model.facts, recall=recall),
            row_weights=progress.run("Calibrating patterns", ROWS, asking),
            plausibility_classifier=self._plausibility_classifier(model),
            report=self._report(),
        )

    def _learn_links(self, graph: Adjacency, held: Ints) -> tuple[PredictorTrainer, PathRules]:
        recipe = self.recipe
        predictor = PredictorTrainer(graph, recipe.predictor, self.rng, self.hardware)
        fitting = predictor.fit(graph, held)
        self.progress.run_on_time("Learning links", PREDICTOR / recipe.rounds, fitting)
        mining = mine_path_rules(graph, self.rng, recipe.rule_effort, self.team)
        return predictor, self.progress.run(
            "Mining rules", recipe.rule_share / recipe.rounds, mining
        )

    def _classifiers(
        self, predictor: PredictorTrainer, evidence: Evidence
    ) -> tuple[Network, Network]:
        if len(self.holdout.parts) > 1:
            found = self._examples_by_part(self.holdout, predictor, evidence.path_rules)
        else:  # the evidence of a single part is at hand
            found = self._examples(self.holdout.whole, predictor, evidence, parts=1)
        for fold in range(1, self.recipe.rounds):
            other = Holdout.drawn(self.survey.facts, self.options, fold)
            learned = self._learn_links(self._graph(other.whole.kept), other.whole.held)
            found += self._examples_by_part(other, *learned)
        found = self.team.pooled(found)
        if not any(len(examples.labels) for examples in found):
            raise TrainingError("nothing to learn from: hardly any two facts share a predicate")
        examples, relations = Examples.joined(found), self.kept.relation_count
        facts = fit_facts(examples, relations // 2, self.holdout.parts[0], self.rng)
        gaps = fit_gaps(examples, relations, self.rng)
        with one_torch_thread():
            classifier = self.progress.run("Calibrating", 0.9 * CLASSIFIER, facts)
            return classifier, self.progress.run("Calibrating", 0.1 * CLASSIFIER, gaps)

    @one_torch_thread()
    @one_thread()
    def _examples_by_part(
        self, holdout: Holdout, predictor: PredictorTrainer, rules: PathRules
    ) -> list[Examples]:
        found = []
        for trial in holdout.parts:
            evidence = self._evidence(self._graph(trial.kept), predictor, rules)
            found += self._examples(trial, predictor, evidence, len(holdout.parts))
        return found

    @one_torch_thread()
    @one_thread()
    def _examples(
        self, trial: Trial, predictor: PredictorTrainer, evidence: Evidence, parts: int
    ) -> list[Examples]:
        held, count = self._graph(trial.held), self.recipe.questions // parts
        sampling = sample_examples(evidence, held, predictor, count, self.rng)
        return self.progress.run(
            "Weighing evidence", EXAMPLES / self.recipe.rounds / parts, sampling
        )

    @one_torch_thread()
    def _plausibility_classifier(self, model: Model) -> Network:
        stage = "Calibrating plausibility"
        sampling = sample_claims(model.circumstances, self.recipe.claim_effort, self.rng, self.team)
        claims = self.progress.run(stage, 0.8 * PLAUSIBILITY, sampling)
        fitting = fit_plausibility(claims, len(model.vocabulary.predicates), self.rng)
        return self.progress.run(stage, 0.2 * PLAUSIBILITY, fitting)

    def _model(self, facts: FactModel, encoder: EncoderTrainer) -> Model:
        """With what is not calibrated yet left rough."""
        vectors, weights = encoder.result()
        ranker = Ranker.of(vectors, facts.evidence.adjacency.degrees, self.options.seed)
        vocabulary, line = self.survey.vocabulary, rough.COSINE_LINE
        unbent = np.zeros(ROW_FEATURES, np.float32)
        return Model(self._report(), vocabulary, facts, vectors, weights, line, ranker, unbent, {})

    def _graph(self, facts: Ints) -> Adjacency:
        vocabulary = self.survey.vocabulary
        return Adjacency.of(facts, len(vocabulary.entities), len(vocabulary.predicates))

    def _evidence(
        self, graph: Adjacency, predictor: PredictorTrainer, rules: PathRules
    ) -> Evidence:
        return collect_evidence(graph, self.survey, predictor.result(graph), rules)

    def _report(self) -> TrainingReport:
        return TrainingReport(
            **self.survey.for_report(),
            held_out=len(self.holdout.whole.held),
            missing_rate=self.options.missing_rate,
            seed=self.options.seed,
            device=self.hardware.device.type,
            seconds=self.progress.seconds,
            remarks=self.notices + self.progress.notices,
        )
