//! Conversions of a few instructions an element. On a microcontroller the loop around one would cost as much
//! again, so dense rows are unrolled there.

use core::mem::MaybeUninit;
use core::slice;

use crate::Error;
use crate::layout::Rank;
use crate::map::{self, In, Out};
use crate::nest::{Block, Loop, Output, Pointers, bind, unrolled};
use crate::simd::{CACHED, rolled};
use crate::view::{Target, ViewOf};

/// Writes `convert` of each element of the view, read as a `T`, to `dst`. `run` does that for a nest, where memory is cached.
///
/// # Safety
/// The view's elements are valid `T`s, and `dst`'s places for a `U`. `run` asks no more than [`map::run`] does.
#[inline(always)]
pub unsafe fn write<Element, T: Copy, U: Copy, R: Rank>(
    view: &ViewOf<'_, Element, R>,
    dst: Target<'_>,
    convert: impl Fn(T) -> U + Copy,
    run: impl FnOnce(&mut [Loop<2>], Pointers<2>),
) -> Result<(), Error> {
    let (dims, first) = (view.dims(), [dst.first, view.address()]);
    // Where the compiler can see that this holds, firmware links nothing for other layouts.
    if const { !CACHED }
        && let Output::Flat { len, .. } = dst.layout
        && dims.is_row_major(size_of::<T>())
    {
        if len != dims.count() {
            return Err(Error::LengthMismatch { expected: dims.count(), actual: len });
        }
        // SAFETY: both sides have so many adjacent elements, and `dst`'s exclusive borrow keeps them apart.
        unsafe { dense_row(first, len, convert) };
        return Ok(());
    }
    let mut nest = R::store(dims.rank(), Loop::ONCE);
    if bind::unary(nest.as_mut(), dst.layout, dims)? == 0 {
        return Ok(());
    }
    if const { CACHED } {
        run(nest.as_mut(), first);
    } else {
        // SAFETY: `bind` has checked that the nest pairs the elements of the two, which are apart. The blocks are
        // parts of it, since nothing is staged where memory is not cached.
        unsafe {
            map::run_blocks::<2, (Out<U>, In<T>)>(nest.as_mut(), first, &mut |block| {
                rows(block, convert)
            })
        };
    }
    Ok(())
}

/// The same, on the map kernel where memory is cached.
///
/// # Safety
/// As for [`write`].
#[inline(always)]
pub unsafe fn map<Element, T: Copy, U: Copy, R: Rank>(
    view: &ViewOf<'_, Element, R>,
    dst: Target<'_>,
    convert: impl Fn(T) -> U + Copy,
) -> Result<(), Error> {
    // SAFETY: passed on from the caller. The closures get the addresses of its elements, or of copies.
    unsafe {
        let make = move |[_, x]: Pointers<2>| convert(x.cast::<T>().read());
        write(view, dst, convert, |nest, first| {
            map::run::<2, (Out<U>, In<T>), U>(nest, first, make, |place, value| place.write(value));
        })
    }
}

/// # Safety
/// The block steps from readable `T`s to writable `U`s, all aligned and apart.
#[inline(always)]
unsafe fn rows<T: Copy, U: Copy>(block: &Block<2>, convert: impl Fn(T) -> U + Copy) {
    let inner = block.inner;
    block.each_row(|start| {
        // SAFETY: this is a row of the block.
        unsafe {
            if inner.step[0] == size_of::<U>().cast_signed()
                && inner.step[1] == size_of::<T>().cast_signed()
            {
                dense_row(start, inner.len, convert);
            } else {
                let (mut at, mut left) = (start, inner.len);
                while left != 0 {
                    at[0].cast::<U>().write(convert(at[1].cast::<T>().read()));
                    (at, left) = (inner.moved(at, 1), left.wrapping_sub(1));
                    rolled();
                }
            }
        }
    });
}

/// # Safety
/// As for [`rows`], with `len` adjacent elements on each side.
#[inline(always)]
unsafe fn dense_row<T: Copy, U: Copy>(
    [dst, src]: Pointers<2>,
    len: usize,
    convert: impl Fn(T) -> U,
) {
    // SAFETY: passed on from the caller. Neither slice has a gap.
    unsafe {
        by_eights(
            slice::from_raw_parts_mut(dst.cast(), len),
            slice::from_raw_parts(src.cast(), len),
            convert,
        )
    }
}

/// As slices, the two are known to be apart, which lets the compiler use Helium for integers.
#[inline(never)]
fn by_eights<T: Copy, U>(dst: &mut [MaybeUninit<U>], src: &[T], convert: impl Fn(T) -> U) {
    let ((places, last_places), (eights, last)) = (dst.as_chunks_mut::<8>(), src.as_chunks::<8>());
    for (places, eight) in places.iter_mut().zip(eights) {
        unrolled::<8>(
            #[inline(always)]
            |i| _ = places[i].write(convert(eight[i])),
        );
        rolled();
    }
    for (place, &x) in last_places.iter_mut().zip(last) {
        place.write(convert(x));
        rolled();
    }
}
