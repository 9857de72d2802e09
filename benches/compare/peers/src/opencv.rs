//! OpenCV's statistics of a dense image of one channel, through its C interface.

/// What is asked of an image.
#[derive(Clone, Copy)]
pub enum Statistic {
    /// The mean and the standard deviation.
    Moments,
    /// The row-major positions of the minimum and of the maximum.
    Positions,
    /// The sum of the squares, and 0.
    Squares,
}

/// An element type, with OpenCV's code for it.
pub trait Depth {
    const CODE: i32;
}

impl Depth for u8 {
    const CODE: i32 = 0;
}

impl Depth for i16 {
    const CODE: i32 = 3;
}

/// The call for `statistic` of an image with rows of `width`, if OpenCV is built in.
pub fn call<T: Depth>(statistic: Statistic, width: usize) -> Option<impl Fn(&[T]) -> [f64; 2]> {
    #[cfg(feature = "opencv")]
    return Some(move |image: &[T]| linked::call(statistic, image, width));
    #[cfg(not(feature = "opencv"))]
    {
        _ = (statistic, width);
        None::<fn(&[T]) -> [f64; 2]>
    }
}

#[cfg(feature = "opencv")]
pub(crate) mod linked {
    use std::ffi::{c_int, c_void};
    use std::ptr::null;

    use super::{Depth, Statistic};

    /// Room for a `CvMat`, which is five `int`s and two pointers.
    pub type Header = [u64; 8];
    const L2: c_int = 4;

    #[link(name = "opencv_core")]
    unsafe extern "C" {
        pub fn cvInitMatHeader(
            header: *mut Header,
            rows: c_int,
            columns: c_int,
            code: c_int,
            data: *const c_void,
            pitch: c_int,
        ) -> *mut Header;
        fn cvAvgSdv(
            image: *const Header,
            mean: *mut [f64; 4],
            deviation: *mut [f64; 4],
            mask: *const Header,
        );
        fn cvMinMaxLoc(
            image: *const Header,
            min: *mut f64,
            max: *mut f64,
            at_min: *mut [c_int; 2],
            at_max: *mut [c_int; 2],
            mask: *const Header,
        );
        fn cvNorm(
            image: *const Header,
            other: *const Header,
            kind: c_int,
            mask: *const Header,
        ) -> f64;
    }

    pub fn call<T: Depth>(statistic: Statistic, image: &[T], width: usize) -> [f64; 2] {
        let [rows, columns, pitch] = [image.len() / width, width, width * size_of::<T>()]
            .map(|n| c_int::try_from(n).unwrap());
        let (mut header, [mut a, mut b], [mut low, mut high]) =
            ([0; 8], [[0.0; 4]; 2], [[0; 2]; 2]);
        // SAFETY: the header describes `image`, which is only read, and each result has a place of its type.
        unsafe {
            let image =
                cvInitMatHeader(&mut header, rows, columns, T::CODE, image.as_ptr().cast(), pitch);
            match statistic {
                Statistic::Moments => {
                    cvAvgSdv(image, &mut a, &mut b, null());
                    [a[0], b[0]]
                }
                Statistic::Positions => {
                    cvMinMaxLoc(image, &mut a[0], &mut b[0], &mut low, &mut high, null());
                    [low, high].map(|[x, y]| f64::from(y * columns + x))
                }
                Statistic::Squares => [cvNorm(image, null(), L2, null()).powi(2), 0.0],
            }
        }
    }
}
