"""Sample tree-shaped questions, by walking back from an answer."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator

from approxsparql.inference.pattern import Edge, Node, Pattern
from approxsparql.model.adjacency import Adjacency
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints, Tensor, Weights
from approxsparql.scoring.encoder import encode
from approxsparql.training.hardware import Hardware

ANSWER = "answer"
EDGE_COUNT_CHANCES = {1: 0.3, 2: 0.3, 3: 0.35, 4: 0.05}
WIDEST_STEP = 20_000  # answering a question through a larger hub would take the time of many


@record
class Questions:
    """Questions of one shape. Node 0 is the answer, and each other has an edge to its parent."""

    parents: dict[int, int]
    relations: dict[int, Tensor]  # from each node to its parent
    entities: dict[int, Tensor]  # one match of each question

    @property
    def leaves(self) -> list[int]:
        return [node for node in self.parents if node not in self.parents.values()]

    def mapped(self, change: Callable[[Tensor], Tensor]) -> "Questions":
        relations, entities = (
            {node: change(column) for node, column in columns.items()}
            for columns in (self.relations, self.entities)
        )
        return Questions(self.parents, relations, entities)

    def pattern(self, number: int) -> Pattern:
        """One of the questions, with ANSWER as its answer variable."""
        nodes: dict[int, Node] = {node: f"v{node}" if node else ANSWER for node in self.entities}
        nodes |= {leaf: int(self.entities[leaf][number]) for leaf in self.leaves}
        edges = (
            Edge(nodes[node], int(self.relations[node][number]), nodes[parent])
            for node, parent in self.parents.items()
        )
        return Pattern(tuple(edges))

    def avoids_hubs(self, number: int, graph: Adjacency) -> bool:
        """Whether no step of a question's sampled match could have followed very many facts."""
        steps = [(self.entities[n][number], self.relations[n][number]) for n in self.parents]
        return bool(graph.count(*np.array(steps).T).max() <= WIDEST_STEP)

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

    def __init__(self, graph: Adjacency, rng: Generator, hardware: Hardware | None = None) -> None:
        hardware = hardware or Hardware()
        tensor, self._generator = hardware.tensor, hardware.generator(rng)
        self._offsets, self._starts = tensor(graph.offsets), tensor(graph.by_question.starts)
        self._relations, self._targets = (
            tensor(graph.relations).long(),
            tensor(graph.targets).long(),
        )
        sources, _ = graph.questions()
        self._sources = tensor(sources)
        self._question_offsets = tensor(sources.searchsorted(np.arange(graph.entity_count + 1)))

    def answer_shares(self) -> Tensor:
        """How often each entity is the answer."""
        by_edges = self._offsets.diff() / len(self._targets)
        return (by_edges + self._question_offsets.diff() / len(self._sources)) / 2

    def sample(self, parents: dict[int, int], count: int) -> Questions:
        """As numpy's arrays."""
        drawn = self.on_device(parents, count)
        return drawn.mapped(lambda column: column.cpu().numpy())

    def on_device(self, parents: dict[int, int], count: int) -> Questions:
        by_edges, by_questions = (
            ends[self._draws(count) % len(ends)] for ends in (self._targets, self._sources)
        )
        entities, relations = {0: self._either(by_edges, by_questions)}, dict[int, Tensor]()
        for node, parent in parents.items():
            here = entities[parent]
            edges = self._edges_by_relation(here)
            if parent == 0:
                edges = self._either(edges, self._within(self._offsets, here))
            else:
                for _ in range(2):
                    turns_back = self._relations[edges] == relations[parent]
                    edges = torch.where(turns_back, self._edges_by_relation(here), edges)
            entities[node], relations[node] = self._targets[edges], self._relations[edges] ^ 1
        return Questions(parents, relations, entities)

    def _edges_by_relation(self, entities: Tensor) -> Tensor:
        return self._within(self._starts, self._within(self._question_offsets, entities))

    def _within(self, bounds: Tensor, ranges: Tensor) -> Tensor:
        """A place in each of the ranges `bounds[i]:bounds[i + 1]`."""
        firsts = bounds[ranges]
        return firsts + self._draws(len(ranges)) % (bounds[ranges + 1] - firsts)

    def _either(self, first: Tensor, second: Tensor) -> Tensor:
        return torch.where(self._draws(len(first)) % 2 == 0, first, second)

    def _draws(self, count: int) -> Tensor:
        generator = self._generator
        return torch.randint(2**62, (count,), generator=generator, device=generator.device)
