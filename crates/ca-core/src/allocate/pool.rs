//! What an allocator sees of one step.

use crate::neighbourhood::Counts;
use crate::{Cell, Landscape, Stream, TransitionRule};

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
    /// For each target, the cells that become it in the whole simulation, over every pool.
    pub(crate) totals: &'a [u64],
    pub(crate) rule: &'a dyn TransitionRule,
    pub(crate) neighbours: &'a [Counts],
    pub(crate) start: &'a Landscape,
    pub(crate) landscape: &'a Landscape,
    pub(crate) chance: Stream,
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
    /// How many members it has: at least the sum of its quotas.
    pub fn size(&self) -> usize {
        self.members.len()
    }

    /// For each target, how many members are to become it in this step.
    pub fn quotas(&self) -> &[u64] {
        self.quotas
    }

    /// Whether this is the last chance to fill these quotas.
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

    /// Chance for the allocator's own use, fresh for each step.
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
        let share = self.neighbours.get(target).map_or(0.0, |counts| counts.share(self.cell(member)));
        let chance = self.chance.uniform(self.key(member, target));
        self.rule.potential(self.suitability(member, target), share, chance).max(0.0)
    }

    /// Keys random draws by cell, so that they do not depend on what else is in the pool.
    #[inline]
    pub(crate) fn key(&self, member: usize, target: usize) -> u64 {
        (target as u64) << 32 | u64::from(self.cell(member))
    }

    /// The [`Pool::rank`] of a member's potential as the rule gives it.
    #[inline]
    pub(crate) fn own_rank(&self, member: usize, target: usize) -> u64 {
        self.rank(member, target, self.potential(member, target))
    }

    /// A number that orders by `potential`, by suitability where that is zero, and then by chance.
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
