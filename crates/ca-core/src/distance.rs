//! Exact Euclidean distance to the nearest marked cell.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, Zip};
use rayon::prelude::*;

use crate::{CellShape, Grid, Result};

/// Cells count as alike if their sides differ by at most this share, and their shear is at most this share of
/// their height. Distances measured with any one of them are then within half of it.
const ALIKE: f64 = 0.01;
/// Columns that one thread sweeps together.
const STRIP: usize = 512;
/// Cells of a row that are worked out together.
const LANES: usize = 16;

/// Metres from the centre of each cell to the centre of the nearest cell for which `is_source` holds.
///
/// Sources are at 0; with no source every cell is infinitely far. The transform goes down the columns and then
/// along the rows, and is exact, to the rounding of `f32`, for cells that are not square. Where cells are sheared, or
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
    let strips = distance
        .axis_chunks_iter_mut(Axis(1), STRIP)
        .into_par_iter()
        .zip(layer.axis_chunks_iter(Axis(1), STRIP));
    strips.for_each(|(strip, layer)| rows_to_source(strip, layer, &is_source));
    distance.outer_iter_mut().into_par_iter().enumerate().for_each(|(row, line)| {
        let line = line.into_slice().expect("a new array is in row-major order");
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || along_row(line, grid.row_shape(row)),
        );
    });
    Ok(distance)
}

/// Writes how many rows each cell of `strip` is from the nearest source in its own column.
fn rows_to_source<T>(
    mut strip: ArrayViewMut2<'_, f32>,
    layer: ArrayView2<'_, T>,
    is_source: impl Fn(&T) -> bool,
) {
    let mut away = Array1::from_elem(strip.ncols(), f32::INFINITY);
    for (line, values) in strip.outer_iter_mut().zip(layer.outer_iter()) {
        Zip::from(line).and(values).and(&mut away).for_each(|own, value, away| {
            *away = std::hint::select_unpredictable(is_source(value), 0.0, *away + 1.0);
            *own = *away;
        });
    }
    for line in strip.outer_iter_mut().rev() {
        Zip::from(line).and(&mut away).for_each(|own, away| {
            *away = lesser(*away + 1.0, *own);
            *own = *away;
        });
    }
}

/// Turns a row of [`rows_to_source`] into metres, among cells of this shape.
///
/// The column of the nearest source never falls from west to east. So it is found for every `LANES`th cell by bisection,
/// and the cells between two of those try only the columns between theirs.
#[inline(always)]
fn along_row(line: &mut [f32], cell: CellShape) {
    let (cols, aspect) = (line.len(), (cell.height / cell.width) as f32);
    // Squared distances from the row, in cell widths.
    let mut squares = vec![f32::INFINITY; cols + LANES];
    for (square, &rows) in squares.iter_mut().zip(&*line) {
        *square = (rows * aspect) * (rows * aspect);
    }
    let parts = cols.div_ceil(LANES);
    let mut nearest = vec![0; parts + 1];
    nearest[0] = nearest_column(&squares, 0, 0, cols - 1);
    nearest[parts] = nearest_column(&squares, parts * LANES, nearest[0], cols - 1);
    for level in (0..parts.next_power_of_two().ilog2()).rev() {
        let step = 1 << level;
        for part in (step..parts).step_by(2 * step) {
            nearest[part] =
                nearest_column(&squares, part * LANES, nearest[part - step], nearest[parts.min(part + step)]);
        }
    }
    // The distances are summed in metres, so that whole numbers of them come out whole.
    let (width, height) = (cell.width as f32, cell.height as f32);
    for (square, &rows) in squares.iter_mut().zip(&*line) {
        *square = (rows * height) * (rows * height);
    }
    for (part, metres) in line.chunks_mut(LANES).enumerate() {
        let mut least = [f32::INFINITY; LANES];
        let mut across = lanes_from((part * LANES) as f32 - nearest[part] as f32);
        for &square in &squares[nearest[part]..=nearest[part + 1]] {
            for lane in 0..LANES {
                let metres = across[lane] * width;
                least[lane] = lesser(metres * metres + square, least[lane]);
                across[lane] -= 1.0;
            }
        }
        for least in &mut least {
            *least = least.sqrt();
        }
        metres.copy_from_slice(&least[..metres.len()]);
    }
}

