//! The vector code that the [layers](crate::nn) run on [`Device::cpu`](crate::Device::cpu), in place of Burn's own
//! convolutions and pools, which are several times slower there.

mod convolution;
mod exponential;
mod geometry;
mod groups;
mod lanes;
mod layers;
mod operation;
mod pool;
mod product;
mod winograd;

pub(crate) use exponential::{exp, sigmoid, tanh};
pub(crate) use geometry::{Footprint, Place, Shape};
pub(crate) use groups::group_count;
pub(crate) use layers::{Filters, PackedWeights, cut, joined, lstm_step, pooled, taps_first};
pub(crate) use operation::untracked;
pub(crate) use pool::Pooling;
