//! The hold that an export has on its source.
//!
//! A loop that passes an array back and forth builds a chain, in which each deleter calls the next.
//! Nested, a long one would overflow the stack. So the first link to be dropped on a thread
//! deletes the others' sources in a loop.

use std::cell::RefCell;
use std::sync::Arc;

use crate::AnyHandle;

thread_local! {
    /// The tensors that wait to be deleted, or `None` if this thread is not in that loop.
    static WAITING: RefCell<Option<Vec<AnyHandle>>> = const { RefCell::new(None) };
}

/// Keeps a tensor alive.
pub struct Link(Option<Arc<AnyHandle>>);

impl Link {
    pub fn to(source: &Arc<AnyHandle>) -> Self {
        Self(Some(Arc::clone(source)))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        drop(self.0.take().and_then(Arc::into_inner).map(Last::new));
    }
}

/// The last hold on a tensor.
pub struct Last(Option<AnyHandle>);

impl Last {
    pub fn new(source: AnyHandle) -> Self {
        Self(Some(source))
    }
}

impl Drop for Last {
    fn drop(&mut self) {
        let Some(source) = self.0.take() else { return };
        // A thread that is ending may have no list left. Dropping the closure then deletes `source`.
        let _ = WAITING.try_with(|waiting| {
            if let Some(list) = waiting.borrow_mut().as_mut() {
                return list.push(source);
            }
            waiting.replace(Some(Vec::new()));
            let mut next = Some(source);
            while let Some(tensor) = next {
                drop(tensor);
                next = waiting.borrow_mut().as_mut().and_then(Vec::pop);
            }
            waiting.take();
        });
    }
}
