"""Threads, forks, signals and memory."""

import gc
import os
import resource
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import hopkit as hk
import reference
from hopkit import _core, sparse
from hopkit._threads import cgroup_quota
from libraries import assert_same

SRC, DST = reference.skewed_edges(60, 500)


def run_python(code, **environment):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.check_output(
        command, env=os.environ | environment, text=True, timeout=120
    ).strip()


CALLS = {
    "layouts": lambda a, g: (g.csr(), g.in_edges(a([3])), g.find_edges(a([1], np.int8), [2])),
    "walk": lambda a, g: hk.random_walk(
        g, [1, 2], 3, weight=a(np.ones(500)), return_edges=True, rng=0
    ),
    "aggregate": lambda a, g: hk.aggregate(
        g, a(np.ones((60, 3)), np.float16), hk.EdgeWeights(g, a(np.ones((500, 3)), np.float32))
    ),
    "transforms": lambda a, g: (
        g.add_self_loops().to_undirected().coalesce().remove_self_loops().subgraph([3]).edges()
    ),
    "batch": lambda a, g: hk.Graph.batch([g, g])[1],
    "levels": lambda a, g: a.graph([0, 1], [1, 2]).topological_levels(),
    "sparse": lambda a, g: (
        sparse.coalesce(a(SRC), a(DST), a(SRC)),
        sparse.csr_transpose(*sparse.coo_to_csr(a(SRC), a(DST), (60, 60))[:2], (60, 60)),
    ),
    "slices": lambda a, g: (
        sparse.csr_slice_rows(a([0, 2]), [1, 0], [0]),
        sparse.csr_find(a([0, 2]), [1, 0], [0], [0]),
    ),
    "relabel": lambda a, g: hk.relabel(a(SRC), a(DST)),
}


@pytest.mark.per_device
@pytest.mark.parametrize("name", CALLS)
def test_each_allocation_can_fail_and_the_graph_still_works(lib, name):
    expected = lib.get(CALLS[name](lib, lib.graph(SRC, DST, 60)))
    for countdown in range(1, 200):
        g = lib.graph(SRC, DST, 60)
        _core.set_switches(failing_allocation=countdown, sort_leaf=100)
        try:
            CALLS[name](lib, g)
        except MemoryError:
            _core.set_switches()
            assert_same(lib.get(CALLS[name](lib, g)), expected)
        else:
            break
    assert 2 < countdown < 199


def test_exhausted_memory_raises_and_the_next_call_works(lib):
    g = lib.graph([0], [0])
    with pytest.raises((MemoryError, RuntimeError), match=r"(?i)allocate|out of memory"):
        hk.random_walk(g, lib(np.zeros(20_000, int)), 2**31 - 2)
    assert_same(lib.get(hk.random_walk(g, None, 1)), [[0, 0]])


def test_threads_can_share_a_graph(lib):
    g, x = lib.graph(SRC, DST, 60), lib(np.arange(60.0))
    weights = hk.EdgeWeights(g, lib(np.arange(500.0)))

    def work(_):
        return lib.get(
            (hk.random_walk(g, None, 80, weight=weights, rng=0), hk.aggregate(g, x, weights))
        )

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(8)))
    assert_same(results[1:], results[:-1])


@pytest.mark.host_only
def test_other_threads_run_during_a_call():
    hk.set_num_threads(1)
    g, ticks, done = hk.Graph([0], [0]), [], threading.Event()

    def tick():
        while not done.wait(0.001):
            ticks.append(None)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    sys.setswitchinterval(100)
    thread.start()
    try:
        # With that interval, only a released GIL lets the other thread tick.
        for _ in range(1000):
            ticks.clear()
            hk.random_walk(g, None, 300_000, rng=0)
            if ticks:
                break
        assert ticks
    finally:
        sys.setswitchinterval(interval)
        done.set()
        thread.join()


