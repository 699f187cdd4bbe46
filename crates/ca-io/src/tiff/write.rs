//! Encoding a tiled, Deflate-compressed GeoTIFF.

use std::io::{BufWriter, Seek, Write};

use ndarray::{ArrayView2, Axis, s};
use rayon::prelude::*;
use tiff_core::{ByteOrder, Compression, ExtraSample, Predictor, Tag, TagValue};
pub(crate) use tiff_writer::TiffWriteSample as Sample;
use tiff_writer::compress::{BlockEncodingOptions, compress_block};
use tiff_writer::{ImageBuilder, TiffWriter, WriteOptions};

use super::*;
use crate::crs::GeoKeys;
use crate::georeference::Georeference;

const TILE: usize = 256;

/// Writes `bands`, which have the shape of `place`, with each cell passed through `store`.
pub(crate) fn write<C: Copy + Sync, T: Sample + Copy + Sync + PartialEq + ToString>(
    sink: impl Write + Seek,
    place: &Georeference,
    bands: &[ArrayView2<'_, C>],
    nodata: T,
    store: impl Fn(C) -> T + Sync,
) -> tiff_writer::Result<()> {
    let (rows, cols) = place.shape();
    let mut builder = ImageBuilder::new(cols as u32, rows as u32)
        .sample_type::<T>()
        .samples_per_pixel(bands.len() as u16)
        .extra_samples(vec![ExtraSample::Unspecified; bands.len() - 1])
        .compression(Compression::Deflate)
        .tiles(TILE as u32, TILE as u32)
        .tag(Tag::new(GDAL_NODATA, TagValue::Ascii(nodata.to_string().to_lowercase())));
    for (code, value) in geo_tags(place) {
        builder = builder.tag(Tag::new(code, value));
    }
    let mut writer = TiffWriter::new(BufWriter::new(sink), WriteOptions::auto())?;
    let image = writer.add_image(builder)?;
    let encoding = BlockEncodingOptions {
        byte_order: ByteOrder::LittleEndian,
        compression: Compression::Deflate,
        predictor: Predictor::None,
        samples_per_pixel: bands.len() as u16,
        row_width_pixels: TILE,
        jpeg_options: None,
        jpeg_sampling: None,
        deflate_level: None,
    };
    let across = cols.div_ceil(TILE);
    let encode = |index: usize| {
        let (top, left) = (index / across * TILE, index % across * TILE);
        let mut tile = vec![nodata; TILE * TILE * bands.len()];
        for (band, mut cells) in bands.iter().copied().enumerate() {
            if place.south_up {
                cells.invert_axis(Axis(0));
            }
            let part = cells.slice(s![top..rows.min(top + TILE), left..cols.min(left + TILE)]);
            for (line, row) in tile.chunks_exact_mut(TILE * bands.len()).zip(part.rows()) {
                line.chunks_exact_mut(bands.len())
                    .zip(row)
                    .for_each(|(pixel, &cell)| pixel[band] = store(cell));
            }
        }
        let deflate_level = Some(deflate_level(&tile, bands.len()));
        compress_block(&tile, BlockEncodingOptions { deflate_level, ..encoding }, index)
    };
    for first in (0..rows.div_ceil(TILE) * across).step_by(across) {
        let tiles: Vec<_> = (first..first + across).into_par_iter().map(encode).collect();
        for (index, tile) in (first..).zip(tiles) {
            writer.write_block_raw(&image, index, &tile?)?;
        }
    }
    Ok(writer.finish()?.flush()?)
}

/// Floats shrink only where a pixel repeats the one before it or is NaN, so a tile with few of those is stored as it is.
#[allow(clippy::eq_op, reason = "only NaN differs from itself")]
fn deflate_level<T: Sample + PartialEq>(tile: &[T], bands: usize) -> u32 {
    if T::SAMPLE_FORMAT != FLOAT {
        return 3;
    }
    let repeats = tile.iter().zip(&tile[bands..]).filter(|&(own, next)| (own == next) | (own != own)).count();
    u32::from(repeats > tile.len() / 8)
}

fn geo_tags(place: &Georeference) -> Vec<(u16, TagValue)> {
    let mut tags = Vec::new();
    let [x, a, b, y, c, d] = place.transform();
    if b == 0.0 && c == 0.0 && a > 0.0 && d < 0.0 {
        tags.push((PIXEL_SCALE, TagValue::Double(vec![a, -d, 0.0])));
        tags.push((TIE_POINTS, TagValue::Double(vec![0.0, 0.0, 0.0, x, y, 0.0])));
    } else if place.is_located() {
        let matrix = [[a, b, 0.0, x], [c, d, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
        tags.push((TRANSFORMATION, TagValue::Double(matrix.concat())));
    }
    if let Some(GeoKeys { directory, doubles, text }) = place.crs().map(|crs| crs.keys().clone()) {
        tags.push((GeoKeys::TAGS[0], TagValue::Short(directory)));
        tags.extend((!doubles.is_empty()).then_some((GeoKeys::TAGS[1], TagValue::Double(doubles))));
        tags.extend((!text.is_empty()).then_some((GeoKeys::TAGS[2], TagValue::Ascii(text))));
    }
    tags
}
