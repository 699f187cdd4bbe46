//! Opening a raster and reading its cells.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ca_core::Grid;
use ndarray::{Array2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use crate::affine::Affine;
use crate::ascii_grid::AsciiGrid;
use crate::metadata::{Band, SampleType};
use crate::tiff::Tiff;
use crate::window::{Take, Window};
use crate::{Crs, Error, Georeference, Result, sidecar};

/// The fewest rows that one thread reads at a time.
const ROWS_PER_TASK: usize = 32;
/// Values this large, at the very end of the range of `f32`, are nodata markers whether tagged or not.
pub(crate) const LOST_MARKER: f64 = 3e38;

/// One band of a GeoTIFF or an Esri ASCII grid, read as GDAL reads it.
///
/// Opening reads only the header and the sidecar files. Values come with scale and offset applied. A cell is a
/// hole if a mask hides it, if it has the nodata value or if it is not finite.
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
pub struct Raster {
    /// The raster first, then its sidecars.
    files: Vec<PathBuf>,
    format: Format,
    georeference: Georeference,
    sample_type: SampleType,
    bands: Vec<Band>,
    /// Counted from 0.
    band: usize,
    /// What a block that the file leaves out holds.
    sparse: Vec<f64>,
}

enum Format {
    Tiff(Box<Tiff>),
    Ascii(AsciiGrid),
}

/// Turns a stretch of values, with NaN for holes, into cells.
pub(crate) trait Convert<T>: Fn(&[f64], &mut [T]) -> Result<()> + Sync {}
impl<T, F: Fn(&[f64], &mut [T]) -> Result<()> + Sync> Convert<T> for F {}

impl Raster {
    /// The most bands a file may have.
    pub const MAX_BANDS: usize = 1024;
    /// The most rows, or columns, a file may have. What is read from it must be within [`Grid`]'s limits.
    pub const MAX_SIDE: usize = 10_000_000;

    /// Opens band 1 of the file at `path`.
    ///
    /// # Errors
    /// If the file is missing, damaged, past the limits or of another format.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(256).read_to_end(&mut start))
            .map_err(|e| Error::open(path, e))?;
        let mut files = vec![path.to_owned()];
        let (mut format, mut metadata) = if start.starts_with(b"II") || start.starts_with(b"MM") {
            files.extend(Some(sidecar::appended(path, "msk")).filter(|mask| mask.is_file()));
            let (tiff, metadata) = Tiff::open(path, files.get(1).map(PathBuf::as_path))?;
            (Format::Tiff(Box::new(tiff)), metadata)
        } else if AsciiGrid::recognises(&start) {
            let (grid, metadata) = AsciiGrid::open(path)?;
            (Format::Ascii(grid), metadata)
        } else {
            return Err(Error::unsupported(
                path,
                "is not a GeoTIFF or an Esri ASCII grid; export it as GeoTIFF",
            ));
        };
        sidecar::apply(path, &mut metadata, &mut files)?;
        let sparse = metadata.bands.iter().map(|band| band.nodata.unwrap_or(0.0)).collect();
        if let Format::Tiff(tiff) = &mut format {
            tiff.choose_mask(&mut metadata.bands);
        }
        let ((rows, cols), transform) = (metadata.shape, metadata.transform.unwrap_or(Affine::IDENTITY));
        let georeference = Georeference::new(rows, cols, transform.0, metadata.crs)
            .map_err(|cause| Error::damaged(path, cause))?;
        Ok(Self {
            files,
            format,
            georeference,
            sample_type: metadata.sample_type,
            bands: metadata.bands,
            band: 0,
            sparse,
        })
    }

    pub(crate) fn check_header(path: &Path, (rows, cols): (usize, usize), bands: usize) -> Result<()> {
        if rows.max(cols) <= Self::MAX_SIDE && bands <= Self::MAX_BANDS {
            return Ok(());
        }
        let (sides, most) = (Self::MAX_SIDE, Self::MAX_BANDS);
        let problem = format!(
            "claims {rows} rows, {cols} columns and {bands} bands, past the limits of {sides} cells a side and \
             {most} bands; export only the part you need"
        );
        Err(Error::unsupported(path, problem))
    }

    /// Turns to another band, counted from 1.
    ///
    /// # Errors
    /// If the file has no such band.
    pub fn with_band(mut self, band: usize) -> Result<Self> {
        if !(1..=self.bands()).contains(&band) {
            let problem = format!("has no band {band}; choose one from 1 to {}", self.bands());
            return Err(Error::content(self.path(), problem));
        }
        self.band = band - 1;
        Ok(self)
    }

    /// Replaces the band's nodata value.
    #[must_use]
    pub fn with_nodata(mut self, nodata: Option<f64>) -> Self {
        self.bands[self.band].nodata = nodata;
        self
    }

    /// Replaces the coordinate system, for a file that names none or the wrong one.
    #[must_use]
    pub fn with_crs(mut self, crs: Crs) -> Self {
        self.georeference.crs = Some(crs);
        self
    }

    /// The path it was opened by.
    pub fn path(&self) -> &Path {
        &self.files[0]
    }

    /// The file, then each sidecar that was read with it.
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

    /// The band's description, if it has one.
    pub fn band_name(&self) -> Option<&str> {
        self.bands[self.band].name.as_deref()
    }

    /// The stored value that marks a hole in the band.
    pub fn nodata(&self) -> Option<f64> {
        self.bands[self.band].nodata
    }

    /// Whether the band is stored as integers, with no scale or offset.
    pub fn holds_integers(&self) -> bool {
        let band = &self.bands[self.band];
        self.sample_type == SampleType::Integer && band.scale == 1.0 && band.offset == 0.0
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

    /// The whole band, indexed `(row, column)` from the north-west, with NaN for holes.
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
        match &self.format {
            Format::Tiff(tiff) => tiff.block_shape(),
            Format::Ascii(_) => (1, self.georeference.shape().1),
        }
    }

    /// Reads `window`, counted from the north-west, into `cells`, whose rows must be contiguous.
    pub(crate) fn fill<T: Send + Sync>(
        &self,
        window: &Window,
        mut cells: ArrayViewMut2<'_, T>,
        convert: &impl Convert<T>,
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
        let outcomes = tasks.into_par_iter().map(|(part, mut cells)| {
            self.scan(&part, &mut |row, col, values| {
                let col = col - part.cols.start;
                let mut line = cells.slice_mut(s![row - part.rows.start, col..col + values.len()]);
                convert(values, line.as_slice_mut().expect("rows are contiguous"))
            })
        });
        outcomes.find_first(Result::is_err).unwrap_or(Ok(()))
    }

    /// Cuts a window of stored rows between blocks, so that none is decoded twice.
    pub(crate) fn tasks(&self, window: &Window) -> Vec<Window> {
        let height = ROWS_PER_TASK.next_multiple_of(self.block_shape().0);
        let tops = (window.rows.start / height * height..window.rows.end).step_by(height);
        let rows = tops.map(|top| top.max(window.rows.start)..window.rows.end.min(top + height));
        rows.map(|rows| Window { rows, cols: window.cols.clone() }).collect()
    }

    /// Hands `take` each stretch of a stored row of `window`: its row, first column and values.
    pub(crate) fn scan(&self, window: &Window, take: Take<'_>) -> Result<()> {
        let mut interpret = |row, col, values: &mut [f64]| {
            self.bands[self.band].interpret(self.sample_type, values);
            take(row, col, values)
        };
        match &self.format {
            Format::Tiff(tiff) => tiff.scan(self.band, window, self.sparse[self.band], &mut interpret),
            Format::Ascii(grid) => grid.scan(window, &mut interpret),
        }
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

/// Converts each value by `change`, and each hole to `hole`.
pub(crate) fn each_valid<T: Copy + Sync>(hole: T, change: impl Fn(f64) -> T + Sync) -> impl Convert<T> {
    move |values: &[f64], cells: &mut [T]| {
        for (cell, &value) in cells.iter_mut().zip(values) {
            *cell = if value.abs() < LOST_MARKER { change(value) } else { hole };
        }
        Ok(())
    }
}
