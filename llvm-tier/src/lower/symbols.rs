//! The external symbols that stand for the VM's routines, classes, methods, static fields and constants.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use inkwell::GlobalVisibility;
use inkwell::context::Context;
use inkwell::module::Module;
use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::layout::{card, object, thread};
use lanner_vm::compiler::{Bailout, ClassRef, FieldRef, MethodRef, Object, Runtime, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::emit::Ir;
use super::kernels::{NOT_SHORT, short_form};
use super::memory::Root;
use super::passes::is_floating_extreme;
use super::{Lowering, extremes, masked, vectors};
use crate::ir_text::parse_ir;
use crate::ssa::{Node, Op, VectorOp};

/// Puts numbers in place of their names.
fn with_constants(text: &str) -> String {
    let constants = [
        ("CARD_SHIFT", card::SHIFT as i32),
        ("CARD_DIRTY", card::DIRTY.into()),
        ("ALLOCATION_TOP", thread::ALLOCATION_TOP),
        ("ALLOCATION_END", thread::ALLOCATION_END),
        ("WANTED_CLASS", thread::WANTED_CLASS),
        ("BUFFER_SIZE", thread::BUFFER_SIZE),
        ("OBJECT_CLASS", object::CLASS),
        ("ARRAY_LENGTH", object::ARRAY_LENGTH),
        ("ARRAY_DATA", object::ARRAY_DATA),
        ("NOT_SHORT", NOT_SHORT),
    ];
    constants.into_iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, &value.to_string()))
}

static SHORT_FORMS: LazyLock<String> = LazyLock::new(|| with_constants(include_str!("short_forms.ll")));
static MASKED_FORMS: LazyLock<String> = LazyLock::new(|| with_constants(include_str!("masked_forms.ll")));
static EXTREMES: LazyLock<String> = LazyLock::new(extremes::helpers);

/// By the name of the function that each defines.
static HELPERS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let text = with_constants(include_str!("helpers.ll"));
    let named = |paragraph: &str| Some((paragraph.split_once('@')?.1.split_once('(')?.0.into(), paragraph.into()));
    text.split("\n\n").filter_map(named).collect()
});

fn helper_for(op: Op) -> Option<&'static str> {
    match op {
        Op::Allocate(_) => Some("allocate"),
        Op::Publish => Some("publish"),
        Op::RestOfLine(_) => Some("place_in_line"),
        Op::SameBytes => Some("same_bytes"),
        Op::StoreField(field, _) if field.ty == Type::Ref => Some("mark_card"),
        Op::StoreElement { ty: Type::Ref, .. } | Op::StoreRaw { ty: Type::Ref, .. } => Some("mark_card"),
        Op::CompareAndExchange | Op::AtomicSwap => Some("mark_card"),
        _ => None,
    }
}

fn permutation_for(op: Op) -> Option<String> {
    let Op::Vector(VectorOp::Permute | VectorOp::Expand, shape) = op else { return None };
    Some(vectors::permutation_helper(shape))
}

fn masked_helper_for(op: Op) -> Option<String> {
    match op {
        Op::CopyElements(ty) if ty != Type::Ref => Some(masked::copy_helper(ty)),
        Op::Kernel(kernel) => masked::masked_form(kernel).map(|_| MASKED_FORMS.clone()),
        _ => None,
    }
}

