//! Copies on several threads.

use bytemuck::NoUninit;

use super::parts;
use super::share::share;
use crate::nest::{Loop, bind};
use crate::{Destination, Error, Rank, ViewOf, copy};

impl<T: NoUninit + Send + Sync, R: Rank> ViewOf<'_, T, R> {
    /// [`copy_into`](Self::copy_into) on the current rayon pool.
    ///
    /// Below 1 MiB it stays on the calling thread.
    ///
    /// # Errors
    /// Those of [`copy_into`](Self::copy_into).
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// let data: Vec<u32> = (0..1 << 20).collect();
    /// let mut transposed = vec![0; 1 << 20];
    /// View::new(&data, [1024, 1024])?.permute([1, 0])?.par_copy_into(&mut transposed)?;
    /// assert_eq!(transposed[..3], [0, 1024, 2048]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn par_copy_into(&self, dst: &mut (impl Destination<T> + ?Sized)) -> Result<(), Error> {
        let (dst, mut nest) = (dst.target(), R::store(self.rank(), Loop::ONCE));
        let count = bind::unary(nest.as_mut(), dst.layout, self.dims())?;
        if count != 0 {
            let first = [dst.first, self.address()];
            // SAFETY: `bind` has checked that the nest pairs the elements of the two, and `dst`'s
            // exclusive borrow keeps them apart, so each part meets the copy contract. No two parts
            // write the same element, and `T` may be read on and sent from other threads.
            unsafe {
                share(nest.as_mut(), first, parts(count * size_of::<T>()), &|nest, first| {
                    copy::run::<T>(nest, first);
                });
            }
        }
        Ok(())
    }
}
