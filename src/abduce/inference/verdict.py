"""The test that is valid for a problem, or the one that the user asks for if that is valid."""

from dataclasses import dataclass

from abduce.discovery.solve import discover
from abduce.errors import InputError
from abduce.inference.holdout import HoldoutTest, holdout_test
from abduce.inference.nulls import Scheme, uses_co_outcomes
from abduce.inference.permutation import PermutationTest, permutation_test
from abduce.inference.stability import Stability, stability
from abduce.kernels.clock import now
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution, Status
from abduce.solvers.control import Control


@dataclass(frozen=True, eq=False)
class Verdict:
    problem: Problem
    solution: Solution  # under a hold-out test, of the learning rows alone
    test: PermutationTest | HoldoutTest
    stability: Stability | None
    status: Status
    seconds: float

    @property
    def p_value(self) -> float | None:
        return self.test.p_value


def _permutes_by_default(problem: Problem) -> bool:
    target = problem.target
    # Each permutation would repeat the whole cross-validation, which takes hours.
    refitted = problem.options.regularization.tuned or uses_co_outcomes(problem)
    return target.permutes_by_default and target.design.simple and not refitted


def judge(problem: Problem, control: Control) -> Verdict:
    options, started = problem.options.test, now()
    permuted = options.null or options.permutations or options.stop_after or options.distribution
    if permuted and options.holdout:
        raise InputError("Give --holdout or the options of a permutation test, not both.")
    testing = control.part(0.5 if options.bootstraps else 1)
    test: PermutationTest | HoldoutTest
    if permuted or (not options.holdout and _permutes_by_default(problem)):
        scheme = Scheme.of(problem)
        solution = discover(problem, testing.part(0.5))
        test = permutation_test(solution, scheme, testing)
    else:
        solution, test = holdout_test(problem, testing)
    stable = None
    if options.bootstraps:
        tuning, own = solution.fits[0].tuning, solution.fits[0].problem.options.question
        # The question is how the first subgroup varies, so its class and direction stay.
        single = problem.varied(direction=own.direction, positive=own.positive, each_class=False)
        # Copies of a row would sit on both sides of a fold, so a tuned setting stays too.
        stable = stability(single if tuning is None else tuning.chosen.applied(single), control)
    unfinished = isinstance(test, PermutationTest) and test.out_of_time
    unfinished |= stable is not None and stable.samples < options.bootstraps
    status: Status = "time_limit" if unfinished else solution.status
    status = "interrupted" if control.interrupt.is_set() else status
    return Verdict(problem, solution, test, stable, status, now() - started)
