//! The families of compiled programs.

use peers::program::Expression::{Products, Sum};
use peers::program::{fused, operators};

use crate::family::{Family, Target};
use crate::jobs::program::{Cache, Peer, elementwise, softmax};

const MILLION: usize = 1 << 20;

pub fn families() -> Vec<Family> {
    let candela: Peer = |expression, inputs| peers::program::candela(expression, inputs);
    let both = |len, cache, peer| [Sum, Products].map(|each| elementwise(each, len, cache, peer));
    let unfused = elementwise(Products, MILLION, Cache::Fixed, operators);
    let shared = [4, MILLION].map(|len| both(len, Cache::Shared, candela));
    vec![
        Family::new(
            "A hit, against candela",
            Target::EachWithin(0.1),
            both(4, Cache::Fixed, candela),
        ),
        Family::new(
            "Against a fused Zip",
            Target::EachWithin(1.15),
            both(MILLION, Cache::Fixed, fused),
        ),
        Family::new("Against operators", Target::Single(2.0), [unfused]),
        Family::new("Softmax", Target::Single(3.0), [softmax([1024, 1024])]),
        Family::new(
            "Softmax, other rows",
            Target::Survey,
            [[16384, 64], [65536, 10], [32, 32768]].map(softmax),
        ),
        Family::new(
            "In cache, against a fused Zip",
            Target::Survey,
            both(4096, Cache::Fixed, fused),
        ),
        Family::new("Shared cache, against candela", Target::Survey, shared.into_iter().flatten()),
    ]
}
