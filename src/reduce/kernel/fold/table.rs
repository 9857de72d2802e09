//! A fold's kernels, as the drivers see them.

use core::marker::PhantomData;

use super::batches::Folding;
use super::finish::Finish;
use super::leaves::{read_dense_leaves, read_strided_leaves};
use super::powers;
use super::rows::read_rows;
use super::totals::{Finishing, join_rows, write_outputs};
use super::traits::{Fold, Lanes, dense_lanes, leaf_steps};
use crate::element::{Registers, Scalar, Vector};
use crate::reduce::drive::route::{Needs, Order};
use crate::reduce::drive::table::{
    Along, MOST_BYTES, MOST_PLANES, Pass, Readers, STREAMS, Table, WIDEST_OUTPUT,
};
use crate::reduce::kernel::batch::{Finished, Unfinished, with_batches};
use crate::reduce::kernel::select::{self, Tables};
use crate::reduce::order::GROUP;
use crate::simd::Simd;

/// The pass that folds with `F` and ends with `finish`.
#[inline(always)]
pub fn pass<F: Fold<P>, E: Finish<P>, const P: usize>(finish: &E) -> Pass<'_> {
    select::active::<Folds<F, E, P>>(core::ptr::from_ref(finish).cast())
}

struct Folds<F, E, const P: usize>(PhantomData<(F, E)>);

impl<F: Fold<P>, E: Finish<P>, const P: usize> Tables for Folds<F, E, P> {
    #[inline(always)]
    fn plain<S: Registers>() -> &'static Table {
        &const { plain::<F, E, S, P>() }
    }

    #[inline(always)]
    fn tuned<S: Simd>() -> &'static Table {
        if const { S::FAVOURED || F::ABOUT_FIRST } {
            &const {
                let table = plain::<F, E, S, P>();
                if E::LIGHT {
                    with_batches::<Folding<F>, Finished<Finishing<E>>, S, P>(table)
                } else {
                    with_batches::<Folding<F>, Unfinished, S, P>(table)
                }
            }
        } else {
            Self::plain::<S>()
        }
    }
}

const fn plain<F: Fold<P>, E: Finish<P>, S: Registers, const P: usize>() -> Table {
    let (kernels, lanes) = (&const { readers::<F, E::Total, S, P>() }, Lanes::<F, S, P>::LANES);
    // An instruction set that is not tuned for shares the scalar kernels for totals.
    if S::FAVOURED {
        table::<F, E, S, P>(kernels, lanes)
    } else {
        table::<F, E, Scalar, P>(kernels, lanes)
    }
}

const fn table<F: Fold<P>, E: Finish<P>, S: Registers, const P: usize>(
    kernels: &'static Readers,
    lanes: usize,
) -> Table {
    let total = size_of::<E::Total>();
    assert!(P <= MOST_PLANES && P * total <= MOST_BYTES);
    // Only lanes come in wide rows. Values of the lanes' size are of their type.
    let join_lanes = join_rows::<F::Lane, E::Total, F::Join, S>;
    Table {
        needs: Needs {
            size: size_of::<F::Element>(),
            lanes,
            order: if F::ORDERED { Order::Fixed } else { Order::Free },
            steps: leaf_steps::<F, E::Total, P>(),
            least_along: if lanes > GROUP { lanes } else { GROUP },
            centred: F::CENTRED,
            brief: None,
            across: kernels.across.is_some(),
        },
        kernels,
        brief: None,
        total,
        output: size_of::<E::Output>(),
        has_prior: size_of::<E::Prior>() != 0,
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
        write_lanes: Some(if size_of::<E::Output>() <= WIDEST_OUTPUT {
            write_outputs::<E, Lanes<F, S, P>, P>
        } else {
            write_outputs::<E, F::Lane, P>
        }),
        write_totals: write_outputs::<E, E::Total, P>,
    }
}

const fn readers<F: Fold<P>, Total, S: Registers, const P: usize>() -> Readers {
    let along = if F::ABOUT_FIRST {
        None
    } else if F::POWERS {
        Some(Along {
            one: powers::read_dense_leaves::<F, S, P>,
            streams: None,
            longest: powers::LONGEST,
        })
    } else {
        // More running values would not fit the registers.
        let streams = if S::FAVOURED && P <= 3 {
            Some(read_dense_leaves::<F, S, P, STREAMS> as _)
        } else {
            None
        };
        let longest =
            leaf_steps::<F, Total, P>().saturating_mul(dense_lanes::<F, Lanes<F, S, P>, P>());
        Some(Along { one: read_dense_leaves::<F, S, P, 1>, streams, longest })
    };
    Readers {
        lane: size_of::<F::Lane>(),
        subtotal: size_of::<F::Subtotal>(),
        planes: P,
        parts: P,
        strided: read_strided_leaves::<F, P>,
        along: [along, None],
        across: if F::ABOUT_FIRST { None } else { Some(read_rows::<F, S, P>) },
    }
}
