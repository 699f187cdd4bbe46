//! Text files, and the labels in them.

use std::path::Path;

use crate::{Error, Result};

/// The most bytes that a study file or a table may have.
const MAX_BYTES: u64 = 64 << 20;

/// Reads a text file of up to 64 MiB: UTF-8, or UTF-16 with a byte-order mark.
///
/// # Errors
/// If the file is missing, larger or in another encoding.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(Error::unsupported(
            path,
            "is over 64 MiB, the limit for text; check that it is the right file",
        ));
    }
    let bytes = std::fs::read(path).map_err(|cause| Error::open(path, cause))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::unsupported(path, "is not UTF-8 text; save it again with the encoding UTF-8")),
    }
}

/// A label in the form in which attributes, keys and codes are compared: trimmed, and a number spelled one way.
///
/// ```
/// assert_eq!(ca_io::label(" 0420.0 "), "420");
/// assert_eq!(ca_io::label("武昌区 "), "武昌区");
/// ```
pub fn label(text: &str) -> String {
    let text = text.trim();
    let is_plain = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
    match (text.parse::<i128>(), text.parse::<f64>()) {
        (Ok(whole), _) => whole.to_string(),
        (_, Ok(number)) if is_plain => number.to_string(),
        _ => text.to_owned(),
    }
}

/// The first few of `items`, for a message.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(12).map(|item| format!("`{item}`")).collect();
    match (shown.is_empty(), items.count()) {
        (true, _) => "none".to_owned(),
        (_, 0) => shown.join(", "),
        (_, more) => format!("{} and {more} more", shown.join(", ")),
    }
}
