//! The opening of a forecast's page: how much land, where, at what cost, how the scenarios differ, and how far to trust it.

use ca_core::{Role, Scope};
use ca_study::{ClassValues, Forecast, Note, Roughly, ScenarioResult};

use super::dated::{Land, Tables};
use crate::reports::glossary;
use crate::table::Shown;
use crate::text::brief;
use crate::{Page, Table, Tone, Value, grouped};

const DIRECTIONS: [&str; 8] =
    ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];
/// The most classes, districts, exposure layers or values that are named.
const MAX_NAMED: usize = 3;
/// What a study calls the zone of the land that is in no other.
const OUTSIDE: &str = "outside";

pub(super) fn summary(page: &mut Page, forecast: &Forecast) {
    let warnings =
        Vec::from_iter(forecast.notes.iter().filter(|note| note.is_warning()).map(Note::to_string));
    page.verdict(
        if warnings.is_empty() { Tone::Neutral } else { Tone::Caution },
        &headline(forecast),
        warnings,
    );
    let north = page.overlays.north.unwrap_or(0.0);
    let is_built_on = Land::at_end(forecast.baseline(), None).built().value() > 0.0;
    page.facts(facts(forecast)).answers([
        ("Where", if is_built_on { location(forecast, north) } else { Vec::new() }),
        ("Scenarios", scenarios(forecast)),
        ("How sure", trust(forecast)),
    ]);
    let shown = if forecast.results().len() > 1 { Shown::Whole } else { Shown::Nothing };
    page.table(comparison(forecast).showing(shown));
}

fn has_urban(forecast: &Forecast) -> bool {
    !forecast.outlook.start().legend().classes_of(Role::Urban).is_empty()
}

fn changed_cells(forecast: &Forecast, future: &ScenarioResult) -> usize {
    future.simulated.iter().zip(forecast.outlook.start().map()).filter(|(now, then)| now != then).count()
}

fn headline(forecast: &Forecast) -> String {
    let future = forecast.baseline();
    let built = future.summary.hectares_taken.sum();
    let what = match future.demand_range() {
        _ if !has_urban(forecast) => {
            format!("{} cells change", grouped(changed_cells(forecast, future) as f64, 0))
        }
        Some([low, high]) => {
            format!("About {} hectares ({} to {}) are built on", roughly(built), roughly(low), roughly(high))
        }
        None => format!("{} hectares are built on", grouped(built, 0)),
    };
    let whose = if forecast.results().len() > 1 { format!(" in the {}", future.name) } else { String::new() };
    format!("{what} by {}{whose}", forecast.outlook.settings().to)
}

/// The classes that lose most to building in the baseline, by index, but not those that lose next to nothing.
fn classes_taken(forecast: &Forecast) -> Vec<usize> {
    let land = Land::at_end(forecast.baseline(), None);
    let classes = 0..forecast.outlook.start().legend().classes().len();
    let mut classes =
        Vec::from_iter(classes.filter(|&class| land.taken(class).value() > 0.02 * land.built().value()));
    classes.sort_by(|&a, &b| land.taken(b).value().total_cmp(&land.taken(a).value()));
    classes.truncate(MAX_NAMED);
    classes
}

/// To two digits, with its sign, and with commas or in words.
fn roughly(value: f64) -> String {
    let rounded = Roughly(value.abs()).rounded();
    match rounded.copysign(value) {
        signed if rounded >= 1e9 => brief(signed / 1e9) + " billion",
        signed if rounded >= 1e6 => brief(signed / 1e6) + " million",
        signed => brief(signed),
    }
}

fn percent(part: f64, whole: f64) -> String {
    let share = 100.0 * part / whole;
    grouped(share, (share != 0.0 && share.abs() < 10.0).into()) + "%"
}

/// What the baseline adds, and what it costs.
fn facts(forecast: &Forecast) -> Vec<(String, String)> {
    let (start, settings) = (forecast.outlook.start(), forecast.outlook.settings());
    let before = Land::of(forecast.baseline(), 0, None);
    let after = Land::at_end(forecast.baseline(), None);
    let hectares = |area: f64| format!("{} ha", roughly(area));
    let mut facts = Vec::new();
    let [urban_before, urban_after] = [before, after].map(|land| land.urban(forecast));
    if urban_before > 0.0 {
        let sign = if urban_after >= urban_before { "+" } else { "" };
        let meaning = format!("urban land, from {} in {}", hectares(urban_before), start.year());
        facts.push((format!("{sign}{}", percent(urban_after - urban_before, urban_before)), meaning));
    }
    if settings.scope == Scope::All {
        facts.push((
            grouped(changed_cells(forecast, forecast.baseline()) as f64, 0),
            "cells change class".to_owned(),
        ));
    }
    for class in classes_taken(forecast) {
        let taken = after.taken(class).value();
        let share = percent(taken, before.hectares(class).value());
        facts.push((
            hectares(taken),
            format!("of {} is built on ({share} of it)", start.legend().classes()[class].name),
        ));
    }
    for (index, layer) in settings.exposure.iter().enumerate().take(MAX_NAMED) {
        let exposed = after.exposed(index).value();
        let share = percent(exposed, after.built().value().max(f64::MIN_POSITIVE));
        facts.push((hectares(exposed), format!("of the new urban land ({share}) is in {}", layer.name)));
    }
    for (index, values) in settings.values.iter().enumerate().take(MAX_NAMED) {
        let change = after.stock(index).value() - before.stock(index).value();
        let unit = if values.name == ClassValues::CARBON { " t" } else { "" };
        let verb = if change < 0.0 { "lost" } else { "gained" };
        facts.push((format!("{}{unit}", roughly(change.abs())), format!("of {} is {verb}", values.name)));
    }
    facts
}

