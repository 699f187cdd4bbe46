//! The lines between the areas of a raster, and places for their labels.

use std::fmt::Write;

use ndarray::Array2;

/// More would make the page slow to pan.
const MAX_SIDES: usize = 200_000;
/// Labels are placed on a grid of about this many cells each way.
const LABEL_GRID: usize = 200;

/// East, south, west and north, as columns and rows.
const HEADINGS: [[isize; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

/// Lines along the sides of cells.
pub(super) struct Outline {
    /// SVG path data, in columns and rows.
    pub(super) path: String,
    /// The corner on it, as `[column, row]`, that is nearest to its middle.
    pub(super) middle: [f64; 2],
    /// Whether it follows a coarser grid than the map's.
    pub(super) is_simplified: bool,
}

impl Outline {
    /// The sides between cells of two different areas, if there are any. A cell of `None` borders nothing.
    pub(super) fn between<T: PartialEq>(
        (rows, cols): (usize, usize),
        area: impl Fn((usize, usize)) -> Option<T>,
    ) -> Option<Self> {
        let mut stride = 1;
        loop {
            let shape = (rows.div_ceil(stride), cols.div_ceil(stride));
            let (corners, count) = sides(shape, |(row, col)| area((row * stride, col * stride)));
            if count <= MAX_SIDES {
                return Self::joined(corners, stride);
            }
            stride *= 2;
        }
    }

    /// Walks along the sides, straight on where it can, and takes each once.
    fn joined(mut corners: Array2<u8>, stride: usize) -> Option<Self> {
        let mut path = String::new();
        let mut visited = Vec::new();
        for first in ndarray::indices(corners.dim()) {
            while corners[first] != 0 {
                _ = write!(path, "M{} {}", first.1 * stride, first.0 * stride);
                let mut corner = first;
                while corners[corner] != 0 {
                    let heading = corners[corner].trailing_zeros() as usize;
                    let [east, south] = HEADINGS[heading];
                    let mut length = 0;
                    while corners[corner] & 1 << heading != 0 {
                        corners[corner] ^= 1 << heading;
                        corner = (corner.0.wrapping_add_signed(south), corner.1.wrapping_add_signed(east));
                        corners[corner] ^= 1 << ((heading + 2) % 4);
                        length += (east + south) * stride as isize;
                        visited.push([corner.1, corner.0].map(|own| (own * stride) as f64));
                    }
                    _ = write!(path, "{}{length}", if south == 0 { 'h' } else { 'v' });
                }
            }
        }
        let mean = [0, 1].map(|axis| visited.iter().map(|own| own[axis]).sum::<f64>() / visited.len() as f64);
        let gap = |own: &[f64; 2]| (own[0] - mean[0]).hypot(own[1] - mean[1]);
        let middle = visited.into_iter().min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
        Some(Self { path, middle, is_simplified: stride > 1 })
    }
}

/// For each corner of cells, a bit for each of the [`HEADINGS`] in which a side leaves it; and how many sides there are.
fn sides<T: PartialEq>(
    (rows, cols): (usize, usize),
    area: impl Fn((usize, usize)) -> Option<T>,
) -> (Array2<u8>, usize) {
    let mut corners = Array2::zeros((rows + 1, cols + 1));
    let mut count = 0;
    let mut above = Vec::new();
    for row in 0..rows {
        let line = Vec::from_iter((0..cols).map(|col| area((row, col))));
        for (col, own) in line.iter().enumerate().filter(|(_, own)| own.is_some()) {
            let differs =
                |other: Option<&Option<T>>| other.is_some_and(|other| other.is_some() && other != own);
            if differs(above.get(col)) {
                corners[(row, col)] |= 0b0001;
                corners[(row, col + 1)] |= 0b0100;
                count += 1;
            }
            if differs(line.get(col.wrapping_sub(1))) {
                corners[(row, col)] |= 0b0010;
                corners[(row + 1, col)] |= 0b1000;
                count += 1;
            }
        }
        above = line;
    }
    (corners, count)
}

/// Where a zone's label goes.
#[derive(Clone, Copy, Default)]
pub(super) struct Interior {
    /// The `[column, row]` that is about the farthest from the zone's edge.
    pub(super) place: [f64; 2],
    /// About how many cells the zone has; 0 if it was too small to find.
    pub(super) cells: usize,
}

/// One for each of `count` zones.
pub(super) fn interiors(
    (rows, cols): (usize, usize),
    count: usize,
    zone: impl Fn((usize, usize)) -> Option<u16>,
) -> Vec<Interior> {
    let stride = rows.max(cols).div_ceil(LABEL_GRID);
    let shape = (rows.div_ceil(stride), cols.div_ceil(stride));
    let zones = Array2::from_shape_fn(shape, |(row, col)| zone((row * stride, col * stride)));
    // City-block distance to another zone or the grid's edge, in a pass from each of two corners.
    let mut depths = Array2::from_elem(shape, u16::MAX);
    let cells = Vec::from_iter(ndarray::indices(shape));
    let passes = cells.iter().map(|&cell| (cell, -1)).chain(cells.iter().rev().map(|&cell| (cell, 1)));
    for ((row, col), back) in passes {
        for other in [(row.wrapping_add_signed(back), col), (row, col.wrapping_add_signed(back))] {
            let depth = if zones.get(other) == Some(&zones[(row, col)]) { depths[other] } else { 0 };
            depths[(row, col)] = depths[(row, col)].min(depth + 1);
        }
    }
    let mut found = vec![(0, Interior::default()); count];
    for cell in cells {
        let Some((deepest, interior)) = zones[cell].and_then(|zone| found.get_mut(usize::from(zone))) else {
            continue;
        };
        interior.cells += stride * stride;
        if depths[cell] > *deepest {
            *deepest = depths[cell];
            interior.place = [cell.1, cell.0].map(|own| (own * stride) as f64 + 0.5);
        }
    }
    found.into_iter().map(|(_, interior)| interior).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_run_between_areas_but_not_along_nodata_or_the_frame() {
        let areas = ndarray::array![[1, 1, 2, 0], [1, 2, 2, 0], [1, 2, 2, 2]];
        let outline = Outline::between(areas.dim(), |cell| Some(areas[cell]).filter(|&own| own != 0));
        assert_eq!(outline.unwrap().path, "M2 0v1h-1v2");
        assert!(Outline::between((3, 3), |_| Some(true)).is_none());
    }

    #[test]
    fn noise_is_simplified() {
        let outline =
            Outline::between((900, 900), |(row, col)| Some((row * 7 + col * col) % 11 < 5)).unwrap();
        assert!(outline.is_simplified && outline.path.len() < 1_500_000);
    }

    #[test]
    fn the_label_of_a_ring_is_on_the_ring() {
        let zone = |(row, col): (usize, usize)| Some(u16::from(row.abs_diff(50).max(col.abs_diff(50)) < 30));
        let found = interiors((101, 101), 2, zone);
        assert_eq!((found[1].place, found[1].cells), ([50.5, 50.5], 59 * 59));
        assert_eq!(zone((found[0].place[1] as usize, found[0].place[0] as usize)), Some(0));
    }
}
