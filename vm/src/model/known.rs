//! The classes and fields of the class library that the VM uses by name. They belong to JDK 17.

use lanner_classfile::Access;
use once_cell::sync::OnceCell;

use super::class::ClassRef;
use super::field::FieldRef;
use super::method::Method;
use crate::base::fatal;

/// The fields that the VM adds to a boot class. An `int` among them is the address of metadata.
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
        _ => &[],
    }
}

fn is_event_root(class: &str) -> bool {
    matches!(class, "jdk/internal/event/Event" | "jdk/jfr/Event")
}

/// The `long` fields that come last in each first subclass of the flight recorder's events. Reflection sees them.
pub fn event_clock_fields(class: &str, superclass: Option<ClassRef>) -> &'static [&'static str] {
    let is_first = superclass.is_some_and(|it| is_event_root(it.name) && it.is_boot()) && !is_event_root(class);
    if is_first { &["startTime", "duration"] } else { &[] }
}

/// The flight recorder's events have empty methods, which are the VM's to fill in. `EventFactory` overrides `set`.
pub fn amend_method(class: &str, method: &mut Method) {
    match method.name {
        _ if !is_event_root(class) => {}
        "begin" | "end" | "commit" | "isEnabled" | "shouldCommit" => {
            (method.access, method.bytecode_size) = (Access(method.access.0 | Access::NATIVE), 0);
        }
        "set" => method.access.0 &= !Access::FINAL,
        _ => {}
    }
}

macro_rules! known {
    ($($class:ident $name:literal { $($field:ident $field_name:literal),* })*) => {
        #[expect(dead_code, reason = "some classes are listed only for their fields")]
        pub struct Known {
            $(pub $class: ClassRef, $(pub $field: FieldRef,)*)*
        }

        /// Each class, with its fields.
        #[cfg(test)]
        const NAMES: &[(&str, &[&str])] = &[$(($name, &[$($field_name),*]),)*];

        fn find_all<E>(mut load: impl FnMut(&str) -> std::result::Result<ClassRef, E>) -> std::result::Result<Known, E> {
            $(
                let $class = load($name)?;
                $(let $field = $class.declared_field($field_name).unwrap_or_else(|| fatal(concat!("this JDK has no field ", $name, ".", $field_name)));)*
            )*
            Ok(Known { $($class, $($field,)*)* })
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
        class_component_type "componentType", class_data "classData", class_protection_domain "protectionDomain", class_redefined_count "classRedefinedCount",
        class_signers "signers", class_superclass "superclass"
    }
    class_loader "java/lang/ClassLoader" {
        loader_address "vmAddress", loader_unnamed_module "unnamedModule", loader_name "name",
        loader_name_and_id "nameAndId", loader_parent "parent", loader_parallel_locks "parallelLockMap"
    }
    module "java/lang/Module" { module_address "vmAddress", module_loader "loader", module_name "name" }
    system "java/lang/System" { system_security "security" }
    protection_domain "java/security/ProtectionDomain" { domain_number "vmNumber" }
    access_controller "java/security/AccessController" {}
    access_context "java/security/AccessControlContext" {
        context_domains "context", context_privileged_context "privilegedContext",
        context_is_privileged "isPrivileged", context_is_authorized "isAuthorized"
    }
    thread "java/lang/Thread" {
        thread_id "tid", thread_eetop "eetop", thread_status "threadStatus", thread_interrupted "interrupted", thread_daemon "daemon",
        thread_priority "priority", thread_stack_size "stackSize", thread_name "name",
        thread_access_context "inheritedAccessControlContext"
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
    magic_accessor "jdk/internal/reflect/MagicAccessorImpl" {}
    reflect_field "java/lang/reflect/Field" { field_class "clazz", field_slot "slot" }
    reflect_method "java/lang/reflect/Method" { method_class "clazz", method_slot "slot" }
    reflect_constructor "java/lang/reflect/Constructor" { constructor_class "clazz", constructor_slot "slot" }
    method_handle "java/lang/invoke/MethodHandle" { handle_form "form" }
    lambda_form "java/lang/invoke/LambdaForm" { form_vmentry "vmentry" }
    member_name "java/lang/invoke/MemberName" {
        member_class "clazz", member_name_field "name", member_type "type", member_flags "flags",
        member_method "method", member_field "vmField"
    }
    resolved_method_name "java/lang/invoke/ResolvedMethodName" { resolved_target "vmTarget" }
    method_type "java/lang/invoke/MethodType" { type_result "rtype", type_parameters "ptypes" }
    call_site "java/lang/invoke/CallSite" { call_site_target "target" }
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
pub fn find_known<E>(load: impl FnMut(&str) -> std::result::Result<ClassRef, E>) -> std::result::Result<(), E> {
    let all = find_all(load)?;
    KNOWN.get_or_init(|| all);
    Ok(())
}

/// Stands in for the JDK: each class is a sketch, whose fields hold references, apart from two times.
#[cfg(test)]
pub fn sketch_known() {
    let reference = std::cell::Cell::new(None);
    let sketch = |name: &str| {
        let fields = NAMES.iter().find(|class| class.0 == name).ok_or(())?.1;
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
    KNOWN.get_or_init(|| find_all(sketch).expect("each name is listed"));
}
