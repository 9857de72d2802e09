//! Folding on bare metal: one output at a time, in typed calls that link only what they use and fit
//! a small stack.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::finish::Finish;
use super::leaves::{Leaf, is_cramped};
use super::traits::{Fold, Lanes, cast_each, leaf_steps};
use crate::element::{Arith, Monoid, Number, Registers, Scalar, Vector};
use crate::nest::{self, Pointers};
use crate::reduce::drive::plan::Plan;
use crate::reduce::drive::route::LONG_RUN;
use crate::reduce::order::{Cascade, MOST_LEVELS};
use crate::simd::{self, HAS_VECTORS, Kernel, Simd};

/// What [`make_pass`](crate::reduce::drive::make_pass) does for this fold.
///
/// # Safety
/// As stated there.
#[inline(always)]
pub unsafe fn walk_directly<F: Fold<P>, E: Finish<P>, const P: usize>(
    finish: E,
    plan: &mut Plan<'_>,
) {
    debug_assert!(plan.count != 0 || plan.run.len == 1);
    // SAFETY: passed on from the caller, and each branch has checked what it needs besides. A plan
    // with no elements has no long run.
    unsafe {
        if const { !HAS_VECTORS && P > 1 && is_cramped::<F, F::Lane, P>() } {
            if plan.count == 0 {
                return write_identities::<F, E, P>(finish, plan);
            }
            // Dense runs would gain little, and the stack has no room for another frame.
            write_each(
                Leaf::<F, F::Lane, P>::strided(plan.run.step[0], plan.suits_lanes),
                finish,
                plan,
            );
        } else if plan.run.step[0] == size_of::<F::Element>().cast_signed()
            && plan.run.len >= LONG_RUN
            && (plan.suits_lanes || !F::ORDERED)
        {
            simd::dispatch(Dense::<F, E, P> { finish, plan, fold: PhantomData });
        } else if plan.count == 0 {
            write_identities::<F, E, P>(finish, plan);
        } else {
            walk_strided::<F, E, P>(finish, plan);
        }
    }
}

/// # Safety
/// As for [`walk_directly`].
#[cold]
#[inline(never)] // Its frame would lie under the kernels'.
unsafe fn write_identities<F: Fold<P>, E: Finish<P>, const P: usize>(
    finish: E,
    plan: &mut Plan<'_>,
) {
    // SAFETY: `kept` reaches the outputs.
    nest::each(plan.kept, plan.first, |[_, dst]| unsafe {
        // With no elements there is nothing to redo.
        finish.write_at(&F::identities::<E::Total>(Scalar), dst.cast());
    });
}

/// # Safety
/// As for [`walk_directly`], with a count above 0.
#[inline(never)]
unsafe fn walk_strided<F: Fold<P>, E: Finish<P>, const P: usize>(finish: E, plan: &mut Plan<'_>) {
    let leaf = Leaf::<F, F::Lane, P>::strided(plan.run.step[0], plan.suits_lanes);
    // SAFETY: passed on from the caller.
    unsafe { write_each(leaf, finish, plan) }
}

/// Running it needs what [`walk_strided`] does, and a run of adjacent elements, upward. If the fold is
/// ordered, the run must suit lanes.
struct Dense<'a, 'b, F, E, const P: usize> {
    finish: E,
    plan: &'a mut Plan<'b>,
    fold: PhantomData<F>,
}

impl<F: Fold<P>, E: Finish<P>, const P: usize> Dense<'_, '_, F, E, P> {
    /// # Safety
    /// As the type states.
    #[inline(always)]
    unsafe fn walk<S: Registers>(self, isa: S) {
        let Self { finish, plan, .. } = self;
        debug_assert!(plan.suits_lanes || !F::ORDERED);
        isa.enter(
            #[inline(always)]
            // SAFETY: passed on from the caller.
            move || unsafe { write_each(Leaf::<F, Lanes<F, S, P>, P>::dense(isa), finish, plan) },
        );
    }
}

impl<F: Fold<P>, E: Finish<P>, const P: usize> Kernel for Dense<'_, '_, F, E, P> {
    #[inline(always)]
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        unsafe {
            if const { HAS_VECTORS } {
                walk_strided::<F, E, P>(self.finish, self.plan)
            } else {
                self.walk(Scalar)
            }
        }
    }

    #[inline(always)]
    unsafe fn vector<S: Simd>(self, isa: S) {
        // SAFETY: passed on from the caller.
        unsafe { self.walk(isa) }
    }
}

