//! Land-use classes: users' codes outside, one byte a cell inside.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The class index of a cell that has no data.
pub const NODATA: u8 = u8::MAX;

/// What a class may do in a simulation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Land that may become anything.
    #[default]
    Open,
    /// Built-up land. Several classes may be urban.
    Urban,
    /// Never built on.
    Water,
    /// Never changes, and nothing becomes it.
    Fixed,
}

/// One land-use class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Class {
    /// Its value in the user's maps: any integer.
    pub code: i64,
    /// Its name in messages and reports.
    pub name: String,
    /// What it may do.
    pub role: Role,
    /// Red, green and blue, if the user chose a colour.
    pub colour: Option<[u8; 3]>,
}

impl Class {
    /// A class with no colour of its own.
    pub fn new(code: i64, name: impl Into<String>, role: Role) -> Self {
        Self { code, name: name.into(), role, colour: None }
    }
}

/// The classes of a study, in code order.
///
/// A *map* is an array of bytes, each a class's index in the legend or [`NODATA`].
///
/// ```
/// use ca_core::{Class, Legend, NODATA, Role};
/// use ndarray::array;
///
/// let legend = Legend::new([Class::new(250, "urban", Role::Urban), Class::new(0, "farm", Role::Open)])?;
/// let map = legend.encode(array![[0, 250, -1]].view(), Some(-1))?;
/// assert_eq!(map, array![[0, 1, NODATA]]);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Class>", into = "Vec<Class>")]
pub struct Legend(Vec<Class>);

impl Legend {
    /// The most classes a legend may have.
    pub const MAX_CLASSES: usize = NODATA as usize;

    /// Sorts `classes` by code.
    ///
    /// # Errors
    /// If there are none or more than [`Legend::MAX_CLASSES`], or two share a code.
    pub fn new(classes: impl IntoIterator<Item = Class>) -> Result<Self> {
        let mut classes: Vec<_> = classes.into_iter().collect();
        if !(1..=Self::MAX_CLASSES).contains(&classes.len()) {
            let found = format!("a list of {}", classes.len());
            return Err(Error::setting("classes", found, format!("1 to {} classes", Self::MAX_CLASSES)));
        }
        classes.sort_by_key(|class| class.code);
        match classes.windows(2).find(|pair| pair[0].code == pair[1].code) {
            Some(pair) => Err(Error::setting("class code", pair[0].code, "listed only once")),
            None => Ok(Self(classes)),
        }
    }

    /// The classes; a class's position is its index in maps.
    pub fn classes(&self) -> &[Class] {
        &self.0
    }

    /// The index of the class with this code.
    pub fn index_of(&self, code: i64) -> Option<u8> {
        self.0.binary_search_by_key(&code, |class| class.code).ok().map(|index| index as u8)
    }

    /// The indices of the classes that have `role`.
    pub fn classes_of(&self, role: Role) -> ClassSet {
        (0..NODATA).zip(&self.0).filter(|(_, class)| class.role == role).map(|(index, _)| index).collect()
    }

