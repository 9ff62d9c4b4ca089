//! A call of a C function through the foreign linker, as data. The class library has already split its structs.

use std::collections::BTreeMap;

use parking_lot::Mutex;

/// What becomes of one argument. The registers of each sort, and the stack's words, are taken in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Integer,
    Float,
    Stack,
    /// The address to call.
    Function,
    /// The address to which a [`ResultPair`] goes.
    Results,
    /// The address to which `errno` goes.
    Errno,
    /// It is added to the argument before it, which is an array or null.
    Offset,
    /// What a variadic function is told in rax. Every call counts its floats anyway.
    FloatCount,
}

/// A struct that is returned in two registers, by whether each half is floating.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ResultPair(pub [bool; 2]);

impl ResultPair {
    pub fn bits(self) -> u32 {
        u32::from(self.0[0]) | u32::from(self.0[1]) << 1
    }

    pub(crate) fn from_bits(bits: u32) -> ResultPair {
        ResultPair([bits & 1 != 0, bits & 2 != 0])
    }

    /// For each half, its register among rax, rdx, xmm0 and xmm1, and its word in the class library's buffer, where a
    /// vector register takes two.
    pub(crate) fn places(self) -> [(usize, usize); 2] {
        let [first, second] = self.0.map(usize::from);
        [(2 * first, 0), (2 * second + usize::from(first == second), 1 + first)]
    }
}

#[derive(Clone, Debug)]
pub struct Downcall {
    pub arguments: Box<[Passing]>,
    /// It counts only if an argument is `Passing::Results`.
    pub pair: ResultPair,
    /// The function is short and calls no Java, so safepoints may wait for it. Only then can it be given arrays.
    pub is_critical: bool,
}

/// By their addresses.
static KEPT: Mutex<BTreeMap<usize, Box<Downcall>>> = Mutex::new(BTreeMap::new());

impl Downcall {
    /// The field of `NativeEntryPoint` that holds what `keep` gives.
    pub(crate) const FIELD: &str = "downcallStubAddress";

    /// Gives the address at which it stays until `release`.
    pub(crate) fn keep(self) -> usize {
        let kept = Box::new(self);
        let address = &raw const *kept as usize;
        KEPT.lock().insert(address, kept);
        address
    }

    pub(crate) fn at(address: usize) -> Option<Downcall> {
        KEPT.lock().get(&address).map(|kept| Downcall::clone(kept))
    }

    /// Whether there was one.
    pub(crate) fn release(address: usize) -> bool {
        KEPT.lock().remove(&address).is_some()
    }
}
