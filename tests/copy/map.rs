//! Closures see each element once, results land in their places, and nothing is dropped twice.

use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::common::geometry::Geometry;
use crate::common::scale::sample;
use crate::common::strategy::{config, recipe, shape};
use crate::common::{Buffer, GUARD, TRAILER, assert_same_bytes, on_each_isa};
use proptest::prelude::*;
use stridekit::bytemuck::{Pod, bytes_of, pod_read_unaligned};
use stridekit::{Error, View, ViewMut, s};

fn read<T: Pod>(bytes: &[u8], at: usize) -> T {
    pod_read_unaligned(&bytes[at..][..size_of::<T>()])
}

/// Requires `run` to leave `value(i)` in element `i` of `dst`, and to return one call for each.
fn check<U: Pod>(dst: &Geometry, value: impl Fn(usize) -> U, run: impl Fn(&mut [u8]) -> usize) {
    let mut expected = Buffer::filled(dst.end() + TRAILER, GUARD);
    for (i, at) in dst.offsets().into_iter().enumerate() {
        expected[at..][..dst.size].copy_from_slice(bytes_of(&value(i)));
    }
    on_each_isa(|isa| {
        let mut actual = Buffer::filled(expected.len(), GUARD);
        assert_eq!(run(&mut actual), dst.count());
        assert_same_bytes(&actual, &expected, format_args!("{isa}: {dst:?}"));
    });
}

fn check_map<T: Pod, U: Pod>(src: &Geometry, dst: &Geometry, f: impl Fn(T) -> U) {
    let (bytes, offsets) = (Buffer::random(src.end()), src.offsets());
    let run = |out: &mut [u8]| {
        let mut calls = 0;
        let counted = |&x: &T| {
            calls += 1;
            f(x)
        };
        src.view(&bytes).map_into(&mut dst.view_mut(out), counted).unwrap();
        calls
    };
    check(dst, |i| f(read(&bytes, offsets[i])), run);
}

/// Subtracts `u16`s from `u8`s, giving `i32`s.
fn check_zip(a: &Geometry, b: &Geometry, dst: &Geometry) {
    let f = |x: u8, y: u16| i32::from(x) - i32::from(y);
    let (left, right) = (Buffer::random(a.end()), Buffer::random(b.end()));
    let (in_a, in_b) = (a.offsets(), b.offsets());
    let run = |out: &mut [u8]| {
        let mut calls = 0;
        let counted = |&x: &u8, &y: &u16| {
            calls += 1;
            f(x, y)
        };
        a.view(&left).zip_into(&b.view(&right), &mut dst.view_mut(out), counted).unwrap();
        calls
    };
    check(dst, |i| f(left[in_a[i]], read(&right, in_b[i])), run);
}

fn normalise(x: u8) -> f32 {
    (f32::from(x) / 255.0 - 0.485) / 0.229
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn any_layout_maps_to_any_other(shape in shape(10_000), from in recipe(), to in recipe()) {
        check_map(&from.source(1, 1, &shape), &to.destination(4, 4, &shape), normalise);
        let swap = |[r, g, b]: [u8; 3]| [b, g, r];
        check_map(&from.source(3, 1, &shape), &to.destination(3, 1, &shape), swap);
    }

    #[test]
    fn any_two_layouts_zip(shape in shape(10_000), a in recipe(), b in recipe(), to in recipe()) {
        check_zip(&a.source(1, 1, &shape), &b.source(2, 2, &shape), &to.destination(4, 4, &shape));
    }

    #[test]
    fn any_layout_is_changed_in_place_once(shape in shape(10_000), recipe in recipe()) {
        let dst = recipe.destination(2, 2, &shape);
        check(&dst, |_| 1001u16, |bytes| {
            let (mut view, mut calls) = (dst.view_mut::<u16>(bytes), 0);
            view.fill(1000);
            view.map_in_place(|x| (*x, calls) = (*x + 1, calls + 1));
            calls
        });
    }
}

