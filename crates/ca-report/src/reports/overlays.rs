//! The districts, boundary, policy areas and planned roads that a report draws on its maps.

use ca_core::{Driver, Landscape, NODATA, Year, Zones};
use ca_study::{Dataset, Scenario};
use ndarray::{Array2, ArrayView2, Zip};

use crate::map::{Line, Overlay, Overlays};

/// Something to outline, and the scenarios that have it.
struct Area<'a> {
    label: &'a str,
    meaning: String,
    line: Line,
    cells: ndarray::CowArray<'a, bool, ndarray::Ix2>,
    scenarios: Vec<String>,
}

/// Those of `scenarios` from `start` until the year `to`.
pub(super) fn overlays(
    dataset: &Dataset,
    start: &Landscape,
    to: Year,
    zones: Option<&Zones>,
    scenarios: &[Scenario],
) -> Overlays {
    let shape = start.grid().shape();
    let map = start.map();
    let has_data = |cell| map[cell] != NODATA;
    let zones = zones.or(dataset.districts.as_ref()).filter(|zones| zones.cells().dim() == shape);
    let mut layers = Vec::from_iter(zones.and_then(|zones| Overlay::districts(zones, has_data)));
    layers.extend(dataset.boundary.as_ref().and_then(|inside| {
        Overlay::area("study boundary".to_owned(), None, Line::Boundary, shape, |cell| {
            inside.get(cell).copied()
        })
    }));

    let mut areas = Vec::<Area<'_>>::new();
    for scenario in scenarios {
        for area in policy_areas(scenario, (start.year(), to)).into_iter().chain(planned(
            dataset,
            scenario,
            (start.year(), to),
        )) {
            let is_same = |other: &&mut Area<'_>| {
                (other.label, &other.meaning) == (area.label, &area.meaning) && other.cells == area.cells
            };
            match areas.iter_mut().find(is_same) {
                Some(known) => known.scenarios.push(scenario.name.clone()),
                None => areas.push(area),
            }
        }
    }
    for Area { label, meaning, line, cells, scenarios: own } in areas {
        let inside = |cell| has_data(cell).then(|| cells[cell]);
        let Some(mut overlay) =
            Overlay::area(format!("{label}: {meaning}"), Some(label), line, shape, inside)
        else {
            continue;
        };
        if own.len() < scenarios.len() {
            overlay.options = own;
        }
        layers.push(overlay);
    }
    Overlays { shape, north: dataset.georeference.north(), layers }
}

/// " from 2025 until 2035", or as much of that as is set.
pub(super) fn years(from: Option<Year>, until: Option<Year>) -> String {
    let part =
        |(word, year): (&str, Option<Year>)| year.map(|year| format!(" {word} {year}")).unwrap_or_default();
    [("from", from), ("until", until)].map(part).concat()
}

/// The protected areas and incentives that are in force at some time in the period.
fn policy_areas(scenario: &Scenario, (start, to): (Year, Year)) -> Vec<Area<'_>> {
    let is_in_force =
        |from: Option<Year>, until: Option<Year>| from <= Some(to) && until.is_none_or(|last| last > start);
    let scenarios = || vec![scenario.name.clone()];
    let protected =
        scenario.protected.iter().filter(|area| is_in_force(area.from, area.until)).map(|area| Area {
            label: &area.name,
            meaning: format!(
                "protected{}{}",
                if has_every_corner(area.cells.view()) { " outside the line" } else { "" },
                years(area.from, area.until)
            ),
            line: Line::Protected,
            cells: area.cells.view().into(),
            scenarios: scenarios(),
        });
    let incentives =
        scenario.incentives.iter().filter(|area| is_in_force(area.from, area.until)).map(|area| Area {
            label: &area.name,
            meaning: format!("suitability × {}{}", area.factor, years(area.from, area.until)),
            line: Line::Incentive,
            cells: area.cells.view().into(),
            scenarios: scenarios(),
        });
    protected.chain(incentives).collect()
}

fn has_every_corner(cells: ArrayView2<'_, bool>) -> bool {
    [0, cells.nrows() - 1].into_iter().all(|row| cells[(row, 0)] && cells[(row, cells.ncols() - 1)])
}

/// The cells that become roads, stations or the like after the start: those where a distance falls to 0.
fn planned<'a>(dataset: &'a Dataset, scenario: &Scenario, (start, to): (Year, Year)) -> Vec<Area<'a>> {
    let mut areas = Vec::new();
    for name in std::collections::BTreeSet::from_iter(&dataset.distance_drivers) {
        let named = |drivers: &[Driver]| drivers.iter().find(|driver| driver.name() == name).cloned();
        let known = named(dataset.history.drivers());
        let Some((known, own)) = known.clone().zip(named(&scenario.drivers).or(known)) else { continue };
        let Some(mut before) = known.at(start) else { continue };
        let versions = own.versions().filter_map(|(year, layer)| Some((year?, layer)));
        for (year, later) in versions.filter(|(year, _)| (start..to).contains(year)) {
            if later.as_ptr() == before.as_ptr() {
                continue;
            }
            let cells: Array2<bool> =
                Zip::from(before).and(later).map_collect(|&old, &new| new <= 0.0 && old > 0.0);
            let meaning = format!("planned for {year}");
            let scenarios = vec![scenario.name.clone()];
            areas.push(Area {
                label: feature_name(name),
                meaning,
                line: Line::Planned,
                cells: cells.into(),
                scenarios,
            });
            before = later;
        }
    }
    areas
}

/// "roads" for a driver that is called `distance_to_roads`.
fn feature_name(driver: &str) -> &str {
    let starts = ["distance_to_", "distance to ", "distance_", "dist_to_", "dist_"];
    starts.iter().find_map(|start| driver.strip_prefix(start)).unwrap_or(driver)
}
