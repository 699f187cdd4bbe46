//! What each driver does to a model, found by shuffling it.

mod estimates;

use ca_core::{
    Cell, Driver, DriverKind, Landscape, Progress, Result, Scope, Stage, Stream, SuitabilityModel,
    Transitions, Year, cross_table, row_major,
};

use estimates::{Blocks, Placements, response, rising};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::HoldoutBlocks;

/// About how many cells are evaluated.
const EVALUATED_CELLS: f32 = 150_000.0;
/// The side of the squares that are shuffled. Whole squares keep a windowed model's inputs lifelike.
const SQUARE: usize = 8;
/// A change that fewer evaluated cells made is not reported by itself.
const FEWEST_CHANGED: usize = 20;

/// One driver's influence on a model: on any change, and on each class and transition.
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
    /// A 95% interval for that. `None` if the change lies in fewer than 8 blocks.
    #[serde(default)]
    pub interval: Option<[f64; 2]>,
    /// The model's mean score if the driver had each value, all else being as it is. Values rise.
    pub response: Vec<ResponsePoint>,
    /// The same for the gain of each target, each followed by the transitions to it if there are several. Those that
    /// fewer than 20 evaluated cells made are left out. Every driver has the same list.
    #[serde(default)]
    pub by_change: Vec<ChangeInfluence>,
}

/// One driver's influence on the gain of one target, or on one transition. See [`Influence`] for the measures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChangeInfluence {
    /// The class at the start. `None` stands for every class that can become the target.
    pub from: Option<String>,
    /// The target's name.
    pub to: String,
    /// How many evaluated cells made this change.
    pub changed: usize,
    /// The AUC of the model's score for the target among the cells that could make this change, before shuffling.
    pub auc: f64,
    /// How far that falls when the driver is shuffled.
    pub importance: f64,
    /// A 95% interval for that.
    pub interval: Option<[f64; 2]>,
    /// The mean score for the target if the driver had each value.
    pub response: Vec<ResponsePoint>,
}

/// A point on a response curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResponsePoint {
    /// The driver's value, in its own units: the median of a tenth of the cells, or a category's code.
    pub value: f32,
    /// The mean suitability for change.
    pub suitability: f32,
    /// A 95% interval for that. `None` if its cells lie in fewer than 8 blocks.
    #[serde(default)]
    pub interval: Option<[f32; 2]>,
}

/// The evaluated cells that could make one kind of change.
struct Subset {
    from: Option<u8>,
    /// `None` for any change.
    target: Option<usize>,
    /// Positions among the evaluated cells.
    members: Vec<usize>,
    changed: Vec<bool>,
    blocks: Blocks,
}

impl Subset {
    /// That of any change, then those of each target and transition. `classes` has each cell's two classes.
    fn all(classes: &[(u8, u8)], blocks: &Blocks, transitions: &Transitions) -> Vec<Self> {
        let subset = |from: Option<u8>, target: Option<usize>| {
            let can_change = |start: u8| {
                let to = target.and_then(|target| transitions.targets()[target].iter().next());
                from.is_none_or(|from| from == start) && to.is_none_or(|to| transitions.allows(start, to))
            };
            let can_change: [bool; 256] = std::array::from_fn(|class| can_change(class as u8));
            let members: Vec<_> =
                (0..classes.len()).filter(|&i| can_change[usize::from(classes[i].0)]).collect();
            let has_changed = |&i: &usize| match (target, classes[i]) {
                (None, (start, end)) => transitions.outcome(start, end) == Some(true),
                (_, (_, end)) => transitions.target_of(end) == target,
            };
            let changed = members.iter().map(has_changed).collect();
            Self { from, target, changed, blocks: blocks.select(&members), members }
        };
        let mut counts = Array2::<usize>::zeros((transitions.targets().len(), 256));
        for &(start, end) in classes {
            transitions.target_of(end).into_iter().for_each(|target| counts[(target, start.into())] += 1);
        }
        for ((target, start), count) in counts.indexed_iter_mut().filter(|(_, count)| **count > 0) {
            let to = transitions.targets()[target].iter().next().expect("a target has a class");
            *count *= usize::from(transitions.allows(start as u8, to));
        }
        let mut subsets = vec![subset(None, None)];
        for (target, counts) in
            counts.outer_iter().enumerate().filter(|(_, counts)| counts.sum() >= FEWEST_CHANGED)
        {
            let to = transitions.targets()[target].iter().next().expect("a target has a class");
            let has_several =
                transitions.sources().iter().filter(|&from| transitions.allows(from, to)).count() > 1;
            let sources =
                (0..=u8::MAX).filter(|&from| has_several && counts[usize::from(from)] >= FEWEST_CHANGED);
            subsets
                .extend([None].into_iter().chain(sources.map(Some)).map(|from| subset(from, Some(target))));
        }
        subsets
    }

