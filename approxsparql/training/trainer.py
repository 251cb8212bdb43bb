"""Train a model: learn from most of the facts, calibrate on the rest, then learn those too."""

from collections.abc import Callable
from dataclasses import replace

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
from approxsparql.training.hardware import choose_device, one_torch_thread, reproducible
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
    RULES,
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
    reason = current and obstacle(survey, *current)
    with reproducible():
        if current and not reason:
            return continue_training(survey, *current, options)
        training = _Training(survey, validation, options)
        if reason:
            training.notices.append(f"training started afresh, because {reason}")
        return training.run()


class _Training:
    def __init__(self, survey: Survey, validation: list[Quad] | None, options: Options) -> None:
        self.survey, self.options = survey, options
        self.device, self.rng = choose_device(options.device), np.random.default_rng(options.seed)
        self.holdout, self.notices = set_aside(survey, validation, options)
        self.kept = self._graph(self.holdout.whole.kept)
        self.calibrates = len(self.holdout.whole.held) > 0
        drawn = len(survey.facts) - len(self.holdout.whole.kept)
        self.refits = drawn > 0
        self.recipe = Recipe.of(self.kept, drawn, options.time_budget)
        calibration = EXAMPLES + CLASSIFIER + ROWS + PLAUSIBILITY
        skipped = calibration * (not self.calibrates) + REFIT * (not self.refits)
        self.progress = Progress(options.progress, options.time_budget, total=1 - skipped)

    def run(self) -> Model:
        trial, recipe, progress = self.holdout.whole, self.recipe, self.progress
        predictor, rules = self._learn_links(trial)
        encoder = EncoderTrainer(predictor, recipe, self.rng)
        fitting = encoder.fit(self.kept, recipe.encoder_steps)
        progress.run_on_time("Learning patterns", ENCODER, fitting)

        evidence = self._evidence(self.kept, predictor, rules)
        if not self.calibrates:
            return self._model(rough.rough_fact_model(evidence), encoder, rough.COSINE_LINE)
        facts = FactModel(evidence, *self._classifiers(predictor, evidence))
        whole = self._graph(np.concatenate([trial.kept, trial.held]))
        vectors, weights = encoder.result()
        cosine_line = fit_cosine(vectors, weights, self.kept, whole, trial.labelling, self.rng)

        if self.refits:
            # Path rules keep their confidences, which are what the classifier has learned to read.
            stage, steps = "Learning the held-out facts", recipe.encoder_steps // 5
            progress.run_on_time(stage, 0.7 * REFIT, predictor.refit(whole))
            progress.run_on_time(stage, 0.3 * REFIT, encoder.fit(whole, steps, pace=0.5))
            evidence = self._evidence(whole, predictor, rules)
        model = self._model(replace(facts, evidence=evidence), encoder, cosine_line)

        # Rows are calibrated on the model from before the refit, which borrows only the index.
        unspoilt = replace(model, facts=facts, vectors=vectors, encoder=weights)
        asking = fit_rows(unspoilt, whole, trial.labelling, recipe.patterns, self.rng)
        row_weights = progress.run("Calibrating patterns", ROWS, asking)
        classifier = self._plausibility_classifier(model)
        with one_thread():
            recall = measure_recall(model, facts, trial.held, self.rng)
        return replace(
            model,
            facts=replace(model.facts, recall=recall),
            row_weights=row_weights,
            plausibility_classifier=classifier,
            report=self._report(),
        )

    def _learn_links(self, trial: Trial) -> tuple[PredictorTrainer, PathRules]:
        graph, recipe = self._graph(trial.kept), self.recipe
        predictor = PredictorTrainer(graph, recipe.predictor, self.rng, self.device)
        fitting = predictor.fit(graph, trial.held)
        self.progress.run_on_time("Learning links", PREDICTOR / recipe.rounds, fitting)
        mining = mine_path_rules(graph, self.rng, recipe.rule_effort)
        return predictor, self.progress.run("Mining rules", RULES / recipe.rounds, mining)

    def _classifiers(
        self, predictor: PredictorTrainer, evidence: Evidence
    ) -> tuple[Network, Network]:
        if self.refits:
            found = self._examples_by_part(self.holdout, predictor, evidence.path_rules)
        else:  # validation facts come in one part, whose evidence is at hand
            found = [self._examples(self.holdout.whole, predictor, evidence, parts=1)]
        for fold in range(1, self.recipe.rounds):
            other = Holdout.drawn(self.survey.facts, self.options, fold)
            found += self._examples_by_part(other, *self._learn_links(other.whole))
        examples, relations = Examples.joined(found), self.kept.relation_count
        if not len(examples.labels):
            raise TrainingError("nothing to learn from: hardly any two facts share a predicate")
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
            found.append(self._examples(trial, predictor, evidence, len(holdout.parts)))
        return found

    @one_torch_thread()
    @one_thread()
    def _examples(
        self, trial: Trial, predictor: PredictorTrainer, evidence: Evidence, parts: int
    ) -> Examples:
        held, count = self._graph(trial.held), self.recipe.questions // parts
        sampling = sample_examples(evidence, held, predictor.best_targets, count, self.rng)
        return self.progress.run(
            "Weighing evidence", EXAMPLES / self.recipe.rounds / parts, sampling
        )

    @one_torch_thread()
    def _plausibility_classifier(self, model: Model) -> Network:
        stage = "Calibrating plausibility"
        sampling = sample_claims(model.circumstances, self.recipe.folds, self.rng)
        claims = self.progress.run(stage, 0.8 * PLAUSIBILITY, sampling)
        fitting = fit_plausibility(claims, len(model.vocabulary.predicates), self.rng)
        return self.progress.run(stage, 0.2 * PLAUSIBILITY, fitting)

    def _model(self, facts: FactModel, encoder: EncoderTrainer, cosine_line: Floats) -> Model:
        vectors, weights = encoder.result()
        ranker, unbent = Ranker.of(vectors, self.options.seed), np.zeros(ROW_FEATURES, np.float32)
        vocabulary = self.survey.vocabulary
        return Model(
            self._report(), vocabulary, facts, vectors, weights, cosine_line, ranker, unbent, {}
        )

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
            device=self.device.type,
            seconds=self.progress.seconds,
            remarks=self.notices,
        )
