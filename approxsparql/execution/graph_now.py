"""The trained graphs as they are now, in the numbers of their model."""

from dataclasses import replace
from itertools import chain

import numpy as np

from approxsparql.execution.trained_graphs import trained_graphs
from approxsparql.model.following import Follower, Numbered, without
from approxsparql.model.multimap import distinct
from approxsparql.model.vocabulary import Vocabulary, entities_among, places
from approxsparql.storage import Snapshot
from approxsparql.storage.graphs import moved
from approxsparql.storage.spelled import Triples, triples_of_graphs, triples_of_quads


def graph_now(follower: Follower, snapshot: Snapshot) -> Numbered | None:
    """None if they have not changed. Only after a bulk change are they read again."""
    model, store = follower.trained, snapshot.store
    graphs, change = trained_graphs(model), snapshot.changes_since(model.report.revision)
    if change is None:
        now = _numbered(triples_of_graphs(store, graphs), model.vocabulary)
        return replace(now, entities=np.arange(len(now.vocabulary.entities)))
    new = [quad for quad in change.added if quad.graph_name in graphs]
    gone = [
        quad
        for quad in change.removed
        if quad.graph_name in graphs and not any(moved(quad, g) in store for g in graphs)
    ]
    if not new and not gone:
        return None

    # A model knows only how many plain values a subject has, so those are counted afresh.
    plain = set(model.vocabulary.plain)
    touched = {(q.subject, q.predicate) for q in new + gone if str(q.predicate) in plain}
    recounted = (store.quads_for_pattern(s, p, None, g) for s, p in touched for g in graphs)
    added = _numbered(triples_of_quads(chain(new, *recounted)), model.vocabulary)
    removed = _numbered(triples_of_quads(gone), model.vocabulary)
    before = follower.around(distinct(added.entities, removed.entities))
    changed_facts = np.concatenate([added.facts, removed.facts])
    kept_values = without(before.values, np.concatenate([added.values, removed.values]))
    return replace(
        added,
        entities=before.entities,
        facts=np.concatenate([without(before.facts, changed_facts), added.facts]),
        values=np.concatenate([kept_values, added.values]),
    )


def _numbered(triples: Triples, vocabulary: Vocabulary) -> Numbered:
    learned, plain, ignored = (
        places(triples.predicates, among)
        for among in (vocabulary.predicates, vocabulary.plain, vocabulary.ignored)
    )
    links, values = triples.links, triples.values
    words = triples.numbered_values(vocabulary.entities[: vocabulary.literal_count])
    is_link, is_plain = learned[links[:, 1]] >= 0, plain[values[:, 1]] >= 0
    is_category = ~is_plain & (learned[values[:, 1]] >= 0) & (words >= 0)
    unused = np.append(links[~is_link, 1], values[~is_plain & ~is_category, 1])
    links, categories, values = links[is_link], values[is_category], values[is_plain]

    # A category's subject is an entity whatever else it is, just like the end of a link.
    ends = np.concatenate([links, categories[:, [0, 1, 0]]])
    predicates = {*vocabulary.predicates, *vocabulary.plain}
    named = entities_among(triples.entities, ends, values, predicates)
    vocabulary = vocabulary.with_entities(triples.entities[place] for place in named)
    numbers = vocabulary.numbers(triples.entities)
    objects = np.append(numbers[links[:, 2]], words[is_category])
    facts = np.column_stack([numbers[ends[:, 0]], learned[ends[:, 1]], objects])
    values = np.column_stack([numbers[values[:, 0]], plain[values[:, 1]]])
    unusable = np.count_nonzero(ignored[unused] < 0)
    values = values[values[:, 0] >= 0]
    entities = distinct(facts[:, 0], facts[:, 2], values[:, 0])
    return Numbered(vocabulary, entities, facts, values, int(unusable))
