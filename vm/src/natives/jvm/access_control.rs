//! On whose behalf the current thread runs, for `AccessController` and `Subject`.

use once_cell::sync::OnceCell;

use crate::model::{FieldRef, known, required_field};
use crate::object::Local;
use crate::runtime::{CallJava, MakeArrays, protection_domain};
use crate::thread::{PhysicalFrame, Result, Thread, physical_frames};

/// The locals of `AccessController.executePrivileged`, through which each `doPrivileged` runs its action.
const CONTEXT_LOCAL: u32 = 1;
const CALLER_LOCAL: u32 = 2;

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
        let scopes = |frame: PhysicalFrame| (0..frame.scope_count()).rev().map(move |scope| (frame, scope));
        for (frame, scope) in physical_frames(thread).flat_map(scopes) {
            let method = frame.activation(scope).method;
            if method.name() == "executePrivileged" && method.holder.name() == "java/security/AccessController" {
                // The method holds both to its end, and has passed the context to a native method, which is all that
                // `ensureMaterializedForStackWalk` is for. A class is never removed by escape analysis.
                let [context, caller] =
                    [CONTEXT_LOCAL, CALLER_LOCAL].map(|local| frame.reference(thread, scope, local));
                callers.add(caller.and_then(|caller| protection_domain(thread, caller.mirrored_class())));
                return Callers { is_privileged: true, privileged_context: context, ..callers };
            }
            callers.add(protection_domain(thread, method.holder));
        }
        callers
    }

    fn add(&mut self, domain: Option<Local>) {
        if domain.as_ref() != self.domains.last() {
            self.domains.extend(domain);
        }
    }
}

/// Those of `AccessControlContext`. A release without a security manager has none, and never asks.
struct ContextFields {
    domains: FieldRef,
    privileged_context: FieldRef,
    is_privileged: FieldRef,
    is_authorized: FieldRef,
}

fn context_fields(thread: &Thread) -> Result<&'static ContextFields> {
    static FIELDS: OnceCell<ContextFields> = OnceCell::new();
    if let Some(fields) = FIELDS.get() {
        return Ok(fields);
    }
    let class = thread.boot_class("java/security/AccessControlContext")?;
    let [domains, privileged_context, is_privileged, is_authorized] =
        ["context", "privilegedContext", "isPrivileged", "isAuthorized"].map(|name| required_field(class, name));
    Ok(FIELDS.get_or_init(|| ContextFields { domains, privileged_context, is_privileged, is_authorized }))
}

jvm_functions! {
    /// Null stands for privileged code of the class library, which may do everything.
    fn JVM_GetStackAccessControlContext(thread) -> Option<Local> {
        let Callers { domains, is_privileged, privileged_context } = Callers::of(thread);
        if domains.is_empty() && is_privileged && privileged_context.is_none() {
            return Ok(None);
        }
        let fields = context_fields(thread)?;
        let context = thread.allocate(fields.domains.holder)?;
        if !domains.is_empty() {
            context.set_ref(fields.domains, &thread.new_array_of(known().protection_domain, domains, Ok)?);
        }
        context.set_ref(fields.privileged_context, privileged_context.as_ref());
        context.set(fields.is_privileged, is_privileged);
        context.set(fields.is_authorized, true);
        Ok(Some(context))
    }

    fn JVM_GetInheritedAccessControlContext(thread) -> Option<Local> {
        Ok(thread.current_object().and_then(|object| object.get_ref(known().thread_access_context?)))
    }
}
