"""A plan in words."""

from collections.abc import Iterator

from pyoxigraph import Store

from approxsparql.execution.compiler import edge_of
from approxsparql.execution.notices import unknown_terms
from approxsparql.model.model import Model
from approxsparql.planning.plan import GroupPlan, Plan
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.scope import in_scope
from approxsparql.syntax.tree import Approx, Group, Node

PLAIN = "A plain query: Oxigraph runs all of it, and no model is needed."


def explain(plan: Plan, store: Store, model: Model | None) -> str:
    lines = []
    for group in plan.groups:
        top = "ALL" if group.top is None else group.top
        lines.append(f"APPROX at {group.written.position}: TOP {top}, MIN {group.minimum:g}")
        for number, (step, *details) in enumerate(_steps(plan, group, model), start=1):
            lines.append(f"  {number}. {step:<10} {details[0]}")
            lines += [f"{'':16}{detail}" for detail in details[1:]]
    notices = unknown_terms(plan, store, model.vocabulary) if model else []
    return "\n".join([*lines, "Oxigraph runs the rest of the query.", *notices])


def _steps(plan: Plan, group: GroupPlan, model: Model | None) -> Iterator[list[str]]:
    def text(node: Node) -> str:
        if isinstance(node, Approx):
            return f"the rows of APPROX at {node.position}"
        return to_sparql(node, plan.query.prefixes)

    neighbours = [plan.query.where.elements[p] for places in group.constraints for p in places]
    yield [
        "Constrain",
        "Oxigraph finds the exact rows" + (", and what these neighbours allow:" * bool(neighbours)),
        *(f"  {text(neighbour)}" for neighbour in neighbours),
    ]
    if model and group.alternatives:
        triples = {
            triple: edge_of(triple, model.vocabulary)
            for body in group.alternatives
            for triple in body.all_triples()
        }
        linked = in_scope(Group(tuple(triple for triple, edge in triples.items() if edge)))
        restricted = in_scope(Group(tuple(neighbours)))
        verified = group.verified
        yield [
            "Retrieve",
            "MPQE encodes the pattern as a vector for each variable, and the nearest entities",
            "come from the HNSW index, or from a scan where the choice is restricted:",
            *(
                f"  {text(v)}: {_source(v in restricted, group.filtered and v in group.answers)}"
                for v in linked
                if not v.value.startswith(plan.unused_name) and (verified or v in group.answers)
            ),
            *["a walk over recorded facts and rules adds more"] * verified,
        ]
        yield [
            "Verify" if verified else "Rank",
            "ComplEx and mined rules give each guessed fact a probability:"
            if verified
            else "by the cosine with the MPQE vector alone, unverified:",
            *(f"  {text(t)}  ({'guessed' if edge else 'exact'})" for t, edge in triples.items()),
        ]
    answers = " ".join(map(text, group.answers)) or "the pattern as a whole"
    likely = f", then the best likely ones for {answers}" * bool(group.alternatives)
    yield ["Merge", f"exact rows with a score of 1{likely}"]


def _source(restricted: bool, filtered: bool) -> str:
    if restricted:
        return "a scan of what the neighbours allow"
    return "a scan, since a filter may reject the nearest" if filtered else "the HNSW index"
