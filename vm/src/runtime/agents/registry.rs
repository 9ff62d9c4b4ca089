//! The agents that have been loaded. None ever goes away.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use once_cell::sync::OnceCell;
use parking_lot::{Mutex, RwLock};

use crate::base::Global;
use crate::model::{Method, MethodRef};

static AGENTS: RwLock<Vec<&'static Agent>> = RwLock::new(Vec::new());

#[derive(Default)]
pub struct Agent {
    pub jar: PathBuf,
    pub can_retransform: bool,
    /// Its `InstrumentationImpl`.
    pub(super) instrumentation: OnceCell<Global>,
    /// Those that see a class file once, and those that see it again at each retransformation.
    kinds: [Transformers; 2],
}

#[derive(Default)]
pub struct Transformers {
    pub has_any: AtomicBool,
    /// What they put before the name of a native method that they wrap, in the order in which they run.
    pub native_prefixes: Mutex<Vec<String>>,
}

impl Agent {
    /// Gives its number too.
    pub(super) fn add(jar: PathBuf, can_retransform: bool) -> (i64, &'static Agent) {
        let agent = &*Box::leak(Box::new(Agent { jar, can_retransform, ..Agent::default() }));
        let mut agents = AGENTS.write();
        agents.push(agent);
        (agents.len() as i64 - 1, agent)
    }

    pub fn numbered(number: i64) -> Option<&'static Agent> {
        AGENTS.read().get(usize::try_from(number).ok()?).copied()
    }

    pub(super) fn all() -> Vec<&'static Agent> {
        AGENTS.read().clone()
    }

    pub fn transformers(&self, retransform: bool) -> &Transformers {
        &self.kinds[usize::from(retransform)]
    }
}

/// The native method that agents have renamed, for the Java method that now wraps it.
pub fn wrapped_native(wrapper: &Method) -> Option<MethodRef> {
    let mut natives = wrapper.holder.present_methods().map(|it| it.current()).filter(|it| it.access.is_native());
    natives.find(|it| it.descriptor() == wrapper.descriptor() && name_before_wrapping(it) == Some(wrapper.name()))
}

/// For a native method that agents have renamed: the name of the Java method that now wraps it.
pub fn name_before_wrapping(method: &Method) -> Option<&str> {
    let agents = Agent::all();
    let in_order = [false, true].into_iter().flat_map(|kind| agents.iter().map(move |agent| agent.transformers(kind)));
    let prefixes: Vec<_> = in_order.flat_map(|transformers| transformers.native_prefixes.lock().clone()).collect();
    let name = prefixes.iter().rev().fold(method.name(), |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
    let wrapper = method.holder.find_method(name, method.descriptor())?;
    (!wrapper.current().access.is_native()).then_some(name)
}
