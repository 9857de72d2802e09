//! The operations that any element type has.

use stridekit::bytemuck::{Pod, bytes_of, bytes_of_mut};
use stridekit::{DynView, DynViewMut, Pad, concat_into};
use stridekit_fuzz::common::Buffer;
use stridekit_fuzz::common::geometry::Geometry;
use stridekit_fuzz::common::oracle::pad_origin;
use stridekit_fuzz::{Choices, Output, is_small};

use crate::Subject;
use crate::select::{along, take};

pub fn any<T: Pod>(choices: &mut Choices<'_>, subject: &Subject<'_, T>) {
    choices.pick(&[copy, copy, copy, map, zip, pad, concat, iterate, take, along])(
        choices, subject,
    );
}

impl<T> Subject<'_, T> {
    /// The bytes of each element, in row-major order.
    pub fn elements(&self) -> Vec<&[u8]> {
        self.geometry.offsets().into_iter().map(|at| &self.bytes[at..][..size_of::<T>()]).collect()
    }
}

/// Mixes two elements so that neither can stand in for the other.
fn mix_bytes(place: &mut [u8], a: &[u8], b: &[u8]) {
    (0..place.len()).for_each(|i| place[i] = a[i].wrapping_sub(b[i]));
}

#[inline(always)]
fn mix<T: Pod>(a: &T, b: &T) -> T {
    let mut mixed = T::zeroed();
    mix_bytes(bytes_of_mut(&mut mixed), bytes_of(a), bytes_of(b));
    mixed
}

fn constant<T: Pod>() -> T {
    let mut value = T::zeroed();
    bytes_of_mut(&mut value).iter_mut().zip(1..).for_each(|(byte, i)| *byte = i);
    value
}

