//! Demand worked out for every zone and any date.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ca_core::{Constraints, Error, Goal, Landscape, Markov, Result, Role, Supply, Transitions, Year, Zones};
use ndarray::Array2;

use super::figures::{self, Series};
use super::past::{MappedPast, PastLand};
use super::rates::{Rates, allowed_part, cross_table_outside};
use super::zone::{Scaling, ZoneDemand};
use super::{Amount, DemandNote, DemandSettings, Total};
use crate::OutlookSettings;

/// The goal of each label, in each zone.
pub(crate) type Goals = Vec<Vec<Goal>>;

/// The totals `[zones, labels]` that `supply` can reach and that come nearest the `goals`.
pub(crate) fn reachable_totals(supply: &Supply, goals: &Goals) -> Result<Array2<u64>> {
    let mut totals = supply.totals();
    for (zone, goals) in goals.iter().enumerate() {
        let reached = supply.nearest_totals(zone, &Vec::from_iter(goals.iter().copied().map(Some)), None)?;
        let missed = (0..goals.len())
            .filter(|&label| matches!(goals[label], Goal::Required(cells) if cells != reached[label]));
        if let Some(label) = missed.max_by_key(|&label| goals[label].cells() > reached[label]) {
            return Err(supply.shortfall(zone, label, goals[label].cells(), reached[label]));
        }
        totals.row_mut(zone).assign(&ndarray::aview1(&reached));
    }
    Ok(totals)
}

/// The change between labels that totals do not show, such as forest and farmland trading places.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// The cells that went `[from, to]`.
    pub(crate) table: Array2<u64>,
    pub(crate) years: u32,
}

impl Pattern {
    /// That of a period of `history`. With one target, or no period, it is empty.
    pub(crate) fn of(
        history: &ca_core::History,
        period: Option<(Year, Year)>,
        transitions: &Transitions,
    ) -> Result<Self> {
        let labels = transitions.groups().len();
        Ok(match period.filter(|_| transitions.targets().len() > 1) {
            Some(period) => Self {
                table: allowed_part(cross_table_outside(history, period, None, None)?, transitions),
                years: period.1.abs_diff(period.0),
            },
            None => Self { table: Array2::zeros((labels, labels)), years: 1 },
        })
    }

    /// What it would be between the `first` and the `last` of so many years after the start.
    ///
    /// Changes that others cancel, as when two classes trade cells, are largely errors of classification. They grow about
    /// as the square root of the time. The rest follow a Markov chain.
    pub(crate) fn between(&self, first: u32, last: u32) -> Result<Array2<f64>> {
        if (first, last) == (0, self.years) {
            return Ok(self.table.mapv(|cells| cells as f64));
        }
        let exchange = Array2::from_shape_fn(self.table.dim(), |(from, to)| {
            if from == to { 0 } else { self.table[(from, to)].min(self.table[(to, from)]) }
        });
        let exchanged = Array2::from_diag(&exchange.sum_axis(ndarray::Axis(1)));
        let sizes =
            self.table.sum_axis(ndarray::Axis(1)).insert_axis(ndarray::Axis(1)).mapv(|cells| cells as f64);
        let directed = Markov::fit(&[(&self.table - &exchange + &exchanged, self.years)])?
            .over((last - first) as u16)
            * sizes;
        let share = (f64::from(last).sqrt() - f64::from(first).sqrt()) / f64::from(self.years).sqrt();
        let moved = exchange.mapv(|cells| cells as f64) - exchanged.mapv(|cells| cells as f64);
        Ok((directed + moved * share).mapv(|cells| cells.max(0.0)))
    }
}

/// The totals that a scenario asks for at any moment after the start.
#[derive(Clone, Debug)]
pub(crate) struct Trajectory {
    /// The years that have figures.
    pub(crate) dates: Vec<Year>,
    /// The zones, if demand is counted in each.
    pub(crate) zones: Option<Zones>,
    pub(crate) notes: Vec<DemandNote>,
    start: Year,
    /// The land at the start, less what the baseline has protected for good by then.
    supply: Supply,
    by_zone: Vec<ZoneDemand>,
}

