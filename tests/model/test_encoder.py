import numpy as np
import pytest
import torch

from approxsparql.scoring.encoder import encode

WIDTH = 8
SHAPES = {"types": (6, WIDTH), "gates": (6, 16), "send": (WIDTH, 16), "receive": (16, WIDTH)}
SHAPES |= {"self": (WIDTH, WIDTH), "bias": (WIDTH,)}
rng = np.random.default_rng(0)
WEIGHTS = {name: rng.normal(size=shape) for name, shape in SHAPES.items()}
ANCHOR = rng.normal(size=WIDTH)
CYCLE = [("a", 0, "u"), ("u", 2, "v"), ("v", 4, "x"), ("x", 1, "u")]


def test_torch_and_numpy_agree():
    weights = {name: torch.tensor(weight) for name, weight in WEIGHTS.items()}
    trained = encode(weights, CYCLE, {"a": torch.tensor(ANCHOR)}, "x")
    assert trained.numpy() == pytest.approx(encode(WEIGHTS, CYCLE, {"a": ANCHOR}, "x"))


def test_it_is_the_r_gcn_of_the_paper():
    """Every node updated at every step, with a full matrix for each relation."""
    matrices = [WEIGHTS["send"] * gate @ WEIGHTS["receive"] for gate in WEIGHTS["gates"]]
    edges = CYCLE + [(target, relation ^ 1, source) for source, relation, target in CYCLE]
    into = {node: [(s, r) for s, r, t in edges if t == node] for node in "auvx"}
    states = {n: np.mean([WEIGHTS["types"][r] for _, r in into[n]], axis=0) for n in "uvx"}
    states["a"] = ANCHOR
    for activation in (lambda h: h.clip(min=0), lambda h: h):
        heard = {node: sum(states[s] @ matrices[r] for s, r in into[node]) for node in states}
        states = {
            n: activation(h @ WEIGHTS["self"] + heard[n] + WEIGHTS["bias"])
            for n, h in states.items()
        }
    expected = states["x"] / np.linalg.norm(states["x"])
    assert encode(WEIGHTS, CYCLE, {"a": ANCHOR}, "x") == pytest.approx(expected)
