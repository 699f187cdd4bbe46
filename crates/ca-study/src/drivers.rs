//! The drivers by themselves, and what they do for a model of past change.

use ca_core::{
    Driver, DriverKind, Error, Fit, History, Landscape, Method, NODATA, Progress, Result, Scope, Stage, Task,
    Year, row_major,
};
use ca_features::{Collinearity, Influence, influences};
use ndarray::{Array2, Zip};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::leaks::Growth;
use crate::runner::fit;
use crate::seconds::timed;
use crate::{Note, Seconds, runner};

/// Statistics are of every mapped cell, or of about this many at even steps.
const SAMPLES: usize = 200_000;

/// The drivers at one date, and their part in the change that followed. It serialises as `drivers.json`.
///
/// ```
/// use ca_core::{Method, Progress, Scope};
/// use ca_study::DriverAnalysis;
///
/// let city = ca_core::synthetic_city(96, 1)?;
/// let method = Method::ready("nearby", ca_features::Null::Share(Scope::Urban));
/// let analysis = DriverAnalysis::new(&city, 2000, Progress::NONE)?.explain(&city, 2020, &method, Scope::Urban, 1, Progress::NONE)?;
/// assert!(analysis.collinearity.variance_inflation.iter().all(|&factor| factor >= 1.0));
/// assert_eq!(analysis.explanation.unwrap().influences[0].importance, Some(0.0), "a null model reads no driver");
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DriverAnalysis {
    /// The map and drivers at that date.
    pub start: Landscape,
    /// Each driver that was known then.
    pub drivers: Vec<DriverSummary>,
    /// The names of the columns of `collinearity`: each quantity, and the sine and cosine of each bearing.
    pub columns: Vec<String>,
    /// The correlations among those columns, over the mapped cells, with nodata counted as the median.
    pub collinearity: Collinearity,
    /// What [`DriverAnalysis::explain`] found.
    pub explanation: Option<Explanation>,
    /// What was assumed, left out or found doubtful.
    pub notes: Vec<Note>,
}

/// One driver's values over the mapped cells, in its own units.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DriverSummary {
    /// Its name.
    pub name: String,
    /// How its values are read.
    pub kind: DriverKind,
    /// Its minimum, 1st percentile, median, 99th percentile and maximum. NaN if it has no value.
    pub percentiles: [f32; 5],
    /// The share, 0 to 1, of the cells in which it has no data.
    pub nodata_share: f64,
}

/// A model of the change in one period, and each driver's influence on it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The end of the period.
    pub to: Year,
    /// Which changes were learned.
    pub scope: Scope,
    /// The seed of every random draw.
    pub seed: u64,
    /// The method, with its settings.
    pub method: Method,
    /// The model, with its coefficients if it has any.
    pub fit: Fit,
    /// For each driver, judged on the blocks of that period that default presets hold out.
    pub influences: Vec<Influence>,
    /// Where the time went.
    pub seconds: Seconds,
}

impl DriverAnalysis {
    /// Describes the drivers as they were in `year`.
    ///
    /// # Errors
    /// If that year has no map or no driver, or `progress` cancels.
    pub fn new(history: &History, year: Year, progress: Progress<'_>) -> Result<Self> {
        let start = history.landscape(year)?;
        let known = start.past().drivers();
        if known.is_empty() {
            return Err(Error::setting(
                "the number of drivers",
                0,
                format!("one or more that are known in {year}"),
            ));
        }
        let map = row_major(start.map());
        let mapped = || (0..map.len()).filter(|&cell| map[cell] != NODATA);
        let cells: Vec<_> = mapped().step_by(mapped().count() / SAMPLES + 1).collect();
        let mut drivers = Vec::new();
        let mut columns = Vec::new();
        for driver in known {
            progress.report(Stage::Measuring, drivers.len(), known.len())?;
            let name = driver.name();
            let layer = row_major(start.driver(name)?);
            let values: Vec<_> = cells.iter().map(|&cell| layer[cell]).collect();
            drivers.push(DriverSummary::new(driver, &values));
            let column = |name: String, encode: fn(f32) -> f32| {
                let values: Vec<_> = values.iter().copied().map(encode).collect();
                let median = DriverSummary::new(driver, &values).percentiles[2];
                (
                    name,
                    Vec::from_iter(
                        values.into_iter().map(|value| if value.is_finite() { value } else { median }),
                    ),
                )
            };
            match driver.kind() {
                DriverKind::Quantity => columns.push(column(name.to_owned(), |value| value)),
                DriverKind::Category => {}
                DriverKind::Bearing => columns.extend([
                    column(format!("sine of {name}"), |degrees| degrees.to_radians().sin()),
                    column(format!("cosine of {name}"), |degrees| degrees.to_radians().cos()),
                ]),
            }
        }
        let table =
            Array2::from_shape_fn((cells.len(), columns.len()), |(row, column)| columns[column].1[row]);
        Ok(Self {
            drivers,
            columns: columns.into_iter().map(|(name, _)| name).collect(),
            collinearity: Collinearity::new(table.view()),
            explanation: None,
            notes: Note::on_drivers(history, year),
            start: start.clone(),
        })
    }

