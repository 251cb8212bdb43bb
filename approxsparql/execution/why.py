"""The JSON that WHY binds. Terms are spelled as in N-Triples."""

import json
from typing import Any

import pyoxigraph as ox

from approxsparql.inference.matches import guessed_facts, unexcluded
from approxsparql.inference.table import Table
from approxsparql.model.model import Model
from approxsparql.model.reasons import Fact, Reason, reasons_for
from approxsparql.syntax.iris import RDF_JSON


def why_literals(model: Model, rows: Table) -> list[ox.Literal]:
    if rows.matches is None:
        return [_literal({"guesses": []})] * len(rows)
    graph, vocabulary = model.facts.evidence.adjacency, model.vocabulary
    guessed = [guessed_facts(graph, match) for match in rows.matches]
    reasons = reasons_for(model, {fact for facts in guessed for fact in facts})

    def spelled(fact: Fact) -> dict[str, Any]:
        subject, predicate, target = fact
        return {
            "subject": vocabulary.entities[subject],
            "predicate": vocabulary.predicates[predicate],
            "object": vocabulary.entities[target],
        }

    def support(reason: Reason) -> dict[str, Any]:
        confidence = None if reason.confidence is None else _short(reason.confidence)
        return {"confidence": confidence, "facts": list(map(spelled, reason.facts))}

    def why(facts: dict[Fact, float], negation: float) -> dict[str, Any]:
        guesses = [
            spelled(fact)
            | {"probability": _short(facts[fact]), "support": list(map(support, reasons[fact]))}
            for fact in sorted(facts, key=lambda fact: (facts[fact], fact))
        ]
        return {"guesses": guesses} | ({"negation": _short(negation)} if negation < 1 else {})

    return list(map(_literal, map(why, guessed, map(unexcluded, rows.matches))))


def _literal(value: object) -> ox.Literal:
    return ox.Literal(json.dumps(value, ensure_ascii=False), datatype=RDF_JSON)


def _short(probability: float) -> float:
    return float(f"{probability:.6g}")
