//! What an export tells its consumer.

use std::ptr;
use std::sync::Arc;

use stridekit::dlpack::*;
use stridekit::{DynViewMut, Error, Tensor, View, ViewMut, s};

use super::producer::{I32, Offer, message};
use crate::common::heap::allocations;

fn five_to_ten() -> Vec<i32> {
    (5..=10).collect()
}

fn elements(tensor: &Descriptor) -> Vec<i32> {
    tensor.view().unwrap().iter().copied().collect()
}

#[test]
fn a_tensor_goes_out_and_comes_back_through_both_abis_without_a_copy() -> Result<(), Error> {
    fn round_trip<M: Abi>() -> Result<(), Error> {
        let tensor = Tensor::from_fn(&[2, 1, 3], |at| (at[0] * 3 + at[2]) as i32)?;
        let first = tensor.as_slice().as_ptr();
        let (handle, count) = allocations(|| tensor.into_dlpack::<M>().unwrap());
        assert_eq!((count, handle.flags()), (1, 0));
        // SAFETY: it comes from a handle.
        let handle = unsafe { Handle::from_raw(handle.into_raw()) }?;
        assert_eq!((handle.shape(), handle.strides()), (&[2, 1, 3][..], Some(&[3, 3, 1][..])));
        assert_eq!((handle.dtype(), handle.device()), (I32, DLDevice::new(1, 0)));
        assert_eq!((handle.view()?.as_ptr(), elements(&handle)), (first, vec![0, 1, 2, 3, 4, 5]));
        Ok(())
    }
    round_trip::<DLManagedTensor>()?;
    round_trip::<DLManagedTensorVersioned>()
}

#[test]
fn each_scalar_has_the_code_and_width_of_the_standard() {
    let of = |DLDataType { code, bits, lanes }| (code, bits, lanes);
    let signed = [i8::DTYPE, i16::DTYPE, i32::DTYPE, i64::DTYPE].map(of);
    assert_eq!(signed, [(0, 8, 1), (0, 16, 1), (0, 32, 1), (0, 64, 1)]);
    let unsigned = [u8::DTYPE, u16::DTYPE, u32::DTYPE, u64::DTYPE].map(of);
    assert_eq!(unsigned, [(1, 8, 1), (1, 16, 1), (1, 32, 1), (1, 64, 1)]);
    assert_eq!([f32::DTYPE, f64::DTYPE, bool::DTYPE].map(of), [(2, 32, 1), (2, 64, 1), (6, 8, 1)]);
    #[cfg(feature = "half")]
    assert_eq!(
        [stridekit::half::f16::DTYPE, stridekit::half::bf16::DTYPE].map(of),
        [(2, 16, 1), (4, 16, 1)]
    );
}

#[test]
fn each_metadata_path_makes_one_allocation() {
    static SHAPE: [i64; 2] = [3, 2];
    static STRIDES: [i64; 2] = [1, 3];
    let paths = [
        (Metadata::strided(&SHAPE, &STRIDES), false),
        (Metadata::strided(&SHAPE[..], &STRIDES[..]), false),
        (Metadata::borrowed(&SHAPE, &STRIDES), true),
        (Metadata::borrowed(&SHAPE[..], &STRIDES[..]), true),
    ];
    for (metadata, borrowed) in paths {
        let (mut a, mut b, c) = (five_to_ten(), five_to_ten(), five_to_ten());
        let (data_a, data_b, host) = (a.as_mut_ptr().cast(), b.as_mut_ptr().cast(), DLDevice::HOST);
        // SAFETY: each `Vec` holds the six elements.
        let (handles, count) = allocations(|| unsafe {
            [
                Versioned::from_parts_unchecked(a, data_a, host, I32, metadata).unwrap(),
                Versioned::from_parts(b, data_b, host, I32, metadata).unwrap(),
                Versioned::export(c, metadata).unwrap(),
            ]
        });
        assert_eq!(count, 3);
        for handle in handles {
            assert_eq!(elements(&handle), [5, 8, 6, 9, 7, 10]);
            assert_eq!(ptr::eq(handle.shape(), &SHAPE), borrowed);
            assert_eq!(ptr::eq(handle.strides().unwrap(), &STRIDES), borrowed);
            assert_eq!(handle.version(), DLPackVersion { major: 1, minor: 3 });
        }
    }
}

