"""What the processes of one fit tell each other outside its compiled loop, through JAX's own collectives."""

from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from queryzoo.zoo.errors import QueryzooError

PIECES = 2**12, 2**18, 2**23  # Bytes sent at once. Each size compiles, so there are few.


class Processes(NamedTuple):
    """This process among all. Every process must make the same calls, in the same order."""

    number: int = 0
    among: int = 1

    @classmethod
    def present(cls) -> "Processes":
        """Those that `jax.distributed.initialize` has joined."""
        import jax  # Preparing a log alone must not wait for JAX.

        counts = [len(jax.local_devices(n)) for n in range(jax.process_count())]
        if len(set(counts)) > 1:
            raise QueryzooError(
                f"The processes have {counts} devices, and JAX needs as many in each. On CPUs, give all the same "
                "--devices or JAX_NUM_CPU_DEVICES. On GPUs, set CUDA_VISIBLE_DEVICES."
            )
        return cls(jax.process_index(), jax.process_count())

    def stacked(self, values: Any) -> NDArray:
        """Every process's few numbers, along a new first axis."""
        values = np.asarray(values)
        if self.among == 1:
            return values[None]
        from jax.experimental.multihost_utils import process_allgather

        # As bytes, since JAX would narrow 64-bit numbers.
        everyone = np.asarray(process_allgather(values.ravel().view(np.uint8)))
        return everyone.view(values.dtype).reshape(self.among, *values.shape)

    def largest(self, number: Any) -> int:
        return int(self.stacked(np.int64(number)).max())

    def each(self, values: NDArray) -> Iterator[NDArray]:
        """Every process's array in turn. They may differ in length."""
        if self.among == 1:
            yield values
            return
        own = np.ascontiguousarray(values).ravel().view(np.uint8)
        for source, (length, size) in enumerate(self.stacked([len(values), len(own)]).tolist()):
            sent = _broadcast(own if source == self.number else np.zeros(size, np.uint8), source == self.number)
            yield sent.view(values.dtype).reshape(length, *values.shape[1:])

    def total(self, values: Any) -> NDArray:
        return reduce(np.add, self.each(np.asarray(values)))

    def distinct(self, values: NDArray) -> NDArray:
        """The values that any process has, ascending, from each one's own."""
        return reduce(np.union1d, self.each(values))

    def joined(self, values: NDArray) -> NDArray:
        """In process 0, all the arrays end to end. The others keep their own."""
        parts = [part for source, part in enumerate(self.each(values)) if self.number in (0, source)]
        return np.concatenate(parts)


ALONE = Processes()


def _broadcast(data: NDArray[np.uint8], sending: bool) -> NDArray[np.uint8]:
    from jax.experimental.multihost_utils import broadcast_one_to_all

    size = next((size for size in PIECES if len(data) <= size), PIECES[-1])
    for start in range(0, len(data), size):
        piece = data[start : start + size]
        received = broadcast_one_to_all(np.pad(piece, (0, size - len(piece))), sending)
        if not sending:
            piece[:] = received[: len(piece)]
    return data
