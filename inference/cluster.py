"""Joining the other processes of a fit that spans machines."""

import logging
import os
import re
import signal
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import jax

from queryzoo.inference.processes import ALONE, Processes
from queryzoo.zoo.errors import QueryzooError

notes = logging.getLogger(__name__)

LOST = "Another process of this fit has stopped or cannot be reached. Start all again with --resume."


@contextmanager
def connected(
    coordinator: str | None = None, processes: int | None = None, process_id: int | None = None
) -> Iterator[Processes]:
    """Yield the processes of the fit. Without a coordinator this is the only one.

    A failure ends them all at once, since an orderly exit would wait for processes that may be gone.
    """
    given = [each is not None for each in (coordinator, processes, process_id)]
    if not any(given):
        yield ALONE
        return
    if coordinator is None or processes is None or process_id is None or process_id >= processes:
        raise QueryzooError("To span machines, give --coordinator, --processes N and a --process-id below N.")
    if not coordinator.rpartition(":")[2].isdigit() or ":" not in coordinator:
        raise QueryzooError(f"The coordinator is HOST:PORT, such as node0:5700, not {coordinator!r}.")
    # JAX would listen on every interface.
    jax.distributed.initialize(coordinator, processes, process_id, coordinator_bind_address=coordinator)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # JAX has just made it a notice, and would carry on.
    alarm = _Alarm(Processes(process_id, processes))
    try:
        everyone = Processes.present()
        everyone.largest(0)  # The first exchange connects them, and gives up on any that comes late.
        yield everyone
        everyone.largest(0)  # They leave together.
    except (QueryzooError, OSError) as error:
        alarm.sound(str(error))
    except KeyboardInterrupt:
        alarm.sound("Interrupted.")
    except MemoryError:
        alarm.sound("The memory ran out. Use more processes or larger machines.")
    except Exception as error:  # A failed exchange has no type of its own, but begins with one of XLA's status codes.
        status = re.match(r"[A-Z_]{7,}: .{0,200}", str(error))
        alarm.sound(f"{LOST} ({status[0]})" if status else traceback.format_exc())
    alarm.cancel()
    jax.distributed.shutdown()  # Otherwise JAX aborts a process that outlasts another by five minutes.


class _Alarm:
    """Ends every process with the message of the first that fails, whatever the others are busy with."""

    def __init__(self, processes: Processes) -> None:
        from jax._src.distributed import global_state  # The coordinator's key-value store has no public name.

        self.store: Any = global_state.client
        self.number, self.keys = processes.number, [f"queryzoo/stop/{n}" for n in range(processes.among)]
        self.first, self.listener = threading.Lock(), threading.Thread(target=self._listen, daemon=True)
        self.listener.start()

    def sound(self, message: str) -> NoReturn:
        self._stop(message, tell=self.keys)

    def cancel(self) -> None:
        self.store.key_value_set(self.keys[self.number], "", allow_overwrite=True)
        self.listener.join()

    def _listen(self) -> None:
        try:
            message = self.store.blocking_key_value_get(self.keys[self.number], 10**12)
        except jax.errors.JaxRuntimeError:
            message = LOST
        if message:
            self._stop(message, tell=[])

    def _stop(self, message: str, tell: list[str]) -> NoReturn:
        self.first.acquire()
        notes.error(f"\nError: {message}")
        for key in tell:
            with suppress(jax.errors.JaxRuntimeError):
                self.store.key_value_set(key, f"Process {self.number} has stopped: {message}")
        time.sleep(self.number == 0)  # JAX aborts any process that outlives the coordinator.
        os._exit(1)
