//! Urban growth: its kinds, and where it fell.

use ca_core::{Class, Connectivity, History, Legend, NODATA, Role};
use ca_metrics::{GrowthKind, GrowthPattern};
use ca_study::{ChangeAnalysis, Dataset, IntervalChange, RegionalGrowth, Regions, Result};
use ndarray::Array2;

use super::{LONG_TABLE_ROWS, MAX_INTERVALS, MAX_MAPS, period, spread, with_whole, years};
use crate::palette::{BACKGROUND, BLUE, GREY, INK, ORANGE};
use crate::table::Shown;
use crate::{Bar, Category, Chart, Map, Page, Panel, Series, Table, Value, grouped};

/// The zones that a chart has room for.
const MAX_ZONES: usize = 20;

/// The classes of a map of growth, by code. The last three are new urban land.
const KINDS: [(&str, [u8; 3]); 5] = [
    ("not urban", BACKGROUND),
    ("already urban", GREY),
    ("infill", INK),
    ("edge", ORANGE),
    ("outlying", BLUE),
];

/// The kinds of growth in `interval` as a map, with its legend.
pub(crate) fn growth_map(history: &History, interval: &IntervalChange) -> Result<(Array2<u8>, Legend)> {
    let urban = history.legend().classes_of(Role::Urban);
    let kinds =
        GrowthKind::map(history.map(interval.from)?, history.map(interval.to)?, &urban, Connectivity::Eight)?;
    let map = kinds.mapv(|kind| match kind {
        GrowthKind::NoData => NODATA,
        GrowthKind::NotUrban => 0,
        GrowthKind::AlreadyUrban => 1,
        GrowthKind::Infill => 2,
        GrowthKind::Edge => 3,
        GrowthKind::Outlying => 4,
    });
    let class = |(code, (name, colour))| Class { colour: Some(colour), ..Class::new(code, name, Role::Open) };
    Ok((map, Legend::new((0..).zip(KINDS).map(class))?))
}

pub(super) fn section(page: &mut Page, dataset: &Dataset, analysis: &ChangeAnalysis) -> Result<()> {
    let Some(regions) = &analysis.regions else { return Ok(()) };
    page.section("Urban growth").text(
        "A patch of new urban land is infill if over half of its outer sides lie on older urban land, edge growth if \
         fewer do, and outlying if none does (Liu et al. 2010).",
    );
    let picture = |interval: &IntervalChange| {
        let (map, _) = growth_map(&dataset.history, interval)?;
        let mut key = KINDS.map(|(name, colour)| Category::new(name, colour));
        key[2..].iter_mut().for_each(|new| *new = new.clone().prominent());
        let title = format!("Kinds of growth, {}", period(interval));
        Ok(Map::categories(title, dataset.history.grid(), key.into(), |row, col| {
            Some(map[(row, col)].into())
        }))
    };
    let intervals = &analysis.intervals;
    let each = spread(intervals.len(), MAX_MAPS).into_iter().filter(|_| intervals.len() > 1);
    let each = each.map(|at| picture(&intervals[at])).collect::<Result<Vec<_>>>()?;
    page.maps([picture(&analysis.whole)?.into(), Panel::choice(each)]);
    kinds(page, analysis);
    where_it_fell(page, dataset, analysis, regions);
    Ok(())
}

fn kinds(page: &mut Page, analysis: &ChangeAnalysis) {
    let percents = |growth: &GrowthPattern| {
        [growth.infill, growth.edge, growth.outlying]
            .map(|kind| 100.0 * kind.cells as f64 / growth.cells as f64)
    };
    let key = KINDS[2..].iter().map(|&(name, colour)| (name.to_owned(), colour)).collect();
    let bars = analysis
        .intervals
        .iter()
        .filter_map(|own| Some(Bar::stacked(period(own), percents(own.growth.as_ref()?))));
    page.chart(Chart::stacked("Kinds of growth by interval", "% of new urban cells", key, bars));
    let mut table = Table::new(
        "Growth pattern",
        "A patch's expansion index is the percentage of its outer sides that lie on older urban land.",
        [
            "from",
            "to",
            "new urban cells",
            "new patches",
            "infill (%)",
            "edge (%)",
            "outlying (%)",
            "mean expansion index",
            "area-weighted",
        ],
    );
    for (interval, growth) in with_whole(analysis).filter_map(|own| Some((own, own.growth.as_ref()?))) {
        let indices = [growth.mean_expansion_index, growth.weighted_expansion_index];
        let figures =
            percents(growth).map(Some).into_iter().chain(indices).map(|figure| Value::number(figure, 1));
        table.row(
            years(interval).into_iter().chain([growth.cells.into(), growth.patches.into()]).chain(figures),
        );
    }
    page.table(table);
}

