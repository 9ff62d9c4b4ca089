//! Java's semantics outside any one executor: loading, linking and initializing classes, exceptions, strings, reflection,
//! method handles, agents and the lives of threads. This is the first layer that throws and that runs Java code.
//!
//! It must not name the interpreter or a compiler. It calls Java methods through `Upcalls`.

pub mod agents;
pub mod class_snapshot;
mod classes;
mod java;
pub mod stable;
mod threads;

pub use self::classes::access::nest_host;
pub use self::classes::arrays::array_class;
pub use self::classes::calls::Call;
pub use self::classes::define::{DEFINED_CLASSES, Definition, check_name_length, define, load_core_classes};
pub use self::classes::initialize::Initialize;
pub use self::classes::link::{link_instruction, resolve_instruction};
pub use self::classes::loader::{Load, loader_of};
pub use self::classes::modules::{define_module, module_of};
pub use self::classes::package_access::{
    admit_for, has_security_manager, load_named, load_type_for, protection_domain,
};
pub use self::classes::resolve::{resolve_class, resolve_constant};
pub use self::classes::uncallable::replace_uncallable;
pub use self::classes::unload::{UNLOADED_CLASSES, drop_cold_programs, metadata_limit, unload_classes};
pub use self::classes::verify::find_for_verifier;
pub use self::classes::{boot_path, constraints, unload};
pub use self::java::arrays::MakeArrays;
pub use self::java::call::CallJava;
pub use self::java::exceptions::Throw;
pub use self::java::handles::{INVOKE_INTERFACE, INVOKE_SPECIAL, INVOKE_STATIC, INVOKE_VIRTUAL};
pub use self::java::reflection::Declaration;
pub use self::java::strings::MakeStrings;
pub use self::java::{backtrace, boxing, exceptions, handles, null_message, objects, reflection};
pub use self::stable::off_the_record;
pub use self::threads::snapshot::Snapshot;
pub use self::threads::{dump, foreign, lifecycle, scoped_values, snapshot, synchronizers};
