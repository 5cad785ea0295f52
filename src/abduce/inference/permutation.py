"""The permutation test of the maximum. Its statistic is the whole pipeline, redone each time."""

from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from math import inf, sqrt

from abduce.discovery.prepare import Fit, variants
from abduce.discovery.pricing import price_of
from abduce.discovery.rasch import NoEstimateError
from abduce.discovery.solve import fit
from abduce.discovery.subgroups import best_for_quality, factor_of
from abduce.inference.nulls import Scheme
from abduce.packed.layout import Shelf
from abduce.problem.problem import Problem
from abduce.problem.solution import Solution
from abduce.problem.splits import generator
from abduce.solvers.control import Control
from abduce.solvers.hull import BelowMeanError
from abduce.solvers.pipeline import reaches
from abduce.solvers.priced import cost_of, limits
from abduce.solvers.workers import run_tasks
from abduce.targets.qualities import SCORE
from abduce.targets.target import Null
from abduce.targets.weights import TOLERANCE, rational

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
    out_of_time: bool = False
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


def _any_reaches(fitted: Fit, observed: Fraction, control: Control) -> bool | None:
    """For a quality that is not curved, it is enough to ask for a witness under each limit."""
    factor, undecided, shelf = factor_of(fitted.problem), False, Shelf()
    for linear, cost in limits(fitted.linear, price_of(fitted.problem, fitted.linear)):
        need = linear.need((observed + cost) / factor) if factor else int(observed + cost > 0)
        if need > linear.ceiling():
            break
        answer = reaches(linear, control, need, shelf)
        if answer.best is not None:
            return True
        undecided |= not answer.proven and answer.bound >= need
    return None if undecided else False


def _compare(fitted: Fit, observed: Fraction, control: Control) -> tuple[bool | None, float]:
    """Whether the best subgroup reaches the observed value (None: unknown), and its own value."""
    problem, linear, value = fitted.problem, fitted.linear, -inf
    in_full, price = problem.options.test.distribution, price_of(problem, linear)
    if in_full or problem.quality.curved:
        # Rounded weights tie within their tolerance.
        level = observed - linear.objective.tolerance * linear.objective.unit
        level = observed if problem.quality.curved else level
        try:
            above = None if in_full or level <= 0 else level
            found = best_for_quality(problem, linear, control, price, above)
        except BelowMeanError:
            return False, value
        value = float(found.value) if found.answer.best else value
        reached: bool | None = found.answer.best is not None and found.value >= level
        if not (reached or found.answer.proven or found.bound < level):
            reached = None
    else:
        reached = _any_reaches(fitted, observed, control)
    return None if fitted.stopped and not reached else reached, value


def _permutation(job: _Job, number: int, control: Control) -> tuple[bool | None, float]:
    scheme, random = job.scheme, generator(control.options.seed, "permutation", number)
    order = scheme.numbered(number) if job.exhaustive else scheme.drawn(random)
    answers = [(False, -inf)]
    for variant in variants(job.problem.shuffled(scheme.null.moved, order)):
        try:
            fitted = fit(variant, control)
        except NoEstimateError:
            continue
        answers.append(_compare(fitted, job.observed, control))  # type: ignore[arg-type]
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
        observed -= cost_of(solution.fits[0].linear, best.levels, rational(best.price))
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
    cut_short = len(answers) < (arrangements or planned) and exceedances != stop_after
    stopped = control.stopped() if cut_short else None
    if stopped == "time_limit":
        # The one that was cut off may be slow because it comes close, so it counts against.
        answers, exceedances = [*answers, (None, -inf)], exceedances + 1
    done = len(answers)
    exhaustive, stopped_early = (
        done == arrangements and not stopped,
        exceedances == stop_after and not stopped,
    )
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
        stopped == "interrupted",
        stopped == "time_limit",
        tuple(value for _, value in answers) if options.distribution else (),
    )
