//! Making tensors.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use bytemuck::Zeroable;

use super::buffer::{Buffer, Fill};
use super::{Refused, Tensor};
use crate::Error;
use crate::layout::{Storage, check};
use crate::std_ext::dynamic::{Dyn, DynLayout};

impl<T> Tensor<T> {
    /// Adopts `vec` as elements in row-major order, without a copy. Its length must be exactly the
    /// product of `shape`. An error holds the `Vec`.
    pub fn from_vec(vec: Vec<T>, shape: &[usize]) -> Result<Self, Refused<Vec<T>>> {
        match DynLayout::dense(shape, size_of::<T>(), vec.len()) {
            Ok(layout) => Ok(Self { buffer: Buffer::adopt(vec), layout }),
            Err(error) => Err(Refused { error, value: vec }),
        }
    }

    /// A tensor of zeros. The allocator provides them, so a large one costs little until it is used.
    pub fn zeros(shape: &[usize]) -> Result<Self, Error>
    where
        T: Zeroable,
    {
        // SAFETY: zero bytes are a valid `T`.
        unsafe { Self::build_on(shape, Fill::Zeros, |_| Ok(())) }
    }

    /// A tensor of clones of `value`.
    pub fn full(shape: &[usize], value: T) -> Result<Self, Error>
    where
        T: Clone,
    {
        // SAFETY: the loop writes every place.
        unsafe {
            Self::build(shape, |places| {
                for place in places {
                    place.write(value.clone());
                }
                Ok(())
            })
        }
    }

    /// A tensor of `f` of each index. The calls are made in row-major order.
    ///
    /// ```
    /// let identity = stridekit::Tensor::from_fn(&[2, 2], |at| u8::from(at[0] == at[1]))?;
    /// assert_eq!(identity.as_slice(), [1, 0, 0, 1]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn from_fn(shape: &[usize], mut f: impl FnMut(&[usize]) -> T) -> Result<Self, Error> {
        let write = |places: &mut [MaybeUninit<T>]| {
            // With an index of known length, the compiler drops `f`'s bounds checks and may vectorise it.
            match shape.len() {
                0 => places.iter_mut().for_each(|place| _ = place.write(f(&[]))),
                1 => write_rows(places, shape, &mut [0; 1], &mut f),
                2 => write_rows(places, shape, &mut [0; 2], &mut f),
                3 => write_rows(places, shape, &mut [0; 3], &mut f),
                4 => write_rows(places, shape, &mut [0; 4], &mut f),
                rank => write_rows(places, shape, Dyn::store(rank, 0).as_mut(), &mut f),
            }
            Ok(())
        };
        // SAFETY: each arm writes every place.
        unsafe { Self::build(shape, write) }
    }

    /// Like `clone`, with an error where that would abort for lack of memory.
    pub fn try_clone(&self) -> Result<Self, Error>
    where
        T: Clone,
    {
        // SAFETY: there are as many places as elements, so the loop writes every one.
        unsafe {
            Self::build(self.shape(), |places| {
                for (place, element) in places.iter_mut().zip(self.as_slice()) {
                    place.write(element.clone());
                }
                Ok(())
            })
        }
    }

    /// Checks `shape`, allocates its places and has `write` initialise them in row-major order.
    ///
    /// # Safety
    /// If `write` returns `Ok`, every place must hold a valid `T`.
    #[inline]
    pub(crate) unsafe fn build(
        shape: &[usize],
        write: impl FnOnce(&mut [MaybeUninit<T>]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        // SAFETY: passed on from the caller.
        unsafe { Self::build_on(shape, Fill::Nothing, write) }
    }

    /// # Safety
    /// As for [`build`](Self::build).
    #[inline]
    unsafe fn build_on(
        shape: &[usize],
        fill: Fill,
        write: impl FnOnce(&mut [MaybeUninit<T>]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let len = check::count(shape, size_of::<T>())?;
        let layout = DynLayout::dense(shape, size_of::<T>(), len)?;
        // SAFETY: passed on from the caller.
        Ok(Self { buffer: unsafe { Buffer::build(len, fill, write) }?, layout })
    }
}

/// Writes `f` of each index of `shape`, which has axes. `index` is as many zeros.
#[inline(always)]
fn write_rows<T>(
    places: &mut [MaybeUninit<T>],
    shape: &[usize],
    index: &mut [usize],
    f: &mut impl FnMut(&[usize]) -> T,
) {
    let last = index.len() - 1;
    let shape = &shape[..index.len()];
    for row in places.chunks_exact_mut(shape[last].max(1)) {
        for (column, place) in row.iter_mut().enumerate() {
            index[last] = column;
            place.write(f(index));
        }
        let mut carries = true;
        for axis in (0..last).rev() {
            let next = index[axis] + usize::from(carries);
            carries = next == shape[axis];
            index[axis] = if carries { 0 } else { next };
        }
    }
}
