//! The model file: `LANDCA-M`, a little-endian 32-bit version, the SHA-256 of the rest, then two CBOR values,
//! the [`Header`] and what the method learned.
//!
//! Stored files must open in every later release. Whatever changes how any of it serialises needs a new version
//! and a migration here; `tests/stored` holds files of each version.

use ca_core::{Legend, Scope, Year};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Error, Preset, Result};

const MAGIC: &[u8; 8] = b"LANDCA-M";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) kind: String,
    pub(crate) preset: Preset,
    /// For the record only.
    pub(crate) settings: serde_json::Value,
    pub(crate) legend: Legend,
    pub(crate) scope: Scope,
    pub(crate) period: (Year, Year),
    /// The side, in metres, of a square of a cell's area.
    pub(crate) cell_size: f64,
}

pub(crate) fn append(value: &impl Serialize, bytes: &mut Vec<u8>) {
    ciborium::into_writer(value, bytes).expect("plain data always serialises into memory");
}

pub(crate) fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T> {
    ciborium::from_reader(bytes)
        .map_err(|error| Error::Damaged(format!("its contents are not understood ({error})")))
}

pub(crate) fn seal(contents: &[u8]) -> Vec<u8> {
    [MAGIC, &VERSION.to_le_bytes()[..], &Sha256::digest(contents), contents].concat()
}

pub(crate) fn unseal(file: &[u8]) -> Result<&[u8]> {
    let damaged = |cause: &str| Error::Damaged(cause.to_owned());
    let rest = file.strip_prefix(MAGIC).ok_or_else(|| damaged("it does not start as a model file does"))?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
    match u32::from_le_bytes(*version) {
        VERSION => {}
        found => return Err(Error::Version { found, known: VERSION }),
    }
    let (checksum, contents) = rest.split_at_checked(32).ok_or_else(|| damaged("it is cut short"))?;
    Error::damaged_unless(
        Sha256::digest(contents)[..] == *checksum,
        "it is cut short or damaged, as its checksum shows",
    )?;
    Ok(contents)
}
