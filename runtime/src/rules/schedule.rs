//! Which rule has the earliest deadline: a tournament tree, so that a change costs O(log rules) and a look O(1).

/// The deadline of a rule that has none.
pub const NEVER: u128 = u128::MAX;

#[derive(Clone)]
pub struct Schedule {
    /// The second half has each rule's deadline with its number. Any other node has the least of its two children.
    nodes: Vec<(u128, usize)>,
}

impl Schedule {
    pub fn new(rules: usize) -> Self {
        Self { nodes: vec![(NEVER, 0); 2 * rules.max(1)] }
    }

    /// The earliest deadline, and the first rule that has it.
    #[inline(always)]
    pub fn first(&self) -> (u128, usize) {
        self.nodes[1]
    }

    #[inline]
    pub fn set(&mut self, rule: usize, deadline: u128) {
        let mut node = self.nodes.len() / 2 + rule;
        let mut least = (deadline, rule);
        while std::mem::replace(&mut self.nodes[node], least) != least && node > 1 {
            least = least.min(self.nodes[node ^ 1]);
            node /= 2;
        }
    }
}
