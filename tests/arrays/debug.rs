//! Views print the way NumPy prints arrays.

use stridekit::{View, ViewMut};

fn counting<const N: usize>(shape: [usize; N]) -> String {
    let data: Vec<usize> = (0..shape.iter().product()).collect();
    format!("{:?}", View::new(&data, shape).unwrap())
}

#[test]
fn each_rank_nests_one_level_deeper() {
    assert_eq!(counting([]), "View(0, shape=[])");
    assert_eq!(counting([3]), "View([0, 1, 2], shape=[3])");
    let expected = "\
View([[[ 0,  1,  2],
       [ 3,  4,  5]],

      [[ 6,  7,  8],
       [ 9, 10, 11]]], shape=[2, 2, 3])";
    assert_eq!(counting([2, 2, 3]), expected);
}

#[test]
fn an_empty_view_shows_its_shape() {
    assert_eq!(counting([3, 0]), "View([], shape=[3, 0])");
}

#[test]
fn a_mutable_view_prints_in_its_own_order() {
    let mut data = [1, -2, 3, 4];
    let view = ViewMut::new(&mut data, [2, 2]).unwrap().permute([1, 0]).unwrap();
    let expected = "\
ViewMut([[ 1,  3],
         [-2,  4]], shape=[2, 2])";
    assert_eq!(format!("{view:?}"), expected);
}

#[test]
fn display_shows_the_values_alone() {
    let mut words = ["a", "bb", "c", "d"];
    let view = ViewMut::new(&mut words, [2, 2]).unwrap();
    assert_eq!(view.to_string(), "[[ a, bb],\n [ c,  d]]");
    assert_eq!(view.view().to_string(), view.to_string());
}

#[test]
fn long_rows_wrap() {
    let expected = "\
View([ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15, 16,
      17, 18, 19], shape=[20])";
    assert_eq!(counting([20]), expected);
}

#[test]
fn views_of_over_a_thousand_elements_show_their_edges() {
    assert!(!counting([1000]).contains("..."));
    assert_eq!(counting([1001]), "View([   0,    1,    2, ...,  998,  999, 1000], shape=[1001])");
    let expected = "\
View([[   0,    1,    2, ...,   97,   98,   99],
      [ 100,  101,  102, ...,  197,  198,  199],
      [ 200,  201,  202, ...,  297,  298,  299],
      ...,
      [1700, 1701, 1702, ..., 1797, 1798, 1799],
      [1800, 1801, 1802, ..., 1897, 1898, 1899],
      [1900, 1901, 1902, ..., 1997, 1998, 1999]], shape=[20, 100])";
    assert_eq!(counting([20, 100]), expected);
}

#[test]
fn an_axis_is_shortened_only_if_that_leaves_something_out() {
    let rows = |len| View::new(&[0], []).unwrap().broadcast([len, 300]).unwrap().to_string();
    assert_eq!([6, 7].map(|len| rows(len).contains("\n ...,")), [false, true]);
}

#[test]
fn a_line_with_its_bracket_is_at_most_75_characters() {
    let lines = |len| View::new(&[10; 19][..len], [len]).unwrap().to_string().lines().count();
    assert_eq!([lines(18), lines(19)], [1, 2]);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn many_short_axes_are_cut_off_with_balanced_brackets() {
    let text = format!("{:?}", View::new(&[7u8], []).unwrap().broadcast([2; 30]).unwrap());
    assert!(text.matches('7').count() < 2000 && text.contains("..."));
    assert_eq!(text.matches('[').count(), text.matches(']').count());
}

#[test]
fn precision_and_width_reach_the_elements() {
    let view = View::new(&[1.0, -22.126], [2]).unwrap();
    assert_eq!(format!("{view:.2?}"), "View([  1.00, -22.13], shape=[2])");
    assert_eq!(format!("{view:7.1?}"), "View([    1.0,   -22.1], shape=[2])");
}

#[test]
fn pretty_printing_keeps_a_pixel_on_one_line() {
    let view = View::new(&[[1, 2], [3, 4]], [2]).unwrap();
    assert_eq!(format!("{view:#?}"), "View([[1, 2], [3, 4]], shape=[2])");
}

#[test]
fn layouts_and_iterators_print_their_numbers() {
    let view = View::new(&[0u16; 6], [2, 3]).unwrap();
    assert_eq!(format!("{:?}", view.layout()), "Layout { shape: [2, 3], strides: [6, 2] }");
    assert_eq!(format!("{:?}", view.iter()), "Iter { len: 6, .. }");
}

#[test]
fn a_given_width_counts_towards_the_length_of_a_line() {
    let text = format!("{:8?}", View::new(&[0; 30], [30]).unwrap());
    assert_eq!(text.lines().count(), 5, "{text}");
}
