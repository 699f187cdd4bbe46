//! Deep-CA (doi 10.11947/j.AGCS.2023.20220244): 3-D convolutions over a sequence of dates, then a ConvLSTM.

mod config;
mod dates;
mod lstm;
mod network;

use burn::tensor::Tensor;
use ca_core::{Cell, FitNote, Landscape, Stage, Task, Year};
use ca_features::{InputReader, Inputs, Orientation};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::fitting::Fitting;
use crate::net::tiles::Request;
use crate::net::{
    Dense, Engine, Footprint, Layer, Loss, Maps, Native, Objective, Params, Phase, Readout, Shape, Stack,
    Training,
};
use crate::review::Review;
use crate::scorer::Scorer;
use crate::{Error, Result, Samples};
pub use config::DeepCaConfig;
use dates::Schedule;
use lstm::{Lstm, SIDE};
use network::{Network, WINDOW};

/// The most training samples whose statistics are frozen into the batch normalisation.
const REFERENCE_SAMPLES: usize = 512;

/// The trained layers.
#[derive(Serialize, Deserialize)]
struct Layers {
    blocks: Stack,
    gates: Dense,
    peepholes: Vec<f32>,
    head: Stack,
}

/// [`Layers`] on an engine.
struct Loaded<'a, E: Engine> {
    engine: &'a E,
    dates: usize,
    blocks: Stack<E::Weights>,
    lstm: Lstm<E>,
    head: Stack<E::Weights>,
}

impl Layers {
    fn load<'a, E: Engine>(&self, engine: &'a E, dates: usize) -> Loaded<'a, E> {
        let peepholes =
            Maps { values: self.peepholes.clone(), shape: Shape::squares(3, SIDE, self.gates.outputs() / 4) };
        let lstm = Lstm { gates: engine.weights(&self.gates), peepholes: engine.upload(peepholes) };
        Loaded { engine, dates, blocks: self.blocks.load(engine), lstm, head: self.head.load(engine) }
    }
}

impl<E: Engine> Loaded<'_, E> {
    fn of_windows(&self, windows: &Maps<E::Values>) -> Maps<E::Values> {
        self.after_blocks(&self.blocks.run(self.engine, windows))
    }

    fn after_blocks(&self, sequences: &Maps<E::Values>) -> Maps<E::Values> {
        self.head.run(self.engine, &self.lstm.run(self.engine, sequences, self.dates))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    inputs: Inputs,
    dates: usize,
    spacing: f64,
    layers: Layers,
    readout: Readout,
}

fn windows(readers: &[InputReader<'_>], cells: &[(Cell, Orientation)]) -> Maps {
    Native.join(
        &readers
            .iter()
            .map(|reader| reader.windows(cells.iter().copied(), WINDOW).into())
            .collect::<Vec<_>>(),
    )
}

struct TrainingJob<'a> {
    network: Network<'a>,
    readers: &'a [InputReader<'a>],
    samples: &'a Samples,
    augment: bool,
    progress: ca_core::Progress<'a>,
}

impl TrainingJob<'_> {
    fn windows(&self, batch: &[usize], phase: Phase) -> Maps {
        let cells: Vec<_> =
            batch.iter().map(|&i| (self.samples.cells[i], phase.orientation(i, self.augment))).collect();
        windows(self.readers, &cells)
    }

    /// The layers for prediction, normalised by the statistics of some training samples in place of running means.
    fn freeze(&self, params: &Params) -> Result<Layers> {
        let training = &self.samples.training;
        let reference: Vec<usize> =
            training.iter().copied().step_by(training.len().div_ceil(REFERENCE_SAMPLES)).collect();
        self.network.freeze(params, self.windows(&reference, Phase::Validation))
    }
}

