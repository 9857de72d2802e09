from collections.abc import Callable
from typing import Protocol, SupportsIndex, TypeAlias, TypeVar, final, overload

from typing_extensions import CapsuleType

__all__ = [
    "Array",
    "argmax",
    "argmin",
    "copy",
    "from_dlpack",
    "max",
    "mean",
    "min",
    "prod",
    "sum",
    "var",
]

class _SupportsDLPack(Protocol):
    # Producers differ in the keywords that they take.
    @property
    def __dlpack__(self) -> Callable[..., object]: ...

_Input: TypeAlias = _SupportsDLPack | CapsuleType
_Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
_Out = TypeVar("_Out", bound=_Input)

@final
class Array:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...
    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> CapsuleType: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

def from_dlpack(x: _Input, /) -> Array: ...
@overload
def copy(x: _Input, /, out: None = None) -> Array: ...
@overload
def copy(x: _Input, /, out: _Out) -> _Out: ...
def min(x: _Input, /, axis: _Axis = None, *, keepdims: bool = False) -> Array: ...
def max(x: _Input, /, axis: _Axis = None, *, keepdims: bool = False) -> Array: ...
def sum(x: _Input, /, axis: _Axis = None, *, keepdims: bool = False) -> Array: ...
def prod(x: _Input, /, axis: _Axis = None, *, keepdims: bool = False) -> Array: ...
def mean(x: _Input, /, axis: _Axis = None, *, keepdims: bool = False) -> Array: ...
def var(x: _Input, /, axis: _Axis = None, *, keepdims: bool = False) -> Array: ...
def argmin(x: _Input, /, axis: _Axis = None, *, keepdims: bool = False) -> Array: ...
def argmax(x: _Input, /, axis: _Axis = None, *, keepdims: bool = False) -> Array: ...
