//! Which cells count as a cell's neighbours, and how much of them a class covers.

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Cell, ClassSet, Error, Result, row_major};

/// The weighted cells around a cell, itself left out.
///
/// It serialises as, in TOML, `{ moore = 3 }`, `{ von-neumann = 2 }` or `{ rings = [3, 2, 1] }`.
///
/// ```
/// use ca_core::Neighbourhood;
/// use ndarray::array;
///
/// let map = array![[1, 1, 0], [0, 0, 0], [0, 0, 0]];
/// let urban = [1].into_iter().collect();
/// assert_eq!(Neighbourhood::moore(1)?.share(map.view(), &urban)[(1, 1)], 2.0 / 8.0);
/// assert_eq!(Neighbourhood::von_neumann(1)?.share(map.view(), &urban)[(1, 1)], 1.0 / 4.0);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Shape", into = "Shape")]
pub struct Neighbourhood(Shape);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Shape {
    Moore(usize),
    VonNeumann(usize),
    Rings(Vec<f64>),
}

impl Neighbourhood {
    /// The largest radius, in cells.
    pub const MAX_RADIUS: usize = 500;

    /// The square of cells at most `radius` rows and columns away: a window of side `2 * radius + 1`.
    ///
    /// # Errors
    /// If `radius` is 0 or past [`Neighbourhood::MAX_RADIUS`].
    pub fn moore(radius: usize) -> Result<Self> {
        Shape::Moore(radius).try_into()
    }

    /// The diamond of cells at most `radius` steps away along rows and columns.
    ///
    /// # Errors
    /// As [`Neighbourhood::moore`].
    pub fn von_neumann(radius: usize) -> Result<Self> {
        Shape::VonNeumann(radius).try_into()
    }

    /// A square in which each cell of the nth ring from the centre has the nth weight.
    ///
    /// # Errors
    /// If a weight is negative or not finite, all are zero, or there are too many rings.
    pub fn rings(weights: impl Into<Vec<f64>>) -> Result<Self> {
        Shape::Rings(weights.into()).try_into()
    }

    /// How many cells it reaches from the centre.
    pub fn radius(&self) -> usize {
        match &self.0 {
            Shape::Moore(radius) | Shape::VonNeumann(radius) => *radius,
            Shape::Rings(weights) => weights.len(),
        }
    }

    /// For each cell, the weighted share, 0 to 1, of its neighbours that are in `classes`.
    ///
    /// Nodata and places beyond the edge count as neighbours of no class.
    pub fn share(&self, map: ArrayView2<'_, u8>, classes: &ClassSet) -> Array2<f32> {
        let counts = Counts::new(self, map, classes.clone());
        Array2::from_shape_fn(map.dim(), |(row, col)| counts.share((row * map.ncols() + col) as Cell))
    }

    /// The kernel as horizontal runs that add up to it. Whole weights keep running counts exact.
    fn runs(&self) -> Vec<Run> {
        let weights: Vec<i32> = match &self.0 {
            Shape::Rings(weights) => {
                let largest = weights.iter().copied().fold(0.0, f64::max);
                let total: f64 =
                    weights.iter().zip(1..).map(|(w, ring)| w / largest * f64::from(8 * ring)).sum();
                weights.iter().map(|w| (w / largest / total * f64::from(1 << 30)).round() as i32).collect()
            }
            _ => vec![1; self.radius()],
        };
        let mut runs = vec![Run { down: 0, half_width: 0, weight: -weights[0] }];
        for (ring, radius) in (0..weights.len()).zip(1isize..) {
            let weight = weights[ring] - weights.get(ring + 1).unwrap_or(&0);
            runs.extend((-radius..=radius).filter(|_| weight != 0).map(|down| {
                let narrowing = if matches!(self.0, Shape::VonNeumann(_)) { down.abs() } else { 0 };
                Run { down, half_width: (radius - narrowing) as usize, weight }
            }));
        }
        runs
    }
}

impl TryFrom<Shape> for Neighbourhood {
    type Error = Error;

    fn try_from(shape: Shape) -> Result<Self> {
        let checked = Self(shape);
        if !(1..=Self::MAX_RADIUS).contains(&checked.radius()) {
            let expected = format!("1 to {} cells", Self::MAX_RADIUS);
            return Err(Error::setting("neighbourhood radius", checked.radius(), expected));
        }
        if let Shape::Rings(weights) = &checked.0
            && !(weights.iter().all(|w| w.is_finite() && *w >= 0.0) && weights.iter().any(|w| *w > 0.0))
        {
            return Err(Error::setting(
                "rings",
                format!("{weights:?}"),
                "finite weights from 0 up, not all 0",
            ));
        }
        Ok(checked)
    }
}

impl From<Neighbourhood> for Shape {
    fn from(neighbourhood: Neighbourhood) -> Self {
        neighbourhood.0
    }
}

struct Run {
    down: isize,
    half_width: usize,
    weight: i32,
}

/// Each cell's weighted count of neighbours in some classes, kept current as cells change.
pub(crate) struct Counts {
    runs: Vec<Run>,
    classes: ClassSet,
    shape: (usize, usize),
    counts: Vec<i32>,
    full: f32,
}

impl Counts {
    pub(crate) fn new(neighbourhood: &Neighbourhood, map: ArrayView2<'_, u8>, classes: ClassSet) -> Self {
        let runs = neighbourhood.runs();
        let full: i64 = runs.iter().map(|run| i64::from(run.weight) * (2 * run.half_width as i64 + 1)).sum();
        let mut counts =
            Self { runs, classes, shape: map.dim(), counts: vec![0; map.len()], full: full as f32 };
        counts.recount(map);
        counts
    }

