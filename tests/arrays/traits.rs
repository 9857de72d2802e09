//! The standard traits that views, layouts and tensors have, and those that they must lack.
//! All of it is decided when this file compiles.

use std::cell::Cell;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::iter::FusedIterator;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::MutexGuard;

use stridekit::{
    Error, Fixed, Iter, IterMut, Layout, LayoutOf, Rank, Slice, Subviews, SubviewsMut, View,
    ViewMut, ViewMutOf, ViewOf,
};

type OnlySend = Cell<u8>;
type OnlySync = MutexGuard<'static, u8>;

macro_rules! has {
    ($type:ty: $($bounds:tt)*) => {{
        fn check<T: $($bounds)*>() {}
        check::<$type>();
    }};
}

/// If the type has the trait, both implementations apply and the marker cannot be inferred.
macro_rules! lacks {
    ($type:ty: $bound:path) => {{
        trait Probe<Marker> {
            fn check() {}
        }
        impl<T> Probe<()> for T {}
        impl<T: $bound> Probe<bool> for T {}
        <$type as Probe<_>>::check();
    }};
}

#[test]
fn plain_values_have_the_usual_traits() {
    has!(Error: Copy + Eq + Hash + Send + Sync + UnwindSafe + std::error::Error);
    has!(Slice: Copy + Eq + Hash + Default + Debug + Send + Sync);
    has!(Layout<3>: Copy + Eq + Hash + Debug + Send + Sync + Unpin + RefUnwindSafe);
}

#[test]
fn a_shared_view_is_like_a_shared_slice() {
    has!(View<String, 2>: Copy + Eq + Debug + Display + Unpin + UnwindSafe + RefUnwindSafe);
    has!(View<OnlySync, 2>: Send + Sync);
    lacks!(View<OnlySend, 2>: Send);
    lacks!(View<OnlySend, 2>: Sync);

    has!(Iter<OnlySync, Fixed<2>>: Send + Sync + Clone + Debug + ExactSizeIterator + FusedIterator);
    lacks!(Iter<OnlySend, Fixed<2>>: Send);
    lacks!(Iter<OnlySend, Fixed<2>>: Sync);

    has!(Subviews<OnlySync, Fixed<2>, Fixed<1>>: Send + Sync + Clone + Debug + ExactSizeIterator);
    lacks!(Subviews<OnlySend, Fixed<2>, Fixed<1>>: Send);
    lacks!(Subviews<OnlySend, Fixed<2>, Fixed<1>>: Sync);
}

#[test]
fn a_mutable_view_is_like_a_mutable_slice() {
    has!(ViewMut<String, 2>: Eq + Debug + Display + Unpin + RefUnwindSafe);
    has!(ViewMut<OnlySend, 2>: Send);
    has!(ViewMut<OnlySync, 2>: Sync);
    lacks!(ViewMut<OnlySend, 2>: Sync);
    lacks!(ViewMut<OnlySync, 2>: Send);
    lacks!(ViewMut<u8, 2>: Clone);

    has!(IterMut<OnlySend, Fixed<2>>: Send + Debug + ExactSizeIterator + FusedIterator);
    has!(IterMut<OnlySync, Fixed<2>>: Sync);
    lacks!(IterMut<OnlySend, Fixed<2>>: Sync);
    lacks!(IterMut<OnlySync, Fixed<2>>: Send);
    lacks!(IterMut<u8, Fixed<2>>: Clone);

    has!(SubviewsMut<OnlySend, Fixed<2>, Fixed<1>>: Send + Debug + ExactSizeIterator + FusedIterator);
    lacks!(SubviewsMut<OnlySend, Fixed<2>, Fixed<1>>: Sync);
    lacks!(SubviewsMut<OnlySync, Fixed<2>, Fixed<1>>: Send);
    lacks!(SubviewsMut<u8, Fixed<2>, Fixed<1>>: Clone);
}

#[test]
fn code_that_is_generic_over_the_rank_can_use_threads() {
    fn shareable<T: Send + Sync>() {}
    fn at<R: Rank>() {
        shareable::<(LayoutOf<R>, ViewOf<u8, R>, ViewMutOf<u8, R>, Iter<u8, R>, IterMut<u8, R>)>();
    }
    at::<Fixed<1>>();
}

#[cfg(feature = "alloc")]
#[test]
fn a_tensor_is_like_a_vec() {
    use stridekit::{DynLayout, DynView, Refused, Tensor};

    has!(DynLayout: Clone + Eq + Hash + Debug + Send + Sync);
    has!(DynView<String>: Clone + Eq + Debug + Display + Send + Sync);
    has!(Tensor<String>: Clone + Eq + Hash + Debug + Display + Unpin + UnwindSafe);
    has!(Tensor<OnlySend>: Send);
    has!(Tensor<OnlySync>: Sync);
    lacks!(Tensor<OnlySend>: Sync);
    lacks!(Tensor<OnlySync>: Send);
    has!(Refused<Vec<u8>>: Send + Sync + std::error::Error);

    fn shorten<'a>(tensor: Tensor<&'static str>) -> Tensor<&'a str> {
        tensor
    }
    assert_eq!(shorten(Tensor::full(&[2], "a").unwrap()).as_slice(), ["a", "a"]);
}

/// The listing of the API does not show them.
#[test]
fn generic_parameters_keep_their_defaults() {
    use std::convert::identity;

    use stridekit::program::{Bounded, Build, Graph, Program, ProgramCache, ProgramRef};

    macro_rules! same {
        ($($short:ty = $long:ty;)*) => {$(
            let _: fn($short) -> $long = identity;
        )*};
    }
    same! {
        Bounded = Bounded<8, 64, 6>;
        Graph<f32> = Graph<f32, Bounded>;
        Program<f32> = Program<f32, Bounded>;
        ProgramRef<'static, f32> = ProgramRef<'static, f32, Bounded>;
        ProgramCache<f32> = ProgramCache<f32, 4, Bounded, Build<f32, Bounded>>;
        Build<f32> = Build<f32, Bounded>;
    }
    #[cfg(feature = "std")]
    {
        use stridekit::dlpack::Metadata;
        use stridekit::program::{SharedCache, Unbounded};

        same! {
            Metadata<'static> = Metadata<'static, i64, i64>;
            SharedCache<f32> = SharedCache<f32, Build<f32, Unbounded>>;
        }
    }
}
