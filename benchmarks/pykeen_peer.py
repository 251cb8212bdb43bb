"""PyKEEN, set up as a skilled user would: ComplEx with inverse triples, trained 1-to-N.

Its default ComplEx stays at chance on FB15k-237. As a script, this is a new process that answers:
python benchmarks/pykeen_peer.py FOLDER SUBJECT PREDICATE
"""

import sys
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from time import perf_counter
from typing import Self

import numpy as np
import torch
from pykeen.models import ComplEx
from pykeen.predict import predict_target
from pykeen.training import LCWATrainingLoop, TrainingCallback
from pykeen.triples import TriplesFactory

SUBJECTS_PER_BATCH = 64  # the quickest of 16, 64, 256 and 1,024

warnings.filterwarnings("ignore", module="pykeen|torch")


class _Deadline(TrainingCallback):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.end = perf_counter() + seconds

    def post_batch(self, epoch: int, batch: object, **_: object) -> None:
        if perf_counter() > self.end:
            raise TimeoutError


@dataclass
class Peer:
    model: ComplEx
    triples: TriplesFactory

    @classmethod
    def trained(cls, facts: list[tuple[str, str, str]], seconds: float, seed: int) -> Self:
        triples = TriplesFactory.from_labeled_triples(np.array(facts), create_inverse_triples=True)
        small = partial(torch.nn.init.normal_, std=1e-3)
        model = ComplEx(
            triples_factory=triples,
            embedding_dim=128,
            entity_initializer=small,
            relation_initializer=small,
            loss="crossentropy",
            regularizer="powersum",
            regularizer_kwargs={"p": 3, "weight": 0.005},  # on CoDEx-S, 7 points better than 0.05
            random_seed=seed,
        )
        loop = LCWATrainingLoop(
            model=model,
            triples_factory=triples,
            optimizer=torch.optim.Adagrad(model.parameters(), lr=0.1),
            automatic_memory_optimization=False,
        )
        with suppress(TimeoutError):
            loop.train(triples, 10_000, 512, callbacks=_Deadline(seconds), use_tqdm=False)
        return cls(model.eval(), triples)

    def save(self, folder: Path) -> None:
        self.triples.to_path_binary(folder / "triples")
        torch.save(self.model, folder / "model.pkl")

    @classmethod
    def load(cls, folder: Path) -> Self:
        model = torch.load(folder / "model.pkl", weights_only=False)
        return cls(model, TriplesFactory.from_path_binary(folder / "triples"))

    def top(self, entity: str, predicate: str, forward: bool, count: int) -> list[str]:
        """Without the recorded answers, by PyKEEN's documented calls."""
        given = {"head" if forward else "tail": entity, "relation": predicate}
        predictions = predict_target(self.model, triples_factory=self.triples, **given)
        best = predictions.filter_triples(self.triples).df.head(count)
        return best["tail_label" if forward else "head_label"].tolist()

    @torch.inference_mode()
    def top_of_each(self, subjects: list[str], predicate: str, count: int) -> list[list[str]]:
        """The same for many subjects, on tensors."""
        relation, labels = self.triples.relation_to_id[predicate], self.triples.entity_id_to_label
        found = []
        for first in range(0, len(subjects), SUBJECTS_PER_BATCH):
            batch = subjects[first : first + SUBJECTS_PER_BATCH]
            asked = [(self.triples.entity_to_id[subject], relation) for subject in batch]
            scores = self.model.predict_t(torch.tensor(asked))
            known = [(row, o) for row, key in enumerate(asked) for o in self._answers[key]]
            scores[tuple(torch.tensor(known, dtype=torch.long).reshape(-1, 2).T)] = -torch.inf
            found += [[labels[o] for o in row] for row in scores.topk(count).indices.tolist()]
        return found

    @cached_property
    def _answers(self) -> dict[tuple[int, int], list[int]]:
        answers = defaultdict(list)
        for subject, relation, target in self.triples.mapped_triples.tolist():
            answers[subject, relation].append(target)
        return answers


if __name__ == "__main__":
    folder, subject, predicate = sys.argv[1:]
    print(*Peer.load(Path(folder)).top(subject, predicate, True, 10), sep="\n")
