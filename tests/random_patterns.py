"""Seeded, random patterns over the graphs of the fixtures, and ways to compare their rows."""

import random
import re
from dataclasses import dataclass

import pytest
from graphs import PREFIX

VARIABLE = re.compile(r"\?[a-z]\w*")

# For each fixture: its links as (kind, predicate, kind), and some terms of each kind.
SCHEMAS = {
    "projects": (
        [
            ("person", ":worksOn", "project"),
            ("person", ":colleagueOf", "person"),
            ("person", ":interestedIn", "topic"),
            ("project", ":relatedTo", "topic"),
        ],
        {
            "person": [":Alice", ":Bob", ":Erin", ":Frank", ":Ivan"],
            "project": [":Proj1", ":Proj2", ":Proj4", ":Proj6"],
            "topic": [":ML", ":Databases", ":Robotics"],
        },
    ),
    "recipes": (
        [
            ("dish", "food:uses", "ingredient"),
            ("dish", "food:cuisine", "cuisine"),
            ("dish", "food:variant", "variant"),
            ("dish", "food:name", "name"),
            ("variant", "food:adds", "ingredient"),
        ],
        {
            "dish": ["food:Pesto", "food:Tacos", "food:Nabe", "food:Margherita"],
            "ingredient": ["food:Tomato", "food:Garlic", "food:Lime", "food:Mushroom"],
            "cuisine": ['"Italian"', '"Mexican"', '"Japanese"'],
            "name": ['"Pesto"', '"Yudofu"'],
            "variant": [],  # blank nodes
        },
    ),
    "firm": (
        [
            ("person", ":worksOn", "project"),
            ("person", ":memberOf", "team"),
            ("project", ":about", "topic"),
        ],
        {
            "person": [":person3_1", ":person3_2", ":person13_0"],
            "project": [":project3_0", ":project13_2"],
            "team": [":team3", ":team13"],
            "topic": [":topic3", ":topic4"],
        },
    ),
}


@dataclass(frozen=True)
class Case:
    elements: tuple[str, ...]
    answers: tuple[str, ...]
    neighbour: str  # a plain pattern whose variables are answers, or its own

    @property
    def pattern(self):
        return " ".join(self.elements)

    def select(self, where, modifier=""):
        return f"SELECT {modifier} {' '.join(self.answers)} {{ {where} }}"

    def group(self, options):
        return f"APPROX {options} {{ {self.pattern} }}"


class Generator:
    """Grows a pattern link by link. A variable's name starts with its kind."""

    def __init__(self, graph, seed):
        self.rng, self.small = random.Random(f"{graph} {seed}"), graph != "firm"
        links, self.terms = SCHEMAS[graph]
        self.steps = [*links, *((end, f"^{path}", start) for start, path, end in links)]
        self.made = 0

    def case(self):
        rng = self.rng
        bound = [self.variable(rng.choice(self.steps)[0])]
        elements = [self.link(bound, anchored=not self.small)]
        makers = [self.link] * 3 + [
            self.union,
            self.nested,
            self.filter,
            self.negation,
            self.values,
            self.optional,
            self.bind,
            self.any_predicate,
        ]
        elements += [
            rng.choice(makers)(bound) for _ in range(rng.randrange(4 if self.small else 3))
        ]
        most = min(len(bound), 3 if self.small else 1)
        answers = rng.sample(bound, rng.randint(1, most))
        neighbours = [self.link, self.link, self.values, self.union]
        return Case(tuple(elements), tuple(answers), rng.choice(neighbours)(list(answers)))

    def variable(self, kind):
        self.made += 1
        return f"?{kind}{self.made}"

    def step(self, kind):
        return self.rng.choice([step[1:] for step in self.steps if step[0] == kind])

    def link(self, bound, start=None, anchored=False):
        """From a bound variable to a new one, an old one, a constant or a blank node."""
        rng = self.rng
        start = start or rng.choice(bound)
        path, kind = self.step(kind_of(start))
        if rng.random() < 0.2:
            further, kind = self.step(kind)
            path = f"{path}/{further}"
        elif kind == kind_of(start) and rng.random() < 0.5:
            path = rng.choice([f"({path})+", f"({path}|^({path}))"])
        old, draw = [v for v in bound if kind_of(v) == kind], rng.random()
        if self.terms[kind] and (anchored or draw < 0.3):
            end = rng.choice(self.terms[kind])
        elif old and draw < 0.6:
            end = rng.choice(old)
        elif draw > 0.9:
            end = "[]"
        else:
            bound.append(end := self.variable(kind))
        return f"{start} {path} {end} ."

    def union(self, bound):
        """Uneven where a branch brings a variable of its own, or starts from another."""
        scopes = [list(bound), list(bound)]
        start = self.rng.choice([None, *bound])
        first, second = (self.link(scope, start) for scope in scopes)
        bound += [v for scope in scopes for v in scope if v not in bound]
        return f"{{ {first} }} UNION {{ {second} }}"

    def nested(self, bound):
        """The check keeps to the group's variables: Oxigraph lets EXISTS see earlier ones too."""
        link = self.link(bound)
        check = self.rng.choice([self.filter, self.negation])(VARIABLE.findall(link))
        return f"{{ {link} {check} }}"

    def filter(self, bound):
        variable = self.rng.choice(bound)
        kind = kind_of(variable)
        others = [*self.terms[kind], *(v for v in bound if kind_of(v) == kind and v != variable)]
        if not others or self.rng.random() < 0.2:
            return f"FILTER EXISTS {{ {self.link([variable])} }}"
        return f"FILTER({variable} != {self.rng.choice(others)})"

    def negation(self, bound):
        keyword = self.rng.choice(["MINUS", "FILTER NOT EXISTS"])
        return f"{keyword} {{ {self.link(list(bound), anchored=self.rng.random() < 0.5)} }}"

    def optional(self, bound):
        return f"OPTIONAL {{ {self.link(bound)} }}"

    def bind(self, bound):
        source = self.rng.choice(bound)
        bound.append(copy := self.variable(kind_of(source)))
        return f"BIND({source} AS {copy})"

    def any_predicate(self, bound):
        start = self.rng.choice(bound)
        _, kind = self.step(kind_of(start))
        end = self.rng.choice(self.terms[kind] or [start])
        return f"{start} {self.variable('verb')} {end} ."

    def values(self, bound):
        variable = self.rng.choice(bound)
        terms = self.terms[kind_of(variable)]
        if not terms:
            return self.link(bound)
        return f"VALUES {variable} {{ {' '.join(self.rng.sample(terms, 2))} }}"


def each_seed(seeds_by_graph):
    """Run a test for each graph and seed. The fixture `database` has the graph."""
    pairs = [(graph, seed) for graph, seeds in seeds_by_graph.items() for seed in seeds]
    return pytest.mark.parametrize(("graph", "seed"), pairs)


def kind_of(variable):
    return variable.strip("?0123456789")


def run(database, query):
    return database.query(PREFIX + query).rows


def scored(database, query):
    """(binding, score) for each row of a query whose last column is the score."""
    return [(row[:-1], float(row[-1].value)) for row in run(database, query)]


def likely(rows):
    return [(binding, score) for binding, score in rows if score < 1]


def about(rows):
    """The rows' scores by binding, give or take the order of the sums."""
    return pytest.approx(dict(rows), rel=1e-3, abs=1e-5)


def compatible(left, right):
    return all(a is None or b is None or a == b for a, b in zip(left, right, strict=True))


def merged(left, right):
    return tuple(a or b for a, b in zip(left, right, strict=True))
