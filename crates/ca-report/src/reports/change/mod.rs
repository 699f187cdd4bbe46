//! The page of `change`.

mod growth;
mod intensity;
mod landscape;

use ca_metrics::Components;
use ca_study::{ChangeAnalysis, Dataset, IntervalChange, Result};
pub(crate) use growth::growth_map;

use super::run;
use crate::palette::{BLUE, GREY, ORANGE, class_colours};
use crate::table::Shown;
use crate::{Bar, Chart, Map, Page, Panel, Series, Table, Tone, Value, grouped};

/// A chart tells no more intervals apart than these. Tables have them all.
const MAX_INTERVALS: usize = 6;

/// The page shows no more of a table that has rows for every interval.
const LONG_TABLE_ROWS: usize = 24;

/// A menu offers no more maps than these, evenly spread.
const MAX_MAPS: usize = 12;

pub(crate) fn change(dataset: &Dataset, analysis: &ChangeAnalysis) -> Result<Page> {
    let mut page = Page::new(&dataset.title, format!("Past change, {}", period(&analysis.whole)));
    let first = dataset.history.landscape(analysis.whole.from)?;
    page.overlays = super::overlays::overlays(dataset, &first, analysis.whole.to, None, &[]);
    summary(&mut page, analysis);
    maps(&mut page, dataset, analysis)?;
    areas(&mut page, dataset, analysis)?;
    transitions(&mut page, dataset, analysis)?;
    intensity::section(&mut page, analysis);
    components(&mut page, analysis);
    growth::section(&mut page, dataset, analysis)?;
    landscape::section(&mut page, analysis);
    run::inputs_and_settings(&mut page, dataset, None, [""; 0], []);
    Ok(page)
}

fn period(interval: &IntervalChange) -> String {
    format!("{} to {}", interval.from, interval.to)
}

/// The first columns of a table by interval.
fn years(interval: &IntervalChange) -> [Value; 2] {
    [interval.from, interval.to].map(Value::Year)
}

/// The index and name of each class that is on some map.
fn classes(analysis: &ChangeAnalysis) -> impl Iterator<Item = (usize, &str)> + Clone {
    let all = analysis.legend.classes().iter().map(|class| class.name.as_str()).enumerate();
    all.filter(|&(class, _)| analysis.dates.iter().any(|date| date.hectares[class] > 0.0))
}

/// The class of which `amount` is largest, unless that is 0.
fn largest(analysis: &ChangeAnalysis, amount: impl Fn(usize) -> f64) -> Option<(usize, &str)> {
    classes(analysis)
        .filter(|&(class, _)| amount(class) > 0.0)
        .max_by(|a, b| amount(a.0).total_cmp(&amount(b.0)))
}

/// Up to `most` positions from 0 to `count - 1`, evenly spread and with both ends.
fn spread(count: usize, most: usize) -> Vec<usize> {
    let taken = count.min(most);
    (0..taken).map(|place| place * (count - 1) / (taken - 1).max(1)).collect()
}

/// Each interval and, if there are several, the whole record.
fn with_whole(analysis: &ChangeAnalysis) -> impl Iterator<Item = &IntervalChange> {
    analysis.intervals.iter().chain((analysis.intervals.len() > 1).then_some(&analysis.whole))
}

fn summary(page: &mut Page, analysis: &ChangeAnalysis) {
    let whole = &analysis.whole;
    let matrix = &whole.matrix;
    let headline = match whole.intensities.interval {
        Some(rate) => {
            format!("{:.1}% of the land changed class from {}", 100.0 * rate * whole.years(), period(whole))
        }
        None => format!("No cell has data in both {} and {}", whole.from, whole.to),
    };
    let net = |class| matrix.gain(class) - matrix.loss(class);
    let gainer = largest(analysis, net).map(|(class, name)| {
        format!("The largest net gain is that of {name}: {} hectares.", grouped(net(class), 0))
    });
    let loser = largest(analysis, |class| -net(class)).map(|(class, name)| {
        format!("The largest net loss is that of {name}: {} hectares.", grouped(-net(class), 0))
    });
    let gross: f64 = analysis.intervals.iter().map(|interval| interval.matrix.change()).sum();
    let repeated = (gross > 1.5 * matrix.change()).then(|| {
        format!(
            "The intervals add up to {} hectares of change, against {} from the first map to the last. Much land \
             changes more than once, which may be classification noise.",
            grouped(gross, 0),
            grouped(matrix.change(), 0)
        )
    });
    page.verdict(Tone::Neutral, &headline, [gainer, loser, repeated].into_iter().flatten());
    page.text("No model is used. An interval covers the cells that have data in both of its maps.");
}

