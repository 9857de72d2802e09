//! Reductions and conversions. Each pair of a type and a reduction takes seconds to compile, so
//! these are a few that have every width, and every kind of accumulator.

use stridekit::bytemuck::{Pod, bytes_of};
use stridekit::reduce::{
    ArgMax, ArgMin, Max, Mean, Min, Prod, Reduction, RoundedMean, Running, Stats, Sum, Summary, Var,
};
use stridekit::{Element, Error};
use stridekit_fuzz::common::numbers::{Type, Value};
use stridekit_fuzz::common::oracle::Op;
use stridekit_fuzz::{Choices, Output, check_reduction, reduced_elements};

use crate::Subject;
use crate::select::{scan, top};

pub fn of_u8(choices: &mut Choices<'_>, subject: &Subject<'_, u8>) {
    match choices.below(7) {
        0 => reduce(choices, subject, Type::U8, Sum, Op::Sum),
        1 => reduce(choices, subject, Type::U8, Max, Op::Max),
        2 => reduce(choices, subject, Type::U8, ArgMin, Op::ArgMin),
        3 => reduce(choices, subject, Type::U8, Var { ddof: 1 }, Op::Var(1)),
        4 => top(choices, subject, Type::U8),
        5 => rounded_means(choices, subject),
        _ => cast::<_, f32>(choices, subject, [Type::U8, Type::F32]),
    }
}

pub fn of_i16(choices: &mut Choices<'_>, subject: &Subject<'_, i16>) {
    match choices.below(5) {
        0 => reduce(choices, subject, Type::I16, Mean, Op::Mean),
        1 => reduce(choices, subject, Type::I16, Prod, Op::Prod),
        2 => scan(choices, subject, Type::I16),
        3 => stats(choices, subject, Type::I16),
        _ => cast::<_, u8>(choices, subject, [Type::I16, Type::U8]),
    }
}

pub fn of_f32(choices: &mut Choices<'_>, subject: &Subject<'_, f32>) {
    match choices.below(8) {
        0 => reduce(choices, subject, Type::F32, Sum, Op::Sum),
        1 => reduce(choices, subject, Type::F32, Min, Op::Min),
        2 => reduce(choices, subject, Type::F32, ArgMax, Op::ArgMax),
        3 => reduce(choices, subject, Type::F32, Var { ddof: 1 }, Op::Var(1)),
        4 => top(choices, subject, Type::F32),
        5 => scan(choices, subject, Type::F32),
        6 => stats(choices, subject, Type::F32),
        _ => quantize(choices, subject),
    }
}

pub fn of_f64(choices: &mut Choices<'_>, subject: &Subject<'_, f64>) {
    match choices.below(3) {
        0 => reduce(choices, subject, Type::F64, Sum, Op::Sum),
        1 => reduce(choices, subject, Type::F64, ArgMin, Op::ArgMin),
        _ => cast::<_, i16>(choices, subject, [Type::F64, Type::I16]),
    }
}

fn reduce<T, R: Reduction<T, Output: Pod>>(
    choices: &mut Choices<'_>,
    Subject { view, geometry, bytes }: &Subject<'_, T>,
    element: Type,
    reduction: R,
    op: Op,
) {
    let (mut axes, keeps) = (choices.axes(view.rank()), choices.one_in(2));
    let lens = geometry.shape.iter().enumerate();
    let len = |(axis, &len)| if axes.contains(&axis) { keeps.then_some(1) } else { Some(len) };
    let shape: Vec<_> = lens.filter_map(len).collect();
    let mut out = Output::of::<R::Output>(choices, &shape);
    let undefined = Op::SELECTIONS.contains(&op) && axes.iter().any(|&at| geometry.shape[at] == 0);
    let bad_axis = choices.one_in(32);
    if bad_axis {
        axes.push(axes.first().copied().unwrap_or(view.rank()));
    }
    match view.reduce_into(&mut out.view(), reduction, &axes) {
        Ok(()) if !bad_axis && !undefined => {
            return check_reduction(op, element, (geometry, bytes), &axes, &out);
        }
        Err(Error::RepeatedAxis { .. } | Error::AxisOutOfRange { .. }) if bad_axis => {}
        Err(Error::EmptyAxis { .. }) if undefined => {}
        outcome => panic!("{op:?} of {geometry:?} along {axes:?}: {outcome:?}"),
    }
    out.expect_untouched();
}

