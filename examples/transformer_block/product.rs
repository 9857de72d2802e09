//! The matrix product of views with any strides.

use stridekit::{View, ViewMut};

/// Sets `c` to `a` times `b`.
pub fn product(a: View<'_, f32, 2>, b: View<'_, f32, 2>, c: ViewMut<'_, f32, 2>) {
    accumulate(a, b, 0.0, c);
}

/// Adds `a` times `b` to `c`.
pub fn add_product(a: View<'_, f32, 2>, b: View<'_, f32, 2>, c: ViewMut<'_, f32, 2>) {
    accumulate(a, b, 1.0, c);
}

fn accumulate(a: View<'_, f32, 2>, b: View<'_, f32, 2>, kept: f32, mut c: ViewMut<'_, f32, 2>) {
    let ([m, k], [_, n]) = (a.shape(), b.shape());
    assert_eq!((b.shape(), c.shape()), ([k, n], [m, n]));
    let strides = [a.layout(), b.layout(), c.layout()].map(|layout| layout.strides());
    let [[a0, a1], [b0, b1], [c0, c1]] =
        strides.map(|bytes| bytes.map(|bytes| bytes / size_of::<f32>() as isize));
    // The crate allocates room to pack its operands in.
    // SAFETY: these are the addresses, sides and strides of three views, and `c` is an exclusive borrow.
    crate::heap::uncounted(|| unsafe {
        matrixmultiply::sgemm(
            m,
            k,
            n,
            1.0,
            a.as_ptr(),
            a0,
            a1,
            b.as_ptr(),
            b0,
            b1,
            kept,
            c.as_mut_ptr(),
            c0,
            c1,
        );
    });
}
