//! The files of `forecast`.

use ca_core::{NODATA, Progress, Role};
use ndarray::{ArrayView2, Zip};
use serde_json::{Value, json};

use super::{Staged, report};
use crate::{Forecast, Options, OutputFolder, Result, Scenario, ScenarioResult, Study};

impl OutputFolder {
    /// Writes `simulated.tif`, `suitability.tif`, a map for each step, `run.json`, the report and, if the model can
    /// be stored, `model.landca`, for a forecast of `study`. Each scenario but the first has a folder of maps.
    ///
    /// # Errors
    /// If a file cannot be written, or `progress` cancels.
    pub fn write_forecast(
        &self,
        study: &Study,
        options: &Options,
        forecast: &Forecast,
        progress: Progress<'_>,
    ) -> Result<()> {
        let (staged, outlook) = (self.stage(progress)?, &forecast.outlook);
        let (settings, folders) = (outlook.settings(), folders(forecast));
        staged.suitability(study, settings.scope, &forecast.suitability)?;
        if let Some(bytes) = forecast.fit.model.to_bytes() {
            staged.bytes("model.landca", bytes)?;
        }
        let mut scenarios = Vec::new();
        for ((future, scenario), folder) in forecast.results.iter().zip(&settings.scenarios).zip(&folders) {
            staged.future(folder, study, forecast, future)?;
            scenarios.push(describe(scenario, future, folder));
        }
        staged.page(&report::forecast(study, options, forecast)?)?;
        let record = json!({
            "command": "forecast",
            "protocol": "forecast",
            "scope": settings.scope,
            "from": outlook.start().year(),
            "to": settings.to,
            "calibration": outlook.calibration(),
            "demand": forecast.baseline().steps.iter().map(|step| step.changes.len()).sum::<usize>(),
            "runs": settings.runs,
            "zones": settings.zones.as_ref().map(|zones| zones.names()),
            "method": forecast.record,
            "scenarios": scenarios,
            "notes": forecast.notes,
        });
        staged.finish(study, (options, settings.seed), forecast.seconds, record)
    }
}

impl Staged<'_> {
    fn future(
        &self,
        folder: &str,
        study: &Study,
        forecast: &Forecast,
        future: &ScenarioResult,
    ) -> Result<()> {
        let start = forecast.outlook.start();
        self.map(&format!("{folder}simulated.tif"), study, future.simulated.view())?;
        let mut map = start.map().to_owned();
        for step in &future.steps {
            step.apply(&mut map);
            self.map(&format!("{folder}steps/{}.tif", step.label()), study, map.view())?;
        }
        let band = |file: &str, name: &str, values: ArrayView2<'_, f32>| -> Result<()> {
            Ok(ca_io::write_bands(
                self.path(&format!("{folder}{file}"))?,
                &study.georeference,
                &[(name, values)],
            )?)
        };
        if let Some(chances) = &future.chances {
            band("urban_chance.tif", "chance of being urban", chances.urban.view())?;
            band("urban_year.tif", "likely year", chances.year.view())?;
        }
        let where_mapped = |class: u8, value: f32| if class == NODATA { f32::NAN } else { value };
        if let Some(unfamiliar) = &future.unfamiliar {
            let counts = Zip::from(&map)
                .and(&unfamiliar.drivers)
                .map_collect(|&class, &count| where_mapped(class, count.into()));
            band("unfamiliar.tif", "drivers out of range", counts.view())?;
        }
        let urban = start.legend().classes_of(Role::Urban);
        if !folder.is_empty() && !urban.is_empty() {
            let is_urban = |class: u8| f32::from(urban.contains(class));
            let both = Zip::from(&map).and(&forecast.baseline().simulated);
            let difference =
                both.map_collect(|&own, &base| where_mapped(own, is_urban(own) - is_urban(base)));
            band("difference.tif", "urban here less urban in the baseline", difference.view())?;
        }
        Ok(())
    }
}

/// Each scenario's folder, with its slash. They differ even where file names ignore case.
fn folders(forecast: &Forecast) -> Vec<String> {
    let mut folders = vec![String::new()];
    for future in &forecast.results[1..] {
        let letters = future
            .name
            .chars()
            .take(40)
            .map(|letter| if letter.is_alphanumeric() || letter == '_' { letter } else { '-' });
        let name: String = letters.collect();
        let is_taken =
            folders.iter().any(|other| other.to_lowercase() == format!("scenarios/{name}/").to_lowercase());
        let number = if is_taken || name.is_empty() { format!("+{}", folders.len()) } else { String::new() };
        folders.push(format!("scenarios/{name}{number}/"));
    }
    folders
}

fn describe(scenario: &Scenario, future: &ScenarioResult, folder: &str) -> Value {
    let protected = scenario
        .protected
        .iter()
        .map(|area| json!({ "name": area.name, "from": area.from, "until": area.until }));
    let incentives = scenario.incentives.iter();
    let incentives = incentives.map(
        |area| json!({ "name": area.name, "factor": area.factor, "from": area.from, "until": area.until }),
    );
    let steps = future.steps.iter();
    let steps = steps.map(|step| json!({ "year": step.year, "changes": step.changes.len(), "map": format!("{folder}steps/{}.tif", step.label()) }));
    json!({
        "name": scenario.name,
        "map": format!("{folder}simulated.tif"),
        "demand": scenario.demand,
        "protected": Vec::from_iter(protected),
        "incentives": Vec::from_iter(incentives),
        "steps": Vec::from_iter(steps),
        "cells_by_zone_and_class": Vec::from_iter(future.summary.cells.rows().into_iter().map(|row| row.to_vec())),
        "hectares_taken": future.summary.hectares_taken.sum(),
        "form": future.summary.form,
        "growth": future.summary.growth,
    })
}
