//! Owned tensors, and the operations that allocate.

use std::cell::Cell;
use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::common::heap::without_allocating;
use stridekit::reduce::Max;
use stridekit::{DynView, Error, Tensor, View};

/// The message of a call that must be refused before it allocates.
#[track_caller]
fn refusal<T: Debug>(call: impl FnOnce() -> Result<T, Error>) -> String {
    without_allocating(call).unwrap_err().to_string()
}

#[test]
fn a_vec_goes_in_and_out_without_a_copy() -> Result<(), Error> {
    let mut vec = Vec::with_capacity(10);
    vec.extend(["a", "b", "c", "d"].map(String::from));
    let before = (vec.as_ptr(), vec.capacity());
    let vec = without_allocating(|| {
        let refused = Tensor::from_vec(vec, &[3]).unwrap_err();
        assert!(matches!(refused.error(), Error::LengthMismatch { expected: 3, actual: 4, .. }));
        let tensor = Tensor::from_vec(refused.into_inner(), &[4])?;
        let tensor = tensor.reshape(&[5]).unwrap_err().into_inner().reshape(&[2, 1, 2])?;
        assert_eq!(tensor[[1, 0, 0]], "c");
        Ok::<_, Error>(tensor.into_vec())
    })?;
    assert_eq!((vec.as_ptr(), vec.capacity()), before);
    assert_eq!(vec, ["a", "b", "c", "d"]);
    Ok(())
}

#[test]
fn a_tensor_has_the_layout_of_its_view_and_hashes_its_shape() -> Result<(), Error> {
    let (wide, tall) = (Tensor::full(&[2, 3], 7u16)?, Tensor::full(&[3, 2], 7u16)?);
    assert_eq!((wide.layout().strides(), wide.layout()), (&[6, 2][..], wide.view().layout()));
    let hash = |tensor: &Tensor<u16>| BuildHasherDefault::<DefaultHasher>::new().hash_one(tensor);
    assert_eq!(hash(&wide), hash(&wide.clone()));
    assert_ne!(hash(&wide), hash(&tall));
    assert_ne!(hash(&wide), hash(&Tensor::zeros(&[2, 3])?));
    Ok(())
}

#[test]
fn own_buffers_are_aligned_and_become_vecs() -> Result<(), Error> {
    #[derive(Clone, Debug, PartialEq)]
    #[repr(align(256))]
    struct Wide(usize);

    fn check<T: Clone + Debug + PartialEq + 'static>(make: fn(usize) -> T) -> Result<(), Error> {
        // Holding them all makes the allocator give out addresses of every alignment.
        let tensors = (1..40).map(|len| Tensor::from_fn(&[len], |at| make(at[0])));
        for tensor in tensors.collect::<Result<Vec<_>, _>>()? {
            let expected: Vec<_> = (0..tensor.len()).map(make).collect();
            for tensor in [tensor.clone(), tensor.view().to_tensor()?, tensor] {
                assert_eq!(tensor.as_slice().as_ptr().addr() % align_of::<T>().max(64), 0);
                let mut vec = without_allocating(|| tensor.into_vec());
                vec.shrink_to_fit();
                assert_eq!(vec, expected);
            }
        }
        Ok(())
    }
    check(|at| at as u8)?;
    check(|at| [at as u8; 3])?;
    check(|at| [at as u8; 100])?;
    check(|at| at.to_string())?;
    check(Wide)
}

#[test]
fn constructors_fill_every_element() -> Result<(), Error> {
    drop(Tensor::full(&[5, 7], u32::MAX)?);
    assert_eq!(Tensor::<u32>::zeros(&[5, 7])?.as_slice(), [0; 35]);
    assert_eq!(Tensor::full(&[2], String::from("x"))?.as_slice(), ["x", "x"]);
    let indices = Tensor::from_fn(&[2, 1, 2], <[usize]>::to_vec)?;
    assert_eq!(indices.as_slice(), [[0, 0, 0], [0, 0, 1], [1, 0, 0], [1, 0, 1]]);
    assert_eq!(Tensor::from_fn(&[], <[usize]>::len)?.as_slice(), [0]);
    Ok(())
}

#[test]
fn empty_tensors_and_elements_need_no_memory() -> Result<(), Error> {
    without_allocating(|| {
        let empty = Tensor::<u8>::from_fn(&[3, 0], |_| unreachable!())?;
        assert_eq!((empty.is_empty(), empty.get(&[0, 0])), (true, None));
        assert_eq!(empty.view().to_tensor()?, empty);

        let mut calls = 0;
        let units = Tensor::from_fn(&[2, 3], |_| calls += 1)?;
        assert_eq!((calls, units.get(&[1, 2]), units.get(&[2, 0])), (6, Some(&()), None));
        assert_eq!(Tensor::stack(&[units.view(), units.view()], 1)?.into_vec().len(), 12);
        Ok(())
    })
}

