//! The default model: boosted trees and a small network on multi-scale features, blended with the 7x7 null.

mod blend;
mod bursts;
mod features;
mod fitted;
mod network;
mod periods;
mod pooled;
mod question;

use ca_core::{Cover, FitNote};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::check::within;
use crate::fitting::Fitting;
use crate::inputs::{Turn, sets};
use crate::method::Method;
use crate::net::{Native, Readout, Stack, sigmoid};
use crate::trees::boosted::{Boosted, Boosting, MAX_DEPTH};
use crate::{Preset, Result, Sampling};
use blend::{Blend, Doubt};
use features::Menu;
use fitted::{Expert, Fitted};
use network::{Lesson, WINDOW};
use pooled::{Period, Pooled};
use question::Question;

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
        // With many targets each gets fewer, bolder trees.
        let haste = if targets == 1 { 1 } else { 2 };
        let (rate, ridge) = (self.tree_rate as f32 * haste as f32, self.ridge as f32);
        Boosting { trees: self.trees.div_ceil(haste), depth: self.depth, rate, ridge, rows: 40_000 / haste }
    }

    /// The network, and the inputs it reads. Its tiles go where the trees expect change.
    fn network(
        &self,
        fitting: &mut Fitting<'_>,
        menu: Menu<'_>,
        pooled: &Pooled<'_>,
        last: &Period,
        odds: &[Vec<f32>],
    ) -> Result<(Stack, Vec<usize>)> {
        let (channels, samples) =
            (pooled.inputs_where(|feature| menu.is_for_network(feature)), &last.samples);
        let interest = last.rows.clone().enumerate().map(|(i, row)| {
            let expected = if let [odds] = odds { sigmoid(odds[row]) } else { 1.0 };
            f64::from(
                expected * samples.weights[i] * if samples.changed[i] { 1.0 } else { samples.stay_weight },
            )
        });
        // A small map is seen often enough long before the full count.
        let tiles = self.tiles.min(samples.cells.len() / 4 + 16);
        let reader = &pooled.reader.only(&channels);
        let (network, curve) = Lesson {
            reader,
            channels: channels.len(),
            period: last.years,
            samples,
            interest: interest.collect(),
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
        within("caution", self.caution, 0.0..=10.0).and(self.sampling().check())
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Fitted> {
        let (legend, scope) = (fitting.legend(), fitting.scope());
        let periods = pooled::draw(fitting, &self.sampling(), &periods::choose(fitting.task))?;
        let (last, earlier) = (&periods[periods.len() - 1], &periods[..periods.len() - 1]);
        fitting.notes.push(FitNote::Periods(periods.iter().map(|period| period.years).collect()));
        let has_past = periods.iter().any(|period| period.landscape.past().years().len() > 1);
        let menu = Menu { legend, scope, has_past };
        let targets = sets::targets(legend, scope);
        let offsets = bursts::offsets(fitting, &periods, &targets, self.bursts as f32)?;
        let pooled = Pooled::new(fitting, menu.all(), last, earlier)?;
        let questions = Question::all(&pooled, menu, offsets);

        let boosted = questions
            .par_iter()
            .map(|question| question.boost(self.boosting(questions.len()), 0..last.rows.end, fitting));
        let (trees, curves): (Vec<Boosted>, Vec<_>) =
            boosted.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let name = |target| {
            if let Cover::Class(class) = target {
                legend.classes()[usize::from(class)].name.as_str()
            } else {
                "urban land"
            }
        };
        let named = |(curve, question): (ca_core::TrainingCurve, &Question<'_, '_>)| ca_core::TrainingCurve {
            name: format!("trees for {}, by tens", name(question.target)),
            ..curve
        };
        fitting.curves.extend(curves.into_iter().zip(&questions).map(named));
        let odds: Vec<Vec<f32>> = trees.iter().map(|trees| trees.odds(&pooled.table)).collect();
        let network =
            (self.tiles > 0).then(|| self.network(fitting, menu, &pooled, last, &odds)).transpose()?;

        let held_out = &last.samples.validation;
        let outputs = network.as_ref().map(|(network, channels)| {
            let (network, reader) = (network.load(&Native), pooled.reader.only(channels));
            let windows = |batch: &[usize]| {
                reader.windows(batch.iter().map(|&i| (last.samples.cells[i], Turn::default())), WINDOW)
            };
            held_out
                .par_chunks(256)
                .flat_map_iter(|batch| network.run(&Native, &windows(batch)).values)
                .collect::<Vec<_>>()
        });

        let trial = earlier.first().filter(|first| first.years.1 <= last.years.0);
        let mut experts = Vec::new();
        for ((question, trees), odds) in questions.iter().zip(trees).zip(odds) {
            let null = question.input(&features::null(question.target));
            let shares = pooled.table.values(null);
            let momentum = question.input(&features::momentum(question.target));
            let paces = pooled.table.values(momentum);
            let null_weight = trial
                .map(|earlier| question.back_test(self.boosting(1), [earlier, last], &shares, fitting))
                .transpose()?;
            let rows = question.open(held_out.iter().map(|i| i + last.rows.start));
            let opinion = |&row: &usize| {
                let place = held_out.partition_point(|i| i + last.rows.start < row) * fitting.labels();
                let network = outputs.as_ref().map_or(0.0, |outputs| {
                    network::odds(&outputs[place..][..fitting.labels()], question.label.into())
                });
                [odds[row] + self.momentum as f32 * paces[row], network, shares[row]]
            };
            let doubt = null_weight.map_or(Doubt::Untried(self.caution as f32), Doubt::Tried);
            let blend = Blend::fit(
                &rows.iter().map(opinion).collect::<Vec<_>>(),
                &question.outcomes(&rows, last),
                doubt,
                network.is_some(),
            );
            let parts = ["the trees", "the network", "the 7x7 share"]
                .map(String::from)
                .into_iter()
                .zip(blend.weights);
            fitting.notes.push(FitNote::Weights {
                target: name(question.target).to_owned(),
                parts: parts.collect(),
                is_back_tested: trial.is_some(),
            });
            experts.push(Expert { trees, blend, null, momentum: (momentum, self.momentum as f32) });
        }
        // Odds of change grow about in proportion to time.
        let stay_weight =
            last.samples.stay_weight * (last.years.1 - last.years.0) as f32 / fitting.task.horizon() as f32;
        let readout = Readout { scope, softmax: true, stay_weight: Some(stay_weight) };
        Ok(Fitted { inputs: pooled.reader.inputs.clone(), experts, network, readout })
    }
}
