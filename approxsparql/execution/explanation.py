"""A plan in words, and what its steps have cost."""

from collections.abc import Iterator
from dataclasses import replace

from pyoxigraph import BlankNode, Variable

from approxsparql.execution.compiler import is_guessed
from approxsparql.execution.profile import Profile
from approxsparql.execution.results import Boolean, Result, Triples
from approxsparql.model.model import Model
from approxsparql.planning.neighbours import Neighbours
from approxsparql.planning.plan import GroupPlan, Plan
from approxsparql.planning.sites import Site, sites
from approxsparql.records import record
from approxsparql.syntax import tree
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.rewriting import with_children
from approxsparql.syntax.scope import in_scope
from approxsparql.syntax.tree import Approx, ApproxOptions, Group, Node, Triple

_PLACES = {
    tree.Optional: "OPTIONAL",
    tree.Union: "UNION",
    tree.Exists: "EXISTS",
    tree.Minus: "MINUS",
    tree.Lateral: "LATERAL",
    tree.Graph: "GRAPH",
    tree.SubSelect: "a sub-SELECT",
}
_COUNTED = {
    "Constrain": "exact rows",
    "Retrieve": "candidates",
    "Verify": "likely rows",
    "Merge": "kept",
    "Why": "explained",
}


def explain(plan: Plan | None, model: Model | None, profile: Profile | None) -> list[str]:
    if plan is None:
        return ["A plain query: Oxigraph runs all of it, and no model is needed."]
    lines = [
        line for site in sites(plan.query) for line in _Group(plan, site).lines(model, profile)
    ]
    if plan.calls_functions:
        lines.append("The model computes the approx: functions, for many rows at once.")
    return [*lines, "Oxigraph runs the rest of the query, on the recorded data."]


def total(result: Result, seconds: float) -> str:
    if isinstance(result, Boolean):
        outcome = str(result.value).lower()
    else:
        outcome = f"{'triples' if isinstance(result, Triples) else 'rows'}: {len(result):,}"
    return f"= {outcome}, in {1000 * seconds:,.1f} ms for the whole query"


@record
class _Group:
    plan: Plan
    site: Site

    @property
    def group(self) -> GroupPlan:
        return self.plan.group_at(self.site)

    def lines(self, model: Model | None, profile: Profile | None) -> Iterator[str]:
        group = self.group
        places = [_PLACES[type(node)] for node in self.site.path[::-1] if type(node) in _PLACES]
        keys = tuple(filter(self._is_named, group.keys))
        per = f" for each {self._listed(keys)}" if keys else ""
        yield (
            f"APPROX at {group.position}{''.join(f', in {place}' for place in places)}: "
            f"TOP {'ALL' if group.top is None else group.top}{per}, MIN {group.minimum:g}"
        )
        for number, (step, first, *details) in enumerate(self._steps(model), start=1):
            yield f"  {number}. {step:<10} {first}"
            if profile:
                count, seconds = profile.own(group, step)
                details.append(f"= {_COUNTED[step]}: {count:,}, in {1000 * seconds:,.1f} ms")
            yield from (f"{'':16}{detail}" for detail in details)

    def _steps(self, model: Model | None) -> Iterator[list[str]]:
        group = self.group
        if model is None or not group.alternatives:
            yield ["Constrain", "Oxigraph finds the exact rows"]
            yield ["Merge", "exact rows with a score of 1"]
            return
        neighbours = self.plan.neighbours(self.site)
        guessed = {
            triple: is_guessed(triple, model.vocabulary) for triple, _ in group.all_triples()
        }
        yield self._constraining(neighbours)
        yield self._retrieval([triple for triple in guessed if guessed[triple]], neighbours)
        yield self._verifying(guessed)
        answers = self._listed(group.answers) or "the pattern as a whole"
        yield ["Merge", f"exact rows with a score of 1, then the best likely ones for {answers}"]
        if group.why:
            yield ["Why", f"{group.why} gets each best match, and the facts that its rules follow"]

    def _constraining(self, neighbours: Neighbours) -> list[str]:
        constraints = Group(tuple(neighbours.about([*self.group.answers, *self.group.keys])))
        parts = [f"  {self._text(part)}" for part in _parts(constraints)]
        also = ", and what these neighbours allow:" if parts else ""
        return ["Constrain", f"Oxigraph finds the exact rows{also}", *parts]

    def _verifying(self, guessed: dict[Triple, bool]) -> list[str]:
        group = self.group
        plain = [part for body in group.alternatives for part in body.plain_parts()]
        parts = guessed | dict.fromkeys([*plain, *group.late_filters], False)
        return [
            "Verify",
            "ComplEx and mined rules give each guessed fact a probability:"
            if group.verified
            else "left out: the cosine with the MPQE vector is the score:",
            *(f"  {self._text(p)}  ({'guessed' if parts[p] else 'exact'})" for p in parts),
        ]

    def _retrieval(self, links: list[Triple], neighbours: Neighbours) -> list[str]:
        group, restricted = self.group, in_scope(Group(neighbours.constraints))
        filtered = self.plan.is_filtered(group, neighbours)
        ends = {end for triple in links for end in (triple.subject, triple.object)}

        def source(variable: Variable) -> str:
            if variable in group.keys:
                return "every value that it can have, in batches"
            if variable in restricted:
                return "a scan of what the neighbours allow"
            if filtered and variable in group.answers:
                return "a scan, since a filter may reject the nearest"
            return "the HNSW index" if variable in ends else "every predicate that fits"

        return [
            "Retrieve",
            "MPQE encodes the pattern as a vector for each variable, and the nearest entities",
            "come from the HNSW index, or from a scan where the choice is restricted:",
            *(
                f"  {v}: {source(v)}"
                for v in in_scope(Group(tuple(links)))
                if self._is_named(v) and (group.verified or v in group.answers)
            ),
            *(["a walk over recorded facts and rules adds more"] if group.verified else []),
        ]

    def _text(self, node: Node) -> str:
        if isinstance(node, Approx):
            return f"the rows of APPROX at {node.position}"
        return to_sparql(self._as_written(node), self.plan.query.prefixes)

    def _as_written(self, node: Node) -> Node:
        """A variable of the plan's own is shown as a blank node."""
        if isinstance(node, Approx):
            return replace(
                node, group=with_children(node.group, self._as_written), options=ApproxOptions()
            )
        if isinstance(node, Variable) and not self._is_named(node):
            return BlankNode(f"b{node.value.removeprefix(self.plan.unused_name)}")
        return with_children(node, self._as_written)

    def _is_named(self, variable: Variable) -> bool:
        return not variable.value.startswith(self.plan.unused_name)

    def _listed(self, variables: tuple[Variable, ...]) -> str:
        return " ".join(map(self._text, variables))


def _parts(group: Group) -> Iterator[Node]:
    for element in group.elements:
        yield from _parts(element) if isinstance(element, Group) else [element]
