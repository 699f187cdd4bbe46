//! Max and mean pooling.

use burn::module::Module;
use burn::nn::pool::{AvgPool2dConfig, MaxPool2dConfig};

use super::Maps;
use crate::kernel::{self, Footprint, Pooling};

/// The largest or the mean value of each channel in squares of pixels.
///
/// # Shapes
/// `[batch, rows, cols, channels]` in. `[batch, (rows - side) / stride + 1, (cols - side) / stride + 1, channels]` out.
#[derive(Module, Debug)]
pub struct Pool {
    side: usize,
    stride: usize,
    #[module(skip)]
    pooling: Pooling,
}

impl Pool {
    /// The largest value in each square of this `side`, which is also the stride.
    pub fn max(side: usize) -> Self {
        Self { side, stride: side, pooling: Pooling::Max }
    }

    /// The mean of each square of this `side`, which is also the stride.
    pub fn mean(side: usize) -> Self {
        Self { side, stride: side, pooling: Pooling::Mean }
    }

    /// With squares this many pixels apart.
    #[must_use]
    pub fn with_stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// Applies it.
    pub fn forward(&self, mut maps: Maps) -> Maps {
        // Burn's mean pool has no dilation.
        if !maps.device.has_own_kernel() && self.pooling == Pooling::Mean && maps.dilation() > 1 {
            maps = maps.separate();
        }
        let stride = if maps.overlap.is_some() { 1 } else { self.stride };
        let values = if maps.device.has_own_kernel() {
            let footprint = Footprint { stride, ..Footprint::square(self.side).dilated(maps.dilation()) };
            kernel::pooled(maps.values.clone(), &footprint, self.pooling)
        } else {
            let values = maps.values.clone().permute([0, 3, 1, 2]);
            let pooled = match self.pooling {
                Pooling::Max => MaxPool2dConfig::new([self.side; 2])
                    .with_strides([stride; 2])
                    .with_dilation([maps.dilation(); 2])
                    .init()
                    .forward(values),
                Pooling::Mean => {
                    AvgPool2dConfig::new([self.side; 2]).with_strides([stride; 2]).init().forward(values)
                }
            };
            pooled.permute([0, 2, 3, 1])
        };
        maps.after(self.side, self.stride, values)
    }
}
