//! The tables of a forecast's report. Their figures are the ensemble's, with ranges, if there is one.

use ca_core::Census;
use ca_study::{Ensemble, Estimate, Forecast, NewLand, Result, ScenarioResult};
use ndarray::Array2;

use crate::{Table, Value};

fn has_ensemble(forecast: &Forecast) -> bool {
    forecast.baseline().ensemble.is_some()
}

/// `how_to_read`, and where the figures come from.
fn caption(forecast: &Forecast, how_to_read: &str, otherwise: &str) -> String {
    match has_ensemble(forecast) {
        true => format!(
            "{how_to_read} Each figure is the mean of {} runs, and should lie between its low and its high eight times in ten.",
            forecast.outlook.settings().runs
        ),
        false => format!("{how_to_read} The figures are those of the {otherwise}."),
    }
}

/// The headings of a figure with this `name` and `unit`, and of its range.
fn headings(forecast: &Forecast, name: &str, unit: &str) -> Vec<String> {
    let ends = if has_ensemble(forecast) { &["", " low", " high"][..] } else { &[""] };
    ends.iter().map(|end| format!("{name}{end}{unit}")).collect()
}

/// A figure with its range, or else the `single` one.
fn figures(estimate: Option<Estimate>, single: f64) -> Vec<f64> {
    estimate.map_or(vec![single], |estimate| vec![estimate.mean, estimate.low, estimate.high])
}

/// A table of the land taken, with columns for each scenario after the `keys`.
fn by_scenario(forecast: &Forecast, title: &str, how_to_read: &str, keys: &[&str]) -> Table {
    let scenarios = forecast.results().iter().flat_map(|future| headings(forecast, &future.name, " (ha)"));
    Table::new(
        title,
        caption(forecast, how_to_read, "likeliest map"),
        keys.iter().map(|&key| key.to_owned()).chain(scenarios),
    )
}

/// Adds a row, unless it is all zeros. `single` reads the likeliest map's hectares taken.
fn add_row(
    table: &mut Table,
    forecast: &Forecast,
    keys: &[&str],
    estimate: impl Fn(&Ensemble) -> Estimate,
    single: impl Fn(&Array2<f64>) -> f64,
) {
    let of = |future: &ScenarioResult| {
        figures(future.ensemble.as_ref().map(&estimate), single(&future.summary.hectares_taken))
    };
    let areas: Vec<_> = forecast.results().iter().flat_map(of).collect();
    let most = areas.iter().copied().fold(0.0, f64::max);
    if most > 0.0 {
        let areas = areas.into_iter().map(|area| Value::number(area, (most < 100.0).into()));
        table.row(keys.iter().map(|&key| key.into()).chain(areas));
    }
}

pub(super) fn taken_by_class(forecast: &Forecast) -> Table {
    let mut table =
        by_scenario(forecast, "Land taken by class", "What the new urban land was at the start.", &["class"]);
    for (index, class) in forecast.outlook.start().legend().classes().iter().enumerate() {
        add_row(
            &mut table,
            forecast,
            &[&class.name],
            |runs| runs.taken_by_class[index],
            |taken| taken.column(index).sum(),
        );
    }
    table
}

/// If there are zones: the land taken in each if several classes give it, and that by zone and class.
pub(super) fn taken_by_zone(forecast: &Forecast) -> Vec<Table> {
    let Some(zones) = &forecast.outlook.settings().zones else { return Vec::new() };
    let legend = forecast.outlook.start().legend();
    let mut totals =
        by_scenario(forecast, "New urban land by zone", "Where the new urban land lies.", &["zone"]);
    let mut parts = by_scenario(
        forecast,
        "Land taken by zone",
        "Where the new urban land lies, and what it was.",
        &["zone", "class"],
    );
    for (zone, name) in zones.names().iter().enumerate() {
        add_row(
            &mut totals,
            forecast,
            &[name],
            |runs| runs.taken_by_zone[zone],
            |taken| taken.row(zone).sum(),
        );
        for (index, class) in legend.classes().iter().enumerate() {
            add_row(
                &mut parts,
                forecast,
                &[name, &class.name],
                |runs| runs.hectares_taken[(zone, index)],
                |taken| taken[(zone, index)],
            );
        }
    }
    if legend.classes_of(ca_core::Role::Open).iter().count() > 1 { vec![totals, parts] } else { vec![parts] }
}

