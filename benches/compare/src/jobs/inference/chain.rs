//! Short chains of arithmetic over short rows, or into a sum.

use peers::inference::loops::{self, Measure, Pairing};
use peers::limit;
use stridekit::bytemuck::cast_slice;
use stridekit::reduce::Sum;
use stridekit::s;

use super::cached::{dense, hit};
use super::oracle::{has_four_digits, is_near};
use super::weight;
use crate::case::Case;
use crate::data::Buffer;
use crate::race::Race;

/// `function` of each element of `x` and its column's element of `row`.
fn by_column(x: &[f32], row: &[f32], function: fn(f64, f64) -> f64) -> Vec<f32> {
    x.iter().zip(row.iter().cycle()).map(|(&x, &y)| function(x.into(), y.into()) as f32).collect()
}

pub fn bias_relu(shape @ [rows, columns]: [usize; 2]) -> Case {
    Case::new(format!("f32 bias and relu {rows}x{columns}"), move |options| {
        let [x, bias] = &[rows * columns, columns].map(|len| Buffer::random(len, 0, weight));
        let inputs = [dense!(x, shape), dense!(bias, [columns])];
        let race = Race {
            ours: hit(&inputs, |g| (g.input(0) + g.input(1)).relu()),
            limits: vec![limit::memcpy(2 * size_of_val(&x[..]))],
            expected: by_column(x, bias, |x, bias| (x + bias).max(0.0)),
            dst_shift: 0,
        };
        race.run_roughly(is_near, || vec![loops::bias_relu(x, bias)], options)
    })
}

pub fn scale_channels(pixels: usize) -> Case {
    Case::new(format!("f32 scale channels {pixels}x3"), move |options| {
        let (x, scales) = (&Buffer::random(pixels * 3, 0, weight)[..], [4.37, 4.46, 4.44]);
        let inputs = [dense!(x, [pixels, 3]), dense!(&scales, [3])];
        let race = Race {
            ours: hit(&inputs, |g| g.input(0) * g.input(1)),
            limits: vec![limit::memcpy(2 * size_of_val(x))],
            expected: by_column(x, &scales, |x, scale| x * scale),
            dst_shift: 0,
        };
        race.run_roughly(is_near, || vec![loops::scale_channels(x, scales)], options)
    })
}

/// Of each row and one query. A single row is a vector, and is reduced whole.
pub fn measure(measure: Measure, [rows, columns]: [usize; 2]) -> Case {
    let (name, term): (_, fn(f64, f64) -> f64) = match measure {
        Measure::Dot => ("dot product", |a, b| a * b),
        Measure::SquaredDistance => ("squared distance", |a, b| (a - b) * (a - b)),
    };
    let (label, shape) = match rows {
        1 => (columns.to_string(), vec![columns]),
        _ => (format!("{rows}x{columns}"), vec![rows, columns]),
    };
    Case::new(format!("f32 {name} {label}"), move |options| {
        // No value is negative, so that no sum cancels.
        let both = Buffer::random((rows + 1) * columns, 0, |bits| weight(bits).abs());
        let (x, query) = both.split_at(rows * columns);
        let inputs = [dense!(x, shape), dense!(query, [columns])];
        let ours = hit(&inputs, move |g| {
            let (a, b) = (g.input(0), g.input(1));
            let terms = match measure {
                Measure::Dot => a * b,
                Measure::SquaredDistance => (a - b) * (a - b),
            };
            if rows == 1 { terms.reduce(Sum) } else { terms.reduce_axes(Sum, &[1]) }
        });
        let expected = x.chunks(columns).map(|row| {
            row.iter().zip(query).map(|(&a, &b)| term(a.into(), b.into())).sum::<f64>() as f32
        });
        let limits = limit::reads(cast_slice(&both));
        let race = Race { ours, limits, expected: expected.collect(), dst_shift: 0 };
        race.run_roughly(has_four_digits, || vec![loops::measure(measure, x, query)], options)
    })
}

/// A rotary embedding, as `x * cos + flipped(x) * signed_sin`, where an axis of 2 holds each pair.
pub fn rotary(pairing: Pairing, shape @ [tokens, heads, width]: [usize; 3]) -> Case {
    let half = width / 2;
    // The last two axes of `x` and of `cos`, and how far apart the elements of a pair are.
    let (name, [a, b], [cos_a, cos_b], apart, flip) = match pairing {
        Pairing::Halves => ("halves", [2, half], [1, half], half, s![.., .., ..;-1, ..]),
        Pairing::Interleaved => ("pairs", [half, 2], [half, 1], 1, s![.., .., .., ..;-1]),
    };
    // For an element of `x`: the index of its angle, the sign of its sine, and its partner.
    let place = move |at: usize| {
        let (token, column) = (at / (heads * width), at % width);
        let angle = token * half + column / (2 * apart) * apart + column % apart;
        if (column / apart).is_multiple_of(2) {
            (angle, -1f32, at + apart)
        } else {
            (angle, 1.0, at - apart)
        }
    };
    Case::new(format!("f32 rotary {name} {tokens}x{heads}x{width}"), move |options| {
        let x = &Buffer::random(tokens * heads * width, 0, weight)[..];
        let angle = |at| (at / half) as f32 * 1e4f32.powf(-((at % half) as f32) / half as f32);
        let (sin, cos): (Vec<_>, Vec<_>) = (0..tokens * half).map(|at| angle(at).sin_cos()).unzip();
        let first_heads = (0..tokens * width).map(|at| at / width * heads * width + at % width);
        let signed_sin: Vec<_> =
            first_heads.map(place).map(|(angle, sign, _)| sign * sin[angle]).collect();
        let inputs = [
            dense!(x, [tokens, heads, a, b]),
            dense!(&cos, [tokens, 1, cos_a, cos_b]),
            dense!(&signed_sin, [tokens, 1, a, b]),
        ];
        let expected = (0..x.len()).map(|at| {
            let (angle, sign, partner) = place(at);
            let turned = f64::from(x[partner]) * f64::from(sign * sin[angle]);
            (f64::from(x[at]) * f64::from(cos[angle]) + turned) as f32
        });
        let race = Race {
            ours: hit(&inputs, move |g| {
                let (x, cos, signed_sin) = (g.input(0), g.input(1), g.input(2));
                x * cos + x.slice(&flip) * signed_sin
            }),
            limits: vec![limit::memcpy(2 * size_of_val(x))],
            expected: expected.collect(),
            dst_shift: 0,
        };
        race.run_roughly(is_near, || vec![loops::rotary(pairing, x, shape, [&cos, &sin])], options)
    })
}
