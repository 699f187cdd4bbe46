//! Drivers that tell a model nothing, or too much.

use std::collections::BTreeMap;

use ca_core::{Driver, DriverKind, History, NODATA, Role, Year, distance_to};
use ndarray::{ArrayView2, Zip};

/// At most about this many cells of a kind are sampled.
const SAMPLES: usize = 20_000;
/// With fewer cells of growth than this, a good ranking may be luck.
const MIN_GROWTH: usize = 30;
/// Drivers whose correlation is beyond this are one driver.
const DUPLICATE: f64 = 0.9995;
/// A driver is suspect if it alone ranks growth with this area under the ROC curve or more, and makes under
/// half the mistakes that nearness to urban land does.
const SUSPECT_AUC: f64 = 0.97;
/// A layer with no more values than this is ranked by the rate of growth in each, as a later map would be.
const FEW_VALUES: usize = 32;
/// Values that programs write for nodata.
pub(crate) const MARKERS: [f32; 5] = [-9999.0, -99_999.0, -32_768.0, 65_535.0, i32::MIN as f32];

type Cell = (usize, usize);

/// The values that one version of a driver has in the cells of the earliest map. NaN if it has none.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DriverRange {
    /// The driver's name.
    pub name: String,
    /// The year of the version, if it has one.
    pub year: Option<Year>,
    /// The lowest value.
    pub min: f32,
    /// The mean.
    pub mean: f64,
    /// The highest value.
    pub max: f32,
}

pub(super) fn ranges(history: &History) -> Vec<DriverRange> {
    let area = history.years().first().and_then(|&year| history.map(year).ok());
    area.into_iter()
        .flat_map(|area| history.drivers().iter().flat_map(move |driver| ranges_of(driver, area)))
        .collect()
}

fn ranges_of(driver: &Driver, area: ArrayView2<'_, u8>) -> Vec<DriverRange> {
    let range = |(year, layer): (_, ArrayView2<'_, f32>)| {
        let (mut min, mut max, mut sum, mut cells) = (f32::NAN, f32::NAN, 0.0, 0.0);
        Zip::from(layer).and(area).for_each(|&value, &class| {
            if class != NODATA && !value.is_nan() {
                (min, max, sum, cells) =
                    (min.min(value), max.max(value), sum + f64::from(value), cells + 1.0);
            }
        });
        DriverRange { name: driver.name().to_owned(), year, min, mean: sum / cells, max }
    };
    driver.versions().map(range).collect()
}

pub(in crate::study) struct Doubt {
    pub(in crate::study) driver: String,
    /// Follows the driver's name.
    pub(in crate::study) phrase: String,
}

pub(in crate::study) fn doubts(history: &History) -> Vec<Doubt> {
    let years = history.years();
    let Some(area) = years.first().and_then(|&year| history.map(year).ok()) else { return Vec::new() };
    let cells = sample(area, area, |class, _| class != NODATA);
    let mut periods: Vec<[Year; 2]> = years.array_windows().copied().collect();
    periods.extend((years.len() > 2).then(|| [years[0], years[years.len() - 1]]));
    let growth: Vec<_> = periods.into_iter().filter_map(|period| Growth::new(history, period)).collect();

    let (mut doubts, mut sound) = (Vec::new(), Vec::<(&Driver, Vec<f32>)>::new());
    for driver in history.drivers() {
        let values: Vec<_> =
            driver.versions().flat_map(|(_, layer)| cells.iter().map(move |&cell| layer[cell])).collect();
        let twin = || {
            let is_twin =
                |other: &[f32]| other.len() == values.len() && correlation(other, &values).abs() > DUPLICATE;
            let (twin, _) = sound.iter().find(|(_, other)| is_twin(other))?;
            Some(format!("says the same as `{}`; remove one, or check `file` and `band`", twin.name()))
        };
        let leak = || growth.iter().find_map(|growth| growth.leak(history, driver));
        match odd_values(driver, area).or_else(twin).or_else(leak) {
            Some(phrase) => doubts.push(Doubt { driver: driver.name().to_owned(), phrase }),
            None => sound.push((driver, values)),
        }
    }
    doubts
}

/// Evenly spread cells whose classes in two maps pass `test`.
fn sample(first: ArrayView2<'_, u8>, second: ArrayView2<'_, u8>, test: impl Fn(u8, u8) -> bool) -> Vec<Cell> {
    let both = || Zip::indexed(first).and(second);
    let step = both().fold(0, |count, _, &a, &b| count + usize::from(test(a, b))) / SAMPLES + 1;
    let (mut cells, mut wait) = (Vec::new(), 0);
    both().for_each(|cell, &a, &b| {
        if test(a, b) {
            cells.extend((wait == 0).then_some(cell));
            wait = if wait == 0 { step - 1 } else { wait - 1 };
        }
    });
    cells
}

