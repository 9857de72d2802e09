//! The planner makes each iteration once, in few loops and in blocks that stay in the cache.
//!
//! No result shows how good a plan is, so `main.rs` compiles the private modules itself.

use crate::common::Rng;
use crate::common::scale::scaled;
use crate::layout::Dims;
use crate::nest::{Block, Loop, Pointers, bring_forward, each_block, simplify, sort_by_key};

/// Each loop's length and its steps in `[output, input]`, innermost first.
type Loops = [(usize, [isize; 2])];

const ORIGIN: Pointers<2> = [std::ptr::null_mut(); 2];

fn nest(loops: &Loops) -> Vec<Loop<2>> {
    loops.iter().map(|&(len, step)| Loop::new(len, step)).collect()
}

fn plain(nest: &[Loop<2>]) -> Vec<(usize, [isize; 2])> {
    nest.iter().map(|level| (level.len, level.step)).collect()
}

/// The offsets of every iteration, sorted.
fn visits(loops: &Loops, first: Pointers<2>) -> Vec<[isize; 2]> {
    let mut all = vec![first.map(|pointer| pointer.addr() as isize)];
    for &(len, [a, b]) in loops {
        let moved = |i| all.iter().map(move |[x, y]| [x + i * a, y + i * b]);
        all = (0..len as isize).flat_map(moved).collect();
    }
    all.sort_unstable();
    all
}

fn blocks<const CACHED: bool>(loops: &Loops) -> Vec<Block<2>> {
    let mut all = Vec::new();
    each_block::<2, CACHED>(&mut nest(loops), ORIGIN, &mut |block| all.push(*block));
    all
}

/// The first block's row length and number of rows, and the number of blocks.
fn tiling(loops: &Loops) -> (usize, usize, usize) {
    let all = blocks::<true>(loops);
    (all[0].inner.len, all[0].cross.len, all.len())
}

/// Up to four loops in any order, which often continue each other.
fn random_loops(rng: &mut Rng) -> Vec<(usize, [isize; 2])> {
    let (mut loops, mut next) = (Vec::new(), [1isize, 1]);
    for _ in 0..rng.below(5) {
        let len = [1, 2, 3, 5, scaled(9, 2), scaled(20, 3)][rng.below(6)];
        let step = next.map(|step| step * [1, 1, 1, 1, -1, 0, 2, 70][rng.below(8)]);
        loops.insert(rng.below(loops.len() + 1), (len, step));
        next = step.map(|step| step.abs().max(1) * len as isize);
    }
    loops
}

#[test]
fn a_simplified_nest_goes_forward_in_the_fewest_loops() {
    let mut rng = Rng(1);
    for _ in 0..scaled(500, 10) {
        let (loops, mut first) = (random_loops(&mut rng), ORIGIN);
        let simple = plain(simplify(&mut nest(&loops), &mut first));
        assert_eq!(visits(&simple, first), visits(&loops, ORIGIN), "{loops:?}");
        assert!(simple.iter().all(|&(len, [step, _])| len > 1 && step >= 0), "{loops:?}");
        assert!(simple.is_sorted_by_key(|&(_, [step, _])| (step == 0, step)), "{loops:?}");
        for pair in simple.windows(2) {
            assert_ne!(pair[0].1.map(|step| step * pair[0].0 as isize), pair[1].1, "{loops:?}");
        }
    }
}

#[test]
fn a_loop_that_does_not_move_the_first_operand_keeps_its_direction() {
    assert_eq!(plain(simplify(&mut nest(&[(5, [0, 4])]), &mut { ORIGIN })), [(5, [0, 4])]);
}

#[test]
fn layouts_differ_at_their_first_unequal_or_unshared_axis() {
    let dims = |shape, strides| Dims { shape, strides };
    let model = dims(&[2, 3, 4], &[12, 4, 1]);
    assert_eq!(model.difference(model), None);
    assert_eq!(model.difference(dims(&[5, 3, 4], &[12, 4, 2])), Some(0));
    assert_eq!(model.difference(dims(&[2, 3, 4], &[12, -4, 1])), Some(1));
    assert_eq!(model.difference(dims(&[2, 3], &[12, 4])), Some(2));
}

