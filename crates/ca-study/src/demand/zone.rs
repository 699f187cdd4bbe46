//! One zone's totals in any year, from its figures or its past.

use std::sync::Arc;

use ca_core::{Error, Goal, Markov, Result, Role, Supply, Year, apportion};

use ndarray::Array2;

use super::Projection;
use super::figures::Series;
use super::rates::Rates;

/// The settings of demand that all zones share.
#[derive(Debug)]
pub(super) struct Scaling {
    pub(super) projection: Projection,
    pub(super) pace: f64,
    pub(super) rates: Vec<(u8, u8, f64)>,
}

/// What decides one zone's demand. Nothing here depends on how far a run goes.
#[derive(Clone, Debug)]
pub(super) struct ZoneDemand {
    pub(super) zone: usize,
    pub(super) start: Year,
    /// Its cells of each class at the start.
    pub(super) have: Vec<u64>,
    /// Those that are not protected then.
    pub(super) unprotected: Vec<u64>,
    pub(super) series: Series,
    /// Whether a run must fail rather than miss a figure.
    pub(super) is_required: bool,
    pub(super) needs: Arc<Scaling>,
    /// The factor of its recent rate under [`Projection::Damped`].
    pub(super) damping: f64,
    /// Its past, if that is known and the figures leave something to project.
    pub(super) rates: Option<Rates>,
    /// With several targets, how those that nothing else decides share the land.
    pub(super) chain: Option<Markov>,
}

impl ZoneDemand {
    /// Its past, if that is what its urban growth is projected from.
    pub(super) fn projected_from(&self) -> Option<&Rates> {
        self.rates.as_ref().filter(|_| self.series.is_empty())
    }

    /// The goal of each label in `year`, with a projected urban gain multiplied by `pace`. `supply` is the land at the start.
    pub(super) fn goals(&self, year: Year, supply: &Supply, pace: f64) -> Result<Vec<Goal>> {
        let transitions = supply.transitions();
        let years = year.abs_diff(self.start);
        let probabilities =
            self.chain.as_ref().map(|chain| with_rates(chain.over(years as u16), &self.needs.rates));
        let share_out =
            |goals: &[_]| supply.nearest_totals(self.zone, goals, probabilities.as_ref().map(|p| p.view()));

        let urban_classes = transitions.legend().classes_of(Role::Urban);
        let is_urban =
            |label: usize| transitions.groups()[label].iter().any(|class| urban_classes.contains(class));
        let urban: Vec<_> = (0..transitions.groups().len()).filter(|&label| is_urban(label)).collect();
        let have = transitions.by_label(|class| self.have[class]);
        let urban_sum = |totals: &[u64]| urban.iter().map(|&label| totals[label]).sum::<u64>() as f64;

        let mut goals = self.figures(year, supply)?;
        if let Some(rates) = self.projected_from() {
            let pace = pace * self.needs.pace;
            let effect = rates.effect_of(&self.needs.rates);
            let by_chain = self.chain.as_ref().map(|_| share_out(&goals)).transpose()?;
            let gain = match (self.needs.projection, &by_chain) {
                (Projection::Damped, _) => {
                    Some(effect * self.damping * rates.recent_rate() * f64::from(years))
                }
                (Projection::Trend, _) => Some(effect * rates.urban_slope() * f64::from(years)),
                (Projection::Markov, None) => Some(effect * rates.urban_gain(&self.unprotected, years)),
                (Projection::Markov, Some(totals)) => {
                    (rates.is_shrinking() || pace != 1.0).then(|| urban_sum(totals) - urban_sum(&have))
                }
            };
            if let Some(gain) = gain {
                let most = if rates.is_shrinking() { 0.0 } else { f64::MAX };
                let least = if self.chain.is_none() { 0.0 } else { f64::MIN };
                // Several urban classes share the total as the chain has them do.
                let sizes =
                    by_chain.as_ref().filter(|_| self.needs.projection != Projection::Trend).unwrap_or(&have);
                let sizes: Vec<_> = urban.iter().map(|&label| sizes[label] as f64 + 1e-9).collect();
                let totals =
                    apportion(&sizes, (urban_sum(&have) + pace * gain.clamp(least, most)).round() as u64);
                urban.iter().zip(totals).for_each(|(&label, total)| goals[label] = Some(Goal::Named(total)));
            }
        } else if self.needs.pace != 1.0 {
            let given = share_out(&goals)?;
            for (label, goal) in goals.iter_mut().enumerate() {
                let faster =
                    have[label] as f64 + self.needs.pace * (given[label] as f64 - have[label] as f64);
                *goal = match is_urban(label) {
                    true => Some(Goal::Named(faster.round() as u64)),
                    false => goal.map(|goal| Goal::Remainder(goal.cells())),
                };
            }
        }
        let totals = share_out(&goals)?;
        let projected =
            |label| if is_urban(label) { Goal::Named(totals[label]) } else { Goal::Remainder(totals[label]) };
        Ok(goals.iter().enumerate().map(|(label, goal)| goal.unwrap_or_else(|| projected(label))).collect())
    }

