//! Exact Euclidean distance to the nearest marked cell.

use ndarray::{Array2, ArrayView2, Axis, Zip};
use rayon::prelude::*;

use crate::{Grid, Result};

/// Cells count as alike if their sides differ by at most this share, and their shear is at most this share of
/// their height. Distances measured with any one of them are then within half of it.
const ALIKE: f64 = 0.01;

/// Metres from the centre of each cell to the centre of the nearest cell for which `is_source` holds.
///
/// Sources are at 0; with no source every cell is infinitely far. The transform is Felzenszwalb and
/// Huttenlocher's (2012), linear in the cells and exact for cells that are not square. Where cells are sheared, or
/// vary by over 1%, the nearest source is found among cells like the middle one of each row, and its distance is
/// [`Grid::distance`].
///
/// # Errors
/// If `layer` does not fit the grid.
///
/// ```
/// use ca_core::{Grid, distance_to};
/// use ndarray::array;
///
/// let grid = Grid::new(2, 2, 30.0, 40.0)?;
/// let metres = distance_to(array![[1, 0], [0, 0]].view(), &grid, |&class| class == 1)?;
/// assert_eq!(metres, array![[0.0, 30.0], [40.0, 50.0]]);
/// # Ok::<(), ca_core::Error>(())
/// ```
pub fn distance_to<T: Sync>(
    layer: ArrayView2<'_, T>,
    grid: &Grid,
    is_source: impl Fn(&T) -> bool + Sync,
) -> Result<Array2<f32>> {
    grid.check("the layer", layer.dim())?;
    let [least, most] = grid.shape_range();
    let spread = (most.width / least.width).max(most.height / least.height) - 1.0;
    if spread.max(most.shear.max(-least.shear) / least.height) > ALIKE {
        let rows = 0..grid.rows();
        let (mut from_north, from_south) = rayon::join(
            || sweep(layer, grid, rows.clone(), &is_source),
            || sweep(layer, grid, rows.clone().rev(), &is_source),
        );
        Zip::from(&mut from_north).and(&from_south).par_for_each(|north, &south| *north = north.min(south));
        return Ok(from_north);
    }
    let mut distance = Array2::zeros(grid.shape());
    Zip::from(&mut distance).and(layer).par_for_each(|rows_away, value| {
        *rows_away = if is_source(value) { 0.0 } else { f32::INFINITY };
    });
    distance.axis_chunks_iter_mut(Axis(1), 1024).into_par_iter().for_each(|mut strip| {
        for _ in 0..2 {
            strip.accumulate_axis_inplace(Axis(0), |previous, here| *here = here.min(previous + 1.0));
            strip.invert_axis(Axis(0));
        }
    });
    distance.outer_iter_mut().into_par_iter().enumerate().for_each_init(
        Vec::new,
        |envelope, (row, mut line)| {
            let cell = grid.row_shape(row);
            let aspect = cell.height / cell.width;
            let columns = line.iter().enumerate().filter(|(_, rows_away)| rows_away.is_finite());
            let parabolas =
                columns.map(|(col, &rows_away)| Parabola::new(col as f64, f64::from(rows_away) * aspect, ()));
            lower_envelope(parabolas, envelope);
            for ((col, metres), lowest) in line.iter_mut().enumerate().zip(lowest_by_column(envelope)) {
                *metres =
                    (((col as f64 - lowest.vertex).powi(2) + lowest.minimum).sqrt() * cell.width) as f32;
            }
        },
    );
    Ok(distance)
}

