//! The files of `change`, `drivers`, `sweep` and `calibrate`.

use ca_core::Progress;
use ca_study::{Calibration, ChangeAnalysis, Dataset, DriverAnalysis, Seconds, SweepResult};
use serde_json::json;

use super::record::merged;
use super::{Contents, Result, ResultFolder};
use crate::reports;

impl ResultFolder {
    /// Writes `change.json`, `run.json`, the report and, if there is urban land, a map of the kinds of growth for each
    /// interval and for the whole record, for an `analysis` of `dataset`.
    ///
    /// # Errors
    /// As [`ResultFolder::check`]; or if a file cannot be written, or `progress` cancels.
    pub fn write_change(
        &self,
        dataset: &Dataset,
        analysis: &ChangeAnalysis,
        progress: Progress<'_>,
    ) -> Result<()> {
        let staged = self.stage(Contents::Change, &dataset.sources, progress)?;
        staged.json("change.json", &json!(analysis))?;
        let whole = &analysis.whole;
        let intervals = analysis.intervals.iter().chain((analysis.intervals.len() > 1).then_some(whole));
        for interval in intervals.filter(|_| analysis.regions.is_some()) {
            let (map, legend) = reports::growth_map(&dataset.history, interval)?;
            let path = staged.path(&format!("growth/{}-{}.tif", interval.from, interval.to))?;
            ca_io::write_map(path, &dataset.georeference, map.view(), &legend)?;
        }
        staged.page(reports::change(dataset, analysis)?)?;
        let settings = json!({ "command": "change", "from": whole.from, "to": whole.to });
        staged.finish(dataset, None, Seconds::default(), settings)
    }

    /// Writes `drivers.json`, each driver as a GeoTIFF in `driver-maps`, `run.json` and the report, for an `analysis` of
    /// `dataset`.
    ///
    /// # Errors
    /// As [`ResultFolder::write_change`].
    pub fn write_drivers(
        &self,
        dataset: &Dataset,
        analysis: &DriverAnalysis,
        progress: Progress<'_>,
    ) -> Result<()> {
        let staged = self.stage(Contents::Drivers, &dataset.sources, progress)?;
        staged.json("drivers.json", &json!(analysis))?;
        for (driver, number) in analysis.drivers.iter().zip(1..) {
            let path =
                staged.path(&format!("driver-maps/{number}_{}.tif", crate::text::slug(&driver.name)))?;
            ca_io::write_bands(
                path,
                &dataset.georeference,
                &[(&driver.name, analysis.layer(driver)?.view())],
            )?;
        }
        staged.page(reports::drivers(dataset, analysis)?)?;
        let model = analysis.explanation.as_ref();
        let settings = json!({
            "command": "drivers",
            "from": analysis.start.year(),
            "to": model.map(|own| own.to),
            "method": model.map(|own| &own.method),
            "notes": analysis.notes,
        });
        staged.finish(
            dataset,
            model.map(|own| own.seed),
            model.map_or(Seconds::default(), |own| own.seconds),
            settings,
        )
    }

    /// Writes `sweep.json`, `run.json` and the report, whose `tables/sweep.csv` has a row for each run.
    ///
    /// # Errors
    /// As [`ResultFolder::write_change`].
    pub fn write_sweep(&self, dataset: &Dataset, result: &SweepResult, progress: Progress<'_>) -> Result<()> {
        let staged = self.stage(Contents::Sweep, &dataset.sources, progress)?;
        let sweep = &result.sweep;
        let trial = json!(sweep.cases()[0].trial);
        let asked = merged(trial, json!({ "variations": sweep.variations(), "seeds": sweep.seeds().len() }));
        staged.json("sweep.json", &merged(asked.clone(), json!({ "format": 1, "runs": result.runs })))?;
        staged.page(reports::sweep(dataset, result))?;
        let methods: Vec<_> = sweep.cases().iter().map(|case| &case.method).collect();
        let settings = json!({ "command": "sweep", "methods": methods, "fits": result.fits, "resumed": result.resumed, "notes": result.notes });
        staged.finish(dataset, sweep.seeds()[0], Seconds::default(), merged(asked, settings))
    }

    /// Writes `calibration.json`, `run.json`, the report and, as `calibration.toml`, the study-file `text` of the
    /// settings that were found.
    ///
    /// # Errors
    /// As [`ResultFolder::write_change`].
    pub fn write_calibration(
        &self,
        dataset: &Dataset,
        calibration: &Calibration,
        text: &str,
        progress: Progress<'_>,
    ) -> Result<()> {
        let staged = self.stage(Contents::Calibration, &dataset.sources, progress)?;
        staged.json("calibration.json", &merged(json!(calibration), json!({ "format": 1 })))?;
        staged.bytes("calibration.toml", text)?;
        staged.page(reports::calibration(dataset, calibration, text))?;
        let settings =
            json!({ "command": "calibrate", "method": calibration.method, "notes": calibration.notes });
        staged.finish(dataset, calibration.trials[0].seed(), Seconds::default(), settings)
    }
}
