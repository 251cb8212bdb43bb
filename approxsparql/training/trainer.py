"""Train a model: learn from most of the facts, calibrate on the rest, then learn those too."""

import numpy as np
from pyoxigraph import Quad

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.evidence import Evidence
from approxsparql.model.facts import FactModel
from approxsparql.model.model import Model
from approxsparql.model.ranker import Ranker
from approxsparql.model.report import TrainingReport, by_short_name
from approxsparql.model.rules import PathRules
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.training import rough
from approxsparql.training.associations import collect_associations
from approxsparql.training.classifier import fit_facts, fit_gaps
from approxsparql.training.constant_rules import mine_constant_rules
from approxsparql.training.cosine import fit_cosine
from approxsparql.training.encoder import EncoderTrainer
from approxsparql.training.examples import Examples, sample_examples
from approxsparql.training.hardware import choose_device, reproducible
from approxsparql.training.holdout import Holdout, Trial, set_aside
from approxsparql.training.options import Options
from approxsparql.training.path_rules import mine_path_rules
from approxsparql.training.predictor import PredictorTrainer
from approxsparql.training.progress import Progress
from approxsparql.training.recipe import (
    CLASSIFIER,
    ENCODER,
    EXAMPLES,
    PREDICTOR,
    REFIT,
    RULES,
    Recipe,
)
from approxsparql.training.survey import Survey
from approxsparql.training.traits import collect_traits

Network = dict[str, Floats]


def train(survey: Survey, validation: list[Quad] | None, options: Options) -> Model:
    with reproducible():
        return _Training(survey, validation, options).run()


class _Training:
    def __init__(self, survey: Survey, validation: list[Quad] | None, options: Options) -> None:
        self.survey, self.options = survey, options
        self.device, self.rng = choose_device(options.device), np.random.default_rng(options.seed)
        self.holdout, self.notices = set_aside(
            survey, validation, options.missing_rate, options.seed
        )
        self.kept = self._graph(self.holdout.whole.kept)
        self.calibrates = len(self.holdout.whole.held) > 0
        drawn = len(survey.facts) - len(self.holdout.whole.kept)
        self.refits = drawn > 0
        self.recipe = Recipe.of(self.kept, drawn, options.time_budget)
        skipped = (EXAMPLES + CLASSIFIER) * (not self.calibrates) + REFIT * (not self.refits)
        self.progress = Progress(options.progress, options.time_budget, total=1 - skipped)

    def run(self) -> Model:
        kept, recipe, progress = self.kept, self.recipe, self.progress
        predictor, rules = self._learn_links(self.holdout.whole)
        encoder = EncoderTrainer(predictor, recipe, self.rng)
        progress.run_on_time("Learning patterns", ENCODER, encoder.fit(kept, recipe.encoder_steps))

        networks = self._classifiers(predictor, rules) if self.calibrates else None
        cosine_line = self._cosine_line(encoder) if self.calibrates else rough.COSINE_LINE

        graph = self._graph(self.survey.facts)
        if self.refits:
            # Path rules keep their confidences, which are what the classifier has learned to read.
            stage, steps = "Learning the held-out facts", recipe.encoder_steps // 5
            progress.run_on_time(stage, REFIT * 2 / 3, predictor.refit(graph))
            progress.run_on_time(stage, REFIT / 3, encoder.fit(graph, steps, pace=0.5))
        evidence = self._evidence(graph, predictor, rules)
        facts = FactModel(evidence, *networks) if networks else rough.rough_fact_model(evidence)

        vectors, weights = encoder.result()
        ranker = Ranker.of(vectors, self.options.seed)
        return Model(
            self._report(), self.survey.vocabulary, facts, vectors, weights, cosine_line, ranker
        )

    def _learn_links(self, trial: Trial) -> tuple[PredictorTrainer, PathRules]:
        graph, recipe = self._graph(trial.kept), self.recipe
        predictor = PredictorTrainer(graph, recipe.predictor, self.rng, self.device)
        fitting = predictor.fit(graph, trial.held)
        self.progress.run_on_time("Learning links", PREDICTOR / recipe.rounds, fitting)
        mining = mine_path_rules(graph, self.rng, recipe.rule_effort)
        return predictor, self.progress.run("Mining rules", RULES / recipe.rounds, mining)

    def _classifiers(
        self, predictor: PredictorTrainer, rules: PathRules
    ) -> tuple[Network, Network]:
        found = self._examples(self.holdout, predictor, rules)
        for fold in range(1, self.recipe.rounds):
            other = Holdout.drawn(
                self.survey.facts, self.options.missing_rate, self.options.seed, fold
            )
            found += self._examples(other, *self._learn_links(other.whole))
        examples, relations = Examples.joined(found), self.kept.relation_count
        facts = fit_facts(examples, relations // 2, self.holdout.parts[0], self.rng)
        gaps = fit_gaps(examples, relations, self.rng)
        classifier = self.progress.run("Calibrating", 0.9 * CLASSIFIER, facts)
        return classifier, self.progress.run("Calibrating", 0.1 * CLASSIFIER, gaps)

    def _examples(
        self, holdout: Holdout, predictor: PredictorTrainer, rules: PathRules
    ) -> list[Examples]:
        found, parts = [], len(holdout.parts)
        for trial in holdout.parts:
            evidence = self._evidence(self._graph(trial.kept), predictor, rules)
            held, count = self._graph(trial.held), self.recipe.questions // parts
            share = EXAMPLES / self.recipe.rounds / parts
            sampling = sample_examples(evidence, held, predictor.best_targets, count, self.rng)
            found.append(self.progress.run("Weighing evidence", share, sampling))
        return found

    def _cosine_line(self, encoder: EncoderTrainer) -> Floats:
        trial = self.holdout.whole
        everything = self._graph(np.concatenate([trial.kept, trial.held]))
        return fit_cosine(*encoder.result(), self.kept, everything, trial.labelling, self.rng)

    def _graph(self, facts: Ints) -> Adjacency:
        vocabulary = self.survey.vocabulary
        return Adjacency.of(facts, len(vocabulary.entities), len(vocabulary.predicates))

    def _evidence(
        self, graph: Adjacency, predictor: PredictorTrainer, rules: PathRules
    ) -> Evidence:
        return Evidence(
            graph,
            collect_traits(graph, self.survey),
            predictor.result(graph),
            rules,
            mine_constant_rules(graph),
            collect_associations(graph),
        )

    def _report(self) -> TrainingReport:
        survey = self.survey
        return TrainingReport(
            revision=survey.revision,
            entities=len(survey.vocabulary.entities),
            links=by_short_name(survey.links),
            categories=by_short_name(survey.categories),
            plain_values=by_short_name(survey.plain),
            held_out=len(self.holdout.whole.held),
            missing_rate=self.options.missing_rate,
            seed=self.options.seed,
            device=self.device.type,
            seconds=self.progress.seconds,
            remarks=self.notices,
        )
