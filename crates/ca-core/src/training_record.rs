//! What a fitted model remembers of the data that it learned from.

use std::ops::RangeInclusive;

use crate::{FitNote, History, Legend, Scope, Task, Year};

/// What a model has seen, which decides whether a validation of it is a fair test.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Provenance<'a> {
    /// It was made elsewhere, from years that cannot be told.
    Unknown,
    /// It is a formula of the landscape that it is given, and has learned nothing.
    Formula,
    /// It was fitted on this.
    Trained(&'a TrainingRecord),
}

/// The data that a model was fitted on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrainingRecord {
    /// The classes.
    pub legend: Legend,
    /// Which changes it learned.
    pub scope: Scope,
    /// The first and last year of the calibration period.
    pub period: (Year, Year),
    /// The side, in metres, of a square of a cell's area.
    pub cell_size: f64,
    /// For each driver that is a quantity, the lowest and highest value learned from, in the driver's units.
    pub driver_ranges: Vec<(String, RangeInclusive<f32>)>,
}

impl TrainingRecord {
    /// A record with no driver ranges yet.
    pub fn new(legend: Legend, scope: Scope, period: (Year, Year), cell_size: f64) -> Self {
        Self { legend, scope, period, cell_size, driver_ranges: Vec::new() }
    }

    /// That of a task, with no driver ranges yet.
    pub fn of(task: &Task) -> Self {
        Self::new(task.history().legend().clone(), task.scope(), task.period(), cell_size(task.history()))
    }

    /// What the user should know before running the model on `history`.
    pub fn notes(&self, history: &History) -> Vec<FitNote> {
        let sizes = [self.cell_size, cell_size(history)];
        Vec::from_iter(((sizes[1] / sizes[0] - 1.0).abs() > 0.1).then_some(FitNote::OtherCellSize(sizes)))
    }
}

fn cell_size(history: &History) -> f64 {
    history.grid().cell_size().iter().product::<f64>().sqrt()
}
