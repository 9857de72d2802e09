# The last overload of each function is for what the others do not take.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import (
    Any,
    ClassVar,
    Literal,
    Protocol,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    final,
    overload,
    type_check_only,
)

import numpy as np
from numpy.typing import DTypeLike, NDArray
from typing_extensions import Buffer, CapsuleType

__all__ = [
    "Array",
    "all",
    "any",
    "argmax",
    "argmin",
    "concatenate",
    "copy",
    "cumsum",
    "from_dlpack",
    "logsumexp",
    "max",
    "mean",
    "min",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
    "pad",
    "prod",
    "resize",
    "softmax",
    "stack",
    "std",
    "sum",
    "take",
    "to_tensor",
    "topk",
    "var",
]

__version__: str

class _SupportsDLPack(Protocol):
    # Producers differ in the keywords that they take.
    @property
    def __dlpack__(self) -> Callable[..., object]: ...

_Tensor = TypeVar("_Tensor")
_Tensor_co = TypeVar("_Tensor_co", covariant=True)

# The two libraries are known by their methods, since a missing one's class would match anything.
class _NumPy(_SupportsDLPack, Protocol):
    @property
    def __array_finalize__(self) -> Callable[..., object]: ...

class _PyTorch(_SupportsDLPack, Protocol[_Tensor_co]):
    def resolve_neg(self) -> _Tensor_co: ...

class _ArrayInterface(Protocol):
    @property
    def __array_interface__(self) -> object: ...

class _PyTorchType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...

_Input: TypeAlias = _SupportsDLPack | CapsuleType
_Out = TypeVar("_Out", bound=_Input)
_Axes: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
_DType: TypeAlias = str | type | np.dtype[Any]
_Indices: TypeAlias = _Input | SupportsIndex | Iterable[SupportsIndex]
_Widths: TypeAlias = (
    SupportsIndex | Sequence[SupportsIndex] | Sequence[Sequence[SupportsIndex]] | _SupportsDLPack
)
_Mode: TypeAlias = Literal["constant", "edge", "reflect", "wrap"]

# These give a NumPy array.
_Picture: TypeAlias = _NumPy | _ArrayInterface | Buffer
_Image: TypeAlias = _Picture | _Input
_Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Moments: TypeAlias = SupportsFloat | Sequence[SupportsFloat] | _SupportsDLPack
_Filter: TypeAlias = Literal["nearest", "box", "bilinear", "bicubic", "lanczos"]
_Format: TypeAlias = Literal[
    "rgb",
    "bgr",
    "rgba",
    "bgra",
    "grey",
    "nv12",
    "nv21",
    "i420",
    "yuyv",
    "uyvy",
    "rgb565_le",
    "rgb565_be",
]
_Colour: TypeAlias = Literal["bt601_limited", "bt601_full", "bt709_limited", "bt709_full"]

@final
class Array:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...
    def item(self) -> Any: ...
    def tolist(self) -> Any: ...
    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> CapsuleType: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]: ...
    def __reduce__(self) -> tuple[Callable[..., Array], tuple[Any, ...]]: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __index__(self) -> int: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __ne__(self, other: object, /) -> bool: ...
    def __lt__(self, other: object, /) -> bool: ...
    def __le__(self, other: object, /) -> bool: ...
    def __gt__(self, other: object, /) -> bool: ...
    def __ge__(self, other: object, /) -> bool: ...
    __hash__: ClassVar[None]  # type: ignore[assignment]
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def __format__(self, spec: str, /) -> str: ...

def _unpickle(version: int, /, *fields: object) -> Array: ...
def from_dlpack(x: _Input, /) -> Array: ...

