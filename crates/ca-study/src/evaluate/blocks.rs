//! The spatial-blocks protocol: four fits, each blind to the blocks that it predicts.

use std::sync::Arc;

use ca_core::{
    BlockGrid, Cell, Error, Fit, FitNote, Landscape, Learner, NODATA, Progress, Reach, Result,
    SuitabilityModel, TrainingCurve,
};
use ndarray::{Array2, ArrayView2, Zip};

use super::{Conditions, Trial};
use crate::Note;

const FOLDS: usize = 4;

/// Blocks whose folds repeat in a two-by-two pattern, so that no two of one fold touch.
#[derive(Clone, Copy)]
struct Layout(BlockGrid);

impl Layout {
    fn new((rows, cols): (usize, usize), side: usize) -> Self {
        Self(BlockGrid::new((rows, cols), (side.min(rows.div_ceil(2)), side.min(cols.div_ceil(2)))))
    }

    /// About 64 blocks, or smaller ones if the cells marked 1 are so clustered that a fold would see under a tenth of
    /// them.
    fn choose(marked: ArrayView2<'_, u8>, gap: usize) -> Self {
        let count = |marks: ArrayView2<'_, u8>| marks.iter().filter(|&&mark| mark == 1).count();
        let least_seen =
            |layout: &Self| (0..FOLDS).map(|fold| count(layout.hide(marked, fold, gap).view())).min();
        let largest = (marked.len().isqrt() / 8).max(8 * gap);
        let sides =
            std::iter::successors(Some(largest), |side| Some(side * 3 / 4).filter(|&side| side > 2 * gap));
        let mut layouts = sides.map(|side| Self::new(marked.dim(), side));
        let roomy = layouts.clone().find(|layout| least_seen(layout) >= Some(count(marked).div_ceil(10)));
        roomy.or_else(|| layouts.by_ref().max_by_key(least_seen)).unwrap_or(Self::new(marked.dim(), largest))
    }

    fn fold(self, cell: Cell) -> usize {
        let (row, col) = self.0.block_of(cell);
        row % 2 * 2 + col % 2
    }

    /// The scored map without the blocks of `fold`, or anything within `gap` cells of them.
    fn hide(self, observed: ArrayView2<'_, u8>, fold: usize, gap: usize) -> Array2<u8> {
        let near = |size: usize, side: usize, parity: usize| -> Vec<bool> {
            let reaches = |place: usize| {
                (place.saturating_sub(gap) / side..=(place + gap).min(size - 1) / side)
                    .any(|block| block % 2 == parity)
            };
            (0..size).map(reaches).collect()
        };
        let rows = near(observed.nrows(), self.0.size().0, fold / 2);
        let cols = near(observed.ncols(), self.0.size().1, fold % 2);
        Array2::from_shape_fn(observed.dim(), |(row, col)| {
            if rows[row] && cols[col] { NODATA } else { observed[(row, col)] }
        })
    }
}

/// Scores each cell by the model that never saw its block.
struct Mosaic {
    layout: Layout,
    models: Vec<Arc<dyn SuitabilityModel>>,
}

pub(super) fn fit(
    trial: &Trial,
    learner: &dyn Learner,
    seed: u64,
    conditions: Conditions<'_>,
) -> Result<(Fit, Vec<Note>)> {
    let start = trial.start_map();
    let transitions = trial.transitions();
    let gap = conditions.gap;
    // The scored map has no say in the blocks. The edges on the start map stand in for where change will be.
    let edges = Zip::indexed(start).par_map_collect(|(row, col), &class| {
        let differs = |place| {
            start
                .get(place)
                .is_some_and(|&other| other != NODATA && transitions.label(other) != transitions.label(class))
        };
        u8::from(class != NODATA && (differs((row + 1, col)) || differs((row, col + 1))))
    });
    let layout = Layout::choose(edges.view(), gap);
    let (mut models, mut curves, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    let mut settings = None;
    for fold in 0..FOLDS {
        let history =
            trial.history.clone().with_map(trial.period().1, layout.hide(trial.observed(), fold, gap))?;
        let fit = learner.fit(&trial.task(&history, seed)?, conditions.progress).map_err(|error| {
            let expected = "a year with a map before it, as the change is too little or too clustered to learn from one \
                            part and test on another; add an earlier map, or ask for in-sample";
            if matches!(error, Error::NoChange { .. }) { Error::setting("from", trial.period().0, expected) } else { error }
        })?;
        notes.extend(fit.notes.into_iter().map(|note| FitNote::Fold(fold + 1, note.into())));
        let named = |curve: TrainingCurve| TrainingCurve {
            name: format!("fold {}, {}", fold + 1, curve.name),
            ..curve
        };
        curves.extend(fit.curves.into_iter().map(named));
        models.push(fit.model);
        settings = fit.settings;
    }
    let mut fit = Fit::new(Mosaic { layout, models });
    fit.notes = notes;
    fit.curves = curves;
    fit.settings = settings;
    Ok((fit, vec![Note::SpatialBlocks(layout.0.size(), gap)]))
}

impl SuitabilityModel for Mosaic {
    fn predict(
        &self,
        landscape: &Landscape,
        cells: &[Cell],
        progress: Progress<'_>,
    ) -> ca_core::Result<Array2<f32>> {
        let mut scores = None;
        for (fold, model) in self.models.iter().enumerate() {
            let in_fold = |(_, cell): &(usize, Cell)| self.layout.fold(*cell) == fold;
            let (rows, own): (Vec<usize>, Vec<Cell>) =
                cells.iter().copied().enumerate().filter(in_fold).unzip();
            let part = model.predict(landscape, &own, progress)?;
            let scores =
                scores.get_or_insert_with(|| Array2::from_elem((cells.len(), part.ncols()), f32::NAN));
            for (row, part) in rows.into_iter().zip(part.rows()) {
                scores.row_mut(row).iter_mut().zip(part).for_each(|(score, &value)| *score = value);
            }
        }
        Ok(scores.expect("there are four folds"))
    }

    fn reach(&self) -> Reach {
        self.models[0].reach()
    }

    fn is_probability(&self) -> bool {
        self.models[0].is_probability()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_shrink_until_every_fold_sees_some_of_one_town() {
        let town = Array2::from_shape_fn((200, 200), |(r, c)| {
            u8::from(r.abs_diff(40).pow(2) + c.abs_diff(40).pow(2) < 484)
        });
        let layout = Layout::choose(town.view(), 9);
        assert!(
            (0..FOLDS).all(|fold| layout
                .hide(town.view(), fold, 9)
                .iter()
                .filter(|&&mark| mark == 1)
                .count()
                > 150)
        );
    }

    #[test]
    fn what_a_fold_sees_is_exactly_what_lies_beyond_the_gap() {
        let map = Array2::zeros((50, 41));
        let gap = 2;
        let layout = Layout::new(map.dim(), 16);
        for fold in 0..FOLDS {
            for ((row, col), &class) in layout.hide(map.view(), fold, gap).indexed_iter() {
                let mut block = map
                    .indexed_iter()
                    .map(|(place, _)| place)
                    .filter(|&(r, c)| layout.fold((r * 41 + c) as Cell) == fold);
                assert_eq!(class == NODATA, block.any(|(r, c)| r.abs_diff(row).max(c.abs_diff(col)) <= gap));
            }
        }
    }
}
