//! Assembles a class file from text, for bytecode that javac never writes. Its version is 49 unless given, which allows
//! `jsr` and needs no stack maps.
//!
//! A line or a `,` ends a statement. Besides the JVM's mnemonics there are:
//!
//! ```text
//! class NAME [SUPERCLASS]
//! version NUMBER
//! method NAME DESCRIPTOR MAX_LOCALS      public and static
//! virtual NAME DESCRIPTOR MAX_LOCALS     public
//! LABEL:
//! catch FROM TO HANDLER [CLASS]
//! ldc INT, ldc2_w LONG, getstatic CLASS NAME DESCRIPTOR (as for all members)
//! lookupswitch DEFAULT KEY=LABEL..., tableswitch DEFAULT LOW LABEL...
//! ```

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use lanner_bytecode::mnemonic;

const MAGIC_AND_MINOR: [u8; 7] = [0xCA, 0xFE, 0xBA, 0xBE, 0, 0, 0];
const PUBLIC: u16 = 0x01;
const PUBLIC_SUPER: u16 = 0x21;
const PUBLIC_STATIC: u16 = 0x09;
const MAX_STACK: u16 = 32;
const WIDE: u8 = 0xC4;

static OPCODES: LazyLock<HashMap<&str, u8>> =
    LazyLock::new(|| (0..=u8::MAX).filter_map(|opcode| Some((mnemonic(opcode)?, opcode))).collect());

fn put(bytes: &mut Vec<u8>, numbers: &[u16]) {
    bytes.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
}

#[derive(Default)]
struct Pool {
    bytes: Vec<u8>,
    indices: HashMap<Vec<u8>, u16>,
    slots: u16,
}

impl Pool {
    fn add(&mut self, tag: u8, content: &[u8]) -> u16 {
        *self.indices.entry([&[tag], content].concat()).or_insert_with_key(|entry| {
            self.bytes.extend(entry);
            let index = self.slots + 1;
            self.slots += if tag == 5 { 2 } else { 1 };
            index
        })
    }

    fn pair(&mut self, tag: u8, first: u16, second: u16) -> u16 {
        self.add(tag, &[first.to_be_bytes(), second.to_be_bytes()].concat())
    }

