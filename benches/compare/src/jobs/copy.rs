//! Copying a strided source to a row-major destination.

use std::hint::black_box;

use peers::copy::Element;
use peers::{Contender, Layout, limit, time, with_rank};
use stridekit::bytemuck::NoUninit;

use super::view;
use crate::case::Case;
use crate::data::{Buffer, Sample, Shifts};
use crate::race::Race;

pub fn case<T: Sample + Element + NoUninit>(label: &str, layout: Layout, shifts: Shifts) -> Case {
    Case::new(format!("{} {label}", T::NAME), move |options| {
        // A broadcast source is shorter than what memcpy reads.
        let len = layout.buffer_len.max(layout.count());
        let data = Buffer::random(len, shifts.src, T::from_bits);
        let race = Race {
            ours: with_rank!(layout.rank(), [1, 2, 3, 4, 5, 6], N => ours::<T, N>(&data, &layout)),
            limits: vec![limit::memcpy(&data)],
            expected: layout.positions().map(|at| data[at]).collect(),
            dst_shift: shifts.dst,
        };
        race.run(|| T::peers(&data, &layout), options)
    })
}

fn ours<'a, T: NoUninit, const N: usize>(data: &'a [T], layout: &Layout) -> Contender<'a, T> {
    let src = view::<T, N>(data, layout);
    Contender::new("stridekit", move |dst, calls| {
        time(calls, || black_box(&src).copy_into_slice(black_box(dst)).unwrap())
    })
}
