//! A vector of outputs at a time, from their first element to their last, with the running values in
//! registers.

use core::marker::PhantomData;

use super::columns::{split, splits, transposed, transposes};
use super::outputs::{Doubt, Sink};
use crate::element::{Element, Monoid, Native, Number, Registers, Token, Vector};
use crate::reduce::drive::access::{Access, Accesses, TRANSPOSED};
use crate::reduce::drive::table::{Batches, Piece, Table};
use crate::simd::{LINE, Simd, barrier, prefetch};

/// The most lanes that are gathered one by one.
pub const MOST_GATHERED: usize = 16;

/// How far ahead dense rows are requested. They are a single stream, which the hardware reads slowly.
const LOOKAHEAD: usize = 2048;

/// A pass that can work on a vector of outputs, with `P` running values for each.
pub(crate) trait Brief<const P: usize> {
    type Element: Element;
    type Lane: Native;

    /// As for a [`Fold`](super::fold::Fold).
    const CENTRED: bool = false;
    const ABOUT_FIRST: bool = false;
    const ORDERED: bool = false;

    fn identities<V: Vector<Lane = Self::Lane>>(token: V::Token) -> [V; P];

    /// What each output's element of this `number` contributes.
    fn lift<V: Vector<Lane = Self::Lane>>(elements: V, centres: V, number: usize) -> [V; P];

    /// `early` has the elements with the lower numbers.
    fn join<V: Vector<Lane = Self::Lane>>(early: [V; P], late: [V; P]) -> [V; P];

    /// Takes so many of the `len` adjacent elements from `at` as it can with vectors along them, and
    /// tells how many that was.
    ///
    /// # Safety
    /// They must be a piece of `job` for lane 0 of `rows`.
    unsafe fn along<V: Vector<Lane = Self::Lane>>(
        rows: &Gathered<Self::Element, V>,
        job: &Batches<'_>,
        at: *const u8,
        len: usize,
    ) -> Option<([V; P], usize)>;
}

type In<B, S, const P: usize> = <<B as Brief<P>>::Lane as Native>::In<S>;

/// Where the running values of a vector go.
pub(crate) trait Outlet<Lane: Number, const P: usize>: Copy {
    /// Whether it makes outputs of them.
    const FINISHES: bool;

    /// # Safety
    /// The job's parameters must be this outlet's.
    unsafe fn of(job: &Batches<'_>) -> Self;

    /// Returns whether an output may have to be redone.
    fn doubts<V: Vector<Lane = Lane, Token: Registers>>(doubt: Doubt<V>) -> bool;

    /// # Safety
    /// `to` must be the place of one of the job's spots.
    unsafe fn take<V: Vector<Lane = Lane, Token: Registers>>(
        self,
        token: V::Token,
        values: [V; P],
        to: *mut u8,
        doubt: &mut Doubt<V>,
    );
}

impl<K: Sink<Lane, P>, Lane: Number, const P: usize> Outlet<Lane, P> for Finished<K> {
    const FINISHES: bool = true;

    #[inline(always)]
    unsafe fn of(job: &Batches<'_>) -> Self {
        // SAFETY: passed on from the caller. A sink with no bytes needs no address.
        Self(unsafe { job.parameters.cast::<K>().read() })
    }

    #[inline(always)]
    fn doubts<V: Vector<Lane = Lane, Token: Registers>>(doubt: Doubt<V>) -> bool {
        K::CHECKED && doubt.is_raised()
    }

    #[inline(always)]
    unsafe fn take<V: Vector<Lane = Lane, Token: Registers>>(
        self,
        token: V::Token,
        values: [V; P],
        to: *mut u8,
        doubt: &mut Doubt<V>,
    ) {
        // SAFETY: a spot's place is for a vector of outputs, and this sink has no prior to read there.
        unsafe { doubt.put(token, self.0, values, to.cast()) }
    }
}

/// Makes outputs with a sink that reads nothing from their places.
#[derive(Clone, Copy)]
pub struct Finished<K>(K);

/// Stores the running values in planes that are so many bytes apart.
#[derive(Clone, Copy)]
pub struct Unfinished(usize);

impl<Lane: Number, const P: usize> Outlet<Lane, P> for Unfinished {
    const FINISHES: bool = false;

    #[inline(always)]
    unsafe fn of(job: &Batches<'_>) -> Self {
        Self(job.places.1)
    }

