//! The DSP extension, where a register holds four bytes or two halfwords. Its cores load and store
//! words at any address. The parent module states what each function needs.

use core::arch::asm;

use super::measure::{Measure, Window};
use crate::element::Number;
use crate::nest::{Block, Pointers, unrolled};
use crate::simd::{hidden, rolled};

pub const PRESENT: bool = true;
pub const WORDS: bool = false;

const WORD: usize = 4;

/// Runs instructions on registers alone, and gives `out`.
macro_rules! compute {
    ($($line:literal),+; $($name:ident = $value:expr),+) => {{
        let out: u32;
        // SAFETY: the instructions write only `out` and the flags. If the core lacks one, so does the assembler.
        unsafe {
            asm!($($line),+, out = lateout(reg) out, $($name = in(reg) $value),+, options(pure, nomem, nostack));
        }
        out
    }};
}

/// `value` in each lane of a word of `T`s.
#[inline(always)]
fn splat<T>(value: i32) -> u32 {
    match size_of::<T>() {
        1 => u32::from(value as u8).wrapping_mul(0x0101_0101),
        _ => u32::from(value as u16).wrapping_mul(0x0001_0001),
    }
}

/// In each lane, the lesser or the greater of the two.
#[inline(always)]
fn extreme<T: Number>(measure: Measure, mut best: u32, new: u32) -> u32 {
    // A subtraction sets a flag for each lane that is not below the other's, and `sel` follows them.
    macro_rules! select {
        ($subtract:literal) => {
            match measure {
                Measure::Least => select!($subtract, "{new}, {best}"),
                _ => select!($subtract, "{best}, {new}"),
            }
        };
        ($subtract:literal, $operands:literal) => {
            // SAFETY: as in `compute!`.
            unsafe {
                asm!(
                    concat!($subtract, " {spare}, ", $operands), "sel {best}, {best}, {new}",
                    best = inout(reg) best, new = in(reg) new, spare = out(reg) _,
                    options(pure, nomem, nostack),
                )
            }
        };
    }
    match (size_of::<T>(), T::IS_SIGNED) {
        (1, true) => select!("ssub8"),
        (1, false) => select!("usub8"),
        (_, true) => select!("ssub16"),
        (_, false) => select!("usub16"),
    }
    best
}

/// Adds the even bytes of `word` to the halfwords of one sum, and the odd ones to the other's.
#[inline(always)]
fn add_bytes<T: Number>([even, odd]: [u32; 2], word: u32) -> [u32; 2] {
    match T::IS_SIGNED {
        true => [
            compute!("sxtab16 {out}, {sum}, {word}"; sum = even, word = word),
            compute!("sxtab16 {out}, {sum}, {word}, ror #8"; sum = odd, word = word),
        ],
        false => [
            compute!("uxtab16 {out}, {sum}, {word}"; sum = even, word = word),
            compute!("uxtab16 {out}, {sum}, {word}, ror #8"; sum = odd, word = word),
        ],
    }
}

#[inline(always)]
fn halves<T: Number>(word: u32) -> [u32; 2] {
    match T::IS_SIGNED {
        true => [word as i16 as u32, (word.cast_signed() >> 16).cast_unsigned()],
        false => [word & 0xffff, word >> 16],
    }
}

/// Adds the products of the signed halfwords of the two.
#[inline(always)]
fn dot(sum: u32, a: u32, b: u32) -> u32 {
    compute!("smlad {out}, {a}, {b}, {sum}"; a = a, b = b, sum = sum)
}

