"""The graphs that the benchmarks run on, as (src, dst, nodes) with int32 ids."""

import functools
import os
from pathlib import Path
from typing import Any

import numpy as np

Edges = tuple[Any, Any, int]

DATA = Path(os.environ.get("HOPKIT_DATA", Path(__file__).parents[2] / "shared" / "data"))


def _both_ways(a: Any, b: Any, nodes: int) -> Edges:
    return np.concatenate([a, b], dtype=np.int32), np.concatenate([b, a], dtype=np.int32), nodes


def _power_law(nodes: int, pairs: int) -> Edges:
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(nodes)
    return _both_ways(*shuffled[(nodes * rng.random((2, pairs)) ** 2.5).astype(np.int64)], nodes)


def _sorted(src: Any, dst: Any, nodes: int) -> Edges:
    keys = np.sort(src.astype(np.int64) * nodes + dst)
    return (keys // nodes).astype(np.int32), (keys % nodes).astype(np.int32), nodes


def _star(nodes: int, pairs: int) -> Edges:
    """One node is an end of every edge."""
    leaves = np.random.default_rng(0).integers(1, nodes, pairs)
    return _both_ways(leaves, np.zeros_like(leaves), nodes)


def _grid(side: int) -> Edges:
    cell = np.arange(side * side).reshape(side, side)
    return _both_ways(
        np.r_[cell[1:].ravel(), cell[:, 1:].ravel()],
        np.r_[cell[:-1].ravel(), cell[:, :-1].ravel()],
        side * side,
    )


def _mini_batch() -> Edges:
    """The shape of a sampled layer: 15,000 nodes with ten in-edges each from 120,000."""
    src = np.random.default_rng(0).integers(120_000, size=150_000, dtype=np.int32)
    return src, np.arange(150_000, dtype=np.int32) // 10, 120_000


def _real(name: str) -> Edges:
    with np.load(DATA / f"{name}.npz") as data:
        return data["src"], data["dst"], int(data["src"].max()) + 1


_GRAPHS = {
    "reference": lambda: _power_law(1_000_000, 10_000_000),
    "tenth": lambda: _power_law(100_000, 1_000_000),
    "sorted": lambda: _sorted(*graph("reference")),
    "star": lambda: _star(1_000_000, 10_000_000),
    "grid": lambda: _grid(1500),
    "mini-batch": _mini_batch,
    "cora": lambda: _real("cora"),
    "blogcatalog": lambda: _real("blogcatalog"),
    "tiny": lambda: _power_law(30, 50),
}


@functools.cache
def graph(name: str) -> Edges:
    return _GRAPHS[name]()


def features(*shape: int) -> Any:
    return np.random.default_rng(1).standard_normal(shape, np.float32)


def ids(bound: int, count: int, seed: int = 2) -> Any:
    return np.random.default_rng(seed).integers(bound, size=count, dtype=np.int32)
