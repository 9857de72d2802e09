//! Tensors that are lent for a call.

use stridekit::dlpack::*;
use stridekit::{DynView, Error, View, ViewMut, s};

use super::producer::{I32, Offer, message};
use crate::common::heap::without_allocating;

#[test]
fn a_view_is_described_in_the_storage_of_the_caller() -> Result<(), Error> {
    let (data, mut storage) = ([5, 6, 7, 8, 9, 10], [-1; 5]);
    let start = storage.as_ptr();
    without_allocating(|| {
        let view = View::new(&data, [2, 3])?.slice(s![.., 1..])?.permute([1, 0])?;
        let mut tensor = Borrowed::from_view(&view, &mut storage)?;
        let raw = *tensor.as_raw();
        assert_eq!((raw.data.cast_const().cast(), raw.byte_offset), (&raw const data[1], 0));
        assert_eq!((raw.ndim, raw.dtype, raw.device), (2, I32, DLDevice::HOST));
        assert_eq!(
            (raw.shape.cast_const(), raw.strides.cast_const()),
            (start, start.wrapping_add(2))
        );
        assert!(tensor.fixed_view::<i32, 2>()?.iter().eq(&[6, 9, 7, 10]));
        assert!(matches!(tensor.fixed_view_mut::<i32, 2>(), Err(Error::ReadOnly { .. })));
        Ok::<_, Error>(())
    })?;
    assert_eq!(storage, [2, 2, 1, 3, -1]);
    Ok(())
}

#[test]
fn a_consumer_writes_through_a_mutable_view() -> Result<(), Error> {
    let (mut data, mut storage) = ([0; 6], [0; 4]);
    let column = ViewMut::new(&mut data, [2, 3])?.slice(s![.., 1..2])?;
    let lent = Borrowed::from_view_mut(column, &mut storage)?;
    assert!(!lent.is_read_only());
    // SAFETY: the tensor is writable, and `lent` is not used meanwhile.
    unsafe { Borrowed::from_raw(lent.as_raw(), 0) }?.view_mut::<i32>()?.fill(7);
    // SAFETY: as above.
    assert!(unsafe { Borrowed::from_raw(lent.as_raw(), READ_ONLY) }?.view_mut::<i32>().is_err());
    assert_eq!(data, [0, 7, 0, 0, 7, 0]);
    Ok(())
}

#[test]
fn short_storage_and_negative_strides_are_refused_with_nothing_written() -> Result<(), Error> {
    let (view, mut storage) = (DynView::new(&[5, 6, 7, 8], &[2, 2])?, [-1; 4]);
    assert_eq!(
        message(Borrowed::from_view(&view, &mut storage[..3])),
        "the lengths and strides need storage for 4 values, got 3"
    );
    assert_eq!(
        message(Borrowed::from_view(&view, &mut [])),
        "the lengths and strides need storage for 4 values, got 0"
    );
    let refusal = message(Borrowed::from_view(&view.flip(1)?, &mut storage));
    assert_eq!(refusal, "stride -1 of axis 1 is negative, so export a copy");
    assert_eq!(storage, [-1; 4]);
    assert_eq!(Borrowed::from_view(&View::new(&[5], [])?, &mut [])?.view::<i32>()?[[]], 5);
    Ok(())
}

#[test]
fn a_lent_tensor_is_validated() -> Result<(), Error> {
    let handle = Offer::new(&[6], None).versioned()?;
    let raw = DLTensor { ndim: -3, ..*handle.as_raw() };
    // SAFETY: the handle outlives the call.
    assert_eq!(message(unsafe { Borrowed::from_raw(&raw, 0) }), "rank -3 is negative");
    Ok(())
}
