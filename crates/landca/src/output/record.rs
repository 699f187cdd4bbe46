//! `run.json`: what was run, on what, and how long it took.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::Staged;
use crate::{Options, Result, Seconds, Study};

/// The version of the layout of `run.json`.
pub(crate) const FORMAT: u32 = 1;

/// The members of the object `more`, added to the object `base`.
pub(crate) fn merged(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}

impl Staged<'_> {
    /// Writes `run.json`, with the command's own `settings` among its keys, moves everything into place, and
    /// removes what an earlier run left that would pass for this one's.
    pub(crate) fn finish(
        self,
        study: &Study,
        (options, seed): (&Options, u64),
        seconds: Seconds,
        settings: Value,
    ) -> Result<()> {
        let record = json!({
            "format": FORMAT,
            "version": env!("CARGO_PKG_VERSION"),
            "title": study.title,
            "invocation": options.invocation,
            "study_from_here": options.invocation.as_ref().and_then(|asked| crate::repeat::relative(&asked.study, self.folder)),
            "seed": seed,
            "device": options.device.name(),
            "threads": rayon::current_num_threads(),
            "study_settings": study.settings,
            "classes": study.history.legend(),
            "inputs": study.inputs,
            "adjustments": study.adjustments,
            "outputs": self.names()?,
            "seconds": Seconds { read: study.seconds_to_read, ..seconds },
        });
        let (folder, written) = (self.folder, self.names()?);
        let superseded = superseded(folder, &settings["command"]);
        self.json("run.json", &merged(record, settings))?;
        let inputs: Vec<_> = study
            .inputs
            .iter()
            .filter_map(|input| study.folder.join(&input.path).canonicalize().ok())
            .collect();
        self.commit(&inputs)?;
        // A GIS's sidecars would be shown in place of the new maps.
        let maps = written.iter().filter(|name| name.extension().is_some_and(|ending| ending == "tif"));
        let sidecars =
            maps.flat_map(|map| ["aux.xml", "msk", "ovr"].map(|ending| map.with_added_extension(ending)));
        for name in superseded.into_iter().chain(sidecars).filter(|name| !written.contains(name)) {
            if folder.join(&name).canonicalize().is_ok_and(|path| !inputs.contains(&path)) {
                // The results are whole by now, so what will not go is left, as is a folder that holds anything else.
                _ = std::fs::remove_file(folder.join(&name));
                let parents = name.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty());
                parents.for_each(|parent| _ = std::fs::remove_dir(folder.join(parent)));
            }
        }
        Ok(())
    }
}

/// The results that an earlier run says it wrote in `folder`, and that would pass for those of `command`.
fn superseded(folder: &Path, command: &Value) -> Vec<PathBuf> {
    let text = std::fs::read(folder.join("run.json")).unwrap_or_default();
    let record: Value = serde_json::from_slice(&text).unwrap_or_default();
    // A comparison shares only its report with the other commands.
    let shares_maps = (record["command"] == "compare") == (command == "compare");
    let is_superseded = |name: &&str| {
        [".tif", ".tif.aux.xml", ".csv", ".svg", "metrics.json"].iter().any(|end| name.ends_with(end))
            && (shares_maps || name.starts_with("figures") || name.starts_with("tables"))
            && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    let outputs = record["outputs"].as_array().into_iter().flatten();
    outputs.filter_map(Value::as_str).filter(is_superseded).map(PathBuf::from).collect()
}
