//! What a model may look at when it scores cells.

use std::sync::Arc;

use ndarray::{ArcArray2, Array2, ArrayView2, ArrayViewMut2};

use crate::cache::Cache;
use crate::{Driver, Error, Grid, History, Legend, RegionTotals, Result, Year};

/// The land at one date: a map, the drivers then, and the observed maps up to that date.
///
/// Made by [`History::landscape`]. During a simulation the map is the simulated one.
#[derive(Clone, Debug)]
pub struct Landscape {
    past: History,
    year: Year,
    map: ArcArray2<u8>,
    cache: Option<Cache>,
    region: Option<Arc<RegionTotals>>,
}

impl Landscape {
    pub(crate) fn new(past: History, year: Year, map: ArcArray2<u8>) -> Self {
        Self { past, year, map, cache: None, region: None }
    }

    /// The same landscape, which keeps what is [worked out from its maps](Landscape::cached) until it and its clones are
    /// dropped. Asking a model about it again, even with other values of the drivers, is then cheaper.
    #[must_use]
    pub fn with_cache(self) -> Self {
        Self { cache: self.cache.clone().or_else(|| Some(Cache::default())), ..self }
    }

    /// The result of `make`, which a landscape [with a cache](Landscape::with_cache) calls once for each `key`. It may
    /// depend on the maps and on which drivers there are, but not on the drivers' values.
    ///
    /// # Errors
    /// Those of `make`.
    ///
    /// ```
    /// let land = ca_core::synthetic_city(64, 1)?.landscape(2000)?.with_cache();
    /// assert_eq!([1, 2].map(|value| land.clone().cached("key", || Ok(value)).ok()), [Some(1), Some(1)]);
    /// let other = land.clone().with_map(land.map().to_owned())?;
    /// assert_eq!(other.cached("key", || Ok(3))?, 3);
    /// # Ok::<(), ca_core::Error>(())
    /// ```
    pub fn cached<K, V>(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V>
    where
        K: PartialEq + Send + 'static,
        V: Clone + Send + 'static,
    {
        match &self.cache {
            Some(cache) => cache.get_or_make((key, self.driver_names()), make),
            None => make(),
        }
    }

    fn driver_names(&self) -> Vec<String> {
        self.past.drivers().iter().map(|driver| driver.name().to_owned()).collect()
    }

    pub(crate) fn map_mut(&mut self) -> ArrayViewMut2<'_, u8> {
        self.cache = None;
        self.map.view_mut()
    }

    pub(crate) fn into_map(self) -> Array2<u8> {
        self.map.into_owned()
    }

    /// The same landscape with another map, such as a simulated one.
    ///
    /// # Errors
    /// If the map does not fit the grid or the legend.
    pub fn with_map(mut self, map: impl Into<ArcArray2<u8>>) -> Result<Self> {
        self.map = map.into();
        self.cache = None;
        self.grid().check("the map", self.map.dim())?;
        self.legend().check("the map", self.map.view())?;
        Ok(self)
    }

    /// The same landscape with `drivers` as they will be in `year`, such as after a planned road opens.
    ///
    /// # Errors
    /// If a driver does not fit the grid.
    pub fn with_drivers_of(mut self, drivers: &[Driver], year: Year) -> Result<Self> {
        for driver in drivers.iter().filter_map(|driver| driver.until(year)) {
            self.past = self.past.with_driver(driver)?;
        }
        Ok(self)
    }

    /// The same landscape, as one chunk of a region that has these `totals`. With `None` it is a whole map.
    #[must_use]
    pub fn within_region(self, totals: Option<Arc<RegionTotals>>) -> Self {
        Self { region: totals, cache: None, ..self }
    }

    /// The totals of the region that it is a chunk of, if it is one.
    pub fn region(&self) -> Option<&Arc<RegionTotals>> {
        self.region.as_ref()
    }

    /// The year of the latest observed map.
    pub fn year(&self) -> Year {
        self.year
    }

    /// The grid of every layer.
    pub fn grid(&self) -> &Grid {
        self.past.grid()
    }

    /// The classes of every map.
    pub fn legend(&self) -> &Legend {
        self.past.legend()
    }

    /// Class indices, or [`NODATA`](crate::NODATA).
    pub fn map(&self) -> ArrayView2<'_, u8> {
        self.map.view()
    }

    /// The observed maps up to and including [`Landscape::year`].
    pub fn past(&self) -> &History {
        &self.past
    }

    /// The current version of a driver. NaN is nodata.
    ///
    /// # Errors
    /// [`Error::NoDriver`] if none of that name is known yet.
    pub fn driver(&self, name: &str) -> Result<ArrayView2<'_, f32>> {
        let driver = self.past.drivers().iter().find(|driver| driver.name() == name);
        driver
            .and_then(|driver| driver.at(Year::MAX))
            .ok_or_else(|| Error::NoDriver { name: name.to_owned(), year: self.year })
    }
}
