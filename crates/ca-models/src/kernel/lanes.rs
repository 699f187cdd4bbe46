//! Work on many short rows, such as the channels of each pixel. The compiler vectorises a loop for long rows only, so
//! these go by whole vectors, and then by single values.

use pulp::{Arch, Scalar, Simd, WithSimd};

/// Something to do at each place of each row.
pub(super) trait Rows {
    type Row: Copy;

    fn length(row: Self::Row) -> usize;

    /// Does it for a vector of the row, from its place `at`.
    fn step<S: Simd>(&mut self, simd: S, row: Self::Row, at: usize);
}

struct Each<W, I>(W, I);

impl<W: Rows, I: Iterator<Item = W::Row>> WithSimd for Each<W, I> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(mut work, rows) = self;
        for row in rows {
            let vectors = W::length(row) / S::F32_LANES;
            for vector in 0..vectors {
                work.step(simd, row, vector * S::F32_LANES);
            }
            for at in vectors * S::F32_LANES..W::length(row) {
                work.step(Scalar, row, at);
            }
        }
    }
}

pub(super) fn for_each<W: Rows>(work: W, rows: impl IntoIterator<Item = W::Row>) {
    Arch::new().dispatch(Each(work, rows.into_iter()));
}

#[inline(always)]
pub(super) fn load<S: Simd>(values: &[f32], at: usize) -> S::f32s {
    S::as_simd_f32s(&values[at..at + S::F32_LANES]).0[0]
}

#[inline(always)]
pub(super) fn slot<S: Simd>(values: &mut [f32], at: usize) -> &mut S::f32s {
    &mut S::as_mut_simd_f32s(&mut values[at..at + S::F32_LANES]).0[0]
}

struct Add<'a>(&'a mut [f32]);

impl<'a> Rows for Add<'a> {
    type Row = (usize, &'a [f32]);

    #[inline(always)]
    fn length((_, values): Self::Row) -> usize {
        values.len()
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, (start, values): Self::Row, at: usize) {
        let total = slot::<S>(self.0, start + at);
        *total = simd.add_f32s(*total, load::<S>(values, at));
    }
}

/// Adds each row to `total`, from the place that it gives.
pub(super) fn add_rows<'a>(total: &'a mut [f32], rows: impl IntoIterator<Item = (usize, &'a [f32])>) {
    for_each(Add(total), rows);
}
