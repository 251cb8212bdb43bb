"""APPROX for tools that parse SPARQL themselves, and would refuse a new keyword.

SERVICE <urn:approxsparql:approx?top=5&per=a,b&score=s> { … }
APPROX TOP 5 PER ?a ?b SCORE ?s { … }
"""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from pyoxigraph import NamedNode, Variable

from approxsparql.syntax.limits import whole_number
from approxsparql.syntax.tree import APPROX_NAMESPACE, ApproxOptions

_SERVICE = APPROX_NAMESPACE + "approx"
_UNSIGNED_NUMBER = re.compile(r"([0-9]*\.)?[0-9]+([eE][+-]?[0-9]+)?")


def is_reserved(service: NamedNode) -> bool:
    """Whether the name is ours, and must not be taken for an address."""
    return service.value.lower().startswith(APPROX_NAMESPACE)


def options_in(service: NamedNode) -> ApproxOptions:
    """The options that a reserved name spells. A ValueError says what is wrong with it."""
    name, _, parameters = service.value.partition("?")
    if name != _SERVICE:
        raise ValueError(f"there is no service <{name}>; APPROX is spelt <{_SERVICE}>")

    fields: dict[str, Any] = {}
    for parameter in filter(None, parameters.split("&")):
        key, _, text = map(unquote, parameter.partition("="))
        if key.lower() not in _PARAMETERS:
            raise ValueError(f"APPROX has no parameter {key!r}; it has {', '.join(_PARAMETERS)}")
        field, read, expected = _PARAMETERS[key.lower()]
        try:
            value = read(text)
        except ValueError:
            raise ValueError(f"the parameter {key} is {expected}, not {text!r}") from None
        if field == "per":
            value = tuple(dict.fromkeys(fields.get("per", ()) + value))
        elif field in fields:
            raise ValueError(f"the parameter {key} is given twice")
        fields[field] = value

    options = ApproxOptions(**fields)
    if options.per and not isinstance(options.top, int):
        raise ValueError("the parameter per needs a number for top, as in top=3&per=x")
    return options


def _top(text: str) -> int | str:
    return "ALL" if text.upper() == "ALL" else whole_number(text)


def _probability(text: str) -> float:
    if not _UNSIGNED_NUMBER.fullmatch(text) or float(text) > 1:
        raise ValueError(text)
    return float(text)


def _variable(text: str) -> Variable:
    return Variable(text[1:] if text.startswith(("?", "$")) else text)


def _variables(text: str) -> tuple[Variable, ...]:
    return tuple(map(_variable, text.split(",")))


def _method(text: str) -> str:
    if text.upper() != "MPQE":
        raise ValueError(text)
    return "MPQE"


# For each parameter: its field in ApproxOptions, how to read it, and what it should be.
_PARAMETERS: dict[str, tuple[str, Callable[[str], Any], str]] = {
    "top": ("top", _top, "a whole number or 'all'"),
    "per": ("per", _variables, "a list of variable names, such as 'a,b'"),
    "min": ("minimum", _probability, "a probability from 0 to 1"),
    "score": ("score", _variable, "a variable name"),
    "why": ("why", _variable, "a variable name"),
    "method": ("method", _method, "'mpqe'"),
}
