//! What `java.lang.Class` asks about a class as a whole.

use lanner_classfile::Reader;

use crate::base::{launch, release};
use crate::model::{ClassRef, Exception, known};
use crate::object::Local;
use crate::runtime::{
    CallJava, Declaration, MakeArrays, MakeStrings, Throw, nest_host, objects, protection_domain, resolve_class,
};
use crate::thread::{Result, Thread};

/// The classes that an attribute lists and that can be loaded.
fn listed(thread: &Thread, class: ClassRef, attribute: &str) -> Result<Vec<ClassRef>> {
    let mut classes = Vec::new();
    for index in thread.well_formed(class.file().list(attribute, Reader::u16))? {
        match resolve_class(thread, class.definition, index) {
            Ok(listed) => classes.extend(Some(listed).filter(|listed| !listed.is_array())),
            Err(thrown) => drop(thread.catch_unless_fatal(thrown)?),
        }
    }
    Ok(classes)
}

/// The `InnerClasses` of `outer` must list `inner`: as a member, or else as a local or anonymous class.
fn check_nesting(thread: &Thread, outer: ClassRef, inner: ClassRef, is_member: bool) -> Result<()> {
    for entry in thread.well_formed(outer.file().inner_classes())? {
        let has_role =
            if is_member { entry.outer != 0 && outer.constant_names(entry.outer, &outer) } else { entry.outer == 0 };
        if has_role
            && outer.constant_names(entry.inner, &inner)
            && resolve_class(thread, outer.definition, entry.inner)? == inner
        {
            return Ok(());
        }
    }
    let message = format!("{outer} and {inner} disagree on InnerClasses attribute");
    Err(thread.throw(Exception::IncompatibleClassChange, message))
}

fn find_declaring_class(thread: &Thread, class: ClassRef) -> Result<Option<ClassRef>> {
    let Some(entry) = class.as_inner() else { return Ok(None) };
    let is_member = entry.outer != 0;
    let enclosing = || Reader::new(class.file().attribute("EnclosingMethod")?).u16().ok();
    let Some(index) = (if is_member { Some(entry.outer) } else { enclosing() }) else { return Ok(None) };
    let outer = resolve_class(thread, class.definition, index)?;
    check_nesting(thread, outer, class, is_member).map(|()| is_member.then_some(outer))
}

pub fn declaring_class(thread: &Thread, class: ClassRef) -> Result<Option<ClassRef>> {
    if let Some(&known) = class.declaring_class.get() {
        return Ok(known);
    }
    find_declaring_class(thread, class).inspect(|&found| _ = class.declaring_class.set(found))
}

/// The class, and the method's name and descriptor.
pub fn enclosing_method(thread: &Thread, class: ClassRef) -> Result<Option<Local>> {
    let attribute = class.enclosing_method.get_or_init(|| class.file().attribute("EnclosingMethod").map(Box::from));
    let Some(mut input) = attribute.as_deref().map(Reader::new) else { return Ok(None) };
    let outer = resolve_class(thread, class.definition, thread.well_formed(input.u16())?)?;
    let (name, descriptor) = class.file().pool.name_and_type(thread.well_formed(input.u16())?).ok().unzip();
    let text = |text: Option<&str>| text.map(|text| thread.new_string(text)).transpose();
    thread.new_array_of(known().object, [Some(thread.mirror(outer)), text(name)?, text(descriptor)?], Ok).map(Some)
}

pub fn is_record(class: ClassRef) -> bool {
    class.file().attribute("Record").is_some()
}

