//! The form of new urban land: its patches, their sizes, and how they meet the old.

use ca_core::Patches;
use ndarray::{Array2, ArrayView2, Zip, s};
use serde::{Deserialize, Serialize};

use crate::landscape::{INSIDE, OUTSIDE, mask_of};
use crate::{ClassSet, Comparison, Connectivity, NODATA, Result, ratio, share};

/// A further value of a mask, in which `INSIDE` is new urban land.
const OLD_URBAN: u8 = 2;

/// The patches of cells that became urban between two dates.
///
/// Each has a landscape expansion index (Liu et al. 2010): here, the percentage of its cells' outer sides that lie
/// on land urban at the start. Sides on nodata or the border are left out, and a patch with no others has no kind.
///
/// ```
/// use ca_metrics::{Connectivity, GrowthPattern};
/// use ndarray::array;
///
/// let start = array![[1, 0, 1, 0, 0, 0, 0, 0]];
/// let later = array![[1, 1, 1, 1, 0, 1, 1, 0]];
/// let urban = [1].into_iter().collect();
/// let growth = GrowthPattern::new(start.view(), later.view(), &urban, Connectivity::Eight)?;
/// assert_eq!((growth.infill.cells, growth.edge.cells, growth.outlying.cells), (1, 1, 2));
/// assert_eq!(growth.mean_expansion_index, Some(50.0));
/// # Ok::<(), ca_metrics::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GrowthPattern {
    /// The patches of new urban cells.
    pub patches: u64,
    /// The new urban cells.
    pub cells: u64,
    /// Patches of 1 cell, of 2 to 3, of 4 to 7, and so on, up to the class of the largest.
    pub by_size: Vec<PatchCount>,
    /// Patches with an expansion index above 50.
    pub infill: PatchCount,
    /// Patches with an expansion index above 0 and at most 50.
    pub edge: PatchCount,
    /// Patches that share no side with old urban land.
    pub outlying: PatchCount,
    /// MEI: the mean expansion index, from 0 to 100; `None` if no patch has one.
    pub mean_expansion_index: Option<f64>,
    /// AWMEI: the same mean, weighted by each patch's cells.
    pub weighted_expansion_index: Option<f64>,
}

/// What a cell is, in a map of urban growth. The last three are the kinds of patch of a [`GrowthPattern`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrowthKind {
    /// One of the maps has no data, or the cell is in a new patch with nothing but nodata around it.
    NoData,
    /// Urban at neither date.
    NotUrban,
    /// Urban at the start.
    AlreadyUrban,
    /// In a new patch with an expansion index above 50.
    Infill,
    /// In a new patch with an expansion index above 0 and at most 50.
    Edge,
    /// In a new patch that shares no side with old urban land.
    Outlying,
}

impl GrowthKind {
    fn of_patch([old, open]: [u64; 2]) -> Self {
        match old {
            0 if open == 0 => Self::NoData,
            0 => Self::Outlying,
            _ if old > open => Self::Infill,
            _ => Self::Edge,
        }
    }

    /// The kind of each cell, for the growth from `start` to `later`.
    ///
    /// ```
    /// use ca_metrics::{Connectivity, GrowthKind::{self, *}};
    /// use ndarray::array;
    ///
    /// let (start, later) = (array![[1, 0, 1, 0, 0, 0]], array![[1, 1, 1, 1, 0, 1]]);
    /// let kinds = GrowthKind::map(start.view(), later.view(), &[1].into_iter().collect(), Connectivity::Eight)?;
    /// assert_eq!(kinds, array![[AlreadyUrban, Infill, AlreadyUrban, Edge, NotUrban, Outlying]]);
    /// # Ok::<(), ca_metrics::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`GrowthPattern::new`].
    pub fn map(
        start: ArrayView2<'_, u8>,
        later: ArrayView2<'_, u8>,
        urban: &ClassSet,
        connectivity: Connectivity,
    ) -> Result<Array2<Self>> {
        let (mask, patches) = new_patches(&Comparison::new(start, later, later)?, 1, urban, connectivity)?;
        let sides = outer_sides(&patches, mask.view());
        let mut kinds = patches.paint(Self::NotUrban, |patch| Self::of_patch(sides[patch]));
        Zip::from(&mut kinds).and(&mask).par_for_each(|kind, &value| match value {
            NODATA => *kind = Self::NoData,
            OLD_URBAN => *kind = Self::AlreadyUrban,
            _ => {}
        });
        Ok(kinds)
    }
}

