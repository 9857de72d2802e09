//! Generates tokens with one decoder block of a language model, whose weights are random.
//!
//! ```text
//! cargo run --release --example transformer_block
//! ```
//!
//! `matrixmultiply` makes the matrix products, and stridekit all else: see `decoder.rs`. Each step's logits are
//! checked against plain loops in `f64`, and nothing but the products may allocate.
#![cfg_attr(target_os = "none", no_std, no_main)]
#![cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(tests_only)))]

mod decoder;
mod heap;
mod product;
mod reference;
mod weights;

use std::error::Error;

use decoder::{Decoder, Sampler};
use weights::{CONTEXT, Random, VOCABULARY, Weights};

const PROMPT: [u32; 5] = [17, 402, 3, 3, 998];
/// The most that a logit may differ from the exact one.
const TOLERANCE: f64 = 1e-4;

fn main() -> Result<(), Box<dyn Error>> {
    let mut random = Random(1);
    let weights = Weights::random(&mut random);
    let (mut decoder, mut sampler) = (Decoder::new(&weights), Sampler::new(0.8));
    let (mut tokens, mut logits) = (PROMPT.to_vec(), Vec::with_capacity(CONTEXT * VOCABULARY));
    tokens.reserve(CONTEXT);

    let (before, mut fed) = (heap::allocations(), 0);
    while tokens.len() < CONTEXT {
        // The whole prompt at first, and then one token at a time.
        let next = decoder.feed(&tokens[fed..])?;
        logits.extend_from_slice(next);
        fed = tokens.len();
        tokens.push(sampler.sample(next, random.unit())?);
    }
    let allocations = heap::allocations() - before;

    let exact =
        reference::logits(&weights, &tokens[..fed]).split_off((PROMPT.len() - 1) * VOCABULARY);
    let errors = logits.iter().zip(&exact).map(|(&ours, exact)| (f64::from(ours) - exact).abs());
    let error = errors.max_by(f64::total_cmp).unwrap_or(f64::NAN);
    let mut chosen = tokens[PROMPT.len()..].iter().zip(exact.chunks(VOCABULARY));
    let likely = chosen.all(|(&token, logits)| reference::is_in_top_k(logits, token, TOLERANCE));

    println!("{tokens:?}");
    println!(
        "logits within {error:.1e} of f64, with {allocations} allocations outside the products"
    );
    if error <= TOLERANCE && likely && allocations == 0 {
        Ok(())
    } else {
        Err("a check has failed".into())
    }
}

#[test]
fn it_agrees_with_plain_loops_and_never_allocates() {
    main().unwrap();
}
