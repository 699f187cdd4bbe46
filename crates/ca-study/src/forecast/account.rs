//! Land at each date of demand: what there is, what was built on, what is exposed, and what it holds.

use std::collections::BTreeSet;

use ca_core::{Census, Result, Role, Year};
use ndarray::{Array2, ArrayView1, Axis};

use super::result::HECTARE;
use crate::runner::Timeline;
use crate::{OutlookSettings, Step};

/// With no date of demand before the last year, at most this many round years get an account.
const MAX_ROUND_YEARS: Year = 5;

/// The land of a scenario at one date. For one map each figure is a number; over an ensemble it is an
/// [`Estimate`](crate::Estimate).
///
/// A scenario has an account for the start, for each date of any scenario's demand, and for the end. With no date
/// between, it has one for some round years. If no step ends at a date, the account is of the nearest year at which one does.
///
/// ```
/// use ca_core::{Method, Progress, Scope, synthetic_city};
/// use ca_study::{ClassValues, ExposureLayer, Outlook, OutlookSettings};
///
/// let mut settings = OutlookSettings::new(2030);
/// settings.exposure.push(ExposureLayer::new("everywhere", ndarray::Array2::from_elem((64, 64), true)));
/// // Farmland, forest, water and urban land: each hectare that is built on loses 50 tonnes.
/// settings.values.push(ClassValues::new(ClassValues::CARBON, vec![60.0, 60.0, 0.0, 10.0]));
///
/// let method = Method::ready("nearby", ca_features::Null::Share(Scope::Urban));
/// let forecast = Outlook::new(&synthetic_city(64, 1)?, settings)?.forecast(&method, Progress::NONE)?;
/// let [start, _, end] = &forecast.baseline().accounts[..] else { panic!("2020, 2025 and 2030") };
/// let lost = start.whole.stocks[0] - end.whole.stocks[0];
/// assert!(lost > 0.0 && (lost - 50.0 * end.whole.exposed[0]).abs() < 1e-6);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LandAccount<T = f64> {
    /// The date.
    pub year: Year,
    /// Of the whole area.
    pub whole: LandFigures<T>,
    /// Of each zone, or of the whole area if there are none.
    pub zones: Vec<LandFigures<T>>,
}

/// The figures of one area at one date. Areas are hectares on the ground. New urban land is urban at that date, and
/// was not at the start.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LandFigures<T = f64> {
    /// The land of each class.
    pub hectares: Vec<T>,
    /// New urban land.
    pub built: T,
    /// New urban land by its class at the start.
    pub taken: Vec<T>,
    /// New urban land inside each of [`OutlookSettings::exposure`].
    pub exposed: Vec<T>,
    /// For each of [`OutlookSettings::values`], the sum over classes of hectares times the amount a hectare.
    ///
    /// That is the storage of InVEST's carbon model, and the difference between two dates is its sequestration. Land
    /// takes the amount of its new class at once, and land that keeps its class neither gains nor loses.
    pub stocks: Vec<T>,
}

impl<T> LandFigures<T> {
    fn each_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let lists = [&mut self.hectares, &mut self.taken, &mut self.exposed, &mut self.stocks];
        lists.into_iter().flatten().chain([&mut self.built])
    }
}

impl<T> LandAccount<T> {
    /// Every figure, in a fixed order.
    pub(super) fn each_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.zones.iter_mut().chain([&mut self.whole]).flat_map(LandFigures::each_mut)
    }

    /// With `area` applied to each area, and `stock` to each stock, which may be below zero.
    pub(super) fn map<U>(&self, area: impl Fn(&T) -> U, stock: impl Fn(&T) -> U) -> LandAccount<U> {
        let figures = |own: &LandFigures<T>| LandFigures {
            hectares: own.hectares.iter().map(&area).collect(),
            built: area(&own.built),
            taken: own.taken.iter().map(&area).collect(),
            exposed: own.exposed.iter().map(&area).collect(),
            stocks: own.stocks.iter().map(&stock).collect(),
        };
        LandAccount {
            year: self.year,
            whole: figures(&self.whole),
            zones: self.zones.iter().map(figures).collect(),
        }
    }
}

