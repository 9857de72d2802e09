//! Maps on several threads.

use super::parts;
use super::share::{Nest, share};
use crate::map::kernel;
use crate::nest::{self, Loop, Pointers, bind};
use crate::{Destination, Error, Rank, ViewMutOf, ViewOf};

impl<'a, T: Sync, R: Rank> ViewOf<'a, T, R> {
    /// [`map_into`](Self::map_into) on the current rayon pool.
    ///
    /// It stays on the calling thread if the source and the destination are each below 1 MiB,
    /// however slow `f` is. If `f` panics, the other threads finish their parts before the panic
    /// reaches the caller, and each element of `dst` holds either its old value or its new one.
    ///
    /// # Errors
    /// Those of [`map_into`](Self::map_into).
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// let (bytes, mut floats) = (vec![51u8; 1 << 20], vec![0.0; 1 << 20]);
    /// View::new(&bytes, [1024, 1024])?.par_map_into(&mut floats, |&x| f32::from(x) / 255.0)?;
    /// assert!(floats.iter().all(|&x| x == 0.2));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn par_map_into<U: Send>(
        &self,
        dst: &mut (impl Destination<U> + ?Sized),
        f: impl Fn(&'a T) -> U + Sync,
    ) -> Result<(), Error> {
        let (dst, mut nest) = (dst.target(), R::store(self.rank(), Loop::ONCE));
        let count = bind::unary(nest.as_mut(), dst.layout, self.dims())?;
        if count != 0 {
            let first = [dst.first, self.as_ptr().cast_mut().cast()];
            let parts = parts(count.saturating_mul(size_of::<T>().max(size_of::<U>())));
            // SAFETY: `bind` has checked that the nest reaches this view's elements, which any
            // thread may read for `'a`. It reaches each of `dst`'s once, and those are valid `U`s
            // that any one thread may drop and replace.
            unsafe {
                share(nest.as_mut(), first, parts, &|nest, first| {
                    let make = |[_, x]: Pointers<2>| f(&*x.cast());
                    kernel::run::<2, T, T, U>(nest, first, make, |place, value| *place = value);
                });
            }
        }
        Ok(())
    }

    /// [`zip_into`](Self::zip_into) on the current rayon pool. Small inputs and panics are as in
    /// [`par_map_into`](Self::par_map_into), with each operand counted at its broadcast size.
    ///
    /// # Errors
    /// Those of [`zip_into`](Self::zip_into).
    pub fn par_zip_into<'b, B: Sync, Q: Rank, U: Send>(
        &self,
        other: &ViewOf<'b, B, Q>,
        dst: &mut (impl Destination<U> + ?Sized),
        f: impl Fn(&'a T, &'b B) -> U + Sync,
    ) -> Result<(), Error> {
        let (dst, a, b) = (dst.target(), self.dims(), other.dims());
        let mut nest = Nest::from_elem(Loop::ONCE, dst.layout.rank().max(a.rank()).max(b.rank()));
        let count = bind::binary(&mut nest, dst.layout, a, b)?;
        if count != 0 {
            let first =
                [dst.first, self.as_ptr().cast_mut().cast(), other.as_ptr().cast_mut().cast()];
            let widest = size_of::<T>().max(size_of::<B>()).max(size_of::<U>());
            // SAFETY: `bind` has checked that the nest reaches the two views' elements, which any
            // thread may read for `'a` and `'b`. It reaches each of `dst`'s once, and those are
            // valid `U`s that any one thread may drop and replace.
            unsafe {
                share(&mut nest, first, parts(count.saturating_mul(widest)), &|nest, first| {
                    let make = |[_, x, y]: Pointers<3>| f(&*x.cast(), &*y.cast());
                    kernel::run::<3, T, B, U>(nest, first, make, |place, value| *place = value);
                });
            }
        }
        Ok(())
    }
}

impl<T: Send, R: Rank> ViewMutOf<'_, T, R> {
    /// [`map_in_place`](Self::map_in_place) on the current rayon pool. Small inputs and panics are
    /// as in [`par_map_into`](ViewOf::par_map_into).
    pub fn par_map_in_place(&mut self, f: impl Fn(&mut T) + Sync) {
        if self.is_empty() {
            return;
        }
        let mut nest = R::store(self.rank(), Loop::ONCE);
        nest::over(nest.as_mut(), self.dims());
        let (first, parts) = ([self.as_mut_ptr().cast()], parts(self.len() * size_of::<T>()));
        // SAFETY: the nest reaches each element once, `&mut self` excludes every other access, and
        // a `&mut T` may go to another thread.
        unsafe {
            share(nest.as_mut(), first, parts, &|nest, first| {
                let make = |[x]: Pointers<1>| f(&mut *x.cast());
                kernel::run::<1, T, T, ()>(nest, first, make, |_, ()| {});
            });
        }
    }

    /// [`fill`](Self::fill) on the current rayon pool. Below 1 MiB it stays on the calling thread.
    pub fn par_fill(&mut self, value: T)
    where
        T: Clone + Sync,
    {
        self.par_map_in_place(move |element| element.clone_from(&value));
    }
}
