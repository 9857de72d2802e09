//! The best `k` so far, kept in the destinations as a heap with the worst of them first.

use core::marker::PhantomData;

use crate::element::{Element, Monoid};
use crate::nest::{Loop, Pointers};
use crate::reduce::{IndexType, outranks};

/// An element and its position.
pub type Entry<T> = (T, usize);

/// One lane of the two destinations.
///
/// Its methods need `places` to reach one or more places for a `T` and an `I` that only this uses. All but
/// [`fill`](Self::fill) need that to have been called.
pub struct Heap<T, I, M> {
    first: Pointers<2>,
    places: Loop<2>,
    types: PhantomData<(T, I, M)>,
}

impl<T: Element, I: IndexType, M: Monoid> Heap<T, I, M> {
    #[inline(always)]
    pub fn new(first: Pointers<2>, places: Loop<2>) -> Self {
        Self { first, places, types: PhantomData }
    }

    /// Starts with the elements at the first positions.
    #[inline(always)]
    pub unsafe fn fill(&self, element: impl Fn(usize) -> T) {
        for slot in (0..self.places.len).rev() {
            // SAFETY: the slots after this one are written, and make heaps.
            unsafe { self.sink((element(slot), slot), slot, self.places.len) };
        }
    }

    #[inline(always)]
    pub unsafe fn worst(&self) -> T::Wide {
        // SAFETY: there is a first slot.
        unsafe { self.get(0) }.0.to_wide()
    }

    /// Drops the worst for an entry that outranks it.
    #[inline(always)]
    pub unsafe fn replace(&self, entry: Entry<T>) {
        // SAFETY: passed on from the caller.
        unsafe { self.sink(entry, 0, self.places.len) }
    }

    /// Leaves the best first.
    #[inline(always)]
    pub unsafe fn sort(&self) {
        for len in (1..self.places.len).rev() {
            // SAFETY: the heap has `len` and one more slots.
            unsafe {
                let last = self.get(len);
                self.set(len, self.get(0));
                self.sink(last, 0, len);
            }
        }
    }

    /// Puts `entry` in `slot` or below it, among the first `len` slots.
    #[inline(never)]
    unsafe fn sink(&self, entry: Entry<T>, mut slot: usize, len: usize) {
        let before = |(a, early): Entry<T>, (b, late): Entry<T>| {
            let (a, b) = (a.to_wide(), b.to_wide());
            outranks::<_, M>(a, b) | !outranks::<_, M>(b, a) & (early < late)
        };
        // SAFETY: every slot named is below `len`, and those that are read lie below `slot` in the heap.
        unsafe {
            while slot < len / 2 {
                let left = slot.wrapping_mul(2).wrapping_add(1);
                let right = left.wrapping_add(1).min(len.wrapping_sub(1));
                let child = core::hint::select_unpredictable(
                    before(self.get(left), self.get(right)),
                    right,
                    left,
                );
                let worse = self.get(child);
                if !before(entry, worse) {
                    break;
                }
                self.set(slot, worse);
                slot = child;
            }
            self.set(slot, entry);
        }
    }

    #[inline(always)]
    unsafe fn get(&self, slot: usize) -> Entry<T> {
        let [value, position] = self.places.moved(self.first, slot);
        // SAFETY: the caller names a slot that has been written.
        unsafe { (value.cast::<T>().read(), position.cast::<I>().read().position()) }
    }

    #[inline(always)]
    unsafe fn set(&self, slot: usize, entry: Entry<T>) {
        let [value, position] = self.places.moved(self.first, slot);
        // SAFETY: the caller names a slot.
        unsafe {
            value.cast::<T>().write(entry.0);
            I::write(position, entry.1);
        }
    }
}
