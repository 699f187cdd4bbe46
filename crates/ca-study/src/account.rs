//! Land by zone and class at given dates: what there is, what was built on, what is exposed, and what it holds.

use ca_core::{Census, Error, Landscape, Result, Role, Year, Zones};
use ndarray::{ArcArray2, Array1, Array2};

use crate::Step;

const HECTARE: f64 = 10_000.0;

/// An area in which new urban land is counted, such as a flood zone. It has no effect on the simulation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExposureLayer {
    /// Its name in tables.
    pub name: String,
    /// True for its cells, indexed `(row, column)`.
    pub cells: ArcArray2<bool>,
}

impl ExposureLayer {
    /// The area of the cells that are true.
    pub fn new(name: impl Into<String>, cells: impl Into<ArcArray2<bool>>) -> Self {
        Self { name: name.into(), cells: cells.into() }
    }
}

/// An amount that each hectare of a class holds or yields, such as tonnes of carbon.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassValues {
    /// What is counted. [`ClassValues::CARBON`] is in tonnes; any other name may state its unit.
    pub name: String,
    /// The amount a hectare, for each class of the legend in order. Classes past its end have none.
    pub per_hectare: Vec<f64>,
}

impl ClassValues {
    /// The name of the values that are tonnes of carbon.
    pub const CARBON: &str = "carbon";

    /// Those amounts a hectare, by class index.
    pub fn new(name: impl Into<String>, per_hectare: Vec<f64>) -> Self {
        Self { name: name.into(), per_hectare }
    }
}

/// The land of one simulation at one date, in hectares on the ground. Tables have one zone if there are none.
///
/// New urban land is urban at that date, and was not at the start.
///
/// ```
/// use ca_core::{Method, Progress, Scope, synthetic_city};
/// use ca_study::{ClassValues, ExposureLayer, LandAccount, Outlook, OutlookSettings};
///
/// let method = Method::ready("nearby", ca_features::Null::Share(Scope::Urban));
/// let forecast = Outlook::new(&synthetic_city(64, 1)?, OutlookSettings::new(2030))?.forecast(&method, Progress::NONE)?;
/// let everywhere = ExposureLayer::new("everywhere", ndarray::Array2::from_elem((64, 64), true));
/// let steps = &forecast.baseline().steps;
/// let accounts = LandAccount::at_dates(forecast.outlook.start(), steps, None, &[everywhere], &[2020, 2030])?;
///
/// // Each hectare that is built on loses 50 tonnes.
/// let carbon = ClassValues::new(ClassValues::CARBON, vec![60.0, 60.0, 0.0, 10.0]);
/// let lost = accounts[0].stock(&carbon)[0] - accounts[1].stock(&carbon)[0];
/// assert!(lost > 0.0 && (lost - 50.0 * accounts[1].exposed[(0, 0)]).abs() < 1e-6);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LandAccount {
    /// The date.
    pub year: Year,
    /// All land, as `[zones, classes]`.
    pub hectares: Array2<f64>,
    /// New urban land by its class at the start, as `[zones, classes]`.
    pub taken: Array2<f64>,
    /// New urban land inside each exposure layer, as `[zones, layers]`.
    pub exposed: Array2<f64>,
}

impl LandAccount {
    /// An account for each of `years`, of the map after the last of `steps` that ends by then.
    ///
    /// # Errors
    /// If `years` fall, or the zones, a layer or the steps do not fit `start`.
    pub fn at_dates(
        start: &Landscape,
        steps: &[Step],
        zones: Option<&Zones>,
        layers: &[ExposureLayer],
        years: &[Year],
    ) -> Result<Vec<Self>> {
        if !years.is_sorted() {
            return Err(Error::setting("years", format!("{years:?}"), "in rising order"));
        }
        let grid = start.grid();
        layers.iter().try_for_each(|layer| grid.check(&layer.name, layer.cells.dim()))?;
        let urban = start.legend().classes_of(Role::Urban);
        let mut land = Census::take(start, zones, None)?.square_metres;
        let mut taken = Array2::<f64>::zeros(land.dim());
        let mut exposed = Array2::<f64>::zeros((land.nrows(), layers.len()));
        let origin = start.map();
        let mut steps = steps.iter().peekable();
        let mut accounts = Vec::new();
        for &year in years {
            let due = std::iter::from_fn(|| steps.next_if(|step| step.year <= f64::from(year)));
            for change in due.flat_map(|step| &step.changes) {
                let cell = (change.cell as usize / grid.cols(), change.cell as usize % grid.cols());
                let fits = |first: &&u8| usize::from(change.from.max(change.to).max(**first)) < land.ncols();
                let &first = origin.get(cell).filter(fits).ok_or_else(|| {
                    Error::setting("a step's cell", change.cell, "a mapped cell, with classes of the legend")
                })?;
                let zone = zones.map_or(0, |zones| usize::from(zones.cells()[cell]));
                let area = grid.cell_shape(cell).area();
                land[(zone, change.from.into())] -= area;
                land[(zone, change.to.into())] += area;
                if !urban.contains(first) {
                    let gain = area
                        * (f64::from(urban.contains(change.to)) - f64::from(urban.contains(change.from)));
                    taken[(zone, first.into())] += gain;
                    for (total, layer) in exposed.row_mut(zone).iter_mut().zip(layers) {
                        *total += gain * f64::from(layer.cells[cell]);
                    }
                }
            }
            // Adding and taking away areas that are not whole can leave a trace below zero.
            let [hectares, taken, exposed] =
                [&land, &taken, &exposed].map(|table| table.mapv(|area| area.max(0.0) / HECTARE));
            accounts.push(Self { year, hectares, taken, exposed });
        }
        Ok(accounts)
    }

    /// The stock of each zone: the sum over classes of hectares times the amount a hectare.
    ///
    /// That is the storage of InVEST's carbon model, and the difference between two dates is its sequestration. Land
    /// takes the amount of its new class at once, and land that keeps its class neither gains nor loses.
    pub fn stock(&self, values: &ClassValues) -> Array1<f64> {
        self.hectares.map_axis(ndarray::Axis(1), |zone| {
            zone.iter().zip(&values.per_hectare).map(|(hectares, amount)| hectares * amount).sum()
        })
    }
}
