//! The classes and fields of the class library that the VM uses by name.

use lanner_classfile::Access;
use once_cell::sync::OnceCell;

use super::class::ClassRef;
use super::field::FieldRef;
use super::method::Method;
use crate::base::{fatal, release};

const CONTINUATION: &str = "jdk/internal/vm/Continuation";

/// The fields that the VM adds to a boot class, unless it declares them. An `int` among them is the address of metadata.
pub fn injected_fields(class: &str) -> &'static [(&'static str, &'static str)] {
    match class {
        "java/lang/Class" => &[
            ("vmAddress", "I"),
            ("protectionDomain", "Ljava/lang/Object;"),
            ("signers", "Ljava/lang/Object;"),
            ("superclass", "Ljava/lang/Class;"),
        ],
        "java/lang/ClassLoader" | "java/lang/Module" => &[("vmAddress", "I")],
        "java/security/ProtectionDomain" => &[("vmNumber", "J")],
        "java/lang/invoke/MemberName" => &[("vmField", "I")],
        "java/lang/invoke/ResolvedMethodName" => &[("vmTarget", "I")],
        CONTINUATION => &[("vmFiber", "J")],
        _ => &[],
    }
}

fn is_event_root(class: &str) -> bool {
    matches!(class, "jdk/internal/event/Event" | "jdk/jfr/Event")
}

/// Whether it is one of the class library's own events.
pub fn is_library_event(class: &str) -> bool {
    ["jdk/internal/event/", "jdk/jfr/events/"].iter().any(|it| class.starts_with(it)) && class.ends_with("Event")
}

/// The `long` fields that come last in each first subclass of the flight recorder's events. Reflection sees them.
pub fn event_clock_fields(class: &str, superclass: Option<ClassRef>) -> &'static [&'static str] {
    let is_first = superclass.is_some_and(|it| is_event_root(it.name) && it.is_boot()) && !is_event_root(class);
    if is_first { &["startTime", "duration"] } else { &[] }
}

/// Changes the boot methods that the VM has other plans for.
pub fn amend_method(class: &str, method: &mut Method) {
    let make_native = |method: &mut Method| {
        (method.access, method.bytecode_size) = (Access(method.access.0 | Access::NATIVE), 0);
    };
    match method.name {
        // It would look for frames in the heap.
        "isEmpty" if class == CONTINUATION => make_native(method),
        // They would give nothing, where they should refuse.
        "getLocals" | "getStack" if class == "java/lang/LiveStackFrameInfo" => make_native(method),
        "enterSpecial" | "doYield" if class == CONTINUATION => method.hints.hidden = true,
        "timestamp" | "enabled" | "commit" | "shouldCommit" | "shouldThrottleCommit"
            if method.access.is_static() && is_library_event(class) =>
        {
            make_native(method)
        }
        _ if !is_event_root(class) => {}
        // The flight recorder's events have empty methods, which are the VM's to fill in. `EventFactory` overrides `set`.
        "begin" | "end" | "commit" | "isEnabled" | "shouldCommit" => make_native(method),
        "set" => method.access.0 &= !Access::FINAL,
        _ => {}
    }
}

type Loaded<T, E> = std::result::Result<T, E>;

fn lacking(what: std::fmt::Arguments) -> ! {
    fatal(format!("this JDK has no {what}, which Lanner needs on JDK {}", release().number))
}

/// For a class of the class library.
pub fn required_field(class: ClassRef, name: &str) -> FieldRef {
    class.declared_field(name).unwrap_or_else(|| lacking(format_args!("field {}.{name}", class.name())))
}

fn field_of_release(class: ClassRef, name: &str) -> Option<FieldRef> {
    let is_lacking = release().lacks.iter().any(|it| it.split_once('.') == Some((class.name(), name)));
    (!is_lacking).then(|| required_field(class, name))
}

/// The braces have the fields of every release, and the brackets those that some lack. Classes that some lack come last.
macro_rules! known {
    (
        $($class:ident $name:tt { $($field:ident $field_name:literal),* } $([ $($rare:ident $rare_name:literal),* ])?)*;
        $($rare_class:ident $rare_class_name:literal)*
    ) => {
        #[expect(dead_code, reason = "some classes are listed only for their fields")]
        pub struct Known {
            $(pub $class: ClassRef, $(pub $field: FieldRef,)* $($(pub $rare: Option<FieldRef>,)*)?)*
            $(pub $rare_class: Option<ClassRef>,)*
        }

        /// Those of one class.
        #[cfg(test)]
        fn field_names(class: &str) -> Vec<&'static str> {
            let all: &[(&str, &[&str])] = &[$(($name, &[$($field_name,)* $($($rare_name,)*)?]),)*];
            all.iter().filter(|entry| entry.0 == class).flat_map(|entry| entry.1).copied().collect()
        }

        #[allow(unused_parens, reason = "a name may be an expression")]
        fn find_all<E>(mut load: impl FnMut(&str) -> Loaded<ClassRef, E>) -> Loaded<Known, E> {
            $(
                let $class = load($name)?;
                $(let $field = required_field($class, $field_name);)*
                $($(let $rare = field_of_release($class, $rare_name);)*)?
            )*
            $(let $rare_class = (!release().lacks.contains(&$rare_class_name)).then(|| load($rare_class_name)).transpose()?;)*
            Ok(Known { $($class, $($field,)* $($($rare,)*)?)* $($rare_class,)* })
        }
    };
}

