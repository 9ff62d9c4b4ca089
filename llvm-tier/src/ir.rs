//! Reads LLVM's IR after its passes, and changes how it accesses memory, what it calls and what it leaves undefined.
//! It must not know the SSA or the VM.
//!
//! Inkwell's own types panic at the tokens of statepoints, so this goes to the C interface. Each call there needs only a
//! value that is alive and of the right sort. A `Node` borrows its module, nothing here deletes one, and a `Function`
//! is read anew after any pass.

use std::fmt;
use std::marker::PhantomData;

pub use inkwell::llvm_sys::LLVMOpcode as Opcode;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMTypeRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMTypeKind};
use inkwell::module::Module;
use inkwell::values::{AsValueRef, FunctionValue};
use rustc_hash::FxHashMap;

/// The name of the compiled function.
pub const ENTRY_SYMBOL: &str = "compiled";
/// The name of its area of homes.
pub const HOMES: &str = "homes";
/// The address space of references, and of pointers into objects.
pub const HEAP_ADDRESS_SPACE: u16 = 1;

/// An instruction, a constant, an argument or a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node<'m>(LLVMValueRef, PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scalar {
    /// Of so many bytes.
    Number(u32),
    Reference,
    /// To memory outside the heap.
    Pointer,
    Other,
}

/// A type.
#[derive(Clone, Copy)]
pub struct Shape {
    pub scalar: Scalar,
    /// `None` unless it is a vector.
    pub lanes: Option<u32>,
}

impl Shape {
    pub fn size(self) -> u32 {
        self.lanes.unwrap_or(1) * if let Scalar::Number(bytes) = self.scalar { bytes } else { 8 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mode {
    Plain,
    Unordered,
    Volatile,
}

/// A load or a store.
#[derive(Clone, Copy)]
pub struct Access<'m> {
    pub instruction: Node<'m>,
    pub address: Node<'m>,
    /// What is loaded or stored.
    pub value: Node<'m>,
}

pub struct Block<'m> {
    pub label: Node<'m>,
    pub instructions: Vec<Node<'m>>,
    /// Indices into `Function::blocks`.
    pub predecessors: Vec<usize>,
    pub successors: Vec<usize>,
}

/// The compiled function. Its first block is the entry.
pub struct Function<'m> {
    pub blocks: Vec<Block<'m>>,
    /// By label.
    pub indices: FxHashMap<Node<'m>, usize>,
}

impl<'m> Function<'m> {
    pub fn of(module: &'m Module) -> Function<'m> {
        let blocks = module.get_function(ENTRY_SYMBOL).expect("the module defines it").get_basic_blocks();
        let read = |block: inkwell::basic_block::BasicBlock| Block {
            // SAFETY: the block is alive.
            label: Node::new(unsafe { LLVMBasicBlockAsValue(block.as_mut_ptr()) }),
            instructions: block.get_instructions().map(|it| Node::new(it.as_value_ref())).collect(),
            predecessors: Vec::new(),
            successors: Vec::new(),
        };
        let mut blocks: Vec<Block> = blocks.into_iter().map(read).collect();
        let indices: FxHashMap<Node, usize> = blocks.iter().map(|block| block.label).zip(0..).collect();
        for index in 0..blocks.len() {
            let operands = blocks[index].instructions.last().copied().into_iter().flat_map(Node::operands);
            for successor in operands.filter_map(|operand| indices.get(&operand).copied()) {
                blocks[index].successors.push(successor);
                blocks[successor].predecessors.push(index);
            }
        }
        Function { blocks, indices }
    }

    pub fn instructions(&self) -> impl Iterator<Item = Node<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions.iter().copied())
    }
}

