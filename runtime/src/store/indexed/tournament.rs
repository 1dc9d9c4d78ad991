//! Finds the run with the nearest threshold. It holds no values, so it serves any ordered type: each node of a binary
//! tree over the starts names the winner beneath it.

use super::starts::StartId;

const NOBODY: u32 = u32::MAX;

/// A start, and the place among its runs of the one with the nearest threshold.
pub type Entrant = (StartId, u32);

/// Whether one's threshold is nearer than the other's.
pub type Beats<'b> = &'b dyn Fn(Entrant, Entrant) -> bool;

#[derive(Clone, Default)]
pub struct Tournament {
    /// The root is at 1. The second half holds each start's run, and the first the winning starts.
    nodes: Vec<u32>,
}

impl Tournament {
    /// An empty one for so many starts.
    pub fn new(starts: usize) -> Self {
        Self { nodes: vec![NOBODY; 2 * starts] }
    }

    fn leaf(&self, start: StartId) -> usize {
        self.nodes.len() / 2 + start as usize
    }

    fn winner_at(&self, node: usize) -> Option<Entrant> {
        let value = Some(self.nodes[node]).filter(|&value| value != NOBODY)?;
        Some(match node.checked_sub(self.leaf(0)) {
            Some(start) => (start as StartId, value),
            None => (value, self.nodes[self.leaf(value)]),
        })
    }

    pub fn winner(&self) -> Option<Entrant> {
        self.winner_at(1)
    }

    /// Enters a run, unless its start has a better one.
    pub fn enter(&mut self, entrant: Entrant, beats: Beats<'_>) {
        let mut node = self.leaf(entrant.0);
        if self.winner_at(node).is_some_and(|own| !beats(entrant, own)) {
            return;
        }
        self.nodes[node] = entrant.1;
        // The last start that it beat is often the winner further up too.
        let mut beaten = entrant;
        while node > 1 {
            node /= 2;
            match self.winner_at(node) {
                Some(rival) if rival != beaten && rival != entrant && !beats(entrant, rival) => return,
                rival => beaten = rival.unwrap_or(beaten),
            }
            self.nodes[node] = entrant.0;
        }
    }

    pub fn withdraw(&mut self, start: StartId, beats: Beats<'_>) {
        let mut node = self.leaf(start);
        self.nodes[node] = NOBODY;
        while node > 1 && self.nodes[node / 2] == start {
            node /= 2;
            let winner = match (self.winner_at(2 * node), self.winner_at(2 * node + 1)) {
                (Some(left), Some(right)) => Some(if beats(right, left) { right } else { left }),
                (left, right) => left.or(right),
            };
            self.nodes[node] = winner.map_or(NOBODY, |winner| winner.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_winner_has_the_least_value() {
        let (mut tournament, mut values, mut random) = (Tournament::new(37), [None; 37], 1_u32);
        for _ in 0..5_000 {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let start = (random >> 8) % 37;
            let value = &mut values[start as usize];
            *value = value.xor(Some(random >> 26));
            let beats = |one: Entrant, other: Entrant| values[one.0 as usize] < values[other.0 as usize];
            match values[start as usize] {
                Some(_) => tournament.enter((start, 0), &beats),
                None => tournament.withdraw(start, &beats),
            }
            let least = values.iter().flatten().min().copied();
            assert_eq!(tournament.winner().and_then(|winner| values[winner.0 as usize]), least);
        }
    }
}
