//! From a camera's frame or a decoded photo to a model's tensor, in one pass and with no heap.
//!
//! A [`Frame`] describes the pixels where they lie, and a [`Resize`] what to make of them. Preparing
//! that works out the weights once, in scratch that you lend. The [`Resizer`] then decodes, resizes,
//! crops, turns, normalises and reorders each frame, whole or [in strips](Resizer::push).
//!
//! ```
//! use stridekit::image::{self, Colour, Format, Frame, Normalize, Resize};
//!
//! let bytes = vec![128; 640 * 480 * 3 / 2];
//! let frame = Frame::from_bytes(&bytes, Format::nv12([480, 640], Colour::BT601_FULL))?;
//!
//! let resize = Resize::shorter(256).crop([224, 224]);
//! let mut scratch = vec![0; resize.scratch_len(frame.format())];
//! let mut resizer = resize.prepare(frame.format(), &mut scratch)?;
//!
//! let mut tensor = vec![0f32; 3 * 224 * 224];
//! let mut planes = image::chw(&mut tensor, [3, 224, 224])?;
//! resizer.run_with(&frame, &mut planes, Normalize::IMAGENET)?;
//! assert_eq!(tensor[0], (128.0 / 255.0 - 0.485) / 0.229);
//! # Ok::<(), stridekit::Error>(())
//! ```
//!
//! Sizes are `[height, width]`, and points `[y, x]`. Every target gives the same bits.

// A module imports only from those above it. Sides are at most `MAX_SIDE`, and the driver's buffers hold a
// few dozen rows, so none of the wrapping arithmetic on sizes can wrap.
mod colour;
mod grid;
mod orientation;

mod filter;

mod axis;

mod table;

mod kernel;
mod sample;

mod format;
mod frame;
mod resize;

mod plan;

mod convert;
pub(crate) mod drive;

mod prepared;

mod resizer;

pub use colour::Colour;
pub use convert::{Convert, Normalize, Quantize, Unchanged};
pub use filter::Filter;
pub use format::{Format, MAX_SIDE};
pub use frame::Frame;
pub use orientation::Orientation;
pub use resize::{Channels, Resize};
pub use resizer::{Resizer, chw};
pub use sample::Sample;
