"""Exact subgroup discovery: the best conjunction of conditions, proven over every threshold."""

import lazy_loader

__version__ = "0.2.0.dev0"

# The public names stand in __init__.pyi. Each loads on first use, which keeps start-up short.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if not name.endswith(("Classifier", "Regressor"))]
