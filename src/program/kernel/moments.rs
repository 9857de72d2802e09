//! What a normalisation needs of each row: a scale, and a mean in two parts.
//!
//! One pass sums the distances from the first element, and their squares. So a constant row has a
//! mean of exactly that element, and a row's level costs no accuracy. If the first element was so far
//! out that the variance would cancel, a second pass starts from the mean.
//!
//! The constants here decide bits, so none depends on the target.

use super::job::MOST_WIDTH;
use super::reducer::{Method, Parameter};
use super::select::{self, Family};
use crate::element::math::split;
use crate::element::{Arith, Floats, Ieee, Number, Real, Registers, Scalar, Token};
use crate::nest::{self, Loop, Pointers};
use crate::program::float::{Constant, Float};
use crate::reduce::{Kind, Plan};
use crate::simd::{HOSTED, WidestFloats};

/// A row of at least so many adjacent elements is dealt out to as many lanes. Any other has one.
const LANES: usize = 32;
/// The terms that a lane adds up before it passes them to a sum that keeps its rounding error.
const STRETCH: usize = 64;
/// The most that the square of the mean distance may be, in variances.
const MOST_BIAS: f64 = 8.0;

/// The planes of an output. Without centring there is only the first.
pub const SCALE: u8 = 0;
pub const CENTRE: u8 = 1;
/// What the centre lacks of the mean.
pub const REST: u8 = 2;

/// The reduction whose scale is `1 / sqrt(m + epsilon)`, where `m` is the variance if it is `CENTRED`, or
/// else the mean square. It has one reduced axis.
pub fn method<T: Float, const CENTRED: bool>() -> &'static Method {
    const {
        &Method {
            name: if CENTRED { "layer_moments" } else { "rms_scale" },
            skips_nan: false,
            parameter: Parameter::Epsilon,
            kind: Kind::Element,
            piecewise: None,
            planes: if CENTRED { 3 } else { 1 },
            run: run::<T, CENTRED>,
        }
    }
}

/// Rows of a plan. From `first`, `rows` steps each one's first element and its output, and `run` the elements.
#[derive(Clone, Copy)]
struct Rows<const CENTRED: bool> {
    first: Pointers<2>,
    rows: Loop<2>,
    run: Loop<2>,
    plane: isize,
    epsilon: Constant,
}

impl<T: Float, const CENTRED: bool> Family<T> for Rows<CENTRED> {
    type Member = unsafe fn(&Self);

    #[inline(always)]
    fn member<S: Registers>() -> Self::Member {
        measure::<T::Reals<S>, CENTRED>
    }
}

/// # Safety
/// As [`Method::run`] states, for a plan with elements and one reduced loop.
unsafe fn run<T: Float, const CENTRED: bool>(epsilon: Constant, plan: &mut Plan<'_>, plane: isize) {
    debug_assert!(plan.outer.is_empty() && plan.count != 0);
    let (rows, outer) = nest::split_inner(plan.kept);
    let kernel = if HOSTED {
        select::active::<T, Rows<CENTRED>>()
    } else {
        <Rows<CENTRED> as Family<T>>::member::<Scalar>()
    };
    let widest = HOSTED && select::uses_widest::<T>();
    // SAFETY: passed on from the caller, and the CPU has the instruction set that was chosen.
    nest::each(outer, plan.first, |first| unsafe {
        let run = plan.run;
        match widest {
            true if CENTRED => centred_widest(&Rows { first, rows, run, plane, epsilon }),
            true => plain_widest(&Rows { first, rows, run, plane, epsilon }),
            false => kernel(&Rows { first, rows, run, plane, epsilon }),
        }
    });
}

macro_rules! widest {
    ($($name:ident $centred:literal)*) => {$(
        /// # Safety
        /// As for [`measure`], with the widest vectors.
        #[inline(never)]
        unsafe fn $name(job: &Rows<$centred>) {
            if const { select::has_widest::<f32>() } {
                // SAFETY: passed on from the caller.
                unsafe { measure::<WidestFloats, $centred>(job) }
            }
        }
    )*};
}

widest!(centred_widest true plain_widest false);

