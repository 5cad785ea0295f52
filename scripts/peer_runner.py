"""One peer, in its own environment:  peer_runner.py PEER TABLE.npz SECONDS [TABLE.npz SECONDS ...]

Each table is solved in a forked child, which an alarm ends. A finished one leaves TABLE.txt with
its score and seconds.
"""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

DEPTH = 4


def conditions(codes, ordered):
    """(column, operator, bin) for every condition, the stricter ones first."""
    for column, is_ordered in enumerate(ordered):
        bins = int(codes[:, column].max()) + 1
        if is_ordered:
            yield from ((column, ">", cut) for cut in reversed(range(bins - 1)))
            yield from ((column, "<=", cut) for cut in range(bins - 1))
        else:
            yield from ((column, "==", value) for value in range(bins))


def pysubgroup(codes, ordered, y, algorithm):
    import pysubgroup as ps

    frame = pd.DataFrame(codes).add_prefix("c").assign(y=y)
    bounds = {">": lambda k: (k + 1, np.inf), "<=": lambda k: (0, k + 1)}
    space = [
        ps.EqualitySelector(f"c{c}", k)
        if op == "=="
        else ps.IntervalSelector(f"c{c}", *bounds[op](k))
        for c, op, k in conditions(codes, ordered)
    ]
    task = ps.SubgroupDiscoveryTask(frame, ps.BinaryTarget("y", 1), space, ps.WRAccQF(), 1, DEPTH)
    search = ps.Apriori() if algorithm == "apriori" else ps.DFS()
    return lambda: search.execute(task).results[0][0] / y.var()


def optikon(codes, ordered, y, algorithm):
    import optikon

    weights = np.where(y == 1, 1 / y.sum(), -1 / (1 - y).sum())
    columns, rules = {}, []
    for c, op, k in conditions(codes, ordered):
        cells, key, sign, bound = codes[:, c], c, 1, k + 1
        if op == "==":
            cells, key, bound = cells == k, (c, k), 1
        elif op == "<=":
            sign, bound = -1, -k
            if cells.min() < 0:
                # optikon has no missing cells, so each side gets a column that they fail.
                cells, key = np.where(cells < 0, cells.max() + 1, cells), (c, "<=")
        columns.setdefault(key, cells)
        rules.append((list(columns).index(key), bound, sign))
    x = np.ascontiguousarray(np.array(list(columns.values()), float).T)
    if algorithm == "intervals":
        return lambda: optikon.max_weighted_support_fips(x, weights, DEPTH)[1]
    v, t, s = (np.array(part) for part in zip(*rules, strict=True))
    given = optikon.Propositionalization(v, t.astype(float), s)
    return lambda: optikon.max_weighted_support_bb(x, weights, given, DEPTH)[1]


def pysubdisc(codes, ordered, y, _):
    import pysubdisc

    frame = pd.DataFrame(codes).add_prefix("c")
    for name, is_ordered in zip(frame, ordered, strict=True):
        frame[name] = (
            frame[name].where(frame[name] >= 0) * 1.0
            if is_ordered
            else "v" + frame[name].astype(str).astype(object)
        )
    frame["y"] = pd.Series(np.where(y == 1, "in", "out"), dtype=object)
    task = pysubdisc.singleNominalTarget(frame, "y", "in")
    settings = {
        "searchDepth": DEPTH,
        "searchStrategy": "DEPTH_FIRST",
        "numericStrategy": "NUMERIC_ALL",
    }
    settings |= {"minimumCoverage": 1, "maximumCoverageFraction": 1.0, "maximumSubgroups": 1}
    vars(task).update(settings, nrThreads=1, filterSubgroups=False, qualityMeasureMinimum=0.0)

    def run():
        task.run(verbose=False)
        return task.asDataFrame().Quality.max()

    return run


def main():
    peer, _, algorithm = sys.argv[1].partition(":")
    prepare = {"pysubgroup": pysubgroup, "optikon": optikon, "pysubdisc": pysubdisc}[peer]

    def warm_up():
        small = np.random.default_rng(0).integers(0, 3, (200, 5))
        for _ in range(2):
            prepare(small, np.arange(5) < 3, np.arange(200) % 2, algorithm)()

    # A Java machine does not survive a fork, so that peer warms up in each child.
    if peer != "pysubdisc":
        warm_up()
    for path, limit in zip(sys.argv[2::2], sys.argv[3::2], strict=True):
        if os.fork() == 0:
            warm_up()
            table = np.load(path)
            run = prepare(
                table["codes"].astype(int), table["ordered"], table["y"].astype(int), algorithm
            )
            signal.setitimer(signal.ITIMER_REAL, float(limit))
            started = time.perf_counter()
            Path(path).with_suffix(".txt").write_text(f"{run()} {time.perf_counter() - started}")
            os._exit(0)
        if os.waitstatus_to_exitcode(os.wait()[1]) not in (0, -signal.SIGALRM):
            print(f"{sys.argv[1]} failed on {Path(path).stem}", file=sys.stderr)


if __name__ == "__main__":
    main()