    /// Turns an array of codes into a map. Cells equal to `nodata` become [`NODATA`].
    ///
    /// # Errors
    /// [`Error::UnknownCode`] if another code is not in the legend.
    pub fn encode<T>(&self, codes: ArrayView2<'_, T>, nodata: Option<i64>) -> Result<Array2<u8>>
    where
        T: Copy + Into<i64>,
    {
        let all = || codes.iter().map(|&code| code.into());
        let index = |code| if Some(code) == nodata { Some(NODATA) } else { self.index_of(code) };
        match all().filter(|&code| index(code).is_none()).min() {
            Some(code) => Err(Error::UnknownCode { code, cells: all().filter(|&c| c == code).count() }),
            None => Ok(codes.mapv(|code| index(code.into()).unwrap_or(NODATA))),
        }
    }

    /// Turns a map back into the classes' codes, with `nodata` where it has none.
    ///
    /// ```
    /// use ca_core::{Class, Legend, NODATA, Role};
    ///
    /// let legend = Legend::new([Class::new(250, "urban", Role::Urban), Class::new(0, "farm", Role::Open)])?;
    /// assert_eq!(legend.decode(ndarray::array![[1, 0, NODATA]].view(), -1), ndarray::array![[250, 0, -1]]);
    /// # Ok::<(), ca_core::Error>(())
    /// ```
    pub fn decode(&self, map: ArrayView2<'_, u8>, nodata: i64) -> Array2<i64> {
        map.mapv(|index| self.0.get(usize::from(index)).map_or(nodata, |class| class.code))
    }

    /// Checks that a map, called `layer` in the error, holds only this legend's indices and [`NODATA`].
    ///
    /// # Errors
    /// [`Error::ClassIndex`] if it does not.
    pub fn check(&self, layer: &str, map: ArrayView2<'_, u8>) -> Result<()> {
        // Adding one wraps nodata to zero, which leaves a plain maximum.
        let needed = map.fold(0, |most: u8, index| most.max(index.wrapping_add(1)));
        if usize::from(needed) <= self.0.len() {
            return Ok(());
        }
        Err(Error::ClassIndex { layer: layer.to_owned(), index: needed - 1, classes: self.0.len() })
    }
}

impl TryFrom<Vec<Class>> for Legend {
    type Error = Error;

    fn try_from(classes: Vec<Class>) -> Result<Self> {
        Self::new(classes)
    }
}

impl From<Legend> for Vec<Class> {
    fn from(legend: Legend) -> Self {
        legend.0
    }
}

/// A set of class indices, collected from an iterator. It never holds [`NODATA`].
#[derive(Clone, PartialEq, Eq)]
pub struct ClassSet([bool; 256]);

impl ClassSet {
    /// Whether `index` is in the set.
    #[inline]
    pub fn contains(&self, index: u8) -> bool {
        self.0[usize::from(index)]
    }

    /// For each of `indices`, 1 if it is in the set and else 0.
    pub(crate) fn marks(&self, indices: &[u8]) -> Vec<u8> {
        // One class is usual, and unlike a look-up, a comparison vectorises.
        match self.iter().collect::<Vec<_>>()[..] {
            [only] => indices.iter().map(|&index| (index == only).into()).collect(),
            _ => indices.iter().map(|&index| self.contains(index).into()).collect(),
        }
    }

    /// The indices, rising.
    pub fn iter(&self) -> impl Iterator<Item = u8> + '_ {
        (0..NODATA).filter(|&index| self.contains(index))
    }

    /// Whether the set has no class.
    pub fn is_empty(&self) -> bool {
        !self.0.contains(&true)
    }
}

impl FromIterator<u8> for ClassSet {
    fn from_iter<I: IntoIterator<Item = u8>>(indices: I) -> Self {
        let mut members = [false; 256];
        for index in indices {
            members[usize::from(index)] = index != NODATA;
        }
        Self(members)
    }
}

impl std::fmt::Debug for ClassSet {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    fn legend(codes: &[i64]) -> Result<Legend> {
        Legend::new(codes.iter().map(|&code| Class::new(code, code.to_string(), Role::Open)))
    }

    #[test]
    fn an_unlisted_code_is_named_with_its_count() {
        let error = legend(&[1, 2, 3]).unwrap().encode(array![[1, 9, 2, 9]].view(), None).unwrap_err();
        assert!(matches!(error, Error::UnknownCode { code: 9, cells: 2 }));
    }

    #[test]
    fn a_repeated_code_is_refused() {
        assert!(legend(&[4, -7, 4]).is_err());
    }

    #[test]
    fn an_index_past_the_legend_is_refused_but_nodata_is_not() {
        let legend = legend(&[10, 50]).unwrap();
        assert!(legend.check("map", array![[0, 1, NODATA]].view()).is_ok());
        assert!(matches!(legend.check("map", array![[2]].view()), Err(Error::ClassIndex { index: 2, .. })));
    }
}
