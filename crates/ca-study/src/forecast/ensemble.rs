//! Many random runs, summed as they finish.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicUsize, Ordering::Relaxed};

use ca_core::{
    Automaton, Method, NODATA, Progress, Result, Role, Roulette, Stage, Stream, SuitabilityModel, Surface,
    row_major,
};
use ndarray::Array2;
use rayon::prelude::*;

use crate::runner::{Runner, Simulation, Timeline};

/// Runs go side by side only while their maps have this many cells between them, at about 16 bytes each.
const CELLS_AT_ONCE: usize = 64_000_000;
/// Dates are added up in this many parts of a year.
const TICKS: f64 = 100.0;

/// What many random runs of one scenario agree on. Both rasters are indexed `(row, column)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias = "Probabilities")]
pub struct Chances {
    /// The share of runs, 0 to 1, in which a cell is urban at the end. NaN where the map has no data.
    pub urban: Array2<f32>,
    /// The mean year in which those runs built it. NaN if none did, or it was urban at the start.
    pub year: Array2<f32>,
}

/// The outlook's random runs, if it asks for any. A rule or allocator that is random runs as it is. Any other would give
/// one map over and over, so cells are drawn by roulette, each with the probability that the model gives it.
pub(super) fn run(
    runner: &Runner<'_>,
    method: &Method,
    timeline: &Timeline<'_>,
    surfaces: &[Arc<Surface>],
    demanded: u64,
    progress: Progress<'_>,
) -> Result<Option<Chances>> {
    let outlook = timeline.outlook;
    let automaton = &runner.automaton;
    if outlook.settings.runs < 2 || outlook.start.legend().classes_of(Role::Urban).is_empty() {
        return Ok(None);
    }
    let simulation = Simulation {
        automaton,
        models: &runner.models(surfaces),
        costs: &method.recipe().costs,
        seed: outlook.settings.seed,
    };
    if automaton.rule.is_stochastic() || automaton.allocator.is_stochastic() {
        return sum_runs(timeline, simulation, progress).map(Some);
    }
    let weights = surfaces.iter().map(|surface| weights(surface, demanded)).collect::<Result<Vec<_>>>()?;
    let models: Vec<_> = weights.iter().map(|weights| weights as &dyn SuitabilityModel).collect();
    let automaton = Automaton { allocator: Arc::new(Roulette), ..automaton.clone() };
    sum_runs(timeline, Simulation { automaton: &automaton, models: &models, ..simulation }, progress)
        .map(Some)
}

fn sum_runs(timeline: &Timeline<'_>, simulation: Simulation<'_>, progress: Progress<'_>) -> Result<Chances> {
    let (start, settings) = (&timeline.outlook.start, &timeline.outlook.settings);
    let urban = start.legend().classes_of(Role::Urban);
    let origin = row_major(start.map());
    let cells = origin.len();
    let first = f64::from(start.year());
    let runs = settings.runs;
    // Sums of whole numbers do not depend on the order in which runs finish.
    let counts: Vec<_> = (0..cells).map(|_| AtomicU16::new(0)).collect();
    let ticks: Vec<_> = (0..cells).map(|_| AtomicU32::new(0)).collect();
    let finished = AtomicUsize::new(0);
    let stage = Stage::Ensemble(&timeline.scenario.name);
    let run = |run: &u16| -> Result<()> {
        progress.report(stage, finished.load(Relaxed), runs.into())?;
        // Scenarios share their seeds, so that they differ only by their policy.
        let seed = Stream::new(simulation.seed, "forecast").split((*run).into()).bits(0);
        let crate::runner::Run { map, steps, .. } =
            timeline.run(Simulation { seed, ..simulation }, Progress::NONE)?;
        let mut built = Vec::new();
        let mut earlier = first;
        for step in &steps {
            // The mean of the years whose maps the step leads to.
            let year = ((earlier + step.year + 1.0) / 2.0).min(step.year.ceil());
            let new = step
                .changes
                .iter()
                .filter(|change| urban.contains(change.to) && !urban.contains(change.from));
            built.extend(new.map(|change| (change.cell as usize, ((year - first) * TICKS) as u32)));
            earlier = step.year;
        }
        let map = row_major(map.view());
        for (count, _) in counts.iter().zip(&*map).filter(|(_, class)| urban.contains(**class)) {
            count.fetch_add(1, Relaxed);
        }
        // In scope `All` a cell may be built twice; the last time counts.
        built.sort_unstable_by(|a, b| b.cmp(a));
        built.dedup_by_key(|(cell, _)| *cell);
        for (cell, when) in built.into_iter().filter(|(cell, _)| urban.contains(map[*cell])) {
            ticks[cell].fetch_add(when, Relaxed);
        }
        finished.fetch_add(1, Relaxed);
        Ok(())
    };
    let at_once = rayon::current_num_threads().min(CELLS_AT_ONCE / cells).max(1);
    for batch in Vec::from_iter(1..=runs).chunks(at_once) {
        batch.par_iter().map(run).collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;
    }
    let shape = start.grid().shape();
    let count = |cell: usize| f64::from(counts[cell].load(Relaxed));
    let raster = |value: &dyn Fn(usize) -> Option<f64>| {
        Array2::from_shape_fn(shape, |(row, col)| {
            value(row * shape.1 + col).map_or(f32::NAN, |value| value as f32)
        })
    };
    Ok(Chances {
        urban: raster(&|cell| (origin[cell] != NODATA).then(|| count(cell) / f64::from(runs))),
        year: raster(&|cell| {
            let is_new = !urban.contains(origin[cell]) && count(cell) > 0.0;
            is_new.then(|| first + f64::from(ticks[cell].load(Relaxed)) / count(cell) / TICKS)
        }),
    })
}

/// The weights under which the roulette picks each cell with the probability that `surface` gives it.
///
/// A cell of weight `w` is drawn with probability `1 - exp(-w)`, scaled to the demand. Scores are first brought to 0
/// to 1, and with one target their odds are scaled to add up to the cells `demanded`.
fn weights(surface: &Surface, demanded: u64) -> Result<Surface> {
    let gain = (surface.layers().len() == 1).then_some(demanded);
    let mut layers = surface.layers().to_vec();
    let highest = layers.iter().flatten().fold(1.0f32, |highest, &score| highest.max(score));
    for layer in &mut layers {
        layer.par_mapv_inplace(|score| (score / highest).clamp(0.0, 0.9999));
        gain.into_iter().for_each(|gain| crate::suitability::match_to_gain(layer, gain));
        layer.par_mapv_inplace(|probability| -(-probability.clamp(0.0, 0.999_999)).ln_1p());
    }
    Surface::new(layers)
}
