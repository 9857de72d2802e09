//! Maps that are large enough to be staged: results, and what a closure may count on.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use stridekit::bytemuck::{Pod, bytes_of, pod_read_unaligned};
use stridekit::{Error, View, ViewMut};

use crate::common::geometry::Geometry;
use crate::common::scale::{sample, scaled};
use crate::common::{Buffer, GUARD, Rng, TRAILER, assert_same_bytes, on_each_isa};

/// Shapes of several tiles, whose ends are not whole ones.
fn shapes() -> impl Iterator<Item = &'static [usize]> {
    let usual: &[&[usize]] =
        &[&[131, 210], &[3, 9001], &[70, 131, 3], &[5, 4, 33, 41], &[2, 3, 2, 5, 4, 45]];
    scaled(usual, &[&[47, 45], &[3, 1100]]).iter().copied()
}

/// An input of any layout, which may repeat its elements along some axes.
struct Input {
    geometry: Geometry,
    bytes: Buffer,
    offsets: Vec<usize>,
}

impl Input {
    fn new<T>(rng: &mut Rng, shape: &[usize]) -> Self {
        let stored: Vec<_> =
            shape.iter().map(|&len| if rng.below(5) == 0 { 1 } else { len }).collect();
        let mut geometry = Geometry::scattered(rng, size_of::<T>(), &stored);
        geometry
            .strides
            .iter_mut()
            .zip(&stored)
            .for_each(|(stride, &len)| *stride *= isize::from(len != 1));
        geometry.shape = shape.to_vec();
        Self { bytes: Buffer::random(geometry.end()), offsets: geometry.offsets(), geometry }
    }

    fn at<T: Pod>(&self, index: usize) -> T {
        pod_read_unaligned(&self.bytes[self.offsets[index]..][..size_of::<T>()])
    }
}

/// Requires `run` to leave `value(i)` in element `i` of guarded memory, and to touch nothing else.
fn check<U: Pod>(
    dst: &Geometry,
    value: impl Fn(usize) -> U,
    run: impl Fn(&mut [u8]) -> Result<(), Error>,
) {
    let mut expected = Buffer::filled(dst.end() + TRAILER, GUARD);
    for (i, at) in dst.offsets().into_iter().enumerate() {
        expected[at..][..dst.size].copy_from_slice(bytes_of(&value(i)));
    }
    on_each_isa(|isa| {
        let mut actual = Buffer::filled(expected.len(), GUARD);
        run(&mut actual).unwrap();
        assert_same_bytes(&actual, &expected, format_args!("{isa}: {dst:?}"));
    });
}

#[test]
fn three_operands_of_any_layouts_zip() {
    let mut rng = Rng(1);
    let f = |&a: &u32, &b: &u8, &[c, d]: &[u16; 2]| {
        (a as u16 ^ c).wrapping_sub(d).wrapping_mul(b.into())
    };
    for shape in shapes().flat_map(|shape| sample([shape; 24], 1)) {
        let (a, b) = (Input::new::<u32>(&mut rng, shape), Input::new::<u8>(&mut rng, shape));
        let (c, dst) =
            (Input::new::<[u16; 2]>(&mut rng, shape), Geometry::scattered(&mut rng, 2, shape));
        check(
            &dst,
            |i| f(&a.at(i), &b.at(i), &c.at(i)),
            |out| {
                let (b, c) = (b.geometry.view(&b.bytes), c.geometry.view(&c.bytes));
                a.geometry.view(&a.bytes).zip3_into(&b, &c, &mut dst.view_mut(out), f)
            },
        );
    }
}

#[test]
fn any_layout_is_zipped_in_place_with_any_other() {
    let mut rng = Rng(2);
    for shape in shapes().flat_map(|shape| sample([shape; 16], 1)) {
        let (other, dst) =
            (Input::new::<u8>(&mut rng, shape), Geometry::scattered(&mut rng, 2, shape));
        let old = u16::from_ne_bytes([GUARD; 2]);
        check(
            &dst,
            |i| old - u16::from(other.at::<u8>(i)),
            |out| {
                dst.view_mut::<u16>(out)
                    .zip_in_place(&other.geometry.view::<u8>(&other.bytes), |x, &y| {
                        *x -= u16::from(y)
                    })
            },
        );
    }
}

