//! What has been worked out from a landscape's maps.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use crate::Result;

/// Pairs of a key and a value, of any types. Clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cache(Arc<Mutex<Vec<Box<dyn Any + Send>>>>);

impl Cache {
    pub(crate) fn get_or_make<K, V>(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V>
    where
        K: PartialEq + Send + 'static,
        V: Clone + Send + 'static,
    {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_wanted = |entry: &&(K, V)| entry.0 == key;
        if let Some((_, value)) = entries().iter().filter_map(|entry| entry.downcast_ref()).find(is_wanted) {
            return Ok(value.clone());
        }
        // The lock is not held here, as `make` may wait on other threads that use the cache.
        let value = make()?;
        entries().push(Box::new((key, value.clone())));
        Ok(value)
    }
}
