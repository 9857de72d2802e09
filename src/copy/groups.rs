//! Many small groups of bytes, each rearranged alike: the channels of pixels, or small matrices.
//!
//! A **unit** is enough groups to fill a few registers. Each block of the destination is shuffled
//! together from **windows**, which are blocks of the unit's source at any offset. Where the tables of a
//! whole unit do not fit the CPU's registers, one register is made for a stretch of units at a time.
//!
//! AVX-512 needs no windows for dense rows of small groups, since it permutes a whole cache line.

use core::mem::MaybeUninit;

use super::route::{MOST_GROUP_BYTES, MOST_WINDOWS};
use crate::nest::{self, Loop, Pointers};
use crate::simd::{self, BLOCK, LINE, Permutation, Simd, prefetch};

/// The bytes of the destination in a stretch. It stays in L1 with its source.
const STRETCH: usize = 8192;
/// How far ahead the source is requested where units are made whole.
const LOOKAHEAD: isize = 2048;
/// A row of fewer units is too short a stretch, so the stretches go down the rows.
const LONG_ROW: usize = 8;
/// The most windows that are taken in one round over a stretch.
const ROUND: usize = 4;
/// The origin of a constant byte.
const NONE: u16 = u16::MAX;
/// What a shuffle makes a zero of.
const ZERO: u8 = 0x80;

/// How a dense group of the destination is made from one of the source.
pub struct Pattern {
    /// The bytes in each, up to [`MOST_GROUP_BYTES`], and in an element.
    to: usize,
    from: usize,
    width: usize,
    /// For each byte of the destination, one below `from`, or `NONE` for its constant.
    origins: [u16; MOST_GROUP_BYTES],
    /// 0 wherever there is an origin.
    constants: [u8; MOST_GROUP_BYTES],
}

impl Pattern {
    /// An empty group of elements of `width` bytes, to be made from one of `from` bytes.
    #[inline]
    pub fn new(from: usize, width: usize) -> Self {
        debug_assert!((1..=MOST_GROUP_BYTES).contains(&from));
        Self { to: 0, from, width, origins: [NONE; _], constants: [0; _] }
    }

    /// Appends the source's element at byte `start`.
    #[inline]
    pub fn take(&mut self, start: usize) {
        debug_assert!(start + self.width <= self.from);
        (0..self.width).for_each(|i| self.origins[self.to + i] = (start + i) as u16);
        self.to += self.width;
    }

    /// Appends a constant element.
    pub fn insert(&mut self, bytes: &[u8]) {
        self.constants[self.to..][..self.width].copy_from_slice(bytes);
        self.to += self.width;
    }

