//! Any cover in, a small square JPEG out. Nothing of the original file is passed on.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{ImageReader, ImageResult, Limits};

/// Twice the largest that a card shows, for dense screens.
const SIDE_PIXELS: u32 = 168;
const MAX_SIDE_PIXELS: u32 = 4096;
const MAX_DECODED_BYTES: u64 = 64 * 1024 * 1024;
const JPEG_QUALITY: u8 = 82;

pub fn shrink(original: &[u8]) -> ImageResult<Vec<u8>> {
    let mut limits = Limits::default();
    limits.max_image_width = Some(MAX_SIDE_PIXELS);
    limits.max_image_height = Some(MAX_SIDE_PIXELS);
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    let mut reader = ImageReader::new(Cursor::new(original)).with_guessed_format()?;
    reader.limits(limits);
    let image = reader.decode()?;

    // Cropping first keeps a long thin image from being scaled up to a huge one.
    let side = image.width().min(image.height());
    let square =
        image.crop_imm((image.width() - side) / 2, (image.height() - side) / 2, side, side);
    let small = square.thumbnail_exact(SIDE_PIXELS, SIDE_PIXELS).into_rgb8();

    let mut jpeg = Vec::new();
    small.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY))?;
    Ok(jpeg)
}
