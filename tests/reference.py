"""Slow, obvious versions of what hopkit computes, and inputs to try them on."""

from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
from scipy import stats

OPERATORS = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
REDUCERS = {"sum": np.sum, "mean": np.mean, "max": np.max, "min": np.min}


def skewed_edges(nodes, edges, seed=0):
    """Shuffled edges with hubs, repeats, loops, and isolated first and last nodes."""
    rng = np.random.default_rng(seed)
    inner = 1 + rng.permutation(nodes - 2)
    return tuple(inner[((nodes - 2) * rng.random((2, edges)) ** 3).astype(np.int64)])


def csr(row, col, rows):
    order = np.lexsort((col, row))
    indptr = np.concatenate([[0], np.cumsum(np.bincount(row, minlength=rows))])
    return indptr, col[order], order


def reduce_rows(messages, index, rows, reduce):
    out = np.zeros((rows, *messages.shape[1:]), np.float64 if reduce == "mean" else messages.dtype)
    for row in np.unique(index):
        out[row] = REDUCERS[reduce](messages[index == row], axis=0)
    return out


def aggregate(src, dst, rows, x=None, edge=None, op="mul", reduce="sum"):
    """In float64 or int64."""
    x, edge = (
        None if a is None else a.astype(np.int64 if a.dtype.kind == "i" else np.float64)
        for a in (x, edge)
    )
    if x is None or edge is None:
        return reduce_rows(edge if x is None else x[src], dst, rows, reduce)
    padded = edge.reshape((edge.shape + (1,) * x.ndim)[: x.ndim])
    return reduce_rows(OPERATORS[op](x[src], padded), dst, rows, reduce)


def walk_chances(src, dst, start, length, p=1, q=1, weight=None, restart=0, dead_end="stop"):
    """The exact chance of each walk, as a tuple of (node, edge id) steps."""
    pairs = set(zip(src, dst, strict=True))
    chances = defaultdict(Fraction)

    def extend(steps, node, previous, chance):
        if len(steps) == length or node < 0:
            chances[steps + ((-1, -1),) * (length - len(steps))] += chance
            return
        if restart:
            extend((*steps, (start, -1)), start, None, chance * Fraction(restart))
            chance *= 1 - Fraction(restart)
        options = {}
        for edge in np.flatnonzero(np.asarray(src) == node).tolist():
            divisor = 1
            if previous is not None:
                divisor = p if dst[edge] == previous else 1 if (previous, dst[edge]) in pairs else q
            if weight is None or weight[edge]:
                options[edge] = Fraction(1 if weight is None else weight[edge]) / Fraction(divisor)
        for edge, share in options.items():
            extend(
                (*steps, (dst[edge], edge)), dst[edge], node, chance * share / sum(options.values())
            )
        if not options:
            after = node if dead_end == "stay" else -1
            extend((*steps, (after, -1)), after, None, chance)

    extend((), start, None, Fraction(1))
    return {steps: float(chance) for steps, chance in chances.items() if chance}


def assert_frequencies(observed, chances):
    """A chi-squared test of a Counter, with the rare outcomes pooled."""
    total = sum(observed.values())
    assert observed.keys() <= chances.keys()
    common = [outcome for outcome, chance in chances.items() if chance * total >= 10]
    counts = np.array([observed[outcome] for outcome in common], float)
    expected = np.array([chances[outcome] * total for outcome in common])
    rare = max(total - expected.sum(), 0)
    assert stats.poisson.sf(total - counts.sum() - 1, rare + 1e-9) > 1e-5
    if len(common) > 1:
        assert stats.chisquare(counts, expected * counts.sum() / expected.sum()).pvalue > 1e-5


def count_walks(nodes, edges):
    rows, counts = np.unique(np.stack([nodes[:, 1:], edges], axis=2), axis=0, return_counts=True)
    return Counter(
        {
            tuple(map(tuple, row)): count
            for row, count in zip(rows.tolist(), counts.tolist(), strict=True)
        }
    )


def levels(src, dst, nodes):
    level = np.zeros(nodes, np.int64)
    while True:
        before = level.copy()
        np.maximum.at(level, dst, level[src] + 1)
        if np.array_equal(level, before):
            return [np.flatnonzero(level == depth) for depth in range(level.max(initial=-1) + 1)]
