//! `-XX:+PrintAssembly`, `-XX:+PrintOptoAssembly` and `-XX:+PrintLIR`: machine code, with its place in the bytecode.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use iced_x86::{
    Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, Mnemonic, OpKind, Register, SymbolResolver,
    SymbolResult,
};
use lanner_policy::Level;

use super::bytecode;
use super::symbols::Symbols;
use crate::base::is_output_stable;
use crate::code::{Code, CompiledMethod, Listing, Part, Position, Runtime, Site, Task, code_cache};
use crate::observe::logs::{names, stable};

/// Where comments start.
const COMMENT_COLUMN: usize = 44;

struct Disassembly<'a> {
    task: &'a Task,
    code: &'a Code,
    /// Installed code no longer holds these two. A site is found by its return offset.
    bytes: &'a [u8],
    site_at: &'a dyn Fn(u32) -> Option<&'a Site>,
    start: u64,
    instructions: Vec<Instruction>,
}

/// Names branch targets, the code's own data, and the VM's things.
struct Names {
    symbols: Symbols,
    labels: BTreeMap<u64, usize>,
    code: Range<u64>,
}

struct Resolver(Rc<Names>);

impl Names {
    fn of(&self, address: u64) -> Option<String> {
        let own = || self.code.contains(&address).then(|| format!("<code>+{:#x}", address - self.code.start));
        self.labels.get(&address).map(|label| format!("L{label}")).or_else(own).or_else(|| self.symbols.name(address))
    }
}

impl SymbolResolver for Resolver {
    fn symbol(
        &mut self,
        it: &Instruction,
        _: u32,
        operand: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let is_memory = operand.is_some_and(|operand| it.op_kind(operand) == OpKind::Memory);
        let region = || Symbols::region(address).filter(|_| is_memory && is_output_stable()).map(String::from);
        self.0.of(address).or_else(region).map(|name| SymbolResult::with_string(address, name))
    }
}

/// `code.bytes` will run at `start`. With `shows_state`, each bytecode comes with what the quick tier knew before it.
pub fn disassemble(task: &Task, code: &Code, start: usize, listing: &Listing, shows_state: bool) -> String {
    let (bytes, start, end) = (&code.bytes, start as u64, code.bytes.len());
    let site_at = &|offset| code.sites.iter().find(|site| site.return_offset == offset);
    let view = Disassembly { task, bytes, code, site_at, start, instructions: decode(bytes, start, listing) };
    let title = if shows_state { "LIR" } else { "assembly" };
    let (subject, id, level) = (names::subject(task), stable::id(task), task.level as u8);
    format!("== {subject}: {title} (compile {id}, level {level}, {end} bytes) ==\n{}", view.text(listing, shows_state))
}

/// Each instruction of installed code, with its offset.
pub fn instructions_of(code: &CompiledMethod, listing: &Listing) -> Vec<(u32, String)> {
    let (task, bytes, start) = (&code.task, &code_cache().bytes_of(code), code.space.start() as u64);
    let site_at = &|offset| code.sites.at(offset);
    let view =
        Disassembly { task, bytes, code: &code.code, site_at, start, instructions: decode(bytes, start, listing) };
    let mut formatter = formatter(Resolver(view.names(listing, BTreeMap::new())));
    let spell = |(index, it): (usize, &Instruction)| ((it.ip() - start) as u32, view.spell(index, &mut formatter, 0));
    view.instructions.iter().enumerate().map(spell).collect()
}

fn decode(bytes: &[u8], start: u64, listing: &Listing) -> Vec<Instruction> {
    let (mut instructions, mut offset, end) = (Vec::new(), 0, bytes.len() as u32);
    for data in listing.data.iter().chain([&(end..end)]) {
        let part = &bytes[offset as usize..data.start as usize];
        instructions.extend(Decoder::with_ip(64, part, start + u64::from(offset), DecoderOptions::NONE));
        offset = data.end;
    }
    instructions
}

impl<'a> Disassembly<'a> {
    fn names(&self, listing: &Listing, labels: BTreeMap<u64, usize>) -> Rc<Names> {
        let code = self.start..self.start + self.bytes.len() as u64;
        Rc::new(Names { symbols: Symbols::new(&self.task.body, &listing.symbols), labels, code })
    }

    fn spell(&self, index: usize, formatter: &mut IntelFormatter, comment_column: usize) -> String {
        let (instruction, mut text) = (&self.instructions[index], String::new());
        // A vector instruction's immediate is a pattern of bits.
        let is_vector =
            (0..instruction.op_count()).any(|operand| instruction.op_register(operand).is_vector_register());
        formatter.options_mut().set_signed_immediate_operands(!is_vector);
        formatter.format(instruction, &mut text);
        self.comment(index).map(|comment| format!("{text:comment_column$} ; {comment}")).unwrap_or(text)
    }

