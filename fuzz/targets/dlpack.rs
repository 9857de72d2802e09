//! A producer hands over a tensor, through either ABI or as a loan.
//!
//! It must be accepted exactly if it is valid, give views exactly if they can be made, and be
//! deleted exactly once. The deleter frees every part, so the sanitizer sees any later use.
#![no_main]

use std::ffi::c_void;
use std::mem::offset_of;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use stridekit::bytemuck::{NoUninit, bytes_of, cast_slice};
use stridekit::dlpack::{
    Abi, Borrowed, DLDataType, DLDevice, DLManagedTensor, DLManagedTensorVersioned, DLPackVersion,
    DLTensor, Descriptor, Handle, Viewable,
};
use stridekit::{DynViewMut, Error};
use stridekit_fuzz::common::Buffer;
use stridekit_fuzz::common::geometry::Geometry;
use stridekit_fuzz::{Choices, Claim, Output, count, is_small};

const I16: DLDataType = DLDataType { code: 0, bits: 16, lanes: 1 };
const F32: DLDataType = DLDataType { code: 2, bits: 32, lanes: 1 };
const F64: DLDataType = DLDataType { code: 2, bits: 64, lanes: 1 };
const BOOL: DLDataType = DLDataType { code: 6, bits: 8, lanes: 1 };
const RGB: DLDataType = DLDataType { code: 1, bits: 8, lanes: 3 };

/// The kinds of device in `dlpack.h` whose memory the CPU can reach, and two GPUs.
const HOSTS: [i32; 4] = [1, 3, 11, 13];
const GPUS: [i32; 2] = [2, 10];

static DELETIONS: AtomicUsize = AtomicUsize::new(0);

/// What the oracle knows of a tensor.
#[derive(Debug)]
struct Offer {
    tensor: DLTensor,
    claim: Claim,
    valid: bool,
    /// Whether an element is whole bytes, with no padding in it.
    whole: bool,
    /// The address of the elements' buffer, and a copy of it.
    base: *const u8,
    bytes: Vec<u8>,
}

/// The memory that a deleter frees.
type Context = Vec<Buffer>;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let choices = &mut Choices::new(bytes);
    let (way, flags, minor) = (choices.below(3), choices.below(8) as u64, choices.byte().into());
    let (major, deletes) = (choices.mostly(1) as u32, !choices.one_in(16));
    let (mut offer, context) = Offer::choose(choices, way != 1 && flags & 4 != 0);
    let (dl_tensor, context) = (offer.tensor, Box::into_raw(Box::new(context)));
    let manager_ctx = context.cast::<c_void>();
    DELETIONS.store(0, Relaxed);
    match way {
        0 => {
            type Managed = DLManagedTensorVersioned;
            let (version, deleter) =
                (DLPackVersion { major, minor }, deletes.then_some(delete_versioned as _));
            let managed = Managed { version, manager_ctx, deleter, flags, dl_tensor };
            // Another major version has only the fields before the tensor in common.
            let size =
                if major == 1 { size_of::<Managed>() } else { offset_of!(Managed, dl_tensor) };
            offer.valid &= major == 1;
            import(choices, &offer, place(&managed, size, context), flags & 1 == 0);
        }
        1 => {
            let managed = DLManagedTensor {
                dl_tensor,
                manager_ctx,
                deleter: deletes.then_some(delete_legacy as _),
            };
            import(choices, &offer, place(&managed, size_of_val(&managed), context), false);
        }
        _ => borrow(choices, &offer, flags),
    }
    assert_eq!(DELETIONS.load(Relaxed), usize::from(deletes && way < 2), "{offer:?}");
    if !deletes || way == 2 {
        // SAFETY: no deleter has freed it.
        unsafe { delete(manager_ctx) };
    }
});

/// # Safety
/// `context` must be a boxed [`Context`] that is not used again.
unsafe fn delete(context: *mut c_void) {
    DELETIONS.fetch_add(1, Relaxed);
    // SAFETY: passed on from the caller.
    drop(unsafe { Box::<Context>::from_raw(context.cast()) });
}

unsafe extern "C" fn delete_versioned(managed: *mut DLManagedTensorVersioned) {
    // SAFETY: every version has this field, and a deleter is called once.
    unsafe { delete((*managed).manager_ctx) }
}

unsafe extern "C" fn delete_legacy(managed: *mut DLManagedTensor) {
    // SAFETY: a deleter is called once.
    unsafe { delete((*managed).manager_ctx) }
}

/// Moves the first `size` bytes of `managed` into memory that its deleter frees.
fn place<M>(managed: &M, size: usize, context: *mut Context) -> *mut M {
    let mut buffer = Buffer::filled(size, 0);
    let first = buffer.as_mut_ptr();
    // SAFETY: both have `size` bytes, and the context is a live box that nothing else uses.
    unsafe {
        first.copy_from(ptr::from_ref(managed).cast(), size);
        (*context).push(buffer);
    }
    first.cast()
}