fn maps(page: &mut Page, dataset: &Dataset, analysis: &ChangeAnalysis) -> Result<()> {
    let history = &dataset.history;
    let (grid, legend) = (history.grid(), history.legend());
    let land = |date: usize| {
        let year = analysis.dates[date].year;
        Map::classes(format!("Land use {year}"), grid, legend, history.map(year)?)
    };
    let mut dates =
        spread(analysis.dates.len(), MAX_MAPS).into_iter().map(land).collect::<Result<Vec<_>>>()?;
    let last = dates.split_off(dates.len() - 1);
    let (start, end) = (history.map(analysis.whole.from)?, history.map(analysis.whole.to)?);
    let changed =
        Map::change(format!("Changed land, {}", period(&analysis.whole)), grid, legend, start, end)?;
    page.section("Maps").maps([Panel::choice(dates), Panel::choice(last), changed.into()]);
    Ok(())
}

fn areas(page: &mut Page, dataset: &Dataset, analysis: &ChangeAnalysis) -> Result<()> {
    let series = classes(analysis).map(|(class, name)| {
        Series::new(name, analysis.dates.iter().map(|date| (date.year.into(), date.hectares[class])))
    });
    page.section("Areas").chart(Chart::lines("Area by date", "year", "hectares", series).reaching(0.0));
    let history = &dataset.history;
    let names: Vec<_> = analysis.dates.iter().map(|date| date.year.to_string()).collect();
    let maps =
        names.iter().zip(&analysis.dates).map(|(name, date)| Ok((name.as_str(), history.map(date.year)?)));
    page.table(Table::areas(
        "Class areas",
        history.grid(),
        history.legend(),
        &maps.collect::<Result<Vec<_>>>()?,
    )?);

    let columns = ["class".to_owned()].into_iter().chain(names.iter().map(|year| format!("{year} (%)")));
    let mut shares = Table::new("Class shares", "Each class's share of the land that has data.", columns);
    for (class, name) in classes(analysis) {
        let percents = analysis
            .dates
            .iter()
            .map(|date| 100.0 * date.hectares[class] / date.hectares.iter().sum::<f64>());
        shares.row([name.into()].into_iter().chain(percents.map(|percent| Value::number(percent, 2))));
    }
    page.table(shares);
    Ok(())
}

