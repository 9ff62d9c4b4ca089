//! Checks, under `VerifySSA`, that the collector can find every reference in the finished code:
//!
//! - `values`: no reference, nor any address made of one, lives across a statepoint without being relocated by it;
//! - `homes`: a home holds a current reference wherever it is listed as a root, read, or named by a frame state;
//! - `stack_maps`: each base is itself a root, and each root has one base.
//!
//! It also checks that no access to the heap is plain. It believes nothing that the lowering meant to do: it reads the
//! IR as the code generator gets it, and the sites as the VM gets them. It must not change either.

mod homes;
mod stack_maps;
#[cfg(test)]
mod tests;
mod values;

pub use homes::homes_by_site;
use inkwell::module::Module;
use lanner_vm::compiler::{Bailout, Roots, Site};

use crate::ir::{Access, Function, Mode, Node, Scalar};

/// `sites` is by statepoint id.
pub fn check_ir(module: &Module, sites: &[homes::SiteHomes]) -> Result<(), Bailout> {
    let function = Function::of(module);
    (module.verify().map_err(|fault| fault.to_string_lossy().into_owned()))
        .and_then(|()| values::check(&function))
        .and_then(|()| homes::check(&function, sites))
        .and_then(|()| function.instructions().try_for_each(check_access))
        .map_err(|fault| Bailout(format!("the final IR is invalid: {fault}")))
}

pub fn check_stack_maps(sites: &[Site]) -> Result<(), Bailout> {
    sites.iter().try_for_each(|site| {
        let Roots::Pairs(pairs) = &site.roots else { return Ok(()) };
        let invalid = |fault| Bailout(format!("the stack map at offset {} is invalid: {fault}", site.return_offset));
        stack_maps::check(pairs).map_err(invalid)
    })
}

fn is_statepoint(node: Node) -> bool {
    node.calls("llvm.experimental.gc.statepoint")
}

fn check_access(node: Node) -> Result<(), String> {
    let is_in_heap = |access: Access| access.address.shape().scalar == Scalar::Reference;
    let is_plain = node.as_access().is_some_and(|access| access.mode() == Some(Mode::Plain) && is_in_heap(access));
    match is_plain || node.calls("llvm.mem") {
        true => Err(format!("{node} is a plain access, which may race")),
        false => Ok(()),
    }
}
