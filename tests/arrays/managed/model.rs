//! Random sequences of operations, against a `Vec` and a flag for each element and side.

use std::ops::Range;

use stridekit::managed::{Device, Managed, Manager, Side};
use stridekit::{Error, bytemuck};

use super::strict::{Buffer, FRESH, Strict};
use crate::common::Rng;
use crate::common::scale::{sample, scaled};

const SIDES: [Side; 2] = [Side::Host, Side::Device];
/// The runs that the documentation promises to tell apart, less the two that a borrow may add.
const RUNS: usize = 16 - 2;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Use {
    Read,
    Update,
    Overwrite,
}

/// A side is an index into `SIDES`.
#[derive(Clone, Debug)]
enum Step {
    Borrow(usize, Use, Range<usize>),
    Get(usize),
    Set(usize),
    Evict(usize),
    Resize(usize),
    Clone,
    ThroughVec,
}

impl Step {
    /// With `scattered`, nearly all steps are short borrows, so that the runs overflow.
    fn random(rng: &mut Rng, len: usize, scattered: bool) -> Self {
        let (side, start) = (rng.below(2), rng.below(len + 1));
        let how = [Use::Read, Use::Update, Use::Overwrite][rng.below(3)];
        if scattered && rng.below(5) != 0 {
            return Self::Borrow(side, how, start..len.min(start + 1 + rng.below(3)));
        }
        match rng.below(16) {
            0 if !scattered => Self::Borrow(side, how, 0..len),
            1 | 2 if len > 0 => Self::Get(rng.below(len)),
            3..=5 if len > 0 => Self::Set(rng.below(len)),
            6 if !scattered => Self::Evict(side),
            7 if scattered => Self::Resize(len + 3 - rng.below(5).min(len)),
            7 => Self::Resize(rng.below(50).saturating_sub(5)),
            8 => Self::Clone,
            9 if !scattered => Self::ThroughVec,
            _ => Self::Borrow(side, how, start..start + rng.below(len - start + 1)),
        }
    }
}

/// The contents, and the least that has to move.
struct Model {
    values: Vec<u32>,
    current: Vec<[bool; 2]>,
    /// Elements moved to each side.
    moved: [usize; 2],
    /// Whether the runs have always fitted.
    exact: bool,
}

impl Model {
    fn bring(&mut self, side: usize, range: Range<usize>) {
        for current in &mut self.current[range] {
            self.moved[side] += usize::from(!current[side] && current[1 - side]);
            current[side] = true;
        }
    }

    fn apply(&mut self, step: &Step, value: u32, allocated: [bool; 2]) {
        self.exact &= self.current.chunk_by(|a, b| a == b).count() <= RUNS;
        match *step {
            Step::Borrow(side, how, ref range) => {
                if how != Use::Overwrite {
                    self.bring(side, range.clone());
                }
                if how != Use::Read {
                    self.current[range.clone()].fill([side == 0, side == 1]);
                    write(&mut self.values[range.clone()], how, value);
                }
            }
            Step::Get(at) => self.moved[0] += usize::from(self.current[at] == [false, true]),
            Step::Set(at) => {
                if self.current[at] == [false; 2] {
                    self.current[at][usize::from(allocated == [false, true])] = true;
                }
                self.moved[0] += usize::from(self.current[at] == [false, true]);
                self.moved[1] += usize::from(self.current[at][1]);
                self.values[at] = value;
            }
            Step::Evict(side) => {
                for at in 0..self.values.len() {
                    if self.current[at][side] {
                        self.bring(1 - side, at..at + 1);
                        self.current[at][side] = false;
                    }
                }
            }
            Step::Resize(len) => {
                self.values.resize(len, 0);
                self.current.resize(len, [false; 2]);
            }
            Step::Clone => {}
            Step::ThroughVec => {
                self.bring(0, 0..self.values.len());
                self.current.fill([true, false]);
            }
        }
    }
}

/// Values keep below 0x80 in every byte, away from the device's markers.
fn write(elements: &mut [u32], how: Use, value: u32) {
    assert!(!bytemuck::cast_slice(elements).contains(&FRESH), "uninitialised memory is lent");
    for (i, x) in (0..).zip(elements) {
        *x = (if how == Use::Update { *x } else { 0 } + value + i) & 0x7F7F_7F7F;
    }
}

/// Does `step`. The array is put back whatever happens.
fn perform<D>(
    slot: &mut Option<Managed<u32, D>>,
    device: &D,
    step: &Step,
    value: u32,
    before: &[u32],
) -> Result<(), Error>
where
    D: Clone + 'static,
    D: for<'a> Device<Ref<'a, u32> = &'a [u32], Mut<'a, u32> = &'a mut [u32]>,
{
    let array = slot.as_mut().unwrap();
    match *step {
        Step::Borrow(side, how, ref range) => {
            let (part, before) = (array.range(range.clone())?, &before[range.clone()]);
            match (SIDES[side], how) {
                (Side::Host, Use::Read) => assert!(part.host()?.iter().eq(before)),
                (Side::Device, Use::Read) => assert_eq!(part.device()?, before),
                (Side::Host, Use::Update) => {
                    write(part.host_mut()?.as_mut_slice().unwrap(), how, value);
                }
                (Side::Host, Use::Overwrite) => {
                    write(part.host_overwrite()?.as_mut_slice().unwrap(), how, value);
                }
                (Side::Device, Use::Update) => write(part.device_mut()?, how, value),
                (Side::Device, Use::Overwrite) => write(part.device_overwrite()?, how, value),
            }
        }
        Step::Get(at) => assert_eq!(array.get(at)?, before[at]),
        Step::Set(at) => array.set(at, value)?,
        Step::Evict(side) => {
            array.evict(SIDES[side])?;
            assert!(!array.is_allocated(SIDES[side]));
        }
        Step::Resize(len) => array.resize(len)?,
        Step::Clone => *array = array.try_clone()?,
        Step::ThroughVec => match slot.take().unwrap().into_vec() {
            Ok(vec) => *slot = Some(Managed::from_vec(device.clone(), vec)),
            Err(refused) => {
                let error = refused.error();
                *slot = Some(refused.into_inner());
                return Err(error);
            }
        },
    }
    Ok(())
}

