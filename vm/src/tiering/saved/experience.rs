//! What a run has seen one method do. It is saved with the code, for the compile that may have to replace that.

use lanner_bytecode::Pc;
use lanner_policy::{Counts, Reason};
use serde::{Deserialize, Serialize};

use crate::code::{Reader, Writer};
use crate::model::{Body, MethodRef};
use crate::tiering::methods;

#[derive(Serialize, Deserialize)]
pub struct Experience {
    method: MethodRef,
    /// A class is its index in the entry, plus 1.
    profile: Option<(Counts, Vec<u64>)>,
    failures: Vec<(Reason, Pc)>,
    entered_handlers: Vec<usize>,
}

impl Experience {
    /// No class is unloaded meanwhile.
    pub fn of(body: &Body, names: &Writer) -> Experience {
        let number = |class| u64::from(names.index_of(class)) + 1;
        Experience {
            method: body.method,
            profile: body.profile().map(|profile| (profile.counters.read(), profile.export(&body.code, number))),
            failures: methods::lasting_failures(body),
            entered_handlers: (0..body.code.handlers.len()).filter(|&index| body.handler_was_entered(index)).collect(),
        }
    }

    pub fn pass_on(&self, names: &Reader) {
        let Some(body) = self.method.body() else { return };
        let added = self.profile.as_ref().map(|(counts, cells)| {
            body.start_profile()
                .import(&body.code, *counts, cells, |number| names.class(number.checked_sub(1)? as usize))
        });
        methods::inherit(&body, &self.failures, added.unwrap_or_default());
        self.entered_handlers.iter().for_each(|&index| body.note_handler_entered(index));
    }
}
