//! Keeping the two sides in step: what each kind of use has to move, and what it leaves stale.
//!
//! A side is marked current only after its transfer has succeeded, and a transfer writes only what
//! is stale. So a failure, or a device that panics, loses nothing.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::memory::{Memory, Owner};
use super::runs::{Runs, Sides};
use super::spare::{self, Spare};
use super::{Device, Side};
use crate::Error;
use crate::view::assume_init;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Update,
    Overwrite,
}

/// An array without its element type or its device. Every range given to a method lies within it
/// and holds whole elements, and every device is the one that its buffers belong to.
// Invariants: `runs` covers `memory.layout`. Where a side is current, or within its `initialised`
// range, it has a buffer and those bytes have been written. An exported array is current on the
// device alone.
pub struct Mirror<B> {
    pub memory: Memory<B>,
    pub runs: Runs,
    /// For the host and the device, a range that an overwrite need not clear.
    initialised: (Range<usize>, Range<usize>),
    /// An element that a failed write has spoilt, and that neither side has taken back yet.
    spare: Option<Spare>,
}

impl<B> Mirror<B> {
    /// `current` must be true of all of `memory`.
    #[inline]
    pub fn new(memory: Memory<B>, current: Sides) -> Self {
        let size = memory.layout.size();
        let all_if = |side| 0..if current.has(side) { size } else { 0 };
        let initialised = (all_if(Side::Host), all_if(Side::Device));
        Self { memory, runs: Runs::new(size, current), initialised, spare: None }
    }

    #[inline]
    pub fn all(&self) -> Range<usize> {
        0..self.memory.layout.size()
    }

    /// Readies `bytes` for a borrow. If they are not empty, `side` then has them initialised.
    #[inline]
    pub fn prepare(
        &mut self,
        device: &impl Device<Buffer = B>,
        side: Side,
        access: Access,
        bytes: Range<usize>,
    ) -> Result<(), Error> {
        let ready = self.runs.everywhere().has(side)
            && (access == Access::Read || !self.runs.anywhere().has(side.other()))
            && self.spare.is_none();
        if ready { Ok(()) } else { self.mend_and_bring(device, side, access, bytes) }
    }

    #[cold]
    fn mend_and_bring(
        &mut self,
        device: &impl Device<Buffer = B>,
        side: Side,
        access: Access,
        bytes: Range<usize>,
    ) -> Result<(), Error> {
        self.mend(device)?;
        self.bring(device, side, access, bytes)
    }

    fn bring(
        &mut self,
        device: &impl Device<Buffer = B>,
        side: Side,
        access: Access,
        bytes: Range<usize>,
    ) -> Result<(), Error> {
        let after = |now: Sides| match access {
            Access::Read => now.with(side),
            Access::Update | Access::Overwrite => Sides::only(side),
        };
        if self.runs.within(bytes.clone()).all(|(_, now)| now == after(now)) {
            return Ok(());
        }
        if self.memory.is_exported(device) {
            return self.glimpse(device, access, bytes);
        }
        self.memory.allocate(device, side)?;
        while !self.runs.can_cut(&bytes) {
            self.join(device)?;
        }
        for (piece, now) in self.runs.clone().within(bytes.clone()) {
            if now.has(side) {
                continue;
            }
            let known = self.initialised(side);
            if access != Access::Overwrite {
                // SAFETY: `side` has just been allocated, and `now` is current in this piece.
                unsafe { self.refresh(device, side, piece.clone(), now) }?;
                // This cuts only where `can_cut` has allowed for.
                self.runs.update(piece, |now| now.with(side));
            } else if piece.start < known.start || known.end < piece.end {
                // SAFETY: `side` has just been allocated.
                unsafe { self.refresh(device, side, piece, Sides::NONE) }?;
            }
        }
        self.runs.update(bytes.clone(), after);
        let known = self.initialised(side);
        if bytes.start <= known.end && known.start <= bytes.end {
            *known = known.start.min(bytes.start)..known.end.max(bytes.end);
        } else if bytes.len() > known.len() {
            *known = bytes;
        }
        Ok(())
    }

