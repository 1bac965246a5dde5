"""Prints what this installation can use."""

import hopkit
from hopkit import _core


def main() -> None:
    devices, description = _core.count_gpus()[0], _core.describe_gpu()
    print(f"hopkit {hopkit.__version__}")
    print(f"instruction set: {_core.instruction_set()}")
    print(f"threads: {hopkit.get_num_threads()}")
    print(
        f"GPU: {devices} found; cuda:0 is {description}" if devices else f"GPU: none; {description}"
    )


if __name__ == "__main__":
    main()
