"""`Graph`: immutable structure, checked once."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any, Self

import numpy as np

from hopkit import _core
from hopkit._arrays import HOST, Array, Kept, place_for
from hopkit._side import BY_FAR_END, SORTED, UNSORTED, Side
from hopkit._structure import Structure


def _node_counts(num_nodes: int | tuple[int, int] | None) -> tuple[bool, int | None, int | None]:
    if not isinstance(num_nodes, tuple | list):
        return False, num_nodes, num_nodes
    if len(num_nodes) != 2 or any(count is None for count in num_nodes):
        raise ValueError(f"num_nodes must be an integer or (num_src, num_dst), not {num_nodes!r}")
    return True, *num_nodes


class Graph(Structure):
    """A directed graph. It copies and checks its edges once, and never changes.

    Edges are numbered by their position in the input, and parallel edges and self-loops are kept.
    A graph holds no features or weights. It builds the layouts of its out-edges and in-edges when
    they are first needed.

    Parameters
    ----------
    src, dst
        Each edge's two nodes, as integers of any dtype. Messages flow from `src` to `dst`.
    num_nodes
        By default the largest id plus 1, which may be at most 2^27 + 1. A pair
        `(num_src, num_dst)` makes the graph bipartite. At most 2^31 - 1.

    Raises
    ------
    IndexError
        If an id is negative or too large.

    Examples
    --------
    >>> g = hk.Graph([0, 0, 1], [1, 2, 2], num_nodes=4)
    >>> g
    Graph(num_nodes=4, num_edges=3, device='cpu')
    >>> g.in_degree()
    array([0, 1, 2, 0])
    """

    __slots__ = ()

    def __init__(
        self, src: Array, dst: Array, num_nodes: int | tuple[int, int] | None = None
    ) -> None:
        is_bipartite, *counts = _node_counts(num_nodes)
        self._adopt(is_bipartite, *_core.check_edges(place_for(None, src, dst), src, dst, *counts))

    @classmethod
    def from_edge_index(
        cls, edge_index: Array, num_nodes: int | tuple[int, int] | None = None
    ) -> Self:
        """A graph from an array of shape `[2, E]`: sources, then destinations."""
        is_bipartite, *counts = _node_counts(num_nodes)
        return cls._new(
            is_bipartite, *_core.check_edge_index(place_for(None, edge_index), edge_index, *counts)
        )

    @classmethod
    def from_csr(cls, indptr: Array, indices: Array, num_dst: int | None = None) -> Self:
        """A graph whose node i has edges to row i's `indices`. `num_dst` makes it bipartite."""
        place = place_for(None, indptr, indices)
        return cls._new(
            num_dst is not None, *_core.check_csr_edges(place, indptr, indices, num_dst)
        )

    @classmethod
    def from_scipy(cls, matrix: Any) -> Self:
        """A graph with an edge i -> j for each stored entry (i, j), in `matrix.tocoo()` order.

        A matrix that is not square gives a bipartite graph.
        """
        if not hasattr(matrix, "tocoo") or len(matrix.shape) != 2:
            raise TypeError(f"matrix must be a 2-D SciPy sparse array, not {matrix!r:.80}")
        rows, columns = matrix.shape
        entries = matrix.tocoo(copy=False)
        return cls(entries.row, entries.col, rows if rows == columns else (rows, columns))

    @classmethod
    def from_networkx(cls, G: Any) -> Self:  # noqa: N803
        """A graph whose nodes are in `list(G)` order, and whose edges are in `G.edges` order.

        An undirected graph then gets each edge's reverse, as by `to_undirected`.
        """
        if not hasattr(G, "is_directed"):
            raise TypeError(f"G must be a NetworkX graph, not {type(G).__name__}")
        number = dict(zip(G, range(len(G)), strict=True))
        ends = np.fromiter(map(number.__getitem__, chain.from_iterable(G.edges())), np.int64)
        graph = cls(ends[0::2], ends[1::2], len(number))
        return graph if G.is_directed() else graph.to_undirected()

    @classmethod
    def batch(cls, graphs: Iterable["Graph"]) -> tuple[Self, Array]:
        """The disjoint union of `graphs`, and the number of each node's graph.

        For bipartite graphs, the numbers are a pair: the sources' and the destinations'.

        Examples
        --------
        >>> union, member = hk.Graph.batch([hk.Graph([0], [1]), hk.Graph([2], [0])])
        >>> union.edges(), member
        ((array([0, 4]), array([1, 2])), array([0, 0, 1, 1, 1]))
        """
        members = list(graphs)
        first = members[0] if members else cls([], [])
        arguments: list[object] = []
        out_order = in_order = SORTED
        for i, graph in enumerate(members):
            require_graph(graph, f"graphs[{i}]")
            if graph._place.device != first._place.device:
                raise ValueError(
                    f"graphs[{i}] is on {graph.device}, but graphs[0] is on {first.device}"
                )
            if graph._is_bipartite != first._is_bipartite:
                raise ValueError(f"only one of graphs[0] and graphs[{i}] is bipartite")
            arguments += graph._out.edges, graph._out.rows, graph._in.rows
            out_order = out_order if graph._out.order == SORTED else UNSORTED
            in_order = in_order if graph._in.order == SORTED else UNSORTED
        edges, of_src, of_dst = _core.batch(first._place, first._is_bipartite, *arguments)
        counts = sum(graph._out.rows for graph in members), sum(graph._in.rows for graph in members)
        union = cls._new(first._is_bipartite, edges, *counts, *_orders(out_order, in_order))
        return union, (of_src, of_dst) if first._is_bipartite else of_src

    def __repr__(self) -> str:
        return (
            f"Graph(num_nodes={self.num_nodes}, num_edges={self.num_edges}, device={self.device!r})"
        )

    @property
    def num_nodes(self) -> int | tuple[int, int]:
        """The number of nodes, or `(num_src, num_dst)` if the graph is bipartite."""
        return (self._out.rows, self._in.rows) if self._is_bipartite else self._out.rows

    @property
    def num_src(self) -> int:
        return self._out.rows

    @property
    def num_dst(self) -> int:
        return self._in.rows

    @property
    def num_edges(self) -> int:
        return int(self._out.edges.arrays[0].shape[0])

    @property
    def is_bipartite(self) -> bool:
        """Whether sources and destinations are two separate sets of nodes."""
        return self._is_bipartite

    @property
    def parent_edges(self) -> Array | None:
        """Each edge's id in the graph that this one was made from, if it was."""
        return self._origin("parent_edges")

    @property
    def merged_into(self) -> Array | None:
        """After `coalesce`, the edge here that each edge of the original became."""
        return self._origin("merged_into")

    def _origin(self, name: str) -> Array | None:
        kept = self._origins.get(name)
        return None if kept is None else kept.place.finish(kept.arrays[0])

    def edges(self) -> tuple[Array, Array]:
        """`(src, dst)`, in the order of the edge ids."""
        return _core.widen(self._place, self._out.edges), _core.widen(self._place, self._in.edges)

    def in_degree(self, nodes: Array | None = None, *, check: bool = True) -> Array:
        """The number of edges into each of `nodes`, or into every node."""
        place = place_for(self._place, nodes)
        return _core.degrees(place, self._in.built(place), nodes, check)

    def out_degree(self, nodes: Array | None = None, *, check: bool = True) -> Array:
        """The number of edges out of each of `nodes`, or out of every node."""
        place = place_for(self._place, nodes)
        return _core.degrees(place, self._out.built(place), nodes, check)

    def in_edges(self, nodes: Array) -> Array:
        """The ids of the edges into `nodes`, grouped in that order, and each group by source."""
        place = place_for(self._place, nodes)
        return _core.edges_of(place, self._in.built(place), nodes)

    def out_edges(self, nodes: Array) -> Array:
        """The ids of the edges out of `nodes`, grouped in that order, and each group by destination."""
        place = place_for(self._place, nodes)
        return _core.edges_of(place, self._out.built(place), nodes)

    def find_edges(self, src: Array, dst: Array, *, check: bool = True) -> Array:
        """The lowest id of an edge from each `src` to its `dst`, or -1.

        Examples
        --------
        >>> hk.Graph([0, 1, 0], [1, 2, 1]).find_edges([0, 2], [1, 1])
        array([ 0, -1])
        """
        place = place_for(self._place, src, dst)
        return _core.find_edges(place, self._out.built(place), src, dst, check)

    def csr(self) -> tuple[Array, Array, Array]:
        """`(indptr, destinations, edge_ids)`, with a row for each source and its columns sorted."""
        return _core.export_layout(self._place, self._out.built(self._place))

    def csc(self) -> tuple[Array, Array, Array]:
        """`(indptr, sources, edge_ids)`, with a row for each destination and its columns sorted."""
        return _core.export_layout(self._place, self._in.built(self._place))

    def reverse(self) -> Self:
        """The same edges turned round. The two graphs share their memory."""
        turned = object.__new__(type(self))
        turned._place, turned._is_bipartite = self._place, self._is_bipartite
        turned._identity = self._identity[::-1]
        turned._out, turned._in, turned._origins = self._in, self._out, self._origins
        return turned

    def _derived(
        self,
        result: tuple[Kept, Kept],
        origin: str = "parent_edges",
        orders: tuple[int, int] = (UNSORTED, UNSORTED),
        counts: tuple[int, int] | None = None,
    ) -> Self:
        graph = self._new(
            self._is_bipartite, result[0], *(counts or (self.num_src, self.num_dst)), *orders
        )
        graph._origins[origin] = result[1]
        return graph

    def _one_node_set(self, action: str) -> Side:
        if self._is_bipartite:
            raise ValueError(f"{action} needs one set of nodes, but the graph is bipartite")
        return self._out

    def remove_self_loops(self) -> Self:
        """The other edges, in their order. See `parent_edges`."""
        edges = self._one_node_set("remove_self_loops").edges
        return self._derived(
            _core.remove_self_loops(self._place, edges), orders=(self._out.order, self._in.order)
        )

    def add_self_loops(self) -> Self:
        """The same edges, then a loop at each node that has none.

        In `parent_edges`, the new loop at v is `num_edges + v`.

        Examples
        --------
        >>> looped = hk.Graph([0, 1], [1, 1]).add_self_loops()
        >>> looped.edges(), looped.parent_edges
        ((array([0, 1, 0]), array([1, 1, 0])), array([0, 1, 2]))
        """
        side = self._one_node_set("add_self_loops")
        return self._derived(_core.add_self_loops(self._place, side.edges, side.rows))

    def to_undirected(self) -> Self:
        """The same edges, then the reverse of each that is not a loop. See `parent_edges`.

        Nothing is merged: follow with `coalesce` for one edge in each direction.
        """
        return self._derived(
            _core.add_reverse_edges(self._place, self._one_node_set("to_undirected").edges)
        )

    def coalesce(self) -> Self:
        """One edge for each connected pair, sorted by source and destination. See `merged_into`."""
        side = self._out
        result = _core.merge_edges(self._place, side.edges, side.rows, side.columns, side.order)
        return self._derived(result, "merged_into", _orders(SORTED, UNSORTED))

    def subgraph(self, nodes: Array, dst_nodes: Array | None = None) -> Self:
        """The edges among `nodes`, in their order, with `nodes[i]` renumbered i. See `parent_edges`.

        A bipartite graph takes its sources as `nodes` and its destinations as `dst_nodes`.

        Raises
        ------
        ValueError
            If a node is listed twice.

        Examples
        --------
        >>> part = hk.Graph([0, 1, 2], [1, 2, 0]).subgraph([2, 1])
        >>> part.edges(), part.parent_edges
        ((array([1]), array([0])), array([1]))
        """
        if self._is_bipartite != (dst_nodes is not None):
            raise ValueError("subgraph takes dst_nodes if, and only if, the graph is bipartite")
        place, side = place_for(self._place, nodes, dst_nodes), self._out
        # For a few nodes, reading their edges beats scanning all.
        size = (
            len(nodes)
            if isinstance(nodes, list | tuple | range)
            else math.prod(getattr(nodes, "shape", ()))
        )
        layout = side.built(place) if size * 32 < side.rows else None
        num_src, num_dst, edges, parents = _core.subgraph(
            place, side.edges, side.rows, side.columns, nodes, dst_nodes, layout
        )
        return self._derived((edges, parents), counts=(num_src, num_dst))

    def topological_levels(self) -> list[Array]:
        """The nodes, grouped by the length of the longest path to them, each group ascending.

        Raises
        ------
        ValueError
            If there is a cycle. The message names a node on it.

        Examples
        --------
        >>> hk.Graph([0, 1, 0], [1, 2, 2], num_nodes=4).topological_levels()
        [array([0, 3]), array([1]), array([2])]
        """
        side = self._one_node_set("topological_levels")
        offsets, nodes = _core.topological_levels(self._place, side.built(self._place), side.edges)
        return self._place.split(nodes, offsets.as_numpy().tolist())

    def to_scipy(self, values: Array | None = None) -> Any:
        """A `scipy.sparse.coo_array` with an entry for each edge, in order, of `values` or of 1."""
        from scipy.sparse import coo_array

        data = np.ones(self.num_edges) if values is None else self._edge_values_on_host(values)
        if data.shape != (self.num_edges,):
            raise ValueError(
                f"values must have one value for each of the {self.num_edges} edges, "
                f"but has shape {list(data.shape)}"
            )
        ends = self._out.edges.copy_for(HOST), self._in.edges.copy_for(HOST)
        return coo_array((data, ends), shape=(self.num_src, self.num_dst))

    def _edge_values_on_host(self, values: Array) -> Any:
        place = place_for(self._place, values)
        if hasattr(values, "_values_for"):
            values = values._values_for(self)
        return _core.transfer(place, values, HOST)


def _orders(out_order: int, in_order: int) -> tuple[int, int]:
    """Edges that are sorted from one end are in order of their far end from the other."""
    return max(out_order, BY_FAR_END * (in_order == SORTED)), max(
        in_order, BY_FAR_END * (out_order == SORTED)
    )


def require_graph(graph: object, name: str = "g") -> None:
    if not isinstance(graph, Graph):
        raise TypeError(f"{name} must be a hopkit.Graph, not {type(graph).__name__}")
