//! A study file from which one window is read at a time.

use std::path::{Path, PathBuf};

use ca_core::{Legend, Stream};
use ca_io::Georeference;
use ca_study::region::{Chunk, Window};
use serde_json::json;
use toml::Table;

use super::RegionSettings;
use crate::settings::BASELINE;
use crate::study::{chunk, document, input};
use crate::{Result, Study, StudyError};

/// Which of a study's layers are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    /// All but the drivers.
    Maps,
    All,
}

#[derive(Debug)]
pub(super) struct Source {
    /// The study file, with only the scenario that is simulated.
    table: Table,
    folder: PathBuf,
    pub(super) place: Georeference,
    /// Every class that the maps may have.
    pub(super) legend: Legend,
}

impl Source {
    pub(super) fn open(path: &Path, settings: &RegionSettings) -> Result<Self> {
        let (path, folder) = document::locate(path);
        let mut table = document::read(&path)?.table;
        table.extend(document::settings(&settings.tables)?);
        // Nothing is counted in them.
        table.remove("exposure");
        let mut scenarios =
            table.remove("scenarios").and_then(|own| own.try_into::<Table>().ok()).unwrap_or_default();
        if let Some(name) = settings.scenario.as_deref().filter(|&name| name != BASELINE) {
            let unknown = ca_core::suggest_name(name, scenarios.keys().map(String::as_str).chain([BASELINE]));
            let unknown =
                StudyError::invalid("[scenarios]", format!("there is no scenario `{name}`; {unknown}"));
            let only = Table::from_iter([scenarios.remove_entry(name).ok_or(unknown)?]);
            table.insert("scenarios".to_owned(), only.into());
        }
        let (place, legend) = chunk::outline(&table, &folder)?;
        Ok(Self { table, folder, place, legend })
    }

    /// The study on `window`, as it was known at the start. Its classes are those with these `codes`, and any that it lists.
    pub(super) fn read(
        &self,
        window: &Window,
        codes: &[i64],
        wanted: Wanted,
        settings: &RegionSettings,
    ) -> Result<Study> {
        let mut table = self.table.clone();
        if wanted == Wanted::Maps {
            table.remove("drivers");
        }
        let place = self.place.chunk(window.rows.clone(), window.cols.clone())?;
        let study = chunk::load(table, &self.folder, place, codes)?;
        settings.from.into_iter().try_fold(study, Study::until)
    }

    /// The same, with the `halo` around a `core`, and with its policy.
    pub(super) fn chunk(
        &self,
        (core, halo): (&Window, usize),
        codes: &[i64],
        wanted: Wanted,
        settings: &RegionSettings,
    ) -> Result<(Study, Chunk)> {
        let window = core.grown(halo, self.place.shape());
        let mut study = self.read(&window, codes, wanted, settings)?;
        let outlook = study.outlook_settings(settings.to, &settings.options)?;
        let chunk = Chunk::new(&study.history, outlook, &window, core.clone())?;
        Ok((study, chunk))
    }

    pub(super) fn codes(&self) -> Vec<i64> {
        self.legend.classes().iter().map(|class| class.code).collect()
    }

    /// The first cell alone, which has all the settings and names all the files.
    pub(super) fn corner(&self, settings: &RegionSettings) -> Result<(Study, Chunk)> {
        let cell = Window { rows: 0..1, cols: 0..1 };
        let mut study = self.read(&cell, &self.codes(), Wanted::All, settings)?;
        // A model may imply a scope that chunks refuse. Finding it reads any stored model, so only this chunk does.
        let options = study.options_for([settings.model.as_deref()], &settings.options)?;
        let outlook = study.outlook_settings(settings.to, &options)?;
        let chunk = Chunk::new(&study.history, outlook, &cell, cell.clone())?;
        Ok((study, chunk))
    }

    /// A hash of all that decides the results.
    pub(super) fn key(&self, settings: &RegionSettings) -> Result<String> {
        let RegionSettings { to, from, model, chunk, options, .. } = settings;
        let (mut study, _) = self.corner(settings)?;
        let method = study.method(model.as_deref(), options)?;
        ca_study::region::check_rule(&method)?;
        let files = study.inputs.iter().map(|own| own.path.clone()).chain(study.demand_files()?);
        let inputs = input::checksums(&self.folder, files)?;
        let sums = Vec::from_iter(inputs.iter().map(|own| &own.sha256));
        let choices = json!([to, from, model, chunk, options.seed, options.preset, options.device.name()]);
        let about = json!([env!("CARGO_PKG_VERSION"), self.table, choices]).to_string();
        // A layer from Python is in another temporary folder each time, so files count by their contents alone.
        let about = inputs.iter().fold(about, |text, own| text.replace(&own.path, &own.sha256));
        Ok(format!("{:016x}", Stream::new(0, &format!("{about}{sums:?}")).bits(0)))
    }
}
