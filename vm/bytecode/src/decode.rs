//! Turns a `Code` attribute into typed instructions.

use lanner_classfile::{Code, Constant, Pool, Reader, Signature};

use crate::subroutines::{self, Subroutine};
use crate::{BadCode, BinaryOp, Bytecode, Condition, Handler, Instruction, Invoke, InvokeKind, Kind, Pc, Switch};
use crate::{Test, Type, bad};

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Ref];
const ELEMENTS: [Type; 8] =
    [Type::Int, Type::Long, Type::Float, Type::Double, Type::Ref, Type::Byte, Type::Char, Type::Short];
const CONDITIONS: [Condition; 6] =
    [Condition::Eq, Condition::Ne, Condition::Lt, Condition::Ge, Condition::Gt, Condition::Le];
const NOT_AN_INSTRUCTION: Pc = Pc::MAX;

impl Bytecode {
    pub fn decode(code: &Code, pool: &Pool) -> Result<Bytecode, BadCode> {
        let mut decoder = Decoder {
            input: Reader::new(code.bytecode),
            length: code.bytecode.len(),
            bci: 0,
            pool,
            out: Bytecode { max_locals: code.max_locals.into(), max_stack: code.max_stack.into(), ..Self::default() },
            subroutines: Vec::new(),
        };
        // An instruction takes two bytes on average.
        decoder.out.instructions.reserve(code.bytecode.len() * 2 / 3 + 1);
        decoder.out.bcis.reserve(code.bytecode.len() * 2 / 3 + 1);
        let mut pcs = vec![NOT_AN_INSTRUCTION; code.bytecode.len() + 1];
        while decoder.input.remaining() > 0 {
            decoder.bci = decoder.position();
            pcs[decoder.bci] = decoder.out.instructions.len() as Pc;
            let instruction = decoder.instruction().map_err(|bad| BadCode { bci: Some(decoder.bci as u16), ..bad })?;
            decoder.out.instructions.push(instruction);
            decoder.out.bcis.push(decoder.bci as u16);
        }
        let Decoder { mut out, subroutines, .. } = decoder;
        let pc_of = |pcs: &[Pc], bci: u32| match pcs.get(bci as usize) {
            Some(&pc) if pc != NOT_AN_INSTRUCTION => Ok(pc),
            _ => bad("Illegal target of jump or branch"),
        };
        for instruction in &mut out.instructions {
            if let Instruction::If(_, target) | Instruction::Goto(target) = instruction {
                *target = pc_of(&pcs, *target)?;
            }
        }
        for switch in &mut out.switches {
            for target in switch.cases.iter_mut().map(|case| &mut case.1).chain([&mut switch.default]) {
                *target = pc_of(&pcs, *target)?;
            }
        }
        for entry in &code.exception_table {
            let at_end = usize::from(entry.end) == code.bytecode.len();
            out.handlers.push(Handler {
                start: pc_of(&pcs, entry.start.into())?,
                end: if at_end { out.instructions.len() as Pc } else { pc_of(&pcs, entry.end.into())? },
                target: pc_of(&pcs, entry.handler.into())?,
                catch_type: entry.catch_type,
            });
        }
        // Shrinking would leave them in their blocks.
        (out.instructions, out.bcis) = (out.instructions.to_vec(), out.bcis.to_vec());
        if subroutines.is_empty() {
            return Ok(out);
        }
        Ok(Bytecode { had_subroutines: true, ..subroutines::inline(&out, &subroutines)? })
    }
}

/// Leaves branch targets as byte offsets.
struct Decoder<'a> {
    input: Reader<'a>,
    length: usize,
    bci: usize,
    pool: &'a Pool<'a>,
    out: Bytecode,
    subroutines: Vec<(Pc, Subroutine)>,
}

