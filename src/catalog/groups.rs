//! Disjoint sets of the numbers from 0, which can list their members.

pub struct Groups {
    /// Where each number's group is in `members`.
    slot_of: Vec<usize>,
    /// The least member of each group comes first.
    members: Vec<Vec<usize>>,
}

impl Groups {
    /// Each number starts alone.
    pub fn new(numbers: usize) -> Self {
        Self { slot_of: (0..numbers).collect(), members: (0..numbers).map(|it| vec![it]).collect() }
    }

    pub fn members(&self, number: usize) -> &[usize] {
        &self.members[self.slot_of[number]]
    }

    pub fn sorted_members(&self, number: usize) -> Vec<usize> {
        let mut members = self.members(number).to_vec();
        members.sort_unstable();
        members
    }

    pub fn first(&self, number: usize) -> usize {
        self.members(number)[0]
    }

    pub fn unite(&mut self, one: usize, other: usize) {
        let mut slots = [self.slot_of[one], self.slot_of[other]];
        slots.sort_by_key(|slot| self.members[*slot].len());
        let Ok([smaller, larger]) = self.members.get_disjoint_mut(slots) else { return };
        smaller.iter().for_each(|number| self.slot_of[*number] = slots[1]);
        let least = if smaller[0] < larger[0] { larger.len() } else { 0 };
        larger.append(smaller);
        larger.swap(0, least);
    }

    pub fn into_members(self) -> impl Iterator<Item = Vec<usize>> {
        self.members.into_iter().filter(|members| !members.is_empty())
    }
}
