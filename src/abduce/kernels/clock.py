"""The clock behind time limits, which leaves compilation out."""

import logging
import time
from typing import Any

from numba.core import event


class _Compilations(event.Listener):  # type: ignore[misc]
    """Announces the first compilation, and adds up their time for clocks to leave out."""

    seconds = 0.0
    _depth = 0
    _since = 0.0

    def on_start(self, started: Any) -> None:
        if self._depth == 0:
            self._since = time.perf_counter()
            if not self.seconds and started.data["dispatcher"].__module__.startswith("abduce"):
                logging.getLogger("abduce").warning(
                    "Compiling for this machine. This is needed once, for about 10 seconds."
                )
        self._depth += 1

    def on_end(self, _: Any) -> None:
        if self._depth == 1:
            self.seconds += time.perf_counter() - self._since
        self._depth -= 1

    def now(self) -> float:
        """A clock in seconds that stands still during compilation."""
        return (self._since if self._depth else time.perf_counter()) - self.seconds


_compilations = _Compilations()
event.register("numba:compile", _compilations)
now = _compilations.now