#[test]
fn pixels_of_every_size_pass_through_a_closure() {
    fn reversed<T: Pod, const FROM: usize, const TO: usize>(rng: &mut Rng)
    where
        [T; FROM]: Pod,
        [T; TO]: Pod,
    {
        let f = |from: &[T; FROM]| std::array::from_fn(|c| from[FROM - 1 - c % FROM]);
        let (src, dst) = (
            Input::new::<[T; FROM]>(rng, &[2, 37]),
            Geometry::dense(size_of::<[T; TO]>(), &[2, 37]),
        );
        check::<[T; TO]>(
            &dst,
            |i| f(&src.at(i)),
            |out| src.geometry.view(&src.bytes).map_into(&mut dst.view_mut(out), f),
        );
    }
    let mut rng = Rng(4);
    macro_rules! of {
        ($($sample:ty),*) => {$(
            reversed::<$sample, 2, 4>(&mut rng);
            reversed::<$sample, 3, 2>(&mut rng);
            reversed::<$sample, 4, 3>(&mut rng);
        )*};
    }
    of!(u8, i16, u32);
    reversed::<u16, 4, 4>(&mut rng);
}

#[test]
fn an_operand_of_no_size_may_have_strides() -> Result<(), Error> {
    let bytes = Vec::from_iter((0..scaled(100_000, 2100)).map(|i| i as u8));
    let nothing = View::<(), 1>::from_bytes(&bytes, [bytes.len()], [1], 0)?;
    let mut out = vec![0; bytes.len()];
    View::new(&bytes, [bytes.len()])?.flip(0)?.zip_into(&nothing, &mut out[..], |&x, ()| x)?;
    assert!(out.iter().eq(bytes.iter().rev()));
    Ok(())
}

#[test]
fn wide_elements_narrow_and_are_each_seen_once() {
    let mut rng = Rng(3);
    let f = |x: u64| [x as u8, (x >> 9) as u8, (x >> 56) as u8];
    for shape in shapes().flat_map(|shape| sample([shape; 16], 1)) {
        let (src, dst) =
            (Input::new::<u64>(&mut rng, shape), Geometry::scattered(&mut rng, 3, shape));
        check(
            &dst,
            |i| f(src.at(i)),
            |out| {
                let mut calls = 0;
                src.geometry.view(&src.bytes).map_into(&mut dst.view_mut(out), |&x| {
                    calls += 1;
                    f(x)
                })?;
                assert_eq!(calls, dst.count());
                Ok(())
            },
        );
    }
}

#[test]
fn operands_that_do_not_broadcast_change_nothing() -> Result<(), Error> {
    let (pair, triple) = (View::new(&[1, 2], [2])?, View::new(&[1, 2, 3], [3])?);
    let (mut out, sum) = ([0; 2], |a: &i32, b: &i32, c: &i32| a + b + c);
    assert!(matches!(
        pair.zip3_into(&pair, &triple, &mut out, sum),
        Err(Error::Broadcast { from: 3, to: 2, .. })
    ));
    let mut own = ViewMut::new(&mut out, [2])?;
    assert!(matches!(
        own.zip_in_place(&triple, |x, y| *x += y),
        Err(Error::Broadcast { from: 3, to: 2, .. })
    ));
    let higher = own.zip_in_place(&pair.broadcast([2, 2])?, |x, y| *x += y);
    assert!(matches!(higher, Err(Error::RankMismatch { expected: 2, actual: 1, .. })));
    let nowhere = own.split_at(0, 0)?.0.zip_in_place(&View::new(&[1], [1])?, |x, y| *x += y);
    assert!(matches!(nowhere, Err(Error::EmptyDestination { axis: 0, .. })));
    assert_eq!(out, [0; 2]);
    Ok(())
}

