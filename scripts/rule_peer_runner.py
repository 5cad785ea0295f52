"""One classifier, in the peers' environment:  rule_peer_runner.py PEER TABLE.csv FOLDS

It leaves TABLE.json with each fold's accuracy, size and CPU seconds. Missing numbers get the median
of the training rows, and for the trees each label becomes a 0/1 column.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd


def cart(x, y):
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import DecisionTreeClassifier

    leaves = {"max_leaf_nodes": [2, 3, 4, 6, 8, 12, 16, 24, 32]}
    tree = GridSearchCV(DecisionTreeClassifier(random_state=0), leaves).fit(x, y).best_estimator_
    return tree, tree.get_n_leaves() - 1


def ripper(x, y):
    from wittgenstein import RIPPER

    model = RIPPER(random_state=0)
    model.fit(x, y, pos_class=1)
    return model, model.ruleset_.count_conds()


def figs(x, y):
    from imodels import FIGSClassifier

    model = FIGSClassifier(max_rules=12).fit(x, y)
    return model, model.complexity_


def contree(x, y):
    from pycontree import ConTree

    model = ConTree(max_depth=3, time_limit=6)
    model.fit(x, y)
    return model, model.get_num_branching_nodes()


def main(peer, path, folds):
    frame, fit = pd.read_csv(path), globals()[peer.lower()]
    y, results = frame.pop("y").to_numpy(), []
    for fold in range(int(folds)):
        held = np.arange(len(y)) % 5 == fold
        x = frame.fillna(frame[~held].median(numeric_only=True).fillna(0))
        x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), object)).fillna("missing")
        x = x if fit is ripper else pd.get_dummies(x).to_numpy(float)
        started = time.process_time()
        model, size = fit(x[~held], y[~held])
        seconds = time.process_time() - started
        right = np.array(model.predict(x[held])).ravel() == y[held]
        results.append((right.mean(), int(size), seconds))
    Path(path).with_suffix(".json").write_text(json.dumps(results))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
