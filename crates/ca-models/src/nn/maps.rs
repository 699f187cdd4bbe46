//! What passes from one layer to the next.

use burn::tensor::Tensor;
use ca_features::Tile;
use ndarray::{Array2, Array4};

use super::overlap::Overlap;
use crate::kernel::{self, Place};
use crate::{Device, Phase};

/// A batch of feature maps, `[batch, rows, cols, channels]`, with row 0 in the north.
///
/// In prediction, the maps may be the windows around the cells of one tile, held as that tile. Unpadded convolutions
/// and pools then run once over the tile, with each stride turned into a dilation of the layers after it
/// ([Giusti et al. 2013](https://arxiv.org/abs/1302.1700)). Any other operation first cuts the windows apart. The
/// result is the same.
#[derive(Clone, Debug)]
pub struct Maps {
    pub(super) values: Tensor<4>,
    pub(super) overlap: Option<Overlap>,
    pub(super) phase: Phase,
    pub(super) device: Device,
}

impl Maps {
    /// Separate maps, outside training. `values` must be on `device`.
    pub fn new(values: Tensor<4>, device: &Device) -> Self {
        Self { values, overlap: None, phase: Phase::Validation, device: device.clone() }
    }

    /// Windows that a reader gave, on `device`.
    pub(crate) fn of(windows: Array4<f32>, device: &Device) -> Self {
        let dims = windows.dim().into();
        Self::new(device.upload(windows.into_raw_vec_and_offset().0, dims), device)
    }

    /// Batches of maps of one pixel as a table `[samples, channels]`, in one read-back.
    pub(crate) fn table(batches: Vec<Self>, device: &Device) -> crate::Result<Array2<f32>> {
        if batches.is_empty() {
            return Ok(Array2::zeros((0, 0)));
        }
        let all = Tensor::cat(batches.into_iter().map(Self::into_tensor).collect(), 0);
        let [rows, .., cols] = all.dims();
        Ok(Array2::from_shape_vec((rows, cols), device.read(all)?).expect("each map has one pixel"))
    }

    /// The same maps in this `phase`. [`Dropout`](super::Dropout) draws from that of training.
    #[must_use]
    pub fn in_phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    /// The windows of this `side` whose top left `corners` are given, in rising order, in a single map.
    pub(crate) fn windows(self, side: usize, corners: &[Place]) -> Self {
        Self { overlap: Some(Overlap::new(side, corners, &self.device)), ..self }
    }

    /// `[batch, rows, cols, channels]`.
    pub fn dims(&self) -> [usize; 4] {
        let dims = self.values.dims();
        self.overlap
            .as_ref()
            .map_or(dims, |overlap| [overlap.corners().len(), overlap.side, overlap.side, dims[3]])
    }

    /// The values, `[batch, rows, cols, channels]`.
    pub fn into_tensor(self) -> Tensor<4> {
        self.separate().values
    }

    /// Applies any of Burn's operations. Burn's own layers want the channels second: `permute([0, 3, 1, 2])`.
    #[must_use]
    pub fn map(self, operation: impl FnOnce(Tensor<4>) -> Tensor<4>) -> Self {
        let maps = self.separate();
        Self { values: operation(maps.values), ..maps }
    }

    /// Without this many pixels along each edge.
    #[must_use]
    pub fn cropped(self, margin: usize) -> Self {
        let [count, rows, cols, _] = self.dims();
        match &self.overlap {
            Some(overlap) => self.with_separate(overlap.cut(self.values.clone(), rows - 2 * margin)),
            None if margin == 0 => self,
            None => self.map(|values| values.slice([0..count, margin..rows - margin, margin..cols - margin])),
        }
    }

    /// The centre pixel of each window of odd side: `[batch, 1, 1, channels]`.
    #[must_use]
    pub fn centre(&self) -> Self {
        self.clone().cropped(self.dims()[1] / 2)
    }

    /// Each map as one pixel, whose channels run over rows, columns and channels.
    #[must_use]
    pub fn flattened(self) -> Self {
        self.map(|values| values.reshape([0, 1, 1, -1]))
    }

