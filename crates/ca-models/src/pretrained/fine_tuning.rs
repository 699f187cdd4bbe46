//! Pretrained weights, trained a little further on one city.

use ca_core::{Cell, Landscape, Year};
use ca_features::Orientation;
use rayon::prelude::*;

use super::WeightSet;
use super::examples::{CROP, City, Start};
use super::training::Job;
use crate::fitting::Fitting;
use crate::networks::GrowthNetwork;
use crate::nn::Maps;
use crate::{Network, Result, Training};

impl WeightSet {
    /// The weights after training on crops of about `area` cells in all, from `start` to the map of `end`; and the log
    /// odds that they give `cells` of `start`.
    pub(crate) fn fine_tuned(
        &self,
        (start, end): (&Landscape, Year),
        area: usize,
        cells: &[Cell],
        fitting: &mut Fitting<'_>,
    ) -> Result<(Self, Vec<f32>)> {
        let device = fitting.device;
        let start = &self.at_known_size(start)?;
        let mut tuned = self.clone();
        let period = (area > 0)
            .then(|| Start::new(fitting.task.history(), start, &self.inputs, &[end]))
            .transpose()?
            .flatten();
        let reader =
            period.as_ref().map_or_else(|| self.inputs.open(start), |period| Ok(period.reader.clone()))?;
        if let Some(period) = period {
            let city = City([vec![period], Vec::new()]);
            let job = Job {
                name: "the network",
                cities: &[&city],
                crops: area.div_ceil(CROP.crop().pow(2)),
                seed: fitting.task.seed(),
                device,
            };
            // A low rate keeps what the other cities taught.
            let training =
                Training { epochs: 4, batch: 4, learning_rate: 0.0007, patience: 0, ..Training::default() };
            let (network, curve) =
                job.run(self.network.module(device)?, self.network.channels, &training, fitting.progress)?;
            fitting.curves.push(curve);
            tuned.network = network;
        }
        let network = tuned.network.module(device)?;
        let side = GrowthNetwork::field(&()).side();
        let odds = cells.par_chunks(device.batch_of_windows()).map(|cells| {
            network.forward(Maps::of(
                reader.windows(cells.iter().map(|&cell| (cell, Orientation::default())), side),
                device,
            ))
        });
        Ok((tuned, Maps::table(odds.collect(), device)?.into_raw_vec_and_offset().0))
    }
}
