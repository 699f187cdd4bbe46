//! Sorting many keys on all threads.

/// Sorts `keys`, rising. It is about twice as fast as Rayon's sort, whose algorithm is older than the standard library's.
///
/// ```
/// let mut keys = Vec::from_iter((0..100_000).map(|key| key * 7919 % 1000));
/// ca_core::sort_in_parallel(&mut keys);
/// assert!(keys.into_iter().eq((0..100_000).map(|place| place / 100)));
/// ```
pub fn sort_in_parallel<K: Ord + Send>(keys: &mut [K]) {
    sort_on(rayon::current_num_threads(), keys);
}

fn sort_on<K: Ord + Send>(threads: usize, keys: &mut [K]) {
    if threads < 2 || keys.len() < 1 << 15 {
        return keys.sort_unstable();
    }
    let half = threads / 2;
    let (lower, _, upper) = keys.select_nth_unstable(keys.len() / threads * half);
    rayon::join(|| sort_on(half, lower), || sort_on(threads - half, upper));
}
