//! Every measure of one simulation in one serialisable value.

use serde::{Deserialize, Serialize};

use crate::cross_tables::CrossTables;
use crate::landscape::{OUTSIDE, mask_of};
use crate::{
    ClassSet, Comparison, Confusion, Connectivity, Decay, Disagreement, FuzzySimilarity, Grid, GrowthPattern,
    LandscapeIndices, NODATA, Result,
};

/// How well a simulated map matches the observed one. Made by [`Comparison::scores`].
///
/// Rates are fractions of 1. An undefined value is `None`, which is `null` in JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// Cells valid in all three maps.
    pub cells: u64,
    /// Changed, and simulated as changing to the right class.
    pub hits: u64,
    /// Changed, but simulated as staying.
    pub misses: u64,
    /// Changed, and simulated as changing to another class.
    pub wrong_hits: u64,
    /// Stayed, but simulated as changing.
    pub false_alarms: u64,
    /// The [figure of merit](crate::ChangeCounts::figure_of_merit).
    pub fom: Option<f64>,
    /// `hits / cells`.
    pub hit_rate: Option<f64>,
    /// `misses / cells`.
    pub miss_rate: Option<f64>,
    /// Hits as a share of observed change.
    pub producers_accuracy: Option<f64>,
    /// Hits as a share of simulated change.
    pub users_accuracy: Option<f64>,
    /// The share of `cells` on which the simulated and observed maps agree.
    pub overall_accuracy: Option<f64>,
    /// [Cohen's Kappa](Confusion::kappa).
    pub kappa: Option<f64>,
    /// [Kappa-simulation](Comparison::kappa_simulation).
    pub kappa_simulation: Option<f64>,
    /// Quantity, exchange and shift.
    pub disagreement: Option<Disagreement>,
    /// [Fuzzy similarity](Comparison::fuzzy_similarity) with constant decay, in windows of 1, 3, ... 11 cells.
    pub fuzzy_similarity: Vec<FuzzySimilarity>,
    /// Each class of the observed or the simulated map.
    pub classes: Vec<ClassScores>,
    /// Cells by simulated class (outer) and observed class (inner), both in the order of `classes`.
    pub confusion: Vec<Vec<u64>>,
    /// The pattern of urban land; `None` if no class was named as urban.
    pub landscape: Option<LandscapeScores>,
    /// The pattern of new urban land; `None` if no class was named as urban.
    pub growth: Option<GrowthScores>,
}

/// The agreement of one class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassScores {
    /// Its code in the [legend](Comparison::with_legend), or without one its value in the maps. `None` for the
    /// two classes of [urban gain](Comparison::urban_gain).
    pub code: Option<i64>,
    /// Its name in the legend, `urban`, `other`, or failing those its code.
    pub name: String,
    /// Its cells in the observed map.
    pub observed: u64,
    /// Its cells in the simulated map.
    pub simulated: u64,
    /// The share of its observed cells that were simulated so.
    pub producers_accuracy: Option<f64>,
    /// The share of its simulated cells that were observed so.
    pub users_accuracy: Option<f64>,
}

/// The pattern of urban land in both later maps, with patches 8-connected.
///
/// The start map plays no part in it, so it covers the cells valid in both of those two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LandscapeScores {
    /// [Deep-CA's similarity](LandscapeIndices::similarity_to).
    pub similarity: Option<f64>,
    /// The indices of the observed map.
    pub observed: LandscapeIndices,
    /// The indices of the simulated map.
    pub simulated: LandscapeIndices,
}

/// The pattern of new urban land in both later maps, with patches 8-connected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GrowthScores {
    /// [The error in the number of patches](GrowthPattern::count_error).
    pub count_error: Option<f64>,
    /// [The error in their sizes](GrowthPattern::size_error).
    pub size_error: Option<f64>,
    /// [The error in their sizes, by cell](GrowthPattern::weighted_size_error).
    pub weighted_size_error: Option<f64>,
    /// The growth in the observed map.
    pub observed: GrowthPattern,
    /// The growth in the simulated map.
    pub simulated: GrowthPattern,
}

