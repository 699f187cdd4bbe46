//! The page of `sweep`.

use std::collections::BTreeMap;

use ca_study::{Dataset, Spread, SweepResult, SweepRun, Variation};

use super::run;
use crate::{Bar, Chart, Page, Series, Table, Tone, Value};

/// A chart has a line or a bar for each combination of the other settings up to this many. Past that it averages them.
const MAX_SERIES: usize = 7;

/// A column's name, its decimals, and how to find it.
type Measure = (&'static str, u8, fn(&SweepRun) -> Option<f64>);

const MEASURES: [Measure; 14] = [
    ("fom", 4, |run| run.scores.fom),
    ("null_fom", 4, |run| run.null.fom),
    ("kappa", 4, |run| run.scores.kappa),
    ("overall_accuracy", 4, |run| run.scores.overall_accuracy),
    ("changed_cells", 0, |run| run.failure.is_none().then_some(run.scores.changed as f64)),
    ("pattern", 3, |run| run.scores.pattern),
    ("new_patches", 0, |run| Some(run.scores.new_patches? as f64)),
    ("training_accuracy", 4, |run| Some(run.scores.training?.training_accuracy)),
    ("held_out_accuracy", 4, |run| run.scores.training?.held_out_accuracy),
    ("epochs_run", 0, |run| Some(run.scores.training?.epochs)),
    ("best_epoch", 0, |run| Some(run.scores.training?.best_epoch)),
    ("epoch_seconds", 3, |run| Some(run.scores.training?.epoch_seconds)),
    ("fit_seconds", 1, |run| run.failure.is_none().then_some(run.scores.fit_seconds)),
    ("simulate_seconds", 1, |run| run.failure.is_none().then_some(run.scores.simulate_seconds)),
];

/// The columns that are plotted, with their names in words.
const PLOTTED: [(&str, &str); 4] = [
    ("fom", "Figure of merit"),
    ("pattern", "Pattern similarity"),
    ("held_out_accuracy", "Held-out accuracy"),
    ("epoch_seconds", "Seconds an epoch"),
];

pub(crate) fn sweep(dataset: &Dataset, result: &SweepResult) -> Page {
    let sweep = &result.sweep;
    let first = &sweep.cases()[0];
    let (from, to) = first.trial.period();
    let mut page = Page::new(&dataset.title, format!("Sweep, {from} to {to}"));
    page.label("protocol", first.trial.protocol())
        .label("period", format!("{from} to {to}"))
        .label("scope", first.trial.scope());
    let warnings: Vec<_> =
        result.notes.iter().filter(|note| note.is_warning()).map(ToString::to_string).collect();
    let tone = if warnings.is_empty() { Tone::Neutral } else { Tone::Caution };
    let conclusions = result.conclusions();
    page.verdict(tone, &conclusions[0], conclusions[1..].iter().chain(&warnings));

    let measures: Vec<_> = MEASURES
        .into_iter()
        .filter(|own| own.0 == "fom" || result.runs.iter().any(|run| own.2(run).is_some()))
        .collect();
    page.section("Sensitivity").text(
        "Points and bars are means, and bands and whiskers run from the lowest run to the highest. Pattern similarity is how \
         like the observed growth the new urban land is, from 0 to 1.",
    );
    for (number, _) in sweep.variations().iter().enumerate().filter(|(_, own)| own.values.len() > 1) {
        for (column, name) in PLOTTED {
            if let Some((_, _, measure)) = measures.iter().find(|own| own.0 == column) {
                page.chart(chart(result, number, name, *measure, column == "fom"));
            }
        }
    }
    if result.by_point().count() == 1 {
        let bars = result.runs.iter().map(|run| Bar::new(format!("seed {}", run.seed), run.scores.fom));
        page.chart(
            Chart::bars("Figure of merit by seed", "figure of merit", bars)
                .with_line("best null model", result.runs[0].null.fom),
        );
    }
    page.section("Runs").table(summary(result, &measures)).table(runs(result, &measures));
    let name = format!("{}, the first fit", first.method.name());
    run::inputs_and_settings(
        &mut page,
        dataset,
        sweep.seeds()[0],
        &result.notes,
        [(name.as_str(), &first.method)],
    );
    page
}

/// A `measure` against the variation of this `number`.
fn chart(
    result: &SweepResult,
    number: usize,
    name: &str,
    measure: fn(&SweepRun) -> Option<f64>,
    with_null: bool,
) -> Chart {
    let variations = result.sweep.variations();
    let Variation { key, values } = &variations[number];
    let others =
        || variations.iter().enumerate().filter(|&(other, own)| other != number && own.values.len() > 1);
    let is_pooled = others().map(|(_, own)| own.values.len()).product::<usize>() > MAX_SERIES;
    let mut groups = BTreeMap::<Vec<usize>, Vec<&SweepRun>>::new();
    for run in &result.runs {
        groups
            .entry(others().filter(|_| !is_pooled).map(|(other, _)| run.point[other]).collect())
            .or_default()
            .push(run);
    }
    let words = |positions: &[usize]| {
        others()
            .zip(positions)
            .map(|((_, own), &at)| format!("{} {}", own.key, own.values[at]))
            .collect::<Vec<_>>()
    };
    let spread = |runs: &[&SweepRun], at: usize, measure: fn(&SweepRun) -> Option<f64>| {
        Spread::of(runs.iter().filter(|run| run.point[number] == at).map(|run| measure(run)))
    };
    let range = |spread: Spread| spread.deviation.map(|_| spread.range);
    let all = Vec::from_iter(&result.runs);
    let title = format!("{name} by {key}");
    let label = name.to_lowercase();
    let numbers: Option<Vec<f64>> =
        values.iter().map(|value| value.parse().ok().filter(|own: &f64| own.is_finite())).collect();
    let chart = if let Some(mut numbers) = numbers {
        let (least, most) = numbers
            .iter()
            .fold((f64::INFINITY, 0.0_f64), |(least, most), &own| (least.min(own), most.max(own)));
        let is_wide = least > 0.0 && most / least >= 100.0;
        numbers.iter_mut().filter(|_| is_wide).for_each(|own| *own = own.log10());
        let mut order: Vec<_> = (0..values.len()).collect();
        order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        let series = groups.iter().map(|(positions, runs)| {
            let points = order
                .iter()
                .filter_map(|&at| spread(runs, at, measure).map(|own| (numbers[at], own.mean, range(own))));
            Series::with_ranges(words(positions).join(", "), points)
        });
        let null =
            order.iter().filter_map(|&at| Some((numbers[at], spread(&all, at, |run| run.null.fom)?.mean)));
        let null = with_null.then(|| Series::new("best null model", null).reference());
        Chart::lines(
            title,
            if is_wide { format!("log10 of {key}") } else { key.clone() },
            label,
            series.chain(null),
        )
    } else {
        let bars = groups.iter().flat_map(|(positions, runs)| {
            values.iter().enumerate().map(|(at, value)| {
                let own = spread(runs, at, measure);
                let names = others().zip(positions.iter()).map(|((_, other), &at)| other.values[at].as_str());
                let name = Vec::from_iter([value.as_str()].into_iter().chain(names)).join(", ");
                Bar::new(name, own.map(|own| own.mean)).interval(own.and_then(range))
            })
        });
        let null = Spread::of(all.iter().map(|run| run.null.fom))
            .filter(|own| with_null && own.range.1 - own.range.0 < 1e-9);
        let keys = [key.as_str()]
            .into_iter()
            .chain(others().filter(|_| !is_pooled).map(|(_, own)| own.key.as_str()));
        let caption = format!("Bars are named by {}.", Vec::from_iter(keys).join(", "));
        Chart::bars(title, label, bars)
            .with_line("best null model", null.map(|own| own.mean))
            .caption(caption)
    };
    if is_pooled { chart.caption("Over all values of the other settings.") } else { chart }
}

fn keys(result: &SweepResult) -> impl Iterator<Item = &str> {
    result.sweep.variations().iter().map(|own| own.key.as_str())
}

fn values(result: &SweepResult, run: &SweepRun) -> Vec<Value> {
    result
        .sweep
        .variations()
        .iter()
        .zip(&run.point)
        .map(|(own, &at)| own.values[at].as_str().into())
        .collect()
}

fn summary(result: &SweepResult, measures: &[Measure]) -> Table {
    let columns = keys(result)
        .chain(["runs", "fom", "fom_sd", "fom_min", "fom_max"])
        .chain(measures[1..].iter().map(|own| own.0));
    let mut table =
        Table::new("Sweep summary", "Means over the seeds, and the spread of the figure of merit.", columns);
    for runs in result.by_point() {
        let spread = |measure: fn(&SweepRun) -> Option<f64>| Spread::of(runs.iter().map(measure));
        let fom = spread(measures[0].2)
            .map_or([None; 4], |own| [Some(own.mean), own.deviation, Some(own.range.0), Some(own.range.1)]);
        let means = measures[1..]
            .iter()
            .map(|&(_, decimals, measure)| Value::number(spread(measure).map(|own| own.mean), decimals));
        let count = runs.iter().filter(|run| run.failure.is_none()).count() as u64;
        table.row(
            values(result, &runs[0])
                .into_iter()
                .chain([count.into()])
                .chain(fom.map(|own| Value::number(own, 4)))
                .chain(means),
        );
    }
    table
}

fn runs(result: &SweepResult, measures: &[Measure]) -> Table {
    let failure = result.runs.iter().any(|run| run.failure.is_some()).then_some("failure");
    let columns = keys(result).chain(["seed"]).chain(measures.iter().map(|own| own.0)).chain(failure);
    let mut table = Table::new(
        "Sweep",
        "Every run. Those that differ only in the automaton share a fit, and its times.",
        columns,
    );
    for run in &result.runs {
        let figures = measures.iter().map(|&(_, decimals, measure)| Value::number(measure(run), decimals));
        table.row(
            values(result, run)
                .into_iter()
                .chain([run.seed.to_string().into()])
                .chain(figures)
                .chain(run.failure.clone().map(Value::from)),
        );
    }
    table
}
