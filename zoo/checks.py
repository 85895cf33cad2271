"""Checks that declarations and engines make when they are constructed."""

import math
from numbers import Integral, Real

from queryzoo.zoo.errors import QueryzooError


def check_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise QueryzooError(f"{name} must be a positive number, not {value!r}.")


def check_count(name: str, value: object, *, least: int = 1, most: int = 2**31 - 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise QueryzooError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")


def check_seed(seed: object) -> None:
    check_count("The seed", seed, least=0, most=2**32 - 1)


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise QueryzooError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def check_column(value: object) -> None:
    if not isinstance(value, str) or not value.strip():
        raise QueryzooError(f"A column is named by text, such as 'term', not by {value!r}.")
