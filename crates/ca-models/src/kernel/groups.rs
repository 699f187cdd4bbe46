//! A batch cut into groups of maps whose size does not depend on the threads, so that the result does not either.

use rayon::prelude::*;

use super::geometry::Batch;
use super::{Footprint, Shape};

/// A group has about this many output pixels or more, and a batch has no more than so many groups.
const GROUP_PIXELS: usize = 400;
const MOST_GROUPS: usize = 10;

/// The groups of a batch with this many output pixels.
pub(crate) fn group_count(pixels: usize) -> usize {
    (pixels / GROUP_PIXELS).clamp(1, MOST_GROUPS)
}

#[derive(Clone, Copy)]
pub(super) struct Groups {
    batch: Shape,
    /// The maps in a full group.
    maps: usize,
    /// The values in one map's input, and in its output.
    sizes: [usize; 2],
}

impl Groups {
    pub(super) fn new(batch: Shape, footprint: &Footprint, outputs: usize) -> Self {
        let after = batch.after(footprint, None).with_channels(outputs);
        let groups = group_count(after.pixels());
        let sizes = [batch, after].map(|shape| shape.rows * shape.cols * shape.channels);
        Self { batch, maps: batch.count.div_ceil(groups).max(1), sizes }
    }

    fn of(self, input: &[f32]) -> impl IndexedParallelIterator<Item = Batch<'_>> {
        let shape = move |values: &[f32]| Shape { count: values.len() / self.sizes[0], ..self.batch };
        input.par_chunks(self.maps * self.sizes[0]).map(move |values| Batch { values, shape: shape(values) })
    }

    /// The output, which `work` fills for each group.
    pub(super) fn forward(self, input: &[f32], work: impl Fn(Batch<'_>, &mut [f32]) + Sync) -> Vec<f32> {
        let mut output = vec![0.0; self.batch.count * self.sizes[1]];
        self.of(input)
            .zip(output.par_chunks_mut(self.maps * self.sizes[1]))
            .for_each(|(maps, values)| work(maps, values));
        output
    }

    /// The input's gradient if it `is_wanted`, which `work` fills for each group given the group's output and its
    /// gradient; and what else `work` gives.
    pub(super) fn backward<T: Send>(
        self,
        input: &[f32],
        results: [&[f32]; 2],
        is_wanted: bool,
        work: impl Fn(Batch<'_>, [&[f32]; 2], &mut [f32]) -> T + Sync,
    ) -> (Vec<f32>, Vec<T>) {
        let mut of_input = vec![0.0; if is_wanted { input.len() } else { 0 }];
        let mut parts: Vec<_> = of_input.chunks_mut(self.maps * self.sizes[0]).collect();
        parts.resize_with(self.batch.count.div_ceil(self.maps), Default::default);
        let [values, gradient] = results.map(|values| values.par_chunks(self.maps * self.sizes[1]));
        let groups = self.of(input).zip(values.zip(gradient)).zip(parts);
        let found = groups.map(|((maps, results), part)| work(maps, results.into(), part)).collect();
        (of_input, found)
    }
}
