//! Esri ASCII grids.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::affine::Affine;
use crate::decoder::{Decoder, Take};
use crate::error::{Error, Result};
use crate::metadata::{Band, Metadata, SampleType, check_size};
use crate::window::Window;

/// The most bytes that a header may take.
const HEADER_BYTES: u64 = 2048;
/// DOS programs end a text with this.
const END_OF_FILE: u8 = 0x1a;

/// A grid whose rows have been found but not yet parsed.
pub(crate) struct AsciiGrid {
    path: PathBuf,
    /// Where each row starts in the file, and where the last one ends.
    row_starts: Vec<u64>,
    cols: usize,
}

impl AsciiGrid {
    /// Whether a file that starts with these bytes is such a grid.
    pub(crate) fn recognises(start: &[u8]) -> bool {
        parse_header(start).0.contains_key("ncols")
    }

    pub(crate) fn open(path: &Path) -> Result<(Self, Metadata)> {
        let cannot_read = |cause| Error::open(path, cause);
        let mut file = BufReader::new(File::open(path).map_err(cannot_read)?);
        let mut start = Vec::new();
        file.by_ref().take(HEADER_BYTES).read_to_end(&mut start).map_err(cannot_read)?;
        let (header, data_start) = parse_header(&start);
        let find = |keys: &[&str]| {
            let value = keys.iter().find_map(|key| header.get(*key).copied());
            value.ok_or_else(|| Error::damaged(path, format!("its header has no number for `{}`", keys[0])))
        };
        let shape = (find(&["nrows"])? as usize, find(&["ncols"])? as usize);
        check_size(path, shape, 1)?;
        let (width, height) = (find(&["cellsize", "dx"])?, find(&["cellsize", "dy"])?);
        let west = find(&["xllcorner"]).or_else(|_| find(&["xllcenter"]).map(|x| x - width / 2.0))?;
        let south = find(&["yllcorner"]).or_else(|_| find(&["yllcenter"]).map(|y| y - height / 2.0))?;

        file.seek(SeekFrom::Start(data_start)).map_err(cannot_read)?;
        let (row_starts, values, has_fractions) = find_rows(file, data_start, shape).map_err(cannot_read)?;
        if values != shape.0 * shape.1 {
            let cause = format!("it has {values} values for {} rows by {} columns", shape.0, shape.1);
            return Err(Error::damaged(path, cause));
        }
        let sample_type = if has_fractions { SampleType::Float32 } else { SampleType::Integer };
        let metadata = Metadata {
            shape,
            sample_type,
            transform: Some(Affine([west, width, 0.0, south + shape.0 as f64 * height, 0.0, -height])),
            crs: None,
            bands: vec![Band::with_nodata(header.get("nodata_value").copied())],
            is_rgb: false,
        };
        Ok((Self { path: path.to_owned(), row_starts, cols: shape.1 }, metadata))
    }
}

impl Decoder for AsciiGrid {
    fn block_shape(&self) -> (usize, usize) {
        (1, self.cols)
    }

    fn scan(&self, _: usize, _: Option<f64>, window: &Window, take: Take<'_>) -> Result<()> {
        let cannot_read = |cause| Error::open(&self.path, cause);
        let mut file = File::open(&self.path).map_err(cannot_read)?;
        file.seek(SeekFrom::Start(self.row_starts[window.rows.start])).map_err(cannot_read)?;
        let mut values = vec![f64::NAN; window.cols.len()];
        for row in window.rows.clone() {
            let mut bytes = vec![0; (self.row_starts[row + 1] - self.row_starts[row]) as usize];
            file.read_exact(&mut bytes).map_err(cannot_read)?;
            let text = String::from_utf8_lossy(&bytes).replace(',', ".");
            for (value, word) in values.iter_mut().zip(text.split_ascii_whitespace().skip(window.cols.start))
            {
                *value = parse_value(word)
                    .ok_or_else(|| Error::damaged(&self.path, format!("row {} has `{word:.20}`", row + 1)))?;
            }
            take(row, window.cols.start, &mut values)?;
        }
        Ok(())
    }
}

/// Fractions are in single precision, as in GDAL. Whole numbers stay exact, since they may be long codes.
fn parse_value(word: &str) -> Option<f64> {
    match word.trim_end_matches(char::from(END_OF_FILE)).parse::<f64>() {
        Ok(whole) if whole as i64 as f64 == whole => Some(whole),
        Ok(fraction) => Some(f64::from(fraction as f32)),
        // Windows prints NaN as `-1.#QNAN` or `-1.#IND`, and GRASS as `null` or `*`.
        Err(_) => (word.contains(".#") || word == "null" || word == "*").then_some(f64::NAN),
    }
}

/// The header's numbers by lower-case key, and the byte at which values begin.
fn parse_header(start: &[u8]) -> (HashMap<String, f64>, u64) {
    let mut header = HashMap::new();
    let mut length = 0;
    for line in start.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
        let text = String::from_utf8_lossy(line).to_lowercase().replace(',', ".");
        let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
        match words.next() {
            Some(key) if parse_value(key).is_some() => break,
            Some(key) => {
                header.extend(words.next().and_then(|word| Some((key.to_owned(), word.parse().ok()?))))
            }
            None => {}
        }
        length += line.len() as u64;
    }
    (header, length)
}

/// Where rows start, how many values there are, and whether any is not a whole number. Lines mean nothing.
fn find_rows(
    mut file: impl BufRead,
    mut position: u64,
    (rows, cols): (usize, usize),
) -> std::io::Result<(Vec<u64>, usize, bool)> {
    let mut starts = Vec::new();
    let mut values = 0;
    let mut has_fractions = false;
    let mut in_word = false;
    loop {
        let bytes = file.fill_buf()?;
        if bytes.is_empty() {
            starts.push(position);
            return Ok((starts, values, has_fractions));
        }
        for byte in bytes {
            let was_in_word =
                std::mem::replace(&mut in_word, !byte.is_ascii_whitespace() && *byte != END_OF_FILE);
            if in_word && !was_in_word {
                if values == starts.len() * cols && starts.len() < rows {
                    starts.push(position);
                }
                values += 1;
            }
            has_fractions |= matches!(byte, b'.' | b',' | b'e' | b'E');
            position += 1;
        }
        let read = bytes.len();
        file.consume(read);
    }
}
