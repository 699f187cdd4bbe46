//! One zone's demand, from its figures or its past.

use ca_core::{Constraints, Course, Error, Landscape, Result, Role, Scope, Year, apportion};
use ndarray::Array2;

use super::Projection;
use super::figures::Series;
use super::pace::Pace;

/// What decides one zone's demand.
pub(super) struct ZoneDemand<'a> {
    pub(super) start: &'a Landscape,
    pub(super) dates: &'a [Year],
    pub(super) rules: &'a Constraints,
    /// Its cells of each class at the start.
    pub(super) have: Vec<u64>,
    pub(super) series: Series,
    pub(super) pace: Pace,
    /// `None` if it has figures.
    pub(super) projection: Option<Projection>,
}

impl ZoneDemand<'_> {
    /// The urban total if all open land were built on. A projection stops there.
    fn ceiling(&self) -> u64 {
        let classes = self.start.legend().classes().iter().zip(&self.have);
        classes
            .filter(|(class, _)| matches!(class.role, Role::Open | Role::Urban))
            .map(|(_, cells)| cells)
            .sum()
    }

    /// Whether its projection of urban land reaches the ceiling by the end.
    pub(super) fn fills_up(&self, scope: Scope) -> Result<bool> {
        let has_ceiling = scope == Scope::Urban || self.projection == Some(Projection::Trend);
        Ok(has_ceiling && self.urban_total(self.dates[self.dates.len() - 1])? == self.ceiling())
    }

    /// The urban total in `year` by the figures or the projection.
    fn urban_total(&self, year: Year) -> Result<u64> {
        let (urban, years) = (self.start.legend().classes_of(Role::Urban), (year - self.start.year()) as u16);
        let classes = || urban.iter().map(usize::from);
        Ok(match self.projection {
            None => classes().map(|class| self.series.at(class, year).unwrap_or(self.have[class])).sum(),
            Some(Projection::Trend) => {
                let now: u64 = classes().map(|class| self.have[class]).sum();
                self.ceiling().min((now as f64 + self.pace.slope(&urban) * f64::from(years)).round() as u64)
            }
            Some(Projection::Markov) => {
                let no_loss = Array2::from_shape_fn((self.have.len(), self.have.len()), |(from, to)| {
                    !urban.contains(from as u8) || urban.contains(to as u8)
                });
                let expected = self.pace.expected(&self.have, years, &no_loss)?;
                self.ceiling().min(classes().map(|class| expected.column(class).sum()).sum())
            }
        })
    }

    /// In scope `Urban`, the cells built by each date. A falling trend builds none.
    pub(super) fn gains(&self) -> Result<Vec<u64>> {
        let urban = self.start.legend().classes_of(Role::Urban);
        let now: u64 = urban.iter().map(|class| self.have[usize::from(class)]).sum();
        let (mut built, mut reached) = (vec![0], now);
        for ends in self.dates.windows(2) {
            let total = self.urban_total(ends[1])?;
            if total < reached && self.projection.is_none() {
                let cause = format!(
                    "its total for {} is {total} cells, below the {reached} of {}, and scope `urban` only adds urban \
                     land; give totals and not gains, check `unit`, or use scope `all`",
                    ends[1], ends[0]
                );
                return Err(Error::Demand {
                    class: "urban".into(),
                    zone: None,
                    shortfall: reached - total,
                    cause,
                });
            }
            reached = reached.max(total);
            built.push(reached - now);
        }
        Ok(built)
    }

    /// In scope `All`, the course from each date to the next. `held` has, for each, the cells of each class that are
    /// protected at some time.
    pub(super) fn courses(
        &self,
        pattern: &Pace,
        held: impl Iterator<Item = Vec<u64>>,
    ) -> Result<Vec<Course>> {
        let (legend, mut have, mut courses) = (self.start.legend(), self.have.clone(), Vec::new());
        let allowed = self.rules.transitions(legend)?;
        // Water is not built on, but it may be filled first. Leaving that out of the totals, while land that
        // turns to water stays in, would drown a city whose maps confuse the two.
        let is_water = |class: usize| legend.classes()[class].role == Role::Water;
        let counted = Array2::from_shape_fn(allowed.dim(), |pair @ (from, to)| {
            allowed[pair]
                || (is_water(from) && legend.classes()[to].role == Role::Urban && self.rules.allow.is_none())
        });
        for (ends, held) in self.dates.windows(2).zip(held) {
            let (mut named, years) = (self.series.totals(ends[1], &have, legend), (ends[1] - ends[0]) as u16);
            if self.projection == Some(Projection::Trend) {
                let urban = &Scope::Urban.targets(legend)?[0];
                let sizes: Vec<_> =
                    urban.iter().map(|class| have[usize::from(class)] as f64 + 1e-9).collect();
                let totals = apportion(&sizes, self.urban_total(ends[1])?);
                urban.iter().zip(totals).for_each(|(class, total)| named[usize::from(class)] = Some(total));
            }
            let expected = self.pace.expected(&have, years, &counted)?;
            // Protected cells are set aside, so that no class is expected to lose what it cannot. If the figures
            // need them, they may be free for part of the time, which the dry run finds out.
            let want = self.complete(&have, &named, &expected, &held);
            let want = want.or_else(|_| self.complete(&have, &named, &expected, &vec![0; have.len()]))?;
            let pattern = pattern.expected(&have, years, &allowed)?;
            courses.push(Course::new(&have, &want, pattern.view(), legend, self.rules)?);
            have = want;
        }
        Ok(courses)
    }

    fn complete(
        &self,
        have: &[u64],
        named: &[Option<u64>],
        expected: &Array2<u64>,
        held: &[u64],
    ) -> Result<Vec<u64>> {
        let at_most = |class: usize| named[class].unwrap_or(u64::MAX).min(have[class]);
        let held: Vec<_> = (0..have.len()).map(|class| held[class].min(at_most(class))).collect();
        let free: Vec<_> = have.iter().zip(&held).map(|(have, held)| have - held).collect();
        let named: Vec<_> =
            named.iter().zip(&held).map(|(total, held)| total.map(|total| total - held)).collect();
        let mut expected = expected.clone();
        for (stay, &held) in expected.diag_mut().iter_mut().zip(&held) {
            *stay = stay.saturating_sub(held).max(1);
        }
        let totals = Course::complete(&free, &named, expected.view(), self.start.legend(), self.rules)?;
        Ok(totals.iter().zip(held).map(|(total, held)| total + held).collect())
    }
}