#[test]
fn copied_metadata_outlives_its_source() -> Result<(), Error> {
    let (shape, strides) = (vec![2u8, 2], vec![3i128, 2]);
    let handle = Legacy::export(five_to_ten(), Metadata::strided(&shape, &strides))?;
    drop((shape, strides));
    assert_eq!(elements(&handle), [5, 7, 8, 10]);
    Ok(())
}

#[test]
fn lists_of_every_length_are_converted_whole_and_checked_at_each_axis() {
    for rank in [1, 2, 3, 15, 16, 17, 64] {
        let unchecked = |shape: &[u64], strides: &[u8]| {
            let metadata = Metadata::strided(shape, strides);
            // SAFETY: there are no elements.
            unsafe {
                Legacy::from_parts_unchecked((), ptr::null_mut(), DLDevice::HOST, I32, metadata)
            }
        };
        let (mut shape, strides) = (vec![0; rank], Vec::from_iter(1..=rank as u8));
        let handle = unchecked(&shape, &strides).unwrap();
        assert_eq!(handle.strides().unwrap(), Vec::from_iter(1..=rank as i64));
        for axis in (0..rank).rev() {
            shape[axis] = u64::MAX;
            let expected = too_wide("length", axis, u64::MAX);
            assert_eq!(message(unchecked(&shape, &strides)), expected);
        }
    }
}

fn too_wide(what: &str, axis: usize, value: impl std::fmt::Display) -> String {
    let message = format!("the {what} of axis {axis} does not fit i64");
    if cfg!(target_pointer_width = "64") { format!("{message}: it is {value}") } else { message }
}

#[test]
fn bad_metadata_is_refused_and_the_owner_handed_back() {
    #[track_caller]
    fn refusal<L: Copy + TryInto<i64>, S: Copy + TryInto<i64>>(data: Metadata<L, S>) -> String {
        let refused = Versioned::export(five_to_ten(), data).unwrap_err();
        let message = refused.to_string();
        assert_eq!(refused.into_inner(), five_to_ten());
        message
    }
    assert_eq!(refusal(Metadata::contiguous(&[1, u64::MAX])), too_wide("length", 1, u64::MAX));
    assert_eq!(
        refusal(Metadata::strided(&[1, 1], &[1, i128::MIN])),
        too_wide("stride", 1, i128::MIN)
    );
    assert_eq!(refusal(Metadata::contiguous(&[1u128 << 70])), too_wide("length", 0, 1u128 << 70));
    let unknown = "the length of axis 0 does not fit i64";
    assert_eq!(refusal(Metadata::contiguous(&[u128::MAX])), unknown);
    #[cfg(target_pointer_width = "64")]
    assert_eq!(refusal(Metadata::contiguous(&[usize::MAX])), too_wide("length", 0, usize::MAX));
    assert_eq!(refusal(Metadata::contiguous(&[-1, 2])), "axis 0 has a negative length, -1");
    assert!(refusal(Metadata::contiguous(&[2, 1i64 << 32, 1 << 32])).contains("past isize::MAX"));
    assert!(refusal(Metadata::contiguous(&[0, i64::MAX, 2])).contains("past isize::MAX"));
    assert_eq!(refusal(Metadata::strided(&[2, 3], &[1])), "expected 2 axes, got 1");
    assert_eq!(refusal(Metadata::borrowed(&[2], &[1, 1])), "expected 1 axes, got 2");
    assert_eq!(refusal(Metadata::contiguous(&[1; 65])), "rank 65 is above the limit of 64");
    assert_eq!(refusal(Metadata::borrowed(&[1; 65], &[1; 65])), "rank 65 is above the limit of 64");

    let spans = |range| {
        format!("the view spans bytes {range} of a buffer of length 24, and leaves it along axis 0")
    };
    assert!(refusal(Metadata::strided(&[2, 3], &[1, 3])).ends_with("along axis 1"));
    assert_eq!(refusal(Metadata::contiguous(&[7])), spans("0..28"));
    assert_eq!(refusal(Metadata::borrowed(&[1000], &[1])), spans("0..4000"));
    assert_eq!(refusal(Metadata::contiguous(&[6]).with_byte_offset(4)), spans("4..28"));
    let backwards = Metadata::strided(&[3], &[-1]).allow_negative_strides();
    assert_eq!(refusal(backwards.with_byte_offset(4)), spans("-4..8"));
    assert!(refusal(Metadata::contiguous(&[2]).with_byte_offset(2)).contains("2 past a multiple"));
    // On a 32-bit target, this must not be cut down to 0.
    refusal(Metadata::contiguous(&[1]).with_byte_offset(1 << 32));
    refusal(Metadata::contiguous(&[1]).with_byte_offset(u64::MAX - 3));
}

