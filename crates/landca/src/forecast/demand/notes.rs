//! Sentences on where a forecast's demand came from.

use std::collections::BTreeMap;

use ca_core::{Legend, Role, Scope, Year};

use super::{Amount, DemandSettings, Projection, Total};

/// A sentence names this many zones at most.
const MOST_NAMED: usize = 20;

/// On the figures of `needs`, of which some are `used`, in a forecast from `first` to `last`.
pub(super) fn on_figures(
    needs: &DemandSettings,
    used: &[&Total],
    (first, last): (Year, Year),
    scope: Scope,
    legend: &Legend,
) -> Vec<String> {
    let mut ends = BTreeMap::new();
    for figure in used.iter().filter(|figure| figure.year > first) {
        let end = ends.entry((figure.zone, &figure.classes)).or_insert(figure.year);
        *end = figure.year.max(*end);
    }
    let is_past = |figure: &&Total| {
        figure.year < first || (figure.year == first && !matches!(figure.amount, Amount::People(_)))
    };
    let is_partial = |figure: &&Total| figure.classes.len() < legend.classes_of(Role::Urban).iter().count();
    let notes = [
        ends.values().min().filter(|&&end| end < last).map(|end| {
            format!(
                "Demand is extrapolated after {end}: each total keeps the yearly change of its last period."
            )
        }),
        used.iter().any(is_past).then(|| {
            format!("Demand for {first} or earlier is not used, as the forecast starts from that map.")
        }),
        (used.len() < needs.figures.len())
            .then(|| "Demand for classes that are not urban is not used; scope `all` meets it.".to_owned()),
        (scope == Scope::Urban && used.iter().any(is_partial))
            .then(|| "The totals of the urban classes are met in sum; scope `all` meets each.".to_owned()),
    ];
    notes.into_iter().flatten().collect()
}

/// The zones whose demand is projected. `None` is the whole area.
#[derive(Default)]
pub(super) struct Projected<'a> {
    pub(super) all: Vec<Option<&'a str>>,
    /// Those that have been losing urban land, which the scope does not allow.
    pub(super) shrinking: Vec<Option<&'a str>>,
    /// Those that run out of open land.
    pub(super) full: Vec<Option<&'a str>>,
}

impl Projected<'_> {
    /// On their `projection` from the maps of `years`.
    pub(super) fn notes(&self, projection: Projection, years: &[Year]) -> Vec<String> {
        let how = if projection == Projection::Trend { "the trend" } else { "a Markov chain" };
        let source = place(&self.all).zip(years.first().zip(years.last()));
        let notes = [
            source.map(|(place, (first, last))| format!("Demand{place} follows {how} of the maps from {first} to {last}.")),
            place(&self.shrinking).map(|place| {
                format!("Urban land{place} has been shrinking, but scope `urban` only adds to it; scope `all` lets it shrink.")
            }),
            place(&self.full).map(|place| format!("The projection{place} stops where no open land is left.")),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// Names zones in a sentence, if there are any. The whole area needs no words.
fn place(zones: &[Option<&str>]) -> Option<String> {
    let names: Vec<_> = zones.iter().flatten().copied().take(MOST_NAMED).collect();
    let more = if zones.len() > MOST_NAMED {
        format!(" and {} more", zones.len() - MOST_NAMED)
    } else {
        String::new()
    };
    let noun = if zones.len() == 1 { "zone" } else { "zones" };
    zones
        .first()
        .map(|first| first.map_or(String::new(), |_| format!(" in {noun} {}{more}", names.join(", "))))
}
