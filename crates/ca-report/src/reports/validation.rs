//! The page of `validate`.

use crate::{Chart, Map, Page, Panel, Ramp, Table, Value};
use ca_core::{Grid, Scope};
use ndarray::{Array2, ArrayView2};

use super::{run, skill, tables, verdict};
use ca_study::{Attempt, Dataset, Detail, Evaluation, Result, Trial};

pub(crate) fn validation(dataset: &Dataset, evaluation: &Evaluation) -> Result<Page> {
    let trial = &evaluation.trial;
    let attempt = evaluation.best();
    let (from, to) = evaluation.trial.period();
    let subtitle = format!("Validation of {}, {from} to {to}", attempt.name);
    let mut page = verdict::page(dataset, subtitle, trial, format!("{from} to {to}"));
    page.label("model", &attempt.name);

    let (tone, headline) = verdict::headline("The model", attempt.verdict.standing, attempt, trial);
    let sentences = [attempt.verdict.to_string()].into_iter().chain(verdict::warnings(evaluation));
    page.verdict(tone, &headline, sentences.chain([verdict::names(attempt)]));
    verdict::facts(&mut page, trial, attempt);
    verdict::explain_test(&mut page, evaluation);

    land_maps(&mut page, trial, &[attempt], |map, _| map)?;
    let mut panels = vec![Panel::from(outcomes("Hits and misses".to_owned(), trial, attempt)?)];
    if let Some(detail) = &attempt.detail {
        panels.push(suitability(trial, attempt, &detail.suitability)?);
        panels.extend(steps(trial, &detail.steps)?.map(Panel::from));
    }
    page.maps(panels);
    if let Some(detail) = &attempt.detail {
        realisation(&mut page, trial, attempt, detail)?;
    }

    page.section("Skill")
        .chart(skill::chart(evaluation, ""))
        .table(skill::table(std::slice::from_ref(evaluation)));
    page.chart(Chart::toc("Total operating characteristic", &[(&attempt.name, &attempt.toc)]));
    page.chart(skill::near_misses(&[attempt], ""));
    if let Some(reliability) = &attempt.reliability {
        page.chart(Chart::reliability("Reliability", reliability));
    }
    if let Some(detail) = &attempt.detail {
        super::influence::sections(&mut page, &detail.influences, &attempt.fit.coefficients);
    }
    tables::sections(&mut page, dataset, trial, &[("simulated", attempt)], "")?;
    super::training::section(&mut page, &[(&attempt.name, attempt)], "");

    let (first, last) = trial.calibration();
    let period = trial.has_calibration().then(|| format!("The calibration period is {first} to {last}."));
    let notes = evaluation.notes().into_iter().map(|note| note.to_string()).chain(period);
    run::inputs_and_settings(
        &mut page,
        dataset,
        trial.seed(),
        notes,
        [(attempt.name.as_str(), &attempt.method)],
    );
    Ok(page)
}

/// The start and observed maps beside those of `attempts` and, in scope `All`, their changes alone. `mark` tells the
/// attempts' maps apart.
pub(super) fn land_maps(
    page: &mut Page,
    trial: &Trial,
    attempts: &[&Attempt],
    mark: impl Fn(Map, &Attempt) -> Map,
) -> Result<()> {
    let grid = trial.start().grid();
    let legend = trial.start().legend();
    let (from, to) = trial.period();
    let later = |title: &str, map: ArrayView2<'_, u8>| match trial.scope() {
        Scope::Urban => Map::growth(title, grid, legend, trial.start_map(), map),
        Scope::All => Map::classes(title, grid, legend, map),
    };
    let title = format!("Simulated {to}");
    let simulated = attempts.iter().map(|own| later(&title, own.simulated.view()).map(|map| mark(map, own)));
    page.section("Maps").text(super::MOVING_MAPS);
    page.maps([
        Map::classes(format!("Start {from}"), grid, legend, trial.start_map())?.into(),
        later(&format!("Observed {to}"), trial.observed())?.into(),
        Panel::choice(simulated.collect::<Result<Vec<_>, _>>()?),
    ]);
    if trial.scope() == Scope::All {
        let change = |title: &str, map| {
            Map::change(format!("{title}: change only"), grid, legend, trial.start_map(), map)
        };
        let simulated =
            attempts.iter().map(|own| change(&title, own.simulated.view()).map(|map| mark(map, own)));
        let simulated = Panel::choice(simulated.collect::<Result<Vec<_>, _>>()?);
        page.maps([change(&format!("Observed {to}"), trial.observed())?.into(), simulated]);
    }
    Ok(())
}

