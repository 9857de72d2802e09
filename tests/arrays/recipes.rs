//! Operations that need no code of their own, since a view describes them, against plain loops.

use stridekit::reduce::{Max, Mean};
use stridekit::{Error, View, s};

const C: usize = 12;
const H: usize = 9;
const W: usize = 14;

fn at(c: usize, y: usize, x: usize) -> u16 {
    (((c * H + y) * W + x) * 7919 % 65_521) as u16
}

/// `value` of each index of `shape`, in row-major order.
fn table<T, const N: usize>(shape: [usize; N], value: impl Fn([usize; N]) -> T) -> Vec<T> {
    let index = |mut flat: usize| {
        let mut index = [0; N];
        for axis in (0..N).rev() {
            (index[axis], flat) = (flat % shape[axis], flat / shape[axis]);
        }
        index
    };
    (0..shape.iter().product()).map(index).map(value).collect()
}

fn planes() -> Vec<u16> {
    table([C, H, W], |[c, y, x]| at(c, y, x))
}

fn copied<const N: usize>(view: View<'_, u16, N>) -> Result<Vec<u16>, Error> {
    let mut out = vec![0; view.len()];
    view.copy_into(&mut out)?;
    Ok(out)
}

#[test]
fn tile() -> Result<(), Error> {
    let data = planes();
    let tiled = View::new(&data, [C, 1, H, 1, W])?.broadcast([C, 2, H, 3, W])?;
    assert_eq!(copied(tiled)?, table([C, 2 * H, 3 * W], |[c, y, x]| at(c, y % H, x % W)));
    Ok(())
}

#[test]
fn nearest_neighbour_scaling() -> Result<(), Error> {
    let data = planes();
    let larger = View::new(&data, [C, H, 1, W, 1])?.broadcast([C, H, 2, W, 3])?;
    assert_eq!(copied(larger)?, table([C, 2 * H, 3 * W], |[c, y, x]| at(c, y / 2, x / 3)));
    let smaller = View::new(&data, [C, H, W])?.slice(s![.., ..;3, ..;2])?;
    assert_eq!(copied(smaller)?, table([C, H / 3, W / 2], |[c, y, x]| at(c, 3 * y, 2 * x)));
    Ok(())
}

#[test]
fn depth_to_space() -> Result<(), Error> {
    let (data, shape) = (planes(), [C / 4, 2 * H, 2 * W]);
    let within = |y: usize, x: usize| y % 2 * 2 + x % 2;
    let crd = View::new(&data, [C / 4, 2, 2, H, W])?.permute([0, 3, 1, 4, 2])?;
    assert_eq!(copied(crd)?, table(shape, |[c, y, x]| at(c * 4 + within(y, x), y / 2, x / 2)));
    let dcr = View::new(&data, [2, 2, C / 4, H, W])?.permute([2, 3, 0, 4, 1])?;
    assert_eq!(copied(dcr)?, table(shape, |[c, y, x]| at(within(y, x) * C / 4 + c, y / 2, x / 2)));
    Ok(())
}

/// The 3×3 windows of each plane, two elements apart.
fn windows(data: &[u16]) -> Result<View<'_, u16, 5>, Error> {
    View::new(data, [C, H, W])?.windows(1, 3)?.windows(2, 3)?.slice(s![.., ..;2, ..;2, .., ..])
}

#[test]
fn patch_extraction() -> Result<(), Error> {
    let data = planes();
    let patches = windows(&data)?.permute([1, 2, 0, 3, 4])?;
    let expected = table([4, 6, C, 3, 3], |[y, x, c, i, j]| at(c, 2 * y + i, 2 * x + j));
    assert_eq!(copied(patches)?, expected);
    Ok(())
}

#[test]
fn pooling() -> Result<(), Error> {
    let data = planes();
    let window = |[c, y, x]: [usize; 3]| (0..9).map(move |i| at(c, 2 * y + i / 3, 2 * x + i % 3));
    let (mut maxima, mut means) = (vec![0u16; C * 4 * 6], vec![0f32; C * 4 * 6]);
    windows(&data)?.reduce_into(&mut maxima, Max, &[3, 4])?;
    windows(&data)?.reduce_into(&mut means, Mean, &[3, 4])?;
    assert_eq!(maxima, table([C, 4, 6], |index| window(index).max().unwrap()));
    assert_eq!(means, table([C, 4, 6], |index| window(index).map(f32::from).sum::<f32>() / 9.0));
    Ok(())
}
