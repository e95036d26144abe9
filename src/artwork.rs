//! Any picture in, square JPEGs out.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, Pixel, RgbImage, Rgba,
};
use tokio::sync::Mutex;

use crate::model::CoverImage;

pub const MAX_IMAGE_BYTES: usize = 8 * 1024 * 1024;
const MAX_SIDE_PIXELS: u32 = 4096;
const MAX_DECODED_BYTES: u64 = 64 * 1024 * 1024;

/// This is twice the largest that a card shows, for dense screens.
const SMALL_SIDE_PIXELS: u32 = 168;
const LARGE_SIDE_PIXELS: u32 = 500;
const JPEG_QUALITY: u8 = 82;

/// Decoding one image at a time bounds the memory.
static DECODING: Mutex<()> = Mutex::const_new(());

#[derive(Debug, thiserror::Error)]
pub enum BadImage {
    #[error("the picture is over 8 MiB")]
    TooManyBytes,
    #[error("the picture is too large; it may have up to 4,096 pixels a side")]
    TooManyPixels,
    #[error("the picture is not a JPEG, PNG or WebP file, or is damaged")]
    Unreadable,
}

impl From<ImageError> for BadImage {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Limits(_) => Self::TooManyPixels,
            _ => Self::Unreadable,
        }
    }
}

pub async fn make_cover(original: Vec<u8>) -> Result<CoverImage, BadImage> {
    in_turn(move || both_sizes(&square(&original)?)).await
}

/// Takes back an exported cover. Its JPEG is kept as it is, so that a restore loses no quality.
pub fn restore_cover(large: Vec<u8>) -> Result<CoverImage, BadImage> {
    let square = square(&large)?;
    if image::guess_format(&large)? == ImageFormat::Jpeg && square.width() <= LARGE_SIDE_PIXELS {
        Ok(CoverImage { small: small_jpeg(&square)?, large })
    } else {
        both_sizes(&square)
    }
}

/// Makes only the JPEG for cards.
pub async fn shrink(original: Vec<u8>) -> Result<Vec<u8>, BadImage> {
    in_turn(move || small_jpeg(&square(&original)?)).await
}

/// Encodes a picture that takes decoding to draw.
pub async fn draw_jpeg(
    draw: impl FnOnce() -> RgbImage + Send + 'static,
) -> Result<Vec<u8>, BadImage> {
    in_turn(move || jpeg(draw().into())).await
}

async fn in_turn<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, BadImage> + Send + 'static,
) -> Result<T, BadImage> {
    let turn = DECODING.lock().await;
    let decoded = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    });
    // A decoder that panics has met a file that it cannot read.
    decoded.await.unwrap_or(Err(BadImage::Unreadable))
}

/// Cropping before scaling keeps a long thin image from being scaled up to a huge one.
fn square(original: &[u8]) -> Result<DynamicImage, BadImage> {
    if original.len() > MAX_IMAGE_BYTES {
        return Err(BadImage::TooManyBytes);
    }
    let mut limits = Limits::default();
    limits.max_image_width = Some(MAX_SIDE_PIXELS);
    limits.max_image_height = Some(MAX_SIDE_PIXELS);
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    let mut reader = ImageReader::new(Cursor::new(original));
    reader.set_format(image::guess_format(original)?);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    if decoder.total_bytes() > MAX_DECODED_BYTES {
        return Err(BadImage::TooManyPixels);
    }
    // A phone stores its photo of a sleeve sideways, with a note of how to turn it.
    let orientation = decoder.orientation();
    let image = DynamicImage::from_decoder(decoder)?;

    let side = image.width().min(image.height());
    let mut square =
        image.crop_imm((image.width() - side) / 2, (image.height() - side) / 2, side, side);
    if let Ok(orientation) = orientation {
        square.apply_orientation(orientation);
    }
    Ok(if square.color().has_alpha() { on_white(square) } else { square })
}

/// JPEG has no transparency, and what lies under a clear pixel is usually black.
fn on_white(image: DynamicImage) -> DynamicImage {
    let mut image = image.into_rgba8();
    for pixel in image.pixels_mut() {
        let above = std::mem::replace(pixel, Rgba([255; 4]));
        pixel.blend(&above);
    }
    image.into()
}

fn both_sizes(square: &DynamicImage) -> Result<CoverImage, BadImage> {
    let side = square.width().min(LARGE_SIDE_PIXELS);
    let large = square.resize_exact(side, side, FilterType::CatmullRom);
    Ok(CoverImage { small: small_jpeg(square)?, large: jpeg(large)? })
}

fn small_jpeg(square: &DynamicImage) -> Result<Vec<u8>, BadImage> {
    jpeg(square.thumbnail_exact(SMALL_SIDE_PIXELS, SMALL_SIDE_PIXELS))
}

fn jpeg(image: DynamicImage) -> Result<Vec<u8>, BadImage> {
    let mut jpeg = Vec::new();
    image.into_rgb8().write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY))?;
    Ok(jpeg)
}