    #[inline(always)]
    fn doubts<V: Vector<Lane = Lane, Token: Registers>>(_: Doubt<V>) -> bool {
        false
    }

    #[inline(always)]
    unsafe fn take<V: Vector<Lane = Lane, Token: Registers>>(
        self,
        _: V::Token,
        values: [V; P],
        to: *mut u8,
        _: &mut Doubt<V>,
    ) {
        for (part, lanes) in values.into_iter().enumerate() {
            // SAFETY: each plane has room for a vector from any spot.
            unsafe { lanes.store_lanes(to.add(part * self.0).cast()) }
        }
    }
}

/// Adds the kernel for the brief route to a table.
pub const fn with_batches<B: Brief<P>, O: Outlet<B::Lane, P>, S: Simd, const P: usize>(
    mut table: Table,
) -> Table {
    assert!(P <= 2 || !halves::<B::Lane, S>());
    // The driver finds centres only for outputs that it writes itself.
    assert!(!(B::CENTRED && O::FINISHES));
    let (wide, narrow) = (In::<B, S, P>::LANES, In::<B, S::Narrow, P>::LANES);
    table.needs.brief = Some(Accesses {
        fewest_lanes: if halves::<B::Lane, S>() { narrow } else { wide },
        in_flight: if P > 2 { 1 } else { 4 / P },
        splits: splits::<B::Element, B::Lane>(),
        transposes: transposes::<B::Element, B::Lane>(),
        finishes: O::FINISHES,
    });
    table.brief = Some(read_batches::<B, O, S, P>);
    table
}

/// The kernel for [`Batches`]. It returns whether an output may have to be redone.
///
/// # Safety
/// As the job states, on a CPU that has `S`, for an access that [`with_batches`] has offered.
unsafe fn read_batches<B: Brief<P>, O: Outlet<B::Lane, P>, S: Simd, const P: usize>(
    job: &Batches<'_>,
) -> bool {
    // Each is a function of its own, so that they do not compete for registers.
    macro_rules! with {
        ($set:ty, $kernel:expr) => {{
            let isa = S::assume_available();
            isa.inside(
                #[inline(always)]
                move || {
                    // A copy is known not to be among the outputs.
                    let (job, outlet, token) = (&{ *job }, O::of(job), <$set>::assume_available());
                    let mut doubt = Doubt::<In<B, $set, P>>::none(token);
                    $kernel(
                        token,
                        job,
                        #[inline(always)]
                        |values, to| outlet.take(token, values, to, &mut doubt),
                    );
                    O::doubts(doubt)
                },
            )
        }};
    }
    // SAFETY: passed on from the caller, and each access gets its own kernel. A CPU has its narrow vectors too.
    unsafe {
        match job.access {
            Access::Adjacent if const { P == 1 } => with!(S, adjacent::<B, _, P, 4>),
            Access::Adjacent if const { P == 2 } => with!(S, adjacent::<B, _, P, 2>),
            Access::Adjacent if const { P > 2 } => with!(S, adjacent::<B, _, P, 1>),
            Access::HalfAdjacent if const { P == 1 && halves::<B::Lane, S>() } => {
                with!(S::Narrow, adjacent::<B, _, P, 4>)
            }
            Access::HalfAdjacent if const { P == 2 && halves::<B::Lane, S>() } => {
                with!(S::Narrow, adjacent::<B, _, P, 2>)
            }
            Access::Pairs => with!(S, pairs::<B, _, P>),
            Access::HalfSplit if const { splits::<B::Element, B::Lane>() && halves::<B::Lane, S>() } =>
            {
                with!(S::Narrow, by_splitting::<B, S::Narrow, P, 2>)
            }
            Access::Split(2) if const { splits::<B::Element, B::Lane>() } => {
                with!(S, by_splitting::<B, S, P, 2>)
            }
            Access::Split(3) if const { splits::<B::Element, B::Lane>() } => {
                with!(S, by_splitting::<B, S, P, 3>)
            }
            Access::Split(4) if const { splits::<B::Element, B::Lane>() } => {
                with!(S, by_splitting::<B, S, P, 4>)
            }
            Access::Transposed if const { transposes::<B::Element, B::Lane>() } => {
                with!(S, by_transposing::<B, S, P>)
            }
            _ if const { halves::<B::Lane, S>() } => with!(S::Narrow, by_gathering::<B, _, P>),
            _ => with!(S, by_gathering::<B, _, P>),
        }
    }
}

/// Whether a vector has too many lanes to gather, and the CPU has narrower ones.
const fn halves<Lane, S: Simd>() -> bool {
    size_of::<Lane>() < 4 && S::BLOCKS > 1
}

/// Calls `visit` with the first element and the place of each spot.
#[inline(always)]
fn each_spot(job: &Batches<'_>, mut visit: impl FnMut(*const u8, *mut u8)) {
    let [vectors, rows] = job.sweeps;
    rows.each(
        [job.first.cast_mut(), job.places.0],
        #[inline(always)]
        |row| {
            vectors.each(
                row,
                #[inline(always)]
                |[first, place]| visit(first, place),
            );
        },
    );
}

/// The centres of the vector at `place`, whose first elements `firsts` gives.
///
/// # Safety
/// As the job states.
#[inline(always)]
unsafe fn centres<B: Brief<P>, V: Vector<Lane = B::Lane>, const P: usize>(
    token: V::Token,
    job: &Batches<'_>,
    place: *mut u8,
    firsts: impl FnOnce() -> V,
) -> V {
    if const { B::CENTRED } {
        // SAFETY: a centred pass has a vector of centres there.
        unsafe { V::load_lanes(token, job.centres_at(place).cast::<B::Lane>()) }
    } else if const { B::ABOUT_FIRST } {
        firsts()
    } else {
        V::splat(token, Number::PLUS_IDENTITY)
    }
}

/// # Safety
/// As the job states, with `N` vectors in flight.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "several arrays go in step")]
unsafe fn adjacent<B: Brief<P>, V: Vector<Lane = B::Lane>, const P: usize, const N: usize>(
    token: V::Token,
    job: &Batches<'_>,
    mut put: impl FnMut([V; P], *mut u8),
) {
    let (&Batches { pieces: [head, rest @ ..], stride, apart, .. }, none) =
        (job, B::identities::<V>(token))
    else {
        return;
    };
    // SAFETY: the pieces reach a vector of adjacent elements from each that is in flight.
    each_spot(
        job,
        #[inline(always)]
        |first, place| unsafe {
            let load = |at: *const u8, i: usize| {
                V::load_lanes(token, at.offset(apart[0] * i.cast_signed()).cast::<B::Element>())
            };
            let place = |i: usize| place.offset(apart[1] * i.cast_signed());
            let (mut totals, mut joined, mut centre) = ([none; N], [none; N], [none[0]; N]);
            for i in 0..N {
                centre[i] = centres::<B, V, P>(
                    token,
                    job,
                    place(i),
                    #[inline(always)]
                    || load(first, i),
                );
                joined[i] = B::lift(load(first, i), centre[i], 0);
            }
            let (mut at, mut left, mut number, mut rest) =
                (first.wrapping_offset(stride), head.len - 1, 1, rest.iter());
            loop {
                while left != 0 {
                    barrier();
                    for i in 0..N {
                        joined[i] = B::join(joined[i], B::lift(load(at, i), centre[i], number));
                    }
                    (at, left, number) = (at.wrapping_offset(stride), left - 1, number + 1);
                }
                let Some(piece) = rest.next() else { break };
                (at, left) = (first.offset(piece.offset), piece.len);
                for i in 0..if B::ORDERED { N } else { 0 } {
                    (totals[i], joined[i]) = (B::join(totals[i], joined[i]), none);
                }
            }
            if B::ORDERED && job.pieces.len() > 1 {
                barrier();
                for i in 0..N {
                    joined[i] = B::join(totals[i], joined[i]);
                }
            }
            for i in 0..N {
                put(joined[i], place(i));
            }
        },
    );
}

/// With so few elements, the loops of [`adjacent`] would take most of the time.
///
/// # Safety
/// As the job states.
#[inline(always)]
unsafe fn pairs<B: Brief<P>, V: Vector<Lane = B::Lane>, const P: usize>(
    token: V::Token,
    job: &Batches<'_>,
    mut put: impl FnMut([V; P], *mut u8),
) {
    let (stride, second) = (job.stride, job.pieces.get(1).map(|piece| piece.offset));
    // SAFETY: the pieces reach a vector of adjacent elements from each spot.
    each_spot(
        job,
        #[inline(always)]
        |first, place| unsafe {
            let load =
                |offset: isize| V::load_lanes(token, first.offset(offset).cast::<B::Element>());
            let centre = centres::<B, V, P>(
                token,
                job,
                place,
                #[inline(always)]
                || load(0),
            );
            let mut joined = join_columns::<B, V, P, 2>([load(0), load(stride)], centre, 0);
            if let Some(offset) = second.filter(|_| !B::ABOUT_FIRST) {
                joined = B::join(
                    joined,
                    join_columns::<B, V, P, 2>([load(offset), load(offset + stride)], centre, 2),
                );
            }
            put(joined, place);
        },
    );
}

/// # Safety
/// As the job states.
#[inline(always)]
unsafe fn by_splitting<B: Brief<P>, S: Simd, const P: usize, const N: usize>(
    isa: S,
    job: &Batches<'_>,
    mut put: impl FnMut([In<B, S, P>; P], *mut u8),
) {
    let &[Piece { len, .. }, ref rest @ ..] = job.pieces else { return };
    let (size, is_plain) = (size_of::<B::Element>(), rest.is_empty() && len == N);
    // SAFETY: from each spot, a piece starts a vector of dense rows. If it has a third element beside two,
    // that ends the rows that start one element later.
    each_spot(
        job,
        #[inline(always)]
        |first, place| unsafe {
            let columns = split::<S, B::Element, In<B, S, P>, N>(isa, first);
            let centre = centres::<B, _, P>(isa, job, place, || columns[0]);
            let mut joined = join_columns::<B, _, P, N>(columns, centre, 0);
            (0..(N * size * In::<B, S, P>::LANES).div_ceil(LINE))
                .for_each(|line| prefetch(first.wrapping_add(LOOKAHEAD + line * LINE)));
            if const { N < 4 } && !is_plain {
                let (mut total, mut at, mut number, mut rest) = (None, first, 0, rest.iter());
                loop {
                    barrier();
                    if N == 2 && len == 3 {
                        let [_, third] = split::<S, B::Element, _, 2>(isa, at.add(size));
                        joined = B::join(joined, B::lift(third, centre, number + 2));
                    }
                    if let Some(total) = total {
                        joined = B::join(total, joined);
                    }
                    let Some(piece) = rest.next().filter(|_| !B::ABOUT_FIRST) else { break };
                    (total, at, number) = (Some(joined), first.offset(piece.offset), number + len);
                    joined = join_columns::<B, _, P, N>(
                        split::<S, B::Element, _, N>(isa, at),
                        centre,
                        number,
                    );
                }
            }
            put(joined, place);
        },
    );
}

/// Joins the elements from this `number` on.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the index is also a position")]
fn join_columns<B: Brief<P>, V: Vector<Lane = B::Lane>, const P: usize, const N: usize>(
    columns: [V; N],
    centres: V,
    number: usize,
) -> [V; P] {
    let mut joined = B::lift(columns[0], centres, number);
    for column in 1..N {
        joined = B::join(joined, B::lift(columns[column], centres, number + column));
    }
    joined
}

/// # Safety
/// As the job states.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the index is also a position")]
unsafe fn by_transposing<B: Brief<P>, S: Simd, const P: usize>(
    isa: S,
    job: &Batches<'_>,
    mut put: impl FnMut([In<B, S, P>; P], *mut u8),
) {
    let Batches { pieces: &[Piece { len, .. }, ref rest @ ..], spacing, .. } = *job else { return };
    let (size, whole) = (size_of::<B::Element>(), len - len % TRANSPOSED);
    // SAFETY: each lane's pieces have `len` adjacent elements, which is at least `TRANSPOSED`. The last
    // ones reach back.
    each_spot(
        job,
        #[inline(always)]
        |first, place| unsafe {
            let (mut total, mut at, mut number, mut rest) = (None, first, 0, rest.iter());
            loop {
                let columns = transposed::<S, B::Element, _>(isa, at, spacing);
                let centre = centres::<B, _, P>(isa, job, place, || columns[0]);
                let (mut joined, mut done) =
                    (join_columns::<B, _, P, TRANSPOSED>(columns, centre, number), TRANSPOSED);
                while done < whole {
                    barrier();
                    for column in transposed::<S, B::Element, _>(isa, at.add(done * size), spacing)
                    {
                        (joined, done) =
                            (B::join(joined, B::lift(column, centre, number + done)), done + 1);
                    }
                }
                if whole != len {
                    let start = len - TRANSPOSED;
                    let columns =
                        transposed::<S, B::Element, _>(isa, at.add(start * size), spacing);
                    for column in 1..TRANSPOSED {
                        if column + 1 == TRANSPOSED || start + column >= whole {
                            joined = B::join(
                                joined,
                                B::lift(columns[column], centre, number + start + column),
                            );
                        }
                    }
                }
                if let Some(total) = total {
                    joined = B::join(total, joined);
                }
                let Some(piece) = rest.next().filter(|_| !B::ABOUT_FIRST) else {
                    return put(joined, place);
                };
                (total, at, number) = (Some(joined), first.offset(piece.offset), number + len);
            }
        },
    );
}

/// An output for each lane of `V`, at any distances.
pub struct Gathered<T, V: Vector> {
    pub token: V::Token,
    /// The bytes from lane 0's element to each other lane's. Lanes with no output repeat the last.
    offsets: [isize; MOST_GATHERED],
    /// A vector's worth of centres, if the pass has any.
    pub centres: *const V::Lane,
    element: PhantomData<T>,
}

impl<T: Element, V: Vector> Gathered<T, V> {
    /// Lane 0's element at `at`, and the same element of the other lanes.
    ///
    /// # Safety
    /// `at` must be one of lane 0's elements.
    #[inline(always)]
    unsafe fn load(&self, at: *const u8) -> V {
        // SAFETY: each lane's elements lie at one distance from lane 0's.
        unsafe { V::from_lanes(self.token, |lane| self.moved(lane, at).read()) }
    }

