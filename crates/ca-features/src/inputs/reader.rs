//! Scaled inputs, read from a landscape as tables, windows or tiles.

use std::sync::Arc;

use ca_core::{Cell, Error, Result, Stream, check_cells};
use ndarray::{Array2, Array3, Array4};
use rayon::prelude::*;

use super::Inputs;
use crate::FeatureMaps;
use crate::rect::Rect;
use crate::selection::Selection;

/// Reads [`Inputs`] anywhere on one landscape. Beyond the edges of the grid, the nearest cell repeats.
#[derive(Clone, Debug)]
pub struct InputReader<'a> {
    inputs: Inputs,
    maps: Arc<FeatureMaps<'a>>,
    /// The inputs that patches and windows hold.
    channels: Vec<usize>,
}

/// One of the eight ways to rotate and mirror a square, for augmentation. The default leaves it as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation(u8);

impl Orientation {
    /// One of the eight, each as likely.
    pub fn random(stream: Stream) -> Self {
        Self(stream.bits(0) as u8 % 8)
    }

    /// For each pixel of a square of this `side` in row-major order, the pixel of the original that lands on it.
    pub fn sources(self, side: usize) -> impl Iterator<Item = usize> {
        let mirror = move |place: usize, bit: u8| if self.0 & bit == 0 { place } else { side - 1 - place };
        let (down, across) = if self.0 & 4 == 0 { (side, 1) } else { (1, side) };
        (0..side)
            .flat_map(move |row| (0..side).map(move |col| mirror(row, 1) * down + mirror(col, 2) * across))
    }
}

impl<'a> InputReader<'a> {
    /// A reader of `maps`, which must have been prepared for the features of `inputs`.
    ///
    /// # Errors
    /// If they differ in number, or there is none.
    pub fn new(inputs: Inputs, maps: FeatureMaps<'a>) -> Result<Self> {
        Error::check_range("the number of features", maps.count(), inputs.len().max(1)..=inputs.len())?;
        Ok(Self { channels: (0..inputs.len()).collect(), inputs, maps: Arc::new(maps) })
    }

    /// What it reads.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Makes the input at `position` always 0. A position past the last is passed over.
    pub fn zero_input(&mut self, position: usize) {
        if let Some(column) = self.inputs.columns.get_mut(position) {
            column.scale.set_to_zero();
        }
    }

    /// A reader whose patches and windows hold only the inputs at these positions.
    ///
    /// # Errors
    /// If there is none, or one is past the last.
    pub fn only(&self, channels: &[usize]) -> Result<Self> {
        let last = channels.iter().copied().max().unwrap_or(usize::MAX);
        Error::check_range("the position of an input", last, 0..=self.inputs.len() - 1)?;
        Ok(Self { channels: channels.to_vec(), ..self.clone() })
    }

    /// A table `[cells, inputs]` in column-major order, for `cells` in rising order.
    ///
    /// # Errors
    /// If the cells are out of order or off the grid.
    pub fn table(&self, cells: &[Cell]) -> Result<Array2<f32>> {
        self.inputs.apply(self.maps.at(cells)?)
    }

    /// The columns of that table, one after another. Each is made when it is asked for, which suits the cells of a tile.
    ///
    /// # Errors
    /// If the cells are out of order or off the grid.
    pub fn columns(&self, cells: &[Cell]) -> Result<impl Iterator<Item = Vec<f32>>> {
        check_cells(self.maps.landscape(), cells)?;
        let selections = Selection::covering(cells, self.maps.landscape().grid().cols());
        Ok(self.inputs.columns.iter().enumerate().map(move |(input, column)| {
            let mut values = self.maps.column(input, &selections, cells.len());
            column.apply(&mut values);
            values
        }))
    }

    /// A rectangle `[rows, cols, channels]` whose north-west cell is in row `top` and column `left`.
    pub fn patch(&self, top: isize, left: isize, rows: usize, cols: usize) -> Array3<f32> {
        let mut patch = Array3::zeros((rows, cols, self.channels.len()));
        if !patch.is_empty() {
            let values = patch.as_slice_mut().expect("a new array is contiguous");
            self.fill(Rect { top, left, rows, cols }, values, None);
        }
        patch
    }

    /// The window of this `side` around each cell, oriented as given: `[cells, side, side, channels]`.
    pub fn windows(&self, cells: impl IntoIterator<Item = (Cell, Orientation)>, side: usize) -> Array4<f32> {
        let cells = Vec::from_iter(cells);
        let cols = self.maps.landscape().grid().cols();
        let mut windows = Array4::zeros((cells.len(), side, side, self.channels.len()));
        let values = windows.as_slice_mut().expect("a new array is contiguous");
        let each = values.par_chunks_mut((side * side * self.channels.len()).max(1)).zip(cells);
        each.with_min_len(4).for_each(|(window, (cell, orientation))| {
            let corner = |place: usize| place as isize - (side / 2) as isize;
            let sources: Option<Vec<_>> = (orientation.0 != 0).then(|| orientation.sources(side).collect());
            let (top, left) = (corner(cell as usize / cols), corner(cell as usize % cols));
            self.fill(Rect { top, left, rows: side, cols: side }, window, sources.as_deref());
        });
        windows
    }

    /// Writes the inputs of each pixel of `rect`, or of its pixels at `sources`, in turn.
    fn fill(&self, rect: Rect, values: &mut [f32], sources: Option<&[usize]>) {
        /// Channels that are interleaved at once, so that each write is of several values.
        const GROUP: usize = 4;
        let channels = self.channels.len();
        let mut planes =
            self.maps.planes(&self.channels, rect).zip(&self.channels).map(|(mut plane, &input)| {
                self.inputs.columns[input].apply(&mut plane);
                sources.map(|sources| sources.iter().map(|&source| plane[source]).collect()).unwrap_or(plane)
            });
        let grouped = channels / GROUP * GROUP;
        for first in (0..grouped).step_by(GROUP) {
            let [a, b, c, d]: [Vec<f32>; GROUP] =
                std::array::from_fn(|_| planes.next().expect("they were counted"));
            let pixels = a.iter().zip(&b).zip(c.iter().zip(&d));
            for (pixel, ((a, b), (c, d))) in values.chunks_exact_mut(channels).zip(pixels) {
                pixel[first..first + GROUP].copy_from_slice(&[*a, *b, *c, *d]);
            }
        }
        for (plane, channel) in planes.zip(grouped..) {
            values.chunks_exact_mut(channels).zip(plane).for_each(|(pixel, value)| pixel[channel] = value);
        }
    }
}