/// The names with the largest areas, each with its share of them all.
fn largest<'a>(areas: impl Iterator<Item = (&'a str, f64)>, name: impl Fn(&str) -> String) -> String {
    let mut areas = Vec::from_iter(areas.filter(|(_, area)| *area > 0.0));
    let total: f64 = areas.iter().map(|(_, area)| area).sum();
    areas.sort_by(|a, b| b.1.total_cmp(&a.1));
    let named =
        areas.iter().take(MAX_NAMED).map(|(own, area)| format!("{} ({})", name(own), percent(*area, total)));
    match &Vec::from_iter(named)[..] {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        named => named.concat(),
    }
}

/// `north` is in degrees clockwise from the top of the map.
fn location(forecast: &Forecast, north: f64) -> Vec<String> {
    let future = forecast.baseline();
    let mut sentences = Vec::new();
    match &forecast.outlook.settings().zones {
        Some(zones) => {
            let areas = zones.names().iter().enumerate();
            let areas =
                areas.map(|(zone, name)| (name.as_str(), Land::at_end(future, Some(zone)).built().value()));
            let name = |name: &str| if name == OUTSIDE { "land in no district" } else { name }.to_owned();
            sentences.push(format!("The largest shares of the new land go to {}.", largest(areas, name)));
        }
        None => sentences.extend(by_direction(forecast, north).map(|cells| {
            let sides = largest(DIRECTIONS.into_iter().zip(cells), str::to_owned);
            format!(
                "Seen from the middle of the old city, the largest shares of the new land lie to the {sides}."
            )
        })),
    }
    let (distance, outlying) = match &future.ensemble {
        Some(runs) => (runs.new_land.distance.mean, runs.new_land.outlying.mean),
        None => (future.realisation.new_land.distance, future.realisation.new_land.outlying),
    };
    if distance.is_finite() {
        sentences.push(format!(
            "On average it is {} m from the old city, and {} of it is in patches that stand apart.",
            roughly(distance),
            percent(outlying, 100.0)
        ));
    }
    sentences
}

/// The cells of the baseline's realisation that become urban, in each of the [`DIRECTIONS`] from the mean urban cell.
fn by_direction(forecast: &Forecast, north: f64) -> Option<[f64; 8]> {
    let start = forecast.outlook.start();
    let urban = start.legend().classes_of(Role::Urban);
    let mut sums = [0.0; 3];
    for (row, line) in start.map().outer_iter().enumerate() {
        for (col, _) in line.iter().enumerate().filter(|(_, class)| urban.contains(**class)) {
            sums = [sums[0] + row as f64, sums[1] + col as f64, sums[2] + 1.0];
        }
    }
    let cols = start.grid().cols();
    let [width, height] = start.grid().cell_size();
    let mut cells = [0.0; 8];
    let changes = forecast.baseline().realisation.steps.iter().flat_map(|step| &step.changes);
    for change in changes.filter(|change| urban.contains(change.to) && !urban.contains(change.from)) {
        let up = (sums[0] / sums[2] - (change.cell as usize / cols) as f64) * height;
        let right = ((change.cell as usize % cols) as f64 - sums[1] / sums[2]) * width;
        cells[((right.atan2(up).to_degrees() - north) / 45.0).round().rem_euclid(8.0) as usize] += 1.0;
    }
    (sums[2] > 0.0 && cells != [0.0; 8]).then_some(cells)
}

/// A figure that scenarios are compared by.
struct Measure<'a> {
    name: String,
    unit: &'static str,
    value: Box<dyn Fn(&ScenarioResult) -> f64 + 'a>,
}

