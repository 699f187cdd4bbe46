//! Reading a raster onto another grid.

use std::ops::Range;
use std::path::Path;

use ndarray::{Array2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use crate::affine::Point;
use crate::code_map::Coder;
use crate::crs::Reprojection;
use crate::raster::{Convert, distinct, each_valid};
use crate::resample::Patch;
use crate::window::Window;
use crate::write::write_integers;
use crate::{CodeMap, Error, Georeference, Raster, Resampling, Result, write_bands};

/// The most cells of a layer that are held at once while resampling it.
const PATCH_CELLS: usize = 1 << 22;
/// Positions are projected at every so many columns, and are linear between.
const EXACT_EVERY: usize = 16;
/// A layer with this many cells to a target cell, or more, is summarised and not sampled.
const FINER: f64 = 2.0;
/// CORINE, the longest legend in common use, has 44 classes.
const FEW_CLASSES: usize = 50;
/// Integers are the codes of districts if under one cell in this many differs from its neighbour.
const DISTRICT_WIDTH: usize = 10;

/// A raster seen on another grid, made by [`Raster::onto`]. Only the part that the grid needs is read.
///
/// Cells that coincide with the grid's, to a hundredth of a cell, are copied whatever the method. Cells outside
/// the raster are nodata.
///
/// ```
/// use ca_io::{Georeference, Raster, Resampling};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("fine.asc");
/// std::fs::write(&path, "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 15\n1 2\n3 6")?;
///
/// let coarse = Georeference::new(1, 1, [0.0, 30.0, 0.0, 30.0, 0.0, -30.0], None)?;
/// assert_eq!(Raster::open(&path)?.onto(&coarse)?.read(Resampling::Average)?[(0, 0)], 3.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Alignment<'a> {
    raster: &'a Raster,
    target: &'a Georeference,
    reprojection: Reprojection,
    /// The raster's `[column, row]` of the target's first cell, if cells coincide.
    offset: Option<[isize; 2]>,
}

impl std::fmt::Debug for Alignment<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Alignment").field("target", self.target).finish_non_exhaustive()
    }
}

impl Raster {
    /// Prepares to read the band onto `target`. If either has no coordinate system, they are taken to share one.
    ///
    /// # Errors
    /// If they do not overlap, if one has no position and their sizes differ, if a projection or a datum shift is
    /// unknown, or if the raster is a colour picture.
    pub fn onto<'a>(&'a self, target: &'a Georeference) -> Result<Alignment<'a>> {
        target.frame()?;
        self.check_not_picture()?;
        let place = self.georeference();
        let alignment = Alignment::new(self, target);
        let offset = alignment.offset;
        let refuse = |problem: String| Err(Error::misaligned(self.path(), problem));
        if offset.is_none() && !(place.is_located() && target.is_located()) {
            let difference = place.difference(target).unwrap_or_default();
            return refuse(format!(
                "{difference}, and one of the two has no position to align by; georeference it"
            ));
        }
        let (own, wanted) = (place.describe_extent(), target.describe_extent());
        if let Some(obstacle) = alignment.reprojection.obstacle().filter(|_| offset.is_none()) {
            return refuse(format!("spans {own} and the grid {wanted}, and {obstacle}"));
        }
        if alignment.window_under(&Window::whole(target.shape()), 0.0).cells() == 0 {
            if let Some(region) = &target.region {
                return self.onto(region).map(|_| alignment);
            }
            return refuse(format!(
                "does not overlap the grid: it spans {own}, and the grid {wanted}; check its coordinate system"
            ));
        }
        Ok(alignment)
    }
}

impl<'a> Alignment<'a> {
    pub(crate) fn new(raster: &'a Raster, target: &'a Georeference) -> Self {
        let place = raster.georeference();
        Self {
            raster,
            target,
            reprojection: place.reprojection_from(target),
            offset: place.offset_of(target),
        }
    }

