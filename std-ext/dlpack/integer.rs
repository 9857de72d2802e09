//! Reading an integer of which only `TryInto<i64>` is known, once that has failed.

use core::any::TypeId;
use core::marker::PhantomData;
use core::mem;

/// `value`, if it fits `i128` and is of a primitive type that reaches past `i64`.
pub fn widen<I: Copy>(value: I) -> Option<i128> {
    fn read<I: Copy, J: Copy + TryInto<i128> + 'static>(value: I) -> Option<i128> {
        // SAFETY: `J` is an integer, with no lifetime, so only `J` itself has its id.
        let same = (id::<I>() == TypeId::of::<J>()).then(|| unsafe { mem::transmute_copy(&value) });
        same.and_then(|value: J| value.try_into().ok())
    }
    let readers = [read::<I, usize>, read::<I, u64>, read::<I, u128>, read::<I, i128>];
    readers.into_iter().find_map(|read| read(value))
}

/// The id of `T` with its lifetimes made `'static`.
fn id<T>() -> TypeId {
    trait Identified {
        fn id(&self) -> TypeId
        where
            Self: 'static;
    }
    impl<T> Identified for PhantomData<T> {
        fn id(&self) -> TypeId
        where
            Self: 'static,
        {
            TypeId::of::<T>()
        }
    }
    // SAFETY: only a lifetime changes, and that of a marker which holds no data to outlive it.
    unsafe { mem::transmute::<&dyn Identified, &(dyn Identified + 'static)>(&PhantomData::<T>) }
        .id()
}
