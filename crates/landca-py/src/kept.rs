//! Finished work, as workers send it and folders keep it.

use std::path::Path;

use landca::core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) fn to_bytes(work: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(work, &mut bytes).expect("plain data always serialises");
    bytes
}

pub(crate) fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    ciborium::from_reader(bytes).map_err(unusable)
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    from_bytes(&std::fs::read(path).map_err(unusable)?)
}

pub(crate) fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::setting("out", format!("a folder whose finished work cannot be read ({cause})"), "another folder")
}
