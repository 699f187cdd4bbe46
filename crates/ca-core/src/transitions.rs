//! Which transitions are modelled.

use std::ops::Range;

use ndarray::Array2;

use crate::{ClassSet, Constraints, Error, Legend, NODATA, Result, Role, Scope};

/// The transitions that a [`Scope`] models among the classes of a legend.
///
/// Classes are grouped under *labels*, and a cell *changes* when its label does. Scope `Urban` has two labels: 0 for
/// all other land and 1 for urban land. In scope `All` each class is its own label. A model has an output for each
/// label. The *targets* are the labels that a cell can change to, and the *sources* are the classes that can change.
///
/// ```
/// use ca_core::{Class, Legend, Role, Scope, Transitions};
///
/// let classes = [("farm", Role::Open), ("wood", Role::Open), ("lake", Role::Water), ("town", Role::Urban)];
/// let legend = Legend::new((0..).zip(classes).map(|(code, (name, role))| Class::new(code, name, role)))?;
/// let urban = Transitions::new(Scope::Urban, &legend)?;
/// assert_eq!([(0, 3), (0, 1), (2, 3)].map(|(from, to)| urban.outcome(from, to)), [Some(true), Some(false), None]);
/// assert_eq!(Transitions::new(Scope::All, &legend)?.outcome(0, 1), Some(true));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Transitions {
    scope: Scope,
    legend: Legend,
    labels: [u8; 256],
    /// The classes of each label.
    groups: Vec<ClassSet>,
    names: Vec<String>,
    first_target: u8,
    sources: ClassSet,
    /// `[from, to]`, by class.
    allowed: Array2<bool>,
}

impl Transitions {
    /// All that `scope` models and the roles of the classes permit.
    ///
    /// # Errors
    /// [`Error::NoUrbanClass`] for scope `Urban` and a legend without one.
    pub fn new(scope: Scope, legend: &Legend) -> Result<Self> {
        let classes = || (0..NODATA).zip(legend.classes());
        let urban = legend.classes_of(Role::Urban);
        let (groups, names, first_target): (Vec<ClassSet>, Vec<String>, _) = match scope {
            Scope::Urban if urban.is_empty() => return Err(Error::NoUrbanClass),
            Scope::Urban => {
                let other = classes().map(|(index, _)| index).filter(|&index| !urban.contains(index));
                (vec![other.collect(), urban.clone()], vec!["other land".into(), "urban".into()], 1)
            }
            Scope::All => {
                let (groups, names) = classes()
                    .map(|(index, class)| (ClassSet::from_iter([index]), class.name.clone()))
                    .unzip();
                (groups, names, 0)
            }
        };
        let mut labels = [NODATA; 256];
        for (label, group) in (0..NODATA).zip(&groups) {
            group.iter().for_each(|class| labels[usize::from(class)] = label);
        }
        let mut allowed = Constraints::default().transitions(legend)?;
        for ((from, to), allowed) in allowed.indexed_iter_mut() {
            *allowed &= labels[to] >= first_target && labels[to] != labels[from];
        }
        let sources = scope.sources(legend);
        Ok(Self { scope, legend: legend.clone(), labels, groups, names, first_target, sources, allowed })
    }

    /// Only those that [`Constraints::allow`] lists. A class that can then change to nothing is no source.
    ///
    /// # Errors
    /// If the list names a class that the legend lacks.
    pub fn restricted(mut self, constraints: &Constraints) -> Result<Self> {
        self.allowed &= &constraints.transitions(&self.legend)?;
        let can_change = |&class: &u8| self.allowed.row(class.into()).iter().any(|&allowed| allowed);
        self.sources = self.sources.iter().filter(can_change).collect();
        Ok(self)
    }

    /// The scope that they are of.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The classes that they are among.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The label of a class index. That of [`NODATA`] is [`NODATA`].
    #[inline]
    pub fn label(&self, class: u8) -> u8 {
        self.labels[usize::from(class)]
    }

    /// The classes under each label.
    pub fn groups(&self) -> &[ClassSet] {
        &self.groups
    }

    /// The name of each label.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The labels that are targets: the last one or more.
    pub fn target_labels(&self) -> Range<u8> {
        self.first_target..self.groups.len() as u8
    }

    /// The classes of each target, in the order of the columns of suitability.
    pub fn targets(&self) -> &[ClassSet] {
        &self.groups[self.first_target.into()..]
    }

    /// The name of each target.
    pub fn target_names(&self) -> &[String] {
        &self.names[self.first_target.into()..]
    }

    /// The target that a class is already, if any. Its suitability is that for staying.
    #[inline]
    pub fn target_of(&self, class: u8) -> Option<usize> {
        self.label(class).checked_sub(self.first_target).filter(|_| class != NODATA).map(usize::from)
    }

    /// The classes whose cells can change.
    pub fn sources(&self) -> &ClassSet {
        &self.sources
    }

    /// Whether a cell that went from one class to another changed. `None` if it could not have, or has no data.
    #[inline]
    pub fn outcome(&self, from: u8, to: u8) -> Option<bool> {
        (self.sources.contains(from) && to != NODATA).then(|| self.label(from) != self.label(to))
    }

    /// Whether a simulation may take a cell of class `from` to the label of class `to`, in one change.
    pub fn allows(&self, from: u8, to: u8) -> bool {
        let group = self.groups.get(usize::from(self.label(to)));
        let allowed = |to: u8| self.allowed.get((from.into(), to.into())) == Some(&true);
        group.is_some_and(|group| group.iter().any(allowed))
    }

    /// Whether a cell may go `[from, to]` in one change, by label. Staying is always allowed.
    pub(crate) fn allowed_labels(&self) -> Array2<bool> {
        let mut labels = Array2::from_diag_elem(self.groups.len(), 1u8).mapv(|one| one == 1);
        for ((from, to), &allowed) in self.allowed.indexed_iter() {
            labels[[self.labels[from], self.labels[to]].map(usize::from)] |= allowed;
        }
        labels
    }

    /// For each label, the sum of `by_class(class index)` over its classes.
    pub fn by_label<T: Copy + std::iter::Sum>(&self, by_class: impl Fn(usize) -> T) -> Vec<T> {
        self.groups.iter().map(|group| group.iter().map(|class| by_class(class.into())).sum()).collect()
    }
}
