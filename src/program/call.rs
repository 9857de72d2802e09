//! The arguments of one run, and the checks that let it start.

use core::marker::PhantomData;

use super::capacity::{AXES, Capacity, List};
use super::compile::in_place::Held;
use super::compile::{Core, Plan};
use super::exec::{Array, Frame, Slab};
use super::float::Float;
use super::input::{Address, AsLayout, Elements, Input, LayoutRef};
use super::ir::require_layout;
use super::stored::{Conversion, OutputElement, Readable, Stored};
use crate::Error;
use crate::layout::{Dims, Rank};
use crate::nest::{Output, bind};
use crate::view::{Destination, Target, ViewMutOf};

/// Inputs and a destination, all borrowed. Only the first input of a call in place overlaps the destination.
pub(crate) struct Call<'a, T, I> {
    /// The input that is also the destination, before the `others`.
    own: Option<(LayoutRef<'a>, Address)>,
    others: &'a [I],
    dst: Target<'a>,
    conversion: Option<Conversion>,
    element: PhantomData<T>,
}

/// Has each of so many rows [made](Frame::make_rows) once.
pub type Rows<'r, T, C> = &'r dyn Fn(&Frame<'_, T, C>, usize) -> Result<(), Error>;

/// The `T`s of scratch for a run that is in place if results are `held`. They saturate.
#[inline]
pub fn scratch_len<T, C: Capacity>(plan: Plan<'_, C>, held: Option<Held>) -> usize {
    plan.core
        .room
        .bytes
        .div_ceil(size_of::<T>())
        .saturating_add(held.map_or(0, |held| held.count(plan)))
}

impl<'a, T: Float, I: Input<T>> Call<'a, T, I> {
    #[inline(always)]
    pub fn new<U: OutputElement<T> + 'a>(
        inputs: &'a [I],
        dst: &'a mut (impl Destination<U> + ?Sized),
    ) -> Self {
        Self {
            own: None,
            others: inputs,
            dst: dst.target(),
            conversion: U::WRITE,
            element: PhantomData,
        }
    }

    #[inline]
    pub fn in_place<U: OutputElement<T>, R: Rank>(
        x: &'a mut ViewMutOf<'_, U, R>,
        others: &'a [I],
    ) -> Self {
        let (first, dims) = (x.as_mut_ptr().cast(), x.dims());
        let address = Address { first, conversion: <U as Readable<T>>::READ };
        let own = Some((LayoutRef::new(dims, Stored::of::<U>()), address));
        let dst = Target { first, layout: Output::Strided(dims) };
        Self { own, others, dst, conversion: U::WRITE, element: PhantomData }
    }

    /// A call that writes to `places`, which need not be initialised.
    #[cfg(feature = "std")]
    #[inline]
    pub fn into_uninit(inputs: &'a [I], places: &'a mut [core::mem::MaybeUninit<T>]) -> Self {
        Self {
            own: None,
            others: inputs,
            dst: Target::flat(places),
            conversion: None,
            element: PhantomData,
        }
    }

    #[inline]
    pub fn layouts(&self) -> impl Iterator<Item = LayoutRef<'a>> + Clone + use<'a, T, I> {
        self.own.map(|own| own.0).into_iter().chain(self.others.iter().map(AsLayout::as_layout))
    }

    /// Whether the inputs have the layouts that were compiled for.
    #[inline(always)]
    pub fn suits<C: Capacity>(&self, core: &Core<C>) -> bool {
        let others = match (self.own, &*core.inputs) {
            (None, all) => all,
            (Some((own, _)), [first, others @ ..]) if first.is(own) => others,
            (Some(_), _) => return false,
        };
        others.len() == self.others.len()
            && others.iter().zip(self.others).all(|(own, given)| own.is(given.as_layout()))
    }

    #[cold]
    fn refusal<C: Capacity>(&self, core: &Core<C>) -> Result<(), Error> {
        let (expected, actual) = (core.inputs.len(), self.layouts().count());
        if expected != actual {
            return Err(Error::InputCount { expected, actual });
        }
        for ((input, own), given) in (0..actual).zip(core.inputs.iter()).zip(self.layouts()) {
            require_layout(input, own.as_layout(), given, size_of::<T>())?;
        }
        Err(super::ir::inconsistent())
    }

    /// Requires the inputs to have the layouts that were compiled for.
    #[cfg(feature = "std")]
    #[inline]
    pub fn accepted_by<C: Capacity>(&self, core: &Core<C>) -> Result<(), Error> {
        if self.suits(core) { Ok(()) } else { self.refusal(core) }
    }

    /// `plan` is that of a program of `T`s, here and below.
    #[inline]
    pub fn run<C: Capacity>(&self, plan: Plan<'_, C>, scratch: &mut [T]) -> Result<(), Error> {
        self.run_if_suited(plan, scratch).unwrap_or_else(|| self.refusal(plan.core))
    }

    /// The comparison that finds a program in a cache is the check that lets it run.
    #[inline(always)]
    pub fn run_if_suited<C: Capacity>(
        &self,
        plan: Plan<'_, C>,
        scratch: &mut [T],
    ) -> Option<Result<(), Error>> {
        if !self.suits(plan.core) {
            return None;
        }
        // SAFETY: the inputs suit, and the scratch is an exclusive borrow.
        Some(unsafe { self.run_unchecked(plan, self.held(plan), scratch, None) })
    }

    #[inline(always)]
    pub fn held<C: Capacity>(&self, plan: Plan<'_, C>) -> Option<Held> {
        if self.own.is_some() { Some(Held::of(plan)) } else { None }
    }

    /// After `Ok`, every element of the destination has been written.
    ///
    /// # Safety
    /// The inputs suit the plan, and `held` is [that](Self::held) for it. `scratch` is places for `T`s, apart
    /// from all else, which need not be initialised. `rows` does as its type states.
    #[inline(always)]
    pub unsafe fn run_unchecked<C: Capacity>(
        &self,
        plan: Plan<'_, C>,
        held: Option<Held>,
        scratch: *mut [T],
        rows: Option<Rows<'_, T, C>>,
    ) -> Result<(), Error> {
        let inputs = |index: usize| match self.own {
            Some((_, address)) if index == 0 => address,
            own => self
                .others
                .get(index.wrapping_sub(own.is_some().into()))
                .map_or(Address::NULL, Elements::first_element),
        };
        // SAFETY: passed on from the caller, and the type vouches for the rest.
        unsafe { start(plan, &inputs, (&self.dst, self.conversion), held, scratch, rows) }
    }
}

