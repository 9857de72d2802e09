//! A call to a constructor.

use std::slice;

use stridekit::bytemuck::Pod;
use stridekit::{DynView, DynViewMut, Error, View, ViewMut};
use stridekit_fuzz::common::geometry::Geometry;
use stridekit_fuzz::{Choices, Claim, count};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Constructor {
    Strided,
    FromBytes,
    New,
}

#[derive(Debug)]
pub struct Call {
    constructor: Constructor,
    claim: Claim,
    /// The length of the slice that is passed.
    len: usize,
    /// The same in bytes.
    pub bytes: usize,
    /// Whether to go through a fixed rank, if that is 3.
    fixed: bool,
}

macro_rules! construct {
    ($call:ident, $dynamic:ident, $fixed:ident, $bytes:ident, $elements:expr) => {{
        let Claim { shape, strides, offset, .. } = &$call.claim;
        match (shape[..].try_into(), strides[..].try_into()) {
            (Ok(shape), Ok(strides)) if $call.fixed => match $call.constructor {
                Constructor::New => $fixed::<T, 3>::new($elements, shape),
                Constructor::Strided => $fixed::strided($elements, shape, strides, *offset),
                Constructor::FromBytes => $fixed::from_bytes($bytes, shape, strides, *offset),
            }
            .map(|view| view.into_dyn()),
            _ => match $call.constructor {
                Constructor::New => $dynamic::new($elements, shape),
                Constructor::Strided => $dynamic::strided($elements, shape, strides, *offset),
                Constructor::FromBytes => $dynamic::from_bytes($bytes, shape, strides, *offset),
            },
        }
    }};
}

impl Call {
    pub fn choose<T>(choices: &mut Choices<'_>, most: usize) -> Self {
        use Constructor::{FromBytes, New, Strided};
        let (constructor, shape) = (choices.pick(&[Strided, FromBytes, New]), choices.shape(most));
        // All but `from_bytes` count elements, whatever their size.
        let (geometry, unit) = match constructor {
            New => (Geometry::dense(1, &shape), size_of::<T>()),
            Strided => (choices.source(1, 1, &shape), size_of::<T>()),
            FromBytes => (choices.source(size_of::<T>(), align_of::<T>(), &shape), 1),
        };
        let mut claim = Claim::of(&geometry, true);
        (claim.size, claim.in_bytes) = (size_of::<T>(), constructor == FromBytes);
        claim.spoil(choices);
        let exact = if constructor == New { geometry.count() } else { geometry.end() };
        let len = Some(choices.mostly(exact)).filter(|len| len.saturating_mul(unit) < 1 << 17);
        let len = len.unwrap_or(exact);
        Self { constructor, claim, len, bytes: len * unit, fixed: choices.one_in(2) }
    }

    pub fn shared<'a, T: Pod>(&self, bytes: &'a [u8]) -> Option<(DynView<'a, T>, Geometry)> {
        // SAFETY: the buffer is aligned and holds `len` elements, whose bytes may be any.
        let elements = || unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), self.len) };
        self.judge::<T, _>(construct!(self, DynView, View, bytes, elements()), false)
    }

    pub fn mutable<'a, T: Pod>(
        &self,
        bytes: &'a mut [u8],
    ) -> Option<(DynViewMut<'a, T>, Geometry)> {
        // SAFETY: as in `shared`.
        let elements = |bytes: &'a mut [u8]| unsafe {
            slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), self.len)
        };
        self.judge::<T, _>(construct!(self, DynViewMut, ViewMut, bytes, elements(bytes)), true)
    }

    fn judge<T, V>(&self, outcome: Result<V, Error>, mutable: bool) -> Option<(V, Geometry)> {
        let Self { claim, len, .. } = self;
        let expected = if self.constructor == Constructor::New {
            let valid = count(&claim.shape, claim.size) == Some(*len);
            valid.then(|| Claim::of(&Geometry::dense(claim.size, &claim.shape), true).geometry())
        } else {
            let valid = claim.fits(*len, align_of::<T>()) && (!mutable || claim.is_disjoint());
            valid.then(|| claim.geometry())
        };
        assert_eq!(outcome.is_ok(), expected.is_some(), "{self:?}: {:?}", outcome.as_ref().err());
        outcome.ok().zip(expected)
    }
}
