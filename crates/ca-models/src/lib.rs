//! Suitability models for land change: five published networks in [Burn](burn), three baselines, the null
//! models, and `auto`, an ensemble that is on average more accurate than any of them.
//!
//! ```
//! use ca_core::{Constraints, Demand, Learner, Plan, Progress, Scope, Task};
//! use ca_models::{ModelSettings, Preset};
//!
//! let city = ca_core::synthetic_city(96, 1)?;
//! let task = Task::new(&city, 2010, 10, Scope::Urban, 1)?;
//! let settings = ModelSettings::new("logistic", Preset::Default)?;
//! let model = settings.fit(&task, Progress::NONE)?.model;
//!
//! let start = city.landscape(2010)?;
//! let plan = Plan::new(&start, &Demand::UrbanGain(vec![200]), &Constraints::default())?;
//! let map = settings.recipe().automaton(Some(&task))?.simulate(&*model, &plan, 1, Progress::NONE)?;
//! assert_eq!(map.iter().zip(start.map()).filter(|(now, then)| now != then).count(), 200);
//! # Ok::<(), ca_models::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | choose and fit a model | [`ModelSettings`], [`Preset`], [`Device`] |
//! | store one and use it again | [`FittedModel`] |
//! | run it with a paper's rule | [`AutomatonSettings`], [`Rule`], [`AllocatorKind`] |
//! | learn what each driver does to it | [`influences`] |
//! | see what it must beat | [`Null`] |
//! | train a Burn network of one's own | [`Sampling`], [`Training`], [`Loss`], [`Objective`] |
//!
//! | Kind | Method |
//! |---|---|
//! | `auto` | boosted trees and a small convolutional network on multi-scale features |
//! | `mscnn`, `lenet` | MSCNN-CA (Xie, Wang et al. 2020), and one of its branches alone |
//! | `deep-ca` | Deep-CA (2023): 3-D convolutions over several dates, and a ConvLSTM |
//! | `cnn` | CNN-CA (Kong et al.) |
//! | `ann` | ANN-CA (Zhan, Huang and Wu 2009) |
//! | `bp`, `ga-bp` | BP-CA and GA-BP-CA (Wei et al. 2014) |
//! | `logistic`, `maxent`, `forest` | logistic regression, maximum entropy, a random forest |
//!
//! # Cargo features
//!
//! The CPU backend, `burn-flex`, is always there. `gpu` adds `burn-wgpu` for [`Device::gpu`], and `ndarray` adds
//! `burn-ndarray` for [`Device::ndarray`].

mod check;
mod device;
mod error;
mod file;
mod fitted;
mod fitting;

mod input_set;
mod kinds;
mod linear;
mod method;
mod net;

mod settings;
mod side_by_side;
mod svm;
#[cfg(test)]
mod testing;
mod translate;
mod trees;

/// The version of Burn that [`Training`] works with.
pub use burn;
pub use ca_features::{Design, Influence, Null, ResponsePoint, Samples, Sampling, influences};
pub use device::Device;
pub use error::{Error, Result};
pub use fitted::FittedModel;

pub use ca_core::{AllocatorKind, AutomatonSettings, Rule};
pub use input_set::InputSet;
pub use net::{Loss, Objective, Optimiser, Phase, Training};
/// The version of `serde_json` that settings are given in.
pub use serde_json;
pub use settings::{ModelSettings, Preset};