/// Writes the outputs of the rows.
///
/// # Safety
/// The elements are readable floats, each output has a place in each plane, and the CPU has `V`.
#[inline]
unsafe fn measure<V: Floats, const CENTRED: bool>(job: &Rows<CENTRED>) {
    // SAFETY: the caller vouches for the CPU.
    let set = unsafe { V::Set::assume_available() };
    set.enter(
        #[inline(always)]
        // SAFETY: each row is one of the job's, and each vector of rows ends by the last.
        move || unsafe {
            let Rows { first, rows, run, .. } = *job;
            let size = size_of::<V::Float>().cast_signed();
            let dealt = run.step[0] == size && run.len >= LANES;
            // A vector of rows is finished together. Lanes past the last row repeat it.
            let mut done = 0;
            while done < rows.len {
                let (start, count) =
                    (rows.moved(first, done), V::WIDTH.min(rows.len.wrapping_sub(done)));
                let batch = Batch::<V> { set, start, rows: rows.with_len(count), run };
                let mut centre = if CENTRED { batch.column(0) } else { V::repeat(set, Ieee::ZERO) };
                let mut sums = [centre; 2];
                let (mut again, mut attempts) = (centre.filled(1.0), if CENTRED { 2u8 } else { 1 });
                let moments = loop {
                    sums = if dealt {
                        batch.sum_along::<CENTRED>(centre, again, sums)
                    } else {
                        sum_in_turn::<V, CENTRED>(
                            run.len,
                            centre,
                            #[inline(always)]
                            |at| batch.column(at),
                        )
                    };
                    let moments @ [rest, spread] = moments(sums, run.len);
                    again = spread.times(rest.filled(MOST_BIAS)).where_below(
                        rest.times(rest),
                        rest.filled(1.0),
                        rest.filled(0.0),
                    );
                    attempts = attempts.wrapping_sub(1);
                    if attempts == 0 || again.all_below(rest.filled(1.0)) {
                        break moments;
                    }
                    centre = again.where_equal(rest.filled(1.0), centre.plus(rest), centre);
                };
                batch.write(job, centre, moments);
                done = done.wrapping_add(count);
            }
        },
    );
}

/// From 1 to a vector of rows, each of which has a lane. Its methods need what [`measure`] does.
struct Batch<V: Floats> {
    set: V::Set,
    start: Pointers<2>,
    rows: Loop<2>,
    run: Loop<2>,
}

/// Room for the lanes of a vector.
type Lanes<T> = [T; if crate::simd::HAS_VECTORS { MOST_WIDTH } else { 1 }];

#[inline(always)]
fn to_lanes<V: Floats>(vector: V) -> Lanes<V::Float> {
    let mut lanes: Lanes<V::Float> = [Ieee::ZERO; _];
    // SAFETY: no vector is longer than the array.
    unsafe { vector.write(lanes.as_mut_ptr()) };
    lanes
}

impl<V: Floats> Batch<V> {
    /// Each row's element at one position.
    #[inline(always)]
    unsafe fn column(&self, at: usize) -> V {
        let first = self.run.moved(self.start, at);
        // SAFETY: these are elements of the rows, which in the first case are adjacent and fill a vector.
        unsafe {
            if self.rows.len == V::WIDTH && self.rows.step[0] == size_of::<V::Float>().cast_signed()
            {
                return V::read(self.set, first[0].cast());
            }
            let mut lanes: Lanes<V::Float> = [Ieee::ZERO; _];
            for (row, lane) in (0..V::WIDTH).zip(&mut lanes) {
                let row = row.min(self.rows.len.wrapping_sub(1));
                *lane = self.rows.moved(first, row)[0].cast::<V::Float>().read();
            }
            V::read(self.set, lanes.as_ptr())
        }
    }

    /// `sums`, with new ones for the rows that are `wanted`. The rows are dense, and at least [`LANES`] long.
    #[inline(always)]
    unsafe fn sum_along<const CENTRED: bool>(&self, centres: V, wanted: V, sums: [V; 2]) -> [V; 2] {
        let (centres, wanted) = (to_lanes(centres), to_lanes(wanted));
        let (mut distances, mut squares) = (to_lanes(sums[0]), to_lanes(sums[1]));
        let each =
            (0..self.rows.len).zip(centres).zip(wanted).zip(&mut distances).zip(&mut squares);
        // SAFETY: passed on from the caller, and no vector is longer than the arrays.
        unsafe {
            for ((((row, centre), wanted), distance), square) in each {
                if wanted != Ieee::ZERO {
                    let first = self.rows.moved(self.start, row)[0].cast();
                    [*distance, *square] =
                        sum_dealt::<V, CENTRED>(self.set, first, self.run.len, centre);
                }
            }
            [V::read(self.set, distances.as_ptr()), V::read(self.set, squares.as_ptr())]
        }
    }

