"""A test that takes `lib` runs for every array library on every device that is present."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import hopkit as hk
from hopkit import _core
from libraries import available

os.environ.setdefault("JAX_ENABLE_X64", "1")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

settings.register_profile(
    "seeded",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--libraries", help="a comma-separated choice, such as numpy,numpy-cuda")


def pytest_generate_tests(metafunc):
    if "lib" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("--libraries")
        libraries = [lib for lib in available() if not chosen or lib.name in chosen.split(",")]
        if metafunc.definition.get_closest_marker("per_device"):
            libraries = list({lib.device: lib for lib in reversed(libraries)}.values())
        metafunc.parametrize("lib", libraries, ids=lambda lib: lib.name)


@pytest.fixture(autouse=True)
def _restore_settings():
    best = _core.instruction_set()
    yield
    _core.set_switches()
    _core.instruction_set(best)
    hk.set_num_threads(None)


@pytest.fixture
def instruction_sets(lib):
    """Iterating switches to each instruction set that could run `lib`'s kernels."""
    names = ["baseline", "avx2", "avx512"]
    usable = names[: names.index(_core.instruction_set()) + 1]
    return map(_core.instruction_set, usable if lib.device == "cpu" else usable[-1:])


@pytest.fixture
def dataset():
    def load(name):
        folder = os.environ.get("HOPKIT_DATA", Path(__file__).parents[2] / "shared" / "data")
        path = Path(folder, f"{name}.npz")
        if not path.exists():
            pytest.skip(f"{name}.npz is not present; set HOPKIT_DATA")
        with np.load(path) as archive:
            return dict(archive)

    return load