/// # Safety
/// The type is alive.
unsafe fn scalar(ty: LLVMTypeRef) -> Scalar {
    use LLVMTypeKind::*;
    // SAFETY: each question suits the type's kind.
    unsafe {
        match LLVMGetTypeKind(ty) {
            LLVMIntegerTypeKind => Scalar::Number(LLVMGetIntTypeWidth(ty).div_ceil(8)),
            LLVMHalfTypeKind => Scalar::Number(2),
            LLVMFloatTypeKind => Scalar::Number(4),
            LLVMDoubleTypeKind => Scalar::Number(8),
            LLVMPointerTypeKind if LLVMGetPointerAddressSpace(ty) == u32::from(HEAP_ADDRESS_SPACE) => Scalar::Reference,
            LLVMPointerTypeKind => Scalar::Pointer,
            // The result of a compare-and-swap counts as its old value.
            LLVMStructTypeKind if LLVMCountStructElementTypes(ty) > 0 => scalar(LLVMStructGetTypeAtIndex(ty, 0)),
            _ => Scalar::Other,
        }
    }
}

impl<'m> Node<'m> {
    fn new(value: LLVMValueRef) -> Self {
        Node(value, PhantomData)
    }

    /// `None` unless it is an instruction.
    pub fn opcode(self) -> Option<Opcode> {
        // SAFETY: the second call is made only for an instruction.
        unsafe { (!LLVMIsAInstruction(self.0).is_null()).then(|| LLVMGetInstructionOpcode(self.0)) }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// Those of an instruction. A call's are its arguments, those of its bundles, and its callee.
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Node<'m>> {
        // SAFETY: an instruction has operands.
        let count = self.opcode().map_or(0, |_| unsafe { LLVMGetNumOperands(self.0) });
        // SAFETY: the index is in range.
        (0..count as u32).map(move |index| Node::new(unsafe { LLVMGetOperand(self.0, index) }))
    }

    /// Each value of a phi, with the label of the block that it comes from.
    pub fn incoming(self) -> impl Iterator<Item = (Node<'m>, Node<'m>)> {
        // SAFETY: it is a phi, which has a block for each operand.
        let label = move |index| Node::new(unsafe { LLVMBasicBlockAsValue(LLVMGetIncomingBlock(self.0, index)) });
        let values = self.is(Opcode::LLVMPHI).then(|| self.operands()).into_iter().flatten();
        values.zip(0..).map(move |(value, index)| (value, label(index)))
    }

    pub fn shape(self) -> Shape {
        // SAFETY: each value has a type, and a vector has elements.
        unsafe {
            let ty = LLVMTypeOf(self.0);
            match LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMVectorTypeKind {
                true => Shape { scalar: scalar(LLVMGetElementType(ty)), lanes: Some(LLVMGetVectorSize(ty)) },
                false => Shape { scalar: scalar(ty), lanes: None },
            }
        }
    }

    pub fn is_floating(self) -> bool {
        // SAFETY: each value has a type.
        let kind = unsafe { LLVMGetTypeKind(LLVMTypeOf(self.0)) };
        matches!(kind, LLVMTypeKind::LLVMFloatTypeKind | LLVMTypeKind::LLVMDoubleTypeKind)
    }

