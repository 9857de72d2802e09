//! A fold's kernels, as the drivers see them.

use core::marker::PhantomData;

use super::batches::Folding;
use super::leaves::{read_dense_leaves, read_strided_leaves};
use super::rows::read_rows;
use super::totals::{join_rows, write_outputs};
use super::traits::{Finish, Fold, Lanes, leaf_steps};
use crate::element::{Registers, Scalar, Vector};
use crate::reduce::drive::route::{Needs, Order};
use crate::reduce::drive::table::{Along, MOST_BYTES, MOST_PLANES, Pass, Readers, STREAMS, Table};
use crate::reduce::kernel::batch::read_batches;
use crate::reduce::kernel::select::{self, Tables};
use crate::reduce::order::GROUP;

/// The pass that folds with `F` and ends with `finish`.
#[inline(always)]
pub fn pass<F: Fold<P>, E: Finish<P>, const P: usize>(finish: &E) -> Pass<'_> {
    select::active::<Folds<F, E, P>>(core::ptr::from_ref(finish).cast())
}

struct Folds<F, E, const P: usize>(PhantomData<(F, E)>);

impl<F: Fold<P>, E: Finish<P>, const P: usize> Tables for Folds<F, E, P> {
    #[inline(always)]
    fn table<S: Registers, Narrow: Registers>() -> &'static Table {
        &const {
            let (kernels, lanes) =
                (&const { readers::<F, S, Narrow, P>() }, Lanes::<F, S, P>::LANES);
            // An instruction set that is not tuned for shares the scalar kernels for totals.
            if S::FAVOURED {
                table::<F, E, S, P>(kernels, lanes)
            } else {
                table::<F, E, Scalar, P>(kernels, lanes)
            }
        }
    }
}

const fn table<F: Fold<P>, E: Finish<P>, S: Registers, const P: usize>(
    kernels: &'static Readers,
    lanes: usize,
) -> Table {
    let total = size_of::<E::Total>();
    assert!(P <= MOST_PLANES && P * total <= MOST_BYTES && kernels.subtotal <= total);
    assert!(!F::ORDERED || kernels.lane == total);
    // Only lanes come in wide rows. Values of the lanes' size are of their type.
    let join_lanes = join_rows::<F::Lane, E::Total, F::Join, S>;
    Table {
        needs: Needs {
            size: size_of::<F::Element>(),
            lanes,
            order: if F::ORDERED { Order::Fixed } else { Order::Free },
            steps: leaf_steps::<F, E::Total, P>(),
            least_along: if lanes > GROUP { lanes } else { GROUP },
            brief: kernels.brief.is_some(),
        },
        kernels,
        total,
        join_lanes,
        join_subtotals: if kernels.lane == kernels.subtotal {
            join_lanes
        } else {
            join_rows::<F::Subtotal, E::Total, F::Join, Scalar>
        },
        join_totals: if kernels.lane == total {
            join_lanes
        } else {
            join_rows::<E::Total, E::Total, F::Join, Scalar>
        },
        write_lanes: Some(write_outputs::<E, F::Lane, S, P>),
        write_totals: write_outputs::<E, E::Total, Scalar, P>,
    }
}

const fn readers<F: Fold<P>, S: Registers, Narrow: Registers, const P: usize>() -> Readers {
    let streams = if S::FAVOURED { Some(read_dense_leaves::<F, S, P, STREAMS> as _) } else { None };
    Readers {
        lane: size_of::<F::Lane>(),
        subtotal: size_of::<F::Subtotal>(),
        planes: P,
        parts: P,
        centred: F::CENTRED,
        strided: read_strided_leaves::<F, P>,
        along: [Some(Along { one: read_dense_leaves::<F, S, P, 1>, streams }), None],
        across: read_rows::<F, S, P>,
        brief: if S::FAVOURED { Some(read_batches::<Folding<F, P>, S, Narrow>) } else { None },
    }
}