    /// Each pixel repeated as a square of 2 by 2.
    #[must_use]
    pub fn upsampled(self) -> Self {
        let [count, rows, cols, channels] = self.dims();
        self.map(|values| {
            let wide = Tensor::cat(vec![values; 2], 3).reshape([count, rows, 1, 2 * cols * channels]);
            Tensor::cat(vec![wide; 2], 2).reshape([count, 2 * rows, 2 * cols, channels])
        })
    }

    /// With the channels of `others`, which are of the same size, after its own.
    #[must_use]
    pub fn joined(self, others: impl IntoIterator<Item = Self>) -> Self {
        let others: Vec<_> = others.into_iter().map(Self::into_tensor).collect();
        if others.is_empty() {
            return self;
        }
        if self.device.has_own_kernel() {
            return self.map(|own| others.into_iter().fold(own, kernel::joined));
        }
        self.map(|own| Tensor::cat([vec![own], others].concat(), 3))
    }

    /// What `layers` make of `parts`, which are of the same windows. Overlapping windows are passed some rows of the tile
    /// at a time, which suits [`Dense`](super::Dense) layers and bounds their memory.
    pub fn by_rows<const N: usize>(parts: [Self; N], layers: impl Fn([Self; N]) -> Self) -> Self {
        Self::in_batches(parts, usize::MAX, layers)
    }

    /// As [`Maps::by_rows`], a few windows at a time: for layers that cut them apart, such as padded convolutions.
    pub fn by_windows<const N: usize>(parts: [Self; N], layers: impl Fn([Self; N]) -> Self) -> Self {
        Self::in_batches(parts, Device::CACHED_WINDOWS, layers)
    }

    fn in_batches<const N: usize>(
        parts: [Self; N],
        most_on_cpu: usize,
        layers: impl Fn([Self; N]) -> Self,
    ) -> Self {
        let Some((first, overlap)) = parts.iter().find_map(|part| Some((part, part.overlap.as_ref()?)))
        else {
            return layers(parts);
        };
        let sizes: Vec<usize> = if first.device.has_own_kernel() {
            let bands = overlap.corners().chunk_by(|a, b| a.0 / Tile::BAND == b.0 / Tile::BAND);
            bands.flat_map(|band| band.chunks(most_on_cpu)).map(<[_]>::len).collect()
        } else {
            overlap.corners().chunks(first.device.batch_of_windows()).map(<[_]>::len).collect()
        };
        let mut done = 0;
        let batch = |size: usize| {
            let only = |part: &Self| match &part.overlap {
                Some(overlap) => Self { overlap: Some(overlap.only(done..done + size)), ..part.clone() },
                None => part.clone().map(|values| values.narrow(0, done, size)),
            };
            let outputs = layers(parts.each_ref().map(only)).into_tensor();
            done += size;
            outputs
        };
        first.with_separate(Tensor::cat(sizes.into_iter().map(batch).collect(), 0))
    }

    pub(super) fn separate(self) -> Self {
        if self.overlap.is_some() { self.cropped(0) } else { self }
    }

    pub(super) fn with_separate(&self, values: Tensor<4>) -> Self {
        Self { values, overlap: None, phase: self.phase, device: self.device.clone() }
    }

    /// How far apart a window's pixels lie in the tensor that holds them.
    pub(super) fn dilation(&self) -> usize {
        self.overlap.as_ref().map_or(1, |overlap| overlap.dilation)
    }

    /// The `values` that an unpadded layer of this `span` and `stride` gave for all of the tensor.
    pub(super) fn after(mut self, span: usize, stride: usize, values: Tensor<4>) -> Self {
        if let Some(overlap) = &mut self.overlap {
            overlap.side = (overlap.side - span) / stride + 1;
            overlap.dilation *= stride;
        }
        Self { values, ..self }
    }
}

impl std::ops::Add for Maps {
    type Output = Self;

    /// The sum of maps of one size, as for a residual connection.
    fn add(self, other: Self) -> Self {
        self.map(|values| values + other.into_tensor())
    }
}
