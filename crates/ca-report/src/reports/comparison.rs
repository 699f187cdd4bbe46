//! The page of `compare`.

use crate::controls::Choice;
use crate::{Chart, Map, Page, Panel, Series, Table, Tone, Value};

use super::validation::{land_maps, outcomes};
use super::{insets, run, skill, tables, training, verdict};
use ca_study::{Attempt, Dataset, Evaluation, Result, Standing, mean_scores};

/// There must be at least one evaluation. Maps and details are of the last.
pub(crate) fn comparison(dataset: &Dataset, evaluations: &[Evaluation]) -> Result<Page> {
    let (last, is_rolled) = (&evaluations[evaluations.len() - 1], evaluations.len() > 1);
    let trial = &last.trial;
    let ranked = last.ranked();
    let (from, to) = last.trial.period();
    let periods = match evaluations.len() {
        1 => format!("{from} to {to}"),
        count => format!("{count} periods from {} to {to}", evaluations[0].trial.period().0),
    };
    let mut page = verdict::page(dataset, format!("Comparison of models, {periods}"), trial, periods);
    // Titles are all that tells a figure of the last period from one of all periods.
    let of_last = if is_rolled { format!(", {from} to {to}") } else { String::new() };

    if is_rolled {
        rolled_verdict(&mut page, evaluations);
        verdict::explain_test(&mut page, last);
        page.section("Over time").chart(by_period(evaluations)).table(means(evaluations));
        page.table(skill::table(evaluations));
        page.section("Last period").text(format!("All that follows is for {from} to {to} alone."));
    } else {
        single_verdict(&mut page, last, &ranked)?;
        verdict::facts(&mut page, trial, ranked[0]);
        verdict::explain_test(&mut page, last);
        page.section("Skill");
    }
    page.chart(skill::chart(last, &of_last));
    let curves: Vec<_> = ranked.iter().map(|attempt| (attempt.name.as_str(), &attempt.toc)).collect();
    page.chart(Chart::toc(format!("Total operating characteristic{of_last}"), &curves));
    page.chart(skill::near_misses(&ranked, &of_last));
    if !is_rolled {
        page.table(skill::table(evaluations));
    }
    page.table(differences(last, &ranked, &of_last)?);

    let mark = |map: Map, attempt: &Attempt| map.shown_for(Choice::model(&attempt.name));
    land_maps(&mut page, trial, &ranked, mark)?;
    let errors =
        ranked.iter().map(|own| Ok(mark(outcomes(format!("Hits and misses{of_last}"), trial, own)?, own)));
    page.maps([Panel::choice(errors.collect::<Result<Vec<_>>>()?)]);

    let named: Vec<_> = ranked.iter().map(|&attempt| (attempt.name.as_str(), attempt)).collect();
    insets::section(&mut page, trial, &named, &of_last);
    tables::sections(&mut page, dataset, trial, &named, &of_last)?;
    training::section(&mut page, &named, &of_last);
    let methods = ranked.iter().map(|attempt| (attempt.name.as_str(), &attempt.method));
    run::inputs_and_settings(&mut page, dataset, trial.seed(), notes(evaluations), methods);
    Ok(page)
}

fn single_verdict(page: &mut Page, evaluation: &Evaluation, ranked: &[&Attempt]) -> Result<()> {
    let best = ranked[0];
    let who = format!("The best model, {},", best.name);
    let (tone, headline) = verdict::headline(&who, best.verdict.standing, best, &evaluation.trial);
    let mut sentences = evaluation.conclusions()?;
    sentences.extend(evaluation.skipped.iter().map(|skipped| format!("{} was not run.", skipped.name)));
    sentences.extend(verdict::warnings(evaluation));
    page.verdict(tone, &headline, sentences.into_iter().chain([verdict::names(best)]));
    Ok(())
}

/// A method's attempts, each with the year that it started from.
fn attempts_of<'a>(evaluations: &'a [Evaluation], name: &'a str) -> impl Iterator<Item = (f64, &'a Attempt)> {
    evaluations.iter().filter_map(move |evaluation| {
        let attempt = evaluation.attempts().iter().find(|attempt| attempt.name == name)?;
        Some((evaluation.trial.period().0.into(), attempt))
    })
}

/// Each method once, by falling mean figure of merit.
fn methods(evaluations: &[Evaluation]) -> Vec<&str> {
    let means = mean_scores(evaluations);
    let mut names: Vec<_> =
        evaluations.iter().flat_map(|own| own.attempts()).map(|own| own.name.as_str()).collect();
    names.sort_by_key(|name| (means.iter().position(|mean| mean.name == *name).unwrap_or(usize::MAX), *name));
    names.dedup();
    names
}

fn periods_with(evaluations: &[Evaluation], name: &str, standing: Standing) -> usize {
    attempts_of(evaluations, name).filter(|(_, attempt)| attempt.verdict.standing == standing).count()
}

