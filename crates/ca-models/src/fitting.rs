//! What every model is given while it is being fitted.

use ca_core::{Driver, FitNote, Landscape, Progress, Scope, Stream, Task, TrainingCurve, Transitions, Year};
use ca_features::{Feature, InputPlan, InputReader, Scaling};

use crate::network::{Channels, Readout};
use crate::nn::Initialiser;
use crate::{Design, Device, Result, Samples, Sampling};

/// The tiles, trees or targets that estimates of memory take to be worked on at once. It is fixed, so that what is
/// refused does not depend on the threads.
pub(crate) const CONCURRENT_JOBS: usize = 4;

/// How large a fit will be.
pub(crate) struct Sizes {
    pub(crate) samples: usize,
    /// The samples that are not held out.
    pub(crate) training: usize,
    pub(crate) inputs: usize,
}

impl Sizes {
    /// The bytes of the samples, and of this many `copies` of the table of their inputs.
    pub(crate) fn memory(&self, copies: usize) -> usize {
        self.samples * (64 + copies * self.inputs * size_of::<f32>())
    }
}

pub(crate) struct Fitting<'a> {
    pub(crate) task: &'a Task,
    pub(crate) device: &'a Device,
    /// Weights to use in place of the shipped ones.
    pub(crate) pretrained: Option<crate::Pretrained>,
    pub(crate) progress: Progress<'a>,
    pub(crate) notes: Vec<FitNote>,
    pub(crate) curves: Vec<TrainingCurve>,
    pub(crate) coefficients: Vec<ca_core::Coefficient>,
}

impl<'a> Fitting<'a> {
    pub(crate) fn new(task: &'a Task, device: &'a Device, progress: Progress<'a>) -> Self {
        Self {
            task,
            device,
            pretrained: None,
            progress,
            notes: Vec::new(),
            curves: Vec::new(),
            coefficients: Vec::new(),
        }
    }

    pub(crate) fn scope(&self) -> Scope {
        self.task.scope()
    }

    pub(crate) fn transitions(&self) -> &'a Transitions {
        self.task.transitions()
    }

    /// How many outputs a model has.
    pub(crate) fn labels(&self) -> usize {
        self.transitions().groups().len()
    }

    pub(crate) fn stream(&self, purpose: &str) -> Stream {
        Stream::new(self.task.seed(), purpose)
    }

    /// Those of a network with so many `inputs`.
    pub(crate) fn channels(&self, inputs: usize) -> Channels {
        Channels { inputs, labels: self.labels() }
    }

    /// For the initial weights of the network of this `number`.
    pub(crate) fn initialiser(&self, number: usize) -> Initialiser {
        Initialiser::new(self.stream("weights").split(number as u64), self.device)
    }

    /// The landscape at the start of the calibration period.
    pub(crate) fn landscape(&self) -> Result<Landscape> {
        Ok(self.task.history().landscape(self.task.period().0)?)
    }

    pub(crate) fn draw(&mut self, sampling: &Sampling, period: (Year, Year)) -> Result<Samples> {
        let samples = sampling.draw(self.task.history(), period, self.scope(), self.task.seed())?;
        self.notes.extend(samples.note.clone());
        Ok(samples)
    }

    /// `features` and the drivers that were known in `year`. The other drivers are reported.
    pub(crate) fn input_plan(&mut self, features: Vec<Feature>, year: Year) -> InputPlan {
        let late = self.task.history().drivers().iter().filter(|driver| driver.at(year).is_none());
        self.notes
            .extend(late.map(|driver| FitNote::DriverDropped { driver: driver.name().to_owned(), year }));
        InputPlan::new(features, self.drivers(year), self.transitions())
    }

    /// The drivers that were known in `year`.
    pub(crate) fn drivers(&self, year: Year) -> impl Iterator<Item = &'a Driver> + use<'a> {
        self.task.history().drivers().iter().filter(move |driver| driver.at(year).is_some())
    }

    /// The sizes of a fit on `features` and the drivers, without drawing a sample.
    pub(crate) fn sizes(
        &self,
        sampling: &Sampling,
        period: (Year, Year),
        features: Vec<Feature>,
    ) -> Result<Sizes> {
        let [training, validation] = sampling.count(self.task, period)?;
        let inputs = InputPlan::new(features, self.drivers(period.0), self.transitions()).features().len();
        Ok(Sizes { samples: training + validation, training, inputs })
    }

    /// Samples of the calibration period, and their inputs from `landscape`, which is its start.
    pub(crate) fn prepare<'l>(
        &mut self,
        landscape: &'l Landscape,
        sampling: &Sampling,
        (features, scaling): (Vec<Feature>, Scaling),
    ) -> Result<(Samples, InputReader<'l>)> {
        let samples = self.draw(sampling, self.task.period())?;
        let reader = self.input_plan(features, landscape.year()).fit(landscape, &samples, scaling)?;
        Ok((samples, reader))
    }

    pub(crate) fn readout(&self, softmax: bool, sampling: &Sampling, samples: &Samples) -> Readout {
        let stay_weight = (sampling.design == Design::Focused).then_some(samples.stay_weight);
        Readout { scope: self.scope(), softmax, stay_weight }
    }
}