@pytest.mark.host_only
@pytest.mark.parametrize(
    "call",
    [
        "hk.aggregate(hk.Graph(zeros, zeros), np.ones((1, 10**6), np.float32))",
        "hk.random_walk(hk.Graph(zeros, zeros), [0] * 2, 10**7, p=1e300, q=1e-300, weight=np.ones(zeros.size))",
    ],
)
def test_ctrl_c_stops_a_long_call(call):
    code = f"""
        import signal, numpy as np, hopkit as hk
        zeros = np.zeros(10**7, np.int32)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            {call}
        except KeyboardInterrupt:
            print(hk.Graph([0], [1]).in_degree())
    """
    assert run_python(code) == "[0 1]"


WALK = "hk.random_walk(hk.Graph([0], [0]), [0] * 9000, 99).size"


@pytest.mark.host_only
@pytest.mark.parametrize(
    "before",
    [
        f"import hopkit as hk; hk.set_num_threads(2); {WALK}",
        "import torch; torch.set_num_threads(2); torch.ones(10**6).exp()",
    ],
)
def test_a_forked_child_works_after_its_parent_used_threads(before):
    code = f"""
        import os, signal
        {before}
        if os.fork() == 0:
            signal.alarm(60)
            import hopkit as hk
            print({WALK}, hk.get_num_threads(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(code) == "900000 1"


@pytest.mark.host_only
def test_importing_loads_neither_torch_nor_the_driver():
    code = "import sys, hopkit; print({'torch', 'scipy'} & set(sys.modules), 'libcuda' in open('/proc/self/maps').read())"
    assert run_python(code) == "set() False"


@pytest.mark.host_only
def test_the_default_thread_count_follows_the_environment():
    assert run_python("import hopkit; print(hopkit.get_num_threads())", OMP_NUM_THREADS="1") == "1"
    pinned = "import os, hopkit; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(hopkit.get_num_threads())"
    assert run_python(pinned) == "1"
    hk.set_num_threads(7)
    assert hk.get_num_threads() == 7
    with pytest.raises(ValueError, match="from 1 to 1024"):
        hk.set_num_threads(0)


def test_the_tightest_cgroup_quota_counts(tmp_path):
    files = {"pod/cpu.max": "250000 100000", "pod/box/cpu.max": "max 100000"}
    files |= {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert cgroup_quota("0::/pod/box\n", tmp_path) == 2.5
    assert cgroup_quota("3:memory:/pod\n2:cpu,cpuacct:/elsewhere\n", tmp_path) == 0.5
    assert cgroup_quota("0::/\n", tmp_path) == np.inf


@pytest.mark.host_only
def test_python_m_hopkit_reports_the_installation():
    lines = subprocess.check_output([sys.executable, "-m", "hopkit"], text=True).splitlines()
    assert lines[:2] == [f"hopkit {hk.__version__}", f"instruction set: {_core.instruction_set()}"]
    assert lines[3].startswith("GPU: none; ") != hk.cuda_available()


@pytest.mark.host_only
def test_memory_stays_flat_over_many_calls_and_failures(lib):
    g, x, good, bad = (
        lib.graph(SRC, DST, 60),
        lib(np.ones((60, 8))),
        lib([1, 2], np.int8),
        lib([60]),
    )

    def resident_bytes_after(rounds):
        for _ in range(rounds):
            hk.aggregate(g, x)
            hk.random_walk(g, good, 4, rng=0)
            for starts, length in ((bad, 1), (good, -1)):
                try:
                    hk.random_walk(g, starts, length, rng=0)
                except (IndexError, ValueError):
                    continue
                raise AssertionError
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    before, references = resident_bytes_after(1000), sys.getrefcount(x) + sys.getrefcount(bad)
    assert resident_bytes_after(25_000 if lib.name in ("numpy", "torch") else 1000) - before < 2**20
    assert sys.getrefcount(x) + sys.getrefcount(bad) == references
