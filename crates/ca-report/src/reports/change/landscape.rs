//! Landscape indices over time.

use ca_core::Role;
use ca_study::ChangeAnalysis;

use super::{LONG_TABLE_ROWS, classes};
use crate::reports::tables::LANDSCAPE;
use crate::table::Shown;
use crate::{Chart, Page, Series, Table, Value};

pub(super) fn section(page: &mut Page, analysis: &ChangeAnalysis) {
    page.section("Pattern").text("Landscape indices as FRAGSTATS defines them, with patches 8-connected.");
    let is_urban = analysis.dates.iter().any(|date| date.urban_landscape.is_some());
    for (name, _, measure) in LANDSCAPE.into_iter().filter(|_| is_urban) {
        let points = analysis
            .dates
            .iter()
            .filter_map(|date| Some((date.year.into(), measure(date.urban_landscape.as_ref()?)?)));
        let index = name.split(" (").next().unwrap_or(name);
        page.chart(Chart::lines(format!("Urban pattern: {index}"), "year", name, [Series::new("", points)]));
    }
    let mut table = Table::new(
        "Landscape indices by date",
        "More patches and edge, and less aggregation, mean that a class is more fragmented.",
        ["year", "class"].into_iter().chain(LANDSCAPE.map(|(name, ..)| name)),
    );
    let has_several = analysis.legend.classes_of(Role::Urban).iter().count() > 1;
    for date in &analysis.dates {
        let each = classes(analysis).map(|(class, name)| (name, date.landscape[class]));
        let all = each.chain(has_several.then_some(("all urban classes", date.urban_landscape)));
        for (name, indices) in all.filter_map(|(name, indices)| Some((name, indices?))) {
            let figures = LANDSCAPE.map(|(_, decimals, measure)| Value::number(measure(&indices), decimals));
            table.row([Value::Year(date.year), name.into()].into_iter().chain(figures));
        }
    }
    page.table(table.showing(Shown::First(LONG_TABLE_ROWS)));
}
