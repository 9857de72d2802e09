//! Taking tensors from another library.

use std::ffi::c_void;
use std::{ptr, thread};

use stridekit::bytemuck::{cast_slice, cast_slice_mut};
use stridekit::dlpack::*;
use stridekit::{Error, Tensor};

use super::producer::{Drops, I32, Offer, Token, message};
use crate::common::heap::without_allocating;

#[test]
fn the_byte_offset_locates_the_first_element() {
    assert_eq!(Offer { byte_offset: 8, ..Offer::new(&[3], Some(&[1])) }.elements(), [7, 8, 9]);
}

#[test]
fn negative_strides_reach_below_the_first_element() {
    let offer = Offer { byte_offset: 20, ..Offer::new(&[3], Some(&[-2])) };
    assert_eq!(offer.elements(), [10, 8, 6]);
    assert!(!offer.versioned().unwrap().is_contiguous());
}

#[test]
fn null_strides_unit_axes_scalars_and_empty_tensors_are_contiguous() -> Result<(), Error> {
    let null_shape = |tensor: &mut DLTensor| tensor.shape = ptr::null_mut();
    let null_data = |tensor: &mut DLTensor| tensor.data = ptr::null_mut();
    let cases: [(Offer, &[i32]); 7] = [
        (Offer::new(&[2, 3], None), &[5, 6, 7, 8, 9, 10]),
        (Offer::new(&[1, 3], Some(&[77, 1])), &[5, 6, 7]),
        (Offer::new(&[1, 3, 1], Some(&[i64::MIN, 1, i64::MAX])), &[5, 6, 7]),
        (Offer { tamper: null_shape, ..Offer::new(&[], None) }, &[5]),
        (Offer::new(&[0, 4], Some(&[0, 0])), &[]),
        (Offer::new(&[4, 0], Some(&[i64::MAX, -1])), &[]),
        (Offer { tamper: null_data, byte_offset: u64::MAX, ..Offer::new(&[0, 4], None) }, &[]),
    ];
    for (offer, expected) in cases {
        assert_eq!(offer.elements(), expected);
        let handle = offer.versioned()?;
        assert!(handle.is_contiguous() && handle.view::<i32>()?.is_contiguous());
        assert_eq!((handle.shape(), handle.len()), (&offer.shape[..], expected.len()));
    }
    Ok(())
}

#[test]
fn malformed_tensors_are_refused_and_deleted_once() {
    let tampered = |tamper| Offer { tamper, ..Offer::new(&[2, 3], Some(&[3, 1])) }.refusal();
    assert_eq!(tampered(|t| t.ndim = -1), "rank -1 is negative");
    assert_eq!(tampered(|t| t.ndim = 65), "rank 65 is above the limit of 64");
    assert_eq!(tampered(|t| t.shape = ptr::null_mut()), "the pointer to the shape is null");
    assert_eq!(tampered(|t| t.data = ptr::null_mut()), "the pointer to the data is null");
    assert!(
        tampered(|t| t.shape = t.shape.wrapping_byte_add(1)).contains("shape's address is 1 past")
    );
    assert!(
        tampered(|t| t.strides = t.strides.wrapping_byte_add(2))
            .contains("stride list's address is 2 past")
    );
    assert_eq!(Offer::new(&[2, -1], None).refusal(), "axis 1 has a negative length, -1");
    assert_eq!(Offer::new(&[-1, 0], None).refusal(), "axis 0 has a negative length, -1");
    // SAFETY: null is allowed.
    let null = unsafe { Versioned::from_raw(ptr::null_mut()) };
    assert_eq!(message(null), "the pointer to the managed tensor is null");
}