impl Objective<Params> for TrainingJob<'_> {
    fn loss(&self, params: &Params, batch: &[usize], phase: Phase) -> Tensor<1> {
        let stream =
            if let Phase::Training(stream) = phase { stream } else { ca_core::Stream::new(0, "dropout") };
        Loss::CrossEntropy.of(
            self.network.outputs(params, self.windows(batch, phase), stream.split(u64::MAX)),
            self.samples.labelled(batch),
        )
    }

    fn validation_loss(&self, params: &Params, samples: &[usize], batch: usize) -> Result<f32> {
        let frozen = self.freeze(params)?.load(&Native, self.readers.len());
        let outputs = samples.par_chunks(batch).map(|batch| {
            self.progress.report(Stage::Training("the network"), 0, 1)?;
            Ok(frozen.of_windows(&self.windows(batch, Phase::Validation)).values)
        });
        let outputs = outputs.collect::<Result<Vec<_>>>()?.concat();
        let shape = [samples.len(), outputs.len() / samples.len()];
        let outputs =
            Tensor::from_data(burn::tensor::TensorData::new(outputs, shape), &burn::tensor::Device::flex());
        Ok(crate::net::read(Loss::CrossEntropy.of(outputs, self.samples.labelled(samples)))?[0])
    }
}

impl DeepCaConfig {
    fn schedule(&self, task: &Task) -> Result<Schedule> {
        let years = task.history().years();
        let dates = (years.len() - 1).max(self.fewest_dates).min(self.dates);
        Ok(dates::schedule(&years, task.period(), dates)?)
    }
}

impl Config for DeepCaConfig {
    type Fitted = Fitted;

    fn review(&self, review: &mut Review) {
        review.within("dates", self.dates, 2..=12);
        review.within("fewest_dates", self.fewest_dates, 2..=12);
        review.widths("channels", &self.channels);
        review.widths("dense", &self.dense);
        review.widths("memory", &[self.memory]);
        review.within("the number of `dense` layers", self.dense.len(), 0..=16);
        review.within("dropout", self.dropout, 0.0..=0.95);
        review.add(self.sampling.check());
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
        let batch = self.training.dry_run(sizes.training, review).max(REFERENCE_SAMPLES.min(sizes.training));
        Ok(sizes.memory(1)
            + network::memory(self, dates, [sizes.inputs, fitting.labels()], batch, fitting.device)?)
    }

    fn window(&self) -> usize {
        WINDOW
    }

