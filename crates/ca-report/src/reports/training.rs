//! How the models trained, and how long they took.

use ca_core::TrainingCurve;
use ca_study::{Attempt, TrainingSummary};

use crate::table::Shown;
use crate::{Chart, Page, Series, Table, Value};

/// Only the first parts get charts.
const MAX_CURVES: usize = 24;

/// The section for one or more `attempts`, under the names given. `of_period` ends the title of each table.
pub(super) fn section(page: &mut Page, attempts: &[(&str, &Attempt)], of_period: &str) {
    page.section("Training").table(summary(attempts, of_period));
    let all = attempts
        .iter()
        .flat_map(|&(name, attempt)| attempt.fit.curves.iter().map(move |curve| (name, curve)));
    let curves: Vec<_> = all.filter(|(_, curve)| !curve.training.is_empty()).collect();
    if curves.is_empty() {
        return;
    }
    page.text(
        "Loss should fall and level off. If it rises on held-out samples while it falls on the others, the model has begun to \
         learn noise.",
    );
    let charted: Vec<_> = curves.iter().filter(|(_, curve)| curve.training.len() > 1).collect();
    if charted.len() > MAX_CURVES {
        page.text(format!("These are the first {MAX_CURVES} of {} curves.", charted.len()));
    }
    for (name, curve) in charted.into_iter().take(MAX_CURVES) {
        let part = if attempts.len() > 1 { format!("{name}, {}", curve.name) } else { curve.name.clone() };
        page.chart(Chart::training(format!("Training: {part}"), curve));
        if !curve.training_accuracy.is_empty() {
            let parts = [("trained on", &curve.training_accuracy), ("held out", &curve.validation_accuracy)];
            let series = parts.into_iter().filter(|(_, shares)| !shares.is_empty()).map(|(name, shares)| {
                Series::new(name, (1u32..).zip(shares).map(|(epoch, &share)| (epoch.into(), share.into())))
            });
            page.chart(Chart::lines(
                format!("Training accuracy: {part}"),
                "epoch",
                "share of samples right",
                series,
            ));
        }
    }
    page.table(by_epoch(&curves, of_period));
}

fn summary(attempts: &[(&str, &Attempt)], of_period: &str) -> Table {
    let mut table = Table::new(
        format!("Training and time{of_period}"),
        "Accuracy is the share of the samples that are right in the last epoch, so it depends on how rare change is among \
         them. A model of several networks has their means. Times are wall-clock seconds, and those of fitting and \
         simulating cover every seed.",
        [
            "model",
            "epochs",
            "best epoch",
            "training accuracy",
            "held-out accuracy",
            "an epoch (s)",
            "fitting (s)",
            "simulating (s)",
        ],
    );
    for (_, Attempt { name, fit, seconds, .. }) in attempts {
        let own = TrainingSummary::of(&fit.curves);
        table.row([
            name.as_str().into(),
            Value::number(own.map(|own| own.epochs), 0),
            Value::number(own.map(|own| own.best_epoch), 0),
            Value::number(own.map(|own| own.training_accuracy), 4),
            Value::number(own.and_then(|own| own.held_out_accuracy), 4),
            Value::number(own.map(|own| own.epoch_seconds), 3),
            Value::number(seconds.fit, 1),
            Value::number(seconds.predict + seconds.allocate, 1),
        ]);
    }
    table
}

fn by_epoch(curves: &[(&str, &TrainingCurve)], of_period: &str) -> Table {
    let mut table = Table::new(
        format!("Training by epoch{of_period}"),
        "A round of boosting, or a generation of a genetic search, counts as an epoch.",
        [
            "model",
            "part",
            "epoch",
            "training loss",
            "held-out loss",
            "training accuracy",
            "held-out accuracy",
            "seconds",
        ],
    );
    for (name, curve) in curves {
        let columns = [
            &curve.training,
            &curve.validation,
            &curve.training_accuracy,
            &curve.validation_accuracy,
            &curve.seconds,
        ];
        for epoch in 0..curve.training.len() {
            let figures = columns.map(|column| Value::number(column.get(epoch).map(|&own| own.into()), 4));
            table.row(
                [(*name).into(), curve.name.as_str().into(), (epoch as u64 + 1).into()]
                    .into_iter()
                    .chain(figures),
            );
        }
    }
    table.showing(Shown::First(10))
}
