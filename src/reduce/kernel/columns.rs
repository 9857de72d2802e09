//! Reading short rows so that each lane of a vector has a row of its own.

use core::marker::PhantomData;

use crate::copy::shuffle::riffle;
use crate::element::{Element, MOST_LANES, Number, Stored, Vector};
use crate::reduce::drive::access::TRANSPOSED;
use crate::simd::{BLOCK, Simd};

/// Whether [`split`] can make lanes of `Lane` from elements of `T`.
pub const fn splits<T: Stored, Lane: Number>() -> bool {
    // A block of lanes must take at least a block of pairs.
    size_of::<Lane>() <= 2 * size_of::<T>() || size_of::<T>() == 1 && size_of::<Lane>() == 4
}

/// Whether [`transposed`] can.
pub const fn transposes<T: Stored, Lane: Number>() -> bool {
    matches!([size_of::<T>(), size_of::<Lane>()], [4, 4] | [4 | 8, 8])
}

/// The `N` columns of a vector's worth of dense rows.
///
/// # Safety
/// The rows must be readable, and the types must be ones that [`splits`] admits.
#[inline(always)]
pub unsafe fn split<S: Simd, T: Element, V: Vector<Token = S>, const N: usize>(
    isa: S,
    first: *const u8,
) -> [V; N] {
    let (size, lane) = (size_of::<T>(), size_of::<V::Lane>());
    let Windows { count, starts, tables, .. } = const { Windows::<T, V::Lane, N>::new() };
    let mut windows = [isa.zero(); N];
    for window in 0..count {
        // SAFETY: each block of a register has rows of its own, and a window lies within those, unless they
        // are less than a block. Half a block is then read, which is no more than they are.
        windows[window] = unsafe {
            let bytes = N * size * BLOCK / lane;
            if bytes < BLOCK {
                let mut rows = [[0; BLOCK]; 2];
                for (block, rows) in rows[..S::BLOCKS].iter_mut().enumerate() {
                    rows.as_mut_ptr().copy_from_nonoverlapping(first.add(block * bytes), bytes);
                }
                isa.load(rows.as_ptr().cast())
            } else {
                isa.load_blocks(|block| first.add(block * bytes + starts[window]))
            }
        };
    }
    let mut columns = [isa.zero(); N];
    if const {
        size_of::<T>() == size_of::<V::Lane>() && N.is_power_of_two() && N * size_of::<T>() <= BLOCK
    } {
        // With each window sorted by column, the rest is a transposition of wider pieces.
        for window in 0..N {
            columns[window] = isa.shuffle(windows[window], const { sorting(size_of::<T>(), N) });
        }
        columns = if N == 2 {
            riffle::<S, 8, N>(isa, columns, 1)
        } else {
            riffle::<S, 4, N>(isa, columns, 2)
        };
    } else if const { size_of::<T>() == size_of::<V::Lane>() && N % 2 == 1 } {
        // With an odd number, a column's elements lie at different places in the windows.
        let Blends { masks, orders } = const { Blends::<N>::new(size_of::<T>()) };
        for column in 0..N {
            let mut blended = windows[0];
            for window in 1..N {
                blended = isa.blend(blended, windows[window], masks[column][window]);
            }
            columns[column] = isa.shuffle(blended, orders[column]);
        }
    } else {
        for column in 0..N {
            for window in 0..count {
                columns[column] =
                    isa.or(columns[column], isa.shuffle(windows[window], tables[column][window]));
            }
        }
    }
    let mut vectors = [V::splat(isa, Number::PLUS_IDENTITY); N];
    for column in 0..N {
        vectors[column] = widened::<S, T, V>(isa, columns[column]);
    }
    vectors
}

/// The first [`TRANSPOSED`] columns of a vector's worth of rows that are `spacing` bytes apart.
///
/// # Safety
/// Those elements must be readable, and the types must be ones that [`transposes`] admits.
#[inline(always)]
pub unsafe fn transposed<S: Simd, T: Element, V: Vector<Token = S>>(
    isa: S,
    first: *const u8,
    spacing: isize,
) -> [V; TRANSPOSED] {
    let rows = BLOCK / size_of::<V::Lane>();
    // SAFETY: each is a block of the caller's columns, in a row that has a lane.
    let load = |row: usize, start: usize| unsafe {
        isa.load_blocks(|block| {
            first.offset(spacing * (block * rows + row).cast_signed()).add(start)
        })
    };
    let [a, b, c, d] = if const { size_of::<V::Lane>() == 4 } {
        riffle::<S, 4, TRANSPOSED>(isa, [load(0, 0), load(1, 0), load(2, 0), load(3, 0)], 2)
    } else if const { size_of::<T>() == 8 } {
        let ([a, b], [c, d]) =
            (isa.zip::<8>(load(0, 0), load(1, 0)), isa.zip::<8>(load(0, BLOCK), load(1, BLOCK)));
        [a, b, c, d]
    } else {
        let [early, late] = isa.zip::<4>(load(0, 0), load(1, 0));
        let pad = |pairs| {
            if goes_high::<T>() {
                isa.zip::<4>(isa.zero(), pairs)
            } else {
                isa.zip::<4>(pairs, isa.zero())
            }
        };
        let ([a, b], [c, d]) = (pad(early), pad(late));
        [a, b, c, d]
    };
    [
        widened::<S, T, V>(isa, a),
        widened::<S, T, V>(isa, b),
        widened::<S, T, V>(isa, c),
        widened::<S, T, V>(isa, d),
    ]
}