#[test]
fn sizes_that_would_wrap_are_refused() {
    let quarter = 1 << (usize::BITS - 2);
    let cases: [(&[i64], Option<&[i64]>); 7] = [
        (&[i64::MAX, 2], None),
        (&[quarter + 1], None),
        (&[quarter, quarter, 0], None),
        (&[quarter, 4], Some(&[0, 0])),
        (&[5], Some(&[quarter])),
        (&[2], Some(&[i64::MIN])),
        (&[2, 2], Some(&[quarter / 4, -quarter / 4])),
    ];
    for (shape, strides) in cases {
        assert!(Offer::new(shape, strides).refusal().contains("past isize::MAX"), "{shape:?}");
    }
}

#[test]
fn elements_past_the_ends_of_memory_are_refused() {
    let outside = |below, first: usize, above| {
        let reach = format!("they reach {below} bytes below {first:#x} and {above} above");
        format!("the elements would leave the address space: {reach}")
    };
    let far = Offer { byte_offset: u64::MAX, ..Offer::new(&[1], None) };
    assert_eq!(far.refusal(), outside(0, usize::MAX, 4));
    let top = |t: &mut DLTensor| t.data = ptr::without_provenance_mut(usize::MAX - 7);
    assert_eq!(
        Offer { tamper: top, ..Offer::new(&[3], None) }.refusal(),
        outside(0, usize::MAX - 7, 12)
    );
    let bottom = |t: &mut DLTensor| t.data = ptr::without_provenance_mut(8);
    assert_eq!(
        Offer { tamper: bottom, ..Offer::new(&[3], Some(&[-1])) }.refusal(),
        outside(8, 8, 4)
    );
}

#[test]
fn types_that_the_standard_rules_out_are_refused() {
    for (code, bits, lanes) in [(0, 0, 1), (2, 32, 0), (15, 8, 1), (16, 4, 1), (17, 8, 1)] {
        let offer = Offer { dtype: DLDataType { code, bits, lanes }, ..Offer::new(&[1], None) };
        let expected = format!("DLPack has no type of code {code} with {lanes} x {bits} bits");
        assert_eq!(offer.refusal(), expected);
    }
}

#[test]
fn another_major_version_is_deleted_without_reading_past_its_flags() {
    /// Under Miri or a sanitizer, reading a tensor from this would be caught.
    #[repr(C)]
    struct Future(DLPackVersion, *mut c_void, unsafe extern "C" fn(*mut Self), u64);
    unsafe extern "C" fn delete(future: *mut Future) {
        // SAFETY: both were boxes.
        drop(unsafe { Box::<Token>::from_raw(Box::from_raw(future).1.cast()) });
    }
    for major in [0, 2] {
        let deletions = Drops::default();
        let token = Box::into_raw(Box::new(deletions.token())).cast();
        let future = Box::new(Future(DLPackVersion { major, minor: 7 }, token, delete, 0));
        // SAFETY: it starts as every versioned tensor does.
        let refusal = message(unsafe { Versioned::from_raw(Box::into_raw(future).cast()) });
        assert_eq!(refusal, format!("DLPack version {major}.7 is not supported, only 1.x"));
        assert_eq!(deletions.count(), 1);
    }
}

#[test]
fn a_newer_minor_version_and_its_flags_pass() -> Result<(), Error> {
    let version = DLPackVersion { major: 1, minor: 99 };
    let handle = Offer { version, flags: 1 << 40 | 2, ..Offer::new(&[6], None) }.versioned()?;
    assert_eq!((handle.version(), handle.flags()), (version, 1 << 40 | IS_COPIED));
    Ok(())
}

