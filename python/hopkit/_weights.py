"""`EdgeWeights`: a constant per-edge array, prepared once."""

from collections.abc import Callable
from typing import Self

import numpy as np

from hopkit import _core
from hopkit._arrays import HOST, Array, Kept, Place, locate, place_for
from hopkit._graph import Graph, require_graph
from hopkit._holder import Facts, Holder
from hopkit._side import SORTED, Side, builder


def may_widen(edge: Array) -> bool:
    """False for float64 from NumPy, which is what lists and most NumPy code give unasked."""
    place = locate(edge)
    if place is None:
        return False
    if type(place) is not Place:
        return True
    dtype = np.asarray(edge).dtype if place is HOST else edge.dtype
    return dtype.itemsize < 8


class EdgeWeights(Holder):
    """A copy of per-edge values, with the tables that make repeated calls fast.

    It can stand wherever the plain array can, and gives the same result. A walk then costs nothing
    per edge of the graph, and `aggregate` reads the values in order. Each table is built when it is
    first needed; that is when a walk rejects a negative or non-finite weight.

    Parameters
    ----------
    g
        The graph, which is the only one that these weights can be used with.
    values
        `[E, ...]`. They may not require a gradient.

    Examples
    --------
    >>> g = hk.Graph([0, 0], [1, 2])
    >>> hk.random_walk(g, [0], 1, weight=hk.EdgeWeights(g, [0.0, 2.5]))
    array([[0, 2]])
    """

    __slots__ = ("_kept", "_may_widen")

    def __init__(self, g: Graph, values: Array) -> None:
        require_graph(g)
        if getattr(values, "requires_grad", False):
            raise ValueError(
                "values requires a gradient, but EdgeWeights is a constant; pass the tensor itself"
            )
        self._place = place_for(g._place, values)
        self._identity = g._identity
        is_prepared = isinstance(values, EdgeWeights)
        self._may_widen: bool = values._may_widen if is_prepared else may_widen(values)
        source = values._values_for(g) if is_prepared else values
        self._kept: dict[str, Kept] = {
            "values": _core.keep_edge_values(self._place, source, g.num_edges)
        }

    def __repr__(self) -> str:
        values = self._kept["values"].arrays[0]
        return f"EdgeWeights(shape={tuple(values.shape)}, dtype={values.dtype}, device={self.device!r})"

    def _parts(self) -> tuple[Facts, dict[str, Kept]]:
        return {"may_widen": self._may_widen}, dict(self._kept)

    @classmethod
    def _assemble(cls, place: Place, facts: Facts, buffers: dict[str, Array]) -> Self:
        weights = object.__new__(cls)
        weights._place, weights._may_widen = place, facts["may_widen"]
        weights._kept = {name: Kept(place, (buffer,)) for name, buffer in buffers.items()}
        return weights

    def _as_array_place(self) -> Place:
        return self._place

    def _values_for(self, g: Graph) -> Kept:
        if self._identity != g._identity:
            raise ValueError("these EdgeWeights were prepared for another graph")
        if self._place.device != g._place.device:
            raise ValueError(
                f"the graph is on {g.device}, but its EdgeWeights are on {self.device}"
            )
        return self._kept["values"]

    def _prepared(
        self, name: str, build: Callable[..., Kept], values: Kept, side: Side, place: Place
    ) -> Kept:
        kept = self._kept.get(name)
        if kept is None:
            kept = build(builder(self._place, place), side.built(place), values)
            if not kept.is_captured:
                self._kept[name] = kept
        return kept

    def _for_walks(self, g: Graph, place: Place) -> tuple[Kept, Kept]:
        """The values, and their sampling table."""
        values = self._values_for(g)
        return values, self._prepared("out_table", _core.weight_table, values, g._out, place)

    def _in_layout_order(self, g: Graph, place: Place) -> Kept:
        values = self._values_for(g)
        if g._in.order == SORTED:
            return values
        return self._prepared("in_order", _core.keep_in_layout_order, values, g._in, place)
