"""How arrays of each library get into and out of the extension."""

from hopkit import _core
from hopkit._arrays.device_array import DeviceArray
from hopkit._arrays.kept import Kept
from hopkit._arrays.moving import cuda_available, parse_device, to_device
from hopkit._arrays.place import CPU, HOST, Array, Place, export, locate, place_for
from hopkit._threads import get_num_threads

_core.connect(HOST, Kept, export, get_num_threads)

__all__ = [
    "CPU",
    "HOST",
    "Array",
    "DeviceArray",
    "Kept",
    "Place",
    "cuda_available",
    "locate",
    "parse_device",
    "place_for",
    "to_device",
]
