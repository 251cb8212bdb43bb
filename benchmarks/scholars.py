"""A seeded graph of any size about papers and their authors, with structure that can be learned.

Everything belongs to a community, and mostly links to the popular members of its own. The other
links go to the popular ones of the whole graph, which makes hubs.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

BASE = "http://example.org/"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
MEMBERS = {"Paper": 100, "Person": 80, "Topic": 4, "Institute": 2, "Venue": 1}  # of a community
LINKS = [  # with how many a subject has on average
    ("Paper", "author", "Person", 3),
    ("Paper", "cites", "Paper", 4),
    ("Paper", "about", "Topic", 1.5),
    ("Paper", "venue", "Venue", 1),
    ("Person", "knows", "Person", 2),
    ("Person", "interest", "Topic", 1.5),
    ("Person", "affiliation", "Institute", 1),
]
MIRRORS = {"knows": "knows", "affiliation": "member"}  # recorded for most of the links
LANGUAGES = ["English", "Chinese", "Spanish", "German", "French", "Japanese"]
FAR_SHARE, MIRRORED_SHARE = 0.15, 0.8
TRIPLES_PER_COMMUNITY = 2_008  # on average

Triple = tuple[str, str, str]


def write_graph(path: Path, size: int, hidden: int, seed: int) -> list[Triple]:
    """About `size` triples. Returns about `hidden` further links, which are true but left out."""
    rng, left_out = np.random.default_rng(seed), []
    communities = max(1, round(size / TRIPLES_PER_COMMUNITY))
    with path.open("w") as file:
        for community in range(communities):
            links = list(dict.fromkeys(_links(community, communities, rng)))
            for _ in range(rng.poisson(hidden / communities)):
                left_out.append(links.pop(rng.integers(len(links))))
            file.writelines(f"{s} {p} {o} .\n" for s, p, o in [*links, *_values(community, rng)])
    return left_out


def _links(community: int, communities: int, rng: np.random.Generator) -> Iterator[Triple]:
    for kind, predicate, other_kind, mean in LINKS:
        subjects = np.arange(MEMBERS[kind]).repeat(1 + rng.poisson(mean - 1, MEMBERS[kind]))
        count = len(subjects)
        homes = np.where(
            rng.random(count) < FAR_SHARE, _popular(communities, count, rng), community
        )
        objects = _popular(MEMBERS[other_kind], count, rng)
        for subject, home, target in zip(subjects, homes, objects, strict=True):
            ends = _name(kind, community, subject), _name(other_kind, home, target)
            yield ends[0], f"<{BASE}{predicate}>", ends[1]
            if predicate in MIRRORS and rng.random() < MIRRORED_SHARE:
                yield ends[1], f"<{BASE}{MIRRORS[predicate]}>", ends[0]


def _values(community: int, rng: np.random.Generator) -> Iterator[Triple]:
    for kind, count in MEMBERS.items():
        for number in range(count):
            name = _name(kind, community, number)
            yield name, TYPE, f"<{BASE}{kind}>"
            yield name, LABEL, f'"{kind} {number} of community {community}"@en'
            if kind == "Paper":
                language = LANGUAGES[community % len(LANGUAGES) * (rng.random() < 0.6)]
                yield name, f"<{BASE}language>", f'"{language}"'
                yield name, f"<{BASE}year>", f'"{rng.integers(1980, 2026)}"'


def _popular(among: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Zipf's law: the chance of a number falls with its size."""
    return ((among + 1) ** rng.random(count)).astype(int) - 1


def _name(kind: str, community: int, number: int) -> str:
    return f"<{BASE}{kind.lower()}/{community}-{number}>"
