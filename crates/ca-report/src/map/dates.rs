//! Maps that change with the page's date.
//!
//! One picture holds every date. Each colour of its palette stands for a history of categories, so an earlier date
//! needs only another palette, and the page does not grow with the dates.

use ca_core::{Cell, Grid, NODATA};
use ndarray::Array2;

use super::{Category, Key, Map, in_bytes, pixels};

/// A stop of the page's slider.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Date {
    /// Dates of different maps are put in order by this: a year, or a step's number.
    pub(crate) position: f64,
    pub(crate) label: String,
}

impl Date {
    /// The first stop of every slider.
    pub(crate) fn before_all() -> Self {
        Self { position: f64::NEG_INFINITY, label: "start".to_owned() }
    }

    pub(crate) fn year(year: ca_core::Year) -> Self {
        Self { position: year.into(), label: year.to_string() }
    }
}

/// The cells that change at a date, each with the index of its new category.
pub(crate) struct Recolouring {
    pub(crate) date: Date,
    pub(crate) cells: Vec<(Cell, u16)>,
}

#[derive(Clone, Debug)]
pub(super) enum Dates {
    Timeless,
    /// It is one of several maps, each of one date.
    One(Date),
    Many {
        /// The start, then each date with change.
        dates: Vec<Date>,
        /// One for each of the last colours of the palette.
        origins: Vec<Origin>,
    },
}

/// Before `dates[date]`, pixels of this colour had the colour `earlier`, which comes before it in the palette.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub(super) earlier: u8,
    pub(super) date: usize,
}

impl Map {
    /// Categories that start as `category(row, column)`, and then change. If the histories are too many for a palette,
    /// only every second, fifth or tenth date is kept, and so on.
    pub(crate) fn dated(
        title: impl Into<String>,
        grid: &Grid,
        categories: Vec<Category>,
        start: Date,
        category: impl Fn(usize, usize) -> Option<usize> + Sync,
        changes: &[Recolouring],
    ) -> Self {
        let (categories, index) = in_bytes(categories);
        let first_cells = || pixels::each(grid.shape(), |row, col| index(category(row, col)));
        let mut strides = [1, 10, 100, 1000].into_iter().flat_map(|power| [power, 2 * power, 5 * power]);
        let coded = strides.find_map(|stride| {
            let mut histories = Histories::new(first_cells(), &categories, start.clone());
            changes
                .rchunks(stride)
                .rev()
                .try_for_each(|group| histories.add(group, &index))
                .map(|()| histories)
        });
        let (cells, colours, dates) = match coded {
            Some(Histories { cells, shown, dates, origins }) => {
                let colours = shown.iter().map(|&own| categories[usize::from(own)].colour).collect();
                (cells, colours, Dates::Many { dates, origins })
            }
            None => {
                let mut cells = first_cells();
                for &(cell, category) in changes.iter().flat_map(|change| &change.cells) {
                    cells[(cell as usize / grid.cols(), cell as usize % grid.cols())] =
                        index(Some(category.into()));
                }
                (cells, categories.iter().map(|own| own.colour).collect(), Dates::Timeless)
            }
        };
        let side = pixels::finest_side(grid.shape());
        let finest = match side {
            1 => cells,
            _ => pixels::proportional(grid.shape(), side, &categories, |row, col| cells[(row, col)]),
        };
        Self { dates, ..Self::new(title.into(), grid, (finest, side), colours, Key::Categories(categories)) }
    }

    /// Gives a [timeline](Map::timeline)'s start a date.
    pub(crate) fn starting(mut self, start: Date) -> Self {
        if let Dates::Many { dates, .. } = &mut self.dates {
            dates[0] = start;
        }
        self
    }

    /// Of the maps in its panel, the page shows the latest that is not after the page's date.
    pub(crate) fn at(self, date: Date) -> Self {
        Self { dates: Dates::One(date), ..self }
    }

    pub(crate) fn dates(&self) -> &[Date] {
        match &self.dates {
            Dates::Timeless => &[],
            Dates::One(date) => std::slice::from_ref(date),
            Dates::Many { dates, .. } => dates,
        }
    }

    /// Its title, less the last date if it ends with that and follows the slider.
    pub(crate) fn title_without_date(&self) -> &str {
        let last = self.dates().last().filter(|_| self.dates().len() > 1);
        last.and_then(|last| self.title.strip_suffix(&last.label)).unwrap_or(&self.title)
    }

