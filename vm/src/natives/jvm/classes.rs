//! What `java.lang.Class` asks about a class as a whole.

use lanner_classfile::Reader;

use crate::class::{ClassRef, resolve_class};
use crate::heap::Local;
use crate::java::known::known;
use crate::java::reflection::{attribute_bytes, generic_signature};
use crate::thread::Thread;
use crate::{Result, vm};

fn names(class: ClassRef, index: u16) -> bool {
    class.file.pool.class_name(index) == Ok(class.name)
}

/// The classes that an attribute lists and that can be loaded.
fn listed(thread: &Thread, class: ClassRef, attribute: &str) -> Result<Vec<ClassRef>> {
    let load = |index| {
        resolve_class(thread, class, index)
            .map(Some)
            .or_else(|thrown| thread.ignore_linkage_error(thrown).map(|()| None))
    };
    thread
        .well_formed(class.file.list(attribute, Reader::u16))?
        .into_iter()
        .filter_map(|index| load(index).transpose())
        .collect()
}

jvm_functions! {
    fn JVM_InitClassName(thread, class: ClassRef) -> Local {
        thread.intern_text(&class.to_string()).inspect(|name| class.mirror().set_ref(known().class_name, name))
    }

    fn JVM_IsArrayClass(_, class: ClassRef) -> bool {
        Ok(class.is_array())
    }

    fn JVM_IsInterface(_, class: ClassRef) -> bool {
        Ok(class.is_interface())
    }

    fn JVM_IsPrimitiveClass(_, class: ClassRef) -> bool {
        Ok(class.is_primitive())
    }

    fn JVM_IsHiddenClass(_, class: ClassRef) -> bool {
        Ok(class.is_hidden)
    }

    fn JVM_IsRecord(_, class: ClassRef) -> bool {
        Ok(class.file.attribute("Record").is_some())
    }

    fn JVM_GetClassInterfaces(thread, class: ClassRef) -> Local {
        thread.new_class_array(class.interfaces.iter().copied())
    }

    fn JVM_GetClassModifiers(_, class: ClassRef) -> i32 {
        Ok(class.modifiers().into())
    }

    fn JVM_GetClassAccessFlags(_, class: ClassRef) -> i32 {
        Ok(class.access.0.into())
    }

    fn JVM_GetClassSigners(thread, class: Local) -> Option<Local> {
        class.get_ref(known().class_signers).map(|signers| crate::heap::new_copy(thread, &signers)).transpose()
    }

    fn JVM_SetClassSigners(_, class: Local, signers: Option<Local>) -> () {
        class.set_ref(known().class_signers, signers.as_ref());
        Ok(())
    }

    fn JVM_GetProtectionDomain(_, class: ClassRef) -> Option<Local> {
        Ok(class.protection_domain())
    }

    fn JVM_GetClassSignature(thread, class: ClassRef) -> Option<Local> {
        generic_signature(thread, class, class.file.attributes)
    }

    fn JVM_GetClassAnnotations(thread, class: ClassRef) -> Option<Local> {
        attribute_bytes(thread, class, class.file.attributes, "RuntimeVisibleAnnotations")
    }

    fn JVM_GetClassTypeAnnotations(thread, class: ClassRef) -> Option<Local> {
        attribute_bytes(thread, class, class.file.attributes, "RuntimeVisibleTypeAnnotations")
    }

    fn JVM_GetDeclaredClasses(thread, class: ClassRef) -> Local {
        let entries = thread.well_formed(class.file.inner_classes())?.into_iter().filter(|entry| names(class, entry.outer));
        thread.new_array_of(known().class, entries, |entry| Ok(resolve_class(thread, class, entry.inner)?.mirror()))
    }

    /// The outer class need not be accessible, so it is loaded and not resolved.
    fn JVM_GetDeclaringClass(thread, class: ClassRef) -> Option<ClassRef> {
        let outer = class.as_inner().and_then(|entry| class.file.pool.class_name(entry.outer).ok());
        outer.map(|name| class.loader.load(thread, name)).transpose()
    }

    fn JVM_GetSimpleBinaryName(thread, class: ClassRef) -> Option<Local> {
        class.as_inner().and_then(|entry| class.file.pool.utf8(entry.simple_name).ok()).map(|name| thread.intern_text(name)).transpose()
    }

    fn JVM_GetEnclosingMethodInfo(thread, class: ClassRef) -> Option<Local> {
        let Some(mut input) = class.file.attribute("EnclosingMethod").map(Reader::new) else { return Ok(None) };
        let outer = resolve_class(thread, class, thread.well_formed(input.u16())?)?;
        let (name, descriptor) = class.file.pool.name_and_type(thread.well_formed(input.u16())?).ok().unzip();
        let text = |text: Option<&str>| text.map(|text| thread.new_string(text)).transpose();
        thread.new_array_of(known().object, [Some(outer.mirror()), text(name)?, text(descriptor)?], Ok).map(Some)
    }

    fn JVM_GetNestHost(thread, class: ClassRef) -> ClassRef {
        class.nest_host(thread)
    }

    fn JVM_AreNestMates(thread, first: ClassRef, second: ClassRef) -> bool {
        Ok(first.nest_host(thread)? == second.nest_host(thread)?)
    }

    fn JVM_GetNestMembers(thread, class: ClassRef) -> Local {
        let host = class.nest_host(thread)?;
        let mut members = vec![host];
        for member in listed(thread, host, "NestMembers")? {
            members.extend((member.nest_host(thread)? == host).then_some(member));
        }
        thread.new_class_array(members)
    }

    fn JVM_GetPermittedSubclasses(thread, class: ClassRef) -> Option<Local> {
        class.file.attribute("PermittedSubclasses").map(|_| thread.new_class_array(listed(thread, class, "PermittedSubclasses")?)).transpose()
    }

    fn JVM_DesiredAssertionStatus(_, _: usize, class: ClassRef) -> bool {
        Ok(vm().launch.assertions.are_enabled(&class.to_string(), class.is_boot()))
    }

    fn JVM_AssertionStatusDirectives(thread) -> Local {
        let class = thread.boot_class("java/lang/AssertionStatusDirectives")?;
        let (directives, field) = (thread.allocate(class)?, |name| thread.non_null(class.declared_field(name)));
        let assertions = &vm().launch.assertions;
        for (names, settings, list) in [("classes", "classEnabled", &assertions.classes), ("packages", "packageEnabled", &assertions.packages)] {
            let enabled: Vec<bool> = list.iter().map(|entry| entry.1).collect();
            directives.set_ref(field(names)?, &thread.new_string_array(list.iter().map(|entry| &entry.0))?);
            directives.set_ref(field(settings)?, &thread.new_primitive_array(&enabled)?);
        }
        directives.set(field("deflt")?, assertions.elsewhere);
        Ok(directives)
    }
}
