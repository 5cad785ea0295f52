"""Where a fitted model is worst."""

from typing import Any

import numpy as np
import pandas as pd

from abduce.api.solving import Result, solve
from abduce.data.column import plain
from abduce.data.frames import Frame, as_frame, as_series, is_frame
from abduce.data.labels import find
from abduce.errors import InputError, listing
from abduce.keywords import refuse_unused, updated
from abduce.problem.problem import Problem
from abduce.report.progress import Shows

_OF_PROBABILITIES = ("log-loss", "calibration", "squared", "absolute")


def _probabilities(model: Any, features: Any, positives: tuple[str, ...]) -> Any:
    """That of the positive classes together."""
    if not hasattr(model, "predict_proba"):
        raise InputError(f"This metric needs probabilities, which {type(model).__name__} lacks.")
    classes = [plain(label) for label in model.classes_]
    places = {find(label, classes) for label in positives}
    if not places or None in places:
        raise InputError(f"Name the positive class with --positive: one of {listing(classes)}.")
    # A sum of probabilities can pass 1 by rounding.
    return np.asarray(model.predict_proba(features))[:, list(places)].sum(axis=1).clip(0, 1)  # type: ignore[index]


def _free_name(name: str, frame: pd.DataFrame) -> str:
    taken = {str(own).casefold() for own in frame}
    while name.casefold() in taken:
        name += "_"
    return name


def audit(
    model: Any,
    X: Any,  # noqa: N803
    y: Any,
    metric: str | None = None,
    *,
    describe: Frame | None = None,
    progress: Shows = False,
    **options: Any,
) -> Result:
    """The subgroup in which a fitted scikit-learn model does worst on X and y.

    Give it rows that it was not trained on. The conditions come from X or, if given, from the
    columns of `describe`. As in scikit-learn, rows match by position, and of two classes the later
    is the positive one. `result.problem` is the problem, for `abduce.test`.
    """
    refuse_unused(options, "solve")
    if not hasattr(model, "predict"):
        raise InputError(f"audit() needs a model that predicts, not a {type(model).__name__}.")
    if taken := {"target", "prediction"} & set(options):
        raise InputError(f"audit() sets {min(taken)} itself, from y and the model.")
    if describe is None and not (isinstance(X, np.ndarray) or is_frame(X)):
        raise InputError("X is no table. Give the columns for conditions as `describe`.")
    described = as_frame(X if describe is None else describe)
    question = updated(options | {"metric": metric}).question
    metric, positives, classes = question.metric, question.positive, getattr(model, "classes_", [])
    if len(classes) == 2 and not positives:
        positives = (str(plain(classes[1])),)
    if len(classes) and metric in _OF_PROBABILITIES:
        predicted = _probabilities(model, X, positives)
    else:
        predicted = np.asarray(model.predict(X))
    truth = as_series(np.ravel(y) if np.shape(y)[1:] == (1,) else y)
    predicted = predicted[:, 0] if predicted.shape[1:] == (1,) else predicted
    if truth is None or not truth.shape == predicted.shape == (len(described),):
        raise InputError(f"y and the predictions must each have {len(described):,} values.")
    target = _free_name(str(truth.name or "y"), described)
    frame = described.assign(**{target: truth.array})
    prediction = _free_name("prediction", frame)
    options |= {"target": target, "prediction": prediction, "positive": positives}
    options["metric"] = metric or ("error" if len(classes) else "squared")
    problem = Problem.from_table(frame.assign(**{prediction: predicted}), **options)
    return solve(problem, progress=progress)