    /// The bytes in a group of the destination, and of the source.
    pub fn sizes(&self) -> [usize; 2] {
        [self.to, self.from]
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// As many groups as fit a cache line, if `row` is dense groups and has a few lines of them.
    fn as_permutation(&self, row: &Loop<2>) -> Option<Permutation> {
        let ([to, from], groups) = (self.sizes(), LINE / self.to.max(self.from));
        if groups == 0 || row.len < 2 * groups || row.step != self.sizes().map(usize::cast_signed) {
            return None;
        }
        let mut unit = Permutation {
            sizes: [to * groups, from * groups],
            origins: [ZERO; _],
            constants: [0; _],
        };
        for (at, (group, byte)) in
            (0..groups).flat_map(|group| (0..to).map(move |byte| (group, byte))).enumerate()
        {
            if self.origins[byte] != NONE {
                unit.origins[at] = (usize::from(self.origins[byte]) + group * from) as u8;
            }
            unit.constants[at] = self.constants[byte];
        }
        Some(unit)
    }

    /// Becomes the pattern of so many adjacent groups.
    fn repeat(&mut self, groups: usize) {
        let Self { to, from, .. } = *self;
        for at in to..to * groups {
            self.origins[at] = self.origins[at - to].saturating_add(from as u16);
            self.constants[at] = self.constants[at - to];
        }
        (self.to, self.from) = (to * groups, from * groups);
    }
}

/// Copies the groups that the first `loops` of a nest make, in units of so many `groups`.
///
/// # Safety
/// The copy contract, for elements of `width` bytes. Those loops go up through dense elements of the
/// destination, and reach all of a stretch of the source. The rest is as for [`rearrange`].
#[inline(never)] // Only this route takes the stack.
pub unsafe fn copy<S: Simd>(
    simd: S,
    [loops, groups]: [usize; 2],
    nest: &mut [Loop<2>],
    first: Pointers<2>,
    width: usize,
) {
    let (group, outer) = nest.split_at_mut(loops);
    let reach = |level: &Loop<2>| level.step[1].unsigned_abs() * (level.len - 1);
    let below = group.iter().filter(|level| level.step[1] < 0).map(reach).sum();
    let mut pattern = Pattern::new(width + group.iter().map(reach).sum::<usize>(), width);
    let lowest = first[1].wrapping_sub(below);
    nest::each(group, first, |[_, src]| pattern.take(src.addr() - lowest.addr()));
    // SAFETY: the pattern pairs the bytes as the group's loops do, from the lowest of the source.
    unsafe { rearrange(simd, &mut pattern, groups, outer, [first[0], lowest]) }
}

/// Makes a group at each iteration of a nest. The pattern is spoilt.
///
/// # Safety
/// The copy contract, for the groups' bytes. [`Vectors::unit`](super::route::Vectors::unit) has given
/// `groups` for the pattern and the nest's first loop.
pub unsafe fn rearrange<S: Simd>(
    simd: S,
    pattern: &mut Pattern,
    groups: usize,
    nest: &mut [Loop<2>],
    first: Pointers<2>,
) {
    const { assert!(MOST_WINDOWS.is_multiple_of(S::SIZE)) };
    debug_assert!(S::SHUFFLES);
    if const { !S::SHUFFLES } {
        return;
    }
    let (row, rest) = nest::split_inner(nest);
    let (cross, outer) = nest::split_inner(rest);
    debug_assert!(groups == 1 || row.step == pattern.sizes().map(usize::cast_signed));
    if let Some(permute) = simd::permuted_row()
        && let Some(unit) = pattern.as_permutation(&row)
    {
        let bytes = row.step.map(|step| step.cast_unsigned() * row.len);
        return nest::each(outer, first, |first| {
            for index in 0..cross.len {
                // SAFETY: this is one of the caller's rows, which is dense groups, and a unit is whole groups.
                unsafe { permute(&unit, cross.moved(first, index), bytes) };
            }
        });
    }
    pattern.repeat(groups);
    let mut unit = Unit::new(pattern);
    simd.enter(
        #[inline(always)]
        || unit.find_windows::<S>(),
    );
    let units = Loop::new(row.len / groups, row.step.map(|step| step * groups.cast_signed()));
    let (is_long, stretch) = (units.len >= LONG_ROW.min(cross.len), STRETCH / pattern.to);
    // SAFETY: each loop that this is given reaches whole units within the caller's rows.
    let make = |units: Loop<2>, first| unsafe { unit.make(simd, units, stretch, first) };
    nest::each(outer, first, |first| {
        for (first, rows) in cross.pieces(first, if is_long { 1 } else { stretch }) {
            if is_long {
                make(units, first);
            } else {
                (0..units.len).for_each(|column| make(rows, units.moved(first, column)));
            }
            // The last unit of a row reaches back, and writes some groups again.
            if !row.len.is_multiple_of(groups) {
                make(rows, row.moved(first, row.len - groups));
            }
        }
    });
}

/// The windows of each register of a unit in turn. Each has an entry for every block of a register.
struct Unit<'a> {
    pattern: &'a Pattern,
    /// The windows of each register.
    counts: [u8; MOST_GROUP_BYTES / BLOCK],
    starts: [u16; MOST_WINDOWS],
    tables: [MaybeUninit<[u8; BLOCK]>; MOST_WINDOWS],
}

impl<'a> Unit<'a> {
    #[inline(always)]
    fn new(pattern: &'a Pattern) -> Self {
        Self { pattern, counts: [0; _], starts: [0; _], tables: [MaybeUninit::uninit(); _] }
    }

    /// Where each register of the destination starts. The last reaches back if it must.
    #[inline(always)]
    fn registers<S: Simd>(&self) -> impl Iterator<Item = usize> + use<S> {
        let to = self.pattern.to;
        (0..to.div_ceil(S::SIZE)).map(move |register| (register * S::SIZE).min(to - S::SIZE))
    }

    /// Each window starts at the lowest byte that is still needed, which makes the fewest.
    #[inline(always)]
    fn find_windows<S: Simd>(&mut self) {
        debug_assert!(self.pattern.to >= S::SIZE && self.pattern.from >= BLOCK);
        let (last, mut entry) = ((self.pattern.from - BLOCK) as u16, 0);
        for (register, offset) in self.registers::<S>().enumerate() {
            let mut needed = [[NONE; BLOCK]; 2];
            needed.as_flattened_mut()[..S::SIZE]
                .copy_from_slice(&self.pattern.origins[offset..][..S::SIZE]);
            while self.counts[register] == 0 || needed != [[NONE; BLOCK]; 2] {
                for origins in &mut needed[..S::BLOCKS] {
                    let start = origins.iter().fold(last, |least, &origin| least.min(origin));
                    let mut table = [ZERO; BLOCK];
                    for (origin, lane) in origins.iter_mut().zip(&mut table) {
                        let within = origin.wrapping_sub(start);
                        let is_inside = within < BLOCK as u16;
                        *lane = if is_inside { within as u8 } else { ZERO };
                        *origin = if is_inside { NONE } else { *origin };
                    }
                    (self.starts[entry], self.tables[entry]) = (start, MaybeUninit::new(table));
                    entry += 1;
                }
                self.counts[register] += 1;
            }
        }
    }

