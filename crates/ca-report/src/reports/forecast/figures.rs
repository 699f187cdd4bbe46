//! The charts and tables of a forecast's report.

use crate::{Chart, Page, Series, Table, Value};
use ca_core::{Census, Grid, Role};

use ca_study::{Forecast, LandSummary, Result, ScenarioResult};

const HECTARE: f64 = 10_000.0;

pub(super) fn land(page: &mut Page, forecast: &Forecast) -> Result<()> {
    let (start, settings) = (forecast.outlook.start(), forecast.outlook.settings());
    let grid = start.grid();
    let legend = start.legend();
    let first = start.year().to_string();
    let ends: Vec<_> =
        forecast.results().iter().map(|future| (future.name.as_str(), future.simulated.view())).collect();
    let has_urban = !legend.classes_of(Role::Urban).is_empty();
    if has_urban {
        page.chart(urban_land(forecast)?).table(taken_by_class(forecast));
    }
    page.table(Table::areas(
        format!("Land in {first} and {}", settings.to),
        grid,
        legend,
        &[&[(first.as_str(), start.map())], &ends[..]].concat(),
    )?);
    if settings.scope == ca_core::Scope::All {
        page.table(Table::transitions("Change between classes", grid, legend, start.map(), &ends)?);
    }
    if has_urban {
        taken_by_zone(forecast).into_iter().for_each(|table| _ = page.table(table));
        page.table(compactness(forecast)?);
    }
    Ok(())
}

fn hectares(grid: &Grid, cell: (usize, usize)) -> f64 {
    grid.cell_shape(cell).area() / HECTARE
}

fn urban_land(forecast: &Forecast) -> Result<Chart> {
    let start = forecast.outlook.start();
    let grid = start.grid();
    let urban = start.legend().classes_of(Role::Urban);
    let mut observed = Vec::new();
    for year in start.past().years() {
        let census = Census::take(&start.past().landscape(year)?, None, None)?;
        let area: f64 = urban.iter().map(|class| census.square_metres[(0, class.into())]).sum();
        observed.push((f64::from(year), area / HECTARE));
    }
    let now = observed[observed.len() - 1];
    let line = |future: &ScenarioResult| {
        let points = future.steps.iter().scan(now.1, |total, step| {
            for change in &step.changes {
                let gain = f64::from(urban.contains(change.to)) - f64::from(urban.contains(change.from));
                *total += gain
                    * hectares(
                        grid,
                        (change.cell as usize / grid.cols(), change.cell as usize % grid.cols()),
                    );
            }
            Some((step.year, *total))
        });
        Series::new(&future.name, [now].into_iter().chain(points))
    };
    let lines = [Series::new("observed", observed.clone()).reference()]
        .into_iter()
        .chain(forecast.results().iter().map(line));
    let chart = Chart::lines("Urban land", "year", "hectares", lines).reaching(0.0);
    Ok(chart.caption("Demand sets these lines. Scenarios with the same demand lie on one."))
}

/// A table with a column of hectares for each scenario, after the `keys`.
fn by_scenario(forecast: &Forecast, title: &str, how_to_read: &str, keys: &[&str]) -> Table {
    let scenarios = forecast.results().iter().map(|future| format!("{} (ha)", future.name));
    Table::new(title, how_to_read, keys.iter().map(|&key| key.to_owned()).chain(scenarios))
}

/// Adds a row, unless it is all zeros.
fn add_row(table: &mut Table, forecast: &Forecast, keys: &[&str], hectares: impl Fn(&LandSummary) -> f64) {
    let areas: Vec<_> = forecast.results().iter().map(|future| hectares(&future.summary)).collect();
    if areas.iter().any(|&area| area > 0.0) {
        table.row(
            keys.iter().map(|&key| key.into()).chain(areas.into_iter().map(|area| Value::number(area, 1))),
        );
    }
}

fn taken_by_class(forecast: &Forecast) -> Table {
    let mut table =
        by_scenario(forecast, "Land taken by class", "What the new urban land was at the start.", &["class"]);
    for (index, class) in forecast.outlook.start().legend().classes().iter().enumerate() {
        add_row(&mut table, forecast, &[&class.name], |summary| summary.hectares_taken.column(index).sum());
    }
    table
}

fn taken_by_zone(forecast: &Forecast) -> Option<Table> {
    let zones = forecast.outlook.settings().zones.as_ref()?;
    let classes = forecast.outlook.start().legend().classes();
    let mut table = by_scenario(
        forecast,
        "Land taken by zone",
        "Where the new urban land lies, and what it was.",
        &["zone", "class"],
    );
    for (zone, name) in zones.names().iter().enumerate() {
        for (index, class) in classes.iter().enumerate() {
            add_row(&mut table, forecast, &[name, &class.name], |summary| {
                summary.hectares_taken[(zone, index)]
            });
        }
    }
    Some(table)
}

fn compactness(forecast: &Forecast) -> Result<Table> {
    let start = forecast.outlook.start();
    let year = start.year().to_string();
    let at_start = LandSummary::new(start, start.map(), None)?;
    let mut table = Table::new(
        "Compactness",
        "A compact city has few patches, little edge and high aggregation, and grows by infill. A single best map is \
         more compact than real growth, so compare the scenarios with each other.",
        [
            "map",
            "urban patches",
            "edge (m/ha)",
            "aggregation (%)",
            "infill (%)",
            "edge growth (%)",
            "outlying (%)",
        ],
    );
    let ends = forecast.results().iter().map(|future| (future.name.as_str(), &future.summary));
    for (name, LandSummary { form, growth, .. }) in [(year.as_str(), &at_start)].into_iter().chain(ends) {
        let shares = [&growth.infill, &growth.edge, &growth.outlying]
            .map(|kind| Value::number(100.0 * kind.cells as f64 / growth.cells as f64, 1));
        let form = [
            name.into(),
            form.patches.into(),
            Value::number(form.edge_density, 2),
            Value::number(form.aggregation_index, 1),
        ];
        table.row(form.into_iter().chain(shares));
    }
    Ok(table)
}