fn import<M: Abi>(choices: &mut Choices<'_>, offer: &Offer, managed: *mut M, writable: bool) {
    // SAFETY: the struct owns its lists and, if it is valid and on the host, its elements.
    let Some(mut handle) = offer.judge(unsafe { Handle::from_raw(managed) }) else { return };
    if choices.one_in(4) {
        // SAFETY: the same struct, which the first handle has given up.
        handle = unsafe { Handle::from_raw(handle.into_raw()) }.unwrap();
    }
    assert_eq!(handle.is_read_only(), !writable);
    offer.read(choices, &handle);
    offer.write(handle.view_mut::<f32>(), writable);
    assert_eq!(DELETIONS.load(Relaxed), 0);
}

fn borrow(choices: &mut Choices<'_>, offer: &Offer, flags: u64) {
    // SAFETY: as in `import`.
    let outcome = unsafe { Borrowed::from_raw(&offer.tensor, flags) };
    let Some(mut tensor) = offer.judge(outcome) else { return };
    offer.read(choices, &tensor);
    offer.write(tensor.view_mut::<f32>(), flags & 1 == 0);
}

fn choose_type(choices: &mut Choices<'_>) -> (DLDataType, bool) {
    let mut dtype = choices.pick(&[F32, F32, F64, I16, BOOL, RGB]);
    if choices.one_in(8) {
        let (code, bits) = (choices.below(20) as u8, choices.pick(&[8, 4, 6, 0, 1, 24, 32, 255]));
        dtype = DLDataType { code, bits, lanes: choices.below(5) as u16 };
    }
    let bits = match dtype.code {
        15 | 16 => 6..=6,
        17 => 4..=4,
        _ => 1..=255,
    };
    (dtype, bits.contains(&dtype.bits) && dtype.lanes != 0)
}

impl Offer {
    fn choose(choices: &mut Choices<'_>, padded: bool) -> (Self, Context) {
        let ((dtype, mut valid), shape) = (choose_type(choices), choices.shape(3000));
        let lane = usize::from(dtype.bits).next_multiple_of(if padded { 8 } else { 1 });
        let width = lane * usize::from(dtype.lanes);
        let whole = width.is_multiple_of(8) && lane == dtype.bits.into();
        let (size, packed) = (width.div_ceil(8), choices.one_in(5));
        let honest = if packed { Geometry::dense(1, &shape) } else { choices.source(1, 1, &shape) };
        let mut claim = Claim { size, ..Claim::of(&honest, false) };
        claim.spoil(choices);
        if packed && count(&claim.shape, 1).is_some() {
            claim.strides = Geometry::dense(1, &claim.shape).strides;
        }
        claim.offset = honest.first();
        let rank = claim.shape.len();

        let skew = if choices.one_in(8) { choices.below(8) } else { 0 };
        let mut elements = Buffer::random(skew + honest.end() * size);
        if dtype == BOOL {
            elements.iter_mut().for_each(|byte| *byte &= 1);
            elements[skew + choices.below(honest.end())] = choices.below(3) as u8;
        }
        let bytes = elements[skew..].to_vec();
        let base = elements.as_mut_ptr().wrapping_add(skew);
        let first = base.wrapping_add(claim.offset * size);
        let byte_offset = choices.below(claim.offset * size + 1);
        let data = first.wrapping_sub(byte_offset).map_addr(|address| choices.mostly(address));
        let byte_offset = choices.mostly(byte_offset);

        // A tensor on the host must not lie about its memory. One on a GPU is never read.
        let mut device_type = if choices.one_in(6) { choices.below(20) as i32 } else { 1 };
        let truthful = data.wrapping_add(byte_offset) == first && claim.fits(honest.end(), 1);
        if HOSTS.contains(&device_type) && claim.extent().is_some() && !truthful {
            device_type = choices.pick(&GPUS);
        }
        valid &= claim.extent().is_some_and(|(start, end)| {
            let address = |element: i128| {
                (element - claim.offset as i128) * size as i128
                    + (data.addr() as i128 + byte_offset as i128)
            };
            claim.is_empty()
                || !(HOSTS.contains(&device_type) || GPUS.contains(&device_type))
                || !data.is_null() && address(start) > 0 && address(end) <= usize::MAX as i128
        });

        let mut context = vec![elements];
        let mut list = |values: Vec<i64>| {
            let skew = usize::from(choices.one_in(64));
            let mut buffer = Buffer::filled(skew + 8 * rank, 0);
            buffer[skew..].copy_from_slice(cast_slice(&values));
            let first = buffer.as_mut_ptr().wrapping_add(skew).cast::<i64>();
            context.push(buffer);
            valid &= skew == 0 || rank == 0;
            first
        };
        let mut shape = list(claim.shape.iter().map(|&len| len as i64).collect());
        let strides = claim.strides.iter().map(|&stride| stride as i64).collect();
        let strides = if packed { ptr::null_mut() } else { list(strides) };
        let mut ndim = rank as i32;
        match choices.below(64) {
            62 => (shape, valid) = (ptr::null_mut(), valid && rank == 0),
            63 => (ndim, valid) = (choices.pick(&[-1, 65, i32::MIN, i32::MAX]), false),
            _ => {}
        }
        let device = DLDevice { device_type, device_id: 0 };
        let (data, byte_offset) = (data.cast(), byte_offset as u64);
        let tensor = DLTensor { data, device, ndim, dtype, shape, strides, byte_offset };
        (Self { tensor, claim, valid, whole, base, bytes }, context)
    }