    fn text(&self, listing: &Listing, shows_state: bool) -> String {
        let branches = self.instructions.iter().map(Instruction::near_branch_target);
        let tables = listing.data.iter().flat_map(|data| self.words(data)).map(|(_, word)| word.into());
        let mut labels: BTreeMap<u64, usize> =
            branches.chain(tables).filter(|&target| self.index_of(target).is_some()).map(|it| (it, 0)).collect();
        labels.values_mut().zip(1..).for_each(|(label, number)| *label = number);
        let names = self.names(listing, labels);
        let mut formatter = formatter(Resolver(names.clone()));

        // By address, and within one address in this order: the label, marks, the instruction.
        let mut lines: Vec<_> = names.labels.iter().map(|(&address, label)| (address, format!("L{label}:"))).collect();
        for mark in &listing.marks {
            let state =
                if shows_state && !mark.state.is_empty() { format!("    {}", mark.state) } else { String::new() };
            lines.push((self.start + u64::from(mark.offset), format!(";; {}{state}", self.describe(mark.part))));
        }
        if self.task.level == Level::Optimized {
            lines.extend(self.source_lines());
        }
        for (index, instruction) in self.instructions.iter().enumerate() {
            let text = self.spell(index, &mut formatter, COMMENT_COLUMN);
            lines.push((instruction.ip(), self.located(instruction.ip(), &text)));
        }
        for (address, word) in listing.data.iter().flat_map(|data| self.words(data)) {
            let value = names.of(word.into()).unwrap_or_else(|| format!("{word:#010x}"));
            lines.push((address, self.located(address, &format!("dd {value}"))));
        }
        lines.sort_by_key(|line| line.0);
        lines.into_iter().fold(String::new(), |text, (_, line)| text + &line + "\n")
    }

    /// A comment at each address where the line changes, with the inlined calls that lead there.
    fn source_lines(&self) -> Vec<(u64, String)> {
        let (root, positions) = (self.task.body.method, &self.code.positions);
        let spell = |Position { method, pc, .. }| match names::source_line(method, pc) {
            Some(line) => format!("{} ({line})", names::plain(method)),
            None => names::plain(method),
        };
        let comment = |(offset, position)| {
            let frames: Vec<String> = positions.with_callers(root, position).map(spell).collect();
            (self.start + u64::from(offset), format!(";; {}", frames.join(" in ")))
        };
        let mut comments: Vec<(u64, String)> = positions.starts(root).map(comment).collect();
        comments.dedup_by(|next, earlier| next.1 == earlier.1);
        comments.retain(|comment| self.index_of(comment.0).is_some());
        comments
    }

    fn located(&self, address: u64, text: &str) -> String {
        match stable::varying(address) {
            Some(address) => format!("  {address:#010x}: {text}"),
            None => format!("  {text}"),
        }
    }

    fn words(&self, data: &Range<u32>) -> impl Iterator<Item = (u64, u32)> {
        let (words, _) = self.bytes[data.start as usize..data.end as usize].as_chunks();
        (self.start + u64::from(data.start)..).step_by(4).zip(words.iter().copied().map(u32::from_le_bytes))
    }

    fn describe(&self, part: Part) -> String {
        match part {
            Part::Entry => "entry".into(),
            Part::Instruction(pc) => bytecode::line(&self.task.body, pc),
            Part::SlowPath(pc) => format!("slow path of {}", bytecode::line(&self.task.body, pc)),
            Part::SlowEntry => "slow path of the entry".into(),
            Part::Handler(pc) => format!("entry of the handler at {}", self.task.body.code.bci(pc)),
        }
    }

    fn index_of(&self, address: u64) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, Instruction::ip).ok()
    }

    fn site_after(&self, call: &Instruction) -> Option<&'a Site> {
        (self.site_at)((call.next_ip() - self.start) as u32).filter(|_| call.mnemonic() == Mnemonic::Call)
    }

    /// A call's frames, or where a branch leads if that is out of the compiled code.
    fn comment(&self, index: usize) -> Option<String> {
        let instruction = &self.instructions[index];
        let Some(site) = self.site_after(instruction) else {
            let target =
                self.index_of(instruction.near_branch_target()).filter(|_| instruction.mnemonic() != Mnemonic::Jmp);
            return self.exit_from(target?).map(|exit| format!("trap: {exit}"));
        };
        let mut text = String::new();
        for scope in site.scopes.iter().rev() {
            _ = write!(text, "{}{}", if text.is_empty() { "" } else { " in " }, names::place(scope.method, scope.pc));
        }
        Some(text)
    }

    /// The trap, if the code from `index` on runs straight into a deoptimization.
    fn exit_from(&self, mut index: usize) -> Option<String> {
        const LONGEST_EXIT: usize = 100;
        // The trap's number reaches edi by moves.
        let mut constants: BTreeMap<Register, u64> = BTreeMap::new();
        for _ in 0..LONGEST_EXIT {
            let instruction = self.instructions.get(index)?;
            index += 1;
            let (target, source) = (instruction.op0_register(), instruction.op1_register());
            let value = match (instruction.mnemonic(), instruction.near_branch_target()) {
                (Mnemonic::Call, callee) if callee == Runtime::Deoptimize.address() as u64 => {
                    let scope = self.site_after(instruction)?.scopes.last()?;
                    return Some(
                        match constants.get(&Register::EDI).and_then(|&it| self.code.traps.get(it as usize)) {
                            Some(trap) => format!("{} at {}", trap.reason.name(), names::place(trap.method, trap.pc)),
                            None => format!("resumes at {}", names::place(scope.method, scope.pc)),
                        },
                    );
                }
                (Mnemonic::Jmp, address) => {
                    index = self.index_of(address)?;
                    continue;
                }
                (Mnemonic::Call | Mnemonic::Ret, _) | (_, 1..) => return None,
                (Mnemonic::Xor, _) if source == target => Some(0),
                (Mnemonic::Mov, _) => {
                    instruction.try_immediate(1).ok().or_else(|| constants.get(&source.full_register32()).copied())
                }
                _ => None,
            };
            match value.filter(|_| target != Register::None) {
                Some(value) => constants.insert(target.full_register32(), value),
                None => constants.remove(&target.full_register32()),
            };
        }
        None
    }
}

fn formatter(resolver: Resolver) -> IntelFormatter {
    let mut formatter = IntelFormatter::with_options(Some(Box::new(resolver)), None);
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_show_branch_size(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);
    formatter
}
