//! Exchange tensors with other libraries through [DLPack], with no copy.
//!
//! | To | Use |
//! |---|---|
//! | take over a foreign tensor | [`Versioned`] or [`Legacy`], from [`Handle::from_raw`] |
//! | read its type, device and shape, or view its elements | [`Descriptor`], which a handle dereferences to |
//! | lend a view as a `DLTensor`, or view a `DLTensor` that is lent | [`Borrowed`] |
//! | give memory away, with the `alloc` feature | `Tensor::into_dlpack`, `Handle::export` and its kin |
//!
//! Only the last needs an allocator.
//!
//! ```
//! use stridekit::View;
//! use stridekit::dlpack::{Borrowed, DLDataType};
//!
//! let data = [1f32, 2., 3., 4., 5., 6.];
//! let transposed = View::new(&data, [2, 3])?.permute([1, 0])?;
//!
//! let mut storage = [0; 4];
//! let tensor = Borrowed::from_view(&transposed, &mut storage)?;
//! assert_eq!(tensor.dtype(), DLDataType::new(DLDataType::FLOAT, 32));
//! assert_eq!((tensor.shape(), tensor.strides()), (&[3, 2][..], Some(&[1, 3][..])));
//! assert_eq!(tensor.fixed_view::<f32, 2>()?[[2, 1]], 6.0);
//! # Ok::<(), stridekit::Error>(())
//! ```
//!
//! [DLPack]: https://dmlc.github.io/dlpack/latest/
#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

mod abi;
pub(crate) mod borrowed;
mod descriptor;
pub(crate) mod dims;
mod ffi;
mod handle;
mod scalar;
mod views;

pub use abi::Abi;
pub use borrowed::Borrowed;
pub use descriptor::Descriptor;
pub use ffi::{
    DLDataType, DLDevice, DLManagedTensor, DLManagedTensorVersioned, DLPackVersion, DLTensor,
    IS_COPIED, IS_SUBBYTE_TYPE_PADDED, READ_ONLY,
};
pub use handle::{Handle, Legacy, Versioned};
pub use scalar::{Scalar, Viewable};

#[cfg(feature = "alloc")]
pub use crate::std_ext::dlpack::{Metadata, Owner};
