//! The pass over one method: each instruction in order, with every edge checked against the stack map.

use lanner_bytecode::{Bytecode, Instruction, Pc};
use lanner_classfile::{ClassFile, Code, Member, Pool, Signature};

use crate::frame::{BAD_OPERAND, Frame};
use crate::stack_map::{self, StackMap};
use crate::types::{OBJECT, Reference, Slot, THROWABLE};
use crate::{Checked, Classes, Refusal, refuse, require};

pub struct MethodChecker<'a, 'c> {
    pub file: &'a ClassFile<'a>,
    pub pool: &'a Pool<'a>,
    pub classes: &'c mut dyn Classes,
    pub this_class: Reference<'a>,
    pub is_constructor: bool,
    /// `None` for `void`.
    pub result: Option<Slot<'a>>,
    pub bytes: &'a [u8],
    pub code: &'c Bytecode,
    map: StackMap<'a>,
    pub pc: Pc,
    pub frame: Frame<'a>,
}

pub fn verify(file: &ClassFile, class: &str, method: &Member, classes: &mut dyn Classes) -> Checked {
    let pool = &file.pool;
    let Some(content) = method.attributes.find(pool, "Code") else { return Ok(()) };
    let (name, descriptor) = (pool.utf8(method.name)?, pool.utf8(method.descriptor)?);
    let locate = |refusal, details: String| match refusal {
        Refusal::Unsafe(why) => Refusal::Unsafe(format!(
            "{why}\nException Details:\n  Location:\n    {class}.{name}{descriptor}{details}\n"
        )),
        Refusal::Malformed(why) => Refusal::Malformed(format!("{why} in method {class}.{name}{descriptor}")),
        Refusal::Mismatched(why) => Refusal::Mismatched(format!("{why} in method {class}.{name}{descriptor}")),
        Refusal::LoadFailed => refusal,
    };
    let raw = Code::parse(content, pool)?;
    let code = Bytecode::decode(&raw, pool).map_err(|bad| {
        locate(Refusal::Unsafe(bad.why), bad.bci.map(|bci| position(raw.bytecode, bci)).unwrap_or_default())
    })?;
    let Some(signature) = Signature::parse(descriptor) else { return refuse("Bad method signature") };

    let (this_class, is_constructor) = (Reference::class(class), name == "<init>");
    let receiver =
        if is_constructor && this_class != OBJECT { Slot::UninitializedThis } else { Slot::Reference(this_class) };
    let receiver = (!method.access.is_static()).then_some(receiver);
    let arguments = receiver.into_iter().chain(signature.parameter_descriptors().map(Slot::described));
    let mut checker = MethodChecker {
        file,
        pool,
        classes,
        this_class,
        is_constructor,
        result: signature.result().map(|_| Slot::described(signature.result_descriptor())),
        bytes: raw.bytecode,
        code: &code,
        map: StackMap::new(),
        pc: 0,
        frame: Frame::with_locals(arguments.flat_map(Slot::with_second_half).collect()),
    };
    checker.check(&raw).map_err(|refusal| {
        let bci = code.bcis.get(checker.pc as usize).unwrap_or(&0);
        locate(refusal, format!("{}\n  Current Frame:\n{}", position(raw.bytecode, *bci), checker.frame))
    })
}

fn mnemonic_at(bytes: &[u8], bci: u16) -> &'static str {
    bytes.get(usize::from(bci)).copied().and_then(lanner_bytecode::mnemonic).unwrap_or("<illegal>")
}

fn position(bytes: &[u8], bci: u16) -> String {
    format!(" @{bci}: {}", mnemonic_at(bytes, bci))
}

