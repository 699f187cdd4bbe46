//! From a planner's figures to cells of each class at any date.

use std::collections::BTreeMap;

use ca_core::{Census, Error, Result, Transitions, Year, apportion};

use super::population::Regression;
use super::{Amount, DemandSettings, Total};

/// One zone's figures in cells.
#[derive(Clone, Debug)]
pub(super) struct Series {
    /// For each class, its totals by year from the start on. Empty for a class with no figure.
    by_class: Vec<BTreeMap<Year, u64>>,
    /// Whether rounding an area to cells may have spoilt the sum of a date's totals.
    pub(super) is_rounded: bool,
    /// Whether a population needed less land than was built by then.
    pub(super) has_falling_population: bool,
    /// Whether land was regressed on the population of the past.
    pub(super) is_regressed: bool,
}

impl Series {
    /// `past` has the land on each map up to the start, if some figure gives an earlier population.
    pub(super) fn new(
        needs: &DemandSettings,
        figures: &[&Total],
        zone: usize,
        census: &Census,
        past: &[(Year, Census)],
        start: Year,
    ) -> Result<Self> {
        let (have, areas) = (census.cells.row(zone), census.square_metres.row(zone));
        let mut series = Self {
            by_class: vec![BTreeMap::new(); have.len()],
            is_rounded: figures.iter().any(|figure| !matches!(figure.amount, Amount::Cells(_))),
            has_falling_population: false,
            is_regressed: false,
        };
        let people = figures.iter().filter_map(|figure| match figure.amount {
            Amount::People(people) => Some((figure.year, people)),
            _ => None,
        });
        let population: BTreeMap<_, _> = people.collect();
        let mut later: Vec<_> = figures.iter().filter(|figure| figure.year > start).collect();
        later.sort_by_key(|figure| figure.year);
        for figure in later {
            let classes = || figure.classes.iter().map(|&class| usize::from(class));
            let cells: u64 = classes().map(|class| have[class]).sum();
            let area: f64 = classes().map(|class| areas[class]).sum();
            // Cells may vary in area, so only the change is converted, at the zone's mean size.
            let in_cells = |wanted: f64| cells as f64 + (wanted - area) * have.sum() as f64 / areas.sum();
            let total = match figure.amount {
                Amount::Cells(cells) => cells,
                Amount::SquareMetres(wanted) => in_cells(wanted),
                Amount::People(people) => {
                    let area_in = |(year, census): &(Year, Census)| {
                        (*year, classes().map(|class| census.square_metres[(zone, class)]).sum())
                    };
                    let regression = Regression::fit(&population, &Vec::from_iter(past.iter().map(area_in)));
                    series.is_regressed |= regression.is_some();
                    let needed = match regression {
                        Some(regression) => regression.area(people),
                        None => people * land_per_person(needs, figures, area, start)?,
                    };
                    let needed = in_cells(needed).round();
                    let latest = |class: usize| {
                        series.by_class[class].values().next_back().copied().unwrap_or(have[class])
                    };
                    let built = classes().map(latest).sum::<u64>() as f64;
                    series.has_falling_population |= needed < built;
                    needed.max(built)
                }
            };
            let sizes: Vec<_> =
                classes().map(|class| if cells == 0 { 1.0 } else { have[class] as f64 }).collect();
            for (class, total) in classes().zip(apportion(&sizes, total.round().min(1e15) as u64)) {
                series.by_class[class].insert(start, have[class]);
                if series.by_class[class].insert(figure.year, total).is_some() {
                    let name = format!("demand.{}", figure.year);
                    return Err(Error::setting(&name, "given twice for one class", "given once"));
                }
            }
        }
        Ok(series)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_class.iter().all(BTreeMap::is_empty)
    }

    /// Whether a class has a figure for `year`.
    pub(super) fn is_given(&self, class: u8, year: Year) -> bool {
        self.by_class[usize::from(class)].contains_key(&year)
    }

    /// The total, after the start, of a class that has figures: on the line between two dates, or through the last two.
    pub(super) fn at(&self, class: u8, year: Year) -> Option<f64> {
        let series = &self.by_class[usize::from(class)];
        let (&to, &then) = series.range(year..).next().or(series.last_key_value())?;
        let (&from, &before) = series.range(..to).next_back()?;
        Some(before as f64 + (then as f64 - before as f64) * f64::from(year - from) / f64::from(to - from))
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

/// Refuses figures that do not fit the legend or the zones, and keeps those for classes that are simulated.
pub(super) fn usable<'a>(
    needs: &'a DemandSettings,
    transitions: &Transitions,
    zones: usize,
) -> Result<Vec<&'a Total>> {
    let legend = transitions.legend();
    Error::check_range("pace", needs.pace.unwrap_or(1.0), 0.0..=100.0)?;
    needs.rates.iter().try_for_each(|&(.., factor)| Error::check_range("rates", factor, 0.0..=100.0))?;
    if let Some(&(from, to, _)) = needs.rates.iter().find(|&&(from, to, _)| !transitions.allows(from, to)) {
        let [from, to] = [from, to].map(|class| &legend.classes()[usize::from(class)].name);
        let reason = format!(
            "on `{from}` to `{to}`, which scope `{}`, the classes' roles or `allow` leave out",
            transitions.scope()
        );
        return Err(Error::NoEffect { name: "rates".into(), reason });
    }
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
    let counts = |figure: &&Total| figure.classes.iter().all(|&class| transitions.target_of(class).is_some());
    Ok(needs.figures.iter().filter(counts).collect())
}
