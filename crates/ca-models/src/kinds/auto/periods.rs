//! Which past periods `auto` learns from.

use ca_core::{Result, Task, Year};

pub(super) struct Periods {
    /// Those with enough change to learn from. There is at least one.
    pub(super) usable: Vec<(Year, Year)>,
    /// How many there are with those that lack it.
    pub(super) considered: usize,
    /// Whether a usable one has a map before it.
    pub(super) has_past: bool,
}

impl Periods {
    pub(super) fn of(task: &Task) -> Result<Self> {
        let all = choose(task);
        let usable: Vec<_> =
            all.iter().copied().filter(|&period| task.check_change(period).is_ok()).collect();
        if usable.is_empty() {
            task.check_change(task.period())?;
        }
        let has_past = usable.iter().any(|(start, _)| task.history().years()[0] < *start);
        Ok(Self { usable, considered: all.len(), has_past })
    }

    /// Whether the first ends before the last starts.
    pub(super) fn has_back_test(&self) -> bool {
        matches!(self.usable[..], [first, .., last] if first.1 <= last.0)
    }
}

/// Periods to pool, among them the calibration period. The last is a recent one that has a map before it, if any has.
///
/// The record's last half and last third show how growth follows recent growth. The first period ends where the last
/// starts, for a back-test.
fn choose(task: &Task) -> Vec<(Year, Year)> {
    let history = task.history();
    let calibration @ (from, end) = task.period();
    let has_drivers = |year: &Year| {
        history.drivers().iter().all(|driver| driver.at(from).is_none() || driver.at(*year).is_some())
    };
    let years: Vec<Year> =
        history.years().into_iter().filter(|year| *year < end).filter(has_drivers).collect();
    let nearest = |years: &[Year], wanted: f64| {
        years
            .iter()
            .copied()
            .min_by(|a, b| (f64::from(*a) - wanted).abs().total_cmp(&(f64::from(*b) - wanted).abs()))
    };
    let start_of_last = |part: f64| {
        nearest(&years[1..], f64::from(end) - f64::from(end - from).min(f64::from(end - years[0]) / part))
    };
    let Some((middle, late)) = start_of_last(2.0).zip(start_of_last(3.0)) else { return vec![calibration] };
    let before = &years[..years.partition_point(|&year| year < middle)];
    let earlier = nearest(before, f64::from(2 * middle - end)).map(|first| (first, middle));
    let mut starts = vec![from, late];
    starts.dedup();
    starts.retain(|&start| start != middle);
    earlier.into_iter().chain(starts.into_iter().chain([middle]).map(|start| (start, end))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_record_is_split_and_a_short_one_is_not() {
        let city = ca_core::synthetic_city(48, 1).unwrap();
        let periods =
            |year, horizon| choose(&Task::new(&city, year, horizon, ca_core::Scope::Urban, 1).unwrap());
        assert_eq!(periods(2005, 10), [(2000, 2005)]);
        assert_eq!(periods(2010, 10), [(2000, 2005), (2000, 2010), (2005, 2010)]);
        assert_eq!(periods(2020, 20), [(2000, 2010), (2000, 2020), (2015, 2020), (2010, 2020)]);
        assert_eq!(periods(2020, 5), [(2010, 2015), (2015, 2020)]);
    }
}