#[test]
fn plain_types_are_transposed_like_any_other() -> Result<(), Error> {
    fn check<T: Clone + Debug + PartialEq + 'static>(make: fn(usize) -> T) -> Result<(), Error> {
        let tensor = Tensor::from_fn(&[37, 50], |at| make(at[0] * 50 + at[1]))?;
        let expected = Tensor::from_fn(&[50, 37], |at| make(at[1] * 50 + at[0]))?;
        assert_eq!(tensor.view().permute(&[1, 0])?.to_tensor()?, expected);
        Ok(())
    }
    check(|at| at as f32)?;
    check(|at| at % 3 == 0)?;
    check(|at| [at as u8, 1, (at >> 8) as u8])?;
    check(|at| (at as u8, at as u16))
}

#[test]
fn a_type_shaped_like_a_number_is_still_cloned() -> Result<(), Error> {
    struct Generation(u32);
    impl Clone for Generation {
        fn clone(&self) -> Self {
            Self(self.0 + 1)
        }
    }
    assert_eq!(View::new(&[Generation(0)], [1])?.to_tensor()?[[0]].0, 1);
    Ok(())
}

/// Counts its drops, and panics when it is cloned with no fuel left.
struct Tracked(u8);

// Not on the heap, where the elements that a panic leaks would make a sanitizer report them.
thread_local! {
    static FUEL: Cell<usize> = const { Cell::new(0) };
    static ALIVE: Cell<isize> = const { Cell::new(0) };
}

impl Clone for Tracked {
    fn clone(&self) -> Self {
        let Some(fuel) = FUEL.get().checked_sub(1) else { std::panic::resume_unwind(Box::new(())) };
        FUEL.set(fuel);
        ALIVE.set(ALIVE.get() + 1);
        Self(self.0)
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
    }
}

#[test]
fn elements_drop_once_and_never_twice_after_a_panic() -> Result<(), Error> {
    type Make = fn(&Tensor<Tracked>) -> Result<Tensor<Tracked>, Error>;
    let makers: [Make; 8] = [
        |x| Tensor::full(&[6], x[[0, 0]].clone()),
        |x| Tensor::from_fn(&[2, 3], |at| x[at].clone()),
        |x| x.try_clone(),
        |x| x.view().flip(0)?.to_tensor(),
        |x| x.view().map(Tracked::clone),
        |x| x.view().zip(&x.view(), |a, _| a.clone()),
        |x| Tensor::concat(&[x.view(), x.view()], 1),
        |x| Tensor::stack(&[x.view(), x.view()], 2),
    ];
    for make in makers {
        FUEL.set(100);
        ALIVE.set(1);
        let source = Tensor::full(&[2, 3], Tracked(0))?;
        drop(make(&source)?);
        drop(make(&source)?.into_vec());
        assert_eq!(ALIVE.get(), 6);

        FUEL.set(4);
        assert!(catch_unwind(AssertUnwindSafe(|| make(&source).is_ok())).is_err());
        drop(source);
        assert!((0..=4).contains(&ALIVE.get()));
    }
    Ok(())
}

#[test]
fn views_join_along_any_axis() -> Result<(), Error> {
    fn check<T: Clone + Debug + PartialEq + 'static>(make: fn(usize) -> T) -> Result<(), Error> {
        let a = Tensor::from_fn(&[2, 2], |at| make(at[0] * 2 + at[1]))?;
        let (a, b) = (a.view(), a.view().permute(&[1, 0])?);
        let expect = |shape, values: [usize; 8]| Tensor::from_vec(values.map(make).into(), shape);
        let (pair, nothing) = ([a.clone(), b.clone()], a.split_at(1, 0)?.0);
        assert_eq!(Tensor::concat(&pair, 0)?, expect(&[4, 2], [0, 1, 2, 3, 0, 2, 1, 3])?);
        assert_eq!(
            Tensor::concat(&[a, nothing, b], 1)?,
            expect(&[2, 4], [0, 1, 0, 2, 2, 3, 1, 3])?
        );
        assert_eq!(Tensor::stack(&pair, 0)?, expect(&[2, 2, 2], [0, 1, 2, 3, 0, 2, 1, 3])?);
        assert_eq!(Tensor::stack(&pair, 2)?, expect(&[2, 2, 2], [0, 0, 1, 2, 2, 1, 3, 3])?);
        Ok(())
    }
    check(|at| at as u8)?;
    check(|at| at.to_string())
}

#[test]
fn from_fn_gets_each_index_in_order_at_every_rank() -> Result<(), Error> {
    for shape in (0..=6).map(|rank| &[2, 3, 1, 2, 4, 2][..rank]) {
        let mut calls = 0..;
        let position = |at: &[usize]| at.iter().zip(shape).fold(0, |all, (at, len)| all * len + at);
        let tensor = Tensor::from_fn(shape, |at| (at.len(), position(at), calls.next().unwrap()))?;
        assert!(tensor.as_slice().iter().copied().eq((0..shape.iter().product()).map(|i| (
            shape.len(),
            i,
            i
        ))));
    }
    Ok(())
}

