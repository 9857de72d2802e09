//! Reductions and conversions. Each pair of a type and a reduction takes seconds to compile, so
//! these are a few that have every width, and every kind of accumulator.

use stridekit::bytemuck::Pod;
use stridekit::reduce::{ArgMax, ArgMin, Max, Mean, Min, Prod, Reduction, Sum, Var};
use stridekit::{Element, Error};
use stridekit_fuzz::common::numbers::{Type, Value};
use stridekit_fuzz::common::oracle::Op;
use stridekit_fuzz::{Choices, Output, check_reduction};

use crate::Subject;

pub fn of_u8(choices: &mut Choices<'_>, subject: &Subject<'_, u8>) {
    match choices.below(4) {
        0 => reduce(choices, subject, Type::U8, Sum, Op::Sum),
        1 => reduce(choices, subject, Type::U8, Max, Op::Max),
        2 => reduce(choices, subject, Type::U8, ArgMin, Op::ArgMin),
        _ => cast::<_, f32>(choices, subject, [Type::U8, Type::F32]),
    }
}

pub fn of_i16(choices: &mut Choices<'_>, subject: &Subject<'_, i16>) {
    match choices.below(3) {
        0 => reduce(choices, subject, Type::I16, Mean, Op::Mean),
        1 => reduce(choices, subject, Type::I16, Prod, Op::Prod),
        _ => cast::<_, u8>(choices, subject, [Type::I16, Type::U8]),
    }
}

pub fn of_f32(choices: &mut Choices<'_>, subject: &Subject<'_, f32>) {
    match choices.below(5) {
        0 => reduce(choices, subject, Type::F32, Sum, Op::Sum),
        1 => reduce(choices, subject, Type::F32, Min, Op::Min),
        2 => reduce(choices, subject, Type::F32, ArgMax, Op::ArgMax),
        3 => reduce(choices, subject, Type::F32, Var { ddof: 1 }, Op::Var(1)),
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