/// Each class at the start and at the end.
pub(super) fn areas(forecast: &Forecast) -> Result<Table> {
    let start = forecast.outlook.start();
    let before = Census::take(start, None, None)?.square_metres / 10_000.0;
    let source = if has_ensemble(forecast) { "the mean of the runs" } else { "the likeliest map" };
    let names = [start.year().to_string()]
        .into_iter()
        .chain(forecast.results().iter().map(|future| future.name.clone()));
    let mut table = Table::new(
        format!("Land in {} and {}", start.year(), forecast.outlook.settings().to),
        format!("Hectares of each class at the start, and at the end in {source}."),
        ["class".to_owned()].into_iter().chain(names.map(|name| format!("{name} (ha)"))),
    );
    for (index, class) in start.legend().classes().iter().enumerate() {
        let after = forecast.results().iter().map(|future| match &future.ensemble {
            Some(runs) => runs.hectares.column(index).iter().map(|estimate| estimate.mean).sum(),
            None => future.summary.hectares.column(index).sum(),
        });
        let areas = [before[(0, index)]]
            .into_iter()
            .chain(after)
            .map(|area| Value::number(area, (before.sum() < 10_000.0).into()));
        table.row([class.name.as_str().into()].into_iter().chain(areas));
    }
    Ok(table)
}

/// The measures of compactness, and the rest of the form of new land.
pub(super) fn form(forecast: &Forecast) -> [Table; 2] {
    fn measures<T: Copy>(land: &NewLand<T>) -> [T; 5] {
        [land.distance, land.outlying, land.open_surroundings, land.infill, land.patches]
    }
    const NAMES: [(&str, u8); 5] = [
        ("mean distance from the old city (m)", 0),
        ("in patches apart from the old city (%)", 1),
        ("open land around it (%)", 1),
        ("infill (%)", 1),
        ("patches", 0),
    ];
    let compactness = "Three measures of the new urban land. In each, lower is more compact.";
    let form = "Infill is new land that is mostly enclosed by the old city. Many patches can mean much infill, or much scatter.";
    [("Compactness", compactness, 0..3), ("Form of new land", form, 3..5)].map(
        |(title, how_to_read, rows)| {
            let scenarios = forecast.results().iter().flat_map(|future| headings(forecast, &future.name, ""));
            let mut table = Table::new(
                title,
                caption(forecast, how_to_read, "realisation"),
                ["measure".to_owned()].into_iter().chain(scenarios),
            );
            for row in rows {
                let of = |future: &ScenarioResult| {
                    figures(
                        future.ensemble.as_ref().map(|runs| measures(&runs.new_land)[row]),
                        measures(&future.realisation.new_land)[row],
                    )
                };
                let values =
                    forecast.results().iter().flat_map(of).map(|value| Value::number(value, NAMES[row].1));
                table.row([NAMES[row].0.into()].into_iter().chain(values));
            }
            table
        },
    )
}

pub(super) fn cells_moved(forecast: &Forecast) -> Table {
    let start = forecast.outlook.start().map();
    let changed = |future: &ScenarioResult| {
        future.simulated.iter().zip(start).filter(|(now, then)| now != then).count() as u64
    };
    let mut table = Table::new(
        "Cells moved",
        "How much of the change in each scenario's likeliest map is not where, or what, it is in the baseline's.",
        ["scenario", "cells changed", "cells moved", "of the baseline's change (%)"],
    );
    let usual = changed(forecast.baseline()) as f64;
    for future in &forecast.results()[1..] {
        let share = Value::number(100.0 * future.cells_moved as f64 / usual, 1);
        table.row([future.name.as_str().into(), changed(future).into(), future.cells_moved.into(), share]);
    }
    table
}
