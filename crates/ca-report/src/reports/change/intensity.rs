//! Intensity analysis at its three levels.

use ca_metrics::Intensities;
use ca_study::{ChangeAnalysis, IntervalChange};

use super::{LONG_TABLE_ROWS, classes, largest, period, years};
use crate::table::Shown;
use crate::{Bar, Chart, Page, Series, Table, Value};

/// Up to this many intervals each get their own bar charts. More share line charts.
const MAX_BAR_CHARTS: usize = 3;
const LABEL: &str = "% a year";

fn percent(fraction: Option<f64>) -> Option<f64> {
    fraction.map(|fraction| 100.0 * fraction)
}

fn figure(fraction: Option<f64>) -> Value {
    Value::number(percent(fraction), 3)
}

/// The first of `words` if `intensity` is above `uniform`, and the second if it is below.
fn side(intensity: Option<f64>, uniform: Option<f64>, words: [&str; 2]) -> Value {
    let Some((own, uniform)) = intensity.zip(uniform) else { return Value::Missing };
    let is_level = (own - uniform).abs() <= 1e-9 * uniform;
    if is_level { "uniform" } else { words[usize::from(own < uniform)] }.into()
}

pub(super) fn section(page: &mut Page, analysis: &ChangeAnalysis) {
    page.section("Intensity").text(
        "Intensity analysis (Aldwaik and Pontius 2012) sets each rate beside the one that it would have if change were \
         spread evenly: over time, over all land, or over the land that a class could gain from or lose to.",
    );
    by_interval(page, analysis);
    by_category(page, analysis);
    by_transition(page, analysis);
}

fn by_interval(page: &mut Page, analysis: &ChangeAnalysis) {
    let uniform = analysis.uniform_intensity();
    let bars = analysis.intervals.iter().map(|own| Bar::new(period(own), percent(own.intensities.interval)));
    page.chart(
        Chart::bars("Interval intensity", "% of all land a year", bars)
            .with_line("uniform", percent(uniform)),
    );
    let mut table = Table::new(
        "Intensity by interval",
        "The share of all land that changed each year.",
        ["from", "to", "change (ha)", "intensity (% a year)", "uniform (% a year)", "pace"],
    );
    for interval in &analysis.intervals {
        let own = interval.intensities.interval;
        let change = Value::number(interval.matrix.change(), 1);
        table.row(years(interval).into_iter().chain([
            change,
            figure(own),
            figure(uniform),
            side(own, uniform, ["fast", "slow"]),
        ]));
    }
    page.table(table);
}

/// Charts of each class's `intensity` beside the `uniform` one.
fn charts(
    page: &mut Page,
    analysis: &ChangeAnalysis,
    title: &str,
    intensity: impl Fn(&Intensities, usize) -> Option<f64>,
    uniform: impl Fn(&Intensities) -> Option<f64>,
) {
    let intervals = &analysis.intervals;
    let shown = || {
        classes(analysis)
            .filter(|&(class, _)| intervals.iter().any(|own| intensity(&own.intensities, class).is_some()))
    };
    if intervals.len() <= MAX_BAR_CHARTS {
        for interval @ IntervalChange { intensities, .. } in intervals {
            let bars = shown().map(|(class, name)| Bar::new(name, percent(intensity(intensities, class))));
            let chart = Chart::bars(format!("{title}, {}", period(interval)), LABEL, bars);
            page.chart(chart.with_line("uniform", percent(uniform(intensities))));
        }
        return;
    }
    let line = |name: &str, value: &dyn Fn(&Intensities) -> Option<f64>| {
        Series::new(
            name,
            intervals.iter().filter_map(|own| Some((own.to.into(), percent(value(&own.intensities))?))),
        )
    };
    let series = shown().map(|(class, name)| line(name, &|own| intensity(own, class)));
    let series = series.chain([line("uniform", &uniform).reference()]);
    page.chart(Chart::lines(title, "end of the interval", LABEL, series).reaching(0.0));
}

fn by_category(page: &mut Page, analysis: &ChangeAnalysis) {
    charts(page, analysis, "Gain intensity", |own, class| own.gain[class], |own| own.interval);
    charts(page, analysis, "Loss intensity", |own, class| own.loss[class], |own| own.interval);
    let mut table = Table::new(
        "Intensity by category",
        "A gain is a share of the class at the end, and a loss of the class at the start. It is active if it is above \
         the uniform intensity, which is the interval's.",
        [
            "from",
            "to",
            "class",
            "uniform (% a year)",
            "gain (% a year)",
            "gain is",
            "loss (% a year)",
            "loss is",
        ],
    );
    for interval @ IntervalChange { intensities, .. } in &analysis.intervals {
        let judged = |own| [figure(own), side(own, intensities.interval, ["active", "dormant"])];
        for (class, name) in classes(analysis) {
            let first = years(interval).into_iter().chain([name.into(), figure(intensities.interval)]);
            table.row(first.chain(judged(intensities.gain[class])).chain(judged(intensities.loss[class])));
        }
    }
    page.table(table.showing(Shown::First(LONG_TABLE_ROWS)));
}

fn by_transition(page: &mut Page, analysis: &ChangeAnalysis) {
    let matrix = &analysis.whole.matrix;
    let net = |class| matrix.gain(class) - matrix.loss(class);
    if let Some((to, name)) = largest(analysis, net) {
        let title = format!("Transitions to {name}");
        charts(
            page,
            analysis,
            &title,
            |own, from| own.transition_gain[(from, to)],
            |own| own.uniform_gain[to],
        );
    }
    if let Some((from, name)) = largest(analysis, |class| -net(class)) {
        let title = format!("Transitions from {name}");
        charts(
            page,
            analysis,
            &title,
            |own, to| own.transition_loss[(from, to)],
            |own| own.uniform_loss[from],
        );
    }
    let mut table = Table::new(
        "Intensity by transition",
        "In % a year. R is a transition's share of the losing class at the start, and W would be that share if the gaining \
         class took evenly from all others. Q is its share of the gaining class at the end, and V would be that share if \
         the losing class gave evenly. The charts are of the largest net gain and the largest net loss.",
        ["from", "to", "from class", "to class", "hectares", "R", "W", "the gain", "Q", "V", "the loss"],
    );
    let judged = |own, uniform| [figure(own), figure(uniform), side(own, uniform, ["targets", "avoids"])];
    for interval @ IntervalChange { matrix, intensities: own, .. } in &analysis.intervals {
        for (from, source) in classes(analysis) {
            for (to, target) in classes(analysis).filter(|&(to, _)| to != from) {
                let names = [source.into(), target.into(), Value::number(matrix.amounts()[(from, to)], 1)];
                let gain = judged(own.transition_gain[(from, to)], own.uniform_gain[to]);
                let loss = judged(own.transition_loss[(from, to)], own.uniform_loss[from]);
                table.row(years(interval).into_iter().chain(names).chain(gain).chain(loss));
            }
        }
    }
    page.table(table.showing(Shown::First(LONG_TABLE_ROWS)));
}
