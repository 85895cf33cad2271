"""`log` and `exp` for the inner loop, good to a few parts in a million.

XLA's own spend most of their time on zeros, infinities and denormals, which cannot occur here. These split a float32
into exponent and mantissa, and fit a polynomial to the mantissa's part.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.polynomial import Chebyshev, Polynomial

MANTISSA = 23
LOWEST = np.float32(0.5**0.5)  # Mantissas lie between this and twice this.
ROUNDER = np.float32(1.5 * 2**MANTISSA)

_LOG = Chebyshev.interpolate(lambda x: np.log1p(x) / x, 6, (LOWEST - 1, 2 * LOWEST - 1)).convert(kind=Polynomial).coef
_EXP2 = Chebyshev.interpolate(np.exp2, 4, (-0.5, 0.5)).convert(kind=Polynomial).coef


def log(x: Array) -> Array:
    """For finite, positive, normal numbers."""
    bits = lax.bitcast_convert_type(x, jnp.int32)
    exponent = (bits - LOWEST.view(np.int32)) >> MANTISSA
    rest = lax.bitcast_convert_type(bits - (exponent << MANTISSA), jnp.float32) - 1
    return exponent.astype(jnp.float32) * np.float32(np.log(2)) + rest * _polynomial(_LOG, rest)


def exp(x: Array) -> Array:
    """For x <= 0. Below -88 the result is zero."""
    power = jnp.where(x < -88, -127, x * np.float32(1 / np.log(2)))
    # Adding 1.5 × 2^23 rounds to a whole number, which is then in the low bits.
    whole = lax.bitcast_convert_type(power + ROUNDER, jnp.int32) - ROUNDER.view(np.int32)
    scale = lax.bitcast_convert_type((whole + 127) << MANTISSA, jnp.float32)
    return scale * _polynomial(_EXP2, power - whole.astype(jnp.float32))


def _polynomial(coefficients: np.ndarray, x: Array) -> Array:
    total = x * np.float32(coefficients[-1])
    for coefficient in coefficients[-2:0:-1]:
        total = (total + np.float32(coefficient)) * x
    return total + np.float32(coefficients[0])
