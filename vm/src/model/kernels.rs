//! Kernels: Rust functions that every level calls in place of library methods. `natives/kernels` has the table of them.
//!
//! A kernel is a C function that takes the method's arguments, reaches no safepoint, and returns a long. Where the method
//! would throw, it changes nothing and returns `DECLINED`, and the method itself runs. It may decline other cases too.

use lanner_classfile::{Signature, Type};
use once_cell::sync::OnceCell;

use super::class::ClassRef;
use crate::base::{Release, flags, release};

pub const DECLINED: i64 = i64::MIN;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Kernel(u8);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touches {
    /// It is a function of its arguments, and never declines.
    Nothing,
    Reads,
    /// The elements of arrays of this type among its arguments.
    Writes(Type),
    WritesAny,
    /// Also the receiver's fields, and the arrays that they hold.
    WritesReceiver,
    /// Also memory outside the heap.
    WritesNative,
}

/// What the method returns.
#[derive(Clone, Copy)]
pub enum Gives {
    /// The kernel's result; for a float or a double, as its bits.
    Result,
    Argument(usize),
    /// The fifth argument, if it has room for the second and the fourth together. Level 4 otherwise allocates one first.
    Product,
}

pub struct Row {
    pub class: &'static str,
    pub name: &'static str,
    pub descriptor: &'static str,
    pub function: fn() -> *const (),
    /// Whether the method has the function's contract on this release, and the CPU can run the function.
    pub fits: fn(&Release) -> bool,
    pub touches: Touches,
    pub gives: Gives,
    /// The kernel takes this field in place of the receiver.
    pub receiver_field: Option<&'static str>,
    /// For a question about a class: the function again, for a compiler to ask.
    pub answer: Option<extern "C" fn(ClassRef) -> i64>,
}

pub struct KernelTable {
    /// That of `System.arraycopy` comes first.
    pub rows: &'static [Row],
    /// A quick way to pass over the classes that have no row.
    pub has_class: fn(&str) -> bool,
}

static TABLE: OnceCell<KernelTable> = OnceCell::new();

impl KernelTable {
    /// Before the first class is made.
    pub fn install(self) {
        TABLE.get_or_init(|| self);
    }
}

fn table() -> &'static KernelTable {
    TABLE.get().expect("the boot installs the kernels first")
}

impl Kernel {
    /// For arrays of any type.
    pub const ARRAY_COPY: Kernel = Kernel(0);

    pub(crate) fn all() -> impl Iterator<Item = Kernel> {
        (0..table().rows.len() as u8).map(Kernel)
    }

    fn row(self) -> &'static Row {
        &table().rows[usize::from(self.0)]
    }

    pub(crate) fn function(self) -> *const () {
        (self.row().function)()
    }

    pub fn name(self) -> String {
        let Row { class, name, descriptor, .. } = self.row();
        format!("{}.{name}{descriptor}", class.rsplit('/').next().unwrap_or(class))
    }

    /// `a.B::f`
    pub fn method_name(self) -> String {
        format!("{}::{}", self.row().class.replace('/', "."), self.row().name)
    }

    /// That of its method.
    pub fn signature(self) -> Signature<'static> {
        Signature::parse(self.row().descriptor).expect("each row has a method's descriptor")
    }

    pub fn touches(self) -> Touches {
        self.row().touches
    }

    pub fn gives(self) -> Gives {
        self.row().gives
    }

    pub fn receiver_field(self) -> Option<&'static str> {
        self.row().receiver_field
    }

    /// The argument that the method returns, unless that is the kernel's result.
    pub fn returned_argument(self) -> Option<usize> {
        match self.gives() {
            Gives::Result => None,
            Gives::Argument(index) => Some(index),
            Gives::Product => Some(4),
        }
    }

    /// What a question about a class gives.
    pub fn answer_for(self, class: ClassRef) -> Option<i32> {
        self.row().answer.map(|answer| answer(class) as i32)
    }

    /// Its place in the table.
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    /// Whether it may stand for its method, on this JDK and this CPU.
    pub(super) fn fits(self) -> bool {
        (self.row().fits)(release()) && flags().optimizer.use_kernels
    }

    /// For each method of each boot class.
    pub(super) fn find(class: &str, name: &str, descriptor: &str) -> Option<Kernel> {
        if !(table().has_class)(class) {
            return None;
        }
        let is_it = |row: &Row| (row.class, row.name, row.descriptor) == (class, name, descriptor);
        Kernel::all().find(|kernel| is_it(kernel.row()) && kernel.fits())
    }
}