    /// The goals that the figures give. Where they should fill the zone and miss only by rounding or by being
    /// interpolated, the largest is left open, to take up the difference.
    fn figures(&self, year: Year, supply: &Supply) -> Result<Vec<Option<Goal>>> {
        let (groups, classes) = (supply.transitions().groups(), supply.transitions().legend().classes());
        let goal = |group: &ca_core::ClassSet| {
            group.iter().find_map(|class| self.series.at(class, year))?;
            let total =
                |class: u8| self.series.at(class, year).unwrap_or(self.have[usize::from(class)] as f64);
            let total = group.iter().map(total).sum::<f64>().round() as u64;
            let is_required = self.is_required && group.iter().any(|class| self.series.is_given(class, year));
            Some(if is_required { Goal::Required(total) } else { Goal::Named(total) })
        };
        let mut goals: Vec<_> = groups.iter().map(goal).collect();

        let is_fixed =
            |label: usize| groups[label].iter().all(|class| classes[usize::from(class)].role == Role::Fixed);
        let labels: Vec<_> = (0..groups.len()).filter(|&label| !is_fixed(label)).collect();
        let Some(all) = labels.iter().map(|&label| goals[label]).collect::<Option<Vec<_>>>() else {
            return Ok(goals);
        };
        let have = supply.transitions().by_label(|class| self.have[class]);
        let cells: u64 = labels.iter().map(|&label| have[label]).sum();
        let asked = all.iter().map(|goal| goal.cells()).fold(0, u64::saturating_add);
        let slack = if self.series.is_rounded { groups.len() as u64 + cells / 1000 } else { 0 };
        if asked.abs_diff(cells) > slack && all.iter().all(|goal| matches!(goal, Goal::Required(_))) {
            return Err(Error::setting(
                "the sum of class totals",
                asked,
                format!("{cells}, the cells that can change"),
            ));
        }
        if let Some(&largest) =
            labels.iter().max_by_key(|&&label| goals[label].map(Goal::cells)).filter(|_| asked != cells)
        {
            goals[largest] = None;
        }
        Ok(goals)
    }

    /// Refuses, with the likely causes, a figure that falls where urban land can only grow.
    pub(super) fn check_rising(&self, dates: &[Year], supply: &Supply) -> Result<()> {
        let [urban] = supply.transitions().targets() else { return Ok(()) };
        let mut earlier = (self.start, urban.iter().map(|class| self.have[usize::from(class)]).sum());
        for &year in dates {
            let Some(Some(Goal::Required(total))) = self.figures(year, supply)?.pop() else { continue };
            let (then, reached) = std::mem::replace(&mut earlier, (year, total));
            if total < reached {
                let cause = format!(
                    "its total for {year} is {total} cells, below the {reached} of {then}, and scope `urban` only adds \
                     urban land; give totals and not gains, check their unit, or use scope `all`"
                );
                return Err(Error::Demand {
                    class: "urban".into(),
                    zone: None,
                    shortfall: reached - total,
                    cause,
                });
            }
        }
        Ok(())
    }
}

/// `probabilities` of going `[from, to]`, each times its factor in `rates`. Staying takes up the difference.
fn with_rates(mut probabilities: Array2<f64>, rates: &[(u8, u8, f64)]) -> Array2<f64> {
    for &(from, to, factor) in rates {
        let (from, to) = (usize::from(from), usize::from(to));
        let more = ((factor - 1.0) * probabilities[(from, to)]).min(probabilities[(from, from)]);
        probabilities[(from, to)] += more;
        probabilities[(from, from)] -= more;
    }
    probabilities
}
