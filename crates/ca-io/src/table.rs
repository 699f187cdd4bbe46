//! CSV files as spreadsheets save them.

use std::path::{Path, PathBuf};

use csv::StringRecord;

use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::text::decode;

/// The text of a CSV file, separated by commas, semicolons or tabs.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("people.csv");
/// std::fs::write(&path, b"district,2000\nCa\xf1ete,9000\n")?;
/// let figures = ca_io::Table::open(&path, Some("windows-1252"))?.statistics("district", None)?;
/// assert_eq!(figures[&Some(2000)]["Cañete"], 9000.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    path: PathBuf,
    text: String,
}

/// A table from its header on.
pub(crate) struct Rows<T> {
    pub(crate) delimiter: u8,
    /// What was looked for in the header.
    pub(crate) found: T,
    pub(crate) header: StringRecord,
    pub(crate) rows: Vec<StringRecord>,
}

impl Table {
    /// Reads a file of up to 64 MiB. One that is neither UTF-8 nor UTF-16 with a byte-order mark needs an
    /// `encoding`: a name such as `GBK` or `windows-1252`, or the number of a code page.
    ///
    /// # Errors
    /// If the file is missing or larger, or the encoding is unknown or is needed and not given.
    pub fn open(path: impl AsRef<Path>, encoding: Option<&str>) -> Result<Self> {
        let path = path.as_ref();
        let text = decode(path, Encoding::requested(path, encoding)?)?.ok_or_else(|| {
            let problem =
                "is not UTF-8 text; set `encoding`, such as \"GBK\" or \"windows-1252\", or save it as UTF-8";
            Error::unsupported(path, problem)
        })?;
        Ok(Self { path: path.to_owned(), text })
    }

    /// The path it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole file, decoded.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The header is the first row of several cells in which `find` finds something.
    pub(crate) fn rows<T>(&self, find: impl Fn(&StringRecord) -> Option<T>) -> Option<Rows<T>> {
        b",;\t".iter().find_map(|&delimiter| {
            let mut builder = csv::ReaderBuilder::new();
            builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
            let mut rows = builder.from_reader(self.text.as_bytes()).into_records().flatten();
            let (found, header) = rows.find_map(|row| Some((find(&row).filter(|_| row.len() > 1)?, row)))?;
            Some(Rows { delimiter, found, header, rows: rows.collect() })
        })
    }
}

/// The column with this heading, in any case.
pub(crate) fn position(header: &StringRecord, name: &str) -> Option<usize> {
    header.iter().position(|heading| heading.to_lowercase() == name.trim().to_lowercase())
}
