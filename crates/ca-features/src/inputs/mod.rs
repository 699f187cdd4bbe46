//! A model's inputs: which features, in what order, and how each is encoded and scaled.

mod reader;
mod scale;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ca_core::{Driver, DriverKind, Error, Landscape, Reach, Result, Transitions};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use reader::{InputReader, Orientation};
use scale::Scale;
pub use scale::Scaling;

use crate::{Feature, FeatureMaps, Samples};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Encoding {
    Plain,
    Sine,
    Cosine,
    /// Each code, rising, with `ln(rate of change in it / overall rate)`.
    Categories(Vec<(f32, f32)>),
}

impl Encoding {
    fn apply(&self, values: &mut [f32]) {
        match self {
            Self::Plain => {}
            Self::Sine => values.iter_mut().for_each(|value| *value = value.to_radians().sin()),
            Self::Cosine => values.iter_mut().for_each(|value| *value = value.to_radians().cos()),
            Self::Categories(codes) => {
                let encode = |values: &mut [f32]| {
                    let known = codes.binary_search_by(|(code, _)| code.total_cmp(&(values[0] + 0.0)));
                    values.fill(known.map_or(0.0, |position| codes[position].1));
                };
                // Most groups lie in one category, which is quick to see.
                for group in values.chunks_mut(32) {
                    if group
                        .iter()
                        .fold(true, |is_same, value| is_same & (value.to_bits() == group[0].to_bits()))
                    {
                        encode(group);
                    } else {
                        group.chunk_by_mut(|a, b| a == b).for_each(encode);
                    }
                }
            }
        }
    }

    /// Rare codes shrink towards the overall rate, as if each had 50 more samples that showed it. Only
    /// change to `label` counts.
    fn categories(codes: ArrayView1<'_, f32>, samples: &Samples, label: u8) -> Self {
        let mut tally: BTreeMap<i64, [f32; 2]> = BTreeMap::new();
        for &i in samples.training.iter().filter(|&&i| codes[i].is_finite()) {
            let counts = samples.changed[i] && samples.labels[i] == label;
            tally.entry(codes[i] as i64).or_default()[usize::from(counts)] += samples.weights[i];
        }
        let [stayed, changed] =
            tally.values().fold([1.0; 2], |sum, counts| [sum[0] + counts[0], sum[1] + counts[1]]);
        let usual = changed / (stayed + changed);
        let lift =
            |[stayed, changed]: [f32; 2]| ((changed + 50.0 * usual) / (stayed + changed + 50.0) / usual).ln();
        Self::Categories(tally.into_iter().map(|(code, counts)| (code as f32, lift(counts))).collect())
    }
}

/// A model's inputs, chosen but not yet scaled.
///
/// ```
/// use ca_core::{Scope, Task};
/// use ca_features::{InputPlan, Orientation, Sampling, Scaling, window_context};
///
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2010, 10, Scope::Urban, 1)?;
/// let start = task.history().landscape(task.period().0)?;
/// let samples = Sampling::focused(200).draw(task.history(), task.period(), task.scope(), 1)?;
///
/// let plan = InputPlan::new(window_context(task.transitions()), start.past().drivers(), task.transitions());
/// let reader = plan.fit(&start, &samples, Scaling::Rank)?;
/// let windows = reader.windows(samples.cells.iter().map(|&cell| (cell, Orientation::default())), 9);
/// assert_eq!(windows.dim(), (200, 9, 9, reader.inputs().len()));
/// assert_eq!(windows[(7, 4, 4, 1)], reader.table(&samples.cells)?[(7, 1)]);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct InputPlan(Vec<(Feature, Encoding, u8)>);

impl InputPlan {
    /// `features`, and then `drivers`. A bearing enters as its sine and cosine, and a driver of categories as each
    /// category's rate of change to each target.
    pub fn new<'a>(
        features: Vec<Feature>,
        drivers: impl IntoIterator<Item = &'a Driver>,
        transitions: &Transitions,
    ) -> Self {
        let mut columns: Vec<_> = features.into_iter().map(|feature| (feature, Encoding::Plain, 0)).collect();
        for driver in drivers {
            let encodings = match driver.kind() {
                DriverKind::Quantity => vec![(Encoding::Plain, 0)],
                DriverKind::Category => transitions
                    .target_labels()
                    .map(|label| (Encoding::Categories(Vec::new()), label))
                    .collect(),
                DriverKind::Bearing => vec![(Encoding::Sine, 0), (Encoding::Cosine, 0)],
            };
            let column = |(encoding, label)| (Feature::Driver(driver.name().to_owned()), encoding, label);
            columns.extend(encodings.into_iter().map(column));
        }
        Self(columns)
    }

    /// The feature behind each input.
    pub fn features(&self) -> Vec<Feature> {
        self.0.iter().map(|(feature, ..)| feature.clone()).collect()
    }

    /// Learns encodings and scales from the training samples' `raw` values, `[samples, features]`. Features of the past
    /// will look `lookback` years back.
    ///
    /// # Errors
    /// If `raw` does not have a row for each sample and a column for each feature.
    pub fn fit_table(
        self,
        raw: ArrayView2<'_, f32>,
        samples: &Samples,
        scaling: Scaling,
        lookback: u32,
    ) -> Result<Inputs> {
        check_table(raw.dim(), (samples.cells.len(), self.0.len()))?;
        let columns = self.0.into_par_iter().zip(raw.axis_iter(Axis(1))).map(
            |((feature, mut encoding, label), raw)| {
                if matches!(encoding, Encoding::Categories(_)) {
                    encoding = Encoding::categories(raw, samples, label);
                }
                let stride = if scaling == Scaling::Rank { samples.training.len() / 20_000 + 1 } else { 1 };
                let mut values: Vec<f32> = samples.training.iter().step_by(stride).map(|&i| raw[i]).collect();
                encoding.apply(&mut values);
                // No sample lies in the target itself, but the windows around samples do.
                let scale = match *feature.innermost() {
                    Feature::Cell(_) => Scale::learn([0.0, 1.0].into_iter(), scaling),
                    Feature::Count(_, radius) if scaling == Scaling::Rank => {
                        Scale::even((2.0 * f32::from(radius) + 1.0).powi(2) - 1.0)
                    }
                    Feature::Tenure(_) if scaling == Scaling::Rank => Scale::even(100.0),
                    Feature::GrowthRatio(..) => Scale::unchanged(Scaling::RANK_LIMIT),
                    Feature::Distance(_) if scaling != Scaling::Rank => {
                        Scale::learn([vec![0.0], values].concat().into_iter(), scaling)
                    }
                    _ => Scale::learn(values.into_iter(), scaling),
                };
                Column { feature, encoding, scale }
            },
        );
        Ok(Inputs { columns: columns.collect(), lookback })
    }

    /// Learns encodings and scales from `samples` of `landscape`, and returns a reader of it.
    ///
    /// # Errors
    /// If the landscape lacks a driver, or a sample is off its grid.
    pub fn fit<'a>(
        self,
        landscape: &'a Landscape,
        samples: &Samples,
        scaling: Scaling,
    ) -> Result<InputReader<'a>> {
        let maps = FeatureMaps::new(landscape, &self.features(), 0)?;
        let inputs = self.fit_table(maps.at(&samples.cells)?.view(), samples, scaling, 0)?;
        InputReader::new(inputs, maps)
    }
}

