//! The default model: boosted trees and a small network on multi-scale features, blended with the 7x7 null.

mod blend;
mod features;
mod fitted;
mod network;
mod one_vs_rest;
mod periods;
mod pooled;
mod rate_offset;

use ca_core::FitNote;
use ca_features::{Cover, Orientation};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::check::within;
use crate::fitting::Fitting;
use crate::method::Method;
use crate::net::{Native, Readout, Stack, sigmoid};
use crate::trees::boosted::{Boosted, Boosting, MAX_DEPTH};
use crate::{Preset, Result, Sampling};
use blend::{Blend, Shrinkage};
use features::FeatureSet;
use fitted::{Fitted, TargetModel};
use network::{TrainingJob, WINDOW};
use one_vs_rest::OneVsRest;
use pooled::{Period, Pooled};

#[derive(Serialize, Deserialize)]
pub(super) struct Auto {
    /// Over all periods together.
    samples: usize,
    changed_share: f64,
    /// The most trees for a target.
    trees: usize,
    depth: usize,
    tree_rate: f64,
    ridge: f64,
    /// How many tiles the network trains on. With 0 there is no network.
    tiles: usize,
    /// The share, 0 to 1, of a district's unusual pace in a past period that the trees take as given.
    bursts: f64,
    /// The weight of a district's recent pace in the trees' log odds, beyond what they learn of it.
    momentum: f64,
    /// Extra weight for the null when the record is too short to try the model on a later period.
    caution: f64,
}

pub(super) fn preset(_: Preset) -> Auto {
    Auto {
        samples: 300_000,
        changed_share: 0.25,
        trees: 300,
        depth: 6,
        tree_rate: 0.08,
        ridge: 50.0,
        tiles: 9000,
        bursts: 0.5,
        momentum: 0.4,
        caution: 0.15,
    }
}

impl Auto {
    fn sampling(&self) -> Sampling {
        Sampling {
            changed_share: self.changed_share,
            validation_share: 0.15,
            ..Sampling::focused(self.samples)
        }
    }

    fn boosting(&self, targets: usize) -> Boosting {
        // With many targets, each gets half the trees at twice the rate.
        let divisor = if targets == 1 { 1 } else { 2 };
        let (rate, ridge) = (self.tree_rate as f32 * divisor as f32, self.ridge as f32);
        Boosting {
            trees: self.trees.div_ceil(divisor),
            depth: self.depth,
            rate,
            ridge,
            rows: 40_000 / divisor,
        }
    }

    /// The network, and the inputs it reads. Its tiles go where the trees expect change.
    fn network(
        &self,
        fitting: &mut Fitting<'_>,
        feature_set: FeatureSet<'_>,
        pooled: &Pooled<'_>,
        last: &Period,
        odds: &[Vec<f32>],
    ) -> Result<(Stack, Vec<usize>)> {
        let (channels, samples) =
            (pooled.inputs_where(|feature| feature_set.is_for_network(feature)), &last.samples);
        let weights = last.rows.clone().enumerate().map(|(i, row)| {
            let expected = if let [odds] = odds { sigmoid(odds[row]) } else { 1.0 };
            f64::from(expected * samples.area_weight(i))
        });
        // A small map is seen often enough long before the full count.
        let tiles = self.tiles.min(samples.cells.len() / 4 + 16);
        let reader = &pooled.reader.only(&channels)?;
        let (network, curve) = TrainingJob {
            reader,
            channels: channels.len(),
            period: last.years,
            samples,
            weights: weights.collect(),
            tiles,
        }
        .train(fitting)?;
        fitting.curves.push(curve);
        Ok((network, channels))
    }
}

impl Method for Auto {
    type Fitted = Fitted;

