"""abduce beside its peers: deciles, at most 4 conditions, one thread, everything warm.

Each peer is installed into an environment of its own; pysubdisc needs Java. A peer is stopped once
it has taken longer than the fastest so far. A peer that scores lower has missed the optimum, and
its time does not count. One that scores higher has allowed itself more conditions (negated values,
or missing cells), and its time does count. A shared machine's speed drifts over the half hour that
this takes, so abduce is timed before the peers and after each, and the median counts.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from measure import ONE_THREAD, ROOT, interpreter, show, steady, warm_up

import abduce

PEERS = [
    "optikon:conditions",
    "pysubgroup:apriori",
    "pysubgroup:dfs",
    "optikon:intervals",
    "pysubdisc",
]


@dataclass
class Race:
    problem: abduce.Problem
    table: Path
    score: float
    seconds: float
    times: list = field(default_factory=list)
    fastest: str = "none"
    differing: str = ""

    def time_ours(self):
        problems = self.problem, self.problem.with_options(solver="search")
        self.times.append([steady(abduce.solve, problem)[1] for problem in problems])

    @property
    def ours(self):
        """The default solver's seconds, and those of the search alone."""
        return np.median(self.times, axis=0)

    def enter(self, peer):
        """Take a peer's answer, if it left one."""
        if (answer := self.table.with_suffix(".txt")).exists():
            score, seconds = map(float, answer.read_text().split())
            answer.unlink()
            if abs(score - self.score) > 1e-5:
                self.differing += f"{peer} {score - self.score:+.4f} "
            if score > self.score - 1e-5 and seconds < self.seconds:
                self.fastest, self.seconds = peer, seconds


def start_race(path, folder, limit):
    same_work = {"bins": 10, "max_conditions": 4, "missing_conditions": False, "ivanov": None}
    problem = abduce.read(path, threads=1, solver="auto", **same_work)
    table, context = Path(folder, f"{path.stem}.npz"), problem.context
    ordered = [column.ordered for column in context.columns]
    positive = (problem.linear.objective.whole > 0).astype(float)
    np.savez(table, codes=context.chains.codes.T, ordered=ordered, y=positive)
    race = Race(problem, table, abduce.solve(problem).score, limit)
    race.time_ours()
    return race


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--environments", type=Path, default=ROOT / ".peers")
    parser.add_argument(
        "--limit", type=float, default=60.0, help="seconds; a time-out counts as this"
    )
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    arguments = parser.parse_args()
    paths = [
        p for p in sorted(arguments.folder.glob("*.toml")) if p.stem in (arguments.only or [p.stem])
    ]
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        races = [start_race(path, folder, arguments.limit) for path in paths]
        for peer in PEERS:
            # pysubgroup's Apriori is faster where numba is installed.
            python = interpreter(arguments.environments, peer.partition(":")[0], "numba")
            jobs = [str(part) for race in races for part in (race.table, race.seconds)]
            command = [python, ROOT / "scripts" / "peer_runner.py", peer, *jobs]
            subprocess.run(
                command, stdout=subprocess.DEVNULL, env=os.environ | ONE_THREAD, check=True
            )
            for race in races:
                race.enter(peer)
                race.time_ours()
            print(f"{peer} is done", file=sys.stderr, flush=True)
    show("table", "abduce ms", "fastest peer", "its seconds", "ratio", "scores that differ")
    for race in races:
        ours, peer = race.ours[0], race.seconds
        show(race.table.stem, 1000 * ours, race.fastest, peer, peer / ours, race.differing)
    for place, name in enumerate(("geometric mean", "the same, --solver search")):
        show(name, round(geometric_mean(race.seconds / race.ours[place] for race in races)))


if __name__ == "__main__":
    main()
