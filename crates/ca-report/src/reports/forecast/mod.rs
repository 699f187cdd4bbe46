//! The report of a forecast.

mod dated;
mod figures;
mod maps;
mod summary;
mod tables;

use ca_core::Legend;
use ca_study::{Dataset, DemandSettings, Forecast, Result, Scenario};

use super::overlays::{overlays, years};
use super::run::inputs_and_settings;
use crate::Page;

pub(crate) fn forecast(dataset: &Dataset, forecast: &Forecast) -> Result<Page> {
    let (start, settings) = (forecast.outlook.start(), forecast.outlook.settings());
    let mut page = Page::new(
        &dataset.title,
        format!("Forecast from {} to {}, by {}", start.year(), settings.to, forecast.name),
    );
    page.label("protocol", "forecast").label("scope", settings.scope);
    page.overlays = overlays(dataset, start, settings.to, settings.zones.as_ref(), &settings.scenarios);
    summary::summary(&mut page, forecast);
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
    let by_date = dated::Tables::of(forecast);
    if !settings.exposure.is_empty() {
        page.section("Exposure");
        maps::exposure(&mut page, forecast)?;
        by_date.exposure().into_iter().for_each(|table| _ = page.table(table));
    }
    if !settings.values.is_empty() {
        page.section("Stocks");
        by_date.stocks().into_iter().for_each(|table| _ = page.table(table));
    }
    page.section("Uncertainty");
    maps::uncertainty(&mut page, forecast)?;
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

/// A sentence on how a scenario departs from the baseline.
fn describe(scenario: &Scenario, baseline: &Scenario, legend: &Legend) -> String {
    let areas = |scenario: &Scenario| -> Vec<String> {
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
