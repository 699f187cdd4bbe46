//! Features laid over a grid, and the layers made from them.

use ca_core::{Grid, NODATA, distance_to};
use ndarray::Array2;
use rayon::prelude::*;

use super::burn::{burn, trace};
use super::project::Projector;
use super::shape::{Shape, along, clip};
use super::{Vector, beyond};
use crate::affine::bounds;
use crate::code_map::{CodeMap, Coder};
use crate::crs::Reprojection;
use crate::error::{Error, Result};
use crate::georeference::Georeference;
use crate::ground;

/// Features may all lie off the grid, but one must come this near it, in metres.
const MAX_GAP: f64 = 100_000.0;

/// A [`Vector`]'s features in the columns and rows of a grid, made by [`Vector::onto`].
///
/// As in GDAL, a point falls on the cell under it, a line on a chain of cells one wide, and a polygon on the
/// cells whose centres it holds. Features are numbered in the file's order, and later ones lie on top.
#[derive(Debug)]
pub struct Overlay<'a> {
    vector: &'a Vector,
    target: &'a Georeference,
    grid: Grid,
    adjustments: Vec<String>,
    /// Each with the number of its feature.
    shapes: Vec<(usize, Shape)>,
}

impl Vector {
    /// Lays the features over `target`. If either has no coordinate system, they are taken to share one.
    ///
    /// Features in another system are first cut to within about 1,000 km of the grid, so those on the far side of
    /// the Earth, of a projection's cut or of the antimeridian do no harm.
    ///
    /// # Errors
    /// If the grid has no position, a projection or a datum shift is unknown, or no feature comes within 100 km of the grid.
    pub fn onto<'a>(&'a self, target: &'a Georeference) -> Result<Overlay<'a>> {
        let grid = target.grid()?;
        let reprojection = Reprojection::new(self.crs.as_ref(), None, target.crs(), target.centre());
        let refuse = |problem: String| Err(Error::misaligned(self.path(), problem));
        let crs = self.crs.as_ref().map_or("no stated coordinate system".to_owned(), ToString::to_string);
        if !target.is_located() {
            return refuse(
                "cannot be laid over a grid that has no position; georeference the maps".to_owned(),
            );
        }
        if let Some(obstacle) = reprojection.obstacle() {
            return refuse(format!(
                "is in {crs} and the grid spans {}, and {obstacle}",
                target.describe_extent()
            ));
        }
        let projector = Projector::new(self.crs.as_ref(), &reprojection, target, &grid);
        let shapes = self.features.par_iter().enumerate().flat_map_iter(|(number, feature)| {
            let shapes = feature.shapes.iter().flat_map(|shape| projector.project(shape));
            shapes.map(move |shape| (number, shape))
        });
        let action = match (&self.crs, target.crs()) {
            (Some(own), Some(grids)) if reprojection.projections().is_some() => {
                format!("is in {own}, and was projected to {grids} and rasterised")
            }
            (None, Some(crs)) => {
                format!("names no coordinate system, and was taken to be in {crs} and rasterised")
            }
            (Some(crs), None) => {
                format!("was rasterised; the grid names no system, and was taken to be in {crs}")
            }
            _ => "was rasterised".to_owned(),
        };
        let adjustments = reprojection.assumption().into_iter().chain([action]).collect();
        let overlay = Overlay { vector: self, target, grid, adjustments, shapes: shapes.collect() };
        if !overlay.shapes.iter().any(|(_, shape)| overlay.is_near(shape)) {
            if let Some(region) = &target.region {
                return self.onto(region).map(|_| overlay);
            }
            let [[west, south], [east, north]] = bounds(self.shapes().flat_map(Shape::points).copied());
            if west > east {
                return Err(Error::content(self.path(), "has no features; check that it is the right file"));
            }
            return refuse(format!(
                "does not overlap the grid: it spans x {west:.2} to {east:.2}, y {south:.2} to {north:.2} in \
                 {crs}, and the grid {}; check its coordinate system",
                target.describe_extent()
            ));
        }
        Ok(overlay)
    }
}