    /// A host borrow of an exported array. The consumer may write at any time, so what is fetched
    /// does not count as current, and a write here could be lost.
    fn glimpse(
        &mut self,
        device: &impl Device<Buffer = B>,
        access: Access,
        bytes: Range<usize>,
    ) -> Result<(), Error> {
        // `is_exported` is the device's word, and a device is not trusted to keep the invariant.
        if access != Access::Read || self.runs.everywhere() != Sides::only(Side::Device) {
            return Err(Error::Exported);
        }
        self.memory.allocate(device, Side::Host)?;
        self.runs.clone().within(bytes).try_for_each(|(piece, now)| {
            // SAFETY: the host has just been allocated, and `now` is current in this piece.
            unsafe { self.refresh(device, Side::Host, piece, now) }
        })
    }

    fn initialised(&mut self, side: Side) -> &mut Range<usize> {
        match side {
            Side::Host => &mut self.initialised.0,
            Side::Device => &mut self.initialised.1,
        }
    }

    /// Writes `piece` on `side`: from the other side if `current` has that, and else as zeros.
    ///
    /// # Safety
    /// `side` must have a buffer. `piece` must be a part of one run and not empty, and the sides in
    /// `current` must be current there.
    unsafe fn refresh(
        &mut self,
        device: &impl Device<Buffer = B>,
        side: Side,
        piece: Range<usize>,
        current: Sides,
    ) -> Result<(), Error> {
        // SAFETY: by the caller's promise, and a current side has a buffer with those bytes written.
        unsafe {
            if current.has(side.other()) {
                self.memory.fetch(device, side, piece)
            } else {
                self.memory.zero(device, side, piece)
            }
        }
    }

    /// Makes room for another run, by making the shortest one like its neighbour.
    fn join(&mut self, device: &impl Device<Buffer = B>) -> Result<(), Error> {
        if let Some((run, now, wanted)) = self.runs.cheapest_join() {
            for side in Side::BOTH.into_iter().filter(|&side| wanted.has(side) && !now.has(side)) {
                // SAFETY: `side` is current in the neighbour, so it has a buffer.
                unsafe { self.refresh(device, side, run.clone(), now) }?;
            }
            self.runs.update(run, |_| wanted);
        }
        Ok(())
    }

    /// Frees `side`, after moving what only it has.
    pub fn evict(&mut self, device: &impl Device<Buffer = B>, side: Side) -> Result<(), Error> {
        if side == Side::Device && self.memory.is_held(device) {
            return Err(Error::Exported);
        }
        self.mend(device)?;
        for (run, now) in self.runs.clone().iter().filter(|&(_, now)| now == Sides::only(side)) {
            self.memory.allocate(device, side.other())?;
            // SAFETY: the other side has just been allocated, and `now` is current in this run.
            unsafe { self.refresh(device, side.other(), run, now) }?;
        }
        let moved = |now| if now == Sides::NONE { now } else { Sides::only(side.other()) };
        self.runs.update(self.all(), moved);
        *self.initialised(side) = 0..0;
        self.memory.release(device, side);
        Ok(())
    }

    /// Gives a new array as much of `src` as it can hold, on the sides where `src` has it.
    pub fn copy_from(&mut self, device: &impl Device<Buffer = B>, src: &Self) -> Result<(), Error> {
        let size = self.all().end;
        let kept = size.min(src.all().end);
        // Until the end, `runs` covers too little. The caller drops the array if this fails.
        self.runs = Runs::new(0, Sides::NONE);
        for (piece, now) in src.runs.within(0..kept) {
            for side in Side::BOTH.into_iter().filter(|&side| now.has(side)) {
                self.memory.allocate(device, side)?;
                // SAFETY: `piece` lies in both arrays, and `src` is current there.
                unsafe { self.memory.copy(device, side, piece.clone(), &src.memory) }?;
            }
            self.runs.push(piece.end, now);
        }
        if kept < size {
            if self.runs.is_full() {
                self.join(device)?;
            }
            self.runs.push(size, Sides::NONE);
        }
        self.spare = src.spare.filter(|spare| spare.bytes().end <= kept);
        Ok(())
    }

