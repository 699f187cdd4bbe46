//! Demand worked out for every zone and date.

use ca_core::{Course, Demand, Error, Landscape, Result, Role, Scope, Year, Zones};
use ndarray::{Array2, Axis};

use super::figures::{self, Series};
use super::notes::{self, Projected};
use super::pace::{self, Pace};
use super::zone::ZoneDemand;
use super::{DemandSettings, Projection};
use crate::forecast::census::Census;
use crate::forecast::{OutlookSettings, Scenario};

/// What must have changed by any moment of a forecast.
#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    /// The start, each date that has figures, and the end.
    pub(crate) dates: Vec<Year>,
    /// The zones, if demand is counted in each.
    pub(crate) zones: Option<Zones>,
    targets: Targets,
    /// Sentences on where the demand came from.
    pub(crate) notes: Vec<String>,
}

#[derive(Clone, Debug)]
enum Targets {
    /// For each zone, the cells built by each date.
    Gains(Vec<Vec<u64>>),
    /// For each zone, the course from each date to the next.
    Courses(Vec<Vec<Course>>),
}

impl Schedule {
    /// `calibration` is the period that gives the pattern of change, if there is one.
    pub(crate) fn new(
        start: &Landscape,
        settings: &OutlookSettings,
        scenario: &Scenario,
        calibration: Option<(Year, Year)>,
    ) -> Result<Self> {
        let (needs, first, last) = (&scenario.demand, start.year(), settings.to);
        let known_zones = settings.zones.as_ref().map_or(0, |zones| zones.names().len());
        let figures = figures::usable(needs, start.legend(), known_zones, settings.scope)?;
        let by_zone = needs.by_zone || figures.iter().any(|figure| figure.zone.is_some());
        let no_zones = || Error::setting("by_zone", true, "false, as there are no zones");
        let zones = by_zone.then(|| settings.zones.clone().ok_or_else(no_zones)).transpose()?;
        let between = figures.iter().map(|figure| figure.year).filter(|year| (first..last).contains(year));
        let mut dates: Vec<_> = between.chain([first, last]).collect();
        dates.sort_unstable();
        dates.dedup();

        let census = Census::take(start, zones.as_ref(), |_| true);
        let held = |ends: &[Year]| {
            let areas: Vec<_> = scenario.protected_within(ends[0].into(), ends[1].into()).collect();
            Census::take(start, zones.as_ref(), |place| areas.iter().any(|area| area.cells[place])).cells
        };
        let held: Vec<_> = dates.windows(2).filter(|_| settings.scope == Scope::All).map(held).collect();
        let mut past: Vec<_> =
            start.past().years().into_iter().filter(|&year| needs.since <= Some(year)).collect();
        if settings.scope == Scope::Urban && needs.projection == Projection::Markov && past.len() > 2 {
            // With no loss to offset it, a cell that flickers between maps would count as a gain each time.
            past.drain(1..past.len() - 1);
        }
        let (members, rules) = (zones.as_ref().map(pace::members), settings.rules());
        let (mut gains, mut courses, mut projected) = (Vec::new(), Vec::new(), Projected::default());
        for zone in 0..census.cells.nrows() {
            let name = zones.as_ref().map(|zones| zones.names()[zone].as_str());
            let cells = members.as_ref().map(|members| &members[zone][..]);
            let own: Vec<_> =
                figures.iter().copied().filter(|f| f.zone.is_none_or(|z| usize::from(z) == zone)).collect();
            let is_projected = own.iter().all(|figure| figure.year <= first);
            let land = ZoneDemand {
                start,
                dates: &dates,
                rules: &rules,
                have: census.cells.row(zone).to_vec(),
                series: Series::new(needs, &own, zone, &census, first)?,
                pace: Pace::measure(start.past(), &past, cells)?,
                projection: is_projected.then_some(needs.projection),
            };
            if is_projected && land.have.iter().any(|&cells| cells > 0) {
                if past.len() < 2 {
                    return Err(nothing_to_project(needs, start, name, last));
                }
                projected.all.push(name);
                projected.full.extend(land.fills_up(settings.scope)?.then_some(name));
                let shrinks = || land.pace.slope(&start.legend().classes_of(Role::Urban)) < 0.0;
                projected.shrinking.extend((settings.scope == Scope::Urban && shrinks()).then_some(name));
            }
            if settings.scope == Scope::Urban {
                gains.push(land.gains().map_err(|error| in_zone(error, name))?);
            } else {
                let period = calibration.map_or(Vec::new(), |(from, to)| vec![from, to]);
                let (pattern, held) = (
                    Pace::measure(start.past(), &period, cells)?,
                    held.iter().map(|held| held.row(zone).to_vec()),
                );
                courses.push(land.courses(&pattern, held).map_err(|error| in_zone(error, name))?);
            }
        }
        let mut notes = notes::on_figures(needs, &figures, (first, last), settings.scope, start.legend());
        notes.extend(projected.notes(needs.projection, &past));
        let targets =
            if settings.scope == Scope::Urban { Targets::Gains(gains) } else { Targets::Courses(courses) };
        Ok(Self { dates, zones, targets, notes })
    }