impl Trajectory {
    /// A run may miss figures that are not `required`, where too little land is left.
    pub(crate) fn new(
        start: &Landscape,
        settings: &OutlookSettings,
        needs: &DemandSettings,
        required: bool,
    ) -> Result<Self> {
        let first = start.year();
        let no_zones = || Error::setting("by_zone", true, "false, as there are no zones");
        let zones = needs.is_by_zone().then(|| settings.zones.clone().ok_or_else(no_zones)).transpose()?;
        // Every scenario projects from the baseline's land, so that its policy moves growth and does not lessen it.
        let protected = settings.scenarios[0].protected_for_good(first);
        let constraints = Constraints { protected, zones: zones.clone(), allow: settings.allow.clone() };
        let supply = Supply::new(start, settings.scope, &constraints)?;
        Self::of(
            supply,
            &MappedPast::new(start, zones.as_ref(), constraints.protected),
            settings.to,
            needs,
            required,
        )
    }

    /// That of a run until `last`, from the baseline's `supply` and its `land`, which is counted in the same zones.
    pub(crate) fn of(
        supply: Supply,
        land: &dyn PastLand,
        last: Year,
        needs: &DemandSettings,
        required: bool,
    ) -> Result<Self> {
        let years = land.years();
        let first = *years.last().expect("there is a start map");
        let zones = supply.constraints().zones.clone();
        let transitions = supply.transitions();
        let census = land.census(first)?;

        let figures = figures::usable(needs, transitions, census.cells.nrows())?;
        let dates =
            BTreeSet::from_iter(figures.iter().map(|figure| figure.year).filter(|&year| year > first));
        let dates = Vec::from_iter(dates);
        let mut own_figures = vec![Vec::new(); census.cells.nrows()];
        figures.iter().for_each(|&figure| own_figures[usize::from(figure.zone.unwrap_or(0))].push(figure));
        let past: Vec<_> = years.iter().copied().filter(|&year| needs.since <= Some(year)).collect();
        let has_chain = transitions.targets().len() > 1;

        let is_past_population =
            |figure: &&Total| figure.year < first && matches!(figure.amount, Amount::People(_));
        let regressed =
            past.iter().filter(|_| needs.land_per_person.is_none() && figures.iter().any(is_past_population));
        let census_in = |&year: &Year| Ok((year, land.census(year)?));
        let earlier = regressed.map(census_in).collect::<Result<Vec<_>>>()?;
        let scaling = Arc::new(Scaling {
            projection: needs.projection,
            pace: needs.pace.unwrap_or(1.0),
            rates: needs.rates.clone(),
        });

        let zone_demand = |(zone, own): (usize, &Vec<&Total>)| {
            let series = Series::new(needs, own, zone, &census, &earlier, first)?;
            if series.is_empty() && past.len() < 2 && census.cells.row(zone).sum() > 0 {
                return Err(nothing_to_project(needs, &years, last));
            }
            let has_unnamed = transitions
                .targets()
                .iter()
                .flat_map(|target| target.iter())
                .any(|class| series.at(class, first + 1).is_none());
            let measure = || Rates::measure(&past, transitions, |period| land.changes(period, zone));
            let rates = (past.len() > 1 && (series.is_empty() || has_chain && has_unnamed))
                .then(measure)
                .transpose()?;
            let demand = ZoneDemand {
                zone,
                start: first,
                have: census.cells.row(zone).to_vec(),
                unprotected: supply.unprotected().row(zone).to_vec(),
                series,
                is_required: required,
                needs: scaling.clone(),
                damping: 1.0,
                chain: rates.as_ref().filter(|_| has_chain).map(Rates::chain).transpose()?,
                rates,
            };
            demand.check_rising(&dates, &supply).map(|()| demand)
        };
        let by_zone = own_figures
            .iter()
            .enumerate()
            .map(|own| zone_demand(own).map_err(|error| in_zone(error, zones.as_ref(), own.0)));
        let mut by_zone = by_zone.collect::<Result<Vec<_>>>()?;
        let damping = damping(&by_zone, transitions);
        by_zone.iter_mut().for_each(|zone| zone.damping = damping);

        let is_regressed = by_zone.iter().any(|zone| zone.series.is_regressed);
        let notes = notes_on_figures(needs, &figures, (first, last), transitions, is_regressed);
        let mut trajectory = Self { dates, zones, notes, start: first, supply, by_zone };
        trajectory.add_notes_on_zones(needs, &past);
        Ok(trajectory)
    }

