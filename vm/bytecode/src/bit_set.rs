//! A set of small integers, which grows as needed.

use fixedbitset::FixedBitSet;

/// `FixedBitSet` stores blocks of this many bits. Growing by whole blocks keeps its slow path rare.
const BLOCK_BITS: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct BitSet(FixedBitSet);

impl BitSet {
    pub fn contains(&self, index: usize) -> bool {
        self.0.contains(index)
    }

    /// Returns whether `index` is new.
    pub fn insert(&mut self, index: usize) -> bool {
        self.make_room((index + 1).next_multiple_of(BLOCK_BITS));
        !self.0.put(index)
    }

    pub fn remove(&mut self, index: usize) {
        if index < self.0.len() {
            self.0.remove(index);
        }
    }

    /// Returns whether anything was added.
    pub fn union_with(&mut self, other: &BitSet) -> bool {
        if other.0.is_subset(&self.0) {
            return false;
        }
        self.make_room(other.0.len());
        self.0.union_with(&other.0);
        true
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.ones()
    }

    /// Most sets never need a second block, and `grow` would reserve four.
    fn make_room(&mut self, bits: usize) {
        if self.0.is_empty() {
            self.0 = FixedBitSet::with_capacity(bits);
        } else {
            self.0.grow(bits);
        }
    }
}

/// Two sets with the same members are equal, however much room each has.
impl PartialEq for BitSet {
    fn eq(&self, other: &BitSet) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for BitSet {}

#[test]
fn a_set_takes_and_ignores_indices_beyond_its_room() {
    let (mut small, mut large) = (BitSet::default(), BitSet::default());
    assert!(small.insert(3) && !small.insert(3) && large.insert(1000));
    small.remove(1000);
    assert!(!small.contains(1000));

    let mut union = small.clone();
    assert!(union.union_with(&large) && !union.union_with(&small));
    assert_eq!(union.iter().collect::<Vec<_>>(), [3, 1000]);
    union.remove(1000);
    assert_eq!(union, small);
    assert!(!small.union_with(&union));
}
