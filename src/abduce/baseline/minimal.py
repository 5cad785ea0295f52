"""The smallest set of the sampled hypotheses with no higher empirical risk, by HiGHS."""

import numpy as np

from abduce import limits
from abduce.baseline.learner import Classifier, labels_of, unpack
from abduce.solvers.control import Control
from abduce.solvers.program.highs import run
from abduce.solvers.program.matrix import Matrix
from abduce.targets.weights import TOLERANCE

_SECONDS = 10.0


def smallest_set(classifier: Classifier, control: Control) -> tuple[Classifier, bool]:
    """The subset, and whether it is proven smallest.

    Each hypothesis h and each kind of row's error e is a variable. A positive row has
    e + (sum of the h that fit it) >= 1, and a negative one has e >= h for each that does.
    """
    fits = classifier.training_fits
    needed = np.unique(fits[fits >= 0])
    distinct = np.union1d(needed, np.unique(classifier.extents, axis=0, return_index=True)[1])
    if len(needed) < 2 or len(distinct) * len(fits) > 25 * limits.NONZEROS:
        return classifier.subset(needed), len(needed) < 2
    labels, cases = labels_of(classifier.problem)
    rows = (fits >= 0) & (cases > 0)
    table = np.vstack((labels[rows], unpack(classifier.extents[distinct], len(fits))[:, rows]))
    _, member, kind = np.unique(
        np.packbits(table, axis=0), axis=1, return_index=True, return_inverse=True
    )
    positive, weights = table[0, member], np.bincount(kind.ravel(), cases[rows])
    hypothesis, group = np.nonzero(table[1:, member])
    if len(group) > limits.NONZEROS:
        return classifier.subset(needed), False

    program, allowed = Matrix(), weights[~positive].sum()
    h = program.add_variables(len(distinct), True)
    e = program.add_variables(len(member), False, upper=allowed > 0)
    up, row = positive[group], np.cumsum(positive) - 1
    covering = (row[group[up]], h[hypothesis[up]], 1)
    program.add_rows(int(positive.sum()), 1, np.inf, (row[positive], e[positive], 1), covering)
    pairs = np.arange(np.count_nonzero(~up))
    program.add_rows(
        len(pairs), 0, np.inf, (pairs, e[group[~up]], 1), (pairs, h[hypothesis[~up]], -1)
    )
    program.add_row((e, weights.astype(np.float64), 0), -np.inf, allowed)
    program.cost = (h, -np.ones(len(h)), 0)
    start = np.concatenate((np.isin(distinct, needed), ~positive)).astype(np.float64)
    timed = control.within(_SECONDS)
    while (answer := run(program, control.within(_SECONDS), start, 0.5, 0)).values is not None:
        taken = answer.values[h] > 0.5
        wrong = table[1:, member][taken].any(axis=0) != positive
        # Rows that were wrong before are left out of both sums, lest they drown light ones.
        if weights[wrong & positive].sum() <= weights[~wrong & ~positive].sum() * (1 + TOLERANCE):
            return classifier.subset(distinct[taken]), answer.stopped is None
        if timed.stopped():
            break
        # These errors together passed only within HiGHS's tolerances.
        program.add_row((e[wrong], np.ones(wrong.sum()), 0), -np.inf, wrong.sum() - 1)
    return classifier.subset(needed), False
