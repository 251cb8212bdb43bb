"""The JSON that WHY binds. Terms are spelled as in N-Triples."""

import json
from typing import Any

import pyoxigraph as ox

from approxsparql.inference.matches import guessed_facts
from approxsparql.inference.table import Table
from approxsparql.model.model import Model
from approxsparql.model.reasons import Fact, Reason, reasons_for

RDF_JSON = ox.NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#JSON")


def why_literals(model: Model, rows: Table) -> list[ox.Literal]:
    graph, vocabulary = model.facts.evidence.adjacency, model.vocabulary
    matches = (
        [guessed_facts(graph, m) for m in rows.matches]
        if rows.matches is not None
        else [{}] * len(rows)
    )
    reasons = reasons_for(model, {fact for match in matches for fact in match})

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

    def literal(match: dict[Fact, float]) -> ox.Literal:
        guesses = [
            spelled(fact)
            | {"probability": _short(chance), "support": list(map(support, reasons[fact]))}
            for fact, chance in sorted(match.items(), key=lambda item: (item[1], item[0]))
        ]
        return ox.Literal(json.dumps({"guesses": guesses}, ensure_ascii=False), datatype=RDF_JSON)

    return list(map(literal, matches))


def _short(probability: float) -> float:
    return float(f"{probability:.6g}")