    #[inline(always)]
    unsafe fn write<const CENTRED: bool>(
        &self,
        job: &Rows<CENTRED>,
        centre: V,
        [rest, spread]: [V; 2],
    ) {
        let square = spread.plus(spread.filled(job.epsilon.get::<V::Float>()));
        // Below this, squares that vanished could show. An infinity gives a scale of 0 too.
        let least = square.filled(V::Float::LEAST_NORMAL.over(V::Float::SPACING));
        let scale =
            least.where_below(square, square.filled(1.0).over(square.root()), square.filled(0.0));
        let each =
            (0..self.rows.len).zip(to_lanes(scale)).zip(to_lanes(centre)).zip(to_lanes(rest));
        for (((row, scale), centre), rest) in each {
            let [elements, output] = self.rows.moved(self.start, row);
            // SAFETY: this is a row, and its output.
            unsafe {
                let made = match scale == Ieee::ZERO {
                    false => [scale, centre, rest],
                    true => measure_scaled::<V::Float, CENTRED>(elements, job),
                };
                for (plane, value) in (0..if CENTRED { 3 } else { 1 }).zip(made) {
                    output
                        .wrapping_offset(job.plane.wrapping_mul(plane))
                        .cast::<V::Float>()
                        .write(value);
                }
            }
        }
    }
}

/// The mean distance from the centre, and the mean square about the two.
#[inline(always)]
fn moments<V: Real>([distances, squares]: [V; 2], count: usize) -> [V; 2] {
    let count = distances.filled(count.cast_signed() as i64);
    let rest = distances.over(count);
    [rest, squares.over(count).minus(rest.times(rest))]
}

/// Sums of distances and of their squares, with what each lacks.
struct Totals<V>([[V; 2]; 2]);

impl<V: Arith> Totals<V> {
    #[inline(always)]
    fn add(&mut self, sums: [V; 2]) {
        for ([total, error], sum) in self.0.iter_mut().zip(sums) {
            let [next, lost] = total.two_sum(sum);
            (*total, *error) = (next, error.plus(lost));
        }
    }

    #[inline(always)]
    fn finish(self) -> [V; 2] {
        let [[distances, a], [squares, b]] = self.0;
        [distances.plus(a), squares.plus(b)]
    }
}

#[inline(always)]
fn take<V: Arith, const CENTRED: bool>([distances, squares]: [V; 2], distance: V) -> [V; 2] {
    [
        if CENTRED { distances.plus(distance) } else { distances },
        squares.plus(distance.times(distance)),
    ]
}

/// The two sums for `len` elements in one lane.
#[inline(always)]
fn sum_in_turn<V: Real, const CENTRED: bool>(
    len: usize,
    centre: V,
    element: impl Fn(usize) -> V,
) -> [V; 2] {
    let zeros = [centre.filled(0.0); 2];
    let (mut totals, mut sums) = (Totals([zeros; 2]), zeros);
    for at in 0..len {
        sums = take::<V, CENTRED>(sums, element(at).minus(centre));
        if at % STRETCH == STRETCH - 1 || at.wrapping_add(1) == len {
            totals.add(core::mem::replace(&mut sums, zeros));
        }
    }
    totals.finish()
}

