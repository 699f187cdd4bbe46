//! What an allocator sees of one step.

use super::select;
use crate::rule::draw_key;
use crate::{Cell, Landscape, Stream};

/// Cells that compete for the same quotas in one step: those of one zone and, in scope `All`, of one class.
///
/// *Members* are numbered from 0 in rising order of cell; *targets* are those of [`Scope::targets`].
///
/// # Panics
/// Its methods panic for a member or target that is out of range, as indexing does.
///
/// [`Scope::targets`]: crate::Scope::targets
pub struct Pool<'a> {
    /// Positions in `cells`, which are also the rows of `suitability`.
    pub(crate) members: &'a [u32],
    pub(crate) cells: &'a [Cell],
    pub(crate) suitability: &'a [f32],
    pub(crate) quotas: &'a [u64],
    /// The classes of each target.
    pub(crate) targets: &'a [crate::ClassSet],
    /// For each target, that of each member. It is empty if the rule is plain.
    pub(crate) potentials: &'a [Vec<f32>],
    pub(crate) start: &'a Landscape,
    pub(crate) landscape: &'a Landscape,

    pub(crate) ties: Stream,
    pub(crate) stream: Stream,
    pub(crate) is_last_step: bool,
}

/// One member of a [`Pool`], chosen to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    /// Its number in the pool.
    pub member: usize,
    /// What it becomes.
    pub target: usize,
}

impl Pool<'_> {
    /// How many members it has: at least the sum of its quotas, if the allocator is capped.
    pub fn size(&self) -> usize {
        self.members.len()
    }

    /// For each target, how many members are to become it in this step.
    pub fn quotas(&self) -> &[u64] {
        self.quotas
    }

    /// Whether this is the last step in which to fill these quotas.
    pub fn is_last_step(&self) -> bool {
        self.is_last_step
    }

    /// The landscape at the start of this step.
    pub fn landscape(&self) -> &Landscape {
        self.landscape
    }

    /// The landscape at the start of the simulation.
    pub fn start(&self) -> &Landscape {
        self.start
    }

    /// Random draws for the allocator's own use, new for each step.
    pub fn stream(&self) -> Stream {
        self.stream
    }

    /// Where a member lies.
    #[inline]
    pub fn cell(&self, member: usize) -> Cell {
        self.cells[self.members[member] as usize]
    }

    /// The member at `cell`, if there is one.
    pub fn member_at(&self, cell: Cell) -> Option<usize> {
        self.members.binary_search_by_key(&cell, |&position| self.cells[position as usize]).ok()
    }

    /// The model's score.
    #[inline]
    pub fn suitability(&self, member: usize, target: usize) -> f32 {
        self.suitability[self.members[member] as usize * self.quotas.len() + target]
    }

    /// The rule's result: zero or more, and the same each time it is asked within a step.
    #[inline]
    pub fn potential(&self, member: usize, target: usize) -> f32 {
        self.potentials
            .get(target)
            .map_or_else(|| self.suitability(member, target), |potentials| potentials[member])
    }

    /// Fills the quotas with the members of highest `score(member, target)`, and gives them best first. A member that two
    /// targets want goes to the higher score, and `None` is never taken. Members that score zero follow in order of
    /// suitability, and ties break by seeded draws. [`Ranked`](super::Ranked) is this with the potential as the score.
    pub fn best(&self, score: impl Fn(usize, usize) -> Option<f32> + Sync) -> Vec<Pick> {
        select::best(self, |member, target| Some(self.rank(member, target, score(member, target)?)))
    }

    #[inline]
    pub(crate) fn key(&self, member: usize, target: usize) -> u64 {
        draw_key(self.cell(member), target)
    }

    /// The [`Pool::rank`] of a member's potential as the rule gives it.
    #[inline]
    pub(crate) fn own_rank(&self, member: usize, target: usize) -> u64 {
        self.rank(member, target, self.potential(member, target))
    }

    /// A number that orders by `potential`, by suitability where that is zero, and then by a random draw.
    #[inline]
    pub(crate) fn rank(&self, member: usize, target: usize, potential: f32) -> u64 {
        // The bits of a float that is not negative order as the float does, and leave the top bit free.
        let merit = if potential > 0.0 {
            potential.to_bits() | 1 << 31
        } else {
            self.suitability(member, target).abs().to_bits()
        };
        u64::from(merit) << 32 | self.ties.bits(self.key(member, target)) >> 32
    }
}

impl std::fmt::Debug for Pool<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pool")
            .field("size", &self.size())
            .field("quotas", &self.quotas)
            .finish_non_exhaustive()
    }
}
