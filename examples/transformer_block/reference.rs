//! The same block in plain loops and `f64`, on a whole text at once and with no cache.

use crate::weights::{DEPTH, EPSILON, HIDDEN, THETA, TOP_K, WIDTH, Weights};

/// The logits after each token.
pub fn logits(weights: &Weights, tokens: &[u32]) -> Vec<f64> {
    let (mut all, mut earlier) = (Vec::new(), Vec::new());
    for (position, &token) in tokens.iter().enumerate() {
        let codes = &weights.embedding[token as usize * WIDTH..][..WIDTH];
        let mut x: Vec<_> = codes
            .iter()
            .map(|&code| f64::from(code) * f64::from(weights.embedding_scale))
            .collect();

        let mut qkv = times(&normalised(&x, &weights.gains[0]), &weights.qkv);
        qkv[..2 * WIDTH].chunks_mut(DEPTH).for_each(|head| rotate(head, position));
        earlier.push(qkv);
        let heads: Vec<_> =
            (0..WIDTH).step_by(DEPTH).flat_map(|head| attend(&earlier, head)).collect();
        add(&mut x, &times(&heads, &weights.mix));

        let both = times(&normalised(&x, &weights.gains[1]), &weights.up);
        let (gates, gated) = both.split_at(HIDDEN);
        let hidden: Vec<_> =
            gates.iter().zip(gated).map(|(gate, y)| gate / (1.0 + (-gate).exp()) * y).collect();
        add(&mut x, &times(&hidden, &weights.down));

        all.extend(times(&normalised(&x, &weights.gains[2]), &weights.head));
    }
    all
}

pub fn is_in_top_k(logits: &[f64], token: u32, tolerance: f64) -> bool {
    logits.iter().filter(|&&other| other > logits[token as usize] + tolerance).count() < TOP_K
}

fn times(row: &[f64], matrix: &[f32]) -> Vec<f64> {
    let mut result = vec![0.0; matrix.len() / row.len()];
    for (x, weights) in row.iter().zip(matrix.chunks(result.len())) {
        result.iter_mut().zip(weights).for_each(|(sum, &weight)| *sum += x * f64::from(weight));
    }
    result
}

fn add(x: &mut [f64], y: &[f64]) {
    x.iter_mut().zip(y).for_each(|(x, y)| *x += y);
}

fn normalised(x: &[f64], gains: &[f32]) -> Vec<f64> {
    let rms = (x.iter().map(|x| x * x).sum::<f64>() / x.len() as f64 + f64::from(EPSILON)).sqrt();
    x.iter().zip(gains).map(|(x, &gain)| x / rms * f64::from(gain)).collect()
}

fn rotate(head: &mut [f64], position: usize) {
    let (first, second) = head.split_at_mut(DEPTH / 2);
    for (pair, (a, b)) in first.iter_mut().zip(second).enumerate() {
        let (sin, cos) =
            (position as f64 * f64::from(THETA).powf(-2.0 * pair as f64 / DEPTH as f64)).sin_cos();
        (*a, *b) = (*a * cos - *b * sin, *b * cos + *a * sin);
    }
}

/// What the last token's head, which starts at this feature, takes from all the tokens.
fn attend(tokens: &[Vec<f64>], head: usize) -> Vec<f64> {
    let query = &tokens[tokens.len() - 1][head..][..DEPTH];
    let score = |token: &Vec<f64>| {
        query.iter().zip(&token[WIDTH + head..]).map(|(q, k)| q * k).sum::<f64>()
    };
    let weights: Vec<_> =
        tokens.iter().map(|token| (score(token) / (DEPTH as f64).sqrt()).exp()).collect();
    let total: f64 = weights.iter().sum();
    let feature = |at| {
        tokens
            .iter()
            .zip(&weights)
            .map(|(token, weight)| token[2 * WIDTH + head + at] * weight / total)
            .sum()
    };
    (0..DEPTH).map(feature).collect()
}
