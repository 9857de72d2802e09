//! Writes the layout of our structs and the values of our constants into its own assembly, each as
//! a C expression and the number that it must equal. So nothing has to run on the target.
#![no_std]
#![allow(dead_code, reason = "the methods are not needed")]

#[path = "../../src/dlpack/ffi.rs"]
mod ffi;

use core::mem::offset_of;

use ffi::*;

macro_rules! fact {
    ($value:expr, $($c:expr),+) => {
        core::arch::global_asm!(concat!(".ascii \"FACT(", $($c,)+ ", {})\""), const $value);
    };
}

const fn size_of_field<S, F>(_: fn(&S) -> &F) -> usize {
    size_of::<F>()
}

macro_rules! structs {
    ($($name:ident { $($field:ident),* })*) => {$(
        // This pattern does not compile if a field is left out.
        const _: fn($name) = |$name { $($field: _),* }| ();
        fact!(size_of::<$name>(), "sizeof(", stringify!($name), ")");
        fact!(align_of::<$name>(), "_Alignof(", stringify!($name), ")");
        $(
            fact!(offset_of!($name, $field), "offsetof(", stringify!($name, $field), ")");
            fact!(size_of_field(|s: &$name| &s.$field), "FIELD_SIZE(", stringify!($name, $field), ")");
        )*
    )*};
}

structs! {
    DLPackVersion { major, minor }
    DLDevice { device_type, device_id }
    DLDataType { code, bits, lanes }
    DLTensor { data, device, ndim, dtype, shape, strides, byte_offset }
    DLManagedTensor { dl_tensor, manager_ctx, deleter }
    DLManagedTensorVersioned { version, manager_ctx, deleter, flags, dl_tensor }
}

fact!(DLPackVersion::CURRENT.major, "DLPACK_MAJOR_VERSION");

fact!(READ_ONLY, "DLPACK_FLAG_BITMASK_READ_ONLY");
fact!(IS_COPIED, "DLPACK_FLAG_BITMASK_IS_COPIED");
fact!(IS_SUBBYTE_TYPE_PADDED, "DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED");

fact!(DLDevice::CPU, "kDLCPU");
fact!(DLDevice::CUDA, "kDLCUDA");
fact!(DLDevice::CUDA_HOST, "kDLCUDAHost");
fact!(DLDevice::ROCM, "kDLROCM");
fact!(DLDevice::ROCM_HOST, "kDLROCMHost");
fact!(DLDevice::CUDA_MANAGED, "kDLCUDAManaged");

fact!(DLDataType::INT, "kDLInt");
fact!(DLDataType::UINT, "kDLUInt");
fact!(DLDataType::FLOAT, "kDLFloat");
fact!(DLDataType::BFLOAT, "kDLBfloat");
fact!(DLDataType::COMPLEX, "kDLComplex");
fact!(DLDataType::BOOL, "kDLBool");
fact!(DLDataType::FLOAT6_E2M3, "kDLFloat6_e2m3fn");
fact!(DLDataType::FLOAT6_E3M2, "kDLFloat6_e3m2fn");
fact!(DLDataType::FLOAT4_E2M1, "kDLFloat4_e2m1fn");
