//! What the user has said about one method, by `CompileCommand` or in a directives file. A directive comes first.

use lanner_flags::{Command, Directive};
use lanner_policy::Tier;

use super::query::Query;
use crate::base::flags;
use crate::model::MethodRef;

fn directive(tier: Tier, method: MethodRef) -> Option<&'static Directive> {
    flags().directives.find(tier as usize, method.holder.name(), method.name(), method.descriptor())
}

pub(super) fn option(command: Command, method: MethodRef) -> Option<f64> {
    flags().tiering.compile_commands.value(command, method.holder.name(), method.name(), method.descriptor())
}

pub(super) fn is_excluded(tier: Tier, method: MethodRef) -> bool {
    let by_command =
        || flags().tiering.compile_commands.excludes(method.holder.name(), method.name(), method.descriptor());
    directive(tier, method).and_then(|directive| directive.excludes).unwrap_or_else(by_command)
}

impl Query {
    /// Whether the user keeps this compiler from giving the method code of its own.
    pub fn is_excluded(&self, method: MethodRef) -> bool {
        is_excluded(self.task.level.tier(), method)
    }

    /// Whether the user forces or forbids inlining `callee` anywhere in this compile.
    pub fn inlining_command(&self, callee: MethodRef) -> Option<bool> {
        let (class, name, descriptor) = (callee.holder.name(), callee.name(), callee.descriptor());
        let applies = |command| flags().tiering.compile_commands.applies(command, class, name, descriptor);
        (directive(self.task.level.tier(), self.task.body.method).and_then(|it| it.inlines(class, name, descriptor)))
            .or_else(|| applies(Command::DontInline).then_some(false))
            .or_else(|| applies(Command::Inline).then_some(true))
    }

    pub fn has_blackholes(&self) -> bool {
        flags().tiering.compile_commands.values(Command::Blackhole).next().is_some()
    }
}