fn where_it_fell(page: &mut Page, dataset: &Dataset, analysis: &ChangeAnalysis, regions: &Regions) {
    let [x, y] = dataset.georeference.centre_of(regions.centre);
    let decimals = if dataset.georeference.is_in_degrees() { 5 } else { 0 };
    page.section("Where it grew").text(format!(
        "Rings of {} m and directions are measured from the cell at x = {x:.decimals$}, y = {y:.decimals$}.",
        grouped(regions.ring_width, 0)
    ));
    let dates = spread(analysis.dates.len(), MAX_INTERVALS + 1);
    let yearly = |regions: &[RegionalGrowth], x: &dyn Fn(usize) -> f64| {
        let series = dates.windows(2).map(|pair| {
            let [from, to] = [pair[0], pair[1]].map(|date| analysis.dates[date].year);
            let rate = |own: &RegionalGrowth| {
                own.new_urban[pair[0]..pair[1]].iter().sum::<f64>() / f64::from(to - from)
            };
            Series::new(
                format!("{from} to {to}"),
                regions.iter().enumerate().map(|(place, own)| (x(place), rate(own))),
            )
        });
        series.collect::<Vec<_>>()
    };
    let kilometres = |ring: usize| (ring as f64 + 0.5) * regions.ring_width / 1000.0;
    let [across, up] = ["km from the centre", "new urban hectares a year"];
    page.chart(Chart::lines("Growth by ring", across, up, yearly(&regions.rings, &kilometres)).reaching(0.0));
    let density = dates.iter().map(|&date| {
        let rings = regions.rings.iter().enumerate();
        let points = rings.map(|(ring, own)| (kilometres(ring), 100.0 * own.urban[date] / own.mapped[date]));
        Series::new(analysis.dates[date].year.to_string(), points)
    });
    page.chart(Chart::lines("Urban share by ring", across, "% of mapped land", density).reaching(0.0));
    let spokes = regions.directions.iter().map(|own| own.name.clone()).collect();
    page.chart(Chart::radar(
        "Growth by direction",
        up,
        spokes,
        yearly(&regions.directions, &|spoke| spoke as f64),
    ));
    if !regions.zones.is_empty() {
        let mut totals: Vec<(&str, f64)> =
            regions.zones.iter().map(|own| (own.name.as_str(), own.new_urban.iter().sum())).collect();
        totals.sort_by(|a, b| b.1.total_cmp(&a.1));
        let bars = totals.into_iter().take(MAX_ZONES).map(|(name, hectares)| Bar::new(name, hectares));
        let chart = Chart::bars("Growth by zone", "new urban hectares, over all intervals", bars);
        page.chart(chart.caption(format!("Up to {MAX_ZONES} zones, those of most growth first.")));
    }
    let divisions = [("ring", &regions.rings), ("direction", &regions.directions), ("zone", &regions.zones)];
    for (noun, regions) in divisions.into_iter().filter(|(_, regions)| !regions.is_empty()) {
        page.table(table(noun, regions, analysis).showing(Shown::First(LONG_TABLE_ROWS)));
    }
}

fn table(noun: &str, regions: &[RegionalGrowth], analysis: &ChangeAnalysis) -> Table {
    let mut table = Table::new(
        format!("Growth by {noun}"),
        "New urban land is the gross gain. Expansion intensity is its share of the mapped land, each year.",
        [
            "from",
            "to",
            noun,
            "mapped (ha)",
            "urban at the start (ha)",
            "urban at the end (ha)",
            "new urban (ha)",
            "expansion intensity (% a year)",
        ],
    );
    for (at, interval) in analysis.intervals.iter().enumerate() {
        for RegionalGrowth { name, mapped, urban, new_urban, .. } in regions {
            let hectares =
                [mapped[at], urban[at], urban[at + 1], new_urban[at]].map(|own| Value::number(own, 1));
            let intensity = Value::number(100.0 * new_urban[at] / mapped[at] / interval.years(), 3);
            table.row(
                years(interval).into_iter().chain([name.as_str().into()]).chain(hectares).chain([intensity]),
            );
        }
    }
    table
}
