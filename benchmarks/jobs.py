"""How a benchmark family declares its jobs. Each environment imports this, so it needs only NumPy."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Inputs = dict[str, Any]
Call = Callable[[], Any]
Prepare = Callable[..., Call | None]

JOBS: dict[str, "Job"] = {}


def assert_equal(ours: list[Any], theirs: list[Any], _: Inputs) -> None:
    """A peer may give only the first of our results."""
    for mine, other in zip(ours, theirs, strict=False):
        np.testing.assert_array_equal(mine, other)


@dataclass
class Job:
    """`make(*case)` gives the inputs. A contender takes them, prepares, and returns the call to
    time, or None if it cannot do this case. Contenders whose names start with "hopkit" are ours."""

    name: str
    make: Callable[..., Inputs]
    cases: list[tuple[Any, ...]]
    check: Callable[[list[Any], list[Any], Inputs], None] = assert_equal
    traffic: Callable[[Inputs], float] | None = None
    """Bytes that the job has to move, if no cache helps."""
    steps: Callable[[Inputs], int] | None = None
    on_gpu: bool = False
    contenders: dict[str, tuple[str, Prepare]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        JOBS[self.name] = self

    def contender(self, name: str, environment: str = "local") -> Callable[[Prepare], Prepare]:
        def register(prepare: Prepare) -> Prepare:
            self.contenders[name] = environment, prepare
            return prepare

        return register


def tensors(*arrays: Any, device: str = "cpu", long: bool = False) -> list[Any]:
    """Copies in torch's own memory, as its users have them."""
    import torch

    dtype = torch.int64 if long else None
    return [
        None if array is None else torch.tensor(array, dtype=dtype, device=device)
        for array in arrays
    ]


def dgl_graph(src: Any, dst: Any, nodes: int, formats: list[str]) -> Any:
    import dgl

    g = dgl.graph(tuple(tensors(src, dst)), num_nodes=nodes).formats(formats)
    g.create_formats_()
    return g
