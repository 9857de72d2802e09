//! Turning the maps of a chain into a [job](crate::program::kernel::job)'s code.

use crate::program::ir::{Id, NONE, Operands};
use crate::program::kernel::formula::Formula;
use crate::program::kernel::job::{Code, Function, Instruction, OPERANDS, Run};
use crate::program::kernel::lanewise::Role;
use crate::program::kernel::shortcuts;

/// The most maps in one piece of code.
pub const MOST_MAPS: usize = 40;
/// The most instructions for one map.
const LONGEST_MAP: usize = 7;
/// The most places, so that a set of them is one word.
pub const MOST_PLACES: usize = u64::BITS as usize;

/// A place, and the instruction that loads from it.
#[derive(Clone, Copy)]
pub struct Source {
    pub place: u8,
    pub load: Code,
}

/// Code that is being written. The first [`OPERANDS`] places are the slots for a function's arguments.
pub struct Listing {
    code: heapless::Vec<Instruction, { MOST_MAPS * LONGEST_MAP }>,
    /// The instructions before this have been dropped.
    start: usize,
    pub functions: heapless::Vec<Function, MOST_MAPS>,
    /// That of the last function.
    alone: Option<Run>,
    /// The value in the accumulator.
    held: Id,
}

impl Listing {
    /// Adds one of no more than [`MOST_MAPS`] maps, whose result is `id` and is also stored in `slot`.
    ///
    /// # Safety
    /// `width` is that of a machine which the CPU can run.
    #[inline]
    pub unsafe fn add(
        &mut self,
        (id, formula, operands): (Id, &Formula, Operands),
        source: impl Fn(Id) -> Source,
        slot: Option<u8>,
        width: usize,
    ) {
        let [mut a, mut b, c] = operands;
        match formula.role {
            Role::Own(Code::Load) => self.load(a, source(a)),
            Role::Own(Code::Relu) => {
                self.load(a, source(a));
                self.push(Code::Relu, 0, 0);
            }
            Role::Own(Code::Replace) => {
                let condition = self.readable(a, source(a), false, 1);
                let other = self.readable(c, source(c), true, 2);
                self.load(b, source(b));
                self.push(twin(Code::Replace, other), condition.place, other.place);
            }
            Role::Own(Code::Subtract) if self.held == b && source(a).load == Code::Load => {
                self.push(Code::SubtractFrom, source(a).place, 0);
            }
            Role::Own(code) => {
                let is_fixed = |id| source(id).load == Code::LoadFixed;
                let awkward = |id| matches!(source(id).load, Code::LoadSwapped | Code::LoadDoubled);
                if matches!(code, Code::Add | Code::Multiply)
                    && self.held != a
                    && (self.held == b || awkward(b) || is_fixed(a))
                {
                    (a, b) = (b, a);
                }
                let second = self.readable(b, source(b), true, 1);
                self.load(a, source(a));
                self.push(twin(code, second), second.place, 0);
            }
            Role::Light | Role::Heavy => {
                for (argument, operand) in
                    [(1, b), (2, c)].into_iter().filter(|&(_, id)| id != NONE)
                {
                    self.load(operand, source(operand));
                    self.push(Code::Store, argument, 0);
                }
                self.load(a, source(a));
                self.push(Code::Call, self.functions.len() as u8, 0);
                // SAFETY: passed on from the caller.
                let kernels = unsafe { (formula.kernels)(width) };
                self.alone = kernels.alone;
                let added = self.functions.push(kernels.function);
                debug_assert!(added.is_ok());
            }
        }
        self.held = id;
        if let Some(slot) = slot {
            self.push(Code::Store, slot, 0);
        }
    }

    /// Drops the stores that nothing reads, as most values go straight on to the next map. Returns a quicker way
    /// than the machine's to run what remains on `T`s, if there is one, and whether that is a shortcut.
    ///
    /// # Safety
    /// As for [`add`](Self::add).
    #[inline]
    pub unsafe fn finish<T>(&mut self, width: usize) -> Option<(Run, bool)> {
        let (mut live, mut start) = (0u64, self.code.len());
        let bit = |place: u8| 1u64.wrapping_shl(place.into());
        for at in (0..self.code.len()).rev() {
            let instruction @ Instruction { code, place, other } = self.code[at];
            #[expect(clippy::wildcard_enum_match_arm, reason = "to keep a store is always right")]
            match code {
                Code::Store if live & bit(place) == 0 => continue,
                Code::Store => live &= !bit(place),
                Code::Call => live |= (1 << OPERANDS) - 1,
                _ => live |= bit(place) | bit(other),
            }
            start -= 1;
            self.code[start] = instruction;
        }
        self.start = start;
        let is = |instruction: &Instruction, code| instruction.code == code;
        match self.code() {
            [load, call] if is(load, Code::Load) && is(call, Code::Call) => {
                Some((self.alone?, false))
            }
            [load, less, call]
                if is(load, Code::Load)
                    && is(less, Code::SubtractFixed)
                    && is(call, Code::Call) =>
            {
                Some((self.alone?, false))
            }
            code if size_of::<T>() == size_of::<f32>() => {
                // SAFETY: passed on from the caller.
                Some((unsafe { shortcuts::find(code, width) }?, true))
            }
            _ => None,
        }
    }

    #[inline]
    pub fn code(&self) -> &[Instruction] {
        self.code.get(self.start..).unwrap_or_default()
    }

    #[inline]
    fn push(&mut self, code: Code, place: u8, other: u8) {
        let added = self.code.push(Instruction { code, place, other });
        debug_assert!(added.is_ok());
    }

    #[inline]
    fn load(&mut self, id: Id, source: Source) {
        if core::mem::replace(&mut self.held, id) != id {
            self.push(source.load, source.place, 0);
        }
    }

    /// `source` if an instruction other than a load can read it, and otherwise a copy in the slot `spare`.
    #[inline]
    fn readable(&mut self, id: Id, source: Source, may_be_fixed: bool, spare: u8) -> Source {
        if source.load == Code::Load || may_be_fixed && source.load == Code::LoadFixed {
            return source;
        }
        self.load(id, source);
        self.push(Code::Store, spare, 0);
        Source { place: spare, load: Code::Load }
    }
}

/// The form of `code` for its last operand.
#[inline]
fn twin(code: Code, operand: Source) -> Code {
    match (code, operand.load) {
        (Code::Add, Code::LoadFixed) => Code::AddFixed,
        (Code::Subtract, Code::LoadFixed) => Code::SubtractFixed,
        (Code::Multiply, Code::LoadFixed) => Code::MultiplyFixed,
        (Code::Divide, Code::LoadFixed) => Code::DivideFixed,
        (Code::Replace, Code::LoadFixed) => Code::ReplaceFixed,
        _ => code,
    }
}

impl Default for Listing {
    #[inline(always)]
    fn default() -> Self {
        Self {
            code: heapless::Vec::new(),
            start: 0,
            functions: heapless::Vec::new(),
            alone: None,
            held: NONE,
        }
    }
}
