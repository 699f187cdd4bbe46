//! What `auto` learned, and how it scores a tile.

use ca_core::{Transitions, row_major};
use ca_features::Inputs;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::blend::Blend;
use super::network::{WINDOW, odds};
use crate::net::tiles::{Request, WholeRaster};
use crate::net::{Engine, Maps, Readout, Stack, sigmoid, staying_label};
use crate::scorer::Scorer;
use crate::trees::Binned;
use crate::trees::boosted::Boosted;
use crate::{Error, Result};

/// Gives the log odds that a cell becomes one target.
#[derive(Serialize, Deserialize)]
pub(super) struct TargetModel {
    pub(super) trees: Boosted,
    pub(super) blend: Blend,
    /// The input that holds the target's 7x7 share.
    pub(super) null: usize,
    /// The input that holds the target's growth ratio, and its weight in the trees' log odds.
    #[serde(rename = "momentum")]
    pub(super) growth_ratio: (usize, f32),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    pub(super) inputs: Inputs,
    /// One for each target.
    #[serde(rename = "experts")]
    pub(super) targets: Vec<TargetModel>,
    /// The network, and the inputs it reads.
    pub(super) network: Option<(Stack, Vec<usize>)>,
    pub(super) readout: Readout,
}

impl Scorer for Fitted {
    fn score<E: Engine>(&self, engine: &E, request: Request<'_>) -> Result<Array2<f32>> {
        let reader = self.inputs.open(request.landscape)?;
        let map = row_major(request.landscape.map());
        let network = self.network.as_ref().map(|(network, channels)| {
            reader
                .only(channels)
                .map(|reader| (WholeRaster::new(engine, std::slice::from_ref(network)), reader))
        });
        let network = network.transpose()?;
        let transitions = Transitions::new(self.readout.scope, request.landscape.legend())?;
        let labels = transitions.groups().len();
        request.by_tile(self.readout, |tile| {
            let table = reader.table(tile.cells())?;
            let binned = Binned::new(table.view());
            let outputs = network
                .as_ref()
                .map(|(network, reader)| {
                    network.run(Maps::from(tile.read(reader, WINDOW)), tile.places(), |outputs| outputs)
                })
                .transpose()?;
            let mut probabilities = vec![0.0; tile.cells().len() * labels];
            for (target, label) in self.targets.iter().zip(transitions.target_labels().map(usize::from)) {
                let null = table.column(target.null);
                let ratio = table.column(target.growth_ratio.0);
                for (cell, trees) in target.trees.odds(&binned).into_iter().enumerate() {
                    let network = outputs
                        .as_ref()
                        .map_or(0.0, |outputs| odds(&outputs[cell * labels..][..labels], label));
                    let trees = trees + target.growth_ratio.1 * ratio[cell];
                    probabilities[cell * labels + label] =
                        sigmoid(target.blend.odds([trees, network, null[cell]]));
                }
            }
            for (probabilities, &cell) in probabilities.chunks_mut(labels).zip(tile.cells()) {
                let own = staying_label(&transitions, map[cell as usize]);
                if own < labels {
                    probabilities[own] = 0.0;
                    probabilities[own] = (1.0 - probabilities.iter().sum::<f32>()).max(1e-3);
                }
            }
            Ok(probabilities.into_iter().map(f32::ln).collect())
        })
    }

    fn check(&self, transitions: &ca_core::Transitions) -> Result<()> {
        let labels = transitions.groups().len();
        let inputs = self.inputs.len();
        let sound = |target: &TargetModel| {
            target.trees.is_sound(inputs) && target.null.max(target.growth_ratio.0) < inputs
        };
        let complete =
            self.targets.len() == transitions.targets().len() && self.readout.is_sound(transitions.scope());
        Error::damaged_unless(complete && self.targets.iter().all(sound), "its trees are impossible")?;
        let Some((network, channels)) = &self.network else { return Ok(()) };
        Error::damaged_unless(
            !network.is_padded() && channels.iter().all(|&input| input < inputs),
            "its network is impossible",
        )?;
        network.check(WINDOW, channels.len(), labels)
    }

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn is_probability(&self) -> bool {
        true
    }
}
