//! Folding on bare metal: one output at a time, in typed calls that link only what they use and fit
//! a small stack.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::finish::Finish;
use super::leaves::Leaf;
use super::part::Part;
use super::scalar::{self, Piece};
use super::traits::{Fold, Lanes, cast_each};
use super::windows;
use crate::element::{Number, Scalar};
use crate::nest::{self, Pointers};
use crate::reduce::drive::plan::Plan;
use crate::reduce::drive::route::LONG_RUN;
use crate::reduce::order::{Cascade, MOST_LEVELS};
use crate::simd::{self, HAS_VECTORS, Kernel, Simd};

/// What [`make_pass`](crate::reduce::drive::make_pass) does for this fold. With `VECTOR`, it links nothing
/// for other layouts.
///
/// # Safety
/// As stated there. With `VECTOR`, the plan is one [for a vector](Plan::vector).
#[inline(always)]
pub unsafe fn walk_directly<F: Fold<P>, E: Finish<P>, const P: usize, const VECTOR: bool>(
    finish: E,
    plan: &mut Plan<'_>,
) {
    // SAFETY: passed on from the caller, and `kept` reaches the outputs.
    unsafe {
        if const { !VECTOR && windows::may_suit::<F, E, P>() }
            && let Some(window) = windows::of::<F, P>(plan)
        {
            return windows::write::<F, E, P>(finish, plan, window);
        }
        let mut at = plan.first;
        loop {
            write_one::<F, E, P, VECTOR>(finish, at, plan);
            if VECTOR || !nest::advance(plan.kept, &mut at) {
                return;
            }
        }
    }
}

/// # Safety
/// As for [`walk_directly`]. `[src, dst]` must be the start of an output's elements and its place, which this pass
/// has not written.
#[inline(always)]
unsafe fn write_one<F: Fold<P>, E: Finish<P>, const P: usize, const VECTOR: bool>(
    finish: E,
    [src, dst]: Pointers<2>,
    plan: &mut Plan<'_>,
) {
    let mut sums = F::identities::<E::Total>(Scalar);
    let is_small =
        const { size_of::<[E::Total; P]>() <= 8 && size_of::<E::Output>() <= 8 && !F::CALLS };
    // SAFETY: passed on from the caller, and there are elements wherever any are read.
    unsafe {
        if plan.count != 0 {
            let centre = F::centre(dst, src);
            if const { VECTOR && (!F::ORDERED || F::ABOUT_FIRST) && P <= 2 } {
                sums = totals::<F, _, P, VECTOR>(centre, src, plan);
            } else if const { F::ORDERED && P > 1 && size_of::<[E::Total; P]>() > 8 } {
                // Several such cascades would take half of a small stack. The parts are independent.
                macro_rules! parts {
                    ($($part:literal)*) => {$(
                        if const { $part < P } {
                            let sum = core::array::from_mut(&mut sums[$part % P]);
                            totals_apart::<Part<F, P, $part>, _, 1, VECTOR>(centre, src, plan, sum);
                        }
                    )*};
                }
                const { assert!(P <= 6) };
                parts!(0 1 2 3 4 5);
            } else {
                totals_apart::<F, _, P, VECTOR>(centre, src, plan, &mut sums);
            }
        }
        let doubtful = if is_small {
            finish.write_at(&sums, dst.cast())
        } else {
            write_apart(&finish, &sums, dst.cast())
        };
        // With no elements there is nothing to redo.
        plan.doubtful |= doubtful && plan.count != 0;
    }
}

/// Totals and a wide finish each have a frame of their own, so that neither lies under the other's calls.
///
/// # Safety
/// As for [`totals`].
#[inline(never)]
unsafe fn totals_apart<F: Fold<P>, Total: Number, const P: usize, const VECTOR: bool>(
    centre: F::Lane,
    first: *mut u8,
    plan: &mut Plan<'_>,
    sums: &mut [Total; P],
) {
    // SAFETY: passed on from the caller.
    *sums = unsafe { totals::<F, Total, P, VECTOR>(centre, first, plan) };
}

/// # Safety
/// As for [`Finish::write_at`].
#[inline(never)]
unsafe fn write_apart<E: Finish<P>, const P: usize>(
    finish: &E,
    totals: &[E::Total; P],
    place: *mut E::Output,
) -> bool {
    // SAFETY: passed on from the caller.
    unsafe { finish.write_at(totals, place) }
}

