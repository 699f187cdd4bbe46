//! Layers that seem to know the change that they are used to predict.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use ca_core::{
    Cell, Driver, DriverKind, History, Landscape, NODATA, Progress, Result, Role, Scope, Stream,
    SuitabilityModel, Transitions, Year, cells_where, class_totals, cross_table, row_major,
};
use ca_features::{Cover, Feature, FeatureMaps, Margin, Mask, Null, explained_variance, fit_classifier};
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use rayon::prelude::*;
use serde::Serialize;

/// About this many cells that grew are sampled, and twice as many that did not.
const SAMPLES: u64 = 8000;
/// With fewer of either than this, a good ranking may be luck.
const FEWEST: usize = 30;
/// A layer with no more values than this is read as categories, as a later map would be.
const FEW_VALUES: usize = 32;
/// A driver is suspect if, with it, under the first share of the start map's ranking errors remain, and the start and end
/// maps explain over the second share of its variance. A cause of growth, such as a road, can lessen the errors as much, but
/// does not follow the maps so closely.
const LIKE_THE_END: (f64, f64) = (0.65, 0.75);
/// The same with the start map alone, for a layer that was made from a still later map.
const LIKE_THE_CITY: (f64, f64) = (0.1, 0.5);
/// A driver is suspect in any case if under this share of the errors remain.
const PERFECT: f64 = 0.005;
/// An area is suspect if it takes a null model's figure of merit above `1.3 · without + 0.02`.
const AREA_LIFT: (f64, f64) = (1.3, 0.02);
/// Where all areas together do so, each is suspect that raises it by this factor over the rest.
const AREA_SHARE: f64 = 1.05;

/// A layer that predicts a period's change better than anything known at its start is likely to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Suspect {
    /// The undated driver of this name.
    Driver(String),
    /// The protected area of this name.
    Protected(String),
    /// The incentive of this name.
    Incentive(String),
    /// The boundary that the maps were cut to.
    Boundary,
}

impl Display for Suspect {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Driver(name) => write!(f, "driver `{name}`"),
            Self::Protected(name) => write!(f, "protected area `{name}`"),
            Self::Incentive(name) => write!(f, "incentive `{name}`"),
            Self::Boundary => f.write_str("the boundary"),
        }
    }
}

/// A sample of the land that became urban in a period, and of that which could have. With no urban class, it is of the
/// class that gained most.
pub(crate) struct Growth {
    start: Landscape,
    end: Landscape,
    scope: Scope,
    target: usize,
    cells: Vec<Cell>,
    grew: Vec<bool>,
    /// The cells of the map that a sample stands for, if it did not grow and if it did.
    weights: [f64; 2],
}

impl Growth {
    /// `None` if there is too little to judge by.
    pub(crate) fn of(history: &History, period: (Year, Year)) -> Result<Option<Self>> {
        let start = history.landscape(period.0)?;
        let end = history.landscape(period.1)?;
        let legend = history.legend();
        let (scope, target) = if legend.classes_of(Role::Urban).is_empty() {
            let [before, after] = [&start, &end].map(|land| class_totals(land.map(), legend));
            let most = (0..before.len()).max_by_key(|&class| after[class] as i64 - before[class] as i64);
            (Scope::All, most.expect("a legend has a class"))
        } else {
            (Scope::Urban, 0)
        };
        let transitions = Transitions::new(scope, legend)?;
        let (sources, classes) = (transitions.sources(), &transitions.targets()[target]);
        let (before, after) = (row_major(start.map()), row_major(end.map()));
        let is_open = |from: u8, to: u8| sources.contains(from) & !classes.contains(from) & (to != NODATA);
        let mut counts = [0u64; 2];
        for ((from, to), cells) in cross_table(start.map(), end.map(), legend)?.indexed_iter() {
            counts[usize::from(classes.contains(to as u8))] +=
                cells * u64::from(is_open(from as u8, to as u8));
        }
        let weights = [counts[0] as f64 / (2 * SAMPLES) as f64, counts[1] as f64 / SAMPLES as f64]
            .map(|weight| weight.max(1.0));
        let draws = Stream::new(0, "leak test");
        let shares = weights.map(|weight| (1.0 / weight) as f32);
        let has_grown = |cell: usize| classes.contains(after[cell]);
        let cells = cells_where(before.len(), |cell| {
            is_open(before[cell], after[cell])
                & (draws.uniform(cell as u64) <= shares[usize::from(has_grown(cell))])
        });
        let grew = cells.iter().map(|&cell| has_grown(cell as usize)).collect();
        drop((before, after));
        Ok(counts.iter().all(|&count| count >= FEWEST as u64).then_some(Self {
            start,
            end,
            scope,
            target,
            cells,
            grew,
            weights,
        }))
    }

