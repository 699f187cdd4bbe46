//! Networks as short lists of layers, run by Burn or by our own CPU kernel.

mod architecture;
mod burn_engine;
mod engine;
mod exponential;
mod fused;
mod layer;
mod native;
mod params;
mod readout;
pub(crate) mod tiles;
mod training;
#[cfg(test)]
pub(crate) mod twin;

pub(crate) use architecture::Architecture;
pub(crate) use burn_engine::{BurnEngine, BurnWeights};
pub(crate) use engine::{Engine, Maps, Place, Pooling, Shape};
pub(crate) use exponential::{exp, sigmoid, tanh};
pub use layer::Activation;
pub(crate) use layer::{Dense, Footprint, Layer, Stack};
pub(crate) use native::Native;
pub(crate) use params::{Params, read};
pub(crate) use readout::{Readout, staying_label};
pub use training::{Loss, Objective, Optimiser, Phase, Training};