impl<'a> MethodChecker<'a, '_> {
    fn check(&mut self, raw: &Code<'a>) -> Checked {
        require(!self.code.had_subroutines, "Bad instruction")?;
        for handler in &self.code.handlers {
            let is_throwable = THROWABLE.accepts(self.caught(handler.catch_type)?, self.classes)?;
            require(is_throwable, "Catch type is not a subclass of Throwable in exception handler")?;
        }
        self.check_variable_ranges(raw)?;
        if let Some(table) = raw.attributes.find(self.pool, "StackMapTable").filter(|table| !table.is_empty()) {
            self.map = stack_map::read(table, &self.frame, self.file, self.this_class, self.code)?;
        }
        let (mut falls_through, mut has_new_locals) = (true, true);
        for (pc, &instruction) in (0..).zip(&self.code.instructions) {
            self.pc = pc;
            match self.map.get(&pc) {
                Some(declared) => {
                    let matches = !falls_through || declared.accepts(&self.frame, &self.frame.stack, self.classes)?;
                    require(matches, "Instruction type does not match stack map")?;
                    self.frame.clone_from(declared);
                    has_new_locals = true;
                }
                None => require(falls_through, "Expecting a stack map frame")?,
            }
            self.check_handlers(has_new_locals)?;
            self.instruction(instruction)?;
            require(self.frame.stack.len() <= self.code.max_stack, "Operand stack overflow")?;
            use Instruction::*;
            falls_through = !matches!(instruction, Goto(_) | Switch(_) | Return(_) | Throw);
            has_new_locals = matches!(instruction, Store(..));
        }
        require(!falls_through, "Control flow falls through code end")
    }

    /// The format check cannot tell where instructions start.
    fn check_variable_ranges(&self, raw: &Code) -> Checked {
        const ROW_SIZE: usize = 10;
        let is_boundary = |bci: u16| usize::from(bci) == self.bytes.len() || self.code.bcis.binary_search(&bci).is_ok();
        let tables = raw.attributes.iter(self.pool).filter(|(name, _)| *name == "LocalVariableTable");
        for row in tables.flat_map(|(_, table)| table.get(2..).unwrap_or_default().chunks_exact(ROW_SIZE)) {
            let (start, length) = (u16::from_be_bytes([row[0], row[1]]), u16::from_be_bytes([row[2], row[3]]));
            if !is_boundary(start) || !is_boundary(start.wrapping_add(length)) {
                return Err(Refusal::Mismatched("Illegal local variable table range".into()));
            }
        }
        Ok(())
    }

    pub fn class_at(&self, index: u16) -> Checked<Reference<'a>> {
        Ok(Reference::of_constant(self.file, self.this_class, index)?)
    }

    fn caught(&self, catch_type: u16) -> Checked<Reference<'a>> {
        if catch_type == 0 { Ok(THROWABLE) } else { self.class_at(catch_type) }
    }

    /// Unless the locals are new, only a handler whose range starts here has not seen them.
    pub fn check_handlers(&mut self, has_new_locals: bool) -> Checked {
        for handler in &self.code.handlers {
            if handler.start == self.pc || (has_new_locals && (handler.start..handler.end).contains(&self.pc)) {
                let stack = [Slot::Reference(self.caught(handler.catch_type)?)];
                let Some(declared) = self.map.get(&handler.target) else {
                    return refuse("Expecting a stackmap frame at exception handler");
                };
                let matches = declared.accepts(&self.frame, &stack, self.classes)?;
                require(matches, "Stack map does not match the one at exception handler")?;
            }
        }
        Ok(())
    }

    pub fn check_branch(&mut self, target: Pc) -> Checked {
        let bci = self.code.bci(target);
        let Some(declared) = self.map.get(&target) else {
            return refuse(&format!("Expecting a stackmap frame at branch target {bci}"));
        };
        if !declared.accepts(&self.frame, &self.frame.stack, self.classes)? {
            return refuse(&format!("Inconsistent stackmap frames at branch target {bci}"));
        }
        Ok(())
    }

    /// Pops a value that may be used as `wanted`, and gives its own type.
    pub fn pop_as(&mut self, wanted: Slot) -> Checked<Slot<'a>> {
        let Some(kind) = wanted.kind() else { return refuse(BAD_OPERAND) };
        let value = self.frame.pop(kind)?;
        require(wanted.accepts(value, self.classes)?, BAD_OPERAND).map(|()| value)
    }

    pub fn mnemonic(&self) -> &'static str {
        mnemonic_at(self.bytes, self.code.bci(self.pc))
    }

    /// The current instruction's bytes, and all that follow.
    pub fn encoding(&self) -> &'a [u8] {
        &self.bytes[self.code.bci(self.pc).into()..]
    }
}
