"""Constraints, regularisation and tests on a survey: an instance file with 0/1 co-outcomes."""

from pathlib import Path
from statistics import median

import numpy as np
import pyomo.environ as pyo
from measure import sections, show, steady, timed

import abduce


def report(name, function, *arguments, **options):
    result, seconds = timed(function, *arguments, **options)
    show(name, result.status, seconds, *([result.p_value] if hasattr(result, "p_value") else []))
    return result


def constraints(arguments):
    """Constraints, lists and qualities: job, status, seconds."""
    problem = abduce.read(arguments.instance)
    report("the constraints together", abduce.solve, problem.subject_to(*arguments.constraint))
    report("top 5", abduce.solve, problem, top=5)
    report("binomial, 3 conditions", abduce.solve, problem, quality="binomial", max_conditions=3)
    report("length path", abduce.path, problem, "length")
    free = abduce.solve(problem).best.size

    def either_or():
        view = abduce.to_pyomo(problem)
        size, model = view.expression(abduce.size()), view.model
        model.large = pyo.Var(domain=pyo.Binary)
        model.either = pyo.Constraint(expr=size <= free // 2 + problem.rows * model.large)
        model.other = pyo.Constraint(expr=size >= 2 * free * model.large)
        return view.solve()

    show("closed by", report("Pyomo: half the free size or twice", either_or).solver)


def regularized(arguments):
    """Regularisation: job, status, seconds."""
    problem = abduce.read(arguments.instance)
    report("Rasch", abduce.solve, problem, rasch=True)
    report(
        "Tikhonov", abduce.solve, problem, tikhonov=dict.fromkeys(problem.binding.co_outcomes, 0.2)
    )
    report("floor path", abduce.path, problem, "floor")
    report("auto", abduce.solve, problem, regularize="auto")


def shuffled(problem, seed):
    return problem.shuffled(
        [problem.target_name], np.random.default_rng(seed).permutation(problem.rows)
    )


def permutations(arguments):
    """Permutation tests: job, status, seconds, p."""
    problem = abduce.read(arguments.instance)
    sample = problem.take(np.sort(np.random.default_rng(0).permutation(problem.rows)[:1000]))
    for limit in (4, "any"):
        report(f"9,999 at {limit}", abduce.test, problem, max_conditions=limit, permutations=9999)
        # Of 39 shuffled targets, the second best has a p near 0.05.
        nulls = [shuffled(sample.with_options(max_conditions=limit), seed) for seed in range(39)]
        borderline = sorted(nulls, key=lambda null: abduce.solve(null).score)[-2]
        report(f"999 on 1,000 rows at {limit}", abduce.test, borderline)


def no_signal(arguments):
    """A shuffled target at any length: threads, and the median seconds and nodes of 9 shuffles."""
    for threads in (1, 2):
        problem = abduce.read(arguments.instance, max_conditions="any", threads=threads)
        timings = [steady(abduce.solve, shuffled(problem, seed)) for seed in range(9)]
        results, seconds = zip(*timings, strict=True)
        nodes = median(result.nodes for result in results)
        show(threads, {result.status for result in results}, median(seconds), nodes)


def add_arguments(parser):
    parser.add_argument("instance", type=Path)
    default = ["count(sex == Female) >= 0.6 * size()", "mean(age) <= 45"]
    parser.add_argument("--constraint", nargs="+", default=default)


if __name__ == "__main__":
    sections(__doc__, [constraints, regularized, permutations, no_signal], add_arguments)
