//! A square convolution for four output rows at once, by Toom and Cook's algorithm down the rows (Winograd's
//! F(4, k)). A 4x4 kernel then costs 7 rows of products in place of 16, and a 3x3 one 6 in place of 12.

use std::collections::BTreeMap;

use super::convolution::runs;
use super::geometry::Batch;
use super::product::{Packed, Terms};
use super::{Footprint, Place};
use ca_features::Tile;
use ca_features::vectorised;

/// The output rows of one group, a dilation apart.
const GROUP: usize = 4;
/// Where the polynomials are evaluated, besides infinity. Small points and their inverses lose least to rounding.
const POINTS: [f64; 6] = [1.0, 0.0, -1.0, 0.5, -2.0, -0.5];

/// One of the products.
struct Term {
    /// The weight of each input row in it.
    reads: Vec<f32>,
    /// A kernel of one row.
    weights: Packed,
    /// Its weight in each output row.
    writes: [f32; GROUP],
}

pub(super) struct Winograd {
    side: usize,
    dilation: usize,
    terms: Vec<Term>,
}

impl Winograd {
    /// `None` unless the footprint is a 3x3 or 4x4 square, dilated so that groups of rows fill a [`Tile::BAND`].
    pub(super) fn new(footprint: &Footprint, weights: &[f32], bias: &[f32]) -> Option<Self> {
        let shapes = [3, 4]
            .into_iter()
            .flat_map(|side| (1..=Tile::BAND / GROUP).map(move |dilation| (side, dilation)));
        let (side, dilation) = { shapes }.find(|&(side, dilation)| {
            Tile::BAND.is_multiple_of(GROUP * dilation)
                && *footprint == Footprint::square(side).dilated(dilation)
        })?;
        let points = &POINTS[..GROUP + side - 2];
        let term = |point: Option<f64>| {
            let others = || points.iter().filter(|&&other| Some(other) != point);
            let power =
                |n: usize, count: usize| point.map_or(f64::from(n + 1 == count), |x| x.powi(n as i32));
            let scale: f64 = point.map_or(1.0, |x| others().map(|other| x - other).product());
            let length = weights.len() / side;
            let mix =
                |i| (0..side).map(|row| power(row, side) * f64::from(weights[row * length + i])).sum::<f64>();
            // The term for the point 1 goes once into every output, so it carries the bias.
            let bias: Vec<_> = bias.iter().map(|&bias| if point == Some(1.0) { bias } else { 0.0 }).collect();
            let mixed: Vec<_> = (0..length).map(|i| (mix(i) / scale) as f32).collect();
            Term {
                reads: polynomial(others().copied()),
                weights: Packed::new(&mixed, &bias),
                writes: std::array::from_fn(|row| power(row, GROUP) as f32),
            }
        };
        Some(Self {
            side,
            dilation,
            terms: points.iter().copied().map(Some).chain([None]).map(term).collect(),
        })
    }

    /// Writes to `sums` those at the rising `places` of one map, whose outputs fill whole bands.
    pub(super) fn sums(&self, maps: Batch<'_>, places: &[Place], sums: &mut [f32]) {
        let channels = maps.shape.channels;
        let outputs = self.terms[0].weights.outputs;
        let height = GROUP * self.dilation;
        let line = maps.shape.cols * channels;
        // The runs of places along each row, with their sums, by the first row of their group.
        let mut groups = BTreeMap::<usize, Vec<(Place, &mut [f32])>>::new();
        let mut rest = sums;
        for run in places.chunk_by(|a, b| (a.0, a.1 + 1) == *b) {
            let own = rest.split_off_mut(..run.len() * outputs).expect("each place has its sums");
            let row = run[0].0;
            groups.entry(row / height * height + row % self.dilation).or_default().push((run[0], own));
        }
        let taps = runs((0..self.side).map(|tap| Some(tap * self.dilation)), channels);
        let mut mixed = vec![0.0; line];
        let mut products = Vec::new();
        let mut is_wanted = vec![false; maps.shape.cols];
        for (top, group) in groups {
            is_wanted.fill(false);
            group.iter().for_each(|((_, col), own)| is_wanted[*col..][..own.len() / outputs].fill(true));
            let bases =
                Vec::from_iter((0..is_wanted.len()).filter(|&col| is_wanted[col]).map(|col| col * channels));
            let span = bases[0]..bases[bases.len() - 1] + ((self.side - 1) * self.dilation + 1) * channels;
            let size = bases.len() * outputs;
            products.resize(products.len().max(self.terms.len() * size), 0.0);
            for (term, products) in self.terms.iter().zip(products.chunks_mut(size)) {
                let rows = maps.values[top * line + span.start..].chunks(self.dilation * line);
                weighted_sum(&mut mixed[span.clone()], term.reads.iter().copied().zip(rows));
                term.weights.multiply(&mixed, &bases, Terms::Runs(&taps), products);
            }
            for ((row, col), own) in group {
                let first = bases.partition_point(|&base| base < col * channels) * outputs;
                let weights = self.terms.iter().map(|term| term.writes[(row - top) / self.dilation]);
                weighted_sum(own, weights.zip(products[first..].chunks(size)));
            }
        }
    }
}

