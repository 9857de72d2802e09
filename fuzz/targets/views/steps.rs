//! Rearrangements, each modelled as a map from new indices to old ones.
//!
//! A view may have 2⁶³ elements, so the map is compared at a sample of indices. Those include the
//! origin and its neighbours, which fix the strides.

use stridekit::{DynView, DynViewMut, Error, Slice};
use stridekit_fuzz::common::Rng;
use stridekit_fuzz::common::geometry::Geometry;
use stridekit_fuzz::{Choices, count};

type Range = (Option<isize>, Option<isize>, isize);

#[derive(Debug)]
enum Step {
    Permute(Vec<usize>),
    Flip(usize),
    Rotate(i32, [usize; 2]),
    Slice(Vec<Range>),
    Split { axis: usize, mid: usize, second: bool },
    Reshape(Vec<usize>),
    Index { axis: usize, index: usize },
    Insert(usize),
    Broadcast(Vec<usize>),
    Windows { axis: usize, window: usize },
}

macro_rules! apply {
    ($view:ident, $step:expr, $($repeating:tt)*) => {
        match $step {
            Step::Permute(axes) => $view.permute(axes),
            &Step::Flip(axis) => $view.flip(axis),
            &Step::Rotate(turns, axes) => $view.rotate90(turns, axes),
            Step::Slice(ranges) => {
                let slices: Vec<_> = ranges.iter().map(|r| Slice::new(r.0, r.1, r.2)).collect();
                $view.slice(&slices)
            }
            &Step::Split { axis, mid, second } => {
                $view.split_at(axis, mid).map(|parts| if second { parts.1 } else { parts.0 })
            }
            Step::Reshape(shape) => $view.reshape(&shape[..]),
            &Step::Index { axis, index } => $view.index_axis(axis, index),
            &Step::Insert(axis) => $view.insert_axis(axis),
            $($repeating)*
        }
    };
}

/// Takes a few steps, and leaves out those that are refused. The buffer starts at address `base`.
pub fn shared<'a, T>(
    choices: &mut Choices<'_>,
    mut view: DynView<'a, T>,
    mut geometry: Geometry,
    base: usize,
) -> (DynView<'a, T>, Geometry) {
    compare(&view, base, &geometry.shape, &|index| offset(&geometry, index));
    for _ in 0..choices.pick(&[0, 0, 1, 1, 2, 3, 6]) {
        let step = Step::choose(choices, &geometry.shape, 10);
        let outcome = apply! {
            view, &step,
            Step::Broadcast(shape) => view.broadcast(&shape[..]),
            &Step::Windows { axis, window } => view.windows(axis, window),
        };
        if let Some(next) = step.judge(&geometry, outcome.clone(), base) {
            (view, geometry) = (outcome.unwrap(), next);
        }
    }
    (view, geometry)
}

/// The same for a mutable view, which a refusal consumes.
pub fn mutable<'a, T>(
    choices: &mut Choices<'_>,
    mut view: DynViewMut<'a, T>,
    mut geometry: Geometry,
    base: usize,
) -> Option<(DynViewMut<'a, T>, Geometry)> {
    compare(&view.view(), base, &geometry.shape, &|index| offset(&geometry, index));
    for _ in 0..choices.below(4) {
        let step = Step::choose(choices, &geometry.shape, 8);
        let outcome = apply!(view, &step, _ => unreachable!());
        let seen = outcome.as_ref().map(DynViewMut::view).map_err(|&error| error);
        geometry = step.judge(&geometry, seen, base)?;
        view = outcome.unwrap();
    }
    Some((view, geometry))
}

