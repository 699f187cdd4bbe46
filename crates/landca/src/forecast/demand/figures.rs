//! From a planner's figures to cells of each class at any date.

use std::collections::BTreeMap;

use ca_core::{Error, Legend, Result, Role, Scope, Year, apportion};

use super::{Amount, DemandSettings, Total};
use crate::forecast::census::Census;

/// One zone's totals in cells: for each class, by year from the start on. Empty for a class with no figure.
pub(super) struct Series {
    by_class: Vec<BTreeMap<Year, u64>>,
    /// Whether rounding an area to cells may have spoilt the sum of a date's totals.
    is_rounded: bool,
}

impl Series {
    pub(super) fn new(
        needs: &DemandSettings,
        figures: &[&Total],
        zone: usize,
        census: &Census,
        start: Year,
    ) -> Result<Self> {
        let mut by_class = vec![BTreeMap::new(); census.cells.ncols()];
        let (all_cells, all_area) = census.of(zone, (0..census.cells.ncols()).map(|class| class as u8));
        for figure in figures.iter().filter(|figure| figure.year > start) {
            let (cells, area) = census.of(zone, figure.classes.iter().copied());
            // Cells of a grid in degrees vary, so only the change is converted, at the zone's mean size.
            let in_cells = |wanted: f64| cells as f64 + (wanted - area) * all_cells as f64 / all_area;
            let total = match figure.amount {
                Amount::Cells(cells) => cells,
                Amount::SquareMetres(wanted) => in_cells(wanted),
                Amount::People(people) => in_cells(people * land_per_person(needs, figures, area, start)?),
            };
            let have = |class: u8| census.cells[(zone, usize::from(class))];
            let sizes: Vec<_> = figure
                .classes
                .iter()
                .map(|&class| if cells == 0 { 1.0 } else { have(class) as f64 })
                .collect();
            for (&class, total) in figure.classes.iter().zip(apportion(&sizes, total.round() as u64)) {
                let series = &mut by_class[usize::from(class)];
                series.insert(start, have(class));
                if series.insert(figure.year, total).is_some() {
                    let name = format!("demand.{}", figure.year);
                    return Err(Error::setting(&name, "given twice for one class", "given once"));
                }
            }
        }
        Ok(Self {
            by_class,
            is_rounded: figures.iter().any(|figure| !matches!(figure.amount, Amount::Cells(_))),
        })
    }

    /// The total of a class that has figures: on the line between two dates, or through the last two.
    pub(super) fn at(&self, class: usize, year: Year) -> Option<u64> {
        let series = &self.by_class[class];
        let (&to, &then) = series.range(year..).next().or(series.last_key_value())?;
        let (&from, &before) = series.range(..to).next_back()?;
        let share = f64::from(year - from) / f64::from(to - from);
        Some((before as f64 + (then as f64 - before as f64) * share).round() as u64)
    }

    /// Each class's total in `year`. Where they should fill the zone and miss only by rounding or by being
    /// extrapolated, the largest is left open, to take up the difference.
    pub(super) fn totals(&self, year: Year, have: &[u64], legend: &Legend) -> Vec<Option<u64>> {
        let is_fixed = |class: usize| legend.classes()[class].role == Role::Fixed;
        let total = |class: usize| self.at(class, year).or(is_fixed(class).then_some(have[class]));
        let mut totals: Vec<_> = (0..have.len()).map(total).collect();
        let can_change = || (0..have.len()).filter(|&class| !is_fixed(class));
        if can_change().all(|class| totals[class].is_some()) {
            let cells: u64 = can_change().map(|class| have[class]).sum();
            let asked = can_change().filter_map(|class| totals[class]).fold(0, u64::saturating_add);
            let is_given = can_change().all(|class| self.by_class[class].contains_key(&year));
            let is_close = self.is_rounded && asked.abs_diff(cells) <= have.len() as u64 + cells / 1000;
            if let Some(largest) = can_change().max_by_key(|&class| totals[class])
                && asked != cells
                && (!is_given || is_close)
            {
                totals[largest] = None;
            }
        }
        totals
    }
}

fn land_per_person(
    needs: &DemandSettings,
    figures: &[&Total],
    area_at_start: f64,
    start: Year,
) -> Result<f64> {
    let now = figures.iter().find_map(|figure| match figure.amount {
        Amount::People(people) if figure.year == start && people > 0.0 => Some(area_at_start / people),
        _ => None,
    });
    needs.land_per_person.or(now).ok_or_else(|| {
        let expected =
            format!("square metres of urban land a person; or else give the population of {start}");
        Error::setting("land_per_person", "not set", expected)
    })
}

/// Refuses figures that do not fit the legend or the zones, and keeps those that count in `scope`.
pub(super) fn usable<'a>(
    needs: &'a DemandSettings,
    legend: &Legend,
    zones: usize,
    scope: Scope,
) -> Result<Vec<&'a Total>> {
    for Total { year, zone, classes, amount } in &needs.figures {
        let (Amount::Cells(size) | Amount::SquareMetres(size) | Amount::People(size)) = *amount;
        let name = format!("demand.{year}");
        if !(0.0..=1e15).contains(&size) || !(0..=9999).contains(year) {
            return Err(Error::setting(&name, size, "a total from 0 up, in a year of up to four digits"));
        }
        let is_known = classes.iter().all(|&class| usize::from(class) < legend.classes().len());
        if !is_known || zone.is_some_and(|zone| usize::from(zone) >= zones) {
            return Err(Error::setting(
                &name,
                format!("for {classes:?} in {zone:?}"),
                "for known classes and zones",
            ));
        }
        if zone.is_some() != (needs.by_zone || needs.figures[0].zone.is_some()) {
            return Err(Error::setting(
                &name,
                "a mix of zones and the whole area",
                "for one or the other throughout",
            ));
        }
    }
    let urban = legend.classes_of(Role::Urban);
    let counts =
        |figure: &&Total| scope == Scope::All || figure.classes.iter().all(|&class| urban.contains(class));
    Ok(needs.figures.iter().filter(counts).collect())
}
