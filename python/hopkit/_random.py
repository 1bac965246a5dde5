"""Turning an `rng` argument into the 64-bit seed that keys a call's draws."""

import sys
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from hopkit._arrays import Place

if TYPE_CHECKING:
    import torch

Rng: TypeAlias = "int | np.random.Generator | torch.Generator | None"


def seed_from(rng: Rng, place: Place) -> int:
    if rng is None:
        return place.draw_seed()
    if isinstance(rng, int | np.integer) and not isinstance(rng, bool):
        if rng < 0:
            raise ValueError(f"rng must not be negative, but is {rng}")
        if rng < 2**64:
            return int(rng)
        rng = np.random.default_rng(rng)
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**64, dtype=np.uint64))
    if isinstance(rng, getattr(sys.modules.get("torch"), "Generator", ())):
        from hopkit._torch.place import draw_seed

        return draw_seed(rng)
    raise TypeError(
        "rng must be an int, a numpy.random.Generator, a torch.Generator or None, "
        f"not {type(rng).__name__}"
    )
