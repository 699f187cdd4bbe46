//! Scores as text.

use std::io::{Result, Write};

use landca::Evaluation;
use landca::metrics::Interval;

/// Three decimals, or a dash for a value that is undefined.
pub(crate) fn figure(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.3}"))
}

fn interval(interval: Option<Interval>) -> String {
    interval.map_or("-".to_owned(), |Interval { low, high, .. }| format!("{low:.3} to {high:.3}"))
}

/// Every method, then the null models.
pub(crate) fn scores(out: &mut impl Write, title: &str, evaluation: &Evaluation) -> Result<()> {
    let trial = &evaluation.trial;
    let ((from, to), changes) = (trial.period(), trial.plan().change_count());
    writeln!(
        out,
        "{title}, {from} to {to}: {}, scope {}, {changes} cells to change\n",
        trial.protocol(),
        trial.scope()
    )?;
    let width = evaluation.attempts().iter().map(|attempt| attempt.name.chars().count()).fold(15, usize::max);
    let mut row = |name: &str, [fom, range, kappa, auc, seconds]: [String; 5]| {
        writeln!(
            out,
            "{}",
            format!("{name:width$}  {fom:>15}  {range:>14}  {kappa:>6}  {auc:>6}  {seconds:>7}").trim_end()
        )
    };
    row("", ["figure of merit", "95% interval", "Kappa", "AUC", "seconds"].map(String::from))?;
    for attempt in evaluation.attempts() {
        let seconds =
            format!("{:.1}", attempt.seconds.fit + attempt.seconds.predict + attempt.seconds.allocate);
        let scores = &attempt.scores;
        row(
            &attempt.name,
            [
                figure(scores.fom),
                interval(attempt.fom_interval),
                figure(scores.kappa),
                figure(attempt.toc.auc),
                seconds,
            ],
        )?;
    }
    for null in evaluation.nulls.iter().rev() {
        row(
            &format!("null: {}", null.name),
            [figure(null.fom), interval(null.fom_interval), figure(null.kappa), String::new(), String::new()],
        )?;
    }
    Ok(())
}

pub(crate) fn notes<'a>(out: &mut impl Write, notes: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let notes: Vec<_> = notes.into_iter().map(String::as_str).collect();
    if notes.is_empty() { Ok(()) } else { writeln!(out, "\n- {}", notes.join("\n- ")) }
}