    fn judge<H>(&self, outcome: Result<H, Error>) -> Option<H> {
        let message = outcome.as_ref().err().map(Error::to_string);
        assert_eq!(
            outcome.is_ok(),
            self.valid,
            "{message:?} of {:?} {:?}",
            self.tensor,
            self.claim
        );
        outcome.ok()
    }

    fn read(&self, choices: &mut Choices<'_>, tensor: &Descriptor) {
        let DLTensor { dtype, device, .. } = self.tensor;
        let size = self.whole.then_some(self.claim.size);
        assert_eq!((tensor.dtype(), tensor.device(), tensor.element_size()), (dtype, device, size));
        assert_eq!(Some(tensor.len()), count(&self.claim.shape, 1));
        assert_eq!(tensor.may_overlap(tensor), !self.claim.is_empty());
        if !is_small(&self.claim.shape) {
            return;
        }
        match choices.below(8) {
            0 => self.read_as::<[u8; 4]>(choices, tensor, size == Some(4)),
            _ if dtype == BOOL => self.read_as::<bool>(choices, tensor, true),
            1 | 2 => self.read_as::<i16>(choices, tensor, dtype == I16),
            _ if dtype == F64 => self.read_as::<f64>(choices, tensor, true),
            3 | 4 => self.read_as::<[u8; 3]>(choices, tensor, size == Some(3)),
            _ => self.read_as::<f32>(choices, tensor, dtype == F32),
        }
    }

    /// Where the elements lie, if the host can take them as `T`s.
    fn geometry<T>(&self) -> Option<Geometry> {
        let aligned = self.claim.is_empty() || self.base.cast::<T>().is_aligned();
        (HOSTS.contains(&self.tensor.device.device_type) && aligned).then(|| self.claim.geometry())
    }

    fn read_as<T: Viewable + NoUninit>(
        &self,
        choices: &mut Choices<'_>,
        tensor: &Descriptor,
        typed: bool,
    ) {
        let is_boolean =
            |geometry: &Geometry| geometry.offsets().iter().all(|&at| self.bytes[at] < 2);
        let geometry = self
            .geometry::<T>()
            .filter(|geometry| typed && (self.tensor.dtype != BOOL || is_boolean(geometry)));
        let outcome = tensor.view::<T>();
        assert_eq!(outcome.is_ok(), geometry.is_some(), "{:?} of {tensor:?}", outcome.err());
        assert_eq!(tensor.fixed_view::<T, 2>().is_ok(), geometry.is_some() && tensor.rank() == 2);
        let (Ok(view), Some(geometry)) = (outcome, geometry) else { return };
        assert_eq!(
            (view.shape(), view.is_contiguous()),
            (&geometry.shape[..], tensor.is_contiguous())
        );

        let mut out = Output::of::<T>(choices, &geometry.shape);
        let Geometry { shape, strides, .. } = &out.geometry;
        let first = out.bytes.as_mut_ptr().wrapping_add(out.geometry.first());
        // SAFETY: the elements lie in `out`. They are only copied to, so they need not be `T`s yet.
        let mut dst = unsafe { DynViewMut::from_raw_parts(first.cast(), shape, strides) }.unwrap();
        view.copy_into(&mut dst).unwrap();
        let offsets = geometry.offsets();
        out.expect(&mut |i, place| {
            place.copy_from_slice(&self.bytes[offsets[i]..][..geometry.size])
        });
    }

    fn write(&self, outcome: Result<DynViewMut<'_, f32>, Error>, writable: bool) {
        let allowed = writable && self.tensor.dtype == F32 && self.claim.is_disjoint();
        let geometry = self.geometry::<f32>().filter(|_| allowed);
        assert_eq!(outcome.is_ok(), geometry.is_some(), "{:?} of {:?}", outcome.err(), self.claim);
        let (Ok(mut view), Some(geometry)) = (outcome, geometry) else { return };
        let (value, mut expected) = (77.0, self.bytes.clone());
        view.fill(value);
        if !view.is_empty() {
            for at in geometry.offsets() {
                expected[at..][..geometry.size].copy_from_slice(bytes_of(&value));
            }
        }
        // SAFETY: the tensor still lives, and the view is not used again.
        assert!(unsafe { std::slice::from_raw_parts(self.base, expected.len()) } == expected);
    }
}