/// # Safety
/// As for [`Call::run_unchecked`], with the parts of a call.
unsafe fn start<T: Float, C: Capacity>(
    plan: Plan<'_, C>,
    inputs: &dyn Fn(usize) -> Address,
    (dst, conversion): (&Target<'_>, Option<Conversion>),
    held: Option<Held>,
    scratch: *mut [T],
    rows: Option<Rows<'_, T, C>>,
) -> Result<(), Error> {
    let (shape, mut strides) = (plan.output_dims().shape, C::Local::<isize>::default());
    strides.add_all(AXES, shape.iter().map(|_| 0))?;
    let count = bind::strides(&mut strides, dst.layout, shape)?;
    let (expected, actual) = (scratch_len::<T, C>(plan, held), scratch.len());
    if actual < expected {
        return Err(Error::ScratchTooShort { expected, actual });
    }
    if count == 0 {
        return Ok(());
    }
    let destination =
        Array { first: dst.first, dims: Dims { shape, strides: &strides }, conversion };
    let (own, slab, element) = (plan.core.room.start(scratch.cast()), Slab::WHOLE, PhantomData);
    let mut frame = Frame {
        plan,
        inputs,
        shared: own,
        own,
        destination,
        held,
        lodged: 0,
        softmax: None,
        slab,
        element,
    };
    // SAFETY: the scratch is long enough, and `bind` has checked that the destination reaches each of
    // its elements once. The caller vouches for the rest.
    unsafe {
        frame.make_all(|frame, total| {
            rows.map_or_else(|| frame.make_rows(0..total), |rows| rows(frame, total))
        })
    }
}
