//! Making views, and what they tell about themselves.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem::MaybeUninit;
use std::panic::catch_unwind;

use stridekit::reduce::{ArgMax, ArgMin, Max, Mean, Min, Prod, Sum, Var};
use stridekit::simd::Isa;
use stridekit::{Error, Layout, MAX_RANK, Slice, View, ViewMut, s};

const SIX: [i32; 6] = [1, 2, 3, 4, 5, 6];

#[test]
fn the_main_calls_need_no_type_annotations() -> Result<(), Error> {
    let (rows, cols, n, i, j) = (2, 3, 4, 1, 2);
    let (h, w, pitch) = (2, 2, 8);
    let (data, frame) = (Vec::from(SIX.map(|x| x as f32)), [7u8; 14]);

    let a: View<f32, 2> = View::new(&data, [rows, cols])?;
    let b = View::strided(&data, [2, 3], [-3, 1], 3)?;
    let c: View<[u8; 3], 2> = View::from_bytes(&frame, [h, w], [pitch, 3], 0)?;
    assert_eq!((b[[0, 0]], c[[1, 1]]), (4.0, [7; 3]));

    assert_eq!(a.shape(), [2, 3]);
    assert_eq!(a.layout().strides(), [12, 4]);
    assert_eq!(a.get([i, j]), Some(&6.0));
    assert!(a.iter().eq(&data));

    assert_eq!(a.permute([1, 0])?.shape(), [3, 2]);
    assert_eq!(a.flip(0)?.layout(), b.layout());
    assert_eq!(a.slice([Slice::new(Some(5), Some(1), -2), Slice::ALL])?.shape(), [0, 3]);
    assert_eq!(a.reshape([rows * cols])?.shape(), [6]);
    assert_eq!(a.broadcast([n, rows, cols])?.len(), 24);

    let (mut copy, mut buf, mut doubles, mut least) = ([0.0; 6], vec![0.0; 6], [0.0; 6], [0.0; 2]);
    let mut dst = ViewMut::new(&mut copy, [rows, cols])?;
    let mut wide = ViewMut::new(&mut doubles, [rows, cols])?;
    let mut mins = ViewMut::new(&mut least, [rows])?;
    let spare = &mut [MaybeUninit::uninit(); 6];
    a.copy_into(&mut dst)?;
    a.copy_into_slice(&mut buf)?;
    assert_eq!(a.copy_into_uninit(spare)?, data);
    a.map_into(&mut wide, |x| *x as f64)?;
    a.reduce_into(&mut mins, Min, &[1])?;
    assert!(buf == data && data == copy);
    assert_eq!((doubles, least), (SIX.map(f64::from), [1.0, 4.0]));

    assert_eq!((a.reduce(Min)?, a.reduce(Max)?), (1.0, 6.0));
    assert_eq!((a.reduce(ArgMin)?, a.reduce(ArgMax)?), (0, 5));
    assert_eq!((a.reduce(Sum)?, a.reduce(Prod)?), (21.0, 720.0));
    assert_eq!((a.reduce(Mean)?, a.reduce(Var { ddof: 1 })?), (3.5, 3.5));
    Ok(())
}

