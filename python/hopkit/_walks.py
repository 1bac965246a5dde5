"""Random walks."""

import operator
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from hopkit import _core
from hopkit._arrays import HOST, Array, Place, place_for
from hopkit._graph import Graph, require_graph
from hopkit._random import Rng, seed_from
from hopkit._weights import EdgeWeights


def _dtype_name(dtype: Any) -> str:
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return np.dtype(dtype).name


def _walk(
    place: Place,
    seed: int,
    first_walk: int,
    g: Graph,
    starts: Array | None,
    length: int,
    p: float = 1.0,
    q: float = 1.0,
    weight: Array | None = None,
    restart: float = 0.0,
    dead_end: str = "stop",
    return_edges: bool = False,
    dtype: Any = None,
    check: bool = True,
) -> Any:
    layout = g._one_node_set("a walk").built(place)
    table = None
    if weight is not None and isinstance(weight, EdgeWeights):
        weight, table = weight._for_walks(g, place)
    name = "int64" if dtype is None else _dtype_name(dtype)
    return _core.random_walk(
        place,
        layout,
        starts,
        length,
        p,
        q,
        weight,
        table,
        restart,
        dead_end,
        return_edges,
        name,
        seed,
        first_walk,
        check,
    )


def random_walk(
    g: Graph,
    starts: Array | None,
    length: int,
    *,
    p: float = 1.0,
    q: float = 1.0,
    weight: Array | EdgeWeights | None = None,
    restart: float = 0.0,
    dead_end: Literal["stop", "stay"] = "stop",
    return_edges: bool = False,
    dtype: Any = None,
    rng: Rng = None,
    check: bool = True,
) -> Any:
    """Walk `length` steps along out-edges from each of `starts`. All options combine.

    Parameters
    ----------
    starts
        Node ids, or `None` for every node.
    p, q
        node2vec's bias. Having come from t, an edge to x has its weight times 1/p if x is t,
        1 if there is an edge t -> x, and otherwise 1/q.
    weight
        `[E]`, finite and not negative. An edge of weight 0 is never taken. `EdgeWeights` saves
        preparing it at each call.
    restart
        The chance, at each step, of jumping back to the start and forgetting the history.
    dead_end
        Where no edge can be taken, "stop" fills the rest with -1 and "stay" repeats the node.
    return_edges
        Also return the edges taken, `[len(starts), length]`, with -1 where none was.
    dtype
        int64 or int32, for the nodes.
    rng
        One int gives the same walks on any device and any number of threads.
    check
        `False` does not wait for a GPU to check ids and weights. A bad start then gives a row of
        -1, and a bad weight counts as 0.

    Returns
    -------
    Node ids of shape `[len(starts), length + 1]`, or with `return_edges`, `(nodes, edges)`.

    Raises
    ------
    IndexError
        If a start is not a node.
    ValueError
        If a weight or an option is out of range, or the graph is bipartite.

    Examples
    --------
    >>> g = hk.Graph([0, 1], [1, 2])
    >>> hk.random_walk(g, [0, 2], 3)
    array([[ 0,  1,  2, -1],
           [ 2, -1, -1, -1]])
    """
    require_graph(g)
    place = place_for(g._place, starts, weight)
    return _walk(
        place,
        seed_from(rng, place),
        0,
        g,
        starts,
        length,
        p,
        q,
        weight,
        restart,
        dead_end,
        return_edges,
        dtype,
        check,
    )


def _count(value: int, name: str, least: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not least <= value < 2**32:
        raise ValueError(f"{name} must be from {least} to 2^32 - 1, not {value}")
    return operator.index(value)


class WalkBatches:
    """What `walk_batches` returns: an iterable that has a length, and is new at each pass."""

    def __init__(
        self,
        g: Graph,
        length: int,
        walks_per_node: int,
        batch_size: int,
        rng: Rng,
        options: dict[str, Any],
    ) -> None:
        require_graph(g)
        if options.get("weight") is not None and not isinstance(options["weight"], EdgeWeights):
            options["weight"] = EdgeWeights(g, options["weight"])
        self._graph, self._length, self._options = g, length, options
        self._place = place_for(g._place, options.get("weight"))
        self._walks = g.num_src * _count(walks_per_node, "walks_per_node", 0)
        self._batch_size = _count(batch_size, "batch_size", 1)
        # Bad options are reported here, not when the first batch is asked for.
        random_walk(g, [], length, rng=0, **options)
        self._seed = seed_from(rng, self._place)
        self.passes = 0
        """The number of the next pass. Set it to repeat or resume a run."""

    def __len__(self) -> int:
        return -(-self._walks // self._batch_size)

    def __iter__(self) -> Iterator[Any]:
        seed, _ = _core.philox(HOST, self._seed, self.passes, 0)
        self.passes += 1
        return (self._batch(seed, first) for first in range(0, self._walks, self._batch_size))

    def _batch(self, seed: int, first: int) -> Any:
        count = min(self._batch_size, self._walks - first)
        starts = _core.shuffled_starts(self._place, self._graph.num_src, seed, first, count)
        # These starts need no check, so a GPU need not be waited for.
        return _walk(
            self._place,
            seed,
            first,
            self._graph,
            starts,
            self._length,
            **self._options | {"check": False},
        )


def walk_batches(
    g: Graph, length: int, walks_per_node: int, batch_size: int, *, rng: Rng = None, **options: Any
) -> WalkBatches:
    """Walks from every node, `walks_per_node` times over, a batch at a time.

    Each round visits the nodes in a new order. Only one batch is in memory. Each pass over the
    result gives new walks, which `rng` and the pass's number fix whatever the batch size.
    `options` are those of `random_walk`.

    Examples
    --------
    >>> batches = hk.walk_batches(hk.Graph([0, 1, 2], [1, 2, 0]), 5, walks_per_node=2, batch_size=4)
    >>> len(batches), [walks.shape for walks in batches]
    (2, [(4, 6), (2, 6)])
    """
    return WalkBatches(g, length, walks_per_node, batch_size, rng, options)
