//! The files of `forecast`.

use ca_core::{NODATA, Progress, Role};
use ca_study::{Dataset, Forecast, ScenarioResult};
use ndarray::{ArrayView2, Zip};
use serde_json::json;

use super::{Contents, Result, ResultFolder, Staged};
use crate::reports;

impl ResultFolder {
    /// Writes `simulated.tif`, `realisation.tif`, `suitability.tif`, the probabilities, a map for each step,
    /// `new_urban.gpkg`, `run.json`, the report and, if the model can
    /// be stored, `model.landca`, for a forecast of `dataset`. Each scenario but the first has a folder of maps.
    ///
    /// # Errors
    /// As [`ResultFolder::check`]; or if a file cannot be written, or `progress` cancels.
    pub fn write_forecast(
        &self,
        dataset: &Dataset,
        forecast: &Forecast,
        progress: Progress<'_>,
    ) -> Result<()> {
        let staged = self.stage(Contents::Forecast, &dataset.sources, progress)?;
        let outlook = &forecast.outlook;
        let settings = outlook.settings();
        let folders = folders(forecast);
        let layers = || {
            staged.suitability(dataset, outlook.transitions(), &forecast.suitability)?;
            let mut futures = forecast.results().iter().zip(&folders);
            futures.try_for_each(|(future, folder)| staged.future(folder, dataset, forecast, future))
        };
        let (report, layers) = rayon::join(|| staged.page(reports::forecast(dataset, forecast)?), layers);
        layers.and(report)?;
        staged.model(&forecast.method, &forecast.fit)?;
        let mut record = json!(forecast);
        record["command"] = json!("forecast");
        for (number, (future, folder)) in forecast.results().iter().zip(&folders).enumerate() {
            let scenario = &mut record["scenarios"][number];
            scenario["map"] = json!(format!("{folder}simulated.tif"));
            for (number, step) in future.steps.iter().enumerate() {
                scenario["steps"][number]["map"] = json!(format!("{folder}steps/{}.tif", step.label()));
            }
        }
        staged.finish(dataset, settings.seed, forecast.seconds, record)
    }
}

impl Staged<'_> {
    fn future(
        &self,
        folder: &str,
        dataset: &Dataset,
        forecast: &Forecast,
        future: &ScenarioResult,
    ) -> Result<()> {
        let start = forecast.outlook.start();
        self.map(&format!("{folder}simulated.tif"), dataset, future.simulated.view())?;
        self.map(&format!("{folder}realisation.tif"), dataset, future.realisation.map.view())?;
        #[cfg(feature = "geopackage")]
        super::new_urban::write(
            &self.path(&format!("{folder}new_urban.gpkg"))?,
            &dataset.georeference,
            forecast,
            future,
        )?;
        let mut map = start.map().to_owned();
        for step in &future.steps {
            step.apply(&mut map);
            self.map(&format!("{folder}steps/{}.tif", step.label()), dataset, map.view())?;
        }
        let band = |file: &str, name: &str, values: ArrayView2<'_, f32>| -> Result<()> {
            Ok(ca_io::write_bands(
                self.path(&format!("{folder}{file}"))?,
                &dataset.georeference,
                &[(name, values)],
            )?)
        };
        if let Some(chances) = &future.chances {
            band("urban_chance.tif", "probability of being urban", chances.urban.view())?;
            for (year, urban) in chances.earlier() {
                band(
                    &format!("urban_chance_{year}.tif"),
                    &format!("probability of being urban in {year}"),
                    urban.view(),
                )?;
            }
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
    for future in &forecast.results()[1..] {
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
