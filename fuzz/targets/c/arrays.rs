//! `stridekit_copy` and `stridekit_reduce`.

use std::ptr;

use c_interface::copy::stridekit_copy;
use c_interface::reduce::stridekit_reduce;
use c_interface::view::{View, ViewMut};
use stridekit_fuzz::common::Buffer;
use stridekit_fuzz::common::geometry::Geometry;
use stridekit_fuzz::common::numbers::Type;
use stridekit_fuzz::common::oracle::Op;
use stridekit_fuzz::{Choices, Claim, Output, check_reduction, count, is_small, numbers};

use crate::{judge, pass};

/// A descriptor, and the lists that it points to.
struct Array {
    claim: Claim,
    raw: ViewMut,
    valid: bool,
}

impl Array {
    fn honest(claim: Claim, bytes: &mut [u8]) -> Self {
        let raw = ViewMut {
            data: bytes.as_mut_ptr().cast(),
            size: bytes.len(),
            rank: claim.shape.len(),
            shape: claim.shape.as_ptr(),
            strides: claim.strides.as_ptr(),
            offset: claim.offset,
        };
        Self { claim, raw, valid: true }
    }

    /// Describes `geometry`, perhaps wrongly. It never claims more bytes than there are, but for a
    /// number that no buffer can have.
    fn choose(
        choices: &mut Choices<'_>,
        geometry: &Geometry,
        bytes: &mut [u8],
        [size, align]: [usize; 2],
    ) -> Self {
        let mut claim = Claim { size, ..Claim::of(geometry, true) };
        claim.spoil(choices);
        let (rank, dense) = (claim.shape.len(), || Geometry::dense(size, &claim.shape).strides);
        let packed = count(&claim.shape, size).is_some() && claim.strides == dense();
        let Self { claim, mut raw, .. } = Self::honest(claim, bytes);
        let (mut lists, mut buffer) = (true, true);
        raw.shape = pass(choices, raw.shape, &mut lists);
        match choices.below(64) {
            ..32 if packed => raw.strides = ptr::null(),
            60 => raw.size = choices.below(raw.size),
            61 => (raw.size, buffer) = (choices.pick(&[usize::MAX, 1 << 63]), false),
            62 => (raw.data, buffer) = (ptr::null_mut(), false),
            63 => (raw.strides, lists) = (raw.strides.wrapping_byte_add(4), false),
            _ => {}
        }
        let valid = rank <= 8
            && (lists || rank == 0)
            && (buffer || claim.is_empty())
            && claim.fits(raw.size, align);
        Self { claim, raw, valid }
    }
}

/// The pointers that a call takes.
fn pointers(
    choices: &mut Choices<'_>,
    (dst, src): (&ViewMut, &View),
    valid: &mut bool,
) -> (*const ViewMut, *const View) {
    (pass(choices, dst, valid), pass(choices, src, valid))
}

pub fn copy(choices: &mut Choices<'_>) {
    let (size, shape) = (choices.pick(&[1, 2, 3, 4, 8, 5, 6, 12, 16, 35]), choices.shape(5000));
    let (from, mut out) =
        (choices.source(size, 1, &shape), Output::new(choices.layout(size, 1, &shape)));
    let (mut bytes, size) = (Buffer::random(from.end()), choices.mostly(size));
    let src = Array::choose(choices, &from, &mut bytes, [size, 1]);
    let dst = Array::choose(choices, &out.geometry, &mut out.bytes, [size, 1]);
    let mut valid = size != 0 && src.valid && dst.valid;
    valid = valid && dst.claim.is_disjoint() && dst.claim.shape == src.claim.shape;
    let shared = src.raw.into();
    let (to, from) = pointers(choices, (&dst.raw, &shared), &mut valid);
    // SAFETY: each pointer is null, misaligned or true, and so is each size that is possible.
    let status = unsafe { stridekit_copy(to, from, size) };
    judge(status, valid, format_args!("{:?} to {:?}", src.claim, dst.claim));
    if !valid || src.claim.is_empty() {
        return out.expect_untouched();
    }
    let offsets = src.claim.geometry().offsets();
    out.geometry = dst.claim.geometry();
    out.expect(&mut |i, place| place.copy_from_slice(&bytes[offsets[i]..][..size]));
}

