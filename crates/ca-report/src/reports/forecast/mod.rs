//! The report of a forecast.

mod figures;
mod maps;
mod tables;

use crate::{Page, Tone, grouped};
use ca_core::{Legend, Role, Scope};

use super::run::inputs_and_settings;
use ca_study::{Dataset, DemandSettings, Forecast, Result, Roughly, Scenario};

pub(crate) fn forecast(dataset: &Dataset, forecast: &Forecast) -> Result<Page> {
    let (start, settings) = (forecast.outlook.start(), forecast.outlook.settings());
    let mut page = Page::new(
        &dataset.title,
        format!("Forecast from {} to {}, by {}", start.year(), settings.to, forecast.name),
    );
    page.label("protocol", "forecast").label("scope", settings.scope);
    headline(&mut page, forecast);
    page.section("Maps");
    maps::futures(&mut page, forecast)?;
    if forecast.results().len() > 1 {
        page.section("Scenarios").notes(
            "What differs",
            settings.scenarios[1..].iter().map(|own| describe(own, &settings.scenarios[0], start.legend())),
        );
        page.table(tables::cells_moved(forecast));
        maps::differences(&mut page, forecast);
    }
    page.section("Land");
    figures::land(&mut page, forecast)?;
    if forecast.results().iter().any(|future| future.chances.is_some() || future.unfamiliar.is_some()) {
        page.section("Uncertainty");
        maps::uncertainty(&mut page, forecast)?;
    }
    page.section("Model");
    maps::suitability(&mut page, forecast)?;
    inputs_and_settings(
        &mut page,
        dataset,
        forecast.outlook.settings().seed,
        &forecast.notes,
        [(forecast.name.as_str(), &forecast.method)],
    );
    Ok(page)
}

fn headline(page: &mut Page, forecast: &Forecast) {
    let start = forecast.outlook.start();
    let settings = forecast.outlook.settings();
    let future = forecast.baseline();
    let urban = start.legend().classes_of(Role::Urban);
    let summary = &future.summary;
    let changed = future.simulated.iter().zip(start.map()).filter(|(now, then)| now != then).count();
    let built = match (summary.hectares_taken.sum(), future.demand_range()) {
        (built, Some([low, high])) => {
            format!("About {} hectares ({} to {})", Roughly(built), Roughly(low), Roughly(high))
        }
        (built, None) => format!("{} hectares", grouped(built, 0)),
    };
    let whose = if forecast.results().len() > 1 { format!(" in the {}", future.name) } else { String::new() };
    let headline = match urban.is_empty() {
        true => format!("{} cells change by {}{whose}", grouped(changed as f64, 0), settings.to),
        false => format!("{built} are built on by {}{whose}", settings.to),
    };
    let caution =
        "A forecast has no score: validate on a past period to see how well this model places change.";
    let notes =
        forecast.notes.iter().filter(|note| note.is_warning() || matches!(note, ca_study::Note::Demand(_)));
    let tone =
        if forecast.notes.iter().any(ca_study::Note::is_warning) { Tone::Caution } else { Tone::Neutral };
    page.verdict(tone, &headline, notes.map(ToString::to_string).chain([caution.to_owned()]));
    let total: f64 = urban.iter().map(|class| summary.hectares.column(class.into()).sum()).sum();
    let before = start.map().iter().filter(|&&class| urban.contains(class)).count() as f64;
    let growth = 100.0 * (summary.form.cells as f64 / before - 1.0);
    let facts = [
        (!urban.is_empty())
            .then(|| (grouped(total, 0), format!("hectares of urban land in {}", settings.to))),
        Some((
            grouped(changed as f64, 0),
            format!("cells {}", if settings.scope == Scope::All { "change" } else { "are built on" }),
        )),
        (before > 0.0).then(|| (format!("{growth:+.0}%"), format!("urban land since {}", start.year()))),
        future
            .chances
            .as_ref()
            .map(|_| (settings.runs.to_string(), "random runs of each scenario".to_owned())),
    ];
    page.facts(facts.into_iter().flatten());
}

/// A sentence on how a scenario departs from the baseline.
fn describe(scenario: &Scenario, baseline: &Scenario, legend: &Legend) -> String {
    let areas = |scenario: &Scenario| -> Vec<String> {
        let years = |from: Option<i32>, until: Option<i32>| {
            [("from", from), ("until", until)]
                .map(|(word, year)| year.map(|year| format!(" {word} {year}")).unwrap_or_default())
                .concat()
        };
        let protected = scenario
            .protected
            .iter()
            .map(|area| format!("protection by `{}`{}", area.name, years(area.from, area.until)));
        let incentives = scenario.incentives.iter();
        let incentives = incentives.map(|area| {
            format!("suitability times {} in `{}`{}", area.factor, area.name, years(area.from, area.until))
        });
        protected.chain(incentives).collect()
    };
    let (own, base) = (areas(scenario), areas(baseline));
    let mut parts: Vec<_> = own.iter().filter(|area| !base.contains(area)).cloned().collect();
    parts.extend(base.iter().filter(|area| !own.contains(area)).map(|area| format!("no {area}")));
    parts.extend(scenario.drivers.iter().map(|driver| format!("its own future for `{}`", driver.name())));
    let (demand, usual) = (&scenario.demand, &baseline.demand);
    let scaled = DemandSettings { pace: demand.pace, rates: demand.rates.clone(), ..usual.clone() };
    parts.extend((*demand != scaled).then(|| "its own demand".to_owned()));
    parts.extend(
        (demand.pace != usual.pace)
            .then(|| format!("growth at {} times the usual pace", demand.pace.unwrap_or(1.0))),
    );
    let name = |class: u8| &legend.classes()[usize::from(class)].name;
    let rates = demand.rates.iter().filter(|rate| !usual.rates.contains(rate));
    parts.extend(rates.map(|&(from, to, factor)| {
        format!("`{}` to `{}` at {factor} times the usual rate", name(from), name(to))
    }));
    let rules = [
        ("allowed changes", scenario.allow.is_some()),
        ("costs", scenario.costs.is_some()),
        ("weights", scenario.weights.is_some()),
    ];
    parts.extend(rules.into_iter().filter(|(_, is_own)| *is_own).map(|(what, _)| format!("its own {what}")));
    parts.extend((scenario.compactness != 0.0).then(|| format!("a compactness of {}", scenario.compactness)));
    let parts = if parts.is_empty() { "nothing different".to_owned() } else { parts.join("; ") };
    format!("`{}` has {parts}. {}", scenario.name, scenario.description).trim_end().to_owned()
}

/// The name of the scenario after `title`, if there are several.
fn titled(title: &str, forecast: &Forecast, name: &str) -> String {
    if forecast.results().len() > 1 { format!("{title}: {name}") } else { title.to_owned() }
}
