"""Refusing a fit that cannot fit, before it starts."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from queryzoo.zoo.errors import QueryzooError

if TYPE_CHECKING:  # Reading a log asks for the free memory too, and must not wait for JAX.
    from queryzoo.inference.devices import Devices


def free_host_memory() -> int:
    """Bytes that this process can still use."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # A container's limit, if there is one.
        room.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - used.rss)
    if psutil.LINUX:
        limits = [(process.rlimit(psutil.RLIMIT_AS)[0], used.vms), (process.rlimit(psutil.RLIMIT_DATA)[0], used.data)]
        room += [limit - taken for limit, taken in limits if limit != psutil.RLIM_INFINITY]
    return max(min(room), 0)


def available(devices: "Devices") -> int:
    """Bytes that each of this process's devices can still use."""
    if stats := devices.devices[devices.own[0]].memory_stats():
        return stats["bytes_limit"] - stats["bytes_in_use"]
    return free_host_memory() // len(devices.own)


def check_memory(needed: int, devices: "Devices") -> None:
    if needed > (free := available(devices)):
        raise QueryzooError(
            f"This fit needs about {needed / 1e9:.1f} GB on each {devices.platform.upper()} device, and "
            f"{free / 1e9:.1f} GB is free. Memory grows with topics × (terms + URLs + users): use fewer topics, a "
            "higher minimum count (--min-count), clicks by host (--clicks host), or a model without URLs (mwm-t)."
        )