jvm_functions! {
    fn JVM_InitClassName(thread, class: ClassRef) -> Local {
        let name = thread.intern_text(&class.to_string())?;
        thread.mirror(class).set_ref(known().class_name, &name);
        Ok(name)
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
        Ok(is_record(class))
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

    /// The minor version is in the upper half. A primitive has the newest.
    fn JVM_GetClassFileVersion(_, class: ClassRef) -> i32 {
        let file = class.file();
        Ok(if class.is_primitive() { release().class_file_major().into() } else { i32::from(file.minor_version) << 16 | i32::from(file.major_version) })
    }

    fn JVM_GetClassSigners(thread, class: Local) -> Option<Local> {
        class.get_ref(known().class_signers).map(|signers| objects::new_copy(thread, &signers)).transpose()
    }

    fn JVM_SetClassSigners(_, class: Local, signers: Option<Local>) -> () {
        class.set_ref(known().class_signers, signers.as_ref());
        Ok(())
    }

    fn JVM_GetProtectionDomain(thread, class: ClassRef) -> Option<Local> {
        Ok(protection_domain(thread, class).filter(|_| !class.is_array()))
    }

    fn JVM_GetClassSignature(thread, class: ClassRef) -> Option<Local> {
        Declaration::of_class(&class.revision.load()).generic_signature(thread)
    }

    fn JVM_GetClassAnnotations(thread, class: ClassRef) -> Option<Local> {
        Declaration::of_class(&class.revision.load()).annotations(thread, "RuntimeVisibleAnnotations")
    }

    fn JVM_GetClassTypeAnnotations(thread, class: ClassRef) -> Option<Local> {
        Declaration::of_class(&class.revision.load()).annotations(thread, "RuntimeVisibleTypeAnnotations")
    }

    fn JVM_GetDeclaredClasses(thread, class: ClassRef) -> Local {
        let entries = thread.well_formed(class.file().inner_classes())?.into_iter().filter(|entry| class.constant_names(entry.outer, &class));
        thread.new_array_of(known().class, entries, |entry| Ok(thread.mirror(resolve_class(thread, class.definition, entry.inner)?)))
    }

    fn JVM_GetDeclaringClass(thread, class: ClassRef) -> Option<ClassRef> {
        declaring_class(thread, class)
    }

    fn JVM_GetSimpleBinaryName(thread, class: ClassRef) -> Option<Local> {
        class.as_inner().and_then(|entry| class.file().pool.utf8(entry.simple_name).ok()).map(|name| thread.intern_text(name)).transpose()
    }

    fn JVM_GetEnclosingMethodInfo(thread, class: ClassRef) -> Option<Local> {
        enclosing_method(thread, class)
    }

    fn JVM_GetNestHost(thread, class: ClassRef) -> ClassRef {
        nest_host(thread, class)
    }

    fn JVM_AreNestMates(thread, first: ClassRef, second: ClassRef) -> bool {
        Ok(nest_host(thread, first)? == nest_host(thread, second)?)
    }

    fn JVM_GetNestMembers(thread, class: ClassRef) -> Local {
        let host = nest_host(thread, class)?;
        let mut members = vec![host];
        for member in listed(thread, host, "NestMembers")? {
            members.extend((nest_host(thread, member)? == host).then_some(member));
        }
        thread.new_class_array(members)
    }

    fn JVM_GetPermittedSubclasses(thread, class: ClassRef) -> Option<Local> {
        class.file().attribute("PermittedSubclasses").map(|_| thread.new_class_array(listed(thread, class, "PermittedSubclasses")?)).transpose()
    }

    fn JVM_DesiredAssertionStatus(_, _: usize, class: ClassRef) -> bool {
        Ok(launch().assertions.are_enabled(&class.to_string(), class.is_boot()))
    }

    fn JVM_AssertionStatusDirectives(thread) -> Local {
        let class = thread.boot_class("java/lang/AssertionStatusDirectives")?;
        let (directives, field) = (thread.allocate(class)?, |name| thread.non_null(class.declared_field(name)));
        let assertions = &launch().assertions;
        for (names, settings, list) in [("classes", "classEnabled", &assertions.classes), ("packages", "packageEnabled", &assertions.packages)] {
            let enabled: Vec<bool> = list.iter().map(|entry| entry.1).collect();
            directives.set_ref(field(names)?, &thread.new_string_array(list.iter().map(|entry| &entry.0))?);
            directives.set_ref(field(settings)?, &thread.new_primitive_array(&enabled)?);
        }
        directives.set(field("deflt")?, assertions.elsewhere);
        Ok(directives)
    }
}
