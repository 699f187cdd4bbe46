//! A forecast of a region that is too large to hold, as tasks that any processes can share.

mod plan;
mod source;
mod tasks;
mod work;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ca_core::{Error, Progress, Year};
use ca_study::region::{Chunk, Cutoff, Histogram, Window};
use serde::{Deserialize, Serialize};

use crate::{Options, Result};
use plan::Plan;
use source::Source;
use work::Work;

/// What a [`Region`] is asked.
#[derive(Clone, Debug)]
pub struct RegionSettings {
    /// The last year.
    pub to: Year,
    /// The year of the map to start from. By default, the latest.
    pub from: Option<Year>,
    /// The method, as [`Study::method`](crate::Study::method) takes it.
    pub model: Option<String>,
    /// The one of the study's scenarios to simulate. By default, the baseline.
    pub scenario: Option<String>,
    /// The side of a chunk, in cells: a multiple of 64, up to 16,384. The default is 2,048.
    pub chunk: usize,
    /// Tables in place of the study's, as [`Study::with_settings`](crate::Study::with_settings) takes them.
    pub tables: String,
    /// The seed, the preset, the rule and the device.
    pub options: Options,
    #[doc(hidden)]
    pub non_exhaustive: (),
}

impl RegionSettings {
    /// The study's own model and baseline, until `to`.
    pub fn new(to: Year) -> Self {
        Self {
            to,
            from: None,
            model: None,
            scenario: None,
            chunk: 2048,
            tables: String::new(),
            options: Options::default(),
            non_exhaustive: (),
        }
    }
}

/// The likeliest urban growth of a study that is read, scored and written one chunk at a time. Demand is met exactly, over the
/// whole region or by zone.
///
/// Its tasks share nothing but the study's files and the output folder, so any processes that see those can run them. Work
/// that has finished is kept there, and is not done again. At the end the folder has `simulated.vrt` and `suitability.vrt`
/// with their tiles, `region.json` and, if the model can be stored, `model.landca`.
///
/// ```
/// use landca::core::Progress;
/// use landca::{OutputFolder, Region, RegionSettings};
///
/// let folder = tempfile::tempdir()?;
/// let study = OutputFolder::new(folder.path())?.write_demo_city(1)?;
/// let settings = RegionSettings { model: Some("logistic".into()), chunk: 256, ..RegionSettings::new(2022) };
/// let region = Region::open(study, settings, folder.path().join("region"))?;
/// while let tasks @ [_, ..] = &region.pending()?[..] {
///     tasks.iter().try_for_each(|task| region.run(task, Progress::NONE))?;
/// }
/// assert!(landca::io::Raster::open(folder.path().join("region/simulated.vrt"))?.tiles() > 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Region {
    source: Source,
    settings: RegionSettings,
    cores: Vec<Window>,
    out: PathBuf,
    /// A hash of its files and settings, once the output folder has been claimed for them.
    key: OnceLock<String>,
}

/// One piece of a [`Region`]'s work. It serialises, to be sent to another process, and displays as the name of its stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegionTask {
    key: String,
    step: Step,
    chunk: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Step {
    Survey,
    Fit,
    Score,
    /// Counting for this round of the cutoff.
    Rank(u8),
    Write,
}

impl std::fmt::Display for RegionTask {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self.step {
            Step::Survey => "surveying",
            Step::Fit => "fitting",
            Step::Score => "predicting",
            Step::Rank(_) => "ranking",
            Step::Write => "writing",
        })
    }
}

impl Step {
    /// The file that its task for a chunk leaves, last of all.
    fn file(self, chunk: usize) -> String {
        match self {
            Self::Rank(round) => format!("rank-{round}-{chunk}"),
            step => format!("{step:?}-{chunk}").to_lowercase(),
        }
    }
}

impl Region {
    /// The most chunks that a region may have.
    pub const MAX_CHUNKS: usize = 100_000;

