"""How the kernels are compiled.

They allocate nothing, so numba's reference counting is off: it would otherwise cost more than the
search, as every call passes tuples of arrays.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, typeof

F = TypeVar("F", bound=Callable[..., Any])
_SETTINGS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """A function that only other kernels call."""
    settings: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, **_SETTINGS}
    return cast(F, njit(**settings)(function))


def subroutine(function: F) -> F:
    """A kernel with several callers, which is too large to copy into each."""
    settings: dict[str, Any] = {"no_cpython_wrapper": True, **_SETTINGS}
    return cast(F, njit(**settings)(function))


def stage(function: F) -> F:
    """A large kernel with one caller in an entry point. Merging it in spares compiling it twice."""
    return cast(F, njit(inline="always", **_SETTINGS)(function))


def entry_point(function: F) -> F:
    """A kernel that Python calls. It releases the GIL and is cached on disk."""
    # numba watches only the function's own file, so the cache's name covers the others.
    sources = b"".join(_sources(function.__module__, {}).values())
    function.__qualname__ += "_" + hashlib.sha256(sources).hexdigest()[:12]
    return cast(F, njit(cache=True, nogil=True, **_SETTINGS)(function))


def compile_for(function: Any, *arguments: Any) -> None:
    """Load or compile an entry point for such arguments, without calling it."""
    function.compile(tuple(map(typeof, arguments)))


def _sources(name: str, found: dict[str, bytes]) -> dict[str, bytes]:
    """A module's text and constants, and those of the package's modules that it draws on."""
    if name.startswith(f"{__package__}.") and name not in found:
        module = sys.modules[name]
        members = vars(module).values()
        numbers = [member for member in members if isinstance(member, int | float)]
        found[name] = Path(inspect.getfile(module)).read_bytes() + repr(numbers).encode()
        for member in members:
            owner = "__name__" if inspect.ismodule(member) else "__module__"
            _sources(getattr(member, owner, ""), found)
    return found
