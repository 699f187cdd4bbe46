//! Suitability models for land change: five published networks in [Burn](burn), three baselines, a [`Pretrained`]
//! network that needs no fitting, and `auto`, an ensemble that is the default.
//!
//! ```
//! use ca_core::{Constraints, Demand, Learner, Plan, Progress, Scope, Task};
//! use ca_models::{LogisticConfig, ModelSettings};
//!
//! let city = ca_core::synthetic_city(96, 1)?;
//! let task = Task::new(&city, 2010, 10, Scope::Urban, 1)?;
//! let mut config = LogisticConfig::default();
//! config.ridge = 2.0;
//! let settings = ModelSettings::from(config);
//! let model = settings.fit(&task, Progress::NONE)?.model;
//!
//! let start = city.landscape(2010)?;
//! let plan = Plan::new(&start, &Demand::UrbanGain(vec![200]), &Constraints::default())?;
//! let map = settings.recipe().automaton(Some(&task))?.simulate(&*model, &plan, 1, Progress::NONE)?;
//! assert_eq!(map.iter().zip(start.map()).filter(|(now, then)| now != then).count(), 200);
//! # Ok::<(), ca_models::Error>(())
//! ```
//!
//! | Config | Kind | Method |
//! |---|---|---|
//! | [`AutoConfig`] | `auto` | boosted trees and a small convolutional network on multi-scale features |
//! | [`MscnnConfig`], [`LenetConfig`] | `mscnn`, `lenet` | MSCNN-CA, and one of its branches alone |
//! | [`DeepCaConfig`] | `deep-ca` | Deep-CA: 3-D convolutions over several dates, and a ConvLSTM |
//! | [`CnnConfig`] | `cnn` | CNN-CA |
//! | [`AnnConfig`] | `ann` | ANN-CA |
//! | [`BpConfig`], [`GaBpConfig`] | `bp`, `ga-bp` | BP-CA and GA-BP-CA |
//! | [`LogisticConfig`], [`MaxEntConfig`], [`ForestConfig`] | `logistic`, `maxent`, `forest` | the papers' baselines |
//!
//! Each config's `paper()` is the published method, and runs with the paper's transition rule. Its `default()` is not:
//! see [`Preset`]. A config converts into a [`Method`](ca_core::Method) to validate or forecast with, and serialises
//! as the flat table of a study file.
//!
//! | To | Use |
//! |---|---|
//! | fit a config, or choose one by name | [`ModelSettings`], [`Preset`], [`Device`] |
//! | forecast from one map, or train on many cities | [`Pretrained`], [`Pretraining`] |
//! | store a model and use it again | [`FittedModel`] |
//! | run it with a paper's rule | [`AutomatonSettings`], [`Rule`], [`AllocatorKind`] |
//! | learn what each driver does to it | [`influences`] |
//! | see what it must beat | [`Null`] |
//! | read or reuse a published network | [`networks`] |
//! | fit, run and store a network of one's own | [`Network`], [`NetworkLearner`], the layers of [`nn`] |
//! | use another library's classifier | [`ClassifierLearner`] |
//! | use the training loop alone | [`Sampling`], [`Training`], [`Loss`], [`Objective`] |
//!
//! # Cargo features
//!
//! The CPU backend, `burn-flex`, is always there. `gpu` adds `burn-wgpu` for [`Device::gpu`], and `ndarray` adds
//! `burn-ndarray` for [`Device::ndarray`].

mod classifier;
mod config;
mod device;
mod error;
mod fitted;
mod fitting;
mod input_set;
mod kernel;
mod kinds;
mod linear;
mod network;
pub mod networks;
pub mod nn;
mod pretrained;
mod review;
mod scorer;
mod settings;
mod side_by_side;
mod svm;
#[cfg(test)]
mod testing;
mod trees;
mod version_1;

/// The version of Burn that [`Training`] works with.
pub use burn;
pub use ca_core::{AllocatorKind, AutomatonSettings, Rule};
pub use ca_features::{Design, Influence, Null, ResponsePoint, Samples, Sampling, influences};
pub use classifier::{ClassifierLearner, TrainingTable};
pub use device::{Device, Transfers};
pub use error::{Error, Result};
pub use fitted::FittedModel;
pub use input_set::InputSet;
pub use kinds::{
    AnnConfig, AutoConfig, BpConfig, BranchConfig, CnnConfig, DeepCaConfig, ForestConfig, GaBpConfig,
    GeneticSearch, HiddenUnits, LenetConfig, LogisticConfig, MaxEntConfig, MscnnConfig, PerceptronConfig,
};
pub use network::{
    Channels, Field, FittedNetwork, Loss, Network, NetworkLearner, Objective, Optimiser, Phase, Training,
};
pub use nn::Activation;
pub use pretrained::{Pretrained, Pretraining, TrainingPlace};
/// The version of `serde_json` that settings are given in.
pub use serde_json;
pub use settings::{ModelSettings, Preset};
