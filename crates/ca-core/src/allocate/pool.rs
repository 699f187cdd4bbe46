//! What an allocator sees of one step.

use std::ops::Range;

use super::select;
use crate::rule::draw_key;
use crate::{Cell, Landscape, Stream};

/// Set in the merit of a positive potential. The bits of such a float order as it does, and leave this one free.
const POSITIVE: u32 = 1 << 31;

/// Cells that compete for the same quotas in one step: those of one zone and, in scope `All`, of one class.
///
/// *Members* are numbered from 0 in rising order of cell; *targets* are those of [`Scope::targets`].
///
/// # Panics
/// Its methods panic for a member or target that is out of range, as indexing does.
///
/// [`Scope::targets`]: crate::Scope::targets
pub struct Pool<'a> {
    /// Positions in `cells`, which are also the rows of `suitability`. `None` stands for all.
    pub(crate) members: Option<&'a [u32]>,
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
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.members.map_or(self.cells.len(), <[u32]>::len)
    }

    /// For each target, how many members are to become it in this step.
    #[inline(always)]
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
    #[inline(always)]
    pub fn cell(&self, member: usize) -> Cell {
        self.cells[self.position(member)]
    }

    /// The model's score for `member` becoming `target`.
    #[inline(always)]
    pub fn suitability(&self, member: usize, target: usize) -> f32 {
        self.suitability[self.position(member) * self.quotas.len() + target]
    }

    /// The rule's potential for `member` becoming `target`: zero or more, and the same each time it is asked within a
    /// step.
    #[inline(always)]
    pub fn potential(&self, member: usize, target: usize) -> f32 {
        self.potentials
            .get(target)
            .map_or_else(|| self.suitability(member, target), |potentials| potentials[member])
    }

    /// Fills the quotas with the members of highest `score(member, target)`, and gives them best first. A member that two
    /// targets want goes to the higher score, and `None` is never taken. Members that score zero follow in order of
    /// suitability, and ties break by seeded draws. [`Ranked`](super::Ranked) is this with the potential as the score.
    pub fn best(&self, score: impl Fn(usize, usize) -> Option<f32> + Sync) -> Vec<Pick> {
        let merit = |member, target| Some(self.merit(member, target, score(member, target)?));
        select::best(self, |counts| select::top_by(self, counts, merit))
    }

    /// Of every `stride`th of `members`, at least those whose own merit for `target` reaches `floor`.
    pub(super) fn reaching(
        &self,
        members: Range<usize>,
        stride: usize,
        target: usize,
        floor: u32,
    ) -> Vec<u32> {
        let least = f32::from_bits(floor.saturating_sub(POSITIVE));
        let (width, scores) = (self.quotas.len(), self.suitability);
        match (self.potentials.get(target), self.members) {
            (Some(potentials), _) => select::passing(members, stride, |member| potentials[member] >= least),
            (None, Some(rows)) => select::passing(members, stride, |member| {
                scores[rows[member] as usize * width + target] >= least
            }),
            (None, None) => {
                select::passing(members, stride, |member| scores[member * width + target] >= least)
            }
        }
    }

    #[inline(always)]
    pub(crate) fn key(&self, member: usize, target: usize) -> u64 {
        draw_key(self.cell(member), target)
    }

    #[inline(always)]
    fn position(&self, member: usize) -> usize {
        self.members.map_or(member, |members| members[member] as usize)
    }

    /// The [`Pool::merit`] of a member's potential as the rule gives it.
    #[inline(always)]
    pub(crate) fn own_merit(&self, member: usize, target: usize) -> u32 {
        self.merit(member, target, self.potential(member, target))
    }

    /// A number that orders by `potential`, and by suitability where that is zero.
    #[inline(always)]
    pub(crate) fn merit(&self, member: usize, target: usize, potential: f32) -> u32 {
        let positive = potential.to_bits() | POSITIVE;
        std::hint::select_unpredictable(
            potential > 0.0,
            positive,
            self.suitability(member, target).abs().to_bits(),
        )
    }

    /// The random draw that orders cells of equal merit.
    #[inline(always)]
    pub(crate) fn tie_break(&self, cell: Cell, target: usize) -> u32 {
        (self.ties.bits(draw_key(cell, target)) >> 32) as u32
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
