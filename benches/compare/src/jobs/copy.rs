//! Copying a strided source to a row-major destination.

use std::hint::black_box;

use peers::copy::Element;
use peers::{Contender, Layout, time, with_rank};
use stridekit::bytemuck::NoUninit;

use super::{memcpy, view};
use crate::case::Case;
use crate::data::{Buffer, Sample, Shifts};
use crate::race::Race;

pub fn case<T: Sample + Element + NoUninit>(label: &str, layout: Layout, shifts: Shifts) -> Case {
    Case::new(format!("{} {label}", T::NAME), move |options| {
        let data = Buffer::random(layout.buffer_len, shifts.src, T::from_bits);
        let race = Race {
            ours: with_rank!(layout.rank(), [1, 2, 3, 4, 5, 6], N => ours::<T, N>(&data, &layout)),
            limits: vec![memcpy::<T, T>(&layout, 1)],
            expected: layout.positions().map(|at| data[at]).collect(),
            dst_shift: shifts.dst,
        };
        race.run(|| T::peers(&data, &layout), options)
    })
}

/// The copy to a new allocation, which is timed with it. No stride may be negative.
pub fn to_tensor(label: &str, layout: Layout) -> Case {
    Case::new(format!("f32 to_tensor {label}"), move |options| {
        let data = Buffer::random(layout.buffer_len, 0, <f32 as Sample>::from_bits);
        let src = view::<f32, 2>(&data, &layout).into_dyn();
        let race = Race {
            ours: Contender::allocating(
                "stridekit",
                move || black_box(&src).to_tensor().unwrap(),
                |result, dst| dst.copy_from_slice(result.as_slice()),
            ),
            limits: vec![memcpy::<f32, f32>(&layout, 1)],
            expected: layout.positions().map(|at| data[at]).collect(),
            dst_shift: 0,
        };
        race.run(|| peers::owned::to_tensor(&data, &layout), options)
    })
}

fn ours<'a, T: NoUninit, const N: usize>(data: &'a [T], layout: &Layout) -> Contender<'a, T> {
    let src = view::<T, N>(data, layout);
    Contender::new("stridekit", move |dst, calls| {
        time(calls, || black_box(&src).copy_into_slice(black_box(dst)).unwrap())
    })
}