    fn check(&self) -> Result<()> {
        within("trees", self.trees, 1..=10_000).and(within("depth", self.depth, 1..=MAX_DEPTH))?;
        within("tree_rate", self.tree_rate, 0.001..=0.5).and(within("ridge", self.ridge, 0.01..=1e6))?;
        within("tiles", self.tiles, 0..=10_000_000).and(within("momentum", self.momentum, 0.0..=10.0))?;
        within("bursts", self.bursts, 0.0..=1.0)?;
        within("caution", self.caution, 0.0..=10.0)?;
        Ok(self.sampling().check()?)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Fitted> {
        let transitions = fitting.transitions();
        let periods = pooled::draw(fitting, &self.sampling(), &periods::choose(fitting.task))?;
        let (last, earlier) = (&periods[periods.len() - 1], &periods[..periods.len() - 1]);
        fitting.notes.push(FitNote::Periods(periods.iter().map(|period| period.years).collect()));
        let has_past = periods.iter().any(|period| period.landscape.past().years().len() > 1);
        let feature_set = FeatureSet { transitions, has_past };
        let targets = Cover::targets(transitions);
        let offsets = rate_offset::offsets(fitting, &periods, &targets, self.bursts as f32)?;
        let pooled = Pooled::new(fitting, feature_set.all(), last, earlier)?;
        let problems = OneVsRest::all(&pooled, feature_set, offsets);

        let boosted = problems
            .par_iter()
            .map(|problem| problem.boost(self.boosting(problems.len()), 0..last.rows.end, fitting));
        let (trees, curves): (Vec<Boosted>, Vec<_>) =
            boosted.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let named = |(curve, problem): (ca_core::TrainingCurve, &OneVsRest<'_, '_>)| ca_core::TrainingCurve {
            name: format!("trees for {}, by tens", problem.name()),
            ..curve
        };
        fitting.curves.extend(curves.into_iter().zip(&problems).map(named));
        let odds: Vec<Vec<f32>> = trees.iter().map(|trees| trees.odds(&pooled.table)).collect();
        let network =
            (self.tiles > 0).then(|| self.network(fitting, feature_set, &pooled, last, &odds)).transpose()?;

        let held_out = &last.samples.validation;
        let outputs = network.as_ref().map(|(network, channels)| -> Result<Vec<f32>> {
            let (network, reader) = (network.load(&Native), pooled.reader.only(channels)?);
            let windows = |batch: &[usize]| {
                reader.windows(batch.iter().map(|&i| (last.samples.cells[i], Orientation::default())), WINDOW)
            };
            Ok(held_out
                .par_chunks(256)
                .flat_map_iter(|batch| network.run(&Native, &windows(batch).into()).values)
                .collect())
        });
        let outputs = outputs.transpose()?;

        let trial = earlier.first().filter(|first| first.years.1 <= last.years.0);
        let mut experts = Vec::new();
        for ((problem, trees), odds) in problems.iter().zip(trees).zip(odds) {
            let null = problem.input(&features::null(problem.target));
            let shares = pooled.table.values(null);
            let ratio = problem.input(&features::growth_ratio(problem.target));
            let ratios = pooled.table.values(ratio);
            let null_weight = trial
                .map(|earlier| problem.back_test(self.boosting(1), [earlier, last], &shares, fitting))
                .transpose()?;
            let rows = problem.open(held_out.iter().map(|i| i + last.rows.start));
            let logit = |&row: &usize| {
                let place = held_out.partition_point(|i| i + last.rows.start < row) * fitting.labels();
                let network = outputs.as_ref().map_or(0.0, |outputs| {
                    network::odds(&outputs[place..][..fitting.labels()], problem.label.into())
                });
                [odds[row] + self.momentum as f32 * ratios[row], network, shares[row]]
            };
            let shrinkage = null_weight.map_or(Shrinkage::Fixed(self.caution as f32), Shrinkage::BackTested);
            let blend = Blend::fit(
                &rows.iter().map(logit).collect::<Vec<_>>(),
                &problem.outcomes(&rows, last),
                shrinkage,
                network.is_some(),
            );
            let parts = ["the trees", "the network", "the 7x7 share"]
                .map(String::from)
                .into_iter()
                .zip(blend.weights);
            fitting.notes.push(FitNote::Weights {
                target: problem.name().to_owned(),
                parts: parts.collect(),
                is_back_tested: trial.is_some(),
            });
            experts.push(TargetModel { trees, blend, null, growth_ratio: (ratio, self.momentum as f32) });
        }
        // Odds of change grow about in proportion to time.
        let stay_weight =
            last.samples.stay_weight * (last.years.1 - last.years.0) as f32 / fitting.task.horizon() as f32;
        let readout = Readout { scope: fitting.scope(), softmax: true, stay_weight: Some(stay_weight) };
        Ok(Fitted { inputs: pooled.reader.inputs().clone(), experts, network, readout })
    }
}
