//! Text files, and the labels in them.

use std::collections::HashMap;
use std::path::Path;

use crate::encoding::Encoding;
use crate::error::{Error, Result};

/// The most bytes that a study file or a table may have.
const MAX_BYTES: u64 = 64 << 20;

/// Reads a text file of up to 64 MiB: UTF-8, or UTF-16 with a byte-order mark.
///
/// # Errors
/// If the file is missing, larger or in another encoding.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    decode(path, None)?
        .ok_or_else(|| Error::unsupported(path, "is not UTF-8 text; save it again with the encoding UTF-8"))
}

/// A file's text, in `encoding` unless it is Unicode. `None` if it is not, and no encoding is given.
pub(crate) fn decode(path: &Path, encoding: Option<Encoding>) -> Result<Option<String>> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(Error::unsupported(
            path,
            "is over 64 MiB, the limit for text; check that it is the right file",
        ));
    }
    let bytes = std::fs::read(path).map_err(|cause| Error::open(path, cause))?;
    Ok(match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Some(text.into_owned()),
        _ => encoding.map(|encoding| encoding.decode(&bytes)),
    })
}

/// The text trimmed and, if it is a number, in one standard spelling. To compare codes, use [`match_labels`].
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

/// For each of `labels`, the position in `known` of the same code or name.
///
/// That is the same text; or else the same number, since spreadsheets drop leading zeros, but only if neither list
/// spells that number in two ways.
///
/// ```
/// use ca_io::match_labels;
///
/// assert_eq!(match_labels(&["7", "east"], &["east", "007"]), [Some(1), Some(0)]);
/// assert_eq!(match_labels(&["0201", "201"], &["201"]), [None, Some(0)]);
/// ```
pub fn match_labels(labels: &[impl AsRef<str>], known: &[impl AsRef<str>]) -> Vec<Option<usize>> {
    /// The first position of each spelling of each label.
    fn spellings(texts: &[impl AsRef<str>]) -> HashMap<String, HashMap<&str, usize>> {
        let mut spellings = HashMap::<_, HashMap<_, _>>::new();
        for (position, text) in texts.iter().map(|text| text.as_ref().trim()).enumerate() {
            spellings.entry(label(text)).or_default().entry(text).or_insert(position);
        }
        spellings
    }
    let (ours, theirs) = (spellings(labels), spellings(known));
    let find = |text: &str| {
        let label = label(text);
        let theirs = theirs.get(&label)?;
        let is_clear = theirs.len() == 1 && ours[&label].len() == 1;
        theirs.get(text.trim()).or(theirs.values().next().filter(|_| is_clear)).copied()
    };
    labels.iter().map(|text| find(text.as_ref())).collect()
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
