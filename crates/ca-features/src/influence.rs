//! What each driver does to a model, found by shuffling it.

use ca_core::{
    Cell, Driver, DriverKind, Landscape, Progress, Result, Scope, Stage, Stream, SuitabilityModel,
    Transitions, Year, row_major,
};

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::HoldoutBlocks;

/// About how many cells are evaluated.
const EVALUATED_CELLS: f32 = 150_000.0;
/// The side of the squares that are shuffled. Whole squares keep a windowed model's inputs lifelike.
const SQUARE: usize = 8;
/// Points on the response curve of a quantity.
const POINTS: usize = 10;
/// The most categories on a response curve; the commonest are kept.
const CATEGORIES: usize = 20;

/// One driver's influence on a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Influence {
    /// The driver's name.
    pub driver: String,
    /// Whether the values of `response` are codes with no order.
    pub is_category: bool,
    /// How far the AUC falls when the driver is shuffled. Near or below 0, the model gains nothing from it.
    /// `None` if the evaluated cells all changed, or none did.
    pub importance: Option<f64>,
    /// The model's mean score if the driver had each value, all else being as it is. Values rise.
    pub response: Vec<ResponsePoint>,
}

/// A point on a response curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResponsePoint {
    /// The driver's value, in its own units: the median of a tenth of the cells, or a category's code.
    pub value: f32,
    /// The mean suitability for change.
    pub suitability: f32,
}

/// The permutation importance and response curve of each driver of `start`, for any model.
///
/// They are evaluated on the change from `start` to the map `end`, in some of the blocks that a
/// [`Design::Focused`](crate::Design::Focused) sample with this `seed` holds out. A period that the model has not
/// seen is better still. Drivers that mirror each other share their importance, or hide it.
///
/// # Errors
/// If `end` does not fit the grid, or the model fails.
///
/// ```
/// use ca_core::{Progress, Scope};
/// use ca_features::{Null, influences};
///
/// let city = ca_core::synthetic_city(128, 1)?;
/// let model = Null::Share(Scope::Urban);
/// let found = influences(&model, &city.landscape(2010)?, city.map(2020)?, Scope::Urban, 1, Progress::NONE)?;
/// assert!(found.iter().all(|driver| driver.importance == Some(0.0)), "a null model reads no driver");
/// # Ok::<(), ca_core::Error>(())
/// ```
pub fn influences(
    model: &dyn SuitabilityModel,
    start: &Landscape,
    end: ArrayView2<'_, u8>,
    scope: Scope,
    seed: u64,
    progress: Progress<'_>,
) -> Result<Vec<Influence>> {
    start.grid().check("the later map", end.dim())?;
    let drivers = start.past().drivers();
    if drivers.is_empty() {
        return Ok(Vec::new());
    }
    let (before, after) = (row_major(start.map()), row_major(end));
    let transitions = Transitions::new(scope, start.legend())?;
    let outcome = |cell: usize| transitions.outcome(before[cell], after[cell]);
    let open = || (0..before.len()).filter(|&cell| outcome(cell).is_some());
    let count = open().count();
    let blocks = HoldoutBlocks::new(start.grid().shape(), seed);
    let share = (EVALUATED_CELLS / count as f32).min(0.15);
    let cells: Vec<Cell> =
        open().map(|cell| cell as Cell).filter(|&cell| blocks.order(cell) <= share).collect();
    let changed: Vec<bool> = cells.iter().map(|&cell| outcome(cell as usize) == Some(true)).collect();
    let scores = |landscape: &Landscape| -> Result<Vec<f32>> {
        let scores = model.predict(landscape, &cells, progress)?;
        let staying = |cell: Cell, scores: ndarray::ArrayView1<'_, f32>| {
            scores.get(transitions.target_of(before[cell as usize])?).copied()
        };
        Ok(scores
            .outer_iter()
            .zip(&cells)
            .map(|(scores, &cell)| scores.sum() - staying(cell, scores).unwrap_or(0.0))
            .collect())
    };
    let usual = scores(start)?;
    let influence = |(number, driver): (usize, &Driver)| {
        progress.report(Stage::Influence, number, drivers.len())?;
        let layer = shuffle(
            start.driver(driver.name())?,
            &cells,
            Stream::new(seed, "shuffling").split(number as u64),
        );
        let values: Vec<f32> = cells
            .iter()
            .map(|&cell| layer[(cell as usize / layer.ncols(), cell as usize % layer.ncols())])
            .collect();
        let shuffled = scores(
            &start
                .clone()
                .with_drivers_of(&[Driver::timeless(driver.name(), driver.kind(), layer)], Year::MAX)?,
        )?;
        let is_category = driver.kind() == DriverKind::Category;
        Ok(Influence {
            driver: driver.name().to_owned(),
            is_category,
            importance: ca_metrics::auc(&usual, &changed)
                .zip(ca_metrics::auc(&shuffled, &changed))
                .map(|(usual, shuffled)| usual - shuffled),
            response: response(&values, &usual, &shuffled, is_category),
        })
    };
    drivers.iter().enumerate().map(influence).collect()
}

/// A copy in which each square that holds one of `cells` is replaced by the square around another, at random.
fn shuffle(layer: ArrayView2<'_, f32>, cells: &[Cell], stream: Stream) -> Array2<f32> {
    let (rows, cols) = layer.dim();
    let mut shuffled = layer.to_owned();
    let mut squares: Vec<_> =
        cells.iter().map(|&cell| (cell as usize / cols / SQUARE, cell as usize % cols / SQUARE)).collect();
    squares.sort_unstable();
    squares.dedup();
    for (number, (down, across)) in squares.into_iter().enumerate() {
        let source = cells[stream.bits(number as u64) as usize % cells.len()] as usize;
        let near = |centre: usize, within: usize, size: usize| {
            (centre + within).saturating_sub(SQUARE / 2).min(size - 1)
        };
        for (row, col) in ndarray::indices((SQUARE, SQUARE)) {
            if let Some(value) = shuffled.get_mut((down * SQUARE + row, across * SQUARE + col)) {
                *value = layer[(near(source / cols, row, rows), near(source % cols, col, cols))];
            }
        }
    }
    shuffled
}

/// Shuffled values are independent of all else, so the mean score at each is a partial dependence. Taking it
/// relative to the same cells' usual scores removes the luck of which cells got which value.
fn response(values: &[f32], usual: &[f32], shuffled: &[f32], is_category: bool) -> Vec<ResponsePoint> {
    let mut order: Vec<usize> = (0..values.len()).filter(|&i| values[i].is_finite()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut groups: Vec<&[usize]> = order.chunk_by(|&a, &b| values[a] == values[b]).collect();
    if is_category {
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        groups.truncate(CATEGORIES);
    } else if groups.len() > POINTS {
        groups = order.chunks(order.len().div_ceil(POINTS)).collect();
    }
    let mean = |scores: &[f32], group: &[usize]| {
        group.iter().map(|&i| f64::from(scores[i])).sum::<f64>() / group.len() as f64
    };
    let overall = mean(usual, &order);
    let point = |group: &[usize]| ResponsePoint {
        value: values[group[group.len() / 2]],
        suitability: (overall * (mean(shuffled, group) / mean(usual, group).max(1e-12))) as f32,
    };
    let mut points: Vec<_> = groups.into_iter().map(point).collect();
    points.sort_by(|a, b| a.value.total_cmp(&b.value));
    points.dedup_by_key(|point| point.value);
    points
}
