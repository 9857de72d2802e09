//! Row by row, with any steps and any element width: reversed, stepped and repeated rows, and
//! whatever no other kernel takes.

use core::mem::MaybeUninit;

use super::{gaps, scalar};
use crate::nest::{self, Block, Loop, Pointers};
use crate::simd::{self, CACHED, HAS_VECTORS, HOSTED};

/// A nest whose second loop is shorter than this, and its first much shorter, is walked by a table.
const LONG_ROW: usize = 64;
/// The most entries in that table.
const TABLE: usize = 256;
/// From this width on, `memcpy` repays the call.
const MEMCPY_WIDTH: usize = 1024;

/// Whether `memcpy` may crawl. glibc's moves 2 KiB to the size of L2 by `rep movsb`, which takes a Zen 3
/// fifteen times as long if, within a page, the destination is under 32 bytes above the source.
#[inline(always)]
pub fn stalls_memcpy([dst, src]: Pointers<2>, width: usize) -> bool {
    cfg!(target_arch = "x86_64")
        && (2 << 10..=1 << 20).contains(&width)
        && (1..32).contains(&(dst.addr().wrapping_sub(src.addr()) % 4096))
}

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
                let $move = |at| $crate::copy::move_element::<$chunk>(at, $known);
                $body
            }
        )*}
    };
}
pub(crate) use with_mover;

/// Copies one element in chunks of `C` bytes, the last of which may overlap the one before.
///
/// # Safety
/// The copy contract. `width` is at least `C`, and below `2 * C` unless `C` is 32.
#[inline(always)]
pub unsafe fn move_element<const C: usize>([dst, src]: Pointers<2>, width: usize) {
    debug_assert!(width >= C && (C == 32 || width < 2 * C));
    // SAFETY: each chunk starts at `width - C` or before, so it lies within the element.
    unsafe {
        if C == 32 && width >= MEMCPY_WIDTH && !stalls_memcpy([dst, src], width) {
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
        if width != C {
            chunk(width.wrapping_sub(C));
        }
    }
}

/// # Safety
/// The copy contract, for a simplified nest and elements of `width` bytes.
pub unsafe fn copy(nest: &mut [Loop<2>], first: Pointers<2>, width: usize) {
    if HAS_VECTORS
        && let [channels, pixels, outer @ ..] = nest
        && width <= 4
        && let Some(kernel) = gaps::kernel(width, *channels, *pixels)
    {
        // SAFETY: the kernel is for these two loops of the caller's nest.
        return nest::each(outer, first, |first| unsafe { kernel(first, pixels.len) });
    }
    if HAS_VECTORS
        && let [pixels, outer @ ..] = nest
        && width <= 4
        && let Some(&channels) = outer.iter().find(|level| level.step[1] == width.cast_signed())
        && let Some(kernel) = gaps::splitter(width, *pixels, channels)
    {
        nest::bring_forward(outer, |level| usize::from(level.step[1] != width.cast_signed()));
        let (channels, outer) = nest::split_inner(outer);
        // SAFETY: the kernel is for these two loops of the caller's nest.
        return nest::each(outer, first, |first| unsafe {
            kernel(first, pixels.len, channels.step[0])
        });
    }
    if HAS_VECTORS
        && let [pixels, outer @ ..] = nest
        && let Some(kernel) = gaps::kernel_for_runs(width, *pixels)
    {
        // SAFETY: the kernel is for this loop of the caller's nest.
        return nest::each(outer, first, |first| unsafe { kernel(first, pixels.len) });
    }
    if HOSTED
        && let [inner, next, ..] = nest
        && next.len < LONG_ROW
        && inner.len < LONG_ROW / 4
        && next.step[0] == inner.step[0] * inner.len.cast_signed()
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

/// For a nest of short loops: those that make one row of the destination become one table
/// of offsets in the source.
///
/// # Safety
/// The copy contract, for elements of `width` bytes.
#[inline(never)]
unsafe fn tabulated(nest: &mut [Loop<2>], first: Pointers<2>, width: usize) {
    // Building the table should cost little beside using it.
    let most = (nest::count(nest) / 4).min(TABLE);
    let step = nest.first().map_or(0, |level| level.step[0]);
    let mut table = [const { MaybeUninit::<isize>::uninit() }; TABLE];
    table[0].write(0);
    // The table holds `len` entries for each of `repeats` iterations of `cut`.
    let (mut len, mut repeats, mut cut, mut outer) = (1, 1, Loop::ONCE, nest);
    while repeats == cut.len
        && outer.first().is_some_and(|next| next.step[0] == step * (len * repeats).cast_signed())
    {
        len *= repeats;
        (cut, outer) = nest::split_inner(outer);
        repeats = (most / len).clamp(1, cut.len);
        for entry in len..len * repeats {
            // SAFETY: the entries are written in order.
            let before = unsafe { table[(entry - len) % TABLE].assume_init() };
            table[entry % TABLE].write(before + cut.step[1]);
        }
    }
    // SAFETY: so many entries have been written. They are the source's offsets within a piece of
    // `cut`, over which the destination moves by `step`.
    unsafe {
        let table = crate::view::assume_init(&mut table[..len * repeats]);
        with_mover!(width, |move_one| nest::each(outer, first, |first| {
            for ([mut dst, src], piece) in cut.pieces(first, repeats) {
                let mut one = |&offset: &isize| {
                    move_one([dst, src.offset(offset)]);
                    dst = dst.wrapping_offset(step);
                };
                let (fours, rest) = table[..len * piece.len].as_chunks::<4>();
                fours.iter().for_each(|four| four.iter().for_each(&mut one));
                rest.iter().for_each(one);
            }
        }));
    }
}

/// Walks the nest as it is, which suits few elements.
///
/// # Safety
/// The copy contract, for elements of `width` bytes.
pub unsafe fn unplanned(nest: &mut [Loop<2>], first: Pointers<2>, width: usize) {
    simd::widest(
        #[inline(always)]
        // SAFETY: the mover suits the width, and is given the nest's elements.
        move |_| unsafe { with_mover!(width, |move_one| nest::each(nest, first, move_one)) },
    );
}

/// An integer at any address.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<U>(U);

/// # Safety
/// The copy contract, for elements of `U`'s size.
#[inline(always)]
unsafe fn by_step<U: Copy>(block: Block<2>) {
    let Block { first, inner, cross } = block;
    let size = size_of::<U>().cast_signed();
    macro_rules! constant_steps {
        ($($step:literal)*) => {$(
            if inner.step == [size, size.wrapping_mul($step)] {
                for row in 0..cross.len {
                    let [dst, src] = block.row::<CACHED>(row);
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
                src.offset(STEP.wrapping_mul(i.cast_signed())).read_unaligned()
            };
            dst.add(i).write_unaligned(value);
        }
    }
}
