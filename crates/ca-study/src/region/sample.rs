//! Fitting a model on a sample of a region.

use ca_core::{
    AutomatonSettings, Driver, Error, Fit, Grid, History, Method, NODATA, Progress, Result, Stream,
    Transitions,
};
use ndarray::{Array2, ArrayView2, s};

use super::{Survey, Window};
use crate::{Note, OutlookSettings, runner};

/// The side, in cells, of a block that may be sampled.
pub(super) const BLOCK: usize = 640;
/// The blocks along each side of a mosaic.
const ACROSS: usize = 4;
/// The cells of nodata between them, so that one block is not taken for the surroundings of another.
const GAP: usize = 128;
/// A region of up to this many cells is fitted on whole.
const MOST_CELLS: usize = 10_000_000;

impl Survey {
    /// The windows to fit a model on, of a region of `shape`: all of it if it has up to 10 million cells, or else 16 blocks
    /// of 640 by 640 cells. Those are drawn without replacement, in proportion to their urban growth since the first map.
    pub fn sample(&self, shape: (usize, usize), seed: u64) -> Vec<Window> {
        if shape.0.saturating_mul(shape.1) <= MOST_CELLS {
            return vec![Window { rows: 0..shape.0, cols: 0..shape.1 }];
        }
        let draws = Stream::new(seed, "blocks of a region");
        let wait = |(&(row, col), &cells): (&(usize, usize), &u64)| {
            (-draws.split(row as u64).uniform(col as u64).ln() / cells as f32, row * BLOCK, col * BLOCK)
        };
        let mut blocks = Vec::from_iter(self.built.iter().map(wait));
        blocks.sort_by(|a, b| a.0.total_cmp(&b.0));
        // With no growth anywhere, the fit is to say so.
        blocks.extend(blocks.is_empty().then_some((0.0, 0, 0)));
        let window =
            |(_, top, left)| Window { rows: top..top + BLOCK, cols: left..left + BLOCK }.grown(0, shape);
        blocks.into_iter().take(ACROSS * ACROSS).map(window).collect()
    }
}

/// The histories of the blocks of a [sample](Survey::sample), side by side with nodata between them, on the `grid` of that
/// shape. They must have the same classes, dates and drivers.
///
/// # Errors
/// If there is none, one is larger than a block, or one lacks a layer of the first.
pub fn mosaic(blocks: &[History], grid: impl FnOnce((usize, usize)) -> Result<Grid>) -> Result<History> {
    Error::check_range("the number of blocks", blocks.len(), 1..=ACROSS * ACROSS)?;
    for block in blocks {
        Error::check_range("the side of a block", block.grid().rows().max(block.grid().cols()), 1..=BLOCK)?;
    }
    let side = |count: usize| count * (BLOCK + GAP) - GAP;
    let shape = (side(blocks.len().div_ceil(ACROSS)), side(blocks.len().min(ACROSS)));
    fn join<'a, T: Copy + 'a>(
        shape: (usize, usize),
        nodata: T,
        parts: impl Iterator<Item = Result<ArrayView2<'a, T>>>,
    ) -> Result<Array2<T>> {
        let mut layer = Array2::from_elem(shape, nodata);
        for (number, part) in parts.enumerate() {
            let part = part?;
            let [top, left] = [number / ACROSS, number % ACROSS].map(|place| place * (BLOCK + GAP));
            layer.slice_mut(s![top..top + part.nrows(), left..left + part.ncols()]).assign(&part);
        }
        Ok(layer)
    }
    let mut history = History::new(grid(shape)?, blocks[0].legend().clone());
    for year in blocks[0].years() {
        history = history.with_map(year, join(shape, NODATA, blocks.iter().map(|block| block.map(year)))?)?;
    }
    for (number, like) in blocks[0].drivers().iter().enumerate() {
        let mut joined = None;
        for (date, _) in like.versions() {
            let year = date.unwrap_or(i32::MIN);
            let missing = || Error::NoDriver { name: like.name().to_owned(), year };
            let parts = blocks
                .iter()
                .map(|block| block.drivers().get(number).and_then(|own| own.at(year)).ok_or_else(missing));
            let layer = join(shape, f32::NAN, parts)?;
            joined = Some(match (joined, date) {
                (Some(driver), _) => Driver::with_version(driver, year, layer),
                (None, Some(_)) => Driver::dated(like.name(), like.kind(), year, layer),
                (None, None) => Driver::timeless(like.name(), like.kind(), layer),
            });
        }
        history = joined.into_iter().try_fold(history, History::with_driver)?;
    }
    Ok(history)
}

/// Checks that a method's automaton only ranks cells, as that of a region must.
///
/// # Errors
/// If it does more.
pub fn check_rule(method: &Method) -> Result<()> {
    let is_plain =
        AutomatonSettings { steps: None, ..method.recipe().clone() } == AutomatonSettings::default();
    if is_plain && !method.has_own_rule() && !method.has_own_allocator() {
        return Ok(());
    }
    Err(Error::setting("rule", method.rule_name(), "plain for a region in chunks"))
}

/// The model that a forecast with these `settings` would have on `sample`, and what that would note of it.
///
/// # Errors
/// If the method's automaton does more than rank, the model cannot be fitted, or `progress` cancels.
pub fn fit(
    sample: &History,
    settings: &OutlookSettings,
    method: &Method,
    progress: Progress<'_>,
) -> Result<(Fit, Vec<Note>)> {
    check_rule(method)?;
    let start = sample.landscape(sample.years().last().copied().unwrap_or(settings.to))?;
    let task = settings.task(sample, start.year())?;
    runner::check(method, sample, &Transitions::new(settings.scope, sample.legend())?, task.as_ref())?;
    let fit = crate::runner::fit(method, task.as_ref(), progress)?;
    let notes = [Note::on_drivers(sample, start.year()), runner::notes(method, &fit, &start)].concat();
    Ok((fit, notes))
}
