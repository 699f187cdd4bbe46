//! Downsampling, and encoding as PNG.

use base64::prelude::{BASE64_STANDARD, Engine};
use ca_core::NODATA;
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::{Category, Key, Map};

const MAX_PIXELS: usize = 3_000_000;
const MAX_SIDE: usize = 4096;
/// About the width of a map on the page.
const OVERVIEW_SIDE: usize = 480;

/// A map's pixels as a PNG.
pub(crate) struct Picture {
    pub(super) data_url: String,
    /// A coarser picture for the zoomed-out page, where a browser would blur sparse change away.
    pub(super) overview_url: Option<String>,
    /// The side of a pixel, in cells.
    cells_per_side: usize,
}

impl Picture {
    /// The bytes that it adds to the page.
    pub(crate) fn size(&self) -> usize {
        self.data_url.len() + self.overview_url.as_ref().map_or(0, String::len)
    }
}

pub(super) fn cells_per_side((rows, cols): (usize, usize)) -> usize {
    let for_area = ((rows * cols) as f64 / MAX_PIXELS as f64).sqrt().ceil() as usize;
    for_area.max(rows.max(cols).div_ceil(MAX_SIDE))
}

type Span = std::ops::Range<usize>;

/// One pixel for each square of `side` cells. `reducer` makes a function, with its own scratch, for each row.
fn reduced<R: FnMut(Span, Span) -> u8>(
    (rows, cols): (usize, usize),
    side: usize,
    reducer: impl Fn() -> R + Sync,
) -> Array2<u8> {
    let mut pixels = Array2::zeros((rows.div_ceil(side), cols.div_ceil(side)));
    pixels.axis_iter_mut(Axis(0)).into_par_iter().enumerate().for_each(|(row, mut line)| {
        let mut reduce = reducer();
        for (col, pixel) in line.iter_mut().enumerate() {
            *pixel = reduce(row * side..rows.min((row + 1) * side), col * side..cols.min((col + 1) * side));
        }
    });
    pixels
}

/// The commonest category of each square, or its commonest prominent one if it has [enough](quorum) such cells.
pub(super) fn commonest(
    shape: (usize, usize),
    side: usize,
    categories: &[Category],
    cell: impl Fn(usize, usize) -> u8 + Sync,
) -> Array2<u8> {
    let mut is_prominent = [false; 256];
    is_prominent.iter_mut().zip(categories).for_each(|(flag, own)| *flag = own.is_prominent);
    let cell = &cell;
    let is_prominent = &is_prominent;
    let quorum = match side > 1 && is_prominent.contains(&true) {
        true => quorum(shape, side, |row, col| is_prominent[usize::from(cell(row, col))]),
        false => 1,
    };
    reduced(shape, side, || {
        let mut votes = [0usize; 256];
        let mut seen = Vec::new();
        move |rows: Span, cols: Span| {
            let first = cell(rows.start, cols.start);
            if side == 1 || rows.clone().all(|row| cols.clone().all(|col| cell(row, col) == first)) {
                return first;
            }
            let mut prominent = 0;
            for row in rows {
                for col in cols.clone() {
                    let index = usize::from(cell(row, col));
                    if votes[index] == 0 {
                        seen.push(index);
                    }
                    votes[index] += 1;
                    prominent += usize::from(is_prominent[index]);
                }
            }
            // Ties go to the last seen, which favours no category.
            let tallies = seen.drain(..).map(|own| (own, std::mem::take(&mut votes[own])));
            let winner =
                tallies.max_by_key(|&(own, votes)| (is_prominent[own] == (prominent >= quorum), votes));
            winner.map_or(NODATA, |(index, _)| index as u8)
        }
    })
}

/// How many changed cells a square needs to be drawn as changed, judged on a sample of squares.
///
/// One is enough while change is sparse. Where it is common that would flood the map, so the number rises until
/// change covers at most 2% of the picture, or half as much again as it really does.
fn quorum((rows, cols): (usize, usize), side: usize, changed: impl Fn(usize, usize) -> bool) -> usize {
    let mut counts = Vec::new();
    for top in (0..rows).step_by(side * rows.div_ceil(side).div_ceil(128)) {
        counts.extend((0..cols).step_by(side).map(|left| {
            let in_row = |row| (left..cols.min(left + side)).filter(|&col| changed(row, col)).count();
            (top..rows.min(top + side)).map(in_row).sum::<usize>()
        }));
    }
    let area = side.min(rows) * side.min(cols);
    let allowed = (counts.iter().sum::<usize>() * 3 / (2 * area)).max(counts.len() / 50);
    counts.sort_unstable_by(|a, b| b.cmp(a));
    counts.get(allowed).map_or(1, |count| count + 1).min(area.div_ceil(2))
}

/// The `level` of the mean of each square's finite values.
pub(super) fn mean(
    shape: (usize, usize),
    side: usize,
    cell: impl Fn(usize, usize) -> f32 + Sync,
    level: impl Fn(f64) -> u8 + Sync,
) -> Array2<u8> {
    reduced(shape, side, || {
        |rows: Span, cols: Span| {
            let mut sum = 0.0;
            let mut count = 0u32;
            for row in rows {
                for value in cols.clone().map(|col| cell(row, col)).filter(|value| value.is_finite()) {
                    (sum, count) = (sum + f64::from(value), count + 1);
                }
            }
            if count == 0 { NODATA } else { level(sum / f64::from(count)) }
        }
    })
}