    /// The palette at `self.dates()[date]`. `report.js` does the same.
    pub(super) fn palette_at(&self, date: usize) -> [[u8; 3]; 256] {
        let mut palette = self.palette();
        if let Dates::Many { origins, .. } = &self.dates {
            for (entry, origin) in (self.colours.len() - origins.len()..).zip(origins) {
                if origin.date > date {
                    palette[entry] = palette[usize::from(origin.earlier)];
                }
            }
        }
        palette
    }
}

/// Each cell's history so far, as an entry of the palette.
struct Histories {
    cells: Array2<u8>,
    /// The category that each entry ends in.
    shown: Vec<u8>,
    dates: Vec<Date>,
    origins: Vec<Origin>,
}

impl Histories {
    fn new(cells: Array2<u8>, categories: &[Category], start: Date) -> Self {
        Self { cells, shown: (0..categories.len() as u8).collect(), dates: vec![start], origins: Vec::new() }
    }

    /// Adds `group` as one date, or gives `None` if the palette is full.
    fn add(&mut self, group: &[Recolouring], index: impl Fn(Option<usize>) -> u8) -> Option<()> {
        let cells = self.cells.as_slice_mut().expect("a new array is in row-major order");
        let first_origin = self.shown.len() - self.origins.len();
        let first_new = self.shown.len();
        let mut entries = vec![[NODATA; 256]; first_new];
        for &(cell, category) in group.iter().flat_map(|change| &change.cells) {
            let (entry, category) = (&mut cells[cell as usize], index(Some(category.into())));
            let earlier = match usize::from(*entry) {
                _ if *entry == NODATA || category == NODATA => continue,
                own if own >= first_new => self.origins[own - first_origin].earlier,
                _ => *entry,
            };
            let known = &mut entries[usize::from(earlier)][usize::from(category)];
            if self.shown[usize::from(earlier)] == category {
                *known = earlier;
            } else if *known == NODATA {
                *known = u8::try_from(self.shown.len()).ok().filter(|&next| next != NODATA)?;
                self.shown.push(category);
                self.origins.push(Origin { earlier, date: self.dates.len() });
            }
            *entry = *known;
        }
        self.dates.extend(group.last().map(|change| change.date.clone()));
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Random changes among `count` categories in 20 years, and the map of each year made by applying them in turn.
    fn dates_that_are_kept_and_right(count: u8, changes_a_year: usize) -> Vec<f64> {
        let mut state = 1u64;
        let mut draw = |limit: u64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            (state >> 33) % limit
        };
        let date = |year: u8| Date { position: year.into(), label: year.to_string() };
        let mut maps = vec![Vec::from_iter((0..400).map(|_| draw(count.into()) as u8))];
        let mut changes = Vec::new();
        for year in 1..=20 {
            let cells =
                Vec::from_iter((0..changes_a_year).map(|_| (draw(400) as Cell, draw(count.into()) as u16)));
            let mut map = maps[maps.len() - 1].clone();
            cells.iter().for_each(|&(cell, category)| map[cell as usize] = category as u8);
            maps.push(map);
            changes.push(Recolouring { date: date(year), cells });
        }
        let key = (0..count).map(|own| Category::new("", [own; 3])).collect();
        let first = |row: usize, col: usize| Some(maps[0][20 * row + col].into());
        let map = Map::dated("", &Grid::new(20, 20, 1.0, 1.0).unwrap(), key, date(0), first, &changes);
        let shown = |palette: [[u8; 3]; 256]| {
            Vec::from_iter(map.pixels.iter().map(|&own| palette[usize::from(own)][0]))
        };
        assert_eq!(shown(map.palette()), maps[20]);
        for (number, date) in map.dates().iter().enumerate() {
            assert_eq!(shown(map.palette_at(number)), maps[date.position as usize]);
        }
        map.dates().iter().map(|date| date.position).collect()
    }

    #[test]
    fn each_date_has_its_own_map_and_too_many_histories_cost_dates() {
        assert_eq!(dates_that_are_kept_and_right(3, 10).len(), 21);
        assert_eq!(dates_that_are_kept_and_right(12, 40), [0.0, 20.0]);
        assert_eq!(dates_that_are_kept_and_right(200, 40), [0.0; 0]);
    }
}
