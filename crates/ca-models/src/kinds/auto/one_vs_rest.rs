//! The binary problem of one target against the rest.

use std::ops::Range;

use ca_core::{TrainingCurve, Transitions};
use ca_features::{Cover, Feature};

use super::blend::{Outcomes, null_weight};
use super::features::{self, FeatureSet};
use super::pooled::{Period, Pooled};
use crate::Result;
use crate::fitting::Fitting;
use crate::trees::boosted::{Boosted, Boosting};

/// One target, with the pooled samples labelled by whether they became it.
pub(super) struct OneVsRest<'a, 'p> {
    pooled: &'a Pooled<'p>,
    pub(super) target: Cover,
    pub(super) label: u8,
    truth: Vec<(bool, f32)>,
    offsets: Vec<f32>,
    columns: Vec<usize>,
    transitions: &'a Transitions,
}

impl<'a, 'p> OneVsRest<'a, 'p> {
    /// One for each target, with its local rate `offsets`.
    pub(super) fn all(
        pooled: &'a Pooled<'p>,
        feature_set: FeatureSet<'a>,
        offsets: Vec<Vec<f32>>,
    ) -> Vec<Self> {
        let transitions = feature_set.transitions;
        let rows: Vec<_> = (0..pooled.before.len()).collect();
        let problem = |((target, offsets), label)| {
            let columns = pooled.inputs_where(feature_set.is_for_trees(target));
            Self {
                pooled,
                target,
                label,
                truth: pooled.samples.truth(&rows, label),
                offsets,
                columns,
                transitions,
            }
        };
        Cover::targets(transitions)
            .into_iter()
            .zip(offsets)
            .zip(transitions.target_labels())
            .map(problem)
            .collect()
    }

    pub(super) fn name(&self) -> &str {
        &self.transitions.names()[usize::from(self.label)]
    }

    fn label_before(&self, row: usize) -> u8 {
        self.transitions.label(self.pooled.before[row])
    }

    /// Those of `rows` that were not already the target.
    pub(super) fn open(&self, rows: impl IntoIterator<Item = usize>) -> Vec<usize> {
        rows.into_iter().filter(|&row| self.label_before(row) != self.label).collect()
    }

    /// `rows` must be of `period`.
    pub(super) fn outcomes(&self, rows: &[usize], period: &Period) -> Outcomes {
        Outcomes {
            truth: rows.iter().map(|&row| self.truth[row]).collect(),
            pools: rows.iter().map(|&row| self.label_before(row)).collect(),
            areas: rows.iter().map(|&row| period.samples.area_weight(row - period.rows.start)).collect(),
        }
    }

    pub(super) fn input(&self, feature: &Feature) -> usize {
        let mut features = self.pooled.reader.inputs().features();
        features
            .position(|known| known == feature)
            .expect("the feature set has the null and the growth ratio")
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

    /// The null's best weight beside trees fitted on `earlier`, in predicting `last`.
    pub(super) fn back_test(
        &self,
        boosting: Boosting,
        [earlier, last]: [&Period; 2],
        fitting: &Fitting<'_>,
    ) -> Result<f32> {
        let quick = Boosting { trees: 40, rate: 0.25, rows: 20_000, ..boosting };
        let odds = self.boost(quick, earlier.rows.clone(), fitting)?.0.odds(&self.pooled.table);
        let null = self.pooled.table.values(self.input(&features::null(self.target)));
        let rows = self.open(last.rows.clone());
        let logits: Vec<_> = rows.iter().map(|&row| [odds[row], null[row]]).collect();
        Ok(null_weight(&logits, &self.outcomes(&rows, last)))
    }
}
