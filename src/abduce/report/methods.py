"""A paragraph for the methods section of a paper."""

from collections.abc import Iterator

from abduce import __version__
from abduce.inference.holdout import HoldoutTest
from abduce.inference.verdict import Verdict
from abduce.problem.solution import Solution
from abduce.report.blocks import counted
from abduce.report.solutions import length_words, objective_name


def _search(solution: Solution) -> Iterator[str]:
    problem = solution.fits[0].problem if solution.fits else solution.problem
    options, name = problem.options, objective_name(problem)
    cuts = (
        f"up to {options.scaling.bins} quantile bins" if options.scaling.bins else "every threshold"
    )
    directions = solution.problem.options.question.direction.replace("both", "high and low")
    length, columns = length_words(solution.max_conditions), len(problem.cast.covariates)
    yield (
        f"Subgroups for {directions} {problem.target.words} were sought with abduce "
        f"{__version__} in "
        f"{counted(problem.rows, 'row')}, among all conjunctions {length} on "
        f"{counted(columns, 'variable')}, with {cuts} of each ordered one."
    )
    yield from problem.target.methods
    if problem.dropped:
        yield f"Another {counted(problem.dropped, 'row')} could not be used."
    meaning = "the subgroup's size times the shift in its mean, scaled to at most 1"
    if problem.target.labels is not None:
        meaning = "the true positive rate less the false positive rate"
    criterion = (
        f"the score ({meaning})" if name == "score" and problem.target.centred else f"the {name}"
    )
    price = f", less {solution.price:g} for each condition past the first" * bool(solution.price)
    yield f"The criterion was {criterion}{price}."
    if problem.context.members:
        charged = ", each at a surcharge that grows with its column's labels" * bool(solution.price)
        yield f"A condition could be any set of a nominal variable's labels{charged}."
    if options.question.weights:
        yield f"Rows were weighted by {options.question.weights}."
    if solution.fits and (tuning := solution.fits[0].tuning) is not None:
        yield f"Cross-validation chose the regularisation ({tuning.chosen.label})."
    elif options.regularization.tikhonov or options.regularization.rasch:
        model = "a Rasch model" if options.regularization.rasch else "Tikhonov regularisation"
        yield f"The target was steadied by {model} with {', '.join(problem.binding.co_outcomes)}."
    if problem.constraints:
        yield f"The constraints were: {'; '.join(map(str, problem.constraints))}."
    if options.subgroup.top > 1:
        overlap = options.subgroup.max_overlap
        yield (
            "Each later subgroup was the best on the rows that earlier ones left."
            if overlap is None
            else f"Each had a Jaccard overlap of at most {overlap:g} with every earlier one."
        )
    proven = solution.status in ("optimal", "infeasible")
    yield "The result was proven optimal." if proven else "The search ended before a proof."


def _test(verdict: Verdict) -> Iterator[str]:
    test = verdict.test
    if not isinstance(test, HoldoutTest):
        yield (
            f"The whole search was repeated on {counted(test.permutations, 'permutation')}, to "
            f"test this null hypothesis: {test.hypothesis.hypothesis}"
        )
    elif test.subgroups:
        holm = ", with Holm's correction" * (len(test.subgroups) > 1)
        yield (
            f"Estimates and 95% intervals come from {counted(test.rows, 'other row')}, held out at "
            f"random before the search. The test was one-sided "
            f"({test.subgroups[0].estimate.method}){holm}."
        )


def methods(result: Solution | Verdict) -> str:
    solution = result if isinstance(result, Solution) else result.solution
    sentences = [*_search(solution), *(() if isinstance(result, Solution) else _test(result))]
    if isinstance(result, Solution) or not isinstance(result.test, HoldoutTest):
        sentences.append(
            "The table's intervals do not allow for the search. The score expected on new rows "
            "does: it is the observed score less the optimism found by cross-validating the search."
        )
    return " ".join([*sentences, f"The random seed was {solution.problem.options.solver.seed}."])
