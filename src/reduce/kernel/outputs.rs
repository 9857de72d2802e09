//! Making outputs of running values, a vector at a time.

use core::mem::MaybeUninit;

use crate::element::{Arith, Ieee, MOST_LANES, Number, Plus, Registers, Scalar, Stored, Vector};
use crate::reduce::drive::table::Outputs;
use crate::simd::barrier;

/// A way to make an output of `P` running values of `Lane`.
pub(crate) trait Sink<Lane: Number, const P: usize>: Copy {
    type Output: Copy;

    /// Whether an output that is not finite must be [redone](crate::reduce::redo). It is then a `Lane`.
    const CHECKED: bool = false;

    /// The output, and that as a lane if it is checked.
    ///
    /// # Safety
    /// `place` must hold what the pass expects there.
    unsafe fn make(self, values: [Lane; P], place: *const Self::Output) -> (Self::Output, Lane);

    /// Writes the outputs of a vector to adjacent places, and gives them as lanes if they are checked.
    ///
    /// # Safety
    /// As for [`make`](Self::make), at each place.
    unsafe fn put<V: Vector<Lane = Lane, Token: Registers>>(
        self,
        token: V::Token,
        values: [V; P],
        to: *mut Self::Output,
    ) -> V;
}

/// A [`Sink::put`] that makes each output by itself, for the compiler to vectorise.
///
/// # Safety
/// `to` must be a vector's worth of places. `make` is given each.
#[inline(always)]
pub unsafe fn by_lanes<V: Vector, O: Copy, const P: usize>(
    token: V::Token,
    values: [V; P],
    to: *mut O,
    make: impl Fn([V::Lane; P], *const O) -> (O, V::Lane),
) -> V {
    let lanes = lanes_of(values);
    let (mut made, mut checked) = ([MaybeUninit::<O>::uninit(); MOST_LANES], lanes[0]);
    for lane in 0..V::LANES {
        let mut values = [V::Lane::PLUS_IDENTITY; P];
        for part in 0..P {
            values[part] = lanes[part][lane];
        }
        let output;
        (output, checked[lane]) = make(values, to.wrapping_add(lane));
        made[lane].write(output);
    }
    // SAFETY: so many have been made, and the caller vouches for the places.
    unsafe {
        to.copy_from_nonoverlapping(made.as_ptr().cast(), V::LANES);
        V::load_lanes(token, checked.as_ptr())
    }
}

/// A [`Sink::put`] that casts the lanes to `R`, which is no narrower, and makes outputs with vectors of that.
///
/// # Safety
/// `to` must be a vector's worth of places.
#[inline(always)]
pub unsafe fn by_reals<R: Ieee, V: Vector<Token: Registers>, O: Stored, const P: usize>(
    token: V::Token,
    values: [V; P],
    to: *mut O,
    make: impl Fn([R::Reals<V::Token>; P]) -> R::Reals<V::Token>,
) -> V {
    let (lanes, count) = (lanes_of(values), R::Reals::<V::Token>::LANES);
    debug_assert!(V::LANES.is_multiple_of(count));
    let mut made = [R::ZERO; MOST_LANES];
    // SAFETY: each vector lies within the lanes, and within the caller's places.
    unsafe {
        for start in (0..V::LANES / count).map(|vector| vector * count) {
            let mut reals = [Vector::splat(token, R::ZERO); P];
            for part in 0..P {
                reals[part] = Vector::load_lanes(token, lanes[part].as_ptr().add(start));
            }
            let outputs = make(reals);
            outputs.store_lanes(made.as_mut_ptr().add(start));
            store_cast(outputs, to.add(start));
        }
        V::load_lanes(token, made.as_ptr())
    }
}