/// The coefficients, lowest power first, of the monic polynomial with these roots.
fn polynomial(roots: impl Iterator<Item = f64>) -> Vec<f32> {
    roots.fold(vec![1.0], |lower: Vec<f32>, root| {
        let raised = [&[0.0], &lower[..]].concat();
        let kept = [&lower[..], &[0.0]].concat();
        raised.iter().zip(kept).map(|(raised, kept)| raised - root as f32 * kept).collect()
    })
}

/// Of the parts of a transform, from one to six have a weight.
fn weighted_sum<'a>(total: &mut [f32], parts: impl Iterator<Item = (f32, &'a [f32])>) {
    let mut parts = parts.filter(|(weight, _)| *weight != 0.0).peekable();
    let none = (0.0, parts.peek().expect("some part has a weight").1);
    let [a, b, c, d, e, f] = std::array::from_fn(|_| parts.next().unwrap_or(none));
    vectorised(
        #[inline(always)]
        move || {
            let cut = |part: &'a [f32]| &part[..total.len()];
            let rows = [cut(a.1), cut(b.1), cut(c.1), cut(d.1), cut(e.1), cut(f.1)];
            for (i, total) in total.iter_mut().enumerate() {
                *total = (a.0 * rows[0][i] + b.0 * rows[1][i])
                    + (c.0 * rows[2][i] + d.0 * rows[3][i])
                    + (e.0 * rows[4][i] + f.0 * rows[5][i]);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Activation;
    use crate::kernel::{Shape, convolution};

    #[test]
    fn it_equals_the_direct_convolution_whichever_places_are_asked_for() {
        let stream = ca_core::Stream::new(1, "winograd");
        for (side, dilation) in [(3, 1), (3, 2), (3, 4), (4, 4)] {
            let footprint = Footprint::square(side).dilated(dilation);
            let shape = Shape { count: 1, rows: 2 * Tile::BAND + footprint.span - 1, cols: 20, channels: 3 };
            let noise = |count: usize| {
                Vec::from_iter((0..count as u64).map(|i| stream.split(count as u64).uniform(i) - 0.5))
            };
            let [values, weights, bias] = [3 * shape.pixels(), side * side * 3 * 5, 5].map(noise);
            let maps = Batch { values: &values, shape };
            let places: Vec<Place> = (0..2 * Tile::BAND * 7).map(|i| (i / 7, i % 7)).collect();
            let fast = Winograd::new(&footprint, &weights, &bias).unwrap();
            let sums = |places: &[Place]| {
                let mut sums = vec![0.0; 5 * places.len()];
                fast.sums(maps, places, &mut sums);
                sums
            };
            let found = sums(&places);
            let mut direct = vec![0.0; found.len()];
            convolution::forward(
                maps,
                &footprint,
                &Packed::new(&weights, &bias),
                Activation::Linear,
                Some(&places),
                &mut direct,
            );
            assert!(found.iter().zip(direct).all(|(a, b)| (a - b).abs() < 2e-5), "{side}, {dilation}");
            assert_eq!(sums(&places[130..131]), found[130 * 5..131 * 5]);
        }
    }
}
