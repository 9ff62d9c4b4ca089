//! The class library's JMX server. It reads the properties `com.sun.management.*`, and checks passwords, by itself.

use lanner_host::error_line;

use super::class_in_module;
use crate::base::{flags, launch};
use crate::model::ClassRef;
use crate::object::args;
use crate::observe::exit;
use crate::runtime::{CallJava, MakeStrings, Throw};
use crate::thread::{Result, Thread};

const PROPERTY_PREFIX: &str = "com.sun.management";

fn agent(thread: &Thread) -> Result<ClassRef> {
    class_in_module(thread, "jdk.management.agent", "jdk/internal/agent/Agent")
}

/// Before `main`. A program that was meant to be watched does not run unwatched.
pub fn start_if_configured(thread: &Thread) {
    let has_property = launch().properties.iter().any(|(key, _)| key.starts_with(PROPERTY_PREFIX));
    if !has_property && !flags().operations.management_server {
        return;
    }
    let Ok(agent) = agent(thread) else {
        error_line!("Error occurred during initialization of VM");
        error_line!("Management agent initialization failure: class jdk.internal.agent.Agent not found.");
        exit(1)
    };
    // It prints the reason itself.
    if thread.call_static(agent, "startAgent", "()V", &[]).is_err() {
        exit(1);
    }
}

pub(super) fn start_local(thread: &Thread) -> Result<()> {
    thread.call_static(agent(thread)?, "startLocalManagementAgent", "()V", &[]).map(drop)
}

/// The keys of `settings` lack the common prefix.
pub(super) fn start_remote<'a>(thread: &Thread, settings: impl Iterator<Item = (&'a str, &'a str)>) -> Result<()> {
    let properties: Vec<_> = settings.map(|(key, value)| format!("{PROPERTY_PREFIX}.{key}={value}")).collect();
    let arguments = args![thread.new_string(&properties.join(","))?];
    thread.call_static(agent(thread)?, "startRemoteManagementAgent", "(Ljava/lang/String;)V", arguments).map(drop)
}

pub(super) fn stop_remote(thread: &Thread) -> Result<()> {
    thread.call_static(agent(thread)?, "stopRemoteManagementAgent", "()V", &[]).map(drop)
}

pub(super) fn status(thread: &Thread) -> Result<String> {
    let text = thread.call_static(agent(thread)?, "getManagementAgentStatus", "()Ljava/lang/String;", &[])?;
    Ok(thread.non_null(text.object())?.text() + "\n")
}
