"""The permutation test of the maximum. Its statistic is the whole pipeline, redone each time."""

from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from math import inf, sqrt

from abduce.discovery.prepare import Fit, variants
from abduce.discovery.rasch import NoEstimateError
from abduce.discovery.solve import fit
from abduce.discovery.subgroups import best_for_quality
from abduce.inference.nulls import Scheme
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution
from abduce.problem.splits import generator
from abduce.solvers.control import Control
from abduce.solvers.pipeline import reaches
from abduce.solvers.workers import run_tasks
from abduce.targets.qualities import SCORE
from abduce.targets.target import Null
from abduce.targets.weights import TOLERANCE

DEFAULT_PERMUTATIONS = 999


@dataclass(frozen=True)
class PermutationTest:
    hypothesis: Null
    p_value: float
    error: float  # the Monte Carlo standard error
    permutations: int
    exceedances: int
    unfinished: int  # solves that ran out of time, counted as exceedances
    movable: int  # rows whose cells the permutations can change
    exhaustive: bool = False
    stopped_early: bool = False  # by the sequential rule
    interrupted: bool = False
    distribution: tuple[float, ...] = ()

    @property
    def null(self) -> str:
        return self.hypothesis.name


@dataclass(frozen=True)
class _Job:
    problem: Problem
    scheme: Scheme
    observed: Fraction
    exhaustive: bool


def _compare(fitted: Fit, observed: Fraction, control: Control) -> tuple[bool | None, float]:
    """Whether the best subgroup reaches the observed value (None: unknown), and its own value."""
    problem, linear = fitted.problem, fitted.linear
    quality = problem.quality
    if quality.curved:
        # Only a positive excess has a quality, and none is needed to reach 0.
        outcome, value, bound = best_for_quality(problem, linear, control, 1 if observed else 0)
        reached, ruled_out = outcome.best is not None and value >= observed, bound < observed
    else:
        scale = Fraction(quality.value(1, 1))
        need = linear.need(observed / scale) if scale else int(observed > 0)
        if problem.options.test.distribution:
            outcome, value, _ = best_for_quality(problem, linear, control)
        else:
            outcome, value = reaches(linear, control, need), -inf
        reached, ruled_out = bool(outcome.best and outcome.best.value >= need), outcome.bound < need
    known = reached or (not fitted.stopped and (outcome.proven or ruled_out))
    return reached if known else None, -inf if outcome.best is None else value


def _permutation(job: _Job, number: int, control: Control) -> tuple[bool | None, float]:
    scheme, random = job.scheme, generator(control.options.seed, "permutation", number)
    order = scheme.numbered(number) if job.exhaustive else scheme.drawn(random)
    answers = [(False, -inf)]
    for variant in variants(job.problem.shuffled(scheme.null.moved, order)):
        try:
            fitted, timed = fit(variant, control.timed())
        except NoEstimateError:
            continue
        answers.append(_compare(fitted, job.observed, timed))  # type: ignore[arg-type]
        if answers[-1][0] and not variant.options.test.distribution:
            break
    verdicts = [verdict for verdict, _ in answers]
    verdict = True if True in verdicts else None if None in verdicts else False
    return verdict, max(value for _, value in answers)


def permutation_test(solution: Solution, scheme: Scheme, control: Control) -> PermutationTest:
    problem, best, null = solution.problem, solution.best, scheme.null
    options = problem.options.test
    if best is None:
        return PermutationTest(null, 1.0, 0.0, 0, 0, 0, scheme.movable)
    observed = Fraction(best.objective * (1 - TOLERANCE * (1 if best.objective > 0 else -1)))
    if problem.quality is SCORE:
        observed = solution.fits[0].linear.objective.total(best.mask)
    planned = options.permutations or DEFAULT_PERMUTATIONS
    arrangements = scheme.arrangements(planned)
    job = _Job(problem, scheme, observed, arrangements is not None)
    answers, exceedances = [], 0
    stop_after = None if job.exhaustive else options.stop_after
    with closing(
        run_tasks(_permutation, job, arrangements or planned, control, "Permuting")
    ) as tasks:
        for answer in tasks:
            answers.append(answer)
            exceedances += answer[0] is not False
            if exceedances == stop_after:
                break
    done = len(answers)
    exhaustive, stopped_early = done == arrangements, exceedances == stop_after
    if job.exhaustive and arrangements:
        # Arrangements come in order, not at random, so those not reached count against the
        # subgroup.
        p_value = (exceedances + arrangements - done) / arrangements
    else:
        # The first is Besag and Clifford's sequential p-value.
        p_value = exceedances / done if stopped_early else (1 + exceedances) / (1 + done)
    # Never 0 or 1, so that a few permutations that all agree still show their uncertainty.
    chance = (exceedances + 1) / (done + 2)
    return PermutationTest(
        null,
        p_value,
        0.0 if job.exhaustive else sqrt(chance * (1 - chance) / max(1, done)),
        done,
        exceedances,
        sum(verdict is None for verdict, _ in answers),
        scheme.movable,
        exhaustive,
        stopped_early,
        control.interrupt.is_set(),
        tuple(value for _, value in answers) if options.distribution else (),
    )