/// The realisation beside the observed and likeliest maps, and the scores of both.
fn realisation(page: &mut Page, trial: &Trial, attempt: &Attempt, detail: &Detail) -> Result<()> {
    let (start, to) = (trial.start(), trial.period().1);
    let draw = if trial.scope() == Scope::Urban { Map::growth } else { Map::change };
    let map = |title: String, map| draw(title, start.grid(), start.legend(), start.map(), map);
    page.section("Realisation").text(super::TWO_MAPS).maps([
        map(format!("Observed {to}: growth"), trial.observed())?,
        map(format!("Realisation {to}"), detail.realisation.view())?,
    ]);
    let mut table = Table::new(
        "Likeliest map and realisation",
        "The likeliest map should have the higher figure of merit, and the realisation a form nearer the observed. \
         Outlying patches share no side with older urban land, and infill is mostly enclosed by it.",
        ["map", "figure of merit", "new urban patches", "infill (%)", "edge growth (%)", "outlying (%)"],
    );
    let (likeliest, realised) = (&attempt.scores, &detail.realisation_scores);
    for (name, fom, growth) in [
        ("observed", None, likeliest.growth.as_ref().map(|growth| &growth.observed)),
        ("likeliest", likeliest.fom, likeliest.growth.as_ref().map(|growth| &growth.simulated)),
        ("realisation", realised.fom, realised.growth.as_ref().map(|growth| &growth.simulated)),
    ] {
        let form = growth.into_iter().flat_map(|growth| {
            let share = |cells: u64| Value::number(100.0 * cells as f64 / growth.cells as f64, 1);
            [
                growth.patches.into(),
                share(growth.infill.cells),
                share(growth.edge.cells),
                share(growth.outlying.cells),
            ]
        });
        table.row([name.into(), Value::number(fom, 3)].into_iter().chain(form));
    }
    page.table(table);
    Ok(())
}

pub(super) fn outcomes(title: String, trial: &Trial, attempt: &Attempt) -> Result<Map> {
    let outcomes = trial.comparison(attempt.simulated.view())?.outcomes();
    Ok(Map::outcomes(title, trial.start().grid(), outcomes.view())?
        .caption("A miss changed but was not simulated; a false alarm is the reverse."))
}

fn suitability(trial: &Trial, attempt: &Attempt, layers: &[Array2<f32>]) -> Result<Panel> {
    let (start, from) = (trial.start(), trial.period().0);
    let meaning = if attempt.fit.model.is_probability() { "probability" } else { "score" };
    let caption = match trial.scope() {
        Scope::Urban => {
            format!("The model's {meaning} of being built on, as of {from}. Blank land cannot change.")
        }
        Scope::All => format!("The model's {meaning} of becoming or staying this class, as of {from}."),
    };
    suitability_maps(start.grid(), trial.transitions().target_names(), layers, &caption)
}

/// A map of each of the named `layers`, all on one scale.
pub(super) fn suitability_maps(
    grid: &Grid,
    names: &[String],
    layers: &[Array2<f32>],
    caption: &str,
) -> Result<Panel> {
    let ramp = Ramp::shared_by(layers.iter().map(|layer| layer.view()));
    let scale = if layers.len() > 1 { " All classes share one scale." } else { "" };
    let maps = names.iter().zip(layers).map(|(name, layer)| {
        let map = Map::quantity(format!("Suitability for {name}"), grid, layer.view(), ramp)?;
        Ok(map.caption(format!("{caption}{scale}")))
    });
    Ok(Panel::choice(maps.collect::<Result<Vec<_>>>()?))
}

/// Nothing for a single step, which the simulated map already shows.
fn steps(trial: &Trial, steps: &[ca_study::Step]) -> Result<Option<Map>> {
    if steps.len() < 2 {
        return Ok(None);
    }
    let (start, cols) = (trial.start(), trial.start_map().ncols());
    let mut step_of = vec![0u16; start.grid().cell_count()];
    for (number, step) in (1..=u16::MAX).zip(steps) {
        step.changes.iter().for_each(|change| step_of[change.cell as usize] = number);
    }
    let names: Vec<_> = (1..=steps.len()).map(|number| format!("step {number}")).collect();
    let step = |row, col| usize::from(step_of[row * cols + col]).checked_sub(1);
    let map = Map::timeline("Change step by step", start.grid(), start.legend(), start.map(), &names, step)?;
    Ok(Some(map.caption("The order in which the simulation changed cells. Steps are not years.")))
}