pub fn prelude<'c, 'g>(
    context: &'c Context,
    nodes: impl Iterator<Item = &'g Node> + Clone,
    has_masked_moves: bool,
) -> Result<Module<'c>, Bailout> {
    let (ops, has_extreme) = (nodes.clone().map(|node| node.op), nodes.into_iter().any(is_floating_extreme));
    let has_short_form = ops.clone().any(|op| matches!(op, Op::Kernel(kernel) if short_form(kernel).is_some()));
    let masked_helpers = ops.clone().filter(|_| has_masked_moves).filter_map(masked_helper_for);
    let generated: BTreeSet<String> = ops.clone().filter_map(permutation_for).chain(masked_helpers).collect();
    let unrolling = ops.clone().any(|op| matches!(op, Op::Vector(..))).then_some(vectors::UNROLLING);
    let needed: FxHashSet<&str> =
        ops.flat_map(|op| helper_for(op).into_iter().chain(is_box(op).then_some("publish"))).collect();
    let helpers = HELPERS.iter().filter(|helper| needed.contains(&*helper.0)).map(|helper| &*helper.1);
    let helpers =
        helpers.chain(has_short_form.then(|| SHORT_FORMS.as_str())).chain(has_extreme.then(|| EXTREMES.as_str()));
    let helpers = helpers.chain(generated.iter().map(String::as_str)).chain(unrolling);
    let text = Vec::from_iter([include_str!("prelude.ll")].into_iter().chain(helpers)).join("\n");
    parse_ir(context, &text).map_err(|fault| Bailout(format!("LLVM refuses the prelude: {fault}")))
}

fn is_box(op: Op) -> bool {
    matches!(op, Op::Allocate(form) if !form.has_identity())
}

/// The prelude's symbols, and the one that LLVM gives `llvm.experimental.deoptimize`.
pub fn fixed_symbols() -> FxHashMap<String, Symbol> {
    let routines = Runtime::ALL.into_iter().map(|entry| (format!("{entry:?}"), Symbol::Runtime(entry)));
    let others = [("__llvm_deoptimize", Symbol::Runtime(Runtime::Deoptimize)), ("cards", Symbol::CardTable)];
    routines.chain(others.map(|(name, symbol)| (name.to_owned(), symbol))).collect()
}

impl<'ctx> Lowering<'_, 'ctx> {
    /// One address has one symbol, because LLVM takes two symbols for two places. It renames one that repeats a name.
    fn symbol(&mut self, symbol: Symbol, ty: Type, name: impl FnOnce() -> String) -> Ir<'ctx> {
        let ir = &self.ir;
        *self.symbols.entry(symbol).or_insert_with(|| {
            let global = ir.module.add_global(ir.storage_type(ty), None, &name().replace('\0', "?"));
            global.set_visibility(GlobalVisibility::Hidden);
            global.set_alignment(ty.size() as u32);
            if ty == Type::Byte {
                // With its range known, the address can be an instruction's 32-bit immediate.
                let range = ir.context.metadata_node(&[ir.long(1).into(), ir.long(1 << 31).into()]);
                global.set_metadata(range, ir.context.get_kind_id("absolute_symbol"));
            }
            self.tables.symbols.insert(global.get_name().to_string_lossy().into_owned(), symbol);
            global.as_pointer_value().into()
        })
    }

    pub(super) fn class_symbol(&mut self, class: ClassRef) -> Ir<'ctx> {
        self.symbol(Symbol::Class(class), Type::Byte, || format!("class {class}"))
    }

    pub(super) fn class_constant(&mut self, class: ClassRef) -> Ir<'ctx> {
        let symbol = self.class_symbol(class);
        self.ir.address_of(symbol, Kind::Int)
    }

    /// A method starts with its entry word.
    pub(super) fn method_symbol(&mut self, method: MethodRef) -> Ir<'ctx> {
        self.symbol(Symbol::Method(method), Type::Long, || format!("method {method}"))
    }

    pub(super) fn method_constant(&mut self, method: MethodRef) -> Ir<'ctx> {
        let symbol = self.method_symbol(method);
        self.ir.address_of(symbol, Kind::Int)
    }

    pub(super) fn static_symbol(&mut self, field: FieldRef) -> Ir<'ctx> {
        self.symbol(Symbol::Static(field), object::stored_type(field.ty), || format!("static {field}"))
    }

    pub(super) fn constant_object(&mut self, object: Object) -> Ir<'ctx> {
        let slot =
            self.symbol(Symbol::Object(object.slot), Type::Ref, || format!("object{} {}", object.index, object.class));
        self.load_non_null_root(Root::constant(slot))
    }
}
