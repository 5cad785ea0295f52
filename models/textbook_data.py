"""What the textbook programs need of a problem, as plain lists."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Textbook:
    attributes: list[str]
    lacked_by: list[list[int]]  # N_i: the attributes that object i lacks
    lacking: list[list[int]]  # O_j: the objects that lack attribute j
    weights: list[float]
    floors: list[tuple[list[float], float]]  # the weights of a co-outcome, and its floor
    min_size: float
    max_conditions: int | None


def textbook_data(problem):
    crosses, options = problem.cross_table(), problem.options.regularization
    size, shares = (
        problem.options.subgroup.min_size,
        any(c.percent for c in options.ivanov.values()),
    )
    plain = len(problem.constraints) == len(options.ivanov) + bool(size)
    if shares or not plain or options.tikhonov or options.rasch or options.ivanov_sum:
        raise ValueError("The textbook program takes only numeric floors, a size and a length.")
    lacks = ~crosses.to_numpy()
    return Textbook(
        attributes=list(crosses),
        lacked_by=[np.flatnonzero(row).tolist() for row in lacks],
        lacking=[np.flatnonzero(column).tolist() for column in lacks.T],
        weights=problem.weights().tolist(),
        floors=[(problem.weights(z).tolist(), c.number) for z, c in options.ivanov.items()],
        min_size=max(1, size.number * (problem.rows / 100 if size.percent else 1)) if size else 1,
        max_conditions=problem.max_conditions,
    )
