//! Every offset that generated code uses, taken from the Rust definitions at compile time.

/// An object starts with a 32-bit status word and the 32-bit address of its class. Its size is a multiple of 8.
///
/// If `has_narrow_references`, a reference in a field, a static field or an element is its address shifted right by
/// `NARROW_SHIFT`, in 32 bits. Anywhere else it is the address, in 64.
pub mod object {
    pub use crate::base::header::{
        ARRAY_DATA, ARRAY_LENGTH, CLASS, CONTENDED, HASH_SHIFT, HEADER_SIZE, LOCKED, NARROW_SHIFT, STATUS,
        has_narrow_references, stored_size, stored_type,
    };
}

/// `Unsafe` names a static field by its class's `java.lang.Class`, and an offset that is the field's address. No field
/// of a `Class` itself lies that far into it.
pub const LOWEST_STATIC_OFFSET: i32 = crate::base::ROOTS.start as i32;

/// The write barrier. After storing a reference at `slot`, with no safepoint between, write `DIRTY` to the byte at
/// `TABLE + (slot >> SHIFT)`. Static fields need it too.
pub mod card {
    pub use crate::object::cards::{DIRTY, SHIFT, TABLE};
}

/// Offsets from r15.
pub mod thread {
    use std::mem::offset_of;

    use crate::model::ThreadRoot;
    use crate::thread::Thread;

    /// A prologue calls `Runtime::CheckStack` if rsp is below this word, unsigned. A safepoint request raises it, so
    /// the check is also the method's poll. A method that makes no Java call and has a frame under 4 KB may skip it.
    pub const STACK_LIMIT: i32 = offset_of!(Thread, stack_limit) as i32;
    /// A byte. Every cycle of control flow calls `Runtime::Poll` when it is not 0.
    pub const POLL: i32 = offset_of!(Thread, poll) as i32;
    /// Allocation: if `top + size <= end`, the zeroed memory at `top` is the thread's to take.
    pub const ALLOCATION_TOP: i32 = offset_of!(Thread, buffer.top) as i32;
    pub const WANTED_CLASS: i32 = offset_of!(Thread, buffer.wanted_class) as i32;
    pub const ALLOCATION_END: i32 = offset_of!(Thread, buffer.end) as i32;
    /// Not an offset: how far a thread's next buffer is from its present one, unless another thread takes that.
    pub const BUFFER_SIZE: i32 = crate::heap::BUFFER_SIZE as i32;
    /// The exception in flight, or null. A root: it needs no barrier.
    pub const PENDING_EXCEPTION: i32 = offset_of!(Thread, pending) as i32;

    pub const fn root(root: ThreadRoot) -> i32 {
        (match root {
            ThreadRoot::Current => offset_of!(Thread, java_thread),
            ThreadRoot::Carrier => offset_of!(Thread, platform_thread),
            ThreadRoot::ScopedValueCache => offset_of!(Thread, scoped_value_cache),
        }) as i32
    }

    /// The lock stack has one word for each monitor entry, and is a root.
    ///
    /// To lock: if `top < end`, and a compare-and-swap of the status word from neither `LOCKED` nor `CONTENDED` to
    /// `LOCKED` succeeds, store the object at `top` and add 8 to `top`. Otherwise call `Runtime::Lock`.
    ///
    /// To unlock: if the word below `top` equals the object, and a compare-and-swap from `LOCKED` alone to neither
    /// succeeds, take 8 from `top`. Otherwise call `Runtime::Unlock`. A synchronized method unlocks whatever is below
    /// `top`, the same way if that word lacks `RECURSIVE`, and otherwise or on failure by `Runtime::UnlockTop`.
    /// The stubs of those entries deal with a recursive lock before they save any register.
    pub const LOCK_TOP: i32 = offset_of!(Thread, locks.top) as i32;
    pub const LOCK_END: i32 = offset_of!(Thread, locks.end) as i32;
    /// Added to the entry of a lock that the thread already held. Popping such an entry is the whole unlock.
    pub const RECURSIVE: u64 = crate::thread::monitor::RECURSIVE;
    /// Points to the locals for an on-stack replacement, 8 bytes a slot. They are valid until the first safepoint.
    pub const OSR_LOCALS: i32 = offset_of!(Thread, osr_locals) as i32;
    /// 32 bits. Under `DeoptimizeALot` each guard takes 1 from it, and fails if that leaves 0.
    pub const GUARD_COUNTDOWN: i32 = offset_of!(Thread, countdowns.guards) as i32;
}

/// Offsets from a class's address. Each field is 32 bits, and names classes and methods by address.
///
/// `S` is a subtype of `T`:
/// - if `T`'s `DISPLAY_OFFSET` is not 0, exactly when `[S + that offset]` is `T`;
/// - otherwise exactly when `S`'s *secondary entry* for `T` starts with `T`. That entry is the 8 bytes at
///   `[S + SECONDARY_TABLE] + 8 * ([T + SECONDARY_ID] & [S + SECONDARY_MASK])`.
///
/// For an interface, the second half of the entry is the address of `S`'s methods for it, 4 bytes each.
pub mod class {
    use std::mem::offset_of;

    use crate::model::Class;

    pub const DISPLAY_OFFSET: i32 = offset_of!(Class, supertypes.display_offset) as i32;
    pub const SECONDARY_ID: i32 = offset_of!(Class, supertypes.secondary_id) as i32;
    pub const SECONDARY_MASK: i32 = offset_of!(Class, supertypes.secondary_mask) as i32;
    pub const SECONDARY_TABLE: i32 = offset_of!(Class, supertypes.secondary_table) as i32;
    /// The size of an instance. For a class that must not be allocated inline, more than any buffer holds.
    pub const INLINE_SIZE: i32 = offset_of!(Class, inline_size) as i32;
    /// A byte, 1 if the class or a superclass has a `finalize` that does something.
    pub const HAS_FINALIZER: i32 = offset_of!(Class, has_finalizer) as i32;
    /// The class of a reference array's elements; 0 for any other class.
    pub const ELEMENT_CLASS: i32 = offset_of!(Class, element_class) as i32;
    /// The class of arrays of this one: 0 until that has been made, and always for a primitive.
    pub const ARRAY_CLASS: i32 = offset_of!(Class, array_address) as i32;
    /// A byte for each `ClassFact`, 1 if it holds.
    pub const FACTS: i32 = offset_of!(Class, facts) as i32;
    /// The address of the slot that holds the `java.lang.Class`.
    pub const MIRROR_SLOT: i32 = offset_of!(Class, mirror) as i32;
    /// Equals `INITIALIZED` once the class's initializer has completed.
    pub const STATE: i32 = offset_of!(Class, state) as i32;
    pub const INITIALIZED: u32 = crate::model::State::Initialized as u32;
    /// A word: the thread that is running the initializer, which may use the class meanwhile.
    pub const INITIALIZER: i32 = offset_of!(Class, initialization.owner) as i32;
    /// The virtual methods, 4 bytes each.
    pub const VTABLE: i32 = size_of::<Class>() as i32;
}

pub mod method {
    /// The 64-bit address to call, from the method's address.
    pub const ENTRY: i32 = std::mem::offset_of!(crate::model::Method, entry) as i32;
}

/// Offsets into `Counters`, 64 bits each.
pub mod counters {
    use crate::model::Counters;

    pub const CALLS: i32 = std::mem::offset_of!(Counters, calls) as i32;
    pub const BACK_EDGES: i32 = std::mem::offset_of!(Counters, back_edges) as i32;
}
