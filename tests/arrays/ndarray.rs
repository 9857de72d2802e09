//! Views go to and from ndarray with every element at its old address.

use std::ptr;

use crate::common::Buffer;
use crate::common::strategy::{config, recipe, shape};
use ndarray::{
    Array, ArrayView1, ArrayView2, ArrayViewD, ArrayViewMut2, ArrayViewMutD, IxDyn, arr0, s,
};
use proptest::prelude::*;
use stridekit::{DynView, DynViewMut, Error, View, ViewMut};

fn addresses<'a>(elements: impl IntoIterator<Item = &'a u16>) -> Vec<*const u16> {
    elements.into_iter().map(ptr::from_ref).collect()
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn shared_views_make_the_round_trip(shape in shape(500), recipe in recipe()) {
        let at = recipe.source(2, 2, &shape);
        let bytes = Buffer::random(at.end());
        let view = DynView::<u16>::from_bytes(&bytes, &shape, &at.strides, at.first())?;
        let array = ArrayViewD::try_from(view.clone())?;
        prop_assert_eq!((array.shape(), addresses(&array)), (&shape[..], addresses(&view)));
        let back = DynView::try_from(array)?;
        prop_assert_eq!((back.as_ptr(), back.layout()), (view.as_ptr(), view.layout()));
    }

    #[test]
    fn mutable_views_make_the_round_trip(shape in shape(500), recipe in recipe()) {
        let at = recipe.destination(2, 2, &shape);
        let mut bytes = Buffer::filled(at.end(), 0);
        let view = DynViewMut::<u16>::from_bytes(&mut bytes, &shape, &at.strides, at.first())?;
        let mut array = ArrayViewMutD::try_from(view)?;
        array.iter_mut().zip(0..).for_each(|(element, position)| *element = position);
        DynViewMut::try_from(array)?.map_in_place(|element| *element += 1);
        for (offset, expected) in at.offsets().into_iter().zip(1u16..) {
            prop_assert_eq!(&bytes[offset..][..2], expected.to_ne_bytes());
        }
    }
}

#[test]
fn fixed_ranks_keep_negative_strides() -> Result<(), Error> {
    let mut array = Array::from_shape_fn((3, 4), |(row, column)| row * 10 + column);
    let sliced = array.slice(s![..;-2, 1..;2]);
    let view: View<_, 2> = sliced.try_into()?;
    assert!(view.iter().eq(&[21, 23, 1, 3]));
    assert_eq!(ArrayView2::try_from(view)?.strides(), sliced.strides());
    assert_eq!(View::<_, 0>::try_from(arr0(7).view())?[[]], 7);

    let view: ViewMut<_, 2> = array.slice_mut(s![.., ..;-1]).try_into()?;
    ArrayViewMut2::try_from(view.flip(0)?)?[[0, 0]] = 99;
    assert_eq!(array[[2, 3]], 99);
    Ok(())
}

#[test]
fn empty_arrays_and_elements_convert() -> Result<(), Error> {
    let array = Array::from_elem((3, 4), 1u8);
    let view = DynView::try_from(array.slice(s![..0, ..;-1]))?;
    assert_eq!(ArrayView2::try_from(view)?.dim(), (0, 4));

    let mut units = Array::from_elem((3, 4), ());
    let view = DynViewMut::try_from(units.slice_mut(s![..;-1, ..]))?;
    assert_eq!(ArrayViewMut2::try_from(view)?.iter_mut().count(), 12);
    Ok(())
}

#[test]
fn what_the_other_side_cannot_express_is_refused() -> Result<(), Error> {
    let pixels = View::<[u8; 3], 2>::from_bytes(&[0; 14], [2, 2], [8, 3], 0)?;
    assert_eq!(
        ArrayView2::try_from(pixels).unwrap_err().to_string(),
        "stride 8 of axis 0 is not a multiple of the element size, 3"
    );
    assert_eq!(ArrayViewD::try_from(pixels.unpack()?)?.strides(), [8, 3, 1]);
    assert_eq!(ArrayView1::try_from(pixels).unwrap_err().to_string(), "expected 1 axes, got 2");

    let (one, high) = (arr0(0u32), Array::from_elem(IxDyn(&[1; 65]), 0u32));
    let huge = one.broadcast(isize::MAX as usize).unwrap();
    assert!(matches!(View::<_, 1>::try_from(one.view()), Err(Error::RankMismatch { .. })));
    assert!(matches!(DynView::try_from(high.view()), Err(Error::RankTooHigh { rank: 65, .. })));
    assert!(matches!(DynView::try_from(huge), Err(Error::Overflow { .. })));
    Ok(())
}