    /// The method for classes if the raster has only a few whole numbers, or else that for quantities.
    /// Years count as classes. Other integers may be codes, so they are never interpolated; from a finer grid they
    /// are averaged, unless they lie in wide patches as districts do.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn method_by_values(&self) -> Result<Resampling> {
        let sample = self.raster.sample()?;
        let values = distinct(&sample);
        let is_whole = values.iter().all(|value| value.fract() == 0.0);
        let are_years = values.iter().all(|&value| value == 0.0 || (1800.0..=2035.0).contains(&value))
            && values.contains(&0.0);
        Ok(match (is_whole && (values.len() <= FEW_CLASSES || are_years), self.raster.holds_integers()) {
            (true, _) => self.method_for_classes(),
            (false, true) if self.is_finer() && !lies_in_patches(&sample) => Resampling::Average,
            (false, true) => Resampling::Nearest,
            (false, false) => self.method_for_quantities(),
        })
    }

    /// [`Resampling::Majority`] if the raster has two or more cells to each of the grid's, or else
    /// [`Resampling::Nearest`].
    pub fn method_for_classes(&self) -> Resampling {
        if self.is_finer() { Resampling::Majority } else { Resampling::Nearest }
    }

    /// [`Resampling::Average`] if the raster has two or more cells to each of the grid's, or else
    /// [`Resampling::Bilinear`].
    pub fn method_for_quantities(&self) -> Resampling {
        if self.is_finer() { Resampling::Average } else { Resampling::Bilinear }
    }

    /// What reading by `method` assumes and changes, each as a phrase that follows the file's name.
    pub fn adjustments(&self, method: Resampling) -> Vec<String> {
        let place = self.raster.georeference();
        let assumed = match (place.crs(), self.target.crs()) {
            _ if !place.is_located() && self.target.is_located() => {
                Some("has no position, and was taken to lie on the grid, whose size it has".to_owned())
            }
            (None, Some(crs)) => Some(format!("names no coordinate system, and was taken to be in {crs}")),
            (Some(crs), None) => {
                Some(format!("is in {crs}; the grid names no system, and was taken to share it"))
            }
            (Some(crs), Some(other)) if self.reprojection.obstacle().is_some() => Some(format!(
                "is in {crs}, which was taken to be the same as {other} since their cells coincide"
            )),
            _ => self.reprojection.assumption(),
        };
        let action = if self.offset.is_some() {
            "cut or padded to fit".into()
        } else {
            format!("resampled ({method})")
        };
        let changed =
            place.difference(self.target).map(|difference| format!("{difference}, and was {action}"));
        // Every layer is cut to a chunk.
        let changed = changed.filter(|_| !(self.target.is_chunk() && self.offset.is_some()));
        assumed.into_iter().chain(changed).collect()
    }

    /// Whether the raster reaches the centre of the grid's cell at `(row, column)`.
    pub fn covers(&self, (row, col): (usize, usize)) -> bool {
        let [x, y] = self.position([col as f64 + 0.5, row as f64 + 0.5]);
        let (rows, cols) = self.source_shape();
        (0.0..cols as f64).contains(&x) && (0.0..rows as f64).contains(&y)
    }

    /// The values on the grid, with NaN for nodata.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn read(&self, method: Resampling) -> Result<Array2<f32>> {
        self.gather(method, f32::NAN, &each_valid(f32::NAN, |value| value as f32))
    }

    /// The codes on the grid. `method` should be nearest or majority.
    ///
    /// # Errors
    /// As [`Raster::read_codes`].
    pub fn read_codes(&self, method: Resampling) -> Result<CodeMap> {
        if let Some(window) = self.coinciding_window()
            && let Some(map) = self.raster.codes_from_bytes(&window)?
        {
            return Ok(map);
        }
        let coder = Coder::new(self.raster.path());
        let encode = |values: &[f64], cells: &mut [u8]| coder.encode(values, cells);
        let cells = self.gather(method, ca_core::NODATA, &encode)?;
        Ok(coder.finish(cells))
    }

    /// The values on the grid at full precision, such as the eight-digit codes of districts.
    ///
    /// # Errors
    /// If the file is damaged.
    pub fn read_f64(&self, method: Resampling) -> Result<Array2<f64>> {
        let copy = each_valid(f64::NAN, |value| value);
        self.gather(method, f64::NAN, &copy)
    }

    /// Writes the values on the grid as a GeoTIFF: integers if the raster holds them and `method` keeps them
    /// whole, or else 32-bit floats.
    ///
    /// # Errors
    /// If the raster is damaged or `path` cannot be written.
    pub fn write(&self, path: impl AsRef<Path>, method: Resampling) -> Result<()> {
        if !(self.raster.holds_integers() && matches!(method, Resampling::Nearest | Resampling::Majority)) {
            let name = self.raster.band_name().unwrap_or_default();
            return write_bands(path, self.target, &[(name, self.read(method)?.view())]);
        }
        let values = self.read_f64(method)?;
        let range = [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick) as i64);
        let is_free = |marker: &i64| !(range[0]..=range[1]).contains(marker);
        let code = |value: f64| (!value.is_nan()).then_some(value as i64);
        write_integers(path.as_ref(), self.target, values.view(), range, is_free, code, None)
    }

    /// The raster's cells that are the grid's, if it has them all.
    pub(crate) fn coinciding_window(&self) -> Option<Window> {
        let window = self.offset.map(|_| self.window_under(&Window::whole(self.target.shape()), 0.0));
        window.filter(|window| window.shape() == self.target.shape())
    }

    /// `convert` takes the raster's own values where cells coincide, and else the resampled ones.
    fn gather<T: Clone + Send + Sync>(
        &self,
        method: Resampling,
        nodata: T,
        convert: &impl Convert<T>,
    ) -> Result<Array2<T>> {
        let whole = Window::whole(self.target.shape());
        let mut cells = Array2::from_elem(self.target.shape(), nodata);
        if let Some([left, top]) = self.offset {
            let window = self.window_under(&whole, 0.0);
            if window.cells() == 0 {
                return Ok(cells);
            }
            let shifted = |span: &Range<usize>, by: isize| span.start as isize - by..span.end as isize - by;
            let part = cells.slice_mut(s![shifted(&window.rows, top), shifted(&window.cols, left)]);
            self.raster.fill(&window, part, convert)?;
        } else {
            self.resample(method, &whole, cells.view_mut(), convert)?;
        }
        Ok(cells)
    }

    /// Fills `cells`, which are `part` of the target, halving it until what lies under it fits in memory.
    fn resample<T: Send + Sync>(
        &self,
        method: Resampling,
        part: &Window,
        mut cells: ArrayViewMut2<'_, T>,
        convert: &impl Convert<T>,
    ) -> Result<()> {
        let middle = [part.cols.start + part.cols.len() / 2, part.rows.start + part.rows.len() / 2];
        let size = self.footprint(middle.map(|index| index as f64));
        let margin = size[0].max(size[1]) + 2.0;
        let mut window = self.window_under(part, margin);
        let reach = margin * part.rows.len().max(part.cols.len()) as f64;
        if window.cols.len() as f64 > 4.0 * reach {
            // The part straddles the raster's cut, and the cells beside that may lie between the samples.
            window = self.window_under(part, margin + reach / Window::STEPS as f64);
        }
        let (block_rows, block_cols) = self.raster.block_shape();
        if window.cells() > PATCH_CELLS.max(block_rows * block_cols) && part.cells() > 1 {
            let (mut first, mut second) = (part.clone(), part.clone());
            let (head, tail) = if part.rows.len() >= part.cols.len() {
                (first.rows.end, second.rows.start) = (middle[1], middle[1]);
                cells.split_at(Axis(0), first.rows.len())
            } else {
                (first.cols.end, second.cols.start) = (middle[0], middle[0]);
                cells.split_at(Axis(1), first.cols.len())
            };
            self.resample(method, &first, head, convert)?;
            return self.resample(method, &second, tail, convert);
        }
        if window.cells() > ca_core::Grid::MAX_CELLS {
            let problem = "has over a billion cells under one cell of the grid; check its coordinate system";
            return Err(Error::misaligned(self.raster.path(), problem));
        }
        let mut values = Array2::zeros((window.rows.len(), window.cols.len()));
        if values.is_empty() {
            return Ok(());
        }
        self.raster.fill(&window, values.view_mut(), &each_valid(f64::NAN, |value| value))?;
        let patch = Patch { window, values };
        let outcomes = cells.outer_iter_mut().into_par_iter().enumerate().map(|(index, mut line)| {
            let row = (part.rows.start + index) as f64 + 0.5;
            let mut votes = Vec::new();
            let size = self.footprint([middle[0] as f64, row]);
            let centres = self.centres(row, part.cols.clone(), size);
            let values: Vec<_> =
                centres.map(|centre| patch.sample(method, centre, size, &mut votes)).collect();
            convert(&values, line.as_slice_mut().expect("rows are contiguous"))
        });
        outcomes.find_first(Result::is_err).unwrap_or(Ok(()))
    }

    /// The raster's columns and rows at a position in the target's.
    fn position(&self, [col, row]: Point) -> Point {
        match self.offset {
            Some([left, top]) => [col + left as f64, row + top as f64],
            None => {
                self.raster.georeference().cell_at(self.reprojection.apply(self.target.locate([col, row])))
            }
        }
    }

    /// The positions of the cell centres along one row of the target, whose cells have the footprint `size`.
    fn centres(&self, row: f64, cols: Range<usize>, size: Point) -> impl Iterator<Item = Point> {
        cols.clone().step_by(EXACT_EVERY).flat_map(move |first| {
            let count = EXACT_EVERY.min(cols.end - first);
            let [from, to] = [first, first + count - 1].map(|col| self.position([col as f64 + 0.5, row]));
            let step = [0, 1].map(|axis| (to[axis] - from[axis]) / (count - 1).max(1) as f64);
            // A longer step is across the raster's cut, and NaN is off its globe.
            let is_smooth = step[0].abs() <= 2.0 * size[0] && step[1].abs() <= 2.0 * size[1];
            (0..count).map(move |index| match is_smooth {
                true => [0, 1].map(|axis| from[axis] + step[axis] * index as f64),
                false => self.position([(first + index) as f64 + 0.5, row]),
            })
        })
    }

    /// How many of the raster's columns and rows a target cell spans.
    fn footprint(&self, [col, row]: Point) -> Point {
        let here = self.position([col, row]);
        let [ahead, behind] = [1.0, -1.0].map(|step| {
            let [across, down] = [[col + step, row], [col, row + step]].map(|cell| self.position(cell));
            [0, 1].map(|axis| (across[axis] - here[axis]).hypot(down[axis] - here[axis]).max(1e-3))
        });
        // One of the two may cross the raster's cut.
        if ahead[0] > 2.0 * behind[0] && behind[0] > 1e-3 { behind } else { ahead }
    }

    fn is_finer(&self) -> bool {
        let (rows, cols) = self.target.shape();
        self.footprint([cols as f64 / 2.0, rows as f64 / 2.0]).iter().product::<f64>() >= FINER - 1e-6
    }

    /// The raster's cells under `part` of the target, and within `margin` of its own cells around them.
    fn window_under(&self, part: &Window, margin: f64) -> Window {
        part.project(|cell| self.position(cell), margin, self.source_shape())
    }

    fn source_shape(&self) -> (usize, usize) {
        self.raster.georeference().shape()
    }
}

/// Whether neighbours seldom differ. Zeros are left out, since an amount has wide patches of those.
fn lies_in_patches(sample: &[f64]) -> bool {
    let cells = Vec::from_iter(sample.iter().filter(|value| value.abs() > 0.0));
    cells.chunk_by(|a, b| a == b).count() * DISTRICT_WIDTH < cells.len()
}
