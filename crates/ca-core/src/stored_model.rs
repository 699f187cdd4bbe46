//! Storing and loading a model of one's own.

use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{
    Cell, Error, Landscape, Method, ModelFile, Progress, Provenance, Reach, Result, SuitabilityModel,
    TrainingRecord,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Header {
    /// The files of `ca-models` have no such key.
    own_kind: String,
    record: TrainingRecord,
}

/// A model of one's own with its [`TrainingRecord`], which can be written to a file and read again.
///
/// Return it from [`Learner::fit`](crate::Learner::fit), and a run stores it as it does landca's models. The record
/// lets a validation refuse years that the model has seen, and lets the model run on maps that code their classes
/// differently.
///
/// ```
/// use ca_core::{Cell, Landscape, Progress, Result, Scope, StoredModel, SuitabilityModel, Task, TrainingRecord};
/// use ndarray::Array2;
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Level(f32);
///
/// impl SuitabilityModel for Level {
///     fn predict(&self, _: &Landscape, cells: &[Cell], _: Progress<'_>) -> Result<Array2<f32>> {
///         Ok(Array2::from_elem((cells.len(), 1), self.0))
///     }
/// }
///
/// let task = Task::new(&ca_core::synthetic_city(48, 1)?, 2010, 10, Scope::Urban, 1)?;
/// let bytes = StoredModel::new("level", Level(0.25), TrainingRecord::of(&task)).to_bytes()?;
///
/// let loaded = StoredModel::<Level>::from_bytes(&bytes)?;
/// assert_eq!((loaded.kind(), loaded.model().0, loaded.record().period), ("level", 0.25, (2000, 2010)));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct StoredModel<M> {
    header: Header,
    model: M,
}

impl<M: SuitabilityModel + Serialize + DeserializeOwned> StoredModel<M> {
    /// `model`, fitted as `record` says. `kind` names it in tables and messages.
    pub fn new(kind: impl Into<String>, model: M, record: TrainingRecord) -> Self {
        Self { header: Header { own_kind: kind.into(), record }, model }
    }

    /// The contents of its file.
    ///
    /// # Errors
    /// If the model fails to serialise.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        ModelFile::write(&self.header, &self.model)
    }

    /// Reads what [`StoredModel::to_bytes`] wrote.
    ///
    /// # Errors
    /// If the bytes are damaged, come from a later release, or hold a model of another type.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut file = ModelFile::open(bytes)?;
        let header: Header = file.read().map_err(|_| Error::BuiltInModel)?;
        let model = file.read().map_err(|_| Error::OwnModel(header.own_kind.clone()))?;
        Ok(Self { header, model })
    }

    /// The name that it was stored under.
    pub fn kind(&self) -> &str {
        &self.header.own_kind
    }

    /// The model itself.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// What it was fitted on.
    pub fn record(&self) -> &TrainingRecord {
        &self.header.record
    }
}

impl ModelFile<'_> {
    /// The [kind](StoredModel::kind), if the file holds a [`StoredModel`] and nothing has been read from it.
    pub fn own_kind(mut self) -> Option<String> {
        self.read::<Header>().ok().map(|header| header.own_kind)
    }
}

impl<M: SuitabilityModel + Serialize + DeserializeOwned> SuitabilityModel for StoredModel<M> {
    fn predict(&self, landscape: &Landscape, cells: &[Cell], progress: Progress<'_>) -> Result<Array2<f32>> {
        self.record()
            .predict_in_own_legend(landscape, |landscape| self.model.predict(landscape, cells, progress))
    }

    fn reach(&self) -> Reach {
        self.model.reach()
    }

    fn is_probability(&self) -> bool {
        self.model.is_probability()
    }

    fn provenance(&self) -> Provenance<'_> {
        Provenance::Trained(self.record())
    }

    fn notes(&self, landscape: &Landscape) -> Vec<crate::FitNote> {
        self.model.notes(landscape)
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        Self::to_bytes(self).ok()
    }
}