# A type of PyTorch's gives a tensor, and bfloat16 by name perhaps an Array.
@overload
def copy(
    x: _Input, /, out: None = None, *, dtype: _PyTorchType | Literal["bfloat16"], threads: int = 1
) -> Any: ...
@overload
def copy(
    x: _NumPy, /, out: None = None, *, dtype: _DType | None = None, threads: int = 1
) -> NDArray[Any]: ...
@overload
def copy(
    x: _PyTorch[_Tensor], /, out: None = None, *, dtype: _DType | None = None, threads: int = 1
) -> _Tensor: ...
@overload
def copy(
    x: _Input, /, out: None = None, *, dtype: _DType | None = None, threads: int = 1
) -> Array: ...
@overload
def copy(
    x: _Input, /, out: _Out, *, dtype: _DType | _PyTorchType | None = None, threads: int = 1
) -> _Out: ...
@overload
def resize(
    x: _Picture,
    /,
    size: _Size,
    *,
    filter: _Filter = "bilinear",
    antialias: bool = True,
    out: None = None,
    threads: int = 1,
) -> NDArray[Any]: ...
@overload
def resize(
    x: _PyTorch[_Tensor],
    /,
    size: _Size,
    *,
    filter: _Filter = "bilinear",
    antialias: bool = True,
    out: None = None,
    threads: int = 1,
) -> _Tensor: ...
@overload
def resize(
    x: _Input,
    /,
    size: _Size,
    *,
    filter: _Filter = "bilinear",
    antialias: bool = True,
    out: None = None,
    threads: int = 1,
) -> Array: ...
@overload
def resize(
    x: _Image,
    /,
    size: _Size,
    *,
    filter: _Filter = "bilinear",
    antialias: bool = True,
    out: _Out,
    threads: int = 1,
) -> _Out: ...
@overload
def to_tensor(
    image: _Image | Sequence[_Image],
    /,
    *,
    resize: _Size | None = None,
    crop: _Size | None = None,
    letterbox: _Size | None = None,
    filter: _Filter = "bilinear",
    antialias: bool = True,
    format: _Format | None = None,
    colour: _Colour | None = None,
    frame_size: Sequence[SupportsIndex] | None = None,
    pitch: SupportsIndex | None = None,
    mean: _Moments | None = None,
    std: _Moments | None = None,
    dtype: _PyTorchType | Literal["bfloat16"],
    layout: Literal["CHW", "HWC"] = "CHW",
    out: None = None,
    threads: int = 1,
) -> Any: ...
@overload
def to_tensor(
    image: _Picture | Sequence[_Picture],
    /,
    *,
    resize: _Size | None = None,
    crop: _Size | None = None,
    letterbox: _Size | None = None,
    filter: _Filter = "bilinear",
    antialias: bool = True,
    format: _Format | None = None,
    colour: _Colour | None = None,
    frame_size: Sequence[SupportsIndex] | None = None,
    pitch: SupportsIndex | None = None,
    mean: _Moments | None = None,
    std: _Moments | None = None,
    dtype: _DType = "float32",
    layout: Literal["CHW", "HWC"] = "CHW",
    out: None = None,
    threads: int = 1,
) -> NDArray[Any]: ...
@overload
def to_tensor(
    image: _PyTorch[_Tensor] | Sequence[_PyTorch[_Tensor]],
    /,
    *,
    resize: _Size | None = None,
    crop: _Size | None = None,
    letterbox: _Size | None = None,
    filter: _Filter = "bilinear",
    antialias: bool = True,
    format: _Format | None = None,
    colour: _Colour | None = None,
    frame_size: Sequence[SupportsIndex] | None = None,
    pitch: SupportsIndex | None = None,
    mean: _Moments | None = None,
    std: _Moments | None = None,
    dtype: _DType = "float32",
    layout: Literal["CHW", "HWC"] = "CHW",
    out: None = None,
    threads: int = 1,
) -> _Tensor: ...
@overload
def to_tensor(
    image: _Input | Sequence[_Input],
    /,
    *,
    resize: _Size | None = None,
    crop: _Size | None = None,
    letterbox: _Size | None = None,
    filter: _Filter = "bilinear",
    antialias: bool = True,
    format: _Format | None = None,
    colour: _Colour | None = None,
    frame_size: Sequence[SupportsIndex] | None = None,
    pitch: SupportsIndex | None = None,
    mean: _Moments | None = None,
    std: _Moments | None = None,
    dtype: _DType = "float32",
    layout: Literal["CHW", "HWC"] = "CHW",
    out: None = None,
    threads: int = 1,
) -> Array: ...
@overload
def to_tensor(
    image: _Image | Sequence[_Image],
    /,
    *,
    resize: _Size | None = None,
    crop: _Size | None = None,
    letterbox: _Size | None = None,
    filter: _Filter = "bilinear",
    antialias: bool = True,
    format: _Format | None = None,
    colour: _Colour | None = None,
    frame_size: Sequence[SupportsIndex] | None = None,
    pitch: SupportsIndex | None = None,
    mean: _Moments | None = None,
    std: _Moments | None = None,
    dtype: _DType | _PyTorchType = "float32",
    layout: Literal["CHW", "HWC"] = "CHW",
    out: _Out,
    threads: int = 1,
) -> _Out: ...
@overload
def take(
    x: _NumPy,
    /,
    indices: _Indices,
    axis: SupportsIndex | None = None,
    *,
    out: None = None,
    threads: int = 1,
) -> NDArray[Any]: ...
@overload
def take(
    x: _PyTorch[_Tensor],
    /,
    indices: _Indices,
    axis: SupportsIndex | None = None,
    *,
    out: None = None,
    threads: int = 1,
) -> _Tensor: ...
@overload
def take(
    x: _Input,
    /,
    indices: _Indices,
    axis: SupportsIndex | None = None,
    *,
    out: None = None,
    threads: int = 1,
) -> Array: ...
@overload
def take(
    x: _Input,
    /,
    indices: _Indices,
    axis: SupportsIndex | None = None,
    *,
    out: _Out,
    threads: int = 1,
) -> _Out: ...
@overload
def topk(
    x: _NumPy,
    /,
    k: SupportsIndex,
    axis: SupportsIndex = -1,
    largest: bool = True,
    *,
    threads: int = 1,
) -> tuple[NDArray[Any], NDArray[Any]]: ...
@overload
def topk(
    x: _PyTorch[_Tensor],
    /,
    k: SupportsIndex,
    axis: SupportsIndex = -1,
    largest: bool = True,
    *,
    threads: int = 1,
) -> tuple[_Tensor, _Tensor]: ...
@overload
def topk(
    x: _Input,
    /,
    k: SupportsIndex,
    axis: SupportsIndex = -1,
    largest: bool = True,
    *,
    threads: int = 1,
) -> tuple[Array, Array]: ...
@overload
def cumsum(
    x: _NumPy, /, axis: SupportsIndex | None = None, *, out: None = None, threads: int = 1
) -> NDArray[Any]: ...
@overload
def cumsum(
    x: _PyTorch[_Tensor],
    /,
    axis: SupportsIndex | None = None,
    *,
    out: None = None,
    threads: int = 1,
) -> _Tensor: ...
@overload
def cumsum(
    x: _Input, /, axis: SupportsIndex | None = None, *, out: None = None, threads: int = 1
) -> Array: ...
@overload
def cumsum(
    x: _Input, /, axis: SupportsIndex | None = None, *, out: _Out, threads: int = 1
) -> _Out: ...
@overload
def softmax(
    x: _NumPy, /, axis: SupportsIndex = -1, *, out: None = None, threads: int = 1
) -> NDArray[Any]: ...
@overload
def softmax(
    x: _PyTorch[_Tensor], /, axis: SupportsIndex = -1, *, out: None = None, threads: int = 1
) -> _Tensor: ...
@overload
def softmax(
    x: _Input, /, axis: SupportsIndex = -1, *, out: None = None, threads: int = 1
) -> Array: ...
@overload
def softmax(x: _Input, /, axis: SupportsIndex = -1, *, out: _Out, threads: int = 1) -> _Out: ...
@overload
def stack(
    arrays: Sequence[_NumPy], /, axis: SupportsIndex = 0, *, out: None = None, threads: int = 1
) -> NDArray[Any]: ...
@overload
def stack(
    arrays: Sequence[_PyTorch[_Tensor]],
    /,
    axis: SupportsIndex = 0,
    *,
    out: None = None,
    threads: int = 1,
) -> _Tensor: ...
@overload
def stack(
    arrays: Sequence[_Input], /, axis: SupportsIndex = 0, *, out: None = None, threads: int = 1
) -> Array: ...
@overload
def stack(
    arrays: Sequence[_Input], /, axis: SupportsIndex = 0, *, out: _Out, threads: int = 1
) -> _Out: ...
@overload
def concatenate(
    arrays: Sequence[_NumPy],
    /,
    axis: SupportsIndex | None = 0,
    *,
    out: None = None,
    threads: int = 1,
) -> NDArray[Any]: ...
@overload
def concatenate(
    arrays: Sequence[_PyTorch[_Tensor]],
    /,
    axis: SupportsIndex | None = 0,
    *,
    out: None = None,
    threads: int = 1,
) -> _Tensor: ...
@overload
def concatenate(
    arrays: Sequence[_Input],
    /,
    axis: SupportsIndex | None = 0,
    *,
    out: None = None,
    threads: int = 1,
) -> Array: ...
@overload
def concatenate(
    arrays: Sequence[_Input], /, axis: SupportsIndex | None = 0, *, out: _Out, threads: int = 1
) -> _Out: ...
@overload
def pad(
    x: _NumPy,
    /,
    pad_width: _Widths,
    mode: _Mode = "constant",
    *,
    constant_values: SupportsFloat = 0,
    out: None = None,
    threads: int = 1,
) -> NDArray[Any]: ...
@overload
def pad(
    x: _PyTorch[_Tensor],
    /,
    pad_width: _Widths,
    mode: _Mode = "constant",
    *,
    constant_values: SupportsFloat = 0,
    out: None = None,
    threads: int = 1,
) -> _Tensor: ...
@overload
def pad(
    x: _Input,
    /,
    pad_width: _Widths,
    mode: _Mode = "constant",
    *,
    constant_values: SupportsFloat = 0,
    out: None = None,
    threads: int = 1,
) -> Array: ...
@overload
def pad(
    x: _Input,
    /,
    pad_width: _Widths,
    mode: _Mode = "constant",
    *,
    constant_values: SupportsFloat = 0,
    out: _Out,
    threads: int = 1,
) -> _Out: ...