/// Makes the accounts of the runs of one scenario, in time that grows with their changes and not with the map.
pub(super) struct Accountant<'a> {
    timeline: &'a Timeline<'a>,
    years: Vec<Year>,
    /// Square metres at the start, as `[zones, classes]`.
    start: Array2<f64>,
}

impl<'a> Accountant<'a> {
    pub(super) fn new(timeline: &'a Timeline<'a>) -> Result<Self> {
        let outlook = timeline.outlook;
        let (first, last) = outlook.period();
        let is_between = |year: &Year| (first + 1..last).contains(year);
        let figures = outlook.settings.scenarios.iter().flat_map(|scenario| &scenario.demand.figures);
        let mut dates = BTreeSet::from_iter(figures.map(|figure| figure.year).filter(is_between));
        if dates.is_empty() {
            let gap = [5, 10, 20, 50, 100]
                .into_iter()
                .find(|gap| last - first <= gap * MAX_ROUND_YEARS)
                .unwrap_or(200);
            dates.extend((first + 1..last).filter(|year| year % gap == 0));
        }
        let nearest_step = |date: Year| timeline.years_with_maps().min_by_key(|year| year.abs_diff(date));
        let mut years = vec![first];
        years.extend(dates.into_iter().chain([last]).filter_map(nearest_step));
        years.dedup();
        let start = Census::take(&outlook.start, outlook.settings.zones.as_ref(), None)?.square_metres;
        Ok(Self { timeline, years, start })
    }

    pub(super) fn accounts(&self, steps: &[Step]) -> Vec<LandAccount> {
        let (start, settings) = (&self.timeline.outlook.start, &self.timeline.outlook.settings);
        let grid = start.grid();
        let origin = start.map();
        let urban = start.legend().classes_of(Role::Urban);
        let zones = settings.zones.as_ref().map(|zones| zones.cells());
        let mut land = self.start.clone();
        let mut taken = Array2::<f64>::zeros(land.dim());
        let mut exposed = Array2::<f64>::zeros((land.nrows(), settings.exposure.len()));
        let mut steps = steps.iter().peekable();
        let account = |&year: &Year| {
            for change in std::iter::from_fn(|| steps.next_if(|step| step.year <= year.into()))
                .flat_map(|step| &step.changes)
            {
                let cell = (change.cell as usize / grid.cols(), change.cell as usize % grid.cols());
                let zone = zones.map_or(0, |zones| usize::from(zones[cell]));
                let area = grid.cell_shape(cell).area();
                land[(zone, change.from.into())] -= area;
                land[(zone, change.to.into())] += area;
                if !urban.contains(origin[cell]) {
                    let gain = area
                        * (f64::from(urban.contains(change.to)) - f64::from(urban.contains(change.from)));
                    taken[(zone, origin[cell].into())] += gain;
                    for (index, layer) in settings.exposure.iter().enumerate() {
                        exposed[(zone, index)] += gain * f64::from(layer.cells[cell]);
                    }
                }
            }
            let tables = [&land, &taken, &exposed];
            let totals = tables.map(|table| table.sum_axis(Axis(0)));
            let zones = (0..land.nrows()).map(|zone| figures(tables.map(|table| table.row(zone)), settings));
            LandAccount {
                year,
                whole: figures(totals.each_ref().map(|row| row.view()), settings),
                zones: zones.collect(),
            }
        };
        self.years.iter().map(account).collect()
    }
}

/// From the square metres of each class, of each class that was built on, and of each exposure layer that was.
fn figures(square_metres: [ArrayView1<'_, f64>; 3], settings: &OutlookSettings) -> LandFigures {
    // Adding and taking away areas that are not whole can leave a trace below zero.
    let [hectares, taken, exposed] =
        square_metres.map(|row| Vec::from_iter(row.iter().map(|area| area.max(0.0) / HECTARE)));
    let stock = |amounts: &[f64]| {
        square_metres[0].iter().zip(amounts).map(|(area, amount)| area * amount).sum::<f64>()
    };
    let stocks = settings.values.iter().map(|values| stock(&values.per_hectare) / HECTARE).collect();
    LandFigures { hectares, built: square_metres[1].sum().max(0.0) / HECTARE, taken, exposed, stocks }
}
