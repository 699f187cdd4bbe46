//! What each driver does for a model, by class and by transition, and the coefficients of a regression.

use ca_core::Coefficient;
use ca_features::{ChangeInfluence, Influence, ResponsePoint};

use crate::table::Shown;
use crate::{Bar, Chart, Page, Series, Table, Value};

/// Only this many targets, and as many transitions, get a chart: those of most change. Tables have them all.
const MAX_CHANGES: usize = 8;
/// The response charts, shared equally among the targets and given to their most influential drivers.
const MAX_RESPONSES: usize = 24;
/// The transitions that a response chart shows beside their target.
const MAX_SOURCES: usize = 3;

/// Each driver with its influence on the change at `place` in the lists, the most influential first.
fn ranked(influences: &[Influence], place: usize) -> Vec<(&Influence, &ChangeInfluence)> {
    let mut ranked: Vec<_> =
        influences.iter().filter_map(|own| Some((own, own.by_change.get(place)?))).collect();
    ranked.sort_by(|a, b| b.1.importance.total_cmp(&a.1.importance));
    ranked
}

/// The changes that are `wanted`, with their places, those of most cells first.
fn changes(
    influences: &[Influence],
    wanted: impl Fn(&ChangeInfluence) -> bool,
) -> Vec<(usize, &ChangeInfluence)> {
    let all = influences.first().into_iter().flat_map(|first| first.by_change.iter().enumerate());
    let mut changes: Vec<_> = all.filter(|(_, change)| wanted(change)).collect();
    changes.sort_by_key(|(_, change)| std::cmp::Reverse(change.changed));
    changes
}

/// A sentence for each target, on the drivers that clearly help.
pub(super) fn findings(influences: &[Influence]) -> Vec<String> {
    let sentence = |(place, change): (usize, &ChangeInfluence)| {
        let clear = ranked(influences, place)
            .into_iter()
            .filter(|(_, own)| own.interval.is_some_and(|[low, _]| low > 0.0));
        let names: Vec<_> =
            clear.take(5).map(|(own, change)| format!("{} ({:.3})", own.driver, change.importance)).collect();
        match names.is_empty() {
            true => format!("No driver clearly helps to place new {}.", change.to),
            false => format!(
                "For new {}, the AUC of {:.3} falls most without {}.",
                change.to,
                change.auc,
                names.join(", ")
            ),
        }
    };
    changes(influences, |change| change.from.is_none()).into_iter().take(MAX_CHANGES).map(sentence).collect()
}

pub(super) fn sections(page: &mut Page, influences: &[Influence], coefficients: &[Coefficient]) {
    if !influences.is_empty() {
        page.section("Drivers");
        charts(page, influences);
    }
    if !coefficients.is_empty() {
        regression(page, coefficients, influences);
    }
}

fn charts(page: &mut Page, influences: &[Influence]) {
    let mut targets = changes(influences, |change| change.from.is_none());
    if targets.is_empty() {
        page.text(
            "Too few of the cells that were set aside changed for the drivers' influence to be measured.",
        );
        return;
    }
    page.text(
        "A driver's influence is the fall in AUC when it is shuffled. Near or below 0, the model gains nothing from it. \
         Drivers that mirror each other, or the map, share their influence or hide it. Lines and bands are 95% intervals \
         over blocks of land, for this one fit. They describe the model, not cause and effect.",
    );
    targets.truncate(MAX_CHANGES);
    let is_urban = |change: &ChangeInfluence| targets.len() == 1 && change.to == "urban";
    let transitions = changes(influences, |change| change.from.is_some());
    for &(place, change) in targets.iter().chain(transitions.iter().take(MAX_CHANGES)) {
        let title = match &change.from {
            None if is_urban(change) => "Influence of each driver".to_owned(),
            None => format!("Influence on new {}", change.to),
            Some(from) => format!("Influence on {from} to {}", change.to),
        };
        let bar = |(own, change): (&Influence, &ChangeInfluence)| {
            Bar::new(&own.driver, change.importance).interval(change.interval.map(Into::into))
        };
        let chart =
            Chart::bars(title, "fall in AUC when shuffled", ranked(influences, place).into_iter().map(bar));
        page.chart(chart.caption(format!(
            "From an AUC of {:.3}, judged on {} changed cells.",
            change.auc, change.changed
        )));
    }
    page.text(
        "A response curve shows the model's mean suitability for a class if a driver had each value everywhere, all else \
         being as it is. The curves of one class share a scale, so a flat one means little effect.",
    );
    for &(place, change) in &targets {
        let sources = transitions.iter().filter(|(_, own)| own.to == change.to).take(MAX_SOURCES);
        let places: Vec<_> = [place].into_iter().chain(sources.map(|(place, _)| *place)).collect();
        let of_class = if is_urban(change) { String::new() } else { format!(": {}", change.to) };
        responses(page, influences, &places, &of_class, MAX_RESPONSES / targets.len());
    }
    page.table(importance_table(influences)).table(response_table(influences));
}