impl Overlay<'_> {
    /// What was assumed and changed, each as a phrase that follows the file's name.
    pub fn adjustments(&self) -> Vec<String> {
        self.adjustments.clone()
    }

    /// Gives the cells of each feature `value(its number)`, unless that is `None`, and the rest `background`.
    pub fn burn<T: Copy>(&self, background: T, value: impl Fn(usize) -> Option<T>) -> Array2<T> {
        let mut cells = Array2::from_elem(self.grid.shape(), background);
        for (value, shape) in self.shapes.iter().filter_map(|(number, shape)| Some((value(*number)?, shape)))
        {
            burn(shape, self.grid.shape(), &mut |cell| cells[cell] = value);
        }
        cells
    }

    /// A class map from each feature's code, where NaN is none.
    ///
    /// # Errors
    /// As [`Raster::read_codes`](crate::Raster::read_codes).
    pub fn codes(&self, codes: &[f64]) -> Result<CodeMap> {
        let coder = Coder::new(self.vector.path());
        let indices = codes.iter().map(|&code| coder.index(code)).collect::<Result<Vec<_>>>()?;
        Ok(coder.finish(
            self.burn(NODATA, |number| indices.get(number).copied().filter(|&index| index != NODATA)),
        ))
    }

    /// Metres on the ground from each cell to the nearest feature: to the centre of its nearest cell, or to its very edge if
    /// that lies off the grid. A polygon too small to hold a centre counts by its outline.
    ///
    /// # Errors
    /// None at present: the grid was checked by [`Vector::onto`].
    pub fn distance(&self) -> Result<Array2<f32>> {
        let size = self.grid.shape();
        let mut marks = Array2::from_elem(size, false);
        let mut outside = Vec::new();
        for (_, shape) in &self.shapes {
            let mut marked = false;
            burn(shape, size, &mut |cell| (marks[cell], marked) = (true, true));
            if !marked {
                shape.segments().for_each(|segment| {
                    trace(segment, size, &mut |cell| (marks[cell], marked) = (true, true))
                });
            }
            for segment in shape.segments() {
                let Some([enter, leave]) = clip(segment, size).filter(|_| marked) else {
                    outside.push(segment);
                    continue;
                };
                outside.extend((enter > 0.0).then(|| [segment[0], along(segment, enter)]));
                outside.extend((leave < 1.0).then(|| [along(segment, leave), segment[1]]));
            }
        }
        let mut metres = distance_to(marks.view(), &self.grid, |&mark| mark)?;
        let is_measured = self.target.is_in_degrees() || self.target.is_distorted();
        let degrees = self.target.degrees().filter(|_| is_measured);
        beyond::lower(metres.view_mut(), &self.grid, &outside, &|from, to| {
            degrees.as_ref().map(|degrees| ground::distance(degrees(from), degrees(to)))
        });
        Ok(metres)
    }

    /// How much lies in each cell, per square kilometre of ground: points, kilometres of line or square kilometres of
    /// polygon, each times `weight(its feature's number)`. A weight of NaN counts as 0.
    pub fn amounts(&self, weight: impl Fn(usize) -> f64) -> Array2<f32> {
        let (grid, size) = (&self.grid, self.grid.shape());
        let mut amounts = Array2::<f32>::zeros(size);
        let mut add = |cell: (usize, usize), amount: f64| {
            amounts[cell] += (amount * 1e6 / grid.cell_shape(cell).area()) as f32
        };
        for (weight, shape) in self.shapes.iter().map(|(number, shape)| (weight(*number), shape)) {
            match shape {
                _ if weight.is_nan() => {}
                Shape::Point(_) => burn(shape, size, &mut |cell| add(cell, weight)),
                Shape::Polygon(..) => {
                    burn(shape, size, &mut |cell| add(cell, weight * grid.cell_shape(cell).area() / 1e6))
                }
                Shape::Line(_) => {
                    for part in
                        shape.segments().filter_map(|ends| Some(clip(ends, size)?.map(|at| along(ends, at))))
                    {
                        let [across, down] = [0, 1].map(|axis| part[1][axis] - part[0][axis]);
                        let pieces = (4.0 * across.hypot(down)).ceil();
                        for [col, row] in
                            (0..pieces as usize).map(|piece| along(part, (piece as f64 + 0.5) / pieces))
                        {
                            let cell = ((row as usize).min(size.0 - 1), (col as usize).min(size.1 - 1));
                            let metres = grid.cell_shape(cell).distance(down, across);
                            add(cell, weight * metres / 1e3 / pieces);
                        }
                    }
                }
            }
        }
        amounts
    }

    fn is_near(&self, shape: &Shape) -> bool {
        let [low, high] = bounds(shape.points().copied());
        let cell = self.grid.cell_size();
        let size = [self.grid.cols() as f64, self.grid.rows() as f64];
        (0..2).all(|axis| (low[axis] - size[axis]).max(-high[axis]) * cell[axis] <= MAX_GAP)
    }
}