/// Some patches, and the cells in them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PatchCount {
    /// How many patches.
    pub patches: u64,
    /// Their cells in all.
    pub cells: u64,
}

impl PatchCount {
    fn add(&mut self, size: u32) {
        self.patches += 1;
        self.cells += u64::from(size);
    }
}

impl GrowthPattern {
    /// Measures the growth from `start` to `later`, over the cells valid in both.
    ///
    /// # Errors
    /// If the maps' shapes differ, or are not those of a [`Grid`](crate::Grid).
    pub fn new(
        start: ArrayView2<'_, u8>,
        later: ArrayView2<'_, u8>,
        urban: &ClassSet,
        connectivity: Connectivity,
    ) -> Result<Self> {
        Self::of_map(&Comparison::new(start, later, later)?, 1, urban, connectivity)
    }

    /// The growth in the observed (1) or simulated (2) map.
    pub(crate) fn of_map(
        maps: &Comparison<'_>,
        map: usize,
        urban: &ClassSet,
        connectivity: Connectivity,
    ) -> Result<Self> {
        let (mask, patches) = new_patches(maps, map, urban, connectivity)?;
        let mut growth = Self { patches: patches.len() as u64, ..Self::default() };
        let mut indexed = PatchCount::default();
        let mut sum = 0.0;
        let mut weighted_sum = 0.0;
        for (&size, [old, open]) in patches.sizes().iter().zip(outer_sides(&patches, mask.view())) {
            growth.cells += u64::from(size);
            let doublings = size.ilog2() as usize;
            growth.by_size.resize(growth.by_size.len().max(doublings + 1), PatchCount::default());
            growth.by_size[doublings].add(size);

            let Some(index) = share(100 * old, old + open) else { continue };
            match GrowthKind::of_patch([old, open]) {
                GrowthKind::Outlying => growth.outlying.add(size),
                GrowthKind::Infill => growth.infill.add(size),
                _ => growth.edge.add(size),
            }
            indexed.add(size);
            sum += index;
            weighted_sum += index * f64::from(size);
        }
        growth.mean_expansion_index = ratio(sum, indexed.patches as f64);
        growth.weighted_expansion_index = ratio(weighted_sum, indexed.cells as f64);
        Ok(growth)
    }

    /// The difference in the number of patches, as a share of the `observed` number; `None` if that is 0.
    pub fn count_error(&self, observed: &Self) -> Option<f64> {
        share(self.patches.abs_diff(observed.patches), observed.patches)
    }

    /// The earth mover's distance between the two distributions of patches over [size classes](Self::by_size).
    ///
    /// It is in doublings: 0 if they are the same, and 1 if every patch is twice, or half, the size it should be.
    /// It is `None` if either has no patch.
    pub fn size_error(&self, observed: &Self) -> Option<f64> {
        self.earth_movers(observed, |class| class.patches)
    }

    /// As [`GrowthPattern::size_error`], but for the distributions of cells, so that large patches count for more.
    pub fn weighted_size_error(&self, observed: &Self) -> Option<f64> {
        self.earth_movers(observed, |class| class.cells)
    }

