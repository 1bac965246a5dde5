"""Random walks, sparse formats and message passing for graph learning, in C and CUDA.

Calls take NumPy, PyTorch, CuPy and JAX arrays without copying them, and give arrays of the same
library on the same device.
"""

from hopkit import sparse
from hopkit._arrays import DeviceArray, cuda_available, to_device
from hopkit._graph import Graph
from hopkit._messages import aggregate
from hopkit._relabel import relabel
from hopkit._threads import get_num_threads, set_num_threads
from hopkit._walks import WalkBatches, random_walk, walk_batches
from hopkit._weights import EdgeWeights

__version__ = "0.1.0"

__all__ = [
    "DeviceArray",
    "EdgeWeights",
    "Graph",
    "WalkBatches",
    "aggregate",
    "cuda_available",
    "get_num_threads",
    "random_walk",
    "relabel",
    "set_num_threads",
    "sparse",
    "to_device",
    "walk_batches",
]
