//! Cheapest maximum flow, by successive shortest paths.

use std::collections::VecDeque;

struct Edge {
    to: usize,
    room: u64,
    cost: i64,
}

/// Edges come in pairs, so `edge ^ 1` is the way back.
pub(super) struct Network {
    edges: Vec<Edge>,
    leaving: Vec<Vec<usize>>,
}

impl Network {
    pub(super) fn new(nodes: usize) -> Self {
        Self { edges: Vec::new(), leaving: vec![Vec::new(); nodes] }
    }

    /// Adds an edge and returns its handle.
    pub(super) fn connect(&mut self, from: usize, to: usize, room: u64, cost: i64) -> usize {
        let edge = self.edges.len();
        self.edges.extend([Edge { to, room, cost }, Edge { to: from, room: 0, cost: -cost }]);
        self.leaving[from].push(edge);
        self.leaving[to].push(edge ^ 1);
        edge
    }

    pub(super) fn flow(&self, edge: usize) -> u64 {
        self.edges[edge ^ 1].room
    }

    /// Sends all that can go from `source` to `sink`, at the least cost.
    pub(super) fn saturate(&mut self, source: usize, sink: usize) {
        loop {
            let distance = self.distances(source);
            if distance[sink].is_none() {
                return;
            }
            let mut visited = vec![false; distance.len()];
            self.push(source, sink, u64::MAX, &distance, &mut visited);
        }
    }

    /// Cost and then hops of the cheapest path to each node. Counting hops rules out free cycles.
    fn distances(&self, source: usize) -> Vec<Option<(i64, usize)>> {
        let mut distance = vec![None; self.leaving.len()];
        distance[source] = Some((0, 0));
        let mut queue = VecDeque::from([(source, (0, 0))]);
        while let Some((node, (cost, hops))) = queue.pop_front() {
            if distance[node] != Some((cost, hops)) {
                continue;
            }
            for edge in self.leaving[node].iter().map(|&edge| &self.edges[edge]).filter(|edge| edge.room > 0)
            {
                let through = (cost + edge.cost, hops + 1);
                if distance[edge.to].is_none_or(|known| through < known) {
                    distance[edge.to] = Some(through);
                    queue.push_back((edge.to, through));
                }
            }
        }
        distance
    }

    fn push(
        &mut self,
        node: usize,
        sink: usize,
        offered: u64,
        distance: &[Option<(i64, usize)>],
        blocked: &mut [bool],
    ) -> u64 {
        if node == sink {
            return offered;
        }
        let mut sent = 0;
        for position in 0..self.leaving[node].len() {
            let edge = self.leaving[node][position];
            let Edge { to, room, cost } = self.edges[edge];
            let shortest = distance[to] == distance[node].map(|(so_far, hops)| (so_far + cost, hops + 1));
            if room > 0 && shortest && !blocked[to] {
                let more = self.push(to, sink, room.min(offered - sent), distance, blocked);
                self.edges[edge].room -= more;
                self.edges[edge ^ 1].room += more;
                sent += more;
                if sent == offered {
                    return sent;
                }
            }
        }
        blocked[node] = true;
        sent
    }
}
