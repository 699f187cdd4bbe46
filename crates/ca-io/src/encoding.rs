//! Character encodings, by the names and numbers that GIS programs give them.

use std::path::Path;

use oem_cp::code_table::DECODING_TABLE_CP_MAP;
use oem_cp::code_table_type::TableType;

use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Web(&'static encoding_rs::Encoding),
    Dos(&'static TableType),
}

impl Encoding {
    pub(crate) const UTF_8: Self = Self::Web(&encoding_rs::UTF_8_INIT);
    pub(crate) const WINDOWS_1252: Self = Self::Web(&encoding_rs::WINDOWS_1252_INIT);

    /// The encoding that the user named for the file at `path`.
    pub(crate) fn requested(path: &Path, name: Option<&str>) -> Result<Option<Self>> {
        let unknown = |name| {
            Error::unsupported(path, format!("cannot be read as `{name}`; name an encoding such as GBK"))
        };
        name.map(|name| Self::from_name(name).ok_or_else(|| unknown(name))).transpose()
    }

    /// Reads `GBK`, `936`, `CP936`, `ANSI 1252`, `88591` and the like.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let name = name.trim_start_matches('\u{feff}').trim();
        let by_label = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        let digits = name.trim_start_matches(|c: char| !c.is_ascii_digit());
        let iso = || by_label(&format!("iso-8859-{}", digits.strip_prefix("8859")?.trim_start_matches('-')));
        by_label(name).or_else(iso).map(Self::Web).or_else(|| Self::from_code_page(digits.parse().ok()?))
    }

    pub(crate) fn from_code_page(page: u16) -> Option<Self> {
        let web = codepage::to_encoding_no_replacement(page).map(Self::Web);
        web.or_else(|| DECODING_TABLE_CP_MAP.get(&page).map(Self::Dos))
    }

    pub(crate) fn is_utf8(self) -> bool {
        matches!(self, Self::Web(encoding) if encoding == encoding_rs::UTF_8)
    }

    /// A byte-order mark takes precedence, and what cannot be decoded becomes U+FFFD.
    pub(crate) fn decode(self, bytes: &[u8]) -> String {
        match self {
            Self::Web(encoding) => encoding.decode(bytes).0.into_owned(),
            Self::Dos(table) => table.decode_string_lossy(bytes),
        }
    }

    /// Decodes as UTF-8 what is valid as such, since text in another encoding hardly ever is.
    pub(crate) fn decode_unless_utf8(self, bytes: &[u8]) -> String {
        if str::from_utf8(bytes).is_ok() { Self::UTF_8.decode(bytes) } else { self.decode(bytes) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_page_is_known_however_it_is_spelled() {
        let latin: &[u8] = b"R\xedo";
        let cases = [
            ("ANSI 1252", latin, "Río"),
            ("88591", latin, "Río"),
            ("850", b"R\xa1o", "Río"),
            ("OEM 437", b"R\xa1o", "Río"),
            ("CP936", b"\xb3\xc7", "城"),
            ("950", b"\xb3\xa3", "都"),
        ];
        for (name, bytes, text) in cases {
            assert_eq!(Encoding::from_name(name).unwrap().decode(bytes), text, "{name}");
        }
    }
}
