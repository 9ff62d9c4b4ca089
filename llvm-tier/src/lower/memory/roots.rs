//! Every access to a reference that lies outside the heap, where the collector finds it without tracing.

use lanner_bytecode::Kind;
use lanner_vm::compiler::FieldRef;

use super::Access;
use crate::lower::Lowering;
use crate::lower::emit::Ir;
use crate::ssa::Order;

/// The place of a reference outside the heap.
#[derive(Clone, Copy)]
pub struct Root<'ctx> {
    address: Ir<'ctx>,
    access: Access,
}

impl<'ctx> Root<'ctx> {
    pub fn home(address: Ir<'ctx>) -> Self {
        Root { address, access: Access::Home }
    }

    /// It keeps one object for as long as the code lives: a constant, a mirror or a box cache.
    pub fn constant(address: Ir<'ctx>) -> Self {
        Root { address, access: Access::Invariant }
    }

    /// A field of the thread, an entry of its lock stack, or a local that it hands to on-stack replacement.
    pub fn of_thread(address: Ir<'ctx>) -> Self {
        Root { address, access: Access::Vm }
    }
}

impl<'ctx> Lowering<'_, 'ctx> {
    pub fn static_root(&mut self, field: FieldRef, order: Order) -> Root<'ctx> {
        Root { address: self.static_symbol(field), access: Access::of_field(field, order) }
    }

    pub fn load_root(&self, root: Root<'ctx>) -> Ir<'ctx> {
        let reference = self.load_bare_root(root);
        self.promise_object_or_null(reference);
        reference
    }

    pub fn load_non_null_root(&self, root: Root<'ctx>) -> Ir<'ctx> {
        let object = self.load_root(root);
        self.promise_non_null(object);
        object
    }

    /// For what need not be an object's start: a tagged entry of the lock stack, or a bound of the allocation buffer.
    pub fn load_bare_root(&self, root: Root<'ctx>) -> Ir<'ctx> {
        self.build_load(self.ir.kind_type(Kind::Ref), root.address, root.access)
    }

    pub fn store_root(&self, root: Root<'ctx>, reference: Ir<'ctx>) {
        self.build_store(root.address, reference, root.access);
    }

    /// Unlike other roots, a static field has a card: a young collection visits only those that were written.
    pub fn store_static_root(&self, root: Root<'ctx>, reference: Ir<'ctx>, needs_card: bool) {
        self.store_root(root, reference);
        if needs_card {
            self.mark_card(root.address);
        }
    }
}
