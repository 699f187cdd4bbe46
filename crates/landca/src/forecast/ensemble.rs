//! Many random runs, summed as they finish.

use std::sync::atomic::{AtomicU16, AtomicU32, AtomicUsize, Ordering::Relaxed};

use ca_core::{Automaton, NODATA, Progress, Role, Stream, SuitabilityModel, Surface, row_major};
use ndarray::Array2;
use rayon::prelude::*;

use super::route::{Route, Walk};
use crate::Result;

/// Runs go side by side only while their maps have this many cells between them, at about 16 bytes each.
const CELLS_AT_ONCE: usize = 64_000_000;
/// Dates are added up in this many parts of a year.
const TICKS: f64 = 100.0;

/// What many random runs of one scenario agree on. Both rasters are indexed `(row, column)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chances {
    /// The share of runs, 0 to 1, in which a cell is urban at the end. NaN where the map has no data.
    pub urban: Array2<f32>,
    /// The mean year in which those runs built it. NaN if none did, or it was urban at the start.
    pub year: Array2<f32>,
}

/// How the runs are made.
pub(super) struct Ensemble<'a> {
    pub(super) automaton: &'a Automaton,
    pub(super) models: &'a [&'a dyn SuitabilityModel],
    pub(super) step_ends: &'a [f64],
    /// Whether each step draws afresh. If not, a cell keeps one draw, and how time is cut makes no difference.
    pub(super) draws_each_step: bool,
}

/// The seed of a step of a run. No scenario has a say in it.
pub(super) fn seed(seed: u64, run: u16, step: Option<usize>) -> u64 {
    Stream::new(seed, "forecast").split(run.into()).bits(step.unwrap_or(0) as u64)
}

impl Ensemble<'_> {
    pub(super) fn run(&self, route: &Route<'_>, progress: Progress<'_>) -> Result<Chances> {
        let (start, settings) = (&route.outlook.start, &route.outlook.settings);
        let (urban, origin) = (start.legend().classes_of(Role::Urban), row_major(start.map()));
        let (cells, first, runs) = (origin.len(), f64::from(start.year()), settings.runs);
        // Sums of whole numbers do not depend on the order in which runs finish.
        let counts: Vec<_> = (0..cells).map(|_| AtomicU16::new(0)).collect();
        let ticks: Vec<_> = (0..cells).map(|_| AtomicU32::new(0)).collect();
        let (finished, stage) = (AtomicUsize::new(0), ca_core::Stage::Ensemble(&route.scenario.name));
        let run = |run: &u16| -> Result<()> {
            let seed = |step| seed(settings.seed, *run, self.draws_each_step.then_some(step));
            let walk = Walk {
                automaton: self.automaton,
                models: self.models,
                step_ends: self.step_ends,
                seed: &seed,
            };
            let mut built = Vec::new();
            let (map, _) = route.walk(&walk, Progress::NONE, |leg, changes| {
                // The mean of the years whose maps the leg leads to.
                let year = ((leg.from + leg.to + 1.0) / 2.0).min(leg.to.ceil());
                let new =
                    changes.iter().filter(|change| urban.contains(change.to) && !urban.contains(change.from));
                built.extend(new.map(|change| (change.cell as usize, ((year - first) * TICKS) as u32)));
                Ok(progress.report(stage, finished.load(Relaxed), runs.into())?)
            })?;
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
        let (shape, count) = (start.grid().shape(), |cell: usize| f64::from(counts[cell].load(Relaxed)));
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
}

/// The weights under which the roulette picks each cell with the chance that `surface` gives it.
///
/// A cell of weight `w` is drawn with chance `1 - exp(-w)`, scaled to the demand. Scores are first brought to 0
/// to 1, and with a `gain` their odds are scaled to add up to it.
pub(super) fn weights(surface: &Surface, gain: Option<u64>) -> Result<Surface> {
    let mut layers = surface.layers().to_vec();
    let highest = layers.iter().flatten().fold(1.0f32, |highest, &score| highest.max(score));
    for layer in &mut layers {
        layer.par_mapv_inplace(|score| (score / highest).clamp(0.0, 0.9999));
        gain.into_iter().for_each(|gain| crate::suitability::match_to_gain(layer, gain));
        layer.par_mapv_inplace(|chance| -(-chance.clamp(0.0, 0.999_999)).ln_1p());
    }
    Ok(Surface::new(layers)?)
}