/// The column from `first` to `last` whose source is nearest to the cell in `col`.
#[inline(always)]
fn nearest_column(squares: &[f32], col: usize, first: usize, last: usize) -> usize {
    // No nearer source is further along the row than that of the cell's own column is from it.
    let reach = squares[col].sqrt() as usize;
    let first = col.saturating_sub(reach).clamp(first, last);
    let last = col.saturating_add(reach).clamp(first, last);
    let mut least = [f32::INFINITY; LANES];
    let mut across = lanes_from(first as f32 - col as f32);
    let mut offsets = across;
    for squares in squares[first..].as_chunks::<LANES>().0.iter().take((last - first) / LANES + 1) {
        for lane in 0..LANES {
            let square = across[lane] * across[lane] + squares[lane];
            offsets[lane] = if square < least[lane] { across[lane] } else { offsets[lane] };
            least[lane] = lesser(square, least[lane]);
            across[lane] += LANES as f32;
        }
    }
    // The bits of a square order as it does.
    let mut best = u64::MAX;
    for lane in 0..LANES {
        best = best.min(u64::from(least[lane].to_bits()) << 32 | u64::from(offsets[lane].to_bits()));
    }
    ((col as f32 + f32::from_bits(best as u32)) as usize).min(last)
}

#[inline(always)]
fn lanes_from(first: f32) -> [f32; LANES] {
    let mut lanes = [first; LANES];
    for (lane, value) in (0u8..).zip(&mut lanes) {
        *value += f32::from(lane);
    }
    lanes
}

/// Unlike `f32::min`, it is one vector instruction.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// Metres to the nearest source in a cell's own row or in one that comes before it in `rows`.
///
/// Shear makes the transform inseparable, so the sources on one row's envelope are carried to the next. A source
/// that leaves the envelope cannot return, since its Voronoi region is convex. The envelope is Felzenszwalb and
/// Huttenlocher's (2012).
fn sweep<T>(
    layer: ArrayView2<'_, T>,
    grid: &Grid,
    rows: impl Iterator<Item = usize>,
    is_source: impl Fn(&T) -> bool,
) -> Array2<f32> {
    let mut distance = Array2::from_elem(grid.shape(), f32::INFINITY);
    let mut envelope: Vec<Parabola> = Vec::new();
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
struct Parabola {
    vertex: f64,
    minimum: f64,
    /// The column from which it is the lowest.
    lowest_from: f64,
    source: (usize, usize),
}

impl Parabola {
    /// For a source that is `offset` cell widths from the row.
    fn new(vertex: f64, offset: f64, source: (usize, usize)) -> Self {
        Self { vertex, minimum: offset.powi(2), lowest_from: f64::NEG_INFINITY, source }
    }
}

/// Keeps those of `parabolas`, whose vertices rise, that are the lowest somewhere.
fn lower_envelope(parabolas: impl Iterator<Item = Parabola>, envelope: &mut Vec<Parabola>) {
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
fn lowest_by_column(mut envelope: &[Parabola]) -> impl Iterator<Item = &Parabola> {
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
    use crate::Stream;

    #[test]
    fn equals_a_search_of_every_source() {
        for seed in 0..120 {
            let draw = Stream::new(seed, "sources");
            let (rows, cols) = (1 + seed as usize % 17, 1 + seed as usize * 7 % 151);
            let density = [0.0, 0.003, 0.02, 0.3, 1.0][seed as usize % 5];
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
                assert!(metres == slow || (metres - slow).abs() < 1e-6 * slow, "{metres} against {slow}");
            }
        }
    }
}
