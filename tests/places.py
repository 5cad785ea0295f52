"""Where the project keeps its files."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
INSTANCES = ROOT / "instances"
