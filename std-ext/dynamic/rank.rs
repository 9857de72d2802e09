//! The dynamic rank, and where its numbers are kept.
#![forbid(unsafe_code)]

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::layout::{AddAxis, Plain, Rank, RemoveAxis, SealedShape, Shape, Storage};

/// The highest rank that needs no allocation.
const INLINE: usize = 6;

/// A rank from 0 to [`MAX_RANK`](crate::MAX_RANK), known at run time.
///
/// Up to rank 6, views and their operations allocate nothing. Above it they keep their lengths and
/// strides on the heap, at most a few KiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dyn {}

impl Rank for Dyn {
    type List<'a, X: Copy + 'a> = &'a [X];
}

impl Storage for Dyn {
    type Public = Self;
    type Store<X: Plain> = PerAxis<X>;

    #[inline]
    fn store<X: Plain>(rank: usize, value: X) -> PerAxis<X> {
        // A few stores of known size, where `from_elem` would loop.
        if rank <= INLINE {
            PerAxis(SmallVec::from_buf_and_len([value; INLINE], rank))
        } else {
            PerAxis(SmallVec::from_vec(spilled(rank, value)))
        }
    }

    #[inline]
    fn list<X: Plain>(store: &PerAxis<X>) -> &[X] {
        &store.0
    }
}

#[cold]
fn spilled<X: Copy>(rank: usize, value: X) -> Vec<X> {
    alloc::vec![value; rank]
}

/// At rank 64, adding an axis is an error.
impl AddAxis for Dyn {
    type Larger = Self;
}

/// At rank 0, removing an axis is an error.
impl RemoveAxis for Dyn {
    type Smaller = Self;
}

macro_rules! shapes {
    ($([$($generics:tt)*] $shape:ty;)*) => {$(
        impl<$($generics)*> SealedShape for $shape {}

        impl<$($generics)*> Shape for $shape {
            type Rank = Dyn;
        }
    )*};
}

shapes! {
    [] &[usize];
    [] &Vec<usize>;
    [const N: usize] &[usize; N];
}

/// One value for each axis.
pub(crate) struct PerAxis<X>(SmallVec<[X; INLINE]>);

impl<X: Copy> Clone for PerAxis<X> {
    // `SmallVec`'s own `clone` pushes the values one by one, and `from_slice` calls `memcpy`.
    #[inline]
    fn clone(&self) -> Self {
        match *self.0 {
            [] => Self(SmallVec::new()),
            [first, ..] if !self.0.spilled() => {
                let padded = core::array::from_fn(|axis| *self.0.get(axis).unwrap_or(&first));
                Self(SmallVec::from_buf_and_len(padded, self.0.len()))
            }
            _ => Self(SmallVec::from_vec(self.0.to_vec())),
        }
    }
}

impl<X> AsRef<[X]> for PerAxis<X> {
    #[inline]
    fn as_ref(&self) -> &[X] {
        &self.0
    }
}

impl<X> AsMut<[X]> for PerAxis<X> {
    #[inline]
    fn as_mut(&mut self) -> &mut [X] {
        &mut self.0
    }
}
