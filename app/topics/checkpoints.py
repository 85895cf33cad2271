"""When a fit's checkpoints are written, and which one it resumes from."""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import jax

from queryzoo.inference import checkpoint
from queryzoo.inference.driver import Run
from queryzoo.inference.fit import Job
from queryzoo.output import replacing
from queryzoo.topics.folders import CHECKPOINT, make_folder

notes = logging.getLogger(__name__)

EVERY_SECONDS = 5.0
OVERHEAD = 0.03  # The share of a fit's time that writing may take, which spaces out large checkpoints.


class Checkpoints:
    """Each process keeps its own share, and its previous one until every process has written the next."""

    def __init__(self, folder: Path, job: Job) -> None:
        self.folder, self.job, self.processes = folder, job, job.devices.processes
        self.due, self.interrupted = time.monotonic() + EVERY_SECONDS, False

    def resume(self) -> Run | None:
        """The latest run that all processes have."""
        own = {checkpoint.steps_in(path, self.job.identity): path for path in self._own()}
        steps = -self.processes.largest(-max(own, default=0))
        if self.processes.largest(steps not in own):
            notes.info(f"There is no checkpoint in {self.folder}, so the fit starts from the beginning.")
            return None
        notes.info(f"Resuming after sweep {steps} of {self.job.sweeps}.")
        resumed = checkpoint.read(own[steps], self.job.plan.state, self.job.devices)
        jax.tree.map(lambda unused: unused.delete(), self.job.plan.state)
        return resumed

    def observe(self, run: Run) -> None:
        wanted = 2 if self.interrupted else int(time.monotonic() >= self.due and not run.converged)
        if not (wanted := self.processes.largest(wanted)):
            return
        started = time.monotonic()
        written = self._write(run)
        self.due = time.monotonic() + max(EVERY_SECONDS, (time.monotonic() - started) / OVERHEAD)
        if wanted == 2:
            if written:
                notes.info(f"\nStopped after sweep {run.steps}. Repeat the command with --resume to go on.")
            raise KeyboardInterrupt

    @contextmanager
    def deferring_interrupts(self) -> Iterator[None]:
        """Let Ctrl-C wait for the end of a sweep and a checkpoint. A second one stops at once."""

        def defer(*_: object) -> None:
            self.interrupted = True
            signal.signal(signal.SIGINT, usual)

        if threading.current_thread() is not threading.main_thread():
            yield
            return
        usual = signal.signal(signal.SIGINT, defer)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)

    def _own(self) -> list[Path]:
        return list(self.folder.glob(f"checkpoint-{self.processes.number}-*.npz"))

    def _write(self, run: Run) -> bool:
        path, failed = self.folder / f"checkpoint-{self.processes.number}-{run.steps}.npz", False
        try:
            make_folder(self.folder)
            with replacing(path) as scratch, scratch.open("wb") as file:
                checkpoint.write(file, run, self.job.devices, self.job.identity)
        except OSError as error:
            notes.warning(f"No checkpoint could be written in {self.folder}: {error.strerror}.")
            failed = True
        if self.processes.largest(failed):
            path.unlink(missing_ok=True)
            return False
        for older in set(self._own()) - {path}:
            older.unlink()
        return True


def remove_checkpoints(folder: Path) -> None:
    for path in folder.glob("*"):
        if CHECKPOINT.fullmatch(path.name):
            path.unlink(missing_ok=True)