#[test]
fn rows_of_every_length_and_step_map_and_zip() {
    for len in sample(0..=70, 1) {
        let rows = |size, step| Geometry::strided(size, &[2, len], &[5 * len as isize + 1, step]);
        for step in sample([-2, -1, 0, 1, 2, 3, 4], 4) {
            for dst in [rows(4, 1), rows(4, -1), rows(4, 2)] {
                check_map(&rows(1, step), &dst, normalise);
                check_zip(&rows(1, step), &rows(2, 0), &dst);
                check_zip(&rows(1, step), &rows(2, 1), &dst);
            }
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn a_rotated_image_maps_to_planes_across_many_blocks() {
    let src = Geometry::padded(1, &[301, 517, 3], 5).flipped(0).permuted(&[2, 1, 0]);
    let dst = Geometry::dense(4, &src.shape);
    check_map(&src, &dst, normalise);
    check_zip(&src, &Geometry::strided(2, &src.shape, &[1, 0, 0]), &dst);
}

#[test]
fn operands_broadcast_to_each_other_or_to_the_destination() -> Result<(), Error> {
    let (column, row) = (View::new(&[10, 20], [2, 1])?, View::new(&[1, 2, 3], [3])?);
    let mut out = [0; 6];
    column.zip_into(&row, &mut out, |a, b| a + b)?;
    assert_eq!(out, [11, 12, 13, 21, 22, 23]);
    row.zip_into(&column, &mut out, |a, b| a - b)?;
    assert_eq!(out, [-9, -8, -7, -19, -18, -17]);
    row.zip_into(&View::new(&[2], [])?, &mut ViewMut::new(&mut out, [2, 1, 3])?, |a, b| a * b)?;
    assert_eq!(out, [2, 4, 6, 2, 4, 6]);
    Ok(())
}

#[test]
fn an_empty_axis_broadcasts_against_one_position_only() -> Result<(), Error> {
    let (none, one) = (View::<u8, 2>::new(&[], [0, 3])?, View::new(&[1u8, 2, 3], [1, 3])?);
    let add = |a: &u8, b: &u8| a + b;
    assert_eq!(none.zip_into(&one, &mut [0; 0], add), Ok(()));
    assert_eq!(one.zip_into(&none, &mut [0; 0], add), Ok(()));
    assert!(one.zip_into(&none, &mut [0; 3], add).is_err());
    assert!(none.zip_into(&one.broadcast([2, 3])?, &mut [0; 0], add).is_err());
    Ok(())
}

#[test]
fn strings_are_cloned_joined_and_filled() -> Result<(), Error> {
    let words = ["a", "b", "c", "d", "e", "f"].map(String::from);
    let view = View::new(&words, [2, 3])?.permute([1, 0])?;
    let mut out = vec![String::from("old"); 6];
    view.map_into(&mut out, String::clone)?;
    assert_eq!(out, ["a", "d", "b", "e", "c", "f"]);
    view.zip_into(&View::new(&[1, 2], [2])?, &mut out, |word, &times| word.repeat(times))?;
    assert_eq!(out, ["a", "dd", "b", "ee", "c", "ff"]);

    let mut dst = ViewMut::new(&mut out, [3, 2])?;
    dst.view_mut().slice(s![..;2, ..1])?.fill("x".into());
    dst.map_in_place(|word| word.push('!'));
    assert_eq!(out, ["x!", "dd!", "b!", "ee!", "x!", "ff!"]);

    // The changelog's way to keep borrows.
    let mut borrowed = [""; 6];
    borrowed.iter_mut().zip(&view).for_each(|(place, word)| *place = word);
    assert_eq!(borrowed, ["a", "d", "b", "e", "c", "f"]);
    Ok(())
}

#[test]
fn the_closure_sees_the_elements_themselves() -> Result<(), Error> {
    let cells = vec![Cell::new(0u8); 50 * 60];
    let view = View::new(&cells, [50, 60])?.permute([1, 0])?.broadcast([2, 60, 50])?;
    view.map_into(&mut [(); 6000], |cell| cell.set(cell.get() + 1))?;
    assert!(cells.iter().all(|cell| cell.get() == 2));
    Ok(())
}

#[test]
fn zero_sized_elements_are_each_visited() -> Result<(), Error> {
    let (mut units, mut out, mut calls) = ([(); 12], [0; 12], 0);
    View::new(&units, [3, 4])?.permute([1, 0])?.map_into(&mut out, |()| 7)?;
    ViewMut::new(&mut units, [3, 4])?.map_in_place(|()| calls += 1);
    assert_eq!((out, calls), ([7; 12], 12));
    Ok(())
}

#[test]
fn over_aligned_elements_are_seen_at_aligned_addresses() -> Result<(), Error> {
    #[derive(Clone, Copy)]
    #[repr(align(256))]
    struct Aligned<T>(T);

    fn aligned<T>(element: &T) -> bool {
        std::hint::black_box(std::ptr::from_ref(element)).is_aligned()
    }

    let wide: Vec<_> = (0..99).map(Aligned).collect();
    let wide = View::new(&wide, [9, 11])?.flip(0)?.permute([1, 0])?;
    let empty = View::new(&[Aligned(()); 99], [11, 9])?.flip(1)?;
    let mut out = vec![Aligned(None); 99];
    wide.zip_into(&empty, &mut out, |a, b| Aligned((aligned(a) && aligned(b)).then_some(a.0)))?;
    assert!(out.iter().map(|x| x.0).eq((0..99).map(|i| Some((8 - i % 9) * 11 + i / 9))));
    Ok(())
}

/// The kernel moves a small closure into registers for each block, and leaves a large one in place.
#[test]
#[cfg_attr(miri, ignore = "too large")]
fn what_a_closure_owns_carries_over_from_block_to_block() {
    fn numbered<const WORDS: usize>() -> Vec<usize> {
        let (data, mut out, mut calls) = (vec![0u8; 130 * 70], vec![0; 130 * 70], [0; WORDS]);
        let number = move |_: &u8| {
            let turn = calls[0] % WORDS;
            calls.iter_mut().for_each(|calls| *calls += 1);
            calls[turn]
        };
        let view = View::new(&data, [130, 70]).unwrap().permute([1, 0]).unwrap();
        view.map_into(&mut out, number).unwrap();
        out.sort_unstable();
        out
    }
    on_each_isa(|isa| {
        assert!(numbered::<1>().into_iter().eq(1..=130 * 70), "{isa}");
        assert!(numbered::<40>().into_iter().eq(1..=130 * 70), "{isa}");
    });
}

/// Counts the drops of each [`Token`], and panics in place of making one too many.
struct Ledger {
    drops: RefCell<Vec<u8>>,
    limit: usize,
    /// The token whose drop panics.
    fuse: Option<usize>,
}

struct Token<'a>(&'a Ledger, usize);

impl Ledger {
    fn new(limit: usize) -> Self {
        Self { drops: RefCell::default(), limit, fuse: None }
    }

    fn token(&self) -> Token<'_> {
        let id = self.drops.borrow().len();
        if id == self.limit {
            // Unlike `panic!`, this prints nothing.
            resume_unwind(Box::new(()));
        }
        self.drops.borrow_mut().push(0);
        Token(self, id)
    }
}

impl Clone for Token<'_> {
    fn clone(&self) -> Self {
        self.0.token()
    }
}

