//! A model's inputs: which features, in what order, and how each is encoded and scaled.

mod reader;
mod scale;
pub(crate) mod sets;

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use ca_core::{Driver, DriverKind, Feature, FeatureMaps, Landscape, Reach};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use reader::{Reader, Turn};
use scale::Scale;
pub(crate) use scale::{RANK_LIMIT, Scaling};
pub(crate) use sets::InputSet;

use crate::{Error, Result, Samples};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Encoding {
    Plain,
    Sine,
    Cosine,
    /// Each code, rising, with how much likelier than usual change was there, as a logarithm.
    Categories(Vec<(f32, f32)>),
}

impl Encoding {
    fn apply(&self, values: &mut [f32]) {
        match self {
            Self::Plain => {}
            Self::Sine => values.iter_mut().for_each(|value| *value = value.to_radians().sin()),
            Self::Cosine => values.iter_mut().for_each(|value| *value = value.to_radians().cos()),
            Self::Categories(codes) => {
                for run in values.chunk_by_mut(|a, b| a == b) {
                    let known = codes.binary_search_by(|(code, _)| code.total_cmp(&(run[0] + 0.0)));
                    run.fill(known.map_or(0.0, |position| codes[position].1));
                }
            }
        }
    }

    /// Rare codes are pulled towards the usual rate, as if each had 50 more samples that showed it. Only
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

/// Inputs that are chosen but not yet scaled. Categories come with the label that they are encoded for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wanted(Vec<(Feature, Encoding, u8)>);

impl Wanted {
    /// `labels` are those that cells can change to.
    pub(crate) fn new<'a>(
        features: Vec<Feature>,
        drivers: impl IntoIterator<Item = &'a Driver>,
        labels: Range<u8>,
    ) -> Self {
        let mut columns: Vec<_> = features.into_iter().map(|feature| (feature, Encoding::Plain, 0)).collect();
        for driver in drivers {
            let encodings = match driver.kind() {
                DriverKind::Quantity => vec![(Encoding::Plain, 0)],
                DriverKind::Category => {
                    labels.clone().map(|label| (Encoding::Categories(Vec::new()), label)).collect()
                }
                DriverKind::Bearing => vec![(Encoding::Sine, 0), (Encoding::Cosine, 0)],
            };
            let column = |(encoding, label)| (Feature::Driver(driver.name().to_owned()), encoding, label);
            columns.extend(encodings.into_iter().map(column));
        }
        Self(columns)
    }

    pub(crate) fn features(&self) -> Vec<Feature> {
        self.0.iter().map(|(feature, ..)| feature.clone()).collect()
    }

    /// Learns encodings and scales from the training samples' raw values `[samples, features]`.
    pub(crate) fn learn(
        self,
        raw: ArrayView2<'_, f32>,
        samples: &Samples,
        scaling: Scaling,
        lookback: u32,
    ) -> Inputs {
        let columns = self.0.into_par_iter().zip(raw.axis_iter(Axis(1))).map(
            |((feature, mut encoding, label), raw)| {
                if matches!(encoding, Encoding::Categories(_)) {
                    encoding = Encoding::categories(raw, samples, label);
                }
                let mut values: Vec<f32> = samples.training.iter().map(|&i| raw[i]).collect();
                encoding.apply(&mut values);
                // No sample lies in the target itself, but the windows around samples do.
                let scale = match *feature.innermost() {
                    Feature::Cell(_) => Scale::learn([0.0, 1.0].into_iter(), scaling),
                    Feature::Count(_, radius) if scaling == Scaling::Rank => {
                        Scale::even((2.0 * f32::from(radius) + 1.0).powi(2) - 1.0)
                    }
                    Feature::Tenure(_) if scaling == Scaling::Rank => Scale::even(100.0),
                    Feature::Momentum(..) => Scale::unchanged(RANK_LIMIT),
                    Feature::Distance(_) if scaling != Scaling::Rank => {
                        Scale::learn([vec![0.0], values].concat().into_iter(), scaling)
                    }
                    _ => Scale::learn(values.into_iter(), scaling),
                };
                Column { feature, encoding, scale }
            },
        );
        Inputs { columns: columns.collect(), lookback }
    }

    /// Learns from `samples` of `landscape`, and returns a reader of it.
    pub(crate) fn read<'a>(
        self,
        landscape: &'a Landscape,
        samples: &Samples,
        scaling: Scaling,
    ) -> Result<Reader<'a>> {
        let maps = FeatureMaps::new(landscape, &self.features(), 0)?;
        let inputs = self.learn(maps.at(&samples.cells)?.view(), samples, scaling, 0);
        Ok(Reader::new(inputs, maps, landscape))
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Inputs {
    columns: Vec<Column>,
    /// Years back to the map that features of the past compare with.
    lookback: u32,
}

impl Inputs {
    pub(crate) fn len(&self) -> usize {
        self.columns.len()
    }

    pub(crate) fn features(&self) -> impl Iterator<Item = &Feature> {
        self.columns.iter().map(|column| &column.feature)
    }

    pub(crate) fn driver_ranges(&self) -> impl Iterator<Item = (&str, RangeInclusive<f32>)> {
        self.columns.iter().filter_map(|column| match (&column.feature, &column.encoding) {
            (Feature::Driver(name), Encoding::Plain) => Some((name.as_str(), column.scale.range()?)),
            _ => None,
        })
    }

    pub(crate) fn reach(&self) -> Reach {
        self.features().map(Feature::reach).max().unwrap_or(Reach::Nowhere)
    }

    /// Makes the `column`th input always 0.
    pub(crate) fn silence(&mut self, column: usize) {
        self.columns[column].scale.silence();
    }

    pub(crate) fn open<'a>(&self, landscape: &'a Landscape) -> Result<Reader<'a>> {
        let features: Vec<_> = self.features().cloned().collect();
        Ok(Reader::new(self.clone(), FeatureMaps::new(landscape, &features, self.lookback)?, landscape))
    }

    /// Encodes and scales a table `[cells, features]` whose columns are each unbroken in memory.
    pub(crate) fn apply(&self, mut raw: Array2<f32>) -> Array2<f32> {
        for (column, values) in self.columns.iter().zip(raw.columns_mut()) {
            column.apply(values.into_slice().unwrap_or_default());
        }
        raw
    }

    pub(crate) fn check(&self) -> Result<()> {
        let sound = !self.columns.is_empty() && self.columns.iter().all(|column| column.scale.is_sound());
        Error::damaged_unless(sound, "its scaling is impossible")
    }
}
