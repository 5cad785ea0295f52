"""Proofs and their times, for any folder of instance files.

An optima.json in the folder or above it gives the lengths to solve and the scores to check.
"""

import json
import random
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from measure import ROOT, process, sections, show, solved_by_command, steady, timed

import abduce
from abduce.sampling.concepts import Sampler
from abduce.solvers.control import Control
from abduce.solvers.program.formulation import Program
from abduce.solvers.program.presolve import presolve
from abduce.solvers.program.prover import Prover
from abduce.solvers.search.driver import search

sys.path.insert(0, str(ROOT / "models"))

# A textbook program with more entries than this is counted as a time-out without being built.
TEXTBOOK_CELLS = 1_000_000


def instances(arguments):
    folder = arguments.folder
    files = [
        path for path in (folder / "optima.json", folder.parent / "optima.json") if path.exists()
    ]
    known = json.loads(files[0].read_text()) if files else {}
    for path in sorted(folder.glob("*.toml")):
        if not arguments.only or path.stem in arguments.only:
            yield path, known.get(path.stem, {})


def cases(arguments, lengths=None):
    """Each problem with a name and its known optimum."""
    for path, known in instances(arguments):
        problem = abduce.read(path, solver="auto", missing_conditions=False)
        for length, optimum in known.get(
            "optimum", {problem.max_conditions or "any": None}
        ).items():
            if lengths is None or str(length) in lengths:
                yield f"{path.stem} {length}", problem.with_options(max_conditions=length), optimum
        for floor, optimum in known.get("same_ivanov_floor_on_all_five_co_outcomes", {}).items():
            floors = dict.fromkeys(problem.binding.co_outcomes, floor)
            floored = problem.with_options(ivanov=floors, max_conditions=4)
            yield f"{path.stem} floor {floor}", floored, optimum


def verdict(result, optimum):
    if result.status not in ("optimal", "infeasible"):
        return "UNPROVEN"
    found = result.best.exact_score if result.best else "infeasible"
    agrees = optimum in (None, found) or (optimum != "infeasible" and found == Fraction(optimum))
    return "proven" if agrees else f"WRONG: {found}"


def optima(arguments):
    """The default solver: case, verdict, nodes, seconds to scale and solve."""
    for name, problem, optimum in cases(arguments):
        result, seconds = timed(abduce.solve, problem)
        show(name, verdict(result, optimum), result.nodes, problem.seconds["scale"] + seconds)


def textbook_seconds(problem, limit):
    """HiGHS's own time on the textbook program, without the time to build it."""
    import pulp
    import textbook_pulp

    if problem.rows * problem.context.conditions > TEXTBOOK_CELLS:
        return limit
    model = textbook_pulp.build(textbook_pulp.textbook_data(problem))[0]
    model.solve(pulp.HiGHS(msg=False, gapRel=0, gapAbs=0, timeLimit=limit))
    return min(limit, model.solverModel.getRunTime())


def highs(arguments):
    """--solver highs: case, verdict, rows and conditions left, seconds, the textbook's seconds."""
    ratios = []
    for name, problem, optimum in cases(arguments, ("4", "any")):
        result, seconds = timed(abduce.solve, problem, solver="highs")
        textbook = textbook_seconds(problem, arguments.textbook_limit)
        ratios.append(textbook / seconds)
        show(name, verdict(result, optimum), result.program, seconds, textbook)
    show("geometric mean of the ratios", geometric_mean(ratios))


def hard(arguments):
    """Any length, 20 s: table, status, score, bound, best known, process seconds, GB."""
    for path, known in instances(arguments):
        if "any" not in known.get("optimum", {}):
            record, *cost = solved_by_command(
                path, "--max-conditions", "any", "--no-missing-conditions", "--time-limit", 20
            )
            figures = (record[name] for name in ("status", "score", "bound"))
            show(path.stem, *figures, known.get("best_known_at_any_length"), *cost)


def start_up(_):
    """Whole processes: seconds."""
    solve = ("-m", "abduce", "solve", ROOT / "instances" / "groups.toml")
    show("--help", median(process("-m", "abduce", "--help")[1] for _ in range(5)))
    show("a small instance", median(process(*solve)[1] for _ in range(5)))


def warm_starts(arguments):
    """One thread: case, the warm start's share, search seconds with and without, HiGHS's too."""
    for name, problem, _ in cases(arguments, ("4",)):
        linear, control = problem.linear, Control(problem.with_options(threads=1).options.solver)
        best, warm = steady(search, linear, control)
        start = search(linear, replace(control, deadline=0)).best
        if best.best and best.best.value and "floor" not in name:
            cold = steady(search, linear, control, runs=0)[1]
            choices, incumbent, _ = presolve(linear, control)
            provers = (
                Prover(Program(linear.non_empty(), choices), control.within(60), s)
                for s in (incumbent, None)
            )
            show(
                name,
                start.value / best.best.value,
                warm,
                cold,
                *(timed(p.maximise)[1] for p in provers),
            )


def coupling_in_python(rows, columns):
    """The coupling chain on sets. `rows` holds each object's attributes, `columns` the reverse."""
    objects, attributes = frozenset(range(len(rows))), frozenset(range(len(columns)))

    def of_intent(intent):
        return objects.intersection(*(columns[a] for a in intent)), intent

    def of_extent(extent):
        return extent, frozenset(a for a in attributes if extent <= columns[a])

    def step(concept, element):
        extent, intent = concept
        if element < len(rows):
            return concept if element in extent else of_intent(intent & rows[element])
        element -= len(rows)
        return concept if element in intent else of_extent(extent & columns[element])

    lower, upper = of_intent(attributes), of_extent(objects)
    while lower[1] != upper[1]:
        element = random.randrange(len(rows) + len(columns))
        lower, upper = step(lower, element), step(upper, element)


def chain(arguments):
    """The coupling chain: table, microseconds a draw compiled and in plain Python, their ratio."""
    for path, _ in instances(arguments):
        problem = abduce.read(path)
        if problem.context.conditions <= 200 and problem.rows <= 10_000:
            crosses, sampler = problem.cross_table().to_numpy(), Sampler(problem.context)
            rows, columns = (
                [frozenset(np.flatnonzero(r).tolist()) for r in c] for c in (crosses, crosses.T)
            )
            sampler.coupling(1, 0)
            compiled = timed(sampler.coupling, 20_000, 0)[1] / 20_000 * 1e6
            plain = sum(timed(coupling_in_python, rows, columns)[1] for _ in range(200)) / 200 * 1e6
            show(path.stem, compiled, plain, plain / compiled)


def baseline(arguments):
    """Trained on half: table; hypotheses, test risk and seconds; the exact subgroup's test risk."""
    for path, _ in instances(arguments):
        problem = abduce.read(path, solver="auto")
        if problem.target.labels is not None and problem.rows >= 50:
            entries = {e.name: e for e in abduce.compare(problem, time_limit=20).entries}
            sampled, exact = entries["sampled classifier"], entries["exact subgroup"]
            show(path.stem, sampled.hypotheses, sampled.test_risk, sampled.seconds, exact.test_risk)


def add_arguments(parser):
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--textbook-limit", type=float, default=60.0, metavar="S")


if __name__ == "__main__":
    sections(__doc__, [optima, highs, hard, start_up, warm_starts, chain, baseline], add_arguments)