impl Drop for Token<'_> {
    fn drop(&mut self) {
        self.0.drops.borrow_mut()[self.1] += 1;
        if self.0.fuse == Some(self.1) {
            resume_unwind(Box::new(()));
        }
    }
}

const SHAPE: [usize; 2] = [5, 19];
const COUNT: usize = 5 * 19;

/// Each way to replace every element of a view with a new token.
const OVERWRITES: [for<'a> fn(&'a Ledger, ViewMut<Token<'a>, 2>); 4] = [
    |ledger, mut dst| source().map_into(&mut dst, |_| ledger.token()).unwrap(),
    |ledger, mut dst| source().zip_into(&source(), &mut dst, |_, _| ledger.token()).unwrap(),
    |ledger, mut dst| dst.map_in_place(|old| *old = ledger.token()),
    |ledger, mut dst| dst.fill(ledger.token()),
];

fn source() -> View<'static, u8, 2> {
    View::strided(&[0; COUNT], SHAPE, [1, 5], 0).unwrap()
}

#[test]
fn overwritten_values_are_dropped_once() {
    for overwrite in OVERWRITES {
        let ledger = Ledger::new(usize::MAX);
        let mut tokens: Vec<_> = (0..COUNT).map(|_| ledger.token()).collect();
        overwrite(&ledger, ViewMut::new(&mut tokens, SHAPE).unwrap());
        assert_eq!(ledger.drops.borrow()[..COUNT], [1; COUNT]);
        drop(tokens);
        assert!(ledger.drops.borrow().iter().all(|&drops| drops == 1));
    }
}

#[test]
fn results_in_uninitialised_memory_belong_to_the_caller() {
    let ledger = Ledger::new(usize::MAX);
    let mut tokens = Vec::with_capacity(COUNT);
    source()
        .map_into_uninit(&mut tokens.spare_capacity_mut()[..COUNT], |_| ledger.token())
        .unwrap();
    assert_eq!(*ledger.drops.borrow(), [0; COUNT]);
    // SAFETY: the call has initialised this many.
    unsafe { tokens.set_len(COUNT) };
    drop(tokens);
    assert_eq!(*ledger.drops.borrow(), [1; COUNT]);
}

#[test]
#[cfg_attr(not(panic = "unwind"), ignore = "needs unwinding")]
fn a_panicking_closure_or_drop_leaves_every_element_alive() {
    let fused = |id| Ledger { fuse: Some(id), ..Ledger::new(usize::MAX) };
    on_each_isa(|isa| {
        for overwrite in OVERWRITES {
            for ledger in sample(0..COUNT, 1).flat_map(|k| [Ledger::new(COUNT + k), fused(k)]) {
                let mut tokens: Vec<_> = (0..COUNT).map(|_| ledger.token()).collect();
                let dst = ViewMut::new(&mut tokens, SHAPE).unwrap();
                assert!(catch_unwind(AssertUnwindSafe(|| overwrite(&ledger, dst))).is_err());
                assert!(tokens.iter().all(|token| ledger.drops.borrow()[token.1] == 0), "{isa}");
                drop(tokens);
                assert!(ledger.drops.borrow().iter().all(|&drops| drops == 1), "{isa}");
            }
        }
    });
}

#[test]
#[cfg_attr(not(panic = "unwind"), ignore = "needs unwinding")]
fn a_panic_while_filling_uninitialised_memory_only_leaks() {
    for made in sample(0..COUNT, 3) {
        let (ledger, mut spare) = (Ledger::new(made), [const { MaybeUninit::uninit() }; COUNT]);
        let fill = || source().map_into_uninit(&mut spare, |_| ledger.token()).is_ok();
        assert!(catch_unwind(AssertUnwindSafe(fill)).is_err());
        assert_eq!(*ledger.drops.borrow(), vec![0; made]);
    }
}