    pub fn name(self) -> &'m [u8] {
        let mut length = 0;
        // SAFETY: LLVM gives a name of that length, and nothing here renames a value.
        unsafe { std::slice::from_raw_parts(LLVMGetValueName2(self.0, &mut length).cast::<u8>(), length) }
    }

    pub fn name_starts_with(self, prefix: &str) -> bool {
        self.name().starts_with(prefix.as_bytes())
    }

    /// That of an instruction's debug location, or else 0.
    pub fn line(self) -> u32 {
        // SAFETY: it is asked only of an instruction.
        self.opcode().map_or(0, |_| unsafe { LLVMGetDebugLocLine(self.0) })
    }

    /// The value of an attribute of a call as a whole.
    pub fn string_attribute(self, key: &str) -> Option<String> {
        assert!(self.is(Opcode::LLVMCall));
        let (index, mut length) = (LLVMAttributeFunctionIndex, 0);
        // SAFETY: it is a call, the key has that length, and LLVM gives a value of the other.
        let value = unsafe {
            let found = LLVMGetCallSiteStringAttribute(self.0, index, key.as_ptr().cast(), key.len() as u32);
            let start = (!found.is_null()).then(|| LLVMGetStringAttributeValue(found, &mut length))?;
            std::slice::from_raw_parts(start.cast::<u8>(), length as usize)
        };
        Some(String::from_utf8_lossy(value).into())
    }

    /// Whether it is a call of a function whose name starts so.
    pub fn calls(self, prefix: &str) -> bool {
        self.is(Opcode::LLVMCall) && self.operands().next_back().is_some_and(|callee| callee.name_starts_with(prefix))
    }

    /// The operands of a call's bundle.
    pub fn bundle(self, tag: &str) -> Vec<Node<'m>> {
        let mut operands = Vec::new();
        // SAFETY: it is a call, each index is in range, and each bundle is freed after its last use.
        unsafe {
            for index in 0..if self.is(Opcode::LLVMCall) { LLVMGetNumOperandBundles(self.0) } else { 0 } {
                let (bundle, mut length) = (LLVMGetOperandBundleAtIndex(self.0, index), 0);
                let name = LLVMGetOperandBundleTag(bundle, &mut length).cast::<u8>();
                if std::slice::from_raw_parts(name, length) == tag.as_bytes() {
                    let indices = 0..LLVMGetNumOperandBundleArgs(bundle);
                    operands.extend(indices.map(|it| Node::new(LLVMGetOperandBundleArgAtIndex(bundle, it))));
                }
                LLVMDisposeOperandBundle(bundle);
            }
        }
        operands
    }

    pub fn as_integer(self) -> Option<i64> {
        let fits = matches!(self.shape(), Shape { scalar: Scalar::Number(..=8), lanes: None });
        // SAFETY: the second call is made only for a constant of at most 64 bits.
        unsafe { (fits && !LLVMIsAConstantInt(self.0).is_null()).then(|| LLVMConstIntGetSExtValue(self.0)) }
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        // SAFETY: this takes any value.
        unsafe { LLVMIsUndef(self.0) != 0 }
    }

    pub fn is_argument(self) -> bool {
        // SAFETY: this takes any value.
        unsafe { !LLVMIsAArgument(self.0).is_null() }
    }

    /// The pointer that this one lies a constant number of bytes from, and that number.
    pub fn origin(self) -> (Node<'m>, i64) {
        // SAFETY: it is asked only of an address computation.
        let counts_bytes = || unsafe { scalar(LLVMGetGEPSourceElementType(self.0)) } == Scalar::Number(1);
        match self.operands().collect::<Vec<_>>()[..] {
            [base, index] if self.is(Opcode::LLVMGetElementPtr) && counts_bytes() => match index.as_integer() {
                Some(bytes) => {
                    let (origin, offset) = base.origin();
                    (origin, offset + bytes)
                }
                None => (self, 0),
            },
            _ => (self, 0),
        }
    }

    pub fn as_access(self) -> Option<Access<'m>> {
        let value = match self.opcode()? {
            Opcode::LLVMLoad => self,
            Opcode::LLVMStore => self.operands().next()?,
            _ => return None,
        };
        Some(Access { instruction: self, address: self.operands().next_back()?, value })
    }

    /// If it chooses among references, makes null of each that is undefined.
    pub fn replace_undefined_references(self) {
        if (self.is(Opcode::LLVMPHI) || self.is(Opcode::LLVMSelect)) && self.shape().scalar == Scalar::Reference {
            for (index, operand) in (0..).zip(self.operands().collect::<Vec<_>>()) {
                if operand.is_undefined() && operand.shape().scalar == Scalar::Reference {
                    // SAFETY: the instruction has that operand, and the new one has its type.
                    unsafe { LLVMSetOperand(self.0, index, LLVMConstNull(LLVMTypeOf(operand.0))) };
                }
            }
        }
    }

    /// Takes `nsw` from it, if it is arithmetic.
    pub fn allow_signed_wrap(self) {
        if matches!(self.opcode(), Some(Opcode::LLVMAdd | Opcode::LLVMSub | Opcode::LLVMMul | Opcode::LLVMShl)) {
            // SAFETY: those instructions have the flag.
            unsafe { LLVMSetNSW(self.0, 0) };
        }
    }

    /// Makes a call go to another function of the same type.
    pub fn redirect(self, callee: FunctionValue<'m>) {
        assert!(self.is(Opcode::LLVMCall));
        // SAFETY: it is a call, whose last operand is its callee.
        unsafe {
            assert!(LLVMGetCalledFunctionType(self.0) == LLVMGlobalGetValueType(callee.as_value_ref()));
            LLVMSetOperand(self.0, self.operands().count() as u32 - 1, callee.as_value_ref());
        }
    }

    /// Makes all uses of a call's result see one value, even if it is undefined.
    pub fn freeze_result(self) {
        assert!(self.is(Opcode::LLVMCall) && self.shape().scalar != Scalar::Other);
        // SAFETY: a call is followed by another instruction, and the builder is freed after its last use.
        unsafe {
            let builder = LLVMCreateBuilderInContext(LLVMGetValueContext(self.0));
            LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(self.0));
            let frozen = LLVMBuildFreeze(builder, self.0, c"".as_ptr());
            LLVMReplaceAllUsesWith(self.0, frozen);
            LLVMSetOperand(frozen, 0, self.0);
            LLVMDisposeBuilder(builder);
        }
    }

    /// Gives the users of a call with two integers the one that `wins`, by an unpredictable `select`.
    pub fn replace_by_choice(self, wins: inkwell::IntPredicate) {
        let [first, second, _callee] = Vec::from_iter(self.operands().map(|it| it.0))[..] else { return };
        const MARK: &std::ffi::CStr = c"unpredictable";
        // SAFETY: the operands have the call's type, and the builder is freed after its last use.
        unsafe {
            let context = LLVMGetValueContext(self.0);
            let builder = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderBefore(builder, self.0);
            let test = LLVMBuildICmp(builder, wins.into(), first, second, c"".as_ptr());
            let choice = LLVMBuildSelect(builder, test, first, second, c"".as_ptr());
            LLVMDisposeBuilder(builder);
            // The builder folds a choice between constants.
            if !LLVMIsASelectInst(choice).is_null() {
                let kind = LLVMGetMDKindIDInContext(context, MARK.as_ptr(), MARK.count_bytes() as u32);
                let empty = LLVMMDNodeInContext2(context, std::ptr::null_mut(), 0);
                LLVMSetMetadata(choice, kind, LLVMMetadataAsValue(context, empty));
            }
            LLVMReplaceAllUsesWith(self.0, choice);
        }
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: LLVM gives a string of its own making, which is freed after its last use.
        unsafe {
            let text = LLVMPrintValueToString(self.0);
            let outcome = write!(f, "`{}`", std::ffi::CStr::from_ptr(text).to_string_lossy().trim());
            LLVMDisposeMessage(text);
            outcome
        }
    }
}

