"""One step of a search: find a variable's candidates, and score each on every edge into it."""

from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from functools import cached_property

import numpy as np

from approxsparql.inference import matches, retrieval
from approxsparql.inference.budget import GLANCES_IN_BREADTH, MOST_REACHED, Budget
from approxsparql.inference.effort import Effort
from approxsparql.inference.encoding import Encoder
from approxsparql.inference.expansion import Expansion
from approxsparql.inference.factors import Factors
from approxsparql.inference.order import Order
from approxsparql.inference.pattern import Edge, Node, Pattern
from approxsparql.inference.proposals import proposals
from approxsparql.inference.table import Table
from approxsparql.model.model import Model
from approxsparql.model.multimap import distinct, mask_of, places_in_runs
from approxsparql.records import record
from approxsparql.scoring.arrays import Ints, Mask


@record
class Request:
    """What holds for the whole search of one APPROX group."""

    model: Model
    answers: frozenset[str]
    budget: Budget
    verified: bool = True  # false for METHOD MPQE
    traced: bool = False  # whether rows keep their best match
    retrieval: Effort = field(default_factory=Effort)
    # By entity, if there is one answer variable: whether it has no exact row yet.
    unanswered: Mask | None = None

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.model)


@record
class Binder:
    request: Request
    pattern: Pattern
    order: Order
    factors: Factors
    outer: Mapping[str, Table]
    pinned: Mapping[str, Ints]  # variables with so few values that MPQE takes them as anchors

    def bind(self, target: Node, edges: Iterable[Edge], is_new: bool) -> None:
        """Add a table for each of the edges, which lead from bound nodes to the target."""
        ordered = sorted(set(edges), key=lambda e: (e.relation, self.order.urgency(e.source)))
        expansions = [self._expansion(edge) for edge in ordered]
        wanted = self.request.unanswered if target in self.request.answers else None
        if isinstance(target, int):
            candidates = np.array([target])
        else:
            with self.request.retrieval.timed() as effort:
                candidates = self._candidates(target, expansions, is_new, wanted)
                effort.count += len(candidates)
        for expansion in expansions:
            guessed = self._affordable(expansion, len(candidates)).guessed(candidates)
            if self.request.traced:
                guessed = replace(guessed, matches=matches.single(guessed.hinges, guessed.chances))
            self.factors.add(Table.stacked([expansion.recorded(wanted), guessed]))

    def _expansion(self, edge: Edge) -> Expansion:
        source, relation, _ = edge
        facts = self.request.model.facts
        traits = facts.evidence.traits
        if isinstance(source, int):
            # A user who names an entity knows its kind better than we do.
            anchor, is_literal_subject = (
                np.array([source]),
                relation % 2 == 0 and source < traits.literal_count,
            )
            chosen = anchor[:0] if is_literal_subject else anchor
            return Expansion(facts, edge, anchor, np.ones(1), chosen)
        values, chances = self.factors.best_chances(source)
        sources = self.request.model.entities_among(values)
        chosen = sources[traits.fitting(relation)[sources]]
        if source not in self.request.answers and len(chosen) > self.request.budget.sources:
            chosen = self._worth_guessing_for(source, relation, chosen)
        return Expansion(facts, edge, sources, chances[: len(sources)], chosen)

    def _worth_guessing_for(self, variable: str, relation: int, entities: Ints) -> Ints:
        """For each binding of the answers so far, the likely values that lack the most facts."""
        matches = self.factors.around([variable])
        if outer := self.outer.get(variable):
            matches = matches.join(outer)
        gaps = Table.independent(
            {variable: entities}, self.request.model.facts.gaps(entities, relation)
        )
        worth = matches.onto({variable, *self.request.answers}).join(gaps)
        _, subjects = worth.groups(self.request.answers)
        order = np.lexsort((-worth.chances, subjects))
        best = order[places_in_runs(subjects[order]) < self.request.budget.sources]
        return distinct(worth.columns[variable][best])

    def _candidates(
        self, target: str, expansions: list[Expansion], is_new: bool, wanted: Mask | None
    ) -> Ints:
        model, budget = self.request.model, self.request.budget
        fits = retrieval.fitting(model, self.pattern.edges, target)
        if wanted is not None:
            fits &= wanted
        if (allowed := self.factors.values(target)) is not None:
            allowed = model.entities_among(allowed)
            fits &= mask_of(allowed, len(fits))
        fitting = int(np.count_nonzero(fits))
        if target in self.pattern.tested or target in self.outer or not is_new:
            # Something else has chosen, or will choose, among them: being near is beside the point.
            count = max(budget.breadth, retrieval.MOST_CANDIDATES)
        else:
            count = budget.candidates(target in self.request.answers)
            sources = sum(len(e.chosen) for e in expansions if e.is_wide)
            is_pinned = (self.request.answers - {target}) & self.pinned.keys()
            if sources and target in self.request.answers and not is_pinned:
                count = budget.widened(count, sources, fitting)
        if fitting <= count and (allowed is not None or count >= retrieval.MOST_CANDIDATES):
            return np.flatnonzero(fits)
        candidates = self._retrieved(target, expansions, fits, allowed, count)
        if self.request.answers == {target} and self._is_checked(target):
            budget.may_fall_short |= len(candidates) < fitting
        return candidates

    def _is_checked(self, target: str) -> bool:
        """Whether a negation may yet take away many of an answer's candidates."""
        checks = *self.pattern.checks, *self.order.pattern.checks
        return target in self.request.answers and any(target in c.variables for c in checks)

    def _retrieved(
        self, target: str, expansions: list[Expansion], fits: Mask, allowed: Ints | None, count: int
    ) -> Ints:
        """What a walk from the sources speaks for, and what is nearest to MPQE's vector."""
        model, subjects = self.request.model, self.request.answers - {target}
        vectors = self.request.encoder.vectors(self.order.pattern, target, self.pinned, subjects)
        proposed = list(proposals(expansions, fits, count // 2, subjects))
        # Recorded answers take up places among the nearest.
        answers = (len(e.followed[1]) if len(e.sources) == 1 else 0 for e in expansions)
        recorded = min(MOST_REACHED, *answers)
        if allowed is None and count < retrieval.MOST_CANDIDATES and not self._is_checked(target):
            glanced = retrieval.looked_up(model, vectors, count // GLANCES_IN_BREADTH + recorded)
            found = distinct(*proposed, *glanced)
            # Without subjects, `fits` leaves the recorded answers out already.
            if len(found := found[fits[found]]) >= count // 2 + (recorded if subjects else 0):
                return found
        nearest = retrieval.candidates(model, vectors, fits, allowed, count + recorded)
        found = distinct(*proposed, nearest)
        return found[fits[found]]

    def _affordable(self, expansion: Expansion, targets: int) -> Expansion:
        granted = self.request.budget.spend(len(expansion.chosen), targets)
        if granted == len(expansion.chosen):
            return expansion
        gaps = expansion.facts.gaps(expansion.chosen, expansion.edge.relation)
        best = np.argsort(-gaps, kind="stable")[:granted]
        return replace(expansion, chosen=np.sort(expansion.chosen[best]))
