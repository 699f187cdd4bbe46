//! A scenario's new urban land as polygons.

use std::collections::HashMap;
use std::path::Path;

use ca_core::Role;
use ca_io::{Attribute, Georeference};
use ca_study::{Forecast, ScenarioResult};
use ndarray::Array2;

use super::Result;

/// What the cells of one polygon share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Parcel {
    year: i64,
    former_class: u8,
    class: u8,
    zone: Option<u16>,
}

/// Writes the cells that are urban at the end of the likeliest map, and were not at the start, to a GeoPackage.
pub(super) fn write(
    path: &Path,
    place: &Georeference,
    forecast: &Forecast,
    future: &ScenarioResult,
) -> Result<()> {
    let start = forecast.outlook.start();
    let origin = start.map();
    let urban = start.legend().classes_of(Role::Urban);
    let zones = forecast.outlook.settings().zones.as_ref();
    let mut labels = Array2::<u32>::zeros(origin.dim());
    let mut parcels = Vec::new();
    let mut known = HashMap::new();
    for step in &future.steps {
        for change in
            step.changes.iter().filter(|change| urban.contains(change.to) && !urban.contains(change.from))
        {
            let cell = (change.cell as usize / origin.ncols(), change.cell as usize % origin.ncols());
            let parcel = Parcel {
                year: step.year.ceil() as i64,
                former_class: origin[cell],
                class: future.simulated[cell],
                zone: zones.map(|zones| zones.cells()[cell]),
            };
            if urban.contains(parcel.class) && !urban.contains(parcel.former_class) {
                labels[cell] = *known.entry(parcel).or_insert_with(|| {
                    parcels.push(parcel);
                    parcels.len() as u32
                });
            }
        }
    }
    let class = |index: u8| &start.legend().classes()[usize::from(index)];
    let district = |parcel: &Parcel| Some(zones?.names()[usize::from(parcel.zone?)].as_str());
    let attributes = [
        ("year", Attribute::Integers(parcels.iter().map(|own| own.year).collect())),
        (
            "former_class",
            Attribute::Texts(parcels.iter().map(|own| Some(&*class(own.former_class).name)).collect()),
        ),
        (
            "former_code",
            Attribute::Integers(parcels.iter().map(|own| class(own.former_class).code).collect()),
        ),
        ("class", Attribute::Texts(parcels.iter().map(|own| Some(&*class(own.class).name)).collect())),
        ("district", Attribute::Texts(parcels.iter().map(district).collect())),
    ];
    Ok(ca_io::write_polygons(path, "new_urban", place, labels.view(), &attributes)?)
}
