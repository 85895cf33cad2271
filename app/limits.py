"""Refusing an input that is too large, early and with advice."""

from dataclasses import dataclass, field
from typing import TextIO

import pyarrow as pa

from queryzoo.inference.memory import free_host_memory
from queryzoo.zoo.errors import QueryzooError

MOST_ROWS = 500_000_000  # Rows and terms are numbered with 32 bits, and a row has a few terms.
LONGEST_LINE = 16_000_000  # Characters.
ADVICE = "Use a shorter period or a sample of the users, leave out unused columns, or take a machine with more memory."


def read_line(file: TextIO) -> str:
    if len(line := file.readline(LONGEST_LINE + 1)) > LONGEST_LINE:
        raise QueryzooError(f"a line has more than {LONGEST_LINE:,} characters. Remove it, or check the line ends.")
    return line


def check_room(needed: float, free: int, advice: str = ADVICE) -> None:
    if needed > free:
        raise QueryzooError(
            f"it needs at least {needed / 1e9:.2f} GB of memory, and {free / 1e9:.2f} GB is free. {advice}"
        )


@dataclass
class Budget:
    """What the files of one input take up, against the memory that was free before the first."""

    per_row: int = 0  # Bytes that later steps add to each row, at the least.
    free: int = field(default_factory=lambda: free_host_memory())
    rows: int = 0
    size: int = 0
    _earlier: tuple[int, int] = (0, 0)

    def start_file(self) -> None:
        self._earlier = self.rows, self.size

    def spend(self, batch: pa.Table, done: float) -> None:
        """Count a batch, after which the fraction `done` of its file has been read."""
        self.rows += len(batch)
        self.size += batch.nbytes + self.per_row * len(batch)
        rows, size = self._earlier
        # The very start of a file may be unlike the rest, so the whole is judged only from a fair part.
        is_fair = self.size - size > self.free / 10 or self.rows - rows > MOST_ROWS / 10
        scale = 1 / done if is_fair else 1
        if (rows := int(rows + scale * (self.rows - rows))) > MOST_ROWS:
            raise QueryzooError(
                f"it has about {rows:,} rows, and one process takes {MOST_ROWS:,}. Use a sample of the users."
            )
        check_room(size + scale * (self.size - size), self.free)
