//! Scores as text.

use std::io::{Result, Write};

use landca::metrics::Interval;
use landca::{Evaluation, Note, Study};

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
    let ((from, to), changes) = (trial.period(), trial.change_count());
    writeln!(
        out,
        "{title}, {from} to {to}: {}, scope {}, {changes} cells to change\n",
        trial.protocol(),
        trial.scope()
    )?;
    let width = evaluation.attempts().iter().map(|attempt| attempt.name.chars().count()).fold(19, usize::max);
    let mut row = |name: &str, [fom, range, kappa, auc, seconds, rule]: [String; 6]| {
        writeln!(
            out,
            "{}",
            format!("{name:width$}  {fom:>15}  {range:>14}  {kappa:>6}  {auc:>6}  {seconds:>7}  {rule}")
                .trim_end()
        )
    };
    row("", ["figure of merit", "95% interval", "Kappa", "AUC", "seconds", "rule"].map(String::from))?;
    for attempt in evaluation.attempts() {
        let seconds =
            format!("{:.1}", attempt.seconds.fit + attempt.seconds.predict + attempt.seconds.allocate);
        let scores = &attempt.scores;
        row(
            &attempt.name,
            [
                figure(attempt.fom()),
                interval(attempt.fom_interval),
                figure(scores.kappa),
                figure(attempt.toc.auc),
                seconds,
                attempt.method.rule_name(),
            ],
        )?;
        if let Some(without) = attempt.verdict.suspicion.as_ref().and_then(|suspicion| suspicion.fom_without)
        {
            let mut figures = <[String; 6]>::default();
            figures[0] = figure(Some(without));
            row("  without suspects", figures)?;
        }
    }
    for null in evaluation.chief_nulls() {
        row(
            &format!("null: {}", null.name),
            [
                figure(null.fom),
                interval(null.fom_interval),
                figure(null.kappa),
                String::new(),
                String::new(),
                String::new(),
            ],
        )?;
    }
    Ok(())
}

/// The warnings among `notes`, and those from reading the study.
pub(crate) fn warnings(out: &mut impl Write, study: &Study, notes: &[Note]) -> Result<()> {
    let of_run = notes.iter().filter(|note| note.is_warning()).map(Note::to_string);
    let warnings: Vec<_> = of_run.chain(study.warnings.iter().cloned()).collect();
    if warnings.is_empty() { Ok(()) } else { writeln!(out, "warning: {}\n", warnings.join("\nwarning: ")) }
}

/// The other notes, and where to find the adjustments, which are the same in every run.
pub(crate) fn notes(out: &mut impl Write, study: &Study, notes: &[Note]) -> Result<()> {
    let mut lines: Vec<_> = notes.iter().filter(|note| !note.is_warning()).map(Note::to_string).collect();
    let count = study.adjustments.len() - study.warnings.len().min(study.adjustments.len());
    lines
        .extend((count > 0).then(|| {
            format!("Adjustments to the inputs: {count}. The report and `landca check` list them.")
        }));
    if lines.is_empty() { Ok(()) } else { writeln!(out, "\n- {}", lines.join("\n- ")) }
}
