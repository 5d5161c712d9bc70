"""How the solvers' kernels are compiled."""

import sys
from typing import Any

try:
    import numba
except ModuleNotFoundError as error:
    _REMEDY = "this solver needs numba; install the `solvers` extra: pip install 'tuner[solvers]'"
    if sys.argv[0] == "-m":  # A solver run alone, which has nobody to catch the error.
        sys.exit(_REMEDY)
    raise ModuleNotFoundError(_REMEDY, name="numba") from error

allocating_kernel = numba.njit(cache=True, error_model="numpy")

# Counting references to the arrays in a tuple costs more than most kernels' own work. Kernels
# that create no array need no counts, so they are compiled without numba's runtime.
_WITHOUT_RUNTIME: dict[str, Any] = {"_nrt": False}
kernel = numba.njit(cache=True, error_model="numpy", **_WITHOUT_RUNTIME)

# The C library's clock(). Unlike a ctypes function, it can be called from cached kernels.
cpu_clock_us = numba.types.ExternalFunction("clock", numba.types.long_())