impl Decoder<'_> {
    fn position(&self) -> usize {
        self.length - self.input.remaining()
    }

    fn instruction(&mut self) -> Result<Instruction, BadCode> {
        use Instruction::*;
        let mut opcode = usize::from(self.input.u8()?);
        let wide = opcode == 196;
        if wide {
            opcode = self.input.u8()?.into();
            if !matches!(opcode, 21..=25 | 54..=58 | 132 | 169) {
                return bad("Bad wide instruction");
            }
        }
        let input = &mut self.input;
        let mut variable = || if wide { input.u16() } else { input.u8().map(u16::from) };
        let test = |kind, condition: usize, with_zero| Test { kind, condition: CONDITIONS[condition], with_zero };
        let instruction = match opcode {
            0 => Nop,
            1 => Null,
            2..=8 => Immediate(Kind::Int, opcode as i32 - 3),
            9..=10 => Immediate(Kind::Long, opcode as i32 - 9),
            11..=13 => Immediate(Kind::Float, ((opcode - 11) as f32).to_bits() as i32),
            14..=15 => SmallDouble(opcode as u8 - 14),
            16 => Immediate(Kind::Int, (self.input.u8()? as i8).into()),
            17 => Immediate(Kind::Int, (self.input.u16()? as i16).into()),
            18..=20 => self.constant(opcode == 18, opcode == 20)?,
            21..=25 => Load(KINDS[opcode - 21], variable()?),
            26..=45 => Load(KINDS[(opcode - 26) / 4], (opcode as u16 - 26) % 4),
            46..=53 => ArrayLoad(ELEMENTS[opcode - 46]),
            54..=58 => Store(KINDS[opcode - 54], variable()?),
            59..=78 => Store(KINDS[(opcode - 59) / 4], (opcode as u16 - 59) % 4),
            79..=86 => ArrayStore(ELEMENTS[opcode - 79]),
            87..=88 => Pop(opcode as u8 - 86),
            89..=94 => Dup { count: 1 + (opcode as u8 - 89) / 3, skip: (opcode as u8 - 89) % 3 },
            95 => Swap,
            96..=115 => {
                let ops = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Div, BinaryOp::Rem];
                Binary(KINDS[opcode % 4], ops[(opcode - 96) / 4])
            }
            116..=119 => Negate(KINDS[opcode % 4]),
            120..=131 => {
                let ops = [BinaryOp::Shl, BinaryOp::Shr, BinaryOp::Ushr, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor];
                Binary(KINDS[opcode % 2], ops[(opcode - 120) / 2])
            }
            132 if wide => Increment(variable()?, variable()? as i16),
            132 => Increment(variable()?, (variable()? as i8).into()),
            133..=144 => {
                // Each of the four numeric kinds converts to the other three, in order.
                let (from, other) = ((opcode - 133) / 3, (opcode - 133) % 3);
                Convert(KINDS[from], ELEMENTS[other + usize::from(other >= from)])
            }
            145..=147 => Convert(Kind::Int, ELEMENTS[opcode - 140]),
            148 => Compare(Kind::Long, 0),
            149..=152 => Compare(KINDS[2 + (opcode - 149) / 2], if opcode % 2 == 1 { -1 } else { 1 }),
            153..=158 => If(test(Kind::Int, opcode - 153, true), self.target(false)?),
            159..=164 => If(test(Kind::Int, opcode - 159, false), self.target(false)?),
            165..=166 => If(test(Kind::Ref, opcode - 165, false), self.target(false)?),
            167 | 200 => Goto(self.target(opcode == 200)?),
            168 | 201 => {
                self.subroutines.push((self.out.instructions.len() as Pc, Subroutine::Call));
                Goto(self.target(opcode == 201)?)
            }
            169 => {
                self.subroutines.push((self.out.instructions.len() as Pc, Subroutine::Return(variable()?)));
                Return(None)
            }
            170..=171 => self.switch(opcode == 170)?,
            172..=177 => Return(KINDS.get(opcode - 172).copied()),
            178..=181 => {
                let index = self.input.u16()?;
                let Some(ty) = Type::of(self.pool.field(index)?.descriptor) else { return bad("Bad field type") };
                [GetStatic, PutStatic, GetField, PutField][opcode - 178](ty, index)
            }
            182 => self.invoke(InvokeKind::Virtual)?,
            183 => self.invoke(InvokeKind::Special)?,
            184 => self.invoke(InvokeKind::Static)?,
            185 => self.invoke(InvokeKind::Interface)?,
            186 => self.invoke(InvokeKind::Dynamic)?,
            187 => New(self.class()?),
            188 => {
                use Type::*;
                let types = [Boolean, Char, Float, Double, Byte, Short, Int, Long];
                let Some(&ty) = types.get(usize::from(self.input.u8()?).wrapping_sub(4)) else {
                    return bad("Illegal primitive array type");
                };
                NewArray(ty)
            }
            189 => NewRefArray(self.class()?),
            190 => ArrayLength,
            191 => Throw,
            192 => CheckCast(self.class()?),
            193 => InstanceOf(self.class()?),
            194 => MonitorEnter,
            195 => MonitorExit,
            197 => {
                let index = self.class()?;
                NewMultiArray(self.input.u8()?, index)
            }
            198..=199 => If(test(Kind::Ref, opcode - 198, true), self.target(false)?),
            _ => return bad("Bad instruction"),
        };
        let locals_needed = match instruction {
            Load(kind, local) | Store(kind, local) => usize::from(local) + kind.slots(),
            Increment(local, _) => usize::from(local) + 1,
            _ => 0,
        };
        if locals_needed > self.out.max_locals { bad("Illegal local variable number") } else { Ok(instruction) }
    }

    fn class(&mut self) -> Result<u16, BadCode> {
        let index = self.input.u16()?;
        self.pool.class_name(index)?;
        Ok(index)
    }

    fn target(&mut self, wide: bool) -> Result<u32, BadCode> {
        let offset = if wide { self.input.u32()? } else { self.input.u16()? as i16 as u32 };
        Ok((self.bci as u32).wrapping_add(offset))
    }

    fn constant(&mut self, short_index: bool, two_slots: bool) -> Result<Instruction, BadCode> {
        let index = if short_index { self.input.u8()?.into() } else { self.input.u16()? };
        let pooled = |kind| Instruction::Constant(kind, index);
        let instruction = match self.pool.get(index) {
            Constant::Int(value) => Instruction::Immediate(Kind::Int, value),
            Constant::Float(value) => Instruction::Immediate(Kind::Float, value.to_bits() as i32),
            Constant::Long(value) => {
                i32::try_from(value).map_or(pooled(Kind::Long), |value| Instruction::Immediate(Kind::Long, value))
            }
            Constant::Double(_) => pooled(Kind::Double),
            Constant::Class { .. }
            | Constant::String { .. }
            | Constant::MethodHandle { .. }
            | Constant::MethodType { .. } => pooled(Kind::Ref),
            Constant::Dynamic { .. } => {
                Type::of(self.pool.name_and_type(index)?.1).map_or(Instruction::Nop, |ty| pooled(ty.kind()))
            }
            _ => Instruction::Nop,
        };
        match instruction.stack_effect().1 {
            Some(kind) if (kind.slots() == 2) == two_slots => Ok(instruction),
            _ => bad(format!("Illegal type at constant pool entry {index}")),
        }
    }

    fn switch(&mut self, is_table: bool) -> Result<Instruction, BadCode> {
        self.input.bytes(self.position().wrapping_neg() % 4)?;
        let default = self.target(true)?;
        let mut cases = Vec::new();
        if is_table {
            for key in self.input.u32()? as i32..=self.input.u32()? as i32 {
                cases.push((key, self.target(true)?));
            }
        } else {
            for _ in 0..self.input.u32()? {
                cases.push((self.input.u32()? as i32, self.target(true)?));
            }
        }
        if (is_table && cases.is_empty()) || !cases.is_sorted_by(|a, b| a.0 < b.0) {
            return bad("Bad switch instruction");
        }
        self.out.switches.push(Switch { cases, default });
        Ok(Instruction::Switch(self.out.switches.len() as u32 - 1))
    }

    fn invoke(&mut self, mut kind: InvokeKind) -> Result<Instruction, BadCode> {
        let index = self.input.u16()?;
        if matches!(kind, InvokeKind::Interface | InvokeKind::Dynamic) {
            self.input.u16()?;
        }
        let descriptor = if kind == InvokeKind::Dynamic {
            let Constant::InvokeDynamic { .. } = self.pool.get(index) else { return bad("Bad invokedynamic") };
            self.pool.name_and_type(index)?.1
        } else {
            let method = self.pool.method(index)?;
            let fits = |special: &InvokeKind| special.has_receiver() == kind.has_receiver();
            kind = InvokeKind::polymorphic(method.class, method.name).filter(fits).unwrap_or(kind);
            method.descriptor
        };
        let Some(signature) = Signature::parse(descriptor) else { return bad("Bad method signature") };
        // No method takes over 255, but a call that passes more fails only when it is linked.
        let Ok(argument_slots) = u16::try_from(signature.parameter_slots() + usize::from(kind.has_receiver())) else {
            return bad("Too many arguments in method signature");
        };
        if kind == InvokeKind::Handle
            && descriptor.starts_with("(Ljava/lang/foreign/MemorySegment;")
            && self.pool.method(index)?.class.ends_with("/VarHandle")
        {
            self.out.segment_accesses.push(self.out.instructions.len() as Pc);
        }
        Ok(Instruction::Invoke(Invoke { kind, argument_slots, result: signature.result().map(Type::kind), index }))
    }
}
