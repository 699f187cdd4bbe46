//! The windows and outcomes that a network is trained on.

use std::borrow::Cow;

use burn::tensor::Tensor;
use ca_core::{Cell, TrainingCurve, Transitions, Year, row_major};
use ca_features::{HoldoutBlocks, InputReader};

use super::{Field, Loss, Network, Phase, Training, join_channels};
use crate::fitting::Fitting;
use crate::nn::Maps;
use crate::{Device, Result, Samples};

/// Where the inputs of a batch come from.
enum Source {
    /// `[samples, channels]` on the device, for a network that sees one cell.
    Table(Tensor<2>),
    /// `[pixels, channels]` on the device: the whole map, with half a window around it.
    Raster(Tensor<2>),
    /// They are worked out for each batch, which takes least memory.
    Readers,
}

pub(crate) struct Examples<'a, 'r> {
    /// One for each date.
    readers: &'a [InputReader<'r>],
    samples: &'a Samples,
    field: Field,
    augment: bool,
    source: Source,
    device: &'a Device,
    transitions: &'a Transitions,
    /// The rows and columns of the grid.
    shape: (usize, usize),
    /// The maps at the start and end of the period.
    maps: [Cow<'a, [u8]>; 2],
    blocks: HoldoutBlocks,
    /// In a crop, cells are held out whose block comes no later than this.
    last_held_out: f32,
}

impl<'a, 'r> Examples<'a, 'r> {
    /// `samples` are of `period`. With `augment`, training rotates and mirrors them at random.
    pub(crate) fn new(
        fitting: &Fitting<'a>,
        readers: &'a [InputReader<'r>],
        (samples, period): (&'a Samples, (Year, Year)),
        field: Field,
        augment: bool,
    ) -> Result<Self> {
        let history = fitting.task.history();
        let device = fitting.device;
        let shape = history.grid().shape();
        let blocks = HoldoutBlocks::new(shape, fitting.task.seed());
        let orders = samples.validation.iter().map(|&i| blocks.order(samples.cells[i]));
        let mut examples = Self {
            readers,
            samples,
            field,
            augment,
            source: Source::Readers,
            device,
            transitions: fitting.transitions(),
            shape,
            maps: [row_major(history.map(period.0)?), row_major(history.map(period.1)?)],
            blocks,
            last_held_out: orders.fold(0.0, f32::max).min(0.5),
        };
        let half = field.side() / 2;
        let [rows, cols] = [shape.0, shape.1].map(|size| size + 2 * half);
        let channels = readers.len() * readers[0].patch(0, 0, 1, 1).len();
        if let ([reader], 0) = (readers, half) {
            let table = reader.table(&samples.cells)?;
            examples.source =
                Source::Table(device.upload(table.iter().copied().collect(), table.dim().into()));
        } else if !device.has_own_kernel() && device.can_hold(rows * cols * channels) {
            let corner = -(half as isize);
            let raster = join_channels(readers.iter().map(|reader| reader.patch(corner, corner, rows, cols)));
            examples.source =
                Source::Raster(device.upload(raster.into_raw_vec_and_offset().0, [rows * cols, channels]));
        }
        Ok(examples)
    }

    /// The inputs around the samples at `positions`.
    pub(crate) fn inputs(&self, positions: &[usize], phase: Phase) -> Maps {
        let side = self.field.side();
        let centres =
            || positions.iter().map(|&i| (self.samples.cells[i], phase.orientation(i, self.augment)));
        let select = |table: &Tensor<2>, rows| {
            table.clone().select(0, rows).reshape([positions.len(), side, side, table.dims()[1]])
        };
        let values = match &self.source {
            Source::Table(table) => select(table, self.device.upload_indices(positions.iter().copied())),
            Source::Raster(raster) => {
                let cols = self.shape.1;
                let width = cols + side / 2 * 2;
                let pixels = centres().flat_map(|(cell, orientation)| {
                    let corner = cell as usize / cols * width + cell as usize % cols;
                    orientation.sources(side).map(move |pixel| corner + pixel / side * width + pixel % side)
                });
                select(raster, self.device.upload_indices(pixels))
            }
            Source::Readers => {
                let windows =
                    join_channels(self.readers.iter().map(|reader| reader.windows(centres(), side)));
                Maps::of(windows, self.device).into_tensor()
            }
        };
        Maps::new(values, self.device).in_phase(phase)
    }

