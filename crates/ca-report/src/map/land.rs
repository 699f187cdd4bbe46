//! Maps of land use and its change. A land-use map holds indices into a legend, or `NODATA`.

use ca_core::{Grid, Legend, NODATA, Result, Role};
use ca_metrics::Outcome;
use ndarray::ArrayView2;

use super::dates::{Dates, Origin};
use super::{Category, Date, Key, Map};
use crate::palette::{BACKGROUND, BLUE, GREY, INK, ORANGE, PINK, class_colours, standing_out_from};

/// A timeline with more dates than this groups them.
const MAX_DATES: usize = 200;

fn class_categories(legend: &Legend) -> Vec<Category> {
    let classes = legend.classes().iter().zip(class_colours(legend));
    classes.map(|(class, colour)| Category::new(&class.name, colour)).collect()
}

fn index(class: u8) -> Option<usize> {
    (class != NODATA).then_some(class.into())
}

/// The key of [`Map::growth`], and the category of a cell that went from one class to another.
pub(crate) fn growth_key(
    legend: &Legend,
) -> (Vec<Category>, impl Fn(u8, u8) -> Option<usize> + Sync + use<>) {
    let urban = legend.classes_of(Role::Urban);
    let new = Category::new("new urban land", standing_out_from(&class_colours(legend))).prominent();
    let category = move |from: u8, to: u8| {
        let is_new = urban.contains(to) && !urban.contains(from) && from != NODATA;
        index(to).map(|class| if is_new { 0 } else { class + 1 })
    };
    ([vec![new], class_categories(legend)].concat(), category)
}

/// The same for [`Map::change`].
pub(crate) fn change_key(
    legend: &Legend,
) -> (Vec<Category>, impl Fn(u8, u8) -> Option<usize> + Sync + use<>) {
    // Many classes are pale, so they are darkened to show against land that stayed as it was.
    let became = class_categories(legend).into_iter().map(|class| {
        let colour = class.colour.map(|value| (255.0 * (f64::from(value) / 255.0).powf(1.5) * 0.9) as u8);
        Category::new(format!("to {}", class.name), colour).prominent()
    });
    let category =
        |from: u8, to: u8| index(from).zip(index(to)).map(|(from, to)| if from == to { 0 } else { to + 1 });
    ([Category::new("no change", [0xf6, 0xf5, 0xf2])].into_iter().chain(became).collect(), category)
}

impl Map {
    /// Land use, in the legend's colours or else [the palette's](crate::palette::coloured).
    ///
    /// # Errors
    /// If the map does not fit the grid.
    pub fn classes(
        title: impl Into<String>,
        grid: &Grid,
        legend: &Legend,
        map: ArrayView2<'_, u8>,
    ) -> Result<Self> {
        grid.check("the map", map.dim())?;
        Ok(Self::categories(title, grid, class_categories(legend), |row, col| index(map[(row, col)])))
    }

    /// The land use of `later`, with cells that became urban since `start` in a colour of their own.
    ///
    /// # Errors
    /// If a map does not fit the grid.
    pub fn growth(
        title: impl Into<String>,
        grid: &Grid,
        legend: &Legend,
        start: ArrayView2<'_, u8>,
        later: ArrayView2<'_, u8>,
    ) -> Result<Self> {
        grid.check("the start map", start.dim())?;
        grid.check("the later map", later.dim())?;
        let (key, category) = growth_key(legend);
        Ok(Self::categories(title, grid, key, |row, col| category(start[(row, col)], later[(row, col)])))
    }

    /// Only the cells that changed class from `start` to `later`, in the colour of what they became.
    ///
    /// # Errors
    /// If a map does not fit the grid.
    pub fn change(
        title: impl Into<String>,
        grid: &Grid,
        legend: &Legend,
        start: ArrayView2<'_, u8>,
        later: ArrayView2<'_, u8>,
    ) -> Result<Self> {
        grid.check("the start map", start.dim())?;
        grid.check("the later map", later.dim())?;
        let (key, category) = change_key(legend);
        Ok(Self::categories(title, grid, key, |row, col| category(start[(row, col)], later[(row, col)])))
    }

