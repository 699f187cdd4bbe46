//! Deep-CA (doi 10.11947/j.AGCS.2023.20220244): 3-D convolutions over a sequence of dates, then a ConvLSTM.

mod config;
mod dates;

use ca_core::{FitNote, Task};

use crate::config::Config;
use crate::fitting::Fitting;
use crate::network::{Examples, Sequence, Trained, memory};
use crate::networks::DeepCa;
use crate::review::Review;
use crate::{FittedNetwork, Loss, Network, Result, Training};
pub use config::DeepCaConfig;
use dates::Schedule;

impl DeepCaConfig {
    fn schedule(&self, task: &Task) -> Result<Schedule> {
        let years = task.history().years();
        let dates = (years.len() - 1).max(self.fewest_dates).min(self.dates);
        Ok(dates::schedule(&years, task.period(), dates)?)
    }
}

impl Config for DeepCaConfig {
    type Fitted = FittedNetwork<DeepCa>;

    fn review(&self, review: &mut Review) {
        review.within("dates", self.dates, 2..=12);
        review.within("fewest_dates", self.fewest_dates, 2..=12);
        review.widths("channels", &self.channels);
        review.widths("dense", &self.dense);
        review.widths("memory", &[self.memory]);
        review.within("the number of `dense` layers", self.dense.len(), 0..=16);
        review.within("dropout", self.dropout, 0.0..=0.95);
        review.sampling(&self.sampling);
        self.training.review(review);
    }

    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        let Schedule { inputs, outcome, .. } = self.schedule(fitting.task)?;
        let dates = inputs.len();
        let reason = format!("while the maps up to {outcome} are enough for only {dates} dates");
        review.inactive_if(dates < self.dates, "dates", reason);
        let reason = format!("while the maps up to {outcome} are enough for all {dates} `dates`");
        review.inactive_if(dates == self.dates, "fewest_dates", reason);
        let (features, _) = self.inputs.for_window(fitting.transitions());
        let sizes = fitting.sizes(&self.sampling, (inputs[dates - 1], outcome), features)?;
        let batch = self.training.dry_run(sizes.training, review);
        let config = Self { dates, ..self.clone() };
        Ok(sizes.memory(1)
            + memory::<DeepCa>(
                &config,
                fitting.channels(dates * sizes.inputs),
                [batch, dates],
                fitting.device,
            )?)
    }

    fn window(&self) -> usize {
        DeepCa::WINDOW
    }

    fn training(&mut self) -> Option<&mut Training> {
        Some(&mut self.training)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Self::Fitted> {
        let history = fitting.task.history();
        let schedule = self.schedule(fitting.task)?;
        let dates = schedule.inputs.len();
        fitting.notes.push(FitNote::Sequence { inputs: schedule.inputs.clone(), outcome: schedule.outcome });
        let period = (schedule.inputs[dates - 1], schedule.outcome);
        let samples = fitting.draw(&self.sampling, period)?;
        let (features, scaling) = self.inputs.for_window(fitting.transitions());
        let last = history.landscape(period.0)?;
        let landscapes = Sequence::of_years(&last, &schedule.inputs)?;
        let inputs =
            fitting.input_plan(features, last.year()).fit(&last, &samples, scaling)?.inputs().clone();
        let readers =
            landscapes.iter().map(|landscape| inputs.open(landscape)).collect::<Result<Vec<_>, _>>()?;

        let config = Self { dates, ..self.clone() };
        let channels = fitting.channels(dates * inputs.len());
        let examples =
            Examples::new(fitting, &readers, (&samples, period), DeepCa::field(self), self.augment)?;
        let network = DeepCa::new(&config, channels, &mut fitting.initialiser(0));
        let (network, curve) =
            examples.train("the network", network, (&self.training, Loss::CrossEntropy), fitting)?;
        fitting.curves.push(curve);
        let trained = Trained::new(&config, channels, &network, fitting.device)?;
        let fitted = FittedNetwork::new(trained, inputs, fitting.readout(true, &self.sampling, &samples));
        Ok(fitted.reading(Sequence { dates, spacing: schedule.spacing }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_equals_window_by_window, fit, ragged_city, zeros};
    use crate::{Optimiser, Sampling};
    use ca_core::Scope;

    #[test]
    fn the_paper_preset_has_its_shapes_and_over_the_raster_equals_window_by_window() {
        let paper = DeepCaConfig::paper();
        let city = ragged_city();
        let Training { epochs, batch, optimiser, learning_rate, patience, .. } = paper.training;
        assert_eq!(
            (epochs, batch, optimiser, learning_rate, patience > 0),
            (110, 32, Optimiser::Adam, 1e-4, true)
        );
        assert_eq!((&paper.sampling, paper.dropout), (&Sampling::plain(30_000, 0.5, 0.2), 0.5));
        let (network, mut maps) = zeros::<DeepCa>(&paper, 3 * 11, 2);
        for ((block, pool), (side, channels)) in
            network.blocks.iter().zip(&network.pools).zip([(14, 24), (9, 48), (3, 48)])
        {
            maps = pool.forward(block.forward(maps));
            assert_eq!(maps.dims(), [1, side, side, channels]);
        }
        assert_eq!(network.dense[0].1.forward(network.lstm.forward(maps)).dims(), [1, 1, 1, 512]);

        for mut config in [paper, DeepCaConfig::default()] {
            config.sampling.samples = 80;
            config.training = config.training.with_epochs(1);
            assert_equals_window_by_window(&fit(&config, &city, Scope::Urban), &city);
        }
    }
}
