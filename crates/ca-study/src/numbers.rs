//! Numbers as they are written in sentences.

use std::fmt::{self, Display, Formatter};

/// A number with so many decimals, and commas between its thousands.
///
/// ```
/// assert_eq!(ca_study::grouped(-1234567.26, 1), "-1,234,567.3");
/// assert_eq!(ca_study::grouped(-0.0001, 2), "0.00");
/// ```
pub fn grouped(value: f64, decimals: u8) -> String {
    let mut text = format!("{:.*}", decimals.into(), value.abs());
    let whole = text.find('.').unwrap_or(text.len());
    for place in (1..whole).rev().filter(|place| (whole - place) % 3 == 0) {
        text.insert(place, ',');
    }
    if value < 0.0 && text.contains(|digit| !"0.".contains(digit)) { format!("-{text}") } else { text }
}

/// Displays a positive number to two significant figures, with commas between its thousands.
///
/// ```
/// assert_eq!([8739.2, 0.456].map(|hectares| ca_study::Roughly(hectares).to_string()), ["8,700", "0.46"]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Roughly(pub f64);

impl Roughly {
    /// The number that it displays.
    pub fn rounded(self) -> f64 {
        let unit = 10f64.powi(self.exponent());
        (self.0 / unit).round() * unit
    }

    /// The power of ten of the second figure.
    fn exponent(self) -> i32 {
        self.0.clamp(1e-6, f64::MAX).log10().floor() as i32 - 1
    }
}

impl Display for Roughly {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&grouped(self.rounded(), (-self.exponent()).max(0) as u8))
    }
}
