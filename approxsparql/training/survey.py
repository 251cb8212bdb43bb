"""Read the store, and sort its predicates into links, categories and plain values."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyoxigraph as ox

from approxsparql.errors import TrainingError
from approxsparql.model.report import DEFAULT_GRAPH, by_short_name
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.scoring.arrays import Ints
from approxsparql.storage import Snapshot
from approxsparql.storage.graphs import Graph
from approxsparql.storage.spelled import is_value, spelled_graphs

Pairs = list[tuple[str, str]]  # subjects and objects, in N-Triples spelling

USES_PER_CATEGORY = 3  # on average
MOST_CATEGORIES = 1_000  # of one predicate
LONGEST_CATEGORY = 80
MOST_LEARNED, MOST_PLAIN = 3_000, 2_000  # predicates; training needs memory for their square
_NAMING = re.compile(r"(name|label|title|comment|description|abstract|note|text)s?>$", re.I)
_NO_WORD = re.compile(r'"([-+.(]?\d|\s*")')  # a number, a date, or nothing


@dataclass(frozen=True)
class Survey:
    """A graph as numbers, with the count of triples that each predicate has of each sort."""

    vocabulary: Vocabulary
    facts: Ints  # [n, 3]: links and categories
    values: Ints  # [n, 2]: an entity, and the number of a predicate it has a plain value for
    links: dict[str, int]
    categories: dict[str, int]
    plain: dict[str, int]
    revision: int
    graphs: list[str]  # as in `TrainingReport`

    def for_report(self) -> dict[str, Any]:
        return {
            "revision": self.revision,
            "entities": len(self.vocabulary.entities),
            "links": by_short_name(self.links),
            "categories": by_short_name(self.categories),
            "plain_values": by_short_name(self.plain),
            "ignored_predicates": len(self.vocabulary.ignored),
            "graphs": self.graphs,
        }


def survey(snapshot: Snapshot, graphs: Sequence[Graph] = (ox.DefaultGraph(),)) -> Survey:
    """Of the merge of these graphs."""
    store, graphs = snapshot.store, list(dict.fromkeys(graphs))
    if not graphs:
        raise TrainingError("name at least one graph to train on")
    for graph in graphs:
        if _is_empty(store, graph):
            raise TrainingError(_why_not(store, graph))
    links, literals = _pairs_by_predicate(store, graphs)
    categories = {p: pairs for p, pairs in literals.items() if _are_categories(p, pairs)}
    plain = {p: pairs for p, pairs in sorted(literals.items()) if p not in categories}
    if not links and not categories:
        raise TrainingError(
            "nothing to learn from: the graph has only plain values, and no links between entities"
        )

    ignored = _rarest([links, categories], MOST_LEARNED) | _rarest([plain], MOST_PLAIN)
    links, categories, plain = (
        {p: pairs for p, pairs in sort.items() if p not in ignored}
        for sort in (links, categories, plain)
    )
    learned = {p: links.get(p, []) + categories.get(p, []) for p in sorted({*links, *categories})}
    linked = {term for pairs in learned.values() for pair in pairs for term in pair}
    described = {subject for pairs in plain.values() for subject, _ in pairs}
    # A predicate that only has a label would pass for a thing of any kind that has one.
    entities = sorted(linked | described.difference(learned, plain))
    number = {spelling: position for position, spelling in enumerate(entities)}
    facts = [
        (number[s], p, number[o]) for p, pairs in enumerate(learned.values()) for s, o in pairs
    ]
    values = [
        (number[s], p) for p, pairs in enumerate(plain.values()) for s, _ in pairs if s in number
    ]
    return Survey(
        Vocabulary(entities, list(learned), list(plain), sorted(ignored)),
        np.array(sorted(facts)),
        np.array(values, np.int64).reshape(-1, 2),
        _sizes(links),
        _sizes(categories),
        _sizes(plain),
        snapshot.revision,
        [graph.value if isinstance(graph, ox.NamedNode) else DEFAULT_GRAPH for graph in graphs],
    )


def _rarest(sorts: list[dict[str, Pairs]], kept: int) -> set[str]:
    uses = sum((Counter(_sizes(sort)) for sort in sorts), Counter[str]())
    return set(sorted(uses, key=lambda predicate: (-uses[predicate], predicate))[kept:])


def _sizes(pairs_by_predicate: dict[str, Pairs]) -> dict[str, int]:
    return {predicate: len(pairs) for predicate, pairs in pairs_by_predicate.items()}


def _pairs_by_predicate(
    store: ox.Store, graphs: Sequence[Graph]
) -> tuple[dict[str, Pairs], dict[str, Pairs]]:
    """Those with an entity as the object, and the rest."""
    links, literals = defaultdict[str, Pairs](list), defaultdict[str, Pairs](list)
    for subject, predicate, value in spelled_graphs(store, graphs):
        (literals if is_value(value) else links)[predicate].append((subject, value))
    return links, literals


def _are_categories(predicate: str, pairs: Pairs) -> bool:
    """Short words that many entities share. Names, numbers and dates repeat too, but by chance."""
    uses = Counter(value for _, value in pairs)
    numbers = sum(count for value, count in uses.items() if _NO_WORD.match(value))
    return (
        len(uses) <= min(MOST_CATEGORIES, len(pairs) / USES_PER_CATEGORY)
        and 2 * numbers < len(pairs)
        and all(value[0] == '"' and value.rindex('"') <= LONGEST_CATEGORY for value in uses)
        and not _NAMING.search(predicate)
    )


def _is_empty(store: ox.Store, graph: Graph | ox.BlankNode) -> bool:
    return next(store.quads_for_pattern(None, None, None, graph), None) is None


def _why_not(store: ox.Store, empty: Graph) -> str:
    named = sorted(str(graph) for graph in store.named_graphs() if not _is_empty(store, graph))
    filled = [DEFAULT_GRAPH] * (not _is_empty(store, ox.DefaultGraph())) + named
    if not filled:
        return "the graph is empty: load some data first"
    listed = ", ".join(filled[:10]) + (f" and {len(filled) - 10} more" if filled[10:] else "")
    if isinstance(empty, ox.NamedNode):
        return f"the graph {empty} is empty or does not exist. The graphs are: {listed}"
    return (
        f"the default graph is empty, and the data is in named graphs: {listed}. "
        "Choose among them with `train --graph IRI`, or load the files with "
        "`load --graph default`, which merges them into it"
    )