#[test]
fn long_planes_stack_into_pixels_and_three_views_zip() -> Result<(), Error> {
    let planes = Tensor::from_fn(&[2, 600], |at| (at[0] * 1000 + at[1]) as u16)?;
    let pixels = Tensor::stack(&Vec::from_iter(planes.view().axis_iter(0)?), 1)?;
    assert_eq!(pixels.view(), planes.view().transpose());

    let (column, row) = (View::new(&[10, 20], [2, 1])?, View::new(&[1, 2, 3], [3])?);
    let table = View::new(&[100], [])?.zip3(&column, &row, |a, b, c| a + b + c)?;
    assert_eq!(
        (table.shape(), table.as_slice()),
        (&[2, 3][..], &[111, 112, 113, 121, 122, 123][..])
    );
    Ok(())
}

#[test]
fn reductions_drop_or_keep_their_axes() -> Result<(), Error> {
    let tensor = Tensor::from_fn(&[2, 3, 4], |at| (at[0] * 12 + at[1] * 4 + at[2]) as u8)?;
    let (view, maxima) = (tensor.view(), vec![15, 19, 23]);
    assert_eq!(view.reduce_axes(Max, &[2, 0])?, Tensor::from_vec(maxima.clone(), &[3])?);
    assert_eq!(view.reduce_axes_keepdims(Max, &[2, 0])?, Tensor::from_vec(maxima, &[1, 3, 1])?);
    assert_eq!(view.reduce_axes(Max, &[0, 1, 2])?, Tensor::full(&[], 23)?);
    assert_eq!(view.reduce_axes(Max, &[])?, tensor);
    Ok(())
}

#[test]
fn bad_input_is_refused_before_allocating() -> Result<(), Error> {
    let (a, b) = (DynView::new(&[0u8; 6], &[2, 3])?, DynView::new(&[0u8; 4], &[2, 2])?);
    let (pair, ranks) = ([a.clone(), b.clone()], [a.clone(), a.insert_axis(2)?]);
    let empty = DynView::<u8>::new(&[], &[1000, 0])?;
    assert_eq!(refusal(|| Tensor::concat(&pair[..0], 0)), "there are no views to join");
    assert_eq!(refusal(|| Tensor::stack(&pair[..0], 0)), "there are no views to join");
    let narrow = "axis 1 of view 1 has length 2, and that of view 0 has 3";
    assert_eq!(refusal(|| Tensor::concat(&pair, 0)), narrow);
    assert_eq!(refusal(|| Tensor::stack(&pair, 0)), narrow);
    assert_eq!(refusal(|| Tensor::stack(&ranks, 0)), "view 1 has 3 axes, and view 0 has 2");
    assert_eq!(refusal(|| Tensor::stack(&pair[..1], 3)), "axis 3 is out of range for rank 3");
    assert_eq!(refusal(|| a.zip(&b, |_, _| 0)), "axis 1 cannot be broadcast from length 2 to 3");
    assert_eq!(refusal(|| a.reduce_axes(Max, &[0, 1, 0])), "axis 0 is named twice");
    assert!(refusal(|| empty.reduce_axes(Max, &[1])).starts_with("axis 1 has length 0"));
    Ok(())
}

#[test]
fn a_tensor_is_a_destination_of_its_own_shape() -> Result<(), Error> {
    let (view, mut tensor) = (View::new(&[1u8, 2, 3, 4, 5, 6], [2, 3])?, Tensor::zeros(&[3, 2])?);
    assert!(matches!(view.copy_into(&mut tensor), Err(Error::ShapeMismatch { .. })));
    let (row, mut none) = (view.index_axis(0, 0)?, Tensor::<u8>::zeros(&[0, 3])?);
    let lost = row.zip_into(&row.into_dyn(), &mut none, |a, b| a + b);
    assert!(matches!(lost, Err(Error::EmptyDestination { axis: 0, .. })));
    assert_eq!(none.view().zip(&row, |a, b| a + b)?.shape(), [0, 3]);
    view.permute([1, 0])?.copy_into(&mut tensor)?;
    tensor[[0, 1]] = 40;
    *tensor.get_mut(&[2, 0]).unwrap() = 30;
    tensor.view_mut().index_axis(0, 1)?.fill(0);
    assert_eq!(tensor.as_slice(), [1, 40, 0, 0, 30, 6]);
    assert_eq!([tensor.get(&[0]), tensor.get(&[0, 2]), tensor.get(&[0, 0, 0])], [None; 3]);
    Ok(())
}

#[test]
fn tensors_compare_and_print() -> Result<(), Error> {
    let tensor = Tensor::from_vec(vec!["a", "bb", "c", "d"], &[2, 2])?;
    assert_ne!(tensor.clone().reshape(&[4])?, tensor);
    assert_eq!(tensor.to_string(), "[[ a, bb],\n [ c,  d]]");
    assert_eq!(
        format!("{tensor:?}"),
        "Tensor([[ \"a\", \"bb\"],\n        [ \"c\",  \"d\"]], shape=[2, 2])"
    );
    assert_eq!(format!("{:.2}", Tensor::full(&[], 0.5)?), "0.50");
    Ok(())
}
