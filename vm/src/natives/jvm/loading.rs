//! Finding and defining classes and modules.

use std::collections::BTreeSet;

use lanner_classfile::Type;

use crate::base::{Arena, Pin};
use crate::model::{Audience, ClassRef, Details, Exception, Loader, known, primitive};
use crate::natives::jni::pointers::define_from_c;
use crate::object::Local;
use crate::runtime::{
    Definition, Initialize, Load, MakeArrays, MakeStrings, Throw, admit_for, boot_path, check_name_length,
    define_module, loader_of, module_of, nest_host,
};
use crate::thread::{Result, Thread};

const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;
const VM_ANNOTATIONS: i32 = 8;

fn internal_name(name: &Local) -> String {
    name.text().replace('.', "/")
}

fn export(thread: &Thread, from: &Local, package: &Local, audience: Audience) -> Result<()> {
    module_of(thread, from)?.add_export(internal_name(package), audience);
    Ok(())
}

/// Where the boot loader has found a class. Generated classes, such as proxies, are in packages that have no location.
fn location_of(class: ClassRef) -> Option<String> {
    match class.module().details.get() {
        Some(details) => details.location.clone(),
        None => boot_path::source_of(class),
    }
}

jvm_functions! {
    fn JVM_FindPrimitiveClass(_, name: String) -> ClassRef {
        Ok(primitive(Type::PRIMITIVES.into_iter().find(|ty| ty.name() == name)))
    }

    fn JVM_FindClassFromBootLoader(thread, name: String) -> Option<ClassRef> {
        Loader::boot().try_load(thread, &name)
    }

    fn JVM_FindClassFromCaller(thread, name: String, initialize: bool, loader: Option<Local>, caller: Option<Local>) -> ClassRef {
        check_name_length(thread, &name, Exception::ClassNotFound)?;
        let loader = loader_of(thread, loader.as_ref())?;
        let class = loader.try_load(thread, &name)?.ok_or_else(|| thread.throw(Exception::ClassNotFound, &name))?;
        caller.iter().try_for_each(|caller| admit_for(thread, loader, class, caller.mirrored_class()))?;
        if initialize {
            class.initialize(thread)?;
        }
        Ok(class)
    }

    fn JVM_FindLoadedClass(_, loader: Option<Local>, name: Option<Local>) -> Option<ClassRef> {
        let Some(loader) = loader.map_or(Some(Loader::boot()), |object| object.met_loader()) else { return Ok(None) };
        Ok(name.map(|name| internal_name(&name)).and_then(|name| match name.starts_with('[') {
            true => loader.find_loaded_type(&name),
            false => loader.find_loaded(&name),
        }))
    }

    fn JVM_DefineClassWithSource(thread, name: Option<String>, loader: Option<Local>, bytes: usize, length: i32, domain: Option<Local>) -> ClassRef {
        let by_loader = Definition::by(loader_of(thread, loader.as_ref())?);
        define_from_c(thread, bytes, length, Definition { name: name.as_deref(), protection_domain: domain.as_ref(), ..by_loader })
    }

    fn JVM_LookupDefineClass(thread, lookup: ClassRef, name: Option<String>, bytes: usize, length: i32, domain: Option<Local>, initialize: bool, flags: i32, data: Option<Local>) -> ClassRef {
        let own_arena = (flags & (HIDDEN | STRONG) == HIDDEN).then(Arena::mortal);
        let definition = Definition {
            arena: own_arena.as_ref().map_or(lookup.loader.arena(), Pin::arena),
            name: name.as_deref(),
            protection_domain: domain.as_ref(),
            class_data: data.as_ref(),
            is_hidden: flags & HIDDEN != 0,
            nest_host: (flags & NESTMATE != 0).then(|| nest_host(thread, lookup)).transpose()?,
            gives_hints: flags & VM_ANNOTATIONS != 0,
            ..Definition::by(lookup.loader)
        };
        let class = define_from_c(thread, bytes, length, definition)?;
        if initialize { class.initialize(thread) } else { class.link(thread) }.map(|()| class)
    }

    fn JVM_DefineModule(thread, module: Local, is_open: bool, version: Option<Local>, location: Option<Local>, packages: Option<Local>) -> () {
        let name = thread.non_null(module.get_ref(known().module_name))?.text();
        let details = Details { is_open, version: version.map(|text| text.text()), location: location.map(|text| text.text()) };
        define_module(thread, &module, name, details, packages.iter().flat_map(Local::elements).flatten().map(|name| internal_name(&name)).collect())
    }

    fn JVM_SetBootLoaderUnnamedModule(_, module: Local) -> () {
        module.store_in(&Loader::boot().unnamed_module.object);
        Ok(())
    }

    fn JVM_AddReadsModule(thread, reader: Local, other: Option<Local>) -> () {
        let other = other.map(|other| module_of(thread, &other)).transpose()?;
        module_of(thread, &reader)?.add_reads(other.map_or(Audience::AllUnnamed, Audience::One));
        Ok(())
    }

    fn JVM_AddModuleExports(thread, from: Local, package: Local, to: Local) -> () {
        export(thread, &from, &package, Audience::One(module_of(thread, &to)?))
    }

    fn JVM_AddModuleExportsToAll(thread, from: Local, package: Local) -> () {
        export(thread, &from, &package, Audience::Everyone)
    }

    fn JVM_AddModuleExportsToAllUnnamed(thread, from: Local, package: Local) -> () {
        export(thread, &from, &package, Audience::AllUnnamed)
    }

    fn JVM_GetSystemPackage(thread, name: Local) -> Option<Local> {
        let name = name.text();
        let location = Loader::boot().classes().into_iter().filter(|class| class.package() == name).find_map(location_of);
        location.map(|location| thread.new_string(&location)).transpose()
    }

    fn JVM_GetSystemPackages(thread) -> Local {
        let found = Loader::boot().classes().into_iter().filter(|&class| location_of(class).is_some());
        thread.new_string_array(found.map(|class| class.package().to_owned()).collect::<BTreeSet<_>>())
    }
}
