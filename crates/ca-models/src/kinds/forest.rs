//! A random forest, whose score is the mean of its leaves' shares.

use ca_core::Stage;
use ca_features::{Inputs, Scaling};
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::logistic::{baseline, baseline_inputs};
use crate::InputSet;
use crate::check::within;
use crate::fitting::Fitting;
use crate::method::{Method, Scorer};
use crate::net::tiles::Request;
use crate::net::{Engine, Readout};
use crate::trees::Binned;
use crate::trees::random::{Growth, RandomTree};
use crate::{Error, Preset, Result, Sampling};

#[derive(Serialize, Deserialize)]
pub(super) struct Forest {
    inputs: InputSet,
    trees: usize,
    depth: usize,
    /// The fewest samples in a leaf.
    leaf: usize,
    /// The share of the inputs that each split may choose from.
    input_share: f64,
    #[serde(flatten)]
    sampling: Sampling,
}

pub(super) fn preset(preset: Preset) -> Forest {
    let (inputs, sampling) = baseline(preset);
    match preset {
        Preset::Paper => Forest { inputs, trees: 50, depth: 40, leaf: 1, input_share: 1.0, sampling },
        Preset::Default => Forest { inputs, trees: 60, depth: 14, leaf: 25, input_share: 0.3, sampling },
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Fitted {
    inputs: Inputs,
    labels: usize,
    trees: Vec<RandomTree>,
    readout: Readout,
}

impl Method for Forest {
    type Fitted = Fitted;

    fn check(&self) -> Result<()> {
        within("trees", self.trees, 1..=5000).and(within("depth", self.depth, 1..=100))?;
        within("leaf", self.leaf, 1..=100_000).and(within("input_share", self.input_share, 0.001..=1.0))?;
        Ok(self.sampling.check()?)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Fitted> {
        let landscape = fitting.landscape()?;
        let (samples, reader) = fitting.prepare(
            &landscape,
            &self.sampling,
            (baseline_inputs(self.inputs, fitting).0, Scaling::Rank),
        )?;
        let table = Binned::new(reader.table(&samples.cells)?.view());
        let tried = (self.input_share * reader.inputs().len() as f64).ceil() as usize;
        let growth = Growth { labels: fitting.labels(), depth: self.depth, leaf: self.leaf, tried };
        let done = AtomicUsize::new(0);
        let trees = (0..self.trees as u64).into_par_iter().map(|tree| {
            fitting.progress.report(
                Stage::Training("the forest"),
                done.fetch_add(1, Ordering::Relaxed),
                self.trees,
            )?;
            Ok(RandomTree::grow(&table, &samples, &growth, fitting.stream("forest").split(tree).rng()))
        });
        let (trees, readout) =
            (trees.collect::<Result<_>>()?, fitting.readout(true, &self.sampling, &samples));
        Ok(Fitted { inputs: reader.inputs().clone(), labels: growth.labels, trees, readout })
    }
}

impl Scorer for Fitted {
    fn score<E: Engine>(&self, _: &E, request: Request<'_>) -> Result<Array2<f32>> {
        let reader = self.inputs.open(request.landscape)?;
        request.by_tile(self.readout, |tile| {
            let table = Binned::new(reader.table(tile.cells())?.view());
            let mut votes = vec![1e-6; table.rows() * self.labels];
            self.trees.iter().for_each(|tree| tree.vote(&table, self.labels, &mut votes));
            Ok(votes.into_iter().map(f32::ln).collect())
        })
    }

    fn check(&self, transitions: &ca_core::Transitions) -> Result<()> {
        let labels = transitions.groups().len();
        let trees = self.trees.iter().all(|tree| tree.is_sound(self.inputs.len(), labels));
        Error::damaged_unless(
            trees && self.labels == labels && self.readout.is_sound(transitions.scope()),
            "a tree is impossible",
        )
    }

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn is_probability(&self) -> bool {
        self.readout.stay_weight.is_some()
    }
}
