//! The files of `benchmark`.

use ca_core::{Progress, Scope};
use ca_study::{Benchmark, Sources};
use serde_json::json;

use super::record::merged;
use super::{Contents, Result, ResultFolder};

impl ResultFolder {
    /// Writes `benchmark.json` and the report, for `results` in this `scope` that were made with these `settings`.
    ///
    /// # Errors
    /// As [`ResultFolder::check`]; or if a file cannot be written, or `progress` cancels.
    pub fn write_benchmark(
        &self,
        results: &Benchmark,
        scope: Scope,
        settings: serde_json::Value,
        progress: Progress<'_>,
    ) -> Result<()> {
        let staged = self.stage(Contents::Benchmark, &Sources::default(), progress)?;
        let about = json!({ "format": 1, "version": env!("CARGO_PKG_VERSION"), "scope": scope, "settings": settings, "leads": results.leads() });
        staged.json("benchmark.json", &merged(about, json!(results)))?;
        let mut page = crate::reports::benchmark(results);
        page.label("scope", scope);
        staged.page(page)?;
        staged.commit()
    }
}
