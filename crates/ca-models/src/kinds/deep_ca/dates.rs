//! Which maps make up Deep-CA's sequence.

use ca_core::{Result, Year};

use crate::network::Sequence;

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
    if let Ok(inputs) = (Sequence { dates, spacing }).years(years, from)
        && 2.0 * spacing >= length.min(f64::from(to - first) / dates as f64)
    {
        return Ok(Schedule { inputs, outcome: to, spacing });
    }
    let spacing = length.min(f64::from(to - first) / dates as f64);
    let mut inputs = Sequence { dates: dates + 1, spacing }.years(years, to)?;
    inputs.pop();
    Ok(Schedule { inputs, outcome: to, spacing })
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
