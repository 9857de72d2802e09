//! Elementwise work fused with a change of layout.
#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use stridekit::{Error, View};

/// Times `fill` on a destination of `len` floats.
fn bench(
    criterion: &mut Criterion,
    name: &str,
    len: usize,
    fill: impl Fn(&mut [f32]) -> Result<(), Error>,
) {
    let mut dst = vec![1.0; len];
    let mut group = criterion.benchmark_group("map");
    group.throughput(Throughput::Elements(len as u64));
    group.bench_function(name, |b| b.iter(|| fill(black_box(&mut dst)).unwrap()));
}

fn pixels(c: &mut Criterion) {
    let channels = View::new(&[(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)], [3, 1, 1]).unwrap();
    for (height, width) in [(224, 224), (1080, 1920)] {
        let data = vec![1u8; height * width * 3];
        let image = View::new(&data, [height, width, 3]).unwrap();
        bench(c, &format!("u8 to f32 {height}x{width}"), data.len(), |dst| {
            black_box(&image).map_into(dst, |&x| f32::from(x))
        });
        let planes = image.permute([2, 0, 1]).unwrap();
        bench(c, &format!("normalise HWC to CHW {height}x{width}"), data.len(), |dst| {
            let normalise =
                |&x: &u8, &(mean, std): &(f32, f32)| (f32::from(x) / 255.0 - mean) / std;
            black_box(&planes).zip_into(black_box(&channels), dst, normalise)
        });
    }
}

fn add_transposed(c: &mut Criterion) {
    for side in [256, 2048] {
        let (a, b) = (vec![1f32; side * side], vec![2f32; side * side]);
        let a = View::new(&a, [side; 2]).unwrap();
        let b = View::new(&b, [side; 2]).unwrap().permute([1, 0]).unwrap();
        bench(c, &format!("add transposed {side}"), a.len(), |dst| {
            black_box(&a).zip_into(black_box(&b), dst, |a, b| a + b)
        });
    }
}

criterion_group!(benches, pixels, add_transposed);
criterion_main!(benches);
