//! Ranks: how many axes a layout has, and where their numbers are kept.

/// The highest rank that a view can have.
pub const MAX_RANK: usize = 64;

/// The number of axes of a view, as a type. This trait is sealed.
#[expect(private_bounds, reason = "the seal")]
pub trait Rank: Storage<Public = Self> {
    /// One value for each axis, as methods take and return it: `[X; N]` for [`Fixed<N>`], and
    /// `&[X]` for the dynamic rank.
    type List<'a, X: Copy + 'a>: AsRef<[X]> + Copy;
}

/// The private half of [`Rank`].
pub(crate) trait Storage: Sized + 'static {
    /// This type again. Naming it lets `list` use the public half.
    type Public: Rank;
    /// Owns one value for each axis.
    type Store<X: Plain>: AsRef<[X]> + AsMut<[X]> + Clone + Send + Sync;

    /// `rank` copies of `value`. A fixed rank knows its length and ignores `rank`.
    fn store<X: Plain>(rank: usize, value: X) -> Self::Store<X>;

    /// The first `rank` of `values`, followed by `filler` as often as there are too few.
    #[inline]
    fn extended<X: Plain>(values: &[X], rank: usize, filler: X) -> Self::Store<X> {
        let mut store = Self::store(rank, filler);
        store.as_mut().iter_mut().zip(values).for_each(|(slot, &value)| *slot = value);
        store
    }

    /// The values in the form that the public methods have them.
    fn list<X: Plain>(store: &Self::Store<X>) -> <Self::Public as Rank>::List<'_, X>;
}

/// What is kept for each axis.
pub(crate) trait Plain: Copy + Send + Sync {}

impl<X: Copy + Send + Sync> Plain for X {}

/// A rank of `N` axes, known at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fixed<const N: usize> {}

impl<const N: usize> Rank for Fixed<N> {
    type List<'a, X: Copy + 'a> = [X; N];
}

impl<const N: usize> Storage for Fixed<N> {
    type Public = Self;
    type Store<X: Plain> = [X; N];

    #[inline]
    fn store<X: Plain>(_: usize, value: X) -> [X; N] {
        [value; N]
    }

    #[inline]
    fn list<X: Plain>(store: &[X; N]) -> [X; N] {
        *store
    }
}

/// A rank that can gain an axis: every rank below [`MAX_RANK`].
pub trait AddAxis: Rank {
    /// The rank with one more axis.
    type Larger: Rank;
}

/// A rank that can lose an axis: every rank from 1 to [`MAX_RANK`].
pub trait RemoveAxis: Rank {
    /// The rank with one axis fewer.
    type Smaller: Rank;
}

macro_rules! neighbours {
    ($smaller:literal $larger:literal $($rest:literal)*) => {
        #[doc(hidden)]
        impl AddAxis for Fixed<$smaller> {
            type Larger = Fixed<$larger>;
        }
        #[doc(hidden)]
        impl RemoveAxis for Fixed<$larger> {
            type Smaller = Fixed<$smaller>;
        }
        neighbours!($larger $($rest)*);
    };
    ($last:literal) => {};
}

neighbours! {
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
    33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
}

/// A list of lengths whose type decides the rank of a new view. This trait is sealed.
///
/// An array gives a fixed rank. With the `alloc` feature, a reference gives the dynamic one.
#[expect(private_bounds, reason = "the seal")]
pub trait Shape: AsRef<[usize]> + Sealed {
    /// The rank of a view with this shape.
    type Rank: Rank;
}

pub(crate) trait Sealed {}

impl<const N: usize> Sealed for [usize; N] {}

impl<const N: usize> Shape for [usize; N] {
    type Rank = Fixed<N>;
}
