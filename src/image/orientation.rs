//! The eight ways to turn and mirror an image.
#![forbid(unsafe_code)]

/// What must be done to the stored pixels to show them upright. The numbers are Exif's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Orientation {
    /// Nothing.
    #[default]
    Upright = 1,
    /// Exchange left and right.
    Mirror = 2,
    /// Turn by 180°.
    HalfTurn = 3,
    /// Exchange top and bottom.
    Flip = 4,
    /// Exchange rows and columns, so that the top left corner stays.
    Transpose = 5,
    /// Turn by 90° to the right, as most photos from a phone held upright need.
    Clockwise = 6,
    /// Exchange rows and columns, so that the top right corner stays.
    Transverse = 7,
    /// Turn by 90° to the left.
    Anticlockwise = 8,
}

impl Orientation {
    /// The orientation that Exif's tag `0x0112` names, if it is from 1 to 8.
    pub const fn from_exif(value: u8) -> Option<Self> {
        Some(match value {
            1 => Self::Upright,
            2 => Self::Mirror,
            3 => Self::HalfTurn,
            4 => Self::Flip,
            5 => Self::Transpose,
            6 => Self::Clockwise,
            7 => Self::Transverse,
            8 => Self::Anticlockwise,
            _ => return None,
        })
    }
}

/// An orientation as steps: reverse some of the stored axes, and then perhaps exchange them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Turn {
    pub flips: [bool; 2],
    pub swaps: bool,
}

impl Turn {
    pub const NONE: Self = Self { flips: [false; 2], swaps: false };

    /// This turn, and after it `next`.
    #[inline]
    pub const fn then(self, next: Orientation) -> Self {
        let (flips, swaps) = match next {
            Orientation::Upright => ([false, false], false),
            Orientation::Mirror => ([false, true], false),
            Orientation::HalfTurn => ([true, true], false),
            Orientation::Flip => ([true, false], false),
            Orientation::Transpose => ([false, false], true),
            Orientation::Clockwise => ([true, false], true),
            Orientation::Transverse => ([true, true], true),
            Orientation::Anticlockwise => ([false, true], true),
        };
        let [rows, columns] = swapped(flips, self.swaps);
        Self { flips: [self.flips[0] ^ rows, self.flips[1] ^ columns], swaps: self.swaps ^ swaps }
    }
}

/// A pair of values for the two axes, exchanged if it `swaps`.
#[inline]
pub const fn swapped<T: Copy>([a, b]: [T; 2], swaps: bool) -> [T; 2] {
    if swaps { [b, a] } else { [a, b] }
}
