"""Plots, notebook output, and the page in a real browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from places import INSTANCES
from playwright.sync_api import sync_playwright

import abduce
from abduce.report import plots
from abduce.report.page import fingerprint

SCRIPT, MATHS = "<script>alert(1)</script>", "$x$"


@pytest.fixture(scope="module")
def awkward():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {MATHS: random.choice([SCRIPT, r"$\frac$", "東京"], 200), "<b>": random.normal(size=200)}
    )
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, 200), "D")
    chance = np.where(
        (frame[MATHS] == SCRIPT) & (frame["<b>"] > -0.5) & (frame.day > "2020-06"), 0.9, 0.1
    )
    frame["</title>y"], frame["z"] = random.random((2, 200)) < chance
    return abduce.Problem.from_table(frame, target="</title>y", co_outcomes=["z"], max_conditions=3)


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


RUNS = {
    "solve": (lambda p: abduce.solve(p, regularize="auto", top=2), "Cross-validation"),
    "path": (lambda p: abduce.path(p, "floor"), "The trade-off"),
    "length": (lambda p: abduce.path(p, "length"), "What brevity costs"),
    "test": (
        lambda p: abduce.test(p, permutations=19, distribution=True, bootstraps=5),
        "If there were nothing",
    ),
    "baseline": (lambda p: abduce.compare(p, attempts=500), "Risk of the sampled"),
}


@pytest.mark.parametrize("name", RUNS)
def test_the_page_in_a_browser(name, awkward, browser, tmp_path):
    run, plot = RUNS[name]
    result, path = run(awkward), tmp_path / "page.html"
    result.report(path)
    page, requests, trouble = browser.new_page(viewport={"width": 380, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda problem: trouble.append(problem))
    page.goto(path.as_uri())
    drawn = "".join(page.locator("svg").all_text_contents())
    assert (requests, trouble, page.locator("script, b").count()) == ([path.as_uri()], [], 0)
    assert page.title() == "Subgroups for </title>y"
    assert f'"{MATHS}" == "{SCRIPT}"' in page.locator(
        ".finding, header p"
    ).first.inner_text() + page.inner_text("main")
    assert all(
        text in drawn
        for text in (plot, "ROC space", f'"{MATHS}" == "{SCRIPT}"', r"$\frac$", "東京")
    )
    assert fingerprint(awkward) in page.inner_text("footer")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert "<script>" not in result._repr_html_()
    assert len(result.to_frame()) > 0


@pytest.mark.parametrize(
    ("options", "count"),
    [({"ivanov": {"z": 0.9}}, 0), ({}, 1), ({"ivanov": None, "direction": "both"}, 2)],
)
def test_results_with_few_subgroups(options, count, tmp_path):
    result = abduce.solve(abduce.read(INSTANCES / "groups.toml", **options))
    assert len(result.to_frame()) == len(result.to_dict()["subgroups"]) == count
    assert len(plots.roc(result, Figure().add_subplot()).collections) == count
    assert len(plots.rates(result, Figure().add_subplot()).patches) == 2 * count
    result.report(tmp_path / "page.html")
    result.save(tmp_path / "result.json")
    assert abduce.apply(tmp_path / "result.json", INSTANCES / "groups.csv").marks.shape == (
        20,
        count,
    )
    assert (tmp_path / "page.html").read_text().count("<svg") == (count and 1 + 2 * count)


def test_a_condition_plot_shows_every_row_on_its_side(survey):
    best = abduce.solve(survey).best
    for place, condition in enumerate(best.conditions):
        bars = plots.condition(best, place, Figure().add_subplot()).patches
        lengths = np.array(
            [bar.get_height() if condition.kind == "numeric" else bar.get_width() for bar in bars]
        )
        inside = [bar.get_facecolor()[0] < 0.5 for bar in bars]
        assert (lengths.sum(), lengths[inside].sum()) == (944, condition.covers(survey.table).sum())


def test_the_hash_is_of_the_data_and_not_of_the_file():
    frame = pd.read_csv(INSTANCES / "groups.csv")
    hashes = [
        fingerprint(abduce.Problem.from_table(table, target="y"))
        for table in (frame, frame.assign(z=1 - frame.z))
    ]
    assert hashes[0] == fingerprint(abduce.read(INSTANCES / "groups.csv", target="y")) != hashes[1]
