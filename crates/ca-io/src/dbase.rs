//! dBASE tables, which hold the attributes of shapefiles and of Esri's rasters.
//!
//! Numbers are stored as text and kept so, which loses no digit. No cell can make the table unreadable.

use std::path::Path;

use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::text::label;

pub(crate) struct Dbase {
    pub(crate) fields: Vec<String>,
    /// `None` for a row that is marked as deleted. A null is empty.
    pub(crate) rows: Vec<Option<Vec<String>>>,
}

struct Column<'a> {
    name: &'a [u8],
    kind: u8,
    start: usize,
    width: usize,
}

impl Column<'_> {
    fn cell<'r>(&self, record: &'r [u8]) -> &'r [u8] {
        &record[self.start..self.start + self.width]
    }
}

/// `declared` is the content of the `.cpg` file. `requested` overrides it, unless that rightly says UTF-8.
pub(crate) fn read(
    path: &Path,
    bytes: &[u8],
    declared: Option<&[u8]>,
    requested: Option<Encoding>,
) -> Result<Dbase> {
    let header = bytes.first_chunk::<32>().ok_or_else(|| Error::damaged(path, "its table has no header"))?;
    let count = u32::from_le_bytes([header[4], header[5], header[6], header[7]]) as usize;
    let first_record = usize::from(u16::from_le_bytes([header[8], header[9]]));
    let record_size = usize::from(u16::from_le_bytes([header[10], header[11]]));
    let descriptors = bytes.get(32..first_record).unwrap_or_default().as_chunks::<32>().0;
    let mut columns = Vec::new();
    let mut start = 1;
    for descriptor in descriptors.iter().take_while(|descriptor| descriptor[0] != b'\r') {
        let width = usize::from(descriptor[16]);
        columns.push(Column { name: unpadded(&descriptor[..11]), kind: descriptor[11], start, width });
        start += width;
    }
    let body = bytes.get(first_record..).and_then(|body| body.get(..count.checked_mul(record_size)?));
    let Some(body) = body.filter(|_| start <= record_size && columns.iter().all(|column| column.width > 0))
    else {
        return Err(Error::damaged(path, format!("its table cannot hold {count} rows of {start} bytes")));
    };
    let records = || body.chunks_exact(record_size);

    let texts = columns.iter().filter(|column| column.kind == b'C');
    let cells =
        texts.flat_map(|column| records().map(|record| (unpadded(column.cell(record)), column.width)));
    let is_utf8 = cells.chain(columns.iter().map(|column| (column.name, 10))).all(|(text, width)| {
        // A full cell may end in the middle of a character.
        str::from_utf8(text).err().is_none_or(|fault| fault.error_len().is_none() && text.len() >= width)
    });
    let declared = declared.and_then(|name| Encoding::from_name(&String::from_utf8_lossy(name)));
    let encoding = match (declared, requested) {
        (Some(declared), _) if declared.is_utf8() && is_utf8 => declared,
        (_, Some(encoding)) | (Some(encoding), None) => encoding,
        (None, None) if is_utf8 && !is_double_byte(header[29]) => Encoding::UTF_8,
        (None, None) => Encoding::from_code_page(code_page(header[29])).unwrap_or(Encoding::WINDOWS_1252),
    };
    let row = |record: &[u8]| columns.iter().map(|c| value(c.kind, c.cell(record), encoding)).collect();
    Ok(Dbase {
        fields: columns.iter().map(|column| text(column.name, encoding)).collect(),
        rows: records().map(|record| (record[0] != b'*').then(|| row(record))).collect(),
    })
}

fn unpadded(cell: &[u8]) -> &[u8] {
    cell.split(|&byte| byte == 0).next().unwrap_or(cell).trim_ascii_end()
}

fn text(cell: &[u8], encoding: Encoding) -> String {
    encoding.decode(unpadded(cell)).trim_end_matches(char::REPLACEMENT_CHARACTER).trim().to_owned()
}