/// Metres to the nearest source in a cell's own row or in one that comes before it in `rows`.
///
/// Shear makes the transform inseparable, so the sources on one row's envelope are carried to the next. A source
/// that leaves the envelope cannot return, since its Voronoi region is convex.
fn sweep<T>(
    layer: ArrayView2<'_, T>,
    grid: &Grid,
    rows: impl Iterator<Item = usize>,
    is_source: impl Fn(&T) -> bool,
) -> Array2<f32> {
    let mut distance = Array2::from_elem(grid.shape(), f32::INFINITY);
    let mut envelope: Vec<Parabola<(usize, usize)>> = Vec::new();
    let mut candidates = Vec::new();
    for row in rows {
        let cell = grid.row_shape(row);
        let parabola = |source: (usize, usize)| {
            let down = (source.0 as f64 - row as f64) / cell.width;
            Parabola::new(source.1 as f64 + down * cell.shear, down * cell.height, source)
        };
        let line = layer.row(row);
        let own = (0..grid.cols()).filter(|&col| is_source(&line[col])).map(|col| (row, col));
        candidates.extend(envelope.iter().map(|carried| carried.source).chain(own).map(parabola));
        candidates.sort_by(|a, b| a.vertex.total_cmp(&b.vertex).then(a.minimum.total_cmp(&b.minimum)));
        candidates.dedup_by_key(|parabola| parabola.vertex);
        lower_envelope(candidates.drain(..), &mut envelope);
        let cells = distance.row_mut(row).into_iter().enumerate();
        for ((col, metres), lowest) in cells.zip(lowest_by_column(&envelope)) {
            *metres = grid.distance((row, col), lowest.source) as f32;
        }
    }
    distance
}

/// The squared distance to one source, in cell widths, along a row: `(column - vertex)² + minimum`.
struct Parabola<S> {
    vertex: f64,
    minimum: f64,
    /// The column from which it is the lowest.
    lowest_from: f64,
    source: S,
}

impl<S> Parabola<S> {
    /// For a source that is `offset` cell widths from the row.
    fn new(vertex: f64, offset: f64, source: S) -> Self {
        Self { vertex, minimum: offset.powi(2), lowest_from: f64::NEG_INFINITY, source }
    }
}

/// Keeps those of `parabolas`, whose vertices rise, that are the lowest somewhere.
fn lower_envelope<S>(parabolas: impl Iterator<Item = Parabola<S>>, envelope: &mut Vec<Parabola<S>>) {
    envelope.clear();
    for mut next in parabolas {
        while let Some(last) = envelope.last() {
            let slope = (next.minimum - last.minimum) / (next.vertex - last.vertex);
            let crossing = (slope + next.vertex + last.vertex) / 2.0;
            if crossing > last.lowest_from {
                next.lowest_from = crossing;
                break;
            }
            envelope.pop();
        }
        envelope.push(next);
    }
}

/// The lowest parabola at column 0, 1, 2 and so on. It yields nothing if there is none.
fn lowest_by_column<S>(mut envelope: &[Parabola<S>]) -> impl Iterator<Item = &Parabola<S>> {
    (0_u32..).map_while(move |col| {
        while envelope.get(1).is_some_and(|next| next.lowest_from < f64::from(col)) {
            envelope = &envelope[1..];
        }
        envelope.first()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{CellShape, Stream};

    #[test]
    fn equals_a_search_of_every_source() {
        for seed in 0..120 {
            let draw = Stream::new(seed, "sources");
            let (rows, cols) = (1 + seed as usize % 17, 1 + seed as usize * 7 % 23);
            let density = [0.0, 0.02, 0.3, 1.0][seed as usize % 4];
            let shear = [0.0, 25.0, -61.3][seed as usize % 3];
            let sources =
                Array2::from_shape_fn((rows, cols), |(r, c)| draw.uniform((r * cols + c) as u64) <= density);
            let cell = CellShape { width: 25.0, height: 40.0, shear: shear.into() };
            let grid = Grid::with_shapes(rows, cols, ndarray::array![[cell]]).unwrap();
            let fast = distance_to(sources.view(), &grid, |&s| s).unwrap();
            for ((row, col), &metres) in fast.indexed_iter() {
                let slow = sources
                    .indexed_iter()
                    .filter(|(_, source)| **source)
                    .map(|((r, c), _)| (r as f32 - row as f32, c as f32 - col as f32))
                    .map(|(down, across)| (down * 40.0).hypot(across * 25.0 + down * shear))
                    .fold(f32::INFINITY, f32::min);
                assert!(metres == slow || (metres - slow).abs() < 1e-3, "{metres} against {slow}");
            }
        }
    }
}