    fn text(&mut self, text: &str) -> u16 {
        self.add(1, &[&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat())
    }

    fn class(&mut self, name: &str) -> u16 {
        let name = self.text(name);
        self.add(7, &name.to_be_bytes())
    }

    fn member(&mut self, tag: u8, [class, name, descriptor]: [&str; 3]) -> u16 {
        let (class, name, descriptor) = (self.class(class), self.text(name), self.text(descriptor));
        let name_and_type = self.pair(12, name, descriptor);
        self.pair(tag, class, name_and_type)
    }
}

#[derive(Default)]
struct Method<'a> {
    code: Vec<u8>,
    labels: HashMap<&'a str, usize>,
    /// The instruction's start, the place and the width of the offset, and the target.
    jumps: Vec<(usize, usize, usize, &'a str)>,
    handlers: Vec<([&'a str; 3], u16)>,
}

impl<'a> Method<'a> {
    fn jump(&mut self, start: usize, width: usize, label: &'a str) {
        self.jumps.push((start, self.code.len(), width, label));
        self.code.resize(self.code.len() + width, 0);
    }

    fn statement(&mut self, words: &[&'a str], pool: &mut Pool) -> Result<()> {
        match *words {
            [word] if let Some(label) = word.strip_suffix(':') => _ = self.labels.insert(label, self.code.len()),
            ["catch", from, to, handler] => self.handlers.push(([from, to, handler], 0)),
            ["catch", from, to, handler, class] => self.handlers.push(([from, to, handler], pool.class(class))),
            [name, ref operands @ ..] => self.instruction(name, operands, pool)?,
            [] => {}
        }
        Ok(())
    }

    fn instruction(&mut self, name: &str, operands: &[&'a str], pool: &mut Pool) -> Result<()> {
        let (start, code) = (self.code.len(), &mut self.code);
        code.push(*OPCODES.get(if name == "ldc" { "ldc_w" } else { name }).context("no such instruction")?);
        match (name, operands) {
            (_, []) => {}
            ("ldc", [number]) => put(code, &[pool.add(3, &number.parse::<i32>()?.to_be_bytes())]),
            ("ldc2_w", [number]) => put(code, &[pool.add(5, &number.parse::<i64>()?.to_be_bytes())]),
            ("bipush" | "newarray", [number]) => code.push(number.parse::<i8>()? as u8),
            ("sipush", [number]) => code.extend(number.parse::<i16>()?.to_be_bytes()),
            ("iinc", [local, step]) => code.extend([local.parse()?, step.parse::<i8>()? as u8]),
            ("new" | "anewarray" | "checkcast" | "instanceof", [class]) => put(code, &[pool.class(class)]),
            ("goto_w" | "jsr_w", [label]) => self.jump(start, 4, label),
            (_, [label]) if name.starts_with("if") || name == "goto" || name == "jsr" => self.jump(start, 2, label),
            ("lookupswitch" | "tableswitch", [default, cases @ ..]) => {
                code.resize(code.len().next_multiple_of(4), 0);
                self.jump(start, 4, default);
                self.switch(start, name == "tableswitch", cases)?;
            }
            (_, [local]) => match local.parse::<u16>()?.to_be_bytes() {
                [0, low] => code.push(low),
                both => {
                    code.insert(start, WIDE);
                    code.extend(both);
                }
            },
            (_, &[class, member, descriptor]) => {
                put(code, &[pool.member(if name.starts_with("invoke") { 10 } else { 9 }, [class, member, descriptor])]);
            }
            _ => bail!("the operands do not fit"),
        }
        Ok(())
    }

    fn switch(&mut self, start: usize, is_table: bool, cases: &[&'a str]) -> Result<()> {
        if let (true, [low, labels @ ..]) = (is_table, cases) {
            let low: i32 = low.parse()?;
            self.code.extend([low, low + (labels.len() as i32 - 1)].iter().flat_map(|bound| bound.to_be_bytes()));
            for label in labels {
                self.jump(start, 4, label);
            }
            return Ok(());
        }
        self.code.extend((cases.len() as u32).to_be_bytes());
        for case in cases {
            let (key, label) = case.split_once('=').context("a case is KEY=LABEL")?;
            self.code.extend(key.parse::<i32>()?.to_be_bytes());
            self.jump(start, 4, label);
        }
        Ok(())
    }

    /// The content of its `Code` attribute.
    fn finish(mut self, max_locals: u16) -> Result<Vec<u8>> {
        let find = |label: &str| self.labels.get(label).copied().with_context(|| format!("no label {label}"));
        for &(start, at, width, label) in &self.jumps {
            let offset = find(label)? as i32 - start as i32;
            anyhow::ensure!(width == 4 || i16::try_from(offset).is_ok(), "{label} is too far");
            self.code[at..at + width].copy_from_slice(&offset.to_be_bytes()[4 - width..]);
        }
        let mut bytes = Vec::new();
        put(&mut bytes, &[MAX_STACK, max_locals]);
        bytes.extend((self.code.len() as u32).to_be_bytes().iter().chain(&self.code));
        put(&mut bytes, &[self.handlers.len() as u16]);
        for &([from, to, handler], class) in &self.handlers {
            put(&mut bytes, &[find(from)? as u16, find(to)? as u16, find(handler)? as u16, class]);
        }
        put(&mut bytes, &[0]);
        Ok(bytes)
    }
}

pub fn assemble(text: &str) -> Result<Vec<u8>> {
    let statements = text.split(['\n', ',']).map(|line| line.split_whitespace().collect::<Vec<_>>());
    let statements: Vec<_> = statements.filter(|words| !words.is_empty()).collect();
    let (mut pool, mut rest) = (Pool::default(), Vec::new());
    let sections: Vec<_> = statements.chunk_by(|_, next| !matches!(next[0], "method" | "virtual")).collect();
    let (name, superclass) = match sections.first().map(|header| &header[0][..]) {
        Some(&["class", name]) => (name, "java/lang/Object"),
        Some(&["class", name, superclass]) => (name, superclass),
        _ => bail!("the text must start with `class NAME`"),
    };
    put(&mut rest, &[PUBLIC_SUPER, pool.class(name), pool.class(superclass), 0, 0, sections.len() as u16 - 1]);
    for section in &sections[1..] {
        let [kind, name, descriptor, max_locals] = section[0][..] else { bail!("{:?} is no method", section[0]) };
        let mut method = Method::default();
        for words in &section[1..] {
            method.statement(words, &mut pool).with_context(|| words.join(" "))?;
        }
        let code = method.finish(max_locals.parse()?)?;
        let access = if kind == "virtual" { PUBLIC } else { PUBLIC_STATIC };
        put(&mut rest, &[access, pool.text(name), pool.text(descriptor), 1, pool.text("Code")]);
        rest.extend((code.len() as u32).to_be_bytes().into_iter().chain(code));
    }
    put(&mut rest, &[0]);
    let version =
        if let Some(["version", number]) = sections[0].get(1).map(|words| &words[..]) { number.parse()? } else { 49 };
    Ok([&MAGIC_AND_MINOR[..], &[version], &(pool.slots + 1).to_be_bytes(), &pool.bytes, &rest].concat())
}