#[test]
fn the_offset_is_folded_into_an_address_but_not_into_a_handle() -> Result<(), Error> {
    let metadata = Metadata::contiguous(&[3]).with_byte_offset(8);
    let handle = Versioned::export(five_to_ten(), metadata)?;
    assert_eq!((elements(&handle), handle.as_raw().byte_offset), (vec![7, 8, 9], 0));

    let data = ptr::without_provenance_mut(4096);
    for (device_type, expected) in [(2, (4104, 0)), (4, (4096, 8))] {
        let device = DLDevice::new(device_type, 1);
        // SAFETY: the memory is not the host's, and nothing reads it.
        let handle = unsafe { Legacy::from_parts((), data, device, I32, metadata) }?;
        let raw = handle.as_raw();
        assert_eq!((raw.device, (raw.data.addr(), raw.byte_offset)), (device, expected));
    }
    Ok(())
}

#[test]
fn negative_strides_are_refused_unless_allowed_or_copied() -> Result<(), Error> {
    let refusal = "stride -2 of axis 0 is negative, so export a copy";
    let backwards = Metadata::strided(&[3], &[-2]).with_byte_offset(20);
    assert_eq!(message(Versioned::export(five_to_ten(), backwards)), refusal);
    let allowed = Versioned::export(five_to_ten(), backwards.allow_negative_strides())?;
    assert_eq!((elements(&allowed), allowed.strides()), (vec![10, 8, 6], Some(&[-2][..])));

    let selected =
        Versioned::export_view(five_to_ten(), |all| ViewMut::<_, 1>::strided(all, [3], [-2], 5));
    assert_eq!(message(selected), refusal);

    let copy = Versioned::export_copy(&allowed.view::<i32>()?)?;
    assert_eq!((elements(&copy), copy.strides()), (vec![10, 8, 6], Some(&[1][..])));
    assert_eq!((copy.flags(), copy.as_raw().data.addr() % 64), (IS_COPIED, 0));
    assert_eq!(Legacy::export_copy(&allowed.view::<i32>()?)?.flags(), 0);
    Ok(())
}

#[test]
fn strides_are_never_null_and_unused_ones_are_row_major() -> Result<(), Error> {
    let strides = |metadata| {
        Versioned::export(five_to_ten(), metadata).map(|handle| handle.strides().unwrap().to_vec())
    };
    assert_eq!(strides(Metadata::contiguous(&[2, 1, 3]))?, [3, 3, 1]);
    assert_eq!(strides(Metadata::strided(&[1, 3, 1], &[-1, 1, 999]))?, [3, 1, 1]);
    assert_eq!(strides(Metadata::strided(&[2, 0, 4], &[-5, 0, 0]))?, [4, 4, 1]);
    assert_eq!(strides(Metadata::contiguous(&[]))?, []);
    // A borrowed list cannot be put right, and pyarrow would refuse this one.
    assert!(message(strides(Metadata::borrowed(&[1], &[-1]))).contains("is negative"));

    let row = Versioned::export_view(five_to_ten(), |all| {
        ViewMut::new(all, [2, 3])?.slice(s![1.., ..])?.flip(0)
    })?;
    assert_eq!((elements(&row), row.strides()), (vec![8, 9, 10], Some(&[3, 1][..])));
    Ok(())
}

#[test]
fn an_empty_export_has_null_data() -> Result<(), Error> {
    let handles: [Versioned; 3] = [
        Tensor::<i32>::zeros(&[0, 4])?.into_dlpack()?,
        Versioned::export(five_to_ten(), Metadata::contiguous(&[0, 4]).with_byte_offset(999))?,
        Versioned::export_copy(&View::<i32, 2>::new(&[], [0, 4])?)?,
    ];
    for handle in handles {
        assert_eq!((handle.as_raw().data, handle.as_raw().byte_offset), (ptr::null_mut(), 0));
        assert_eq!(handle.view::<i32>()?.shape(), [0, 4]);
    }
    Ok(())
}

