//! The model's input: the central square of the frame, as 96×96 int8 RGB.

use stridekit::Error;
use stridekit::image::{Frame, Normalize, Quantize, Resize};

use crate::camera::{self, FORMAT, STRIP, STRIP_ROWS};

pub const SIDE: usize = 96;
const RESIZE: Resize = Resize::shorter(SIDE).crop([SIDE, SIDE]);

/// Black is -128 and white is 127. The compiler makes the table, so no float is left for the device.
static INPUT: Quantize<i8, 1> = Quantize::new(Normalize::UNIT, 1.0 / 255.0, -128);

pub type Row = [[i8; 3]; SIDE];

/// Takes one frame, and hands `sink` each row of the tensor with its number.
pub fn capture(mut sink: impl FnMut(usize, &Row) -> Result<(), Error>) -> Result<(), Error> {
    let mut scratch = [0; RESIZE.scratch_len(FORMAT)];
    let mut resizer = RESIZE.prepare(FORMAT, &mut scratch)?;

    let mut bytes = [0; STRIP.byte_len()];
    let mut rows: [Row; RESIZE.most_rows(FORMAT, STRIP_ROWS)] = [[[0; 3]; SIDE]; _];
    for top in (0..camera::HEIGHT).step_by(STRIP_ROWS) {
        camera::read_strip(top, &mut bytes);
        let strip = Frame::from_bytes(&bytes, STRIP)?;
        let written =
            resizer.push(top, &strip, rows.as_flattened_mut().as_flattened_mut(), &INPUT)?;
        for (number, row) in written.zip(&rows) {
            sink(number, row)?;
        }
    }
    Ok(())
}
