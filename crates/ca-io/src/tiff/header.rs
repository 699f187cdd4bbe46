//! What a GeoTIFF says of itself: its place, its bands and its mask.

use std::path::Path;
use std::sync::Arc;

use tiff_core::{ExtraSample, TAG_NEW_SUBFILE_TYPE};
use tiff_reader::{Ifd, OpenOptions, TagValue, TiffFile};

use super::image::Image;
use super::*;
use crate::affine::Affine;
use crate::crs::{Crs, GeoKeys};
use crate::decoder::{ByteReader, Decoder, Take};
use crate::error::{Error, Result};
use crate::metadata::{Band, Metadata};
use crate::window::Window;

/// `NewSubfileType` of a mask at full resolution.
const MASK: u32 = 4;
/// `PhotometricInterpretation` of a colour picture.
const RGB: u16 = 2;

/// An open TIFF whose blocks are known to lie inside the file.
pub(crate) struct Tiff {
    image: Image,
    /// The image and band that are 0 where there is no data.
    mask: Option<(Image, usize)>,
    /// For each band, what a block that the file leaves out holds.
    sparse: Vec<f64>,
}

impl Tiff {
    pub(crate) fn recognises(start: &[u8]) -> bool {
        matches!(start, [b'I', b'I', 42 | 43, ..] | [b'M', b'M', 0, 42 | 43, ..])
    }

    pub(crate) fn open(path: &Path, mask_file: Option<&Path>) -> Result<(Self, Metadata)> {
        let file = open_file(path)?;
        let image = Image::new(path, &file, 0)?;
        let is_mask =
            |ifd: &Ifd| ifd.tag(TAG_NEW_SUBFILE_TYPE).and_then(|tag| tag.value.as_u32()) == Some(MASK);
        let mask = match (file.ifds().iter().position(is_mask), mask_file) {
            (Some(index), _) => Some(Image::new(path, &file, index)?),
            (None, Some(path)) => Some(Image::new(path, &open_file(path)?, 0)?),
            (None, None) => None,
        };
        if mask.as_ref().is_some_and(|mask| mask.shape() != image.shape()) {
            return Err(Error::damaged(mask_file.unwrap_or(path), "the mask is not the size of the image"));
        }
        let metadata = metadata(path, &image)?;
        Ok((Self { image, mask: mask.map(|mask| (mask, 0)), sparse: Vec::new() }, metadata))
    }

    /// Settles what marks nodata once sidecars have had their say. As in GDAL, an alpha band does so only if
    /// there is neither a mask nor a nodata value.
    pub(crate) fn settle_nodata(&mut self, bands: &[Band]) -> Result<()> {
        self.sparse = bands.iter().map(|band| band.scaling.nodata.unwrap_or(0.0)).collect();
        let extra = self.image.ifd().extra_samples().unwrap_or_default();
        let has_alpha =
            matches!(extra.last(), Some(ExtraSample::AssociatedAlpha | ExtraSample::UnassociatedAlpha));
        let is_unmarked = self.mask.is_none() && bands.iter().all(|band| band.scaling.nodata.is_none());
        if has_alpha && is_unmarked && matches!(bands.len(), 2 | 4) && self.is_opacity(bands.len() - 1)? {
            self.mask = Some((self.image.clone(), bands.len() - 1));
        }
        Ok(())
    }

    /// GDAL marks the last of any four bands of bytes as alpha, even in a stack of years. A true one is mostly
    /// opaque where it is not clear.
    fn is_opacity(&self, band: usize) -> Result<bool> {
        let mut margin = 0_i64;
        for window in Window::spread(self.image.shape(), self.image.block_shape()) {
            self.image.scan(band, &window, 0.0, &mut |_, _, values| {
                let shown = values.iter().filter(|&&value| value != 0.0);
                margin += shown.map(|&value| if value >= 255.0 { 1 } else { -1 }).sum::<i64>();
                Ok(())
            })?;
        }
        Ok(margin >= 0)
    }
}

impl Decoder for Tiff {
    fn block_shape(&self) -> (usize, usize) {
        self.image.block_shape()
    }

