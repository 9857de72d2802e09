//! Helium, with its integer instructions alone. The parent module states what each function needs.
//!
//! A loop from `dlstp` or `wlstp` to `letp` counts elements in `lr`, and in its last round turns off the
//! lanes that have none. Those lanes neither load nor store. Some instructions take only a low or an even
//! register, so a few are named.

use core::arch::asm;

use super::measure::{Measure, Window};
use crate::element::Number;
use crate::nest::{Block, Pointers};

pub const PRESENT: bool = true;
/// Whether `along` also finds the extremes of any number of 32-bit integers.
pub const WORDS: bool = true;

/// Every core with Helium has those loops, but `target-feature=+mve` does not tell the assembler so.
macro_rules! helium {
    ($($arguments:tt)*) => { asm!(".arch_extension lob", $($arguments)*) };
}

/// Calls a macro with the names that instructions have for `T`: its letter in a load, its sign and its bits;
/// and the last two for a lane that is twice as wide.
macro_rules! by_type {
    ($then:ident) => {
        match (size_of::<T>(), T::IS_SIGNED) {
            (1, true) => $then!("b", "s", 8, "h", 16),
            (1, false) => $then!("b", "u", 8, "h", 16),
            (_, true) => $then!("h", "s", 16, "w", 32),
            (_, false) => $then!("h", "u", 16, "w", 32),
        }
    };
}

#[inline(always)]
pub unsafe fn along<T: Number>(measure: Measure, first: *const T, len: usize) -> i64 {
    /// The bytes of four vectors, which a round of the first loop takes.
    const ROUND: usize = 64;
    let round = const { ROUND.div_ceil(size_of::<T>()) };
    let (rounds, rest) = (len.checked_div(round).unwrap_or(0), len & round.wrapping_sub(1));
    let (mut low, mut high) = (measure.identity::<T>(), 0i32);
    macro_rules! fold {
        ($letter:literal, $sign:literal, $bits:literal, $($wide:tt)*) => {
            match measure {
                Measure::Least => fold!(@ $letter, $sign, $bits, "vminv", "r2, q0"),
                Measure::Greatest => fold!(@ $letter, $sign, $bits, "vmaxv", "r2, q0"),
                Measure::Sum => fold!(@ $letter, $sign, $bits, "vaddva", "r2, q0"),
                Measure::Squares if $bits == 8 => fold!(@ "b", $sign, 8, "vmlava", "r2, q0, q0"),
                Measure::Squares => fold!(@ "h", $sign, 16, "vmlalva", "r2, r3, q0, q0"),
            }
        };
        (@ $letter:literal, $sign:literal, $bits:literal, $join:literal, $operands:literal) => {
            // SAFETY: the two loops read the caller's elements, once each.
            unsafe {
                helium!(
                    "wls lr, {rounds}, 3f",
                    "2:",
                    ".rept 4",
                    concat!("vldr", $letter, ".u", $bits, " q0, [{at}], #16"),
                    concat!($join, ".", $sign, $bits, " ", $operands),
                    ".endr",
                    "le lr, 2b",
                    "3:",
                    concat!("wlstp.", $bits, " lr, {rest}, 5f"),
                    "4:",
                    concat!("vldr", $letter, ".u", $bits, " q0, [{at}], #16"),
                    concat!($join, ".", $sign, $bits, " ", $operands),
                    "letp lr, 4b",
                    "5:",
                    at = inout(reg) first => _, rounds = in(reg) rounds, rest = in(reg) rest,
                    inout("r2") low, inout("r3") high, out("lr") _, out("q0") _,
                    options(pure, readonly, nostack),
                )
            }
        };
    }
    match (size_of::<T>(), measure) {
        (4, Measure::Least) if T::IS_SIGNED => fold!(@ "w", "s", 32, "vminv", "r2, q0"),
        (4, Measure::Least) => fold!(@ "w", "u", 32, "vminv", "r2, q0"),
        (4, _) if T::IS_SIGNED => fold!(@ "w", "s", 32, "vmaxv", "r2, q0"),
        (4, _) => fold!(@ "w", "u", 32, "vmaxv", "r2, q0"),
        _ => by_type!(fold),
    }
    match measure {
        Measure::Squares => i64::from(high) << 32 | i64::from(low.cast_unsigned()),
        _ => low.into(),
    }
}

