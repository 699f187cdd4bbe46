//! What the pooled samples say about one target.

use std::ops::Range;

use ca_core::{Cover, Feature, Scope, TrainingCurve};

use super::blend::{Outcomes, null_weight};
use super::features::Menu;
use super::pooled::{Period, Pooled};
use crate::Result;
use crate::fitting::Fitting;
use crate::inputs::sets;
use crate::trees::boosted::{Boosted, Boosting};

/// One target, and the pooled samples as they bear on it.
pub(super) struct Question<'a, 'p> {
    pooled: &'a Pooled<'p>,
    pub(super) target: Cover,
    pub(super) label: u8,
    truth: Vec<(bool, f32)>,
    offsets: Vec<f32>,
    columns: Vec<usize>,
    is_urban_scope: bool,
}

impl<'a, 'p> Question<'a, 'p> {
    /// One for each of the menu's targets. `offsets` holds what their bursts account for.
    pub(super) fn all(pooled: &'a Pooled<'p>, menu: Menu<'_>, offsets: Vec<Vec<f32>>) -> Vec<Self> {
        let (rows, is_urban_scope): (Vec<_>, _) =
            ((0..pooled.before.len()).collect(), menu.scope == Scope::Urban);
        let question = |((target, offsets), label)| {
            let columns = pooled.inputs_where(menu.is_for_trees(target));
            Self {
                pooled,
                target,
                label,
                truth: pooled.samples.truth(&rows, label),
                offsets,
                columns,
                is_urban_scope,
            }
        };
        sets::targets(menu.legend, menu.scope)
            .into_iter()
            .zip(offsets)
            .zip(u8::from(is_urban_scope)..)
            .map(question)
            .collect()
    }

    /// Those of `rows` that were not already the target.
    pub(super) fn open(&self, rows: impl IntoIterator<Item = usize>) -> Vec<usize> {
        rows.into_iter().filter(|&row| self.is_urban_scope || self.pooled.before[row] != self.label).collect()
    }

    pub(super) fn outcomes(&self, rows: &[usize], period: &Period) -> Outcomes {
        let pool = |&row: &usize| if self.is_urban_scope { 0 } else { self.pooled.before[row] };
        let area = |&row: &usize| {
            self.truth[row].1
                * if self.pooled.samples.changed[row] { 1.0 } else { period.samples.stay_weight }
        };
        Outcomes {
            truth: rows.iter().map(|&row| self.truth[row]).collect(),
            pools: rows.iter().map(pool).collect(),
            areas: rows.iter().map(area).collect(),
        }
    }

    pub(super) fn input(&self, feature: &Feature) -> usize {
        self.pooled.reader.inputs.features().position(|known| known == feature).unwrap_or(0)
    }

    pub(super) fn boost(
        &self,
        boosting: Boosting,
        within: Range<usize>,
        fitting: &Fitting<'_>,
    ) -> Result<(Boosted, TrainingCurve)> {
        let samples = &self.pooled.samples;
        let [training, validation] = [&samples.training, &samples.validation]
            .map(|part| self.open(part.iter().copied().filter(|row| within.contains(row))));
        let stream = fitting.stream("trees").split(self.label.into());
        Boosted::fit(
            boosting,
            (&self.pooled.table, &self.columns),
            (&self.truth, &self.offsets),
            [&training, &validation],
            stream,
            fitting.progress,
        )
    }

    /// The weight the null earned when trees fitted on `earlier` foretold `last`.
    pub(super) fn back_test(
        &self,
        boosting: Boosting,
        [earlier, last]: [&Period; 2],
        null: &[f32],
        fitting: &Fitting<'_>,
    ) -> Result<f32> {
        let quick = Boosting { trees: 40, rate: 0.25, rows: 20_000, ..boosting };
        let odds = self.boost(quick, earlier.rows.clone(), fitting)?.0.odds(&self.pooled.table);
        let rows = self.open(last.rows.clone());
        let opinions: Vec<_> = rows.iter().map(|&row| [odds[row], null[row]]).collect();
        Ok(null_weight(&opinions, &self.outcomes(&rows, last)))
    }
}