    /// Hits, misses and false alarms, from [`ca_metrics::Comparison::outcomes`].
    ///
    /// # Errors
    /// If they do not fit the grid.
    pub fn outcomes(
        title: impl Into<String>,
        grid: &Grid,
        outcomes: ArrayView2<'_, Outcome>,
    ) -> Result<Self> {
        grid.check("the outcomes", outcomes.dim())?;
        let if_any = |outcome, name| if outcomes.iter().any(|own| *own == outcome) { name } else { "" };
        let key = vec![
            Category::new("hit", INK).prominent(),
            Category::new("miss", BLUE).prominent(),
            Category::new("false alarm", ORANGE).prominent(),
            Category::new(if_any(Outcome::WrongHit, "wrong class"), PINK).prominent(),
            Category::new(if_any(Outcome::AlreadyUrban, "already urban"), GREY),
            Category::new("rightly unchanged", BACKGROUND),
        ];
        Ok(Self::categories(title, grid, key, |row, col| match outcomes[(row, col)] {
            Outcome::NoData => None,
            Outcome::Hit => Some(0),
            Outcome::Miss => Some(1),
            Outcome::FalseAlarm => Some(2),
            Outcome::WrongHit => Some(3),
            Outcome::AlreadyUrban => Some(4),
            Outcome::CorrectRejection => Some(5),
        }))
    }

    /// When each cell changes, over a pale `start` map, with a slider that plays the dates in turn.
    ///
    /// `date(row, column)` gives an index into `dates`, which are in order, or `None` for a cell that stays.
    ///
    /// # Errors
    /// If the map does not fit the grid.
    pub fn timeline(
        title: impl Into<String>,
        grid: &Grid,
        legend: &Legend,
        start: ArrayView2<'_, u8>,
        dates: &[String],
        date: impl Fn(usize, usize) -> Option<usize> + Sync,
    ) -> Result<Self> {
        grid.check("the start map", start.dim())?;
        let (urban, water) = (legend.classes_of(Role::Urban), legend.classes_of(Role::Water));
        let mut key = vec![
            Category::new("no change", BACKGROUND),
            Category::new(if urban.is_empty() { "" } else { "already urban" }, GREY),
            Category::new(if water.is_empty() { "" } else { "water" }, [0xd3, 0xe3, 0xf0]),
        ];
        let first = key.len();
        let together = dates.len().div_ceil(MAX_DATES).max(1);
        let last = dates.len().div_ceil(together).saturating_sub(1).max(1);
        key.extend(dates.chunks(together).enumerate().map(|(place, group)| {
            let colour = colorous::PLASMA.eval_continuous(0.05 + 0.78 * place as f64 / last as f64);
            let name = match group {
                [from, .., to] => format!("{from} to {to}"),
                _ => group.concat(),
            };
            Category::new(name, colour.into_array()).prominent()
        }));
        let map = Self::categories(title, grid, key.clone(), |row, col| {
            match (start[(row, col)], date(row, col)) {
                (NODATA, _) => None,
                (_, Some(date)) if date < dates.len() => Some(first + date / together),
                (class, _) if urban.contains(class) => Some(1),
                (class, _) => Some(if water.contains(class) { 2 } else { 0 }),
            }
        });
        // Dates that are years take their place among those of other maps.
        let stops =
            dates.chunks(together).zip(&key[first..]).zip(1..).map(|((group, category), number)| Date {
                position: group[group.len() - 1].parse().unwrap_or(number.into()),
                label: category.name.clone(),
            });
        let dates = [Date::before_all()].into_iter().chain(stops).collect();
        let origins = (1..=key.len() - first).map(|date| Origin { earlier: 0, date }).collect();
        Ok(Self { key: Key::Timeline(key, first), dates: Dates::Many { dates, origins }, ..map })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use ca_core::Class;
    use ndarray::array;

    fn names(map: &Map) -> Vec<&str> {
        let (Key::Categories(key) | Key::Timeline(key, _)) = &map.key else { panic!("not categories") };
        map.pixels.iter().map(|&pixel| key.get(usize::from(pixel)).map_or("-", |own| &own.name)).collect()
    }

    #[test]
    fn each_cell_gets_the_category_that_names_it() {
        let legend =
            Legend::new([Class::new(1, "farm", Role::Open), Class::new(2, "town", Role::Urban)]).unwrap();
        let (start, later) = (array![[0, 0, 1, 1, NODATA]], array![[0, 1, 1, 0, 1]]);
        let grid = Grid::new(1, 5, 1.0, 1.0).unwrap();
        let growth = Map::growth("", &grid, &legend, start.view(), later.view()).unwrap();
        assert_eq!(names(&growth), ["farm", "new urban land", "town", "farm", "town"]);
        let change = Map::change("", &grid, &legend, start.view(), later.view()).unwrap();
        assert_eq!(names(&change), ["no change", "to town", "no change", "to farm", "-"]);

        let dates: Vec<_> = (0..1000).map(|date| date.to_string()).collect();
        let date = |_, col| (col == 1).then_some(997);
        let timeline = Map::timeline("", &grid, &legend, start.view(), &dates, date).unwrap();
        assert_eq!(names(&timeline), ["no change", "995 to 999", "already urban", "already urban", "-"]);
    }
}
