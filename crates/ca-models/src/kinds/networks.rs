//! A fitted model that is one or more lists of layers over a window.

use ca_core::Reach;
use ca_features::Inputs;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::net::tiles::{Request, WholeRaster};
use crate::net::{Engine, Maps, Readout, Stack};
use crate::scorer::Scorer;
use crate::svm::Svm;
use crate::{Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Networks {
    pub(super) inputs: Inputs,
    pub(super) window: usize,
    /// Their outputs are joined.
    pub(super) networks: Vec<Stack>,
    /// Turns the joined outputs into the model's, if they are not that already.
    pub(super) svm: Option<Svm>,
    pub(super) readout: Readout,
    /// Whether cells are scored again as the map changes.
    pub(super) follows_map: bool,
}

impl Networks {
    pub(super) fn single(inputs: Inputs, window: usize, network: Stack, readout: Readout) -> Self {
        Self { inputs, window, networks: vec![network], svm: None, readout, follows_map: false }
    }
}

impl Scorer for Networks {
    fn score<E: Engine>(&self, engine: &E, request: Request<'_>) -> Result<Array2<f32>> {
        let reader = self.inputs.open(request.landscape)?;
        if let [network] = &self.networks[..]
            && network.is_padded()
        {
            // Each window is padded for itself, so overlapping windows share no work.
            let network = network.load(engine);
            return request.by_tile(self.readout, |tile| {
                let inputs = engine.upload(Maps::from(tile.read(&reader, self.window)));
                let batches = tile.places().chunks(96).map(|places| {
                    engine.download(network.run(engine, &engine.cut(&inputs, self.window, places)))
                });
                Ok(batches.collect::<Result<Vec<_>>>()?.concat())
            });
        }
        let networks = WholeRaster::new(engine, &self.networks);
        let svm = self.svm.as_ref().map(|svm| svm.load(engine));
        request.by_tile(self.readout, |tile| {
            networks.run(Maps::from(tile.read(&reader, self.window)), tile.places(), |joined| match &svm {
                Some(svm) => svm(&joined),
                None => joined,
            })
        })
    }

    fn check(&self, transitions: &ca_core::Transitions) -> Result<()> {
        let labels = transitions.groups().len();
        let mut joined = 0;
        for network in &self.networks {
            let outputs = network.weights().last().map_or(0, |layer| layer.outputs());
            network.check(self.window, self.inputs.len(), outputs)?;
            joined += outputs;
        }
        let is_single = self.networks.len() == 1 && self.svm.is_none();
        let sound = self.readout.is_sound(transitions.scope())
            && (is_single || !self.networks.iter().any(Stack::is_padded));
        Error::damaged_unless(
            sound && joined > 0 && (self.svm.is_some() || joined == labels),
            "its networks have the wrong outputs",
        )?;
        self.svm.as_ref().map_or(Ok(()), |svm| svm.check(joined, labels))
    }

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn reach(&self) -> Reach {
        if self.follows_map { self.inputs.reach() } else { Reach::Nowhere }
    }

    fn is_probability(&self) -> bool {
        self.readout.stay_weight.is_some()
    }
}

#[cfg(test)]
impl Networks {
    /// Asserts that both engines give what the slow twin gives, window by window, at every cell of a
    /// landscape.
    pub(super) fn assert_equals_window_by_window(&self, landscape: &ca_core::Landscape) {
        use crate::net::{Native, twin};

        let reader = self.inputs.open(landscape).unwrap();
        crate::testing::assert_engines_agree(self, self.readout, landscape, |cells| {
            let windows =
                reader.windows(cells.iter().map(|&cell| (cell, Default::default())), self.window).into();
            let joined = Native
                .join(&self.networks.iter().map(|network| twin::run(network, &windows)).collect::<Vec<_>>());
            match &self.svm {
                Some(svm) => svm.load(&Native)(&joined).values,
                None => joined.values,
            }
        });
    }
}
