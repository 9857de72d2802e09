//! Reads a PNG or JPEG as a viewer shows it, for the `preprocess` and `batch` examples.

use std::error::Error;
use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageFormat, Rgb, RgbImage, metadata};
use stridekit::View;
use stridekit::image::{Frame, Orientation};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

/// The pixels as they are stored, and the file's Exif data.
type Stored = (DynamicImage, Option<Vec<u8>>);

/// 8-bit RGB as the file stores it, and on white where that is transparent.
pub struct Photo {
    pub pixels: RgbImage,
    pub orientation: Orientation,
}

impl Photo {
    /// The photo upright. No pixel moves.
    pub fn frame(&self) -> Result<Frame<'_>, stridekit::Error> {
        let shape = [self.pixels.height() as usize, self.pixels.width() as usize, 3];
        Ok(Frame::new(View::new(self.pixels.as_raw(), shape)?)?.orient(self.orientation))
    }
}

/// An error names the file and the cause.
pub fn load(path: &Path) -> Result<Photo, String> {
    std::fs::read(path)
        .map_err(Box::from)
        .and_then(|bytes| decode(&bytes))
        .map_err(|error| format!("cannot read {}: {error}", path.display()))
}

pub fn decode(bytes: &[u8]) -> Result<Photo, Box<dyn Error>> {
    let (image, exif) = match image::guess_format(bytes) {
        Ok(ImageFormat::Jpeg) => jpeg(bytes).map_err(|error| format!("bad JPEG data: {error}"))?,
        Ok(ImageFormat::Png) => png(bytes).map_err(|error| format!("bad PNG data: {error}"))?,
        _ => return Err("it is neither a PNG nor a JPEG".into()),
    };
    let tag = exif.as_deref().and_then(metadata::Orientation::from_exif_chunk);
    let orientation = tag.and_then(|tag| Orientation::from_exif(tag.to_exif())).unwrap_or_default();
    let photo = Photo { pixels: on_white(image), orientation };
    photo.frame()?;
    Ok(photo)
}

/// `image` would fill what a damaged JPEG lacks with grey. Its decoder's strict mode refuses it.
fn jpeg(bytes: &[u8]) -> Result<Stored, Box<dyn Error>> {
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .jpeg_set_out_colorspace(ColorSpace::RGB)
        // The format's own limit. A panorama passes the default one.
        .set_max_width(u16::MAX.into())
        .set_max_height(u16::MAX.into());
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    let pixels = decoder.decode()?;
    let image = decoder
        .info()
        .and_then(|info| RgbImage::from_raw(info.width.into(), info.height.into(), pixels))
        .ok_or("its pixels do not fill its size")?;
    Ok((image.into(), decoder.exif().cloned()))
}

/// `image` stops at the last pixel, so it would miss Exif data that follows them.
fn png(bytes: &[u8]) -> Result<Stored, Box<dyn Error>> {
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info()?;
    reader.finish()?;
    let exif = reader.info().exif_metadata.as_deref().map(Vec::from);
    Ok((image::load_from_memory(bytes)?, exif))
}

fn on_white(image: DynamicImage) -> RgbImage {
    if !image.has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [r, g, b, alpha] = image[(x, y)].0.map(u16::from);
        Rgb([r, g, b].map(|value| ((value * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
    })
}
