"""What a `Graph` holds, and how that is taken apart, put together and checked."""

import os
from typing import Self

from hopkit import _core
from hopkit._arrays import HOST, Array, Kept, Place
from hopkit._files import is_count
from hopkit._holder import Facts, Saveable
from hopkit._side import ORDERS, Side, expected_layout

_MOST_NODES = 2**31 - 1


class Structure(Saveable):
    __slots__ = ("_in", "_is_bipartite", "_origins", "_out")

    _KIND = "Graph"

    _origins: dict[str, Kept]
    """`parent_edges` or `merged_into`, for a graph that was made from another."""

    def _adopt(
        self,
        is_bipartite: bool,
        edges: Kept,
        num_src: int,
        num_dst: int,
        out_order: int,
        in_order: int,
    ) -> Self:
        self._place = edges.place
        self._identity = os.urandom(16)
        self._is_bipartite = is_bipartite
        self._out = Side(edges, num_src, num_dst, out_order)
        self._in = Side(edges.pick(1, 0), num_dst, num_src, in_order)
        self._origins = {}
        return self

    @classmethod
    def _new(
        cls,
        is_bipartite: bool,
        edges: Kept,
        num_src: int,
        num_dst: int,
        out_order: int,
        in_order: int,
    ) -> Self:
        return object.__new__(cls)._adopt(
            is_bipartite, edges, num_src, num_dst, out_order, in_order
        )

    def _parts(self) -> tuple[Facts, dict[str, Kept]]:
        facts = {
            "num_src": self._out.rows,
            "num_dst": self._in.rows,
            "bipartite": self._is_bipartite,
            "out_order": ORDERS[self._out.order],
            "in_order": ORDERS[self._in.order],
        }
        layouts = self._out.layout_parts("out") | self._in.layout_parts("in")
        return facts, self._out.edges.named("src", "dst") | layouts | self._origins

    @classmethod
    def _assemble(cls, place: Place, facts: Facts, buffers: dict[str, Array]) -> Self:
        edges = Kept(place, (buffers["src"], buffers["dst"]))
        orders = ORDERS.index(facts["out_order"]), ORDERS.index(facts["in_order"])
        graph = cls._new(facts["bipartite"], edges, facts["num_src"], facts["num_dst"], *orders)
        graph._out.adopt_layout("out", buffers)
        graph._in.adopt_layout("in", buffers)
        for name in buffers.keys() & {"parent_edges", "merged_into"}:
            graph._origins[name] = Kept(place, (buffers[name],))
        return graph

    @classmethod
    def _check_description(cls, facts: Facts, buffers: dict[str, Array]) -> None:
        counts = {"out": facts.get("num_src"), "in": facts.get("num_dst")}
        is_bipartite = facts.get("bipartite")
        if not (
            all(is_count(count) and count <= _MOST_NODES for count in counts.values())
            and isinstance(is_bipartite, bool)
            and (is_bipartite or counts["out"] == counts["in"])
            and all(facts.get(f"{side}_order") in ORDERS for side in counts)
            and "src" in buffers
        ):
            raise ValueError("its description of the graph is malformed")
        edges = buffers["src"].size
        expected = {"src": ("int32", edges), "dst": ("int32", edges)}
        for side, count in counts.items():
            expected |= expected_layout(
                side, count, edges, ORDERS.index(facts[f"{side}_order"]), buffers
            )
        if "parent_edges" in buffers:
            expected["parent_edges"] = "int64", edges
        if "merged_into" in buffers:
            expected["merged_into"] = "int64", buffers["merged_into"].size
        if expected != {
            name: (buffer.dtype.name, *buffer.shape) for name, buffer in buffers.items()
        }:
            raise ValueError("its arrays do not fit its description of the graph")

    def _check_contents(self) -> None:
        for side in (self._out, self._in):
            _core.audit(HOST, side.edges, side.rows, side.columns, side.order, side.layout)