    /// The members' entries in a list for all evaluated cells.
    fn select<T: Copy>(&self, all: &[T]) -> Vec<T> {
        self.members.iter().map(|&i| all[i]).collect()
    }

    /// The members, by their numbers in the subset, in the `order` of some of so many evaluated `cells`.
    fn in_order(&self, order: &[u32], cells: usize) -> Vec<u32> {
        let mut numbers = vec![u32::MAX; cells];
        (0..).zip(&self.members).for_each(|(number, &i)| numbers[i] = number);
        order.iter().map(|&i| numbers[i as usize]).filter(|&number| number != u32::MAX).collect()
    }
}

/// The permutation importance and response curve of each driver of `start`, for any model.
///
/// They are evaluated on the change from `start` to the map `end`, in some of the blocks that a
/// [`Design::Focused`](crate::Design::Focused) sample with this `seed` holds out. A period that the model has not
/// seen is better still. Drivers that mirror each other share their importance, or hide it.
///
/// Intervals treat the blocks as independent samples of the map. They do not cover the variation between fits with
/// different seeds.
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
    let cells = evaluated_cells(start, end, &transitions, seed)?;
    let blocks = HoldoutBlocks::new(start.grid().shape(), seed);
    let start = &start.clone().with_cache();
    let classes: Vec<_> = cells.iter().map(|&cell| (before[cell as usize], after[cell as usize])).collect();
    let subsets =
        Subset::all(&classes, &Blocks::new(cells.iter().map(|&cell| blocks.number(cell))), &transitions);
    let predict = |landscape: &Landscape| {
        let scores = model.predict(landscape, &cells, progress)?;
        let expected = (cells.len(), transitions.targets().len());
        if scores.dim() != expected {
            let problem = format!("it gave {:?} scores for {expected:?} cells and targets", scores.dim());
            return Err(ca_core::Error::Contract { part: "model", problem });
        }
        Ok(scores)
    };
    let scores_of = |subset: &Subset, scores: &Array2<f32>| -> Vec<f32> {
        let staying = |i: usize| transitions.target_of(classes[i].0).map_or(0.0, |own| scores[(i, own)]);
        let score = |&i: &usize| {
            subset.target.map_or_else(|| scores.row(i).sum() - staying(i), |target| scores[(i, target)])
        };
        subset.members.iter().map(score).collect()
    };
    let scores = predict(start)?;
    let usual = subsets.par_iter().map(|subset| {
        let scores = scores_of(subset, &scores);
        (Placements::new(&scores, &subset.changed), scores)
    });
    let usual: Vec<_> = usual.collect();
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
        let shuffled = predict(
            &start
                .clone()
                .with_drivers_of(&[Driver::timeless(driver.name(), driver.kind(), layer)], Year::MAX)?,
        )?;
        let is_category = driver.kind() == DriverKind::Category;
        let mut order = rising(&values);
        order.retain(|&i| values[i as usize].is_finite());
        let measure = |(subset, (placements, usual)): (&Subset, &(Option<Placements>, Vec<f32>))| {
            let shuffled = scores_of(subset, &shuffled);
            let blocks = &subset.blocks;
            let both = placements.as_ref().zip(Placements::new(&shuffled, &subset.changed));
            let fall =
                both.map(|(usual, shuffled)| (usual.auc, usual.fall_to(&shuffled, &subset.changed, blocks)));
            let order = subset.in_order(&order, cells.len());
            (fall, response(&subset.select(&values), &order, [usual, &shuffled], blocks, is_category))
        };
        let mut measures: Vec<_> = subsets.par_iter().zip(&usual).map(measure).collect();
        let by_change =
            subsets[1..].iter().zip(measures.drain(1..)).filter_map(|(subset, (fall, response))| {
                let (auc, (importance, interval)) = fall?;
                Some(ChangeInfluence {
                    from: subset.from.map(|from| start.legend().classes()[usize::from(from)].name.clone()),
                    to: transitions.target_names()[subset.target?].clone(),
                    changed: subset.changed.iter().filter(|&&changed| changed).count(),
                    auc,
                    importance,
                    interval,
                    response,
                })
            });
        let by_change = by_change.collect();
        let (fall, response) = measures.swap_remove(0);
        let (importance, interval) = fall.map(|(_, fall)| fall).unzip();
        let driver = driver.name().to_owned();
        Ok(Influence { driver, is_category, importance, interval: interval.flatten(), response, by_change })
    };
    drivers.iter().enumerate().map(influence).collect()
}