fn measures(forecast: &Forecast) -> Vec<Measure<'_>> {
    fn measure<'a>(
        name: String,
        unit: &'static str,
        value: impl Fn(&ScenarioResult) -> f64 + 'a,
    ) -> Measure<'a> {
        Measure { name, unit, value: Box::new(value) }
    }
    let settings = forecast.outlook.settings();
    let classes = forecast.outlook.start().legend().classes();
    let mut all =
        vec![measure("new urban land".to_owned(), " ha", |own| Land::at_end(own, None).built().value())];
    all.extend(classes_taken(forecast).into_iter().map(|class| {
        let name = format!("{} built on", classes[class].name);
        measure(name, " ha", move |own| Land::at_end(own, None).taken(class).value())
    }));
    all.extend(settings.exposure.iter().enumerate().map(|(index, layer)| {
        measure(format!("new land in {}", layer.name), " ha", move |own| {
            Land::at_end(own, None).exposed(index).value()
        })
    }));
    all.extend(settings.values.iter().enumerate().map(|(index, values)| {
        let unit = if values.name == ClassValues::CARBON { " t" } else { "" };
        measure(format!("{} lost", values.name), unit, move |own| {
            Land::of(own, 0, None).stock(index).value() - Land::at_end(own, None).stock(index).value()
        })
    }));
    all
}

/// For the measures in which the scenarios differ most, those at each end.
fn scenarios(forecast: &Forecast) -> Vec<String> {
    if forecast.results().len() == 1 {
        return Vec::new();
    }
    let spread = |measure: Measure<'_>| {
        let mut values =
            Vec::from_iter(forecast.results().iter().map(|own| ((measure.value)(own), &own.name)));
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(low, least), (high, most)] = [values[0], values[values.len() - 1]];
        let Measure { name, unit, .. } = measure;
        let sentence = format!(
            "For {name}, they run from {}{unit} in `{least}` to {}{unit} in `{most}`.",
            roughly(low),
            roughly(high)
        );
        Some(((high - low) / high.abs().max(low.abs()), sentence)).filter(|(share, _)| *share > 0.05)
    };
    let mut spreads = Vec::from_iter(measures(forecast).into_iter().filter_map(spread));
    spreads.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut sentences = Vec::from_iter(spreads.into_iter().take(MAX_NAMED - 1).map(|(_, sentence)| sentence));
    if sentences.is_empty() {
        sentences.push("They are within 5% of each other in each total below.".to_owned());
    }
    let changed = changed_cells(forecast, forecast.baseline()) as f64;
    let farthest = forecast.results().iter().max_by_key(|own| own.cells_moved);
    sentences.extend(farthest.filter(|own| own.cells_moved > 0 && changed > 0.0).map(|own| {
        let share = percent(own.cells_moved as f64, changed);
        format!(
            "`{}` departs most from the baseline's map: it moves, adds or drops {share} of the change.",
            own.name
        )
    }));
    sentences
}

fn comparison(forecast: &Forecast) -> Table {
    let measures = measures(forecast);
    let names = measures.iter().map(|own| match own.unit.trim() {
        "" => own.name.clone(),
        unit => format!("{} ({unit})", own.name),
    });
    let source =
        if forecast.baseline().ensemble.is_some() { "Means of the runs" } else { "The likeliest maps" };
    let mut table = Table::new(
        "Scenarios compared",
        format!("{source}, in {}.", forecast.outlook.settings().to),
        ["scenario".to_owned()].into_iter().chain(names),
    );
    let tables = Tables::of(forecast);
    for future in forecast.results() {
        let values = measures.iter().map(|measure| tables.hectares((measure.value)(future)));
        table.row([Value::from(future.name.as_str())].into_iter().chain(values));
    }
    table
}

fn trust(forecast: &Forecast) -> Vec<String> {
    let on_demand =
        forecast.notes.iter().filter(|note| matches!(note, Note::Demand(_)) && !note.is_warning());
    let mut sentences = Vec::from_iter(on_demand.map(Note::to_string));
    sentences.extend(example_range(forecast));
    sentences.push(
        "A forecast has no score: validate on a past period to see how well its model places change."
            .to_owned(),
    );
    sentences.extend(glossary::model(&forecast.method));
    sentences
}

/// The range of the district that gains most, or else of the class that loses most, if the runs differ in it.
fn example_range(forecast: &Forecast) -> Option<String> {
    let future = forecast.baseline();
    let runs = future.ensemble.as_ref()?;
    let (names, estimates, verb) = match &forecast.outlook.settings().zones {
        Some(zones) => (zones.names().to_vec(), &runs.taken_by_zone, "gains"),
        None => {
            let classes = forecast.outlook.start().legend().classes();
            (classes.iter().map(|class| class.name.clone()).collect(), &runs.taken_by_class, "loses")
        }
    };
    let named = names.iter().zip(estimates).filter(|(name, _)| *name != OUTSIDE);
    let (name, estimate) = named.max_by(|a, b| a.1.mean.total_cmp(&b.1.mean))?;
    let [low, high] = [estimate.low, estimate.high].map(roughly);
    (low != high).then(|| {
        format!(
            "The same demand can fall in many ways: {name} {verb} {low} to {high} ha in eight runs of ten."
        )
    })
}
