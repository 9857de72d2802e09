//! The image examples' reader gives what a viewer shows, or an error that names the file.
//!
//! `make.py` wrote the JPEGs here. The PNGs are made in memory.

#[path = "../../../examples/photo/mod.rs"]
mod reader;

use std::path::{Path, PathBuf};

use image::RgbImage;
use png::BitDepth::{Eight, One, Sixteen};
use png::ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};

use reader::Photo;

fn upright(photo: Photo) -> RgbImage {
    let (frame, resize) = (photo.frame().unwrap(), stridekit::image::Resize::none());
    let ([height, width], mut scratch) =
        (frame.format().size(), vec![0; resize.scratch_len(frame.format())]);
    let mut image = RgbImage::new(width as u32, height as u32);
    resize.prepare(frame.format(), &mut scratch).unwrap().run(&frame, &mut *image).unwrap();
    image
}

fn decode(bytes: &[u8]) -> Result<RgbImage, Box<dyn std::error::Error>> {
    reader::decode(bytes).map(upright)
}

fn load(path: &Path) -> Result<RgbImage, String> {
    reader::load(path).map(upright)
}

/// The card: two rows of three squares, `abc` above `def`.
const COLOURS: [[u8; 3]; 6] =
    [[200, 40, 40], [40, 200, 40], [40, 40, 200], [220, 220, 60], [30, 30, 30], [60, 200, 220]];
const SQUARE: u32 = 16;
/// What a viewer shows for each Exif orientation, from 1.
const SHOWN: [&str; 8] =
    ["abc def", "cba fed", "fed cba", "def abc", "ad be cf", "da eb fc", "fc eb da", "cf be ad"];
const WHITE: [u8; 3] = [255; 3];

const BASELINE: &[u8] = include_bytes!("baseline.jpg");
const GREY: &[u8] = include_bytes!("grey.jpg");
const COLOUR_JPEGS: [&[u8]; 4] = [
    BASELINE,
    include_bytes!("progressive.jpg"),
    include_bytes!("restarts.jpg"),
    include_bytes!("cmyk.jpg"),
];

/// Names the colour at the centre of each square, allowing for JPEG's loss.
fn squares(image: &RgbImage, colours: [[u8; 3]; 6]) -> String {
    let centres = |length| (SQUARE / 2..length).step_by(SQUARE as usize);
    let letter = |pixel: [u8; 3]| {
        let near = |colour: &[u8; 3]| colour.iter().zip(pixel).all(|(a, b)| a.abs_diff(b) <= 3);
        colours.iter().position(near).map_or('?', |i| char::from(b'a' + i as u8))
    };
    let row = |y| centres(image.width()).map(|x| letter(image[(x, y)].0)).collect::<String>();
    centres(image.height()).map(row).collect::<Vec<_>>().join(" ")
}

/// One directory with one entry, in each byte order.
fn exif(orientation: u8) -> [Vec<u8>; 2] {
    [
        [&b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..], &[orientation, 0], &[0; 6]]
            .concat(),
        [&b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01"[..], &[0, orientation], &[0; 6]]
            .concat(),
    ]
}

type Chunk<'a> = (&'a [u8; 4], &'a [u8]);

/// A PNG with other chunks before and after its pixels.
fn png_file(
    (width, height): (u32, u32),
    (colour, depth): (png::ColorType, png::BitDepth),
    pixels: &[u8],
    [before, after]: [&[Chunk]; 2],
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == Indexed {
        encoder.set_palette(COLOURS.as_flattened());
    }
    let mut writer = encoder.write_header().unwrap();
    for &(&name, data) in before {
        writer.write_chunk(png::chunk::ChunkType(name), data).unwrap();
    }
    writer.write_image_data(pixels).unwrap();
    for &(&name, data) in after {
        writer.write_chunk(png::chunk::ChunkType(name), data).unwrap();
    }
    writer.finish().unwrap();
    file
}

fn png_card(chunks: [&[Chunk]; 2]) -> Vec<u8> {
    let card = RgbImage::from_fn(3 * SQUARE, 2 * SQUARE, |x, y| {
        COLOURS[(y / SQUARE * 3 + x / SQUARE) as usize].into()
    });
    png_file(card.dimensions(), (Rgb, Eight), &card, chunks)
}

/// A path that only the calling test uses.
fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("photo-{name}"))
}

