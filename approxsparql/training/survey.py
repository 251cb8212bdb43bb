"""Read the store, and sort its predicates into links, categories and plain values."""

import hashlib
import math
import re
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyoxigraph as ox

from approxsparql.errors import TrainingError
from approxsparql.model.report import DEFAULT_GRAPH, by_short_name
from approxsparql.model.vocabulary import Vocabulary, entities_among, places
from approxsparql.records import record
from approxsparql.scoring.arrays import Ints, Mask
from approxsparql.storage import Snapshot
from approxsparql.storage.graphs import Graph
from approxsparql.storage.spelled import Triples, triples_of_graphs

USES_PER_CATEGORY = 3  # on average
MOST_CATEGORIES = 1_000  # of one predicate
LONGEST_CATEGORY = 80
MOST_LEARNED, MOST_PLAIN = 3_000, 2_000  # predicates; training needs memory for their square
_NAMING = re.compile(r"(name|label|title|comment|description|abstract|note|text)s?>$", re.I)
_NO_WORD = re.compile(r'"([-+.(]?\d|\s*")')  # a number, a date, or nothing


@record
class Survey:
    """A graph as numbers, with the count of triples that each predicate has of each sort."""

    vocabulary: Vocabulary
    facts: Ints  # [n, 3]: links and categories, in order
    values: Ints  # [n, 2]: an entity, and the number of a predicate it has a plain value for
    links: dict[str, int]
    categories: dict[str, int]
    plain: dict[str, int]
    revision: int
    graphs: list[str]  # as in `TrainingReport`
    seconds: float  # that it took

    def digest(self) -> str:
        """The same for the same graph, in whichever database."""
        names = self.vocabulary.entities, self.vocabulary.predicates, self.vocabulary.plain
        digest = hashlib.sha256(repr(names).encode())
        digest.update(self.facts.tobytes())
        digest.update(np.sort(self.values[:, 0] * MOST_PLAIN + self.values[:, 1]).tobytes())
        return digest.hexdigest()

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
    store, graphs, started = snapshot.store, list(dict.fromkeys(graphs)), time.monotonic()
    if not graphs:
        raise TrainingError("name at least one graph to train on")
    for graph in graphs:
        if _is_empty(store, graph):
            raise TrainingError(_why_not(store, graph))
    triples = triples_of_graphs(store, graphs, few=MOST_CATEGORIES)
    names = triples.predicates
    linking, valued = (
        np.bincount(rows[:, 1], minlength=len(names)) for rows in (triples.links, triples.values)
    )
    is_category = _have_categories(triples, valued)
    if not linking.any() and not is_category.any():
        raise TrainingError(
            "nothing to learn from: the graph has only plain values, and no links between entities"
        )

    sorts = np.stack([linking, valued * is_category, valued * ~is_category])
    ignored = _rarest(names, sorts[0] + sorts[1], MOST_LEARNED)
    ignored += _rarest(names, sorts[2], MOST_PLAIN)
    sorts[:, ignored] = 0
    links, categories, plain = (
        dict(sorted((names[p], int(sizes[p])) for p in np.flatnonzero(sizes))) for sizes in sorts
    )
    predicates = sorted({*links, *categories}), list(plain), sorted({names[p] for p in ignored})
    return Survey(
        *_numbered(triples, sorts > 0, *predicates),
        links,
        categories,
        plain,
        snapshot.revision,
        [graph.value if isinstance(graph, ox.NamedNode) else DEFAULT_GRAPH for graph in graphs],
        time.monotonic() - started,
    )


def _numbered(
    triples: Triples, sorts: Mask, learned: list[str], plain: list[str], ignored: list[str]
) -> tuple[Vocabulary, Ints, Ints]:
    """`sorts` says which of the predicates are used for links, categories and plain values."""
    has_links, has_categories, has_plain = sorts
    words = list(
        set().union(*(triples.few_values[p] for p in np.flatnonzero(has_categories).tolist()))
    )
    terms = triples.entities + words
    worded = np.column_stack(
        [triples.values[:, :2], len(triples.entities) + triples.numbered_values(words)]
    )
    facts = np.concatenate(
        [triples.links[has_links[triples.links[:, 1]]], worded[has_categories[worded[:, 1]]]]
    )
    values = triples.values[has_plain[triples.values[:, 1]], :2]

    entities = entities_among(terms, facts, values, {*learned, *plain})
    entities = sorted(entities, key=terms.__getitem__)
    numbers = np.full(len(terms), -1)
    numbers[entities] = np.arange(len(entities))
    shape = len(entities), len(learned), len(entities)
    if 2 * math.prod(shape) >= 2**63:
        raise TrainingError(
            f"{len(entities):,} entities are too many to train on with {len(learned):,} "
            "predicates: a fact must fit into 63 bits. Train on a part with `--graph`"
        )
    subjects, predicates, objects = facts.T
    renumbered = (
        numbers[subjects],
        places(triples.predicates, learned)[predicates],
        numbers[objects],
    )
    keys = np.sort(np.ravel_multi_index(renumbered, shape))
    values = np.column_stack(
        [numbers[values[:, 0]], places(triples.predicates, plain)[values[:, 1]]]
    )
    return (
        Vocabulary([terms[entity] for entity in entities], learned, plain, ignored),
        np.column_stack(np.unravel_index(keys, shape)),
        values[values[:, 0] >= 0],
    )


def _rarest(names: list[str], uses: Ints, kept: int) -> list[int]:
    return sorted(np.flatnonzero(uses).tolist(), key=lambda p: (-uses[p], names[p]))[kept:]


def _have_categories(triples: Triples, sizes: Ints) -> Mask:
    """Short words that many entities share. Names, numbers and dates repeat too, but by chance."""
    wordlike, numbers = np.zeros(len(sizes), bool), set[str]()
    for predicate, values in triples.few_values.items():
        wordlike[predicate] = (
            len(values) <= sizes[predicate] / USES_PER_CATEGORY
            and all(value[0] == '"' and value.rindex('"') <= LONGEST_CATEGORY for value in values)
            and not _NAMING.search(triples.predicates[predicate])
        )
        numbers.update(filter(_NO_WORD.match, values))
    is_number = triples.numbered_values(numbers) >= 0
    return wordlike & (2 * np.bincount(triples.values[:, 1], is_number, len(sizes)) < sizes)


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