fn check_table(found: (usize, usize), expected: (usize, usize)) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::Shape { layer: "the table of features".into(), found, expected })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Column {
    feature: Feature,
    encoding: Encoding,
    scale: Scale,
}

impl Column {
    fn apply(&self, values: &mut [f32]) {
        self.encoding.apply(values);
        self.scale.apply(values);
    }
}

/// A model's inputs, with the encoding and scale learned for each. It is stored with the model.
///
/// Nodata in a driver counts as its median, and a value beyond those learned as the nearest of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    columns: Vec<Column>,
    /// Years back to the map that features of the past compare with.
    lookback: u32,
}

impl Inputs {
    /// Inputs whose scales are the same on every map. Each is `(feature, knots, [low, high])`, and the rising knots are
    /// mapped to even steps from `low` to `high`. A raw NaN counts as 0. Features of the past look `lookback` years
    /// back.
    pub fn fixed(features: impl IntoIterator<Item = (Feature, Vec<f32>, [f32; 2])>, lookback: u32) -> Self {
        let column = |(feature, knots, range)| Column {
            feature,
            encoding: Encoding::Plain,
            scale: Scale::through(knots, range),
        };
        Self { columns: features.into_iter().map(column).collect(), lookback }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.columns.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// The feature behind each.
    pub fn features(&self) -> impl Iterator<Item = &Feature> {
        self.columns.iter().map(|column| &column.feature)
    }

    /// What to call each in a table. Classes are those of `transitions`, for which the inputs were planned.
    pub fn names(&self, transitions: &Transitions) -> Vec<String> {
        let mut targets = transitions.target_names().iter().cycle();
        let name = |column: &Column| {
            let name = column.feature.name(transitions.legend());
            match (&column.encoding, transitions.targets().len()) {
                (Encoding::Plain, _) | (Encoding::Categories(_), 1) => name,
                (Encoding::Sine, _) => format!("sine of {name}"),
                (Encoding::Cosine, _) => format!("cosine of {name}"),
                _ => format!("{name}, rated for {}", targets.next().expect("there is a target")),
            }
        };
        self.columns.iter().map(name).collect()
    }

    /// For each driver that is a quantity, the lowest and highest value learned from, in the driver's units.
    pub fn driver_ranges(&self) -> impl Iterator<Item = (&str, RangeInclusive<f32>)> {
        self.columns.iter().filter_map(|column| match (&column.feature, &column.encoding) {
            (Feature::Driver(name), Encoding::Plain) => Some((name.as_str(), column.scale.range()?)),
            _ => None,
        })
    }

    /// How far a change in the map reaches into them.
    pub fn reach(&self) -> Reach {
        self.features().map(Feature::reach).max().unwrap_or(Reach::Nowhere)
    }

    /// A reader of them on `landscape`.
    ///
    /// # Errors
    /// If the landscape lacks a driver.
    pub fn open<'a>(&self, landscape: &'a Landscape) -> Result<InputReader<'a>> {
        let features: Vec<_> = self.features().cloned().collect();
        InputReader::new(self.clone(), FeatureMaps::new(landscape, &features, self.lookback)?)
    }

    /// Encodes and scales a table of raw features, `[cells, inputs]`. The result is in column-major order.
    ///
    /// # Errors
    /// If it does not have a column for each input.
    pub fn apply(&self, raw: Array2<f32>) -> Result<Array2<f32>> {
        check_table(raw.dim(), (raw.nrows(), self.len()))?;
        let mut by_input = raw.reversed_axes();
        if !by_input.is_standard_layout() {
            by_input = by_input.as_standard_layout().into_owned();
        }
        by_input.outer_iter_mut().into_par_iter().zip(&self.columns).for_each(|(values, column)| {
            column.apply(values.into_slice().expect("the table is in row-major order"));
        });
        Ok(by_input.reversed_axes())
    }

    /// Whether inputs that were read from a file can be used: there are some, and every scale is finite and rises.
    pub fn is_sound(&self) -> bool {
        !self.columns.is_empty() && self.columns.iter().all(|column| column.scale.is_sound())
    }
}
