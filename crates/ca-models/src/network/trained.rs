//! A trained network, and its outputs over a tile.

use ca_core::Stream;
use ca_features::Tile;
use ndarray::Array3;
use serde::{Deserialize, Serialize};

use super::{Channels, Field, Network, Weights};
use crate::nn::{Initialiser, Maps};
use crate::{Device, Error, Result};

/// All that is needed to build a network again, on any device.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Trained<N: Network> {
    pub(crate) config: N::Config,
    pub(crate) channels: Channels,
    pub(crate) weights: Weights,
}

impl<N: Network> Trained<N> {
    pub(crate) fn new(config: &N::Config, channels: Channels, network: &N, device: &Device) -> Result<Self> {
        Ok(Self { config: config.clone(), channels, weights: Weights::of(network, device)? })
    }

    /// Checks what was read from a file, so that predicting cannot panic.
    pub(crate) fn check(&self, expected: Channels) -> Result<()> {
        Error::damaged_unless(self.channels == expected, "its network does not fit its inputs or classes")?;
        N::check(&self.config)?;
        N::field(&self.config).check()?;
        self.weights.check(&self.blank(&Device::cpu()))
    }

    fn blank(&self, device: &Device) -> N {
        N::new(&self.config, self.channels, &mut Initialiser::new(Stream::new(0, "unused"), device))
    }

    pub(crate) fn module(&self, device: &Device) -> Result<N> {
        self.weights.load(self.blank(device), device)
    }

    pub(crate) fn on<'a>(&self, device: &'a Device) -> Result<Predictor<'a, N>> {
        Ok(Predictor {
            network: self.module(device)?,
            field: N::field(&self.config),
            labels: self.channels.labels,
            device,
        })
    }
}

/// A network on a device.
pub(crate) struct Predictor<'a, N> {
    network: N,
    field: Field,
    labels: usize,
    device: &'a Device,
}

impl<N: Network> Predictor<'_, N> {
    /// The raw outputs of each of a tile's cells in turn, in two uploads and one read-back. `read` is as [`Tile::read`].
    pub(crate) fn outputs(
        &self,
        tile: &Tile,
        read: impl FnOnce(&Tile, usize) -> Array3<f32>,
    ) -> Result<Vec<f32>> {
        let aligned = matches!(self.field, Field::Raster { .. }).then(|| tile.aligned());
        let tile = aligned.as_ref().unwrap_or(tile);
        let margin = self.field.margin();
        let inputs = read(tile, 2 * margin + 1);
        let (rows, cols, channels) = inputs.dim();
        let outputs = self.device.in_turn(|| {
            let values = self.device.upload(inputs.into_raw_vec_and_offset().0, [1, rows, cols, channels]);
            let maps = Maps::new(values, self.device);
            let maps =
                if let Field::Window(side) = self.field { maps.windows(side, tile.places()) } else { maps };
            self.device.read(self.field.outputs(&self.network, maps, self.labels)?.into_tensor())
        })?;
        if aligned.is_none() {
            return Ok(outputs);
        }
        let at = |&(row, col): &(usize, usize)| {
            &outputs[(row * (cols - 2 * margin) + col) * self.labels..][..self.labels]
        };
        Ok(tile.places().iter().flat_map(at).copied().collect())
    }
}
