"""Large inputs, threads and weights, on generated tables with a planted subgroup."""

import tempfile
from pathlib import Path

import numpy as np
from measure import planted_table, process, sections, show, solved_by_command, timed

import abduce

_READ = """
import sys, abduce
abduce.read(sys.argv[2], target="y")
print(sum(abduce.read(sys.argv[1], target="y").seconds.values()))
"""


def reading(arguments):
    """Reading and scaling a CSV file: rows, seconds, GB; then the growth."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {
            rows: Path(folder, f"{rows}.csv")
            for rows in (100, arguments.rows // 10, arguments.rows)
        }
        for rows, path in paths.items():
            planted_table(rows).to_csv(path, index=False)
        costs = {}
        for rows, path in paths.items():
            runs = [process("-c", _READ, path, paths[100]) for _ in range(3)]
            costs[rows] = np.median([(float(seconds), peak) for seconds, _, peak in runs], axis=0)
        idle, small, big = costs.values()
        for rows, cost in list(costs.items())[1:]:
            show(rows, cost[0], cost[1] - idle[1])
        show("growth", big[0] / small[0], (big[1] - idle[1]) / (small[1] - idle[1]))


def large(arguments):
    """From Parquet, by default: rows, columns, planted rates, status, score, bound, seconds, GB."""
    jobs = [(arguments.rows, True, (0.7, 0.2)), (arguments.rows, True, (0.6, 0.3))]
    jobs += [(10 * arguments.rows, False, (0.7, 0.2)), (10 * arguments.rows, True, (0.6, 0.3))]
    for rows, continuous, rates in jobs:
        with tempfile.TemporaryDirectory() as folder:
            planted_table(rows, continuous, rates).to_parquet(path := Path(folder, "table.parquet"))
            record, *cost = solved_by_command(path, "--target", "y")
        kind = "half continuous" if continuous else "survey-like"
        show(rows, kind, rates, record["status"], record["score"], record["bound"], *cost)


def weak(arguments):
    return planted_table(arguments.rows // 50, rates=(0.45, 0.3))


def threads(arguments):
    """A weak signal: seconds on one thread, on two, and their ratio."""
    problem = abduce.Problem.from_table(weak(arguments), target="y")
    one, two = (abduce.solve(problem, threads=count).seconds for count in (1, 2))
    show(one, two, one / two)


def weights(arguments):
    """One thread for 3 s: target, microseconds a node, and the ratio to a 0/1 target."""
    frame, costs = weak(arguments), []
    noise = np.random.default_rng(1).lognormal(0, 0.5, len(frame))
    for name, table, options in (
        ("0/1", frame, {}),
        ("case weights", frame.assign(d=noise), {"weights": "d"}),
        ("numeric", frame.assign(y=frame.y + np.log(noise)), {}),
    ):
        result = abduce.solve(
            abduce.Problem.from_table(table, target="y", **options), threads=1, time_limit=3
        )
        costs.append(1e6 * result.seconds / result.nodes)
        show(name, costs[-1], costs[-1] / costs[0])


def commands(arguments):
    """Each job on a small and a large table: seconds as a command, and as a Python call."""
    for rows in (max(100, arguments.rows // 2000), arguments.rows // 10):
        frame = planted_table(rows, continuous=False, seed=1)
        frame["z"] = planted_table(rows, continuous=False, rates=(0.9, 0.4), seed=1).y ^ (
            frame.o0 == 0
        )
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            frame.to_csv(table := folder / "t.csv", index=False)
            given = (table, "--target", "y", "--co-outcome", "z")
            problem = abduce.read(table, target="y", co_outcomes=["z"])
            result = abduce.solve(problem)
            result.save(saved := folder / "r.json")
            jobs = {
                ("inspect",): (abduce.read, table, {"target": "y"}),
                ("solve",): (abduce.solve, problem, {}),
                ("solve", "--top", 3): (abduce.solve, problem, {"top": 3}),
                ("solve", "--quality", "chi-square"): (
                    abduce.solve,
                    problem,
                    {"quality": "chi-square"},
                ),
                ("solve", "--regularize", "auto"): (abduce.solve, problem, {"regularize": "auto"}),
                ("solve", "--report", folder / "r.html"): (result.report, folder / "r.html", {}),
                ("path", "--over", "length"): (abduce.path, problem, {"over": "length"}),
                ("path", "--over", "floor"): (abduce.path, problem, {"over": "floor"}),
                ("test",): (abduce.test, problem, {}),
                ("test", "--holdout", 0.5): (abduce.test, problem, {"holdout": 0.5}),
                ("baseline",): (abduce.compare, problem, {}),
            }
            for words, (function, first, options) in jobs.items():
                command = process("-m", "abduce", words[0], *given, *words[1:])[1]
                shown = " ".join(getattr(word, "name", str(word)) for word in words)
                show(rows, shown, command, timed(function, first, **options)[1])
            show(
                rows,
                "apply",
                process("-m", "abduce", "apply", saved, table)[1],
                timed(abduce.apply, result, frame)[1],
            )
            program = folder / "p.mps"
            show(
                rows,
                "export --bins 2",
                process("-m", "abduce", "export", *given, program, "--bins", 2)[1],
                timed(abduce.export, problem, program, bins=2)[1],
            )


def add_arguments(parser):
    parser.add_argument("--rows", type=int, default=1_000_000)


if __name__ == "__main__":
    sections(__doc__, [reading, large, threads, weights, commands], add_arguments)