    /// The label and weight of each cell that those inputs score. One that is not to be learned from has no weight.
    fn truth(&self, positions: &[usize], phase: Phase) -> Vec<(u8, f32)> {
        let Field::Raster { crop, .. } = self.field else {
            return self.samples.labelled(positions).collect();
        };
        let (rows, cols) = self.shape;
        let [before, after] = &self.maps;
        let at = |centre: usize, pixel: usize| {
            let place = |centre: usize, within: usize, size: usize| {
                (centre + within).checked_sub(crop / 2).filter(|place| *place < size)
            };
            let cell =
                place(centre / cols, pixel / crop, rows)? * cols + place(centre % cols, pixel % crop, cols)?;
            let is_held_out = self.blocks.order(cell as Cell) <= self.last_held_out;
            self.transitions.outcome(before[cell], after[cell])?;
            (is_held_out == (phase == Phase::Validation)).then(|| (self.transitions.label(after[cell]), 1.0))
        };
        let of_crop = |&i: &usize| {
            let pixels = phase.orientation(i, self.augment).sources(crop);
            pixels.map(move |pixel| at(self.samples.cells[i] as usize, pixel).unwrap_or((0, 0.0)))
        };
        positions.iter().flat_map(of_crop).collect()
    }

    /// `[cells, labels]`. The network's outputs must have been [checked](Field::outputs).
    fn outputs(&self, network: &impl Network, positions: &[usize], phase: Phase) -> Tensor<2> {
        let labels = self.transitions.groups().len();
        let outputs = self
            .field
            .outputs(network, self.inputs(positions, phase), labels)
            .expect("the shape was checked");
        outputs.into_tensor().reshape([-1, labels as i32])
    }

    pub(crate) fn loss(
        &self,
        network: &impl Network,
        loss: Loss,
        positions: &[usize],
        phase: Phase,
    ) -> Tensor<1> {
        loss.of(self.outputs(network, positions, phase), self.truth(positions, phase))
    }

    /// Trains `network` on every sample. `name` labels its curve.
    pub(crate) fn train<N: Network>(
        &self,
        name: &str,
        network: N,
        (training, loss): (&Training, Loss),
        fitting: &Fitting<'_>,
    ) -> Result<(N, TrainingCurve)> {
        self.field.outputs(&network, self.inputs(&[0], Phase::Validation), fitting.labels())?;
        let objective = Classification { examples: self, loss };
        let split = [&self.samples.training[..], &self.samples.validation];
        training.run_on(
            (self.device, name),
            network.train(),
            &objective,
            split,
            fitting.stream(name),
            fitting.progress,
        )
    }
}

struct Classification<'e, 'a, 'r> {
    examples: &'e Examples<'a, 'r>,
    loss: Loss,
}

impl<N: Network> super::Objective<N> for Classification<'_, '_, '_> {
    fn loss(&self, network: &N, positions: &[usize], phase: Phase) -> Tensor<1> {
        self.examples.loss(network, self.loss, positions, phase)
    }

    fn loss_and_hits(
        &self,
        network: &N,
        positions: &[usize],
        phase: Phase,
    ) -> (Tensor<1>, Option<(Tensor<1>, usize)>) {
        let outputs = self.examples.outputs(network, positions, phase);
        let truth = self.examples.truth(positions, phase);
        let [cells, labels] = outputs.dims();
        let mut right = vec![0.0; cells * labels];
        let judged = || truth.iter().enumerate().filter(|(_, (_, weight))| *weight > 0.0);
        judged().for_each(|(cell, &(label, _))| right[cell * labels + usize::from(label)] = 1.0);
        let likeliest = outputs.clone().without_autodiff().argmax(1);
        let hits = self.examples.device.upload(right, [cells, labels]).gather(1, likeliest).sum();
        let hits = Some((hits, judged().count()));
        (self.loss.of(outputs, truth), hits)
    }
}