/// A copy between two parts of one buffer that just meet, or just overlap.
pub fn copy_within(choices: &mut Choices<'_>) {
    let (size, shape) = (1 + choices.below(8), choices.shape(600));
    let mut sides = [(); 2].map(|()| choices.layout(size, 1, &shape));
    let (overlap, upper) = (choices.below(2), choices.below(2));
    sides[upper].lead = sides[1 - upper].end() - overlap;
    let mut bytes = Buffer::random(sides[upper].end());
    let mut expected = bytes.to_vec();
    let valid = shape.len() <= 8 && (overlap == 0 || shape.contains(&0));
    if valid {
        sides[0].zip(&sides[1], |to, from| expected.copy_within(from..from + size, to));
    }
    let [dst, src] = sides.each_ref().map(|side| Array::honest(Claim::of(side, true), &mut bytes));
    // SAFETY: both descriptors are true.
    let status = unsafe { stridekit_copy(&dst.raw, &src.raw.into(), size) };
    judge(status, valid, format_args!("{sides:?}"));
    assert!(*bytes == *expected, "{sides:?}");
}

pub fn reduce(choices: &mut Choices<'_>) {
    // Both lists are in the order of the header's constants, which start at 1.
    let (src_type, reduction) = (1 + choices.below(10), 1 + choices.below(8));
    let (element, mut op) = (Type::ALL[src_type - 1], Op::all()[reduction - 1]);
    let mut ddof = 0;
    if let Op::Var(given) = &mut op {
        ddof = choices.position(3);
        *given = ddof;
    }
    let output = op.output(element);
    let dst_type = match op {
        Op::ArgMin | Op::ArgMax => 11,
        _ => 1 + Type::ALL.iter().position(|&other| other == output).unwrap(),
    };

    let most = choices.pick(&[600, 600, 3000, 3000, 3000, 20_000]);
    let shape = choices.shape(most);
    let (axes, keeps) = (choices.axes(shape.len()), choices.one_in(2));
    let result = |shape: &[usize], keeps: bool| -> Vec<usize> {
        let len = |(axis, &len)| if axes.contains(&axis) { keeps.then_some(1) } else { Some(len) };
        shape.iter().enumerate().filter_map(len).collect()
    };
    let from = choices.source(element.size(), element.size(), &shape);
    let mut bytes = numbers(choices, element, from.end());
    let mut out = Output::new(choices.layout(output.size(), output.size(), &result(&shape, keeps)));
    let src = Array::choose(choices, &from, &mut bytes, [element.size(); 2]);
    let dst = Array::choose(choices, &out.geometry, &mut out.bytes, [output.size(); 2]);

    let lens = &src.claim.shape;
    let mut valid = src.valid
        && dst.valid
        && dst.claim.is_disjoint()
        && [true, false].iter().any(|&keeps| dst.claim.shape == result(lens, keeps))
        && !(Op::SELECTIONS.contains(&op) && axes.iter().any(|&axis| lens[axis] == 0));
    let mask = axes.iter().map(|axis| 1 << axis).sum::<u64>();
    let mut scalars = [dst_type as u64, src_type as u64, reduction as u64, mask, ddof as u64];
    if choices.one_in(16) {
        let (at, wrong) = choices.pick(&[
            (0, (dst_type as u64 + 1) % 13),
            (1, 0),
            (1, 11),
            (2, 9),
            (2, u32::MAX.into()),
            (3, mask | 1 << lens.len().min(63)),
            (3, u64::MAX),
            if reduction == 8 { (2, 0) } else { (4, 1) },
        ]);
        (scalars[at], valid) = (wrong, false);
    }
    let shared = src.raw.into();
    let (to, from) = pointers(choices, (&dst.raw, &shared), &mut valid);
    if valid && !is_small(lens) {
        return;
    }
    let ([dst_type, src_type, reduction, ..], [.., mask, ddof]) =
        (scalars.map(|x| x as u32), scalars);
    // SAFETY: as in `copy`.
    let status =
        unsafe { stridekit_reduce(to, dst_type, from, src_type, reduction, mask, ddof as usize) };
    judge(status, valid, format_args!("{scalars:?}, {:?} to {:?}", src.claim, dst.claim));
    if !valid {
        return out.expect_untouched();
    }
    out.geometry = dst.claim.geometry();
    check_reduction(op, element, (&src.claim.geometry(), &bytes), &axes, &out);
}
