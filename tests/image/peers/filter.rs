//! Resizes the raw image on standard input to standard output, for `test_peers.py`.
//!
//! Arguments: `ENCODING HEIGHT WIDTH CHANNELS FILTER ANTIALIAS OUTPUT ROWS COLUMNS`.

use std::io::{Read, Write};

use stridekit::bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use stridekit::image::{Channels, Colour, Filter, Format, Frame, Resize, Sample};
use stridekit::{Error, View};

fn main() -> Result<(), Error> {
    let args = Vec::from_iter(std::env::args().skip(1));
    let [height, width, channels, rows, columns] =
        [1, 2, 3, 7, 8].map(|at| args[at].parse::<usize>().unwrap());
    let filter = match &*args[4] {
        "nearest" => Filter::Nearest,
        "box" => Filter::Box,
        "bilinear" => Filter::Bilinear,
        "bicubic" => Filter::Bicubic,
        "lanczos" => Filter::Lanczos3,
        other => panic!("no filter is called {other}"),
    };
    let output = if args[6] == "grey" { Channels::Grey } else { Channels::Same };
    let resize =
        Resize::to([rows, columns]).filter(filter).antialias(args[5] == "True").channels(output);

    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).unwrap();
    let (size, shape, colour) = ([height, width], [height, width, channels], Colour::BT601_LIMITED);
    let format = match &*args[0] {
        "uint16" => return write(resize, Frame::new(View::new(&numbers::<u16>(&bytes), shape)?)?),
        "float32" => return write(resize, Frame::new(View::new(&numbers::<f32>(&bytes), shape)?)?),
        "uint8" => Format::new(size, channels),
        "alpha" => Format::with_alpha(size, channels),
        "NV12" => Format::nv12(size, colour),
        "NV21" => Format::nv21(size, colour),
        "I420" => Format::i420(size, colour),
        "YUYV" => Format::yuyv(size, colour),
        "UYVY" => Format::uyvy(size, colour),
        "BGR565" => Format::rgb565_le(size),
        other => panic!("no encoding is called {other}"),
    };
    write(resize, Frame::from_bytes(&bytes, format)?)
}

fn numbers<T: Pod>(bytes: &[u8]) -> Vec<T> {
    let mut numbers = vec![T::zeroed(); bytes.len() / size_of::<T>()];
    cast_slice_mut(&mut numbers).copy_from_slice(bytes);
    numbers
}

fn write<T: Sample + Pod>(resize: Resize, frame: Frame<'_, T>) -> Result<(), Error> {
    let mut scratch = vec![0; resize.scratch_len(frame.format())];
    let mut resizer = resize.prepare(frame.format(), &mut scratch)?;
    let mut out = vec![<T as Zeroable>::zeroed(); resizer.shape().iter().product()];
    resizer.run(&frame, &mut out)?;
    std::io::stdout().write_all(cast_slice(&out)).unwrap();
    Ok(())
}
