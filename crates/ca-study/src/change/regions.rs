//! Urban growth by distance from a centre, by direction and by zone.

use ca_core::{
    Census, Connectivity, Error, Grid, History, NODATA, Patches, Progress, Result, Role, Stage, Zones,
};
use ndarray::{Array2, ArrayView2, Zip};
use serde::Serialize;

use super::{ChangeSettings, SQUARE_METRES_PER_HECTARE};

const DIRECTIONS: [&str; 8] = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];
const MAX_RINGS: f64 = 1000.0;

/// Urban land counted in three divisions of the map.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Regions {
    /// The `(row, column)` that rings and directions are measured from.
    pub centre: (usize, usize),
    /// The width of a ring, in metres.
    pub ring_width: f64,
    /// From the centre outward, named by their kilometres.
    pub rings: Vec<RegionalGrowth>,
    /// Eight sectors of 45°, clockwise from the one around the grid's north.
    pub directions: Vec<RegionalGrowth>,
    /// The zones of the settings, if any.
    pub zones: Vec<RegionalGrowth>,
}

/// The urban land of one ring, sector or zone, in hectares.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RegionalGrowth {
    /// What it is called.
    pub name: String,
    /// On each map, the land that has data.
    pub mapped: Vec<f64>,
    /// On each map, the urban land.
    pub urban: Vec<f64>,
    /// In each interval, the land that became urban.
    pub new_urban: Vec<f64>,
}

impl Regions {
    pub(super) fn new(
        history: &History,
        settings: &ChangeSettings,
        progress: Progress<'_>,
    ) -> Result<Option<Self>> {
        let grid = history.grid();
        let Some(largest) = centre_of_largest_patch(history)? else {
            let set = [("centre", settings.centre.is_some()), ("ring width", settings.ring_width.is_some())];
            return match set.into_iter().find(|(_, is_set)| *is_set) {
                Some((name, _)) => {
                    Err(Error::NoEffect { name: name.into(), reason: "with no urban land".into() })
                }
                None => Ok(None),
            };
        };
        let centre = settings.centre.unwrap_or(largest);
        Error::check_range("the centre's row", centre.0, 0..=grid.rows() - 1)?;
        Error::check_range("the centre's column", centre.1, 0..=grid.cols() - 1)?;
        let (ring_width, rings) = rings(history, centre, settings.ring_width)?;
        let count = |zones: &Zones| count(history, zones, progress);
        Ok(Some(Self {
            centre,
            ring_width,
            rings: count(&rings)?,
            directions: count(&sectors(grid, centre)?)?,
            zones: settings.zones.as_ref().map_or(Ok(Vec::new()), count)?,
        }))
    }
}

fn centre_of_largest_patch(history: &History) -> Result<Option<(usize, usize)>> {
    let urban = history.legend().classes_of(Role::Urban);
    for year in history.years() {
        let patches = Patches::find(history.map(year)?, Connectivity::Eight, |&class| urban.contains(class))?;
        if let Some((largest, &size)) = patches.sizes().iter().enumerate().max_by_key(|(_, size)| **size) {
            let runs = || patches.runs().filter(|(_, run)| run.patch() == largest);
            let rows: usize = runs().map(|(row, run)| row * run.cols().len()).sum();
            let cols: usize = runs().flat_map(|(_, run)| run.cols()).sum();
            let mean = |sum: usize| (sum as f64 / f64::from(size)).round() as usize;
            return Ok(Some((mean(rows), mean(cols))));
        }
    }
    Ok(None)
}

fn rings(history: &History, centre: (usize, usize), width: Option<f64>) -> Result<(f64, Zones)> {
    let grid = history.grid();
    let mut farthest = 0.0_f64;
    for year in history.years() {
        for (row, line) in history.map(year)?.outer_iter().enumerate() {
            let has_data = |class: &u8| *class != NODATA;
            let ends = [line.iter().position(has_data), line.iter().rposition(has_data)];
            farthest = ends
                .into_iter()
                .flatten()
                .map(|col| grid.distance(centre, (row, col)))
                .fold(farthest, f64::max);
        }
    }
    let width = width.unwrap_or_else(|| {
        let most = (farthest / 10.0).max(grid.cell_height());
        let power = 10f64.powf(most.log10().floor());
        [5.0 * power, 2.0 * power].into_iter().find(|&round| round <= most).unwrap_or(power)
    });
    Error::check_range("ring width", width, (farthest / MAX_RINGS).floor() + 1.0..=1e7)?;
    let last = (farthest / width) as u16;
    let kilometres = |ring: u16| (f64::from(ring) * width).round() / 1000.0;
    let names = (0..=last).map(|ring| format!("{} to {} km", kilometres(ring), kilometres(ring + 1)));
    let cells = Zip::from(ndarray::indices(grid.shape()))
        .par_map_collect(|place| ((grid.distance(centre, place) / width) as u16).min(last));
    Ok((width, Zones::new(names.collect(), cells)?))
}

fn sectors(grid: &Grid, centre: (usize, usize)) -> Result<Zones> {
    let cell = grid.cell_shape(centre);
    let half_sector = std::f64::consts::FRAC_PI_8.tan();
    let sector = |(row, col): (usize, usize)| {
        let down = row as f64 - centre.0 as f64;
        let north = -down * cell.height;
        let east = (col as f64 - centre.1 as f64) * cell.width + down * cell.shear;
        let from_north = match north >= 0.0 {
            _ if north.abs() < half_sector * east.abs() => 2,
            true => u16::from(east.abs() > half_sector * north),
            false => 4 - u16::from(east.abs() > -half_sector * north),
        };
        if east < 0.0 { (8 - from_north) % 8 } else { from_north }
    };
    Zones::new(
        DIRECTIONS.map(String::from).into(),
        Zip::from(ndarray::indices(grid.shape())).par_map_collect(sector),
    )
}

fn count(history: &History, zones: &Zones, progress: Progress<'_>) -> Result<Vec<RegionalGrowth>> {
    let urban = history.legend().classes_of(Role::Urban);
    let empty = |name: &String| RegionalGrowth {
        name: name.clone(),
        mapped: vec![],
        urban: vec![],
        new_urban: vec![],
    };
    let mut regions: Vec<_> = zones.names().iter().map(empty).collect();
    let years = history.years();
    let mut earlier: Option<ArrayView2<'_, u8>> = None;
    for (done, &year) in years.iter().enumerate() {
        progress.report(Stage::Measuring, done, years.len())?;
        let land = history.landscape(year)?;
        let hectares = |within: Option<ArrayView2<'_, bool>>| -> Result<Array2<f64>> {
            Ok(Census::take(&land, Some(zones), within)?.square_metres / SQUARE_METRES_PER_HECTARE)
        };
        let is_new = earlier.map(|then| {
            let maps = Zip::from(then).and(land.map());
            maps.par_map_collect(|&then, &now| urban.contains(now) && !urban.contains(then) && then != NODATA)
        });
        let all = hectares(None)?;
        let new = is_new.map(|is_new| hectares(Some(is_new.view()))).transpose()?;
        for (zone, region) in regions.iter_mut().enumerate() {
            region.mapped.push(all.row(zone).sum());
            region.urban.push(urban.iter().map(|class| all[(zone, class.into())]).sum());
            region.new_urban.extend(new.as_ref().map(|new| new.row(zone).sum()));
        }
        earlier = Some(history.map(year)?);
    }
    Ok(regions)
}
