//! Decoding the blocks of an `.img` layer, which are plain or run-length encoded.

use super::tree::Fields;
use crate::byte_file::widen;
use crate::metadata::SampleType;

/// The bytes before the runs of a compressed block.
const RUNS_HEADER: usize = 13;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PixelType {
    /// With this many bits.
    Unsigned(u8),
    Signed(u8),
    Float32,
    Float64,
}

impl PixelType {
    /// `None` for complex numbers.
    pub(super) fn from_code(code: u16) -> Option<Self> {
        use PixelType::{Float32, Float64, Signed, Unsigned};
        let small = [Unsigned(1), Unsigned(2), Unsigned(4), Unsigned(8), Signed(8)];
        let large = [Unsigned(16), Signed(16), Unsigned(32), Signed(32), Float32, Float64];
        small.into_iter().chain(large).nth(code.into())
    }

    pub(super) fn sample_type(self) -> SampleType {
        match self {
            Self::Float32 => SampleType::Float32,
            Self::Float64 => SampleType::Float64,
            _ => SampleType::Integer,
        }
    }

    /// The bytes that so many cells take.
    pub(super) fn bytes(self, cells: usize) -> usize {
        let bits = match self {
            Self::Unsigned(bits) | Self::Signed(bits) => bits.into(),
            Self::Float32 => 32,
            Self::Float64 => 64,
        };
        (cells * bits).div_ceil(8)
    }

    /// Fills `values` from plain samples. `None` if there are too few.
    pub(super) fn unpack(self, bytes: &[u8], values: &mut [f64]) -> Option<()> {
        let bytes = bytes.get(..self.bytes(values.len()))?;
        match self {
            Self::Unsigned(8) => widen(bytes, 1, values, |[byte]| byte.into()),
            Self::Unsigned(16) => widen(bytes, 1, values, |sample| u16::from_le_bytes(sample).into()),
            Self::Unsigned(32) => widen(bytes, 1, values, |sample| u32::from_le_bytes(sample).into()),
            Self::Signed(8) => widen(bytes, 1, values, |sample| i8::from_le_bytes(sample).into()),
            Self::Signed(16) => widen(bytes, 1, values, |sample| i16::from_le_bytes(sample).into()),
            Self::Signed(_) => widen(bytes, 1, values, |sample| i32::from_le_bytes(sample).into()),
            Self::Float32 => widen(bytes, 1, values, |sample| f32::from_le_bytes(sample).into()),
            Self::Float64 => widen(bytes, 1, values, f64::from_le_bytes),
            Self::Unsigned(bits) => {
                for (index, value) in values.iter_mut().enumerate() {
                    *value = packed(bytes, bits, index)?.into();
                }
            }
        }
        Some(())
    }

    /// Fills `values` from a compressed block: the least value, the length of each run, and each run's value
    /// above the least in as few bits as hold them all. `None` if it is malformed.
    pub(super) fn expand(self, bytes: &[u8], values: &mut [f64]) -> Option<()> {
        Self::expand_as(bytes, values, |bits| self.value(bits))
    }

    /// The same, with each value as `convert` makes it from its bits.
    pub(super) fn expand_as<T: Copy>(
        bytes: &[u8],
        mut values: &mut [T],
        convert: impl Fn(u32) -> Option<T>,
    ) -> Option<()> {
        let mut header = Fields(bytes);
        let (least, runs, values_at) = (header.u32()?, header.u32()?, header.u32()?);
        let (&bits, mut lengths) = header.0.split_first()?;
        // A block with too few repeats has no lengths, and a value for each cell.
        let has_runs = runs != u32::MAX;
        let stored = bytes.get(if has_runs { values_at as usize } else { RUNS_HEADER }..)?;
        for run in 0..runs as usize {
            let length = if has_runs { run_length(&mut lengths)? } else { 1 };
            let value = convert(packed(stored, bits, run)?.wrapping_add(least))?;
            values.split_off_mut(..length.min(values.len()))?.fill(value);
            if values.is_empty() {
                return Some(());
            }
        }
        None
    }

    fn value(self, bits: u32) -> Option<f64> {
        match self {
            Self::Unsigned(size) => Some((bits & (u32::MAX >> (32 - size))).into()),
            Self::Signed(size) => Some((bits.cast_signed() << (32 - size) >> (32 - size)).into()),
            Self::Float32 => Some(f32::from_bits(bits).into()),
            Self::Float64 => None,
        }
    }
}

/// The top two bits of the first byte count the bytes that follow.
fn run_length(bytes: &mut &[u8]) -> Option<usize> {
    let first = *bytes.split_off_first()?;
    let rest = bytes.split_off(..usize::from(first >> 6))?;
    Some(rest.iter().fold(usize::from(first & 0x3f), |length, &byte| length << 8 | usize::from(byte)))
}

/// Number `index` of `bits` each. Parts of a byte start at its lowest bit; whole bytes are big-endian.
fn packed(bytes: &[u8], bits: u8, index: usize) -> Option<u32> {
    let bit = index * usize::from(bits);
    let bytes = bytes.get(bit / 8..)?;
    match bits {
        0 => Some(0),
        1 | 2 | 4 | 8 => Some(u32::from(bytes.first()? >> (bit % 8)) & ((1 << bits) - 1)),
        16 => Some(u16::from_be_bytes(*bytes.first_chunk()?).into()),
        32 => Some(u32::from_be_bytes(*bytes.first_chunk()?)),
        _ => None,
    }
}