#[test]
fn a_reduction_drops_its_axes_keeps_them_or_fills_a_slice() -> Result<(), Error> {
    let data: Vec<f32> = (0..24u8).map(f32::from).collect();
    let view = View::new(&data, [2, 3, 4])?;
    let sums = [12.0, 15.0, 18.0, 21.0, 48.0, 51.0, 54.0, 57.0];

    let mut flat = vec![0.0; 8];
    view.reduce_into(&mut flat, Sum, &[1])?;
    assert_eq!(flat, sums);

    let mut out = [0.0; 8];
    let mut kept = ViewMut::new(&mut out, [4, 1, 2])?.permute([2, 1, 0])?;
    view.reduce_into(&mut kept, Sum, &[1])?;
    assert!(kept.iter().eq(&sums));

    let mut out = [-1.0; 10];
    view.reduce_into(&mut ViewMut::strided(&mut out, [2, 4], [5, -1], 3)?, Sum, &[1])?;
    assert_eq!(out, [21.0, 18.0, 15.0, 12.0, -1.0, 57.0, 54.0, 51.0, 48.0, -1.0]);

    let (mut middle, mut all) = ([0.0; 3], [0.0]);
    view.reduce_into(&mut ViewMut::new(&mut middle, [3])?, Sum, &[2, 0])?;
    view.reduce_into(&mut ViewMut::new(&mut all, [])?, Sum, &[1, 2, 0])?;
    assert_eq!((middle, all), ([60.0, 92.0, 124.0], [276.0]));
    Ok(())
}

#[test]
fn views_can_be_constants() {
    static TABLE: View<i32, 2> = match View::new(&SIX, [2, 3]) {
        Ok(view) => view,
        Err(_) => panic!("the shape fits"),
    };
    const ACCEPTED: [bool; 2] =
        [ViewMut::new(&mut [0; 6], [3, 2]).is_ok(), ViewMut::new(&mut [0; 6], [3, 3]).is_ok()];
    assert!(TABLE.iter().eq(&SIX));
    assert_eq!(ACCEPTED, [true, false]);
}

#[test]
fn views_are_equal_if_their_shapes_and_elements_are() -> Result<(), Error> {
    let (mut same, mut other) = ([1, 4, 2, 5, 3, 6], [1, 2, 3, 4, 5, 7]);
    let view = View::new(&SIX, [2, 3])?;
    let same = ViewMut::new(&mut same, [3, 2])?.permute([1, 0])?;
    let other = ViewMut::new(&mut other, [2, 3])?;
    assert_eq!(view, same.view());
    assert_eq!(view, same);
    assert_eq!(same, view);
    assert_ne!(view, other.view());
    assert_ne!(same, other);
    assert_ne!(view, view.reshape([3, 2])?);
    assert_ne!(view, view.reshape([2, 3, 1])?);
    Ok(())
}

#[test]
fn a_negative_stride_counts_from_the_first_element() {
    assert!(View::strided(&SIX, [2, 3], [-3, 1], 3).unwrap().iter().eq(&[4, 5, 6, 1, 2, 3]));
    assert!(matches!(View::strided(&SIX, [2, 3], [-3, 1], 2), Err(Error::OutOfBounds { .. })));
}

#[test]
fn the_stride_of_a_single_position_is_ignored() -> Result<(), Error> {
    let mut data = SIX.map(|x| x as f32);
    let dense = View::new(&data, [2, 1, 3])?.layout();
    for stride in [1, 0, -7, isize::MAX, isize::MIN] {
        assert_eq!(ViewMut::strided(&mut data, [2, 1, 3], [3, stride, 1], 0)?.layout(), dense);
        let view = View::strided(&data, [2, 1, 3], [3, stride, 1], 0)?;
        assert!(view.is_contiguous());
        let mut sums = [0.0; 2];
        view.flip(1)?.reduce_into(&mut sums, Sum, &[2])?;
        assert_eq!(sums, [6.0, 15.0]);
    }
    Ok(())
}