impl Access<'_> {
    /// `None` for an access that orders others.
    pub fn mode(self) -> Option<Mode> {
        use LLVMAtomicOrdering::*;
        // SAFETY: it is a load or a store.
        match unsafe { (LLVMGetOrdering(self.instruction.0), LLVMGetVolatile(self.instruction.0) != 0) } {
            (LLVMAtomicOrderingNotAtomic, false) => Some(Mode::Plain),
            (LLVMAtomicOrderingNotAtomic, true) => Some(Mode::Volatile),
            (LLVMAtomicOrderingUnordered, false) => Some(Mode::Unordered),
            _ => None,
        }
    }

    pub fn set_mode(self, mode: Mode) {
        use LLVMAtomicOrdering::*;
        let ordering = if mode == Mode::Unordered { LLVMAtomicOrderingUnordered } else { LLVMAtomicOrderingNotAtomic };
        // SAFETY: it is a load or a store.
        unsafe {
            LLVMSetOrdering(self.instruction.0, ordering);
            LLVMSetVolatile(self.instruction.0, (mode == Mode::Volatile).into());
        }
    }

    pub fn is_aligned(self) -> bool {
        // SAFETY: it is a load or a store.
        self.value.shape().size() <= unsafe { LLVMGetAlignment(self.instruction.0) }
    }

    pub fn is_invariant(self) -> bool {
        let (name, instruction) = ("invariant.load", self.instruction.0);
        // SAFETY: it is an instruction, and the name has that length.
        unsafe {
            let kind =
                LLVMGetMDKindIDInContext(LLVMGetValueContext(instruction), name.as_ptr().cast(), name.len() as u32);
            !LLVMGetMetadata(instruction, kind).is_null()
        }
    }
}