impl Step {
    /// One of the first `kinds` variants.
    fn choose(choices: &mut Choices<'_>, shape: &[usize], kinds: usize) -> Self {
        let (rank, kind) = (shape.len(), choices.below(kinds));
        let axis = choices.position(rank);
        let len = shape.get(axis).copied().unwrap_or(1);
        let spoilt = |choices: &mut Choices<'_>, mut list: Vec<usize>| {
            if choices.one_in(8) {
                let at = choices.below(list.len() + 1);
                list.resize(list.len().max(at + 1), 1);
                list[at] = choices.spoil(list[at]);
            }
            list
        };
        match kind {
            0 => {
                let axes = choices.permutation(rank);
                Self::Permute(spoilt(choices, axes))
            }
            1 => Self::Flip(axis),
            2 => Self::Rotate(choices.spoil(1) as i32, [axis, choices.position(rank)]),
            3 => {
                let lens = spoilt(choices, shape.to_vec());
                Self::Slice(lens.into_iter().map(|len| choose_range(choices, len)).collect())
            }
            4 => Self::Split { axis, mid: choices.position(len + 1), second: choices.one_in(2) },
            5 => {
                // Joins an axis with the next, and cuts the two somewhere else.
                let mut shape = shape.to_vec();
                let joined = axis.min(rank)..axis.saturating_add(2).min(rank);
                let total: usize = shape[joined.clone()].iter().product();
                let factor =
                    (1..=1 + choices.below(64)).rfind(|&f| total.is_multiple_of(f)).unwrap_or(1);
                shape.splice(joined, [total / factor, factor]);
                Self::Reshape(spoilt(choices, shape))
            }
            6 => Self::Index { axis, index: choices.position(len) },
            7 => Self::Insert(choices.position(rank + 1)),
            8 => {
                let lens = std::iter::repeat_n(&1, choices.below(2)).chain(shape);
                let shape = lens.map(|&len| if len == 1 { choices.below(40) } else { len });
                let shape = shape.collect();
                Self::Broadcast(spoilt(choices, shape))
            }
            _ => Self::Windows { axis, window: choices.position(len.min(40) + 1) },
        }
    }

    /// The new shape, if the arguments are valid.
    fn shape(&self, old: &Geometry) -> Option<Vec<usize>> {
        let (mut shape, rank) = (old.shape.clone(), old.shape.len());
        let require = |condition: bool| condition.then_some(());
        match *self {
            Self::Permute(ref axes) => {
                require(axes.len() == rank && (0..rank).all(|axis| axes.contains(&axis)))?;
                shape = old.permuted(axes).shape;
            }
            Self::Flip(axis) => require(axis < rank)?,
            Self::Rotate(turns, [a, b]) => {
                require(a < rank && b < rank && a != b)?;
                shape.swap(a, if turns % 2 == 0 { a } else { b });
            }
            Self::Slice(ref ranges) => {
                require(ranges.len() == rank && ranges.iter().all(|range| range.2 != 0))?;
                shape.iter_mut().zip(ranges).for_each(|(len, &range)| *len = select(range, *len).1);
            }
            Self::Split { axis, mid, second } => {
                let rest = shape.get(axis)?.checked_sub(mid)?;
                shape[axis] = if second { rest } else { mid };
            }
            Self::Reshape(ref new) => {
                require(count(new, old.size)? == old.count())?;
                shape.clone_from(new);
            }
            Self::Index { axis, index } => require(axis < rank && index < shape.remove(axis))?,
            Self::Insert(axis) => {
                require(axis <= rank)?;
                shape.insert(axis, 1);
            }
            Self::Broadcast(ref new) => {
                let last = &new[new.len().checked_sub(rank)?..];
                require(shape.iter().zip(last).all(|(old, new)| *old == 1 || old == new))?;
                shape.clone_from(new);
            }
            Self::Windows { axis, window } => {
                shape[axis] = shape.get(axis)?.checked_sub(window)? + 1;
                shape.push(window);
            }
        }
        count(&shape, old.size).and(Some(shape))
    }

    /// The index in a view of shape `old` of the element that this step puts at `index`.
    fn origin(&self, old: &[usize], index: &[usize]) -> Vec<usize> {
        let mut at = index.to_vec();
        match *self {
            Self::Permute(ref axes) => axes.iter().zip(index).for_each(|(&axis, &i)| at[axis] = i),
            Self::Flip(axis) => at[axis] = old[axis] - 1 - at[axis],
            Self::Rotate(turns, [a, b]) => {
                let (i, j) = (at[a], at[b]);
                (at[a], at[b]) = match turns.rem_euclid(4) {
                    0 => (i, j),
                    1 => (j, old[b] - 1 - i),
                    2 => (old[a] - 1 - i, old[b] - 1 - j),
                    _ => (old[a] - 1 - j, i),
                };
            }
            Self::Slice(ref ranges) => {
                for ((i, &range), &len) in at.iter_mut().zip(ranges).zip(old) {
                    *i = (select(range, len).0 + *i as i128 * range.2 as i128) as usize;
                }
            }
            Self::Split { axis, mid, second } => at[axis] += if second { mid } else { 0 },
            Self::Reshape(ref new) => {
                let mut flat = new.iter().zip(index).fold(0, |flat, (len, i)| flat * len + i);
                at = old.to_vec();
                at.iter_mut().rev().for_each(|i| (flat, *i) = (flat / *i, flat % *i));
            }
            Self::Index { axis, index } => at.insert(axis, index),
            Self::Insert(axis) => _ = at.remove(axis),
            Self::Broadcast(_) => {
                let last = &index[index.len() - old.len()..];
                at = last.iter().zip(old).map(|(i, len)| i % len).collect();
            }
            Self::Windows { axis, .. } => {
                let within = at.pop().unwrap();
                at[axis] += within;
            }
        }
        at
    }

    /// Checks what this step made of `old`. Returns where the new elements lie, unless it is refused.
    fn judge<T>(
        &self,
        old: &Geometry,
        outcome: Result<DynView<'_, T>, Error>,
        base: usize,
    ) -> Option<Geometry> {
        let place = |index: &[usize]| offset(old, &self.origin(&old.shape, index));
        match (outcome, self.shape(old)) {
            (Ok(view), Some(shape)) => Some(compare(&view, base, &shape, &place)),
            (Err(_), None) => None,
            // A reshape that no strides express. Any can be expressed in a row-major layout.
            (Err(Error::NeedsCopy { .. }), Some(_)) if !is_row_major(old) => None,
            (outcome, shape) => panic!("{self:?} of {old:?}: {:?}, not {shape:?}", outcome.err()),
        }
    }
}