/// The cells that could change, in the first of the held-out blocks.
fn evaluated_cells(
    start: &Landscape,
    end: ArrayView2<'_, u8>,
    transitions: &Transitions,
    seed: u64,
) -> Result<Vec<Cell>> {
    let (before, after) = (row_major(start.map()), row_major(end));
    let table = cross_table(start.map(), end, start.legend())?;
    let count: u64 = transitions.sources().iter().map(|class| table.row(class.into()).sum()).sum();
    let share = (EVALUATED_CELLS / count as f32).min(0.15);
    let (rows, cols) = start.grid().shape();
    let blocks = HoldoutBlocks::new((rows, cols), seed);
    let side = blocks.side();
    let mut cells = Vec::new();
    for top in (0..rows).step_by(side) {
        let lefts = (0..cols).step_by(side).filter(|left| blocks.order((top * cols + left) as Cell) <= share);
        let chosen: Vec<_> = lefts.flat_map(|left| left..cols.min(left + side)).collect();
        let all = (top..rows.min(top + side)).flat_map(|row| chosen.iter().map(move |col| row * cols + col));
        let open = all.filter(|&cell| transitions.outcome(before[cell], after[cell]).is_some());
        cells.extend(open.map(|cell| cell as Cell));
    }
    Ok(cells)
}

/// A copy in which each square that holds one of `cells` is replaced by the square around another, at random.
fn shuffle(layer: ArrayView2<'_, f32>, cells: &[Cell], stream: Stream) -> Array2<f32> {
    let (rows, cols) = layer.dim();
    let mut shuffled = layer.to_owned();
    let mut squares: Vec<_> =
        cells.iter().map(|&cell| (cell as usize / cols / SQUARE, cell as usize % cols / SQUARE)).collect();
    squares.dedup();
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

#[cfg(test)]
mod tests {
    use ca_core::{Class, Grid, History, Legend, Role};

    use super::*;

    /// Its score for class 1 is the driver `a`, and for class 2 the driver `b`.
    struct OneDriverEach;

    impl SuitabilityModel for OneDriverEach {
        fn predict(&self, land: &Landscape, cells: &[Cell], _: Progress<'_>) -> Result<Array2<f32>> {
            let layers = [row_major(land.driver("a")?), row_major(land.driver("b")?)];
            Ok(Array2::from_shape_fn((cells.len(), 4), |(i, target)| match target {
                1 | 2 => layers[target - 1][cells[i] as usize],
                _ => 0.5,
            }))
        }
    }

    #[test]
    fn each_class_and_transition_has_its_own_driver() -> Result<()> {
        let noise = |name| {
            Array2::from_shape_fn((200, 200), |(row, col)| {
                Stream::new(1, name).uniform((200 * row + col) as u64)
            })
        };
        let (a, b) = (noise("a"), noise("b"));
        let start = noise("start").mapv(|draw| if draw < 0.5 { 0 } else { 3 });
        let end = Array2::from_shape_fn(start.dim(), |place| match start[place] {
            _ if a[place] > 0.9 => 1,
            0 if b[place] > 0.9 => 2,
            class => class,
        });
        let legend = Legend::new(
            (0..)
                .zip(["farm", "wood", "scrub", "moor"])
                .map(|(code, name)| Class::new(code, name, Role::Open)),
        )?;
        let history = History::new(Grid::new(200, 200, 30.0, 30.0)?, legend)
            .with_map(2000, start)?
            .with_driver(Driver::timeless("a", DriverKind::Quantity, a))?
            .with_driver(Driver::timeless("b", DriverKind::Quantity, b))?;
        let found =
            influences(&OneDriverEach, &history.landscape(2000)?, end.view(), Scope::All, 1, Progress::NONE)?;

        let changes: Vec<_> =
            found[0].by_change.iter().map(|own| (own.from.as_deref(), own.to.as_str())).collect();
        assert_eq!(
            changes,
            [
                (None, "wood"),
                (Some("farm"), "wood"),
                (Some("moor"), "wood"),
                (None, "scrub"),
                (Some("farm"), "scrub")
            ]
        );
        for (driver, target) in found.iter().zip(["wood", "scrub"]) {
            for own in &driver.by_change {
                let [low, high] = own.interval.unwrap();
                if own.to == target {
                    assert!(low > 0.3 && low < own.importance && own.importance < high, "{own:?}");
                    assert!(
                        own.response.iter().all(|point| (point.suitability - point.value).abs() < 0.1),
                        "{own:?}"
                    );
                } else {
                    assert_eq!([own.importance, low, high], [0.0; 3]);
                }
            }
        }
        Ok(())
    }
}