/// The totals of the elements that the plan's reduced loops reach from `first`.
///
/// # Safety
/// There must be some, and all readable. With `VECTOR`, the plan is one for a vector.
#[inline(always)]
unsafe fn totals<F: Fold<P>, Total: Number, const P: usize, const VECTOR: bool>(
    centre: F::Lane,
    first: *mut u8,
    plan: &mut Plan<'_>,
) -> [Total; P] {
    // What is read from the plan for each leaf takes no stack, unless the compiler knows that it stays the same.
    let plan = if const { F::ORDERED && !VECTOR } { core::hint::black_box(plan) } else { plan };
    let mut all = MaybeUninit::<[[Total; P]; MOST_LEVELS]>::uninit();
    let mut one = F::identities::<Total>(Scalar);
    let levels = all.as_mut_ptr().cast::<[Total; P]>();
    let (mut cascade, mut start): (_, Pointers<2>) = (Cascade::new(true), [first; 2]);

    // SAFETY: the leaves are parts of the caller's runs, and a vector that is not dealt is short. `levels` has all that
    // the cascade can name, which knows those that are vacant, and it gets at least one leaf.
    unsafe {
        let join_onto = |level: usize, value: [Total; P], vacant: bool| {
            let level = levels.add(level);
            level.write(if vacant { value } else { F::join(level.read(), value) });
        };
        let join = |to, from, vacant| join_onto(to, levels.add(from).read(), vacant);
        loop {
            let (mut at, mut left) = (start[0].cast_const(), plan.run.len);
            loop {
                let (size, dealt) = (size_of::<F::Element>().cast_signed(), plan.suits_lanes);
                let stride = if VECTOR { size } else { plan.run.step[0] };
                let dense = VECTOR
                    || const { HAS_VECTORS || scalar::gains_if_dense::<F, P>() }
                        && stride == size
                        && (dealt || !F::ORDERED);
                let most = scalar::longest::<F, Total, P>(dense, dealt);
                let piece = Piece { first: at, len: left.min(most), stride, dealt };
                let subtotal = cast_each(match dense {
                    true => dense_leaf::<F, P>(centre, piece),
                    false => scalar::strided::<F, P>(centre, piece),
                });
                if !F::ORDERED {
                    one = F::join(one, subtotal);
                } else if F::ABOUT_FIRST || piece.len == plan.count {
                    return subtotal;
                } else {
                    join_onto(0, subtotal, cascade.is_vacant());
                    cascade.count(1, join);
                }
                left = left.wrapping_sub(piece.len);
                if left == 0 {
                    break;
                }
                at = at.wrapping_offset(stride.wrapping_mul(piece.len.cast_signed()));
            }
            if VECTOR || !nest::advance(plan.outer, &mut start) {
                return if F::ORDERED { levels.add(cascade.finish(join)).read() } else { one };
            }
        }
    }
}

/// # Safety
/// As for [`scalar::dense`].
#[inline(always)]
unsafe fn dense_leaf<F: Fold<P>, const P: usize>(
    centre: F::Lane,
    piece: Piece,
) -> [F::Subtotal; P] {
    // SAFETY: passed on from the caller. Both forms of the kernel write the subtotals.
    unsafe {
        if const { HAS_VECTORS } && piece.len >= LONG_RUN {
            let mut subtotals = MaybeUninit::uninit();
            simd::dispatch(Dense::<F, P> {
                centre,
                piece,
                subtotals: &mut subtotals,
                fold: PhantomData,
            });
            subtotals.assume_init()
        } else {
            scalar::dense::<F, P>(centre, piece)
        }
    }
}

/// Running it needs what [`scalar::dense`] does, and that the elements of an ordered fold are dealt.
struct Dense<'a, F: Fold<P>, const P: usize> {
    centre: F::Lane,
    piece: Piece,
    subtotals: &'a mut MaybeUninit<[F::Subtotal; P]>,
    fold: PhantomData<F>,
}

impl<F: Fold<P>, const P: usize> Kernel for Dense<'_, F, P> {
    #[inline(always)]
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        self.subtotals.write(unsafe { scalar::dense::<F, P>(self.centre, self.piece) });
    }

    #[inline(always)]
    unsafe fn vector<S: Simd>(self, isa: S) {
        let Self { centre, piece, subtotals, .. } = self;
        isa.enter(
            #[inline(always)]
            move || {
                let leaf = Leaf::<F, Lanes<F, S, P>, P>::dense(isa);
                // SAFETY: passed on from the caller.
                subtotals.write(unsafe { leaf.subtotals([centre], [piece.first], piece.len) }[0]);
            },
        );
    }
}
