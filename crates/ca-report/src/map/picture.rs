//! A map's pixels as PNG, for the page.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use ca_core::NODATA;
use ndarray::{ArrayView2, CowArray, Ix2};

use super::{Key, Map, pixels};

/// A little more than the width of a map on the page.
const OVERVIEW_LENGTH: usize = 600;

/// An indexed PNG with 256 colours.
#[derive(Clone, Debug)]
pub(super) struct Encoded {
    pub(super) url: Arc<str>,
    /// Rows and columns of pixels.
    pub(super) shape: (usize, usize),
    /// The side of a pixel, in cells.
    pub(super) cells_per_side: usize,
}

/// What the page holds of a map.
pub(crate) struct Picture {
    pub(super) finest: Encoded,
    /// For the zoomed-out page, which is then quick to draw and to print.
    pub(super) overview: Option<Encoded>,
}

impl Picture {
    /// The bytes that it adds to the page.
    pub(crate) fn size(&self) -> usize {
        self.finest.url.len() + self.overview.as_ref().map_or(0, |own| own.url.len())
    }
}

impl Map {
    /// The finest picture that it has.
    pub(crate) fn picture(&self) -> Picture {
        let finest =
            self.detail.clone().unwrap_or_else(|| self.encoded(self.pixels.view(), self.cells_per_side));
        let (overview, side) = self.at_most(OVERVIEW_LENGTH);
        let is_worthwhile = side > 2 * finest.cells_per_side;
        Picture { overview: is_worthwhile.then(|| self.encoded(overview.view(), side)), finest }
    }

    /// The next coarser picture, unless this is a single pixel.
    pub(crate) fn coarser(&self, picture: &Picture) -> Option<Picture> {
        let steps = picture.finest.cells_per_side / self.cells_per_side;
        let coarser = steps + 1 + steps / 2;
        let side = coarser * self.cells_per_side;
        (picture.finest.shape != (1, 1)).then(|| Picture {
            finest: self.encoded(self.reduced(self.pixels.view(), coarser).view(), side),
            overview: picture.overview.clone().filter(|own| own.cells_per_side > 2 * side),
        })
    }

    /// Its pixels, reduced until there are at most `length` each way, and their side in cells.
    pub(super) fn at_most(&self, length: usize) -> (CowArray<'_, u8, Ix2>, usize) {
        let coarser = self.pixels.nrows().max(self.pixels.ncols()).div_ceil(length);
        (self.reduced(self.pixels.view(), coarser), coarser * self.cells_per_side)
    }

    pub(super) fn reduced<'a>(&self, finer: ArrayView2<'a, u8>, side: usize) -> CowArray<'a, u8, Ix2> {
        let pixel = |row, col| finer[(row, col)];
        match &self.key {
            _ if side == 1 => finer.into(),
            Key::Categories(all) | Key::Timeline(all, _) => {
                pixels::proportional(finer.dim(), side, all, pixel).into()
            }
            Key::Ramp { .. } => {
                let level =
                    |row, col| if pixel(row, col) == NODATA { f32::NAN } else { pixel(row, col).into() };
                pixels::mean(finer.dim(), side, level, |level| (level + 0.5) as u8).into()
            }
        }
    }

    pub(super) fn encoded(&self, pixels: ArrayView2<'_, u8>, cells_per_side: usize) -> Encoded {
        let png = indexed_png(pixels, &self.palette()).expect("a picture is not empty, and goes to memory");
        let url = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png));
        Encoded { url: url.into(), shape: pixels.dim(), cells_per_side }
    }

    /// The colour of each pixel value. Nodata is white.
    pub(super) fn palette(&self) -> [[u8; 3]; 256] {
        std::array::from_fn(|index| self.colours.get(index).copied().unwrap_or([255; 3]))
    }

    /// What pixels of this side did to the map, if anything.
    pub(super) fn downsampling_note(&self, cells_per_side: usize) -> String {
        let effect = match &self.key {
            _ if cells_per_side == 1 => return String::new(),
            Key::Ramp { .. } => " and shows their mean",
            _ => ", and each colour keeps its true share of the map",
        };
        format!("Downsampled: a pixel is {cells_per_side} × {cells_per_side} cells{effect}.")
    }
}

fn indexed_png(pixels: ArrayView2<'_, u8>, colours: &[[u8; 3]]) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixels.ncols() as u32, pixels.nrows() as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(colours.as_flattened().to_vec());
    encoder.set_trns((0..=NODATA).map(|index| if index == NODATA { 0 } else { 255 }).collect::<Vec<u8>>());
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&ca_core::row_major(pixels))?;
    writer.finish()?;
    Ok(bytes)
}
