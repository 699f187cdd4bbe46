//! Three maps of one place, and which change between them is scored.

use std::ops::Range;

use ca_core::{Legend, row_major};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::{ChangeCounts, ClassSet, NODATA, Outcome, Reliability, Result, Toc, check_shape};

/// A start map, the map observed later, and a simulation of that later map.
///
/// Only cells valid in all three are scored. Every change of class counts, unless [`Comparison::urban_gain`]
/// narrows it.
///
/// ```
/// use ca_metrics::Comparison;
/// use ndarray::array;
///
/// let start = array![[1, 1, 1, 1, 1, 1, 2, 2, 3, 3]];
/// let observed = array![[1, 1, 2, 2, 3, 2, 2, 1, 3, 3]];
/// let simulated = array![[1, 2, 1, 2, 2, 2, 3, 2, 3, 3]];
/// let maps = Comparison::new(start.view(), observed.view(), simulated.view())?;
/// assert_eq!(maps.figure_of_merit(), Some(2.0 / 7.0));
///
/// let urban = [2].into_iter().collect();
/// assert_eq!(maps.urban_gain(&urban).figure_of_merit(), Some(2.0 / 5.0));
/// # Ok::<(), ca_metrics::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Comparison<'a> {
    /// Start, observed and simulated.
    maps: [ArrayView2<'a, u8>; 3],
    /// The class that each value in the maps is scored as.
    scored_as: [u8; 256],
    pub(crate) urban: Option<ClassSet>,
    pub(crate) gain_only: bool,
    pub(crate) legend: Option<Legend>,
}

impl<'a> Comparison<'a> {
    /// Borrows three maps of classes 0 to 254, with [`NODATA`] where there is none.
    ///
    /// # Errors
    /// If their shapes differ, or are not those of a [`Grid`](crate::Grid).
    pub fn new<'s: 'a, 'o: 'a, 'm: 'a>(
        start: ArrayView2<'s, u8>,
        observed: ArrayView2<'o, u8>,
        simulated: ArrayView2<'m, u8>,
    ) -> Result<Self> {
        crate::Grid::new(start.nrows(), start.ncols(), 1.0, 1.0)?;
        check_shape("the observed map", observed.dim(), start.dim())?;
        check_shape("the simulated map", simulated.dim(), start.dim())?;
        Ok(Self {
            maps: [start.reborrow(), observed.reborrow(), simulated.reborrow()],
            scored_as: std::array::from_fn(|class| class as u8),
            urban: None,
            gain_only: false,
            legend: None,
        })
    }

    /// Names the urban classes, so that [`Comparison::scores`] includes their pattern. Every class is scored.
    #[must_use]
    pub fn with_urban(self, urban: &ClassSet) -> Self {
        let scored_as = std::array::from_fn(|class| class as u8);
        Self { urban: Some(urban.clone()), gain_only: false, scored_as, ..self }
    }

    /// Scores urban growth alone: the maps reduce to other (class 0) and urban (class 1).
    ///
    /// Hits, misses and false alarms then count only cells not urban at the start. Accuracy and Kappa still
    /// cover every valid cell.
    #[must_use]
    pub fn urban_gain(self, urban: &ClassSet) -> Self {
        let mut scored_as = std::array::from_fn(|class| urban.contains(class as u8).into());
        scored_as[usize::from(NODATA)] = NODATA;
        Self { urban: Some(urban.clone()), gain_only: true, scored_as, ..self }
    }

    /// Gives the classes in [`Comparison::scores`] the codes and names of the legend that the maps index.
    #[must_use]
    pub fn with_legend(self, legend: &Legend) -> Self {
        Self { legend: Some(legend.clone()), ..self }
    }

    /// Counts hits, misses and false alarms, in one pass.
    pub fn change(&self) -> ChangeCounts {
        let count_row = |row| {
            let mut change = ChangeCounts::default();
            self.stretches(row, |cols, classes| change.count(self.outcome(classes), cols.len() as u64));
            change
        };
        (0..self.shape().0).into_par_iter().map(count_row).reduce(ChangeCounts::default, ChangeCounts::plus)
    }

    /// The [figure of merit](ChangeCounts::figure_of_merit) alone.
    pub fn figure_of_merit(&self) -> Option<f64> {
        self.change().figure_of_merit()
    }

