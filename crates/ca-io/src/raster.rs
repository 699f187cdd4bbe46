//! One band of a raster, and reading its cells.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ca_core::Grid;
use ndarray::{Array2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use crate::affine::Affine;
use crate::crs::Crs;
use crate::decoder::{ByteReader, Decoder, Take};
use crate::error::{Error, Result};
use crate::georeference::Georeference;
use crate::metadata::{self, Band, LOST_MARKER, Metadata, SampleType, Scaling};
use crate::window::Window;

/// The fewest rows that one thread reads at a time.
const ROWS_PER_TASK: usize = 32;
/// Few class codes are above this, and most colours have a channel that is.
const BRIGHT: f64 = 100.0;

/// One band of a GeoTIFF, a VRT, an ERDAS or Idrisi raster, an Esri ASCII grid or a set of tiles.
///
/// Opening reads only the header and the sidecar files. Values come with scale and offset applied. A cell is
/// nodata if a mask hides it, if it has the nodata value or if it is not finite.
///
/// ```
/// use ca_io::Raster;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("elevation.asc");
/// std::fs::write(&path, "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 30\nnodata_value -9\n12.5 -9")?;
///
/// let elevation = Raster::open(&path)?.read()?;
/// assert!(elevation[(0, 0)] == 12.5 && elevation[(0, 1)].is_nan());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Raster {
    /// The raster first, then its tiles and sidecars.
    files: Vec<PathBuf>,
    decoder: Arc<dyn Decoder>,
    georeference: Georeference,
    sample_type: SampleType,
    bands: Arc<[Band]>,
    /// Counted from 0.
    band: usize,
    scaling: Scaling,
    /// What [`Raster::map`] was given.
    change: Option<Arc<dyn Fn(f64) -> f64 + Send + Sync>>,
    /// Whether it may be a colour picture of which no band has been chosen.
    is_rgb: bool,
}

/// Turns a stretch of values, with NaN for nodata, into cells.
pub(crate) trait Convert<T>: Fn(&[f64], &mut [T]) -> Result<()> + Sync {}
impl<T, F: Fn(&[f64], &mut [T]) -> Result<()> + Sync> Convert<T> for F {}

impl Raster {
    /// The most bands a file may have.
    pub const MAX_BANDS: usize = metadata::MAX_BANDS;
    /// The most rows, or columns, a file may have. What is read from it must be within [`Grid`]'s limits.
    pub const MAX_SIDE: usize = metadata::MAX_SIDE;

    pub(crate) fn new(
        files: Vec<PathBuf>,
        decoder: impl Decoder + 'static,
        metadata: Metadata,
    ) -> Result<Self> {
        let (rows, cols) = metadata.shape;
        let transform = metadata.transform.unwrap_or(Affine::IDENTITY);
        let georeference = Georeference::new(rows, cols, transform.0, metadata.crs)
            .map_err(|cause| Error::damaged(&files[0], cause))?;
        let first = metadata.bands.first().ok_or_else(|| Error::damaged(&files[0], "it has no band"))?;
        let is_colour = |name: &str| ["red", "r", "vis-red"].contains(&name.to_lowercase().as_str());
        Ok(Self {
            scaling: first.scaling,
            is_rgb: metadata.is_rgb
                && metadata.bands.len() >= 3
                && first.name.as_deref().is_none_or(is_colour),
            files,
            decoder: Arc::new(decoder),
            georeference,
            sample_type: metadata.sample_type,
            bands: metadata.bands.into(),
            band: 0,
            change: None,
        })
    }

    /// Chooses a band, counted from 1, with its own nodata value. A band that is chosen is never a colour picture.
    ///
    /// # Errors
    /// If the file has no such band.
    pub fn with_band(mut self, band: usize) -> Result<Self> {
        if !(1..=self.bands()).contains(&band) {
            let problem = format!("has no band {band}; choose one from 1 to {}", self.bands());
            return Err(Error::content(self.path(), problem));
        }
        self.band = band - 1;
        self.scaling = self.bands[self.band].scaling;
        self.is_rgb = false;
        Ok(self)
    }

