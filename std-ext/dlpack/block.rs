//! The one allocation of an export: the managed struct, the owner, and the lengths and strides.

use alloc::alloc::{Layout, alloc, dealloc};
use core::mem::{self, MaybeUninit};
use core::ptr::{self, NonNull};
use core::slice;

use crate::Error;
use crate::dlpack::{
    Abi, DLDataType, DLDevice, DLTensor, Handle, IS_SUBBYTE_TYPE_PADDED, READ_ONLY,
};
use crate::layout::MAX_RANK;
use crate::std_ext::tensor::Refused;

/// The room in a block for lengths and strides.
pub type Places = [MaybeUninit<i64>];

const BLANK: DLTensor = DLTensor {
    data: ptr::null_mut(),
    device: DLDevice::HOST,
    ndim: 0,
    dtype: DLDataType::new(0, 0),
    shape: ptr::null_mut(),
    strides: ptr::null_mut(),
    byte_offset: 0,
};

/// The start of a block. The lengths and strides follow it, up to where `manager_ctx` points.
#[repr(C)]
struct Head<M, O> {
    managed: M,
    owner: O,
    lists: [i64; 0],
}

/// A block with its owner in place. Dropping it drops the owner.
struct Block<M, O> {
    head: NonNull<Head<M, O>>,
    layout: Layout,
}

/// Moves `owner` into a new block with `places` for lengths and strides, and has `describe` fill
/// in the tensor. Returned in a `Result`, a tensor would go through the stack and stall.
///
/// The owner is lent only once it is where it will stay, so elements that lie inside it are as
/// good as any. After that it is not touched, which might invalidate pointers from it, until it is
/// dropped or handed back.
///
/// # Safety
/// If `describe` succeeds, the tensor must be as [`Handle::from_raw`] requires and accepts, with
/// these `flags`, for as long as the owner and the places stay borrowed.
#[inline(always)] // For an array, this makes the sizes constants.
pub unsafe fn build<M: Abi, O: Send + 'static>(
    owner: O,
    places: usize,
    flags: u64,
    describe: impl FnOnce(&mut O, &mut Places, &mut DLTensor) -> Result<(), Error>,
) -> Result<Handle<M>, Refused<O>> {
    if let Err(error) = check::<M>(places, flags) {
        return Err(Refused { error, value: owner });
    }
    let bytes = size_of::<Head<M, O>>() + places * size_of::<i64>();
    let Some((head, layout)) = allocate::<Head<M, O>>(bytes) else {
        return Err(Refused { error: Error::AllocationFailed { bytes }, value: owner });
    };
    // SAFETY: the new allocation has room for a head and, after it, `places` aligned values.
    let (owner, places) = unsafe {
        let resident = &raw mut (*head.as_ptr()).owner;
        resident.write(owner);
        (&mut *resident, slice::from_raw_parts_mut(head.add(1).cast().as_ptr(), places))
    };
    let (block, mut tensor) = (Block { head, layout }, BLANK);
    let described = describe(owner, places, &mut tensor);
    mem::forget(block);
    match described {
        // SAFETY: the struct is at the start of the head. The borrows last until `delete`, which
        // suits this block, and can run on any thread and at any time as `O` is `Send + 'static`.
        Ok(()) => unsafe {
            let end = head.byte_add(bytes).cast().as_ptr();
            head.cast().write(M::assemble(tensor, flags, end, delete::<M, O>));
            Ok(Handle::trust(head.cast(), flags & READ_ONLY == 0))
        },
        // SAFETY: the borrows have ended, and the block is not used again.
        Err(error) => unsafe {
            let value = ptr::read(owner);
            dealloc(head.cast().as_ptr(), layout);
            Err(Refused { error, value })
        },
    }
}

/// Refuses too many axes, and the flags that a legacy consumer would go wrong without.
#[inline]
fn check<M: Abi>(places: usize, flags: u64) -> Result<(), Error> {
    if places > 2 * MAX_RANK {
        Err(Error::RankTooHigh { rank: places / 2 })
    } else if !M::HAS_FLAGS && flags & READ_ONLY != 0 {
        Err(Error::LegacyFlag { what: "read-only" })
    } else if !M::HAS_FLAGS && flags & IS_SUBBYTE_TYPE_PADDED != 0 {
        Err(Error::LegacyFlag { what: "padded" })
    } else {
        Ok(())
    }
}

#[inline]
fn allocate<H>(bytes: usize) -> Option<(NonNull<H>, Layout)> {
    let layout = Layout::from_size_align(bytes.max(1), align_of::<H>()).ok()?;
    // SAFETY: the size is not 0.
    Some((NonNull::new(unsafe { alloc(layout) })?.cast(), layout))
}

/// # Safety
/// `managed` must be null, or come from [`build`] with these types and not be used again.
unsafe extern "C" fn delete<M: Abi, O>(managed: *mut M) {
    let Some(managed) = NonNull::new(managed) else { return };
    // SAFETY: `build` made the context the block's end, so this is the layout that it allocated.
    let layout = unsafe {
        let bytes = managed.as_ref().context().addr() - managed.addr().get();
        Layout::from_size_align_unchecked(bytes, align_of::<Head<M, O>>())
    };
    drop(Block::<M, O> { head: managed.cast(), layout });
}

impl<M, O> Drop for Block<M, O> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the block holds an owner and was allocated with this layout.
        unsafe {
            ptr::drop_in_place(&raw mut (*self.head.as_ptr()).owner);
            dealloc(self.head.cast().as_ptr(), self.layout);
        }
    }
}

/// Initialises `places`, for code that takes plain integers.
#[inline]
pub fn zeroed(places: &mut Places) -> &mut [i64] {
    places.fill(MaybeUninit::new(0));
    // SAFETY: every place has just been written.
    unsafe { crate::view::assume_init(places) }
}
