//! What a kind of model must supply, and the glue that lets very different ones share a list.

use ca_core::Reach;
use ca_features::Inputs;
use ndarray::Array2;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::fitting::Fitting;
use crate::net::tiles::Request;
use crate::net::{BurnEngine, Engine, Native};
use crate::{Device, Error, Preset, Result, Rule};

/// A method's settings.
pub(crate) trait Method: Serialize + DeserializeOwned + 'static {
    type Fitted: Scorer;

    fn check(&self) -> Result<()>;

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Self::Fitted>;
}

/// What a method learned. It is stored as it serialises.
pub(crate) trait Scorer: Serialize + DeserializeOwned + Send + Sync + 'static {
    fn score<E: Engine>(&self, engine: &E, request: Request<'_>) -> Result<Array2<f32>>;

    /// Checks what was read from a file, so that scoring cannot panic.
    fn check(&self, transitions: &ca_core::Transitions) -> Result<()>;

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
    fn store(&self, bytes: &mut Vec<u8>);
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

    fn store(&self, bytes: &mut Vec<u8>) {
        crate::file::append(self, bytes);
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

/// One line of the list of kinds.
pub(crate) struct Entry<M> {
    pub(crate) name: &'static str,
    pub(crate) preset: fn(Preset) -> M,
    pub(crate) paper_rule: Rule,
}

/// An [`Entry`] of any type, with settings as JSON.
pub(crate) trait Kind: Sync {
    fn name(&self) -> &'static str;
    fn paper_rule(&self) -> Rule;
    fn settings(&self, preset: Preset) -> Value;
    /// The outer error is a value of the wrong type; the inner, one out of range.
    fn check(&self, settings: &Value) -> serde_json::Result<Result<()>>;
    fn fit(&self, settings: &Value, fitting: &mut Fitting<'_>) -> Result<Box<dyn AnyScorer>>;
    fn load(&self, bytes: &[u8], transitions: &ca_core::Transitions) -> Result<Box<dyn AnyScorer>>;
}

impl<M: Method> Kind for Entry<M> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn paper_rule(&self) -> Rule {
        self.paper_rule
    }

    fn settings(&self, preset: Preset) -> Value {
        serde_json::to_value((self.preset)(preset)).unwrap_or_default()
    }

    fn check(&self, settings: &Value) -> serde_json::Result<Result<()>> {
        M::deserialize(settings).map(|method| method.check())
    }

    fn fit(&self, settings: &Value, fitting: &mut Fitting<'_>) -> Result<Box<dyn AnyScorer>> {
        let method = M::deserialize(settings).map_err(|error| Error::Damaged(error.to_string()))?;
        Ok(Box::new(method.fit(fitting)?))
    }

    fn load(&self, mut bytes: &[u8], transitions: &ca_core::Transitions) -> Result<Box<dyn AnyScorer>> {
        let fitted: M::Fitted = crate::file::take(&mut bytes)?;
        Error::damaged_unless(Scorer::inputs(&fitted).is_sound(), "its scaling is impossible")?;
        fitted.check(transitions)?;
        Ok(Box::new(fitted))
    }
}