    /// The undated drivers that are suspect. One that merely tells where the city is, or where it can grow, passes.
    pub(crate) fn suspect_drivers(&self) -> Result<Vec<Suspect>> {
        let undated = self
            .start
            .past()
            .drivers()
            .iter()
            .filter(|driver| driver.versions().all(|(year, _)| year.is_none()));
        let layer = |driver: &Driver| {
            Ok((Suspect::Driver(driver.name().to_owned()), self.start.driver(driver.name())?, driver.kind()))
        };
        self.suspect_layers(undated.map(layer).collect::<Result<_>>()?)
    }

    /// Those of `layers` that are suspect, if a model reads them as drivers of these kinds.
    pub(crate) fn suspect_layers(
        &self,
        layers: Vec<(Suspect, ArrayView2<'_, f32>, DriverKind)>,
    ) -> Result<Vec<Suspect>> {
        if layers.is_empty() {
            return Ok(Vec::new());
        }
        let before = self.shares(&self.start)?;
        let known = before.mapv(f32::sqrt);
        let errors = self.ranking_errors(known.view());
        let with_layer = |&(_, layer, kind): &(_, ArrayView2<'_, f32>, _)| {
            let columns = self.encode(layer, kind);
            (self.ranking_errors(beside(&known, &columns).view()) / errors, columns)
        };
        let tried: Vec<_> = layers.par_iter().map(with_layer).collect();
        let mut suspects = Vec::new();
        for ((suspect, ..), (left, columns)) in layers.into_iter().zip(tried) {
            // A start map that leaves hardly an error gives no measure of what a layer adds.
            if errors < 1e-3 || left >= LIKE_THE_END.0 {
                continue;
            }
            let explained_by = |shares: &Array2<f32>| {
                let table = beside(shares, &shares.mapv(f32::sqrt));
                columns
                    .columns()
                    .into_iter()
                    .map(|column| explained_variance(table.view(), &column.to_vec()))
                    .fold(0.0, f64::max)
            };
            if left < PERFECT
                || (left < LIKE_THE_CITY.0 && explained_by(&before) > LIKE_THE_CITY.1)
                || explained_by(&beside(&before, &self.shares(&self.end)?)) > LIKE_THE_END.1
            {
                suspects.push(suspect);
            }
        }
        Ok(suspects)
    }

    /// Those of `areas` that are suspect, alone or together. Each has its cells and their factor, which is 0 if protected.
    pub(crate) fn suspect_areas(
        &self,
        areas: Vec<(Suspect, ArrayView2<'_, bool>, f32)>,
    ) -> Result<Vec<Suspect>> {
        if areas.is_empty() {
            return Ok(Vec::new());
        }
        let scores = Null::MultiScale(self.scope).predict(&self.start, &self.cells, Progress::NONE)?;
        let level = Array2::ones(scores.dim());
        let masks: Vec<_> = areas.iter().map(|area| row_major(area.1)).collect();
        let with = |chosen: &[usize]| {
            let factor = |cell: Cell| {
                chosen.iter().filter(|&&i| masks[i][cell as usize]).map(|&i| areas[i].2).product()
            };
            self.figure_of_merit(&scores, factor).max(self.figure_of_merit(&level, factor))
        };
        let limit = AREA_LIFT.0 * with(&[]) + AREA_LIFT.1;
        let all = Vec::from_iter(0..areas.len());
        let together = with(&all);
        let adds_to_the_rest = |area: usize| {
            together > AREA_SHARE * with(&Vec::from_iter(all.iter().copied().filter(|&i| i != area)))
        };
        let (mut suspects, rest): (Vec<usize>, Vec<usize>) = all
            .iter()
            .partition(|&&area| with(&[area]) > limit || (together > limit && adds_to_the_rest(area)));
        if with(&rest) > limit {
            suspects = all;
        }
        Ok(suspects.into_iter().map(|area| areas[area].0.clone()).collect())
    }

    /// That of ranking by `scores` times a `factor`, placing as much as grew where that is not 0.
    fn figure_of_merit(&self, scores: &Array2<f32>, factor: impl Fn(Cell) -> f32) -> f64 {
        let weight = |i: usize| self.weights[usize::from(self.grew[i])];
        let grown =
            |samples: &[usize]| samples.iter().filter(|&&i| self.grew[i]).count() as f64 * self.weights[1];
        let mut order = Vec::from_iter(0..self.cells.len());
        let observed = grown(&order);
        order.retain(|&i| factor(self.cells[i]) > 0.0);
        let ties = Stream::new(0, "ties");
        order.sort_by_cached_key(|&i| {
            std::cmp::Reverse((
                (scores[(i, self.target)] * factor(self.cells[i])).to_bits(),
                ties.bits(i as u64),
            ))
        });
        let demand = grown(&order);
        let mut placed = 0.0;
        order.retain(|&i| {
            placed += weight(i);
            placed <= demand
        });
        grown(&order) / (observed + demand - grown(&order))
    }

    /// The target's share, 0 to 1, around each sample at several scales.
    fn shares(&self, land: &Landscape) -> Result<Array2<f32>> {
        let mask = Mask::Is(Cover::targets(&Transitions::new(self.scope, land.legend())?)[self.target]);
        let near = [Feature::Cell(mask), Feature::Count(mask, 1), Feature::Count(mask, 2)];
        let features: Vec<_> =
            near.into_iter().chain((1..=6).map(|level| Feature::Share(mask, level))).collect();
        let sizes = ndarray::array![1.0, 8.0, 24.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
        Ok((FeatureMaps::new(land, &features, 0)?.at(&self.cells)? / sizes).mapv_into(|share| share.max(0.0)))
    }

    /// Columns for a layer at each sample. Categories stand for their rates of growth. A quantity is also given as its mean
    /// over 5 by 5 cells, as noise would hide that it follows a map.
    fn encode(&self, layer: ArrayView2<'_, f32>, kind: DriverKind) -> Array2<f32> {
        let places =
            || self.cells.iter().map(|&cell| (cell as usize / layer.ncols(), cell as usize % layer.ncols()));
        let mut values: Vec<f32> = places().map(|place| layer[place] + 0.0).collect();
        let mut tallies = BTreeMap::<u32, [f32; 2]>::new();
        for (value, &grew) in values.iter().zip(&self.grew) {
            tallies.entry(value.to_bits()).or_default()[usize::from(grew)] += 1.0;
        }
        if kind == DriverKind::Category || tallies.len() <= FEW_VALUES {
            // The rate of a rare category would give its own samples away.
            for value in &mut values {
                let [stayed, gained] = tallies[&value.to_bits()];
                *value = if stayed + gained < FEWEST as f32 { f32::NAN } else { gained / (stayed + gained) };
            }
        }
        if kind == DriverKind::Category {
            return scale_and_rank(&values);
        }
        let mean = |(row, col): (usize, usize)| {
            let span = |centre: usize, size: usize| centre.saturating_sub(2)..(centre + 3).min(size);
            let window = layer.slice(s![span(row, layer.nrows()), span(col, layer.ncols())]);
            let known = || window.iter().filter(|value| value.is_finite());
            known().sum::<f32>() / known().count() as f32
        };
        beside(&scale_and_rank(&values), &scale_and_rank(&Vec::from_iter(places().map(mean))))
    }

    /// One less the AUC of a logistic regression of growth on `table`.
    fn ranking_errors(&self, table: ArrayView2<'_, f32>) -> f64 {
        let truth: Vec<_> = self.grew.iter().map(|&grew| (grew, 1.0)).collect();
        let line = fit_classifier(table, &truth, Margin::Logistic, 0.01);
        let scores = table.dot(&ndarray::aview1(&line[..table.ncols()]));
        1.0 - ca_metrics::auc(&scores.to_vec(), &self.grew).unwrap_or(0.5)
    }
}

fn beside(left: &Array2<f32>, right: &Array2<f32>) -> Array2<f32> {
    concatenate![Axis(1), *left, *right]
}

/// Each value scaled from 0 to 1, and its rank. NaN counts as the median.
fn scale_and_rank(values: &[f32]) -> Array2<f32> {
    let mut sorted: Vec<f32> = values.iter().copied().filter(|value| value.is_finite()).collect();
    sorted.sort_unstable_by(f32::total_cmp);
    let [low, median, high] =
        [1, 50, 99].map(|percent| sorted.get(sorted.len() * percent / 100).copied().unwrap_or(0.0));
    Array2::from_shape_fn((values.len(), 2), |(i, column)| {
        let value = if values[i].is_finite() { values[i] } else { median };
        match column {
            // Halves, as the range of a layer may overflow.
            0 => (value.clamp(low, high) / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0).max(f32::MIN_POSITIVE),
            _ => sorted.partition_point(|&other| other < value) as f32 / values.len() as f32,
        }
    })
}
