//! Who holds an export's memory, and when it is let go.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use stridekit::dlpack::*;
use stridekit::{Error, Tensor, View, ViewMut};

use super::producer::{Drops, Token, message};
use crate::common::heap::out_of_memory;

/// Its elements lie inside it, so they move when it does.
#[repr(align(32))]
struct Inline {
    elements: [i32; 4],
    _token: Token,
}

impl Inline {
    fn new(drops: &Drops) -> Self {
        Self { elements: [1, 2, 3, 4], _token: drops.token() }
    }
}

impl Owner for Inline {
    type Element = i32;

    fn elements(&mut self) -> Result<&mut [i32], Error> {
        assert!((&raw const *self).is_aligned());
        Ok(&mut self.elements)
    }
}

/// Exports the elements from 1 to 4, moves the handle about, and writes and reads through it.
#[track_caller]
fn exercise(owner: impl Owner<Element = i32>) {
    let handle = Versioned::export(owner, Metadata::contiguous(&[2, 2])).unwrap();
    let mut handle = Box::new(handle);
    handle.view_mut::<i32>().unwrap()[[1, 0]] = 30;
    assert!(handle.view::<i32>().unwrap().iter().eq(&[1, 2, 30, 4]));
}

const _: () = {
    const fn crosses_threads<T: Send + Sync + ?Sized>() {}
    crosses_threads::<(Versioned, Legacy, Borrowed<'_>, Metadata<'_>)>();
    crosses_threads::<Descriptor>();
};

#[test]
fn every_kind_of_owner_keeps_its_elements_in_place() -> Result<(), Error> {
    static mut ELEMENTS: [i32; 4] = [1, 2, 3, 4];
    let drops = Drops::default();
    exercise(vec![1, 2, 3, 4]);
    exercise([1, 2, 3, 4]);
    exercise(Box::new([1, 2, 3, 4]));
    exercise(Box::<[i32]>::from([1, 2, 3, 4]));
    exercise(Arc::<[i32]>::from([1, 2, 3, 4]));
    exercise(Arc::new(vec![1, 2, 3, 4]));
    exercise(Tensor::from_vec(vec![1, 2, 3, 4], &[4])?);
    // SAFETY: this is its only use.
    exercise(unsafe { (&raw mut ELEMENTS).as_mut() }.unwrap());
    exercise(Inline::new(&drops));
    exercise(Box::new(Inline::new(&drops)) as Box<dyn Owner<Element = i32>>);
    assert_eq!(drops.count(), 2);
    Ok(())
}

#[test]
fn a_shared_owner_is_refused_even_as_read_only() -> Result<(), Error> {
    let metadata = Metadata::contiguous(&[2]).with_flags(READ_ONLY);
    let shared = Arc::<[i32]>::from([5, 6]);
    let refused = Versioned::export(shared.clone(), metadata).unwrap_err();
    let expected = "the elements are shared and a consumer may write to them, so export a copy";
    assert_eq!(refused.to_string(), expected);
    assert!(Arc::ptr_eq(&refused.into_inner(), &shared));

    let mut copy = Versioned::export_copy(&View::new(&shared, [2])?)?;
    copy.view_mut::<i32>()?.fill(0);
    assert_eq!(*shared, [5, 6]);

    // A weak pointer could be upgraded while the consumer writes.
    let weak = Arc::downgrade(&shared);
    let refused = Versioned::export_view(shared, |arc| ViewMut::new(arc.elements()?, [2]));
    let shared = refused.unwrap_err().into_inner();
    drop(weak);
    assert!(Versioned::export(shared, metadata)?.view::<i32>()?.iter().eq(&[5, 6]));
    Ok(())
}

