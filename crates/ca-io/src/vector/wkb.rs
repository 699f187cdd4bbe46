//! Well-known binary geometry (ISO 13249-3), read without trusting the counts in it.

use super::Shape;
use crate::affine::Point;

/// `None` if it is cut off or curved.
pub(super) fn read(bytes: &[u8]) -> Option<Vec<Shape>> {
    let mut reader = Reader { bytes, little_endian: true, dimensions: 2 };
    let (mut shapes, mut pending) = (Vec::new(), 1_u64);
    while pending > 0 {
        pending -= 1;
        reader.little_endian = reader.take::<1>()? == [1];
        let kind = reader.count()?;
        reader.dimensions = *[2, 3, 3, 4].get(kind as usize / 1000)?;
        match kind % 1000 {
            1 => shapes.push(Shape::Point(reader.point()?)),
            2 => shapes.push(Shape::Line(reader.path()?)),
            3 => shapes.push(Shape::Polygon(
                (0..reader.count()?).map(|_| reader.path()).collect::<Option<_>>()?,
                super::shape::FillRule::EvenOdd,
            )),
            // Collections, with the multi-curves and multi-surfaces that ArcGIS fills with straight parts.
            4..=7 | 9 | 11 | 12 => pending += u64::from(reader.count()?),
            _ => return None,
        }
    }
    Some(shapes)
}

struct Reader<'a> {
    bytes: &'a [u8],
    little_endian: bool,
    dimensions: usize,
}

impl Reader<'_> {
    /// The next bytes, lowest first.
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&(mut taken), rest) = self.bytes.split_first_chunk::<N>()?;
        self.bytes = rest;
        if !self.little_endian {
            taken.reverse();
        }
        Some(taken)
    }

    fn count(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn point(&mut self) -> Option<Point> {
        let point = [self.take()?, self.take()?].map(f64::from_le_bytes);
        self.bytes = self.bytes.get(8 * (self.dimensions - 2)..)?;
        Some(point)
    }

    fn path(&mut self) -> Option<Vec<Point>> {
        (0..self.count()?).map(|_| self.point()).collect()
    }
}
