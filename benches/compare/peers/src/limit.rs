//! What the memory itself allows.

use std::hint::black_box;

use crate::{Contender, time};

/// Reads and writes `bytes` in all, between buffers of its own.
pub fn memcpy<'a, O>(bytes: usize) -> Contender<'a, O> {
    const PAGE: usize = 4096;
    // Not zeros, which would leave the pages unmapped.
    let (len, mut both) = (bytes / 2, vec![1u8; bytes + 3 * PAGE]);
    Contender::new("memcpy", move |_, calls| {
        // The two start on cache lines, half a page out of step. In step, a load would wait for an
        // earlier store whose address only ends alike.
        let start = both.as_ptr().align_offset(PAGE);
        let (from, to) = both[start..].split_at_mut(len.next_multiple_of(PAGE) + PAGE / 2);
        let mut copy = || black_box(&mut to[..len]).copy_from_slice(black_box(&from[..len]));
        // The other contenders share their buffers, and so find them in the cache.
        copy();
        time(calls, copy)
    })
}

/// Reads `bytes` as one stream and as four. Beyond the caches, several streams are often faster.
pub fn reads<'a, O>(bytes: &'a [u8]) -> Vec<Contender<'a, O>> {
    let contender = |name, read: fn(&[u8]) -> u64| {
        Contender::new(name, move |_, calls| time(calls, || read(black_box(bytes))))
    };
    vec![contender("read", read::<1>), contender("read x4", read::<4>)]
}

/// Two cache lines, so that no load straddles one and four AVX2 registers work at once.
#[repr(C, align(64))]
struct Block([u64; 16]);

fn read<const STREAMS: usize>(bytes: &[u8]) -> u64 {
    // SAFETY: a `Block` is integers with no padding, so any bytes are a valid one.
    let (head, blocks, tail) = unsafe { bytes.align_to::<Block>() };
    let ends = head.iter().chain(tail).fold(0, |all, byte| all | byte);
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the CPU has AVX2.
        return u64::from(ends) | unsafe { read_blocks_avx2::<STREAMS>(blocks) };
    }
    u64::from(ends) | read_blocks::<STREAMS>(blocks)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn read_blocks_avx2<const STREAMS: usize>(blocks: &[Block]) -> u64 {
    use std::arch::x86_64::{__m256i, _mm256_or_si256, _mm256_setzero_si256};
    use std::mem::transmute;

    let mut all = [_mm256_setzero_si256(); 4];
    visit::<STREAMS>(blocks, |block| {
        // SAFETY: both types are 128 bytes of integers.
        let vectors = unsafe { transmute::<[u64; 16], [__m256i; 4]>(block.0) };
        all = std::array::from_fn(|k| _mm256_or_si256(all[k], vectors[k]));
    });
    // SAFETY: as above.
    unsafe { transmute::<[__m256i; 4], [u64; 16]>(all) }.iter().fold(0, |all, word| all | word)
}

fn read_blocks<const STREAMS: usize>(blocks: &[Block]) -> u64 {
    let mut all = [0; 16];
    visit::<STREAMS>(blocks, |block| all = std::array::from_fn(|k| all[k] | block.0[k]));
    all.iter().fold(0, |all, word| all | word)
}

/// Visits every block, walking `STREAMS` equal parts in step.
#[inline(always)]
fn visit<const STREAMS: usize>(blocks: &[Block], mut each: impl FnMut(&Block)) {
    let len = blocks.len() / STREAMS;
    let streams: [&[Block]; STREAMS] = std::array::from_fn(|k| &blocks[k * len..][..len]);
    for at in 0..len {
        for stream in streams {
            each(&stream[at]);
        }
    }
    for block in &blocks[STREAMS * len..] {
        each(block);
    }
}