/// Some axes, and the elements of each output along them, if there are any.
fn outputs<T>(
    choices: &mut Choices<'_>,
    subject: &Subject<'_, T>,
    element: Type,
) -> Option<(Vec<usize>, Vec<Vec<Value>>)> {
    let (Subject { geometry, bytes, .. }, axes) = (subject, choices.axes(subject.view.rank()));
    let values = reduced_elements(element, (geometry, bytes), &axes);
    let count = axes.iter().map(|&axis| geometry.shape[axis]).product();
    (count != 0).then(|| (axes, values.chunks(count).map(<[_]>::to_vec).collect()))
}

fn rounded_means(choices: &mut Choices<'_>, subject: &Subject<'_, u8>) {
    let Some((axes, outputs)) = outputs(choices, subject, Type::U8) else { return };
    let mut means = vec![0; outputs.len()];
    subject.view.reduce_into(&mut means, RoundedMean, &axes).unwrap();
    for (mean, all) in means.into_iter().zip(outputs) {
        let (sum, count) = (all.iter().map(|x| x.int()).sum::<i128>(), all.len() as i128);
        assert_eq!(i128::from(mean), (2 * sum + count) / (2 * count));
    }
}

/// `Stats`, and a `Running` that gets the same elements twice.
fn stats<T: Element<Real = f32>>(
    choices: &mut Choices<'_>,
    subject: &Subject<'_, T>,
    element: Type,
) {
    let Some((axes, outputs)) = outputs(choices, subject, element) else { return };
    let (mut once, mut twice) =
        (vec![Summary::default(); outputs.len()], vec![Running::new(); outputs.len()]);
    subject.view.reduce_into(&mut once, Stats, &axes).unwrap();
    (0..2).for_each(|_| Running::add_along(&mut twice, &subject.view, &axes).unwrap());
    for ((once, twice), all) in once.into_iter().zip(twice).zip(outputs) {
        for stats in [once, twice.finish().unwrap()] {
            let [min, max] =
                [stats.min, stats.max].map(|extreme| element.read(bytes_of(&extreme), 0));
            let [mean, variance] =
                [stats.mean, stats.variance].map(|real| Value::Float(real.into()));
            for (op, actual) in
                [(Op::Min, min), (Op::Max, max), (Op::Mean, mean), (Op::Var(0), variance)]
            {
                assert!(op.expect(element, &all).admits(actual), "{op:?} of {stats:?}");
            }
        }
    }
}

fn cast<T: Element, U: Element>(
    choices: &mut Choices<'_>,
    subject: &Subject<'_, T>,
    [from, to]: [Type; 2],
) {
    let mut out = Output::of::<U>(choices, &subject.geometry.shape);
    subject.view.cast_into::<U>(&mut out.view()).unwrap();
    let (elements, [least, greatest]) = (subject.elements(), to.limits().map(Value::float));
    out.expect(&mut |i, place| {
        let value = from.read(elements[i], 0).float().clamp(least, greatest);
        to.write(place, 0, Value::Float(value));
    });
}

fn quantize(choices: &mut Choices<'_>, subject: &Subject<'_, f32>) {
    let shape = &subject.geometry.shape;
    let (axis, mut out) = (choices.position(shape.len()), Output::of::<i8>(choices, shape));
    let len = shape.get(axis).copied().unwrap_or(1);
    let scales: Vec<_> = (0..len).map(|i| 2.0 / (1 + i % 200) as f32).collect();
    let zero_points: Vec<_> = (0..len).map(|i| (i * 37) as i8).collect();
    let outcome = subject.view.quantize_axis_into(&mut out.view(), axis, &scales, &zero_points);
    assert_eq!(outcome.is_ok(), axis < shape.len());
    if outcome.is_err() {
        return out.expect_untouched();
    }
    let (elements, inner) = (subject.elements(), shape[axis + 1..].iter().product::<usize>());
    out.expect(&mut |i, place| {
        let (x, at) = (Type::F32.read(elements[i], 0).float() as f32, i / inner % len);
        let steps = (x / scales[at]).round_ties_even() as i16;
        place[0] = steps.saturating_add(zero_points[at].into()).clamp(-128, 127) as u8;
    });
}
