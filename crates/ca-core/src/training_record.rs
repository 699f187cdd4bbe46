//! What a fitted model remembers of the data that it learned from.

use std::ops::RangeInclusive;

use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};

use crate::{
    Class, Error, FitNote, History, Landscape, Legend, NODATA, Result, Scope, Task, Transitions, Year,
};

/// What a model has seen, which decides whether a validation of it is a fair test.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Provenance<'a> {
    /// It was made elsewhere, from years that cannot be told.
    Unknown,
    /// It is a formula of the landscape that it is given, and has learned nothing.
    Formula,
    /// It was trained on urban growth elsewhere. Its [notes](crate::SuitabilityModel::notes) say if it has seen a place.
    Pretrained,
    /// It was fitted on this.
    Trained(&'a TrainingRecord),
}

/// The data that a model was fitted on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

    /// The record of a model fitted on `task`, with no driver ranges yet.
    pub fn of(task: &Task) -> Self {
        Self::new(task.history().legend().clone(), task.scope(), task.period(), cell_size(task.history()))
    }

    /// What the user should know before running the model on `history`: that its cells are of another size, or that
    /// a class is matched by its code alone.
    pub fn notes(&self, history: &History) -> Vec<FitNote> {
        let sizes = [self.cell_size, cell_size(history)];
        let other_size = ((sizes[1] / sizes[0] - 1.0).abs() > 0.1).then_some(FitNote::OtherCellSize(sizes));
        // A class that matches nothing is an error when the model predicts.
        let matches = Transitions::new(self.scope, history.legend()).and_then(|ours| self.matches(&ours));
        other_size.into_iter().chain(matches.into_iter().flatten().filter_map(|(_, note)| note)).collect()
    }

    /// Calls `predict` with `landscape` in the legend that the model was fitted on, and returns its scores with a
    /// column for each target of the landscape's legend.
    ///
    /// A class matches the one of the same role and name, ignoring case and spacing; or else the one of the same role
    /// and code. In scope `Urban`, classes that cannot change need only the same role.
    ///
    /// # Errors
    /// [`Error::UnknownClass`] if a class matches none, or the error of `predict`.
    pub fn predict_in_own_legend(
        &self,
        landscape: &Landscape,
        predict: impl FnOnce(&Landscape) -> Result<Array2<f32>>,
    ) -> Result<Array2<f32>> {
        if *landscape.legend() == self.legend {
            return predict(landscape);
        }
        let ours = Transitions::new(self.scope, landscape.legend())?;
        let fitted = Transitions::new(self.scope, &self.legend)?;
        let mut indices = [NODATA; 256];
        indices.iter_mut().zip(self.matches(&ours)?).for_each(|(index, (matched, _))| *index = matched);
        let recode = |class: u8| indices[usize::from(class)];

        let past = landscape.past();
        let mut history = History::new(landscape.grid().clone(), self.legend.clone());
        for year in past.years() {
            history = history.with_map(year, past.map(year)?.mapv(recode))?;
        }
        let history = past.drivers().iter().cloned().try_fold(history, History::with_driver)?;
        let recoded = history.landscape(landscape.year())?.with_drivers_of(past.drivers(), Year::MAX)?;
        let region = landscape.region().map(|totals| {
            let mut totals = crate::RegionTotals::clone(totals);
            for (code, _) in totals.patches.iter_mut().flat_map(|patches| &mut patches.classes) {
                // A class that no map has cannot be among the model's, and must not be taken for one.
                let index = landscape.legend().index_of(*code);
                *code =
                    index.map_or(i64::MIN, |index| self.legend.classes()[usize::from(recode(index))].code);
            }
            totals.into()
        });
        let scores = predict(&recoded.with_map(landscape.map().mapv(recode))?.within_region(region))?;

        if scores.ncols() != fitted.targets().len() {
            let problem =
                format!("it gave {} scores a cell for {} targets", scores.ncols(), fitted.targets().len());
            return Err(Error::Contract { part: "model", problem });
        }
        let columns = ours.targets().iter().map(|target| {
            target
                .iter()
                .find_map(|class| fitted.target_of(recode(class)))
                .expect("a target matches a target")
        });
        Ok(scores.select(Axis(1), &columns.collect::<Vec<_>>()))
    }

    /// For each class of `ours`, the index of its match in the record's legend, with any warning.
    fn matches(&self, ours: &Transitions) -> Result<Vec<(u8, Option<FitNote>)>> {
        let fitted = self.legend.classes();
        let classes = ours.legend().classes();
        let match_of = |(index, class): (u8, &Class)| {
            let of_role = || (0..NODATA).zip(fitted).filter(|(_, other)| other.role == class.role);
            let role_suffices = ours.targets().len() == 1 && !ours.sources().contains(index);
            let by_name = of_role()
                .filter(|(_, other)| is_same_name(class, other))
                .min_by_key(|(_, other)| (other.name != class.name, other.code != class.code));
            let by_code = || {
                let is_taken = |other| classes.iter().any(|class| is_same_name(class, other));
                of_role().find(|(_, other)| other.code == class.code && !is_taken(other))
            };
            let (matched, other) =
                by_name.or_else(by_code).or_else(|| of_role().find(|_| role_suffices)).ok_or_else(|| {
                    let fitted = fitted.iter().map(|other| other.name.clone()).collect();
                    Error::UnknownClass { class: class.name.clone(), fitted }
                })?;
            let note =
                || FitNote::ClassMatchedByCode { class: class.name.clone(), fitted: other.name.clone() };
            Ok((matched, (by_name.is_none() && !role_suffices).then(note)))
        };
        (0..NODATA).zip(classes).map(match_of).collect()
    }
}

fn is_same_name(a: &Class, b: &Class) -> bool {
    let plain = |class: &Class| {
        class.name.to_lowercase().replace(|c: char| c.is_whitespace() || "_-".contains(c), "")
    };
    plain(a) == plain(b)
}

fn cell_size(history: &History) -> f64 {
    history.grid().cell_size().iter().product::<f64>().sqrt()
}