fn odd_values(driver: &Driver, area: ArrayView2<'_, u8>) -> Option<String> {
    let widen = |(low, high): (f32, f32), range: &DriverRange| (low.min(range.min), high.max(range.max));
    let (low, high) = ranges_of(driver, area).iter().fold((f32::INFINITY, f32::NEG_INFINITY), widen);
    if low >= high {
        let value = if low == high { low.to_string() } else { "flat".to_owned() };
        return Some(format!(
            "is {value} wherever it has a value, so it explains nothing; remove it, or if it marks features, set \
             `use = \"distance\"`"
        ));
    }
    let marker = [low, high].into_iter().find(|value| MARKERS.contains(value))?;
    Some(format!(
        "holds {marker}, which looks like untagged nodata; add `nodata = {marker}`, or in a table leave it empty"
    ))
}

/// Pearson's, over the pairs that have both values.
fn correlation(first: &[f32], second: &[f32]) -> f64 {
    let pairs = || {
        first
            .iter()
            .zip(second)
            .map(|(&x, &y)| (f64::from(x), f64::from(y)))
            .filter(|(x, y)| !(x + y).is_nan())
    };
    let (count, sum_x, sum_y) = pairs().fold((0.0, 0.0, 0.0), |(n, a, b), (x, y)| (n + 1.0, a + x, b + y));
    let centred = pairs().map(|(x, y)| (x - sum_x / count, y - sum_y / count));
    let (xy, xx, yy) =
        centred.fold((0.0, 0.0, 0.0), |(xy, xx, yy), (x, y)| (xy + x * y, xx + x * x, yy + y * y));
    xy / f64::sqrt(xx * yy)
}

/// Samples of the open land that became urban in a period, and of that which did not.
struct Growth {
    period: [Year; 2],
    cells: Vec<Cell>,
    grew: Vec<bool>,
}

impl Growth {
    fn new(history: &History, period: [Year; 2]) -> Option<Self> {
        let [open, urban] = [Role::Open, Role::Urban].map(|role| history.legend().classes_of(role));
        let (before, after) = (history.map(period[0]).ok()?, history.map(period[1]).ok()?);
        let [gained, kept] = [true, false].map(|grew| {
            sample(before, after, |was, is| open.contains(was) && is != NODATA && urban.contains(is) == grew)
        });
        let grew = (0..gained.len() + kept.len()).map(|index| index < gained.len()).collect();
        (gained.len().min(kept.len()) >= MIN_GROWTH).then(|| Self {
            period,
            cells: [gained, kept].concat(),
            grew,
        })
    }

    fn leak(&self, history: &History, driver: &Driver) -> Option<String> {
        let [from, to] = self.period;
        let auc = self.auc(driver.at(from)?, driver.kind()).filter(|&auc| auc >= SUSPECT_AUC)?;
        let urban = history.legend().classes_of(Role::Urban);
        let distance =
            distance_to(history.map(from).ok()?, history.grid(), |&class| urban.contains(class)).ok()?;
        let nearness = self.auc(distance.view(), DriverKind::Quantity)?;
        (1.0 - auc < (1.0 - nearness) / 2.0).then(|| {
            format!(
                "predicts the urban growth of {from} to {to} suspiciously well (AUC {auc:.3}, against \
                 {nearness:.3} for nearness to urban land); if it was made after {from}, give its `year`"
            )
        })
    }

    /// The area under the ROC curve, in whichever direction the layer ranks better.
    fn auc(&self, layer: ArrayView2<'_, f32>, kind: DriverKind) -> Option<f64> {
        let known = self.cells.iter().zip(&self.grew).map(|(&cell, &grew)| (layer[cell], grew));
        let (mut scores, grew): (Vec<f32>, Vec<bool>) = known.filter(|(score, _)| !score.is_nan()).unzip();
        let mut rates = BTreeMap::<u32, [f32; 2]>::new();
        for (score, &grew) in scores.iter().zip(&grew) {
            rates.entry(score.to_bits()).or_default()[usize::from(grew)] += 1.0;
        }
        if kind == DriverKind::Category || rates.len() <= FEW_VALUES {
            for score in &mut scores {
                let [kept, gained] = rates[&score.to_bits()];
                *score = gained / (kept + gained);
            }
        }
        ca_metrics::auc(&scores, &grew).map(|auc| auc.max(1.0 - auc))
    }
}
