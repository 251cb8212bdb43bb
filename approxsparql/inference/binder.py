"""One step of a search: find a variable's candidates, and score each on every edge into it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from approxsparql.inference import matches, retrieval
from approxsparql.inference.budget import MOST_REACHED, Budget
from approxsparql.inference.effort import Effort
from approxsparql.inference.expansion import Expansion
from approxsparql.inference.factors import Factors
from approxsparql.inference.order import Order
from approxsparql.inference.pattern import Edge, Node, Pattern
from approxsparql.inference.table import Table
from approxsparql.model.model import Model
from approxsparql.model.multimap import places_in_runs
from approxsparql.scoring.arrays import Ints


@dataclass(frozen=True)
class Request:
    """What holds for the whole search of one APPROX group."""

    model: Model
    answers: frozenset[str]
    budget: Budget
    verified: bool = True  # false for METHOD MPQE
    traced: bool = False  # whether rows keep their best match
    retrieval: Effort = field(default_factory=Effort)


@dataclass(frozen=True)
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
        if isinstance(target, int):
            candidates = np.array([target])
        else:
            with self.request.retrieval.timed() as effort:
                candidates = self._candidates(target, expansions, is_new)
                effort.count += len(candidates)
        for expansion in expansions:
            guessed = self._affordable(expansion, len(candidates)).guessed(candidates)
            if self.request.traced:
                guessed = replace(guessed, matches=matches.single(guessed.hinges, guessed.chances))
            self.factors.add(Table.stacked([expansion.recorded(), guessed]))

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
            return Expansion(facts, edge, anchor, anchor[:0] if is_literal_subject else anchor)
        values = self.factors.values(source)
        assert values is not None
        sources = self.request.model.entities_among(values)
        chosen = sources[traits.fitting(relation)[sources]]
        if source not in self.request.answers and len(chosen) > self.request.budget.sources:
            chosen = self._worth_guessing_for(source, relation, chosen)
        return Expansion(facts, edge, sources, chosen)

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
        return np.unique(worth.columns[variable][best])

    def _candidates(self, target: str, expansions: list[Expansion], is_new: bool) -> Ints:
        """What MPQE retrieves, and what a walk from the sources reaches."""
        model, budget = self.request.model, self.request.budget
        fits = retrieval.fitting(model, self.pattern.edges, target)
        if (allowed := self.factors.values(target)) is not None:
            allowed = model.entities_among(allowed)
            fits &= np.bincount(allowed, minlength=len(fits)) > 0
        subjects = self.request.answers - {target}
        if target in self.pattern.tested or target in self.outer or not is_new:
            # Something else has chosen, or will choose, among them: being near is beside the point.
            count = max(budget.breadth, retrieval.MOST_CANDIDATES)
            if np.count_nonzero(fits) <= count:
                return np.flatnonzero(fits)
        else:
            recorded = min(len(e.reach()) if len(e.sources) == 1 else 0 for e in expansions)
            count = budget.candidates(target in self.request.answers, recorded)
            sources = sum(len(e.chosen) for e in expansions if e.is_wide)
            if sources and target in self.request.answers and not subjects & self.pinned.keys():
                count = budget.widened(count, sources, fitting=int(np.count_nonzero(fits)))

        vectors = retrieval.query_vectors(model, self.order.pattern, target, self.pinned, subjects)
        found = np.zeros_like(fits)
        found[retrieval.candidates(model, vectors, fits, allowed, count)] = True
        for expansion in expansions:
            found[expansion.proposals(each=expansion.edge.source in subjects)] = True
            reached = np.bincount(expansion.reach(), minlength=len(fits)) > 0
            if np.count_nonzero(reached) <= MOST_REACHED:
                found |= reached
        return np.flatnonzero(found & fits)

    def _affordable(self, expansion: Expansion, targets: int) -> Expansion:
        granted = self.request.budget.spend(len(expansion.chosen), targets)
        if granted == len(expansion.chosen):
            return expansion
        gaps = expansion.facts.gaps(expansion.chosen, expansion.edge.relation)
        best = np.argsort(-gaps, kind="stable")[:granted]
        return replace(expansion, chosen=np.sort(expansion.chosen[best]))
