"""How the kernels are compiled.

They allocate nothing, so numba's reference counting is off: it would otherwise cost more than the
search, as every call passes tuples of arrays.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])
_SETTINGS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SHARED = [Path(__file__).parent / "formulas" / name for name in ("operations.py", "intervals.py")]
"""What kernels in other folders compile into themselves."""


def kernel(function: F) -> F:
    """A function that only other kernels call."""
    settings: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, **_SETTINGS}
    return cast(F, njit(**settings)(function))


def subroutine(function: F) -> F:
    """A kernel with several callers, which is too large to copy into each."""
    settings: dict[str, Any] = {"no_cpython_wrapper": True, **_SETTINGS}
    return cast(F, njit(**settings)(function))


def stage(function: F) -> F:
    """A large kernel with one caller. Merging it into that caller spares compiling it twice."""
    return cast(F, njit(inline="always", **_SETTINGS)(function))


def entry_point(function: F) -> F:
    """A kernel that Python calls. It releases the GIL and is cached on disk."""
    # numba watches only the function's own file, so the cache's name covers the others.
    beside = sorted(Path(function.__code__.co_filename).parent.glob("*.py"))
    sources = b"".join(path.read_bytes() for path in [Path(__file__), *_SHARED, *beside])
    function.__qualname__ += "_" + hashlib.sha256(sources).hexdigest()[:12]
    return cast(F, njit(cache=True, nogil=True, **_SETTINGS)(function))
