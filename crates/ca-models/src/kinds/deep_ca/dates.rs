//! Which maps make up Deep-CA's sequence.

use ca_core::{Error, Result, Year};

/// The dates that are read, and the date whose change is learned.
#[derive(Debug, PartialEq)]
pub(super) struct Schedule {
    pub(super) inputs: Vec<Year>,
    pub(super) outcome: Year,
    /// The years wanted between dates.
    pub(super) spacing: f64,
}

/// Ends the sequence where the calibration period starts if there are maps enough before that. If not, spreads
/// it evenly over the record, and learns a shorter period.
pub(super) fn schedule(years: &[Year], (from, to): (Year, Year), dates: usize) -> Result<Schedule> {
    let first = *years.first().expect("a task has maps");
    let length = f64::from(to - from);
    let spacing = length.min(f64::from(from - first) / (dates - 1) as f64);
    if let Ok(inputs) = sequence(years, from, dates, spacing)
        && 2.0 * spacing >= length.min(f64::from(to - first) / dates as f64)
    {
        return Ok(Schedule { inputs, outcome: to, spacing });
    }
    let spacing = length.min(f64::from(to - first) / dates as f64);
    let mut inputs = sequence(years, to, dates + 1, spacing)?;
    inputs.pop();
    Ok(Schedule { inputs, outcome: to, spacing })
}

/// `count` of `years`, rising to `last`, as near `spacing` apart as they allow.
pub(super) fn sequence(years: &[Year], last: Year, count: usize, spacing: f64) -> Result<Vec<Year>> {
    let known = &years[..years.partition_point(|&year| year <= last)];
    if known.len() < count {
        return Err(Error::TooFewDates { needed: count, year: last, found: known.to_vec() });
    }
    let mut chosen = vec![known.len() - 1];
    for back in 1..count {
        let miss = |&i: &usize| (f64::from(last - known[i]) - spacing * back as f64).abs();
        chosen.extend((count - 1 - back..chosen[back - 1]).min_by(|a, b| miss(a).total_cmp(&miss(b))));
    }
    Ok(chosen.into_iter().rev().map(|i| known[i]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_dates_come_out_as_published() {
        assert_eq!(schedule(&[1995, 2000, 2005, 2010], (2005, 2010), 3).unwrap().inputs, [1995, 2000, 2005]);
    }

    #[test]
    fn a_period_that_fills_the_record_is_shortened() {
        let years: Vec<Year> = (2000..=2010).collect();
        assert_eq!(schedule(&years, (2000, 2010), 3).unwrap().inputs, [2000, 2003, 2007]);
    }

    #[test]
    fn too_few_dates_say_how_many_are_needed() {
        let message = schedule(&[1985, 1991], (1985, 1991), 3).unwrap_err().to_string();
        assert!(message.contains("needs 4 maps up to 1991, but there are only [1985, 1991]"), "{message}");
    }
}
