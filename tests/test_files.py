import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hopkit as hk
import reference
from hopkit import _core, _files
from libraries import assert_same

SRC, DST = reference.skewed_edges(9, 20)


def described(g):
    return g.edges(), g.csr(), g.csc(), g.parent_edges


@pytest.fixture
def path(tmp_path):
    """A small file with everything in it."""
    g = hk.Graph(SRC, DST, 9).add_self_loops()
    described(g)
    g.save(tmp_path / "graph.hk")
    return tmp_path / "graph.hk"


@pytest.mark.parametrize("mmap", [False, True])
@pytest.mark.parametrize("wide", [False, True])
def test_a_graph_comes_back_whole_on_the_cpu(lib, tmp_path, mmap, wide):
    _core.set_switches(wide_edge_ids=wide)
    g = lib.graph(SRC, DST, 9).to_undirected().reverse()
    for _ in ("without layouts", "with layouts"):
        g.save(str(tmp_path / "g"))
        loaded = hk.Graph.load(tmp_path / "g", mmap)
        assert (loaded.device, loaded.num_nodes, loaded.nbytes) == ("cpu", 9, g.nbytes)
        assert_same(described(loaded), lib.get(described(g)))


@pytest.mark.parametrize("mmap", [False, True])
def test_empty_bipartite_and_coalesced_graphs(tmp_path, mmap):
    for g in (hk.Graph([], []), hk.Graph([], [], (2, 0)), hk.Graph(SRC, DST, (9, 9)).coalesce()):
        g.csr()
        g.save(tmp_path / "g")
        loaded = hk.Graph.load(tmp_path / "g", mmap, verify=not mmap)
        assert loaded.num_nodes == g.num_nodes
        assert_same(loaded.csr(), g.csr())
        assert np.array_equal(loaded.merged_into, g.merged_into)


def test_a_file_of_format_1_opens():
    g = hk.Graph.load(Path(__file__).parent / "files" / "graph-format-1.hk")
    assert (g.num_nodes, g.nbytes) == (4, 240)
    assert_same(g.edges(), ([2, 0, 1, 0, 2], [0, 2, 2, 1, 0]))
    assert_same(g.parent_edges, [0, 1, 3, 4, 5])
    assert_same(g.csr(), ([0, 2, 3, 5, 5], [1, 2, 2, 0, 0], [3, 1, 2, 0, 4]))
    assert_same(g.csc(), ([0, 2, 3, 5, 5], [2, 2, 0, 0, 1], [0, 4, 3, 1, 2]))


@pytest.mark.parametrize("mmap", [False, True])
def test_a_file_cut_short_extended_or_changed_in_any_byte_is_refused(path, mmap):
    whole = path.read_bytes()
    damaged = [whole + b"\0", *(whole[:size] for size in range(len(whole)))]
    damaged += [
        whole[:i] + bytes([whole[i] ^ 1 << i % 8]) + whole[i + 1 :] for i in range(len(whole))
    ]
    for data in damaged:
        path.write_bytes(data)
        with pytest.raises(ValueError, match=r"cannot load .*graph\.hk"):
            hk.Graph.load(path, mmap)


def test_other_files_are_named_for_what_they_are(path, monkeypatch):
    _files.write(path, "Index", {}, {})
    with pytest.raises(ValueError, match="holds a 'Index', not a 'Graph'"):
        hk.Graph.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(_files, "FORMAT_VERSION", 2)
        hk.Graph([0], [0]).save(path)
    with pytest.raises(ValueError, match=r"format 2, .* upgrade hopkit"):
        hk.Graph.load(path)
    path.write_text("0,1\n")
    with pytest.raises(ValueError, match="not a hopkit file"):
        hk.Graph.load(path)


def test_any_wrong_offset_or_id_is_found_behind_a_good_checksum(path):
    facts, arrays = _files.read(path, "Graph", False, True)
    for name in arrays.keys() - {"parent_edges"}:
        for i in range(arrays[name].size):
            for wrong in (-1, arrays[name][i] + 1, 2**31 - 1):
                changed = arrays[name].copy()
                changed[i] = wrong
                with path.open("wb") as file:
                    _files._write_to(file, "Graph", facts, arrays | {name: changed})
                with pytest.raises(ValueError, match="cannot load"):
                    hk.Graph.load(path)


def test_a_wrong_description_is_found_behind_a_good_checksum(path):
    facts, arrays = _files.read(path, "Graph", False, True)
    edges = {name: arrays[name] for name in ("src", "dst")}
    cases = [
        (facts | {name: value}, arrays)
        for name in facts
        for value in (None, -1, 2**70, 1.5, [], "sorted")
    ]
    cases += [(facts | {"out_order": order}, edges) for order in ("sorted", "by far end")]
    cases += [(facts | {"num_src": 2, "num_dst": 2}, edges), (facts, arrays | {"extra": SRC})]
    for name, array in arrays.items():
        cases += [
            (facts, arrays | {name: wrong})
            for wrong in (array[1:], array[None], array.astype(np.float32))
        ]
        cases += [(facts, {key: arrays[key] for key in arrays.keys() - {name}})] * (
            name != "parent_edges"
        )
    for case in cases:
        _files.write(path, "Graph", *case)
        with pytest.raises(ValueError, match="cannot load"):
            hk.Graph.load(path)


def test_saving_over_a_mapped_file_keeps_the_mapping_its_mode_and_links(path):
    path.chmod(0o600)
    mapped, link = hk.Graph.load(path, mmap=True), path.with_name("link")
    link.symlink_to(path)
    hk.Graph([0], [1]).save(link)
    assert (hk.Graph.load(path).num_edges, path.stat().st_mode & 0o777) == (1, 0o600)
    assert_same(mapped.edges()[0][:20], SRC)


@pytest.mark.host_only
@pytest.mark.parametrize("handler", ["SIG_IGN", "SIG_DFL"], ids=["fails", "is killed"])
def test_a_save_that_stops_halfway_leaves_the_old_file(path, handler):
    before = path.read_bytes()
    code = (
        "import resource, signal, sys, hopkit as hk;"
        f"signal.signal(signal.SIGXFSZ, signal.{handler});"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000));"
        "hk.Graph(range(9000), range(9000)).save(sys.argv[1])"
    )
    child = subprocess.run(
        [sys.executable, "-c", code, path], capture_output=True, text=True, check=False
    )
    assert path.read_bytes() == before
    if handler == "SIG_DFL":
        assert child.returncode < 0
    else:
        assert f"File too large: '{path}'" in child.stderr
        assert list(path.parent.iterdir()) == [path]


def test_only_regular_files_are_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for target in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(ValueError, match="not a regular file"):
            hk.Graph([0], [0]).save(target)
    with pytest.raises(FileNotFoundError, match="nowhere/g"):
        hk.Graph([0], [0]).save(tmp_path / "nowhere" / "g")
