//! What `auto` learned, and how it scores a tile.

use ca_core::{Cell, FitNote, Landscape, NODATA, Transitions, row_major};
use ca_features::{InputReader, Inputs, Tile, score_by_tile, update};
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

impl Fitted {
    /// For each target, the probability in the sample that each of `cells` becomes it, given the `network`'s log odds.
    fn probabilities(
        &self,
        reader: &InputReader<'_>,
        cells: &[Cell],
        network: Vec<Vec<f32>>,
    ) -> Result<Vec<Vec<f32>>> {
        let mut table = Binned::empty(cells.len(), self.inputs.len());
        // The blend is linear, so each part is added as it is made.
        let mut blended = network;
        for (target, blended) in self.targets.iter().zip(&mut blended) {
            blended.iter_mut().for_each(|network| *network = target.blend.odds([0.0, *network, 0.0]));
        }
        let add = |sums: &mut [f32], part: &[f32], weight: f32| {
            update(sums, part, move |sum, part| sum + weight * part)
        };
        for (input, values) in reader.columns(cells)?.enumerate() {
            table.push(&values);
            for (target, blended) in self.targets.iter().zip(&mut blended) {
                let [trees, _, null] = target.blend.weights;
                if input == target.null {
                    add(blended, &values, null);
                }
                if input == target.growth_ratio.0 {
                    add(blended, &values, trees * target.growth_ratio.1);
                }
            }
        }
        for (target, blended) in self.targets.iter().zip(&mut blended) {
            let weight = target.blend.weights[0];
            update(blended, &target.trees.odds(&table), move |rest, trees| sigmoid(rest + weight * trees));
        }
        Ok(blended)
    }

    /// Turns each target's `probabilities` into those on the map. A cell's `staying` label gets what the others leave,
    /// with more weight, and then they are scaled to add up to 1.
    fn undo_sampling(&self, probabilities: &mut [Vec<f32>], staying: &[u8], transitions: &Transitions) {
        let weight = self.readout.stay_weight.unwrap_or(1.0);
        let mut totals = vec![0.0; staying.len()];
        for (own, label) in probabilities.iter_mut().zip(transitions.target_labels()) {
            update(own, staying, move |own, staying| if staying == label { 0.0 } else { own });
            update(&mut totals, own, |total, own| total + own);
        }
        let mut stays = totals.clone();
        update(
            &mut stays,
            staying,
            move |change, staying| {
                if staying == NODATA { 0.0 } else { weight * (1.0 - change).max(1e-3) }
            },
        );
        update(&mut totals, &stays, |change, stay| change + stay);
        for (own, label) in probabilities.iter_mut().zip(transitions.target_labels()) {
            let mut own_stays = stays.clone();
            update(&mut own_stays, staying, move |stay, staying| if staying == label { stay } else { 0.0 });
            update(own, &own_stays, |change, stay| change + stay);
            update(own, &totals, |own, total| own / total);
        }
    }
}

impl Scorer for Fitted {
    fn score(&self, device: &Device, request: Request<'_>) -> Result<Array2<f32>> {
        // The trees and the pretrained network read some of the same patches.
        let landscape = &request.landscape.clone().with_cache();
        let reader = self.inputs.open(landscape)?;
        let map = row_major(request.landscape.map());
        let network = self
            .network
            .as_ref()
            .map(|(network, channels)| -> Result<_> { Ok((network.on(device)?, reader.only(channels)?)) });
        let network = network.transpose()?;
        let known = self.pretrained.as_ref().map(|set| set.at_known_size(landscape)).transpose()?;
        let pretrained = self
            .pretrained
            .as_ref()
            .zip(known.as_ref())
            .map(|(set, known)| -> Result<_> { Ok((set.network.on(device)?, set.inputs.open(known)?)) });
        let pretrained = pretrained.transpose()?;
        let transitions = Transitions::new(self.readout.scope, request.landscape.legend())?;
        let targets = self.targets.len();
        let score = |tile: &Tile| {
            let outputs = match (&network, &pretrained) {
                (Some((network, reader)), _) => {
                    network.outputs(tile, |tile, window| tile.read(reader, window))?
                }
                (_, Some((network, reader))) => {
                    network.outputs(tile, |tile, window| tile.read(reader, window))?
                }
                _ => Vec::new(),
            };
            let width = outputs.len() / tile.cells().len();
            let mut scores = vec![0.0; tile.cells().len() * targets];
            // A device's tile may be far larger than suits the trees.
            const PART: usize = Tile::SIDE.pow(2);
            for (part, (cells, scores)) in
                tile.cells().chunks(PART).zip(scores.chunks_mut(PART * targets)).enumerate()
            {
                let network =
                    odds(&outputs[part * PART * width..][..cells.len() * width], cells.len(), &transitions);
                let mut columns = self.probabilities(&reader, cells, network)?;
                let staying = cells.iter().map(|&cell| staying_label(&transitions, map[cell as usize]) as u8);
                self.undo_sampling(&mut columns, &Vec::from_iter(staying), &transitions);
                for (target, column) in columns.into_iter().enumerate() {
                    scores.chunks_exact_mut(targets).zip(column).for_each(|(own, score)| own[target] = score);
                }
            }
            Ok(scores)
        };
        Ok(score_by_tile(
            request.landscape,
            request.cells,
            (device.tile_side(), targets),
            request.progress,
            score,
        )?)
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
