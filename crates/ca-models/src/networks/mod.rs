//! The published networks and that of `pretrained`, as Burn modules. Each is a [`Network`](crate::Network), and is built from the config of its
//! kind of model.
//!
//! ```
//! use ca_core::Stream;
//! use ca_models::burn::module::Module;
//! use ca_models::burn::tensor::Tensor;
//! use ca_models::networks::Lenet;
//! use ca_models::nn::{Initialiser, Maps};
//! use ca_models::{Channels, Device, LenetConfig, Network};
//!
//! let device = Device::cpu();
//! let mut layers = Initialiser::new(Stream::new(1, "weights"), &device);
//! let lenet = Lenet::new(&LenetConfig::paper(), Channels { inputs: 8, labels: 2 }, &mut layers);
//! assert_eq!(lenet.num_params(), 76_038);
//!
//! let windows = Maps::new(Tensor::zeros([50, 21, 21, 8], device.burn()), &device);
//! assert_eq!(lenet.forward(windows).dims(), [50, 1, 1, 2]);
//! ```

mod cnn;
mod deep_ca;
mod growth;
mod mscnn;
mod perceptron;
mod svm;

pub use cnn::Cnn;
pub use deep_ca::DeepCa;
pub use growth::GrowthNetwork;
pub use mscnn::{Branch, Lenet, Mscnn};
pub use perceptron::Perceptron;
pub use svm::Svm;
