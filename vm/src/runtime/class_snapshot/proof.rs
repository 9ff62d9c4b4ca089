//! Why a class file has passed verification: the questions that the verifier asked about other classes, with their
//! answers. It depends on nothing else. To ask them again, in order, loads the classes that it would load.

use std::hash::{Hash, Hasher};

use indexmap::IndexMap;
use lanner_classfile::MemberRef;
use lanner_verifier::{Classes, LoadFailed};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::report::{Outcome, count};
use crate::model::ClassRef;

/// It stands for the name of the class itself, which a hidden class has anew in each run.
const OWN_NAME: &str = "";

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Question<Text> {
    Interface(Text),
    Subclass(Text, Text),
    ProtectedElsewhere { class: Text, name: Text, descriptor: Text, is_interface: bool },
}

struct Witness<'a> {
    class: ClassRef,
    classes: &'a mut dyn Classes,
    answers: IndexMap<Question<String>, bool, FxBuildHasher>,
}

/// While it is the same, so is the answer about each member that is not named through a superclass.
fn lineage(class: ClassRef) -> u64 {
    let mut hasher = Xxh3Default::new();
    class.is_hidden.hash(&mut hasher);
    class.ancestry().skip(1).for_each(|ancestor| ancestor.name().hash(&mut hasher));
    hasher.finish()
}

/// Verifies the class's definition. `None` if that fails.
pub(super) fn make(class: ClassRef, classes: &mut dyn Classes) -> Option<Vec<u8>> {
    let mut witness = Witness { class, classes, answers: IndexMap::default() };
    lanner_verifier::verify(class.file(), class.name(), &mut witness).ok()?;
    postcard::to_stdvec(&(lineage(class), Vec::from_iter(witness.answers))).ok()
}

/// Whether verification would pass again.
pub fn holds(proof: &[u8], class: ClassRef, classes: &mut dyn Classes) -> Result<bool, LoadFailed> {
    replay(proof, class, classes).inspect(|&holds| count(if holds { Outcome::ProofHeld } else { Outcome::ProofFailed }))
}

pub(super) fn replay(proof: &[u8], class: ClassRef, classes: &mut dyn Classes) -> Result<bool, LoadFailed> {
    let read = postcard::from_bytes::<(u64, Vec<(Question<&str>, bool)>)>(proof).ok();
    let Some((_, answers)) = read.filter(|read| read.0 == lineage(class)) else { return Ok(false) };
    for (question, answer) in answers {
        if ask(question, class.name(), classes)? != answer {
            return Ok(false);
        }
    }
    Ok(true)
}

fn ask<'a>(question: Question<&'a str>, own_name: &'a str, classes: &mut dyn Classes) -> Result<bool, LoadFailed> {
    let named = |name| if name == OWN_NAME { own_name } else { name };
    match question {
        Question::Interface(class) => classes.is_interface(named(class)),
        Question::Subclass(class, ancestor) => classes.is_subclass(named(class), named(ancestor)),
        Question::ProtectedElsewhere { class, name, descriptor, is_interface } => {
            classes.is_protected_elsewhere(&MemberRef { class_index: 0, class, name, descriptor, is_interface })
        }
    }
}

impl Witness<'_> {
    fn lasting(&self, name: &str) -> String {
        if name == self.class.name() { OWN_NAME } else { name }.into()
    }

    fn note(&mut self, question: Question<String>, answer: bool) -> bool {
        self.answers.insert(question, answer);
        answer
    }
}

impl Classes for Witness<'_> {
    fn is_interface(&mut self, class: &str) -> Result<bool, LoadFailed> {
        let answer = self.classes.is_interface(class)?;
        Ok(self.note(Question::Interface(self.lasting(class)), answer))
    }

    fn is_subclass(&mut self, class: &str, ancestor: &str) -> Result<bool, LoadFailed> {
        let answer = self.classes.is_subclass(class, ancestor)?;
        Ok(self.note(Question::Subclass(self.lasting(class), self.lasting(ancestor)), answer))
    }

    fn is_protected_elsewhere(&mut self, member: &MemberRef) -> Result<bool, LoadFailed> {
        let answer = self.classes.is_protected_elsewhere(member)?;
        if self.class.ancestry().skip(1).any(|ancestor| ancestor.name() == member.class) {
            let [class, name, descriptor] = [member.class, member.name, member.descriptor].map(String::from);
            let is_interface = member.is_interface;
            self.note(Question::ProtectedElsewhere { class, name, descriptor, is_interface }, answer);
        }
        Ok(answer)
    }
}