fn choose_range(choices: &mut Choices<'_>, len: usize) -> Range {
    let mut end = || {
        let from_end = if choices.one_in(2) { len } else { 0 };
        choices.one_in(3).then(|| choices.position(len).wrapping_sub(from_end) as isize)
    };
    let (start, stop, step) = (end(), end(), choices.pick(&[1isize, 1, 1, -1, 2, -2, 3, 7]));
    (start, stop, choices.mostly(step as usize) as isize)
}

/// The first position and the count of Python's `range(len)[start:stop:step]`.
fn select((start, stop, step): Range, len: usize) -> (i128, usize) {
    let (len, step) = (len as i128, step as i128);
    let (low, high) = if step > 0 { (0, len) } else { (-1, len - 1) };
    let clamp = |at: isize| (at as i128 + if at < 0 { len } else { 0 }).clamp(low, high);
    let start = start.map_or(if step > 0 { low } else { high }, clamp);
    let stop = stop.map_or(if step > 0 { high } else { low }, clamp);
    (start, ((stop - start + step - step.signum()) / step).max(0) as usize)
}

fn offset(geometry: &Geometry, index: &[usize]) -> usize {
    let steps = index.iter().zip(&geometry.strides).map(|(&i, stride)| i as isize * stride);
    geometry.first().strict_add_signed(steps.sum())
}

fn is_row_major(geometry: &Geometry) -> bool {
    let dense = Geometry::dense(geometry.size, &geometry.shape);
    let agrees = |axis: usize| dense.strides[axis] == geometry.strides[axis];
    dense.count() == 0 || (0..dense.shape.len()).all(|axis| dense.shape[axis] == 1 || agrees(axis))
}

/// Requires `view` to have `shape`, and each sampled element at `place` of its index.
fn compare<T>(
    view: &DynView<'_, T>,
    base: usize,
    shape: &[usize],
    place: &dyn Fn(&[usize]) -> usize,
) -> Geometry {
    let (rank, strides) = (shape.len(), view.layout().strides().to_vec());
    let mut geometry = Geometry { size: size_of::<T>(), shape: shape.to_vec(), strides, lead: 0 };
    assert_eq!((view.shape(), view.len()), (shape, geometry.count()));
    assert_eq!(view.get(shape).is_some(), rank == 0);
    assert_eq!(view.is_contiguous(), is_row_major(&geometry), "{geometry:?}");
    if view.is_empty() {
        return geometry;
    }
    geometry.lead = place(&vec![0; rank]) - geometry.first();
    let mut rng = Rng(view.len() as u64);
    let long: Vec<_> = (0..rank).filter(|&axis| shape[axis] > 1).collect();
    for sample in 0..long.len() + 6 {
        let position = |axis: usize| match long.get(sample) {
            Some(&stepped) => usize::from(axis == stepped),
            None if sample == long.len() => 0,
            None if sample == long.len() + 1 => shape[axis] - 1,
            None => rng.bits() as usize % shape[axis],
        };
        let index: Vec<_> = (0..rank).map(position).collect();
        let found = std::ptr::from_ref(view.get(&index).unwrap()).addr() - base;
        assert_eq!([found, offset(&geometry, &index)], [place(&index); 2], "{index:?}");
    }
    geometry
}
