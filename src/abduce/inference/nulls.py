"""The null hypotheses: which is valid for a problem, and how its permutations are drawn."""

from dataclasses import dataclass
from math import factorial, lgamma, log, prod

import numpy as np

from abduce.arrays import Ints
from abduce.errors import InputError
from abduce.problem.problem import Problem
from abduce.targets.target import Null

# A co-outcome with more values than this hardly has equal rows to permute within.
MOST_PATTERN_VALUES = 20

_NOT_DEPENDENCE = (
    " It does not show that the target itself depends on the covariates; a hold-out test does."
)


def _with_co_outcomes(name: str, target: Null, co_outcomes: tuple[str, ...]) -> Null:
    """The null of this name, from the one under which the target alone is shuffled."""
    if name == "joint":
        return Null(
            name,
            (*target.moved, *co_outcomes),
            "The target and the co-outcomes together are independent of the covariates.",
            "Rejecting it shows that the target or a co-outcome depends on them." + _NOT_DEPENDENCE,
        )
    if name == "target":
        return Null(
            name,
            target.moved,
            "The target is independent of the covariates and the co-outcomes together.",
            "Rejecting it shows that the target depends on one of them." + _NOT_DEPENDENCE,
        )
    return Null(
        name,
        target.moved,
        "Among rows with equal co-outcomes, the target is independent of the covariates.",
        "Rejecting it shows that the covariates add to what the co-outcomes say about the target."
        + _NOT_DEPENDENCE,
        fixed=co_outcomes,
    )


def uses_co_outcomes(problem: Problem) -> bool:
    """Whether the co-outcomes shape the result, by an option, a constraint or the objective."""
    terms = [term for constraint in problem.constraints for term in constraint.terms]
    terms += [term for _, term in problem.objective.terms] if problem.objective is not None else []
    names = {name for term in terms for name in problem.binding.columns_of(term)}
    scored = any(t.function == "score" and t.argument is not None for t in terms)
    options = problem.options.regularization
    tuned = options.tuned and bool(options.names)
    return options.by_hand or tuned or scored or bool(names & {*options.names})


def choose_null(problem: Problem) -> Null:
    """The null of a permutation test; an error where the one asked for would not be valid."""
    own, asked = problem.target.null, problem.options.test.null
    if not problem.target.design.simple:
        raise InputError(
            "No permutation test is exact under survey weights, strata or sampling units. "
            "Use --holdout, which is the default here."
        )
    if own is None:
        raise InputError("No permutation test is valid here. Use --holdout, which is the default.")
    if own.name != "marginal":
        if asked:
            raise InputError(f"Here permutations shuffle the {own.name}. Leave out --null.")
        return own
    if asked is not None and asked != own.name:
        if not problem.binding.co_outcomes:
            raise InputError(f"The {asked} null is about co-outcomes. Name them with --co-outcome.")
        return _with_co_outcomes(asked, own, problem.binding.co_outcomes)
    if uses_co_outcomes(problem):
        raise InputError(
            "The marginal null is invalid here: the co-outcomes shape the result, and shuffling "
            "the target alone would break its tie to them. Use --holdout, or --null joint, target "
            "or conditional."
        )
    return own


def _patterns(problem: Problem, names: tuple[str, ...]) -> Ints:
    codes = np.array([np.zeros(problem.rows), *(problem.table.column(n).codes for n in names)])
    return np.unique(codes, axis=1, return_inverse=True)[1].ravel()


def _multinomial(counts: list[int]) -> int:
    return factorial(sum(counts)) // prod(map(factorial, counts))


@dataclass(frozen=True, eq=False)
class Scheme:
    """Move the null's cells together, between rows of the same block."""

    null: Null
    blocks: Ints
    patterns: Ints  # equal for rows with equal moved cells

    @classmethod
    def of(cls, problem: Problem) -> "Scheme":
        null = choose_null(problem)
        for name in null.fixed:
            if (values := len(problem.table.column(name).values)) > MOST_PATTERN_VALUES:
                raise InputError(
                    f"The conditional null needs discrete co-outcomes, but {name!r} has {values:,} "
                    f"values (the limit is {MOST_PATTERN_VALUES}). Group them, or use --holdout."
                )
        return cls(null, _patterns(problem, null.fixed), _patterns(problem, null.moved))

    def _tallies(self) -> list[tuple[Ints, list[int]]]:
        """For each block, its rows in the order of their patterns, and the patterns' counts."""
        order = np.lexsort((self.patterns, self.blocks))
        blocks = np.split(order, np.flatnonzero(np.diff(self.blocks[order])) + 1)
        return [
            (rows, np.unique(self.patterns[rows], return_counts=True)[1].tolist())
            for rows in blocks
        ]

    @property
    def movable(self) -> int:
        return sum(len(rows) for rows, counts in self._tallies() if len(counts) > 1)

    def arrangements(self, most: int) -> int | None:
        """How many different tables the permutations give, if that is at most `most`."""
        tallies = [counts for _, counts in self._tallies() if len(counts) > 1]
        logs = sum(
            lgamma(sum(counts) + 1) - sum(lgamma(c + 1) for c in counts) for counts in tallies
        )
        if logs > log(most) + 1:
            return None
        count = prod(map(_multinomial, tallies))
        return count if count <= most else None

    def drawn(self, random: np.random.Generator) -> Ints:
        order = random.permutation(len(self.blocks))
        if self.null.fixed:
            within = order[np.argsort(self.blocks[order], kind="stable")]
            order[np.argsort(self.blocks, kind="stable")] = within
        return order

    def numbered(self, number: int) -> Ints:
        """The arrangement with this number, in lexicographic order."""
        order = np.arange(len(self.blocks))
        for rows, counts in self._tallies():
            left = _multinomial(counts) if len(counts) > 1 else 1
            number, rank = divmod(number, left)
            ends = np.cumsum(counts)
            for place, row in enumerate(rows):
                for pattern, count in enumerate(counts):
                    if rank < (starting := left * count // (len(rows) - place)):
                        order[row], left = rows[ends[pattern] - count], starting
                        counts[pattern] -= 1
                        break
                    rank -= starting
        return order
