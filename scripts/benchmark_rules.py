"""Rule sets on a folder of instance files, each run as a command of its own."""

import json
from pathlib import Path

from measure import process, sections, show

LONG = 10_000


def _runs(arguments, *words):
    for path in sorted(arguments.folder.glob("*.toml")):
        if path.stem in (arguments.only or [path.stem]):
            output, seconds, memory = process("-m", "abduce", "rules", path, *words, "--json")
            yield path.stem, json.loads(output), seconds, memory


def budget(arguments):
    """Proofs and gaps under a budget."""
    show("table", "rows", "status", "loss", "bound", "gap", "rounds", "listed", "seconds", "GB")
    words, short = ("--budget", arguments.budget, "--time-limit", arguments.limit), []
    for name, found, _, memory in _runs(arguments, *words):
        rows, work, gap = found["rows"], found["pricing"], found["loss"] - found["bound"]
        ends = (f"{found[end]:,.0f}" for end in ("loss", "bound"))
        effort = work["rounds"], work["listed"], found["seconds"]["solve"], memory
        show(name, rows, found["status"], *ends, f"{gap / rows:.2%}", *effort)
        short += [gap / rows] * (rows <= LONG)
    print(
        f"Of {len(short)} tables of up to {LONG:,} rows, {short.count(0)} are proven, and "
        f"{sum(gap > 0.01 for gap in short)} have a gap above 1% of their rows."
    )


def default(arguments):
    """The default run, with its cross-validation."""
    show("table", "rows", "status", "rules", "conditions", "risk", "on new rows", "seconds")
    for name, found, *_ in _runs(arguments):
        risks = (f"{risk:.1%}" for risk in (found["risk"], found["expected"]["risk"]))
        size = len(found["subgroups"]), found["conditions"]
        show(name, found["rows"], found["status"], *size, *risks, found["seconds"]["solve"])


def add_arguments(parser):
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--budget", type=int, default=12)
    parser.add_argument("--limit", type=float, default=60.0, help="seconds for each table")


if __name__ == "__main__":
    sections(__doc__, [budget, default], add_arguments)