    /// Those under which the past was projected.
    pub(crate) fn constraints(&self) -> &Constraints {
        self.supply.constraints()
    }

    /// Whether the urban growth of some zone is projected, and whether that of every zone with land is.
    pub(crate) fn is_projected(&self) -> [bool; 2] {
        let zones = || self.by_zone.iter().filter(|zone| zone.have.iter().any(|&cells| cells > 0));
        let is_projected = |zone: &ZoneDemand| zone.projected_from().is_some();
        [zones().any(is_projected), zones().all(is_projected)]
    }

    /// The factor by which the rates of transitions change the urban gain. It is 1 where figures give that.
    pub(crate) fn effect_of_rates(&self) -> f64 {
        let projected =
            self.by_zone.iter().filter_map(|zone| Some((zone.projected_from()?, &zone.needs.rates)));
        let (scaled, usual) = projected.fold((0.0, 0.0), |(scaled, usual), (past, rates)| {
            let gain = past.recent_rate().max(0.0);
            (scaled + gain * past.effect_of(rates), usual + gain)
        });
        if usual > 0.0 { scaled / usual } else { 1.0 }
    }

    /// The goals at each of `moments`, which are in years and after the start, with projected gains multiplied by `pace`.
    pub(crate) fn goals(&self, moments: &[f64], pace: f64) -> Result<Vec<Goals>> {
        let years = BTreeSet::from_iter(
            moments.iter().flat_map(|moment| [moment.floor() as Year, moment.ceil() as Year]),
        );
        let of_year = |year: Year| -> Result<Goals> {
            if year == self.start {
                let totals = self.supply.totals();
                return Ok(totals
                    .outer_iter()
                    .map(|zone| zone.iter().map(|&cells| Goal::Remainder(cells)).collect())
                    .collect());
            }
            let goals = |own: &ZoneDemand| {
                own.goals(year, &self.supply, pace)
                    .map_err(|error| in_zone(error, self.zones.as_ref(), own.zone))
            };
            self.by_zone.iter().map(goals).collect()
        };
        let by_year =
            years.into_iter().map(|year| Ok((year, of_year(year)?))).collect::<Result<BTreeMap<_, _>>>()?;
        let of_moment = |moment: &f64| {
            let [earlier, later] = [moment.floor(), moment.ceil()].map(|year| &by_year[&(year as Year)]);
            let between = |(earlier, &later): (&Goal, &Goal)| {
                let cells = (earlier.cells() as f64 * (1.0 - moment.fract())
                    + later.cells() as f64 * moment.fract())
                .round() as u64;
                match later {
                    _ if moment.fract() == 0.0 => later,
                    Goal::Remainder(_) => Goal::Remainder(cells),
                    _ => Goal::Named(cells),
                }
            };
            earlier
                .iter()
                .zip(later)
                .map(|(earlier, later)| earlier.iter().zip(later).map(between).collect())
                .collect()
        };
        Ok(moments.iter().map(of_moment).collect())
    }

    /// The names of some zones, if there are any. The whole area has none.
    pub(crate) fn names_of(&self, zones: impl IntoIterator<Item = usize>) -> Option<Vec<String>> {
        let zones = Some(Vec::from_iter(zones)).filter(|zones| !zones.is_empty())?;
        Some(zones.into_iter().filter_map(|zone| Some(self.zones.as_ref()?.names()[zone].clone())).collect())
    }

    fn add_notes_on_zones(&mut self, needs: &DemandSettings, past: &[Year]) {
        let zones = |test: &dyn Fn(&ZoneDemand) -> bool| {
            self.names_of(self.by_zone.iter().filter(|own| test(own)).map(|own| own.zone))
        };
        let is_projected =
            |own: &ZoneDemand| own.series.is_empty() && own.have.iter().any(|&cells| cells > 0);
        let notes = [
            zones(&is_projected)
                .map(|zones| DemandNote::Projected(zones, needs.projection, (past[0], self.start))),
            zones(&|own| is_projected(own) && own.rates.as_ref().is_some_and(Rates::is_shrinking))
                .map(DemandNote::Shrinking),
            zones(&|own| own.series.is_regressed).map(DemandNote::Regressed),
            zones(&|own| own.series.has_falling_population).map(DemandNote::FallingPopulation),
        ];
        self.notes.extend(notes.into_iter().flatten());
    }
}

