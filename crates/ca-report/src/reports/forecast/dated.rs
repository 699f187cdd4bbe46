//! The tables of a forecast's report that have rows for each scenario and date: land, districts, exposure and stocks.

use ca_core::Role;
use ca_study::{ClassValues, Estimate, Forecast, LandAccount, LandFigures, ScenarioResult};

use crate::table::Shown;
use crate::{Table, Value};

/// One area at one date: in the likeliest map, and over the runs if there are any.
#[derive(Clone, Copy)]
pub(super) struct Land<'a> {
    likeliest: &'a LandFigures,
    runs: Option<&'a LandFigures<Estimate>>,
}

/// One figure of a [`Land`].
#[derive(Clone, Copy)]
pub(super) struct Figure {
    likeliest: f64,
    pub(super) runs: Option<Estimate>,
}

impl Figure {
    /// The mean of the runs, or else the likeliest map's.
    pub(super) fn value(self) -> f64 {
        self.runs.map_or(self.likeliest, |runs| runs.mean)
    }
}

impl<'a> Land<'a> {
    /// The `zone`, or the whole area, in the account with this `number`.
    pub(super) fn of(future: &'a ScenarioResult, number: usize, zone: Option<usize>) -> Self {
        fn part<T>(account: &LandAccount<T>, zone: Option<usize>) -> &LandFigures<T> {
            zone.map_or(&account.whole, |zone| &account.zones[zone])
        }
        let runs = future.ensemble.as_ref().map(|runs| part(&runs.accounts[number], zone));
        Self { likeliest: part(&future.accounts[number], zone), runs }
    }

    pub(super) fn at_end(future: &'a ScenarioResult, zone: Option<usize>) -> Self {
        Self::of(future, future.accounts.len() - 1, zone)
    }

    pub(super) fn built(self) -> Figure {
        Figure { likeliest: self.likeliest.built, runs: self.runs.map(|runs| runs.built) }
    }

    pub(super) fn hectares(self, class: usize) -> Figure {
        Figure { likeliest: self.likeliest.hectares[class], runs: self.runs.map(|runs| runs.hectares[class]) }
    }

    pub(super) fn taken(self, class: usize) -> Figure {
        Figure { likeliest: self.likeliest.taken[class], runs: self.runs.map(|runs| runs.taken[class]) }
    }

    pub(super) fn exposed(self, layer: usize) -> Figure {
        Figure { likeliest: self.likeliest.exposed[layer], runs: self.runs.map(|runs| runs.exposed[layer]) }
    }

    pub(super) fn stock(self, values: usize) -> Figure {
        Figure { likeliest: self.likeliest.stocks[values], runs: self.runs.map(|runs| runs.stocks[values]) }
    }

    pub(super) fn urban(self, forecast: &Forecast) -> f64 {
        let urban = forecast.outlook.start().legend().classes_of(Role::Urban);
        urban.iter().map(|class| self.hectares(class.into()).value()).sum()
    }

    fn area(self) -> f64 {
        self.likeliest.hectares.iter().sum()
    }
}

/// Makes the tables of one forecast.
pub(super) struct Tables<'a> {
    forecast: &'a Forecast,
    has_runs: bool,
    /// For hectares.
    decimals: u8,
}

/// A scenario, the number of one of its accounts, and the cells that name both.
type Dated<'a> = (&'a ScenarioResult, usize, [Value; 2]);

impl<'a> Tables<'a> {
    pub(super) fn of(forecast: &'a Forecast) -> Self {
        let is_small = Land::at_end(forecast.baseline(), None).built().value() < 1000.0;
        Self { forecast, has_runs: forecast.baseline().ensemble.is_some(), decimals: is_small.into() }
    }

    /// Each scenario's accounts, from the one with the number `first` on.
    fn dates(&self, first: usize) -> impl Iterator<Item = Dated<'a>> + use<'a> {
        self.forecast.results().iter().flat_map(move |future| {
            let accounts = future.accounts.iter().enumerate().skip(first);
            accounts.map(move |(number, own)| {
                (future, number, [future.name.as_str().into(), Value::Year(own.year)])
            })
        })
    }