impl<M: SuitabilityModel + Serialize + DeserializeOwned + 'static> From<StoredModel<M>> for Method {
    fn from(stored: StoredModel<M>) -> Self {
        let kind = stored.kind().to_owned();
        let period = serde_json::json!(stored.record().period);
        Self::ready(&kind, stored).with_record("kind", kind).with_record("fitted_on", period)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::{Class, FitNote, Grid, History, Legend, Role, Scope, row_major};

    /// Scores `10 x the cell's class index + the target's`.
    #[derive(Serialize, Deserialize)]
    struct Indices {
        targets: usize,
    }

    impl SuitabilityModel for Indices {
        fn predict(&self, landscape: &Landscape, cells: &[Cell], _: Progress<'_>) -> Result<Array2<f32>> {
            let map = row_major(landscape.map());
            let score = |(i, target): (usize, usize)| f32::from(10 * map[cells[i] as usize]) + target as f32;
            Ok(Array2::from_shape_fn((cells.len(), self.targets), score))
        }
    }

    /// One cell of each class. The last is urban.
    fn city(names: [&str; 3]) -> History {
        let roles = [Role::Open, Role::Open, Role::Urban];
        let legend = Legend::new([0, 1, 2].map(|i| Class::new(i as i64, names[i], roles[i]))).unwrap();
        History::new(Grid::new(1, 3, 30.0, 30.0).unwrap(), legend).with_map(2020, array![[0, 1, 2]]).unwrap()
    }

    fn stored(scope: Scope, targets: usize) -> StoredModel<Indices> {
        let legend = city(["dry farm", "forest", "town"]).legend().clone();
        let record = TrainingRecord::new(legend, scope, (2000, 2010), 30.0);
        StoredModel::from_bytes(&StoredModel::new("indices", Indices { targets }, record).to_bytes().unwrap())
            .unwrap()
    }

    fn predict(model: &StoredModel<Indices>, city: &History) -> Result<Array2<f32>> {
        model.predict(&city.landscape(2020).unwrap(), &[0, 1], Progress::NONE)
    }

    #[test]
    fn classes_match_by_name_in_any_case_and_spacing_whatever_their_codes() {
        let model = stored(Scope::All, 3);
        let swapped = city([" Forest", "Dry_Farm", "TOWN"]);
        assert_eq!(predict(&model, &swapped).unwrap(), array![[11.0, 10.0, 12.0], [1.0, 0.0, 2.0]]);
        assert_eq!(model.record().notes(&swapped), []);
    }

    #[test]
    fn a_match_by_code_alone_is_a_warning_and_no_match_is_an_error() {
        let model = stored(Scope::Urban, 1);
        let renamed = city(["dry farm", "marsh", "built"]);
        assert_eq!(predict(&model, &renamed).unwrap(), array![[0.0], [10.0]]);
        let note = FitNote::ClassMatchedByCode { class: "marsh".into(), fitted: "forest".into() };
        assert!(note.is_warning());
        assert_eq!(model.record().notes(&renamed), [note]);
        // The code of `marsh` is that of `dry farm`, which this legend has elsewhere.
        let outcome = predict(&model, &city(["marsh", "dry farm", "town"]));
        assert!(matches!(outcome, Err(Error::UnknownClass { class, .. }) if class == "marsh"));
    }

    #[test]
    fn too_few_columns_or_another_type_is_an_error() {
        let model = stored(Scope::All, 1);
        assert!(matches!(
            predict(&model, &city(["forest", "dry farm", "town"])),
            Err(Error::Contract { .. })
        ));
        let other = ModelFile::write(&model.header, &"weights").unwrap();
        assert!(
            matches!(StoredModel::<Indices>::from_bytes(&other), Err(Error::OwnModel(kind)) if kind == "indices")
        );
    }
}