#[test]
#[cfg_attr(miri, ignore = "slow, and runs none of the library")]
fn every_exif_orientation_of_a_jpeg_is_turned_upright() {
    for (orientation, shown) in (1..).zip(SHOWN) {
        for exif in exif(orientation) {
            let segment =
                [&[0xff, 0xe1, 0, exif.len() as u8 + 8], &b"Exif\0\0"[..], &exif].concat();
            for jpeg in COLOUR_JPEGS {
                let file = [&jpeg[..2], &segment, &jpeg[2..]].concat();
                assert_eq!(squares(&decode(&file).unwrap(), COLOURS), shown);
            }
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "slow, and runs none of the library")]
fn every_exif_orientation_of_a_png_is_turned_upright() {
    for (orientation, shown) in (1..).zip(SHOWN) {
        for exif in exif(orientation) {
            let chunk = [(b"eXIf", &exif[..])];
            for file in [png_card([&chunk, &[]]), png_card([&[], &chunk])] {
                assert_eq!(squares(&decode(&file).unwrap(), COLOURS), shown);
            }
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "slow, and runs none of the library")]
fn a_grey_jpeg_becomes_rgb() {
    let greys = [88, 134, 58, 202, 30, 160].map(|grey| [grey; 3]);
    assert_eq!(squares(&decode(GREY).unwrap(), greys), SHOWN[0]);
}

#[test]
#[cfg_attr(miri, ignore = "slow, and runs none of the library")]
fn data_after_a_jpeg_is_ignored() {
    // A phone appends a depth map or a video.
    for jpeg in COLOUR_JPEGS {
        assert_eq!(squares(&decode(&[jpeg, GREY].concat()).unwrap(), COLOURS), SHOWN[0]);
    }
}

#[test]
#[cfg_attr(miri, ignore = "slow, and runs none of the library")]
fn a_panorama_is_read() {
    let mut file = Vec::new();
    let strip = RgbImage::from_pixel(16_400, 1, WHITE.into());
    image::codecs::jpeg::JpegEncoder::new(&mut file).encode_image(&strip).unwrap();
    assert!(decode(&file).unwrap() == strip);
}

#[test]
#[cfg_attr(miri, ignore = "slow, and runs none of the library")]
fn every_kind_of_png_becomes_rgb_on_white() {
    let check = |kind, pixels: &[u8], chunks: &[Chunk], expected: [[u8; 3]; 3]| {
        let image = decode(&png_file((3, 1), kind, pixels, [chunks, &[]])).unwrap();
        assert_eq!(image.as_raw(), expected.as_flattened(), "{kind:?}");
    };
    let wide = |bytes: &[u8]| bytes.iter().flat_map(|&byte| [byte; 2]).collect::<Vec<_>>();
    let check_both_depths = |colour, pixels: &[u8], expected| {
        check((colour, Eight), pixels, &[], expected);
        check((colour, Sixteen), &wide(pixels), &[], expected);
    };
    let [a, b, c, ..] = COLOURS;

    check_both_depths(Grayscale, &[0, 100, 255], [[0; 3], [100; 3], WHITE]);
    check_both_depths(Rgb, [a, b, c].as_flattened(), [a, b, c]);
    check((Grayscale, One), &[0b1010_0000], &[], [WHITE, [0; 3], WHITE]);
    check((Indexed, Eight), &[2, 0, 1], &[], [c, a, b]);

    // Hidden, a fifth shown, and opaque.
    check_both_depths(GrayscaleAlpha, &[9, 0, 100, 51, 9, 255], [WHITE, [224; 3], [9; 3]]);
    let faint = [212, 244, 212];
    let rgba = [200, 40, 40, 0, 40, 200, 40, 51, 40, 40, 200, 255];
    check_both_depths(Rgba, &rgba, [WHITE, faint, c]);
    check((Indexed, Eight), &[0, 1, 2], &[(b"tRNS", &[0, 51])], [WHITE, faint, c]);

    // One value stands for transparent.
    check((Grayscale, Eight), &[8, 9, 10], &[(b"tRNS", &[0, 9])], [[8; 3], WHITE, [10; 3]]);
    let key = [0, 40, 0, 200, 0, 40];
    check((Rgb, Eight), [a, b, c].as_flattened(), &[(b"tRNS", &key)], [a, WHITE, c]);
}

#[test]
#[cfg_attr(miri, ignore = "slow, and runs none of the library")]
fn a_file_cut_off_anywhere_is_refused() {
    let png = png_card([&[], &[]]);
    for (n, file) in COLOUR_JPEGS.into_iter().chain([GREY, &png]).enumerate() {
        // A JPEG that lacks only its two-byte end marker has all its pixels.
        let accepted: Vec<_> =
            (0..file.len() - 2).filter(|&n| decode(&file[..n]).is_ok()).collect();
        assert_eq!(accepted, [0; 0], "file {n}, of {} bytes", file.len());
    }
}

#[test]
#[cfg_attr(miri, ignore = "slow, and runs none of the library")]
fn a_file_is_read_by_its_content() {
    for file in [BASELINE, &png_card([&[], &[]])] {
        for name in ["card.jpg", "card.png", "CARD.JPEG", "card.txt", "card"] {
            std::fs::write(scratch(name), file).unwrap();
            assert_eq!(squares(&load(&scratch(name)).unwrap(), COLOURS), SHOWN[0]);
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "slow, and runs none of the library")]
fn an_error_names_the_file_and_the_cause() {
    let png = png_card([&[], &[]]);
    let wide = png_file((65536, 1), (Grayscale, One), &[0; 8192], [&[], &[]]);
    let cases: [(_, &[u8], _); 5] = [
        ("cut.jpg", &BASELINE[..BASELINE.len() - 20], "bad JPEG data"),
        ("cut.png", &png[..png.len() / 2], "bad PNG data"),
        ("empty.jpg", b"", "neither a PNG nor a JPEG"),
        ("other.png", b"GIF89a", "neither a PNG nor a JPEG"),
        ("wide.png", &wide, "the width of the frame is 65536, and must be from 1 to 65535"),
    ];
    for (name, file, cause) in cases {
        std::fs::write(scratch(name), file).unwrap();
        let message = load(&scratch(name)).unwrap_err();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
    assert!(load(&scratch("absent.png")).unwrap_err().contains("absent.png"));
}