    /// # Safety
    /// The copy contract, for the units that the loop reaches. The windows have been found for `S`.
    #[inline(never)]
    unsafe fn make<S: Simd>(&self, simd: S, units: Loop<2>, stretch: usize, first: Pointers<2>) {
        simd.enter(
            #[inline(always)]
            // SAFETY: the rounds take each register's windows once, and only the first for a register does
            // not add to what is there. Windows are taken as adjacent only where they are.
            move || unsafe {
                let is_adjacent = S::BLOCKS == 1 || self.starts[1] == self.starts[0] + BLOCK as u16;
                let mut round =
                    Round { unit: self, entry: 0, offset: 0, units, first, ahead: LOOKAHEAD };
                match (self.pattern.to, self.counts) {
                    (to, [1, ..]) if to == S::SIZE && is_adjacent => {
                        return round.take_adjacent(simd);
                    }
                    (to, [1, 1, 1, ..]) if to == 3 * S::SIZE => {
                        return round.take::<S, 3, 1, false>(simd);
                    }
                    (to, [2, 2, 2, ..]) if to == 3 * S::SIZE => {
                        return round.take::<S, 3, 2, false>(simd);
                    }
                    _ => round.ahead = units.step[1].wrapping_mul(stretch.cast_signed()),
                }
                for (first, units) in units.pieces(first, stretch) {
                    (round.first, round.units, round.entry) = (first, units, 0);
                    for (offset, &count) in self.registers::<S>().zip(&self.counts) {
                        round.offset = offset;
                        match usize::from(count) % ROUND {
                            1 => round.take::<S, 1, 1, false>(simd),
                            2 => round.take::<S, 1, 2, false>(simd),
                            3 => round.take::<S, 1, 3, false>(simd),
                            _ => round.take::<S, 1, ROUND, false>(simd),
                        }
                        for _ in 1..usize::from(count).div_ceil(ROUND) {
                            round.take::<S, 1, ROUND, true>(simd);
                        }
                    }
                }
            },
        );
    }
}

/// A walk over a stretch of units, for the registers from `offset` on in each.
struct Round<'a> {
    unit: &'a Unit<'a>,
    /// The first of the next window.
    entry: usize,
    offset: usize,
    units: Loop<2>,
    first: Pointers<2>,
    /// How far ahead the source is requested.
    ahead: isize,
}

impl Round<'_> {
    /// Takes the next `N` windows of each of `R` adjacent registers: onto the constants, or if it `ADDS`,
    /// onto the round before.
    ///
    /// # Safety
    /// As for [`Unit::make`]. The unit has those registers, and each has so many windows left. If there
    /// are several, none has more.
    #[inline(always)]
    unsafe fn take<S: Simd, const R: usize, const N: usize, const ADDS: bool>(&mut self, simd: S) {
        let Self { unit, entry, offset, units, first: mut at, ahead } = *self;
        self.entry += R * N * S::BLOCKS;
        let (mut tables, mut starts) = ([[simd.zero(); N]; R], [[[0; 2]; N]; R]);
        let mut constants = [simd.zero(); R];
        // SAFETY: `find_windows` has written these entries. It keeps each window within a unit's
        // source, and `registers` each register within its destination and the constants.
        unsafe {
            for register in 0..R {
                for window in 0..N {
                    let entry = entry + (register * N + window) * S::BLOCKS;
                    tables[register][window] = simd.load(unit.tables.as_ptr().add(entry).cast());
                    for (block, start) in
                        starts[register][window][..S::BLOCKS].iter_mut().enumerate()
                    {
                        *start = usize::from(*unit.starts.as_ptr().add(entry + block));
                    }
                }
                constants[register] =
                    simd.load(unit.pattern.constants.as_ptr().add(offset + register * S::SIZE));
            }
            for _ in 0..units.len {
                prefetch(at[1].add(starts[0][0][0]).wrapping_offset(ahead));
                for register in 0..R {
                    let (dst, src) = (at[0].add(offset + register * S::SIZE), at[1]);
                    let mut made = if ADDS { simd.load(dst) } else { constants[register] };
                    for (starts, &table) in starts[register].iter().zip(&tables[register]) {
                        let bytes = simd.load_blocks(|block| src.add(starts[block]));
                        made = simd.or(made, simd.shuffle_each(bytes, table));
                    }
                    simd.store(dst, made);
                }
                at = units.moved(at, 1);
            }
        }
    }

    /// # Safety
    /// As for [`Unit::make`]. The unit is one register with one window, whose blocks are adjacent.
    #[inline(always)]
    unsafe fn take_adjacent<S: Simd>(&self, simd: S) {
        let Self { unit, units, first: [dst, src], .. } = *self;
        // SAFETY: as in `take`.
        unsafe {
            let table = simd.load(unit.tables.as_ptr().cast());
            let constant = simd.load(unit.pattern.constants.as_ptr());
            let first = [dst, src.add(unit.starts[0].into())];
            for [dst, src] in (0..units.len).map(|index| units.moved(first, index)) {
                simd.store(dst, simd.or(constant, simd.shuffle_each(simd.load(src), table)));
            }
        }
    }
}
