//! The default model: boosted trees and a small network on multi-scale features, blended with the 7x7 null.

mod blend;
mod config;
mod features;
mod fitted;
mod network;
mod one_vs_rest;
mod periods;
mod pooled;
mod rate_offset;

use ca_core::{FitNote, Scope};
use ca_features::{Cover, Orientation};
use rayon::prelude::*;

use crate::config::Config;
use crate::fitting::{CONCURRENT_JOBS, Fitting};
use crate::kernel::sigmoid;
use crate::network::{Examples, Readout, Trained};
use crate::nn::Maps;
use crate::pretrained::WeightSet;
use crate::review::Review;
use crate::trees::boosted::{Boosted, Boosting, MAX_DEPTH};
use crate::{Network, Pretrained, Result, Sampling};
use blend::{Blend, NetworkShare, Shrinkage};
pub use config::AutoConfig;
use features::FeatureSet;
use fitted::OwnNetwork;
pub(crate) use fitted::{Fitted, TargetModel};
use network::{LocalNetwork, TILE, WINDOW};
use one_vs_rest::OneVsRest;
use periods::Periods;
use pooled::{Period, Pooled};

impl AutoConfig {
    /// For each of this many periods.
    fn sampling(&self, periods: usize) -> Sampling {
        Sampling {
            changed_share: self.changed_share,
            validation_share: 0.15,
            ..Sampling::focused((self.samples / periods).max(20))
        }
    }

    fn boosting(&self, targets: usize) -> Boosting {
        // With many targets, each gets half the trees at twice the rate.
        let divisor = if targets == 1 { 1 } else { 2 };
        Boosting {
            trees: self.trees.div_ceil(divisor),
            depth: self.depth,
            rate: self.tree_rate as f32 * divisor as f32,
            ridge: self.ridge as f32,
            rows: 20_000,
        }
    }

    /// On a small map, fewer tiles cover every sample many times over.
    fn tiles(&self, last: &Period) -> usize {
        self.tiles.min(last.samples.cells.len() / 4 + 16)
    }

    /// The pretrained weights, if they are wanted and have not seen what is to be simulated, trained further on the `last`
    /// period; and their log odds for its held-out samples.
    fn fine_tuned(&self, fitting: &mut Fitting<'_>, last: &Period) -> Result<Option<(WeightSet, Vec<f32>)>> {
        if !self.pretrained || fitting.scope() != Scope::Urban {
            return Ok(None);
        }
        let weights = fitting.pretrained.clone().unwrap_or_else(Pretrained::shipped);
        let history = fitting.task.history();
        match weights.unseen(history, fitting.task.period().1) {
            Ok((set, note)) => {
                fitting.notes.extend(note.into_iter().chain(set.untrained_size(history)));
                let held_out: Vec<_> =
                    last.samples.validation.iter().map(|&i| last.samples.cells[i]).collect();
                let area = self.tiles(last) * TILE.crop().pow(2) / 8;
                set.fine_tuned((&last.landscape, last.years.1), area, &held_out, fitting).map(Some)
            }
            Err((place, year)) => {
                fitting.notes.push(FitNote::PretrainedLeftOut(place, year));
                Ok(None)
            }
        }
    }

    /// A network trained from nothing with the inputs it reads, and its outputs for the held-out samples of the `last`
    /// period. Its tiles go where the trees expect change.
    fn network(
        &self,
        fitting: &mut Fitting<'_>,
        feature_set: FeatureSet<'_>,
        pooled: &Pooled<'_>,
        last: &Period,
        odds: &[Vec<f32>],
    ) -> Result<(OwnNetwork, Vec<f32>)> {
        let channels = pooled.inputs_where(|feature| feature_set.is_for_network(feature));
        let samples = &last.samples;
        let weights = last.rows.clone().enumerate().map(|(i, row)| {
            let expected = if let [odds] = odds { sigmoid(odds[row]) } else { 1.0 };
            f64::from(expected * samples.area_weight(i))
        });
        let readers = [pooled.reader.only(&channels)?];
        let examples = Examples::new(fitting, &readers, (samples, last.years), TILE, true)?;
        let sizes = fitting.channels(channels.len());
        let network = LocalNetwork::new(&(), sizes, &mut fitting.initialiser(0));
        let (network, curve) = network::train(
            network,
            &examples,
            (samples, &Vec::from_iter(weights)),
            self.tiles(last),
            fitting,
        )?;
        let device = fitting.device;
        let batches = samples.validation.par_chunks(device.batch_of_windows()).map(|batch| {
            let centres = batch.iter().map(|&i| (samples.cells[i], Orientation::default()));
            network.forward(Maps::of(readers[0].windows(centres, WINDOW), device))
        });
        let outputs = Maps::table(batches.collect(), device)?.into_raw_vec_and_offset().0;
        fitting.curves.push(curve);
        Ok(((Trained::new(&(), sizes, &network, device)?, channels), outputs))
    }
}

impl Config for AutoConfig {
    type Fitted = Fitted;