    fn training(&mut self) -> Option<&mut Training> {
        Some(&mut self.training)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Fitted> {
        let history = fitting.task.history();
        let schedule = self.schedule(fitting.task)?;
        let dates = schedule.inputs.len();
        fitting.notes.push(FitNote::Sequence { inputs: schedule.inputs.clone(), outcome: schedule.outcome });
        let samples = fitting.draw(&self.sampling, (schedule.inputs[dates - 1], schedule.outcome))?;
        let (features, scaling) = self.inputs.for_window(fitting.transitions());
        let last = history.landscape(schedule.inputs[dates - 1])?;
        let landscapes = sequence(&last, &schedule.inputs)?;
        let inputs =
            fitting.input_plan(features, last.year()).fit(&last, &samples, scaling)?.inputs().clone();
        let readers =
            landscapes.iter().map(|landscape| inputs.open(landscape)).collect::<Result<Vec<_>, _>>()?;

        let engine = fitting.engine();
        let (network, params) =
            Network::new(self, &engine, dates, [inputs.len(), fitting.labels()], fitting.stream("weights"));
        let job = TrainingJob {
            network,
            readers: &readers,
            samples: &samples,
            augment: self.augment,
            progress: fitting.progress,
        };
        let split = [&samples.training[..], &samples.validation];
        let (params, curve) = self.training.run(
            "the network",
            params,
            &job,
            split,
            fitting.stream("batches"),
            fitting.progress,
        )?;
        fitting.curves.push(curve);
        let layers = job.freeze(&params)?;
        let readout = fitting.readout(true, &self.sampling, &samples);
        Ok(Fitted { inputs, dates, spacing: schedule.spacing, layers, readout })
    }
}

impl Fitted {
    /// The landscapes of the sequence that ends with `last`.
    fn sequence(&self, last: &Landscape) -> Result<Vec<Landscape>> {
        let years = dates::sequence(&last.past().years(), last.year(), self.dates, self.spacing)?;
        sequence(last, &years)
    }
}

/// The landscapes of `years`, which end with `last`. A driver that is not yet known at an earlier date takes its
/// present values there.
fn sequence(last: &Landscape, years: &[Year]) -> Result<Vec<Landscape>> {
    let earlier = years[..years.len() - 1].iter().map(|&year| {
        let mut later = last.past().drivers().to_vec();
        later.retain(|driver| driver.at(year).is_none());
        Ok(last.past().landscape(year)?.with_drivers_of(&later, last.year())?)
    });
    earlier.chain([Ok(last.clone())]).collect()
}

impl Scorer for Fitted {
    fn score<E: Engine>(&self, engine: &E, request: Request<'_>) -> Result<Array2<f32>> {
        let landscapes = self.sequence(request.landscape)?;
        let readers =
            landscapes.iter().map(|landscape| self.inputs.open(landscape)).collect::<Result<Vec<_>, _>>()?;
        let loaded = self.layers.load(engine, self.dates);
        request.by_tile(self.readout, |tile| {
            let inputs = Native.join(
                &readers.iter().map(|reader| Maps::from(tile.read(reader, WINDOW))).collect::<Vec<_>>(),
            );
            // No block has a stride, so they run over the tile as they are.
            let blocks = loaded.blocks.run(engine, &engine.upload(inputs));
            let batches = tile
                .places()
                .chunks(E::BATCH / 2)
                .map(|places| engine.download(loaded.after_blocks(&engine.cut(&blocks, SIDE, places))));
            Ok(batches.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    fn check(&self, transitions: &ca_core::Transitions) -> Result<()> {
        let labels = transitions.groups().len();
        let Layers { blocks, gates, peepholes, head } = &self.layers;
        Error::damaged_unless(
            (2..=12).contains(&self.dates) && self.readout.is_sound(transitions.scope()),
            "its dates are impossible",
        )?;
        let Some((side, channels)) = blocks.shapes(WINDOW, self.dates * self.inputs.len())?.pop() else {
            return Error::damaged_unless(false, "it has no blocks");
        };
        let units = gates.outputs() / 4;
        let gates = Stack(vec![Layer::Convolve(
            Footprint::padded(SIDE),
            gates.clone(),
            crate::net::Activation::Linear,
        )]);
        let fits = gates.shapes(SIDE, channels / self.dates + units)? == [(side, 4 * units)]
            && peepholes.len() == 3 * SIDE * SIDE * units;
        let slides = !blocks.is_padded() && blocks.clone().over_whole_raster() == *blocks;
        Error::damaged_unless(fits && slides, "its LSTM does not fit its blocks")?;
        head.check(SIDE, units, labels)
    }

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn is_probability(&self) -> bool {
        self.readout.stay_weight.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_engines_agree, fit, ragged_city};
    use crate::{Optimiser, Sampling};
    use ca_core::Scope;

    #[test]
    fn the_paper_preset_has_its_shapes_and_over_the_raster_equals_window_by_window() {
        let mut paper = DeepCaConfig::paper();
        let city = ragged_city();
        let Training { epochs, batch, optimiser, learning_rate, patience, .. } = paper.training;
        assert_eq!(
            (epochs, batch, optimiser, learning_rate, patience > 0),
            (110, 32, Optimiser::Adam, 1e-4, true)
        );
        assert_eq!((&paper.sampling, paper.dropout), (&Sampling::plain(30_000, 0.5, 0.2), 0.5));
        paper.sampling.samples = 80;
        paper.training.epochs = 1;
        let fitted = fit(&paper, &city, Scope::Urban);
        let shapes = fitted.layers.blocks.shapes(19, 3 * fitted.inputs.len()).unwrap();
        assert_eq!(shapes, [(15, 24), (14, 24), (10, 48), (9, 48), (5, 48), (3, 48)]);
        assert_eq!(fitted.layers.head.shapes(3, 16).unwrap(), [(1, 512), (1, 64), (1, 2)]);

        let landscapes = fitted.sequence(&city.landscape(2015).unwrap()).unwrap();
        let readers: Vec<_> =
            landscapes.iter().map(|landscape| fitted.inputs.open(landscape).unwrap()).collect();
        assert_engines_agree(&fitted, fitted.readout, &landscapes[2], |cells| {
            let windows = windows(
                &readers,
                &cells.iter().map(|&cell| (cell, Orientation::default())).collect::<Vec<_>>(),
            );
            fitted
                .layers
                .load(&Native, 3)
                .after_blocks(&crate::net::twin::run(&fitted.layers.blocks, &windows))
                .values
        });
    }
}
