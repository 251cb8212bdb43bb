"""Read the store, and sort its predicates into links, categories and plain values."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pyoxigraph as ox

from approxsparql.errors import TrainingError
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.scoring.arrays import Ints
from approxsparql.storage import Snapshot

Pairs = list[tuple[str, str]]  # subjects and objects, in N-Triples spelling

USES_PER_CATEGORY = 3  # on average
MOST_CATEGORIES = 1_000  # of one predicate
LONGEST_CATEGORY = 80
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


def survey(snapshot: Snapshot) -> Survey:
    store = snapshot.store
    links, literals = _pairs_by_predicate(store)
    categories = {p: pairs for p, pairs in literals.items() if _are_categories(p, pairs)}
    plain = {p: pairs for p, pairs in sorted(literals.items()) if p not in categories}
    if not links and not categories:
        raise TrainingError(_why_nothing_to_learn(store, has_values=bool(plain)))

    learned = {p: links.get(p, []) + categories.get(p, []) for p in sorted({*links, *categories})}
    linked = {term for pairs in learned.values() for pair in pairs for term in pair}
    entities = sorted(linked.union(subject for pairs in plain.values() for subject, _ in pairs))
    number = {spelling: position for position, spelling in enumerate(entities)}
    facts = [
        (number[s], p, number[o]) for p, pairs in enumerate(learned.values()) for s, o in pairs
    ]
    values = [(number[s], p) for p, pairs in enumerate(plain.values()) for s, _ in pairs]
    return Survey(
        Vocabulary(entities, list(learned), list(plain)),
        np.array(sorted(facts)),
        np.array(values, np.int64).reshape(-1, 2),
        _sizes(links),
        _sizes(categories),
        _sizes(plain),
        snapshot.revision,
    )


def _sizes(pairs_by_predicate: dict[str, Pairs]) -> dict[str, int]:
    return {predicate: len(pairs) for predicate, pairs in pairs_by_predicate.items()}


def _pairs_by_predicate(store: ox.Store) -> tuple[dict[str, Pairs], dict[str, Pairs]]:
    """Those with an entity as the object, and the rest. A dump spares an object for each term."""
    dump = store.dump(format=ox.RdfFormat.N_TRIPLES, from_graph=ox.DefaultGraph()) or b""
    links, literals = defaultdict[str, Pairs](list), defaultdict[str, Pairs](list)
    for line in dump.decode().split(" .\n")[:-1]:
        subject, predicate, value = line.split(" ", 2)
        (literals if value.startswith(('"', "<<")) else links)[predicate].append((subject, value))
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


def _why_nothing_to_learn(store: ox.Store, has_values: bool) -> str:
    if has_values:
        return (
            "nothing to learn from: the graph has only plain values, and no links between entities"
        )
    if graphs := sorted(map(str, store.named_graphs())):
        listed = ", ".join(graphs[:10]) + (f" and {len(graphs) - 10} more" if graphs[10:] else "")
        return (
            f"the default graph is empty, and training does not read the named graphs: {listed}. "
            "Load the files with `load --graph default`, which merges those into it"
        )
    return "the graph is empty: load some data first"
