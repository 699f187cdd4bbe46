//! Layers that help explain where land changes.

use std::collections::BTreeMap;

use ndarray::{ArcArray2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::Year;

/// How a driver's values are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DriverKind {
    /// An amount, such as elevation or a distance.
    Quantity,
    /// Codes with no order, such as soil types.
    Category,
    /// A compass bearing in degrees, such as aspect, where 359 lies beside 0.
    Bearing,
}

/// A named layer, timeless or in dated versions. NaN is nodata.
#[derive(Clone, Debug)]
pub struct Driver {
    name: String,
    kind: DriverKind,
    /// `None`, the timeless version, sorts before every year.
    versions: BTreeMap<Option<Year>, ArcArray2<f32>>,
}

impl Driver {
    /// A driver that is assumed known at every date.
    pub fn timeless(name: impl Into<String>, kind: DriverKind, layer: impl Into<ArcArray2<f32>>) -> Self {
        Self { name: name.into(), kind, versions: [(None, layer.into())].into() }
    }

    /// A driver that describes `year`, and is unknown before then.
    pub fn dated(
        name: impl Into<String>,
        kind: DriverKind,
        year: Year,
        layer: impl Into<ArcArray2<f32>>,
    ) -> Self {
        Self { name: name.into(), kind, versions: [(Some(year), layer.into())].into() }
    }

    /// Adds the version that holds from `year` on, such as a road network with a planned road.
    #[must_use]
    pub fn with_version(mut self, year: Year, layer: impl Into<ArcArray2<f32>>) -> Self {
        self.versions.insert(Some(year), layer.into());
        self
    }

    /// The name that models and reports know it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How its values are to be read.
    pub fn kind(&self) -> DriverKind {
        self.kind
    }

    /// The latest version at or before `year`.
    pub fn at(&self, year: Year) -> Option<ArrayView2<'_, f32>> {
        self.versions.range(..=Some(year)).next_back().map(|(_, layer)| layer.view())
    }

    /// Every version with its year, earliest first; `None` is the timeless one.
    pub fn versions(&self) -> impl Iterator<Item = (Option<Year>, ArrayView2<'_, f32>)> {
        self.versions.iter().map(|(year, layer)| (*year, layer.view()))
    }

    /// The driver as known in `year`, if it was.
    pub(crate) fn until(&self, year: Year) -> Option<Self> {
        let mut known = self.clone();
        known.versions.retain(|date, _| *date <= Some(year));
        (!known.versions.is_empty()).then_some(known)
    }
}
