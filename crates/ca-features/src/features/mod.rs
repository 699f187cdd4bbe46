//! Numbers that describe a cell and its surroundings, for any model to learn from.

mod growth_ratio;
mod mask;
mod patch_sizes;
mod prepare;
mod pyramid;
mod source;
mod window;

use ca_core::{Cell, Landscape, Reach, Result, check_cells};
use ndarray::{Array2, Axis, ShapeBuilder};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use growth_ratio::urban_gain_counts;
pub(crate) use mask::Marks;
pub use mask::{Cover, Mask};
use source::Source;
pub(crate) use window::Padded;

use crate::Tile;
use crate::rect::Rect;
use crate::selection::{Selection, strips};

/// One number for each cell. Sizes are in cells unless stated.
///
/// Features of the past compare the map with an earlier one, and are NaN when there is none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Feature {
    /// The value of the driver of this name; NaN where it has no data.
    Driver(String),
    /// 1 if the cell is in the mask, else 0.
    Cell(Mask),
    /// How many of the four cells that share a side with it are in the mask.
    Sides(Mask),
    /// How many of its Moore neighbours within this radius are in the mask.
    Count(Mask, u8),
    /// Along how many of the eight points of the compass the mask is met within this many steps.
    Enclosure(Mask, u8),
    /// The fewest steps from the mask to the mask through the cell, along a row, a column or a diagonal. A side
    /// on which it is not met within this many steps counts as one more.
    Gap(Mask, u8),
    /// The mask's share of the land around, under a bell-shaped weight with a spread of about `2^level`
    /// cells. Levels run from 1 to 8.
    Share(Mask, u8),
    /// Metres to the nearest cell of the mask; infinite if it is empty.
    Distance(Mask),
    /// `ln((G + p) / (E + p))`. `G` is the cover's recent gain around the cell, weighted as by [`Feature::Share`] at
    /// this level. `E` is the gain expected there if each cell had changed at the whole map's rate for its 7x7 count
    /// of the cover, and `p` is half the map's mean gain.
    #[serde(rename = "Momentum")]
    GrowthRatio(Cover, u8),
    /// `8 + 8·log2(cells)`, rounded, of the 4-connected patch of the mask that the cell is in; 0 outside the mask.
    PatchSize(Mask),
    /// The [`Feature::PatchSize`] of the cell's own class.
    OwnPatchSize,
    /// The largest [`Feature::PatchSize`] within this radius, with patches 8-connected.
    LargestPatch(Mask, u8),
    /// On what percentage of all earlier maps the cell was the cover, counting those with data there.
    /// It is 0 if none has.
    Tenure(Cover),
    /// 1 if there is an earlier map, else 0.
    HasPast,
    /// The side, in metres, of a square of the area of the grid's middle cell.
    CellSize,
    /// A feature of the past, measured from another earlier map than the usual one.
    Since(Lookback, Box<Feature>),
}

/// Which earlier map a [`Feature::Since`] is measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lookback {
    /// The one nearest a third of the usual time back.
    Short,
    /// The first of the record.
    Whole,
}

impl Feature {
    /// The feature without any [`Feature::Since`] around it.
    pub(crate) fn innermost(&self) -> &Self {
        if let Self::Since(_, feature) = self { feature.innermost() } else { self }
    }

    /// What to call it in a table. Those that only `auto` reads go by their variant.
    pub(crate) fn name(&self, legend: &ca_core::Legend) -> String {
        let cover = |cover: Cover| {
            let classes = cover.classes(legend);
            let names = classes
                .iter()
                .filter_map(|class| Some(legend.classes().get(usize::from(class))?.name.as_str()));
            Vec::from_iter(names).join(" or ")
        };
        match *self {
            Self::Driver(ref name) => name.clone(),
            Self::Cell(Mask::Is(own)) => format!("is {}", cover(own)),
            Self::Sides(Mask::Is(own)) => format!("sides on {}", cover(own)),
            Self::Count(Mask::Is(own), radius) => {
                format!("{} in {1}x{1}", cover(own), 2 * u32::from(radius) + 1)
            }
            Self::Share(Mask::Is(own), level) => {
                format!("{} share, {} cells", cover(own), f64::from(level).exp2())
            }
            Self::Distance(Mask::Is(own)) => format!("distance to {}", cover(own)),
            _ => format!("{self:?}"),
        }
    }

