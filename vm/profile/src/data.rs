//! The profile, which is also its JSON form. Each index is into one of its own lists.

use serde::{Deserialize, Serialize};

const FORMAT: &str = "lanner-profile";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The main class or jar, and the program's arguments.
    pub command: String,
    pub seconds: f64,
    /// Of all threads.
    pub cpu_seconds: f64,
    /// Of time: those that were read, and those for which there was no room.
    pub samples: u64,
    pub lost: u64,
    pub functions: Vec<Function>,
    pub frames: Vec<Frame>,
    /// The weights are milliseconds of CPU time.
    pub time: Vec<Node>,
    /// The weights are estimated bytes.
    pub allocation: Vec<Node>,
    pub listings: Vec<Listing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// A method of a few bytes, without a loop. Where it is inlined, its cost counts as its caller's: a sample falls on the
    /// instruction after a slow one, so it cannot tell the two apart.
    #[serde(default)]
    pub is_small: bool,
    /// What `ExplainJit` says, for the costliest methods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub story: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Java,
    NativeMethod,
    /// A library method that the VM runs itself.
    Kernel,
    /// The collector, a compiler, or other work of the VM.
    Vm,
    /// The function of the VM or of a native library in which the frame before it was.
    Symbol,
    /// What the frame before it has allocated.
    Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub function: usize,
    pub line: Option<u16>,
    /// 0 to 4, for a Java method.
    pub level: Option<u8>,
    pub is_inlined: bool,
}

/// One stack in a tree of them. It comes after its caller.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub caller: Option<usize>,
    pub frame: usize,
    /// Of the samples that had exactly this stack.
    pub weight: u64,
}

/// The parts of one compile's code that were sampled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub title: String,
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instruction {
    /// Its place among all the code's instructions, and in bytes.
    pub number: usize,
    pub offset: u32,
    pub text: String,
    /// The innermost method that it comes from.
    pub frame: usize,
    /// The function whose own cost it is.
    pub owner: usize,
    pub millis: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize)]
struct File<'a> {
    #[serde(flatten)]
    header: Header,
    #[serde(flatten)]
    profile: &'a Profile,
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is no profile: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("it has the format '{0}' in version {1}, and not '{FORMAT}' in version {VERSION}")]
    OtherFormat(String, u32),
    #[error("it is damaged: an index leads nowhere")]
    Dangling,
}

impl Profile {
    pub fn to_json(&self) -> String {
        let file = File { header: Header { format: FORMAT.into(), version: VERSION }, profile: self };
        serde_json::to_string(&file).expect("it holds only lists, text and numbers") + "\n"
    }

    pub fn from_json(text: &str) -> Result<Profile, Unreadable> {
        let Header { format, version } = serde_json::from_str(text)?;
        if (&*format, version) != (FORMAT, VERSION) {
            return Err(Unreadable::OtherFormat(format, version));
        }
        Some(serde_json::from_str::<Profile>(text)?).filter(Profile::is_whole).ok_or(Unreadable::Dangling)
    }

    /// Whether each index leads somewhere. All that reads a profile relies on it.
    pub fn is_whole(&self) -> bool {
        let is_frame = |frame: usize| frame < self.frames.len();
        let is_tree =
            |tree: &[Node]| (0..).zip(tree).all(|(index, node)| is_frame(node.frame) && node.caller < Some(index));
        self.frames.iter().all(|frame| frame.function < self.functions.len())
            && is_tree(&self.time)
            && is_tree(&self.allocation)
            && self
                .listings
                .iter()
                .flat_map(|listing| &listing.instructions)
                .all(|it| is_frame(it.frame) && it.owner < self.functions.len())
    }

    pub fn function_of(&self, frame: usize) -> &Function {
        &self.functions[self.frames[frame].function]
    }

    /// The frames of one stack of a tree, innermost first.
    pub fn stack<'a>(&'a self, tree: &'a [Node], node: &'a Node) -> impl Iterator<Item = &'a Frame> {
        std::iter::successors(Some(node), |node| Some(&tree[node.caller?])).map(|node| &self.frames[node.frame])
    }
}

impl Function {
    /// Whether its cost counts as that of the frame before it.
    pub fn is_detail(&self, is_inlined: bool) -> bool {
        matches!(self.kind, Kind::Symbol | Kind::Class) || (self.is_small && is_inlined)
    }

    /// `B.java:7`, as far as that is known.
    pub fn place(&self, line: Option<u16>) -> Option<String> {
        Some(format!("{}:{}", self.file.as_ref()?, line?))
    }
}

pub fn total(tree: &[Node]) -> u64 {
    tree.iter().map(|node| node.weight).sum()
}
