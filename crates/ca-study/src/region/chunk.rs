//! One chunk of a region, with the land around it.

use std::sync::Arc;

use ca_core::{
    Cell, Census, Constraints, Error, Grid, History, Landscape, NODATA, Progress, RegionTotals, Result,
    Scope, SuitabilityModel, Supply, Surface, Transitions,
};
use ndarray::{Array2, ArrayView2, s};

use super::Window;
use crate::policy::overlaps;
use crate::runner::WeightedModel;
use crate::{OutlookSettings, Scenario};

/// The layers of one chunk of a region. Only the cells of its *core* are counted, scored and changed. The *halo* is a
/// margin around the core, which is read for the features of cells near its edge.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub(super) start: Landscape,
    pub(super) settings: OutlookSettings,
    /// In the region.
    pub(super) core: Window,
    /// In its own layers.
    pub(super) inner: Window,
}

impl Chunk {
    /// The cells of halo that the features of landca's models need, apart from distances. Chunks must start at multiples of
    /// [`Chunk::ALIGNMENT`].
    pub const HALO: usize = 320;
    /// The side, in cells, of a cell of the coarsest grid that those features use.
    pub const ALIGNMENT: usize = 64;

    /// `history` and `settings` are on the cells of `window`, which holds the `core`. The first scenario is the baseline, and
    /// the last is the one to simulate, from the latest map.
    ///
    /// # Errors
    /// If the layers do not fit the window, or the settings cannot be simulated by chunks.
    pub fn new(
        history: &History,
        mut settings: OutlookSettings,
        window: &Window,
        core: Window,
    ) -> Result<Self> {
        history.grid().check("the window", window.shape())?;
        if core.grown(0, (window.rows.end, window.cols.end)) != core
            || window.place_of((core.rows.start, core.cols.start)).is_none()
        {
            return Err(Error::setting("the core", format!("{core:?}"), format!("within {window:?}")));
        }
        let start = history.landscape(history.years().last().copied().unwrap_or(settings.to))?;
        settings.check(history, start.year())?;
        let allowed = Constraints { allow: settings.allow.clone(), ..Constraints::default() };
        let transitions = Transitions::new(settings.scope, history.legend())?.restricted(&allowed)?;
        settings.scenarios.iter_mut().for_each(|scenario| scenario.resolve_stops(&start, &transitions));
        let chunk = Self { start, settings, inner: core.within(window), core };
        chunk.check(history).map(|()| chunk)
    }

    fn check(&self, history: &History) -> Result<()> {
        let scenario = self.scenario();
        let is_inside = |year: &i32| (self.start.year() + 1..self.settings.to).contains(year);
        let refuse = |name: &str, value: &dyn std::fmt::Display, expected: &str| {
            Err(Error::setting(name, value, format!("{expected} for a region in chunks")))
        };
        let versions = history.drivers().iter().filter(|driver| driver.at(self.start.year()).is_some());
        let mut versions = versions.flat_map(|driver| driver.versions().filter_map(|(year, _)| year));
        if self.settings.scope != Scope::Urban {
            refuse("scope", &self.settings.scope, "urban")
        } else if let Some(year) = scenario.policy_years(|_| true).find(is_inside) {
            refuse("policy", &format!("changed after {year}"), "the same throughout")
        } else if let Some(year) = versions.find(is_inside) {
            refuse("a driver", &format!("changed in {year}"), "the same throughout")
        } else if !scenario.drivers.is_empty() || scenario.costs.is_some() || scenario.weights.is_some() {
            refuse("the scenario", &"one with drivers, costs or weights", "without them")
        } else {
            Ok(())
        }
    }

    pub(super) fn scenario(&self) -> &Scenario {
        self.settings.scenarios.last().expect("the settings were checked")
    }

    /// The scenario's, with no zones.
    pub(super) fn constraints(&self) -> Constraints {
        Constraints {
            protected: self.scenario().protected_within((self.start.year(), self.settings.to)),
            allow: self.scenario().allow.clone().or_else(|| self.settings.allow.clone()),
            zones: None,
        }
    }

    /// `map` with nodata in the halo.
    pub(super) fn without_halo(&self, map: ArrayView2<'_, u8>) -> Array2<u8> {
        let mut core = Array2::from_elem(map.dim(), NODATA);
        core.slice_mut(s![self.inner.rows.clone(), self.inner.cols.clone()]).assign(&self.inner.of(map));
        core
    }

    /// The suitability of each cell of the core, times any incentives. It is NaN where a cell cannot be built on. The model
    /// reads the layers as if on `grid`, which should have the size of cell and the extent of the region.
    ///
    /// # Errors
    /// If the model fails, or `progress` cancels.
    pub fn scores(
        &self,
        model: &dyn SuitabilityModel,
        grid: Grid,
        totals: RegionTotals,
        progress: Progress<'_>,
    ) -> Result<Array2<f32>> {
        let core = self.start.clone().with_map(self.without_halo(self.start.map()))?;
        let supply = Supply::new(&core, Scope::Urban, &self.constraints())?;
        if supply.cells().is_empty() {
            return Ok(Array2::from_elem(self.core.shape(), f32::NAN));
        }
        let land = self.start.past().clone().with_grid(grid)?.landscape(self.start.year())?;
        let land = land.within_region(Some(Arc::new(totals)));
        let compactness = self.scenario().compactness_incentive(&land)?;
        let period = (self.start.year(), self.settings.to);
        let incentives = self.scenario().incentives.iter().map(Arc::as_ref).chain(&compactness);
        let incentives = incentives.filter(|area| overlaps(area.from, area.until, period));
        let model = WeightedModel::new(model, supply.transitions(), incentives.collect());
        let surface = Surface::predict_from(&model, &land, supply.cells(), progress)?;
        let [layer] = surface.layers() else {
            return Err(Error::setting("the model's scope", "all", "urban"));
        };
        Ok(self.inner.of(layer.view()).to_owned())
    }

    /// The number in the settings' zones of each cell of the core, if there are zones.
    pub fn zones(&self) -> Option<ArrayView2<'_, u16>> {
        self.settings.zones.as_ref().map(|zones| self.inner.of(zones.cells()))
    }

    /// The map of the core once the cells of it that are `built` have become urban, and those cells by zone and start class.
    ///
    /// # Errors
    /// If `built` does not have the shape of the core.
    pub fn build(&self, built: ArrayView2<'_, bool>) -> Result<(Array2<u8>, Census)> {
        if built.dim() != self.core.shape() {
            return Err(Error::Shape {
                layer: "the new land".into(),
                found: built.dim(),
                expected: self.core.shape(),
            });
        }
        let mut mask = Array2::from_elem(self.start.grid().shape(), false);
        mask.slice_mut(s![self.inner.rows.clone(), self.inner.cols.clone()]).assign(&built);
        let census = Census::take(&self.start, self.settings.zones.as_ref(), Some(mask.view()))?;
        let cells: Vec<Cell> =
            (0..).zip(&mask).filter(|(_, is_built)| **is_built).map(|(cell, _)| cell).collect();
        let map = Supply::new(&self.start, Scope::Urban, &self.constraints())?.built_on(&cells)?;
        Ok((self.inner.of(map.view()).to_owned(), census))
    }
}
