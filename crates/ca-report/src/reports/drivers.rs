//! The page of `drivers`.

use std::collections::BTreeSet;

use ca_core::{DriverKind, NODATA, Role};
use ca_study::{Dataset, DriverAnalysis, DriverSummary, Result};
use ndarray::Array2;

use super::{influence, run};

use crate::{Bar, Category, Chart, Map, Page, Ramp, Table, Tone, Value};

/// The usual limit of variance inflation.
const HIGH_INFLATION: f64 = 10.0;
/// A driver with more codes than this is drawn as a quantity.
const MAX_CATEGORIES: usize = 30;
/// Only the first drivers are drawn.
const MAX_MAPS: usize = 48;

pub(crate) fn drivers(dataset: &Dataset, analysis: &DriverAnalysis) -> Result<Page> {
    let from = analysis.start.year();
    let model = analysis.explanation.as_ref();
    let period = model.map_or(from.to_string(), |own| format!("{from} to {}", own.to));
    let mut page = Page::new(&dataset.title, format!("Drivers, {period}"));
    page.label("period", period);
    if let Some(own) = model {
        page.label("model", own.method.name()).label("scope", own.scope).label("seed", own.seed);
    }
    page.overlays = super::overlays::overlays(dataset, &analysis.start, from, None, &[]);
    summary(&mut page, analysis);
    page.section("Maps").text(format!(
        "The drivers of {from} on the study's grid, as models are given them: a quantity has its median where it has no \
         data. Colours run from the 1st to the 99th percentile."
    ));
    let maps = analysis.drivers.iter().take(MAX_MAPS).map(|driver| map(analysis, driver));
    page.maps(maps.chain(distance_to_urban(analysis).transpose()).collect::<Result<Vec<_>>>()?);
    page.table(ranges(analysis));
    collinearity(&mut page, analysis);
    if let Some(own) = model {
        influence::sections(&mut page, &own.influences, &own.fit.coefficients);
    }
    let methods = model.map(|own| (own.method.name(), &own.method));
    run::inputs_and_settings(&mut page, dataset, model.map(|own| own.seed), &analysis.notes, methods);
    Ok(page)
}

fn summary(page: &mut Page, analysis: &DriverAnalysis) {
    let factors = analysis.columns.iter().zip(&analysis.collinearity.variance_inflation);
    let inflated: Vec<_> =
        factors.filter(|(_, factor)| **factor > HIGH_INFLATION).map(|(name, _)| name.as_str()).collect();
    let collinear = (!inflated.is_empty()).then(|| {
        format!(
            "These largely repeat other drivers, so their separate effects cannot be told: {}.",
            inflated.join(", ")
        )
    });
    let warnings = analysis.notes.iter().filter(|note| note.is_warning()).map(ToString::to_string);
    let doubts: Vec<_> = collinear.into_iter().chain(warnings).collect();
    let tone = if doubts.is_empty() { Tone::Neutral } else { Tone::Caution };
    let (headline, findings) = match &analysis.explanation {
        Some(own) => {
            (format!("What the drivers add to {}", own.method.name()), influence::findings(&own.influences))
        }
        None => ("The drivers, with no model".to_owned(), Vec::new()),
    };
    page.verdict(tone, &headline, findings.into_iter().chain(doubts));
}

fn map(analysis: &DriverAnalysis, driver: &DriverSummary) -> Result<Map> {
    let title = format!("Driver: {}", driver.name);
    let grid = analysis.start.grid();
    let layer = analysis.layer(driver)?;
    let mut codes = BTreeSet::new();
    if driver.kind == DriverKind::Category {
        layer.iter().filter(|code| code.is_finite()).for_each(|&code| _ = codes.insert(code as i64));
    }
    if (1..=MAX_CATEGORIES).contains(&codes.len()) {
        let codes = Vec::from_iter(codes);
        let colour =
            |place: usize| colorous::TURBO.eval_continuous((0.1 + place as f64 * 0.382).fract()).into_array();
        let key =
            codes.iter().enumerate().map(|(place, code)| Category::new(code.to_string(), colour(place)));
        let category = |row, col| {
            Some(layer[(row, col)])
                .filter(|code| code.is_finite())
                .and_then(|code| codes.binary_search(&(code as i64)).ok())
        };
        return Ok(Map::categories(title, grid, key.collect(), category));
    }
    let [least, low, _, high, most] = driver.percentiles;
    let range =
        [(low, high), (least, most)].into_iter().find(|(low, high)| low < high && (high - low).is_finite());
    Map::quantity(
        title,
        grid,
        layer.view(),
        range.map_or(Ramp::FromZero, |(low, high)| Ramp::Linear(low, high)),
    )
}

