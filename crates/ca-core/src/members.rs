//! Which of a plan's cells are in a pool.

/// Some of a plan's cells, as rising positions among them.
pub(crate) enum Members {
    /// All of so many. One pool usually has them all, and a list would take four bytes a cell.
    All(usize),
    Listed(Vec<u32>),
}

impl Members {
    pub(crate) fn listed(&self) -> Option<&[u32]> {
        if let Self::Listed(positions) = self { Some(positions) } else { None }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::All(count) => *count,
            Self::Listed(positions) => positions.len(),
        }
    }

    #[inline]
    pub(crate) fn position(&self, member: usize) -> usize {
        self.listed().map_or(member, |positions| positions[member] as usize)
    }

    pub(crate) fn filtered(&self, keep: impl Fn(usize) -> bool) -> Vec<u32> {
        let mut kept = Vec::with_capacity(self.len());
        let positions = (0..self.len()).map(|member| self.position(member));
        kept.extend(positions.filter(|&position| keep(position)).map(|position| position as u32));
        kept
    }
}