    /// How far a change in the map reaches into this feature.
    pub fn reach(&self) -> Reach {
        match self {
            Self::Driver(_) | Self::HasPast | Self::CellSize => Reach::Nowhere,
            Self::Cell(_) => Reach::Radius(0),
            Self::Sides(_) => Reach::Radius(1),
            Self::Count(_, radius) | Self::Enclosure(_, radius) | Self::Gap(_, radius) => {
                Reach::Radius(usize::from(*radius))
            }
            _ => Reach::Everywhere,
        }
    }
}

/// [`Feature`]s made ready to be read anywhere on a landscape.
///
/// Values are worked out when asked for, a tile at a time, from the maps themselves, their patches and some coarse
/// grids. So memory grows far more slowly than the number of features.
///
/// ```
/// use ca_core::Role;
/// use ca_features::{Cover, Feature, FeatureMaps, Mask};
///
/// let landscape = ca_core::synthetic_city(64, 1)?.landscape(2010)?;
/// let urban = Mask::Is(Cover::Role(Role::Urban));
/// let maps = FeatureMaps::new(&landscape, &[Feature::Cell(urban), Feature::Distance(urban)], 10)?;
/// let table = maps.at(&(0..64 * 64).collect::<Vec<_>>())?;
/// assert!(table.rows().into_iter().all(|cell| (cell[0] == 1.0) == (cell[1] == 0.0)));
/// # Ok::<(), ca_core::Error>(())
/// ```
pub struct FeatureMaps<'a> {
    landscape: &'a Landscape,
    sources: Vec<Source>,
}

impl<'a> FeatureMaps<'a> {
    /// Prepares `features`. Those of the past use the earlier map nearest to `lookback` years before.
    ///
    /// # Errors
    /// If a driver is missing or a level is out of range.
    pub fn new(landscape: &'a Landscape, features: &[Feature], lookback: u32) -> Result<Self> {
        let sources = landscape
            .cached((features.to_vec(), lookback), || prepare::sources(landscape, features, lookback))?;
        Ok(Self { landscape, sources })
    }

    /// The landscape that they describe.
    pub(crate) fn landscape(&self) -> &'a Landscape {
        self.landscape
    }

    /// How many features there are.
    pub(crate) fn count(&self) -> usize {
        self.sources.len()
    }

    /// A table `[cells, features]` in column-major order, for `cells` in rising order.
    ///
    /// # Errors
    /// If the cells are out of order or off the grid.
    pub fn at(&self, cells: &[Cell]) -> Result<Array2<f32>> {
        check_cells(self.landscape, cells)?;
        let cols = self.landscape.grid().cols();
        let mut table = Array2::zeros((cells.len(), self.sources.len()).f());
        let mut rest = table.view_mut();
        let mut parts = Vec::new();
        for strip in strips(cells, cols, Tile::SIDE) {
            let (part, later) = rest.split_at(Axis(0), strip.len());
            parts.push((&cells[strip], part));
            rest = later;
        }
        parts.into_par_iter().for_each(|(cells, mut part)| {
            // Every feature of one rectangle is read while its part of the maps is in the cache.
            for selection in Selection::covering(cells, cols) {
                for (source, column) in self.sources.iter().zip(part.columns_mut()) {
                    source.read(
                        self.landscape,
                        &selection,
                        column.into_slice().expect("a column is contiguous"),
                    );
                }
            }
        });
        Ok(table)
    }

    /// A feature's values for the cells of `selections`, of which there are `count`.
    pub(crate) fn column(&self, feature: usize, selections: &[Selection], count: usize) -> Vec<f32> {
        let mut column = vec![0.0; count];
        for selection in selections {
            self.sources[feature].read(self.landscape, selection, &mut column);
        }
        column
    }

    /// Each of `features` over `rect`, which has a cell. Places off the grid repeat the nearest cell on it.
    pub(crate) fn planes<'s>(
        &'s self,
        features: &'s [usize],
        rect: Rect,
    ) -> impl Iterator<Item = Vec<f32>> + 's {
        let known = rect.clamped(self.landscape.grid().shape());
        let selection = [Selection::all(known)];
        features.iter().map(move |&feature| {
            let values = self.column(feature, &selection, known.len());
            if known == rect { values } else { rect.with_edges_repeated(known, &values, known.cols) }
        })
    }
}

