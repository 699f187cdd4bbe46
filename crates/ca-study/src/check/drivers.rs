//! Drivers that tell a model nothing, or too much.

use ca_core::{Driver, History, NODATA, Result, Year};
use ndarray::{ArrayView2, Zip};

use crate::leaks::Growth;
use crate::{Note, Suspect};

/// About this many cells are compared to find duplicates.
const SAMPLES: usize = 20_000;
/// Drivers whose correlation is beyond this are one driver.
const DUPLICATE: f64 = 0.9995;
/// Values that programs write for nodata.
pub const NODATA_MARKERS: [f32; 5] = [-9999.0, -99_999.0, -32_768.0, 65_535.0, i32::MIN as f32];

/// The values that one version of a driver has in the cells of the earliest map. NaN if it has none.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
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
        let mut min = f32::NAN;
        let mut max = f32::NAN;
        let mut sum = 0.0;
        let mut cells = 0.0;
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

/// Why a driver may tell a model nothing, or too much. It displays as a phrase that follows the driver's name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum DriverDoubt {
    /// It has this one value, or none.
    Constant(Option<f32>),
    /// It holds this value, which programs write for nodata.
    UntaggedNodata(f32),
    /// It says the same as the driver of this name.
    Duplicate(String),
    /// It seems to know the growth of this period.
    Suspect((Year, Year)),
    /// It is first known in this year. Runs can learn from it if they start from this map or a later one, if any can.
    Late(Year, Option<Year>),
}

impl std::fmt::Display for DriverDoubt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Constant(value) => write!(
                f,
                "is {} wherever it has a value, so it explains nothing; remove it, or if it marks features, use the \
                 distance to them",
                value.map_or("flat".to_owned(), |value| value.to_string())
            ),
            Self::UntaggedNodata(marker) => write!(
                f,
                "holds {marker}, which looks like untagged nodata; add `nodata = {marker}`, or in a table leave it empty"
            ),
            Self::Duplicate(other) => {
                write!(f, "says the same as `{other}`; remove one, or check its file and band")
            }
            Self::Suspect((from, to)) => write!(
                f,
                "predicts the growth of {from} to {to} suspiciously well; if it was made after {from}, give its `year`"
            ),
            Self::Late(first, Some(start)) => {
                write!(
                    f,
                    "is first known in {first}, so it will be dropped from runs that start before {start}"
                )
            }
            Self::Late(first, None) => write!(
                f,
                "is first known in {first}, and no period between two maps starts then or later, so it will be dropped \
                 from every fit; if it has not changed, remove its `year`"
            ),
        }
    }
}

/// The name of each driver that is constant, duplicated, holds an untagged nodata value or seems to know later maps.
///
/// # Errors
/// If the features of a map cannot be made.
pub fn driver_doubts(history: &History) -> Result<Vec<(String, DriverDoubt)>> {
    let years = history.years();
    let Some(&first) = years.first().filter(|_| !history.drivers().is_empty()) else { return Ok(Vec::new()) };
    let area = history.map(first)?;
    let valid = || area.indexed_iter().filter(|(_, class)| **class != NODATA).map(|(place, _)| place);
    let cells: Vec<_> = valid().step_by(valid().count() / SAMPLES + 1).collect();

    let (last, middle) = (years.len() - 1, years.len() / 2);
    let periods = std::collections::BTreeSet::from([
        (0, last),
        (0, middle),
        (middle, last),
        (last.saturating_sub(1), last),
    ]);
    let mut suspects = Vec::new();
    for period in
        periods.into_iter().filter(|(from, to)| from < to).map(|(from, to)| (years[from], years[to]))
    {
        let found = Growth::of(history, period)?.map(|growth| growth.suspect_drivers()).transpose()?;
        suspects.extend(found.into_iter().flatten().map(|suspect| (suspect, period)));
    }

    let mut doubts = Vec::new();
    let mut sound = Vec::<(&Driver, Vec<f32>)>::new();
    for driver in history.drivers() {
        let values: Vec<_> =
            driver.versions().flat_map(|(_, layer)| cells.iter().map(move |&cell| layer[cell])).collect();
        let is_twin =
            |other: &[f32]| other.len() == values.len() && correlation(other, &values).abs() > DUPLICATE;
        let twin = sound
            .iter()
            .find(|(_, other)| is_twin(other))
            .map(|(twin, _)| DriverDoubt::Duplicate(twin.name().to_owned()));
        let suspect =
            suspects.iter().find(|(suspect, _)| *suspect == Suspect::Driver(driver.name().to_owned()));
        match odd_values(driver, area).or(twin).or(suspect.map(|(_, period)| DriverDoubt::Suspect(*period))) {
            Some(doubt) => doubts.push((driver.name().to_owned(), doubt)),
            None => sound.push((driver, values)),
        }
    }
    Ok(doubts)
}

/// Notes on the drivers that are not known at the first map.
pub(super) fn late(history: &History) -> impl Iterator<Item = Note> {
    let years = history.years();
    history.drivers().iter().filter_map(move |driver| {
        let first = driver.versions().next()?.0.filter(|&first| years.len() > 1 && first > years[0])?;
        let start = years.iter().skip_while(|&&year| year < first).nth(1).copied();
        Some(Note::Driver(driver.name().to_owned(), DriverDoubt::Late(first, start)))
    })
}

fn odd_values(driver: &Driver, area: ArrayView2<'_, u8>) -> Option<DriverDoubt> {
    let widen = |(low, high): (f32, f32), range: &DriverRange| (low.min(range.min), high.max(range.max));
    let (low, high) = ranges_of(driver, area).iter().fold((f32::INFINITY, f32::NEG_INFINITY), widen);
    if low >= high {
        return Some(DriverDoubt::Constant((low == high).then_some(low)));
    }
    [low, high].into_iter().find(|value| NODATA_MARKERS.contains(value)).map(DriverDoubt::UntaggedNodata)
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
