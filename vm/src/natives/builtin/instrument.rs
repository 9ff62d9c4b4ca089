//! The native methods of `sun.instrument.InstrumentationImpl`.

use std::sync::atomic::Ordering::Relaxed;

use crate::model::{ClassRef, all_primitives, known};
use crate::natives::convert::Unused;
use crate::object::Local;
use crate::runtime::agents::redefine::{self, Request};
use crate::runtime::agents::{self, Agent};
use crate::runtime::{MakeArrays, MakeStrings, Throw, loader_of};
use crate::thread::{Result, Thread};
use crate::tiering::redefinition;

fn agent(thread: &Thread, number: i64) -> Result<&'static Agent> {
    thread.non_null(Agent::numbered(number))
}

/// The class, and each class of arrays of it that has been made.
fn with_arrays(class: ClassRef) -> impl Iterator<Item = ClassRef> {
    std::iter::successors(Some(class), |class| class.loaded_array_class())
}

fn primitive_arrays() -> impl Iterator<Item = ClassRef> {
    all_primitives().into_iter().flat_map(|primitive| with_arrays(primitive).skip(1))
}

/// The mirrors are taken at once, since they keep their classes loaded while the array is made.
fn array_of_classes(thread: &Thread, classes: impl Iterator<Item = ClassRef>) -> Result<Local> {
    let with_all_arrays = classes.flat_map(with_arrays).chain(primitive_arrays());
    let mirrors: Vec<_> = with_all_arrays.filter_map(|class| thread.global(&class.mirror)).collect();
    thread.new_array_of(known().class, mirrors, Ok)
}

fn redefine_all(thread: &Thread, requests: Vec<Request>) -> Result<()> {
    redefine::redefine(thread, requests, |revisions| redefinition::install(thread, revisions))
}

builtins! { instrumentation {
    fn jarFile(thread, _: Unused, number: i64) -> Local {
        thread.new_string(&agent(thread, number)?.jar.to_string_lossy())
    }

    fn isModifiableClass0(_, _: Unused, _: i64, class: ClassRef) -> bool {
        Ok(redefine::is_modifiable(class))
    }

    fn isRetransformClassesSupported0(thread, _: Unused, number: i64) -> bool {
        Ok(agent(thread, number)?.can_retransform)
    }

    fn setHasTransformers(thread, _: Unused, number: i64, has_any: bool) -> () {
        agent(thread, number)?.transformers(false).has_any.store(has_any, Relaxed);
        Ok(())
    }

    fn setHasRetransformableTransformers(thread, _: Unused, number: i64, has_any: bool) -> () {
        agent(thread, number)?.transformers(true).has_any.store(has_any, Relaxed);
        Ok(())
    }

    fn setNativeMethodPrefixes(thread, _: Unused, number: i64, prefixes: Local, retransform: bool) -> () {
        let prefixes = prefixes.elements().flatten().map(|prefix| prefix.text()).collect();
        *agent(thread, number)?.transformers(retransform).native_prefixes.lock() = prefixes;
        Ok(())
    }

    fn retransformClasses0(thread, _: Unused, _: i64, classes: Local) -> () {
        let mirrors = classes.elements().map(|class| thread.non_null(class)).collect::<Result<Vec<_>>>()?;
        redefine_all(thread, mirrors.iter().map(|it| Request { class: it.mirrored_class(), bytes: None }).collect())
    }

    fn redefineClasses0(thread, _: Unused, _: i64, definitions: Local) -> () {
        let definitions = definitions.elements().map(|it| thread.non_null(it)).collect::<Result<Vec<_>>>()?;
        let request = |definition: &Local| {
            let class = thread.non_null(definition.named_ref("mClass"))?.mirrored_class();
            Ok(Request { class, bytes: Some(thread.non_null(definition.named_ref("mClassFile"))?.to_vec()) })
        };
        redefine_all(thread, definitions.iter().map(request).collect::<Result<_>>()?)
    }

    fn getAllLoadedClasses0(thread) -> Local {
        array_of_classes(thread, known().object.with_all_subclasses().into_iter())
    }

    fn getInitiatedClasses0(thread, _: Unused, _: i64, loader: Option<Local>) -> Local {
        array_of_classes(thread, loader_of(thread, loader.as_ref())?.classes().into_iter())
    }

    fn getObjectSize0(_, _: Unused, _: i64, object: Local) -> i64 {
        Ok(object.with_raw(|raw| raw.size()) as i64)
    }

    fn appendToClassLoaderSearch0(thread, _: Unused, _: i64, jar: Local, is_for_boot: bool) -> () {
        agents::append_to_search(thread, &jar.text(), is_for_boot)
    }

    fn loadAgent0(thread, jar: Local) -> () {
        agents::start_in_executable_jar(thread, &jar.text())
    }
}}
