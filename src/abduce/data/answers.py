"""The common English answer scales, such as agreement, frequency, satisfaction and quality.

A scale gives each wording a rank. Wordings whose order is open to doubt share a rank, and labels
that share a rank have no order.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

_NO_ANSWER = re.compile(
    r"(?:i )?(?:(?:do not|dont|cannot|cant) (?:know|say|choose|remember|recall|tell)|"
    r"(?:would )?(?:prefer|rather) not (?:to )?(?:say|answer|respond|disclose))|"
    r"(?:im |i am )?(?:not sure|unsure)|no (?:opinion|answer|response)|not (?:applicable|answered|"
    r"asked|stated)|(?:does not|doesnt) apply|refused|refusal|declined?(?: to answer)?|skipped|"
    r"missing|unknown|dk|n ?a|nan"
)
_CODE = re.compile(r"^[(\[]?[-+]?\d+[)\]]?\s*[-\u2013=.:]?\s*(?=[a-z])|\s*[(\[][-+]?\d+[)\]]$")

# Steps are parted by <, and the wordings of one step by commas.
_LADDERS = (
    "never, none of the time, not at all < almost never, hardly ever, very rarely, very seldom < "
    "rarely, seldom, infrequently, not often, not very often, a little of the time < occasionally, "
    "once in a while < sometimes, some of the time < about half the time, half the time, "
    "about half of the time < often, frequently, fairly often, quite often, regularly < "
    "very often, very frequently, usually, mostly, most of the time < almost always, "
    "nearly always, almost every time < always, all the time, all of the time, every time",
    "never < less often, less than once a year < yearly, annually, once a year < "
    "a few times a year, several times a year, quarterly, less than once a month, "
    "less than monthly < monthly, once a month, every month < a few times a month, "
    "several times a month, 2 3 times a month, less than once a week < weekly, once a week, "
    "every week < a few times a week, several times a week, twice a week, 2 3 times a week < "
    "4 6 times a week, most days, almost daily, almost every day < daily, every day, once a day < "
    "several times a day, a few times a day, more than once a day",
    "not at all < several days < more than half the days < nearly every day",
    "terrible, awful, extremely poor, far below average < very poor, very bad < poor, bad < "
    "below average, somewhat below average < fair < average, ok, okay, acceptable, adequate, "
    "satisfactory, neutral, neither good nor poor, neither good nor bad < above average, "
    "somewhat above average, good < very good, great, far above average < excellent < "
    "outstanding, exceptional",
    "none < extremely low < very low, lowest < low < below average, medium low, lower middle, "
    "somewhat low < medium, med, mid, middle, moderate, average, normal, intermediate, "
    "neither high nor low, neither low nor high < above average, medium high, upper middle, "
    "somewhat high < high < very high, highest < extremely high, critical",
    "none < minimal, very mild < mild, slight < moderate < moderately severe < severe < "
    "very severe, extreme",
    "very small, extra small < small < medium < large < very large, extra large",
    "not at all, none, none at all < very little, not much, not very much < a little, "
    "a little bit, slightly < somewhat, some < moderately, a moderate amount, a fair amount, "
    "fairly < quite a bit, quite a lot, quite < a lot, very, much < very much, a great deal < "
    "extremely, completely",
    "much worse < worse < somewhat worse, slightly worse, a little worse < about the same, "
    "the same, same, no change < somewhat better, slightly better, a little better < better < "
    "much better",
    "definitely not, definitely no < probably not, probably no < might or might not, maybe, "
    "possibly < probably, probably yes < definitely, definitely yes",
    "no, n, false < yes, y, true",
)
_POLES = (
    "disagree agree, dissatisfied satisfied, unsatisfied satisfied, unlikely likely, "
    "unimportant important, unhappy happy, difficult easy, bad good, poor good, oppose support, "
    "oppose favor, oppose favour, disapprove approve, negative positive, dislike like, "
    "uncomfortable comfortable, unhelpful helpful, useless useful, ineffective effective, "
    "unfamiliar familiar, uninterested interested, unconfident confident, "
    "unconcerned concerned, unclear clear, unsafe safe, untrue true"
)
_STRENGTHS = (
    "slightly, a little, mildly < somewhat, moderately, fairly, rather, partly, partially, "
    "tend to, pretty < , mostly, quite < very, strongly, highly, a lot, a great deal, definitely < "
    "extremely, completely, totally, entirely, fully, very strongly"
)
_DENIALS = {"not very": -2, "not so": -2, "not too": -2, "not": -3, "not at all": -5}
_MIDDLES = ("neutral", "neither", "undecided", "uncertain", "indifferent", "neither nor")


@lru_cache(maxsize=4096)
def _wording(label: str) -> str:
    text = _CODE.sub("", label.casefold())
    return " ".join(re.sub("[-_.]", " ", re.sub("['\u2019]", "", text)).split())


def is_no_answer(label: object) -> bool:
    """Whether a label is one such as "Don't know", which has no place on a scale."""
    parts = re.split(r"\s*(?:/|,| or )\s*", _wording(str(label)).replace("n/a", "na"))
    return all(_NO_ANSWER.fullmatch(part) for part in parts)


def _ladder(steps: str) -> dict[str, int]:
    return {
        wording.strip(): rank
        for rank, step in enumerate(steps.split("<"), 1)
        for wording in step.split(",")
    }


def _graded(pole: str, strengths: Mapping[str, int]) -> dict[str, int]:
    return {
        wording.strip(): rank
        for adverb, rank in strengths.items()
        for wording in (f"{adverb} {pole}", f"{pole} {adverb}")
    }


@cache
def _scales() -> list[dict[str, int]]:
    scales, strengths = list(map(_ladder, _LADDERS)), _ladder(_STRENGTHS)
    for low, high in map(str.split, _POLES.split(",")):
        both = [f"{a} {word} {b}" for a, b in ((low, high), (high, low)) for word in ("nor", "or")]
        middle = dict.fromkeys([*_MIDDLES, *(f"neither {poles}" for poles in both)], 0)
        against = _graded(low, {adverb: -rank for adverb, rank in strengths.items()})
        denied = _graded(high, _DENIALS) | {f"not {high} at all": _DENIALS["not at all"]}
        firm = {adverb: rank for adverb, rank in strengths.items() if rank >= strengths[""]}
        scales += [
            against | middle | _graded(high, strengths),
            against | denied | _graded(high, strengths),
            # Without an opposite pole, surveys put "slightly" on either side of the middle.
            denied | middle | _graded(high, firm),
        ]
    return scales


@cache
def _wordings() -> frozenset[str]:
    return frozenset(wording for scale in _scales() for wording in scale)


def is_step(label: str) -> bool:
    """Whether a label is on any scale."""
    return _wording(label) in _wordings()


def scale_order(labels: Sequence[str]) -> list[str] | None:
    """The labels from low to high, if all are different steps of one scale."""
    wordings = {label: _wording(label) for label in labels}
    for scale in _scales():
        ranks = {label: scale[own] for label, own in wordings.items() if own in scale}
        if len(set(ranks.values())) == len(labels):
            return sorted(labels, key=ranks.__getitem__)
    return None