    /// Each zone and then all of them, if there are zones.
    fn districts(&self) -> Option<Vec<(Option<usize>, &'a str)>> {
        let names = self.forecast.outlook.settings().zones.as_ref()?.names().iter().enumerate();
        Some(names.map(|(zone, name)| (Some(zone), name.as_str())).chain([(None, "total")]).collect())
    }

    /// A table whose columns are `scenario`, `year`, `before`, then hectares called `name` with their range and their
    /// share of all new urban land.
    fn of_new_land(&self, title: &str, how_to_read: &str, before: &[&str], name: &str) -> Table {
        let source = match self.has_runs {
            true => {
                "Figures are means of the runs, with their 80% range. The likeliest map is `simulated.tif`."
            }
            false => "Figures are those of the likeliest map.",
        };
        let range =
            if self.has_runs { &["low (ha)", "high (ha)", "in the likeliest map (ha)"][..] } else { &[] };
        let columns = [&["scenario", "year"], before, &[name], range, &["share of all new urban land (%)"]];
        Table::new(title, format!("{how_to_read} {source}"), columns.concat())
    }

    /// The last cells of a row of [`Tables::of_new_land`].
    fn new_land(&self, figure: Figure, (future, number, _): &Dated<'_>) -> impl Iterator<Item = Value> {
        let range = figure.runs.into_iter().flat_map(move |runs| [runs.low, runs.high, figure.likeliest]);
        let share = percent(figure.value(), Land::of(future, *number, None).built().value());
        [figure.value()].into_iter().chain(range).map(|area| self.hectares(area)).chain([share])
    }

    pub(super) fn hectares(&self, area: f64) -> Value {
        Value::number(area, self.decimals)
    }

    pub(super) fn land(&self) -> Table {
        let classes = self.forecast.outlook.start().legend().classes();
        let source = if self.has_runs { "the mean of the runs" } else { "the likeliest map" };
        let names = classes.iter().map(|class| format!("{} (ha)", class.name));
        let columns = ["scenario", "year"].map(String::from).into_iter().chain(names);
        let columns = columns.chain(["total (ha)", "new urban land (ha)"].map(String::from));
        let mut table = Table::new("Land by date", format!("Hectares of each class, in {source}."), columns);
        for (future, number, keys) in self.dates(0) {
            let land = Land::of(future, number, None);
            let areas = (0..classes.len()).map(|class| land.hectares(class).value());
            table.row(
                keys.into_iter()
                    .chain(areas.chain([land.area(), land.built().value()]).map(|own| self.hectares(own))),
            );
        }
        table.showing(Shown::ByChoice)
    }

    /// By district too, if there are any. Classes that lose nothing are left out.
    pub(super) fn land_taken(&self) -> Table {
        let classes = self.forecast.outlook.start().legend().classes();
        let how_to_read = "What the new urban land was at the start.";
        let mut table =
            self.of_new_land("Land taken by date", how_to_read, &["district", "class"], "taken (ha)");
        let districts = self.districts().unwrap_or(vec![(None, "total")]);
        for dated @ (future, number, keys) in &Vec::from_iter(self.dates(1)) {
            for &(zone, district) in &districts {
                for (index, class) in classes.iter().enumerate() {
                    let taken = Land::of(future, *number, zone).taken(index);
                    if taken.value() + taken.likeliest > 0.0 {
                        let names = [district.into(), class.name.as_str().into()];
                        table.row(keys.iter().cloned().chain(names).chain(self.new_land(taken, dated)));
                    }
                }
            }
        }
        table
    }

    pub(super) fn urban_by_district(&self) -> Option<Table> {
        let before = ["district", "area (ha)", "urban (ha)", "urban (%)"];
        let how_to_read = "The urban land of each district, and how much of it is new since the start.";
        let mut table = self.of_new_land("Districts", how_to_read, &before, "new urban land (ha)");
        let districts = self.districts()?;
        for dated @ (future, number, keys) in &Vec::from_iter(self.dates(1)) {
            for &(zone, district) in &districts {
                let land = Land::of(future, *number, zone);
                let urban = land.urban(self.forecast);
                let own = [
                    district.into(),
                    self.hectares(land.area()),
                    self.hectares(urban),
                    percent(urban, land.area()),
                ];
                table.row(keys.iter().cloned().chain(own).chain(self.new_land(land.built(), dated)));
            }
        }
        Some(table.showing(Shown::ByChoiceAndYear))
    }