    /// Passes each value through `change` as it is read, and so before any resampling. Nodata is passed as NaN,
    /// and NaN makes nodata. Land that no tile of a mosaic covers stays nodata.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("roads.asc");
    /// std::fs::write(&path, "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 30\nnodata_value 0\n7 0")?;
    /// let roads = ca_io::Raster::open(&path)?.map(|value| f64::from(value > 0.0));
    /// assert_eq!(roads.read()?, ndarray::array![[1.0, 0.0]]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn map(mut self, change: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        self.change = Some(match self.change.take() {
            Some(earlier) => Arc::new(move |value| change(earlier(value))),
            None => Arc::new(change),
        });
        self
    }

    /// A band, counted from 0, as it is stored: with no scale, offset or nodata value.
    pub(crate) fn stored_band(&self, band: usize) -> Self {
        Self { band, scaling: Scaling::default(), is_rgb: false, ..self.clone() }
    }

    pub(crate) fn placed_at(self, georeference: Georeference) -> Self {
        Self { georeference, ..self }
    }

    /// Replaces the band's nodata value.
    #[must_use]
    pub fn with_nodata(mut self, nodata: Option<f64>) -> Self {
        self.scaling.nodata = nodata;
        self
    }

    /// Replaces the coordinate system, for a file that names none or the wrong one.
    #[must_use]
    pub fn with_crs(mut self, crs: Crs) -> Self {
        self.georeference.crs = Some(crs);
        self
    }

    /// The path it was opened by, or that of its first tile.
    pub fn path(&self) -> &Path {
        &self.files[0]
    }

    /// The file, then each tile and sidecar that was read with it.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Its size, position and coordinate system.
    pub fn georeference(&self) -> &Georeference {
        &self.georeference
    }

    /// The number of bands in the file.
    pub fn bands(&self) -> usize {
        self.bands.len()
    }

    /// The number of files that the band is joined from: 1 unless it is a mosaic.
    pub fn tiles(&self) -> usize {
        self.decoder.tiles(self.band)
    }

    /// The band's description, if it has one.
    pub fn band_name(&self) -> Option<&str> {
        self.bands[self.band].name.as_deref()
    }

    /// The stored value that marks nodata in the band.
    pub fn nodata(&self) -> Option<f64> {
        self.scaling.nodata
    }

    /// The name that the file gives a class, in its category names, legend or attribute table.
    pub fn class_name(&self, code: i64) -> Option<&str> {
        self.bands[self.band].class_names.get(&code).map(String::as_str)
    }

    /// The red, green and blue that the file gives a class, in its palette or attribute table.
    pub fn class_colour(&self, code: i64) -> Option<[u8; 3]> {
        self.bands[self.band].class_colours.get(&code).copied()
    }

    pub(crate) fn band_list(&self) -> &[Band] {
        &self.bands
    }

    pub(crate) fn sample_type(&self) -> SampleType {
        self.sample_type
    }

    pub(crate) fn is_rgb(&self) -> bool {
        self.is_rgb
    }

    /// Checks that it is not a rendered image. GDAL marks any three bands of bytes as colours, so the values must
    /// show it too.
    ///
    /// # Errors
    /// If its bands are red, green and blue and none was [chosen](Raster::with_band), or if the file is damaged.
    pub fn check_not_picture(&self) -> Result<()> {
        if !self.is_rgb {
            return Ok(());
        }
        let [red, green, blue] = [0, 1, 2].map(|band| self.stored_band(band).sample());
        let mut colours = red?.into_iter().zip(green?).zip(blue?);
        if colours
            .any(|((red, green), blue)| (red != green || red != blue) && red.max(green).max(blue) > BRIGHT)
        {
            let problem = "is a colour picture (RGB), not a layer of values; export the class codes, not the rendered \
                           image, or if its bands are separate layers choose one with `band`";
            return Err(Error::content(self.path(), problem));
        }
        Ok(())
    }

    /// The values of up to 64 parts spread over the band, with NaN for nodata. A small band is read whole.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn sample(&self) -> Result<Vec<f64>> {
        let mut sample = Vec::new();
        for window in Window::spread(self.georeference.shape(), self.block_shape()) {
            self.scan(&window, &mut |_, _, values| {
                sample.extend_from_slice(values);
                Ok(())
            })?;
        }
        Ok(sample)
    }

    /// Whether the band is stored as integers, with no scale or offset.
    pub fn holds_integers(&self) -> bool {
        self.sample_type == SampleType::Integer && self.scaling.scale == 1.0 && self.scaling.offset == 0.0
    }

    /// The grid of the whole raster, in metres.
    ///
    /// # Errors
    /// As [`Georeference::grid`], naming the file.
    pub fn grid(&self) -> Result<Grid> {
        self.whole()?;
        self.georeference
            .grid()
            .map_err(|cause| Error::content(self.path(), format!("cannot be measured: {cause}")))
    }

    /// All its cells, if they are within the limits.
    pub(crate) fn whole(&self) -> Result<Window> {
        let refused =
            |cause| Error::unsupported(self.path(), format!("cannot be read whole: {cause}; clip it first"));
        Ok(Window::whole(self.georeference.frame().map_err(refused)?.shape()))
    }

    /// The whole band, indexed `(row, column)` from the north-west, with NaN for nodata.
    ///
    /// # Errors
    /// If the file is damaged, or past [`Grid`]'s limits.
    pub fn read(&self) -> Result<Array2<f32>> {
        self.read_whole(&each_valid(f32::NAN, |value| value as f32))
    }

    pub(crate) fn read_whole<T: Clone + Default + Send + Sync>(
        &self,
        convert: &impl Convert<T>,
    ) -> Result<Array2<T>> {
        let whole = self.whole()?;
        let mut cells = Array2::from_elem(self.georeference.shape(), T::default());
        self.fill(&whole, cells.view_mut(), convert)?;
        Ok(cells)
    }

    /// The rows and columns that are decoded together.
    pub(crate) fn block_shape(&self) -> (usize, usize) {
        self.decoder.block_shape()
    }

    /// Reads `window`, counted from the north-west, into `cells`, whose rows must be contiguous.
    pub(crate) fn fill<T: Send + Sync>(
        &self,
        window: &Window,
        cells: ArrayViewMut2<'_, T>,
        convert: &impl Convert<T>,
    ) -> Result<()> {
        self.fill_in_parts(window, cells, |part, mut cells| {
            self.scan(part, &mut |row, col, values| {
                let col = col - part.cols.start;
                let mut line = cells.slice_mut(s![row - part.rows.start, col..col + values.len()]);
                convert(values, line.as_slice_mut().expect("rows are contiguous"))
            })
        })
    }

    /// One for windows counted from the north-west, if the band is stored as a byte for each cell. [`Raster::decode`] gives
    /// the values of the bytes.
    pub(crate) fn byte_reader(&self) -> Option<ByteReader<'_>> {
        let ByteReader { copy, is_signed } = self.decoder.byte_reader(self.band)?;
        Some(ByteReader::new(is_signed, move |window, cells| self.fill_in_parts(window, cells, &copy)))
    }

    /// Has `read` fill, side by side, each part of `window` as it is stored.
    fn fill_in_parts<T: Send + Sync>(
        &self,
        window: &Window,
        mut cells: ArrayViewMut2<'_, T>,
        read: impl Fn(&Window, ArrayViewMut2<'_, T>) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut stored = window.clone();
        if self.georeference.south_up {
            let rows = self.georeference.shape().0;
            stored.rows = rows - window.rows.end..rows - window.rows.start;
            cells.invert_axis(Axis(0));
        }
        let mut tasks = Vec::new();
        for part in self.tasks(&stored) {
            let (head, rest) = cells.split_at(Axis(0), part.rows.len());
            tasks.push((part, head));
            cells = rest;
        }
        let outcomes = tasks.into_par_iter().map(|(part, cells)| read(&part, cells));
        outcomes.find_first(Result::is_err).unwrap_or(Ok(()))
    }

    /// Cuts a window of stored rows between blocks, so that none is decoded twice.
    pub(crate) fn tasks(&self, window: &Window) -> Vec<Window> {
        let height = ROWS_PER_TASK.next_multiple_of(self.block_shape().0);
        let tops = (window.rows.start / height * height..window.rows.end).step_by(height);
        let rows = tops.map(|top| top.max(window.rows.start)..window.rows.end.min(top + height));
        rows.map(|rows| Window { rows, cols: window.cols.clone() }).collect()
    }

    /// Turns stored `values` into the band's, with NaN for nodata.
    pub(crate) fn decode(&self, values: &mut [f64]) {
        self.scaling.apply(self.sample_type, values);
        if let Some(change) = &self.change {
            // Most of a map is long runs of one value.
            for run in values.chunk_by_mut(|a, b| a.to_bits() == b.to_bits()) {
                run.fill(change(if run[0].abs() < LOST_MARKER { run[0] } else { f64::NAN }));
            }
        }
    }

    /// Hands `take` each stretch of a stored row of `window`: its row, first column and values.
    pub(crate) fn scan(&self, window: &Window, take: Take<'_>) -> Result<()> {
        let footprint = if self.change.is_some() { self.decoder.footprint(self.band, window)? } else { None };
        self.decoder.scan(self.band, self.scaling.nodata, window, &mut |row, col, values| {
            self.decode(values);
            if let Some(footprint) = &footprint {
                let covered = footprint.slice(s![row - window.rows.start, col - window.cols.start..]);
                for (value, _) in values.iter_mut().zip(covered).filter(|(_, is_covered)| !**is_covered) {
                    *value = f64::NAN;
                }
            }
            take(row, col, values)
        })
    }
}

impl std::fmt::Debug for Raster {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Raster")
            .field("path", &self.path())
            .field("band", &(self.band + 1))
            .finish_non_exhaustive()
    }
}

/// The valid values of a sample, each once and rising.
pub(crate) fn distinct(sample: &[f64]) -> Vec<f64> {
    let runs = sample.chunk_by(|a, b| a == b).map(|run| run[0]);
    let mut values = Vec::from_iter(runs.filter(|value| value.abs() < LOST_MARKER));
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// Converts each value by `change`, and nodata to `nodata`.
pub(crate) fn each_valid<T: Copy + Sync>(nodata: T, change: impl Fn(f64) -> T + Sync) -> impl Convert<T> {
    move |values: &[f64], cells: &mut [T]| {
        for (cell, &value) in cells.iter_mut().zip(values) {
            *cell = if value.abs() < LOST_MARKER { change(value) } else { nodata };
        }
        Ok(())
    }
}
