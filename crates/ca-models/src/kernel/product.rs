//! A matrix product that reads its left side straight from a map, so convolutions copy nothing.
//!
//! Vector instructions are chosen when the program runs. A row's result never depends on the other rows.

use pulp::{Arch, Simd, WithSimd};

/// Weights in panels a few vectors wide, each a row of biases and then a row for each input.
pub(super) struct Packed {
    values: Vec<f32>,
    /// Where in `values` the panels start, on a cache line.
    start: usize,
    inputs: usize,
    pub(super) outputs: usize,
}

/// A stretch of consecutive inputs that meets consecutive rows of weights.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) input: usize,
    pub(super) weight: usize,
    pub(super) length: usize,
}

/// The inputs that one row multiplies, counted from its base.
#[derive(Clone, Copy)]
pub(super) enum Terms<'a> {
    Runs(&'a [Run]),
    /// One input for each row of weights.
    Scattered(&'a [usize]),
}

/// The lanes of a vector, and the vectors across a full panel.
struct Widths;

impl WithSimd for Widths {
    type Output = (usize, usize);

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> (usize, usize) {
        (S::F32_LANES, if S::REGISTER_COUNT >= 32 { 4 } else { 2 })
    }
}

impl Packed {
    /// `weights` are `[inputs, outputs]`.
    pub(super) fn new(weights: &[f32], bias: &[f32]) -> Self {
        Self::of_rows(bias, weights.chunks(bias.len()))
    }

    pub(super) fn of_rows<'a>(
        bias: &'a [f32],
        rows: impl ExactSizeIterator<Item = &'a [f32]> + Clone,
    ) -> Self {
        let (lanes, vectors) = Arch::new().dispatch(Widths);
        let inputs = rows.len();
        let outputs = bias.len();
        let mut values = vec![0.0; (inputs + 1) * outputs.next_multiple_of(lanes) + 16];
        let start = values.as_ptr().align_offset(64).min(16);
        let panels = values[start..].chunks_mut((inputs + 1) * lanes * vectors);
        for (panel, first) in panels.zip((0..outputs).step_by(lanes * vectors)) {
            let width = (outputs - first).min(lanes * vectors);
            let slots = panel.chunks_mut(width.next_multiple_of(lanes));
            for (slot, row) in slots.zip(std::iter::once(bias).chain(rows.clone())) {
                // A copy of known length needs no call, which counts when gradients are packed at every step.
                match (<&mut [f32; 16]>::try_from(&mut slot[..width]), row[first..].first_chunk()) {
                    (Ok(slot), Some(row)) => *slot = *row,
                    _ => slot[..width].copy_from_slice(&row[first..first + width]),
                }
            }
        }
        values.truncate(values.len() + start - 16);
        Self { values, start, inputs, outputs }
    }

    /// Writes a row of outputs for each base, one after another.
    pub(super) fn multiply(&self, input: &[f32], bases: &[usize], terms: Terms<'_>, output: &mut [f32]) {
        let floor = f32::NEG_INFINITY;
        let stride = self.outputs;
        Arch::new().dispatch(Product { weights: self, input, bases, terms, floor, output, stride });
    }
}

/// For each base, `max(floor, bias + the terms from that base x weights)`, `stride` apart in `output`.
pub(super) struct Product<'a> {
    pub(super) weights: &'a Packed,
    pub(super) input: &'a [f32],
    pub(super) bases: &'a [usize],
    pub(super) terms: Terms<'a>,
    pub(super) floor: f32,
    pub(super) output: &'a mut [f32],
    pub(super) stride: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (lanes, vectors) = Widths.with_simd(simd);
        let Packed { values, start, inputs, outputs } = self.weights;
        let (panels, _) = S::as_simd_f32s(&values[*start..]);
        for (panel, first) in
            panels.chunks((inputs + 1) * vectors).zip((0..*outputs).step_by(lanes * vectors))
        {
            // Six rows of a full panel fill the registers. A narrow one needs more rows to keep the multipliers busy.
            match panel.len() / (inputs + 1) {
                1 => self.panel::<S, 1, 10>(simd, panel.as_chunks().0, first),
                2 => self.panel::<S, 2, 6>(simd, panel.as_chunks().0, first),
                3 => self.panel::<S, 3, 6>(simd, panel.as_chunks().0, first),
                _ => self.panel::<S, 4, 6>(simd, panel.as_chunks().0, first),
            }
        }
    }
}

impl Product<'_> {
    // Plain indices, as a closure would be compiled without the vector instructions.
    #[allow(clippy::needless_range_loop)]
    #[inline(always)]
    fn panel<S: Simd, const VECTORS: usize, const ROWS: usize>(
        &mut self,
        simd: S,
        panel: &[[S::f32s; VECTORS]],
        first: usize,
    ) {
        let width = (self.weights.outputs - first).min(VECTORS * S::F32_LANES);
        let floor = simd.splat_f32s(self.floor);
        for (block, bases) in self.bases.chunks(ROWS).enumerate() {
            let mut sums = [panel[0]; ROWS];
            let mut inputs = [&self.input[..0]; ROWS];
            let mut starts = [0; ROWS];
            for row in 0..ROWS {
                starts[row] = bases[row.min(bases.len() - 1)];
            }
            // Slices of one length need one bounds check between them.
            match self.terms {
                Terms::Runs(runs) => {
                    for run in runs {
                        let weights = &panel[1 + run.weight..][..run.length];
                        for row in 0..ROWS {
                            inputs[row] = &self.input[starts[row] + run.input..][..weights.len()];
                        }
                        for k in 0..weights.len() {
                            accumulate(simd, &mut sums, &inputs, k, &weights[k]);
                        }
                    }
                }
                Terms::Scattered(places) => {
                    let length = self.input.len() - starts.into_iter().fold(0, usize::max);
                    for row in 0..ROWS {
                        inputs[row] = &self.input[starts[row]..][..length];
                    }
                    for (&k, weights) in places.iter().zip(&panel[1..]) {
                        accumulate(simd, &mut sums, &inputs, k, weights);
                    }
                }
            }
            // The loop below may not be unrolled. Were it to index `sums`, they would be stored at every product.
            let mut results = [[floor; VECTORS]; ROWS];
            for row in 0..ROWS {
                for v in 0..VECTORS {
                    results[row][v] = simd.max_f32s(sums[row][v], floor);
                }
            }
            for row in 0..ROWS {
                if row < bases.len() {
                    let output = &mut self.output[(block * ROWS + row) * self.stride + first..][..width];
                    let (whole, rest) = S::as_mut_simd_f32s(output);
                    for v in 0..VECTORS {
                        let value = results[row][v];
                        match whole.get_mut(v) {
                            Some(slot) => *slot = value,
                            None => simd.partial_store_f32s(rest, value),
                        }
                    }
                }
            }
        }
    }
}

#[allow(clippy::needless_range_loop)]
#[inline(always)]
fn accumulate<S: Simd, const VECTORS: usize, const ROWS: usize>(
    simd: S,
    sums: &mut [[S::f32s; VECTORS]; ROWS],
    inputs: &[&[f32]; ROWS],
    k: usize,
    weights: &[S::f32s; VECTORS],
) {
    for row in 0..ROWS {
        let input = simd.splat_f32s(inputs[row][k]);
        for v in 0..VECTORS {
            sums[row][v] = simd.mul_add_e_f32s(input, weights[v], sums[row][v]);
        }
    }
}