const SIDE: usize = scaled(170, 46);
const LEN: usize = SIDE * SIDE;

fn transposed<T>(data: &[T]) -> View<'_, T, 2> {
    View::new(data, [SIDE; 2]).unwrap().transpose()
}

fn across(i: usize) -> usize {
    i % SIDE * SIDE + i / SIDE
}

/// Requires a closure to see each element where it lies, beside an operand that is staged.
fn assert_seen_in_place<T>(make: impl Fn() -> T) {
    let (data, bytes) = (Vec::from_iter((0..LEN).map(|_| make())), vec![0u8; LEN]);
    let (dense, mut addresses) = (View::new(&data, [SIDE; 2]).unwrap(), vec![0; LEN]);
    let address = |x: &T, _: &u8| std::ptr::from_ref(x).addr();
    let expected = |i: usize| address(&data[i], &0);
    on_each_isa(|_| {
        dense.zip_into(&transposed(&bytes), &mut addresses, address).unwrap();
        assert!(addresses.iter().copied().eq((0..LEN).map(expected)));
        dense.transpose().zip_into(&transposed(&bytes), &mut addresses, address).unwrap();
        assert!(addresses.iter().copied().eq((0..LEN).map(across).map(expected)));
    });
}

#[test]
fn what_is_not_a_number_is_never_seen_as_a_copy() {
    #[repr(transparent)]
    struct Wrapped(u8);

    assert_seen_in_place(|| Cell::new(1u8));
    assert_seen_in_place(|| [Cell::new(1u8), Cell::new(2)]);
    assert_seen_in_place(|| (1u8, 2u16));
    assert_seen_in_place(|| Wrapped(1));
    assert_seen_in_place(|| &1u8);
    assert_seen_in_place(|| Box::new(1u8));
}

#[test]
fn results_with_padding_or_pointers_cross_layouts() -> Result<(), Error> {
    let data = Vec::from_iter(0..LEN as u16);
    let (mut padded, mut small, mut borrowed) = (vec![(0, 0); LEN], vec![None; LEN], vec![&0; LEN]);
    transposed(&data).map_into(&mut padded, |&x| (x as u8, x))?;
    transposed(&data).map_into(&mut small, |&x| (x % 2 == 0).then_some(x.to_le_bytes()))?;
    transposed(&data).map_into(&mut borrowed, |&x| &data[usize::from(x)])?;
    for (i, x) in (0..LEN).map(|i| (i, across(i) as u16)) {
        assert_eq!(
            (padded[i], small[i], *borrowed[i]),
            ((x as u8, x), (x % 2 == 0).then_some(x.to_le_bytes()), x)
        );
    }
    Ok(())
}

#[test]
#[cfg_attr(not(panic = "unwind"), ignore = "needs unwinding")]
fn a_panic_leaves_old_or_new_values_and_loses_no_change_in_place() {
    let data = Vec::from_iter((0..LEN as u32).map(|i| i % 200));
    let fuse = |left: &mut usize| {
        *left = left.checked_sub(1).unwrap_or_else(|| resume_unwind(Box::new(())))
    };
    on_each_isa(|_| {
        for calls in [0, LEN / 2, LEN - 1] {
            let (mut out, mut left) = (vec![255u8; LEN], calls);
            let narrow = || {
                transposed(&data).map_into(&mut out, |&x| {
                    fuse(&mut left);
                    x as u8
                })
            };
            assert!(catch_unwind(AssertUnwindSafe(narrow)).is_err());
            assert!((0..LEN).all(|i| out[i] == 255 || u32::from(out[i]) == data[across(i)]));

            let (mut out, mut left) = (vec![0u8; LEN], calls);
            let count = || {
                ViewMut::new(&mut out, [SIDE; 2])?.zip_in_place(&transposed(&data), |x, _| {
                    fuse(&mut left);
                    *x += 1;
                })
            };
            assert!(catch_unwind(AssertUnwindSafe(count)).is_err());
            assert_eq!(out.iter().filter(|&&x| x == 1).count(), calls);
        }
    });
}
