//! What a calibration tries.

use std::sync::Arc;

use ca_core::{AllocatorKind, AutomatonSettings, Neighbourhood, Result, Transitions};

type Change = dyn Fn(AutomatonSettings) -> Result<AutomatonSettings> + Send + Sync;

/// One setting of the automaton, with the values to try for it.
#[derive(Clone)]
pub struct SearchAxis {
    pub(super) name: String,
    pub(super) changes: Vec<Arc<Change>>,
}

impl SearchAxis {
    /// The axis called `name`, along which `set` gives some settings each of `values`.
    pub fn new<T: Send + Sync + 'static>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = T>,
        set: impl Fn(&mut AutomatonSettings, &T) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let set = Arc::new(set);
        let change = |value: T| -> Arc<Change> {
            let set = set.clone();
            Arc::new(move |mut settings| set(&mut settings, &value).map(|()| settings))
        };
        Self { name: name.into(), changes: values.into_iter().map(change).collect() }
    }

    /// The allocator, its patch settings, the neighbourhood and its floor, the random term, the steps and, if there are
    /// several targets, the weight of each.
    pub fn usual(transitions: &Transitions) -> Vec<Self> {
        fn axis<T: Clone + Send + Sync + 'static>(
            name: &str,
            values: impl IntoIterator<Item = T>,
            field: fn(&mut AutomatonSettings) -> &mut T,
        ) -> SearchAxis {
            SearchAxis::new(name, values, move |settings, value| {
                field(settings).clone_from(value);
                Ok(())
            })
        }
        let allocators = [AllocatorKind::Ranked, AllocatorKind::Roulette, AllocatorKind::Patches];
        let windows = [None, Some(1), Some(2), Some(3), Some(5), Some(10)];
        let mut axes = vec![
            axis("allocator", allocators, |own| &mut own.allocator),
            axis("patch_size", [Some(0.5), None, Some(2.0), Some(4.0)], |own| &mut own.patch_size),
            axis("outlying", [Some(0.25), Some(0.5), None, Some(2.0), Some(4.0)], |own| &mut own.outlying),
            Self::new("neighbourhood", windows, |own, radius| {
                // With no floor, a window bars all outlying growth, and would be dropped before a floor was tried.
                own.floor = if own.neighbourhood.is_some() { own.floor } else { Some(0.1) };
                own.neighbourhood = radius.map(Neighbourhood::moore).transpose()?;
                Ok(())
            }),
            axis("floor", [None, Some(0.1), Some(0.5)], |own| &mut own.floor),
            axis("k", [None, Some(1.0), Some(2.0), Some(3.0)], |own| &mut own.k),
            axis("steps", [Some(1), Some(3), Some(10)], |own| &mut own.steps),
        ];
        let targets = transitions.target_labels().zip(transitions.target_names());
        axes.extend(targets.filter(|_| transitions.targets().len() > 1).map(|(class, name)| {
            Self::new(format!("weight of {name}"), [0.5, 1.0, 2.0], move |own, &weight| {
                own.weights.retain(|&(other, _)| other != class);
                own.weights.extend((weight != 1.0).then_some((class, weight)));
                own.weights.sort_by_key(|&(class, _)| class);
                Ok(())
            })
        }));
        axes
    }
}

impl std::fmt::Debug for SearchAxis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} values of {}", self.changes.len(), self.name)
    }
}
