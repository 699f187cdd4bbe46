//! The few operations that networks need, so that each is written once for every backend.

use std::ops::Range;

use ndarray::{Array3, Array4, Axis};

use super::{Activation, Dense, Footprint};
use crate::Result;

/// The row and column, in a single map, of a footprint's top left corner.
pub(crate) type Place = (usize, usize);

/// The axes of a batch of maps, channels last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) count: usize,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) channels: usize,
}

impl Shape {
    pub(crate) fn squares(count: usize, side: usize, channels: usize) -> Self {
        Self { count, rows: side, cols: side, channels }
    }

    pub(crate) fn pixels(self) -> usize {
        self.count * self.rows * self.cols
    }

    pub(crate) fn with_channels(self, channels: usize) -> Self {
        Self { channels, ..self }
    }

    /// What a layer with this footprint makes of it, before any change of channels.
    pub(crate) fn after(self, footprint: &Footprint, places: Option<&[Place]>) -> Self {
        match places {
            Some(places) => Self::squares(places.len(), 1, self.channels),
            None => Self { rows: footprint.output(self.rows), cols: footprint.output(self.cols), ..self },
        }
    }

    /// For each output of an unpadded footprint, the pixel at its top left corner.
    pub(crate) fn corners(self, footprint: &Footprint, places: Option<&[Place]>) -> Vec<usize> {
        if let Some(places) = places {
            return places.iter().map(|(row, col)| row * self.cols + col).collect();
        }
        let output = self.after(footprint, None);
        let mut corners = Vec::with_capacity(output.pixels());
        for map in 0..self.count {
            for row in 0..output.rows {
                let start = (map * self.rows + row * footprint.stride) * self.cols;
                corners.extend((0..output.cols).map(|col| start + col * footprint.stride));
            }
        }
        corners
    }

    /// The pixel within one map under each tap of the output at `place`; `None` in the padding.
    pub(crate) fn under(
        self,
        footprint: &Footprint,
        (row, col): Place,
    ) -> impl Iterator<Item = Option<usize>> {
        let locate = |output: usize, tap: usize, size: usize| {
            (output * footprint.stride + tap).checked_sub(footprint.pad).filter(|place| *place < size)
        };
        let pixel = move |&(down, across): &Place| {
            Some(locate(row, down, self.rows)? * self.cols + locate(col, across, self.cols)?)
        };
        footprint.taps.iter().map(pixel)
    }
}

/// Values `[count, rows, cols, channels]`, on the host unless an engine holds them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Maps<V = Vec<f32>> {
    pub(crate) values: V,
    pub(crate) shape: Shape,
}

impl Maps {
    pub(crate) fn borrowed(&self) -> Maps<&[f32]> {
        Maps { values: &self.values, shape: self.shape }
    }
}

impl From<Array4<f32>> for Maps {
    fn from(windows: Array4<f32>) -> Self {
        let (count, rows, cols, channels) = windows.dim();
        Self { values: windows.into_raw_vec_and_offset().0, shape: Shape { count, rows, cols, channels } }
    }
}

impl From<Array3<f32>> for Maps {
    fn from(patch: Array3<f32>) -> Self {
        patch.insert_axis(Axis(0)).into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pooling {
    Max,
    Mean,
}

pub(crate) trait Engine: Sync {
    type Values: Clone + Send + Sync;
    type Weights: Send + Sync;

    /// How many cells to score in one go.
    const BATCH: usize;

    fn weights(&self, dense: &Dense) -> Self::Weights;

    /// For a layer that is asked only for places of a tile, whose rows fill whole [bands](ca_features::Tile::BAND).
    fn weights_for_bands(&self, _: &Footprint, dense: &Dense) -> Self::Weights {
        self.weights(dense)
    }

    fn upload(&self, maps: Maps) -> Maps<Self::Values>;

    fn download(&self, maps: Maps<Self::Values>) -> Result<Vec<f32>>;

    /// With `places`, one output for each of them in place of a map.
    fn convolve(
        &self,
        maps: &Maps<Self::Values>,
        footprint: &Footprint,
        weights: &Self::Weights,
        activation: Activation,
        places: Option<&[Place]>,
    ) -> Maps<Self::Values>;

    fn pool(&self, maps: &Maps<Self::Values>, footprint: &Footprint, pooling: Pooling) -> Maps<Self::Values>;

    /// The square of this side at each place, as a batch of small maps.
    fn cut(&self, maps: &Maps<Self::Values>, side: usize, places: &[Place]) -> Maps<Self::Values>;

    /// Sets maps of one size side by side along their channels.
    fn join(&self, parts: &[Maps<Self::Values>]) -> Maps<Self::Values>;

    fn channels(&self, maps: &Maps<Self::Values>, range: Range<usize>) -> Maps<Self::Values>;

    /// Each pixel less the one pixel of `origin`, with the squared length of that as one more channel.
    fn offsets_from(&self, maps: &Maps<Self::Values>, origin: &Maps<Self::Values>) -> Maps<Self::Values>;

    /// One step of a peephole LSTM, giving the hidden state and the cell state.
    ///
    /// The channels of `gates` are the input, forget, candidate and output sums in turn. `peepholes` is three
    /// maps, for the input, forget and output gates.
    fn lstm_step(
        &self,
        gates: &Maps<Self::Values>,
        cell: &Maps<Self::Values>,
        peepholes: &Maps<Self::Values>,
    ) -> [Maps<Self::Values>; 2];
}
