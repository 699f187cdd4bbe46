//! The tree of named, typed nodes that an `.img` file is made of.
//!
//! The file has a dictionary of its types, but those read here have one layout in every version.

use std::collections::HashSet;

use crate::byte_file::ByteFile;
use crate::encoding::Encoding;
use crate::error::{Error, Result};

const ENTRY_BYTES: usize = 120;

pub(super) struct Node {
    pub(super) name: String,
    pub(super) kind: String,
    next: u32,
    child: u32,
    /// The offset and length of its fields.
    data: (u32, u32),
}

impl Node {
    pub(super) fn root(file: &ByteFile) -> Result<Self> {
        let pointer = |at: u64| {
            Fields(&file.read(at, 4)?).u32().ok_or_else(|| Error::damaged(file.path(), "it has no header"))
        };
        Self::at(file, pointer(u64::from(pointer(16)?) + 8)?)
    }

    fn at(file: &ByteFile, offset: u32) -> Result<Self> {
        let bytes = file.read(offset.into(), ENTRY_BYTES)?;
        let words = bytes.as_chunks::<4>().0;
        let [next, child, start, length] = [0, 3, 4, 5].map(|word| u32::from_le_bytes(words[word]));
        Ok(Self { name: text(&bytes[24..88]), kind: text(&bytes[88..]), next, child, data: (start, length) })
    }

    pub(super) fn children(&self, file: &ByteFile) -> Result<Vec<Self>> {
        let mut children = Vec::new();
        let mut seen = HashSet::new();
        let mut offset = self.child;
        while offset != 0 {
            if !seen.insert(offset) {
                return Err(Error::damaged(file.path(), "its nodes form a loop"));
            }
            let child = Self::at(file, offset)?;
            offset = child.next;
            children.push(child);
        }
        Ok(children)
    }

    /// Its fields as `parse` reads them, which gives `None` if they run out.
    pub(super) fn read<T>(
        &self,
        file: &ByteFile,
        parse: impl FnOnce(&mut Fields<'_>) -> Option<T>,
    ) -> Result<T> {
        let bytes = file.read(self.data.0.into(), self.data.1 as usize)?;
        parse(&mut Fields(&bytes))
            .ok_or_else(|| Error::damaged(file.path(), format!("its node `{}` is malformed", self.name)))
    }
}

pub(super) fn named<'a>(nodes: &'a [Node], name: &str) -> Option<&'a Node> {
    nodes.iter().find(|node| node.name == name)
}

/// Text up to the first NUL.
pub(super) fn text(bytes: &[u8]) -> String {
    Encoding::WINDOWS_1252.decode_unless_utf8(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes))
}

/// Little-endian fields that are yet to be read.
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

impl Fields<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    pub(super) fn u16(&mut self) -> Option<u16> {
        self.take().map(u16::from_le_bytes)
    }

    pub(super) fn u32(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    pub(super) fn u64(&mut self) -> Option<u64> {
        self.take().map(u64::from_le_bytes)
    }

    pub(super) fn f64(&mut self) -> Option<f64> {
        self.take().map(f64::from_le_bytes)
    }

    /// The length of a list, whose items follow it.
    pub(super) fn count(&mut self) -> Option<usize> {
        let count = self.u32()?;
        self.u32().map(|_offset| count as usize)
    }

    pub(super) fn text(&mut self) -> Option<String> {
        let count = self.count()?;
        self.0.split_off(..count).map(text)
    }

    pub(super) fn numbers(&mut self) -> Option<Vec<f64>> {
        (0..self.count()?).map(|_| self.f64()).collect()
    }

    /// A list of one pair of numbers.
    pub(super) fn pair(&mut self) -> Option<[f64; 2]> {
        self.count()?;
        Some([self.f64()?, self.f64()?])
    }
}