#[test]
fn layouts_are_equal_when_they_place_elements_alike() -> Result<(), Error> {
    let view = View::new(&SIX, [2, 3])?;
    let layout = |shape, strides| View::strided(&SIX, shape, strides, 0).map(|view| view.layout());
    let alike: [[Layout<2>; 2]; 5] = [
        [view.layout(), layout([2, 3], [3, 1])?],
        [view.permute([1, 0])?.layout(), layout([3, 2], [1, 3])?],
        [view.slice(s![1.., ..])?.layout(), layout([1, 3], [77, 1])?],
        [view.slice(s![.., 1..])?.layout(), view.slice(s![.., ..2])?.layout()],
        [view.slice(s![..0, ..])?.layout(), layout([0, 3], [-5, 9])?],
    ];
    assert!(alike.iter().all(|[a, b]| a == b));
    assert_eq!(alike.iter().flatten().collect::<HashSet<_>>().len(), alike.len());
    assert_ne!(view.layout(), view.flip(1)?.layout());
    let hash = |layout: &Layout<2>| BuildHasherDefault::<DefaultHasher>::new().hash_one(layout);
    assert_eq!(alike.iter().flatten().map(hash).collect::<HashSet<_>>().len(), alike.len());
    assert_ne!(view.layout(), View::new(&[0u8; 6], [2, 3])?.layout());

    let layout = view.layout();
    assert_eq!((layout.shape(), layout.strides()), ([2, 3], [12, 4]));
    assert_eq!((layout.rank(), layout.len(), layout.is_empty()), (2, 6, false));
    Ok(())
}

#[test]
fn only_row_major_views_are_slices() -> Result<(), Error> {
    let view = View::new(&SIX, [2, 3])?;
    assert_eq!(view.slice(s![1.., ..])?.as_slice(), Some(&SIX[3..]));
    assert_eq!(view.slice(s![.., ..0])?.as_slice(), Some(&[][..]));
    for other in [view.permute([1, 0])?, view.flip(0)?, view.slice(s![.., 1..])?] {
        assert!(!other.is_contiguous() && other.as_slice().is_none());
    }

    let mut data = SIX;
    let mut view = ViewMut::new(&mut data, [2, 3])?;
    assert_eq!(view.view_mut().flip(1)?.as_mut_slice(), None);
    assert_eq!(view.view_mut().flip(1)?.as_slice(), None);
    view.as_mut_slice().unwrap()[4] = 0;
    assert_eq!(view.as_slice(), Some(&[1, 2, 3, 4, 0, 6][..]));
    assert_eq!(data, [1, 2, 3, 4, 0, 6]);
    Ok(())
}

#[test]
fn single_elements_are_read_and_written_within_the_shape() -> Result<(), Error> {
    let mut data = SIX;
    let mut view = ViewMut::new(&mut data, [2, 3])?.flip(1)?;
    assert_eq!((view.shape(), view.rank(), view.len(), view.is_empty()), ([2, 3], 2, 6, false));
    *view.get_mut([0, 0]).unwrap() = 30;
    view[[1, 2]] = 40;
    assert_eq!((view.get([0, 0]), view[[1, 2]]), (Some(&30), 40));
    for outside in [[2, 0], [0, 3], [usize::MAX, 0], [1, usize::MAX]] {
        assert!(view.get(outside).is_none() && view.view().get(outside).is_none());
        assert!(view.get_mut(outside).is_none());
    }
    assert_eq!(view.as_mut_ptr().cast_const(), view.as_ptr());
    assert!(View::from(view).iter().eq(&[30, 2, 1, 6, 5, 40]));
    Ok(())
}

#[test]
#[cfg_attr(not(panic = "unwind"), ignore = "needs unwinding")]
fn indexing_out_of_range_panics_with_the_numbers() {
    let panics = [
        catch_unwind(|| View::new(&SIX, [2, 3]).unwrap()[[0, 3]]).err(),
        catch_unwind(|| ViewMut::new(&mut [0; 6], [2, 3]).unwrap()[[0, 3]]).err(),
        catch_unwind(|| ViewMut::new(&mut [0; 6], [2, 3]).unwrap()[[0, 3]] = 1).err(),
    ];
    for panic in panics {
        let message = panic.unwrap().downcast::<String>().unwrap();
        assert_eq!(*message, "index [0, 3] is out of range for shape [2, 3]");
    }
}