/// # Safety
/// As for [`walk_strided`], where `leaf` has the stride of the plan's run.
#[inline(always)]
unsafe fn write_each<F: Fold<P>, E: Finish<P>, V: Vector<Lane = F::Lane>, const P: usize>(
    leaf: Leaf<F, V, P>,
    finish: E,
    plan: &mut Plan<'_>,
) {
    let mut at = plan.first;
    loop {
        let [src, dst] = at;
        // SAFETY: this is an output that has not been written yet, and the start of its elements.
        unsafe {
            let centre = F::centre(dst, src);
            let mut sums = [E::Total::PLUS_IDENTITY; P];
            if const { size_of::<[E::Total; P]>() <= 8 && size_of::<E::Output>() <= 8 } {
                sums = totals(leaf, centre, src, plan);
                plan.doubtful |= finish.write_at(&sums, dst.cast());
            } else {
                if const { F::ORDERED && P > 1 } {
                    // Several such cascades would take half of a small stack. The parts are independent.
                    macro_rules! parts {
                        ($($part:literal)*) => {$(
                            if const { $part < P } {
                                let (leaf, sum) = (leaf.under::<Part<F, P, $part>>(), &mut sums[$part % P]);
                                totals_apart(leaf, centre, src, plan, core::array::from_mut(sum));
                            }
                        )*};
                    }
                    const { assert!(P <= 6) };
                    parts!(0 1 2 3 4 5);
                } else {
                    totals_apart(leaf, centre, src, plan, &mut sums);
                }
                plan.doubtful |= write_apart(&finish, &sums, dst.cast());
            }
        }
        if !nest::advance(plan.kept, &mut at) {
            return;
        }
    }
}

/// Wide totals and their finish each have a frame of their own, so that neither lies under the other's calls.
///
/// # Safety
/// As for [`totals`].
#[inline(never)]
unsafe fn totals_apart<F: Fold<P>, Total: Number, V: Vector<Lane = F::Lane>, const P: usize>(
    leaf: Leaf<F, V, P>,
    centre: F::Lane,
    first: *mut u8,
    plan: &mut Plan<'_>,
    sums: &mut [Total; P],
) {
    // SAFETY: passed on from the caller.
    *sums = unsafe { totals(leaf, centre, first, plan) };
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
/// There must be some, and all readable.
#[inline(always)]
unsafe fn totals<F: Fold<P>, Total: Number, V: Vector<Lane = F::Lane>, const P: usize>(
    leaf: Leaf<F, V, P>,
    centre: F::Lane,
    first: *mut u8,
    plan: &mut Plan<'_>,
) -> [Total; P] {
    let (len, outer) = (plan.run.len, &mut *plan.outer);
    let mut all = MaybeUninit::<[[Total; P]; MOST_LEVELS]>::uninit();
    let mut one = MaybeUninit::<[Total; P]>::uninit();
    let levels: *mut [Total; P] =
        if F::ORDERED { all.as_mut_ptr().cast() } else { one.as_mut_ptr() };
    let most = const { leaf_steps::<F, Total, P>() }.saturating_mul(leaf.lanes());
    let (mut cascade, mut start): (_, Pointers<2>) = (Cascade::new(F::ORDERED), [first; 2]);

    // SAFETY: the leaves are parts of the caller's runs. `levels` has all that the cascade can name,
    // which knows those that are vacant, and it gets at least one leaf.
    unsafe {
        let join_onto = |level: usize, value: [Total; P], vacant: bool| {
            let level = levels.add(level);
            level.write(if vacant { value } else { F::join(level.read(), value) });
        };
        let join = |to, from, vacant| join_onto(to, levels.add(from).read(), vacant);
        loop {
            let (mut at, mut left) = (start[0].cast_const(), len);
            while left != 0 {
                let count = left.min(most);
                let [subtotal] = leaf.subtotals([centre], [at], count);
                if count == len && outer.is_empty() {
                    return cast_each(subtotal);
                }
                join_onto(0, cast_each(subtotal), cascade.is_vacant());
                cascade.count(1, join);
                (at, left) = (leaf.skip(at, count), left.wrapping_sub(count));
            }
            if !nest::advance(outer, &mut start) {
                return levels.add(cascade.finish(join)).read();
            }
        }
    }
}

/// How `M` joins running value `I`.
#[derive(Clone, Copy)]
struct JoinOf<M, const I: usize>(PhantomData<M>);

impl<M: Monoid, const I: usize> Monoid for JoinOf<M, I> {
    const SELECTS: bool = M::SELECTS;

    #[inline(always)]
    fn identity<N: Number>() -> N {
        M::identity_of(I)
    }
    #[inline(always)]
    fn join<A: Arith>(a: A, b: A) -> A {
        M::join_part(I, a, b)
    }
}

/// Running value `I` of the `P` that fold `F` keeps, as a fold of its own.
struct Part<F, const P: usize, const I: usize>(PhantomData<F>);

impl<F: Fold<P>, const P: usize, const I: usize> Fold<1> for Part<F, P, I> {
    type Element = F::Element;
    type Lane = F::Lane;
    type Subtotal = F::Subtotal;
    type Join = JoinOf<F::Join, I>;
    const PARTS: usize = P;

    #[inline(always)]
    fn lift<A: Arith>(element: A, centre: A) -> [A; 1] {
        [F::lift(element, centre)[I % P]]
    }
}
