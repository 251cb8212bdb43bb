"""Sample tree-shaped questions, by walking back from an answer."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from approxsparql.inference.pattern import Edge, Node, Pattern
from approxsparql.model.adjacency import Adjacency
from approxsparql.scoring.arrays import Floats, Ints, Weights
from approxsparql.scoring.encoder import encode

ANSWER = "answer"
EDGE_COUNT_CHANCES = {1: 0.3, 2: 0.3, 3: 0.35, 4: 0.05}


@dataclass(frozen=True)
class Questions:
    """Questions of one shape. Node 0 is the answer, and each other has an edge to its parent."""

    parents: dict[int, int]
    relations: dict[int, Ints]  # from each node to its parent
    entities: dict[int, Ints]  # one match of each question

    @property
    def leaves(self) -> list[int]:
        return [node for node in self.parents if node not in self.parents.values()]

    def pattern(self, number: int) -> Pattern:
        """One of the questions, with ANSWER as its answer variable."""
        nodes: dict[int, Node] = {node: f"v{node}" if node else ANSWER for node in self.entities}
        nodes |= {leaf: int(self.entities[leaf][number]) for leaf in self.leaves}
        edges = (
            Edge(nodes[node], int(self.relations[node][number]), nodes[parent])
            for node, parent in self.parents.items()
        )
        return Pattern(tuple(edges))

    def widest_step(self, number: int, graph: Adjacency) -> int:
        """The most facts that one step of a question's sampled match could have followed."""
        steps = [(self.entities[n][number], self.relations[n][number]) for n in self.parents]
        return int(graph.count(*np.array(steps).T).max())

    def encoded(self, encoder: Weights, vectors: Floats) -> Floats:
        """MPQE's vector for each of the questions."""
        edges = [(node, self.relations[node], parent) for node, parent in self.parents.items()]
        return encode(
            encoder, edges, {leaf: vectors[self.entities[leaf]] for leaf in self.leaves}, 0
        )

    def answers(self, number: int, graph: Adjacency, node: int = 0) -> Ints:
        """What one of the questions matches in a graph."""
        children = [child for child, parent in self.parents.items() if parent == node]
        if not children:
            return self.entities[node][[number]]
        # Around a hub, masks are many times quicker than sets.
        reached = np.zeros((len(children), graph.entity_count), bool)
        for mask, child in zip(reached, children, strict=True):
            sources = self.answers(number, graph, child)
            mask[graph.follow(sources, self.relations[child][number])[1]] = True
        return np.flatnonzero(reached.all(axis=0))


def random_tree(rng: Generator) -> dict[int, int]:
    """Each node's parent. Chains, stars and all that lies between come up."""
    edges = rng.choice(list(EDGE_COUNT_CHANCES), p=list(EDGE_COUNT_CHANCES.values()))
    return {
        node: node - 1 if rng.random() < 0.25 else int(rng.integers(node))
        for node in range(1, edges + 1)
    }


class QuestionSampler:
    """Relations are drawn evenly, and not by their edges, so that rare ones are asked too.

    Only the answer and its own edges are half the time drawn by edges. Otherwise a popular answer
    would come up no more often than a rare one.
    """

    def __init__(self, graph: Adjacency, rng: Generator) -> None:
        self.graph, self.rng = graph, rng
        self.sources, _ = graph.questions()
        self.offsets = self.sources.searchsorted(np.arange(graph.entity_count + 1))

    def answer_shares(self) -> Floats:
        """How often each entity is the answer."""
        by_edges = self.graph.degrees / len(self.graph.targets)
        return (by_edges + np.diff(self.offsets) / len(self.sources)) / 2

    def sample(self, parents: dict[int, int], count: int) -> Questions:
        graph, rng = self.graph, self.rng
        answers = self._either(rng.choice(graph.sources, count), rng.choice(self.sources, count))
        entities, relations = {0: answers}, dict[int, Ints]()
        for node, parent in parents.items():
            here = entities[parent]
            edges = self._edges_by_relation(here)
            if parent == 0:
                edges = self._either(
                    edges, rng.integers(graph.offsets[here], graph.offsets[here + 1])
                )
            else:
                for _ in range(2):
                    turns_back = graph.relations[edges] == relations[parent]
                    edges = np.where(turns_back, self._edges_by_relation(here), edges)
            entities[node], relations[node] = graph.targets[edges], graph.relations[edges] ^ 1
        return Questions(parents, relations, entities)

    def _edges_by_relation(self, entities: Ints) -> Ints:
        asked = self.rng.integers(self.offsets[entities], self.offsets[entities + 1])
        starts = self.graph.by_question.starts
        return self.rng.integers(starts[asked], starts[asked + 1])

    def _either(self, first: Ints, second: Ints) -> Ints:
        return np.where(self.rng.random(len(first)) < 0.5, first, second)
