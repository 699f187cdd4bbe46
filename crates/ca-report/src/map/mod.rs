//! Rasters as pictures with a key.

mod animation;
mod dates;
mod figure;
mod key;
mod land;
mod outline;
mod overlay;
mod panel;
mod picture;
mod pixels;
mod quantity;

use ca_core::{Grid, NODATA};
pub(crate) use dates::{Date, Recolouring};
pub use key::Category;
use key::Key;
pub(crate) use land::{change_key, growth_key};
use ndarray::Array2;
pub(crate) use overlay::{Line, Overlay, Overlays};
pub use panel::Panel;
pub(crate) use panel::panels_html;
pub(crate) use picture::Picture;
pub use quantity::Ramp;

use crate::controls::Choice;
use crate::palette::GREY;

/// A raster, ready to draw with its key, scale bar and north arrow. It borrows nothing.
///
/// A grid of more than 4,096 × 4,096 cells, or 8,192 a side, is downsampled as it is read, and the page says so. A pixel
/// then shows the mean of a quantity. Each category keeps its share of the area, so equal amounts look equal.
#[derive(Clone, Debug)]
pub struct Map {
    pub(crate) title: String,
    caption: String,
    /// West to east through the middle row, and north to south, in metres.
    extent: (f64, f64),
    /// Indices into `colours`, or `NODATA`.
    pixels: Array2<u8>,
    cells_per_side: usize,
    /// A finer picture than `pixels`, if the grid is too large to keep them all. It is compressed.
    detail: Option<picture::Encoded>,
    /// The first are those of the key.
    colours: Vec<[u8; 3]>,
    key: Key,
    dates: dates::Dates,
    pub(crate) choice: Option<Choice>,
    /// The name of its animation, if it is to have one.
    pub(crate) animation: Option<&'static str>,
}

impl Map {
    /// Any categories. `category(row, column)` gives an index into `categories`; `None`, or an index past them,
    /// is left blank. If there are more than 255, the last are drawn as one.
    ///
    /// ```
    /// use ca_report::{Category, Map, Page, palette};
    ///
    /// let key = vec![Category::new("same", palette::BACKGROUND), Category::new("differs", palette::BLUE).prominent()];
    /// let grid = ca_core::Grid::new(20, 30, 100.0, 100.0)?;
    /// let map = Map::categories("Difference", &grid, key, |row, col| Some(usize::from(row == col)));
    /// assert_eq!(Page::new("Plans", "").maps([map]).render()[1].name, "figures/difference.svg");
    /// # Ok::<(), ca_core::Error>(())
    /// ```
    pub fn categories(
        title: impl Into<String>,
        grid: &Grid,
        categories: Vec<Category>,
        category: impl Fn(usize, usize) -> Option<usize> + Sync,
    ) -> Self {
        let (categories, index) = in_bytes(categories);
        let colours = categories.iter().map(|own| own.colour).collect();
        let side = pixels::finest_side(grid.shape());
        let finest =
            pixels::proportional(grid.shape(), side, &categories, |row, col| index(category(row, col)));
        Self::new(title.into(), grid, (finest, side), colours, Key::Categories(categories))
    }

    /// `finest` has pixels of `side` cells.
    fn new(
        title: String,
        grid: &Grid,
        (finest, side): (Array2<u8>, usize),
        colours: Vec<[u8; 3]>,
        key: Key,
    ) -> Self {
        let mut map = Self {
            title,
            caption: String::new(),
            extent: (
                grid.cols() as f64 * grid.cell_width(grid.rows() / 2),
                grid.rows() as f64 * grid.cell_height(),
            ),
            pixels: finest,
            cells_per_side: side,
            detail: None,
            colours,
            key,
            dates: dates::Dates::Timeless,
            choice: None,
            animation: None,
        };
        let coarser = pixels::kept_side(map.pixels.dim());
        if coarser > 1 {
            map.detail = Some(map.encoded(map.pixels.view(), map.cells_per_side));
            map.pixels = map.reduced(map.pixels.view(), coarser).into_owned();
            map.cells_per_side *= coarser;
        }
        map
    }

    /// Puts a sentence on how to read it under the map.
    #[must_use]
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// Shows it only while the page's menu has this choice.
    pub(crate) fn shown_for(self, choice: Choice) -> Self {
        Self { choice: Some(choice), ..self }
    }

    /// Saves its dates as `figures/{name}.gif` too.
    pub(crate) fn animated(self, name: &'static str) -> Self {
        Self { animation: Some(name), ..self }
    }
}

/// At most 255 categories, and the byte that stands for each of those given.
fn in_bytes(mut categories: Vec<Category>) -> (Vec<Category>, impl Fn(Option<usize>) -> u8 + Sync) {
    let count = categories.len();
    let last = usize::from(NODATA) - 1;
    if count > last + 1 {
        let is_prominent = categories.drain(last..).any(|category| category.is_prominent);
        categories.push(Category { is_prominent, ..Category::new("others", GREY) });
    }
    (categories, move |index: Option<usize>| {
        index.filter(|&own| own < count).map_or(NODATA, |own| own.min(last) as u8)
    })
}

/// A round length near a fifth of `metres`: its share of them, and its label. `report.js` does the same on zooming.
fn scale_bar(metres: f64) -> (f64, String) {
    use crate::text::{brief, round_down};
    let length = round_down(metres / 4.0);
    let label = if length >= 1000.0 { brief(length / 1000.0) + " km" } else { brief(length) + " m" };
    (length / metres, label)
}