/// Calls `test` with a second view.
fn with_other<T: Pod>(src: Geometry, test: impl FnOnce(Subject<'_, T>)) {
    let bytes = Buffer::random(src.end());
    let view = DynView::from_bytes(&bytes, &src.shape, &src.strides, src.first()).unwrap();
    test(Subject { view, geometry: src, bytes: &bytes });
}

fn copy<T: Pod>(choices: &mut Choices<'_>, subject: &Subject<'_, T>) {
    let mut shape = subject.geometry.shape.clone();
    if !shape.is_empty() && choices.one_in(16) {
        let axis = choices.below(shape.len());
        shape[axis] ^= 1;
        let mut out = Output::of::<T>(choices, &shape);
        assert!(subject.view.copy_into(&mut out.view()).is_err());
        return out.expect_untouched();
    }
    let (mut out, elements) = (Output::of::<T>(choices, &shape), subject.elements());
    let mut dst = out.view();
    match dst.as_mut_slice() {
        Some(slice) if choices.one_in(2) => subject.view.copy_into(slice).unwrap(),
        _ => subject.view.copy_into(&mut dst).unwrap(),
    }
    drop(dst);
    out.expect(&mut |i, place| place.copy_from_slice(elements[i]));
}

fn map<T: Pod>(choices: &mut Choices<'_>, subject: &Subject<'_, T>) {
    let mut out = Output::of::<T>(choices, &subject.geometry.shape);
    let (value, elements) = (constant(), subject.elements());
    subject.view.map_into(&mut out.view(), move |x| mix(x, &value)).unwrap();
    out.expect(&mut |i, place| mix_bytes(place, elements[i], bytes_of(&value)));
}

fn zip<T: Pod>(choices: &mut Choices<'_>, subject: &Subject<'_, T>) {
    let shape = &subject.geometry.shape;
    let dropped = choices.below(shape.len() + 1);
    let lens = shape[dropped..].iter().map(|&len| if choices.one_in(4) { 1 } else { len });
    let lens: Vec<_> = lens.collect();
    let mut out = Output::of::<T>(choices, shape);
    with_other::<T>(choices.source(size_of::<T>(), align_of::<T>(), &lens), |mut other| {
        let swapped = choices.one_in(2);
        let [a, b] = if swapped { [&other, subject] } else { [subject, &other] };
        a.view.zip_into(&b.view, &mut out.view(), mix).unwrap();

        let steps = lens.iter().zip(&other.geometry.strides);
        let steps = steps.map(|(&len, &stride)| if len == 1 { 0 } else { stride });
        other.geometry.strides = std::iter::repeat_n(0, dropped).chain(steps).collect();
        other.geometry.shape.clone_from(shape);
        let [a, b] = if swapped { [&other, subject] } else { [subject, &other] };
        let (a, b) = (a.elements(), b.elements());
        out.expect(&mut |i, place| mix_bytes(place, a[i], b[i]));
    });
}

fn pad<T: Pod>(choices: &mut Choices<'_>, Subject { view, geometry, bytes }: &Subject<'_, T>) {
    let value = constant::<T>();
    let mode = choices.pick(&[Pad::Constant(value), Pad::Edge, Pad::Reflect, Pad::Wrap]);
    let mut width = || choices.pick(&[0, 0, 0, 1, 1, 2, 5, 17, 70]);
    let mut widths: Vec<_> = geometry.shape.iter().map(|_| (width(), width())).collect();
    let padded = geometry.shape.iter().zip(&widths).map(|(len, (a, b))| a + len + b);
    let padded: Vec<_> = padded.collect();
    if !is_small(&padded) {
        return;
    }
    let mut out = Output::of::<T>(choices, &padded);
    let mut valid = matches!(mode, Pad::Constant(_))
        || geometry.shape.iter().zip(&padded).all(|(&len, &padded)| len != 0 || padded == 0);
    if let Some(first) = widths.first_mut() {
        let before = choices.mostly(first.0);
        (valid, first.0) = (valid && before == first.0, before);
    }
    assert_eq!(view.pad_into(&mut out.view(), &widths, mode).is_ok(), valid);
    if !valid {
        return out.expect_untouched();
    }
    out.expect(&mut |mut position, place| {
        let from = (0..padded.len()).rev().try_fold(geometry.first() as isize, |from, axis| {
            let at = (position % padded[axis]) as isize - widths[axis].0 as isize;
            position /= padded[axis];
            Some(
                from + pad_origin(mode, at, geometry.shape[axis] as isize)?
                    * geometry.strides[axis],
            )
        });
        place.copy_from_slice(
            from.map_or(bytes_of(&value), |at| &bytes[at as usize..][..geometry.size]),
        );
    });
}

fn concat<T: Pod>(choices: &mut Choices<'_>, subject: &Subject<'_, T>) {
    let (view, mut shape) = (&subject.view, subject.geometry.shape.clone());
    let axis = choices.position(shape.len());
    let Some(&len) = shape.get(axis) else {
        return assert!(concat_into(std::slice::from_ref(view), &mut [], axis).is_err());
    };
    let other_len = choices.below(len + 3);
    shape[axis] = other_len;
    with_other(choices.source(size_of::<T>(), align_of::<T>(), &shape), |other| {
        shape[axis] += len;
        let mut out = Output::of::<T>(choices, &shape);
        concat_into(&[view.clone(), other.view.clone()], &mut out.view(), axis).unwrap();
        let inner: usize = shape[axis + 1..].iter().product();
        let mut parts = [subject.elements(), other.elements()].map(Vec::into_iter);
        out.expect(&mut |i, place| {
            let part = usize::from(i / inner % shape[axis] >= len);
            place.copy_from_slice(parts[part].next().unwrap());
        });
    });
}

fn iterate<T: Pod>(_: &mut Choices<'_>, subject: &Subject<'_, T>) {
    let addresses = subject.elements().into_iter().map(|element| element.as_ptr().addr());
    assert!(subject.view.iter().map(|x| std::ptr::from_ref(x).addr()).eq(addresses));
    let owned = subject.view.to_tensor().unwrap();
    assert!(owned.as_slice().iter().map(bytes_of).eq(subject.elements()));
}

/// Changes the elements of `view`. Returns what its buffer, which held `bytes`, must now hold.
pub fn in_place<T: Pod>(
    choices: &mut Choices<'_>,
    mut view: DynViewMut<'_, T>,
    geometry: &Geometry,
    mut bytes: Vec<u8>,
) -> Vec<u8> {
    let (value, way) = (constant::<T>(), choices.below(3));
    match way {
        0 => view.fill(value),
        1 => view.map_in_place(move |x| *x = mix(x, &value)),
        _ => view.iter_mut().for_each(|x| *x = mix(x, &value)),
    }
    let before = bytes.clone();
    for at in geometry.offsets() {
        let place = &mut bytes[at..][..geometry.size];
        match way {
            0 => place.copy_from_slice(bytes_of(&value)),
            _ => mix_bytes(place, &before[at..], bytes_of(&value)),
        }
    }
    bytes
}