/// Runs one sequence, checking the contents after every step. A step that fails is done again.
/// Gives the number of failures, and whether the runs always fitted.
fn run<D>(device: D, strict: &Strict, seed: u64) -> (usize, bool)
where
    D: Clone + 'static,
    D: for<'a> Device<Buffer = Buffer, Ref<'a, u32> = &'a [u32], Mut<'a, u32> = &'a mut [u32]>,
{
    let (mut rng, scattered, mut failures) = (Rng(seed), seed % 2 == 1, 0);
    let (len, side) = (if scattered { 120 } else { rng.below(40) }, SIDES[rng.below(2)]);
    let new = || Managed::new_on(device.clone(), len, side);
    let mut slot = new().inspect_err(|_| failures += 1).or_else(|_| new()).ok();
    let mut model =
        Model { values: vec![0; len], current: vec![[false; 2]; len], moved: [0; 2], exact: true };
    for _ in 0..60 {
        let step = Step::random(&mut rng, model.values.len(), scattered);
        let value = rng.bits() as u32 & 0x3F3F_3F3F;
        let contents = |slot: &Option<Managed<u32, D>>| {
            strict.unobserved(|| slot.as_ref().unwrap().to_vec().unwrap())
        };
        let allocated = SIDES.map(|side| slot.as_ref().unwrap().is_allocated(side));
        if perform(&mut slot, &device, &step, value, &model.values).is_err() {
            failures += 1;
            assert_eq!(contents(&slot), model.values, "seed {seed}: after failing at {step:?}");
            perform(&mut slot, &device, &step, value, &model.values).unwrap();
        }
        model.apply(&step, value, allocated);
        assert_eq!(contents(&slot), model.values, "seed {seed}: after {step:?}");
        if model.exact && failures == 0 {
            assert_eq!(strict.moved.get(), model.moved.map(|n| n * 4), "seed {seed}: {step:?}");
        }
    }
    (failures, model.exact)
}

/// Runs `test` with a device that outlives it, and that finds no leak afterwards.
fn with_strict<R>(failing: Option<usize>, test: impl FnOnce(&'static Strict) -> R) -> (R, usize) {
    let strict = Box::<Strict>::into_raw(Box::default());
    // SAFETY: the box is freed only after `test`, which keeps no reference. The borrow is
    // `'static` because the compiler asks that of a bound on all lifetimes of `Device::Ref`.
    let shared = unsafe { &*strict };
    shared.failing.set(failing);
    let outcome = (test(shared), shared.calls.get());
    // SAFETY: as above.
    drop(unsafe { Box::from_raw(strict) });
    outcome
}

#[test]
fn random_sequences_keep_the_contents_and_move_only_what_is_stale() {
    let (seeds, expected) = (scaled(1000, 4), scaled(300, 1)..scaled(700, 4));
    let mut overflowed = 0;
    for seed in 0..seeds {
        let ((failures, exact), _) = with_strict(None, |strict| run(strict, strict, seed));
        assert_eq!(failures, 0);
        overflowed += usize::from(!exact);
    }
    assert!(expected.contains(&overflowed), "{overflowed} sequences overflowed their runs");
}

#[test]
fn a_failure_at_any_transfer_or_allocation_is_reported_and_loses_nothing() {
    for seed in 0..scaled(40, 1) {
        let (_, calls) = with_strict(None, |strict| run(strict, strict, seed));
        for failing in sample(0..calls, 3) {
            let ((failures, _), _) = with_strict(Some(failing), |strict| run(strict, strict, seed));
            assert_eq!(failures, 1, "seed {seed}, call {failing}");
        }
    }
}

#[test]
fn pools_change_nothing_and_their_counters_balance() {
    let pooled = |strict: &'static Strict, seed| {
        let manager = Manager::new(strict);
        manager.set_pool_limit(Side::Host, 600);
        run(manager.clone(), strict, seed);
        for counters in SIDES.map(|side| manager.counters(side)) {
            assert_eq!((counters.frees, counters.used_bytes), (counters.allocations, 0));
        }
        assert!(manager.counters(Side::Host).pooled_bytes <= 600);
    };
    for seed in 0..scaled(10, 1) {
        let ((), calls) = with_strict(None, |strict| pooled(strict, seed));
        for failing in sample(0..calls, 3) {
            with_strict(Some(failing), |strict| pooled(strict, seed));
        }
    }
}
