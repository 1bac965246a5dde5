"""PyTorch tensors."""

import torch
from torch.autograd import forward_ad

from hopkit._arrays.place import CPU, DEFAULT_STREAM, Place, device_name


class TorchPlace(Place):
    def __init__(self, device: int) -> None:
        super().__init__(device)
        self.torch_device = torch.device(device_name(device))

    @classmethod
    def of(cls, array: torch.Tensor) -> Place:
        if array.is_cpu:
            return _ON_CPU
        if not array.is_cuda or torch.version.hip:
            raise ValueError(f"hopkit runs on the CPU and CUDA, but a tensor is on {array.device}")
        return cls.on(array.get_device())

    def empty(self, shape: tuple[int, ...], dtype: str) -> torch.Tensor:
        return torch.empty(shape, dtype=getattr(torch, dtype), device=self.torch_device)

    def stream(self) -> int:
        # The public current_stream() builds an object, which takes several microseconds.
        return torch._C._cuda_getCurrentRawStream(self.device) or DEFAULT_STREAM

    def draw_seed(self) -> int:
        return draw_seed(torch.default_generator)

    def is_autocasting(self) -> bool:
        return torch.is_autocast_enabled(self.torch_device.type)

    def prepare(self, array: torch.Tensor, name: str, holds_ids: bool) -> torch.Tensor:
        """DLPack's fast path ignores everything that is checked here."""
        if array.layout is not torch.strided or array.is_nested:
            raise TypeError(f"{name} must be a dense tensor, not one with layout {array.layout}")
        if torch._C._functorch.is_functorch_wrapped_tensor(array) or torch._C._is_tracing():
            raise NotImplementedError("hopkit cannot run under torch.func or torch.jit.trace")
        if forward_ad._current_level >= 0 and forward_ad.unpack_dual(array).tangent is not None:
            raise NotImplementedError(f"{name} has a tangent, but hopkit has no forward mode")
        if array.requires_grad:
            if torch.is_grad_enabled():
                raise NotImplementedError(
                    f"{name} requires a gradient, which this call does not compute. "
                    "Detach it, or call under torch.no_grad()."
                )
            array = array.detach()
        return array.resolve_neg() if array.is_neg() else array


_ON_CPU = TorchPlace.on(CPU)


def draw_seed(generator: torch.Generator) -> int:
    """Advances the generator."""
    if generator.device.type == "cuda":
        # A draw would have to be waited for. Its position in its stream is as good.
        offset = generator.get_offset()
        generator.set_offset(offset + 4)
        return generator.initial_seed() ^ (offset * 0x9E3779B97F4A7C15)
    return int(torch.empty((), dtype=torch.int64, device="cpu").random_(generator=generator))