    /// Reads the study file at `study`, or in that folder, and the header of its earliest map. `out` must be a new or empty
    /// folder, or one that the same forecast has used.
    ///
    /// # Errors
    /// If those cannot be read, the maps have no position, or the chunks are out of range.
    pub fn open(study: impl AsRef<Path>, settings: RegionSettings, out: impl Into<PathBuf>) -> Result<Self> {
        let side = settings.chunk;
        if !(1..=16_384).contains(&side) || !side.is_multiple_of(Chunk::ALIGNMENT) {
            return Err(Error::setting(
                "chunk",
                side,
                format!("a multiple of {} up to 16384", Chunk::ALIGNMENT),
            )
            .into());
        }
        let source = Source::open(study.as_ref(), &settings)?;
        let (rows, cols) = source.place.shape();
        if rows.div_ceil(side) * cols.div_ceil(side) > Self::MAX_CHUNKS {
            let expected =
                format!("larger, so that {rows} by {cols} cells make up to {} chunks", Self::MAX_CHUNKS);
            return Err(Error::setting("chunk", side, expected).into());
        }
        Ok(Self {
            source,
            settings,
            cores: Window::covering((rows, cols), side),
            out: out.into(),
            key: OnceLock::new(),
        })
    }

    /// The tasks that can be run now, in any order or at once. When all have been, ask again, in the same process. There is
    /// none once the results are in place.
    ///
    /// It does the little work that lies between stages, and never reads more than a few cells of any layer.
    ///
    /// # Errors
    /// If a setting is wrong or cannot be simulated by chunks, demand cannot be met, or the output folder has other files or
    /// cannot be written.
    pub fn pending(&self) -> Result<Vec<RegionTask>> {
        if self.key.get().is_none() {
            let key = self.source.key(&self.settings)?;
            Work::new(&self.out, &key).claim()?;
            _ = self.key.set(key);
        }
        let key = self.key.get().expect("it has just been set");
        let work = Work::new(&self.out, key);
        let lacking = |step: Step, count: usize| {
            let chunks = (0..count).filter(|&chunk| !work.has(&step.file(chunk)));
            let tasks = Vec::from_iter(chunks.map(|chunk| RegionTask { key: key.clone(), step, chunk }));
            (!tasks.is_empty()).then_some(tasks)
        };
        let count = self.cores.len();
        if work.is_finished() {
            return work.clear().map(|()| Vec::new());
        }
        if let Some(tasks) = lacking(Step::Survey, count) {
            return Ok(tasks);
        }
        let plan: Plan = work.kept(Plan::FILE, || self.plan(&work))?;
        if let Some(tasks) = lacking(Step::Fit, 1).or_else(|| lacking(Step::Score, count)) {
            return Ok(tasks);
        }
        let mut cutoff =
            Cutoff::new(&plan.demand.cells, self.source.place.shape().1, self.settings.options.seed);
        for round in 0.. {
            if cutoff.is_settled() {
                break;
            }
            work.kept(&cutoff_file(Step::Rank(round)), || Ok(cutoff.clone()))?;
            if let Some(tasks) = lacking(Step::Rank(round), count) {
                return Ok(tasks);
            }
            let mut counts = Histogram::default();
            (0..count).try_for_each(|chunk| {
                work.read(&Step::Rank(round).file(chunk)).map(|own| counts.merge(own))
            })?;
            cutoff.narrow(&counts);
        }
        work.kept(&cutoff_file(Step::Write), || Ok(cutoff))?;
        lacking(Step::Write, count).map_or_else(|| self.finish(&work, &plan).map(|()| Vec::new()), Ok)
    }

    /// Runs a task that [`Region::pending`] gave, in this or another process. Running one twice does no harm.
    ///
    /// # Errors
    /// If a layer is wrong, the model fails, the output folder cannot be read or written, or `progress` cancels.
    pub fn run(&self, task: &RegionTask, progress: Progress<'_>) -> Result<()> {
        let work = Work::new(&self.out, &task.key);
        Error::check_range("the chunk of a task", task.chunk, 0..=self.cores.len() - 1)?;
        work.check_shared()?;
        match task.step {
            Step::Survey => self.survey(&work, task.chunk),
            Step::Fit => self.fit(&work, progress),
            Step::Score => self.score(&work, task.chunk, progress),
            Step::Rank(_) => self.rank(&work, task.step, task.chunk),
            Step::Write => self.write(&work, task.chunk),
        }
    }
}

/// The file of the cutoff that a step starts from.
fn cutoff_file(step: Step) -> String {
    format!("cutoff-{}", step.file(0))
}
