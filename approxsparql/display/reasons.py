"""The value of WHY in sentences: "Bob works on Proj2, and shares Proj1 with Alice"."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple, Self

from pyoxigraph import Literal

from approxsparql.model.vocabulary import Node, local_name, parse_term
from approxsparql.records import record
from approxsparql.syntax.iris import RDF_JSON, RDF_TYPE

Namer = Callable[[Node], str]

_WORD_BREAK = re.compile(r"(?<=[a-z\d])(?=[A-Z])|[_\s]+")
_PREPOSITIONS = frozenset(
    {"about", "as", "at", "by", "for", "from", "in", "of", "on", "to", "with"}
)
_ENDS_LIKE_A_VERB = re.compile(r"(?<![isu])s$")  # "employs", but not "address" or "status"


class Fact(NamedTuple):
    subject: Node
    predicate: Node
    object: Node


@record
class Ground:
    chain: list[Fact]  # from the guess's subject to its object
    confidence: float | None  # without a rule, the chain is a single fact that is like the guess

    def sentence(self, name: Namer) -> str:
        return "similarly, " * (self.confidence is None) + _sentence(self.chain, name)

    def trust(self) -> str:
        return "" if self.confidence is None else f" (a rule that is {self.confidence:.0%} right)"


@record
class Guess:
    fact: Fact
    probability: float
    support: list[Ground]

    def claim(self, name: Namer) -> str:
        return _sentence([self.fact], name)


@record
class Why:
    guesses: list[Guess]
    negation: float | None  # the chance that nothing holds that the pattern excludes

    @classmethod
    def read(cls, term: Node | None) -> Self | None:
        """None for any other term. A value of WHY may also come out of a staging graph."""
        if not isinstance(term, Literal) or term.datatype != RDF_JSON:
            return None
        try:
            value = json.loads(term.value)
            negation = float(value["negation"]) if "negation" in value else None
            return cls(list(map(_guess, value["guesses"])), negation)
        except (AttributeError, LookupError, RecursionError, SyntaxError, TypeError, ValueError):
            return None

    @property
    def facts(self) -> list[Fact]:
        chains = (ground.chain for guess in self.guesses for ground in guess.support)
        return [*(guess.fact for guess in self.guesses), *(f for chain in chains for f in chain)]


def predicate_words(predicate: Node) -> str:
    """`:worksOn`  →  "works on" """
    words = _WORD_BREAK.split(local_name(getattr(predicate, "value", "")))
    return " ".join(word if word.isupper() else word.lower() for word in words if word)


def _guess(spelled: Any) -> Guess:
    support = list(map(_ground, spelled["support"]))
    return Guess(_fact(spelled), float(spelled["probability"]), support)


def _ground(spelled: Any) -> Ground:
    confidence = None if spelled["confidence"] is None else float(spelled["confidence"])
    return Ground(list(map(_fact, spelled["facts"])), confidence)


def _fact(spelled: Any) -> Fact:
    return Fact(*(parse_term(spelled[role]) for role in Fact._fields))


def _sentence(chain: list[Fact], name: Namer) -> str:
    clauses = [
        f"{name(subject)} {', and '.join(phrase for _, phrase in run)}"
        for subject, run in groupby(_clauses(chain[::-1], name), key=lambda clause: clause[0])
    ]
    return "; ".join(clauses)


def _clauses(facts: list[Fact], name: Namer) -> Iterator[tuple[Node, str]]:
    while facts:
        (subject, predicate, target), *facts = facts
        alike = facts.pop(0).subject if facts and facts[0][1:] == (predicate, target) else None
        if predicate == RDF_TYPE:
            article = "an" if re.match(r"\W*[aeio]", name(target), re.I) else "a"
            phrase = f"is {article} {name(target)}"
            yield subject, f"{phrase}, like {name(alike)}" if alike else phrase
        elif alike:
            yield subject, f"shares {name(target)} with {name(alike)}"
        else:
            yield subject, f"{_as_verb(name(predicate))} {name(target)}"


def _as_verb(words: str) -> str:
    """ "works on" stays; "related to"  →  "is related to"; "author"  →  "has author" """
    first, last = words.lower().partition(" ")[0], words.lower().rpartition(" ")[2]
    if first in ("is", "has", "was") or _ENDS_LIKE_A_VERB.search(first):
        return words
    return f"is {words}" if last in _PREPOSITIONS else f"has {words}"