/// Whether a narrower element is put at the top of its lane, to be shifted down with its sign.
const fn goes_high<T: Stored>() -> bool {
    T::Wide::IS_SIGNED
}

/// Casts the element that each lane of `register` holds, beside zeros.
#[inline(always)]
fn widened<S: Simd, T: Element, V: Vector<Token = S>>(isa: S, register: S::Register) -> V {
    #[repr(C, align(32))]
    struct Aligned([u8; MOST_LANES]);
    let mut bytes = Aligned([0; MOST_LANES]);
    let at = bytes.0.as_mut_ptr();
    // SAFETY: the bytes hold any register, are aligned for any number, and any bits are one. A vector of
    // `V` is a register's worth of lanes.
    unsafe {
        isa.store(at, register);
        macro_rules! through {
            ($signed:ty, $unsigned:ty) => {{
                let down =
                    8 * (size_of::<$signed>() - size_of::<T>().min(size_of::<$signed>())) as u32;
                if goes_high::<T>() {
                    V::from_lanes(isa, |lane| at.cast::<$signed>().add(lane).read() >> down)
                } else if V::Lane::IS_FLOAT && size_of::<$signed>() <= 4 {
                    V::load_lanes(isa, at.cast::<$signed>())
                } else {
                    V::load_lanes(isa, at.cast::<$unsigned>())
                }
            }};
        }
        match size_of::<V::Lane>() {
            lane if lane == size_of::<T>() => V::load_lanes(isa, at.cast::<T>()),
            lane if T::Wide::IS_FLOAT => {
                V::from_lanes(isa, |i| at.add((i + 1) * lane - size_of::<T>()).cast::<T>().read())
            }
            2 => through!(i16, u16),
            4 => through!(i32, u32),
            _ => through!(i64, u64),
        }
    }
}

/// The blocks that hold a block of lanes' worth of rows, and the shuffle that picks each column's share of each.
struct Windows<T, Lane, const N: usize> {
    count: usize,
    starts: [usize; N],
    tables: [[[u8; BLOCK]; N]; N],
    types: PhantomData<(T, Lane)>,
}

impl<T: Stored, Lane, const N: usize> Windows<T, Lane, N> {
    const fn new() -> Self {
        // This is evaluated even in branches that are never compiled, where a lane may be the narrower.
        let lane = size_of::<Lane>();
        let size = if size_of::<T>() < lane { size_of::<T>() } else { lane };
        let bytes = N * size * BLOCK / lane;
        let mut all = Self {
            count: bytes.div_ceil(BLOCK),
            starts: [0; N],
            tables: [[[0x80; BLOCK]; N]; N],
            types: PhantomData,
        };
        let mut from = 0;
        while from < bytes {
            let (window, element) = (from / BLOCK, from / size);
            // The last window reaches back.
            let start = if (window + 1) * BLOCK > bytes {
                bytes.saturating_sub(BLOCK)
            } else {
                window * BLOCK
            };
            let to =
                element / N * lane + from % size + if goes_high::<T>() { lane - size } else { 0 };
            (all.starts[window], all.tables[element % N][window][to]) =
                (start, (from - start) as u8);
            from += 1;
        }
        all
    }
}

/// For each column, its bytes in each of `N` adjacent blocks, and the shuffle that then puts them in order.
struct Blends<const N: usize> {
    masks: [[[u8; BLOCK]; N]; N],
    orders: [[u8; BLOCK]; N],
}

impl<const N: usize> Blends<N> {
    const fn new(size: usize) -> Self {
        let (mut all, mut from) =
            (Self { masks: [[[0; BLOCK]; N]; N], orders: [[0; BLOCK]; N] }, 0);
        while from < N * BLOCK {
            let element = from / size;
            all.masks[element % N][from / BLOCK][from % BLOCK] = u8::MAX;
            all.orders[element % N][element / N * size + from % size] = (from % BLOCK) as u8;
            from += 1;
        }
        all
    }
}

/// The shuffle that puts a block of rows of `columns` in the order of their columns.
const fn sorting(size: usize, columns: usize) -> [u8; BLOCK] {
    let (mut table, mut from) = ([0; BLOCK], 0);
    while from < BLOCK {
        let element = from / size;
        table[(element % columns * BLOCK / columns + element / columns * size + from % size)
            % BLOCK] = from as u8;
        from += 1;
    }
    table
}