    #[inline]
    pub(crate) fn share(&self, cell: Cell) -> f32 {
        self.counts[cell as usize] as f32 / self.full
    }

    /// Follows `changes`, which `map` already shows.
    pub(crate) fn update(&mut self, map: ArrayView2<'_, u8>, changes: &[crate::Change]) {
        let (rows, cols) = self.shape;
        let widest = self.runs.iter().map(|run| 2 * run.half_width + 1).max().unwrap_or(1);
        if changes.len() * widest > map.len() {
            return self.recount(map);
        }
        for change in changes {
            let sign =
                i32::from(self.classes.contains(change.to)) - i32::from(self.classes.contains(change.from));
            let (row, col) = (change.cell as usize / cols, change.cell as usize % cols);
            for run in self.runs.iter().filter(|_| sign != 0) {
                let Some(row) = row.checked_add_signed(run.down).filter(|row| *row < rows) else { continue };
                let span = col.saturating_sub(run.half_width)..(col + run.half_width + 1).min(cols);
                for count in &mut self.counts[row * cols..][span] {
                    *count = count.wrapping_add(sign * run.weight);
                }
            }
        }
    }

    fn recount(&mut self, map: ArrayView2<'_, u8>) {
        let (rows, cols) = self.shape;
        let margin = self.runs.iter().map(|run| run.half_width).max().unwrap_or(0);
        let map = row_major(map);
        let width = cols + 2 * margin + 1;
        let band_rows = 32.max(4 * margin);
        self.counts.par_chunks_mut((band_rows * cols).max(1)).enumerate().for_each(|(band, counts)| {
            let top = band * band_rows;
            let source_rows = top.saturating_sub(margin)..(top + band_rows + margin).min(rows);
            let mut sums = Vec::with_capacity(source_rows.len() * width);
            for row in source_rows.clone() {
                let mut sum = 0;
                sums.extend(std::iter::repeat_n(0, margin + 1));
                sums.extend(map[row * cols..][..cols].iter().map(|&class| {
                    sum += i32::from(self.classes.contains(class));
                    sum
                }));
                sums.extend(std::iter::repeat_n(sum, margin));
            }
            for (counts, row) in counts.chunks_mut(cols).zip(top..) {
                counts.fill(0);
                for run in &self.runs {
                    let Some(row) = row.checked_add_signed(run.down).filter(|row| *row < rows) else {
                        continue;
                    };
                    let sums = &sums[(row - source_rows.start) * width..][..width];
                    let ends =
                        sums[margin - run.half_width..].iter().zip(&sums[margin + run.half_width + 1..]);
                    for (count, (left, right)) in counts.iter_mut().zip(ends) {
                        *count = count.wrapping_add((right - left).wrapping_mul(run.weight));
                    }
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Change, NODATA, Stream};

    fn random_map(rows: usize, cols: usize) -> Array2<u8> {
        let draw = Stream::new(1, "map");
        Array2::from_shape_fn((rows, cols), |(r, c)| {
            [0, 1, 2, NODATA][draw.bits((r * cols + c) as u64) as usize % 4]
        })
    }

    #[test]
    fn shares_equal_a_walk_over_the_window() {
        type Weight = fn(usize, usize) -> f64;
        let cases: [(Neighbourhood, Weight); 3] = [
            (Neighbourhood::moore(9).unwrap(), |_, _| 1.0),
            (Neighbourhood::von_neumann(3).unwrap(), |dr, dc| f64::from(dr + dc <= 3)),
            (Neighbourhood::rings([0.5, 0.0, 2.0]).unwrap(), |dr, dc| [0.5, 0.0, 2.0][dr.max(dc) - 1]),
        ];
        let map = random_map(75, 7);
        for (neighbourhood, weight) in cases {
            let radius = neighbourhood.radius() as isize;
            for ((row, col), &fast) in
                neighbourhood.share(map.view(), &[1, 2].into_iter().collect()).indexed_iter()
            {
                let (mut found, mut total) = (0.0, 0.0);
                for dr in -radius..=radius {
                    for dc in (-radius..=radius).filter(|&dc| (dr, dc) != (0, 0)) {
                        let class = map.get((row.wrapping_add_signed(dr), col.wrapping_add_signed(dc)));
                        total += weight(dr.unsigned_abs(), dc.unsigned_abs());
                        found += weight(dr.unsigned_abs(), dc.unsigned_abs())
                            * f64::from(matches!(class, Some(1 | 2)));
                    }
                }
                assert!((f64::from(fast) - found / total).abs() < 1e-6, "{neighbourhood:?} at {row}, {col}");
            }
        }
    }

    #[test]
    fn updated_counts_equal_fresh_ones() {
        let neighbourhood = Neighbourhood::rings([3.0, 1.0]).unwrap();
        let mut map = random_map(20, 20);
        let mut counts = Counts::new(&neighbourhood, map.view(), [1].into_iter().collect());
        let changes = [(0, 1), (19, 0), (210, 1), (211, 2), (399, 1)].map(|(cell, to)| {
            let from = std::mem::replace(&mut map[(cell / 20, cell % 20)], to);
            Change { cell: cell as Cell, from, to }
        });
        counts.update(map.view(), &changes);
        assert_eq!(counts.counts, Counts::new(&neighbourhood, map.view(), [1].into_iter().collect()).counts);
    }

    #[test]
    fn bad_shapes_are_refused() {
        assert!(Neighbourhood::moore(0).is_err());
        assert!(Neighbourhood::von_neumann(501).is_err());
        for weights in [vec![], vec![0.0], vec![1.0, -1.0], vec![f64::NAN]] {
            assert!(Neighbourhood::rings(weights).is_err());
        }
    }
}