/// Stores each lane as an `O`.
///
/// # Safety
/// `to` must be a vector's worth of places.
#[inline(always)]
pub unsafe fn store_cast<V: Vector, O: Stored>(vector: V, to: *mut O) {
    // SAFETY: passed on from the caller. Numbers of one size and kind are cast by keeping their bits.
    unsafe {
        if const { size_of::<O>() == size_of::<V::Lane>() && O::Wide::IS_FLOAT == V::Lane::IS_FLOAT }
        {
            return vector.store_lanes(to.cast());
        }
        let (lanes, mut made) = (vector.to_lanes(), [MaybeUninit::<O>::uninit(); MOST_LANES]);
        for lane in 0..V::LANES {
            made[lane].write(O::from_wide(lanes[lane].cast_to()));
        }
        to.copy_from_nonoverlapping(made.as_ptr().cast(), V::LANES);
    }
}

#[inline(always)]
fn lanes_of<V: Vector, const P: usize>(values: [V; P]) -> [[V::Lane; MOST_LANES]; P] {
    let mut lanes = [[V::Lane::PLUS_IDENTITY; MOST_LANES]; P];
    for part in 0..P {
        lanes[part] = values[part].to_lanes();
    }
    lanes
}

/// The sum of the outputs that are checked, which is not finite if any of them is not. That it may also
/// overflow costs only a needless look at them.
#[derive(Clone, Copy)]
pub struct Doubt<V>(V);

impl<V: Vector<Token: Registers>> Doubt<V> {
    #[inline(always)]
    pub fn none(token: V::Token) -> Self {
        Self(V::splat(token, Number::PLUS_IDENTITY))
    }

    #[inline(always)]
    pub fn is_raised(self) -> bool {
        !self.0.fold_lanes::<Plus>().is_bounded()
    }

    /// # Safety
    /// As for [`Sink::put`].
    #[inline(always)]
    pub unsafe fn put<K: Sink<V::Lane, P>, const P: usize>(
        &mut self,
        token: V::Token,
        sink: K,
        values: [V; P],
        to: *mut K::Output,
    ) {
        // SAFETY: passed on from the caller.
        let checked = unsafe { sink.put(token, values, to) };
        if K::CHECKED {
            self.0 = self.0.plus(checked);
        }
    }
}

/// The body of a kernel for [`Outputs`]. It returns whether any may have to be redone.
///
/// Without the barriers the compiler would add tests for overlap and unrolled copies, at three times the code.
///
/// # Safety
/// As the job states, for `P` planes of lanes and the sink's outputs.
#[inline(always)]
pub unsafe fn write_each<V: Vector<Token: Registers>, K: Sink<V::Lane, P>, const P: usize>(
    token: V::Token,
    sink: K,
    job: &Outputs,
) -> bool {
    debug_assert!(job.suit::<V::Lane, K::Output>());
    let Outputs { mut first, inner: (len, step), cross: (rows, pitch), from: (mut from, plane) } =
        *job;
    let dense = V::LANES > 1 && step == size_of::<K::Output>().cast_signed();
    let vectors = if dense { len / V::LANES } else { 0 };
    let (mut wide, mut single) = (Doubt::<V>::none(token), Doubt::<V::Lane>::none(Scalar));
    for _ in 0..rows {
        let at = |part: usize, column: usize| {
            from.wrapping_add(part * plane).cast::<V::Lane>().wrapping_add(column)
        };
        // SAFETY: these are the row's values and its places.
        unsafe {
            for column in (0..vectors).map(|vector| vector * V::LANES) {
                barrier();
                let mut values = [wide.0; P];
                for (part, value) in values.iter_mut().enumerate() {
                    *value = V::load_lanes(token, at(part, column));
                }
                wide.put(token, sink, values, first.cast::<K::Output>().add(column));
            }
            for column in vectors * V::LANES..len {
                barrier();
                let place = first.offset(step * column.cast_signed()).cast::<K::Output>();
                let (output, checked) =
                    sink.make(core::array::from_fn(|part| at(part, column).read()), place);
                place.write(output);
                single.0 = single.0.plus(checked);
            }
        }
        (first, from) = (first.wrapping_offset(pitch), at(0, len).cast());
    }
    K::CHECKED && (wide.is_raised() | single.is_raised())
}