#[inline(always)]
pub unsafe fn across<T: Number>(measure: Measure, first: Pointers<2>, len: usize, window: Window) {
    let [dst, src] = first;
    macro_rules! pool {
        ($letter:literal, $sign:literal, $bits:literal, $wide_letter:literal, $wide:literal) => {
            match measure {
                Measure::Least => pool!(@ "vmin", $letter, $sign, $letter, $bits, 16),
                Measure::Greatest => pool!(@ "vmax", $letter, $sign, $letter, $bits, 16),
                _ => pool!(@ "vadd", $letter, $sign, $wide_letter, $wide, 8),
            }
        };
        (@ $join:literal, $load:literal, $sign:literal, $store:literal, $bits:literal, $advance:literal) => {
            // SAFETY: a round reads the windows of a vector of the caller's outputs, and writes their places.
            unsafe {
                helium!(
                    concat!("vdup.", $bits, " q2, {taps_left}"),
                    concat!("dlstp.", $bits, " lr, {rows_left}"),
                    "2:",
                    "vmov q0, q2",
                    "mov r0, {src}",
                    "mov {rows_left}, {rows}",
                    "3:",
                    "mov {taps_left}, {taps}",
                    "4:",
                    concat!("vldr", $load, ".", $sign, $bits, " q1, [r0]"),
                    "add r0, {step}",
                    concat!($join, ".", $sign, $bits, " q0, q0, q1"),
                    "subs {taps_left}, #1",
                    "bne 4b",
                    "add r0, {skip}",
                    "subs {rows_left}, #1",
                    "bne 3b",
                    concat!("vstr", $store, ".", $bits, " q0, [{dst}], #16"),
                    concat!("add {src}, #", $advance),
                    "letp lr, 2b",
                    dst = inout(reg) dst => _, src = inout(reg) src => _,
                    taps_left = inout(reg) measure.identity::<T>() => _, rows_left = inout(reg) len => _,
                    taps = in(reg) window.taps.0, step = in(reg) window.taps.1,
                    rows = in(reg) window.rows.0, skip = in(reg) window.skip(),
                    out("r0") _, out("lr") _, out("q0") _, out("q1") _, out("q2") _,
                    options(nostack),
                )
            }
        };
    }
    by_type!(pool);
}

/// The offsets of a vector's lanes are unsigned, and 16 bits wide for elements of under four bytes. So they
/// count from the lowest lane, which is this many bytes below the first.
#[inline(always)]
fn below(step: isize, lanes: isize) -> isize {
    step.min(0).wrapping_mul(1isize.wrapping_sub(lanes))
}

#[inline(always)]
pub unsafe fn copy<T>(&Block { first, inner, cross }: &Block<2>) -> bool {
    let (size, [to, from]) = (size_of::<T>(), inner.step);
    let lanes = if size == 4 { 4 } else { 8 };
    let all = (to | from | cross.step[0] | cross.step[1]).cast_unsigned()
        | first[0].addr()
        | first[1].addr();
    if !matches!(size, 1 | 2 | 4)
        || size > align_of::<T>() && !all.is_multiple_of(size)
        || size < 4 && to.unsigned_abs().max(from.unsigned_abs()) > usize::from(u16::MAX / 7)
    {
        return false;
    }
    let lowest = [below(to, lanes), below(from, lanes)];
    macro_rules! gather {
        ($letter:literal, $bits:literal, $shift:literal, $bytes:literal) => {
            if to == size.cast_signed() {
                gather!(@ $letter, $bits, $shift, concat!("[r0], #", $bytes, " @ {to}"))
            } else {
                gather!(@ $letter, $bits, $shift, concat!("[r0, q2]\nadd r0, r0, {to}, lsl #", $shift))
            }
        };
        (@ $letter:literal, $bits:literal, $shift:literal, $places:expr) => {
            // SAFETY: a lane's address is that of the lowest plus an offset that has not wrapped, or has as the
            // address does. So the lanes that are on reach the block's elements, which are aligned for their size.
            unsafe {
                helium!(
                    concat!("vdup.", $bits, " q2, r0"),
                    concat!("vdup.", $bits, " q1, r1"),
                    "movs r0, #0",
                    concat!("vidup.u", $bits, " q0, r0, #1"),
                    concat!("vmla.u", $bits, " q2, q0, {to}"),
                    concat!("vmla.u", $bits, " q1, q0, {from}"),
                    "2:",
                    "mov r0, {dst}",
                    "mov r1, {src}",
                    concat!("dlstp.", $bits, " lr, {len}"),
                    "3:",
                    concat!("vldr", $letter, ".u", $bits, " q0, [r1, q1]"),
                    concat!("add r1, r1, {from}, lsl #", $shift),
                    concat!("vstr", $letter, ".", $bits, " q0, ", $places),
                    "letp lr, 3b",
                    "add {dst}, {dst_pitch}",
                    "add {src}, {src_pitch}",
                    "subs {rows}, #1",
                    "bne 2b",
                    dst = inout(reg) first[0].wrapping_offset(lowest[0].wrapping_neg()) => _,
                    src = inout(reg) first[1].wrapping_offset(lowest[1].wrapping_neg()) => _,
                    to = in(reg) to, from = in(reg) from, len = in(reg) inner.len,
                    dst_pitch = in(reg) cross.step[0], src_pitch = in(reg) cross.step[1],
                    rows = inout(reg) cross.len => _,
                    inout("r0") lowest[0] => _, inout("r1") lowest[1] => _,
                    out("lr") _, out("q0") _, out("q1") _, out("q2") _,
                    options(nostack),
                )
            }
        };
    }
    match size {
        1 => gather!("b", 16, 3, 8),
        2 => gather!("h", 16, 3, 16),
        _ => gather!("w", 32, 2, 16),
    }
    true
}

#[inline(always)]
pub unsafe fn copy_run([dst, src]: Pointers<2>, bytes: usize) {
    // SAFETY: the loop moves the caller's bytes, once each.
    unsafe {
        helium!(
            "dlstp.8 lr, {bytes}",
            "2:",
            "vldrb.u8 q0, [{src}], #16",
            "vstrb.8 q0, [{dst}], #16",
            "letp lr, 2b",
            dst = inout(reg) dst => _, src = inout(reg) src => _, bytes = in(reg) bytes,
            out("lr") _, out("q0") _,
            options(nostack, preserves_flags),
        );
    }
}