    /// No cells, in each zone that has its own demand.
    pub(crate) fn nothing_built(&self) -> Vec<u64> {
        vec![0; self.zones.as_ref().map_or(1, |zones| zones.names().len())]
    }

    /// The demand between two moments, in years, when each zone has had `built` changes so far.
    pub(crate) fn between(&self, from: f64, to: f64, built: &[u64]) -> Demand {
        let spans = || self.dates.windows(2).map(|ends| (f64::from(ends[0]), f64::from(ends[1]))).enumerate();
        let share = |(first, last): (f64, f64), year: f64| ((year - first) / (last - first)).clamp(0.0, 1.0);
        let (span, ends) = spans().rfind(|(_, ends)| ends.0 < to).unwrap_or((0, (from, to)));
        match &self.targets {
            Targets::Gains(zones) => {
                let due = |by_date: &[u64]| {
                    by_date[0] + ((by_date[1] - by_date[0]) as f64 * share(ends, to)) as u64
                };
                Demand::UrbanGain(
                    zones.iter().zip(built).map(|(zone, built)| due(&zone[span..]) - built).collect(),
                )
            }
            Targets::Courses(zones) => {
                let by_zone: Vec<_> =
                    zones.iter().map(|courses| courses[span].totals(share(ends, to))).collect();
                let totals = Array2::from_shape_fn((zones.len(), by_zone[0].len()), |(zone, class)| {
                    by_zone[zone][class]
                });
                let mut pattern = Array2::zeros((totals.ncols(), totals.ncols()));
                for (course, (_, ends)) in zones.iter().flat_map(|courses| courses.iter().zip(spans())) {
                    pattern += &(course.moved(share(ends, to)) - course.moved(share(ends, from)));
                }
                let arrived = pattern.sum_axis(Axis(0));
                for (class, total) in totals.sum_axis(Axis(0)).into_iter().enumerate() {
                    pattern[(class, class)] = total.saturating_sub(arrived[class]);
                }
                Demand::Totals { totals, pattern }
            }
        }
    }
}

fn in_zone(error: Error, name: Option<&str>) -> Error {
    match (error, name) {
        (Error::Demand { class, shortfall, cause, .. }, _) => {
            Error::Demand { class, zone: name.map(str::to_owned), shortfall, cause }
        }
        (Error::Setting { name, value, expected }, Some(zone)) => {
            Error::Setting { name, value, expected: format!("{expected} in zone {zone}") }
        }
        (error, _) => error,
    }
}

fn nothing_to_project(needs: &DemandSettings, start: &Landscape, zone: Option<&str>, last: Year) -> Error {
    match (needs.since, &start.past().years()[..]) {
        (Some(since), [.., before, _]) => {
            Error::setting("since", since, format!("{before} or earlier, to span two maps"))
        }
        _ => {
            let place = zone.map(|zone| format!(" for zone {zone}")).unwrap_or_default();
            let expected =
                format!("given in a table such as [demand.{last}], as one map shows no pace of change");
            Error::setting("demand", format!("not set{place}"), expected)
        }
    }
}
