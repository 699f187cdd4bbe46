//! Every kind of model. To add one, write its config and add a line to the list below.

pub(crate) mod auto;
mod cnn;
mod deep_ca;
mod forest;
mod genetic;
pub(crate) mod logistic;
mod maxent;
mod mscnn;

mod perceptron;

use std::sync::Arc;

use ca_core::{ModelFile, Scope, Transitions};

pub use auto::AutoConfig;
pub use cnn::CnnConfig;
pub use deep_ca::DeepCaConfig;
pub use forest::ForestConfig;
pub use genetic::GeneticSearch;
pub use logistic::LogisticConfig;
pub use maxent::MaxEntConfig;
pub use mscnn::{BranchConfig, LenetConfig, MscnnConfig};
pub use perceptron::{AnnConfig, BpConfig, GaBpConfig, HiddenUnits, PerceptronConfig};

use crate::config::{AnyConfig, Config};
use crate::scorer::{self, AnyScorer};
use crate::{AutomatonSettings, Error, ModelSettings, Preset, Result, Rule};

#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub(crate) name: &'static str,
    paper_rule: Rule,
    pub(crate) preset: fn(Preset) -> Arc<dyn AnyConfig>,
    pub(crate) load: fn(ModelFile<'_>, &Transitions) -> Result<Arc<dyn AnyScorer>>,
}

impl Kind {
    pub(crate) fn named(name: &str) -> Result<Self> {
        let found = KINDS.iter().find(|kind| kind.name == name);
        found.copied().ok_or_else(|| Error::unknown("model", name, ModelSettings::kinds()))
    }

    /// The papers of these two rules are the ones that simulate several classes.
    pub(crate) fn scope(self, preset: Preset) -> Scope {
        if preset == Preset::Paper && matches!(self.paper_rule, Rule::Ann | Rule::Cnn) {
            Scope::All
        } else {
            Scope::Urban
        }
    }

    /// What it runs with, unless told otherwise.
    pub(crate) fn automaton(self, preset: Preset) -> AutomatonSettings {
        if preset == Preset::Paper { self.paper_rule } else { Rule::Plain }.into()
    }
}

/// Lists the kinds, and lets each config convert into [`ModelSettings`] and a [`ca_core::Method`].
macro_rules! kinds {
    ($($name:literal: $config:ident, $paper_rule:expr;)*) => {
        pub(crate) static KINDS: &[Kind] = &[$($config::KIND),*];
        $(
            impl $config {
                const KIND: Kind = Kind {
                    name: $name,
                    paper_rule: $paper_rule,
                    preset: |preset| Arc::new(if preset == Preset::Paper { Self::paper() } else { Self::default() }),
                    load: scorer::load::<<Self as Config>::Fitted>,
                };
            }

            impl From<$config> for ModelSettings {
                fn from(config: $config) -> Self {
                    Self::of($config::KIND, config.preset, Arc::new(config))
                }
            }

            impl From<$config> for ca_core::Method {
                fn from(config: $config) -> Self {
                    ModelSettings::from(config).into()
                }
            }
        )*
    };
}

kinds! {
    "logistic": LogisticConfig, Rule::Mscnn;
    "maxent": MaxEntConfig, Rule::DeepCa;
    "forest": ForestConfig, Rule::DeepCa;
    "ann": AnnConfig, Rule::Ann;
    "bp": BpConfig, Rule::Ann;
    "ga-bp": GaBpConfig, Rule::Ann;
    "cnn": CnnConfig, Rule::Cnn;
    "lenet": LenetConfig, Rule::Mscnn;
    "mscnn": MscnnConfig, Rule::Mscnn;
    "deep-ca": DeepCaConfig, Rule::DeepCa;
    "auto": AutoConfig, Rule::Plain;
}
