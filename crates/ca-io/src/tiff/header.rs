//! What a GeoTIFF says of itself: its place, its bands and its mask.

use std::path::Path;
use std::sync::Arc;

use tiff_core::{ExtraSample, TAG_NEW_SUBFILE_TYPE};
use tiff_reader::{Ifd, OpenOptions, TagValue, TiffFile};

use super::image::Image;
use super::*;
use crate::affine::Affine;
use crate::crs::GeoKeys;
use crate::metadata::{Band, Metadata};
use crate::window::{Take, Window};
use crate::{Crs, Error, Result};

/// `NewSubfileType` of a mask at full resolution.
const MASK: u32 = 4;

/// An open TIFF whose blocks are known to lie inside the file.
pub(crate) struct Tiff {
    image: Image,
    /// The image and band that are 0 where there is no data.
    mask: Option<(Image, usize)>,
}

impl Tiff {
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
        Ok((Self { image, mask: mask.map(|mask| (mask, 0)) }, metadata))
    }

    /// Settles what marks a hole, in GDAL's order: a mask, a nodata value, an alpha band.
    pub(crate) fn choose_mask(&mut self, bands: &mut [Band]) {
        let extra = self.image.ifd().extra_samples().unwrap_or_default();
        let has_alpha =
            matches!(extra.last(), Some(ExtraSample::AssociatedAlpha | ExtraSample::UnassociatedAlpha));
        if self.mask.is_some() {
            bands.iter_mut().for_each(|band| band.nodata = None);
        } else if has_alpha && matches!(bands.len(), 2 | 4) && bands.iter().all(|band| band.nodata.is_none())
        {
            self.mask = Some((self.image.clone(), bands.len() - 1));
        }
    }

    /// The rows and columns that are decoded together.
    pub(crate) fn block_shape(&self) -> (usize, usize) {
        self.image.block_shape()
    }

    /// Hands `take` each stretch of a row of `window`: its row, first column and stored values, NaN if masked.
    pub(crate) fn scan(&self, band: usize, window: &Window, sparse: f64, take: Take<'_>) -> Result<()> {
        let Some((mask, mask_band)) = &self.mask else { return self.image.scan(band, window, sparse, take) };
        let index = |row, col| (row - window.rows.start) * window.cols.len() + col - window.cols.start;
        let mut shown = vec![false; window.cells()];
        mask.scan(*mask_band, window, 0.0, &mut |row, col, values| {
            shown[index(row, col)..].iter_mut().zip(values).for_each(|(shown, value)| *shown = *value != 0.0);
            Ok(())
        })?;
        self.image.scan(band, window, sparse, &mut |row, col, values| {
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
    let mut bands = vec![Band { nodata, ..Band::default() }; image.bands()];
    describe_bands(text(GDAL_METADATA), &mut bands);
    Ok(Metadata {
        shape: image.shape(),
        sample_type: image.sample_type(),
        transform: transform.map(|transform| transform.starting_at([corner; 2])),
        crs: Crs::from_keys(keys),
        bands,
    })
}

/// Takes scales, offsets and names from GDAL's XML tag. Like GDAL, it passes over one that does not parse.
fn describe_bands(xml: &str, bands: &mut [Band]) {
    let Ok(document) = roxmltree::Document::parse(xml.trim_end_matches('\0')) else { return };
    for item in document.descendants() {
        let band = item.attribute("sample").and_then(|index| bands.get_mut(index.parse::<usize>().ok()?));
        let Some((band, text)) = band.zip(item.text()) else { continue };
        match item.attribute("role") {
            Some("scale") => band.scale = text.trim().parse().unwrap_or(1.0),
            Some("offset") => band.offset = text.trim().parse().unwrap_or(0.0),
            Some("description") => band.name = Some(text.to_owned()),
            _ => {}
        }
    }
}
