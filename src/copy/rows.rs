//! Row by row, with any steps and any element width: reversed, stepped and repeated rows, and
//! whatever no other kernel takes.

use core::mem::MaybeUninit;

use super::offsets::Offsets;
use super::scalar;
use crate::nest::{self, Block, Loop, Pointers};
use crate::simd::{self, CACHED, HOSTED};

/// A nest with no loop this long, and a much shorter first one, is walked by a table.
const LONG_ROW: usize = 64;
/// The most entries in that table.
const TABLE: usize = 256;
/// From this width on, `memcpy` repays the call.
const MEMCPY_WIDTH: usize = 1024;

/// Evaluates `$body` with `$move` as a function of `[destination, source]` that copies `$width`
/// bytes, compiled once for each class of width.
macro_rules! with_mover {
    ($width:expr, |$move:ident| $body:expr) => {
        with_mover!(@ $width, $move, $body, 1 => 1, 1; 2 => 2, 2; 3 => 2, 3; 4 => 4, 4; 8 => 8, 8;
            5..=7 => 4, $width; 9..=15 => 8, $width; 16..=31 => 16, $width; _ => 32, $width)
    };
    (@ $width:expr, $move:ident, $body:expr, $($widths:pat => $chunk:literal, $known:expr);*) => {
        match $width {$(
            $widths => {
                let $move = |at| $crate::copy::rows::move_element::<$chunk>(at, $known);
                $body
            }
        )*}
    };
}
pub(super) use with_mover;

/// Copies one element in chunks of `C` bytes, the last of which may overlap the one before.
///
/// # Safety
/// The copy contract. `width` is at least `C`, and below `2 * C` unless `C` is 32.
#[inline(always)]
pub unsafe fn move_element<const C: usize>([dst, src]: Pointers<2>, width: usize) {
    // SAFETY: each chunk starts at `width - C` or before, so it lies within the element.
    unsafe {
        if C == 32 && width >= MEMCPY_WIDTH {
            return dst.copy_from_nonoverlapping(src, width);
        }
        let chunk = |offset| dst.add(offset).copy_from_nonoverlapping(src.add(offset), C);
        chunk(0);
        let mut offset = C;
        while C == 32 && offset + 2 * C < width {
            chunk(offset);
            chunk(offset + C);
            offset += 2 * C;
        }
        if C == 32 && offset + C < width {
            chunk(offset);
        }
        chunk(width - C);
    }
}

/// # Safety
/// The copy contract, for a simplified nest and elements of `width` bytes.
pub unsafe fn copy(nest: &mut [Loop<2>], first: Pointers<2>, width: usize) {
    if HOSTED
        && nest.iter().all(|level| level.len < LONG_ROW)
        && nest.first().is_some_and(|level| level.len < LONG_ROW / 4)
    {
        // SAFETY: passed on from the caller.
        return unsafe { tabulated(nest, first, width) };
    }
    nest::each_block::<2, CACHED>(nest, first, &mut |&block| {
        simd::widest(
            #[inline(always)]
            // SAFETY: the block is a part of the caller's nest, and each type has the width matched.
            move |_| unsafe {
                match width {
                    1 => by_step::<u8>(block),
                    2 => by_step::<u16>(block),
                    4 => by_step::<u32>(block),
                    8 => by_step::<u64>(block),
                    _ => with_mover!(width, |move_one| for row in 0..block.cross.len {
                        let first = block.cross.moved(block.first, row);
                        (0..block.inner.len).for_each(|i| move_one(block.inner.moved(first, i)));
                    }),
                }
            },
        );
    });
}

/// For a nest of short loops: the inner ones become one table of offsets.
///
/// # Safety
/// The copy contract, for elements of `width` bytes.
#[inline(never)]
unsafe fn tabulated(nest: &mut [Loop<2>], first: Pointers<2>, width: usize) {
    // Building the table should cost little beside using it.
    let most = (nest::count(nest) / 8).clamp(LONG_ROW / 4, TABLE);
    let depth = (1..=nest.len()).take_while(|&depth| nest::count(&nest[..depth]) <= most).count();
    let (inner, outer) = nest.split_at_mut(depth);
    let len = nest::count(inner);

    let mut tables = [[const { MaybeUninit::uninit() }; TABLE]; 2];
    let [to, from] = &mut tables;
    let (mut to, mut from) = (Offsets::new(inner, 0, to), Offsets::new(inner, 1, from));
    let (to, from) = (to.of(0..len), from.of(0..len));
    // SAFETY: the tables hold the offsets of each iteration of the inner loops.
    unsafe {
        with_mover!(width, |move_one| nest::each(outer, first, |[dst, src]| {
            to.iter()
                .zip(from)
                .for_each(|(&to, &from)| move_one([dst.offset(to), src.offset(from)]));
        }));
    }
}

/// An integer at any address.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<U>(U);

/// # Safety
/// The copy contract, for elements of `U`'s size.
#[inline(always)]
unsafe fn by_step<U: Copy>(Block { first, inner, cross }: Block<2>) {
    let size = size_of::<U>().cast_signed();
    macro_rules! constant_steps {
        ($($step:literal)*) => {$(
            if inner.step == [size, size.wrapping_mul($step)] {
                for row in 0..cross.len {
                    let [dst, src] = cross.moved(first, row);
                    // SAFETY: this is a row of the block, and its steps are as matched.
                    unsafe { stepped::<U, $step>(dst.cast(), src.cast(), inner.len) };
                }
                return;
            }
        )*};
    }
    constant_steps!(-1 0 2 3 4);
    for row in 0..cross.len {
        // SAFETY: this is a row of the block, and the type needs no alignment.
        unsafe { scalar::strided::<Unaligned<U>, 4>(cross.moved(first, row), inner) };
    }
}

/// A plain loop, which the compiler vectorises. Explicit vectors could not: they would have to read
/// the gaps between the elements, which may belong to another thread.
///
/// # Safety
/// The copy contract, for `len` adjacent destinations and sources that are `STEP` elements apart.
#[inline(always)]
unsafe fn stepped<U: Copy, const STEP: isize>(dst: *mut U, src: *const U, len: usize) {
    // SAFETY: `i` is below `len`, which is not 0.
    unsafe {
        let repeated = src.read_unaligned();
        for i in 0..len {
            let value = if STEP == 0 {
                repeated
            } else {
                src.offset(STEP * i.cast_signed()).read_unaligned()
            };
            dst.add(i).write_unaligned(value);
        }
    }
}
