//! Managed arrays on the simulated device. Their limit is the same job on a `Vec`.
//!
//! The result that is checked is one number: a length, or the element that made the trip.

use std::hint::black_box;

use peers::{Contender, time};
use stridekit::managed::{Device, Managed, Manager, Side, Simulated};

use crate::case::Case;
use crate::options::Options;
use crate::race::{Race, Times, WrongResult};

/// The array that a one-element round trip is measured against.
const SMALL: usize = 8;

/// Allocates and frees, straight from the device or from a pool.
pub fn allocation(bytes: usize, side: Side, pooled: bool) -> Case {
    let (how, place) =
        (if pooled { "pooled" } else { "direct" }, format!("{side:?}").to_lowercase());
    Case::new(format!("managed {how} {place} {bytes} B"), move |options| {
        fn cycle<'a>(device: &'a impl Device, bytes: usize, side: Side) -> Contender<'a, usize> {
            contender("stridekit", move || {
                let array = Managed::<u8, _>::new_on(device, black_box(bytes), side);
                black_box(&array).as_ref().map_or(0, Managed::len)
            })
        }
        let manager = Manager::new(Simulated::new());
        let ours =
            if pooled { cycle(&manager, bytes, side) } else { cycle(manager.inner(), bytes, side) };
        let vec = || black_box(&Vec::<u8>::with_capacity(black_box(bytes))).capacity();
        race(ours, contender("Vec::with_capacity", vec), bytes, options)
    })
}

/// Borrows of data that is current.
pub fn borrows() -> [Case; 4] {
    type Array = Managed<f32, Simulated>;
    fn case(name: &str, borrow: impl Fn(&mut Array) -> usize + Copy + 'static) -> Case {
        Case::new(format!("managed borrow {name}"), move |options| {
            let mut vec = vec![1f32; 1000];
            let mut array = Managed::from_vec(Simulated::new(), vec.clone());
            let ours = contender("stridekit", || borrow(black_box(&mut array)));
            let limit = contender("Vec", || black_box(black_box(&mut vec).as_mut_slice()).len());
            race(ours, limit, 1000, options)
        })
    }
    [
        case("host", |array| black_box(array.host().unwrap()).len()),
        case("host_mut", |array| black_box(array.host_mut().unwrap()).len()),
        case("device", |array| black_box(array.device().unwrap()).len()),
        case("device_mut", |array| black_box(array.device_mut().unwrap()).len()),
    ]
}

/// One element goes to the device and back, in an array of `bytes` and in a small one.
pub fn one_element(bytes: usize) -> Case {
    Case::new(format!("managed one element of {bytes} B"), move |options| {
        let trip = |name, bytes: usize| {
            let mut array = Managed::from_vec(Simulated::new(), vec![0u8; bytes]);
            let one = bytes / 2..bytes / 2 + 1;
            contender(name, move || {
                array.range(one.clone()).unwrap().device_mut().unwrap()[0] += 1;
                let mut back = array.range(one.clone()).unwrap().host_mut().unwrap();
                std::mem::take(&mut back[[0]]).into()
            })
        };
        race(trip("stridekit", bytes), trip("8 bytes", SMALL), 1, options)
    })
}

/// A whole array goes to the device and back.
pub fn whole(bytes: usize) -> Case {
    Case::new(format!("managed round trip {bytes} B"), move |options| {
        let (mut here, mut there) = (vec![1u8; bytes], vec![1u8; bytes]);
        let mut array = Managed::from_vec(Simulated::new(), here.clone());
        let ours = contender("stridekit", || {
            array.device_mut().unwrap()[bytes - 1] += 1;
            std::mem::take(&mut array.host_mut().unwrap()[[bytes - 1]]).into()
        });
        let limit = contender("two memcpys", || {
            black_box(&mut there).copy_from_slice(&here);
            black_box(&mut here).copy_from_slice(&there);
            0
        });
        race(ours, limit, 2, options)
    })
}

fn contender<'a>(name: &'static str, mut job: impl FnMut() -> usize + 'a) -> Contender<'a, usize> {
    Contender::new(name, move |result, calls| time(calls, || result[0] = job()))
}

fn race<'a>(
    ours: Contender<'a, usize>,
    limit: Contender<'a, usize>,
    expected: usize,
    options: &Options,
) -> Result<Times, WrongResult> {
    Race { ours, limits: vec![limit], expected: vec![expected], dst_shift: 0 }
        .run(Vec::new, options)
}
