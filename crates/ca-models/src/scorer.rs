//! What a fitted model of any kind must supply.

use std::sync::Arc;

use ca_core::{ModelFile, Reach, Transitions};
use ca_features::Inputs;
use ndarray::Array2;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::fitted::Header;
use crate::net::tiles::Request;
use crate::net::{BurnEngine, Engine, Native};
use crate::{Device, Error, Result};

/// What a model learned. It is stored as it serialises, and `tests/stored` holds files of each version.
pub(crate) trait Scorer: Serialize + DeserializeOwned + Send + Sync + 'static {
    fn score<E: Engine>(&self, engine: &E, request: Request<'_>) -> Result<Array2<f32>>;

    /// Checks what was read from a file, so that scoring cannot panic.
    fn check(&self, transitions: &Transitions) -> Result<()>;

    fn inputs(&self) -> &Inputs;

    fn reach(&self) -> Reach {
        Reach::Nowhere
    }

    fn is_probability(&self) -> bool {
        false
    }
}

/// A [`Scorer`] of any type.
pub(crate) trait AnyScorer: Send + Sync {
    fn score_on(&self, device: &Device, request: Request<'_>) -> Result<Array2<f32>>;
    fn to_bytes(&self, header: &Header) -> Vec<u8>;
    fn inputs(&self) -> &Inputs;
    fn reach(&self) -> Reach;
    fn is_probability(&self) -> bool;
}

impl<S: Scorer> AnyScorer for S {
    fn score_on(&self, device: &Device, request: Request<'_>) -> Result<Array2<f32>> {
        if device.has_own_kernel() {
            self.score(&Native, request)
        } else {
            self.score(&BurnEngine::new(device), request)
        }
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
}

/// Reads a scorer from the rest of a model file.
pub(crate) fn load<S: Scorer>(
    mut file: ModelFile<'_>,
    transitions: &Transitions,
) -> Result<Arc<dyn AnyScorer>> {
    let scorer: S = file.read()?;
    Error::damaged_unless(Scorer::inputs(&scorer).is_sound(), "its scaling is impossible")?;
    scorer.check(transitions)?;
    Ok(Arc::new(scorer))
}
