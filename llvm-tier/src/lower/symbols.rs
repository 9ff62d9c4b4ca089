//! The external symbols that stand for the VM's routines, classes, methods, static fields and constants.

use inkwell::GlobalVisibility;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use lanner_bytecode::{Kind, Type};
use lanner_vm::class::{ClassRef, FieldRef, MethodRef};
use lanner_vm::jit::{Bailout, Object, Runtime};
use lanner_vm::layout::card;
use rustc_hash::FxHashMap;

use super::Lowering;
use super::emit::Ir;
use super::memory::Access;

pub fn prelude(context: &Context) -> Result<Module<'_>, Bailout> {
    let text = include_str!("prelude.ll").replace("CARD_SHIFT", &card::SHIFT.to_string());
    let text = text.replace("CARD_DIRTY", &card::DIRTY.to_string()) + "\0";
    let module = context.create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "lanner"));
    module.map_err(|fault| Bailout(format!("LLVM refuses the prelude: {}", fault.to_string_lossy())))
}

/// The prelude's symbols, and the one that LLVM gives `llvm.experimental.deoptimize`.
pub fn fixed_symbols() -> FxHashMap<String, usize> {
    let routines = Runtime::ALL.into_iter().map(|entry| (format!("{entry:?}"), entry.address()));
    let others = [("__llvm_deoptimize", Runtime::Deoptimize.address()), ("cards", card::TABLE as usize)];
    routines.chain(others.map(|(name, address)| (name.to_owned(), address))).collect()
}

impl<'ctx> Lowering<'_, 'ctx> {
    /// One address has one symbol, because LLVM takes two symbols for two places. It renames one that repeats a name.
    fn symbol(&mut self, address: u32, ty: Type, name: impl FnOnce() -> String) -> Ir<'ctx> {
        let ir = &self.ir;
        *self.symbols.entry(address as usize).or_insert_with(|| {
            let global = ir.module.add_global(ir.storage_type(ty), None, &name().replace('\0', "?"));
            global.set_visibility(GlobalVisibility::Hidden);
            global.set_alignment(ty.size() as u32);
            if ty == Type::Byte {
                // With its range known, the address can be an instruction's 32-bit immediate.
                let range = ir.context.metadata_node(&[ir.long(1).into(), ir.long(1 << 31).into()]);
                global.set_metadata(range, ir.context.get_kind_id("absolute_symbol"));
            }
            self.tables.symbols.insert(global.get_name().to_string_lossy().into_owned(), address as usize);
            global.as_pointer_value().into()
        })
    }

    pub(super) fn class_symbol(&mut self, class: ClassRef) -> Ir<'ctx> {
        self.symbol(class.address(), Type::Byte, || format!("class {class}"))
    }

    pub(super) fn class_constant(&mut self, class: ClassRef) -> Ir<'ctx> {
        let symbol = self.class_symbol(class);
        self.ir.address_of(symbol, Kind::Int)
    }

    /// A method starts with its entry word.
    pub(super) fn method_symbol(&mut self, method: MethodRef) -> Ir<'ctx> {
        self.symbol(method.address(), Type::Long, || format!("method {method}"))
    }

    pub(super) fn method_constant(&mut self, method: MethodRef) -> Ir<'ctx> {
        let symbol = self.method_symbol(method);
        self.ir.address_of(symbol, Kind::Int)
    }

    pub(super) fn static_symbol(&mut self, field: FieldRef) -> Ir<'ctx> {
        self.symbol(field.offset, field.ty, || format!("static {field}"))
    }

    pub(super) fn constant_object(&mut self, object: Object) -> Ir<'ctx> {
        let slot = self.symbol(object.slot, Type::Ref, || format!("object{} {}", object.index, object.class));
        self.load_non_null(slot, Access::Invariant)
    }
}
