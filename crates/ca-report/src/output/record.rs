//! `run.json`: what was run, on what, and how long it took.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use ca_study::{Dataset, Seconds};

use super::{Result, Staged};

/// The version of the layout of `run.json`.
pub const RUN_RECORD_FORMAT: u32 = 1;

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
        dataset: &Dataset,
        seed: u64,
        mut seconds: Seconds,
        settings: Value,
    ) -> Result<()> {
        seconds.read = dataset.sources.seconds_to_read;
        let record = json!({ "format": RUN_RECORD_FORMAT,
            "version": env!("CARGO_PKG_VERSION"),
            "title": dataset.title,
            "invocation": dataset.sources.invocation,
            "study_from_here": dataset.sources.invocation.as_ref().and_then(|asked| relative(&asked.study, self.folder)),
            "seed": seed,
            "device": dataset.sources.device,
            "threads": rayon::current_num_threads(),
            "study_settings": dataset.sources.settings,
            "classes": dataset.history.legend(),
            "inputs": dataset.sources.inputs,
            "adjustments": dataset.sources.adjustments,
            "outputs": self.names()?,
            "seconds": seconds,
        });
        let (folder, written) = (self.folder, self.names()?);
        let superseded = superseded(folder, &settings["command"]);
        self.json("run.json", &merged(record, settings))?;
        let inputs: Vec<_> = dataset
            .sources
            .inputs
            .iter()
            .filter_map(|input| dataset.sources.folder.join(&input.path).canonicalize().ok())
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

/// The way to `file` from `folder`, if both exist and share a root.
fn relative(file: &Path, folder: &Path) -> Option<PathBuf> {
    // The file itself may be a link, and the study's paths are relative to where that lies.
    let (target, folder) = (file.parent()?.canonicalize().ok()?, folder.canonicalize().ok()?);
    let (climbs, shared) = folder.ancestors().enumerate().find(|(_, shared)| target.starts_with(shared))?;
    let up: PathBuf = std::iter::repeat_n("..", climbs).collect();
    Some(up.join(target.strip_prefix(shared).ok()?).join(file.file_name()?))
}