#[test]
fn an_owner_that_changes_its_answer_is_asked_only_once() -> Result<(), Error> {
    /// Each call frees what the last one lent, and lends less.
    struct Shrinking(Vec<i32>);
    impl Owner for Shrinking {
        type Element = i32;

        fn elements(&mut self) -> Result<&mut [i32], Error> {
            self.0 = self.0[..self.0.len() / 2].to_vec();
            Ok(&mut self.0)
        }
    }
    let handle = Legacy::export(Shrinking((1..=8).collect()), Metadata::contiguous(&[4]))?;
    assert!(handle.view::<i32>()?.iter().eq(&[1, 2, 3, 4]));
    assert!(Legacy::export(Shrinking((1..=8).collect()), Metadata::contiguous(&[5])).is_err());
    Ok(())
}

#[test]
fn a_length_that_changes_its_answer_is_converted_only_once() -> Result<(), Error> {
    #[derive(Clone, Copy)]
    struct Growing<'a>(&'a std::cell::Cell<i64>);
    impl From<Growing<'_>> for i64 {
        fn from(len: Growing<'_>) -> i64 {
            len.0.replace(1000)
        }
    }
    let handle = Legacy::export(vec![1, 2], Metadata::contiguous(&[Growing(&2.into())]))?;
    assert_eq!(handle.shape(), [2]);
    Ok(())
}

#[test]
fn the_owner_is_dropped_once_whoever_deletes_the_tensor() -> Result<(), Error> {
    let drops = Drops::default();
    let export = || Legacy::export(Inline::new(&drops), Metadata::contiguous(&[4]));

    let never_consumed = export()?;
    assert_eq!(drops.count(), 0);
    drop(never_consumed);
    assert_eq!(drops.count(), 1);

    let elsewhere = export()?;
    thread::spawn(move || drop(elsewhere)).join().unwrap();
    assert_eq!(drops.count(), 2);

    let managed = export()?.into_raw();
    // SAFETY: this is what a consumer does, though a careless one may also edit the tensor first.
    unsafe {
        let deleter = (*managed).deleter.unwrap();
        deleter(std::ptr::null_mut());
        assert_eq!(drops.count(), 2);
        (*managed).dl_tensor.ndim = 0;
        deleter(managed);
    }
    assert_eq!(drops.count(), 3);
    Ok(())
}

#[test]
fn a_refusal_or_a_panic_neither_leaks_the_owner_nor_drops_it_twice() {
    let drops = Drops::default();
    let too_long = |owner| {
        // If the compiler sees the refusal coming, it may leave the allocation out.
        let shape = std::hint::black_box([5]);
        Versioned::export_view(owner, |inline: &mut Inline| {
            ViewMut::new(&mut inline.elements, shape)
        })
    };
    let owner = too_long(Inline::new(&drops)).unwrap_err().into_inner();
    assert_eq!((owner.elements, drops.count()), ([1, 2, 3, 4], 0));

    let refused = out_of_memory(|| too_long(owner).unwrap_err());
    assert!(matches!(refused.error(), Error::AllocationFailed { .. }));
    let owner = refused.into_inner();
    assert_eq!((owner.elements, drops.count()), ([1, 2, 3, 4], 0));

    let outcome = catch_unwind(AssertUnwindSafe(|| {
        drop(Versioned::export_view::<_, i32, stridekit::Dyn>(owner, |_| panic!("no view")));
    }));
    assert_eq!((outcome.is_err(), drops.count()), (true, 1));
}

#[test]
fn a_tensor_that_cannot_be_exported_comes_back_whole() -> Result<(), Error> {
    let tensor = Tensor::from_vec(vec![true, false], &[2])?;
    let refused = out_of_memory(|| tensor.into_dlpack::<DLManagedTensor>().unwrap_err());
    assert_eq!(refused.into_inner().as_slice(), [true, false]);
    Ok(())
}

#[test]
fn a_consumer_may_leave_any_byte_in_exported_bools() -> Result<(), Error> {
    let mut handle: Versioned = Tensor::from_vec(vec![true, false], &[2])?.into_dlpack()?;
    assert!(handle.view::<bool>()?.iter().eq(&[true, false]));
    handle.view_mut::<[u8; 1]>()?.fill([255]);
    assert_eq!(message(handle.view::<bool>()), "element 0 is the byte 255, which is not a bool");
    Ok(())
}
