//! A chain of maps as code for one **accumulator**, a group of vectors that stays in registers, and the
//! block that it runs on.
//!
//! So arithmetic costs no pass over memory, and all the inputs stream at once. Other functions are calls,
//! on a group that lies in a **slot**.

use core::mem::MaybeUninit;

use crate::element::{Floats, Real};
use crate::simd::WidestFloats;

/// The most vectors in a group.
pub const WIDE: usize = 8;
/// The fewest. Each group is a multiple of this.
pub const NARROW: usize = 4;
/// The most floats in a vector.
pub const MOST_WIDTH: usize = 16;
/// The room for a group.
pub const SLOT_BYTES: usize =
    WIDE * if WidestFloats::WIDTH > 1 { size_of::<WidestFloats>() } else { 16 };

/// The most operands of a function.
pub const OPERANDS: usize = 3;
/// The most values of a chain that are alive at once.
pub const MOST_SLOTS: usize = 6;
/// The room for the blocks of all the operands that a job cannot read or write where they lie.
pub const STAGE_BYTES: usize = if cfg!(target_family = "wasm") { 4 << 10 } else { 8 << 10 };

/// The memory that jobs work in.
#[repr(C, align(64))]
pub struct Buffers {
    slots: MaybeUninit<[[u8; SLOT_BYTES]; OPERANDS + MOST_SLOTS]>,
    pub stage: MaybeUninit<[u8; STAGE_BYTES]>,
}

/// What an [`Instruction`] does with the accumulator `x`, its place `p` and its other place `q`.
///
/// With `Fixed`, the last place that is named has one float for each row. Otherwise it has vectors.
#[derive(Clone, Copy, PartialEq)]
pub enum Code {
    /// `x = p`
    Load,
    LoadFixed,
    /// The same with the lanes of each pair exchanged.
    LoadSwapped,
    /// The same from half as many floats, each of which is taken twice.
    LoadDoubled,
    /// `p = x`
    Store,
    /// `x += p`, and so on.
    Add,
    AddFixed,
    Subtract,
    SubtractFixed,
    /// `x = p - x`
    SubtractFrom,
    Multiply,
    MultiplyFixed,
    Divide,
    DivideFixed,
    /// `x = q` where `p` is 0.
    Replace,
    ReplaceFixed,
    Relu,
    /// `x = f(x, …)`, where `place` is the number of the function.
    Call,
}

/// How an instruction reads a place.
#[derive(Clone, Copy, PartialEq)]
pub enum Read {
    Not,
    Vectors,
    Fixed,
    Swapped,
    Doubled,
}

impl Code {
    /// Those of `p` and `q`.
    #[inline(always)]
    pub const fn reads(self) -> [Read; 2] {
        match self {
            Self::Load
            | Self::Add
            | Self::Subtract
            | Self::SubtractFrom
            | Self::Multiply
            | Self::Divide => [Read::Vectors, Read::Not],
            Self::LoadFixed
            | Self::AddFixed
            | Self::SubtractFixed
            | Self::MultiplyFixed
            | Self::DivideFixed => [Read::Fixed, Read::Not],
            Self::LoadSwapped => [Read::Swapped, Read::Not],
            Self::LoadDoubled => [Read::Doubled, Read::Not],
            Self::Replace => [Read::Vectors; 2],
            Self::ReplaceFixed => [Read::Vectors, Read::Fixed],
            Self::Store | Self::Relu | Self::Call => [Read::Not; 2],
        }
    }

    /// One vector of the new accumulator, but for a call.
    #[inline(always)]
    pub(crate) fn apply<V: Real>(self, x: V, p: V, q: V) -> V {
        match self {
            Self::Load | Self::LoadFixed | Self::LoadSwapped | Self::LoadDoubled => p,
            Self::Add | Self::AddFixed => x.plus(p),
            Self::Subtract | Self::SubtractFixed => x.minus(p),
            Self::SubtractFrom => p.minus(x),
            Self::Multiply | Self::MultiplyFixed => x.times(p),
            Self::Divide | Self::DivideFixed => x.over(p),
            Self::Replace | Self::ReplaceFixed => choose(p, x, q),
            Self::Relu => relu(x),
            Self::Store | Self::Call => x,
        }
    }
}

impl Read {
    /// The vector at `at`, or `otherwise` if nothing is read.
    ///
    /// # Safety
    /// The floats that this way reads are readable.
    #[inline(always)]
    pub(crate) unsafe fn vector<V: Floats>(self, set: V::Set, at: *mut u8, otherwise: V) -> V {
        // SAFETY: passed on from the caller.
        unsafe {
            match self {
                Self::Not => otherwise,
                Self::Vectors => V::read(set, at.cast()),
                Self::Fixed => V::repeat(set, at.cast::<V::Float>().read()),
                Self::Swapped => V::read_swapped(set, at.cast()),
                Self::Doubled => V::read_doubled(set, at.cast()),
            }
        }
    }

    /// The bytes from one vector to the next along a row.
    #[inline(always)]
    pub const fn spacing<V>(self) -> isize {
        match self {
            Self::Not | Self::Fixed => 0,
            Self::Vectors | Self::Swapped => size_of::<V>().cast_signed(),
            Self::Doubled => size_of::<V>().cast_signed() / 2,
        }
    }
}