    fn review(&self, review: &mut Review) {
        review.within("trees", self.trees, 1..=10_000);
        review.within("depth", self.depth, 1..=MAX_DEPTH);
        review.within("tree_rate", self.tree_rate, 0.001..=0.5);
        review.within("ridge", self.ridge, 0.01..=1e6);
        review.within("tiles", self.tiles, 0..=10_000_000);
        review.within("bursts", self.bursts, 0.0..=1.0);
        review.within("growth_ratio_weight", self.growth_ratio_weight, 0.0..=10.0);
        review.within("caution", self.caution, 0.0..=10.0);
        review.add(Sampling { samples: self.samples, ..self.sampling(1) }.check());
    }

    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        let chosen = Periods::of(fitting.task)?;
        review.inactive_if(fitting.scope() != Scope::Urban, "pretrained", "outside scope `urban`");
        let features = FeatureSet { transitions: fitting.transitions(), has_past: chosen.has_past }.all();
        let targets = fitting.transitions().targets().len();
        let mut bytes = 0;
        for &period in &chosen.usable {
            let sizes = fitting.sizes(&self.sampling(chosen.considered), period, features.clone())?;
            // Each target has labels and log odds, and while it is boosted, its own copy of the bins.
            bytes += sizes.memory(1)
                + sizes.samples * (20 * targets + sizes.inputs * (1 + targets.min(CONCURRENT_JOBS)));
        }
        Ok(bytes)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Fitted> {
        let transitions = fitting.transitions();
        let chosen = Periods::of(fitting.task)?;
        let periods = pooled::draw(fitting, &self.sampling(chosen.considered), &chosen.usable)?;
        let (last, earlier) = periods.split_last().expect("some period is usable");
        fitting.notes.push(FitNote::Periods(chosen.usable.clone()));
        // This comes first, so that its features are freed before those of the trees are made.
        let (pretrained, pretrained_odds) = self.fine_tuned(fitting, last)?.unzip();
        let feature_set = FeatureSet { transitions, has_past: chosen.has_past };
        let targets = Cover::targets(transitions);
        let offsets = rate_offset::offsets(fitting, &periods, &targets, self.bursts as f32)?;
        let pooled = Pooled::new(fitting, feature_set.all(), last, earlier)?;
        let problems = OneVsRest::all(&pooled, feature_set, offsets);

        let back_test = earlier.first().filter(|_| chosen.has_back_test());
        let boost = |problem: &OneVsRest<'_, '_>| {
            let (trees, null_weight) = rayon::join(
                || problem.boost(self.boosting(problems.len()), 0..last.rows.end, fitting),
                || back_test.map(|earlier| problem.back_test(self.boosting(1), [earlier, last], fitting)),
            );
            let (trees, curve) = trees?;
            Ok(((trees, null_weight.transpose()?), curve))
        };
        let (trees, curves): (Vec<(Boosted, Option<f32>)>, Vec<_>) =
            problems.par_iter().map(boost).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let named = |(curve, problem): (ca_core::TrainingCurve, &OneVsRest<'_, '_>)| ca_core::TrainingCurve {
            name: format!("trees for {}, by tens", problem.name()),
            ..curve
        };
        fitting.curves.extend(curves.into_iter().zip(&problems).map(named));
        let odds: Vec<Vec<f32>> = trees.iter().map(|(trees, _)| trees.odds(&pooled.table)).collect();
        let needs_network = self.tiles > 0 && pretrained.is_none();
        let (network, outputs) = needs_network
            .then(|| self.network(fitting, feature_set, &pooled, last, &odds))
            .transpose()?
            .unzip();
        let held_out = &last.samples.validation;
        let network_odds =
            network::odds(&outputs.or(pretrained_odds).unwrap_or_default(), held_out.len(), transitions);

        let share = match (&pretrained, &network) {
            (Some(_), _) => NetworkShare::Pretrained { has_past: chosen.has_past },
            (_, Some(_)) => NetworkShare::Own,
            _ => NetworkShare::None,
        };
        let mut models = Vec::new();
        for (((problem, (trees, null_weight)), odds), network_odds) in
            problems.iter().zip(trees).zip(odds).zip(network_odds)
        {
            let null = problem.input(&features::null(problem.target));
            let shares = pooled.table.values(null);
            let ratio = problem.input(&features::growth_ratio(problem.target));
            let ratios = pooled.table.values(ratio);
            let rows = problem.open(held_out.iter().map(|i| i + last.rows.start));
            let logit = |&row: &usize| {
                let place = held_out.partition_point(|i| i + last.rows.start < row);
                [odds[row] + self.growth_ratio_weight as f32 * ratios[row], network_odds[place], shares[row]]
            };
            let shrinkage = Shrinkage { back_tested: null_weight.unwrap_or(0.0), added: self.caution as f32 };
            let blend = Blend::fit(
                &rows.iter().map(logit).collect::<Vec<_>>(),
                &problem.outcomes(&rows, last),
                shrinkage,
                share,
            );
            let parts = ["the trees", "the network", "the 7x7 share"]
                .map(String::from)
                .into_iter()
                .zip(blend.weights);
            fitting.notes.push(FitNote::Weights {
                target: problem.name().to_owned(),
                parts: parts.collect(),
                is_back_tested: back_test.is_some(),
            });
            models.push(TargetModel {
                trees,
                blend,
                null,
                growth_ratio: (ratio, self.growth_ratio_weight as f32),
            });
        }
        // Odds of change grow about in proportion to time.
        let stay_weight =
            last.samples.stay_weight * (last.years.1 - last.years.0) as f32 / fitting.task.horizon() as f32;
        let readout = Readout { scope: fitting.scope(), softmax: true, stay_weight: Some(stay_weight) };
        Ok(Fitted { inputs: pooled.reader.inputs().clone(), targets: models, network, pretrained, readout })
    }
}