#[test]
fn iterators_know_their_length_and_stay_finished() -> Result<(), Error> {
    let view = View::new(&SIX, [2, 3])?.permute([1, 0])?;
    let mut iter = view.iter();
    assert_eq!((iter.len(), iter.nth(1), iter.len()), (6, Some(&4), 4));
    assert!(iter.clone().eq(&[2, 5, 3, 6]));
    assert_eq!((iter.nth(4), iter.next(), iter.size_hint()), (None, None, (0, Some(0))));
    assert!((&view).into_iter().eq(view));

    let mut data = [0; 6];
    let mut view = ViewMut::new(&mut data, [2, 3])?.permute([1, 0])?;
    let all: Vec<&mut i32> = view.iter_mut().collect();
    all.into_iter().zip(1..).for_each(|(place, i)| *place = i);
    (&mut view).into_iter().for_each(|x| *x *= 10);
    assert!((&view).into_iter().eq(&[10, 20, 30, 40, 50, 60]));
    view.into_iter().for_each(|x| *x += 1);
    assert_eq!(data, [11, 31, 51, 21, 41, 61]);
    Ok(())
}

#[test]
fn rank_zero_holds_one_element() -> Result<(), Error> {
    let view = View::strided(&[1f32, 2.0, 3.0], [], [], 2)?;
    assert_eq!((view.rank(), view.len(), view[[]]), (0, 1, 3.0));
    assert!(view.permute([])?.slice([])?.iter().eq(&[3.0]));
    assert_eq!(view.reshape([1, 1])?.reshape([])?.as_slice(), Some(&[3.0][..]));
    assert!(view.broadcast([2])?.iter().eq(&[3.0, 3.0]));
    assert_eq!((view.reduce(Sum)?, view.reduce(ArgMax)?), (3.0, 0));
    assert!(view.flip(0).is_err() && View::<u8, 0>::new(&[], []).is_err());
    assert!(View::strided(&SIX, [], [], 6).is_err());
    Ok(())
}

#[test]
fn the_highest_rank_works() -> Result<(), Error> {
    let mut shape = [1; MAX_RANK];
    (shape[0], shape[63]) = (2, 3);
    let data = SIX.map(|x| x as f32);
    let view = View::new(&data, shape)?.flip(63)?.index_axis(40, 0)?.insert_axis(1)?;
    assert!(view.iter().eq(&[3.0, 2.0, 1.0, 6.0, 5.0, 4.0]));
    let mut sums = [0.0; 2];
    view.reduce_into(&mut sums, Sum, &Vec::from_iter(1..64))?;
    assert_eq!((sums, view.reduce(ArgMax)?), ([6.0, 15.0], 3));
    Ok(())
}

#[test]
fn an_empty_view_ignores_its_strides_and_offset() -> Result<(), Error> {
    let mut data = SIX;
    let view = ViewMut::strided(&mut data, [3, 0, 2], [isize::MIN, isize::MAX, 0], usize::MAX)?;
    assert_eq!((view.shape(), view.len(), view.is_empty()), ([3, 0, 2], 0, true));
    assert!(view.is_contiguous() && view.get([0; 3]).is_none() && view.iter().next().is_none());
    Ok(())
}

#[test]
fn zero_sized_elements_are_counted_and_bounded_like_others() -> Result<(), Error> {
    let mut units = [(); 6];
    let view = View::new(&units, [2, 3])?.permute([1, 0])?.flip(0)?;
    assert_eq!((view.iter().count(), view.get([2, 1]), view.get([3, 0])), (6, Some(&()), None));
    assert_eq!(view.reshape([6])?.slice(s![..;2])?.len(), 3);
    assert!(View::strided(&units, [2, 3], [4, 1], 0).is_err());
    assert!(ViewMut::strided(&mut units, [2, 3], [0, 1], 0).is_err());

    let most = isize::MAX as usize;
    assert_eq!(View::new(&[()], [])?.broadcast([most])?.len(), most);
    assert!(View::new(&[()], [])?.broadcast([most, 2]).is_err());
    Ok(())
}

