"""The decorator for hot loops."""

import inspect
import logging
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Explains, once, why the first run is slow."""

    explained = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if not self.explained and module.startswith(f"{__package__}."):
            self.explained = True
            logging.getLogger(__name__).info("Compiling for this machine: a minute or so, once")

    def on_end(self, compilation: Any) -> None:
        """Stay silent."""


event.register("numba:compile", _FirstCompilation())


def kernel(function: Function) -> Function:
    """Compile `function` with numba on first use, and cache the machine code on disk.

    Kernels release the GIL, so plain threads run them in parallel.
    """
    return _compile(function)


def leaf_kernel(function: Function) -> Function:
    """Compile a kernel that allocates nothing and is called very often.

    Without numba's runtime it counts no references to its arrays, which can cost more than its
    work. So it must not return an array.
    """
    return _compile(function, _nrt=False)


def inline_kernel(function: Function) -> Function:
    """Compile a small leaf kernel into each of its callers."""
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: Function, **options: bool) -> Function:
    # numba notices a change in a kernel's own file, but not in the files of the kernels that it
    # calls. It names cache files after the function, so their checksum goes into the name.
    sources = sorted(_imported_sources(inspect.getmodule(function), set()))
    function.__qualname__ += f"_{zlib.crc32(b''.join(map(_read, sources))):08x}"
    compiler = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        return cast(Function, compiler(cache=True))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(Function, compiler())


def _imported_sources(module: ModuleType | None, found: set[str]) -> set[str]:
    """Collect the files of `module` and of our modules that it takes kernels or tuples from."""
    if module is None or not module.__name__.startswith(f"{__package__}."):
        return found
    if module.__file__ is not None and module.__file__ not in found:
        found.add(module.__file__)
        for value in list(vars(module).values()):
            if numba.extending.is_jitted(value):
                _imported_sources(inspect.getmodule(value.py_func), found)
            elif inspect.isclass(value) and issubclass(value, tuple):
                _imported_sources(inspect.getmodule(value), found)
    return found


@cache
def _read(source: str) -> bytes:
    return Path(source).read_bytes()
