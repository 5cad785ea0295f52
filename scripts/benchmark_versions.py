"""This version against another. The two take turns, so that load hits both."""

import compileall
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import geometric_mean, median

import pyarrow as pa
from measure import ROOT, planted_table, process, real_table, sections, show, solved_by_command
from pyarrow import csv

# What is known of a flight in advance.
AHEAD = ["month", "day", "sched_dep_time", "sched_arr_time", "carrier", "flight", "origin", "dest"]
AHEAD += ["distance", "hour"]

# It runs under either version, and answers each line with the seconds and the result of a job.
WORKER = """
import json, sys, time, tomllib
from functools import cache
from pathlib import Path
import pandas as pd
import abduce

def same_work(**options):
    try:
        abduce.inspect(pd.DataFrame({"x": [1, 2]}), missing_conditions=False)
    except abduce.InputError:
        return options | {"max_conditions": 4}
    return options | {"max_conditions": 4, "missing_conditions": False}

@cache
def solving(path):
    options = tomllib.loads(Path(path).read_text())
    frame, options = pd.read_csv(Path(path).parent / options.pop("data")), same_work(**options)
    return lambda: abduce.solve(abduce.Problem.from_table(frame, threads=1, **options)).best.score

def reading(path):
    options = same_work(target="y")
    return lambda: abduce.read(path, **options).context.conditions

for line in sys.stdin:
    name, path = json.loads(line)
    job = globals()[name](path)
    started = time.process_time()
    result = job()
    print(json.dumps([time.process_time() - started, result]), flush=True)
"""


def environments(arguments):
    return [os.environ | {"PYTHONPATH": str(src)} for src in (arguments.other, ROOT / "src")]


