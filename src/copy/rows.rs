//! Row by row, with any steps and any element width: reversed, stepped and repeated rows, and
//! whatever no other kernel takes.

use super::scalar;
use crate::nest::{self, Block, Loop, Pointers};
use crate::simd::{self, CACHED};

/// From this width on, `memcpy` repays the call.
const MEMCPY_WIDTH: usize = 1024;

/// Evaluates `$body` with `$move` as a function of `[destination, source]` that copies `$width`
/// bytes, compiled once for each class of width.
macro_rules! with_mover {
    ($width:expr, |$move:ident| $body:expr) => {
        with_mover!(@ $width, $move, $body, 1 => 1, 2..=3 => 2, 4..=7 => 4, 8..=15 => 8, 16..=31 => 16, _ => 32)
    };
    (@ $width:expr, $move:ident, $body:expr, $($widths:pat => $chunk:literal),*) => {
        match $width {$(
            $widths => {
                let $move = |at| $crate::copy::rows::move_element::<$chunk>(at, $width);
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