#[test]
fn unaligned_numbers_are_read_as_byte_arrays() -> Result<(), Error> {
    let mut words = [0u32; 3];
    let bytes = &mut stridekit::bytemuck::bytes_of_mut(&mut words)[1..9];
    bytes.copy_from_slice(&[1, 0, 0, 0, 2, 0, 0, 0]);
    assert!(View::<u32, 1>::from_bytes(bytes, [2], [4], 0).is_err());
    assert_eq!(View::<u32, 1>::from_bytes(bytes, [0], [4], 0)?.as_slice(), Some(&[][..]));

    let mut out = [0; 2];
    View::from_bytes(bytes, [2], [4], 0)?.map_into(&mut out, |&x| u32::from_le_bytes(x))?;
    assert_eq!(out, [1, 2]);
    Ok(())
}

#[test]
fn raw_parts_take_byte_strides_and_are_checked() -> Result<(), Error> {
    let mut data = SIX;
    let first = data.as_mut_ptr();
    // SAFETY: each view that is accepted lies within `data`, and is the only one in use.
    unsafe {
        ViewMut::from_raw_parts(first.add(4), [2, 2], [-12, 4])?[[1, 1]] = 0;
        assert!(View::from_raw_parts(first.add(5), [3], [-4])?.iter().eq(&[6, 5, 4]));
        assert!(View::<i32, 1>::from_raw_parts(std::ptr::null(), [0], [4])?.is_empty());

        let null = View::<i32, 1>::from_raw_parts(std::ptr::null(), [1], [4]);
        assert!(matches!(null, Err(Error::NullPointer { .. })));
        let address = View::from_raw_parts(first.byte_add(1), [1], [4]);
        assert!(matches!(address, Err(Error::MisalignedAddress { excess: 1, .. })));
        let stride = View::from_raw_parts(first, [2], [6]);
        assert!(matches!(stride, Err(Error::MisalignedStride { stride: 6, .. })));
        let extent = View::from_raw_parts(first, [2], [isize::MIN]);
        assert!(matches!(extent, Err(Error::Overflow { .. })));
        assert!(matches!(ViewMut::from_raw_parts(first, [2], [0]), Err(Error::Overlap { .. })));
    }
    assert_eq!(data, [1, 2, 0, 4, 5, 6]);
    Ok(())
}

#[test]
fn lifetimes_shorten_as_those_of_references_do() -> Result<(), Error> {
    fn shared<'a>(view: View<'static, &'static str, 1>) -> View<'a, &'a str, 1> {
        view
    }
    fn unique<'a, 'b: 'a>(view: ViewMut<'b, u8, 1>) -> ViewMut<'a, u8, 1> {
        view
    }
    // The element outlives both views.
    let element = shared(View::new(&["a", "b"], [2])?).flip(0)?.get([0]);
    assert_eq!(element, Some(&"b"));
    assert_eq!(unique(ViewMut::new(&mut [7], [1])?)[[0]], 7);
    Ok(())
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn interleaved_halves_are_written_from_two_threads() -> Result<(), Error> {
    let mut data = [0u8; 2000];
    let (mut even, mut odd) = ViewMut::new(&mut data, [1000, 2])?.split_at(1, 1)?;
    std::thread::scope(|scope| {
        scope.spawn(move || even.fill(1));
        scope.spawn(move || odd.fill(2));
    });
    assert_eq!(data[..], [1, 2].repeat(1000));
    Ok(())
}

#[test]
fn the_best_instruction_set_is_the_default_and_a_missing_one_is_refused() {
    assert_eq!(Isa::available().next(), Some(Isa::Scalar));
    for isa in [Isa::Sse2, Isa::Avx2, Isa::Avx512, Isa::Neon, Isa::Simd128] {
        assert!(Isa::available().any(|other| other == isa) || !isa.force());
    }
    assert_eq!(Isa::available().next_back(), Some(Isa::active()));
}
