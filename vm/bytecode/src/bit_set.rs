//! A set of small integers.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BitSet(Vec<u64>);

impl BitSet {
    pub fn contains(&self, index: usize) -> bool {
        self.0.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
    }

    /// Returns whether `index` is new.
    pub fn insert(&mut self, index: usize) -> bool {
        let is_new = !self.contains(index);
        self.grow(index / 64 + 1);
        self.0[index / 64] |= 1 << (index % 64);
        is_new
    }

    pub fn remove(&mut self, index: usize) {
        if let Some(word) = self.0.get_mut(index / 64) {
            *word &= !(1 << (index % 64));
        }
    }

    /// Returns whether anything was added.
    pub fn union_with(&mut self, other: &BitSet) -> bool {
        self.grow(other.0.len());
        let mut changed = false;
        for (word, added) in self.0.iter_mut().zip(&other.0) {
            changed |= added & !*word != 0;
            *word |= added;
        }
        changed
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(position, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| position * 64 + rest.trailing_zeros() as usize)
        })
    }

    fn grow(&mut self, words: usize) {
        self.0.resize(words.max(self.0.len()), 0);
    }
}