impl Map {
    /// The picture, with pixels `coarser` times as wide as the map's own.
    pub(crate) fn picture(&self, coarser: usize) -> Picture {
        let (shape, pixel) = (self.pixels.dim(), |row, col| self.pixels[(row, col)]);
        let pixels = match &self.key {
            _ if coarser == 1 => ndarray::CowArray::from(self.pixels.view()),
            Key::Categories(categories) => commonest(shape, coarser, categories, pixel).into(),
            Key::Ramp { .. } => {
                let level =
                    |row, col| if pixel(row, col) == NODATA { f32::NAN } else { pixel(row, col).into() };
                mean(shape, coarser, level, |level| level.round() as u8).into()
            }
        };
        let mut colours = match &self.key {
            Key::Categories(categories) => categories.iter().map(|category| category.colour).collect(),
            Key::Ramp { colours, .. } => colours.clone(),
        };
        colours.resize(256, [255; 3]);
        let url = |pixels: ndarray::ArrayView2<'_, u8>| {
            let png = indexed_png(pixels, &colours).expect("a picture is not empty, and goes to memory");
            format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png))
        };
        let side = pixels.nrows().max(pixels.ncols()).div_ceil(OVERVIEW_SIDE);
        let overview = match &self.key {
            Key::Categories(all) if side > 2 && all.iter().any(|own| own.is_prominent) => {
                Some(commonest(pixels.dim(), side, all, |row, col| pixels[(row, col)]))
            }
            _ => None,
        };
        Picture {
            data_url: url(pixels.view()),
            overview_url: overview.map(|pixels| url(pixels.view())),
            cells_per_side: self.cells_per_side * coarser,
        }
    }

    /// The same as [`Map::downsampling_note`], for the page, which may have an overview too.
    pub(super) fn page_note(&self, picture: &Picture) -> String {
        match (&picture.overview_url, picture.cells_per_side) {
            (None, _) => self.downsampling_note(picture),
            (_, 1) => {
                "Downsampled until you zoom in, with change drawn larger so that it stays visible.".to_owned()
            }
            _ => self.downsampling_note(picture) + " It is coarser still until you zoom in.",
        }
    }

    /// What downsampling did to the map, if anything.
    pub(super) fn downsampling_note(&self, picture: &Picture) -> String {
        let shown = match &self.key {
            _ if picture.cells_per_side == 1 => return String::new(),
            Key::Ramp { .. } => "their mean",
            Key::Categories(all) if all.iter().any(|own| own.is_prominent) => {
                "change first, so that it stays visible but looks larger than it is"
            }
            Key::Categories(_) => "their commonest class",
        };
        format!("Downsampled: a pixel is {0} × {0} cells and shows {shown}.", picture.cells_per_side)
    }
}

fn indexed_png(
    pixels: ndarray::ArrayView2<'_, u8>,
    colours: &[[u8; 3]],
) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixels.ncols() as u32, pixels.nrows() as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(colours.as_flattened().to_vec());
    encoder.set_trns((0..=NODATA).map(|index| if index == NODATA { 0 } else { 255 }).collect::<Vec<u8>>());
    encoder.set_deflate_compression(png::DeflateCompression::Level(3));
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&ca_core::row_major(pixels))?;
    writer.finish()?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    fn key() -> [Category; 3] {
        let plain = Category::new("", [0; 3]);
        [plain.clone(), plain.clone(), plain.prominent()]
    }

    #[test]
    fn the_commonest_category_wins_each_square() {
        let cells = array![[0, 0, 0, 1, NODATA], [0, 1, 1, 1, NODATA], [1, 1, 0, 0, 1]];
        let pixels = commonest(cells.dim(), 2, &key(), |row, col| cells[(row, col)]);
        assert_eq!(pixels, array![[0, 1, NODATA], [1, 0, 1]]);
    }

    #[test]
    fn sparse_change_stays_visible_and_common_change_does_not_flood() {
        let lone = commonest((600, 600), 6, &key(), |row, col| if (row, col) == (7, 599) { 2 } else { 0 });
        assert_eq!((lone[(1, 99)], lone.mapv(usize::from).sum()), (2, 2));

        let mut state = 1u64;
        let tenth = Array2::from_shape_simple_fn((600, 600), || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            if (state >> 33).is_multiple_of(10) { 2 } else { 0 }
        });
        let pixels = commonest((600, 600), 6, &key(), |row, col| tenth[(row, col)]);
        let drawn = pixels.iter().filter(|&&pixel| pixel == 2).count();
        assert!((500..=1500).contains(&drawn), "{drawn} of 10,000 pixels");
    }

    #[test]
    fn a_mean_passes_over_holes() {
        let cells = array![[2.0, f32::NAN, f32::NAN], [4.0, 9.0, f32::NAN]];
        assert_eq!(
            mean(cells.dim(), 2, |row, col| cells[(row, col)], |mean| mean as u8),
            array![[5, NODATA]]
        );
    }

    #[test]
    fn large_and_long_grids_are_downsampled() {
        assert_eq!([(1, 1), (1500, 2000), (10_000, 10_000), (1, 9000)].map(cells_per_side), [1, 1, 6, 3]);
    }
}
