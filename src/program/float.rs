//! The types that programs compute in.

use bytemuck::Pod;

use crate::element::{Element, Ieee};

/// `f32` or `f64`. This trait is sealed.
///
/// Code that serves both makes its constants with `T::from`:
///
/// ```
/// use stridekit::program::{Float, Node};
///
/// fn leaky_relu<T: Float>(x: Node<'_, T>) -> Node<'_, T> {
///     x.max(x * T::from(0.125))
/// }
/// ```
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Float: Element<Sum = Self, Real = Self> + From<f32> + Ieee {}

impl Float for f32 {}
impl Float for f64 {}

/// A [`Float`] or a count with its type erased, equal to another only if every bit is: -0 is not +0.
///
/// The number lies at the start, so a pointer to this is a pointer to it.
#[derive(Clone, Copy, PartialEq)]
#[repr(C, align(8))]
pub struct Constant([u8; 8]);

impl Constant {
    pub const NONE: Self = Self([0; 8]);

    #[inline]
    pub fn bits(self) -> u64 {
        u64::from_ne_bytes(self.0)
    }

    #[inline]
    pub fn new<T: Pod>(value: T) -> Self {
        let mut bytes = [0; 8];
        bytes.iter_mut().zip(bytemuck::bytes_of(&value)).for_each(|(to, &byte)| *to = byte);
        Self(bytes)
    }

    #[inline]
    pub fn get<T: Pod>(self) -> T {
        let mut value = T::zeroed();
        bytemuck::bytes_of_mut(&mut value).iter_mut().zip(self.0).for_each(|(to, byte)| *to = byte);
        value
    }
}
