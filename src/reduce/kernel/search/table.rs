//! A search's kernels, as the drivers see them.

use core::marker::PhantomData;

use super::batches::Searching;
use super::candidate::{Candidate, countable};
use super::index::IndexType;
use super::leaves::{least_dense, read_dense_leaves, read_strided_leaves};
use super::positions::{Positions, join_candidates, join_lanes, write_candidates, write_lanes};
use super::rows::read_rows;
use crate::element::{Element, Monoid, Native, Registers, Vector};
use crate::reduce::drive::route::{Needs, Order};
use crate::reduce::drive::table::{Along, MOST_BYTES, Pass, Readers, STREAMS, Table, Write};
use crate::reduce::kernel::batch::{Finished, with_batches};
use crate::reduce::kernel::select::{self, Tables};
use crate::simd::Simd;

/// The pass that finds the position of the extreme that `M` selects.
#[inline(always)]
pub fn pass<T: Element, M: Monoid, I: IndexType>() -> Pass<'static> {
    select::active::<Searches<T, M, I>>(core::ptr::null())
}

struct Searches<T, M, I>(PhantomData<(T, M, I)>);

impl<T: Element, M: Monoid, I: IndexType> Tables for Searches<T, M, I> {
    #[inline(always)]
    fn plain<S: Registers>() -> &'static Table {
        &const { table::<T, M, I, S>() }
    }

    #[inline(always)]
    fn tuned<S: Simd>() -> &'static Table {
        if const { S::FAVOURED } {
            &const {
                with_batches::<Searching<T, M>, Finished<Positions<I>>, S, 2>(table::<T, M, I, S>())
            }
        } else {
            Self::plain::<S>()
        }
    }
}

const fn table<T: Element, M: Monoid, I: IndexType, S: Registers>() -> Table {
    let (kernels, lanes) = (&const { readers::<T, M, S>() }, <T::Wide as Native>::In::<S>::LANES);
    let write_lanes: Write = if S::FAVOURED {
        write_lanes::<<T::Wide as Native>::In<S>, I>
    } else {
        write_lanes::<T::Wide, I>
    };
    assert!(kernels.subtotal <= MOST_BYTES);
    Table {
        needs: Needs {
            size: size_of::<T>(),
            lanes,
            order: Order::Search,
            steps: countable::<T::Wide>(),
            least_along: least_dense::<T::Wide>(lanes),
            centred: false,
            brief: None,
            across: true,
        },
        kernels,
        brief: None,
        total: kernels.subtotal,
        output: size_of::<I>(),
        has_prior: false,
        join_lanes: join_lanes::<T::Wide, M>,
        join_subtotals: join_candidates::<T::Wide, M>,
        join_totals: join_candidates::<T::Wide, M>,
        write_lanes: Some(write_lanes),
        write_totals: write_candidates::<T::Wide, I>,
    }
}

const fn readers<T: Element, M: Monoid, S: Registers>() -> Readers {
    let streams = if S::FAVOURED { Some(read_dense_leaves::<T, M, S, STREAMS> as _) } else { None };
    Readers {
        lane: size_of::<T::Wide>(),
        subtotal: size_of::<Candidate<T::Wide>>(),
        planes: 2,
        parts: 1,
        strided: read_strided_leaves::<T, M>,
        along: [Some(Along { one: read_dense_leaves::<T, M, S, 1>, streams, longest: usize::MAX });
            2],
        across: Some(read_rows::<T, M, S>),
    }
}