#[test]
fn ties_keep_their_order() {
    let mut words = ["bb", "a", "ccc", "d", "ee"];
    bring_forward(&mut words[2..], |word| word.len());
    assert_eq!(words, ["bb", "a", "d", "ccc", "ee"]);
    bring_forward(&mut words, |word| word.len());
    assert_eq!(words, ["a", "bb", "d", "ccc", "ee"]);
    sort_by_key(&mut words, |word| word.len());
    assert_eq!(words, ["a", "d", "bb", "ee", "ccc"]);
}

#[test]
fn blocks_make_each_iteration_once() {
    let mut rng = Rng(2);
    for _ in 0..scaled(300, 5) {
        let loops = plain(simplify(&mut nest(&random_loops(&mut rng)), &mut { ORIGIN }));
        for blocks in [blocks::<true>(&loops), blocks::<false>(&loops)] {
            let rows = |block: Block<2>| {
                let row = move |at| visits(&plain(&[block.inner]), block.row::<true>(at));
                (0..block.cross.len).flat_map(row)
            };
            let mut all: Vec<_> = blocks.into_iter().flat_map(rows).collect();
            all.sort_unstable();
            assert_eq!(all, visits(&loops, ORIGIN), "{loops:?}");
        }
    }
}

#[test]
fn rows_that_both_sides_follow_are_not_cut() {
    assert_eq!(tiling(&[(5000, [4, 4]), (500, [20_000, 20_004])]), (5000, 500, 1));
    // A loop that repeats the input, or steps it no less than the rows do, does not cross them.
    assert_eq!(tiling(&[(5000, [4, 64]), (500, [20_000, 0])]), (5000, 500, 1));
    assert_eq!(tiling(&[(5000, [4, 64]), (500, [20_000, 64])]), (5000, 500, 1));
}

#[test]
fn a_transposition_is_cut_by_how_far_its_input_steps() {
    assert_eq!(tiling(&[(200, [4, 1000]), (250, [800, 4])]), (64, 64, 16));
    assert_eq!(tiling(&[(200, [4, -4096]), (250, [800, 4])]), (8, 128, 50));
    assert_eq!(tiling(&[(200, [1, 63]), (250, [200, 1])]), (200, 64, 4));
}

#[test]
fn a_block_is_crossed_by_the_finest_loop_of_the_input() {
    let block = blocks::<true>(&[(200, [4, 9000]), (9, [800, 1000]), (250, [7200, 4])])[0];
    assert_eq!([block.inner.step, block.cross.step], [[4, 9000], [7200, 4]]);
}

#[test]
fn channels_repeat_a_block_while_it_is_in_the_cache() {
    let planes = blocks::<true>(&[(5000, [4, 3]), (3, [20_000, 1])]);
    let starts: Vec<_> = planes.iter().map(|block| block.first[1].addr()).collect();
    assert_eq!(starts, [0, 1, 2, 6144, 6145, 6146, 12_288, 12_289, 12_290]);
    assert_eq!(tiling(&[(100, [4, 3]), (50, [400, 304]), (3, [20_000, 1])]), (100, 20, 9));
    assert_eq!(tiling(&[(7, [1, 1]), (100, [7, 8])]), (100, 1, 7));
    // Eight channels are worth a row, and so are three if no loop is longer.
    assert_eq!(tiling(&[(8, [1, 1]), (100, [8, 9])]), (8, 100, 1));
    assert_eq!(tiling(&[(3, [1, 1]), (3, [3, 4])]), (3, 3, 1));
}

#[test]
fn a_block_is_repeated_at_most_64_times() {
    let fours = [(4, [1, 1]), (4, [4, 5]), (4, [16, 25]), (4, [64, 125]), (100, [256, 625])];
    assert_eq!(tiling(&fours), (4, 100, 64));
}

#[test]
fn a_small_block_trades_its_rows_for_a_much_longer_loop() {
    let loops = |rows, outer| [(8, [1, 1]), (rows, [8, 10]), (outer, [200, 300])];
    assert_eq!(tiling(&loops(15, 31)), (8, 31, 15));
    assert_eq!(tiling(&loops(15, 30)), (8, 15, 30));
    assert_eq!(tiling(&loops(16, 100)), (8, 16, 100));
}

#[test]
fn without_a_cache_only_a_short_inner_loop_is_replaced() {
    let inner = |len| blocks::<false>(&[(len, [1, 900]), (100, [9, 1])])[0].inner.len;
    assert_eq!([inner(7), inner(8)], [100, 8]);
}