@contextmanager
def workers(arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        yield [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", WORKER], env=env, **pipes))
            for env in environments(arguments)
        ]


def asked(worker, *job):
    print(json.dumps(job), file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline())


def compared(name, pair, job, path, rounds):
    """Show both versions' seconds, and return their ratio."""
    runs = [[asked(worker, job, str(path)) for worker in pair] for _ in range(rounds)]
    if abs(runs[0][0][1] - runs[0][1][1]) > 1e-9:
        sys.exit(f"The versions disagree on {name}: {runs[0]}")
    other, own = (min(run[side][0] for run in runs) for side in (0, 1))
    show(name, other, own, other / own)
    return other / own


def frames(arguments):
    """From a DataFrame to a result: table, the other's CPU seconds, these, their ratio"""
    paths = sorted(arguments.tables.glob("*.toml"))
    with workers(arguments) as pair:
        ratios = [compared(path.stem, pair, "solving", path, 7) for path in paths]
    show("geometric mean", geometric_mean(ratios))


def files(arguments):
    """From a generated file to a problem: file, the other's CPU seconds, these, their ratio"""
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            frame, path = planted_table(rows), Path(folder, "table")
            frame.to_parquet(path.with_suffix(".parquet"))
            csv.write_csv(
                pa.table(frame), path.with_suffix(".csv"), csv.WriteOptions(quoting_style="none")
            )
            del frame
            for ending in (".parquet", ".csv"):
                with workers(arguments) as pair:
                    rounds = 3 if rows <= 10**6 else 1
                    compared(
                        f"{rows:,} {ending}", pair, "reading", path.with_suffix(ending), rounds
                    )


def hard_cases(arguments, folder):
    """The name and the command of each job that is worth waiting for."""

    def saved(name, frame):
        frame.to_parquet(path := Path(folder, f"{name}.parquet"))
        return path

    flights = real_table("nycflights13::flights")
    flights = flights[AHEAD].assign(y=flights.dep_time.isna())
    million = saved("million", planted_table(arguments.rows[0], rates=(0.6, 0.3)))
    yield "generated", ("solve", million, "--target", "y")
    caravan = saved("caravan", real_table("ISLR::Caravan")), "--target", "Purchase"
    yield "Caravan", ("solve", *caravan, "--quality", "shift", "--min-size", 100)
    yield "flights", ("solve", saved("flights", flights), "--target", "y", "--quality", "binomial")
    churn = saved("churn", real_table("modeldata::mlc_churn")), "--target", "churn"
    yield "mlc_churn", ("solve", *churn, "--top", 10, "--max-overlap", 0.5)
    if (survey := arguments.tables / "anes2012.toml").exists():
        yield "anes2012", ("test", survey, "--permutations", 9999)


def waits(arguments):
    """Hard cases, by the clock: the other's seconds, these, their ratio"""
    pair, commands = environments(arguments), []
    for env in pair:
        known = b"missing-conditions" in process("-m", "abduce", "solve", "--help", env=env)[0]
        commands.append(("--max-conditions", 4, *["--no-missing-conditions"] * known, "--json"))
    with tempfile.TemporaryDirectory() as folder:
        for name, words in hard_cases(arguments, folder):
            runs = [
                [
                    process("-m", "abduce", *words, *more, env=env)
                    for env, more in zip(pair, commands, strict=True)
                ]
                for _ in range(3)
            ]
            records = [[json.loads(output) for output, _, _ in run] for run in runs]
            if abs(records[0][0].get("score", 0) - records[0][1].get("score", 0)) > 1e-9:
                sys.exit(f"The versions disagree on {name}: {records[0]}")
            other, own = (median(run[side][1] for run in runs) for side in (0, 1))
            show(name, "whole process", other, own, other / own)
            if words[0] == "solve":
                other, own = (
                    median(r[side]["seconds"]["solve"] for r in records) for side in (0, 1)
                )
                show(name, "solve alone", other, own, other / own)


def bounds(arguments):
    """This version's seconds to solve, its optimum, and its bound after a tenth and after half"""
    with tempfile.TemporaryDirectory() as folder:
        real_table("modeldata::pd_speech").to_parquet(speech := Path(folder, "speech.parquet"))
        jobs = [
            (name, (*words[1:], "--max-conditions", 4, "--no-missing-conditions"))
            for name, words in hard_cases(arguments, folder)
            if words[0] == "solve"
        ]
        for name, words in [
            *jobs,
            ("pd_speech", (speech, "--target", "class", "--positive", "PD")),
        ]:
            whole = solved_by_command(*words)[0]
            seconds = whole["seconds"]["solve"]
            early = (solved_by_command(*words, "--time-limit", seconds / n)[0] for n in (10, 2))
            show(name, whole["status"], seconds, whole["bound"], *(own["bound"] for own in early))


def start_up(arguments):
    """A small solve as a whole process: the other's CPU seconds, these, their ratio"""
    command = [sys.executable, "-m", "abduce", "solve", ROOT / "instances" / "groups.toml"]

    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def seconds(env):
        before = spent()
        subprocess.run(command, env=env, capture_output=True, check=True)
        return spent() - before

    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode, which the first round writes.
        cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        runs = [[seconds(env | cached) for env in environments(arguments)] for _ in range(8)][1:]
    other, own = map(median, zip(*runs, strict=True))
    show(other, own, other / own)


def first_run(arguments):
    """The same with nothing compiled, by the clock: the other's seconds, these, their ratio"""

    def seconds(src):
        with tempfile.TemporaryDirectory() as folder:
            # Kernels are also read from beside the source, so only a copy starts without any.
            bare = shutil.ignore_patterns("__pycache__")
            shutil.copytree(src / "abduce", Path(folder, "abduce"), ignore=bare)
            compileall.compile_dir(folder, quiet=1)  # as an installer does
            words = "-m", "abduce", "solve", ROOT / "instances" / "groups.toml"
            return process(*words, env=os.environ | {"PYTHONPATH": folder})[1]

    runs = [[seconds(src) for src in (arguments.other, ROOT / "src")] for _ in range(3)]
    other, own = map(median, zip(*runs, strict=True))
    show(other, own, other / own)


def add_arguments(parser):
    parser.add_argument("other", type=Path, help="the src folder of the other version")
    parser.add_argument(
        "--tables", type=Path, default=ROOT / "instances", help="a folder of instance files"
    )
    parser.add_argument("--rows", type=int, nargs="+", default=[10**6, 10**7])


if __name__ == "__main__":
    sections(__doc__, [frames, files, start_up, first_run, waits, bounds], add_arguments)