/// Charts for up to `count` drivers, of the target at the first of `places` and of the transitions at the others.
fn responses(page: &mut Page, influences: &[Influence], places: &[usize], of_class: &str, count: usize) {
    let drivers: Vec<_> = ranked(influences, places[0]).into_iter().take(count).collect();
    let curves = |own: &'_ Influence| {
        Vec::from_iter(places.iter().filter_map(|&place| own.by_change.get(place).cloned()))
    };
    let points = drivers.iter().flat_map(|(own, _)| curves(own)).flat_map(|curve| curve.response);
    let most =
        points.map(|point| point.interval.map_or(point.suitability, |[_, high]| high)).fold(0.0, f32::max);
    let range = |point: &ResponsePoint| point.interval.map(|[low, high]| (f64::from(low), f64::from(high)));
    for (own, target) in drivers {
        let title = format!("Response to {}{of_class}", own.driver);
        let label = "mean suitability";
        if own.is_category {
            let bar = |point: &ResponsePoint| {
                Bar::new(format!("category {}", point.value), f64::from(point.suitability))
                    .interval(range(point))
            };
            page.chart(Chart::bars(title, label, target.response.iter().map(bar)));
            continue;
        }
        let series = curves(own).into_iter().map(|curve| {
            let name =
                curve.from.map_or(if places.len() > 1 { "from any class" } else { "" }.to_owned(), |from| {
                    format!("from {from}")
                });
            Series::with_ranges(
                name,
                curve
                    .response
                    .iter()
                    .map(|point| (point.value.into(), point.suitability.into(), range(point))),
            )
        });
        page.chart(Chart::lines(title, &own.driver, label, series).reaching(0.0).reaching(most.into()));
    }
}

fn names(own: &Influence, change: &ChangeInfluence) -> [Value; 3] {
    [change.from.as_deref().unwrap_or("any"), &change.to, &own.driver].map(Value::from)
}

fn importance_table(influences: &[Influence]) -> Table {
    let mut table = Table::new(
        "Influence by change",
        "A driver's contribution is its share of all the falls in AUC that are above 0.",
        [
            "from",
            "to",
            "driver",
            "changed cells",
            "AUC",
            "fall in AUC",
            "95% low",
            "95% high",
            "contribution (%)",
        ],
    );
    for place in 0..influences[0].by_change.len() {
        let ranked = ranked(influences, place);
        let total: f64 = ranked.iter().map(|(_, change)| change.importance.max(0.0)).sum();
        for (own, change) in ranked {
            let [low, high] = [0, 1].map(|end| change.interval.map(|ends| ends[end]));
            let figures =
                [Some(change.auc), Some(change.importance), low, high].map(|figure| Value::number(figure, 4));
            let share = Value::number(100.0 * change.importance.max(0.0) / total, 1);
            table.row(
                names(own, change)
                    .into_iter()
                    .chain([(change.changed as u64).into()])
                    .chain(figures)
                    .chain([share]),
            );
        }
    }
    table
}

fn response_table(influences: &[Influence]) -> Table {
    let mut table = Table::new(
        "Response curves",
        "The points of every curve. A value is the median of a tenth of the cells, or a category's code.",
        ["from", "to", "driver", "value", "mean suitability", "95% low", "95% high"],
    );
    for (own, change) in (0..influences[0].by_change.len()).flat_map(|place| ranked(influences, place)) {
        for point in &change.response {
            let [low, high] = [0, 1].map(|end| point.interval.map(|ends| ends[end]));
            let figures = [Some(point.value), Some(point.suitability), low, high]
                .map(|figure| Value::number(figure.map(f64::from), 4));
            table.row(names(own, change).into_iter().chain(figures));
        }
    }
    table.showing(Shown::First(10))
}

fn regression(page: &mut Page, coefficients: &[Coefficient], influences: &[Influence]) {
    page.section("Coefficients").text(
        "The change in the log odds that a cell ends as the class, for a unit of each scaled input. \
         The `paper` inputs run from 0 at their minimum to 1 at their \
         maximum. The default ones are ranks, and a unit is about a standard deviation. The intercept is that of the \
         sample, in which change is commoner than on the map. Errors allow for the likeness of cells within a block.",
    );
    let ends = |term: &Coefficient| {
        (term.estimate - 1.96 * term.standard_error, term.estimate + 1.96 * term.standard_error)
    };
    for terms in coefficients.chunk_by(|a, b| a.target == b.target).take(MAX_CHANGES) {
        let mut largest: Vec<_> = terms[..terms.len() - 1].iter().collect();
        largest.sort_by(|a, b| b.estimate.abs().total_cmp(&a.estimate.abs()));
        largest.sort_by_key(|term| influences.iter().all(|own| own.driver != term.input));
        let bars = largest
            .into_iter()
            .take(15)
            .map(|term| Bar::new(&term.input, term.estimate).interval(ends(term)));
        let chart = Chart::bars(format!("Coefficients for {}", terms[0].target), "log odds", bars);
        page.chart(chart.caption("The drivers and then the largest others, up to 15, with 95% intervals."));
    }
    let mut table = Table::new(
        "Coefficients",
        "An odds ratio above 1 means that the class is likelier where the input is higher.",
        ["class", "input", "coefficient", "standard error", "z", "95% low", "95% high", "odds ratio"],
    );
    for term @ Coefficient { target, input, estimate, standard_error } in coefficients {
        let (low, high) = ends(term);
        let figures = [*estimate, *standard_error, estimate / standard_error, low, high, estimate.exp()];
        table.row(
            [target, input]
                .map(|name| name.as_str().into())
                .into_iter()
                .chain(figures.map(|figure| Value::number(figure, 3))),
        );
    }
    page.table(table.showing(Shown::First(30)));
}
