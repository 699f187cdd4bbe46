//! The finished runs of sweeps, kept so that a sweep that is stopped can go on.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};

use ca_core::{Progress, Stream};
use ca_study::{RunScores, Sources, Sweep, SweepResult};
use serde::{Deserialize, Serialize};

use super::error::failure;
use super::{Result, ResultFolder};

/// A line of JSON for each run. It is only ever added to.
const JOURNAL: &str = ".landca-sweep.jsonl";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Entry {
    format: u32,
    /// A hash of the release, the device and every file that was read.
    inputs: u64,
    /// A hash of the settings and the seed.
    run: u64,
    scores: RunScores,
}

impl ResultFolder {
    /// [Runs](Sweep::run) `sweep`, noting each run in the folder's `.landca-sweep.jsonl` as it ends. Runs that are noted
    /// there for the same input files and release are not made again. Nothing is noted if `sources` has no file, as
    /// arrays have no checksum.
    ///
    /// # Errors
    /// If that file cannot be read or written, or the sweep fails.
    pub fn resume_sweep(
        &self,
        sources: &Sources,
        sweep: Sweep,
        progress: Progress<'_>,
    ) -> Result<SweepResult> {
        if sources.inputs.is_empty() {
            return Ok(sweep.run(&HashMap::new(), |_, _| Ok(()), progress)?);
        }
        let path = self.path().join(JOURNAL);
        let mut text = Vec::new();
        let mut file = std::fs::create_dir_all(self.path())
            .and_then(|()| File::options().read(true).append(true).create(true).open(&path))
            .and_then(|mut file| file.read_to_end(&mut text).map(|_| file))
            .map_err(failure(&path))?;
        let about = serde_json::json!([env!("CARGO_PKG_VERSION"), sources.device, sources.inputs]);
        let inputs = Stream::new(0, &about.to_string()).bits(0);
        let entries = text.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Entry>);
        let finished = entries
            .filter(|entry| (entry.format, entry.inputs) == (FORMAT, inputs))
            .map(|entry| (entry.run, entry.scores));
        let keep = |run, scores: &RunScores| {
            // It starts a line, in case the last was cut short.
            let line = format!(
                "\n{}",
                serde_json::json!(Entry { format: FORMAT, inputs, run, scores: scores.clone() })
            );
            file.write_all(line.as_bytes())
                .map_err(|cause| ca_core::Error::Model(failure(&path)(cause).into()))
        };
        Ok(sweep.run(&finished.collect(), keep, progress)?)
    }
}