/// The two sums for a row that is dealt out to [`LANES`]. Its last step reaches back, with the lanes
/// that repeat an element left out.
///
/// # Safety
/// `len` adjacent floats are readable, which are at least `LANES`.
#[inline(always)]
unsafe fn sum_dealt<V: Floats, const CENTRED: bool>(
    set: V::Set,
    first: *const V::Float,
    len: usize,
    centre: V::Float,
) -> [V::Float; 2] {
    let (zero, centre, vectors) =
        (V::repeat(set, Ieee::ZERO), V::repeat(set, centre), LANES / V::WIDTH);
    let (mut totals, mut at) = (Totals([[V::Float::ZERO; 2]; 2]), 0usize);
    // SAFETY: each step ends by `len`, and each vector of `numbers` within the array.
    unsafe {
        macro_rules! distance {
            ($step:expr, $vector:expr) => {{
                let element = V::read(set, first.add($step).add($vector.wrapping_mul(V::WIDTH)));
                if CENTRED { element.minus(centre) } else { element }
            }};
        }
        while at < len {
            let (mut sums, end) = ([[zero; 2]; LANES], len.min(at.saturating_add(STRETCH * LANES)));
            while end.wrapping_sub(at) >= LANES {
                for (vector, sums) in (0..vectors).zip(&mut sums) {
                    *sums = take::<V, CENTRED>(*sums, distance!(at, vector));
                }
                at = at.wrapping_add(LANES);
            }
            if at < end {
                let back = end.wrapping_sub(LANES);
                let repeated = zero.filled(at.wrapping_sub(back) as u8);
                let numbers: [V::Float; LANES] =
                    core::array::from_fn(|lane| (lane as u8).cast_to());
                for (vector, sums) in (0..vectors).zip(&mut sums) {
                    let lanes = V::read(set, numbers.as_ptr().add(vector.wrapping_mul(V::WIDTH)));
                    *sums = take::<V, CENTRED>(
                        *sums,
                        lanes.where_below(repeated, zero, distance!(back, vector)),
                    );
                }
                at = end;
            }
            let joined = [join_by_halves(&sums, 0), join_by_halves(&sums, 1)];
            if len <= STRETCH * LANES {
                return joined;
            }
            totals.add(joined);
        }
    }
    totals.finish()
}

/// Adds the upper half of the [`LANES`] of one of the sums onto the lower half, until one is left.
#[inline(always)]
fn join_by_halves<V: Floats>(sums: &[[V; 2]; LANES], which: usize) -> V::Float {
    #[inline(always)]
    fn halve<A: Arith, const N: usize>(mut values: [A; N], mut len: usize) -> A {
        while len > 1 {
            len /= 2;
            for at in 0..len {
                values[at % N] = values[at % N].plus(values[at.wrapping_add(len) % N]);
            }
        }
        values[0]
    }
    let mut vectors = [sums[0][which % 2]; LANES];
    for (vector, sums) in vectors.iter_mut().zip(sums).take(LANES / V::WIDTH) {
        *vector = sums[which % 2];
    }
    halve(to_lanes(halve(vectors, LANES / V::WIDTH)), V::WIDTH)
}

/// The output for a row whose squares overflow or vanish, from its elements over a power of two.
///
/// # Safety
/// The job's run reaches readable `T`s from `first`.
#[cold]
#[inline(never)]
unsafe fn measure_scaled<T: Ieee + bytemuck::Pod, const CENTRED: bool>(
    first: *mut u8,
    job: &Rows<CENTRED>,
) -> [T; 3] {
    let (Rows { run, .. }, epsilon) = (job, job.epsilon.get::<T>());
    // SAFETY: it is called only below the run's length.
    let element = |at| unsafe { run.moved([first; 2], at)[0].cast::<T>().read() };
    let peak = (0..run.len).fold(epsilon.root(), |peak, at| peak.greater(element(at).magnitude()));
    if !peak.is_bounded() {
        return [T::NOT_A_NUMBER; 3];
    }
    let exponent = split(peak)[1].cast_to::<i32>().min(T::REACH).max(T::REACH.wrapping_neg());
    let (down, up) = (T::two_to(exponent.wrapping_neg()), T::two_to(exponent));
    let about = |centre| {
        moments(sum_in_turn::<T, CENTRED>(run.len, centre, |at| element(at).times(down)), run.len)
    };
    let mut centre = T::ZERO;
    if CENTRED {
        centre = element(0).times(down);
        centre = centre.plus(about(centre)[0]);
    }
    let [rest, spread] = about(centre);
    // Scaling may take all of an epsilon that is the whole sum.
    let scale = match (spread > T::ZERO, epsilon > T::ZERO) {
        (true, _) => down.over(spread.plus(epsilon.times(down).times(down)).root()),
        (false, true) => T::ONE.over(epsilon.root()),
        (false, false) => T::ZERO,
    };
    [scale, centre.times(up), rest.times(up)]
}
