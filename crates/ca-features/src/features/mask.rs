//! Sets of cells, and what can be counted in a window of them.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use ca_core::{ClassSet, Legend, NODATA, Role, row_major};

/// Some classes of a legend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cover {
    /// Every class with this role.
    Role(Role),
    /// The class with this index.
    Class(u8),
}

impl Cover {
    /// Its class indices in `legend`.
    pub fn classes(self, legend: &Legend) -> ClassSet {
        match self {
            Self::Role(role) => legend.classes_of(role),
            Self::Class(index) => [index].into_iter().collect(),
        }
    }
}

/// A set of cells. Nodata is in none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mask {
    /// Cells of the cover.
    Is(Cover),
    /// Cells of any other class.
    IsNot(Cover),
    /// Cells that were the cover on the earlier map.
    Was(Cover),
    /// Cells that have become the cover since the earlier map.
    Gained(Cover),
    /// Cells that have stopped being the cover since the earlier map.
    Lost(Cover),
    /// Cells that have changed class since the earlier map, but not to the cover.
    ChangedOtherwise(Cover),
}

impl Mask {
    /// `None` if it needs an earlier map and there is none.
    pub(super) fn mark(
        self,
        legend: &Legend,
        map: ArrayView2<'_, u8>,
        earlier: Option<ArrayView2<'_, u8>>,
    ) -> Option<ByteLayer> {
        let (Self::Is(cover)
        | Self::IsNot(cover)
        | Self::Was(cover)
        | Self::Gained(cover)
        | Self::Lost(cover)
        | Self::ChangedOtherwise(cover)) = self;
        let classes = cover.classes(legend);
        // One class is the usual cover, and unlike a look-up, a comparison vectorises.
        match classes.iter().collect::<Vec<_>>()[..] {
            [only] => self.mark_by(move |class| class == only, map, earlier),
            _ => self.mark_by(|class| classes.contains(class), map, earlier),
        }
    }

    fn mark_by(
        self,
        covers: impl Fn(u8) -> bool + Sync + Copy,
        map: ArrayView2<'_, u8>,
        earlier: Option<ArrayView2<'_, u8>>,
    ) -> Option<ByteLayer> {
        Some(match self {
            Self::Is(_) => ByteLayer::of(map, map, move |now, _| covers(now)),
            Self::IsNot(_) => ByteLayer::of(map, map, move |now, _| !covers(now)),
            Self::Was(_) => ByteLayer::of(map, earlier?, move |_, then| covers(then)),
            Self::Gained(_) => ByteLayer::of(map, earlier?, move |now, then| covers(now) & !covers(then)),
            Self::Lost(_) => ByteLayer::of(map, earlier?, move |now, then| !covers(now) & covers(then)),
            Self::ChangedOtherwise(_) => {
                ByteLayer::of(map, earlier?, move |now, then| (now != then) & !covers(now))
            }
        })
    }
}

/// A byte for each cell, in row-major order.
pub(super) struct ByteLayer(pub(super) Array2<u8>);

impl ByteLayer {
    /// 1 where both maps have data and `test` holds.
    pub(super) fn of(
        a: ArrayView2<'_, u8>,
        b: ArrayView2<'_, u8>,
        test: impl Fn(u8, u8) -> bool + Sync + Copy,
    ) -> Self {
        const PIECE: usize = 1 << 16;
        let mut marks = Array2::zeros(a.dim());
        let a = row_major(a);
        let b = row_major(b);
        let pieces = marks.as_slice_mut().expect("the array is in row-major order").par_chunks_mut(PIECE);
        pieces.zip(a.par_chunks(PIECE)).zip(b.par_chunks(PIECE)).for_each(|((marks, a), b)| {
            // A copy of its own, which the writes cannot alias.
            #[allow(clippy::redundant_locals)]
            let test = test;
            for ((mark, &a), &b) in marks.iter_mut().zip(a).zip(b) {
                *mark = u8::from((a != NODATA) & (b != NODATA) & test(a, b));
            }
        });
        Self(marks)
    }

    pub(super) fn row(&self, row: usize) -> &[u8] {
        let cols = self.0.ncols();
        &self.0.as_slice().expect("the array is in row-major order")[row * cols..][..cols]
    }

    pub(super) fn sides(&self, row: usize, span: Range<usize>, values: &mut [f32]) {
        let line = self.row(row);
        let beside = |col: usize| line.get(col).copied().unwrap_or(0);
        for (value, col) in values.iter_mut().zip(span.clone()) {
            *value = (beside(col.wrapping_sub(1)) + beside(col + 1)).into();
        }
        for row in [row.wrapping_sub(1), row + 1].into_iter().filter(|&row| row < self.0.nrows()) {
            values
                .iter_mut()
                .zip(&self.row(row)[span.clone()])
                .for_each(|(value, &mark)| *value += f32::from(mark));
        }
    }

    pub(super) fn count(&self, row: usize, span: Range<usize>, radius: usize, values: &mut [f32]) {
        // Bytes are the fastest, and hold the count of a window of up to 15 by 15.
        if radius <= 7 {
            self.fold_window(row, span.clone(), radius, values, |a: u8, b| a + b);
        } else {
            self.fold_window(row, span.clone(), radius, values, |a: f32, b| a + b);
        }
        values.iter_mut().zip(&self.row(row)[span]).for_each(|(value, &own)| *value -= f32::from(own));
    }

    pub(super) fn largest(&self, row: usize, span: Range<usize>, radius: usize, values: &mut [f32]) {
        self.fold_window(row, span, radius, values, u8::max);
    }

    /// Folds each cell's square window, down the columns and then along the row, in pieces that fit the stack.
    fn fold_window<T: Copy + From<u8> + Into<f32>>(
        &self,
        row: usize,
        span: Range<usize>,
        radius: usize,
        values: &mut [f32],
        fold: impl Fn(T, T) -> T,
    ) {
        const PIECE: usize = 64;
        let (rows, cols) = self.0.dim();
        let mut small = [T::from(0); PIECE + 32];
        let mut large = Vec::new();
        large.resize(if radius > 16 { PIECE + 2 * radius } else { 0 }, T::from(0));
        let columns = if radius > 16 { &mut large[..] } else { &mut small[..] };
        for (values, first) in values.chunks_mut(PIECE).zip(span.step_by(PIECE)) {
            let inside = first.saturating_sub(radius)..(first + values.len() + radius).min(cols);
            columns.fill(T::from(0));
            for row in row.saturating_sub(radius)..(row + radius + 1).min(rows) {
                let pairs =
                    columns[inside.start + radius - first..].iter_mut().zip(&self.row(row)[inside.clone()]);
                pairs.for_each(|(column, &mark)| *column = fold(*column, mark.into()));
            }
            let mut windows = [T::from(0); PIECE];
            for shift in 0..=2 * radius {
                windows
                    .iter_mut()
                    .zip(&columns[shift..][..PIECE])
                    .for_each(|(window, &column)| *window = fold(*window, column));
            }
            values.iter_mut().zip(windows).for_each(|(value, window)| *value = window.into());
        }
    }
}