#[test]
fn unknown_types_pass_as_opaque_and_are_viewed_by_width() -> Result<(), Error> {
    let of = |code, bits, lanes| Offer {
        dtype: DLDataType { code, bits, lanes },
        ..Offer::new(&[1], None)
    };
    let vector = of(0, 32, 4);
    let handle = vector.versioned()?;
    assert_eq!(
        message(handle.view::<i32>()),
        "expected i32, got DLPack type code 0 with 4 x 32 bits"
    );
    assert_eq!(handle.view::<[u8; 16]>()?[[0]], cast_slice::<i32, u8>(&[5, 6, 7, 8]));
    drop(handle);
    assert_eq!(vector.deletions.count(), 1);

    // Complex, fp8, PyTorch's pair of fp4, and a code from the future.
    assert_eq!(of(5, 64, 1).legacy()?.view::<[u8; 8]>()?[[0]], vector.bytes[..8]);
    for offer in [of(10, 8, 1), of(17, 4, 2), of(200, 8, 1)] {
        let handle = offer.versioned()?;
        assert_eq!((handle.dtype(), handle.dtype().size()), (offer.dtype, Some(1)));
        assert_eq!(handle.view::<[u8; 1]>()?[[0]], offer.bytes[..1]);
        assert!(handle.view::<u8>().is_err() && handle.view::<[u8; 2]>().is_err());
    }
    let packed = of(17, 4, 1).versioned()?;
    assert!(packed.dtype().size().is_none() && packed.view::<[u8; 1]>().is_err());
    assert!(packed.view::<[u8; 0]>().is_err());
    Ok(())
}

#[test]
fn padded_lanes_pass_but_are_not_viewed_as_packed() -> Result<(), Error> {
    let of = |dtype, flags| Offer { dtype, flags, ..Offer::new(&[2], None) }.versioned();
    let pair = DLDataType { code: 17, bits: 4, lanes: 2 };
    assert_eq!(of(pair, 0)?.element_size(), Some(1));

    let refusal = "lanes of 4 bits cannot be viewed when they are padded";
    let mut padded = of(pair, IS_SUBBYTE_TYPE_PADDED)?;
    assert_eq!((padded.element_size(), padded.flags()), (None, IS_SUBBYTE_TYPE_PADDED));
    assert_eq!(message(padded.view::<[u8; 1]>()), refusal);
    assert_eq!(message(padded.view_mut::<[u8; 1]>()), refusal);

    let third_byte = DLTensor { dtype: u8::DTYPE, byte_offset: 2, ..*padded.as_raw() };
    // SAFETY: the handle outlives them, and no view is made.
    let (lent, third_byte) = unsafe {
        (Borrowed::from_raw(padded.as_raw(), padded.flags())?, Borrowed::from_raw(&third_byte, 0)?)
    };
    assert_eq!(message(lent.view::<[u8; 1]>()), refusal);
    assert!(padded.may_overlap(&third_byte));
    assert_eq!(third_byte.data_ptr(), padded.data_ptr().wrapping_byte_add(2));

    // The flag says nothing of whole bytes.
    assert!(of(I32, IS_SUBBYTE_TYPE_PADDED)?.view::<i32>()?.iter().eq(&[5, 6]));
    Ok(())
}

#[test]
fn a_view_needs_the_exact_type_and_a_fixed_one_the_exact_rank() -> Result<(), Error> {
    let handle = Offer::new(&[2, 3], None).versioned()?;
    assert!(handle.view::<u32>().is_err() && handle.view::<f32>().is_err());
    assert!(handle.view::<i64>().is_err() && handle.view::<bool>().is_err());
    assert_eq!(message(handle.fixed_view::<i32, 3>()), "expected 3 axes, got 2");
    assert_eq!(message(handle.fixed_view::<i32, 1>()), "expected 1 axes, got 2");
    assert_eq!(Offer::new(&[1; 64], None).elements(), [5]);
    Ok(())
}

#[test]
fn other_devices_pass_but_are_never_read() -> Result<(), Error> {
    for device_type in [2, 4, 10, 99] {
        let device = DLDevice { device_type, device_id: 3 };
        let tamper = |t: &mut DLTensor| t.data = ptr::without_provenance_mut(256);
        let dtype = bool::DTYPE;
        let mut handle = Offer { device, tamper, dtype, ..Offer::new(&[6], None) }.versioned()?;
        let expected =
            format!("the tensor is on device 3 of DLPack type {device_type}, not on the host");
        assert_eq!((handle.device(), message(handle.view::<bool>())), (device, expected.clone()));
        assert_eq!(message(handle.view_mut::<[u8; 1]>()), expected);
    }
    for device_type in [3, 11, 13] {
        let device = DLDevice { device_type, device_id: 0 };
        assert_eq!(Offer { device, ..Offer::new(&[2], None) }.elements(), [5, 6]);
    }
    Ok(())
}

