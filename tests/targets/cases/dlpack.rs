//! DLPack with no allocator, and its 64-bit numbers on targets with narrower pointers.

use core::ptr;

use stridekit::dlpack::{
    Borrowed, DLDevice, DLManagedTensorVersioned, DLPackVersion, DLTensor, READ_ONLY, Scalar,
    Versioned,
};
use stridekit::{Error, View, ViewMut};

use crate::runner::Outcome;
use crate::support::Aligned;

cases![
    a_view_is_lent_with_its_metadata_on_the_stack,
    an_import_is_viewed_and_deleted_once,
    wide_numbers_are_never_cut_down,
    misaligned_elements_are_copied_as_bytes,
];

fn tensor<T>(data: *mut T, shape: &mut [i64; 1], strides: &mut [i64; 1]) -> DLTensor {
    DLTensor {
        data: data.cast(),
        device: DLDevice::HOST,
        ndim: 1,
        dtype: i32::DTYPE,
        shape: shape.as_mut_ptr(),
        strides: strides.as_mut_ptr(),
        byte_offset: 0,
    }
}

fn a_view_is_lent_with_its_metadata_on_the_stack() -> Outcome {
    let (mut data, mut storage) = ([5i16, 6, 7, 8, 9, 10], [0; 6]);
    let view = ViewMut::new(&mut data, [2, 1, 3])?.permute([2, 1, 0])?;
    Borrowed::from_view_mut(view, &mut storage)?.fixed_view_mut::<i16, 3>()?[[2, 0, 0]] = 0;
    assert_eq!((data, storage), ([5, 6, 0, 8, 9, 10], [3, 1, 2, 1, 2, 3]));

    let flipped = View::new(&data, [6])?.flip(0)?;
    let refused = Borrowed::from_view(&flipped, &mut storage);
    assert!(matches!(refused, Err(Error::NegativeStride { axis: 0, stride: -1, .. })));
    Ok(())
}

fn an_import_is_viewed_and_deleted_once() -> Outcome {
    unsafe extern "C" fn count(managed: *mut DLManagedTensorVersioned) {
        // SAFETY: the context is the counter below.
        unsafe { *(*managed).manager_ctx.cast::<u32>() += 1 };
    }
    for major in [1, 2] {
        let (mut data, mut shape, mut strides) = ([5, 6, 7, 8, 9, 10], [3], [-2]);
        let mut deletions = 0u32;
        let dl_tensor = tensor(data.as_mut_ptr(), &mut shape, &mut strides);
        let mut managed = DLManagedTensorVersioned {
            version: DLPackVersion { major, minor: 0 },
            manager_ctx: ptr::from_mut(&mut deletions).cast(),
            deleter: Some(count),
            flags: READ_ONLY,
            dl_tensor: DLTensor { byte_offset: 20, ..dl_tensor },
        };
        // SAFETY: all of it outlives the handle.
        let imported = unsafe { Versioned::from_raw(&mut managed) };
        assert_eq!(imported.is_ok(), major == 1);
        if let Ok(mut handle) = imported {
            assert!(handle.fixed_view::<i32, 1>()?.iter().eq(&[10, 8, 6]));
            assert!(handle.fixed_view_mut::<i32, 1>().is_err());
        }
        assert_eq!(deletions, 1);
    }
    Ok(())
}

fn wide_numbers_are_never_cut_down() -> Outcome {
    // As a `usize` of bytes, these would wrap to next to nothing.
    let (wide, far) = if usize::BITS == 32 { (1i64 << 32, 1 << 32) } else { (1 << 62, u64::MAX) };
    let mut data = [5, 6];
    let cases = [(wide + 2, 1, 0), (2, wide + 1, 0), (2, -wide, 0), (-wide, 1, 0), (1, 1, far)];
    for (len, stride, byte_offset) in cases {
        let (mut shape, mut strides) = ([len], [stride]);
        let raw = DLTensor { byte_offset, ..tensor(data.as_mut_ptr(), &mut shape, &mut strides) };
        // SAFETY: the lists are readable, and the call fails.
        assert!(unsafe { Borrowed::from_raw(&raw, 0) }.is_err());
    }
    let (mut shape, mut strides) = ([1], [wide + 1]);
    let raw = tensor(data.as_mut_ptr(), &mut shape, &mut strides);
    // SAFETY: its one element is the first of `data`.
    assert_eq!(unsafe { Borrowed::from_raw(&raw, 0) }?.fixed_view::<i32, 1>()?[[0]], 5);
    Ok(())
}

fn misaligned_elements_are_copied_as_bytes() -> Outcome {
    let (mut bytes, mut shape, mut strides) = (Aligned::<13>::noise(), [2], [2]);
    let expected = bytes.0;
    let raw = DLTensor { byte_offset: 1, ..tensor(bytes.0.as_mut_ptr(), &mut shape, &mut strides) };
    // SAFETY: both elements are within the bytes.
    let lent = unsafe { Borrowed::from_raw(&raw, READ_ONLY) }?;
    assert!(matches!(lent.fixed_view::<i32, 1>(), Err(Error::MisalignedAddress { .. })));
    let mut copy = [[0; 4]; 2];
    lent.fixed_view::<[u8; 4], 1>()?.copy_into_slice(&mut copy)?;
    assert_eq!([&copy[0][..], &copy[1]], [&expected[1..5], &expected[9..]]);
    Ok(())
}
