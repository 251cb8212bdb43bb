"""What the rest of the graph says of a fact: the features of plausibility.

They are counted as if no link joined the fact's two ends, so neither the fact nor its mirror can
vouch for it. Embeddings, associations and rules with constants have memorised the recorded facts,
and are left out. Training and querying both read the features from here.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from approxsparql.model import evidence as feature
from approxsparql.model.ends import Ends
from approxsparql.model.evidence import Evidence
from approxsparql.model.multimap import Multimap
from approxsparql.model.peers import likeness_to_peers
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints

Features = dict[str, Floats]  # by name, a value for each fact

FACTS_PER_BATCH, FACTS_PER_WALK = 1_024, 128
_PATH_FEATURES = {
    "best path from the subject": feature.BEST_PATH,
    "best path from the object": feature.BEST_PATH + 1,
    "all paths from the subject": feature.ALL_PATHS,
    "all paths from the object": feature.ALL_PATHS + 1,
    "path count from the subject": feature.PATH_COUNT,
    "path count from the object": feature.PATH_COUNT + 1,
    "short path": feature.SHORT_PATH,
}


@record
class Circumstances:
    evidence: Evidence
    plain_count: int  # of the predicates that have plain values

    def of(self, facts: Ints) -> Iterator[tuple[Ints, Features]]:
        """A batch at a time: some places in `facts`, and the features of the facts there."""
        graph, facts = self.evidence.adjacency, facts.astype(np.int64)
        order = np.lexsort((facts[:, 0], facts[:, 1]))
        for run in np.split(order, np.flatnonzero(np.diff(facts[order, 1])) + 1):
            for places in _batches(run, FACTS_PER_BATCH):
                sources, predicates, targets = facts[places].T
                subjects = Ends(graph, sources, 2 * int(predicates[0]), targets)
                features = self._of_pair(subjects)
                for side, ends in (("subject", subjects), ("object", subjects.opposite)):
                    features |= {f"{side}: {name}": v for name, v in self._of_end(ends).items()}
                yield places, features

    def _of_pair(self, subjects: Ends) -> Features:
        """These are the same from either end, so they are counted from the one with fewer edges."""
        features = defaultdict[str, Floats](lambda: np.zeros(len(subjects)))
        quieter = subjects.degrees <= subjects.opposite.degrees
        for ends, chosen in ((subjects, quieter), (subjects.opposite, ~quieter)):
            order = ends.entities.argsort()
            for places in _batches(order[chosen[order]], FACTS_PER_WALK):
                batch = ends[places]
                for name, values in (self._paths(batch) | _common_neighbours(batch)).items():
                    features[name][places] = values
        return {**features, "same": np.asarray(subjects.entities == subjects.others, float)}

    def _of_end(self, ends: Ends) -> Features:
        holders, answers = ends.elsewhere
        best_share, least_share, mean_share, expected, trait_count = self._affinity(ends)
        return {
            **likeness_to_peers(ends, self.evidence.traits.shares[ends.relation]),
            "best hint": best_share,
            "worst hint": least_share,
            "mean hint": mean_share,
            "traits": trait_count,
            "degree": np.log1p(ends.degrees),
            "no answer": np.asarray(ends.answers == 0, float),
            "answers": np.log1p(ends.answers),
            "expected answers": expected,
            "surplus answers": np.log1p(ends.answers) - expected,
            "usual answers": np.log((answers + 1) / (holders + 1)),
            "holders": np.log1p(holders),
        }

    def _paths(self, ends: Ends) -> Features:
        """Of two steps or more. A path never meets itself, so these use no link of its ends."""
        rules, width = self.evidence.path_rules, ends.graph.entity_count
        sources, owners = np.unique(ends.entities, return_inverse=True)
        (walkers, fired, targets), ways = rules.fire(ends.graph, sources, ends.relation)
        long = np.flatnonzero(rules.lengths[fired] > 1)
        asked = owners * width + ends.others
        order = asked.argsort()
        hits, entries = Multimap.of(asked[order]).find(walkers[long] * width + targets[long])
        features = np.zeros((feature.SHORT_PATH + 1, len(ends)), np.float32)
        self.evidence.add_paths(features, order[entries], fired[long[hits]], ways[long[hits]])
        return {name: np.log1p(100 * features[row]) for name, row in _PATH_FEATURES.items()}

    def _affinity(self, ends: Ends) -> list[Floats]:
        """From relations and plain values only: a stored class could be the fact that is judged."""
        traits = self.evidence.traits
        holders, entries = traits.entries_of(ends.entities)
        plain = traits.traits[entries] >= traits.shares.shape[1] - 1 - self.plain_count
        owners, relations, times = ends.relations()
        owners = np.append(owners, holders[plain])
        order = owners.argsort(kind="stable")
        masked = replace(
            traits,
            offsets=owners[order].searchsorted(np.arange(len(ends) + 1)),
            traits=np.append(relations, traits.traits[entries[plain]])[order],
            amounts=np.append(np.log1p(times), traits.amounts[entries[plain]])[order],
        )
        return masked.affinity(np.arange(len(ends)), ends.relation)


def as_rows(features: Features) -> Floats:
    """[facts, features]"""
    return np.array(list(features.values()), np.float64).T


def _common_neighbours(ends: Ends) -> Features:
    """One counts the less, the more edges it has."""
    owners, edges = ends.edges
    neighbours = ends.graph.targets[edges]
    hits, _ = ends.graph.between(ends.others[owners], neighbours)
    hits = hits[neighbours[hits] != ends.entities[owners[hits]]]
    weights = 100 / ends.graph.degrees[neighbours[hits]]
    common = np.bincount(hits, minlength=len(edges)) > 0
    return {
        "common neighbours": np.log1p(ends.totals(owners[hits], weights)),
        "share of common neighbours": ends.totals(owners, common) / (ends.degrees + 1),
    }


def _batches(places: Ints, size: int) -> Iterator[Ints]:
    return (places[first : first + size] for first in range(0, len(places), size))