fn transitions(page: &mut Page, dataset: &Dataset, analysis: &ChangeAnalysis) -> Result<()> {
    let history = &dataset.history;
    let legend = history.legend();
    let dates: Vec<_> =
        spread(analysis.dates.len(), MAX_INTERVALS + 1).iter().map(|&at| analysis.dates[at].year).collect();
    let matrix = |pair: &[ca_core::Year]| {
        let known = analysis
            .intervals
            .iter()
            .find(|own| [own.from, own.to] == pair)
            .map(|own| Ok(own.matrix.clone()));
        let measure = || {
            ca_metrics::TransitionMatrix::new(
                history.grid(),
                legend,
                history.map(pair[0])?,
                history.map(pair[1])?,
            )
        };
        Ok(known.unwrap_or_else(measure)?.amounts().to_owned())
    };
    let mut flows = dates.windows(2).map(matrix).collect::<Result<Vec<_>>>()?;
    let key: Vec<_> =
        legend.classes().iter().map(|class| class.name.clone()).zip(class_colours(legend)).collect();
    let dates: Vec<_> = dates.iter().map(ToString::to_string).collect();
    let all = Chart::sankey("Flows between classes", "hectares", dates.clone(), key.clone(), flows.clone());
    page.section("Transitions")
        .chart(all.caption("A band is as wide as its area, and has the colour of its source."));
    flows.iter_mut().for_each(|flows| flows.diag_mut().fill(0.0));
    let changed = Chart::sankey("Flows of changed land", "hectares", dates, key, flows);
    page.chart(changed.caption("The same, without the land that stayed as it was."));

    for interval @ IntervalChange { matrix, .. } in with_whole(analysis) {
        let mut table = Table::new(
            format!("Transition matrix, {}", period(interval)),
            "Hectares by class at the start (rows) and at the end (columns).",
            ["class"].into_iter().chain(classes(analysis).map(|class| class.1)).chain(["total", "loss"]),
        );
        let amounts = matrix.amounts();
        let mut row = |name: &str, amount: &dyn Fn(usize) -> f64, margins: &[f64]| {
            let figures = classes(analysis).map(|(to, _)| amount(to)).chain(margins.iter().copied());
            table.row([name.into()].into_iter().chain(figures.map(|hectares| Value::number(hectares, 1))));
        };
        for (from, name) in classes(analysis) {
            row(name, &|to| amounts[(from, to)], &[amounts.row(from).sum(), matrix.loss(from)]);
        }
        row("total", &|to| amounts.column(to).sum(), &[amounts.sum(), matrix.change()]);
        row("gain", &|to| matrix.gain(to), &[matrix.change()]);
        let is_one_of_many =
            analysis.intervals.len() > MAX_INTERVALS && !std::ptr::eq(interval, &analysis.whole);
        page.table(if is_one_of_many { table.showing(Shown::Nothing) } else { table });
    }
    Ok(())
}

fn components(page: &mut Page, analysis: &ChangeAnalysis) {
    let parts = |own: Components| [own.quantity, own.exchange, own.shift];
    let key = || {
        [("quantity", BLUE), ("exchange", ORANGE), ("shift", GREY)]
            .map(|(name, colour)| (name.to_owned(), colour))
            .into()
    };
    page.section("Components").text(
        "Quantity is net change in the size of classes. Exchange is land that two classes swapped. Shift is the \
         rest, where a class gained from one class and lost to another. Much exchange may be classification noise.",
    );
    let by_interval = analysis.intervals.iter().map(|own| {
        Bar::stacked(
            period(own),
            parts(own.matrix.overall_components()).map(|hectares| hectares / own.years()),
        )
    });
    page.chart(Chart::stacked("Components by interval", "hectares a year", key(), by_interval));
    let by_class = classes(analysis)
        .map(|(class, name)| Bar::stacked(name, parts(analysis.whole.matrix.components(class))));
    let label = format!("hectares, {}", period(&analysis.whole));
    page.chart(Chart::stacked("Components by class", label, key(), by_class));

    let mut table = Table::new(
        "Components of change",
        "Those of a class add up to its gain plus its loss. Those of all land are half their sum over the classes.",
        ["from", "to", "class", "gain (ha)", "loss (ha)", "quantity (ha)", "exchange (ha)", "shift (ha)"],
    );
    for interval @ IntervalChange { matrix, .. } in with_whole(analysis) {
        let all = ("all land", [matrix.change(); 2], matrix.overall_components());
        let each = classes(analysis)
            .map(|(class, name)| (name, [matrix.gain(class), matrix.loss(class)], matrix.components(class)));
        for (name, gross, components) in [all].into_iter().chain(each) {
            let figures =
                gross.into_iter().chain(parts(components)).map(|hectares| Value::number(hectares, 1));
            table.row(years(interval).into_iter().chain([name.into()]).chain(figures));
        }
    }
    page.table(table.showing(Shown::First(LONG_TABLE_ROWS)));
}
