//! The layers that the [networks](crate::networks) are made of, for networks of one's own too.
//!
//! They are Burn modules around Burn's layers, and add three things:
//!
//! - They take and give [`Maps`], which may be windows that overlap in one raster. A network that is written for one
//!   window then scores a whole tile without repeating any work.
//! - On [`Device::cpu`](crate::Device::cpu) they run on landca's vector code. On other devices they are Burn's own.
//! - Their random draws come from a [`Stream`](ca_core::Stream), so one seed gives one result. Burn's generator is
//!   shared by the whole process.
//!
//! ```
//! use ca_core::Stream;
//! use ca_models::burn::tensor::Tensor;
//! use ca_models::nn::{Initialiser, Maps, Pool};
//! use ca_models::{Activation, Device};
//!
//! let device = Device::cpu();
//! let mut layers = Initialiser::new(Stream::new(1, "weights"), &device);
//! let convolution = layers.convolution([2, 8], 3, Activation::Relu);
//! let windows = Maps::new(Tensor::ones([5, 10, 10, 2], device.burn()), &device);
//! assert_eq!(Pool::max(2).forward(convolution.forward(windows)).dims(), [5, 4, 4, 8]);
//! ```

mod activation;
mod block_3d;
mod convolution;
mod dense;
mod dropout;
mod initialiser;
mod lstm;
mod maps;
mod overlap;
mod pool;
#[cfg(test)]
mod tests;

pub use activation::Activation;
pub use block_3d::Block3d;
pub use convolution::Convolution;
pub use dense::Dense;
pub use dropout::Dropout;
pub use initialiser::Initialiser;
pub use lstm::ConvLstm;
pub use maps::Maps;
pub use pool::Pool;