fn rolled_verdict(page: &mut Page, evaluations: &[Evaluation]) {
    let (names, ran) = (methods(evaluations), |name| attempts_of(evaluations, name).count());
    let wins = |name| periods_with(evaluations, name, Standing::Ahead);
    // A mean over fewer periods cannot be set against the others.
    let best = names.iter().copied().rev().max_by_key(|name| ran(name)).expect("an evaluation has a method");
    let who = format!("The best model, {best},");
    let attempt = attempts_of(evaluations, best)
        .max_by_key(|(_, attempt)| attempt.verdict.suspicion.is_some())
        .map_or(evaluations[0].best(), |(_, attempt)| attempt);
    let headline = |standing| verdict::headline(&who, standing, attempt, &evaluations[0].trial);
    let (tone, headline) = match wins(best) {
        all if all == ran(best) || attempt.verdict.suspicion.is_some() => headline(Standing::Ahead),
        0 if periods_with(evaluations, best, Standing::Unclear) * 2 <= ran(best) => (
            Tone::Bad,
            format!("{who} has not clearly beaten a simple rule in any period. Do not rely on it."),
        ),
        0 => headline(Standing::Unclear),
        some => {
            (Tone::Caution, format!("{who} beats the simple rules in only {some} of {} periods", ran(best)))
        }
    };
    let sentences = names.iter().map(|name| match (wins(name), ran(name)) {
        (0, all) => format!("{name} has not clearly beaten the best null model in any of {all} periods."),
        (some, all) => format!("{name} clearly beats the best null model in {some} of {all} periods."),
    });
    let suspicion = attempt.verdict.suspicion.is_some().then(|| attempt.verdict.to_string());
    let picked = (names.len() > 1)
        .then(|| format!("{best} was picked as the best of {} by these very scores.", names.len()));
    page.verdict(
        tone,
        &headline,
        suspicion.into_iter().chain(sentences).chain(picked).chain([verdict::names(attempt)]),
    );
}

fn by_period(evaluations: &[Evaluation]) -> Chart {
    let series = methods(evaluations).into_iter().map(|name| {
        Series::new(
            name,
            attempts_of(evaluations, name).filter_map(|(year, own)| Some((year, own.fair_fom()?))),
        )
    });
    let null = evaluations
        .iter()
        .filter_map(|own| Some((own.trial.period().0.into(), own.best().verdict.rival_fom?)));
    let series = series.chain([Series::new("best null model", null).reference()]);
    Chart::lines("Figure of merit by period", "start year", "figure of merit", series).reaching(0.0).caption(
        "Scores rise with the amount of change, so compare lines within a period, not one period with another.",
    )
}

fn means(evaluations: &[Evaluation]) -> Table {
    let mut table = Table::new(
        "Mean figure of merit",
        "Compare only means over the same number of periods. Periods that overlap are not independent tests.",
        ["model", "mean", "periods"],
    );
    for mean in mean_scores(evaluations) {
        table.row([mean.name.into(), Value::number(mean.fom, 3), (mean.periods as u64).into()]);
    }
    table
}

fn differences(evaluation: &Evaluation, ranked: &[&Attempt], of_period: &str) -> Result<Table> {
    let mut table = Table::new(
        format!("Leads{of_period}"),
        "Differences in figure of merit, with both sides scored on the same resampled blocks. One is clear if \
         its interval lies above 0 and, between two trained models, covers several seeds.",
        ["model", "over", "lead", "95% low", "95% high", "clearly ahead"],
    );
    let over_rivals = ranked[1..].iter().map(|rival| evaluation.between(ranked[0], rival));
    let over_nulls = ranked.iter().map(|attempt| {
        let mut verdict = attempt.verdict.clone();
        verdict.rival.insert_str(0, "null: ");
        Ok(verdict)
    });
    for verdict in over_rivals.chain(over_nulls) {
        let verdict = verdict?;
        let figures = [
            verdict.lead,
            verdict.lead_interval.map(|own| own.low),
            verdict.lead_interval.map(|own| own.high),
        ];
        let values = [verdict.name.into(), verdict.rival.into()]
            .into_iter()
            .chain(figures.map(|own| Value::number(own, 3)));
        table.row(values.chain([if verdict.standing == Standing::Ahead { "yes" } else { "no" }.into()]));
    }
    Ok(table)
}

/// What was skipped or warned of in any period, and all notes of the last.
fn notes(evaluations: &[Evaluation]) -> Vec<String> {
    let mut notes = Vec::new();
    for evaluation @ Evaluation { trial, skipped, .. } in evaluations {
        let (from, to) = trial.period();
        notes.extend(
            skipped.iter().map(|own| format!("{} was not run for {from} to {to}: {}.", own.name, own.reason)),
        );
        let is_last = std::ptr::eq(evaluation, &evaluations[evaluations.len() - 1]);
        let own = evaluation.notes().into_iter().filter(|note| is_last || note.is_warning());
        notes.extend(
            own.map(|note| if is_last { note.to_string() } else { format!("{from} to {to}: {note}") }),
        );
    }
    notes
}
