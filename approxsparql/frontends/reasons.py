"""The value of WHY in sentences: "Bob works on Proj2, and shares Proj1 with Alice"."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, Self

from pyoxigraph import Literal

from approxsparql.execution.results import Term
from approxsparql.execution.why import RDF_JSON
from approxsparql.model.vocabulary import local_name, parse_term
from approxsparql.syntax.iris import RDF_TYPE

Namer = Callable[[Term], str]

_WORD_BREAK = re.compile(r"(?<=[a-z\d])(?=[A-Z])|[_\s]+")
_PREPOSITIONS = frozenset(
    {"about", "as", "at", "by", "for", "from", "in", "of", "on", "to", "with"}
)
_ENDS_LIKE_A_VERB = re.compile(r"(?<![isu])s$")  # "employs", but not "address" or "status"


class Fact(NamedTuple):
    subject: Term
    predicate: Term
    object: Term


@dataclass(frozen=True)
class Guess:
    fact: Fact
    probability: float
    support: list[list[Fact]]  # chains from the guess's subject to its object
    by_rule: bool  # if not, the one chain is a single fact that is like the guess

    def claim(self, name: Namer) -> str:
        return _sentence([self.fact], name)

    def grounds(self, name: Namer) -> list[str]:
        sentences = [_sentence(chain, name) for chain in self.support]
        return sentences if self.by_rule else [f"similarly, {text}" for text in sentences]


@dataclass(frozen=True)
class Why:
    guesses: list[Guess]
    negation: float | None  # the chance that nothing holds that the pattern excludes

    @classmethod
    def read(cls, term: Term | None) -> Self | None:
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
        return [
            f for guess in self.guesses for chain in ([guess.fact], *guess.support) for f in chain
        ]


def predicate_words(predicate: Term) -> str:
    """`:worksOn`  →  "works on" """
    words = _WORD_BREAK.split(local_name(getattr(predicate, "value", "")))
    return " ".join(word if word.isupper() else word.lower() for word in words if word)


def _guess(spelled: Any) -> Guess:
    support = [list(map(_fact, reason["facts"])) for reason in spelled["support"]]
    by_rule = all(reason["confidence"] is not None for reason in spelled["support"])
    return Guess(_fact(spelled), float(spelled["probability"]), support, by_rule)


def _fact(spelled: Any) -> Fact:
    return Fact(*(parse_term(spelled[role]) for role in Fact._fields))


def _sentence(chain: list[Fact], name: Namer) -> str:
    clauses = [
        f"{name(subject)} {', and '.join(phrase for _, phrase in run)}"
        for subject, run in groupby(_clauses(chain[::-1], name), key=lambda clause: clause[0])
    ]
    return "; ".join(clauses)


def _clauses(facts: list[Fact], name: Namer) -> Iterator[tuple[Term, str]]:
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
