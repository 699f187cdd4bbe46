//! Pooling, and its gradient.

use pulp::Simd;

use super::geometry::Batch;
use super::lanes::{self, Rows, load, slot};
use super::{Footprint, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pooling {
    Max,
    Mean,
}

/// Outputs that lie side by side, as their inputs do. At stride 1 that is a whole row; else it is one pixel.
#[derive(Clone, Copy)]
struct Stretch {
    input: usize,
    output: usize,
    length: usize,
}

fn stretches(from: Shape, footprint: &Footprint) -> impl Iterator<Item = Stretch> {
    let pixels = if footprint.stride == 1 { footprint.output(from.cols) } else { 1 };
    let length = pixels * from.channels;
    let corners = from.corners(footprint, None).into_iter().step_by(pixels).enumerate();
    corners.map(move |(number, corner)| Stretch {
        input: corner * from.channels,
        output: number * length,
        length,
    })
}

struct Pool<'a> {
    inputs: &'a [f32],
    /// Where each tap lies from the start of a stretch.
    taps: Vec<usize>,
    pooling: Pooling,
    /// The weight of a tap in a mean.
    share: f32,
}

impl<'a> Pool<'a> {
    fn new(maps: Batch<'a>, footprint: &Footprint, pooling: Pooling) -> Self {
        let taps: Vec<_> =
            maps.shape.under(footprint, (0, 0)).flatten().map(|tap| tap * maps.shape.channels).collect();
        Self { inputs: maps.values, share: 1.0 / taps.len() as f32, taps, pooling }
    }
}

struct Forward<'a> {
    pool: Pool<'a>,
    outputs: &'a mut [f32],
}

impl Rows for Forward<'_> {
    type Row = Stretch;

    #[inline(always)]
    fn length(stretch: Stretch) -> usize {
        stretch.length
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, stretch: Stretch, at: usize) {
        let Pool { inputs, ref taps, pooling, share } = self.pool;
        let mut value = load::<S>(inputs, stretch.input + at);
        for tap in &taps[1..] {
            let input = load::<S>(inputs, stretch.input + tap + at);
            value = if pooling == Pooling::Max {
                simd.max_f32s(value, input)
            } else {
                simd.add_f32s(value, input)
            };
        }
        if pooling == Pooling::Mean {
            value = simd.mul_f32s(value, simd.splat_f32s(share));
        }
        *slot::<S>(self.outputs, stretch.output + at) = value;
    }
}

pub(super) fn forward(maps: Batch<'_>, footprint: &Footprint, pooling: Pooling, outputs: &mut [f32]) {
    lanes::for_each(
        Forward { pool: Pool::new(maps, footprint, pooling), outputs },
        stretches(maps.shape, footprint),
    );
}

struct Backward<'a> {
    pool: Pool<'a>,
    outputs: &'a [f32],
    gradient: &'a [f32],
    total: &'a mut [f32],
}

impl Rows for Backward<'_> {
    type Row = Stretch;

    #[inline(always)]
    fn length(stretch: Stretch) -> usize {
        stretch.length
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, stretch: Stretch, at: usize) {
        let Pool { inputs, ref taps, pooling, share } = self.pool;
        let mut left = load::<S>(self.gradient, stretch.output + at);
        for tap in taps {
            let place = stretch.input + tap + at;
            let taken = if pooling == Pooling::Max {
                let is_most =
                    simd.equal_f32s(load::<S>(inputs, place), load::<S>(self.outputs, stretch.output + at));
                let taken = simd.select_f32s(is_most, left, simd.splat_f32s(0.0));
                left = simd.sub_f32s(left, taken);
                taken
            } else {
                simd.mul_f32s(left, simd.splat_f32s(share))
            };
            let total = slot::<S>(self.total, place);
            *total = simd.add_f32s(*total, taken);
        }
    }
}

/// Adds to `total` the gradient of the input, given the `outputs` and their `gradient`. Of equal maxima, the first takes it.
pub(super) fn input_gradient(
    maps: Batch<'_>,
    footprint: &Footprint,
    pooling: Pooling,
    outputs: &[f32],
    gradient: &[f32],
    total: &mut [f32],
) {
    let pool = Pool::new(maps, footprint, pooling);
    lanes::for_each(Backward { pool, outputs, gradient, total }, stretches(maps.shape, footprint));
}
