//! The routines of the VM that compiled code calls.
//!
//! Arguments go in rdi, rsi and rdx, and a result comes in rax. Classes and methods are passed by address, and
//! only the low half of such an argument or of an int is read.

use strum::{EnumCount, VariantArray};

use super::stubs::stubs;

/// Unless it says otherwise, an entry can reach a safepoint and throw, so its call needs a `Site`, and it keeps every
/// integer register and ymm0 to ymm15, but for r11 and a result in rax (LLVM's `preserve_all`). A reference left in
/// a register is stale afterwards.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, strum::EnumCount, strum::VariantArray,
)]
pub enum Runtime {
    /// `()`: the prologue's slow path. It polls, or throws `StackOverflowError` or the error of a lost page.
    CheckStack,
    /// `()`
    Poll,
    /// `(method, pc) -> LinkWord`: links the instruction, and initializes its class or finds this thread doing so.
    /// The result is positive.
    Link,
    /// `(class)`: as `Link` does.
    Initialize,
    /// `(class) -> object`
    New,
    /// `(size) -> zeroed memory in eden`, for a thread whose buffer has too little. Needs no site, and never throws.
    /// The class is in `layout::thread::WANTED_CLASS`, where it takes no register.
    Refill,
    /// `(object) -> object`: `Object.clone`, without its check.
    Clone,
    /// `(object)`, whose class has a finalizer.
    RegisterFinalizer,
    /// `(array class, length) -> array`: throws for a negative length.
    NewArray,
    /// `(array class, dimensions, address of the lengths in 8-byte slots, outermost first) -> array`
    NewMultiArray,
    /// `(object)`: enters the monitor of an object that is not null. Never throws.
    Lock,
    /// `(object, monitors that the frame has entered) -> whether one of them was the object's`. Needs no site.
    Unlock,
    /// `()`: exits the monitor on top of the lock stack. Needs no site.
    UnlockTop,
    /// `(object, how many entries of the lock stack belong above its own)`: `monitor::enter_late`. Needs no site.
    Relock,
    /// `(exception, not null)`: does not return.
    Throw,
    /// `(Fault, a, b)`: throws the fault's exception, and does not return.
    ThrowFault,
    /// `(Fault, a, b) -> exception`: makes it, and throws only an error that keeps it from being made.
    MakeFault,
    /// `(method, level)`: the call counter has reached a multiple of its notification period.
    NotifyCall,
    /// `(method, level) -> address or 0`: the same for back edges. The site's `pc` is the branch's target and its roots
    /// are `Slots`. Given an address, the code replaces its own frame: `leave`, and jump there.
    NotifyLoop,
    /// `(index into Code::traps)`: replaces the calling frame by interpreter frames, and does not return to it.
    Deoptimize,
    /// `(resolved method, receiver's class) -> method or 0`: `Class::select`. A plain C function.
    Select,
    /// `(address of the first source element, of the first target element, count)`: copies references that need no
    /// store check, overlapping or not, and marks the cards. A plain C function.
    CopyReferences,
    /// `(address of the first source element, of the first target element, bytes)`: copies numbers, overlapping or
    /// not, and tears none. A plain C function.
    CopyNumbers,
    /// `(object) -> object or null`: `Clone`, if the thread's buffer has room and no finalizer is due. A plain C function.
    CloneInBuffer,
    /// Calls the C function in r12, whose arguments are in their places, while safepoints go ahead. It keeps no register,
    /// as a Java call does. r13 and r14 are 0, or the addresses for `errno` and for a `ResultPair`. r11 has the pair's
    /// bits, and above them the number of words on the stack.
    CallC,
    /// Jumps to the C function in r10, which reaches no safepoint.
    CallCritical,
}

/// An exception that an instruction raises by itself, and the meaning of the two arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[repr(u32)]
pub enum Fault {
    NullPointer,
    DivisionByZero,
    /// The index and the length.
    IndexOutOfBounds,
    /// The object's class and the class wanted.
    ClassCast,
    /// The value's class.
    ArrayStore,
    /// The receiver's class and the interface that it lacks.
    NotImplemented,
    /// The same, for an `invokespecial` in that interface.
    ForeignReceiver,
    IllegalMonitorState,
}

impl Runtime {
    pub const ALL: [Runtime; Self::COUNT] = *Self::VARIANTS.first_chunk().expect("both count the variants");
    /// In the r11 of `CallC`.
    pub const STACK_WORDS_SHIFT: usize = 2;

    /// In the first 2 GB.
    pub fn address(self) -> usize {
        stubs().runtime[self as usize]
    }

    pub fn has_result(self) -> bool {
        use Runtime::*;
        matches!(
            self,
            Link | New | Refill | Clone | NewArray | NewMultiArray | Unlock | MakeFault | NotifyLoop | Select
        )
    }

    /// Compiled code may be holding an exception pending while it calls the others.
    pub(crate) fn can_throw(self) -> bool {
        use Runtime::*;
        !matches!(self, Refill | Lock | Unlock | UnlockTop | Relock)
    }
}
