"""The trained graphs as they are now, in the numbers of their model."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from approxsparql.execution.trained_graphs import trained_graphs
from approxsparql.model.following import Follower, Numbered, without
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.storage import Snapshot
from approxsparql.storage.graphs import moved
from approxsparql.storage.spelled import Spelled, is_value, spelled_graphs, spelled_quads


def graph_now(follower: Follower, snapshot: Snapshot) -> Numbered | None:
    """None if they have not changed. Only after a bulk change are they read again."""
    model, store = follower.trained, snapshot.store
    graphs, change = trained_graphs(model), snapshot.changes_since(model.report.revision)
    if change is None:
        return _numbered(spelled_graphs(store, graphs), model.vocabulary)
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
    added = _numbered(spelled_quads(chain(new, *recounted)), model.vocabulary)
    removed, before = _numbered(spelled_quads(gone), model.vocabulary), follower.as_trained
    kept_values = without(before.values, np.concatenate([added.values, removed.values]))
    return replace(
        added,
        facts=np.concatenate([without(before.facts, removed.facts), added.facts]),
        values=np.concatenate([kept_values, added.values]),
    )


def _numbered(triples: Iterable[Spelled], vocabulary: Vocabulary) -> Numbered:
    learned, plain = (
        {spelling: number for number, spelling in enumerate(spellings)}
        for spellings in (vocabulary.predicates, vocabulary.plain)
    )
    links, described, unusable = [], [], 0
    ignored = set(vocabulary.ignored)
    for subject, predicate, target in triples:
        if is_value(target) and predicate in plain:
            described.append((subject, plain[predicate]))
        elif predicate in learned and not (is_value(target) and vocabulary.entity(target) is None):
            links.append((subject, learned[predicate], target))
        elif predicate not in ignored:
            unusable += 1
    # As in training, a label alone does not make an entity of a predicate.
    named = {subject for subject, _ in described}.difference(learned, plain)
    named.update(end for subject, _, target in links for end in (subject, target))
    vocabulary = vocabulary.with_entities(named)
    number = {name: vocabulary.entity(name) for name in named.union(s for s, _ in described)}
    facts = [(number[s], predicate, number[o]) for s, predicate, o in links]
    values = [(number[s], predicate) for s, predicate in described if number[s] is not None]
    return Numbered(
        vocabulary,
        np.array(facts, np.int64).reshape(-1, 3),
        np.array(values, np.int64).reshape(-1, 2),
        unusable,
    )