    /// Each cell's outcome: the map of hits, misses and false alarms.
    pub fn outcomes(&self) -> Array2<Outcome> {
        self.paint(Outcome::CorrectRejection, |classes| self.outcome(classes))
    }

    /// How well `suitability` ranks the cells that could change by whether they were observed to. NaN is nodata.
    ///
    /// # Errors
    /// If its shape is not that of the maps.
    pub fn toc(&self, suitability: ArrayView2<'_, f32>) -> Result<Toc> {
        Ok(Toc::new(self.candidates(suitability)?))
    }

    /// How well `probability` foretold observed change, in the cells that could change. NaN is nodata.
    ///
    /// # Errors
    /// If its shape is not that of the maps, or one of those cells has a value below 0 or above 1.
    pub fn reliability(&self, probability: ArrayView2<'_, f32>) -> Result<Reliability> {
        Reliability::new(self.candidates(probability)?)
    }

    /// The score of each cell that could change, and whether it did.
    fn candidates(&self, scores: ArrayView2<'_, f32>) -> Result<impl Iterator<Item = (f32, bool)>> {
        check_shape("the suitability", scores.dim(), self.shape())?;
        let cells = scores.into_iter().zip(self.outcomes());
        let open = cells.filter(|(_, outcome)| !matches!(outcome, Outcome::NoData | Outcome::AlreadyUrban));
        Ok(open.map(|(&score, outcome)| (score, outcome.observed_change())))
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        self.maps[0].dim()
    }

    /// The classes that a cell is scored as, unless one of its maps has no data.
    #[inline]
    pub(crate) fn scored(&self, classes: [u8; 3]) -> Option<[u8; 3]> {
        let valid = classes.iter().all(|&class| class != NODATA);
        valid.then(|| classes.map(|class| self.scored_as[usize::from(class)]))
    }

    #[inline]
    pub(crate) fn outcome(&self, classes: [u8; 3]) -> Outcome {
        let Some([start, observed, simulated]) = self.scored(classes) else { return Outcome::NoData };
        match (observed != start, simulated != start) {
            _ if self.gain_only && start == 1 => Outcome::AlreadyUrban,
            (false, false) => Outcome::CorrectRejection,
            (true, false) => Outcome::Miss,
            (false, true) => Outcome::FalseAlarm,
            (true, true) if observed == simulated => Outcome::Hit,
            (true, true) => Outcome::WrongHit,
        }
    }

    /// A raster, in standard layout, of a function of each cell's three classes. `usual` is not written twice.
    pub(crate) fn paint<T>(&self, usual: T, value: impl Fn([u8; 3]) -> T + Sync) -> Array2<T>
    where
        T: Copy + PartialEq + Send + Sync,
    {
        let mut raster = Array2::from_elem(self.shape(), usual);
        raster.outer_iter_mut().into_par_iter().enumerate().for_each(|(row, line)| {
            let line = line.into_slice().expect("a new array is in row-major order");
            self.stretches(row, |cols, classes| {
                let value = value(classes);
                if value != usual {
                    line[cols].fill(value);
                }
            });
        });
        raster
    }

    /// Visits the stretches of a row along which none of the maps changes class. Land maps have long ones.
    #[inline]
    pub(crate) fn stretches(&self, row: usize, mut visit: impl FnMut(Range<usize>, [u8; 3])) {
        let lines = self.maps.each_ref().map(|map| row_major(map.slice(ndarray::s![row..=row, ..])));
        let [a, b, c] = lines.each_ref().map(|line| &line[..]);
        let mut first = 0;
        let mut close = |end: usize| {
            visit(first..end, [a[first], b[first], c[first]]);
            first = end;
        };
        // Eight cells at a time, each against its western neighbour.
        let mut col = 1;
        while let (Some(a), Some(b), Some(c)) = (steps(a, col), steps(b, col), steps(c, col)) {
            let mut differing = a | b | c;
            while differing != 0 {
                let byte = differing.trailing_zeros() / 8;
                differing &= !(0xff << (byte * 8));
                close(col + byte as usize);
            }
            col += 8;
        }
        (col..=a.len()).for_each(close);
    }
}

/// A word with a byte for each of eight cells from `col` on, nonzero where the cell differs from the one before.
#[inline]
fn steps(line: &[u8], col: usize) -> Option<u64> {
    let word = |col: usize| line.get(col..)?.first_chunk().copied().map(u64::from_le_bytes);
    Some(word(col)? ^ word(col - 1)?)
}
