"""Keeps a released import path working after its function has moved."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def forwarding(module: str, *names: str) -> Callable[[str], Any]:
    """A `__getattr__` for `module` that finds `names` among the package's exports."""

    def attribute(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module("recourse_assets"), name)

    return attribute
