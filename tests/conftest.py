import signal

import numpy as np
import pandas as pd
import pytest
from places import INSTANCES

import abduce
from abduce.cli.main import main

# Files and tests that take long, and try abduce's own logic more than its dependencies. They count
# as marked `slow`. All others also run at the lowest versions of the dependencies.
SLOW = (
    "test_against_brute_force.py",
    "test_chains.py",
    "test_constraints.py",
    "test_docs.py",
    "test_nodes.py",
    "test_sets.py",
    "test_ctrl_c_prints_the_best_so_far",
    "test_nothing_leaks_from_a_held_out_fold",
    "test_p_is_the_share_of_permuted_tables_that_do_as_well",
    "test_results_of_the_wrong_shape_give_only_clean_errors",
)


def pytest_configure():
    # A shell's background job inherits an ignored Ctrl-C, and the tests of it would wait for ever.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.name in SLOW or item.originalname in SLOW:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(params=["auto", "search", "highs", "highs without presolve"])
def route(request):
    """The options for each way to a proof."""
    return {"solver": request.param.split()[0], "presolve": "without" not in request.param}


@pytest.fixture(scope="session")
def survey():
    """The 1996 election study, without its floor."""
    return abduce.read(INSTANCES / "anes1996.toml", solver="auto", ivanov=None)


@pytest.fixture(scope="session")
def noise():
    """A generated table that no solver finishes soon: many continuous columns, and no signal."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((3000, 30)).round(4)).add_prefix("x")
    return frame.assign(y=random.integers(0, 2, len(frame)))


@pytest.fixture
def run(capsys):
    """Run the command line in this process. Returns the exit status, the output and the errors."""

    def command(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return command
