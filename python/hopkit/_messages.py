"""Message passing."""

from typing import Literal, TypeAlias

from hopkit import _core
from hopkit._arrays import Array, place_for
from hopkit._graph import Graph, require_graph
from hopkit._weights import EdgeWeights, may_widen

Reduction: TypeAlias = Literal["sum", "mean", "max", "min"]


def aggregate(
    g: Graph,
    x: Array | None = None,
    edge: Array | EdgeWeights | None = None,
    *,
    op: Literal["add", "sub", "mul", "div"] = "mul",
    reduce: Reduction = "sum",
) -> Array:
    """Reduce `x[src] op edge` over each node's in-edges, without storing the messages.

    Parameters
    ----------
    x
        `[num_src, ...]`, of a float dtype, int32 or int64.
    edge
        `[E, ...]`. Beside an `x` of `[N, H, D]` it is `[E]`, `[E, H]` or `[E, H, D]`, with any
        trailing 1s. Either of `x` and `edge` may stand alone.
    reduce
        A node without in-edges gets 0. Infinities are kept, and NaN propagates.

    Returns
    -------
    `[num_dst, ...]`. Floats promote as in NumPy, except that neither a float64 NumPy `edge` nor
    any `edge` under autocast widens `x`. A mean or quotient of integers is float64.

    Examples
    --------
    >>> g = hk.Graph([0, 1], [2, 2])
    >>> hk.aggregate(g, [1.0, 10.0, 100.0], edge=[2.0, 3.0])
    array([ 0.,  0., 32.])
    """
    require_graph(g)
    place = place_for(g._place, x, edge)
    layout = g._in.built(place)
    if edge is None:
        return _core.aggregate(place, layout, x, None, False, False, op, reduce)
    is_prepared = isinstance(edge, EdgeWeights)
    widens = (edge._may_widen if is_prepared else may_widen(edge)) and not place.is_autocasting()
    values = edge._in_layout_order(g, place) if is_prepared else edge
    return _core.aggregate(place, layout, x, values, is_prepared, widens, op, reduce)
