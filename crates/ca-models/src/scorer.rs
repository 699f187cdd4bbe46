//! What a fitted model of any kind must supply.

use std::sync::Arc;

use ca_core::{Cell, FitNote, Landscape, ModelFile, Progress, Reach, Transitions, row_major};
use ca_features::{Inputs, Tile, score_by_tile};
use ndarray::Array2;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::fitted::Header;
use crate::network::Readout;
use crate::{Device, Error, Result};

/// The cells to score, and where to report progress.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) landscape: &'a Landscape,
    pub(crate) cells: &'a [Cell],
    pub(crate) progress: Progress<'a>,
}

impl Request<'_> {
    /// Scores by tiles of this `side`. `outputs` gives the raw outputs of a tile's cells, one after another.
    pub(crate) fn by_tile(
        self,
        readout: Readout,
        side: usize,
        outputs: impl Fn(&Tile) -> Result<Vec<f32>> + Sync,
    ) -> Result<Array2<f32>> {
        let transitions = Transitions::new(readout.scope, self.landscape.legend())?;
        let map = row_major(self.landscape.map());
        Ok(score_by_tile(
            self.landscape,
            self.cells,
            (side, transitions.targets().len()),
            self.progress,
            |tile| {
                let classes = tile.cells().iter().map(|&cell| map[cell as usize]);
                Ok(readout.scores(&transitions, classes, outputs(tile)?))
            },
        )?)
    }
}

/// What a model learned. It is stored as it serialises, and `tests/stored` holds files of each version.
pub(crate) trait Scorer: Serialize + DeserializeOwned + Send + Sync + 'static {
    fn score(&self, device: &Device, request: Request<'_>) -> Result<Array2<f32>>;

    /// Checks what was read from a file, so that scoring cannot panic.
    fn check(&self, transitions: &Transitions) -> Result<()>;

    fn inputs(&self) -> &Inputs;

    fn reach(&self) -> Reach {
        Reach::Nowhere
    }

    fn is_probability(&self) -> bool {
        false
    }

    fn notes(&self, _: &Landscape) -> Vec<FitNote> {
        Vec::new()
    }
}

/// A [`Scorer`] of any type.
pub(crate) trait AnyScorer: Send + Sync {
    fn score_on(&self, device: &Device, request: Request<'_>) -> Result<Array2<f32>>;
    fn to_bytes(&self, header: &Header) -> Vec<u8>;
    fn inputs(&self) -> &Inputs;
    fn reach(&self) -> Reach;
    fn is_probability(&self) -> bool;
    fn notes(&self, landscape: &Landscape) -> Vec<FitNote>;
}

impl<S: Scorer> AnyScorer for S {
    fn score_on(&self, device: &Device, request: Request<'_>) -> Result<Array2<f32>> {
        self.score(device, request)
    }

    fn to_bytes(&self, header: &Header) -> Vec<u8> {
        ModelFile::write(header, self).expect("plain data always serialises")
    }

    fn inputs(&self) -> &Inputs {
        Scorer::inputs(self)
    }

    fn reach(&self) -> Reach {
        Scorer::reach(self)
    }

    fn is_probability(&self) -> bool {
        Scorer::is_probability(self)
    }

    fn notes(&self, landscape: &Landscape) -> Vec<FitNote> {
        Scorer::notes(self, landscape)
    }
}

/// Reads a scorer from the rest of a model file.
pub(crate) fn load<S: Scorer>(
    mut file: ModelFile<'_>,
    transitions: &Transitions,
) -> Result<Arc<dyn AnyScorer>> {
    checked(file.read::<S>()?, transitions)
}

/// A scorer that was read from a file, if it is sound.
pub(crate) fn checked(scorer: impl Scorer, transitions: &Transitions) -> Result<Arc<dyn AnyScorer>> {
    Error::damaged_unless(Scorer::inputs(&scorer).is_sound(), "its scaling is impossible")?;
    scorer.check(transitions)?;
    Ok(Arc::new(scorer))
}
