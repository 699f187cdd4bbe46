//! A generated city, for demos, examples, tests and benchmarks.

mod growth;
mod network;
mod noise;
mod terrain;

use ndarray::{ArcArray2, Array2, Zip};

use crate::{Class, Driver, DriverKind, Error, Grid, History, Legend, Result, Role, Year, distance_to};
use growth::Growth;
use network::{Network, Road};
use terrain::Terrain;

const CELL_METRES: f32 = 30.0;
const STEPS_PER_PERIOD: u64 = 3;

/// Indices in the legend.
const FARMLAND: u8 = 0;
const FOREST: u8 = 1;
const WATER: u8 = 2;
const URBAN: u8 = 3;

/// The whole history of a [`SyntheticCity`] of `side` by `side` cells: five maps and four drivers.
///
/// # Errors
/// If `side` is not from 48 to 10,000.
///
/// ```
/// let city = ca_core::synthetic_city(64, 1)?;
/// assert_eq!(city.years(), [2000, 2005, 2010, 2015, 2020]);
///
/// let urban = city.legend().index_of(50);
/// let built = |year| city.map(year).map(|map| map.iter().filter(|&&class| Some(class) == urban).count());
/// assert!(built(2020)? > built(2000)?);
/// # Ok::<(), ca_core::Error>(())
/// ```
pub fn synthetic_city(side: usize, seed: u64) -> Result<History> {
    SyntheticCity::new(side, seed)?.history(&SyntheticCity::YEARS, &SyntheticCity::DRIVERS)
}

/// An invented city on 30 m cells, with a river, a lake, wooded hills, roads, satellite towns and villages.
///
/// Its classes are farmland (code 10), forest (20), water (35) and urban (50). At random, it grows at its edges,
/// in ribbons along roads and in new outlying patches, and prefers flat land near roads and near the centre.
/// Forest and farmland trade some land too. One seed gives one city at any thread count.
///
/// [`synthetic_city`] gives every layer, in 21 bytes a cell. This type gives a choice of them, and the roads.
///
/// ```
/// let city = ca_core::SyntheticCity::new(64, 1)?;
/// let lean = city.history(&[2000, 2005], &["slope"])?;
/// assert_eq!((lean.years().len(), lean.drivers().len()), (2, 1));
/// assert!(city.roads().iter().any(|&road| road));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SyntheticCity {
    seed: u64,
    grid: Grid,
    terrain: Terrain,
    network: Network,
    road_distance: ArcArray2<f32>,
}

impl SyntheticCity {
    /// The years that it has maps of.
    pub const YEARS: [Year; 5] = [2000, 2005, 2010, 2015, 2020];
    /// The names of its drivers, all timeless. Slope is in degrees and the others are in metres.
    pub const DRIVERS: [&str; 4] = ["elevation", "slope", "distance_to_roads", "distance_to_centre"];

    /// Lays out the land and roads of a map of `side` by `side` cells, in 9 bytes a cell.
    ///
    /// # Errors
    /// If `side` is not from 48 to 10,000.
    pub fn new(side: usize, seed: u64) -> Result<Self> {
        if !(48..=10_000).contains(&side) {
            return Err(Error::setting("side", side, "from 48 to 10000 cells"));
        }
        let grid = Grid::new(side, side, CELL_METRES.into(), CELL_METRES.into())?;
        let terrain = Terrain::new(&grid, seed)?;
        let network = Network::new(&terrain, seed);
        let road_distance = distance_to(network.roads.view(), &grid, |&road| road != Road::None)?.into();
        Ok(Self { seed, grid, terrain, network, road_distance })
    }

    /// Which cells a road runs through.
    pub fn roads(&self) -> Array2<bool> {
        self.network.roads.mapv(|road| road != Road::None)
    }

    /// Grows the city, and keeps the chosen maps and drivers. A layer is the same whichever others are chosen.
    ///
    /// # Errors
    /// If a year is not one of [`SyntheticCity::YEARS`], or a driver not one of [`SyntheticCity::DRIVERS`].
    pub fn history(&self, years: &[Year], drivers: &[&str]) -> Result<History> {
        if let Some(&year) = years.iter().find(|year| !Self::YEARS.contains(year)) {
            return Err(Error::NoMap { year, available: Self::YEARS.to_vec() });
        }
        let mut history = History::new(self.grid.clone(), legend()?);
        for &name in drivers {
            history =
                history.with_driver(Driver::timeless(name, DriverKind::Quantity, self.driver(name)?))?;
        }
        let growth = Growth::new(self);
        let mut map = growth.founding_map().into_shared();
        // The first map has had a period of growth too, so that it is like the later ones.
        for (period, year) in (0..).zip(Self::YEARS).filter(|(_, year)| years.iter().any(|y| y >= year)) {
            for step in 0..STEPS_PER_PERIOD {
                map = growth.step(map.view(), period * STEPS_PER_PERIOD + step).into();
            }
            if years.contains(&year) {
                history = history.with_map(year, map.clone())?;
            }
        }
        Ok(history)
    }

    fn driver(&self, name: &str) -> Result<ArcArray2<f32>> {
        let terrain = &self.terrain;
        let each_cell = |value: &(dyn Fn(usize, usize) -> f32 + Sync)| {
            Zip::indexed(&terrain.elevation).par_map_collect(|(row, col), _| value(row, col)).into()
        };
        Ok(match name {
            "elevation" => terrain.elevation.clone(),
            "slope" => each_cell(&|row, col| terrain.gradient(row, col).atan().to_degrees()),
            "distance_to_roads" => self.road_distance.clone(),
            "distance_to_centre" => {
                each_cell(&|row, col| CELL_METRES * terrain.centre.distance(Point::of(row, col)))
            }
            _ => return Err(Error::setting("driver", name, format!("one of {:?}", Self::DRIVERS))),
        })
    }
}

