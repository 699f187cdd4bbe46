//! Scaled inputs, read from a landscape as tables, windows or tiles.

use std::sync::Arc;

use ca_core::{Cell, FeatureMaps, Landscape, Stream};
use ndarray::Array2;
use rayon::prelude::*;

use super::Inputs;
use crate::Result;
use crate::net::{Maps, Phase, Shape};

pub(crate) struct Reader<'a> {
    pub(crate) inputs: Inputs,
    maps: Arc<FeatureMaps<'a>>,
    /// The inputs that patches and windows hold.
    channels: Vec<usize>,
    cols: usize,
}

/// One of the eight ways to turn and mirror a square. 0 leaves it alone.
#[derive(Clone, Copy, Default)]
pub(crate) struct Turn(u8);

impl Turn {
    /// A random turn for a sample in training, if the model augments; else none.
    pub(crate) fn of(sample: usize, phase: Phase, augment: bool) -> Self {
        match phase {
            Phase::Training(stream) if augment => Self::random(stream.split(sample as u64)),
            _ => Self::default(),
        }
    }

    pub(crate) fn random(stream: Stream) -> Self {
        Self(stream.bits(0) as u8 % 8)
    }

    /// The pixel of the original that lands on each pixel of the turned square.
    pub(crate) fn sources(self, side: usize) -> impl Iterator<Item = usize> {
        let mirror = move |place: usize, bit: u8| if self.0 & bit == 0 { place } else { side - 1 - place };
        let (down, across) = if self.0 & 4 == 0 { (side, 1) } else { (1, side) };
        (0..side)
            .flat_map(move |row| (0..side).map(move |col| mirror(row, 1) * down + mirror(col, 2) * across))
    }
}

impl<'a> Reader<'a> {
    pub(crate) fn new(inputs: Inputs, maps: FeatureMaps<'a>, landscape: &Landscape) -> Self {
        Self {
            channels: (0..inputs.len()).collect(),
            inputs,
            maps: Arc::new(maps),
            cols: landscape.grid().cols(),
        }
    }

    /// A reader whose patches and windows hold only these inputs.
    pub(crate) fn only(&self, channels: &[usize]) -> Self {
        Self {
            inputs: self.inputs.clone(),
            maps: self.maps.clone(),
            channels: channels.to_vec(),
            cols: self.cols,
        }
    }

    /// `[cells, inputs]`, each column unbroken in memory, for cells in rising order.
    pub(crate) fn table(&self, cells: &[Cell]) -> Result<Array2<f32>> {
        Ok(self.inputs.apply(self.maps.at(cells)?))
    }

    /// One map. Beyond the edges of the grid, the nearest cell repeats.
    pub(crate) fn patch(&self, top: isize, left: isize, rows: usize, cols: usize) -> Maps {
        let shape = Shape { count: 1, rows, cols, channels: self.channels.len() };
        let mut values = vec![0.0; rows * cols * shape.channels];
        self.fill(top, left, cols, &mut values, None);
        Maps { values, shape }
    }

    /// The window of this side around each cell, turned as given.
    pub(crate) fn windows(&self, cells: impl ExactSizeIterator<Item = (Cell, Turn)>, side: usize) -> Maps {
        let shape = Shape::squares(cells.len(), side, self.channels.len());
        let mut values = vec![0.0; shape.pixels() * shape.channels];
        let windows = values.par_chunks_mut(side * side * shape.channels).zip(cells.collect::<Vec<_>>());
        windows.with_min_len(4).for_each(|(window, (cell, turn))| {
            let corner = |place: usize| place as isize - (side / 2) as isize;
            let sources: Option<Vec<_>> = (turn.0 != 0).then(|| turn.sources(side).collect());
            self.fill(
                corner(cell as usize / self.cols),
                corner(cell as usize % self.cols),
                side,
                window,
                sources.as_deref(),
            );
        });
        Maps { values, shape }
    }

    fn fill(&self, top: isize, left: isize, cols: usize, values: &mut [f32], sources: Option<&[usize]>) {
        let channels = self.channels.len();
        let mut plane = vec![0.0; values.len() / channels];
        for (channel, &input) in self.channels.iter().enumerate() {
            plane
                .chunks_mut(cols)
                .zip(top..)
                .for_each(|(line, row)| self.maps.read_row(input, row, left, line));
            self.inputs.columns[input].apply(&mut plane);
            let slots = values.chunks_exact_mut(channels).map(|pixel| &mut pixel[channel]);
            match sources {
                Some(sources) => slots.zip(sources).for_each(|(slot, &source)| *slot = plane[source]),
                None => slots.zip(&plane).for_each(|(slot, &value)| *slot = value),
            }
        }
    }
}
