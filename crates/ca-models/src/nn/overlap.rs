//! Windows that overlap in one raster.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::{Int, Tensor};

use crate::Device;
use crate::kernel::{self, Place};

/// Where each window lies in a raster.
#[derive(Clone, Debug)]
pub(super) struct Overlap {
    /// The pixels along a window's side.
    pub(super) side: usize,
    /// The steps in the raster between them: the product of the strides so far.
    pub(super) dilation: usize,
    corners: Arc<[Place]>,
    /// The same as `[windows, 2]`, on a device that Burn's layers run on.
    uploaded: Option<Tensor<2, Int>>,
    /// Those of them that are in this batch.
    range: Range<usize>,
}

impl Overlap {
    pub(super) fn new(side: usize, corners: &[Place], device: &Device) -> Self {
        let upload = || {
            device
                .upload_indices(corners.iter().flat_map(|&(row, col)| [row, col]))
                .reshape([corners.len(), 2])
        };
        Self {
            side,
            dilation: 1,
            corners: corners.into(),
            uploaded: (!device.has_own_kernel()).then(upload),
            range: 0..corners.len(),
        }
    }

    /// The top left corner of each window.
    pub(super) fn corners(&self) -> &[Place] {
        &self.corners[self.range.clone()]
    }

    pub(super) fn only(&self, range: Range<usize>) -> Self {
        Self { range: self.range.start + range.start..self.range.start + range.end, ..self.clone() }
    }

    /// The middle square of this `side` of each window of `raster`, as a batch of separate maps.
    pub(super) fn cut(&self, raster: Tensor<4>, side: usize) -> Tensor<4> {
        let inset = (self.side - side) / 2 * self.dilation;
        let Some(uploaded) = &self.uploaded else {
            let corners = self.corners().iter().map(|(row, col)| (row + inset, col + inset));
            return kernel::cut(raster, side, self.dilation, corners);
        };
        let [_, rows, cols, channels] = raster.dims();
        let count = self.range.len();
        let [top, left] =
            [0, 1].map(|axis| uploaded.clone().narrow(0, self.range.start, count).narrow(1, axis, 1));
        // The indices are worked out on the device, so that none is uploaded.
        let spread = |starts: Tensor<2, Int>, step: usize| {
            let shifted = (0..side).map(|tap| starts.clone() + ((inset + tap * self.dilation) * step) as i32);
            Tensor::cat(shifted.collect(), 1).reshape([-1, 1])
        };
        let pixels = spread(spread(top * cols as i32 + left, cols), 1);
        raster
            .reshape([rows * cols, channels])
            .select(0, pixels.reshape([-1]))
            .reshape([count, side, side, channels])
    }
}