/// The colours differ in lightness as well as hue, so they stay apart without colour vision.
fn legend() -> Result<Legend> {
    let class = |code, name, role, colour| Class { colour: Some(colour), ..Class::new(code, name, role) };
    Legend::new([
        class(10, "farmland", Role::Open, [240, 230, 184]),
        class(20, "forest", Role::Open, [104, 168, 140]),
        class(35, "water", Role::Water, [66, 122, 200]),
        class(50, "urban", Role::Urban, [140, 45, 50]),
    ])
}

/// A place, in cells east and south of the map's north-west corner.
#[derive(Clone, Copy, Debug)]
struct Point {
    x: f32,
    y: f32,
}

impl Point {
    #[inline]
    fn of(row: usize, col: usize) -> Self {
        Self { x: col as f32 + 0.5, y: row as f32 + 0.5 }
    }

    fn cell(self) -> Option<(usize, usize)> {
        (self.x >= 0.0 && self.y >= 0.0).then_some((self.y as usize, self.x as usize))
    }

    #[inline]
    fn distance(self, other: Self) -> f32 {
        ((self.x - other.x).powi(2) + (self.y - other.y).powi(2)).sqrt()
    }

    fn between(self, other: Self, at: f32) -> Self {
        Self { x: self.x + at * (other.x - self.x), y: self.y + at * (other.y - self.y) }
    }

    fn towards(self, heading: f32, distance: f32) -> Self {
        Self { x: self.x + distance * heading.cos(), y: self.y + distance * heading.sin() }
    }
}

/// The cells of the map within `radius` of `centre`, in row-major order.
fn disc(centre: Point, radius: f32, side: usize) -> impl Iterator<Item = (usize, usize)> {
    let span = move |middle: f32| (middle - radius) as usize..side.min((middle + radius + 1.0) as usize);
    let square = span(centre.y).flat_map(move |row| span(centre.x).map(move |col| (row, col)));
    square.filter(move |&(row, col)| centre.distance(Point::of(row, col)) <= radius)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Connectivity, Patches};

    #[test]
    fn even_the_smallest_cities_have_every_class_and_grow_in_every_period() {
        for seed in 0..30 {
            let city = synthetic_city(48 + seed as usize % 3, seed).unwrap();
            for years in city.years().windows(2) {
                let (before, after) = (city.map(years[0]).unwrap(), city.map(years[1]).unwrap());
                assert!((0..4).all(|class| after.iter().any(|&cell| cell == class)), "seed {seed}");
                let changes: Vec<_> = before.iter().zip(after).filter(|(a, b)| a != b).collect();
                assert!(changes.iter().all(|&(&from, &to)| from <= FOREST && to != WATER));
                assert!(changes.iter().filter(|&&(_, &to)| to == URBAN).count() >= 20, "seed {seed}");
            }
            assert!(city.drivers().iter().all(|driver| driver.at(0).unwrap().iter().all(|v| v.is_finite())));
        }
    }

    #[test]
    fn a_layer_depends_on_the_seed_but_not_on_the_threads_or_the_other_layers() {
        let on = |threads, seed, years: &[Year]| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| SyntheticCity::new(70, seed)?.history(years, &["slope"])).unwrap()
        };
        let whole = on(1, 4, &SyntheticCity::YEARS);
        let part = on(3, 4, &[2010]);
        assert_eq!(part.years(), [2010]);
        assert_eq!(whole.map(2010).unwrap(), part.map(2010).unwrap());
        assert_eq!(whole.drivers()[0].at(0), part.drivers()[0].at(0));
        assert_ne!(whole.map(2010).unwrap(), on(1, 5, &[2010]).map(2010).unwrap());
    }

    #[test]
    fn land_far_from_any_building_is_built_on_where_the_drivers_favour_it() {
        let city = synthetic_city(200, 1).unwrap();
        let (before, after) = (city.map(2000).unwrap(), city.map(2020).unwrap());
        let patches = |map| Patches::find(map, Connectivity::Eight, |&class| class == URBAN).unwrap().len();
        assert!(patches(after) > patches(before));

        let from_urban = distance_to(before, city.grid(), |&class| class == URBAN).unwrap();
        for driver in city.drivers() {
            let mean_where = |built: bool| {
                let cells = driver.at(0).unwrap().into_iter().zip(&from_urban).zip(after);
                let chosen = cells.filter(|&((_, &metres), &class)| {
                    (150.0..400.0).contains(&metres) && class != WATER && (class == URBAN) == built
                });
                ndarray::Array1::from_iter(chosen.map(|((&value, _), _)| value)).mean().unwrap()
            };
            assert!(mean_where(true) < 0.85 * mean_where(false), "{}", driver.name());
        }
    }

    #[test]
    fn what_the_city_lacks_is_refused_by_name() {
        assert!(synthetic_city(47, 0).unwrap_err().to_string().contains("`side` is 47"));
        let city = SyntheticCity::new(48, 0).unwrap();
        assert!(city.history(&[2001], &[]).unwrap_err().to_string().contains("no map of 2001"));
        assert!(city.history(&[], &["rail"]).unwrap_err().to_string().contains("distance_to_roads"));
    }
}
