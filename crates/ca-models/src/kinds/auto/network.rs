//! `auto`'s small fully convolutional network, trained on tiles.

use ca_core::{Cell, Stream, TrainingCurve, Year, row_major};
use ca_features::{HoldoutBlocks, InputReader};

use crate::fitting::Fitting;
use crate::net::{Activation, Architecture, Engine, Footprint, Loss, Params, Phase, Stack, Training};
use crate::{Result, Samples};

/// The side of the window behind one output.
pub(super) const WINDOW: usize = 7;
/// The side of the outputs of a training tile.
const TILE: usize = 13;
const EPOCHS: usize = 4;

pub(super) struct TrainingJob<'a, 'r> {
    pub(super) reader: &'a InputReader<'r>,
    pub(super) channels: usize,
    pub(super) period: (Year, Year),
    pub(super) samples: &'a Samples,
    /// For each sample, its weight in the draw of the tiles' centres.
    pub(super) weights: Vec<f64>,
    pub(super) tiles: usize,
}

impl TrainingJob<'_, '_> {
    pub(super) fn train(&self, fitting: &Fitting<'_>) -> Result<(Stack, TrainingCurve)> {
        let network = Architecture::new(WINDOW, self.channels)
            .convolve(Footprint::square(3), 16, Activation::Relu)
            .convolve(Footprint::square(3).dilated(2), 32, Activation::Relu)
            .dense(16, Activation::Relu)
            .dense(fitting.labels(), Activation::Linear)
            .initialise(fitting.stream("weights").rng());
        let history = fitting.task.history();
        let before = row_major(history.map(self.period.0)?);
        let after = row_major(history.map(self.period.1)?);
        let transitions = fitting.transitions();
        let (rows, cols) = history.grid().shape();
        let blocks = HoldoutBlocks::new(history.grid().shape(), fitting.task.seed());
        let held_out_below = self
            .samples
            .validation
            .iter()
            .map(|&i| blocks.order(self.samples.cells[i]))
            .fold(0.0, f32::max)
            .min(0.5);

        let truth = |centre: Cell, pixel: usize, phase: Phase| {
            let place = |centre: usize, within: usize, size: usize| {
                (centre + within).checked_sub(TILE / 2).filter(|place| *place < size)
            };
            let cell = place(centre as usize / cols, pixel / TILE, rows)? * cols
                + place(centre as usize % cols, pixel % TILE, cols)?;
            let in_phase = (blocks.order(cell as Cell) <= held_out_below) == (phase == Phase::Validation);
            (in_phase && transitions.outcome(before[cell], after[cell]).is_some())
                .then(|| (transitions.label(after[cell]), 1.0))
        };
        let centres = [&self.samples.training, &self.samples.validation]
            .map(|part| WeightedSampler::new(part, &self.weights));
        let engine = fitting.engine();
        let validation_stream = fitting.stream("validation tiles");
        let objective = |params: &Params, tiles: &[usize], phase: Phase| {
            let (centres, stream) = if let Phase::Training(stream) = phase {
                (&centres[0], stream)
            } else {
                (&centres[1], validation_stream)
            };
            let draw = |&tile: &usize| {
                (self.samples.cells[centres.draw(stream, tile)], phase.orientation(tile, true))
            };
            let tiles: Vec<_> = tiles.iter().map(draw).collect();
            let outputs = network.bind(params).run(
                &engine,
                &engine.upload(self.reader.windows(tiles.iter().copied(), TILE + WINDOW - 1).into()),
            );
            let truth = tiles.iter().flat_map(|&(centre, orientation)| {
                orientation.sources(TILE).map(move |pixel| truth(centre, pixel, phase).unwrap_or((0, 0.0)))
            });
            Loss::CrossEntropy.of(outputs.values, truth)
        };
        let numbers: Vec<usize> = (0..self.tiles.div_ceil(EPOCHS)).collect();
        let held_out = &numbers[..numbers.len().min(self.samples.validation.len()).min(128)];
        let training =
            Training { epochs: EPOCHS, batch: 16, learning_rate: 0.01, patience: 0, ..Training::default() };
        let params = engine.params(network.weights());
        let (params, curve) = training.run(
            "the network",
            params,
            &objective,
            [&numbers, held_out],
            fitting.stream("tiles"),
            fitting.progress,
        )?;
        Ok((network.bind(&params).to_host()?, curve))
    }
}

/// Draws samples in proportion to their weights.
struct WeightedSampler<'a> {
    samples: &'a [usize],
    cumulative: Vec<f64>,
}

impl<'a> WeightedSampler<'a> {
    fn new(samples: &'a [usize], weights: &[f64]) -> Self {
        let cumulative = samples.iter().scan(0.0, |sum, &i| {
            *sum += weights[i];
            Some(*sum)
        });
        Self { samples, cumulative: cumulative.collect() }
    }

    fn draw(&self, stream: Stream, key: usize) -> usize {
        let draw = f64::from(stream.split(u64::MAX).uniform(key as u64))
            * self.cumulative[self.cumulative.len() - 1];
        self.samples[self.cumulative.partition_point(|&sum| sum < draw).min(self.samples.len() - 1)]
    }
}

/// The log odds of one label, from a cell's raw outputs.
pub(super) fn odds(outputs: &[f32], label: usize) -> f32 {
    if let [a, b] = outputs {
        return if label == 1 { b - a } else { a - b };
    }
    let rest: f32 = outputs
        .iter()
        .enumerate()
        .filter(|(i, _)| *i != label)
        .map(|(_, output)| crate::net::exp(output - outputs[label]))
        .sum();
    -rest.max(1e-9).ln()
}