    fn byte_reader(&self, band: usize) -> Option<ByteReader<'_>> {
        self.image.byte_reader(band).filter(|_| self.mask.is_none())
    }

    fn scan(&self, band: usize, _: Option<f64>, window: &Window, take: Take<'_>) -> Result<()> {
        let Some((mask, mask_band)) = &self.mask else {
            return self.image.scan(band, window, self.sparse[band], take);
        };
        let index = |row, col| (row - window.rows.start) * window.cols.len() + col - window.cols.start;
        let mut shown = vec![false; window.cells()];
        mask.scan(*mask_band, window, 0.0, &mut |row, col, values| {
            shown[index(row, col)..].iter_mut().zip(values).for_each(|(shown, value)| *shown = *value != 0.0);
            Ok(())
        })?;
        self.image.scan(band, window, self.sparse[band], &mut |row, col, values| {
            let hidden = values.iter_mut().zip(&shown[index(row, col)..]).filter(|(_, shown)| !**shown);
            hidden.for_each(|(value, _)| *value = f64::NAN);
            take(row, col, values)
        })
    }
}

fn open_file(path: &Path) -> Result<Arc<TiffFile>> {
    let options = OpenOptions { block_cache_bytes: 0, block_cache_slots: 0, ..OpenOptions::default() };
    TiffFile::open_with_options(path, options).map(Arc::new).map_err(|cause| Error::damaged(path, cause))
}

fn metadata(path: &Path, image: &Image) -> Result<Metadata> {
    let value = |code| image.ifd().tag(code).map(|tag| &tag.value);
    let numbers = |code| value(code).and_then(TagValue::as_f64_vec).unwrap_or_default();
    let text = |code| value(code).and_then(TagValue::as_str).unwrap_or_default();
    let [directory, doubles, key_text] = GeoKeys::TAGS;
    let directory = value(directory).and_then(TagValue::as_u16_slice).unwrap_or_default().to_vec();
    let mut keys = GeoKeys::new(directory, numbers(doubles), text(key_text));
    let transform = match (&numbers(PIXEL_SCALE)[..], &numbers(TIE_POINTS)[..], &numbers(TRANSFORMATION)[..])
    {
        (&[width, height, ..], &[col, row, _, x, y, ..], _) if width != 0.0 && height != 0.0 => {
            Some(Affine([x, width, 0.0, y, 0.0, -height.abs()]).starting_at([-col, -row]))
        }
        (_, _, &[a, b, _, x, c, d, _, y, ..]) => Some(Affine([x, a, b, y, c, d])),
        (_, points, _) if points.len() > 6 => {
            let problem = "is placed only by control points; warp it to a regular grid, as gdalwarp does";
            return Err(Error::unsupported(path, problem));
        }
        _ => None,
    };
    let corner = if keys.take_pixel_is_point() { -0.5 } else { 0.0 };
    let nodata = text(GDAL_NODATA).trim_matches(['\0', ' ']).replace(',', ".").parse().ok();
    let mut bands = vec![Band::with_nodata(nodata); image.bands()];
    if let Some((palette, band)) = image.ifd().color_map().ok().flatten().zip(bands.first_mut()) {
        let colours = palette.red().iter().zip(palette.green()).zip(palette.blue());
        let colours: Vec<_> = colours.map(|((&red, &green), &blue)| [red, green, blue]).collect();
        // Levels should run to 65,535, but some writers stop at 255.
        let shift = if colours.iter().flatten().any(|&level| level > 255) { 8 } else { 0 };
        band.class_colours =
            (0..).zip(colours.iter().map(|colour| colour.map(|level| (level >> shift) as u8))).collect();
    }
    describe_bands(text(GDAL_METADATA), &mut bands);
    Ok(Metadata {
        shape: image.shape(),
        sample_type: image.sample_type(),
        transform: transform.map(|transform| transform.starting_at([corner; 2])),
        crs: Crs::from_keys(keys),
        bands,
        is_rgb: image.ifd().photometric_interpretation() == Some(RGB),
    })
}

/// Takes scales, offsets and names from GDAL's XML tag. Like GDAL, it passes over one that does not parse.
fn describe_bands(xml: &str, bands: &mut [Band]) {
    let Ok(document) = roxmltree::Document::parse(xml.trim_end_matches('\0')) else { return };
    for item in document.descendants() {
        let band = item.attribute("sample").and_then(|index| bands.get_mut(index.parse::<usize>().ok()?));
        let Some((band, text)) = band.zip(item.text()) else { continue };
        match item.attribute("role") {
            Some("scale") => band.scaling.scale = text.trim().parse().unwrap_or(1.0),
            Some("offset") => band.scaling.offset = text.trim().parse().unwrap_or(0.0),
            Some("description") => band.name = Some(text.to_owned()),
            _ => {}
        }
    }
}
