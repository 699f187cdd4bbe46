//! The page of `calibrate`.

use ca_study::{Calibration, CalibrationTest, Candidate, Dataset};

use super::run;
use crate::{Bar, Chart, Page, Series, Table, Tone, Value};

/// `text` is the settings found, as a study file has them.
pub(crate) fn calibration(dataset: &Dataset, calibration: &Calibration, text: &str) -> Page {
    let Calibration { method, objective, trials, candidates, chosen, test, notes, .. } = calibration;
    let mut page = Page::new(&dataset.title, format!("Calibration of the automaton for {}", method.name()));
    page.label("calibrated on", calibration.periods())
        .label("protocol", trials[0].protocol())
        .label("scope", trials[0].scope());
    let warnings: Vec<_> = notes.iter().filter(|note| note.is_warning()).map(ToString::to_string).collect();
    let has_held = test.as_ref().map(|own| own.candidates[1].objective > own.candidates[0].objective);
    let (tone, headline) = match has_held {
        _ if *chosen == 0 => (Tone::Neutral, "The model's own settings stay"),
        Some(true) => (Tone::Good, "The settings found do better on years that they had not seen"),
        Some(false) => (Tone::Caution, "The settings found do no better on years that they had not seen"),
        None => (Tone::Neutral, "The settings found have not been tested on later years"),
    };
    let tone = if warnings.is_empty() { tone } else { Tone::Caution };
    page.verdict(tone, headline, calibration.conclusions().into_iter().chain(warnings));
    page.settings(
        "Settings found, as in calibration.toml",
        text.lines().filter_map(|line| line.split_once(" = ")),
    );
    if let Some(test) = test {
        test_section(&mut page, test);
    }

    page.section("Search").text(
        "Each setting's values are tried in turn from the best so far. Pattern similarity is how like the observed growth the \
         new urban land is, from 0 to 1, in its number of patches, their sizes, and its infill, edge and outlying shares.",
    );
    let scores =
        || (1u32..).zip(candidates).filter_map(|(number, own)| Some((f64::from(number), own.objective?)));
    let best = scores().scan(0.0_f64, |best, (number, score)| {
        *best = best.max(score);
        Some((number, *best))
    });
    let series = [Series::new("tried", scores()), Series::new("best so far", best).reference()];
    page.chart(Chart::lines("Search", "settings tried", objective.to_string(), series));
    if candidates.iter().any(|own| own.pattern.is_some()) {
        let point = |own: &Candidate| own.pattern.zip(own.fom);
        let unbeaten = |own: &(f64, f64)| {
            candidates.iter().filter_map(point).all(|other| other.0 <= own.0 || other.1 <= own.1)
        };
        let mut front: Vec<_> = candidates.iter().filter_map(point).filter(unbeaten).collect();
        front.sort_by(|a, b| a.0.total_cmp(&b.0));
        let series = [
            Series::new("best of those tried", front),
            Series::new("start", point(&candidates[0])),
            Series::new("found", point(&candidates[*chosen])),
        ];
        let chart =
            Chart::lines("Figure of merit against pattern", "pattern similarity", "figure of merit", series);
        page.chart(chart.caption("The line joins the settings that no other beats on both."));
    }
    let mut table = Table::new(
        "Settings tried",
        "Means over the periods and, where the automaton makes random draws, over seeds.",
        ["number", "varying", "rule", "figure of merit", "pattern similarity", "objective", "chosen"],
    );
    for (at, own) in candidates.iter().enumerate() {
        let first = [(at as u64 + 1).into(), own.axis.as_str().into()];
        table.row(first.into_iter().chain(row(own)).chain([if at == *chosen { "yes" } else { "" }.into()]));
    }
    page.table(table);
    run::inputs_and_settings(&mut page, dataset, trials[0].seed(), notes, [(method.name(), method)]);
    page
}

fn row(own: &Candidate) -> impl Iterator<Item = Value> {
    [own.automaton.to_string().into()]
        .into_iter()
        .chain([own.fom, own.pattern, own.objective].map(|score| Value::number(score, 4)))
}

fn test_section(page: &mut Page, CalibrationTest { trial, candidates, null, .. }: &CalibrationTest) {
    let (from, to) = trial.period();
    let named = || ["before", "after"].into_iter().zip(candidates);
    let bars =
        named().map(|(name, own)| Bar::new(name, own.fom)).chain([Bar::new(null.name, null.fom).reference()]);
    let chart = Chart::bars(format!("Figure of merit, {from} to {to}"), "figure of merit", bars);
    page.section("Test").chart(chart.caption("The best null model is grey."));
    let mut table = Table::new(
        "Test of the settings",
        format!("On {from} to {to}, which was scored only after the search."),
        ["settings", "rule", "figure of merit", "pattern similarity", "objective"],
    );
    for (name, own) in named() {
        table.row([name.into()].into_iter().chain(row(own)));
    }
    table.row([format!("null: {}", null.name).into(), "plain".into(), Value::number(null.fom, 4)]);
    page.table(table);
}
