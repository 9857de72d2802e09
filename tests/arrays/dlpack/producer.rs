//! Another library's tensors, built by hand, and owners that count their drops.

use std::ffi::c_void;
use std::fmt::{Debug, Display};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use stridekit::Error;
use stridekit::dlpack::*;

pub const I32: DLDataType = DLDataType { code: 0, bits: 32, lanes: 1 };

#[track_caller]
pub fn message<T: Debug>(result: Result<T, impl Display>) -> String {
    match result {
        Ok(value) => panic!("not refused: {value:?}"),
        Err(error) => error.to_string(),
    }
}

/// Counts the drops of its tokens.
#[derive(Clone, Default)]
pub struct Drops(Arc<AtomicUsize>);

pub struct Token(Drops);

impl Drops {
    pub fn token(&self) -> Token {
        Token(self.clone())
    }

    pub fn count(&self) -> usize {
        self.0.load(Relaxed)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.0.0.fetch_add(1, Relaxed);
    }
}

/// What a producer is about to hand over.
#[derive(Clone)]
pub struct Offer {
    /// They are placed on a multiple of 8, and `data` points `skew` bytes into them.
    pub bytes: Vec<u8>,
    pub skew: usize,
    pub shape: Vec<i64>,
    pub strides: Option<Vec<i64>>,
    pub byte_offset: u64,
    pub dtype: DLDataType,
    pub device: DLDevice,
    pub flags: u64,
    pub version: DLPackVersion,
    /// The last word on the struct.
    pub tamper: fn(&mut DLTensor),
    pub deletions: Drops,
}

/// What a tensor points to.
struct Context {
    words: Vec<u64>,
    offer: Offer,
    _token: Token,
}

impl Offer {
    /// A tensor over the `i32`s from 5 to 10.
    pub fn new(shape: &[i64], strides: Option<&[i64]>) -> Self {
        Self {
            bytes: (5..=10).flat_map(i32::to_ne_bytes).collect(),
            skew: 0,
            shape: shape.to_vec(),
            strides: strides.map(<[i64]>::to_vec),
            byte_offset: 0,
            dtype: I32,
            device: DLDevice { device_type: 1, device_id: 0 },
            flags: 0,
            version: DLPackVersion { major: 1, minor: 0 },
            tamper: |_| (),
            deletions: Drops::default(),
        }
    }

    pub fn versioned(&self) -> Result<Versioned, Error> {
        let (dl_tensor, manager_ctx) = self.tensor();
        unsafe extern "C" fn delete(managed: *mut DLManagedTensorVersioned) {
            // SAFETY: both were boxes.
            drop(unsafe { Box::<Context>::from_raw(Box::from_raw(managed).manager_ctx.cast()) });
        }
        let Self { version, flags, .. } = *self;
        let deleter = Some(delete as _);
        let managed = DLManagedTensorVersioned { version, manager_ctx, deleter, flags, dl_tensor };
        // SAFETY: the context keeps all alive. Tests view only elements that are within `bytes`.
        unsafe { Versioned::from_raw(Box::into_raw(Box::new(managed))) }
    }

    pub fn legacy(&self) -> Result<Legacy, Error> {
        let (dl_tensor, manager_ctx) = self.tensor();
        unsafe extern "C" fn delete(managed: *mut DLManagedTensor) {
            // SAFETY: both were boxes.
            drop(unsafe { Box::<Context>::from_raw(Box::from_raw(managed).manager_ctx.cast()) });
        }
        let managed = DLManagedTensor { dl_tensor, manager_ctx, deleter: Some(delete) };
        // SAFETY: as in `versioned`.
        unsafe { Legacy::from_raw(Box::into_raw(Box::new(managed))) }
    }

    /// Why both ABIs refuse this, each calling the deleter once.
    #[track_caller]
    pub fn refusal(&self) -> String {
        let before = self.deletions.count();
        let versioned = message(self.versioned());
        assert_eq!(self.deletions.count(), before + 1);
        assert_eq!(message(self.legacy()), versioned);
        assert_eq!(self.deletions.count(), before + 2);
        versioned
    }

    /// The elements, which are the same through both ABIs.
    #[track_caller]
    pub fn elements(&self) -> Vec<i32> {
        let read = |tensor: &Descriptor| Vec::from_iter(tensor.view().unwrap().iter().copied());
        let versioned: Vec<i32> = read(&self.versioned().unwrap());
        assert_eq!(read(&self.legacy().unwrap()), versioned);
        versioned
    }

    fn tensor(&self) -> (DLTensor, *mut c_void) {
        // One spare word, in case `u64` is aligned to only 4 bytes.
        let words = vec![0; self.bytes.len().div_ceil(8) + 1];
        let mut context = Context { words, offer: self.clone(), _token: self.deletions.token() };
        let start = context.words.as_mut_ptr().cast::<u8>();
        let start = start.wrapping_add(start.addr() % 8);
        // SAFETY: the words have room.
        unsafe { start.copy_from(self.bytes.as_ptr(), self.bytes.len()) };
        let mut tensor = DLTensor {
            data: start.wrapping_add(self.skew).cast(),
            device: self.device,
            ndim: self.shape.len() as i32,
            dtype: self.dtype,
            shape: context.offer.shape.as_mut_ptr(),
            strides: context.offer.strides.as_mut().map_or(ptr::null_mut(), Vec::as_mut_ptr),
            byte_offset: self.byte_offset,
        };
        (self.tamper)(&mut tensor);
        (tensor, Box::into_raw(Box::new(context)).cast())
    }
}
