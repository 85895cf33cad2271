"""The devices of a fit. Each holds some of the users; several may lie in other processes, on other machines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import jax
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from queryzoo.inference.processes import ALONE, Processes
from queryzoo.zoo.checks import check_choice, check_count
from queryzoo.zoo.errors import QueryzooError

AXIS = "users"


@jax.tree_util.register_static
@dataclass(frozen=True)
class Devices:
    """With several devices, every array of an engine has a leading axis with one entry for each."""

    devices: tuple[Any, ...]
    counted: bool = field(default=True, compare=False)  # Whether the user said how many. If not, a fit may use fewer.

    @classmethod
    def choose(cls, kind: str | None = None, count: int | None = None, processes: Processes = ALONE) -> Self:
        """`count` devices in each of the processes. By default, all of the best kind present."""
        check_choice("The device", kind, (None, "cpu", "gpu", "tpu"))
        try:
            present = cls(
                tuple(jax.local_devices(backend=kind) if processes == ALONE else jax.devices(kind)), counted=False
            )
        except RuntimeError:
            extra = "cuda" if kind == "gpu" else kind
            raise QueryzooError(
                f"JAX finds no {str(kind).upper()} here. Install queryzoo with its [{extra}] extra, or use the CPU."
            ) from None
        if count is None:
            return present
        check_count(f"The number of {present.platform} devices in each process", count, most=len(present.own))
        return present.at_most(count)

    def at_most(self, count: int) -> Self:
        """The first few devices of each process."""
        processes = ([each for each in self.devices if each.process_index == n] for n in range(jax.process_count()))
        return type(self)(tuple(device for devices in processes for device in devices[:count]))

    @property
    def count(self) -> int:
        return len(self.devices)

    @property
    def platform(self) -> str:
        return self.devices[0].platform

    @property
    def own(self) -> list[int]:
        """The shards that this process holds."""
        return [shard for shard, device in enumerate(self.devices) if device.process_index == jax.process_index()]

    @property
    def processes(self) -> Processes:
        return Processes.present() if len(self.own) < self.count else ALONE

    @property
    def _mesh(self) -> Mesh:
        return Mesh(np.array(self.devices), (AXIS,))

    def put(self, trees: Sequence[Any]) -> Any:
        """Place one tree of arrays on each of this process's devices."""
        if self.count == 1:
            return jax.device_put(trees[0], self.devices[0])

        def stacked(*leaves: Any) -> Array:
            parts = [
                jax.device_put(np.asarray(x)[None], self.devices[n]) for x, n in zip(leaves, self.own, strict=True)
            ]
            sharding = NamedSharding(self._mesh, PartitionSpec(AXIS))
            return jax.make_array_from_single_device_arrays((self.count, *np.shape(leaves[0])), sharding, parts)

        return jax.tree.map(stacked, *trees)

    def get(self, tree: Any) -> list[Any]:
        """The tree of each of this process's devices, on the host: the inverse of `put`."""
        if self.count == 1:
            return [jax.device_get(tree)]
        return [jax.tree.map(lambda x, n=n: np.asarray(x.addressable_data(n))[0], tree) for n in range(len(self.own))]

    def sum(self, tree: Any) -> Any:
        """Within a step, the sum over the devices."""
        return tree if self.count == 1 else lax.psum(tree, AXIS)

    def bind(self, step: Callable[..., Any], data: Sequence[Any]) -> jax.tree_util.Partial:
        """`step(key, state)` over all devices, from `step(data, key, state)` on one."""
        return jax.tree_util.Partial(step if self.count == 1 else _Sharded(step, self._mesh), self.put(data))


@dataclass(frozen=True)
class _Sharded:
    """A value, not a closure, so that an equal one compiles nothing."""

    step: Callable[..., Any]
    mesh: Mesh

    def __call__(self, data: Any, key: Array, state: Any) -> Any:
        def on_one(data: Any, key: Array, state: Any) -> Any:
            data, state = jax.tree.map(lambda leaf: leaf[0], (data, state))
            state, info = self.step(data, jax.random.fold_in(key, lax.axis_index(AXIS)), state)
            return jax.tree.map(lambda leaf: leaf[None], state), info

        own, same = PartitionSpec(AXIS), PartitionSpec()
        sharded = jax.shard_map(
            on_one, mesh=self.mesh, in_specs=(own, same, own), out_specs=(own, same), check_vma=False
        )
        return sharded(data, key, state)