fn value(kind: u8, cell: &[u8], encoding: Encoding) -> String {
    let text = text(cell, encoding);
    match (kind, cell) {
        (b'C', _) => text,
        (b'N' | b'F', _) => match text.replace(',', ".") {
            whole
                if whole.split_once('.').is_none_or(|(_, rest)| rest.bytes().all(|digit| digit == b'0'))
                    && let Ok(whole) = whole.split('.').next().unwrap_or("").parse::<i128>() =>
            {
                whole.to_string()
            }
            // Nulls are asterisks, blanks or `1.#QNAN`.
            other => other.parse::<f64>().map(|number| label(&number.to_string())).unwrap_or_default(),
        },
        (b'L', [b'T' | b't' | b'Y' | b'y', ..]) => "true".to_owned(),
        (b'L', [b'F' | b'f' | b'N' | b'n', ..]) => "false".to_owned(),
        (b'D', _) if text.len() == 8 && text.is_ascii() && text != "00000000" => {
            format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..])
        }
        (b'I', &[a, b, c, d]) => i32::from_le_bytes([a, b, c, d]).to_string(),
        (b'B' | b'O', _) => cell.try_into().map(|b| f64::from_le_bytes(b).to_string()).unwrap_or_default(),
        _ => String::new(),
    }
}

/// Short text in these code pages can pass for UTF-8.
fn is_double_byte(language: u8) -> bool {
    (932..=950).contains(&code_page(language))
}

/// The code page of a language driver, the byte at offset 29.
fn code_page(language: u8) -> u16 {
    match language {
        0x01 | 0x0b | 0x0d | 0x0f | 0x11 | 0x15 | 0x18 | 0x19 | 0x1b => 437,
        0x02 | 0x0a | 0x0e | 0x10 | 0x12 | 0x14 | 0x16 | 0x1a | 0x1d | 0x25 | 0x37 => 850,
        0x04 => 10_000,
        0x08 | 0x17 | 0x66 => 865,
        0x13 | 0x7b => 932,
        0x1c | 0x6c => 863,
        0x1f | 0x22 | 0x23 | 0x40 | 0x64 | 0x87 => 852,
        0x24 => 860,
        0x26 | 0x65 => 866,
        0x4d | 0x7a => 936,
        0x4e | 0x79 => 949,
        0x4f | 0x78 => 950,
        0x50 | 0x7c => 874,
        0x67 => 861,
        0x6a | 0x86 => 737,
        0x6b | 0x88 => 857,
        0x7d => 1255,
        0x7e => 1256,
        0xc8 => 1250,
        0xc9 => 1251,
        0xca => 1254,
        0xcb => 1253,
        0xcc => 1257,
        _ => 1252,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The one cell of a table with one column.
    fn cell(kind: u8, stored: &[u8], language: u8) -> String {
        let mut bytes = vec![0; 64];
        bytes[..12].copy_from_slice(&[3, 0, 0, 0, 1, 0, 0, 0, 65, 0, stored.len() as u8 + 1, 0]);
        [bytes[29], bytes[32], bytes[43], bytes[48]] = [language, b'a', kind, stored.len() as u8];
        let table = read(Path::new("t.dbf"), &[&bytes, &b"\r "[..], stored].concat(), None, None).unwrap();
        table.rows[0].clone().unwrap().remove(0)
    }

    #[test]
    fn numbers_keep_every_digit() {
        assert_eq!(cell(b'F', b" 4.20102001000e+008", 0), "420102001");
        assert_eq!(cell(b'N', b"420102001000000001.00", 0), "420102001000000001");
        assert_eq!(cell(b'N', b"  1,50", 0), "1.5");
        assert_eq!(cell(b'C', b"0201  ", 0), "0201");
    }

    #[test]
    fn a_null_is_empty_in_every_spelling() {
        let nulls: [(u8, &[u8]); 5] = [
            (b'D', b"00000000"),
            (b'D', b"        "),
            (b'N', b"*****"),
            (b'F', b"1.#QNAN0e+000"),
            (b'L', b"?"),
        ];
        for (kind, stored) in nulls {
            assert_eq!(cell(kind, stored, 0), "");
        }
        assert_eq!(cell(b'D', b"20010203", 0), "2001-02-03");
    }

    #[test]
    fn the_header_names_the_code_page() {
        assert_eq!(cell(b'C', b"Ca\xf1ete ", 0x57), "Cañete");
        assert_eq!(cell(b'C', b"Per\xfa ", 0x57), "Perú");
        assert_eq!(cell(b'C', b"R\xa1o", 0x01), "Río");
        assert_eq!(cell(b'C', b"\xb3\xc7\xca\xd0", 0x4d), "城市");
        assert_eq!(cell(b'C', &"武汉市".as_bytes()[..8], 0x57), "武汉");
    }
}
