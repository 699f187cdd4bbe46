//! Three maps of one place, and which change between them is scored.

use std::borrow::Cow;
use std::ops::Range;

use ca_core::{Legend, row_major};
use ndarray::{Array2, ArrayView1, ArrayView2};
use rayon::prelude::*;

use crate::landscape::{INSIDE, mask_of};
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
            urban: None,
            gain_only: false,
            legend: None,
        })
    }

    /// Names the urban classes, so that [`Comparison::scores`] includes their pattern. Every class is scored.
    #[must_use]
    pub fn with_urban(self, urban: &ClassSet) -> Self {
        Self { urban: Some(urban.clone()), gain_only: false, ..self }
    }

    /// Scores urban growth alone: the maps reduce to other (class 0) and urban (class 1).
    ///
    /// Hits, misses and false alarms then count only cells not urban at the start. Accuracy and Kappa still
    /// cover every valid cell.
    #[must_use]
    pub fn urban_gain(self, urban: &ClassSet) -> Self {
        Self { urban: Some(urban.clone()), gain_only: true, ..self }
    }

    /// Gives the classes in [`Comparison::scores`] the codes and names of the legend that the maps index.
    #[must_use]
    pub fn with_legend(self, legend: &Legend) -> Self {
        Self { legend: Some(legend.clone()), ..self }
    }

    /// Counts hits, misses and false alarms, in one pass.
    pub fn change(&self) -> ChangeCounts {
        let count_row = |row| ChangeCounts::of(&self.outcomes_of(&self.scored(row)));
        (0..self.shape().0).into_par_iter().map(count_row).reduce(ChangeCounts::default, ChangeCounts::plus)
    }

    /// The [figure of merit](ChangeCounts::figure_of_merit) alone.
    pub fn figure_of_merit(&self) -> Option<f64> {
        self.change().figure_of_merit()
    }

    /// Each cell's outcome: the map of hits, misses and false alarms.
    pub fn outcomes(&self) -> Array2<Outcome> {
        self.paint(Outcome::NoData, |row, line| line.copy_from_slice(&self.outcomes_of(&self.scored(row))))
    }

    /// How well `suitability` ranks the cells that could change by whether they were observed to. NaN is nodata.
    ///
    /// # Errors
    /// If its shape is not that of the maps.
    pub fn toc(&self, suitability: ArrayView2<'_, f32>) -> Result<Toc> {
        Ok(Toc::new(self.candidates(suitability)?))
    }

    /// How well `probability` predicted observed change, in the cells that could change. NaN is nodata.
    ///
    /// # Errors
    /// If its shape is not that of the maps, or one of those cells has a value below 0 or above 1.
    pub fn reliability(&self, probability: ArrayView2<'_, f32>) -> Result<Reliability> {
        Reliability::new(self.candidates(probability)?)
    }

    /// The score of each cell that could change, and whether it did.
    fn candidates<'s>(&self, scores: ArrayView2<'s, f32>) -> Result<impl Iterator<Item = (f32, bool)>> {
        check_shape("the suitability", scores.dim(), self.shape())?;
        let of_row = |(row, scores): (usize, ArrayView1<'s, f32>)| {
            scores.into_iter().zip(self.outcomes_of(&self.scored(row)))
        };
        let cells = scores.into_outer_iter().enumerate().flat_map(of_row);
        let open = cells.filter(|(_, outcome)| !matches!(outcome, Outcome::NoData | Outcome::AlreadyUrban));
        Ok(open.map(|(&score, outcome)| (score, outcome.observed_change())))
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        self.maps[0].dim()
    }

    /// A row of the start, observed and simulated maps.
    pub(crate) fn lines(&self, row: usize) -> [Cow<'_, [u8]>; 3] {
        self.maps.each_ref().map(|map| row_major(map.slice(ndarray::s![row..=row, ..])))
    }

    /// The classes that those cells are scored as.
    pub(crate) fn scored(&self, row: usize) -> [Cow<'_, [u8]>; 3] {
        match &self.urban {
            Some(urban) if self.gain_only => {
                let urban = Vec::from_iter(urban.iter());
                self.lines(row).map(|line| mask_of(&line, &urban).into())
            }
            _ => self.lines(row),
        }
    }

    /// That of a cell with these scored classes. It has no branch, so that a loop of it vectorises.
    #[inline]
    pub(crate) fn outcome(&self, [start, observed, simulated]: [u8; 3]) -> Outcome {
        let unless = |is_so: bool, then: Outcome, otherwise: Outcome| if is_so { then } else { otherwise };
        let if_changed = unless(observed == simulated, Outcome::Hit, Outcome::WrongHit);
        let if_changed = unless(simulated == start, Outcome::Miss, if_changed);
        let if_stayed = unless(simulated == start, Outcome::CorrectRejection, Outcome::FalseAlarm);
        let outcome = unless(observed == start, if_stayed, if_changed);
        let outcome = unless(self.gain_only & (start == INSIDE), Outcome::AlreadyUrban, outcome);
        unless(start.max(observed).max(simulated) == NODATA, Outcome::NoData, outcome)
    }

    pub(crate) fn outcomes_of(&self, [start, observed, simulated]: &[Cow<'_, [u8]>; 3]) -> Vec<Outcome> {
        let cells = start.iter().zip(&**observed).zip(&**simulated);
        cells.map(|((&start, &observed), &simulated)| self.outcome([start, observed, simulated])).collect()
    }

    /// A raster in standard layout, each row of which `fill` writes over `blank`.
    pub(crate) fn paint<T>(&self, blank: T, fill: impl Fn(usize, &mut [T]) + Sync) -> Array2<T>
    where
        T: Copy + Send + Sync,
    {
        let mut raster = Array2::from_elem(self.shape(), blank);
        raster.outer_iter_mut().into_par_iter().enumerate().for_each(|(row, line)| {
            fill(row, line.into_slice().expect("a new array is in row-major order"));
        });
        raster
    }

    /// Visits the stretches of a row along which none of the scored classes changes, and all have data. Land maps have
    /// long ones.
    #[inline]
    pub(crate) fn stretches(&self, row: usize, mut visit: impl FnMut(Range<usize>, [u8; 3])) {
        let lines = self.scored(row);
        let [a, b, c] = lines.each_ref().map(|line| &line[..]);
        let mut first = 0;
        let mut close = |end: usize| {
            let classes = [a[first], b[first], c[first]];
            if classes.iter().all(|&class| class != NODATA) {
                visit(first..end, classes);
            }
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
