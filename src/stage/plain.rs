//! Telling numbers from other types, with no bound on them.
#![forbid(unsafe_code)]

use core::any::TypeId;

/// Whether `T` is a primitive number, `bool`, `char` or a 16-bit float, or an array of up to four
/// of those, or of 6, 8, 12 or 16 bytes.
///
/// Such a type has no padding, pointer, `Cell` or `Drop`, and is aligned to at most 16 bytes. So its
/// bytes may be moved as integers, and only its address tells a copy from the original.
#[inline]
pub fn is_plain<T>() -> bool {
    // `typeid` ignores lifetimes, which none of these types has.
    !core::mem::needs_drop::<T>() && is_listed(typeid::of::<T>(), align_of::<T>())
}

fn is_listed(id: TypeId, align: usize) -> bool {
    fn is_made_of<N: 'static>(id: TypeId) -> bool {
        let of = [TypeId::of::<[N; 1]>(), TypeId::of::<[N; 2]>(), TypeId::of::<[N; 3]>()];
        id == TypeId::of::<N>() || of.contains(&id) || id == TypeId::of::<[N; 4]>()
    }
    macro_rules! made_of {
        ($($number:ty),*) => { $((align == align_of::<$number>() && is_made_of::<$number>(id)))||* };
    }
    #[cfg(feature = "half")]
    if made_of!(half::f16, half::bf16) {
        return true;
    }
    made_of!(u8, f32, i8, u16, i16, u32, i32, f64, u64, i64, usize, isize, u128, i128, bool, char)
        || [
            TypeId::of::<[u8; 6]>(),
            TypeId::of::<[u8; 8]>(),
            TypeId::of::<[u8; 12]>(),
            TypeId::of::<[u8; 16]>(),
        ]
        .contains(&id)
}