#[test]
fn misaligned_elements_are_copied_as_bytes() -> Result<(), Error> {
    let bytes = [&[0], cast_slice(&[1i32, 2])].concat();
    let offer = Offer { bytes, skew: 1, ..Offer::new(&[2], None) };
    let mut handle = offer.versioned()?;
    assert!(matches!(handle.view::<i32>(), Err(Error::MisalignedAddress { excess: 1, .. })));
    assert!(matches!(handle.view_mut::<i32>(), Err(Error::MisalignedAddress { excess: 1, .. })));

    let mut copy = Tensor::<i32>::zeros(&[2])?;
    handle.view::<[u8; 4]>()?.copy_into_slice(cast_slice_mut(copy.as_mut_slice()))?;
    assert_eq!(copy.as_slice(), [1, 2]);
    assert_eq!(Offer { shape: vec![0], ..offer }.elements(), []);
    Ok(())
}

#[test]
fn foreign_bytes_are_checked_before_they_are_bools() -> Result<(), Error> {
    let of = |shape: &[i64], strides| Offer {
        bytes: vec![1, 2, 0, 255],
        dtype: DLDataType { code: 6, bits: 8, lanes: 1 },
        ..Offer::new(shape, strides)
    };
    let mut all = of(&[4], None).versioned()?;
    assert_eq!(message(all.view::<bool>()), "element 1 is the byte 2, which is not a bool");
    assert!(matches!(all.view_mut::<bool>(), Err(Error::InvalidBool { index: 1, .. })));
    all.view_mut::<[u8; 1]>()?[[1]] = [1];
    assert!(matches!(all.fixed_view::<bool, 1>(), Err(Error::InvalidBool { value: 255, .. })));
    // The gaps are not elements.
    assert!(of(&[2], Some(&[2])).versioned()?.view::<bool>()?.iter().eq(&[true, false]));
    // An element that a stride of 0 repeats is read once, and named by its first position.
    let most = i64::try_from(isize::MAX / 2).unwrap();
    assert!(of(&[most, 2], Some(&[0, 2])).versioned()?.view::<bool>()?[[7, 0]]);
    let repeated = of(&[5, 2, 7, 1], Some(&[0, 3, 0, 0])).versioned()?;
    assert!(matches!(
        repeated.view::<bool>(),
        Err(Error::InvalidBool { index: 7, value: 255, .. })
    ));
    Ok(())
}

#[test]
fn a_mutable_view_needs_a_writable_tensor_that_does_not_overlap_itself() -> Result<(), Error> {
    let offer = Offer::new(&[2], None);
    let mut handle = offer.versioned()?;
    handle.view_mut::<i32>()?[[1]] = 60;
    assert!(!handle.is_read_only() && handle.view::<i32>()?.iter().eq(&[5, 60]));

    let mut read_only = Offer { flags: 1, ..offer.clone() }.versioned()?;
    assert_eq!((read_only.flags(), read_only.is_read_only()), (READ_ONLY, true));
    assert_eq!(message(read_only.view_mut::<i32>()), "the tensor is read-only");
    assert_eq!(message(read_only.fixed_view_mut::<[u8; 4], 1>()), "the tensor is read-only");

    // PyTorch sends this with no flag.
    let expanded = Offer::new(&[2, 2], Some(&[0, 1]));
    assert_eq!(expanded.elements(), [5, 6, 5, 6]);
    assert!(matches!(expanded.versioned()?.view_mut::<i32>(), Err(Error::Overlap { axis: 0, .. })));
    Ok(())
}

