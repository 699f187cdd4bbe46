//! Reading parts of a binary file without trusting the offsets in it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, Result};

pub(crate) struct ByteFile {
    path: PathBuf,
    file: Mutex<File>,
    length: u64,
}

impl ByteFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let open = || {
            let file = File::open(path)?;
            Ok(Self { path: path.to_owned(), length: file.metadata()?.len(), file: Mutex::new(file) })
        };
        open().map_err(|cause| Error::open(path, cause))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Checks that the file has `count` bytes from `offset`.
    pub(crate) fn check(&self, offset: u64, count: u64) -> Result<()> {
        let end = offset.saturating_add(count);
        if end > self.length {
            return Err(Error::damaged(&self.path, format!("it has {} bytes, but needs {end}", self.length)));
        }
        Ok(())
    }

    pub(crate) fn read(&self, offset: u64, count: usize) -> Result<Vec<u8>> {
        self.check(offset, count as u64)?;
        let mut bytes = vec![0; count];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(|cause| Error::open(&self.path, cause))
    }
}

/// Fills `values` from samples of `N` bytes, taking every `step`th.
pub(crate) fn widen<const N: usize>(
    bytes: &[u8],
    step: usize,
    values: &mut [f64],
    read: impl Fn([u8; N]) -> f64,
) {
    let samples = bytes.as_chunks::<N>().0.iter();
    // Only the plain loop is vectorised.
    if step == 1 {
        values.iter_mut().zip(samples).for_each(|(value, sample)| *value = read(*sample));
    } else {
        values.iter_mut().zip(samples.step_by(step)).for_each(|(value, sample)| *value = read(*sample));
    }
}
