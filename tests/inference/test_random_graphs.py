"""On small random graphs, the search agrees with an oracle that enumerates every match.

The oracle knows only each single fact's probability. A row's score must lie between that of its
best match and the noisy-or of them all, and those are the same where no variable is existential.
"""

import json
import random
from collections import defaultdict
from functools import cache
from itertools import product
from math import prod

import pytest
from graphs import PREFIX, rows, short, trained, write_facts

PEOPLE, THINGS = [f"p{n}" for n in range(5)], [f"t{n}" for n in range(4)]
ENDS = {"knows": (PEOPLE, PEOPLE), "owns": (PEOPLE, THINGS), "likes": (PEOPLE, THINGS)}
ENDS["fits"] = THINGS, THINGS
DOMAINS = {"?a": PEOPLE, "?b": PEOPLE, "?x": THINGS, "?y": THINGS, "?r": ["owns", "likes"]}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    @cache
    def made(seed):
        rng = random.Random(seed)
        facts = [(s, p, o) for p, ends in ENDS.items() for s, o in product(*ends)]
        path = write_facts(rng.sample(facts, 24), tmp_path_factory.mktemp("random") / "graph.ttl")
        classes = [f":{e} a :{'Person' if e in PEOPLE else 'Thing'} ." for e in PEOPLE + THINGS]
        path.write_text("\n".join([PREFIX, path.read_text(), *classes]))
        database = trained(path)
        query = "SELECT ?s ?o {{ APPROX TOP ALL {{ ?s :{} ?o }} }}"
        return database, {(s, p, o): c for p in ENDS for s, o, c in rows(database, query.format(p))}

    return made


def random_triple(rng, variables):
    """Mostly between variables, so that cycles are common."""

    def end(domain):
        named = [v for v in variables if DOMAINS[v] is domain]
        return rng.choice(named if named and rng.random() < 0.8 else domain)

    predicate = rng.choice(list(ENDS))
    subject, target = map(end, ENDS[predicate])
    is_open = predicate in DOMAINS["?r"] and "?r" in variables and rng.random() < 0.3
    return subject, "?r" if is_open else predicate, target


def variables_of(triples):
    return sorted({term for triple in triples for term in triple if term in DOMAINS})


def written(triples):
    return " ".join(
        " ".join(t if t in DOMAINS else f":{t}" for t in fact) + " ." for fact in triples
    )


def matches(chances, branches, negated, unequal, answers):
    """For each binding of the answers: its matches' chances, and whether one is recorded."""
    found, exact = defaultdict(list), set()
    for triples in branches:
        variables = variables_of(triples)
        for values in product(*map(DOMAINS.get, variables)):
            match = dict(zip(variables, values, strict=True))

            def chance(triple, match=match):
                return chances.get(tuple(match.get(term, term) for term in triple), 0)

            if unequal and match[unequal[0]] == match[unequal[1]]:
                continue
            holds, against = prod(map(chance, triples)), chance(negated) if negated else 0
            binding = tuple(map(match.get, answers))
            if holds == 1 and against < 1:
                exact.add(binding)
            if holds * (1 - against):
                found[binding].append((holds * (1 - against), holds))
    return found, exact


@pytest.mark.parametrize("pattern_seed", range(25))
@pytest.mark.parametrize("graph_seed", range(4))
def test_rows_scores_and_reasons(world, graph_seed, pattern_seed):
    database, chances = world(graph_seed)
    rng = random.Random(f"{graph_seed} {pattern_seed}")
    triples = []
    while not variables_of(triples):
        triples = sorted({random_triple(rng, DOMAINS) for _ in range(rng.randint(1, 4))})
    bound, pattern, branches = variables_of(triples), written(triples), [triples]
    ends = [variable for variable in bound if variable != "?r"]
    if rng.random() < 0.3:
        either = [random_triple(rng, ends), random_triple(rng, ends)]
        branches = [[*triples, triple] for triple in either]
        pattern += " UNION ".join(f"{{ {written([triple])} }}" for triple in either)
    negated = random_triple(rng, ends) if rng.random() < 0.3 else None
    pattern += f" FILTER NOT EXISTS {{ {written([negated])} }}" if negated else ""
    unequal = ("?a", "?b") if {"?a", "?b"} <= set(bound) and rng.random() < 0.5 else None
    pattern += " FILTER(?a != ?b)" if unequal else ""
    if "?r" in bound:
        pattern += rng.choice([" VALUES ?r { :owns :likes }", " FILTER(?r IN (:owns, :likes))"])
    answers = rng.sample(bound, rng.randint(1, len(bound)))

    expected, exact = matches(chances, branches, negated, unequal, answers)
    query = (
        f"SELECT DISTINCT {' '.join(answers)} ?why {{ APPROX TOP ALL WHY ?why {{ {pattern} }} }}"
    )
    found = {tuple(map(short, row[:-2])): row[-2:] for row in database.query(PREFIX + query).rows}

    assert found.keys() == expected.keys()
    assert {binding for binding, (_, score) in found.items() if score.value == "1"} == exact
    for binding in found.keys() - exact:
        why, score = found[binding]
        best, best_holds = max(expected[binding])
        any_of = 1 - prod(1 - chance for chance, _ in expected[binding])
        assert best * 0.999 <= float(score.value) <= any_of * 1.001 + 1e-12
        guesses = json.loads(why.value)["guesses"]
        for guess in guesses:
            assert guess["probability"] == pytest.approx(chances[names(guess)], rel=1e-3)
            support = [fact for reason in guess["support"] for fact in reason["facts"]]
            assert all(chances.get(names(fact), 1) == 1 for fact in support)
        if not negated:  # a fact that a match uses twice is listed once
            assert prod(guess["probability"] for guess in guesses) >= best_holds * 0.999


def names(fact):
    return tuple(fact[role][1:-1].rpartition("/")[2] for role in ("subject", "predicate", "object"))
