"""Viper's words in plain Python, so that one source serves the viper and python back ends.

Packaging gives each module that uses `@viper` a twin, NAME_viper, which is compiled to machine
code. In the twin MicroPython's compiler handles these names itself.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias, TypeVar

    _T = TypeVar("_T")
    ptr8: TypeAlias = Any
    ptr16: TypeAlias = Any
    ptr32: TypeAlias = Any


def viper(value: "_T") -> "_T":
    return value


const = viper
if not TYPE_CHECKING:
    ptr8 = ptr16 = ptr32 = viper
uint = int