/// The factor of the recent rate of growth, from all the projected zones together. Fast growth seldom lasts: with `r` as the
/// yearly gain over the urban land, it is `(0.03 / r)^0.4` where `r` is above 0.03.
fn damping(zones: &[ZoneDemand], transitions: &Transitions) -> f64 {
    let urban = transitions.legend().classes_of(Role::Urban);
    let (mut gain, mut land) = (0.0, 0.0);
    for (zone, past) in zones.iter().filter_map(|zone| Some((zone, zone.projected_from()?))) {
        gain += past.recent_rate().max(0.0);
        land += urban.iter().map(|class| zone.have[usize::from(class)] as f64).sum::<f64>();
    }
    if gain > 0.03 * land { (0.03 * land / gain).powf(0.4) } else { 1.0 }
}

/// On the figures of `needs`, of which some are `used`, in a run from `first` to `last`.
fn notes_on_figures(
    needs: &DemandSettings,
    used: &[&Total],
    (first, last): (Year, Year),
    transitions: &Transitions,
    is_regressed: bool,
) -> Vec<DemandNote> {
    let mut ends = BTreeMap::new();
    for figure in used.iter().filter(|figure| figure.year > first) {
        let end = ends.entry((figure.zone, &figure.classes)).or_insert(figure.year);
        *end = figure.year.max(*end);
    }
    let is_past = |figure: &&Total| match figure.amount {
        Amount::People(_) => figure.year < first && !is_regressed,
        _ => figure.year <= first,
    };
    let urban_classes = transitions.legend().classes_of(Role::Urban).iter().count();
    let is_partial =
        |figure: &&Total| transitions.targets().len() == 1 && figure.classes.len() < urban_classes;
    let notes = [
        ends.into_values().min().filter(|&end| end < last).map(DemandNote::Extrapolated),
        used.iter().any(is_past).then_some(DemandNote::PastFigures(first)),
        (used.len() < needs.figures.len()).then_some(DemandNote::OutOfScope),
        used.iter().any(is_partial).then_some(DemandNote::MetInSum),
    ];
    notes.into_iter().flatten().collect()
}

fn in_zone(error: Error, zones: Option<&Zones>, zone: usize) -> Error {
    match (error, zones.map(|zones| zones.names()[zone].clone())) {
        (Error::Demand { class, shortfall, cause, .. }, zone) => {
            Error::Demand { class, zone, shortfall, cause }
        }
        (Error::Setting { name, value, expected }, Some(zone)) => {
            Error::Setting { name, value: format!("{value} in zone {zone}"), expected }
        }
        (error, _) => error,
    }
}

fn nothing_to_project(needs: &DemandSettings, years: &[Year], last: Year) -> Error {
    match (needs.since, years) {
        (Some(since), [.., before, _]) => {
            Error::setting("since", since, format!("{before} or earlier, to span two maps"))
        }
        _ => Error::setting(
            "demand",
            "not set",
            format!(
                "given as figures, for {last} or any later year, as one map shows no rate of change to project"
            ),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exchange_grows_as_the_root_of_time_and_the_rest_as_a_chain() {
        // Of the 100 cells that go one way, 40 are matched by cells that go the other.
        let pattern = Pattern { table: ndarray::array![[900, 100], [40, 960]], years: 1 };
        let table = pattern.between(0, 4).unwrap();
        assert!((table[(1, 0)] - 80.0).abs() < 1e-6, "{table}");
        assert!((table[(0, 1)] - 80.0 - 1000.0 * (1.0 - 0.94f64.powi(4))).abs() < 1e-6, "{table}");
        assert!((pattern.between(1, 4).unwrap()[(1, 0)] - 40.0).abs() < 1e-6);
    }
}
