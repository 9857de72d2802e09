//! Padding and concatenation, against index arithmetic.

use stridekit::{Pad, View, concat_into};

use crate::runner::Outcome;
use crate::support::Aligned;

cases![borders_wider_than_the_image_in_every_mode, columns_join_from_different_layouts];

fn borders_wider_than_the_image_in_every_mode() -> Outcome {
    let (pixels, mut padded) = (Aligned::<{ 3 * 20 }>::noise().0, [0; 12 * 66]);
    for mode in [Pad::Constant(7), Pad::Edge, Pad::Reflect, Pad::Wrap] {
        View::new(&pixels, [3, 20])?.pad_into(&mut padded, [(7, 2), (1, 45)], mode)?;
        let origin = |at: i32, len: i32| match mode {
            Pad::Edge => Some(at.clamp(0, len - 1)),
            Pad::Reflect => Some(len - 1 - (at.rem_euclid(2 * len - 2) - (len - 1)).abs()),
            Pad::Wrap => Some(at.rem_euclid(len)),
            _ => (0..len).contains(&at).then_some(at),
        };
        for (i, &actual) in (0..).zip(&padded) {
            let from = origin(i / 66 - 7, 3).zip(origin(i % 66 - 1, 20));
            assert_eq!(actual, from.map_or(7, |(y, x)| pixels[(y * 20 + x) as usize]));
        }
    }
    Ok(())
}

fn columns_join_from_different_layouts() -> Outcome {
    let (pixels, mut joined) = (Aligned::<{ 5 * 19 }>::noise().0, [0; 5 * 38]);
    let parts = [View::new(&pixels, [5, 19])?, View::new(&pixels, [19, 5])?.permute([1, 0])?];
    concat_into(&parts, &mut joined, 1)?;
    for (i, &actual) in joined.iter().enumerate() {
        let (y, x) = (i / 38, i % 38);
        assert_eq!(actual, pixels[if x < 19 { y * 19 + x } else { (x - 19) * 5 + y }]);
    }
    Ok(())
}