#[test]
fn a_stride_of_part_of_an_element_is_refused() {
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Complex([f32; 2]);
    // SAFETY: it is two floats.
    unsafe impl stridekit::bytemuck::Zeroable for Complex {}
    // SAFETY: as above.
    unsafe impl stridekit::bytemuck::Pod for Complex {}
    // SAFETY: as above.
    unsafe impl Scalar for Complex {
        const DTYPE: DLDataType = DLDataType::new(DLDataType::COMPLEX, 64);
    }
    let with_pitch = |pitch| {
        Versioned::export_view([0f32; 6], |floats| {
            let bytes = stridekit::bytemuck::cast_slice_mut(floats);
            ViewMut::<Complex, 1>::from_bytes(bytes, [2], [pitch], 0)
        })
    };
    let refusal = "stride 12 of axis 0 is not a multiple of the element size, 8";
    assert_eq!(message(with_pitch(12)), refusal);
    let handle = with_pitch(16).unwrap();
    assert_eq!((handle.strides(), handle.view::<Complex>().unwrap().len()), (Some(&[2][..]), 2));
}

#[test]
fn the_padded_flag_cannot_stretch_a_tensor_past_its_owner() {
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    struct Pair(u8);
    // SAFETY: it is a byte.
    unsafe impl stridekit::bytemuck::Zeroable for Pair {}
    // SAFETY: as above.
    unsafe impl stridekit::bytemuck::Pod for Pair {}
    // SAFETY: as above.
    unsafe impl Scalar for Pair {
        const DTYPE: DLDataType = DLDataType { code: 17, bits: 4, lanes: 2 };
    }
    let export =
        |flags| Versioned::export([Pair(0); 4], Metadata::contiguous(&[4]).with_flags(flags));
    assert!(export(0).is_ok());
    let refusal = "the view spans bytes 0..8 of a buffer of length 4, and leaves it along axis 0";
    assert_eq!(message(export(IS_SUBBYTE_TYPE_PADDED)), refusal);
}

#[test]
fn the_read_only_flag_is_kept_or_the_export_refused() -> Result<(), Error> {
    let writable = Metadata::contiguous(&[2]);
    assert!(Legacy::export(vec![5, 6], writable)?.view_mut::<i32>().is_ok());
    for flags in [0, READ_ONLY] {
        let mut handle = Versioned::export(vec![5, 6], writable.with_flags(flags))?;
        assert_eq!(handle.view_mut::<i32>().is_ok(), flags == 0);
        // SAFETY: it comes from a handle.
        assert_eq!(unsafe { Versioned::from_raw(handle.into_raw()) }?.flags(), flags);
    }
    for (flag, what) in [(READ_ONLY, "read-only"), (IS_SUBBYTE_TYPE_PADDED, "padded")] {
        let refusal = message(Legacy::export(vec![5, 6], writable.with_flags(flag)));
        assert_eq!(refusal, format!("DLPack's legacy ABI cannot mark a tensor as {what}"));
    }
    Ok(())
}

#[test]
fn a_view_of_the_highest_rank_fits_its_block() -> Result<(), Error> {
    let dynamic = Legacy::export_view(vec![5], |one| DynViewMut::new(one, &[1; 64]))?;
    let (fixed, count) = allocations(|| Legacy::export_view([5], |one| ViewMut::new(one, [1; 64])));
    assert_eq!(count, 1);
    for handle in [dynamic, fixed?] {
        assert_eq!((handle.shape(), handle.strides()), (&[1; 64][..], Some(&[1; 64][..])));
        assert_eq!(elements(&handle), [5]);
    }
    Ok(())
}

#[test]
fn an_import_is_exported_again_and_deleted_after_its_last_export() -> Result<(), Error> {
    fn share<M: Abi>(source: &Arc<Versioned>) -> Result<Handle<M>, Error> {
        let DLTensor { data, device, dtype, byte_offset, .. } = *source.as_raw();
        // SAFETY: the owner keeps the lists and the elements alive, and nothing writes.
        unsafe {
            let metadata = Metadata::borrowed_unchecked(source.shape(), source.strides().unwrap());
            let metadata = metadata.with_byte_offset(byte_offset).with_flags(source.flags());
            Ok(Handle::from_parts(source.clone(), data, device, dtype, metadata)?)
        }
    }
    let offer = Offer { byte_offset: 4, ..Offer::new(&[2, 2], Some(&[3, 1])) };
    let source = Arc::new(offer.versioned()?);
    let (a, b): (Versioned, Legacy) = (share(&source)?, share(&source)?);
    assert!(a.may_overlap(&source) && b.may_overlap(&a));
    drop((source, a));
    assert_eq!((elements(&b), offer.deletions.count()), (vec![6, 7, 9, 10], 0));
    drop(b);
    assert_eq!(offer.deletions.count(), 1);
    Ok(())
}
