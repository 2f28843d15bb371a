"""Compilation of hot loops with numba."""

import functools
from collections.abc import Callable
from typing import Any

import numba

inline = numba.njit(inline="always")


def kernel(signature: str, **options: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Compile a function on its first call, for one signature, and keep the result on disk.

    With a single signature, processes that fill numba's cache at the same moment all write the
    same entry; with several, they can mix up each other's entries.
    """

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.cache
        def build() -> Callable[..., None]:
            compiler = numba.njit(
                f"void({signature})", cache=True, nogil=True, error_model="numpy", **options
            )
            return compiler(function)

        @functools.wraps(function)
        def call(*arguments: Any) -> None:
            build()(*arguments)

        return call

    return decorate
