//! What a forecast's effect is counted in, besides hectares.

use ca_core::{Error, Legend, Result};
use ndarray::ArcArray2;

/// An area in which new urban land is counted, such as a flood zone. It has no effect on the simulation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExposureLayer {
    /// Its name in tables.
    pub name: String,
    /// True for its cells, indexed `(row, column)`.
    pub cells: ArcArray2<bool>,
}

impl ExposureLayer {
    /// The area of the cells that are true.
    pub fn new(name: impl Into<String>, cells: impl Into<ArcArray2<bool>>) -> Self {
        Self { name: name.into(), cells: cells.into() }
    }
}

/// An amount that each hectare of a class holds or yields, such as tonnes of carbon.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassValues {
    /// What is counted. [`ClassValues::CARBON`] is in tonnes; any other name may state its unit.
    pub name: String,
    /// The amount a hectare, for each class of the legend in order.
    pub per_hectare: Vec<f64>,
}

impl ClassValues {
    /// The name of the values that are tonnes of carbon.
    pub const CARBON: &str = "carbon";

    /// Those amounts a hectare, by class index.
    pub fn new(name: impl Into<String>, per_hectare: Vec<f64>) -> Self {
        Self { name: name.into(), per_hectare }
    }

    pub(crate) fn check(&self, legend: &Legend) -> Result<()> {
        let classes = legend.classes().len();
        if self.per_hectare.len() == classes && self.per_hectare.iter().all(|amount| amount.is_finite()) {
            return Ok(());
        }
        let expected = format!("a finite amount of `{}` for each of the {classes} classes", self.name);
        Err(Error::setting("per_hectare", format!("{:?}", self.per_hectare), expected))
    }
}
