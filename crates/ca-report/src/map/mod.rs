//! Rasters as small pictures with a key.

mod figure;
mod land;
mod panel;
mod pixels;
mod quantity;

use ca_core::{Grid, NODATA};
use ndarray::Array2;
pub use panel::Panel;
pub(crate) use panel::panels_html;
pub(crate) use pixels::Picture;
pub use quantity::Ramp;

use crate::palette::GREY;

/// A raster, ready to draw with its key and scale bar. It borrows nothing.
///
/// A grid of more than three million cells, or 4,096 a side, is downsampled as it is read, and the page says so.
/// A pixel then shows the mean of a quantity, or the commonest category, preferring
/// [prominent](Category::prominent) ones.
#[derive(Clone, Debug)]
pub struct Map {
    pub(crate) title: String,
    caption: String,
    /// West to east through the middle row, and north to south, in metres.
    extent: (f64, f64),
    /// Indices into the key's colours, or `NODATA`.
    pixels: Array2<u8>,
    cells_per_side: usize,
    key: Key,
    /// The first category that is a date, if the map is a timeline.
    first_date: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
enum Key {
    Categories(Vec<Category>),
    /// Labels are evenly spaced from the first colour to the last.
    Ramp {
        colours: Vec<[u8; 3]>,
        labels: [String; 3],
    },
}

/// An entry in a map's key.
#[derive(Clone, Debug, PartialEq)]
pub struct Category {
    name: String,
    colour: [u8; 3],
    is_prominent: bool,
}

impl Category {
    /// A category with this red, green and blue. One with an empty name is drawn, but left out of the key.
    pub fn new(name: impl Into<String>, colour: [u8; 3]) -> Self {
        Self { name: name.into(), colour, is_prominent: false }
    }

    /// Lets it win a downsampled pixel from commoner categories, so that sparse change stays visible. One cell is
    /// enough, unless prominent cells are so many that they would flood the map.
    #[must_use]
    pub fn prominent(self) -> Self {
        Self { is_prominent: true, ..self }
    }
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
        mut categories: Vec<Category>,
        category: impl Fn(usize, usize) -> Option<usize> + Sync,
    ) -> Self {
        let count = categories.len();
        let last = usize::from(NODATA) - 1;
        if count > last + 1 {
            let is_prominent = categories.drain(last..).any(|category| category.is_prominent);
            categories.push(Category { is_prominent, ..Category::new("others", GREY) });
        }
        let side = pixels::cells_per_side(grid.shape());
        let pixels = pixels::commonest(grid.shape(), side, &categories, |row, col| {
            category(row, col).filter(|&index| index < count).map_or(NODATA, |index| index.min(last) as u8)
        });
        Self::new(title.into(), grid, pixels, Key::Categories(categories))
    }

    fn new(title: String, grid: &Grid, pixels: Array2<u8>, key: Key) -> Self {
        let extent =
            (grid.cols() as f64 * grid.cell_width(grid.rows() / 2), grid.rows() as f64 * grid.cell_height());
        let cells_per_side = pixels::cells_per_side(grid.shape());
        Self { title, caption: String::new(), extent, pixels, cells_per_side, key, first_date: None }
    }

    /// Puts a sentence on how to read it under the map.
    #[must_use]
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }
}

impl Key {
    /// The colours of a bar and the labels under it, or the named categories, or both for a timeline.
    fn parts(&self, first_date: Option<usize>) -> (Vec<&Category>, Vec<[u8; 3]>, Vec<&str>) {
        match self {
            Self::Ramp { colours, labels } => {
                (Vec::new(), colours.clone(), labels.iter().map(String::as_str).collect())
            }
            Self::Categories(all) => {
                let first_date = first_date.filter(|first| all.len() - first > 4).unwrap_or(all.len());
                let (plain, dates) = all.split_at(first_date);
                let ends = dates.first().into_iter().chain(dates.last());
                (
                    plain.iter().filter(|category| !category.name.is_empty()).collect(),
                    dates.iter().map(|date| date.colour).collect(),
                    ends.map(|date| date.name.as_str()).collect(),
                )
            }
        }
    }
}

/// A round length near a fifth of `metres`: its share of them, and its label. `report.js` does the same on zooming.
fn scale_bar(metres: f64) -> (f64, String) {
    use crate::text::{brief, round_down};
    let length = round_down(metres / 4.0);
    let label = if length >= 1000.0 { brief(length / 1000.0) + " km" } else { brief(length) + " m" };
    (length / metres, label)
}