known! {
    object "java/lang/Object" {}
    cloneable "java/lang/Cloneable" {}
    serializable "java/io/Serializable" {}
    string "java/lang/String" { string_value "value", string_coder "coder" }
    class "java/lang/Class" {
        class_address "vmAddress", class_loader_field "classLoader", class_module "module", class_name "name",
        class_component_type "componentType", class_data "classData", class_protection_domain "protectionDomain",
        class_redefined_count "classRedefinedCount", class_signers "signers", class_superclass "superclass"
    } [class_modifiers "modifiers", class_is_primitive "primitive"]
    class_loader "java/lang/ClassLoader" {
        loader_address "vmAddress", loader_unnamed_module "unnamedModule", loader_name "name",
        loader_name_and_id "nameAndId", loader_parent "parent", loader_parallel_locks "parallelLockMap"
    }
    module "java/lang/Module" { module_address "vmAddress", module_loader "loader", module_name "name" }
    system "java/lang/System" {} [system_security "security"]
    protection_domain "java/security/ProtectionDomain" { domain_number "vmNumber" }
    thread "java/lang/Thread" {
        thread_id "tid", thread_eetop "eetop", thread_interrupted "interrupted", thread_name "name"
    } [
        thread_holder "holder", thread_bindings "scopedValueBindings",
        thread_access_context "inheritedAccessControlContext"
    ]
    thread_state (release().thread_state_class) {
        state_status "threadStatus", state_daemon "daemon", state_priority "priority", state_stack_size "stackSize",
        state_group "group"
    }
    throwable "java/lang/Throwable" {
        throwable_backtrace "backtrace", throwable_depth "depth", throwable_message "detailMessage",
        throwable_cause "cause", throwable_stack_trace "stackTrace"
    }
    error "java/lang/Error" {}
    linkage_error "java/lang/LinkageError" {}
    class_not_found "java/lang/ClassNotFoundException" {}
    virtual_machine_error "java/lang/VirtualMachineError" {}
    out_of_memory "java/lang/OutOfMemoryError" {}
    stack_overflow "java/lang/StackOverflowError" {}
    reference "java/lang/ref/Reference" { referent "referent", reference_next "next", reference_discovered "discovered" }
    soft_reference "java/lang/ref/SoftReference" { soft_clock "clock", soft_timestamp "timestamp" }
    finalizer "java/lang/ref/Finalizer" {}
    reflect_field "java/lang/reflect/Field" { field_class "clazz", field_slot "slot" }
    reflect_method "java/lang/reflect/Method" { method_class "clazz", method_slot "slot" }
    reflect_constructor "java/lang/reflect/Constructor" { constructor_class "clazz", constructor_slot "slot" }
    method_handle "java/lang/invoke/MethodHandle" { handle_form "form" }
    lambda_form "java/lang/invoke/LambdaForm" { form_vmentry "vmentry" }
    member_name "java/lang/invoke/MemberName" {
        member_class "clazz", member_name_field "name", member_type "type", member_flags "flags",
        member_method "method", member_field "vmField"
    }
    resolved_method_name "java/lang/invoke/ResolvedMethodName" { resolved_target "vmTarget" } [resolved_holder "vmholder"]
    method_type "java/lang/invoke/MethodType" { type_result "rtype", type_parameters "ptypes" }
    call_site "java/lang/invoke/CallSite" { call_site_target "target" };

    magic_accessor "jdk/internal/reflect/MagicAccessorImpl"
}

impl Known {
    /// The methods of these classes that the VM calls, so that a lack shows at start-up.
    fn check_methods(&self) {
        let methods = [
            (self.system, "initPhase1", "()V"),
            (self.system, "initPhase2", "(ZZ)I"),
            (self.system, "initPhase3", "()V"),
            (self.class_loader, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;"),
            (self.class_loader, "findNative", release().find_native_descriptor),
            (self.thread, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"),
            (self.thread, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V"),
            (self.thread, "exit", "()V"),
            (self.finalizer, "register", "(Ljava/lang/Object;)V"),
        ];
        for (class, name, descriptor) in methods {
            if class.declared_method(name, descriptor).is_none() {
                lacking(format_args!("method {}.{name}{descriptor}", class.name()));
            }
        }
    }
}

static KNOWN: OnceCell<Known> = OnceCell::new();

/// `None` while the first classes load.
#[inline]
pub fn try_known() -> Option<&'static Known> {
    KNOWN.get()
}

#[inline]
pub fn known() -> &'static Known {
    try_known().unwrap_or_else(|| fatal("the JDK's core classes could not be loaded"))
}

/// `load` gives a boot class by its name.
pub fn find_known<E>(load: impl FnMut(&str) -> Loaded<ClassRef, E>) -> Loaded<(), E> {
    let all = find_all(load)?;
    all.check_methods();
    KNOWN.get_or_init(|| all);
    Ok(())
}

/// Stands in for the JDK: each class is a sketch, whose fields hold references, apart from two times.
#[cfg(test)]
pub fn sketch_known() {
    let reference = std::cell::Cell::new(None);
    let sketch = |name: &str| {
        let fields = field_names(name);
        let with_field = |class: super::sketch::Sketch, field: &&str| match *field {
            "clock" => class.field(Access::STATIC, field, "J"),
            "timestamp" => class.field(0, field, "J"),
            _ => class.field(0, field, "Ljava/lang/Object;"),
        };
        let class = fields.iter().fold(super::sketch::Sketch::class(name), with_field);
        let class = match reference.get().filter(|_| name.ends_with("SoftReference")) {
            Some(reference) => class.extends(reference).in_boot_loader().define(),
            None => class.define(),
        };
        reference.set(if name.ends_with("/Reference") { Some(class) } else { reference.get() });
        Ok::<_, ()>(class)
    };
    KNOWN.get_or_init(|| find_all(sketch).expect("a sketch cannot fail"));
}