    /// For the whole area, and then by district if there are any.
    pub(super) fn exposure(&self) -> Vec<Table> {
        let layers = &self.forecast.outlook.settings().exposure;
        let how_to_read =
            "New urban land inside each layer. Layers may overlap, so their shares do not add up.";
        let mut whole = self.of_new_land("Exposure", how_to_read, &["layer"], "exposed (ha)");
        let mut by_district =
            self.of_new_land("Exposure by district", how_to_read, &["district", "layer"], "exposed (ha)");
        let districts = self.districts();
        for dated @ (future, number, keys) in &Vec::from_iter(self.dates(1)) {
            for (index, layer) in layers.iter().enumerate() {
                let cells = |zone| {
                    let exposed = Land::of(future, *number, zone).exposed(index);
                    [layer.name.as_str().into()].into_iter().chain(self.new_land(exposed, dated))
                };
                whole.row(keys.iter().cloned().chain(cells(None)));
                for &(zone, district) in districts.iter().flatten() {
                    by_district.row(keys.iter().cloned().chain([district.into()]).chain(cells(zone)));
                }
            }
        }
        let by_district = districts.map(|_| by_district.showing(Shown::ByChoiceAndYear));
        [whole.showing(Shown::ByChoice)].into_iter().chain(by_district).collect()
    }

    /// For each of the classes' values: its stock in the whole area, and by district if there are any.
    pub(super) fn stocks(&self) -> Vec<Table> {
        let mut tables = Vec::new();
        for (index, values) in self.forecast.outlook.settings().values.iter().enumerate() {
            let (title, stock) = match values.name.as_str() {
                ClassValues::CARBON => ("Carbon".to_owned(), "tonnes"),
                name => (format!("Value of {name}"), "total"),
            };
            tables.push(self.stock(&title, stock, index, None).showing(Shown::ByChoice));
            if let Some(districts) = self.districts() {
                let table = self.stock(&format!("{title} by district"), stock, index, Some(&districts));
                tables.push(table.showing(Shown::Nothing));
            }
        }
        tables
    }

    fn stock(
        &self,
        title: &str,
        name: &str,
        index: usize,
        districts: Option<&[(Option<usize>, &str)]>,
    ) -> Table {
        let mut how_to_read =
            "The hectares of each class in the likeliest map, times the amount that the study gives the \
            class. Change is since the start, and land takes its new class's amount at once."
                .to_owned();
        let mut columns = vec!["scenario", "year"];
        columns.extend(districts.map(|_| "district"));
        columns.extend([name, "change", "change (%)", "against the baseline"]);
        if self.has_runs {
            how_to_read += " The last columns are the mean change in the runs, and its 80% range.";
            columns.extend(["change in the runs", "low", "high"]);
        }
        let mut table = Table::new(title, how_to_read, columns);
        let baseline = self.forecast.baseline();
        let decimals = if Land::of(baseline, 0, None).stock(index).likeliest.abs() < 1000.0 { 2 } else { 0 };
        let amount = |amount: f64| Value::number(amount, decimals);
        for (future, number, keys) in self.dates(0) {
            let same_date = baseline.accounts.iter().position(|own| own.year == future.accounts[number].year);
            for &(zone, district) in districts.unwrap_or(&[(None, "")]) {
                let stock = Land::of(future, number, zone).stock(index);
                let first = Land::of(future, 0, zone).stock(index).likeliest;
                let usual = same_date
                    .map_or(f64::NAN, |number| Land::of(baseline, number, zone).stock(index).likeliest);
                let change = stock.likeliest - first;
                let own = [
                    amount(stock.likeliest),
                    amount(change),
                    percent(change, first.abs()),
                    amount(stock.likeliest - usual),
                ];
                let runs = stock
                    .runs
                    .into_iter()
                    .flat_map(|runs| [runs.mean, runs.low, runs.high].map(|own| amount(own - first)));
                table.row(
                    keys.iter().cloned().chain(districts.map(|_| district.into())).chain(own).chain(runs),
                );
            }
        }
        table
    }
}

fn percent(part: f64, whole: f64) -> Value {
    Value::number(100.0 * part / whole, 1)
}