impl std::fmt::Debug for FeatureMaps<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FeatureMaps").field("features", &self.sources.len()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ca_core::{Class, Grid, History, Legend, NODATA, Role, Stream};

    const URBAN: Mask = Mask::Is(Cover::Role(Role::Urban));

    fn history(maps: &[Array2<u8>]) -> History {
        let legend =
            Legend::new([Class::new(0, "farm", Role::Open), Class::new(1, "urban", Role::Urban)]).unwrap();
        let empty = History::new(Grid::new(maps[0].nrows(), maps[0].ncols(), 10.0, 10.0).unwrap(), legend);
        maps.iter()
            .zip(2000..)
            .fold(empty, |history, (map, year)| history.with_map(year, map.clone()).unwrap())
    }

    fn whole(history: &History, feature: Feature) -> Array2<f32> {
        let landscape = history.landscape(*history.years().last().unwrap()).unwrap();
        let cells: Vec<Cell> = (0..history.grid().cell_count() as Cell).collect();
        let table = FeatureMaps::new(&landscape, &[feature], 1).unwrap().at(&cells).unwrap();
        table.column(0).to_owned().into_shape_with_order(history.grid().shape()).unwrap()
    }

    fn large_map(seed: u64, shape: (usize, usize)) -> Array2<u8> {
        Array2::from_shape_fn(shape, |(r, c)| {
            [0, 0, 1, NODATA][Stream::new(seed, "map").bits((r * shape.1 + c) as u64) as usize % 4]
        })
    }

    fn random_map() -> Array2<u8> {
        large_map(1, (13, 70))
    }

    #[test]
    fn counts_equal_those_of_a_neighbourhood() {
        let map = random_map();
        let urban = [1].into_iter().collect();
        let history = history(std::slice::from_ref(&map));
        for radius in [3, 7, 8, 20] {
            let moore = ca_core::Neighbourhood::moore(radius.into()).unwrap().share(map.view(), &urban);
            let neighbours = (2.0 * f32::from(radius) + 1.0).powi(2) - 1.0;
            assert_eq!(whole(&history, Feature::Count(URBAN, radius)), (moore * neighbours).round());
        }
        let rook = ca_core::Neighbourhood::von_neumann(1).unwrap().share(map.view(), &urban);
        assert_eq!(whole(&history, Feature::Sides(URBAN)), rook * 4.0);
    }

    #[test]
    fn enclosure_and_gap_equal_a_walk_along_each_ray() {
        let map = random_map();
        let history = history(std::slice::from_ref(&map));
        for radius in [0, 1, 4, 255] {
            let [enclosure, gap] =
                [Feature::Enclosure, Feature::Gap].map(|kind| whole(&history, kind(URBAN, radius)));
            for ((row, col), _) in map.indexed_iter() {
                let walk = |down: isize, across: isize| {
                    let at = |steps| {
                        (row.wrapping_add_signed(down * steps), col.wrapping_add_signed(across * steps))
                    };
                    (1..=radius.into()).find(|&steps| map.get(at(steps)) == Some(&1))
                };
                let lines = [(0, 1), (1, 0), (1, 1), (1, -1)].map(|(r, c)| [walk(r, c), walk(-r, -c)]);
                let span = |ends: &[Option<isize>; 2]| {
                    ends.iter().map(|end| end.unwrap_or(radius as isize + 1)).sum::<isize>()
                };
                assert_eq!(enclosure[(row, col)], lines.iter().flatten().flatten().count() as f32);
                assert_eq!(gap[(row, col)], lines.iter().map(span).min().unwrap() as f32);
            }
        }
    }

    #[test]
    fn a_rectangle_or_a_few_cells_read_anywhere_equal_the_whole_with_its_edges_repeated() {
        let history = history(&[1, 2].map(|seed| large_map(seed, (150, 600))));
        let landscape = history.landscape(2001).unwrap();
        let few = Vec::from_iter((0..150 * 600).step_by(997));
        for feature in [
            Feature::Count(URBAN, 2),
            Feature::Share(URBAN, 1),
            Feature::Share(Mask::Lost(Cover::URBAN), 2),
            Feature::Share(URBAN, 7),
            Feature::GrowthRatio(Cover::URBAN, 1),
            Feature::LargestPatch(URBAN, 1),
            Feature::OwnPatchSize,
            Feature::Sides(URBAN),
            Feature::Gap(URBAN, 5),
            Feature::Tenure(Cover::URBAN),
        ] {
            let expected = whole(&history, feature.clone());
            let maps = FeatureMaps::new(&landscape, &[feature], 1).unwrap();
            for (top, left, rows, cols) in
                [(-3, -20, 2, 5), (-4, -2, 160, 610), (127, 333, 1, 1), (145, 598, 9, 9), (5, 690, 3, 3)]
            {
                let values = maps.planes(&[0], Rect { top, left, rows, cols }).next().unwrap();
                let nearest = |(row, col): (usize, usize)| {
                    expected[(
                        (top + row as isize).clamp(0, 149) as usize,
                        (left + col as isize).clamp(0, 599) as usize,
                    )]
                };
                assert!(values.iter().eq(&Array2::from_shape_fn((rows, cols), nearest)));
            }
            let wanted = few.iter().map(|&cell| &expected[(cell as usize / 600, cell as usize % 600)]);
            assert!(maps.at(&few).unwrap().iter().eq(wanted));
        }
    }

    /// [`Feature::Share`]'s weighted mean, cell by cell: `levels` halvings, and then a `ratio` at each place.
    fn smoothed(
        mut field: Array2<f32>,
        levels: u8,
        ratio: impl Fn((usize, usize), f32) -> f32,
    ) -> Array2<f32> {
        for _ in 0..levels {
            let weight = |fine: usize| [1.0, 4.0, 6.0, 4.0, 1.0][fine / 2] / 32.0;
            field = Array2::from_shape_fn(
                (field.nrows().div_ceil(2), field.ncols().div_ceil(2)),
                |(row, col)| {
                    let term = |(r, c): (usize, usize)| {
                        let place = ((2 * row + r).wrapping_sub(4), (2 * col + c).wrapping_sub(4));
                        weight(r) * weight(c) * field.get(place).unwrap_or(&0.0)
                    };
                    ndarray::indices((10, 10)).into_iter().map(term).sum()
                },
            );
        }
        Array2::from_shape_fn(field.dim(), |place| ratio(place, field[place]))
    }

    fn interpolated(coarse: &Array2<f32>, level: u8, (row, col): (usize, usize)) -> f32 {
        let weights = |place: usize, size: usize| {
            let at = ((place as f32 + 0.5) / f32::from(level).exp2() - 0.5).clamp(0.0, size as f32 - 1.0);
            [(at as usize, 1.0 - at.fract()), ((at as usize + 1).min(size - 1), at.fract())]
        };
        let along = |(r, down): (usize, f32)| {
            weights(col, coarse.ncols()).map(|(c, across)| down * across * coarse[(r, c)])
        };
        weights(row, coarse.nrows()).into_iter().flat_map(along).sum()
    }

    #[test]
    fn shares_and_growth_ratios_equal_their_formulas() {
        let [then, now] = [1, 2].map(|seed| large_map(seed, (141, 531)));
        let both = history(&[then.clone(), now.clone()]);
        let counts = whole(&history(std::slice::from_ref(&then)), Feature::Count(URBAN, 3));
        let is_open = |place: (usize, usize)| then[place] == 0 && now[place] != NODATA;
        let gained = Array2::from_shape_fn(now.dim(), |place| f32::from(is_open(place) && now[place] == 1));
        let mut tally = [[0.0; 2]; 49];
        for (place, &count) in counts.indexed_iter().filter(|(place, _)| is_open(*place)) {
            tally[count as usize] =
                [tally[count as usize][0] + gained[place], tally[count as usize][1] + 1.0];
        }
        let rate = |[gained, open]: [f32; 2]| gained / open;
        let expected = Array2::from_shape_fn(now.dim(), |place| {
            if is_open(place) { rate(tally[counts[place] as usize]) } else { 0.0 }
        });
        let prior = 0.5 * gained.sum() / tally.iter().map(|counts| counts[1]).sum::<f32>();
        for level in [1, 2, 3, 5, 8] {
            let land =
                smoothed(now.mapv(|class| f32::from(class != NODATA)), level, |_, land| land.max(1e-6));
            let share =
                smoothed(now.mapv(|class| f32::from(class == 1)), level, |place, urban| urban / land[place]);
            let expected = smoothed(expected.clone(), level, |_, expected| expected + prior);
            let ratio =
                smoothed(gained.clone(), level, |place, gain| ((gain + prior) / expected[place]).ln());
            for (feature, slow) in
                [(Feature::Share(URBAN, level), share), (Feature::GrowthRatio(Cover::URBAN, level), ratio)]
            {
                for (place, fast) in whole(&both, feature.clone()).indexed_iter() {
                    assert!(
                        (fast - interpolated(&slow, level, place)).abs() < 1e-4,
                        "{feature:?} at {place:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_share_is_near_a_gaussian_mean_of_the_cells_with_data() {
        let map =
            Array2::from_shape_fn((96, 96), |(r, c)| if r < 20 { NODATA } else { u8::from(r + c < 90) });
        let fast = whole(&history(std::slice::from_ref(&map)), Feature::Share(URBAN, 3));
        for (row, col) in [(22, 60), (40, 40), (45, 55), (90, 2), (70, 70)] {
            let weigh = |wanted: fn(u8) -> bool| -> f32 {
                let cells = map.indexed_iter().filter(|(_, class)| wanted(**class));
                cells
                    .map(|((r, c), _)| {
                        (-((r.abs_diff(row).pow(2) + c.abs_diff(col).pow(2)) as f32) / 200.0).exp()
                    })
                    .sum()
            };
            let slow = weigh(|class| class == 1) / weigh(|class| class != NODATA);
            assert!((fast[(row, col)] - slow).abs() < 0.03, "{} against {slow}", fast[(row, col)]);
        }
    }

    #[test]
    fn patch_sizes_are_logarithms_in_eighths() {
        let history = history(&[ndarray::array![[1, 1, 1, 1, 0, 0, 0, 1]]]);
        assert_eq!(
            whole(&history, Feature::PatchSize(URBAN)),
            ndarray::array![[24., 24., 24., 24., 0., 0., 0., 8.]]
        );
        assert_eq!(whole(&history, Feature::LargestPatch(URBAN, 1)).row(0).to_vec()[4..], [24., 0., 8., 8.]);
        assert_eq!(
            whole(&history, Feature::OwnPatchSize),
            ndarray::array![[24., 24., 24., 24., 21., 21., 21., 8.]]
        );
    }

    #[test]
    fn masks_of_the_past_compare_the_two_maps_where_both_have_data() {
        let history = history(&[ndarray::array![[1, 1, 0, 0, 1]], ndarray::array![[1, 0, 1, 0, NODATA]]]);
        let cells =
            |mask: fn(Cover) -> Mask| whole(&history, Feature::Cell(mask(Cover::Class(1)))).row(0).to_vec();
        assert_eq!(cells(Mask::Was), [1., 1., 0., 0., 0.]);
        assert_eq!(cells(Mask::Gained), [0., 0., 1., 0., 0.]);
        assert_eq!(cells(Mask::Lost), [0., 1., 0., 0., 0.]);
    }

    #[test]
    fn tenure_counts_earlier_maps_with_data_and_not_the_present() {
        let maps = [[1, 1, NODATA, NODATA], [0, 1, 1, NODATA], [0, 1, 0, NODATA], [1, 0, 1, 1]]
            .map(|row| ndarray::arr2(&[row]));
        let tenure = Feature::Tenure(Cover::Class(1));
        assert_eq!(whole(&history(&maps), tenure.clone()), ndarray::array![[33., 100., 50., 0.]]);
        assert!(whole(&history(&maps[..1]), tenure)[(0, 0)].is_nan());
    }

    #[test]
    fn the_growth_ratio_is_high_beside_the_town_that_grew_and_needs_a_past() {
        let towns = |west: usize| Array2::from_shape_fn((64, 128), |(_, c)| u8::from(c < west || c >= 118));
        let growth_ratio = Feature::GrowthRatio(Cover::Role(Role::Urban), 3);
        let found = whole(&history(&[towns(10), towns(13)]), growth_ratio.clone());
        assert!(found[(32, 14)] > 0.3 && found[(32, 116)] < -0.3);
        assert!(whole(&history(&[towns(10)]), growth_ratio)[(0, 0)].is_nan());
    }
}
