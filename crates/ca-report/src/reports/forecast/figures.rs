//! The section on land of a forecast's report.

use crate::{Chart, Page, Series, Table};
use ca_core::{Census, Grid, Role};

use super::{dated, tables};
use crate::table::Shown;
use ca_study::{Forecast, Result, ScenarioResult};

const HECTARE: f64 = 10_000.0;

pub(super) fn land(page: &mut Page, forecast: &Forecast) -> Result<()> {
    let (start, settings) = (forecast.outlook.start(), forecast.outlook.settings());
    let grid = start.grid();
    let legend = start.legend();

    let ends: Vec<_> =
        forecast.results().iter().map(|future| (future.name.as_str(), future.simulated.view())).collect();
    let has_urban = !legend.classes_of(Role::Urban).is_empty();
    if has_urban {
        page.chart(urban_land(forecast)?).table(tables::taken_by_class(forecast));
    }
    let by_date = dated::Tables::of(forecast);
    page.table(by_date.land()).table(tables::areas(forecast)?.showing(Shown::Nothing));
    if settings.scope == ca_core::Scope::All {
        page.table(Table::transitions("Change between classes", grid, legend, start.map(), &ends)?);
    }
    if has_urban {
        let mut by_zone = tables::taken_by_zone(forecast).into_iter();
        let shown =
            by_zone.next().into_iter().chain(by_date.urban_by_district()).chain(tables::form(forecast));
        let saved = by_zone.chain([by_date.land_taken()]).map(|table| table.showing(Shown::Nothing));
        shown.chain(saved).for_each(|table| _ = page.table(table));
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