@type_check_only
class _Reduction(Protocol):
    @overload
    def __call__(
        self,
        x: _NumPy,
        /,
        axis: _Axes = None,
        *,
        keepdims: bool = False,
        out: None = None,
        threads: int = 1,
    ) -> NDArray[Any]: ...
    @overload
    def __call__(
        self,
        x: _PyTorch[_Tensor],
        /,
        axis: _Axes = None,
        *,
        keepdims: bool = False,
        out: None = None,
        threads: int = 1,
    ) -> _Tensor: ...
    @overload
    def __call__(
        self,
        x: _Input,
        /,
        axis: _Axes = None,
        *,
        keepdims: bool = False,
        out: None = None,
        threads: int = 1,
    ) -> Array: ...
    @overload
    def __call__(
        self,
        x: _Input,
        /,
        axis: _Axes = None,
        *,
        keepdims: bool = False,
        out: _Out,
        threads: int = 1,
    ) -> _Out: ...

@type_check_only
class _Spread(Protocol):
    @overload
    def __call__(
        self,
        x: _NumPy,
        /,
        axis: _Axes = None,
        *,
        ddof: SupportsIndex = 0,
        keepdims: bool = False,
        out: None = None,
        threads: int = 1,
    ) -> NDArray[Any]: ...
    @overload
    def __call__(
        self,
        x: _PyTorch[_Tensor],
        /,
        axis: _Axes = None,
        *,
        ddof: SupportsIndex = 0,
        keepdims: bool = False,
        out: None = None,
        threads: int = 1,
    ) -> _Tensor: ...
    @overload
    def __call__(
        self,
        x: _Input,
        /,
        axis: _Axes = None,
        *,
        ddof: SupportsIndex = 0,
        keepdims: bool = False,
        out: None = None,
        threads: int = 1,
    ) -> Array: ...
    @overload
    def __call__(
        self,
        x: _Input,
        /,
        axis: _Axes = None,
        *,
        ddof: SupportsIndex = 0,
        keepdims: bool = False,
        out: _Out,
        threads: int = 1,
    ) -> _Out: ...

min: _Reduction
max: _Reduction
sum: _Reduction
prod: _Reduction
mean: _Reduction
argmin: _Reduction
argmax: _Reduction
any: _Reduction
all: _Reduction
logsumexp: _Reduction
nanmin: _Reduction
nanmax: _Reduction
nansum: _Reduction
nanprod: _Reduction
nanmean: _Reduction
nanargmin: _Reduction
nanargmax: _Reduction
var: _Spread
std: _Spread
nanvar: _Spread
nanstd: _Spread
