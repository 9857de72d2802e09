//! Maps on several threads.

use super::parts;
use super::share::{Nest, share};
use crate::map::{self, In, InPlace, Out, Room, assign};
use crate::nest::{self, Loop, Pointers, bind};
use crate::{Destination, Error, Rank, ViewMutOf, ViewOf};

impl<T: Sync, R: Rank> ViewOf<'_, T, R> {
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
        f: impl Fn(&T) -> U + Sync,
    ) -> Result<(), Error> {
        let (dst, mut nest) = (dst.target(), R::store(self.rank(), Loop::ONCE));
        let count = bind::unary(nest.as_mut(), dst.layout, self.dims())?;
        if count != 0 {
            let first = [dst.first, self.address()];
            let parts = parts(count.saturating_mul(size_of::<T>().max(size_of::<U>())));
            // SAFETY: `bind` has checked that the nest reaches this view's elements, which any
            // thread may read. It reaches each of `dst`'s once, and those are valid `U`s
            // that any one thread may drop and replace.
            unsafe {
                share(nest.as_mut(), first, parts, &|nest, first| {
                    map::run::<2, (Out<U>, In<T>), U>(
                        nest,
                        first,
                        #[inline(always)]
                        |[_, x]| f(Room::new().lend::<_, U>(x)),
                        assign(),
                    );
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
    pub fn par_zip_into<B: Sync, Q: Rank, U: Send>(
        &self,
        other: &ViewOf<'_, B, Q>,
        dst: &mut (impl Destination<U> + ?Sized),
        f: impl Fn(&T, &B) -> U + Sync,
    ) -> Result<(), Error> {
        let (dst, a, b) = (dst.target(), self.dims(), other.dims());
        let mut nest = Nest::from_elem(Loop::ONCE, dst.layout.rank().max(a.rank()).max(b.rank()));
        let count = bind::broadcast(&mut nest, dst.layout, [a, b])?;
        if count != 0 {
            let first = [dst.first, self.address(), other.address()];
            let widest = size_of::<T>().max(size_of::<B>()).max(size_of::<U>());
            // SAFETY: `bind` has checked that the nest reaches the two views' elements, which any
            // thread may read. It reaches each of `dst`'s once, and those are
            // valid `U`s that any one thread may drop and replace.
            unsafe {
                share(&mut nest, first, parts(count.saturating_mul(widest)), &|nest, first| {
                    map::run::<3, (Out<U>, In<T>, In<B>), U>(
                        nest,
                        first,
                        #[inline(always)]
                        |[_, x, y]| f(Room::new().lend::<_, U>(x), Room::new().lend::<_, U>(y)),
                        assign(),
                    );
                });
            }
        }
        Ok(())
    }

    /// [`zip3_into`](Self::zip3_into) on the current rayon pool, as [`par_zip_into`](Self::par_zip_into) is.
    ///
    /// # Errors
    /// Those of [`zip_into`](Self::zip_into).
    pub fn par_zip3_into<B: Sync, Q: Rank, C: Sync, P: Rank, U: Send>(
        &self,
        second: &ViewOf<'_, B, Q>,
        third: &ViewOf<'_, C, P>,
        dst: &mut (impl Destination<U> + ?Sized),
        f: impl Fn(&T, &B, &C) -> U + Sync,
    ) -> Result<(), Error> {
        let (dst, inputs) = (dst.target(), [self.dims(), second.dims(), third.dims()]);
        let rank = inputs.iter().fold(dst.layout.rank(), |rank, input| rank.max(input.rank()));
        let mut nest = Nest::from_elem(Loop::ONCE, rank);
        let count = bind::broadcast(&mut nest, dst.layout, inputs)?;
        if count != 0 {
            let first = [dst.first, self.address(), second.address(), third.address()];
            let widest = size_of::<T>().max(size_of::<B>()).max(size_of::<C>()).max(size_of::<U>());
            // SAFETY: as in `par_zip_into`.
            unsafe {
                share(&mut nest, first, parts(count.saturating_mul(widest)), &|nest, first| {
                    let put = assign();
                    map::run::<4, (Out<U>, In<T>, In<B>, In<C>), U>(
                        nest,
                        first,
                        #[inline(always)]
                        |[_, x, y, z]| {
                            f(
                                Room::new().lend::<_, U>(x),
                                Room::new().lend::<_, U>(y),
                                Room::new().lend::<_, U>(z),
                            )
                        },
                        put,
                    );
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
        let (first, parts) = ([self.address()], parts(self.len() * size_of::<T>()));
        // SAFETY: the nest reaches each element once, `&mut self` excludes every other access, and
        // a `&mut T` may go to another thread.
        unsafe {
            share(nest.as_mut(), first, parts, &|nest, first| {
                let make = |[x]: Pointers<1>| f(&mut *x.cast());
                map::run::<1, (InPlace<T>,), ()>(nest, first, make, |_, ()| {});
            });
        }
    }

    /// [`zip_in_place`](Self::zip_in_place) on the current rayon pool. Small inputs and panics are as
    /// in [`par_zip_into`](ViewOf::par_zip_into).
    ///
    /// # Errors
    /// Those of [`zip_in_place`](Self::zip_in_place).
    pub fn par_zip_in_place<B: Sync, Q: Rank>(
        &mut self,
        other: &ViewOf<'_, B, Q>,
        f: impl Fn(&mut T, &B) + Sync,
    ) -> Result<(), Error> {
        let mut nest = R::store(self.rank(), Loop::ONCE);
        let count = bind::in_place(nest.as_mut(), self.dims(), other.dims())?;
        if count != 0 {
            let parts = parts(count.saturating_mul(size_of::<T>().max(size_of::<B>())));
            // SAFETY: as in `par_map_in_place`, and any thread may read the elements of `other`.
            unsafe {
                share(nest.as_mut(), [self.address(), other.address()], parts, &|nest, first| {
                    map::run::<2, (InPlace<T>, In<B>), ()>(
                        nest,
                        first,
                        #[inline(always)]
                        |[x, y]| f(&mut *x.cast(), Room::new().lend::<B, T>(y)),
                        |_, ()| {},
                    );
                });
            }
        }
        Ok(())
    }

    /// [`flip_in_place`](Self::flip_in_place) on the current rayon pool. Below 1 MiB it stays on the
    /// calling thread.
    ///
    /// # Errors
    /// Those of [`flip_in_place`](Self::flip_in_place).
    pub fn par_flip_in_place(&mut self, axis: usize) -> Result<(), Error> {
        let (mut nest, first) = (R::store(self.rank(), Loop::ONCE), self.address());
        if let Some(last) = bind::halves(nest.as_mut(), self.dims(), axis)? {
            let (first, parts) =
                ([first, first.wrapping_offset(last)], parts(self.len() * size_of::<T>()));
            // SAFETY: the nest pairs distinct elements of this view and reaches none twice, and a
            // `&mut T` may go to another thread.
            unsafe {
                share(nest.as_mut(), first, parts, &|nest, first| map::swap::<T>(nest, first))
            };
        }
        Ok(())
    }

    /// [`fill`](Self::fill) on the current rayon pool. Below 1 MiB it stays on the calling thread.
    pub fn par_fill(&mut self, value: T)
    where
        T: Clone + Sync,
    {
        self.par_map_in_place(move |element| element.clone_from(&value));
    }
}
