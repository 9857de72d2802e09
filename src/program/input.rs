//! Views and layouts with their rank erased, so that one list can hold several ranks.
#![forbid(unsafe_code)]

use super::float::Float;
use super::stored::{Conversion, InputElement, Readable, Stored};
use crate::layout::{Dims, LayoutOf, Rank};
use crate::view::{ViewMutOf, ViewOf};

/// A borrowed layout of any rank, as a build function receives it. It knows the type of a view whose
/// elements a program converts.
///
/// ```
/// use stridekit::{View, program::AsLayout};
///
/// let view = View::new(&[0f32; 6], [2, 3])?;
/// assert_eq!((view.as_layout().shape(), view.as_layout().strides()), (&[2, 3][..], &[12, 4][..]));
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayoutRef<'a> {
    shape: &'a [usize],
    strides: &'a [isize],
    pub(crate) stored: Stored,
}

impl<'a> LayoutRef<'a> {
    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &'a [usize] {
        self.shape
    }

    /// The distance in bytes between neighbours along each axis.
    #[inline]
    pub fn strides(&self) -> &'a [isize] {
        self.strides
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    #[inline]
    pub(crate) fn new(Dims { shape, strides }: Dims<'a>, stored: Stored) -> Self {
        Self { shape, strides, stored }
    }

    #[inline]
    pub(crate) fn dims(self) -> Dims<'a> {
        Dims { shape: self.shape, strides: self.strides }
    }
}

/// A layout, a view or a tensor, or a reference to one. This trait is sealed.
///
/// A list of several ranks is a list of `&dyn AsLayout`, or of [`LayoutRef`]s.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait AsLayout: Sealed {
    /// The shape and the byte strides.
    fn as_layout(&self) -> LayoutRef<'_>;
}

/// The private half of [`AsLayout`].
pub(crate) trait Sealed {}

/// What a program reads: a view or a tensor, or a reference to one. This trait is sealed.
///
/// Its elements are `T`s, or else are converted as they pass: integers, `bool` as 0 or 1, and for `f32`
/// also `f16` and `bf16`. A list of several ranks or types is a list of `&dyn Input<T>`:
///
/// ```
/// use stridekit::View;
/// use stridekit::program::{Input, ProgramCache};
///
/// let (matrix, row) = (View::new(&[1f32, 2.0, 3.0, 4.0], [2, 2])?, View::new(&[10.0, 20.0], [2])?);
/// let inputs: [&dyn Input<f32>; 2] = [&matrix, &row];
/// let mut dst = [0.0; 4];
/// ProgramCache::new(|g, _| Ok(g.input(0) + g.input(1))).run(&inputs, &mut dst, &mut [])?;
/// assert_eq!(dst, [11.0, 22.0, 13.0, 24.0]);
/// # Ok::<(), stridekit::Error>(())
/// ```
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Input<T>: AsLayout + Elements<T> {}

/// The private half of [`Input`].
pub(crate) trait Elements<T> {
    /// With the layout, it makes a view for as long as the borrow.
    fn first_element(&self) -> Address;
}

/// Where an array's first element is, and unless that is of the program's own type, how to convert it.
#[derive(Clone, Copy)]
pub struct Address {
    pub first: *mut u8,
    pub conversion: Option<Conversion>,
}

impl Address {
    pub const NULL: Self = Self::own(core::ptr::null_mut());

    #[inline]
    pub const fn own(first: *mut u8) -> Self {
        Self { first, conversion: None }
    }

    #[inline]
    pub(crate) fn of_input<T, U: Readable<T>>(first: *const U) -> Self {
        Self { first: first.cast_mut().cast(), conversion: U::READ }
    }
}

macro_rules! layouts {
    ($([$($generics:tt)*] $type:ty, |$this:ident| $dims:expr, $stored:expr;)*) => {$(
        impl<$($generics)*> $crate::program::input::Sealed for $type {}

        impl<$($generics)*> $crate::program::input::AsLayout for $type {
            #[inline]
            fn as_layout(&self) -> $crate::program::input::LayoutRef<'_> {
                let $this = self;
                $crate::program::input::LayoutRef::new($dims, $stored)
            }
        }
    )*};
}
#[cfg(feature = "std")]
pub(crate) use layouts;

layouts! {
    [] LayoutRef<'_>, |layout| layout.dims(), layout.stored;
    [R: Rank] LayoutOf<R>, |layout| layout.dims(), Stored::Own;
    [T, R: Rank] ViewOf<'_, T, R>, |view| view.dims(), Stored::of::<T>();
    [T, R: Rank] ViewMutOf<'_, T, R>, |view| view.dims(), Stored::of::<T>();
}

impl<X: AsLayout + ?Sized> Sealed for &X {}

impl<X: AsLayout + ?Sized> AsLayout for &X {
    #[inline]
    fn as_layout(&self) -> LayoutRef<'_> {
        X::as_layout(self)
    }
}

impl<T: Float, U: InputElement<T>, R: Rank> Input<T> for ViewOf<'_, U, R> {}

impl<T: Float, U: InputElement<T>, R: Rank> Elements<T> for ViewOf<'_, U, R> {
    #[inline]
    fn first_element(&self) -> Address {
        Address::of_input(self.as_ptr())
    }
}

impl<T, X: Input<T> + ?Sized> Input<T> for &X {}

impl<T, X: Input<T> + ?Sized> Elements<T> for &X {
    #[inline]
    fn first_element(&self) -> Address {
        X::first_element(self)
    }
}