#[test]
fn a_legacy_tensor_is_read_only_until_the_caller_knows_better() -> Result<(), Error> {
    let mut handle = Offer::new(&[2], None).legacy()?;
    assert_eq!(handle.flags(), READ_ONLY);
    assert_eq!(message(handle.view_mut::<i32>()), "the tensor is read-only");
    // SAFETY: this producer's memory is writable.
    unsafe { handle.assume_writable() };
    handle.view_mut::<i32>()?.fill(1);
    assert_eq!((handle.flags(), handle.view::<i32>()?[[1]]), (0, 1));
    Ok(())
}

#[test]
fn the_deleter_runs_once_on_the_thread_that_drops_the_last_handle() -> Result<(), Error> {
    let offer = Offer::new(&[6], None);
    let pointer = offer.versioned()?.into_raw();
    // SAFETY: it comes from a handle.
    let handle = unsafe { Versioned::from_raw(pointer) }?;
    assert_eq!(offer.deletions.count(), 0);
    assert_eq!(thread::spawn(move || handle.view::<i32>().unwrap()[[5]]).join().unwrap(), 10);
    assert_eq!(offer.deletions.count(), 1);
    Ok(())
}

#[test]
fn a_fixed_rank_needs_no_allocator_and_a_tensor_no_deleter() -> Result<(), Error> {
    let (mut data, mut shape) = ([5, 6, 7, 8], [1, 1, 1, 1, 1, 1, 2, 2]);
    let dl_tensor = DLTensor {
        data: data.as_mut_ptr().cast(),
        device: DLDevice::HOST,
        ndim: 8,
        dtype: I32,
        shape: shape.as_mut_ptr(),
        strides: ptr::null_mut(),
        byte_offset: 0,
    };
    let (version, manager_ctx) = (DLPackVersion::CURRENT, ptr::null_mut());
    let mut managed =
        DLManagedTensorVersioned { version, manager_ctx, deleter: None, flags: 0, dl_tensor };
    without_allocating(|| {
        // SAFETY: all of it outlives the handle.
        let mut handle = unsafe { Versioned::from_raw(&mut managed) }?;
        handle.fixed_view_mut::<i32, 8>()?[[0, 0, 0, 0, 0, 0, 1, 0]] = 0;
        assert!(handle.fixed_view::<i32, 8>()?.iter().eq(&[5, 6, 0, 8]));
        Ok::<_, Error>(())
    })?;
    assert_eq!(data, [5, 6, 0, 8]);
    Ok(())
}

#[test]
fn overlap_is_judged_by_the_range_of_addresses() {
    let at = |device_type, address: usize, len: i64, stride: i64| {
        let (data, device) = (ptr::without_provenance_mut(address), DLDevice::new(device_type, 0));
        let (shape, strides) = ([len], [stride]);
        let metadata = Metadata::strided(&shape, &strides).allow_negative_strides();
        // SAFETY: the memory is not the host's, and nothing reads it.
        unsafe { Versioned::from_parts((), data, device, I32, metadata) }.unwrap()
    };
    let (cuda, opencl) = (2, 4);
    let from_100_to_116 = at(cuda, 100, 4, 1);
    let cases = [
        (at(cuda, 104, 4, 1), true),
        (at(cuda, 115, 1, 1), true),
        (at(cuda, 116, 4, 1), false),
        (at(cuda, 96, 1, 1), false),
        (at(cuda, 120, 2, -1), false),
        (at(cuda, 120, 3, -1), true),
        (at(cuda, 104, 0, 1), false),
        (at(opencl, 100, 4, 1), false),
    ];
    for (other, expected) in cases {
        assert_eq!(from_100_to_116.may_overlap(&other), expected, "{:?}", other.as_raw());
        assert_eq!(other.may_overlap(&from_100_to_116), expected);
    }
    // Two handles may name one buffer.
    assert!(at(opencl, 100, 1, 1).may_overlap(&at(opencl, 900, 1, 1)));
}