    /// How like the `observed` growth this is, from 0 to 1; `None` if that has no patch. It is the mean of three terms: the
    /// smaller number of patches over the larger; 2 to the power of minus the
    /// [weighted size error](GrowthPattern::weighted_size_error); and the overlap of the two maps' shares of infill, edge
    /// and outlying cells.
    ///
    /// ```
    /// use ca_metrics::{Connectivity, GrowthPattern};
    /// use ndarray::array;
    ///
    /// let (start, urban) = (array![[1, 0, 0, 0, 0]], [1].into_iter().collect());
    /// let growth = |later: ndarray::Array2<u8>| GrowthPattern::new(start.view(), later.view(), &urban, Connectivity::Eight);
    /// let (observed, simulated) = (growth(array![[1, 1, 0, 1, 0]])?, growth(array![[1, 1, 1, 0, 0]])?);
    /// assert_eq!([&observed, &simulated].map(|own| own.similarity_to(&observed)), [Some(1.0), Some(0.5)]);
    /// # Ok::<(), ca_metrics::Error>(())
    /// ```
    pub fn similarity_to(&self, observed: &Self) -> Option<f64> {
        let Some(size_error) = self.weighted_size_error(observed) else {
            return (observed.patches > 0).then_some(0.0);
        };
        let count = share(self.patches.min(observed.patches), self.patches.max(observed.patches))?;
        let shares = |own: &Self| {
            [own.infill, own.edge, own.outlying].map(|kind| kind.cells as f64 / own.cells as f64)
        };
        let overlap: f64 =
            shares(self).into_iter().zip(shares(observed)).map(|(own, other)| own.min(other)).sum();
        Some((count + (-size_error).exp2() + overlap) / 3.0)
    }

    fn earth_movers(&self, other: &Self, weight: fn(&PatchCount) -> u64) -> Option<f64> {
        let classes = self.by_size.len().max(other.by_size.len()).max(1);
        let up_to =
            |growth: &Self, classes| growth.by_size.iter().take(classes).map(|c| weight(c) as f64).sum();
        let cumulative = |growth, class| ratio(up_to(growth, class), up_to(growth, classes));
        (1..=classes).map(|class| Some((cumulative(self, class)? - cumulative(other, class)?).abs())).sum()
    }
}

/// The mask of growth in the observed (1) or simulated (2) map, and its patches.
fn new_patches(
    maps: &Comparison<'_>,
    map: usize,
    urban: &ClassSet,
    connectivity: Connectivity,
) -> Result<(Array2<u8>, Patches)> {
    let urban = Vec::from_iter(urban.iter());
    let mask = maps.paint(OUTSIDE, |row, mask| {
        let lines = maps.lines(row);
        let [start, later] = [0, map].map(|map| mask_of(&lines[map], &urban));
        for (((value, start), later), &other) in mask.iter_mut().zip(start).zip(later).zip(&*lines[3 - map]) {
            let known = if start == INSIDE { OLD_URBAN } else { later };
            *value = if start.max(later).max(other) == NODATA { NODATA } else { known };
        }
    });
    let patches = Patches::find(mask.view(), connectivity, |&value| value == INSIDE)?;
    Ok((mask, patches))
}

/// Each patch's sides on old urban land, and on open land.
fn outer_sides(patches: &Patches, mask: ArrayView2<'_, u8>) -> Vec<[u64; 2]> {
    let mut sides = vec![[0; 2]; patches.len()];
    let line = |row: usize| (row < mask.nrows()).then(|| mask.slice_move(s![row, ..]).to_slice()).flatten();
    for row in 0..mask.nrows() {
        let [above, here, below] =
            [row.wrapping_sub(1), row, row + 1].map(|row| line(row).unwrap_or_default());
        for run in patches.row(row) {
            let cols = run.cols();
            let [old, open] = &mut sides[run.patch()];
            let ends = [cols.start.wrapping_sub(1), cols.end].into_iter().filter_map(|col| here.get(col));
            let along = [above, below].into_iter().filter_map(|line| line.get(cols.clone())).flatten();
            ends.chain(along).for_each(|&value| {
                *old += u64::from(value == OLD_URBAN);
                *open += u64::from(value == OUTSIDE);
            });
        }
    }
    sides
}
