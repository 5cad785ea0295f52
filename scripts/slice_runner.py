"""Run one slice finder in its own environment, for benchmark_targets.py.

Prints its wall and CPU seconds, and saves the rows of its best slice beside the table.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

SUPPORT, CONDITIONS = 0.01, 4


def sliceline(bins, errors):
    from sliceline.slicefinder import Slicefinder

    finder = Slicefinder(alpha=0.95, max_l=CONDITIONS, min_sup=SUPPORT, verbose=False)
    slices = finder.fit(bins, errors).top_slices_
    return {
        place: value for own in slices[:1] for place, value in enumerate(own) if value is not None
    }


def divexplorer(bins, errors):
    from divexplorer import DivergenceExplorer

    explorer = DivergenceExplorer(pd.DataFrame(bins).rename(columns=str).assign(error=errors))
    found = explorer.get_pattern_divergence(SUPPORT, boolean_outcomes=["error"])
    found = found[found.length <= CONDITIONS]
    # It lists every frequent pattern. This is the best of them by abduce's own criterion.
    best = found.itemset[(found.support * found.error_div).idxmax()]
    return dict(map(int, item.split("=")) for item in best)


def main():
    find, path = (
        {"sliceline": sliceline, "divexplorer": divexplorer}[sys.argv[1]],
        Path(sys.argv[2]),
    )
    bins, errors = (np.load(path)[name] for name in ("bins", "errors"))
    find(bins[:300, :3], errors[:300])
    wall, cpu = time.perf_counter(), time.process_time()
    conditions = find(bins, errors)
    print(time.perf_counter() - wall, time.process_time() - cpu)
    np.save(
        path.with_suffix(".npy"), (bins[:, list(conditions)] == list(conditions.values())).all(1)
    )


if __name__ == "__main__":
    main()
