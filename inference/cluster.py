"""Joining the other processes of a fit that spans machines."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import jax

from queryzoo.inference.processes import ALONE, Processes
from queryzoo.zoo.errors import QueryzooError

notes = logging.getLogger(__name__)


@contextmanager
def joined(coordinator: str | None, processes: int | None, process_id: int | None) -> Iterator[Processes]:
    """Yield the processes of the fit. Without a coordinator this is the only one.

    A failure ends the program at once, since an orderly exit would wait for processes that may be gone.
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
    try:
        yield Processes.present()
    except (QueryzooError, OSError) as error:
        _stop(str(error))
    except (jax.errors.JaxRuntimeError, ValueError) as error:  # A failed exchange surfaces as either.
        cause = str(error).splitlines()[0][:200]
        _stop(f"Another process of this fit has stopped or cannot be reached. Start all again with --resume. ({cause})")
    except KeyboardInterrupt:
        _stop("Interrupted.")


def _stop(message: str) -> NoReturn:
    notes.error(f"\nError: {message}")
    os._exit(1)
