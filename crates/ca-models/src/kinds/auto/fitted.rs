//! What `auto` learned, and how it scores a tile.

use ca_core::{FitNote, Landscape, Transitions, row_major};
use ca_features::{Inputs, Tile};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::blend::Blend;
use super::network::{LocalNetwork, odds};
use crate::kernel::sigmoid;
use crate::network::{Readout, Trained, staying_label};
use crate::pretrained::WeightSet;
use crate::scorer::{Request, Scorer};
use crate::trees::Binned;
use crate::trees::boosted::Boosted;
use crate::{Channels, Device, Error, Result};

/// A network that was trained from nothing, and the inputs it reads.
pub(super) type OwnNetwork = (Trained<LocalNetwork>, Vec<usize>);

/// Gives the log odds that a cell becomes one target.
#[derive(Serialize, Deserialize)]
pub(crate) struct TargetModel {
    pub(super) trees: Boosted,
    pub(super) blend: Blend,
    /// The input that holds the target's 7x7 share.
    pub(super) null: usize,
    /// The input that holds the target's growth ratio, and its weight in the trees' log odds.
    #[serde(alias = "momentum")]
    pub(super) growth_ratio: (usize, f32),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    pub(crate) inputs: Inputs,
    /// One for each target.
    pub(crate) targets: Vec<TargetModel>,

    pub(crate) network: Option<OwnNetwork>,
    /// In place of that network.
    pub(crate) pretrained: Option<WeightSet>,
    pub(crate) readout: Readout,
}

impl Scorer for Fitted {
    fn score(&self, device: &Device, request: Request<'_>) -> Result<Array2<f32>> {
        let reader = self.inputs.open(request.landscape)?;
        let map = row_major(request.landscape.map());
        let network = self
            .network
            .as_ref()
            .map(|(network, channels)| -> Result<_> { Ok((network.on(device)?, reader.only(channels)?)) });
        let network = network.transpose()?;
        let known = self.pretrained.as_ref().map(|set| set.at_known_size(request.landscape)).transpose()?;
        let pretrained = self
            .pretrained
            .as_ref()
            .zip(known.as_ref())
            .map(|(set, known)| -> Result<_> { Ok((set.network.on(device)?, set.inputs.open(known)?)) });
        let pretrained = pretrained.transpose()?;
        let transitions = Transitions::new(self.readout.scope, request.landscape.legend())?;
        let labels = transitions.groups().len();
        request.by_tile(self.readout, device.tile_side(), |tile| {
            let outputs = match (&network, &pretrained) {
                (Some((network, reader)), _) => {
                    network.outputs(tile, |tile, window| tile.read(reader, window))?
                }
                (_, Some((network, reader))) => {
                    network.outputs(tile, |tile, window| tile.read(reader, window))?
                }
                _ => vec![0.0; tile.cells().len()],
            };
            let width = outputs.len() / tile.cells().len();
            let mut probabilities = vec![0.0; tile.cells().len() * labels];
            // A device's tile may be far larger than suits the trees.
            for (cells, first) in tile.cells().chunks(Tile::SIDE.pow(2)).zip((0..).step_by(Tile::SIDE.pow(2)))
            {
                let table = reader.table(cells)?;
                let binned = Binned::new(table.view());
                for (target, label) in self.targets.iter().zip(transitions.target_labels().map(usize::from)) {
                    let null = table.column(target.null);
                    let ratio = table.column(target.growth_ratio.0);
                    for (row, trees) in target.trees.odds(&binned).into_iter().enumerate() {
                        let place = (first + row) * labels;
                        let network = odds(&outputs[(first + row) * width..][..width], label);
                        let trees = trees + target.growth_ratio.1 * ratio[row];
                        probabilities[place + label] =
                            sigmoid(target.blend.odds([trees, network, null[row]]));
                    }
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
        self.pretrained.iter().try_for_each(WeightSet::check)?;
        let Some((network, channels)) = &self.network else { return Ok(()) };
        Error::damaged_unless(channels.iter().all(|&input| input < inputs), "its network is impossible")?;
        network.check(Channels { inputs: channels.len(), labels })
    }

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn notes(&self, landscape: &Landscape) -> Vec<FitNote> {
        Vec::from_iter(self.pretrained.as_ref().and_then(|set| set.leak(landscape)))
    }

    fn is_probability(&self) -> bool {
        true
    }
}
