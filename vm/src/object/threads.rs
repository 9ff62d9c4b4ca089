//! What the VM reads and writes in the `java.lang.Thread` of a thread, wherever the release keeps that.

use super::local::Local;
use crate::model::known;

impl Local {
    /// `None` for a virtual thread, and for one whose constructor has yet to make it.
    fn thread_state(&self) -> Option<Local> {
        match known().thread_holder {
            Some(holder) => self.get_ref(holder),
            None => Some(self.clone()),
        }
    }

    /// Whether or not it is bound to an OS thread.
    pub(crate) fn is_virtual_thread(&self) -> bool {
        self.class().ancestry().any(|class| class.is_boot() && class.name() == "java/lang/BaseVirtualThread")
    }

    pub(crate) fn thread_status(&self) -> i32 {
        self.thread_state().map_or(0, |state| state.get(known().state_status))
    }

    pub(crate) fn set_thread_status(&self, status: i32) {
        self.thread_state().inspect(|state| state.set(known().state_status, status));
    }

    pub(crate) fn is_daemon_thread(&self) -> bool {
        self.thread_state().is_none_or(|state| state.get(known().state_daemon))
    }

    pub(crate) fn set_daemon_thread(&self, is_daemon: bool) {
        self.thread_state().inspect(|state| state.set(known().state_daemon, is_daemon));
    }

    pub(crate) fn thread_priority(&self) -> i32 {
        self.thread_state().map_or(0, |state| state.get(known().state_priority))
    }

    pub(crate) fn set_thread_priority(&self, priority: i32) {
        self.thread_state().inspect(|state| state.set(known().state_priority, priority));
    }

    /// 0 or less for the default.
    pub(crate) fn thread_stack_size(&self) -> i64 {
        self.thread_state().map_or(0, |state| state.get(known().state_stack_size))
    }

    pub(crate) fn thread_group(&self) -> Option<Local> {
        self.thread_state()?.get_ref(known().state_group)
    }
}
