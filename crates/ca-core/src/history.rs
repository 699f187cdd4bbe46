//! Dated maps and drivers on one grid.

use std::collections::BTreeMap;

use ndarray::{ArcArray2, ArrayView2};

use crate::{Driver, Error, Grid, Landscape, Legend, Result};

/// A calendar year.
pub type Year = i32;

/// Land-use maps and drivers whose shapes and classes agree.
///
/// [`History::until`] gives a history that *holds* no later layer, so whatever is handed one cannot learn from
/// the future. Clones share their arrays.
///
/// ```
/// use ca_core::{Class, Grid, History, Legend, Role};
/// use ndarray::array;
///
/// let legend = Legend::new([Class::new(0, "farm", Role::Open), Class::new(1, "urban", Role::Urban)])?;
/// let history = History::new(Grid::new(1, 3, 30.0, 30.0)?, legend)
///     .with_map(2000, array![[1, 0, 0]])?
///     .with_map(2010, array![[1, 1, 0]])?;
/// assert!(history.until(2005).map(2010).is_err());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct History {
    grid: Grid,
    legend: Legend,
    maps: BTreeMap<Year, ArcArray2<u8>>,
    drivers: Vec<Driver>,
}

impl History {
    /// A history with no layers yet.
    pub fn new(grid: Grid, legend: Legend) -> Self {
        Self { grid, legend, maps: BTreeMap::new(), drivers: Vec::new() }
    }

    /// Adds, or replaces, the map of `year`: class indices, or [`NODATA`](crate::NODATA).
    ///
    /// # Errors
    /// If the map does not fit the grid or the legend, or the year has more than four digits.
    pub fn with_map(mut self, year: Year, map: impl Into<ArcArray2<u8>>) -> Result<Self> {
        if year.unsigned_abs() > 9999 {
            return Err(Error::setting("year", year, "at most four digits"));
        }
        let (map, layer) = (map.into(), format!("the map of {year}"));
        self.grid.check(&layer, map.dim())?;
        self.legend.check(&layer, map.view())?;
        self.maps.insert(year, map);
        Ok(self)
    }

    /// Adds a driver, or replaces the one of the same name.
    ///
    /// # Errors
    /// If one of its versions does not fit the grid.
    pub fn with_driver(mut self, driver: Driver) -> Result<Self> {
        for (_, layer) in driver.versions() {
            self.grid.check(&format!("driver `{}`", driver.name()), layer.dim())?;
        }
        match self.drivers.iter_mut().find(|known| known.name() == driver.name()) {
            Some(known) => *known = driver,
            None => self.drivers.push(driver),
        }
        Ok(self)
    }

    /// What was known in `year`: later maps and later driver versions are gone.
    #[must_use]
    pub fn until(&self, year: Year) -> Self {
        let mut known = self.clone();
        known.maps.retain(|date, _| *date <= year);
        known.drivers = self.drivers.iter().filter_map(|driver| driver.until(year)).collect();
        known
    }

    /// The same history without the driver of this name.
    #[must_use]
    pub fn without_driver(mut self, name: &str) -> Self {
        self.drivers.retain(|driver| driver.name() != name);
        self
    }

    /// The same layers on another `grid`, such as one with other sizes of cell.
    ///
    /// # Errors
    /// If it has another shape.
    pub fn with_grid(self, grid: Grid) -> Result<Self> {
        self.grid.check("the new grid", grid.shape())?;
        Ok(Self { grid, ..self })
    }

    /// The grid of every layer.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The classes of every map.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The years that have a map, rising.
    pub fn years(&self) -> Vec<Year> {
        self.maps.keys().copied().collect()
    }

    /// The drivers, in the order they were added.
    pub fn drivers(&self) -> &[Driver] {
        &self.drivers
    }

    /// The map of `year`.
    ///
    /// # Errors
    /// [`Error::NoMap`] if there is none.
    pub fn map(&self, year: Year) -> Result<ArrayView2<'_, u8>> {
        self.shared_map(year).map(|map| map.view())
    }

    /// The landscape in `year`: its map, the drivers then, and the maps before it.
    ///
    /// # Errors
    /// [`Error::NoMap`] if that year has no map.
    pub fn landscape(&self, year: Year) -> Result<Landscape> {
        Ok(Landscape::new(self.until(year), year, self.shared_map(year)?.clone()))
    }

    /// As [`History::map`], as an array that can be kept without a copy.
    ///
    /// # Errors
    /// [`Error::NoMap`] if there is none.
    pub fn shared_map(&self, year: Year) -> Result<&ArcArray2<u8>> {
        self.maps.get(&year).ok_or_else(|| Error::NoMap { year, available: self.years() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Class, DriverKind, Role};
    use ndarray::array;

    fn empty() -> History {
        let legend = Legend::new([Class::new(0, "farm", Role::Open)]).unwrap();
        History::new(Grid::new(1, 1, 1.0, 1.0).unwrap(), legend)
    }

    #[test]
    fn later_drivers_and_versions_are_dropped() {
        let roads = Driver::dated("roads", DriverKind::Quantity, 2000, array![[1.0]]);
        let history = empty()
            .with_driver(roads.with_version(2010, array![[2.0]]))
            .and_then(|h| h.with_driver(Driver::dated("rail", DriverKind::Quantity, 2008, array![[3.0]])))
            .unwrap();
        let known = history.until(2005);
        assert_eq!(known.drivers().len(), 1);
        assert_eq!(known.drivers()[0].at(2050).unwrap()[(0, 0)], 1.0);
        assert_eq!(history.drivers()[0].at(2010).unwrap()[(0, 0)], 2.0);
        assert!(history.drivers()[0].at(1999).is_none());
    }

    #[test]
    fn a_layer_of_another_shape_is_named() {
        let slope = Driver::timeless("slope", DriverKind::Quantity, array![[1.0, 2.0]]);
        assert!(empty().with_driver(slope).unwrap_err().to_string().contains("`slope` has 1 rows and 2"));
    }
}
