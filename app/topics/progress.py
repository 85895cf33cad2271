"""A fit's progress on standard error."""

import sys
import time

from queryzoo.inference.driver import Run

QUIET_SECONDS = 3.0  # Unless progress was asked for, a shorter fit shows none.
LINE_SECONDS = 10.0  # A file gets a line this often. A terminal gets one line, rewritten.


class Progress:
    def __init__(self, sweeps: int, wanted: bool | None) -> None:
        self.sweeps, self.terminal = sweeps, bool(sys.stderr and sys.stderr.isatty())
        self.due = time.monotonic() + {True: 0.0, None: QUIET_SECONDS, False: float("inf")}[wanted]
        self.first: tuple[float, int] | None = None
        self.shown = False

    def __call__(self, run: Run) -> None:
        now = time.monotonic()
        # The first sweep includes compilation, so the pace is measured from its end.
        since, sweep = self.first = self.first or (now, run.steps)
        if run.steps == sweep or not (now >= self.due or (self.shown and run.converged)):
            return
        minutes, seconds = divmod(round((now - since) / (run.steps - sweep) * (self.sweeps - run.steps)), 60)
        line = (
            f"Sweep {run.steps:,} of {self.sweeps:,}, {minutes}:{seconds:02} left, "
            f"log-likelihood {run.trace.log_likelihood[-1]:.2f}"
        )
        rewritten = self.terminal and not run.converged
        print(line.ljust(64 * self.terminal), end="\r" if rewritten else "\n", file=sys.stderr, flush=True)
        self.due, self.shown = now + (0 if self.terminal else LINE_SECONDS), True
