//! Range checks for settings. NaN fails them all.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::Result;

pub(crate) fn within<T: PartialOrd + Display>(name: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    Ok(ca_core::Error::check_range(name, value, range)?)
}

/// A window has a centre cell only if its side is odd.
pub(crate) fn odd_within(name: &str, side: usize, range: RangeInclusive<usize>) -> Result<()> {
    if side % 2 == 1 && range.contains(&side) {
        return Ok(());
    }
    Err(ca_core::Error::setting(
        name,
        side,
        format!("an odd number from {} to {}", range.start(), range.end()),
    )
    .into())
}

pub(crate) fn widths(name: &str, widths: &[usize]) -> Result<()> {
    widths.iter().try_for_each(|&width| within(name, width, 1..=4096))
}
