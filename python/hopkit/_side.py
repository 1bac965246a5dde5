"""A graph seen from one end of its edges, and the arrays that this is stored as."""

from typing import Any, TypeAlias

from hopkit import _core
from hopkit._arrays import CPU, Array, Kept, Place

Layout: TypeAlias = tuple[Kept, Kept, int]
"""What the extension takes: the edges, the layout's arrays, and the nodes at the far end."""

# As hk_order in csrc/shared/sort.h.
ORDERS = ("unsorted", "by far end", "sorted")
UNSORTED, BY_FAR_END, SORTED = range(3)


def layout_names(prefix: str) -> tuple[str, str, str]:
    return f"{prefix}_offsets", f"{prefix}_neighbors", f"{prefix}_edge_ids"


class Side:
    """The edges, near end first, and once it is needed the layout that groups them by that end.

    A graph and its reverse share their two sides.
    """

    __slots__ = ("columns", "edges", "layout", "order", "rows")

    def __init__(self, edges: Kept, rows: int, columns: int, order: int) -> None:
        self.edges = edges
        self.rows = rows
        self.columns = columns
        self.order = order
        self.layout: Layout | None = None

    def built(self, place: Place) -> Layout:
        """The layout, for a call in `place`. Threads that race each build the same one."""
        if self.layout is not None:
            return self.layout
        arrays = _core.build_layout(
            builder(self.edges.place, place), self.edges, self.rows, self.columns, self.order
        )
        layout = self.edges, arrays, self.columns
        if not arrays.is_captured:
            self.layout = layout
        return layout

    def layout_parts(self, prefix: str) -> dict[str, Kept]:
        return {} if self.layout is None else self.layout[1].named(*layout_names(prefix))

    def adopt_layout(self, prefix: str, buffers: dict[str, Array]) -> None:
        arrays = tuple(map(buffers.get, layout_names(prefix)))
        if arrays[0] is not None:
            self.layout = self.edges, Kept(self.edges.place, arrays), self.columns


def builder(owner: Place, caller: Place) -> Place:
    """Where to build what an object keeps. On a GPU, that has to be the caller's stream."""
    return owner if owner.device == CPU else caller


def expected_layout(
    prefix: str, rows: int, edges: int, order: int, buffers: dict[str, Any]
) -> dict[str, tuple[str, int]]:
    """The dtype and length of each array that a file must have, if it has this layout at all."""
    offsets, neighbors, edge_ids = layout_names(prefix)
    if offsets not in buffers:
        return {}
    expected = {offsets: ("int64", rows + 1)}
    if order != SORTED:
        is_wide = edges >= 2**32 or (edge_ids in buffers and buffers[edge_ids].dtype == "int64")
        expected |= {
            neighbors: ("int32", edges),
            edge_ids: ("int64" if is_wide else "int32", edges),
        }
    return expected
