//! What `auto` learned, and how it scores a tile.

use ca_core::{Scope, row_major};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::blend::Blend;
use super::network::{WINDOW, odds};
use crate::inputs::Inputs;
use crate::method::Scorer;
use crate::net::tiles::{Request, WholeRaster};
use crate::net::{Engine, Readout, Stack, sigmoid};
use crate::trees::Binned;
use crate::trees::boosted::Boosted;
use crate::{Error, Result};

/// Gives the log odds that a cell becomes one target.
#[derive(Serialize, Deserialize)]
pub(super) struct Expert {
    pub(super) trees: Boosted,
    pub(super) blend: Blend,
    /// The input that holds the target's 7x7 share.
    pub(super) null: usize,
    /// The input that holds the target's momentum, and its weight in the trees' opinion.
    pub(super) momentum: (usize, f32),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    pub(super) inputs: Inputs,
    /// One for each target.
    pub(super) experts: Vec<Expert>,
    /// The network, and the inputs it reads.
    pub(super) network: Option<(Stack, Vec<usize>)>,
    pub(super) readout: Readout,
}

impl Scorer for Fitted {
    fn score<E: Engine>(&self, engine: &E, request: Request<'_>) -> Result<Array2<f32>> {
        let (reader, map) = (self.inputs.open(request.landscape)?, row_major(request.landscape.map()));
        let network = self.network.as_ref().map(|(network, channels)| {
            (WholeRaster::new(engine, std::slice::from_ref(network)), reader.only(channels))
        });
        let first = usize::from(self.readout.scope == Scope::Urban);
        let labels = first + self.experts.len();
        request.by_tile(self.readout, |tile| {
            let table = reader.table(&tile.cells)?;
            let binned = Binned::new(table.view());
            let outputs = network
                .as_ref()
                .map(|(network, reader)| {
                    network.run(tile.read(reader, WINDOW), &tile.places, |outputs| outputs)
                })
                .transpose()?;
            let mut chances = vec![0.0; tile.cells.len() * labels];
            for (expert, label) in self.experts.iter().zip(first..) {
                let (null, momentum) = (table.column(expert.null), table.column(expert.momentum.0));
                for (cell, trees) in expert.trees.odds(&binned).into_iter().enumerate() {
                    let network = outputs
                        .as_ref()
                        .map_or(0.0, |outputs| odds(&outputs[cell * labels..][..labels], label));
                    let trees = trees + expert.momentum.1 * momentum[cell];
                    chances[cell * labels + label] = sigmoid(expert.blend.odds([trees, network, null[cell]]));
                }
            }
            for (chances, &cell) in chances.chunks_mut(labels).zip(&tile.cells) {
                let own = if first == 1 { 0 } else { usize::from(map[cell as usize]) };
                if own < labels {
                    chances[own] = 0.0;
                    chances[own] = (1.0 - chances.iter().sum::<f32>()).max(1e-3);
                }
            }
            Ok(chances.into_iter().map(f32::ln).collect())
        })
    }

    fn check(&self, scope: Scope, labels: usize) -> Result<()> {
        let inputs = self.inputs.len();
        let sound =
            |expert: &Expert| expert.trees.is_sound(inputs) && expert.null.max(expert.momentum.0) < inputs;
        let complete =
            self.experts.len() + usize::from(scope == Scope::Urban) == labels && self.readout.is_sound(scope);
        Error::damaged_unless(complete && self.experts.iter().all(sound), "its trees are impossible")?;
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
