//! Which of a plan's changes are due by a date.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::network::Network;

/// Raises `due`, the cells that have gone `[from, to]`, towards `all`, so that each label has its net `gains` since the
/// start, and each flow is as near as may be to `share` of its whole. Returns the cells by which the gains are missed.
pub(crate) fn advance(
    mut due: ArrayViewMut2<'_, u64>,
    all: ArrayView2<'_, u64>,
    share: f64,
    gains: &[i64],
) -> u64 {
    let (source, sink) = (gains.len(), gains.len() + 1);
    let mut network = Network::new(sink + 1);
    let mut lacking = gains.to_vec();
    let mut edges = Vec::new();
    for (pair @ (from, to), &whole) in all.indexed_iter().filter(|(_, whole)| **whole > 0) {
        let earlier = due[pair];
        due[pair] = ((whole as f64 * share) as u64).clamp(earlier, whole);
        lacking[from] += due[pair] as i64;
        lacking[to] -= due[pair] as i64;
        let more = network.connect(from, to, whole - due[pair], 1);
        let fewer = network.connect(to, from, due[pair] - earlier, 1);
        edges.push((pair, more, fewer));
    }
    let mut missed = Vec::new();
    for (label, &cells) in lacking.iter().enumerate() {
        network.connect(source, label, (-cells).max(0) as u64, 0);
        missed.push((cells.max(0) as u64, network.connect(label, sink, cells.max(0) as u64, 0)));
    }
    network.saturate(source, sink);
    for (pair, more, fewer) in edges {
        due[pair] = due[pair] + network.flow(more) - network.flow(fewer);
    }
    missed.into_iter().map(|(cells, edge)| cells - network.flow(edge)).sum()
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};

    #[test]
    fn a_class_grows_before_it_shrinks_as_far_as_its_flows_let_it() {
        let all = array![[0, 10, 0], [0, 0, 10], [0, 0, 0]];
        let mut due = Array2::zeros((3, 3));
        assert_eq!(super::advance(due.view_mut(), all.view(), 0.5, &[-8, 6, 2]), 0);
        assert_eq!(due, array![[0, 8, 0], [0, 0, 2], [0, 0, 0]]);
        assert_eq!(super::advance(due.view_mut(), all.view(), 0.7, &[-13, 11, 2]), 3);
    }
}
