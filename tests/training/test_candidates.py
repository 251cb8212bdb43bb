import numpy as np
import pytest
from graphs import model_of, trained, write_facts

from approxsparql.model.adjacency import Adjacency
from approxsparql.training.candidates import draw_candidates

PEOPLE = 900
FACTS = [(f"person{n}", "speaks", "common" if n % 3 else f"rare{n % 50}") for n in range(PEOPLE)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = write_facts(FACTS, tmp_path_factory.mktemp("speakers") / "graph.nt")
    return model_of(trained(path, time_budget=1))


def draws(model, language):
    """Who else speaks it, with the predictor's ranking fixed as the order of the numbers."""
    evidence, rng = model.facts.evidence, np.random.default_rng(0)
    source = np.array([model.vocabulary.entity(f"<http://example.org/{language}>")])
    held = Adjacency.of(np.empty((0, 3)), evidence.adjacency.entity_count, 1)
    clues = evidence.clues(source, 1)

    fitting = np.flatnonzero(evidence.traits.fitting(0))

    def scanner(sources, count):
        return fitting[None, :count]

    return [
        draw_candidates(evidence, held, scanner, fitting, source, 1, clues, rng) for _ in range(200)
    ]


@pytest.mark.parametrize("language", ["common", "rare7"])
def test_the_drawn_candidates_stand_for_all_that_are_not_recorded(model, language):
    unrecorded = sum(spoken != language for *_, spoken in FACTS)
    totals = [(1 / chances).sum() for *_, chances in draws(model, language)]
    assert np.mean(totals) == pytest.approx(unrecorded, rel=0.05)


def test_no_candidate_of_a_hub_stands_for_many(model):
    assert min(chances.min() for *_, chances in draws(model, "common")) > 0.5