    /// A vector of lane `lane`'s elements, from the one that is at `at` for lane 0.
    ///
    /// # Safety
    /// That many adjacent elements must follow.
    #[inline(always)]
    pub unsafe fn load_along(&self, lane: usize, at: *const u8) -> V {
        // SAFETY: passed on from the caller.
        unsafe { V::load_lanes(self.token, self.moved(lane, at)) }
    }

    #[inline(always)]
    fn moved(&self, lane: usize, at: *const u8) -> *const T {
        at.wrapping_offset(self.offsets[lane % MOST_GATHERED]).cast()
    }
}

/// # Safety
/// As the job states, where a vector has at most [`MOST_GATHERED`] lanes.
#[inline(always)]
unsafe fn by_gathering<B: Brief<P>, V: Vector<Lane = B::Lane>, const P: usize>(
    token: V::Token,
    job: &Batches<'_>,
    mut put: impl FnMut([V; P], *mut u8),
) {
    let Batches { pieces, stride, spacing, .. } = *job;
    let Access::Gathered { width } = job.access else {
        return debug_assert!(false, "an access has no kernel");
    };
    let mut rows = Gathered::<B::Element, V> {
        token,
        offsets: [0; _],
        centres: core::ptr::null(),
        element: PhantomData,
    };
    for lane in 0..V::LANES {
        rows.offsets[lane % MOST_GATHERED] = spacing * lane.min(width - 1).cast_signed();
    }
    let (none, dense) =
        (B::identities::<V>(token), stride == size_of::<B::Element>().cast_signed());
    // SAFETY: the pieces reach the elements of each lane that has an output.
    each_spot(
        job,
        #[inline(always)]
        |first, place| unsafe {
            let centre = centres::<B, V, P>(
                token,
                job,
                place,
                #[inline(always)]
                || rows.load(first),
            );
            let (mut total, mut number) = (none, 0);
            rows.centres = job.centres_at(place).cast();
            for &Piece { offset, len } in pieces {
                let at = first.offset(offset);
                let along = if dense { B::along(&rows, job, at, len) } else { None };
                let (mut joined, done) = along.unwrap_or((none, 0));
                for step in done..len {
                    barrier();
                    let elements = rows.load(at.offset(stride * step.cast_signed()));
                    joined = B::join(joined, B::lift(elements, centre, number + step));
                }
                (total, number) = (B::join(total, joined), number + len);
            }
            put(total, place);
        },
    );
}

/// Lane `i` of the result is [`Vector::fold_part`] of `rows[i]`, in the same order of joins.
#[inline(always)]
pub fn join_each<V: Vector, M: Monoid>(mut rows: [V; MOST_GATHERED], part: usize) -> V {
    macro_rules! rounds {
        ($($half:literal)*) => {$(
            if const { $half < V::LANES } {
                for low in 0..$half {
                    let [a, b] = rows[low].zip_lanes(rows[low + $half]);
                    rows[low] = M::join_part(part, a, b);
                }
            }
        )*};
    }
    rounds!(8 4 2 1);
    rows[0]
}