/// `then` where `condition` is not zero, and so also where it is NaN.
#[inline(always)]
pub fn choose<V: Real>(condition: V, then: V, otherwise: V) -> V {
    condition.where_equal(condition.filled(0.0), otherwise, then)
}

#[inline(always)]
pub fn relu<V: Real>(x: V) -> V {
    x.where_at_most(x.filled(0.0), x.filled(0.0), x)
}

#[derive(Clone, Copy)]
pub struct Instruction {
    pub code: Code,
    pub place: u8,
    pub other: u8,
}

/// Replaces the `len` floats at the start of a slot with a function of them. Further operands are in
/// the slots that follow.
///
/// # Safety
/// Those are initialised, and `len` is that of a group of the vectors that it was selected for.
pub type Function = unsafe fn(slot: *mut u8, len: usize);

/// Where an operand lies. All distances count bytes.
#[derive(Clone, Copy)]
pub struct Place {
    pub first: *mut u8,
    /// From one row to the next.
    pub pitch: isize,
    /// From one column to the next.
    step: isize,
    /// From one vector of a group to the next, for each [`Shape`].
    spacing: [isize; 3],
    /// From one plane to the next, in each of their loops.
    pub further: [isize; 2],
}

impl Place {
    #[inline(always)]
    pub fn new(first: *mut u8, step: isize, pitch: isize, width: usize) -> Self {
        Self {
            first,
            pitch,
            step,
            spacing: [pitch, step.wrapping_mul(width.cast_signed()), 0],
            further: [0; 2],
        }
    }

    /// Each group is in the same place, with its vectors of `bytes` in turn.
    #[inline(always)]
    pub fn slot(first: *mut u8, bytes: usize) -> Self {
        Self { first, pitch: 0, step: 0, spacing: [bytes.cast_signed(); 3], further: [0; 2] }
    }

    #[inline(always)]
    pub fn at(&self, [row, column]: [usize; 2]) -> *mut u8 {
        self.first
            .wrapping_offset(self.pitch * row.cast_signed() + self.step * column.cast_signed())
    }

    #[inline(always)]
    pub fn plane(&self, [inner, outer]: [usize; 2]) -> *mut u8 {
        self.first.wrapping_offset(
            self.further[0] * inner.cast_signed() + self.further[1] * outer.cast_signed(),
        )
    }

    #[inline(always)]
    pub fn spacing(&self, shape: Shape) -> isize {
        self.spacing[shape as usize]
    }
}

/// How the vectors of a group lie.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Down,
    Along,
    /// They are all the same one.
    Single,
}

/// How groups of vectors cover a block. Groups along each row take its first `wide` columns. Narrow groups
/// of one `shape` take the rest, and the last in each direction reaches back.
#[derive(Clone, Copy)]
pub struct Cover {
    pub wide: usize,
    pub shape: Shape,
    /// The rows and the columns of such a group.
    pub height: usize,
    pub breadth: usize,
}

impl Cover {
    #[inline(always)]
    pub fn of(len: usize, rows: usize, width: usize) -> Self {
        let (shape, height, breadth) =
            if len >= NARROW * width && (rows < NARROW || len & (NARROW * width - 1) == 0) {
                (Shape::Along, 1, NARROW * width)
            } else if rows >= NARROW {
                (Shape::Down, NARROW, width)
            } else {
                (Shape::Single, 1, width)
            };
        Self { wide: len & !(WIDE * width - 1), shape, height, breadth }
    }

    /// Whether some positions of such a block are made twice.
    #[inline]
    pub fn repeats(len: usize, rows: usize, width: usize) -> bool {
        let Self { wide, height, breadth, .. } = Self::of(len, rows, width);
        len != wide && (len & (breadth - 1) != 0 || rows & (height - 1) != 0)
    }
}

/// A block of `rows` rows of `len` floats, and what to do with it.
///
/// Running it needs: there are rows, and `len` is at least the width of the vectors. The code starts by loading.
/// Each instruction names places and functions that exist, and a function was selected for those vectors. At
/// every position of the block, what is read is an initialised float and what is written is a place for
/// one. For pairs, `len` and the width are even. `arguments` is a slot, before as many more as a function reads.
/// The result overlaps no operand, unless they are the same floats and this is a shortcut or the cover
/// [repeats](Cover::repeats) none.
pub struct Job<'a> {
    pub code: &'a [Instruction],
    pub places: *const Place,
    pub functions: *const Function,
    pub arguments: *mut u8,
    /// Where the accumulator goes at the end.
    pub result: Place,
    pub len: usize,
    pub rows: usize,
    /// Two loops that repeat the rows. Only a [shortcut](super::shortcuts) may be given more than one plane.
    pub planes: [usize; 2],
    /// How many bytes ahead the first operand is worth prefetching, or 0 if all is likely to be in cache.
    pub ahead: usize,
}

/// # Safety
/// As the job states, for the vectors that it was selected for.
pub type Run = unsafe fn(&Job<'_>);
