//! The files of `change`, `drivers`, `sweep` and `calibrate`.

use ca_core::Progress;
use ca_study::{ChangeAnalysis, Dataset, Seconds};
use serde_json::json;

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
}
