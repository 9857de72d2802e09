//! A search's kernels, as the drivers see them.

use core::marker::PhantomData;

use super::batches::Searching;
use super::candidate::{Candidate, countable};
use super::index::IndexType;
use super::leaves::{least_dense, read_dense_leaves, read_strided_leaves};
use super::positions::{join_candidates, join_lanes, write_candidates, write_lanes};
use super::rows::read_rows;
use crate::element::{Element, Monoid, Native, Registers, Scalar, Vector};
use crate::reduce::drive::route::{Needs, Order};
use crate::reduce::drive::table::{Along, MOST_BYTES, Pass, Readers, STREAMS, Table, Write};
use crate::reduce::kernel::batch::read_batches;
use crate::reduce::kernel::select::{self, Tables};

/// The pass that finds the position of the extreme that `M` selects.
#[inline(always)]
pub fn pass<T: Element, M: Monoid, I: IndexType>() -> Pass<'static> {
    select::active::<Searches<T, M, I>>(core::ptr::null())
}

struct Searches<T, M, I>(PhantomData<(T, M, I)>);

impl<T: Element, M: Monoid, I: IndexType> Tables for Searches<T, M, I> {
    #[inline(always)]
    fn table<S: Registers, Narrow: Registers>() -> &'static Table {
        &const {
            let write: Write = if S::FAVOURED {
                write_lanes::<T::Wide, I, S>
            } else {
                write_lanes::<T::Wide, I, Scalar>
            };
            let lanes = <T::Wide as Native>::In::<S>::LANES;
            table::<T, M, I>(&const { readers::<T, M, S, Narrow>() }, lanes, write)
        }
    }
}

const fn table<T: Element, M: Monoid, I: IndexType>(
    kernels: &'static Readers,
    lanes: usize,
    write_lanes: Write,
) -> Table {
    assert!(kernels.subtotal <= MOST_BYTES);
    Table {
        needs: Needs {
            size: size_of::<T>(),
            lanes,
            order: Order::Search,
            steps: countable::<T::Wide>(),
            least_along: least_dense::<T::Wide>(lanes),
            brief: kernels.brief.is_some(),
        },
        kernels,
        total: kernels.subtotal,
        join_lanes: join_lanes::<T::Wide, M>,
        join_subtotals: join_candidates::<T::Wide, M>,
        join_totals: join_candidates::<T::Wide, M>,
        write_lanes: Some(write_lanes),
        write_totals: write_candidates::<T::Wide, I>,
    }
}

const fn readers<T: Element, M: Monoid, S: Registers, Narrow: Registers>() -> Readers {
    let streams = if S::FAVOURED { Some(read_dense_leaves::<T, M, S, STREAMS> as _) } else { None };
    Readers {
        lane: size_of::<T::Wide>(),
        subtotal: size_of::<Candidate<T::Wide>>(),
        planes: 2,
        parts: 1,
        centred: false,
        strided: read_strided_leaves::<T, M>,
        along: [Some(Along { one: read_dense_leaves::<T, M, S, 1>, streams }); 2],
        across: read_rows::<T, M, S>,
        brief: if S::FAVOURED { Some(read_batches::<Searching<T, M>, S, Narrow>) } else { None },
    }
}
