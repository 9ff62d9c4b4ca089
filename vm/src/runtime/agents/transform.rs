//! Shows a class file to the agents' transformers, each of which may give other bytes.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;

use super::registry::{Agent, Transformers};
use crate::model::{ClassRef, LoaderRef, package_of};
use crate::object::{Local, args};
use crate::runtime::java::arrays::MakeArrays;
use crate::runtime::java::call::CallJava;
use crate::runtime::java::exceptions::Throw;
use crate::runtime::java::strings::MakeStrings;
use crate::thread::{Result, Thread};

thread_local! {
    /// Those that this thread is in. They are not shown the classes that they load meanwhile.
    static RUNNING: RefCell<Vec<*const Transformers>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy)]
pub enum Occasion {
    Load,
    Redefinition(ClassRef),
    Retransformation(ClassRef),
}

pub struct Subject<'a> {
    pub loader: LoaderRef,
    /// In internal form. A loader need not give one.
    pub name: Option<&'a str>,
    pub domain: Option<&'a Local>,
    pub occasion: Occasion,
}

#[derive(Default)]
pub struct Transformed {
    /// `None` if every transformer has declined.
    pub bytes: Option<Vec<u8>>,
    /// What a later retransformation starts from, if that is not the result.
    pub before_retransformers: Option<Vec<u8>>,
}

pub fn has_transformers() -> bool {
    let has_any = |agent: &&Agent| [false, true].iter().any(|&kind| agent.transformers(kind).has_any.load(Relaxed));
    Agent::all().iter().any(has_any)
}

/// A transformer that fails is passed over.
pub fn transform(thread: &Thread, subject: &Subject, given: &[u8]) -> Transformed {
    let kinds: &[bool] =
        if matches!(subject.occasion, Occasion::Retransformation(_)) { &[true] } else { &[false, true] };
    let mut result = Transformed::default();
    for &can_retransform in kinds {
        for agent in Agent::all() {
            let input = result.bytes.as_deref().unwrap_or(given);
            let ask = || ask(thread, agent, can_retransform, subject, input).map_err(|thrown| thread.catch(thrown));
            let Some(Ok(Some(output))) = unless_running(agent.transformers(can_retransform), ask) else { continue };
            if can_retransform {
                result.before_retransformers.get_or_insert_with(|| input.to_vec());
            }
            result.bytes = Some(output);
        }
    }
    result
}

fn unless_running<T>(transformers: &Transformers, work: impl FnOnce() -> T) -> Option<T> {
    let address = std::ptr::from_ref(transformers);
    if !transformers.has_any.load(Relaxed) || RUNNING.with_borrow(|running| running.contains(&address)) {
        return None;
    }
    RUNNING.with_borrow_mut(|running| running.push(address));
    let result = work();
    RUNNING.with_borrow_mut(Vec::pop);
    Some(result)
}

fn ask(thread: &Thread, agent: &Agent, retransforms: bool, subject: &Subject, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    const DESCRIPTOR: &str = "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;\
                              Ljava/security/ProtectionDomain;[BZ)[B";
    let instrumentation = thread.non_null(agent.instrumentation.get().and_then(|root| thread.global(root)))?;
    let module = subject.name.and_then(|name| subject.loader.packages.lock().get(package_of(name)).copied());
    let class = match subject.occasion {
        Occasion::Load => None,
        Occasion::Redefinition(class) | Occasion::Retransformation(class) => Some(thread.mirror(class)),
    };
    let arguments = args![
        &instrumentation,
        module.and_then(|module| thread.global(&module.object)),
        thread.global(&subject.loader.object),
        subject.name.map(|name| thread.new_string(name)).transpose()?,
        class,
        subject.domain.cloned(),
        thread.new_primitive_array(bytes)?,
        retransforms
    ];
    let output = thread.call_exact(instrumentation.class(), "transform", DESCRIPTOR, arguments)?;
    Ok(output.object().map(|array| array.to_vec()))
}

/// Code that an agent has put in a named module may call the agent's own classes.
pub fn let_read_agents(thread: &Thread, class: ClassRef) -> Result<()> {
    let module = class.module();
    if module.name.is_none() || module.reads_agents.swap(true, Relaxed) {
        return Ok(());
    }
    let (modules, object) = (thread.boot_class("jdk/internal/module/Modules")?, thread.global(&module.object));
    thread.call_static(modules, "transformedByAgent", "(Ljava/lang/Module;)V", args![object]).map(drop)
}
