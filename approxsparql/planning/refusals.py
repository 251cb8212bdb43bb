"""What can't be approximated wherever it stands, and calls that can't be right."""

from approxsparql.errors import QueryError, UnsupportedQueryError
from approxsparql.syntax import tree
from approxsparql.syntax.rewriting import outline
from approxsparql.syntax.tree import APPROX_NAMESPACE, Approx, Function, Node, Part

PLAUSIBILITY, SIMILARITY = f"{APPROX_NAMESPACE}plausibility", f"{APPROX_NAMESPACE}similarity"
_PARAMETERS = {PLAUSIBILITY: ("?s", "?p", "?o"), SIMILARITY: ("?a", "?b")}


def is_ours(node: Node) -> bool:
    is_function = isinstance(node, Function) and node.iri.value.startswith(APPROX_NAMESPACE)
    return is_function or isinstance(node, Approx)


def refuse_misuse(node: Node) -> None:
    match node:
        case Approx(group):
            for inner in outline(group):
                if isinstance(inner, Approx):
                    message = "APPROX can't stand inside APPROX: put the two groups side by side"
                    raise UnsupportedQueryError(message, inner.position)
        case tree.Service(group=group):
            for inner in outline(group):
                if isinstance(inner, Approx | Function) and is_ours(inner):
                    message = "the model can't be used inside a remote SERVICE"
                    raise UnsupportedQueryError(message, inner.position)
        case tree.Expression(parts) | tree.Aggregate(parts=parts):
            for place, part in enumerate(parts):
                if isinstance(part, Function) and is_ours(part):
                    _check_call(part, parts[place + 1 :])


def _check_call(function: Function, rest: tuple[Part, ...]) -> None:
    spellings = {
        iri: f"approx:{iri.removeprefix(APPROX_NAMESPACE)}({', '.join(parameters)})"
        for iri, parameters in _PARAMETERS.items()
    }
    iri = function.iri.value
    if iri not in _PARAMETERS:
        name, known = iri.removeprefix(APPROX_NAMESPACE), " and ".join(spellings.values())
        raise QueryError(f"there is no approx:{name}; the functions are {known}", function.position)
    if _argument_count(rest) != len(_PARAMETERS[iri]):
        message = f"this function takes {len(_PARAMETERS[iri])} arguments: {spellings[iri]}"
        raise QueryError(message, function.position)


def _argument_count(parts: tuple[Part, ...]) -> int:
    depth, count = 0, int(parts[1] != ")")
    for part in parts:
        depth += (part == "(") - (part == ")")
        count += depth == 1 and part == ","
        if not depth:
            break
    return count