    /// Fills `dst` from byte `at` on, from wherever each run is current. Nothing is marked.
    pub fn read(
        &self,
        device: &impl Device<Buffer = B>,
        at: usize,
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<(), Error> {
        self.read_unless(Sides::NONE, device, at, dst)
    }

    /// Brings the caller's buffer up to date, as far as it and the array both reach. If that is
    /// still the host side, `home` is the only way in which this reaches it.
    pub fn write_back(
        &self,
        device: &impl Device<Buffer = B>,
        home: &mut [MaybeUninit<u8>],
    ) -> Result<(), Error> {
        let in_place = matches!(self.memory.host_owner, Owner::Caller);
        let there = if in_place { Sides::only(Side::Host) } else { Sides::NONE };
        let len = home.len().min(self.all().end);
        self.read_unless(there, device, 0, home.get_mut(..len).unwrap_or_default())
    }

    /// As `read`, but leaves out the runs that are current on the host, if `there` has that side.
    fn read_unless(
        &self,
        there: Sides,
        device: &impl Device<Buffer = B>,
        at: usize,
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<(), Error> {
        let mut rest = &mut *dst;
        for (piece, now) in self.runs.within(at..at.wrapping_add(rest.len())) {
            // The pieces are as long as `dst` together.
            let Some(dst) = rest.split_off_mut(..piece.len()) else { break };
            match Side::BOTH.into_iter().find(|&side| now.has(side)) {
                Some(side) if there.has(side) => {}
                // SAFETY: that side is current in `piece`.
                Some(side) => unsafe { self.memory.read(device, side, piece, dst) }?,
                None => dst.fill(MaybeUninit::new(0)),
            }
        }
        if let Some(spare) = &self.spare {
            spare.correct(at, dst);
        }
        Ok(())
    }

    /// Writes one element, at byte `at`, on each side where it is current.
    pub fn write(
        &mut self,
        device: &impl Device<Buffer = B>,
        at: usize,
        element: &[u8],
    ) -> Result<(), Error> {
        self.mend(device)?;
        let bytes = at..at.wrapping_add(element.len());
        // Runs end between elements, so one holds all of `bytes`.
        let run_of = |runs: &Runs| runs.iter().find(|(run, _)| run.contains(&at));
        match run_of(&self.runs) {
            // The host is the only place for a second copy of so large an element.
            Some(_) if element.len() > spare::CAPACITY => {
                self.bring(device, Side::Host, Access::Read, bytes.clone())?;
            }
            Some((_, Sides::NONE)) => {
                let only_device = self.memory.has(Side::Device) && !self.memory.has(Side::Host);
                let side = if only_device { Side::Device } else { Side::Host };
                self.bring(device, side, Access::Update, bytes.clone())?;
            }
            _ => {}
        }
        let Some((run, now)) = run_of(&self.runs) else { return Ok(()) };
        // SAFETY: each side is touched only if it is current in `bytes`.
        unsafe {
            if now == Sides::only(Side::Device) {
                return self.write_only_copy(device, bytes, element);
            }
            if now == Sides::BOTH {
                // Stale in the meantime, so that nothing is left to undo.
                self.runs.update(run.clone(), |now| now.without(Side::Device));
                self.memory.write(device, Side::Device, bytes.clone(), element)?;
                self.runs.update(run, |_| Sides::BOTH);
            }
            self.memory.write(device, Side::Host, bytes, element)
        }
    }

    /// An upload that fails may leave half of an element, so the old value is put aside first.
    ///
    /// # Safety
    /// The device must be current in `bytes`, which are as many as `element` has, and not none.
    unsafe fn write_only_copy(
        &mut self,
        device: &impl Device<Buffer = B>,
        bytes: Range<usize>,
        element: &[u8],
    ) -> Result<(), Error> {
        let mut old = [MaybeUninit::uninit(); spare::CAPACITY];
        // Only an export keeps a larger element from being current on the host by now.
        let old = old.get_mut(..element.len()).ok_or(Error::Exported)?;
        // SAFETY: by the caller's promise. `read` fills `old`.
        let outcome = unsafe {
            self.memory.read(device, Side::Device, bytes.clone(), old)?;
            self.spare = Some(Spare::new(bytes.start, assume_init(old)));
            self.memory.write(device, Side::Device, bytes, element)
        };
        match outcome {
            Ok(()) => self.spare = None,
            Err(_) => _ = self.mend(device),
        }
        outcome
    }

    /// Puts the spare element back, if there is one: on the device, or else on the host.
    fn mend(&mut self, device: &impl Device<Buffer = B>) -> Result<(), Error> {
        let Some(spare) = self.spare else { return Ok(()) };
        let mut put = |side| {
            self.bring(device, side, Access::Overwrite, spare.bytes())?;
            // SAFETY: the bytes are not empty, so `bring` has left `side` a buffer.
            unsafe { self.memory.write(device, side, spare.bytes(), spare.value()) }
        };
        put(Side::Device).or_else(|error| put(Side::Host).map_err(|_| error))?;
        self.spare = None;
        Ok(())
    }
}