impl Comparison<'_> {
    /// Every measure that the three maps give.
    ///
    /// # Errors
    /// If the maps do not fit the grid.
    pub fn scores(&self, grid: &Grid) -> Result<Scores> {
        grid.check("the start map", self.shape())?;
        let tables = CrossTables::new(self);
        let (change, confusion) = (tables.change, tables.confusion());
        let urban = self.urban.as_ref().filter(|urban| !urban.is_empty());
        Ok(Scores {
            cells: change.cells,
            hits: change.hits,
            misses: change.misses,
            wrong_hits: change.wrong_hits,
            false_alarms: change.false_alarms,
            fom: change.figure_of_merit(),
            hit_rate: change.hit_rate(),
            miss_rate: change.miss_rate(),
            producers_accuracy: change.producers_accuracy(),
            users_accuracy: change.users_accuracy(),
            overall_accuracy: confusion.overall_accuracy(),
            kappa: confusion.kappa(),
            kappa_simulation: tables.kappa_simulation(),
            disagreement: confusion.disagreement(),
            fuzzy_similarity: self.fuzzy_similarity(&[1, 3, 5, 7, 9, 11], Decay::Constant)?,
            classes: (0..confusion.classes().len()).map(|at| self.class_scores(&confusion, at)).collect(),
            confusion: confusion.counts().outer_iter().map(|row| row.to_vec()).collect(),
            landscape: urban.map(|urban| self.landscape_scores(grid, urban)).transpose()?,
            growth: urban.map(|urban| self.growth_scores(urban)).transpose()?,
        })
    }

    fn class_scores(&self, confusion: &Confusion, at: usize) -> ClassScores {
        let class = confusion.classes()[at];
        let (code, name) = match self.legend.as_ref().and_then(|l| l.classes().get(usize::from(class))) {
            _ if self.gain_only => (None, ["other", "urban"][usize::from(class)].to_owned()),
            Some(listed) => (Some(listed.code), listed.name.clone()),
            None => (Some(class.into()), class.to_string()),
        };
        ClassScores {
            code,
            name,
            observed: confusion.counts().column(at).sum(),
            simulated: confusion.counts().row(at).sum(),
            producers_accuracy: confusion.producers_accuracy(class),
            users_accuracy: confusion.users_accuracy(class),
        }
    }

    fn landscape_scores(&self, grid: &Grid, urban: &ClassSet) -> Result<LandscapeScores> {
        let urban = Vec::from_iter(urban.iter());
        let indices = |map: usize| {
            let mask = self.paint(OUTSIDE, |row, mask| {
                let lines = self.lines(row);
                for ((value, own), &other) in
                    mask.iter_mut().zip(mask_of(&lines[map], &urban)).zip(&*lines[3 - map])
                {
                    *value = if other == NODATA { NODATA } else { own };
                }
            });
            LandscapeIndices::of_mask(mask.view(), grid, Connectivity::Eight)
        };
        let (observed, simulated) = rayon::join(|| indices(1), || indices(2));
        let observed = observed?;
        let simulated = simulated?;
        Ok(LandscapeScores { similarity: simulated.similarity_to(&observed), observed, simulated })
    }

    /// The pattern of new `urban` land alone, as in [`Scores::growth`].
    ///
    /// # Errors
    /// If the maps are larger than a grid may be.
    pub fn growth_scores(&self, urban: &ClassSet) -> Result<GrowthScores> {
        let growth = |map| GrowthPattern::of_map(self, map, urban, Connectivity::Eight);
        let (observed, simulated) = rayon::join(|| growth(1), || growth(2));
        let observed = observed?;
        let simulated = simulated?;
        Ok(GrowthScores {
            count_error: simulated.count_error(&observed),
            size_error: simulated.size_error(&observed),
            weighted_size_error: simulated.weighted_size_error(&observed),
            observed,
            simulated,
        })
    }
}
