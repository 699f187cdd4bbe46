//! What each task of a region does.

use ca_core::{Legend, ModelSource, Progress, SuitabilityModel};
use ca_models::FittedModel;
use ca_study::region::{self, Chunk, Cutoff, ScoredCells, Window};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::plan::{Plan, totals_file};
use super::source::Wanted;
use super::work::{MAPS, MODEL, Work};
use super::{Region, Step, cutoff_file};
use crate::{Result, Study, StudyError};

/// The cells of halo within which a new cell looks for its urban class.
const BUILDING_HALO: usize = 32;

/// What is recorded of the fit.
#[derive(Serialize, Deserialize)]
pub(super) struct Fitted {
    pub(super) legend: Legend,
    pub(super) method: serde_json::Value,
    /// Each with whether it is a warning.
    pub(super) notes: Vec<(String, bool)>,
}

/// The land of one zone and class that is built on in a chunk.
#[derive(Serialize, Deserialize)]
pub(super) struct Built {
    pub(super) zone: u16,
    pub(super) code: i64,
    pub(super) cells: u64,
    pub(super) square_metres: f64,
}

/// A tile is named by its first row and column.
pub(super) fn tile_name(map: &str, core: &Window) -> String {
    format!("{map}/{}_{}.tif", core.rows.start, core.cols.start)
}

/// The region's number for each of a chunk's zones.
fn zone_numbers(study: &Study, plan: &Plan) -> Vec<u16> {
    let names = study.districts.iter().flat_map(|zones| zones.names());
    names.map(|name| plan.zone_of.get(name).copied().unwrap_or(0)).collect()
}

impl Region {
    pub(super) fn survey(&self, work: &Work<'_>, number: usize) -> Result<()> {
        let place = (&self.cores[number], Chunk::SURVEY_HALO);
        let (_, chunk) = self.source.chunk(place, &self.source.codes(), Wanted::Maps, &self.settings)?;
        work.write(&Step::Survey.file(number), &chunk.survey()?)
    }

    pub(super) fn fit(&self, work: &Work<'_>, progress: Progress<'_>) -> Result<()> {
        let (plan, settings): (Plan, _) = (work.read(Plan::FILE)?, &self.settings);
        let read = |window| self.source.read(window, &plan.codes, Wanted::All, settings);
        let (first, rest) = plan.sample.split_first().ok_or_else(|| work.damaged(Plan::FILE))?;
        let mut study = read(first)?;
        let method = study.method(settings.model.as_deref(), &settings.options)?;
        let outlook = study.outlook_settings(settings.to, &settings.options)?;
        let mut sample = study.history;
        if sample.grid().shape() != self.source.place.shape() {
            let mut blocks = vec![sample];
            for window in rest {
                blocks.push(read(window)?.history);
            }
            sample = region::mosaic(&blocks, |shape| self.source.place.typical_grid(shape))?;
        }
        for driver in sample.drivers().iter().filter(|driver| driver.kind() != ca_core::DriverKind::Bearing) {
            if driver.versions().any(|(_, layer)| layer.iter().all(|value| value.is_nan())) {
                let problem = "it has no value where the city grew; check its position and nodata";
                return Err(StudyError::invalid(&format!("driver `{}`", driver.name()), problem).into());
            }
        }
        let (fit, notes) = region::fit(&sample, &outlook, &method, progress)?;
        fit.model.to_bytes().map_or(Ok(()), |bytes| work.write_bytes(MODEL, &bytes))?;
        let fitted = Fitted {
            legend: ca_report::palette::coloured(sample.legend()),
            method: serde_json::json!(method.as_fitted(&fit)),
            notes: notes.iter().map(|note| (note.to_string(), note.is_warning())).collect(),
        };
        work.write(&Step::Fit.file(0), &fitted)
    }

    /// The file has each cell's score and then, if demand is by zone, each cell's zone, as little-endian numbers.
    pub(super) fn score(&self, work: &Work<'_>, number: usize, progress: Progress<'_>) -> Result<()> {
        let (plan, settings): (Plan, _) = (work.read(Plan::FILE)?, &self.settings);
        let (mut study, chunk) =
            self.source.chunk((&self.cores[number], Chunk::HALO), &plan.codes, Wanted::All, settings)?;
        let model: std::sync::Arc<dyn SuitabilityModel> =
            match study.method(settings.model.as_deref(), &settings.options)?.source() {
                ModelSource::Ready(model) => model.clone(),
                ModelSource::Learned(_) => std::sync::Arc::new(
                    FittedModel::from_bytes(&work.read_bytes(MODEL)?)?.on(settings.options.device.clone()),
                ),
            };
        let grid = self.source.place.typical_grid(study.history.grid().shape())?;
        let scores = chunk.scores(&model, grid, work.read(&totals_file(number))?, progress)?;
        let mut bytes = Vec::from_iter(scores.iter().map(|score| score.to_le_bytes())).into_flattened();
        if let Some(zones) = chunk.zones().filter(|_| plan.demand.cells.len() > 1) {
            let numbers = zone_numbers(&study, &plan);
            bytes.extend(zones.iter().flat_map(|&zone| numbers[usize::from(zone)].to_le_bytes()));
        }
        work.write_bytes(&Step::Score.file(number), &bytes)
    }

    fn scored_cells(&self, work: &Work<'_>, number: usize) -> Result<ScoredCells> {
        let (core, file) = (self.cores[number].clone(), Step::Score.file(number));
        let bytes = work.read_bytes(&file)?;
        let length = core.rows.len() * core.cols.len() * size_of::<f32>();
        let (scores, zones) = bytes.split_at_checked(length).ok_or_else(|| work.damaged(&file))?;
        Ok(ScoredCells {
            core,
            scores: scores.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
            zones: zones.as_chunks().0.iter().map(|&bytes| u16::from_le_bytes(bytes)).collect(),
        })
    }

    pub(super) fn rank(&self, work: &Work<'_>, step: Step, number: usize) -> Result<()> {
        let cutoff: Cutoff = work.read(&cutoff_file(step))?;
        work.write(&step.file(number), &cutoff.count(&self.scored_cells(work, number)?))
    }

    pub(super) fn write(&self, work: &Work<'_>, number: usize) -> Result<()> {
        let plan: Plan = work.read(Plan::FILE)?;
        let cutoff: Cutoff = work.read(&cutoff_file(Step::Write))?;
        let cells = self.scored_cells(work, number)?;
        let core = &cells.core;
        let (study, chunk) =
            self.source.chunk((core, BUILDING_HALO), &plan.codes, Wanted::Maps, &self.settings)?;
        let (map, census) = chunk.build(cutoff.taken(&cells).view())?;

        let legend = study.history.legend();
        let place = self.source.place.chunk(core.rows.clone(), core.cols.clone())?;
        let [simulated, suitability] = MAPS.map(|name| work.path(&tile_name(name, core)));
        ca_io::write_map(simulated, &place, map.view(), &ca_report::palette::coloured(legend))?;
        let scores =
            ArrayView2::from_shape(core.shape(), &cells.scores).expect("there is a score for each cell");
        ca_io::write_bands(suitability, &place, &[("", scores)])?;

        let numbers = zone_numbers(&study, &plan);
        let built = census.cells.indexed_iter().filter(|(_, cells)| **cells > 0).map(
            |(place @ (zone, class), &cells)| Built {
                zone: numbers.get(zone).copied().unwrap_or(0),
                code: legend.classes()[class].code,
                cells,
                square_metres: census.square_metres[place],
            },
        );
        work.write(&Step::Write.file(number), &Vec::from_iter(built))
    }
}
