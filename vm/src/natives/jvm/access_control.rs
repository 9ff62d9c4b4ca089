//! On whose behalf the current thread runs, for `AccessController` and `Subject`.

use crate::heap::Local;
use crate::java::known::known;
use crate::stack::live_activations;
use crate::thread::Thread;

/// The locals of `AccessController.executePrivileged`, through which each `doPrivileged` runs its action.
const CONTEXT_LOCAL: usize = 1;
const CALLER_LOCAL: usize = 2;

/// What the frames say, down to the nearest privileged one.
#[derive(Default)]
struct Callers {
    /// Innermost first. The class library's own classes have none.
    domains: Vec<Local>,
    is_privileged: bool,
    /// The context that was given to `doPrivileged`.
    privileged_context: Option<Local>,
}

impl Callers {
    fn of(thread: &Thread) -> Callers {
        let mut callers = Callers::default();
        for frame in live_activations(thread) {
            let method = frame.method();
            if method.holder == known().access_controller && method.name == "executePrivileged" {
                // SAFETY: the method holds both to its end, and has passed the context to a native method, which is
                // all that `ensureMaterializedForStackWalk` is for. A class is never removed by escape analysis.
                let (context, caller) = unsafe { (frame.reference(CONTEXT_LOCAL), frame.reference(CALLER_LOCAL)) };
                callers.add(caller.and_then(|caller| caller.mirrored_class().protection_domain()));
                return Callers { is_privileged: true, privileged_context: context, ..callers };
            }
            callers.add(method.holder.protection_domain());
        }
        callers
    }

    fn add(&mut self, domain: Option<Local>) {
        if domain.as_ref() != self.domains.last() {
            self.domains.extend(domain);
        }
    }
}

jvm_functions! {
    /// Null stands for privileged code of the class library, which may do everything.
    fn JVM_GetStackAccessControlContext(thread) -> Option<Local> {
        let (Callers { domains, is_privileged, privileged_context }, known) = (Callers::of(thread), known());
        if domains.is_empty() && is_privileged && privileged_context.is_none() {
            return Ok(None);
        }
        let context = thread.allocate(known.access_context)?;
        if !domains.is_empty() {
            context.set_ref(known.context_domains, &thread.new_array_of(known.protection_domain, domains, Ok)?);
        }
        context.set_ref(known.context_privileged_context, privileged_context.as_ref());
        context.set(known.context_is_privileged, is_privileged);
        context.set(known.context_is_authorized, true);
        Ok(Some(context))
    }

    fn JVM_GetInheritedAccessControlContext(thread) -> Option<Local> {
        Ok(thread.object().and_then(|object| object.get_ref(known().thread_access_context)))
    }
}