    /// Fits `method` on the change from the analysis's date to the map of `to`, and measures each driver's influence.
    /// That describes the period; it is no test of forecasting.
    ///
    /// # Errors
    /// If `to` has no map or is not later, the model cannot be fitted, or `progress` cancels.
    pub fn explain(
        mut self,
        history: &History,
        to: Year,
        method: &Method,
        scope: Scope,
        seed: u64,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let from = self.start.year();
        if to <= from {
            return Err(Error::setting("to", to, format!("later than `from`, {from}")));
        }
        let task = Task::new(history, to, to.abs_diff(from), scope, seed)?.calibrated_from(from)?;
        runner::check(method, history, task.transitions(), Some(&task))?;
        let suspects =
            Growth::of(task.history(), (from, to))?.map(|growth| growth.suspect_drivers()).transpose()?;
        self.notes.extend(suspects.into_iter().flatten().map(|suspect| Note::Suspect(suspect, (from, to))));
        let mut seconds = Seconds::default();
        let fit = timed(&mut seconds.fit, || fit(method, Some(&task), progress))?;
        let end = history.map(to)?;
        let influences = timed(&mut seconds.score, || {
            influences(fit.model.as_ref(), &self.start, end, scope, seed, progress)
        })?;
        self.notes.extend(runner::notes(method, &fit, &self.start));
        self.explanation =
            Some(Explanation { to, scope, seed, method: method.as_fitted(&fit), fit, influences, seconds });
        Ok(self)
    }

    /// A driver as models are given it: NaN off the map, and for a quantity, its median where it has no data.
    ///
    /// # Errors
    /// If it is not one of this analysis.
    pub fn layer(&self, driver: &DriverSummary) -> Result<Array2<f32>> {
        let fill = if driver.kind == DriverKind::Quantity { driver.percentiles[2] } else { f32::NAN };
        Ok(Zip::from(self.start.driver(&driver.name)?).and(self.start.map()).par_map_collect(
            |&value, &class| match class {
                NODATA => f32::NAN,
                _ if value.is_nan() => fill,
                _ => value,
            },
        ))
    }
}

impl DriverSummary {
    fn new(driver: &Driver, values: &[f32]) -> Self {
        let mut sorted: Vec<_> = values.iter().copied().filter(|value| value.is_finite()).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let percentile = |percent| {
            sorted.get(sorted.len().saturating_sub(1) * percent / 100).map_or(f32::NAN, |value| *value)
        };
        Self {
            name: driver.name().to_owned(),
            kind: driver.kind(),
            percentiles: [0, 1, 50, 99, 100].map(percentile),
            nodata_share: 1.0 - sorted.len() as f64 / values.len() as f64,
        }
    }
}

impl Serialize for DriverAnalysis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = |table: &Array2<f64>| Vec::from_iter(table.outer_iter().map(|row| row.to_vec()));
        let explanation = self.explanation.as_ref();
        let record = json!({
            "format": 1,
            "from": self.start.year(),
            "to": explanation.map(|own| own.to),
            "scope": explanation.map(|own| own.scope),
            "drivers": self.drivers,
            "columns": self.columns,
            "pearson": rows(&self.collinearity.pearson),
            "spearman": rows(&self.collinearity.spearman),
            "variance_inflation": self.collinearity.variance_inflation,
            "model": explanation.map(|own| own.method.name()),
            "influences": explanation.map(|own| &own.influences),
            "coefficients": explanation.map(|own| &own.fit.coefficients),
            "notes": self.notes,
        });
        record.serialize(serializer)
    }
}
