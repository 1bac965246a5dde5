import numpy as np
import pytest

import hopkit as hk

jax = pytest.importorskip("jax")
pytestmark = pytest.mark.host_only


def test_without_x64_ids_narrow_only_if_they_fit():
    with jax.enable_x64(False):
        g = hk.Graph(jax.numpy.array([0, 1]), [1, 0])
        walks = hk.random_walk(g, None, 1)
        assert walks.dtype == np.int32
        assert walks.tolist() == [[0, 1], [1, 0]]
        with pytest.raises(OverflowError, match="jax_enable_x64"):
            hk.sparse.coo_sort(jax.numpy.array([0]), [2**40])


@pytest.mark.parametrize("transform", [jax.jit, jax.grad, jax.vmap])
def test_tracing_raises(transform):
    g = hk.Graph(jax.numpy.array([0]), [0])
    with pytest.raises(TypeError, match=r"cannot run under jax\.jit"):
        transform(lambda x: hk.aggregate(g, x).sum())(jax.numpy.ones((1, 1)))
