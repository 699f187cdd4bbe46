//! Checksums of the files that a study was read from.

use std::io::BufRead;
use std::path::Path;

use rayon::prelude::*;

use sha2::{Digest, Sha256};

use super::error::{Result, StudyError};
use crate::Input;

/// The checksum of each of `files`, which are relative to `folder`.
pub(crate) fn checksums(folder: &Path, files: impl IntoIterator<Item = String>) -> Result<Vec<Input>> {
    let input = |path: String| match sha256(&folder.join(&path)) {
        Ok(sha256) => Ok(Input::new(path, sha256)),
        Err(cause) => Err(StudyError::invalid(&path, format!("cannot be read to its end: {cause}"))),
    };
    Vec::from_iter(files).into_par_iter().map(input).collect()
}

pub(crate) fn sha256(path: &Path) -> std::io::Result<String> {
    let (mut file, mut hash) =
        (std::io::BufReader::with_capacity(1 << 16, std::fs::File::open(path)?), Sha256::new());
    while let bytes @ [_, ..] = file.fill_buf()? {
        let length = bytes.len();
        hash.update(bytes);
        file.consume(length);
    }
    Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
