//! The model file: `LANDCA-M`, a little-endian 32-bit version, the SHA-256 of the rest, then two CBOR values: a
//! header, and what the model learned.
//!
//! Stored files must open in every later release. A change to how any of it serialises needs a new version, and a
//! migration in the crate that reads it. Version 2 holds each network as its config and named tensors.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"LANDCA-M";
const VERSION: u32 = 2;

/// The checked contents of a `.landca` file, read one value after another. To store a model of one's own, use
/// [`StoredModel`](crate::StoredModel).
///
/// ```
/// use ca_core::ModelFile;
///
/// let bytes = ModelFile::write(&"header", &[0.5f32, 2.0])?;
/// let mut file = ModelFile::open(&bytes)?;
/// assert_eq!((file.read::<String>()?, file.read::<Vec<f32>>()?), ("header".into(), vec![0.5, 2.0]));
/// assert!(ModelFile::open(&bytes[..bytes.len() - 1]).is_err());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ModelFile<'a> {
    version: u32,
    unread: &'a [u8],
}

impl<'a> ModelFile<'a> {
    /// The bytes of a file that holds `header` and then `model`.
    ///
    /// # Errors
    /// If either fails to serialise.
    pub fn write(header: &impl Serialize, model: &impl Serialize) -> Result<Vec<u8>> {
        let mut contents = Vec::new();
        ciborium::into_writer(header, &mut contents)
            .and_then(|()| ciborium::into_writer(model, &mut contents))
            .map_err(|error| Error::Model(error.into()))?;
        Ok([MAGIC, &VERSION.to_le_bytes()[..], &Sha256::digest(&contents), &contents].concat())
    }

    /// Checks the version and checksum of `bytes`.
    ///
    /// # Errors
    /// [`Error::DamagedModel`], or [`Error::ModelVersion`] for a file from a later release.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let damaged = |cause: &str| Error::DamagedModel(cause.to_owned());
        let rest =
            bytes.strip_prefix(MAGIC).ok_or_else(|| damaged("it does not start as a model file does"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        let version = u32::from_le_bytes(*version);
        if !(1..=VERSION).contains(&version) {
            return Err(Error::ModelVersion { found: version, known: VERSION });
        }
        match rest.split_at_checked(32) {
            Some((checksum, contents)) if Sha256::digest(contents)[..] == *checksum => {
                Ok(Self { version, unread: contents })
            }
            _ => Err(damaged("it is cut short or damaged, as its checksum shows")),
        }
    }

    /// The version of the format that it was written in, from 1.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The next value.
    ///
    /// # Errors
    /// [`Error::DamagedModel`] if there is none, or it is not a `T`.
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        ciborium::from_reader(&mut self.unread)
            .map_err(|error| Error::DamagedModel(format!("its contents are not understood ({error})")))
    }
}
