//! A view is made by any safe constructor, rearranged a few times, and used.
//!
//! Each call must succeed exactly if its documentation says so.
#![no_main]

mod construct;
mod numeric;
mod operations;
mod select;
mod steps;

use stridekit::bytemuck::Pod;
use stridekit::{DynView, DynViewMut};
use stridekit_fuzz::common::geometry::Geometry;
use stridekit_fuzz::common::numbers::Type;
use stridekit_fuzz::common::{Buffer, Rng};
use stridekit_fuzz::{Choices, Output, is_small, numbers};

use construct::Call;

/// A view, and where the oracle finds its elements.
struct Subject<'a, T> {
    view: DynView<'a, T>,
    geometry: Geometry,
    bytes: &'a [u8],
}

type Operation<T> = fn(&mut Choices<'_>, &Subject<'_, T>);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let choices = &mut Choices::new(bytes);
    // These take a thousand times as long as the rest. A hash keeps the fuzzer from dwelling on them.
    if bytes.iter().fold(1, |hash, &byte| Rng(hash ^ u64::from(byte)).bits()).is_multiple_of(4096) {
        return streamed(choices);
    }
    match choices.below(16) {
        0..=3 => run::<f32>(choices, Type::F32, numeric::of_f32),
        4..=6 => run::<u8>(choices, Type::U8, numeric::of_u8),
        7..=9 => run::<i16>(choices, Type::I16, numeric::of_i16),
        10..=12 => run::<f64>(choices, Type::F64, numeric::of_f64),
        13 => run::<[u8; 3]>(choices, Type::U8, operations::any),
        14 => run::<[u32; 0]>(choices, Type::U8, operations::any),
        _ => run::<[u16; 11]>(choices, Type::U16, operations::any),
    }
});

fn run<T: Pod>(choices: &mut Choices<'_>, content: Type, special: Operation<T>) {
    let most = choices.pick(&[600, 600, 600, 3000, 3000, 3000, 3000, 20_000]);
    let call = Call::choose::<T>(choices, most);
    let mut bytes = numbers(choices, content, call.bytes);
    let base = bytes.as_ptr().addr();
    if choices.one_in(6) {
        let before = bytes.to_vec();
        let Some((view, geometry)) = call.mutable::<T>(&mut bytes) else { return };
        let Some((view, geometry)) = steps::mutable(choices, view, geometry, base) else { return };
        if is_small(&geometry.shape) {
            let expected = operations::in_place(choices, view, &geometry, before);
            assert!(*bytes == *expected, "{geometry:?}");
        }
        return;
    }
    let Some((view, geometry)) = call.shared::<T>(&bytes) else { return };
    let (view, geometry) = steps::shared(choices, view, geometry, base);
    if is_small(&geometry.shape) {
        let operation = if choices.one_in(2) { operations::any } else { special };
        operation(choices, &Subject { view, geometry, bytes: &bytes });
    } else if view.is_empty() {
        view.copy_into(&mut []).unwrap();
        DynViewMut::new(&mut [], view.shape()).unwrap().fill(T::zeroed());
    } else {
        assert!(view.copy_into(&mut []).is_err());
    }
}

/// A copy that is large enough to bypass the caches.
fn streamed(choices: &mut Choices<'_>) {
    let words = choices.pick(&[1, 1, 3, 8, 130]);
    let bytes = if words == 130 { 16 << 20 } else { 5 << 20 };
    let rows = 8 + choices.below(1024);
    let shape = [rows, bytes / (8 * words * rows) + 1, words];
    let [src, dst] = [(); 2].map(|()| {
        let mut geometry = choices.layout(8 * words, 8, &shape[..2]);
        if geometry.end() > 2 * bytes {
            geometry = Geometry::dense(8 * words, &shape[..2]);
        }
        geometry.strides.push(8);
        Geometry { size: 8, shape: shape.to_vec(), ..geometry }
    });
    let (bytes, mut out) = (Buffer::random(src.end()), Output::new(dst));
    let view = DynView::<u64>::from_bytes(&bytes, &shape, &src.strides, src.first()).unwrap();
    view.copy_into(&mut out.view()).unwrap();
    let offsets = src.offsets();
    out.expect(&mut |i, place| place.copy_from_slice(&bytes[offsets[i]..][..8]));
}