fn distance_to_urban(analysis: &DriverAnalysis) -> Result<Option<Map>> {
    let start = &analysis.start;
    let urban = start.legend().classes_of(Role::Urban);
    if !start.map().iter().any(|&class| urban.contains(class)) {
        return Ok(None);
    }
    let mut metres = ca_core::distance_to(start.map(), start.grid(), |&class| urban.contains(class))?;
    metres.zip_mut_with(&start.map(), |metres, &class| {
        *metres = if class == NODATA { f32::NAN } else { *metres }
    });
    let map = Map::quantity("Distance to urban land", start.grid(), metres.view(), Ramp::FromZero)?;
    Ok(Some(map.caption(
        "In metres. The `paper` presets of MSCNN-CA, Deep-CA and their baselines derive it from the map.",
    )))
}

fn ranges(analysis: &DriverAnalysis) -> Table {
    let mut table = Table::new(
        "Drivers",
        "Over the mapped cells, or about 200,000 of them at even steps. Above 10, variance inflation is usually taken as too high.",
        ["driver", "kind", "minimum", "median", "maximum", "nodata (%)", "variance inflation"],
    );
    for DriverSummary { name, kind, percentiles: [least, _, median, _, most], nodata_share, .. } in
        &analysis.drivers
    {
        let decimals = if most - least < 100.0 { 3 } else { 0 };
        let values = [least, median, most].map(|&value| Value::number(f64::from(value), decimals));
        let factor = analysis
            .columns
            .iter()
            .position(|column| column == name)
            .map(|at| analysis.collinearity.variance_inflation[at]);
        let factor = if factor == Some(f64::INFINITY) { "infinite".into() } else { Value::number(factor, 2) };
        let kind = format!("{kind:?}").to_lowercase();
        table.row(
            [name.as_str().into(), kind.into()]
                .into_iter()
                .chain(values)
                .chain([Value::number(100.0 * nodata_share, 1), factor]),
        );
    }
    table
}

fn collinearity(page: &mut Page, analysis: &DriverAnalysis) {
    let DriverAnalysis { columns, collinearity, .. } = analysis;
    if columns.len() < 2 {
        return;
    }
    page.section("Correlation").text("Drivers of categories have no order, and are left out here.");
    let bars =
        columns.iter().zip(&collinearity.variance_inflation).map(|(name, &factor)| Bar::new(name, factor));
    let chart = Chart::bars("Variance inflation", "1 / (1 − R²) on the other drivers", bars)
        .with_line("usual limit", Some(HIGH_INFLATION));
    page.chart(chart.caption("A dash marks a driver that is constant, or that the others explain wholly."));
    let table = |title: &str, caption: &str, correlations: &Array2<f64>| {
        let mut table =
            Table::new(title, caption, ["driver"].into_iter().chain(columns.iter().map(String::as_str)));
        for (name, row) in columns.iter().zip(correlations.outer_iter()) {
            table.row(
                [name.as_str().into()].into_iter().chain(row.iter().map(|&value| Value::number(value, 2))),
            );
        }
        table
    };
    page.table(table("Pearson correlations", "Of the drivers' values.", &collinearity.pearson));
    page.table(table(
        "Spearman correlations",
        "Of their ranks, by which default presets scale them.",
        &collinearity.spearman,
    ));
}
