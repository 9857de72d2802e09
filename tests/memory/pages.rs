//! Memory between two pages that fault.

use std::ptr::null_mut;

use stridekit::bytemuck::{Pod, cast_slice_mut};

/// The end of a buffer that touches a protected page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Start,
    End,
}

pub const SIDES: [Side; 2] = [Side::Start, Side::End];

/// Zeroed bytes that begin or end at a protected page.
pub struct Fenced {
    mapping: *mut libc::c_void,
    mapped: usize,
    start: *mut u8,
    len: usize,
}

impl Fenced {
    pub fn new(len: usize, side: Side) -> Self {
        // SAFETY: the call has no preconditions.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        // At least a page, since qemu refuses to protect none.
        let open = len.max(1).next_multiple_of(page);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
        let mapped = open + 2 * page;
        // SAFETY: this is a new mapping, at an address of the system's choice.
        let mapping = unsafe { libc::mmap(null_mut(), mapped, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(mapping, libc::MAP_FAILED);
        let inner = mapping.wrapping_byte_add(page);
        // SAFETY: these are the mapping's pages, but for the first and the last.
        assert_eq!(unsafe { libc::mprotect(inner, open, libc::PROT_READ | libc::PROT_WRITE) }, 0);
        let start = inner.wrapping_byte_add(if side == Side::End { open - len } else { 0 }).cast();
        Self { mapping, mapped, start, len }
    }

    pub fn filled<T: Pod>(len: usize, value: T, side: Side) -> Self {
        let mut fenced = Self::new(len * size_of::<T>(), side);
        fenced.elements().fill(value);
        fenced
    }

    pub fn elements<T: Pod>(&mut self) -> &mut [T] {
        // SAFETY: the `len` bytes are mapped and initialised, and `&mut self` makes them ours.
        cast_slice_mut(unsafe { std::slice::from_raw_parts_mut(self.start, self.len) })
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and no borrow of it is left.
        unsafe { libc::munmap(self.mapping, self.mapped) };
    }
}
