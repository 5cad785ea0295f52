"""The Rasch model, fitted by conditional maximum likelihood.

P(person solves item i) = logis(theta - sigma_i). Given a person's score on the items that they
answered, theta drops out of the likelihood. People who answered the same items and have the same
score form one group, so the work does not grow with the rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from abduce.arrays import Floats, Ints, Mask
from abduce.errors import InputError, listing

MOST_ITEMS = 56


class NoEstimateError(InputError):
    """The answers do not determine the difficulties."""


@dataclass(frozen=True, eq=False)
class RaschFit:
    items: tuple[str, ...]  # the target first
    difficulties: Floats  # they sum to 0
    errors: Floats
    infit: Floats  # mean squares, near 1 where the model holds
    outfit: Floats
    log_likelihood: float
    abilities: Floats  # [row]: infinite for a zero or perfect score

    def probabilities(self, item: int = 0) -> Floats:
        """Each row's probability of solving an item."""
        return _logis(self.abilities - self.difficulties[item])


def _logis(value: Floats) -> Floats:
    return np.asarray((1 + np.tanh(value / 2)) / 2)


def _symmetric(easiness: Floats) -> Floats:
    """The elementary symmetric functions of orders 0 to n along the last axis."""
    gamma = np.zeros((*easiness.shape[:-1], easiness.shape[-1] + 1))
    gamma[..., 0] = 1
    for item in range(easiness.shape[-1]):
        gamma[..., 1:] += gamma[..., :-1] * easiness[..., item, None]
    return gamma


def _given_score(sigma: Floats, asked: Mask, scores: Ints) -> tuple[Floats, Floats]:
    """For each group: P(solved i | score), and the logarithm of its symmetric function."""
    easiness, groups = np.where(asked, np.exp(-sigma), 0.0), np.arange(len(scores))
    gamma = _symmetric(easiness)[groups, scores]
    without = _symmetric(easiness[:, None, :] * (1 - np.eye(len(sigma))))[groups, :, scores - 1]
    return easiness * without / gamma[:, None], np.log(gamma)


def _information(sigma: Floats, asked: Mask, scores: Ints, sizes: Floats, chance: Floats) -> Floats:
    """The summed covariances of the answers, given the scores."""
    information = -(chance * sizes[:, None]).T @ chance
    for item in range(len(sigma)):
        # Having solved one item, a person has one point less on the others.
        own = asked[:, item] & (scores > 1)
        rest = asked[own] & (np.arange(len(sigma)) != item)
        information[item] += (sizes * chance[:, item])[own] @ _given_score(
            sigma, rest, scores[own] - 1
        )[0]
        information[item, item] += sizes @ chance[:, item]
    return information


def _check_connected(solved: Floats, failed: Floats, items: tuple[str, ...]) -> None:
    reach = (solved.T @ failed > 0) | np.eye(len(items), dtype=bool)
    for _ in range(len(items).bit_length()):
        reach = reach @ reach
    if not reach.all():
        # Of the closed sets of items, name the smallest.
        sets = [(own, "solved", "failed") for own in reach] + [
            (own, "failed", "solved") for own in reach.T
        ]
        own, did, other = min(sets, key=lambda found: int(found[0].sum()))
        names = listing(item for item, member in zip(items, own, strict=True) if member)
        raise NoEstimateError(
            f"The Rasch model has no estimate: nobody who {did} {names} {other} any other item. "
            "Leave that out, or use --ivanov or --tikhonov."
        )


def _abilities(sigma: Floats, asked: Mask, scores: Ints) -> Floats:
    low, high = np.full(len(scores), sigma.min() - 10), np.full(len(scores), sigma.max() + 10)
    for _ in range(50):
        middle = (low + high) / 2
        short = (asked * _logis(middle[:, None] - sigma)).sum(axis=1) < scores
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return np.where(scores == 0, -np.inf, np.where(scores == asked.sum(axis=1), np.inf, low))


def fit_rasch(answers: Floats, items: tuple[str, ...], cases: Floats | None = None) -> RaschFit:
    """`answers` is rows x items of 0, 1 and NaN. Case weights count as frequencies."""
    count = len(items)
    if count > MOST_ITEMS:
        raise InputError(f"The Rasch model takes at most {MOST_ITEMS} items, not {count}.")
    cases = np.ones(len(answers)) if cases is None else cases / cases.mean()
    answered, solved = ~np.isnan(answers), answers == 1
    _check_connected(solved * cases[:, None], (answers == 0) * 1.0, items)
    group, keys = pd.factorize((answered @ (1 << np.arange(count))) << 6 | solved.sum(axis=1))
    all_asked, all_scores = (keys[:, None] >> 6 + np.arange(count) & 1) > 0, keys & 63
    telling = (all_scores > 0) & (all_scores < all_asked.sum(axis=1))
    asked, scores = all_asked[telling], all_scores[telling]
    sizes = np.bincount(group, cases)[telling].astype(np.float64)
    totals = np.array([np.bincount(group, cases * item)[telling] for item in solved.T]).T
    observed, sigma = totals.sum(axis=0), np.zeros(count)
    for _ in range(200):
        chance, log_gamma = _given_score(sigma, asked, scores)
        # The likelihood is flat along a common shift, which the added constant pins at 0.
        inverse = np.linalg.inv(_information(sigma, asked, scores, sizes, chance) + 1 / count)
        step = inverse @ (sizes @ chance - observed)
        if np.abs(step).max() < 1e-10:
            break
        sigma += step / max(1.0, np.abs(step).max())
    else:
        raise NoEstimateError("The Rasch model's difficulties did not converge.")
    squares = totals * (1 - chance) ** 2 + (sizes[:, None] * asked - totals) * chance**2
    variance = chance * (1 - chance)
    standard = np.divide(squares, variance, out=np.zeros_like(squares), where=variance > 0)
    return RaschFit(
        items,
        sigma,
        np.sqrt(np.maximum(np.diag(inverse) - 1 / count, 0)),
        squares.sum(axis=0) / (sizes @ variance),
        standard.sum(axis=0) / (sizes @ asked),
        float(-observed @ sigma - sizes @ log_gamma),
        _abilities(sigma, all_asked, all_scores)[group],
    )
