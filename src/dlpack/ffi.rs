//! The structs of `dlpack.h`. Its enums are plain integers here: a producer may send any value, and
//! some bare-metal compilers make an enum shorter than an `int`.

use core::ffi::c_void;

/// The flag that forbids writing to the elements. PyTorch, among others, ignores it.
pub const READ_ONLY: u64 = 1;

/// The flag that says that the elements are a copy, which the consumer alone owns.
pub const IS_COPIED: u64 = 2;

/// The flag that says that numbers of less than a byte are padded, and not packed. Such a tensor
/// can be inspected and passed on, but not viewed.
pub const IS_SUBBYTE_TYPE_PADDED: u64 = 4;

/// A version of the standard. Structs keep their layout within a major version.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct DLPackVersion {
    /// Changes with the layout of [`DLManagedTensorVersioned`].
    pub major: u32,
    /// Changes with new codes and rules.
    pub minor: u32,
}

impl DLPackVersion {
    /// The version that exports carry. Imports may have any minor version.
    pub const CURRENT: Self = Self { major: 1, minor: 3 };
}

/// Where a tensor's elements are.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct DLDevice {
    /// The kind of device, such as [`CUDA`](Self::CUDA). Kinds with no name here are valid too.
    pub device_type: i32,
    /// Which device of that kind. It is 0 for ordinary, pinned and managed memory.
    pub device_id: i32,
}

impl DLDevice {
    /// The `device_type` of ordinary memory.
    pub const CPU: i32 = 1;
    /// The `device_type` of an NVIDIA GPU's memory.
    pub const CUDA: i32 = 2;
    /// The `device_type` of host memory that CUDA has pinned.
    pub const CUDA_HOST: i32 = 3;
    /// The `device_type` of an AMD GPU's memory.
    pub const ROCM: i32 = 10;
    /// The `device_type` of host memory that ROCm has pinned.
    pub const ROCM_HOST: i32 = 11;
    /// The `device_type` of CUDA's unified memory.
    pub const CUDA_MANAGED: i32 = 13;

    /// Ordinary memory.
    pub const HOST: Self = Self::new(Self::CPU, 0);

    /// Device `device_id` of the kind `device_type`.
    #[inline]
    pub const fn new(device_type: i32, device_id: i32) -> Self {
        Self { device_type, device_id }
    }

    /// Whether the CPU can reach the memory: it is ordinary, pinned or unified.
    #[inline]
    pub const fn is_host_accessible(self) -> bool {
        matches!(
            self.device_type,
            Self::CPU | Self::CUDA_HOST | Self::ROCM_HOST | Self::CUDA_MANAGED
        )
    }

    /// Whether `data` is known to be an address. Elsewhere it may be a handle, as in OpenCL.
    #[inline]
    pub(crate) const fn has_addresses(self) -> bool {
        self.is_host_accessible() || matches!(self.device_type, Self::CUDA | Self::ROCM)
    }
}

/// The type of a tensor's elements, in native byte order.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct DLDataType {
    /// The kind of number, such as [`FLOAT`](Self::FLOAT). Kinds with no name here are valid too.
    pub code: u8,
    /// The width of one lane.
    pub bits: u8,
    /// The numbers in one element: 1, except in a vector type.
    pub lanes: u16,
}

impl DLDataType {
    /// The `code` of signed integers.
    pub const INT: u8 = 0;
    /// The `code` of unsigned integers.
    pub const UINT: u8 = 1;
    /// The `code` of IEEE floats.
    pub const FLOAT: u8 = 2;
    /// The `code` of bfloat16.
    pub const BFLOAT: u8 = 4;
    /// The `code` of complex numbers, whose `bits` cover both parts.
    pub const COMPLEX: u8 = 5;
    /// The `code` of booleans, which have 8 bits.
    pub const BOOL: u8 = 6;

    pub(crate) const FLOAT6_E2M3: u8 = 15;
    pub(crate) const FLOAT6_E3M2: u8 = 16;
    pub(crate) const FLOAT4_E2M1: u8 = 17;

    /// A type of one lane.
    #[inline]
    pub const fn new(code: u8, bits: u8) -> Self {
        Self { code, bits, lanes: 1 }
    }

    /// The bytes in an element, if that is a whole number.
    #[inline]
    pub const fn size(self) -> Option<usize> {
        if self.width().is_multiple_of(8) { Some(self.width() / 8) } else { None }
    }

    /// The bits in an element.
    #[inline]
    pub(crate) const fn width(self) -> usize {
        (self.bits as usize).wrapping_mul(self.lanes as usize)
    }
}

/// A tensor that owns nothing. [`Descriptor`](super::Descriptor) is one that has been validated.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DLTensor {
    /// An address, or on some devices a handle. It may be null if there are no elements.
    pub data: *mut c_void,
    /// Where the elements are.
    pub device: DLDevice,
    /// The number of axes.
    pub ndim: i32,
    /// The type of the elements.
    pub dtype: DLDataType,
    /// The length of each axis. It may be null at rank 0.
    pub shape: *mut i64,
    /// The stride of each axis, in elements. Null means row-major, and since version 1.2 is only
    /// to be sent at rank 0.
    pub strides: *mut i64,
    /// How far element `[0, 0, …]` lies past `data`.
    pub byte_offset: u64,
}

/// A tensor and its deleter, in the ABI from before version 1.0.
#[repr(C)]
#[derive(Debug)]
pub struct DLManagedTensor {
    /// The tensor.
    pub dl_tensor: DLTensor,
    /// The producer's own.
    pub manager_ctx: *mut c_void,
    /// Releases the tensor and frees this struct.
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

/// A tensor, its flags and its deleter, in the ABI of version 1.
#[repr(C)]
#[derive(Debug)]
pub struct DLManagedTensorVersioned {
    /// Under another major version, `dl_tensor` may be laid out differently.
    pub version: DLPackVersion,
    /// The producer's own.
    pub manager_ctx: *mut c_void,
    /// Releases the tensor and frees this struct.
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
    /// Any of [`READ_ONLY`], [`IS_COPIED`] and [`IS_SUBBYTE_TYPE_PADDED`].
    pub flags: u64,
    /// The tensor.
    pub dl_tensor: DLTensor,
}
