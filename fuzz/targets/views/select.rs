//! Taking, putting, ranking and scanning.

use stridekit::bytemuck::{Pod, bytes_of};
use stridekit::reduce::Sum;
use stridekit::scan::{Exclusive, Reverse};
use stridekit::select::Largest;
use stridekit::{DynView, Element, Error};
use stridekit_fuzz::common::numbers::{Type, Value::Float};
use stridekit_fuzz::common::oracle::Op;
use stridekit_fuzz::common::selection::{lanes, named, ranked, taken};
use stridekit_fuzz::common::{GUARD, Rng};
use stridekit_fuzz::{Choices, Output, is_small};

use crate::Subject;

/// Indices of an axis of `len`, and whether all of them are valid.
fn indices(choices: &mut Choices<'_>, count: usize, len: usize) -> (Vec<i64>, bool) {
    let mut rng = Rng(choices.byte().into());
    let mut all = Vec::from_iter((0..count).map(|_| rng.below(2 * len) as i64 - len as i64));
    if count != 0 && choices.one_in(8) {
        all[choices.below(count)] = choices.spoil(len) as i64;
    }
    let valid = all.iter().all(|index| (-(len as i64)..len as i64).contains(index));
    (all, valid)
}

fn expect(out: &Output, outcome: Result<(), Error>, valid: bool, check: impl FnOnce()) {
    match outcome {
        Ok(()) if valid => check(),
        Err(Error::InvalidIndex { .. }) if !valid => out.expect_untouched(),
        outcome => panic!("{outcome:?}"),
    }
}

pub fn take<T: Pod>(choices: &mut Choices<'_>, subject: &Subject<'_, T>) {
    let (own, listed) = (&subject.geometry.shape, choices.shape(40));
    let axis = choices.position(own.len());
    let Some(&len) = own.get(axis) else {
        return assert!(subject.view.take_into(&mut [], &[0], axis).is_err());
    };
    let shape = [&own[..axis], &listed, &own[axis + 1..]].concat();
    if !is_small(&shape) || shape.len() > stridekit::MAX_RANK || len > 1 << 30 {
        return;
    }
    let ((list, valid), mut out) =
        (indices(choices, listed.iter().product(), len), Output::of::<T>(choices, &shape));
    let outcome =
        subject.view.take_into(&mut out.view(), &DynView::new(&list, &listed).unwrap(), axis);
    expect(&out, outcome, valid, || {
        let (elements, origins) = (subject.elements(), taken(own, axis, &list));
        out.expect(&mut |i, place| place.copy_from_slice(elements[origins[i]]));
    });
}

/// The subject is the source of a take, or else the values that are put.
pub fn along<T: Pod>(choices: &mut Choices<'_>, subject: &Subject<'_, T>) {
    let (own, puts) = (&subject.geometry.shape, choices.one_in(2));
    let (axis, mut other) = (choices.below(own.len()), own.clone());
    let Some(len) = other.get_mut(axis) else { return };
    *len = choices.below(9);
    if !is_small(&other) {
        return;
    }
    let [indexed, listed] = if puts { [&other, own] } else { [own, &other] };
    let ((list, valid), mut out) = (
        indices(choices, listed.iter().product(), indexed[axis]),
        Output::of::<T>(choices, &other),
    );
    let view = DynView::new(&list, listed).unwrap();
    let outcome = match puts {
        true => out.view().put_along(&view, &subject.view, axis),
        false => subject.view.take_along_into(&mut out.view(), &view, axis),
    };
    expect(&out, outcome, valid, || {
        let (elements, mut origins) = (subject.elements(), vec![None; out.geometry.count()]);
        for (at, element) in named(indexed, axis, listed, &list).into_iter().enumerate() {
            let [to, from] = if puts { [element, at] } else { [at, element] };
            origins[to] = Some(from);
        }
        out.expect(&mut |i, place| match origins[i] {
            Some(from) => place.copy_from_slice(elements[from]),
            None => place.fill(GUARD),
        });
    });
}

pub fn top<T: Element>(choices: &mut Choices<'_>, subject: &Subject<'_, T>, element: Type) {
    let own = &subject.geometry.shape;
    let (axis, mut shape) = (choices.below(own.len()), own.clone());
    let Some(k) = shape.get_mut(axis) else { return };
    *k = choices.below(*k + 2);
    let (mut values, mut positions) =
        (Output::of::<T>(choices, &shape), Output::of::<i64>(choices, &shape));
    match subject.view.top_k_into(&mut values.view(), &mut positions.view::<i64>(), Largest, axis) {
        Err(Error::TooFewElements { .. }) if shape[axis] > own[axis] => {
            return [values, positions].iter().for_each(Output::expect_untouched);
        }
        outcome => assert!(outcome.is_ok() && shape[axis] <= own[axis]),
    }
    let (elements, mut best) = (subject.elements(), vec![(0, 0); values.geometry.count()]);
    for (lane, places) in lanes(own, axis).into_iter().zip(lanes(&shape, axis)) {
        let order =
            ranked(&Vec::from_iter(lane.iter().map(|&at| element.read(elements[at], 0))), true);
        places
            .into_iter()
            .zip(order)
            .for_each(|(place, position)| best[place] = (lane[position], position as i64));
    }
    values.expect(&mut |i, place| place.copy_from_slice(elements[best[i].0]));
    positions.expect(&mut |i, place| place.copy_from_slice(bytes_of(&best[i].1)));
}

pub fn scan<T: Element>(choices: &mut Choices<'_>, subject: &Subject<'_, T>, element: Type) {
    let (shape, backwards) = (&subject.geometry.shape, choices.one_in(2));
    let (axis, mut out) = (choices.position(shape.len()), Output::of::<T::Sum>(choices, shape));
    let outcome = match backwards {
        true => subject.view.scan_into(&mut out.view(), Exclusive(Reverse(Sum)), axis),
        false => subject.view.scan_into(&mut out.view(), Sum, axis),
    };
    assert_eq!(outcome.is_ok(), axis < shape.len());
    if outcome.is_err() {
        return out.expect_untouched();
    }
    let (elements, places) = (subject.elements(), out.geometry.offsets());
    // The oracle starts again for each position, so it takes a few of each lane.
    for lane in lanes(shape, axis) {
        let values = Vec::from_iter(lane.iter().map(|&at| element.read(elements[at], 0)));
        for at in (0..lane.len()).rev().step_by(lane.len() / 5 + 1) {
            let actual = Op::Sum.output(element).read(&out.bytes, places[lane[at]]);
            let expected =
                Op::Sum.expect(element, if backwards { &values[at + 1..] } else { &values[..=at] });
            assert!(
                expected.admits(actual) || actual.float() == 0.0 && expected.admits(Float(0.0)),
                "{actual:?}, against {expected:?}"
            );
        }
    }
    out.expect(&mut |i, place| place.copy_from_slice(&out.bytes[places[i]..][..place.len()]));
}
