//! The host's side of `holder.cuh`: how rows are cut up, and which team holds each piece.

use std::fmt;

use crate::{
    Result, Rows, args,
    course::unsupported,
    device::{Alignment, Arg, Card, Holding, Kernel, Launch, Load, Team},
};

/// The block that takes one of a row's several pieces.
const THREADS: usize = 256;

/// Some tensors' rows, as far as a [`Plan`] depends on them.
#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    card: &'a Card,
    rows: usize,
    columns: usize,
    /// A whole row, of all the inputs.
    row: Load,
    /// The elements in a pack, and whether rows then have loose ends.
    n: usize,
    is_ragged: bool,
}

/// How rows are given to teams. It prints as the kernels' `Holder`.
#[derive(Clone, Copy, Debug)]
pub struct Plan<'a> {
    layout: Layout<'a>,
    holding: Holding,
    pieces: usize,
    piece_length: usize,
}

impl<'a> Layout<'a> {
    /// Of the tensors that are read and the one that is written, which are all alike.
    pub fn new(card: &'a Card, first: &Rows, second: Option<&Rows>, output: Option<&Rows>) -> Self {
        let others: Vec<_> = second.into_iter().chain(output).collect();
        let (alignment, inputs) = (Alignment::of_rows(first, &others), 1 + second.iter().len());
        let ((rows, columns), n) = (first.shape().rows_and_columns(), alignment.ragged_pack());
        let row = Load { packs: columns / n, pack_bytes: n * first.dtype().size(), inputs };
        Self { card, rows, columns, row, n, is_ragged: alignment.even_pack(columns) < n }
    }

    /// A team for each row. It is day 62's, or a smaller one if that gives no thread more than
    /// `packs_each`.
    pub fn whole_rows(self, packs_each: usize) -> Plan<'a> {
        self.held_by(Team::for_rows(self.card, self.rows, self.row), packs_each)
    }

    /// The same for a kernel that prefetches. Its clusters start so quickly that two blocks beat
    /// one large one, unless memory is too quick to hide their waiting for each other.
    pub fn prefetched_rows(self, packs_each: usize) -> Plan<'a> {
        if self.card.has_quick_memory() {
            return self.whole_rows(packs_each);
        }
        let bytes = self.row.bytes();
        let blocks = self.card.cluster_for(self.rows, bytes, bytes.div_ceil(Team::PART_BYTES));
        self.held_by(Team::of_blocks(blocks, self.row), packs_each)
    }

    fn held_by(self, Team { threads, blocks }: Team, packs_each: usize) -> Plan<'a> {
        let wanted = self.threads_for(self.row.packs.div_ceil(blocks), packs_each);
        let holding = Team { threads: threads.min(wanted), blocks }.holding(self.row);
        Plan { layout: self, holding, pieces: 1, piece_length: self.columns }
    }

    /// Rows in pieces that give a block's threads up to `packs_each`. A short row stays whole.
    pub fn in_pieces(self, packs_each: usize) -> Plan<'a> {
        let packs_each = self.affordable(packs_each);
        // Of one length, give or take a cache line, so that the last is not nearly empty.
        let pieces = self.columns.div_ceil(THREADS * packs_each * self.n).max(1);
        let piece_length = self.columns.div_ceil(pieces).max(1).next_multiple_of(8 * self.n);
        let piece = Load { packs: self.row.packs.min(piece_length / self.n), ..self.row };
        let threads = if pieces > 1 { THREADS } else { self.threads_for(piece.packs, packs_each) };
        let holding = Team { threads: threads.min(THREADS), blocks: 1 }.holding(piece);
        Plan { layout: self, holding, pieces, piece_length }
    }

    /// Each thread pays for finding its row and for the merge, so it wants many packs. But a small
    /// job needs threads more.
    fn affordable(&self, packs_each: usize) -> usize {
        let to_fill_the_card = self.rows * self.row.packs / (1024 * self.card.multiprocessors);
        packs_each.min(to_fill_the_card.next_power_of_two().max(2))
    }

    /// A short run still gets enough lanes to fill a sector or two.
    fn threads_for(&self, packs: usize, packs_each: usize) -> usize {
        let least = packs.div_ceil(2).min(4).max(packs.min(2));
        packs.div_ceil(self.affordable(packs_each)).max(least).next_power_of_two()
    }
}

impl Plan<'_> {
    /// How many pieces a row has.
    pub fn pieces(&self) -> usize {
        self.pieces
    }

    /// The fields of the kernels' `Cut`.
    pub fn cut(&self) -> [Arg<'static>; 2] {
        *args![self.pieces as i64, self.piece_length as i64]
    }

    /// The launch of `kernel` with a team for each piece, or why the card cannot take it.
    pub fn launch(&self, kernel: Kernel) -> Result<Launch> {
        self.launch_up_to(kernel, usize::MAX)
    }

    /// The same for a kernel whose teams take the pieces in turn, with about `threads` in all.
    pub fn launch_up_to(&self, kernel: Kernel, threads: usize) -> Result<Launch> {
        let Layout { card, rows, columns, .. } = self.layout;
        let teams = (rows * self.pieces).min(threads.div_ceil(self.holding.team_size()));
        let launch = self.holding.launch(kernel, teams);
        if !launch.fits(card) {
            return unsupported(format!("a row of {columns} elements does not fit on chip"));
        }
        if launch.grid.volume() > Card::GRID_BLOCKS {
            return unsupported(format!("a grid does not have blocks for {rows} rows"));
        }
        Ok(launch)
    }
}

impl fmt::Display for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Holder<{}, {}, {}>", self.holding, self.layout.n, self.layout.is_ragged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gpt2s_row_takes_two_blocks_on_an_h100_and_one_on_an_h200() {
        let blocks = |card: &Card| {
            let (rows, columns, n) = (8192, 50_257, 8);
            let row = Load { packs: columns / n, pack_bytes: 16, inputs: 1 };
            let layout = Layout { card, rows, columns, row, n, is_ragged: true };
            layout.prefetched_rows(4).launch(Kernel::new("", "")).unwrap().grid.volume() / rows
        };
        assert_eq!(blocks(&Card::h100()), 2);
        assert_eq!(blocks(&Card { bandwidth: 4814, ..Card::h100() }), 1);
    }
}
