//! Methods beside the null models.

use crate::{Bar, Chart, Series, Table, Value};
use ca_metrics::Interval;

use super::verdict::standing;
use ca_study::{Attempt, Evaluation};

/// `of_period` ends the title, here and below.
pub(super) fn chart(evaluation: &Evaluation, of_period: &str) -> Chart {
    let ends = |interval: Option<Interval>| interval.map(|interval| (interval.low, interval.high));
    let methods = evaluation
        .ranked()
        .into_iter()
        .map(|attempt| Bar::new(&attempt.name, attempt.fom()).interval(ends(attempt.fom_interval)));
    let nulls = evaluation.chief_nulls().into_iter();
    let nulls = nulls.map(|null| Bar::new(null.name, null.fom).interval(ends(null.fom_interval)).reference());
    Chart::bars(format!("Figure of merit{of_period}"), "hits over all real or simulated change", methods.chain(nulls)).caption(
        "Longer is better, and null models are grey. Lines are 95% intervals, from resampling blocks of land. A \
         difference can be clear though two lines overlap, as the models share their luck.",
    )
}

/// With a column for the period if there are several.
pub(super) fn table(evaluations: &[Evaluation]) -> Table {
    let columns = [
        "years",
        "model",
        "figure of merit",
        "95% low",
        "95% high",
        "beats best null",
        "accuracy",
        "Kappa",
        "AUC",
        "rule",
    ];
    let first = usize::from(evaluations.len() == 1);
    let mut table = Table::new(
        "Scores",
        "Read the figure of merit. Most land stays as it was, so accuracy and Kappa are high even for no change \
         at all. Null models learn nothing; the two strongest are shown.",
        columns.into_iter().skip(first),
    );
    let number = |value| Value::number(value, 3);
    for evaluation in evaluations {
        let (from, to) = evaluation.trial.period();
        let mut row = |name: String,
                       fom,
                       interval: Option<Interval>,
                       beats: Value,
                       rest: [Option<f64>; 3],
                       rule: Value| {
            let fom = [fom, interval.map(|own| own.low), interval.map(|own| own.high)].map(number);
            let values = [format!("{from} to {to}").into(), name.into()].into_iter().chain(fom);
            table.row(values.chain([beats]).chain(rest.map(number)).chain([rule]).skip(first));
        };
        for attempt @ Attempt { name, scores, fom_interval, verdict, toc, .. } in evaluation.ranked() {
            let rest = [scores.overall_accuracy, scores.kappa, toc.auc];
            row(
                name.clone(),
                attempt.fom(),
                *fom_interval,
                standing(verdict.standing).into(),
                rest,
                attempt.method.rule_name().into(),
            );
        }
        for null in evaluation.chief_nulls().into_iter() {
            let rest = [null.overall_accuracy, null.kappa, None];
            row(
                format!("null: {}", null.name),
                null.fom,
                null.fom_interval,
                Value::Missing,
                rest,
                Value::Missing,
            );
        }
    }
    table
}

pub(super) fn near_misses(attempts: &[&Attempt], of_period: &str) -> Chart {
    let series = attempts.iter().map(|attempt| {
        let windows = attempt.scores.fuzzy_similarity.iter();
        Series::new(&attempt.name, windows.filter_map(|own| Some((own.window as f64, own.similarity?))))
    });
    Chart::lines(
        format!("Near misses{of_period}"),
        "width of the window, in cells",
        "fuzzy similarity",
        series,
    )
    .reaching(0.0)
    .caption(
        "The share of change that has a match in the other map within a window. A steep rise means that the \
         errors are near misses. Scattering change widely also raises it.",
    )
}