/// Takes a word into a running value: a word of extremes, or a sum.
#[inline(always)]
fn take<T: Number>(measure: Measure, running: u64, word: u32) -> u64 {
    let low = running as u32;
    u64::from(match (measure, size_of::<T>()) {
        (Measure::Least | Measure::Greatest, _) => extreme::<T>(measure, low, word),
        (Measure::Sum, 1) => {
            let bytes = word ^ splat::<T>(bias::<T>());
            compute!("usada8 {out}, {bytes}, {zero}, {sum}"; bytes = bytes, zero = 0, sum = low)
        }
        (Measure::Sum, _) => dot(low, word ^ splat::<T>(bias::<T>()), splat::<T>(1)),
        (Measure::Squares, 1) => {
            let [even, odd] = add_bytes::<T>([0; 2], word);
            dot(dot(low, even, even), odd, odd)
        }
        (Measure::Squares, _) if T::IS_SIGNED => {
            let (mut low, mut high) = (low, (running >> 32) as u32);
            // SAFETY: as in `compute!`.
            unsafe {
                asm!(
                    "smlald {}, {}, {word}, {word}", inout(reg) low, inout(reg) high, word = in(reg) word,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            return u64::from(high) << 32 | u64::from(low);
        }
        (Measure::Squares, _) => {
            let [a, b] = halves::<T>(word).map(u64::from);
            return running.wrapping_add(a.wrapping_mul(a)).wrapping_add(b.wrapping_mul(b));
        }
    })
}

/// What [`take`] adds to each element of a sum, since it has instructions only for unsigned bytes and
/// signed halfwords.
#[inline(always)]
fn bias<T: Number>() -> i32 {
    match (size_of::<T>(), T::IS_SIGNED) {
        (1, true) => 1 << 7,
        (2, false) => -1 << 15,
        _ => 0,
    }
}

#[inline(always)]
pub unsafe fn along<T: Number>(measure: Measure, first: *const T, len: usize) -> i64 {
    const UNROLL: usize = 8;
    let lanes = const { WORD.div_ceil(size_of::<T>()) };
    let (words, rest) = (len.checked_div(lanes).unwrap_or(0), len & lanes.wrapping_sub(1));
    let (mut at, mut running) = (first.cast::<u32>(), splat::<T>(measure.identity::<T>()).into());
    // SAFETY: the loops read the whole words, and then the elements after them.
    unsafe {
        let mut left = words / UNROLL;
        while left != 0 {
            unrolled::<UNROLL>(
                #[inline(always)]
                |i| running = take::<T>(measure, running, at.add(i).read_unaligned()),
            );
            (at, left) = (at.add(UNROLL), left.wrapping_sub(1));
            rolled();
        }
        left = words % UNROLL;
        while left != 0 {
            running = take::<T>(measure, running, at.read_unaligned());
            (at, left) = (at.add(1), left.wrapping_sub(1));
            rolled();
        }
        if rest != 0 {
            let mut word = splat::<T>(measure.identity::<T>());
            if size_of::<T>() == 2 || rest & 2 != 0 {
                word = word << 16 | u32::from(at.cast::<u16>().read_unaligned());
            }
            if size_of::<T>() == 1 && rest & 1 != 0 {
                word = word << 8 | u32::from(first.add(len.wrapping_sub(1)).cast::<u8>().read());
            }
            running = take::<T>(measure, running, word);
        }
    }
    let low = running as u32;
    match measure {
        Measure::Least | Measure::Greatest => {
            let mut best = extreme::<T>(measure, low, low >> 16);
            if size_of::<T>() == 1 {
                best = extreme::<T>(measure, best, best >> 8);
            }
            best.cast_to::<T>().cast_to()
        }
        Measure::Sum => {
            let padded = len.wrapping_add(lanes.wrapping_sub(1)) & lanes.wrapping_neg();
            low.cast_signed().wrapping_sub(bias::<T>().wrapping_mul(padded as i32)).into()
        }
        Measure::Squares => running.cast_signed(),
    }
}

#[inline(always)]
pub unsafe fn across<T: Number>(measure: Measure, first: Pointers<2>, len: usize, window: Window) {
    let [dst, src] = first;
    // The last word reaches back.
    let (last, mut offset) = (len.wrapping_mul(size_of::<T>()).wrapping_sub(WORD), 0);
    loop {
        let mut running = [splat::<T>(measure.identity::<T>()); 2];
        window.each(
            src.wrapping_add(offset),
            #[inline(always)]
            |at| {
                // SAFETY: this is one tap of a word's worth of the windows.
                let word = unsafe { at.cast::<u32>().read_unaligned() };
                running = match (measure, size_of::<T>(), halves::<T>(word)) {
                    (Measure::Sum, 1, _) => add_bytes::<T>(running, word),
                    (Measure::Sum, _, [a, b]) => {
                        [running[0].wrapping_add(a), running[1].wrapping_add(b)]
                    }
                    _ => [extreme::<T>(measure, running[0], word); 2],
                };
            },
        );
        // SAFETY: these are the places for those windows.
        unsafe {
            if let Measure::Sum = measure {
                let [mut low, mut high] = running;
                if size_of::<T>() == 1 {
                    (low, high) = (low & 0xffff | high << 16, low >> 16 | high & !0xffff);
                }
                let place = dst.add(offset << 1).cast::<u32>();
                place.write_unaligned(low);
                place.add(1).write_unaligned(high);
            } else {
                dst.add(offset).cast::<u32>().write_unaligned(running[0]);
            }
        }
        if offset == last {
            return;
        }
        offset = offset.wrapping_add(WORD).min(last);
    }
}

#[inline(always)]
#[expect(clippy::extra_unused_type_parameters, reason = "another back end uses it")]
pub unsafe fn copy<T>(_: &Block<2>) -> bool {
    false
}

/// A `memcpy` would first align one side, and most then shift each word into place.
#[inline(always)]
pub unsafe fn copy_run([dst, src]: Pointers<2>, bytes: usize) {
    const UNROLL: usize = 8;
    let (mut to, mut from) = (dst.cast::<u32>(), src.cast::<u32>());
    // SAFETY: the loops move whole words, and then the last four bytes.
    unsafe {
        let mut left = bytes / const { WORD * UNROLL };
        while left != 0 {
            unrolled::<UNROLL>(
                #[inline(always)]
                |i| to.add(i).write_unaligned(from.add(i).read_unaligned()),
            );
            (to, from, left) =
                (hidden(to.add(UNROLL)), hidden(from.add(UNROLL)), left.wrapping_sub(1));
        }
        left = bytes / WORD % UNROLL;
        while left != 0 {
            to.write_unaligned(from.read_unaligned());
            (to, from, left) = (to.add(1), from.add(1), left.wrapping_sub(1));
            rolled();
        }
        let last = bytes.wrapping_sub(WORD);
        dst.add(last).cast::<u32>().write_unaligned(src.add(last).cast::<u32>().read_unaligned());
    }
}
